"""The example resource manager in Python, running real commands."""

import contextlib
import os
import subprocess
import sys

import pytest

from client.tools.jobs import report, start, submission
from support.daemon import PATIENCE, wait_until
from support.paths import SOURCE


@pytest.fixture
def manage(api, site, tmp_path):
    """Starts the example on these lines, and ends it if the test fails."""

    @contextlib.contextmanager
    def launch(*lines):
        (tmp_path / "jobs").write_text("\n".join(lines))
        command = [sys.executable, SOURCE / "client/examples/manager.py", site.socket]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        options["env"] = os.environ | {"PYTHONPATH": api.directory}
        with (tmp_path / "jobs").open() as jobs:
            with subprocess.Popen(command, stdin=jobs, **options) as manager:
                try:
                    yield manager
                finally:
                    manager.kill()

    return launch


def outcome(manager, status=0):
    """What the jobs printed, and the example's complaints."""
    output, errors = manager.communicate(timeout=PATIENCE)
    assert manager.returncode == status, errors
    return [line for line in output.splitlines() if not line.startswith("start ")], errors


def states(site):
    return sorted(job["state"].removeprefix("JOB_STATE_") for job in site.json("history")["jobs"])


def test_commands_run_in_the_order_of_the_plan(site, manage):
    site.fsctl("usage add --project physics --user ada --core-hours 100")
    with manage("physics ada 8 60 echo first in", "biology bo 8 60 echo second in") as manager:
        assert outcome(manager) == (["second in", "first in"], "")
    assert states(site) == ["FINISHED"] * 2


def test_commands_run_on_the_nodes_of_the_plan(two_nodes, manage):
    with manage("physics ada 6 60 echo $NODES", "physics ada 2 60 echo $NODES") as manager:
        assert sorted(outcome(manager)[0]) == ["a1,a2", "a2"]
    runs = [job["runs"][0] for job in two_nodes.json("history")["jobs"]]
    assert sorted(run["nodes"] for run in runs) == ["a2", "a[1-2]"]


def test_it_backfills_and_still_watches_after_the_daemon_was_killed(site, manage):
    report(site, submission("other", cores=6, limit=3600), start("other"))
    with manage("biology bo 8 60 echo wide", "physics ada 2 60 echo small") as manager:
        wait_until(lambda: states(site) == ["FINISHED", "PENDING", "RUNNING"])
        site.kill()
        site.start().fsctl("job finish other")
        assert outcome(manager) == (["small", "wide"], "")


def test_an_end_is_reported_although_the_daemon_was_away_for_it(site, manage, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    with manage(f"physics ada 1 60 cat {gate}") as manager:
        with gate.open("w"):
            site.stop()
        site.start()
        outcome(manager)
    assert states(site) == ["FINISHED"]


def test_bad_lines_are_reported_and_strand_no_job(site, manage):
    lines = ["physics\tada 1 60 echo good\r", "", "physics ada 1 1h true", "physic ada 1 60 true"]
    with manage(*lines) as manager:
        printed, errors = outcome(manager, status=1)
    assert printed == ["good"]
    assert errors.count("PROJECT USER CORES SECONDS COMMAND") == 1
    assert "did you mean 'physics'" in errors
    assert states(site) == ["FINISHED"]


def test_a_missing_daemon_is_named(site, manage):
    site.stop()
    with manage("physics ada 1 60 true") as manager:
        assert str(site.socket) in outcome(manager, status=1)[1]
