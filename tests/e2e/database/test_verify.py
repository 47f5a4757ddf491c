"""fsctl verify finds nothing in what the daemon wrote, and finds what others did to it."""

import contextlib
import os
import sqlite3
from random import Random

import pytest

from support.allocation_year import DAY, HOUR, add_project, configure, go_to_month, run_job, use
from support.daemon import START
from support.random_commands import PARTITIONS, PROJECTS, USERS, Commands
from support.rpc_api import word
from support.rpc_site import event, open_database, query, setting, started

SEEDS = int(os.environ.get("FAIRSHARED_SEEDS", 2))
ZONES = ["UTC", "Pacific/Kiritimati", "Etc/GMT+12", "Europe/Zurich"]


def differences(site):
    return [f"{found.place}: {found.description}" for found in site.VerifyDatabase().differences]


def apply(site, commands, method, fields):
    response = site.exchange(method, **fields)
    assert word(response.error, "code") not in ("internal", "unavailable"), response
    if not response.HasField("error"):
        commands.observe(method, fields, site.unpack(method, response))


def move_zones(site, commands):
    for name in ("default", "d1"):
        zone = setting("allocation.time_zone", commands.pick(ZONES))
        apply(site, commands, "ChangeDomain", {"name": name, "settings": [zone]})


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_commands_leave_no_difference(new_daemon, connect, tmp_path, seed):
    site = connect(new_daemon().start("--set", "tree.auto_create=true"))
    commands = Commands(Random(seed))
    site.AddDomain(name="d1")
    for name, cluster, domain in zip(PARTITIONS, ("c0", "c0", "c1"), ("default", "d1", "default")):
        site.add_partition(name, 16, cluster=cluster, domain=domain)
    site.ImportAwards(rows=[{"project": name, "users": USERS} for name in PROJECTS])
    for stage in range(30):
        draw = commands.next_in_allocation_year if stage < 20 else commands.next_command
        for _ in range(50):
            method, fields = draw()
            # Zones can change only before the first award.
            if stage >= 6 or method not in ("AddEntry", "ImportAwards"):
                apply(site, commands, method, fields)
        if stage in (1, 3, 5):
            move_zones(site, commands)
        if stage % 5 == 4:
            site.daemon.fsctl(f"archive --before {commands.now - 30 * DAY}", tmp_path / str(stage))
        assert differences(site) == [], stage
    for table in ("archived_usage", "refunds", "closings", "zones WHERE last_mixed_day NOT NULL"):
        assert query(site.daemon, f"SELECT 1 FROM {table}"), table


def test_sums_that_saturate_are_no_difference(site):
    site.ChangePartition(edit={"capacity": {"cores": 10**12}, "weights": {"core": "1000000"}})
    site.report(*started("vast", cores=10**12, limit=1), *started("small"))
    site.advance(3 * DAY)
    site.report(event("finish", "vast"), event("finish", "small"))
    site.RefundUsage(id="small")
    assert site.account("physics")[1] > 2**62
    assert differences(site) == []


def test_usage_that_comes_after_its_year_is_closed_is_no_difference(daemon, connect):
    site = connect(daemon)
    site.add_partition("batch", 8)
    add_project(site, "physics", 1000)
    run_job(site, "1", "physics", 5)
    go_to_month(site, 13, HOUR)
    site.RunJeopardy()
    use(site, "physics", 3, date="2026-08-01")
    site.RefundUsage(id="1")
    assert differences(site) == []


def test_only_the_days_before_a_change_of_zone_are_taken_together(site):
    run_job(site, "early", "physics", 20)
    configure(site, {"allocation.time_zone": "Asia/Tokyo"})
    site.advance(10 * DAY)
    run_job(site, "late", "physics", 1)
    assert differences(site) == []
    query(site.daemon, "UPDATE daily_usage SET day = '2026-07-20' WHERE day > '2026-07-05'")
    query(site.daemon, "UPDATE daily_usage SET usage = 1 WHERE day = '2026-07-01'")
    assert [text for text in differences(site) if text.startswith("daily_usage")] == [
        f"daily_usage: the usage of physics/ada in domain 'default' {rest}"
        for rest in (
            "up to 2026-07-03 is 1, but the history gives 72000",
            "on 2026-07-12 is 0, but the history gives 3600",
            "on 2026-07-20 is 3600, but the history gives 0",
        )
    ]


PLAIN = "job = (SELECT serial FROM ended_jobs WHERE id = 'plain')"
DAMAGE = [
    ("UPDATE accounts SET usage = usage + 1 WHERE node = 1", "accounts: the usage of physics in"),
    ("DELETE FROM accounts WHERE node = 2", "accounts: the usage of physics/ada in"),
    ("UPDATE daily_usage SET usage = usage - 1 WHERE day = '2026-07-02'", "on 2026-07-02 is"),
    ("UPDATE daily_usage SET partition = 7 WHERE partition = 0", "daily_usage: "),
    ("UPDATE daily_usage SET day = 'never' WHERE day = '2026-07-01'", "on 2026-07-01 is 0"),
    ("DELETE FROM monthly_usage WHERE month = '2026-10'", "monthly_usage: "),
    ("UPDATE posted_usage SET usage = 0 WHERE month = '2026-10'", "posted usage of biology/ada"),
    ("UPDATE posted_usage SET usage = 0 WHERE month = '2026-10'", "usage in the balance of bio"),
    ("UPDATE posted_usage SET refunded = 0", "the posted refund of biology/ada"),
    ("UPDATE posted_usage SET month = '2026-10' WHERE month = '2026-08'", "closing of 2026-08"),
    ("DELETE FROM run_postings WHERE month = '2026-08'", "posted usage of physics/ada"),
    (f"DELETE FROM settlements WHERE {PLAIN}", "memory: in memory, the usage of physics/ada"),
    (f"UPDATE settlements SET usage = 1 WHERE {PLAIN}", "do not go together"),
    (f"UPDATE settlements SET end_time = 1 << 62 WHERE {PLAIN}", "do not go together"),
    (f"UPDATE settlements SET lineage = '[2,3]' WHERE {PLAIN}", "accounts: the usage of biology"),
    (f"UPDATE settlements SET lineage = 'x', domain = 9 WHERE {PLAIN}", "row of domains that is"),
    ("DELETE FROM suspensions", "do not go together"),
    ("DELETE FROM ended_jobs WHERE id = 'plain'", "job number 2, which is missing"),
    ("DELETE FROM ended_jobs WHERE id = 'dropped'", "the number of jobs is 6, but"),
    ("DELETE FROM live_jobs WHERE id = 'waiting'", "the number of pending jobs is 1, but"),
    ("UPDATE live_jobs SET width = 2 WHERE id = 'long'", "usage in the balance of physics"),
    ("UPDATE live_jobs SET class = 9 WHERE id = 'long'", "job 'long' refers to a row"),
    ("UPDATE live_jobs SET serial = 2 WHERE id = 'waiting'", "both live and ended"),
    ("UPDATE manual_charges SET amount = 1 WHERE id = 1", "daily_usage: "),
    ("UPDATE manual_charges SET amount = -1 WHERE id = 3", "charge 3 is not the opposite"),
    ("DELETE FROM refunds", "the posted refund of biology/ada"),
    ("UPDATE refunds SET amount = 1 << 40", "is not within what that run used"),
    ("UPDATE ledger SET amount = amount + 1 WHERE id = 1", "allocation in the balance of physics"),
    ("UPDATE ledger SET amount = amount + 1 WHERE id = 1", "after the closing of 2026-07"),
    ("UPDATE ledger SET amount = 1 WHERE kind = 'transfer in'", "has no equal other half"),
    ("UPDATE ledger SET amount = 1 WHERE kind = 'reversal'", "entry 6 is not the opposite"),
    ("DELETE FROM ledger WHERE kind = 'penalty'", "the number of ledger entries"),
    ("UPDATE closings SET carried = carried + 1", "makes or loses time"),
    ("UPDATE ledger_years SET carried = 1", "the carried pool of 2026"),
    ("UPDATE ledger_years SET last_closed = 2", "the number of closed months of 2026"),
    ("UPDATE engine SET sequence = 1", "the latest write"),
    ("ALTER TABLE refunds RENAME TO gone", "could not be checked: no such table"),
]  # fmt: skip


def test_each_kind_of_damage_is_found(centre, tmp_path):
    assert differences(centre) == []
    with open_database(centre.daemon) as live, open_copy(tmp_path) as sound:
        live.backup(sound)
        for sql, phrase in DAMAGE:
            live.execute(sql)
            found = differences(centre)
            assert any(phrase in text for text in found), (sql, found)
            sound.backup(live)
    assert differences(centre) == []


def open_copy(directory):
    return contextlib.closing(sqlite3.connect(directory / "copy.db"))


def test_a_damaged_page_is_found(centre):
    ((page,),) = query(
        centre.daemon, "SELECT rootpage FROM sqlite_schema WHERE name = 'settlements_by_end'"
    )
    centre.daemon.stop()
    with centre.daemon.database.open("r+b") as file:
        file.seek(page * 4096 - 8)
        file.write(b"\x07" * 8)
    centre.daemon.start(clock=START + 100 * DAY)
    assert "file: SQLite finds: " in centre.daemon.fsctl("verify", status=1).stdout


def test_fsctl_tells_people_and_scripts(centre):
    daemon = centre.daemon
    sequence = centre.GetStatus().sequence
    assert daemon.fsctl("verify").stdout == (
        f"Checked 5 runs, up to write {sequence}: no differences\n"
    )
    query(daemon, "UPDATE accounts SET usage = 7 WHERE node = 1")
    words = "the usage of physics in domain 'default' in all is 7, but the history gives 234000"
    assert daemon.fsctl("verify", status=1).stdout.startswith(f"accounts: {words}\n")
    assert daemon.json("verify", status=1)["differences"] == [
        {"place": "accounts", "description": words, "expected": "234000", "found": "7"}
    ]


def test_writes_meanwhile_are_no_difference(site, connect):
    checkers = [connect(site.daemon) for _ in range(2)]
    for number in range(10):
        for step in range(5):
            job = f"{number}.{step}"
            site.send("ReportEvents", events=started(job))
            site.send("SetClock", advance=60)
            site.send("ReportEvents", events=[event("finish", job)])
            if step < len(checkers):
                checkers[step].send("VerifyDatabase")
        for checker in checkers:
            assert checker.unpack("VerifyDatabase", checker.receive()).difference_count == 0
        assert not any(site.receive().HasField("error") for _ in range(15))
