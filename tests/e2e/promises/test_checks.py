"""The checks themselves: each fails on a break, and passes an addition."""

import contextlib
import json
import re
import shutil
import sqlite3
import subprocess

import pytest

from promises.tools import abi, client_settings, commands, databases, proto, routes, settings
from promises.tools import changelog, shapes
from promises.tools.records import RELEASES_FOLDER, breaks, read, write
from promises.tools.tour import Tour
from support.paths import FAIRSHARED, SOURCE

FIRST = RELEASES_FOLDER / "0.1.0"


def edited(text, old, new):
    assert old in text
    return text.replace(old, new)


def assert_verdict(found, phrase):
    """`phrase` is in what must be found; None for an addition."""
    assert found == [] if phrase is None else any(phrase in line for line in found), found


def test_a_record_is_read_as_it_was_written(tmp_path):
    record = {"one thing": ["a fact", "requires another"], "without facts": []}
    write(tmp_path / "record", record)
    assert read(tmp_path / "record") == record


CHANGELOG = """| change | to upgrade |
|---|---|
| `--old` is gone. | Use `--new`. |
| `--odd` is gone. | |
"""
LOST_FLAG = "fsctl queue: lost --old"


@pytest.mark.parametrize(
    "found, announced, phrase",
    [
        ([LOST_FLAG], {"`--old` is gone": [f"fsctl: {LOST_FLAG}"]}, None),
        ([LOST_FLAG], {}, "lost --old"),
        ([LOST_FLAG], {"`--old` is gone": [f"http: {LOST_FLAG}"]}, "lost --old"),
        ([LOST_FLAG], {"`--other` is gone": [f"fsctl: {LOST_FLAG}"]}, "has no row"),
        ([LOST_FLAG], {"`--odd` is gone": [f"fsctl: {LOST_FLAG}"]}, "an upgrade step"),
        ([], {"`--old` is gone": [f"fsctl: {LOST_FLAG}"]}, "not found"),
    ],
)
def test_a_break_passes_only_with_its_row_of_the_changelog(found, announced, phrase):
    assert_verdict(changelog.unexplained(found, "fsctl", announced, CHANGELOG), phrase)


def test_a_reshaped_table_is_read_through_a_temporary_view(tmp_path):
    path = tmp_path / "db"
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript("CREATE TABLE awards (hours); INSERT INTO awards VALUES (2)")
        before = databases.contents(path)
        database.executescript("CREATE TABLE grants AS SELECT hours * 3600 AS seconds FROM awards")
        database.executescript("DROP TABLE awards")
    view = "CREATE TEMP VIEW awards AS SELECT seconds / {} AS hours FROM grants"
    assert databases.lost_rows(before, path, view.format(3600)) == []
    assert databases.lost_rows(before, path, view.format(60)) == ["awards: (2,)"]


API = """syntax = "proto3"; package fairshare.v1;
enum Kind { KIND_A = 0; KIND_B = 1; }
message Job { string id = 1; repeated int64 sizes = 2; oneof end { Kind kind = 3; } }
message Plan { Job job = 1; }
service Service { rpc Get(Job) returns (Plan); rpc Watch(Job) returns (stream Plan); }"""


@pytest.mark.parametrize(
    "old, new, phrase",
    [
        ("rpc Get(Job) returns (Plan);", "", "lost Get(Job)"),
        ("Get(Job)", "Get(Plan)", "lost Get(Job)"),
        ("stream ", "", "lost Watch(Job) returns (stream Plan)"),
        ("Plan", "Schedule", "message Plan in fairshare/v1/api.proto: is gone"),
        (".v1", ".v2", "lost package"),
        ("id = 1", "name = 1", "lost string id = 1"),
        ("id = 1", "id = 4", "lost string id = 1"),
        ("id = 1", 'id = 1 [json_name = "name"]', "lost string id = 1"),
        ("int64", "uint64", "lost repeated int64 sizes"),
        ("repeated ", "", "lost repeated int64 sizes"),
        ("Job job", "Plan job", "lost Job job"),
        ("oneof end { Kind kind = 3; }", "Kind kind = 3;", "in oneof end"),
        ("string id = 1;", "oneof key { string id = 1; }", "lost string id = 1"),
        ("KIND_B = 1", "KIND_B = 2", "lost KIND_B = 1"),
        ("KIND_B = 1;", "KIND_C = 2; KIND_B = 1;", None),
        ("Kind kind = 3; }", "Kind kind = 3; bool lost = 4; } string note = 5;", None),
        ("service Service {", "message New {} service Service { rpc Add(New) returns (New);", None),
    ],
)
def test_a_change_to_the_api(tmp_path, old, new, phrase):
    path = tmp_path / "fairshare/v1/api.proto"
    path.parent.mkdir(parents=True)
    path.write_text(API)
    before = proto.observe(tmp_path)
    path.write_text(edited(API, old, new))
    assert_verdict(breaks(before, proto.observe(tmp_path)), phrase)


@abi.needs_tools
@pytest.mark.parametrize(
    "old, new, phrase",
    [
        ("int milliseconds);", "long milliseconds);", "lost fairshare_set_timeout("),
        ("int fairshare_descriptor", "bool fairshare_descriptor", "lost fairshare_descriptor("),
        ("FAIRSHARE_FAILED = 6", "FAIRSHARE_FAILED = 60", "lost FAIRSHARE_FAILED = 6"),
        ("FAIRSHARE_FOREVER (-1)", "FAIRSHARE_FOREVER 0", "lost FAIRSHARE_FOREVER"),
        ("uint64_t id;", "bool flag; uint64_t id;", "lost uint64_t id at bit 0"),
        ("} FairshareReply;", "void *extra; } FairshareReply;", "lost 192 bits"),
        ("FAIRSHARE_CA = 1,", "FAIRSHARE_CA = 1, FAIRSHARE_NEW = 99,", None),
        ("void fairshare_free(", "void fairshare_new(void); void fairshare_free(", None),
        ("int milliseconds);", "int renamed);", None),
    ],
)
def test_a_change_to_the_header(tmp_path, old, new, phrase):
    header = tmp_path / "fairshare.h"
    header.write_text(edited(abi.HEADER.read_text(), old, new))
    promised = read(FIRST / "library.txt")
    del promised["library libfairshare.so.0"]
    assert_verdict(breaks(promised, abi.observe_header(header, tmp_path)), phrase)


def test_a_change_to_the_symbols(tmp_path):
    def build(soname="libfairshare.so.0", exports="V1 { fairshare_a; fairshare_b; };"):
        (tmp_path / "exports").write_text(f"{exports} HIDDEN {{ local: *; }};")
        (tmp_path / "library.c").write_text("int fairshare_a, fairshare_b, fairshare_c;")
        linking = f"-Wl,-soname,{soname},--version-script=exports"
        subprocess.run(["cc", "-shared", linking, "library.c"], cwd=tmp_path, check=True)
        return abi.observe_symbols(tmp_path / "a.out")

    before = build()
    assert_verdict(breaks(before, build(soname="libfairshare.so.1")), "so.0: is gone")
    for exports, phrase in [
        ("V1 { fairshare_a; };", "lost fairshare_b@V1"),
        ("V1 { fairshare_a; }; V2 { fairshare_b; };", "lost fairshare_b@V1"),
        ("V1 { fairshare_a; fairshare_b; }; V2 { fairshare_c; };", None),
    ]:
        assert_verdict(breaks(before, build(exports=exports)), phrase)


@pytest.fixture(scope="module")
def fsctl_helps():
    entries = re.findall(r"^  (?:job submit |balance |--).*\n", commands.fsctl_help(), re.M)
    return {"": "".join(entries)} | {c: commands.fsctl_help(c) for c in ("job submit", "balance")}


@pytest.mark.parametrize(
    "command, old, new, phrase",
    [
        ("", "  balance ", "   ", "fsctl balance: is gone"),
        ("", "  --json ", "  --as-json ", "fsctl: lost --json"),
        ("job submit", "  --gpus N", "  --gpus  ", "lost --gpus VALUE"),
        ("job submit", "  --held  ", "  --held N", "lost --held"),
        ("job submit", " [OPTION]", " --time LIMIT [OPTION]", "now requires --time"),
        ("job submit", "submit ID", "submit ID NAME", "now requires argument 2"),
        ("balance", " [PROJECT]", " PROJECT", "now requires argument 1"),
        ("balance", " [PROJECT]", "", "lost argument 1"),
        ("balance", "[OPTION]...", "OPTION...", "now requires OPTION..."),
        ("balance", " [PROJECT]", " [NAME] [YEAR]", None),
        ("balance", "  --domain NAME", "  --new  New.\n  --domain D", None),
        ("job submit", "ID --project P", "ID", None),
    ],
)
def test_a_change_to_fsctl(fsctl_helps, command, old, new, phrase):
    later = fsctl_helps | {command: edited(fsctl_helps[command], old, new)}
    found = breaks(commands.observe_fsctl(fsctl_helps.get), commands.observe_fsctl(later.get))
    assert_verdict(found, phrase)


@pytest.mark.parametrize("flag, phrase", [("--db", "--db VALUE"), ("--version", "--version")])
def test_a_flag_that_help_names_and_the_parser_refuses(tmp_path, flag, phrase):
    program = tmp_path / "fairshared"
    program.write_text(f'#!/bin/sh\ncase $1 in {flag}*) exit 2;; esac\nexec {FAIRSHARED} "$@"\n')
    program.chmod(0o755)
    found = breaks(read(FIRST / "fairshared.txt"), commands.observe_getopt(program))
    assert found == [f"fairshared: lost {phrase}"]


def test_settings_that_an_imagined_release_had(daemon, connect):
    promised = {
        "order.lottery": ["default on", "accepts on"],
        "order.policy": ["default fifo", "per partition", "accepts llv", "accepts lottery"],
        "access.privacy": ["default false", "per domain", "accepts yes"],
    }
    assert breaks(promised, settings.observe(connect(daemon), settings.words_of(promised))) == [
        "order.lottery: is gone",
        "order.policy: lost default fifo",
        "order.policy: lost accepts lottery",
        "access.privacy: lost per domain",
    ]
    promised = {"client.conf": ["ca", "proxy"], "environment": ["FAIRSHARED_PROXY"]}
    assert breaks(promised, client_settings.observe(daemon, promised["client.conf"])) == [
        "client.conf: lost proxy",
        "environment: lost FAIRSHARED_PROXY",
    ]


JSON = '{"months": [{"pool": 1}]}'
METRICS = '# TYPE jobs gauge\njobs{cluster="a",state="pending"} 1\n'
READERS = {
    JSON: lambda text: {"json": shapes.of_json(json.loads(text))},
    "month,usage": lambda text: {"csv": shapes.of_csv(text)},
    METRICS: shapes.of_metrics,
}


@pytest.mark.parametrize(
    "text, old, new, phrase",
    [
        (JSON, "pool", "pot", "lost .months[].pool integer"),
        (JSON, "1", '"1"', "lost .months[].pool integer"),
        (JSON, "1", '2, "carried": 0', None),
        ("month,usage", "usage", "project,usage", "lost column 2 usage"),
        ("month,usage", "usage", "usage,project", None),
        (METRICS, "jobs", "live_jobs", "metric jobs: is gone"),
        (METRICS, "gauge", "counter", "lost gauge"),
        (METRICS, 'cluster="a",', "", "lost label cluster"),
        (METRICS, "pending", "waiting", "lost label state=pending"),
        (METRICS, "1\n", "2\n# TYPE new gauge\nnew 0\n", None),
    ],
)
def test_a_change_to_an_output(text, old, new, phrase):
    observe = READERS[text]
    assert_verdict(breaks(observe(text), observe(edited(text, old, new))), phrase)


def test_a_route_that_is_gone(new_daemon, authority):
    answers = routes.ask_new_daemon(new_daemon(), authority)
    answers["GET /readyz"] = answers[f"POST {routes.SERVICE}GetJob, of no job"]
    found = breaks(read(FIRST / "http.txt"), routes.describe_all(answers))
    assert found == ["GET /readyz: lost status 200", "GET /readyz: lost text/plain"]


def test_a_line_of_a_tour_that_no_longer_runs(api, new_daemon):
    tour = Tour(api, new_daemon(), FIRST)
    (tour.folder / "site.txt").write_text("fsctl --json clock advance 1fortnight\n")
    with pytest.raises(AssertionError, match="clock advance 1fortnight"):
        tour.observe()


def test_a_change_to_the_migrations(tmp_path):
    folder = shutil.copytree(SOURCE / "schema", tmp_path / "schema")
    promised = read(FIRST / "schema.txt")
    (folder / "999_new.sql").write_text("CREATE TABLE new (id INTEGER);")
    assert breaks(promised, databases.observe_schema(folder)) == []
    with (folder / "001_initial.sql").open("a") as file:
        file.write("CREATE INDEX late ON audit (time);")
    assert_verdict(breaks(promised, databases.observe_schema(folder)), "001_initial.sql: lost")


@pytest.mark.parametrize(
    "sql, phrase",
    [
        ("DELETE FROM refunds", "refunds: "),
        ("UPDATE ledger SET amount = amount + 1 WHERE id = 1", "ledger: (1, "),
        ("ALTER TABLE ledger ADD COLUMN n ANY; INSERT INTO domains VALUES (9, 'new', 0)", None),
        ("ALTER TABLE tokens RENAME TO passes; CREATE VIEW tokens AS SELECT * FROM passes", None),
    ],
)
def test_a_change_to_the_rows(tmp_path, sql, phrase):
    path = tmp_path / "site.db"
    databases.unpack(FIRST / "site.db.gz", path)
    before = databases.contents(path)
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(sql)
    assert_verdict(databases.lost_rows(before, path), phrase)


ANSWER = '{"jobs": [{"id": "1"}, {"id": "2"}], "value": 0.5, "set": [{"key": "a", "value": "1"}]}'


@pytest.mark.parametrize(
    "old, new, phrase",
    [
        ('"2"', "2", ".jobs.1.id: 2, not '2'"),
        (', {"id": "2"}', "", ".jobs: 1 items, not 2"),
        ('"jobs"', '"runs"', ".jobs: None"),
        ("0.5", "0.5001", ".value: 0.5001"),
        ('"value": "1"', '"value": "2"', ".set.a.value"),
        ('"id": "2"', '"id": "2", "new": 0', None),
        ('"set": [', '"set": [{"key": "new", "value": "0"}, ', None),
    ],
)
def test_a_change_to_an_answer(old, new, phrase):
    later = json.loads(edited(ANSWER, old, new))
    assert_verdict(databases.differences(json.loads(ANSWER), later), phrase)


def test_a_release_is_not_recorded_twice():
    version = subprocess.check_output([FAIRSHARED, "--version"], text=True).split()[-1]
    if not (RELEASES_FOLDER / version / "proto.txt").exists():
        pytest.skip("this version is not recorded yet")
    result = subprocess.run([RELEASES_FOLDER.parent / "record"], capture_output=True, text=True)
    assert result.returncode == 1 and f"{version} is recorded" in result.stderr
