"""replay --through-daemon: the same schedule, and nothing left behind."""

import os
import random
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from client.tools.traces import BACKFILL, trace_text
from support.daemon import PATIENCE, wait_until
from support.paths import FSCTL


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """$TMPDIR, with a path that is too long for a socket's address."""
    directory = tmp_path / ("scratch" * 20)
    directory.mkdir()
    monkeypatch.setenv("TMPDIR", str(directory))
    return directory


def busy_trace(job_count):
    dice = random.Random(1)
    jobs = []
    for job in range(job_count):
        times = dice.randrange(20 * job_count), dice.randint(1, 300)
        owner = dice.randint(1, 6), dice.choice([-1, 1, 2, 3])
        jobs.append((job, *times, dice.randint(1, 8), dice.randint(100, 600), *owner))
    return trace_text(*jobs, cores=16)


def processes_in(directory):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            if os.readlink(link).startswith(str(directory)):
                found.append(link.parent.name)
    return found


@pytest.mark.parametrize(
    "options", [[], ["--set=backfill.reservations=all", "--set=order.max_wait=10m"]]
)
def test_the_schedule_equals_that_in_process(replayer, scratch, options):
    trace = busy_trace(150)
    schedule = replayer.schedule(trace, *options)
    assert sum(start > submit for _, submit, start, _, _ in schedule) > 75
    assert replayer.schedule(trace, *options, "--through-daemon") == schedule
    assert list(scratch.iterdir()) == []
    assert processes_in(scratch) == []


def test_a_second_may_have_more_events_than_a_batch(replayer):
    trace = trace_text(*[(job, 0, 10, 1, 10) for job in range(2500)], cores=1250)
    assert replayer.starts(trace, "--through-daemon") == [0] * 1250 + [10] * 1250


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_replay_leaves_nothing(replayer, scratch, ending):
    """The jobs go to a pipe that nobody reads, so fsctl cannot end before the signal."""
    os.mkfifo(replayer.jobs)
    options = ["--through-daemon", "--jobs-out", replayer.jobs]
    process = subprocess.Popen(
        [FSCTL, *replayer.arguments(busy_trace(20_000), *options)],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        wait_until(lambda: list(scratch.glob("*/socket")) and processes_in(scratch))
        os.killpg(process.pid, ending)  # as a terminal does it
        assert process.wait(PATIENCE) == -ending
    finally:
        process.kill()
    wait_until(lambda: not list(scratch.iterdir()))
    assert processes_in(scratch) == []


def test_a_missing_daemon_is_explained(replayer, scratch, tmp_path):
    lone_fsctl = shutil.copy(FSCTL, tmp_path)
    command = [lone_fsctl, *replayer.arguments(BACKFILL, "--through-daemon")]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == 1
    assert f"cannot run {tmp_path}/fairshared" in result.stderr
    assert list(scratch.iterdir()) == []


def test_a_missing_directory_is_explained(replayer, scratch):
    scratch.rmdir()
    assert "set TMPDIR" in replayer.run(BACKFILL, "--through-daemon", status=1).stderr
