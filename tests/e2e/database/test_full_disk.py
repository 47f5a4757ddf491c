"""A database on a small file system that really is full."""

import errno
import itertools
import subprocess

import pytest

from support.allocation_year import run_job
from support.daemon import START, wait_until
from support.network import add_token, grant
from support.rpc import assert_error
from support.rpc_site import submit

NOW = START + 3600


class Disk:
    def __init__(self, path):
        self.path = path
        self.filler = path / "filler"

    def fill(self):
        with self.filler.open("ab", buffering=0) as file, pytest.raises(OSError) as failure:
            while True:
                file.write(bytes(2**16))
        assert failure.value.errno == errno.ENOSPC


@pytest.fixture
def disk(tmp_path):
    path = tmp_path / "disk"
    path.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", path]
    if subprocess.run(command, capture_output=True).returncode != 0:
        pytest.skip("a tmpfs cannot be mounted here")
    yield Disk(path)
    subprocess.run(["umount", "--lazy", path], check=True)


@pytest.fixture
def site(disk, new_daemon, connect):
    daemon = new_daemon()
    daemon.database = disk.path / "site.db"
    site = connect(daemon.start()).populate()
    run_job(site, "done", "physics", 1)
    return site


def write_until_refused(site):
    """Returns the number of pending jobs that were acknowledged."""
    pending = site.GetStatus().pending_jobs
    for number in itertools.count(pending, 100):
        reply = site.exchange("ReportEvents", events=[submit(number + i) for i in range(100)])
        if reply.HasField("error"):
            assert_error(reply.error, "unavailable", "changes are refused", "disk is full")
            return number


def assert_reads_go_on(site, pending):
    assert site.GetStatus().pending_jobs == pending
    assert len(site.history()) == pending + 1
    assert site.GetReport().usage == site.account("physics")[1] == 3600
    assert len(site.plan()) >= min(pending, 1)
    assert site.VerifyDatabase().difference_count == 0


def assert_recovers(site, disk):
    disk.filler.unlink()
    wait_until(lambda: not site.GetStatus().warnings)
    site.report(submit("afterwards"))
    site.restart(clock=NOW)
    assert site.state("afterwards") == "pending"
    assert site.VerifyDatabase().difference_count == 0


def test_changes_are_refused_reads_go_on_and_it_recovers(site, disk, connect, tmp_path):
    grant(site, "reader", "rita")
    token = add_token(site, "rita")
    disk.fill()
    pending = write_until_refused(site)
    assert "disk is full" in site.GetStatus().warnings[0]
    assert_reads_go_on(site, pending)
    reader = connect(site.daemon)
    reader.authorize(f"Bearer {token}")
    assert reader.GetCaller().name == "rita"
    assert "free some space" in site.daemon.fsctl("backup", tmp_path / "b.db", status=1).stderr
    assert_recovers(site, disk)


@pytest.mark.parametrize("was_full", [False, True])
@pytest.mark.parametrize("end", ["stop", "kill"])
def test_it_stops_and_starts_on_a_full_disk(site, disk, connect, end, was_full):
    pending = 0
    if was_full:
        disk.fill()
        pending = write_until_refused(site)
    getattr(site.daemon, end)()
    disk.fill()
    site = connect(site.daemon.start(clock=NOW))
    assert_reads_go_on(site, pending)
    write_until_refused(site)
    assert_recovers(site, disk)


def test_a_backup_that_would_nearly_fill_the_disk_is_refused(site, tmp_path):
    assert "needs 65M free" in site.daemon.fsctl("backup", tmp_path / "b.db", status=1).stderr
    site.report(submit("afterwards"))


def test_a_full_disk_gets_no_part_of_a_backup_or_archive(centre, disk):
    disk.fill()
    for line in ("backup", f"archive --before {START + 30 * 86400}"):
        assert "No space left" in centre.daemon.fsctl(line, disk.path / "file", status=1).stderr
    assert list(disk.path.iterdir()) == [disk.filler]
    assert len(centre.history()) == 7
