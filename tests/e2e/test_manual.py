"""The manual's walks and its guide for users are run, and must print what they show.

In a `console` block, a line that begins with "$ " is a command, and what follows it is its output.
A heading begins a new walk, in a directory of its own.
"""

import getpass
import os
import re
import shlex
import subprocess

import pytest

from support.network import add_token
from support.paths import FSCTL, SOURCE
from support.rpc_site import Site, started, submit

MANUAL = (SOURCE / "docs/allocation-year.md").read_text()
WALKS = dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", MANUAL, re.M))


def steps_of(walk):
    for block in re.findall(r"```console\n(.*?)```", walk, re.S):
        yield from re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M)


def start_daemon(daemon, command):
    """On the test's own database and socket, with the manual's other options."""
    options = shlex.split(command.removesuffix("&"))[1:]
    daemon.start(*options, clock=None, cwd=daemon.directory)


@pytest.mark.parametrize("title", ["A year", "Starting in mid-year"])
def test_the_walk_prints_what_the_manual_shows(new_daemon, title):
    daemon = new_daemon()
    environment = os.environ | {
        "PATH": f"{FSCTL.parent}:{os.environ['PATH']}",
        "FAIRSHARED_SOCKET": daemon.socket,
    }
    place = {"cwd": daemon.directory, "env": environment}
    steps = list(steps_of(WALKS[title]))
    assert len(steps) > 5
    for command, shown in steps:
        if command.startswith("fairshared "):
            start_daemon(daemon, command.replace("--db trial.db --socket trial.sock", ""))
        elif command.startswith("cat "):
            (daemon.directory / command.split()[1]).write_text(shown)
        elif not command.startswith("export "):
            result = subprocess.run(command, shell=True, capture_output=True, text=True, **place)
            assert result.returncode == 0, f"{command}: {result.stderr}"
            # The author of an entry is whoever runs the test.
            printed = result.stdout.replace(f" {getpass.getuser()}", " root")
            assert printed.split() == shown.split(), command


def test_the_guide_for_users_prints_what_it_shows(api, new_daemon):
    hour = 3600
    site = Site(api, new_daemon().start()).populate(cores=128)
    for project in ("physics", "biology"):
        site.ChangeProject(name=project, account={"clear_recovery_rate": True})
        site.AddEntry(kind="ENTRY_KIND_AWARD", project=project, amount=500_000 * hour)
    site.report(*started(1, cores=96, limit=12 * hour))
    site.advance(hour)
    site.report(submit(2, "biology/bo", 128, 6 * hour), submit(3, cores=32, limit=24 * hour))
    as_user = os.environ | {"FAIRSHARED_TOKEN": add_token(site, "ada")}

    steps = list(steps_of((SOURCE / "docs/users.md").read_text()))
    assert len(steps) == 4
    for command, shown in steps:
        line = [FSCTL, "--socket", site.daemon.socket, *command.split()[1:]]
        result = subprocess.run(line, env=as_user, capture_output=True, text=True, check=True)
        assert result.stdout == shown, command
