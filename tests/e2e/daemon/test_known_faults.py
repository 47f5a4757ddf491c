"""Kinds of fault that other schedulers have shipped, and that only a whole daemon can show."""

import contextlib
import sqlite3

from support.daemon import START
from support.rpc_api import word
from support.rpc_site import event, ids, open_database, started, submit


def test_restart_forgets(site):
    site.report(*started("a", cores=10, limit=1000))
    site.restart()
    assert site.account("physics") == (10_000, 0)
    site.advance(400)
    site.report(event("finish", "a"))
    site.restart()
    site.report(event("finish", "a"))
    assert site.account("physics") == (4000, 4000)


def test_retries(site):
    for one_event in (submit("a", cores=2), event("start", "a"), event("finish", "a")):
        first, second = site.report(one_event, one_event)
        site.restart()
        (third,) = site.report(one_event)
        assert [first.changed, second.changed, third.changed] == [True, False, False]
        site.advance(10)
    assert site.account("physics/ada") == (20, 20)
    assert ids(site.history()) == ["a"]


def test_requeue(site):
    site.report(*started("a", cores=2))
    site.advance(30)
    site.report(event("requeue", "a", run=1), event("start", "a", run=2))
    site.restart()
    site.advance(50)
    site.report(event("requeue", "a", run=1), event("finish", "a", run=2))
    runs = [(run.run, run.usage, word(run, "outcome")) for run in site.job("a").runs]
    assert runs == [(1, 60, "requeued"), (2, 100, "finished")]
    assert site.account("physics") == (160, 160)


def test_reused_id(site):
    site.report(*started("a"))
    site.advance(10)
    site.report(event("finish", "a"))
    site.restart()
    site.advance(10)
    site.report(submit("a", "biology/bo", submit_time=START + 20))
    assert site.state("a") == "pending"
    assert site.state("a", submit_time=START) == "finished"
    assert [(job.user, job.usage) for job in site.history(id="a")] == [("bo", 0), ("ada", 10)]


def test_unstable_ties(site):
    arrival = [str(number * 37 % 100) for number in range(100)]
    site.report(*(submit(job_id, cores=8) for job_id in arrival))
    site.report(event("hold", arrival[3]), event("release", arrival[3]))
    assert ids(site.queue()) == ids(site.queue()) == arrival
    site.restart()
    assert ids(site.queue()) == arrival


def test_removed_user(site):
    site.charge(10**6)
    site.RemoveUser(name="ada", project="physics")
    site.restart()
    assert "physics/ada" not in site.nodes()
    site.AddUser(name="ada", project="physics")
    assert site.account("physics") == site.account("physics/ada") == (10**6, 10**6)


def test_partial_edit(site):
    site.AddProject(name="optics", parent="physics", account={"shares": 3, "recovery_rate": "5/2"})
    expected = site.nodes()["optics"]
    site.set_rate("optics", "7")
    site.restart()
    expected.recovery_rate = "7"
    assert site.nodes()["optics"] == expected


def test_ghost_jobs(site):
    site.report(*started("ghost", cores=2, limit=1000), *started("kept", "biology/bo"))
    site.advance(100)
    site.report(event("start", "kept"))
    site.advance(5000)
    assert site.sync(submit("kept", "biology/bo")).lost_ids == ["ghost"]
    assert (site.state("ghost"), site.state("kept")) == ("lost", "running")
    assert site.account("physics") == (200, 200)

    site.restart()
    site.report(*[event("finish", "ghost", time=START + 350)] * 2)
    assert site.account("physics") == (700, 700)
    (run,) = site.job("ghost").runs
    assert (run.usage, word(run, "outcome")) == (700, "finished")


def test_slow_reader(site, connect, tmp_path):
    site.report(*(submit(f"old{number}") for number in range(3000)))
    reporter = connect(site.daemon)
    reporter.send("ListHistory", page_size=10_000, until=START + 1)
    site.advance(1)
    backup = sqlite3.connect(tmp_path / "backup.db")

    def submit_between_steps(_status, remaining, _total):
        site.report(submit(f"new{remaining}"))

    with open_database(site.daemon) as reader, contextlib.closing(backup):
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM jobs").fetchall()
        reader.backup(backup, pages=1, progress=submit_between_steps)
        assert backup.execute("SELECT count(*) FROM jobs").fetchall() == [(3000,)]
        assert backup.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        (pages,) = backup.execute("PRAGMA page_count").fetchone()

    assert site.GetStatus().pending_jobs == 3000 + pages
    assert len(reporter.unpack("ListHistory", reporter.receive()).jobs) == 3000


def test_shrunk_machine(site):
    site.report(*started("big", cores=8), submit("small"))
    warning = site.ChangePartition(edit={"capacity": {"cores": 4}}).warning
    assert "8 cores in use but only 4" in warning
    site.restart()
    assert site.GetStatus().warnings == site.ListQueue().warnings == [warning]
    assert site.GetPlan().plan.warning == warning
    assert site.plan() == ["small:reserved"]
