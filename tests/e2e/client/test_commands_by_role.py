"""The commands of fsctl that a role is meant for work with just that role, from another host."""

import pytest

from support.daemon import run_fsctl

FOR_A_USER = """
    whoami; status; settings; queue; queue --projected; job show 2; job show 1; history; shares
    balance; report --by month,user; jeopardy forecast; jeopardy show; limit list; booking list
    partition list; class list; domain list; token list; job change 2 --priority 7
    job change 2 --value 0:10,1d:0; node list; cluster list"""
FOR_A_COORDINATOR = """
    statement physics; statement physics --csv; ledger physics; balance; shares
    user add cy --project optics; user change cy --project optics --shares 3
    user move cy --project optics --to physics; user remove cy --project physics
    project change optics --shares 5; report --project physics; history --project physics"""
FOR_A_CLOSER = "jeopardy run --dry-run; jeopardy run; jeopardy run; status"


@pytest.mark.parametrize(
    "name, role, lines",
    [
        ("ada", None, FOR_A_USER),
        ("head", "coordinator --project physics", FOR_A_COORDINATOR),
        ("cron", "closer", FOR_A_CLOSER),
    ],
    ids=["user", "coordinator", "closer"],
)
def test_a_role_is_enough_for_its_commands(remote, authority, name, role, lines):
    remote.stop()
    remote.start(*authority.daemon_options(remote.url), "--set=access.privacy=true")
    remote.fsctl("project add optics --parent physics")
    remote.fsctl("allocation award physics --core-hours 1200")
    for job in (1, 2):
        remote.fsctl(f"job submit {job} --project physics --user ada --cores 1 --time 1h")
    remote.fsctl("job start 1")
    remote.fsctl("clock advance 1h")
    remote.fsctl("job finish 1")
    remote.fsctl("clock set 2026-08-01T02:15:00Z")
    flags = ["--socket", remote.url, "--ca", authority.certificate]
    flags += ["--token-file", remote.token_file(name, role)]
    printed = {}
    for line in filter(str.strip, lines.replace("\n", ";").split(";")):
        result = run_fsctl(*flags, *line.split())
        assert result.stdout and not result.stderr, line
        printed.setdefault(line.strip(), result.stdout)
    # The first takes a second call, whose failure is silent. The other is what cron mails.
    for line, words in {"job show 2": "Place", "jeopardy run": "physics"}.items():
        assert line not in printed or words in printed[line]
