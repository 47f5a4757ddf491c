"""Replies wait for the disk, and a commit that fails leaves no trace."""

import re
import shutil

import pytest

from support.daemon import START, wait_until
from support.rpc import assert_error
from support.rpc_site import event, ids, query, started, submit
from support.tracing import tracing
from support.troubles import foreign_lock, full_disk


def summarise(trace):
    """A letter for each call: w for a write to the log, s for its sync, r for a reply."""
    letters = {r"pwrite64\(\d+<.*-wal>": "w", r"f(data)?sync\(\d+<.*-wal>": "s"}
    letters[r"(write|send)\w*\(\d+<(socket|UNIX)"] = "r"
    return "".join(
        letter
        for line in trace.splitlines()
        for pattern, letter in letters.items()
        if re.match(pattern, line)
    )


def test_replies_leave_only_after_the_sync(site, tmp_path):
    trace = tmp_path / "trace"
    with tracing(site.daemon.process, trace):
        wait_until(lambda: site.GetStatus() and trace.exists() and "r" in trace.read_text())
        for number in range(20):
            site.report(submit(number))
        site.GetStatus()
    assert re.fullmatch(r"r+((w+s)+r){20}r?", summarise(trace.read_text()))


def test_a_start_checkpoints_what_a_killed_daemon_may_not_have_synced(site, new_daemon):
    site.charge(5)
    site.restart()
    without_log = new_daemon()
    shutil.copy(site.daemon.database, without_log.database)
    assert query(without_log, "SELECT amount FROM manual_charges") == [(5,)]


def read_state(site):
    status = site.GetStatus()
    return status.time, status.sequence, site.nodes(), site.queue(), site.history()


@pytest.mark.parametrize("trouble", [full_disk, foreign_lock])
def test_a_failed_commit_changes_nothing_and_heals_by_itself(site, trouble):
    site.report(*started("running"), submit("pending"))
    before = read_state(site)
    writes = [
        ("SetClock", {"advance": 30}),
        ("AddProject", {"name": "optics"}),
        ("AddUsage", {"project": "physics", "user": "ada", "amount": 5, "key": "charge"}),
        ("ReportEvents", {"events": [event("finish", "running"), submit("new")]}),
    ]
    with trouble(site.daemon):
        site.socket.sendall(b"".join(site.pack(method, **fields) for method, fields in writes))
        for _ in writes:
            assert_error(site.receive().error, "unavailable", "cannot be written", "try again")
        assert read_state(site) == before
        site.assert_refuses("AddProject", "unavailable", name="optics")
        assert "changes are refused" in site.GetStatus().warnings[0]

    wait_until(lambda: not site.GetStatus().warnings)
    assert read_state(site) == before
    for method, fields in writes:
        site.call(method, **fields)
    site.restart()
    assert site.account("physics") == (35, 35)
    assert ids(site.queue()) == ["pending", "new"]


@pytest.mark.parametrize("trouble", [full_disk, foreign_lock])
def test_a_retry_learns_of_its_success_while_writes_are_refused(site, trouble):
    site.charge(5, key="charge")
    with trouble(site.daemon):
        site.assert_refuses("AddProject", "unavailable", name="optics")
        site.charge(5, key="charge")
    assert site.account("physics") == (5, 5)


def test_a_batch_that_outgrows_the_disk_is_stored_not_at_all(site):
    log_size = site.daemon.database.with_name("site.db-wal").stat().st_size
    events = [submit(f"{number:0100}") for number in range(10_000)]
    with full_disk(site.daemon, log_size + 100_000):
        site.assert_refuses("ReportEvents", "unavailable", events=events)
    assert site.GetStatus().pending_jobs == 0
    site.restart()
    assert site.history() == []


def test_new_settings_are_rejected_if_they_cannot_be_stored(new_daemon, connect, tmp_path):
    config = tmp_path / "site.conf"
    config.write_text("")
    site = connect(new_daemon().start("--config", config))
    config.write_text("order.policy = fifo\n")
    with foreign_lock(site.daemon):
        site.reload()
        assert site.setting("order.policy") == "recovery"
    wait_until(lambda: len(site.GetStatus().warnings) == 1)
    site.reload()
    assert site.setting("order.policy") == "fifo"


def test_a_locked_database_still_serves_reads_from_the_start(site):
    site.charge(5)
    with foreign_lock(site.daemon):
        site.restart(clock=START + 10)
        assert site.account("physics") == (5, 5)
        assert site.GetStatus().time == START + 10
