"""A restore that is interrupted, or that meets another program, loses nothing."""

import contextlib
import itertools
import os
import re
import shutil
import signal
import subprocess

import pytest

from database.tools import names_in, read, restore
from support.daemon import PATIENCE, wait_until
from support.paths import FAIRSHARED
from support.rpc_site import ids, open_database, submit

pytestmark = pytest.mark.skipif(shutil.which("strace") is None, reason="strace is not installed")

# Each machine has one of the spellings.
STEPS = ["?mkdir,?mkdirat", "?link,?linkat", "?unlink,?unlinkat", "?rename,?renameat,?renameat2"]
STEPS += ["fsync"]
UNDER_STRACE = os.environ | {"LSAN_OPTIONS": "detect_leaks=0"}


@pytest.fixture
def backup(site, tmp_path):
    """It has the job `early`. The daemon is killed, with the job `late` only in its log."""
    site.report(submit("early"))
    site.daemon.fsctl("backup", tmp_path / "backup.db")
    site.report(submit("late"))
    site.daemon.kill()
    return tmp_path / "backup.db"


def traced(backup, database, *options):
    command = ["strace", "-o", backup.parent / "trace", *options]
    return [*command, FAIRSHARED, "--restore", backup, "--db", database]


def run(command):
    return subprocess.run(command, capture_output=True, timeout=PATIENCE, env=UNDER_STRACE)


def jobs_in(database):
    assert read(database, "PRAGMA integrity_check") == [("ok",)]
    return [name for (name,) in read(database, "SELECT id FROM jobs ORDER BY id")]


def outcome_of_start(daemon, connect):
    if not daemon.try_to_start():
        daemon.process = None
        assert "run fairshared --restore again" in daemon.log()
        return "refused"
    queue = tuple(sorted(ids(connect(daemon).queue())))
    daemon.stop()
    return {("early",): "new", ("early", "late"): "old"}[queue]


@pytest.mark.parametrize("fault", ["signal=KILL", "error=EIO"])
def test_an_interruption_at_any_step_is_mended_by_restoring_again(
    daemon, backup, new_daemon, connect, fault
):
    outcomes = set()
    for calls in STEPS:
        for count in itertools.count(1):
            victim = new_daemon()
            for path in daemon.directory.glob("site.db*"):
                shutil.copy(path, victim.directory)
            injection = f"--inject={calls}:{fault}:when={count}"
            result = run(traced(backup, victim.database, injection))
            if "INJECTED" not in (backup.parent / "trace").read_text() and result.returncode == 0:
                break
            outcomes.add(outcome := outcome_of_start(victim, connect))
            kept = victim.directory / "site.db.replaced-1" / "site.db"
            assert outcome != "old" or not list(victim.directory.glob("*.replaced-*"))
            restore(backup, victim.database)
            assert jobs_in(victim.database) == ["early"]
            assert jobs_in(kept) == ["early", "late"]
            assert not list(victim.directory.glob("site.db.re*ing*"))
    assert outcomes == {"old", "refused", "new"}


def test_each_step_is_on_disk_before_the_next(daemon, backup):
    """So a power cut leaves what a kill could."""
    assert run(traced(backup, daemon.database, "-zy", f"--trace={','.join(STEPS)}")).returncode == 0
    steps = {
        r"fsync\(.*\.restoring>": "sync-copy",
        r"fsync\(.*\.replacing>": "sync-kept",
        rf"fsync\(\d+<{daemon.directory}>": "sync",
        r"link.*-wal": "keep-log",
        r"link.*\.db\"": "keep-database",
        r"unlink.*\.db-wal": "remove-log",
        r"rename.*\.restoring": "move-in",
        r"rename.*\.replacing": "set-aside",
    }
    lines = (backup.parent / "trace").read_text().splitlines()
    taken = [step for line in lines for pattern, step in steps.items() if re.match(pattern, line)]
    assert " ".join(taken).endswith(
        "sync-copy keep-log sync-kept keep-database sync-kept sync "
        "remove-log sync move-in sync set-aside sync"
    )


def test_without_hard_links_the_old_database_stays_in_service(daemon, backup, connect):
    injection = "--inject=linkat:error=EPERM"
    assert b"not permitted" in run(traced(backup, daemon.database, injection)).stderr
    assert outcome_of_start(daemon, connect) == "old"


def test_a_database_that_cannot_be_read_is_kept_as_it_is(daemon, backup):
    daemon.database.write_bytes(b"ruined" * 999)
    log = (daemon.directory / "site.db-wal").read_bytes()
    restore(backup, daemon.database)
    kept = daemon.directory / "site.db.replaced-1"
    assert (kept / "site.db").read_bytes() == b"ruined" * 999
    assert (kept / "site.db-wal").read_bytes() == log
    assert jobs_in(daemon.database) == ["early"]


def test_a_leftover_copy_is_not_taken_for_a_backup(daemon, backup):
    leftover = shutil.copy(backup, daemon.directory / "site.db.restoring")
    assert "left from an interrupted" in restore(leftover, daemon.database, status=1)
    assert leftover.exists()


def test_the_log_of_a_daemon_whose_database_was_removed_stays(site, tmp_path):
    daemon = site.daemon
    daemon.fsctl("backup", tmp_path / "b.db")
    daemon.database.unlink()
    before = names_in(daemon.directory)
    refusal = restore(tmp_path / "b.db", daemon.database, status=1)
    assert f"process {daemon.process.pid} has" in refusal
    assert names_in(daemon.directory) == before


@contextlib.contextmanager
def paused_restore(backup, database, status):
    """Stopped when its copy is whole, and let go afterward."""
    command = traced(backup, database, "-f", "--inject=fsync:signal=STOP:when=1")
    trace = backup.parent / "trace"
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=UNDER_STRACE) as tracer:
        stop = r"(\d+) +--- stopped by"
        pid = wait_until(lambda: trace.exists() and re.search(stop, trace.read_text()))[1]
        try:
            yield
        finally:
            os.kill(int(pid), signal.SIGCONT)
        assert tracer.wait(PATIENCE) == status, tracer.stderr.read()


def test_with_no_old_database_it_still_keeps_others_out(backup, new_daemon):
    fresh = new_daemon()
    with paused_restore(backup, fresh.database, status=0):
        assert not fresh.try_to_start() and "another fairshared is using it" in fresh.log()
        fresh.process = None
        assert "stop it first" in restore(backup, fresh.database, status=1)
    assert jobs_in(fresh.database) == ["early"]


def test_it_gives_way_to_a_program_that_came_meanwhile(daemon, backup):
    with open_database(daemon) as outsider, paused_restore(backup, daemon.database, status=1):
        outsider.execute("SELECT * FROM engine").fetchall()
    assert jobs_in(daemon.database) == ["early", "late"]


def test_it_does_not_replace_a_file_that_it_has_not_locked(daemon, backup):
    with paused_restore(backup, daemon.database, status=1):
        shutil.copy(daemon.database, daemon.directory / "twin").replace(daemon.database)
        daemon.start()
    assert jobs_in(daemon.database) == ["early", "late"]
