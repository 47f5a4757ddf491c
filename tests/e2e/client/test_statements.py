"""Statements and reports, as tables and as CSV."""

import csv

from client.tools.awards import start_first_quarter
from client.tools.jobs import report, start, submission
from client.tools.terminal import columns, facts, on_terminal, table_cells
from support.daemon import run_fsctl


def csv_rows(daemon, line, *more):
    return list(csv.DictReader(daemon.fsctl(line, *more, "--csv").stdout.splitlines()))


def test_a_statement_goes_from_award_to_balance(new_daemon):
    site = start_first_quarter(new_daemon())
    site.fsctl("jeopardy run")
    site.fsctl("allocation supplement fast --core-hours 7 --date 2026-12-01 --reason Later")
    output = site.fsctl("statement fast").stdout
    assert facts(output)["Balance"].startswith("1,746.67 core-hours")
    assert table_cells(output) == [
        ["MONTH", "OPENING", "GRANTED", "USED", "REWARD", "BALANCE", "CLOSED"],
        ["2026-07", "0.00", "2,400.00", "300.00", "60.00", "2,160.00", "yes"],
        ["2026-08", "2,160.00", "300.00", "60.00", "1,920.00", "yes"],
        ["2026-09", "1,920.00", "300.00", "126.67", "1,746.67", "yes"],
        ["2026-10", "1,746.67", "0.00", "1,746.67", "no"],
    ]
    by_user = output.split("Usage by user:\n")[1]
    assert columns(by_user, "USER", "USED") == [("fay", "300.00")] * 3
    entries, future = output.split("Entries:\n")[1].split("Entries yet to take effect:\n")
    assert max(map(len, entries.splitlines())) < 80
    reward = site.json("statement fast")["months"][2]["entries"][-1]
    assert "reward: +126.67" in entries and reward["reason"] in " ".join(entries.split())
    future, by_hand = future.split("\nDone by hand:\n")
    assert future.startswith("2026-12-01 ") and future.endswith(" Later\n")
    assert by_hand.count("of 300.00 core-hours to fay was entered by ") == 3


def printed_statement(mock, **fields):
    mock.answer = lambda request: mock.reply(request, **fields)
    return " ".join(run_fsctl("--socket", mock.path, "statement", "physics").stdout.split())


def test_a_statement_tells_what_was_done_by_hand(mock):
    deeds = [
        ("CHARGE", {"subject": "4", "user": "ada"},
         "Charge 4 of 2.00 core-hours to ada was entered"),
        ("CHARGE_REVERSAL", {"subject": "4", "user": "ada"},
         "Charge 4 of 2.00 core-hours to ada was reversed"),
        ("REFUND", {"subject": "17", "runs": 1}, "2.00 core-hours of job 17 were refunded"),
        ("REFUND", {"runs": 3}, "2.00 core-hours of 3 runs were refunded"),
        ("WAIVER", {"subject": "2026-07"}, "Any penalty for 2026-07 was waived"),
    ]  # fmt: skip
    common = {"day": "2026-07-09", "amount": 7200, "author": "olga", "reason": "Outage"}
    sent = [common | fields | {"kind": f"INTERVENTION_KIND_{kind}"} for kind, fields, _ in deeds]
    told = " ".join(f"2026-07-09 {sentence} by olga. Outage" for _, _, sentence in deeds)
    assert printed_statement(mock, interventions=sent).endswith(f"Done by hand: {told}")


def test_a_statement_explains_what_came_after_a_closing(mock):
    entries = [{"id": 1, "reason": "Timely"}, {"id": 2, "reason": "Late", "after_closing": True}]
    months = [{"month": "2026-07", "entries": entries}, {"month": "2026-08", "usage": -3600}]
    output = printed_statement(mock, months=months)
    assert "0.00. Timely" in output and "entered after its month was closed. Late" in output
    assert output.count("is negative") == 1 and "usage of 2026-08 is negative because" in output


def test_a_narrow_terminal_hides_no_part_of_the_sum(site):
    site.fsctl("allocation award physics --core-hours 24M")
    site.fsctl("allocation withdraw physics --core-hours 1M")
    site.fsctl("clock set 2027-07-01")
    site.fsctl("jeopardy run")
    output = on_terminal(60, "--socket", site.socket, "statement", "physics", "--year", "2026")
    titles = ["MONTH", "GRANTED", "WITHDRAWN", "USED", "PENALTY", "EXPIRED", "BALANCE"]
    assert table_cells(output)[0] == titles


def test_the_csv_of_a_statement_adds_up_to_the_balance(site):
    site.fsctl("allocation award physics --core-hours 12M --reason", '=1+1, "quoted"')
    site.fsctl("allocation supplement physics --core-hours 9")
    site.fsctl("allocation reverse 2")
    report(site, submission(1, cores=3, limit=3600), start(1))
    for line in ("clock advance 1201", "job finish 1", "usage refund --job 1 --core-hours 0.5"):
        site.fsctl(line)
    rows = csv_rows(site, "statement physics")
    assert [(row["item"], row["user"], row["core_hours"], row["balance"]) for row in rows] == [
        ("award", "", "12000000.0000", ""),
        ("supplement (reversed by 3)", "", "", ""),
        ("reversal of 2", "", "", ""),
        ("usage", "ada", "-1.0008", ""),
        ("refund", "ada", "0.5000", ""),
        ("balance", "", "", "11999999.4992"),
    ]
    assert rows[0]["reason"] == '\'=1+1, "quoted"'


def test_a_report_has_a_column_for_each_key_and_a_total(site):
    assert site.fsctl("report").stdout == "Total: 0.00 core-hours from 2026-07-01 to 2026-07-01\n"
    site.fsctl("usage add --project biology --user bo --core-hours 1500")
    site.fsctl("clock set 2026-07-31T23:00")
    report(site, submission(1, cores=2, limit=86400), start(1))
    site.fsctl("clock advance 3h")
    output = site.fsctl("report --by partition,month,user").stdout
    assert table_cells(output) == [
        ["MONTH", "USER", "PARTITION", "CORE-HOURS"],
        ["2026-07", "ada", "batch", "2.00"],
        ["2026-07", "bo", "(manual)", "1,500.00"],
        ["2026-08", "ada", "batch", "4.00"],
    ]
    assert output.endswith("\nTotal: 1,506.00 core-hours from 2026-07-01 to 2026-08-01\n")
    plain = "project,core_hours\nbiology,1500.0000\nphysics,6.0000\n"
    assert site.fsctl("report --csv").stdout == plain


def test_names_stay_text_in_a_spreadsheet(site):
    names = ["=SUM(A1)", "+a", "-a", "@a", 'a,"b"', "a=b"]
    for name in names:
        site.fsctl("user add --project physics --", name)
        site.fsctl("usage add --project physics --core-hours 1", f"--user={name}")
    written = {row["user"] for row in csv_rows(site, "report --by user")}
    assert written == {"'=SUM(A1)", "'+a", "'-a", "'@a", 'a,"b"', "a=b"}
