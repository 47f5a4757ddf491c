"""How files of awards are read, as seen by a stand-in for the daemon."""

import json
import re

import pytest

from support.daemon import run_fsctl

HOUR = 3600
PLAIN = "project,core-hours,members\nphysics,12000000,ada|bo\n生物,500,cy\n"
MEANT = [("physics", 12_000_000 * HOUR, ["ada", "bo"]), ("生物", 500 * HOUR, ["cy"])]


class Importer:
    def __init__(self, mock, path):
        self.mock = mock
        self.path = path

    def run(self, content, *options, status=0):
        self.path.write_bytes(content if isinstance(content, bytes) else content.encode())
        command = ["--socket", self.mock.path, "import", "awards", self.path, *options]
        return run_fsctl(*command, status=status)

    def sent(self):
        (request,) = self.mock.requests
        return self.mock.api.request_class("ImportAwards").FromString(request.body)

    def awards(self):
        return [(row.project, row.amount, list(row.users)) for row in self.sent().rows]

    def problems(self, content):
        """By line."""
        printed = json.loads(self.run(content, "--json", status=1).stdout)
        return {problem["line"]: problem["message"] for problem in printed["problems"]}


@pytest.fixture
def importer(mock, tmp_path):
    return Importer(mock, tmp_path / "awards.csv")


def amounts_file(amounts, separator=";"):
    rows = [f'p{number}{separator}"{amount}"\n' for number, amount in enumerate(amounts)]
    return f"project{separator}award\n" + "".join(rows)


SAVED_FORMS = {
    "plain": PLAIN,
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "excel": "\ufeffsep=;\r\n" + PLAIN.replace(",", ";").replace("\n", "\r\n"),
    "carriage_returns": PLAIN.replace("\n", "\r"),
    "no_last_line_end": PLAIN.rstrip(),
    "title": 'Awards, "final"; 2026\nProject office,,\n\n' + PLAIN,
    "empty_rows_and_columns": re.sub("(?m)^(.+)$", r",\1,,\n,,,,,\n ", PLAIN.replace(",", ",,")),
    "padding": PLAIN.replace(",", "\u00a0, ").replace("ada|bo", "ada\u00a0|bo"),
    "synonyms": PLAIN.replace("project,core-hours,members", "ACCOUNT,Amount [Core-Hours],Users"),
    "line_break": PLAIN.replace("ada|bo", '"ada\r\nbo"').replace("core-hours", '"Award\n(hours)"'),
    "list_of_members": PLAIN.replace("ada|bo", '"ada, bo;"'),
    "columns_of_members": PLAIN.replace("members", "User 1,User 2").replace("ada|bo", "ada,bo"),
    "totals": PLAIN + "physics Total,12000000,\nTOTAL:,12000500,\n",
    "repeated_header": PLAIN.replace("bo\n", "bo\n\ufeffproject,core-hours,members\n"),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_file_is_read_however_it_was_saved(importer, form):
    importer.run(SAVED_FORMS[form])
    assert importer.awards() == MEANT
    assert not importer.sent().dry_run


def test_every_column_and_option_reaches_the_daemon(importer):
    importer.run(
        "Note;Recovery rate;Shares;Start;User;Hours;Parent;Project;Remarks\n"
        '"Call 1\n(""spring"")";2,5;0;2026-08-01 00:00:00;ada;1;science;physics;Late\n'
        ";1/3;;2026-08-01T00:00+09:00;bo;-;;physics\n"
        ";;;;;;;science\n",
        *"--year 2026 --date 2026-07-02 --reason Annual --domain gpu --dry-run".split(),
    )
    first = {"line": 2, "project": "physics", "parent": "science", "amount": HOUR, "shares": 0}
    first |= {"users": ["ada"], "date": "2026-08-01", "recovery_rate": "5/2"}
    second = {"line": 4, "project": "physics", "users": ["bo"], "recovery_rate": "1/3"}
    assert importer.sent() == type(importer.sent())(
        rows=[
            first | {"reason": 'Call 1 ("spring"); Late'},
            second | {"date": "2026-08-01T00:00+09:00"},
            {"line": 5, "project": "science"},
        ],
        **{"year": 2026, "date": "2026-07-02", "reason": "Annual", "domain": "gpu"},
        dry_run=True,
    )


def test_what_is_passed_over_has_a_note(importer):
    result = importer.run("Awards\nproject,PI,Hours used,award\nphysics,Ada,7,5\n,Total,7,5\n")
    assert importer.awards() == [("physics", 5 * HOUR, [])]
    assert re.findall(r"note: .*: line (\d): .* '(.*)'", result.stderr) == [
        ("1", "Awards"),
        ("2", "PI"),
        ("2", "Hours used"),
        ("4", "Total"),
    ]


def test_amounts_that_can_mean_only_one_thing(importer):
    twelve_million = ["12M", "12 m", "12,000,000", "12.000.000", "12 000 000", "12'000'000"]
    twelve_million += ["12\u202f000\u202f000", "12’000’000", "1.2E+07", "1,2e7", "1.200E7"]
    twelve_million += ["12,000,000.00", "12.000.000,00", "12000k", "12 million core-hours"]
    hours = dict.fromkeys(twelve_million, 12e6)
    hours |= {"1.5 M": 1.5e6, "1,5M": 1.5e6, "0.125": 0.125, "1234,500": 1234.5, "1 500": 1500}
    importer.run(amounts_file(hours))
    assert [amount / HOUR for _, amount, _ in importer.awards()] == list(hours.values())


@pytest.mark.parametrize(
    "separator, amount, other",
    [
        (",", "1,500", "7"),
        (";", "1,500", "2,000,000"),
        ("\t", "1,500", "2,000.5"),
        (";", "1.500", "2.000.000"),
        (";", "1.500", "2.000,5"),
    ],
)
def test_one_mark_groups_thousands_where_the_file_proves_it(importer, separator, amount, other):
    importer.run(amounts_file([amount, other], separator))
    assert importer.awards()[0][1] == 1500 * HOUR


@pytest.mark.parametrize(
    "separator, amounts",
    [
        (";", ["1,500"]),
        (";", ["1,500M"]),
        (",", ["1,500M"]),
        (",", ["1,500 k", "2,000"]),
        (",", ["1.500"]),
        (";", ["1,500", "2.000.000"]),
        (",", ["1,500", "2,5"]),
        (";", ["1.500", "2.000.000", "2.5"]),
    ],
)
def test_an_ambiguous_number_is_refused(importer, separator, amounts):
    problems = importer.problems(amounts_file(amounts, separator))
    assert list(problems) == [2]
    assert f"'{amounts[0]}' is ambiguous" in problems[2]


def test_a_suffix_stays_in_the_hint(importer):
    hint = importer.problems("project,award\nphysics,1.250M\n")[2]
    assert "write 1250M if" in hint and "or 1.2500M if" in hint


def test_a_comma_before_a_suffix_groups_where_the_file_proves_it(importer):
    importer.run(amounts_file(["1,500k", "2,000,000"], ","))
    assert importer.awards()[0][1] == 1_500_000 * HOUR


def test_what_is_no_amount_is_refused(importer):
    amounts = ["-5", "(5)", "12,00,000", "1.000.5", "12 34", "12MM", "5%", "$5", "1e", "1e99"]
    amounts += ["5 node-hours", "#REF!", "tbd", "3e15", "9" * 19, "9" * 99, "9e18M"]
    problems = importer.problems(amounts_file(amounts))
    assert list(problems) == list(range(2, 2 + len(amounts)))
    assert importer.mock.requests == []


def test_each_bad_row_is_named_by_its_line(importer):
    complaints = {
        "a,12,000,000,ada,,,,": "ambiguous",
        "a,12,500": "ambiguous",
        "a,1,5M": "ambiguous",
        "a,1,ada,,,,surplus": "more cells than the header",
        "a,1,ada,01/07/2026": "'01/07/2026' is ambiguous",
        "a,1,ada,46204": "not a date",
        "a,1,ada,2026-02-30": "not a date",
        "a,1,ada,,1.5": "not a whole number",
        "a,1,ada,,,node-hours": "not core-hours",
        "a,1,Ada Byron; bo": "has a blank",
        "a\033[2J,1": "control character",
        "a,1,Ada Lovelace": "login names, separated by commas",
        ",1,ada": "no project",
        "Printed on Monday": "stands alone",
        '"a" b,1': "quote",
        '"a,1': "quote",
    }
    top = 'project,award,members,date,shares,unit\r\n\r\ngood,1,"ada\r\nbo",,,Core-hours\r\n'
    problems = importer.problems(top + "\r\n".join([*complaints, "last,1"]))
    assert list(problems) == list(range(5, 5 + len(complaints)))
    for message, complaint in zip(problems.values(), complaints.values()):
        assert complaint in message and message.isprintable()
    assert importer.sent().dry_run
    assert [name for name, amount, _ in importer.awards() if amount] == ["good", "last"]


@pytest.mark.parametrize(
    "title",
    ["Award (millions)", "Allocation [M core-h]", "Node-hours", "Hours (x1000)", "Mcore-hours"],
)
def test_another_unit_is_not_read_as_core_hours(importer, title):
    result = importer.run(f"project,{title},members\nphysics,12,ada\n", status=1)
    assert f"line 1: the column '{title}'" in result.stderr
    assert importer.mock.requests == []


@pytest.mark.parametrize(
    "title",
    ["Awards (million core-hours)", "(M core-hours)", "x 1000", "GPU-hours awarded", "Awards [k]"]
    + ["Awards x 1,000", "Hours (×1000)", "kCPUh", "Node hours", "Awards in 1000s"],
)
def test_a_title_with_another_unit_is_refused(importer, title):
    result = importer.run(f"{title}\nproject,award\nphysics,12\n", status=1)
    assert f"line 1: '{title}' suggests" in result.stderr
    assert importer.mock.requests == []


def test_a_title_that_only_resembles_a_unit_is_skipped(importer):
    titles = "Awards in March (core-hours)\nGPU hall\nBox 1000\nFrom M Hill\nTeam hours\n"
    assert importer.run(titles + PLAIN).stderr.count("skipped the title") == 5
    assert importer.awards() == MEANT


def test_a_placeholder_is_no_member(importer):
    cells = ["n/a", "N/A", "TBD", "none", "-", "–", "ada; tbd; -"]
    importer.run("project,award,members\n" + "".join(f"a,1,{cell}\n" for cell in cells))
    assert [users for _, _, users in importer.awards()] == [[]] * 6 + [["ada"]]


def test_awards_without_dates_are_for_one_year(importer):
    text = "project,award,year,date\na,1,2026/27\nb,1,2027\nc,1,next\nd,1,2027,2027-07-01\n"
    result = importer.run(text, "--year", "2026", "--json", status=1)
    problems = json.loads(result.stdout)["problems"]
    assert [problem["line"] for problem in problems] == [3, 4]
    assert "2027 here and 2026 above" in problems[0]["message"]
    assert "'next' is not a year" in problems[1]["message"]


REPEATS = {
    "reasons": "project,award,reason\nchem,5,Spring\nchem,5,Autumn\n",
    "nothing_else": "project,award\nchem,5\nchem,5\n",
    "amounts": "project,award,user\nchem,5,ann\nchem,6,bo\n",
    "letter_case": "project,award\nchem,5\nCHEM,5\n",
    "same_members": "project,award,members\nchem,5,ann\nchem,5,ann;bo\n",
    "one_without_members": "project,award,members\nchem,5,ann\nchem,5,\n",
    "ignored_column": "project,award,user,Call\nchem,5,ann,Spring\nchem,5,bo,Autumn\n",
    "numbers_of_awards": "project,award,user,Award ID\nchem,5,ann,17\nchem,5,bo,18\n",
}


@pytest.mark.parametrize("name", REPEATS)
def test_a_second_award_is_not_taken_for_the_first(importer, name):
    problems = importer.problems(REPEATS[name])
    assert list(problems) == [3] and re.search("line 2 .* line 3 ", problems[3])


def test_an_award_may_be_repeated_for_each_member(importer):
    text = "project,award,user,E-mail,Call\nchem,5,ann,a@x,Spring\nchem,5,bo,b@x,\nchem,,cy,c@x,\n"
    importer.run(text)
    assert [users for _, _, users in importer.awards()] == [["ann"], ["bo"], ["cy"]]


@pytest.mark.parametrize(
    "title, granted, others",
    [
        ("Status", "Active", ["Denied", "pending", "EXPIRED", "Revoked", "New", "Under review"]),
        ("Allocation State", "approved", ["Rejected (see mail)", "withdrawn"]),
        ("Committee decision", "Granted", ["Not funded"]),
        ("Approved?", "Yes", ["No"]),
        ("Active", "1", ["0", "FALSE"]),
        ("Revoked", "", ["yes", "x"]),
    ],
)
def test_only_what_is_granted_is_entered(importer, title, granted, others):
    rows = "".join(f"p{number},{status},9,bo\n" for number, status in enumerate(others))
    result = importer.run(f"Project,{title},Amount,Users\nchem,{granted},5,ann\n{rows}")
    assert importer.awards() == [("chem", 5 * HOUR, ["ann"])]
    assert re.findall(r"skipped 'p\d', since its .* is '(.*)'", result.stderr) == others


@pytest.mark.parametrize(
    "title, first, second, complaint",
    [
        ("Status", "Active", "abgelehnt", "'abgelehnt' does not say"),
        ("Status", "Active", "", "Status is empty"),
        ("Verdict", "", "Denied", "not granted"),
        ("Notes", "", "cancelled", "not granted"),
        ("Type", "Award", "Withdrawal", "no award in core-hours"),
        ("Measured in", "core-hours", "GPU hours", "no award in core-hours"),
        ("Period", "year", "per month", "no award in core-hours"),
        ("Allocation unit", "core-hours", "TB", "not core-hours"),
        ("Multiplier", "1", "1000", "not core-hours"),
        ("Resource", "Cluster", "Archive", "'Archive' here and 'Cluster' in line 2"),
    ],
)
def test_no_column_changes_an_award_unseen(importer, title, first, second, complaint):
    problems = importer.problems(f"Project,Amount,{title}\nchem,5,{first}\nbio,9,{second}\n")
    assert list(problems) == [3] and complaint in problems[3]


def test_a_column_that_only_resembles_a_status_is_ignored(importer):
    importer.run("Project,Amount,State,PI status,Award type\nchem,5,Ohio,Faculty,New\n")
    assert importer.awards() == [("chem", 5 * HOUR, [])]


def test_an_award_that_has_ended_is_not_entered_for_today(daemon):
    text = "project,award,start,end\nchem,5,,2027-06-30\nbio,9,,2026-06-30\ngeo,9,,12/31/2025\n"
    text += "art,9,2026-08-01,2026-07-31\n"
    error = daemon.fsctl("import awards -", input=text, status=1).stderr
    assert re.findall(r"line (\d): the award has ended", error) == ["3", "4", "5"]
    daemon.fsctl("import awards -", input="\n".join(text.splitlines()[:2]))
    assert [balance["project"] for balance in daemon.json("balance")["balances"]] == ["chem"]


def test_notes_of_one_kind_are_counted_after_the_first_few(importer):
    titles = ",".join(f"x{number}" for number in range(3000))
    notes = importer.run(f"Awards\nproject,award,{titles}\nchem,5\n").stderr.splitlines()
    assert len(notes) == 11 and "skipped the title" in notes[0]
    assert notes[-1].endswith("ignored the column 'x9' (and 2,990 more like this)")


def test_a_very_wide_file_is_read(importer):
    """Work for each pair of a row and a column would be billions of steps."""
    titles = ",".join(f"c{number}" for number in range(50_000))
    rows = "".join(f"p{number},1\n" for number in range(19_000))
    importer.run(f"{titles}\nproject,award,{titles}\n{rows}")
    assert len(importer.awards()) == 19_000


UNFIT_FILES = {
    "service_units": ("Project,Service Units\nchem,9\n", "not known: 'Service Units'"),
    "credits_beside_members": ("project,user,Credits\nchem,ann,9\n", "the column 'Credits'"),
    "no_project": ("Group,Core-hours\nchem,9\n", "no column 'project' for the projects"),
    "empty": ("", "no header"),
    "headless": ("physics,12M\n", "no header"),
    "header_alone": ("project,award\n", "no rows"),
    "two_amounts": ("project,award,hours\na,1,2\n", "'award' and 'hours' mean the same"),
    "unit_in_title": (",In millions\nproject,award\na,1\n", "line 1: 'In millions'"),
    "domain": ("project,award,Domain\na,1,gpu\n", "with --domain"),
    "latin_1": ("project,award\ncafé,1\n".encode("latin-1"), "not UTF-8"),
    "utf_16": ("project,award\na,1\n".encode("utf-16-le"), "not UTF-8"),
    "long": ("project,award\n" + "a,1\n" * 20_001, "20000 rows"),
    "large": (PLAIN + "\n" * 2**22, "4 MiB"),
}


@pytest.mark.parametrize("name", UNFIT_FILES)
def test_an_unfit_file_is_explained_and_not_sent(importer, name):
    content, complaint = UNFIT_FILES[name]
    assert complaint in importer.run(content, status=1).stderr
    assert importer.mock.requests == []
