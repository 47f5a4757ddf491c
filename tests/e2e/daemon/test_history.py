"""Single jobs and the filtered history."""

import re

import pytest

from support.daemon import START
from support.paths import FAIRSHARED
from support.rpc_site import event, ids, query, started, submit


@pytest.fixture
def past(site):
    """Jobs submitted 10 s apart: a ran for 5 s, b was cancelled, c runs and d waits."""
    site.AddProject(name="optics", parent="physics")
    site.AddUser(name="bo", project="optics")
    site.add_partition("far", 4, cluster="north")
    site.AddClass(name="vip")
    site.report(*started("a", partition="batch"), event("finish", "a", time=START + 5))
    site.advance(10)
    site.report(submit("b", "biology/bo", partition="batch", job_class="vip"), event("cancel", "b"))
    site.advance(10)
    site.report(*started("c", "optics/bo", cores=3, partition="batch"))
    site.advance(10)
    site.report(submit("d", partition="far"))
    return site


def test_filters(past):
    cases = [
        ({}, "dcba"),
        ({"cluster": "north"}, "d"),
        ({"id": "b"}, "b"),
        ({"id": "c"}, "c"),
        ({"project": "physics"}, "dca"),
        ({"project": "optics"}, "c"),
        ({"user": "bo"}, "cb"),
        ({"partition": "batch"}, "cba"),
        ({"job_class": "vip"}, "b"),
        ({"state": "JOB_STATE_RUNNING"}, "c"),
        ({"state": "JOB_STATE_FINISHED"}, "a"),
        ({"since": START + 10}, "dcb"),
        ({"until": START + 10}, "a"),
        ({"user": "bo", "project": "physics"}, "c"),
    ]
    for filters, expected in cases:
        for page_size in (0, 1):
            assert "".join(ids(past.history(page_size=page_size, **filters))) == expected, filters
    past.assert_refuses("ListHistory", "not_found", "unknown user", user="physics")


def test_a_running_job_is_counted_up_to_now(past):
    job = past.job("c")
    assert (job.project, job.user) == ("optics", "bo")
    assert (job.cluster, job.partition, job.job_class) == ("default", "batch", "default")
    (run,) = job.runs
    assert (run.start_time, run.end_time, run.run_time, run.width) == (START + 20, 0, 10, 3)
    assert job.usage == 30
    assert past.history(id="c") == [job]


def test_pages_neither_skip_nor_repeat_while_jobs_come_and_end(past):
    first = past.ListHistory(page_size=1)
    past.report(submit("e", partition="batch"), event("finish", "c"))
    rest = past.ListHistory(page_size=3, page_token=first.next_page_token)
    assert (ids(first.jobs), ids(rest.jobs), rest.next_page_token) == (["d"], ["c", "b", "a"], "")


def test_filters_may_name_what_was_removed(past):
    past.RemoveProject(name="biology", recursive=True)
    past.RemoveClass(name="vip")
    past.report(event("cancel", "d"), cluster="north")
    past.RemovePartition(name="far")
    past.restart()
    assert ids(past.history(project="biology", user="bo", job_class="vip")) == ["b"]
    assert ids(past.history(cluster="north", partition="far")) == ["d"]


def test_bad_requests(past):
    past.assert_refuses("GetJob", "not_found", "no job 'z'", id="z")
    past.assert_refuses("GetJob", "not_found", "submission time", id="a", submit_time=START + 1)
    past.assert_refuses("ListHistory", "not_found", "'physics'", project="phisics")
    past.assert_refuses("ListHistory", "invalid_argument", "page token", page_token="x")
    past.assert_refuses("ListHistory", "invalid_argument", "JobState", state=99)
    past.assert_refuses("ListHistory", "invalid_argument", "JobState", state=-1)
    past.assert_refuses("ListHistory", "invalid_argument", "too long", user="u" * 129)


def steps_of(daemon, phrase):
    """SQLite's plan for the one statement in the daemon's binary that has the phrase."""
    statements = re.findall(rb"\0((?:WITH|SELECT) [ -~]+)", FAIRSHARED.read_bytes())
    (sql,) = {text.decode() for text in statements if phrase.encode() in text}
    sql = re.sub(r"\{\w+\}", "work_done", sql)  # a list of columns, which no index covers
    count = max(map(int, re.findall(r"\?(\d+)", sql)), default=sql.count("?"))
    return [row[-1] for row in query(daemon, f"EXPLAIN QUERY PLAN {sql}", *[1] * count)]


@pytest.mark.parametrize(
    "phrase, access",
    [
        ("AND id = ?2", "INDEX ended_jobs_by_identity (id=?"),
        ("AND submit_time BETWEEN ?", "INDEX ended_jobs_by_identity (id=? AND cluster=?"),
        ("AND submit_time <= ? ORDER BY", "ended_jobs_by_identity (id=? AND cluster=?"),
        ("AND submit_time > ? ORDER BY", "ended_jobs_by_identity (id=? AND cluster=?"),
        ("AND serial = ?10", "INTEGER PRIMARY KEY (rowid=?)"),
        ("AND serial < ?11", "INTEGER PRIMARY KEY (rowid<?)"),
    ],
)
def test_no_lookup_scans_the_history(daemon, phrase, access):
    (step,) = [step for step in steps_of(daemon, phrase) if " ended_jobs" in step]
    assert step.startswith("SEARCH") and access in step


@pytest.mark.parametrize("phrase", ["start_time = ?4 AND", "start_time > ?4 -", "start_time >= ?6"])
def test_a_run_under_its_other_id_is_found_by_an_index(daemon, phrase):
    steps = steps_of(daemon, phrase)
    assert "settlements_lacking_an_id (<expr>=? AND membership=? AND start" in steps[0]
    assert not [step for step in steps if step.startswith("SCAN")]


def test_a_page_does_not_sort_the_history(daemon):
    assert not [step for step in steps_of(daemon, "AND serial < ?11") if "TEMP B-TREE" in step]
