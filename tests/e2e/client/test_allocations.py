"""The ledger, balances, refunds and imports, as an operator sees them."""

import json
import re

import pytest

from client.tools.awards import AWARDS
from client.tools.jobs import report, start, submission
from client.tools.terminal import columns, facts, table_cells
from support.daemon import MAXIMUM, START, run_fsctl


def test_typed_amounts_are_core_hours_in_each_form(mock):
    hours = {"12M": 12e6, "500k": 5e5, "12,000,000": 12e6, "1,500": 1500, "1.500": 1.5}
    for text, meant in hours.items():
        run_fsctl("--socket", mock.path, "project", "add", "physics", "--allocation", text)
        request = mock.api.request_class("AddProject").FromString(mock.requests[-1].body)
        assert request.allocation == meant * 3600


def test_the_ledger_tells_each_entry(site):
    assert site.fsctl("ledger").stdout == "No entries match\n"
    for line in (
        "award physics --core-hours 12M",
        "award biology --core-hours 100",
        "supplement physics --core-hours 5k --date 2026-08-01",
        "withdraw physics --core-hours 0.5",
        "transfer physics --to biology --core-hours 20",
    ):
        site.fsctl(f"allocation {line}")
    reversal = site.fsctl("allocation reverse 3 --reason Mistyped").stdout
    assert columns(reversal, "KIND", "REASON") == [("reversal of 3", "Mistyped")]
    ledger = site.fsctl("ledger --year 2026").stdout
    assert columns(ledger, "DAY", "PROJECT", "KIND", "CORE-HOURS")[:6] == [
        ("2026-07-01", "physics", "award", "12,000,000.00"),
        ("2026-07-01", "biology", "award", "100.00"),
        ("2026-08-01", "physics", "supplement (reversed by 7)", "5,000.00"),
        ("2026-07-01", "physics", "withdrawal", "-0.50"),
        ("2026-07-01", "physics", "transfer to biology", "-20.00"),
        ("2026-07-01", "biology", "transfer from physics", "20.00"),
    ]


def test_a_balance_counts_running_jobs_and_says_when_it_runs_out(site):
    assert site.fsctl("balance").stdout.startswith("No awards for 2026")
    site.fsctl("allocation award physics --core-hours 1000")
    site.fsctl("allocation award biology --core-hours 50")
    report(site, submission(1, cores=4, limit=2 * 86400), start(1), submission(2, limit=7200))
    site.fsctl("clock advance 1d")
    # At 96 core-hours a day, 1,000 last for 10.4 days.
    assert table_cells(site.fsctl("balance").stdout) == [
        ["PROJECT", "ALLOCATION", "USED", "BALANCE", "RUNNING", "PENDING", "RUNS OUT"],
        ["biology", "50.00", "0.00", "50.00", "0.00", "0.00", "not this year"],
        ["physics", "1,000.00", "96.00", "904.00", "96.00", "2.00", "2026-07-11"],
    ]
    site.fsctl("clock set 2027-07-01")
    assert columns(site.fsctl("balance biology").stdout, "RUNS OUT") == [("expired",)]


def test_exhausted_jobs_are_marked(site):
    site.fsctl("allocation award physics --core-hours 1")
    report(site, submission(1), submission(2, project="biology", user="bo"))
    assert "EXHAUSTED" not in site.fsctl("queue").stdout
    site.fsctl("usage add --project physics --user ada --core-hours 1")
    for command in ("queue", "plan"):
        header, *rows = table_cells(site.fsctl(command).stdout)
        assert "EXHAUSTED" in header
        assert [(row[0], "yes" in row) for row in rows] == [("2", False), ("1", True)]
    assert facts(site.fsctl("job show 1").stdout)["Allocation"] == "exhausted"
    assert columns(site.fsctl("balance").stdout, "RUNS OUT") == [("exhausted",)]


def test_refunds_are_listed_and_show_on_the_job(site):
    for job in (1, 2, 3):
        report(site, submission(job, cores=2, limit=36000), start(job))
    site.fsctl("clock advance 4h")
    site.fsctl("job finish 1")
    site.fsctl("job finish 2")
    trial = site.fsctl("usage refund --job 1 --dry-run").stdout
    assert "Would refund 8.00 core-hours of 1 run\n" in trial and "dry run" in trial
    assert "Refunded" not in facts(site.fsctl("job show 1").stdout)

    site.fsctl("usage refund --job 1 --core-hours 3")
    shown = site.fsctl("job show 1").stdout
    assert facts(shown)["Refunded"] == "3.00"
    assert columns(shown, "CORE-HOURS", "REFUNDED") == [("8.00", "3.00")]

    output = site.fsctl(f"usage refund --since {START} --until {START + 3600}").stdout
    assert table_cells(output)[1:] == [["2", "1", "physics", "ada", "2.00"]]
    assert output.splitlines()[-3:] == [
        "Refunded 2.00 core-hours of 1 run",
        "Passed over 1 run refunded before",
        "Passed over 1 run yet to end; ask again afterwards",
    ]


def test_a_reset_is_of_one_project_or_of_all(site):
    def charged_projects():
        nodes = site.json("shares")["nodes"]
        return {node["project"] for node in nodes if int(node["value"]) < MAXIMUM}

    site.fsctl("usage add --project physics --user ada --core-hours 1")
    site.fsctl("usage add --project biology --user bo --core-hours 1")
    site.fsctl("reset --project physics")
    assert charged_projects() == {"biology"}
    site.fsctl("reset --all")
    assert charged_projects() == set()


def test_an_import_is_tried_then_applied_and_then_changes_nothing(daemon):
    summary = "4 projects, 4 members and 4 awards of 6,000.00 core-hours\n"
    trial = daemon.fsctl("import awards - --dry-run", input=AWARDS).stdout
    assert f"Would add {summary}" in trial
    assert columns(trial, "YEAR") == [("2026",)] * 4
    assert daemon.json("shares")["nodes"] == []

    output = daemon.fsctl("import awards -", input=AWARDS).stdout
    assert output.endswith(f"Added {summary}")
    assert ["fast", "yes", "2,400.00", "2026", "2026-07-01", "fay"] in table_cells(output)
    again = daemon.fsctl("import awards -", input=AWARDS).stdout
    assert "Added 0 projects, 0 members and 0 awards" in again


def test_the_problems_of_the_file_and_of_the_daemon_come_together(daemon):
    text = (
        "project,parent,award\n"
        "orphan,nowhere,1\n"
        "science,,lots\n"
        "physics,science,1\n"
        "stray,elsewhere,1\n"
    )
    result = daemon.fsctl("--json import awards -", input=text, status=1)
    printed = json.loads(result.stdout)
    assert not printed["applied"]
    assert [problem["line"] for problem in printed["problems"]] == [2, 3, 5]
    assert re.findall(r": line (\d): .*'(nowhere|lots|elsewhere)'", result.stderr) == [
        ("2", "nowhere"),
        ("3", "lots"),
        ("5", "elsewhere"),
    ]
    assert daemon.json("shares")["nodes"] == []


def test_one_unreadable_row_keeps_the_good_ones_out(daemon):
    result = daemon.fsctl("import awards -", input=AWARDS + "late,lots,lee\n", status=1)
    assert result.stdout == "" and "nothing was imported" in result.stderr
    assert daemon.json("shares")["nodes"] == []


@pytest.mark.parametrize(
    "sheet", ["Project,Award {}\nphysics,{}\n", "Project,Year,Award\nphysics,FY{},{}\n"]
)
def test_a_sheet_for_another_year_needs_the_year_said(daemon, sheet):
    daemon.fsctl("clock set 2027-06-10")
    daemon.fsctl("import awards -", input=sheet.format(2026, 5))
    coming = sheet.format(2027, 7)
    for line in ("import awards -", "import awards - --dry-run"):
        refusal = daemon.fsctl(line, input=coming, status=1).stderr
        assert re.search("names the year 2027, .* allocation year 2026; .* --year", refusal)
    dated = daemon.fsctl("import awards - --dry-run --date 2027-07-01", input=coming)
    assert "Would add" in dated.stdout
    daemon.fsctl("import awards - --year 2027", input=coming)
    for year, hours in ((2026, "5.00"), (2027, "7.00")):
        assert columns(daemon.fsctl(f"ledger --year {year}").stdout, "CORE-HOURS") == [(hours,)]


def test_a_rows_own_date_says_its_year(daemon):
    daemon.fsctl("import awards -", input="project,award 2027,date\nphysics,7,2027-07-01\n")
    assert columns(daemon.fsctl("ledger --year 2027").stdout, "CORE-HOURS") == [("7.00",)]


def test_an_allocation_of_nothing_is_warned_of(daemon):
    result = daemon.fsctl("project add z --allocation 0")
    assert result.stdout == "Added project z\n"
    assert re.match("fsctl: warning: .* no award, .* unlimited", result.stderr)
    assert daemon.fsctl("project add y --allocation 1").stderr == ""
    assert "warning" not in daemon.fsctl("project add z --allocation 0", status=1).stderr


def test_a_charge_is_reversed_by_the_number_that_it_was_given(site):
    site.fsctl("allocation award physics --core-hours 100")
    charge = "usage add --project physics --user ada --core-hours"
    assert site.fsctl(charge, "5").stdout == "Added the usage as charge 1\n"
    assert site.fsctl(charge, "70").stdout == "Added the usage as charge 2\n"
    assert site.fsctl("usage reverse 2").stdout == "Reversed the charge of 70.00 core-hours\n"
    assert columns(site.fsctl("balance").stdout, "USED") == [("5.00",)]


def test_the_warning_of_a_reversal_is_passed_on(mock):
    mock.answer = lambda request: mock.reply(request, warning="a penalty still stands")
    result = run_fsctl("--socket", mock.path, "allocation", "reverse", "1")
    assert result.stderr == "fsctl: warning: a penalty still stands\n"
