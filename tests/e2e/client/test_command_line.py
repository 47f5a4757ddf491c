"""fsctl's help, its arguments and its exit statuses."""

import json
import os
import re
import signal
import subprocess

import pytest

from support.daemon import PATIENCE, START, run_fsctl
from support.paths import FSCTL

SUBMIT = "job submit 1 --project physics --user ada --cores 1"


@pytest.fixture
def offline(nowhere):
    """Runs fsctl with no daemon."""
    return lambda line, *more, **options: run_fsctl(
        "--socket", nowhere, *line.split(), *more, **options
    )


def commands_in(overview):
    return re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", overview, re.MULTILINE)


def test_every_command_has_examples_that_are_accepted(offline, nowhere, tmp_path):
    """With no daemon and no files, an accepted one fails only for lack of those."""
    commands = commands_in(offline("help").stdout)
    assert {"queue", "job submit", "replay"} <= set(commands)
    environment = {"PATH": f"{FSCTL.parent}:{os.defpath}", "FAIRSHARED_SOCKET": str(nowhere)}
    for command in commands:
        text, examples = offline(f"help {command}").stdout.split("\nExamples:\n")
        assert text.startswith(f"Usage: fsctl {command}")
        assert max(map(len, text.splitlines())) < 80
        assert examples
        for example in examples.splitlines():
            assert re.search(f"fsctl (--json )?{command}", example)
            result = subprocess.run(
                example, shell=True, env=environment, cwd=tmp_path, capture_output=True, text=True
            )
            if command.startswith("certificate"):
                assert result.returncode == 0, result.stderr
            else:
                assert result.returncode in (1, 3), result.stderr
                assert "No such file" in result.stderr, example


def test_the_overview_is_in_short_groups(offline):
    parts = offline("help").stdout.split("\n\n")
    groups = {part.splitlines()[0]: commands_in(part) for part in parts}
    assert {"balance", "ledger", "import awards"} <= set(groups["Allocations:"])
    assert max(map(len, groups.values())) <= 15


def test_help_is_asked_for_in_any_usual_way(offline):
    expected = offline("help job submit").stdout
    for line in ("job submit --help", "job submit 1 -h", "--help job submit", "job help submit"):
        assert offline(line).stdout == expected


def test_a_subject_alone_lists_its_commands(offline):
    commands = ["clock advance", "clock confirm", "clock set"]
    assert commands_in(offline("help clock").stdout) == commands
    assert commands_in(offline("clock", status=2).stderr) == commands
    assert "queue" in commands_in(offline("", status=2).stderr)


def test_the_version_is_the_daemons(daemon):
    assert daemon.fsctl("--version").stdout == f"fsctl {daemon.json('status')['version']}\n"


@pytest.mark.parametrize(
    "line, complaint",
    [
        ("qeue", "did you mean 'queue'?"),
        ("projct add x", "did you mean 'project'?"),
        ("job sumbit 1", "did you mean 'submit'?"),
        ("submit 1", "did you mean 'job submit'?"),
        ("add user ada", "did you mean 'user add'?"),
        ("help sahres", "did you mean 'shares'?"),
        ("queue --limt 5", "did you mean '--limit'?"),
        ("queue --jsno", "did you mean '--json'?"),
        ("xyzzy", "unknown command 'xyzzy'; see fsctl help"),
        ("status now", "unexpected argument 'now'"),
        ("job start", "needs ID"),
        ("user add ada", "needs --project P"),
        ("user add ada --project", "--project needs a value"),
        ("user add ada --project --shares 1", "--project needs a value"),
        ("user add ada --project=", "--project: it is empty"),
        ("user add ada --project a --project b", "given twice"),
        ("queue --all=yes", "takes no value"),
        ("queue --all --limit 5", "or --all"),
        ("history --limit 0", "1 or more"),
        ("history --state done", "choose from pending"),
        ("partition add batch --cores -1", "--cores: '-1'"),
        ("project add x --recovery-rate 1/0", "--recovery-rate: '1/0'"),
        (f"{SUBMIT} --time 10:30", "--time: '10:30'"),
        ("clock set 01/02/2026", "'01/02/2026'"),
        ("project move x --top --parent y", "not both"),
        ("class change x --allow-all --allow-users ada", "not both"),
        ("project change x --shares 1 --clear-shares", "exclude each other"),
        ("project change x", "needs an option"),
        ("project change x --domain d", "needs an option"),
        ("user change ada --project x --domain d", "needs an option"),
        ("allocation award x", "needs --core-hours N"),
        ("allocation award x --core-hours 12G", "--core-hours: '12G'"),
        ("allocation transfer x --core-hours 1", "needs --to P"),
        ("reset --domain d", "needs an option"),
        ("reset --all --project x", "not both"),
        ("usage refund", "give --job ID"),
        ("usage refund --since 5", "give --job ID"),
        ("usage refund --job 1 --whole-runs", "do not go with --job"),
        ("usage refund --job 1 --core-hours 0", "above 0"),
        ("usage refund --job 1 --run 0", "above 0"),
        ("usage refund --since 5 --until 6 --core-hours 1", "only with --job"),
        ("jeopardy show --month 2026-09 --year 2026", "not both"),
        ("report --by project,week", "'week' is unknown"),
        ("job change 1 --at 5 --run 1 --cluster c --submit-time 5", "needs an option"),
    ],
)
def test_wrong_usage_is_explained_without_a_daemon(offline, line, complaint):
    result = offline(line, status=2)
    assert complaint in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("word", ["a\033[2Jb", "caf\udce9"], ids=["escape", "latin_1"])
@pytest.mark.parametrize("line", ["", "project add", "clock advance", "status"])
def test_unfit_text_is_refused_and_not_echoed(offline, line, word):
    result = offline(f"--json {line}", word, status=2)
    assert result.stderr.rstrip().isprintable()
    assert json.loads(result.stdout)["error"]["code"] == "CODE_INVALID_ARGUMENT"


@pytest.mark.parametrize(
    "line, meant",
    [
        ("user add cy --project phisics", "physics"),
        ("job submit 1 --project physics --user adda --cores 1", "ada"),
        ("plan --partition bacth", "batch"),
        ("queue --user adda", "ada"),
        ("history --user adda", "ada"),
    ],
)
def test_a_mistyped_name_is_refused_with_a_suggestion(site, line, meant):
    assert f"did you mean '{meant}'?" in site.fsctl(line, status=1).stderr


@pytest.mark.parametrize("line", ["status", "queue", "watch", "job start 1"])
def test_no_daemon_is_status_3(offline, nowhere, line):
    assert f"cannot reach fairshared at {nowhere}" in offline(line, status=3).stderr


def test_a_silent_daemon_is_status_3(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    os.waitpid(daemon.process.pid, os.WUNTRACED)
    assert "did not answer within 1 s" in daemon.fsctl("--timeout 1 status", status=3).stderr


def test_failures_are_json_too(site, offline):
    assert site.json("job show 1", status=1)["error"]["code"] == "CODE_NOT_FOUND"
    for line, status, code in [
        ("qeue --json", 2, "CODE_INVALID_ARGUMENT"),
        ("--json report --csv", 2, "CODE_INVALID_ARGUMENT"),
        ("--json statement physics --csv", 2, "CODE_INVALID_ARGUMENT"),
        ("--json job", 2, "CODE_INVALID_ARGUMENT"),
        ("--json history", 3, "CODE_UNAVAILABLE"),
    ]:
        assert json.loads(offline(line, status=status).stdout)["error"]["code"] == code


@pytest.mark.parametrize("command", ["status", "watch"])
def test_output_that_cannot_be_written_is_a_failure(site, command):
    with open("/dev/full", "w") as full:
        line = [FSCTL, "--socket", site.socket, command]
        result = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, timeout=PATIENCE)
    assert result.returncode == 1
    assert b"cannot write the output" in result.stderr


def test_lengths_and_times_in_each_form(daemon):
    now = START
    for text, seconds in [("45", 45), ("90m", 5400), ("3d", 259_200), ("1-02:03:04", 93_784)]:
        now += seconds
        assert int(daemon.json(f"clock advance {text}")["time"]) == now
    for text in ("2026-08-01", "2026-08-01T00:00:00Z", "2026-08-01T09:00:00+09:00", "1785542400"):
        assert int(daemon.json(f"clock set {text}")["clock"]) == START + 31 * 86400


def test_lists_of_names_may_have_blanks_and_be_repeated(site):
    site.fsctl("class add vip --allow-users cy --allow-users", "ada , bo,")
    users = site.json("class list")["classes"][-1]["access"]["users"]
    assert sorted(users) == ["ada", "bo", "cy"]


def test_a_name_may_look_like_an_option_or_a_command(daemon):
    daemon.fsctl("project add -- --json")
    daemon.fsctl("user add help --project=--json")
    member = daemon.json("shares")["nodes"][1]
    assert (member["project"], member["user"]) == ("--json", "help")


@pytest.mark.parametrize(
    "line", ["job finish 1 --at 0", "history --until 0", "job start 1 --at 20260701"]
)
def test_a_time_that_would_be_misread_is_refused(site, line):
    assert "--" in site.fsctl(line, status=2).stderr
