"""Starting and stopping: whose database and socket the daemon takes, and what it leaves."""

import os
import signal
import socket

import pytest

from support.daemon import PATIENCE
from support.rpc_site import ids, open_database, query, submit


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_one_daemon_per_database(site, new_daemon, run, link):
    second = new_daemon()
    if link is None:
        second.database = site.daemon.database
    else:
        link(site.daemon.database, second.database)
    assert "another fairshared is using it" in run(second, status=1).stderr
    assert not second.socket.exists()
    site.charge(5)
    site.restart()
    assert site.account("physics") == (5, 5)


def test_a_live_socket_is_left_alone(daemon, new_daemon, run, connect):
    second = new_daemon()
    second.socket = daemon.socket
    assert "another daemon is listening" in run(second, status=1).stderr
    assert not second.database.exists()
    assert connect(daemon).GetStatus().manual_clock


def test_a_stale_socket_is_replaced(new_daemon, connect):
    daemon = new_daemon()
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(daemon.socket))
    assert connect(daemon.start()).GetStatus().manual_clock


def test_a_socket_of_another_kind_is_left_alone(new_daemon, run):
    daemon = new_daemon()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as other:
        other.bind(str(daemon.socket))
        assert "cannot replace the socket" in run(daemon, status=1).stderr
    assert daemon.socket.is_socket()


def test_a_file_is_not_taken_for_a_socket(new_daemon, run):
    daemon = new_daemon()
    daemon.socket.write_text("precious")
    assert "is not a socket" in run(daemon, status=1).stderr
    assert daemon.socket.read_text() == "precious"


@pytest.mark.parametrize(
    "option, name", [("--socket", "missing/s"), ("--socket", "s" * 200), ("--db", "missing/db")]
)
def test_an_impossible_path_is_explained(new_daemon, run, option, name):
    daemon = new_daemon()
    message = run(daemon, option, daemon.directory / name, status=1).stderr
    assert f"give another {option}" in message
    assert list(daemon.directory.iterdir()) == []


@pytest.fixture
def assert_refused_untouched(run):
    def contents(daemon):
        log = daemon.database.with_name("site.db-wal")
        return daemon.database.read_bytes(), log.read_bytes() if log.exists() else b""

    def check(daemon, phrase):
        before = contents(daemon)
        assert phrase in run(daemon, status=1).stderr
        assert contents(daemon) == before

    return check


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_newer_database_is_refused(daemon, assert_refused_untouched, end):
    """After a kill, the news is in the log only."""
    query(daemon, "PRAGMA user_version = 999")
    getattr(daemon, end)()
    assert_refused_untouched(daemon, "newer fairshared (schema 999")


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_another_programs_database_is_refused(new_daemon, assert_refused_untouched, journal):
    daemon = new_daemon()
    with open_database(daemon) as database:
        database.executescript(f"PRAGMA journal_mode = {journal}; CREATE TABLE recipes (name)")
    assert_refused_untouched(daemon, "another program")


@pytest.mark.parametrize("text", ["[order]\npolicy = fifo\n", "\n"])
def test_a_file_that_is_no_database_is_refused(new_daemon, assert_refused_untouched, text):
    daemon = new_daemon()
    daemon.database.write_text(text)
    assert_refused_untouched(daemon, "give another --db")


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM nodes WHERE id = 1",
        "DELETE FROM engine",
        "UPDATE nodes SET parent = id WHERE kind = 'project'",
        "UPDATE live_jobs SET partition = 9",
        "UPDATE live_jobs SET state = 'odd'",
        "UPDATE accounts SET rate = '1/0'",
    ],
)
def test_a_damaged_database_is_refused(site, run, damage):
    site.report(submit("a"))
    site.daemon.stop()
    query(site.daemon, damage)
    assert "restore it from a backup" in run(site.daemon, status=1).stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_answers_what_it_stored_and_leaves_all_in_one_file(site, connect, number):
    daemon = site.daemon
    connect(daemon).WatchPlan()
    site.socket.sendall(b"".join(site.pack("ReportEvents", events=[submit(n)]) for n in range(999)))
    site.receive()
    daemon.process.send_signal(number)
    answered = 1 + len(list(iter(site.receive, None)))
    assert daemon.process.wait(PATIENCE) == 0
    sizes = {path.name: path.stat().st_size for path in daemon.directory.iterdir()}
    assert set(sizes) == {"log", "site.db", "site.db-shm", "site.db-wal"}
    assert sizes["site.db-wal"] == 0
    assert ids(connect(daemon.start()).queue()) == [str(n) for n in range(answered)]


def test_a_stop_leaves_the_socket_of_a_successor(daemon, new_daemon, connect):
    successor = new_daemon()
    successor.socket = daemon.socket
    daemon.socket.unlink()
    successor.start()
    daemon.stop()
    assert connect(successor).GetStatus().manual_clock
