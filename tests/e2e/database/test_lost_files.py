"""The database's files are taken from beneath the daemon."""

import itertools
import os
import shutil
import sqlite3
import time
from pathlib import Path

import pytest

from database.tools import read, restore
from support.daemon import wait_until
from support.group import metrics_of
from support.rpc_site import open_database, query, submit

SUFFIXES = ["", "-wal", "-shm"]


def delete(path, other):
    path.unlink()


def rename(path, other):
    path.rename(path.with_name("elsewhere"))


def replace(path, other):
    shutil.copy(other, path.with_name("new")).rename(path)


def truncate(path, other):
    os.truncate(path, 0)


def cut_short(path, other):
    os.truncate(path, 5000)


def overwrite(path, other):
    shutil.copy(other, path)


@pytest.fixture
def other(new_daemon):
    """Another site's database."""
    daemon = new_daemon().start()
    daemon.stop()
    return daemon.database


def projects_in(daemon):
    return {node["project"] for node in daemon.json("shares")["nodes"]}


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("harm", [delete, rename, replace, truncate, cut_short, overwrite])
def test_nothing_more_is_acknowledged_and_nothing_is_lost(site, other, tmp_path, harm, suffix):
    daemon = site.daemon
    harm(Path(f"{daemon.database}{suffix}"), other)
    site.assert_refuses("AddUsage", "unavailable", f"site.db{suffix} was", project="x", user="y")
    assert "database's files" in daemon.fsctl("health", status=1).stdout
    assert f"site.db{suffix} was" in site.GetStatus().warnings[0]
    assert f"site.db{suffix} was" in daemon.log()
    metrics = metrics_of(daemon)
    assert (metrics["writable"], metrics["files_in_place"]) == (0, 0)
    daemon.fsctl("backup", tmp_path / "saved.db")
    assert len(read(tmp_path / "saved.db", "SELECT id FROM nodes")) == 4

    daemon.kill()
    if not daemon.try_to_start():
        assert "saved its state as" in daemon.log()
        restore(f"{daemon.database}.rescued", daemon.database)
        daemon.start()
    assert projects_in(daemon) == {"physics", "biology"}
    daemon.fsctl("verify")


def test_an_idle_daemon_notices_too(site):
    site.daemon.database.unlink()
    wait_until(lambda: "the state is saved" in site.daemon.log())


def test_a_backup_can_be_taken_when_the_folder_is_gone(new_daemon, tmp_path):
    daemon = new_daemon()
    daemon.database = daemon.directory / "data" / "site.db"
    daemon.database.parent.mkdir()
    daemon.start(env=os.environ | {"TMPDIR": str(tmp_path)}).add_small_site()
    shutil.rmtree(daemon.database.parent)
    assert "fsctl backup" in daemon.fsctl("project add late", status=1).stderr
    daemon.fsctl("backup", tmp_path / "saved.db")
    assert len(read(tmp_path / "saved.db", "SELECT id FROM nodes")) == 4


def test_changes_are_taken_again_when_the_file_is_back(site):
    database = site.daemon.database
    moved = database.rename(database.with_name("elsewhere"))
    assert not site.GetHealth().ready
    moved.rename(database)
    wait_until(lambda: site.GetHealth().ready)
    site.charge(7)
    site.restart()
    assert site.account("physics")[1] == 7


def test_contents_that_are_gone_give_no_backup_and_no_start(site, tmp_path):
    daemon = site.daemon
    query(daemon, "PRAGMA wal_checkpoint(TRUNCATE)")  # which also empties the daemon's cache
    site.charge(1)
    os.truncate(daemon.database, 8192)
    assert "could not be saved" in site.GetStatus().warnings[0]
    daemon.fsctl("backup", tmp_path / "saved.db", status=1)
    daemon.stop()
    assert not daemon.try_to_start() and "could not save its state" in daemon.log()
    daemon.process = None


def test_a_write_that_is_under_way_is_not_acknowledged(site):
    """It waits for another program's lock, and so is past the first look at the files. Only the
    look at the commit says that a write may have been stored."""
    path = site.daemon.database

    def is_caught_at_the_commit():
        wait_until(lambda: site.GetHealth().ready)
        with open_database(site.daemon) as database:
            database.execute("BEGIN IMMEDIATE")
            site.send("AddUsage", project="physics", user="ada", amount=1)
            time.sleep(0.05)
            moved = path.rename(path.with_name("elsewhere"))
        answer = site.receive()
        moved.rename(path)
        assert answer.HasField("error")
        return "site.db was moved" in answer.error.message and "been stored" in answer.error.message

    wait_until(is_caught_at_the_commit)


@pytest.mark.parametrize("mode", ["PASSIVE", "RESTART", "TRUNCATE"])
def test_what_sqlite_and_harmless_tools_do_is_no_fault(site, tmp_path, mode):
    database = site.daemon.database
    for _ in range(3):
        site.charge(1)
        query(site.daemon, f"PRAGMA wal_checkpoint({mode})")
        database.touch()
        database.chmod(0o640)
        with open_database(site.daemon) as source:
            source.backup(sqlite3.connect(":memory:"))
    site.charge(1)
    assert site.GetStatus().warnings == []


@pytest.mark.parametrize("victim", ["a", "b"])
def test_a_member_stands_aside_and_catches_up_after_a_restart(group, victim):
    survivor = "b" if victim == "a" else "a"
    group.await_equal_contents()
    group[victim].database.unlink()
    assert "site.db was deleted" in group.await_state(victim, "unfit")
    group.fsctl("project add chemistry")
    group[victim].stop()
    group.start(victim)
    group.await_standbys(survivor, victim)
    assert len(group.await_equal_contents()["nodes"]) == 5


@pytest.mark.parametrize("suffix, phrase", [("", "its log is there"), ("-wal", "log is missing")])
def test_a_file_that_is_taken_away_after_a_crash_is_missed(site, suffix, phrase):
    daemon = site.daemon
    daemon.kill()
    path = Path(f"{daemon.database}{suffix}")
    moved = path.rename(path.with_name("elsewhere"))
    assert not daemon.try_to_start() and phrase in daemon.log()
    moved.rename(path)
    assert projects_in(daemon.start()) == {"physics", "biology"}


def remove_log_and_index(daemon):
    for suffix in ("-wal", "-shm"):
        Path(f"{daemon.database}{suffix}").unlink()


def assert_does_not_start(daemon, phrase):
    assert not daemon.try_to_start() and phrase in daemon.log().splitlines()[-1]
    daemon.process = None


@pytest.mark.parametrize("size", [None, 0, 3000, 20_000])
def test_a_crashed_database_does_not_start_without_its_whole_log(site, size):
    daemon = site.daemon
    site.restart()
    for _ in range(5):
        site.charge(1)
    daemon.kill()
    if size is None:
        remove_log_and_index(daemon)
    else:
        os.truncate(f"{daemon.database}-wal", size)
    for _ in range(2):
        assert_does_not_start(daemon, "not stopped cleanly")
    restore(daemon.database, daemon.database)
    assert projects_in(daemon.start()) == {"physics", "biology"}


def test_the_file_still_needs_its_log_after_a_checkpoint(site):
    size = site.daemon.database.stat().st_size
    for number in itertools.count():
        site.report(*(submit(f"{number}-{job}") for job in range(50)))
        if site.daemon.database.stat().st_size > size:
            break
    site.charge(1)
    site.daemon.kill()
    remove_log_and_index(site.daemon)
    assert_does_not_start(site.daemon, "not stopped cleanly")


@pytest.mark.parametrize("end", ["stop", "stop while it is open", "kill and checkpoint"])
def test_a_file_that_has_everything_starts_alone(site, end):
    daemon = site.daemon
    if end == "stop":
        daemon.stop()
    elif end == "kill and checkpoint":
        daemon.kill()
        query(daemon, "PRAGMA wal_checkpoint(TRUNCATE)")
    else:
        reader = sqlite3.connect(f"file:{daemon.database}?mode=ro", uri=True)
        reader.execute("SELECT * FROM engine").fetchall()
        daemon.stop()
        reader.close()
    daemon.database = daemon.database.rename(daemon.directory / "moved.db")
    assert projects_in(daemon.start()) == {"physics", "biology"}


def test_an_emptied_database_is_no_new_site_but_a_removed_one_is(site):
    daemon = site.daemon
    daemon.stop()
    os.truncate(daemon.database, 0)
    assert_does_not_start(daemon, "missing or empty")
    daemon.database.unlink()
    assert projects_in(daemon.start()) == set()
