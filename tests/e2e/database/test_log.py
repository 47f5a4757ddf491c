"""Readers do not make the write-ahead log grow without bound."""

import itertools

import pytest

from support.daemon import wait_until
from support.rpc import assert_error
from support.rpc_site import event, open_database, query, submit

MIB = 2**20
SLOW_AUDIT = """
    CREATE VIEW audit AS
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT {steps})
    SELECT n AS sequence, 0 AS time, '' AS author, '' AS proof, '' AS address, '' AS method,
        '' AS request FROM numbers WHERE n < 0"""


def slow_down_the_audit_log(site, steps):
    query(site.daemon, "DROP TABLE audit")
    query(site.daemon, SLOW_AUDIT.format(steps=steps))


def log_size(site):
    return site.daemon.database.with_name("site.db-wal").stat().st_size


@pytest.fixture
def site(new_daemon, connect):
    return connect(new_daemon().start("--set", "database.log_limit=8M")).populate()


@pytest.fixture
def write(site):
    """Each call adds about 0.2 MiB to the log, and nothing to the database."""
    curve = ",".join(f"{10**6 + second}:{10**6 - second}" for second in range(60))
    site.report(*(submit(number, value=curve) for number in range(200)))
    kinds = itertools.cycle(["hold", "release"])

    def write_once():
        kind = next(kinds)
        site.report(*(event(kind, number) for number in range(200)))

    return write_once


def test_reads_back_to_back_let_the_log_be_reset(site, connect, write):
    slow_down_the_audit_log(site, steps=20_000)
    readers = {method: connect(site.daemon) for method in ("ListAudit", "VerifyDatabase")}
    for method, reader in readers.items():
        for _ in range(3):
            reader.send(method)
    for _ in range(80):
        write()
        for method, reader in readers.items():
            reader.send(method)
            assert not reader.receive().HasField("error")
    assert log_size(site) < 7 * MIB


def test_a_read_that_does_not_end_is_ended(site, connect, write):
    slow_down_the_audit_log(site, steps=-1)
    reader = connect(site.daemon)
    reader.send("ListAudit")
    while not reader.has_input():
        write()
        reader.has_input(wait=0.01)
        assert log_size(site) < 32 * MIB
    assert_error(reader.receive().error, "resource_exhausted", "over 8M", "database.log_limit")
    assert len(reader.ListHistory(page_size=5).jobs) == 5


def test_an_outside_reader_is_warned_of_and_reports_go_on(site, write):
    with open_database(site.daemon) as outsider:
        outsider.execute("BEGIN")
        outsider.execute("SELECT * FROM engine").fetchall()
        while log_size(site) < 9 * MIB:
            write()
        (warning,) = wait_until(lambda: site.GetStatus().warnings)
        assert "another program keeps a read open" in warning
        assert site.daemon.log().count("another program keeps a read open") == 1
        assert len(site.ListHistory(page_size=5).jobs) == 5
    wait_until(lambda: not site.GetStatus().warnings)
    before = log_size(site)
    write()
    assert log_size(site) <= before


def test_the_log_is_begun_anew_under_constant_writes(site, write):
    def times_begun():
        with site.daemon.database.with_name("site.db-wal").open("rb") as log:
            return int.from_bytes(log.read(16)[12:], "big")

    before = times_begun()
    wait_until(lambda: write() or times_begun() >= before + 2)
    site.restart()
    assert site.GetStatus().pending_jobs == 200
