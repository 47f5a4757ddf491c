"""Batches of events, and syncs."""

import pytest

from support.daemon import START
from support.rpc import assert_error
from support.rpc_api import word
from support.rpc_site import event, ids, started, submit


def test_each_event_of_a_batch_has_its_own_result(site):
    events = [submit("a"), event("start", "b"), event("start", "a"), submit("a", cores=2)]
    reply = site.ReportEvents(events=events)
    submitted, unknown, running, conflicting = reply.results
    assert (submitted.changed, submitted.submit_time, submitted.run) == (True, START, 1)
    assert_error(unknown.error, "not_found", "'b'", "submit it first")
    assert (word(submitted, "state"), word(running, "state")) == ("pending", "running")
    assert not conflicting.changed and "differs" in conflicting.warning
    assert site.GetPlan().plan.sequence == reply.sequence


def test_a_whole_life_fits_in_one_batch(site):
    life = ["hold", "release", "start", "suspend", "resume", "requeue", "start", "finish"]
    events = [event(kind, "a", time=START - 80 + 10 * step) for step, kind in enumerate(life)]
    results = site.report(submit("a", submit_time=START - 100), *events, events[-1])
    assert [result.changed for result in results] == [True] * 9 + [False]
    assert [run.run_time for run in site.job("a").runs] == [20, 10]


def test_a_batch_has_at_most_10000_events(site):
    events = [submit(number) for number in range(10_001)]
    site.assert_refuses("ReportEvents", "resource_exhausted", "10000", "split", events=events)
    assert site.GetStatus().pending_jobs == 0
    assert len(site.ReportEvents(events=events[1:]).results) == 10_000
    assert site.GetStatus().pending_jobs == 10_000


@pytest.mark.parametrize(
    "bad, code, phrase",
    [
        (submit("a", "phisics/ada"), "not_found", "'physics'"),
        (submit("a", "physics/bo"), "not_found", "user 'bo'"),
        (submit("a", partition="gpu"), "not_found", "partition 'gpu'"),
        (submit("a", job_class="vip"), "not_found", "class 'vip'"),
        (submit("a", cores=0), "invalid_argument", "core"),
        (submit("a", size=None), "invalid_argument", "core"),
        (submit("a", limit=-1), "invalid_argument", "time limit"),
        (submit("a", priority=256), "invalid_argument", "0 to 255"),
        (submit("a", cores=10**12, limit=10**9), "invalid_argument", "overflow"),
        (submit("a", submit_time=START * 1000), "invalid_argument", "epoch seconds"),
        (submit("a" * 129), "invalid_argument", "128"),
        (submit(""), "invalid_argument", "no job id"),
        ({"id": "a"}, "invalid_argument", "no kind"),
    ],
)
def test_a_bad_event_is_refused_with_its_cause(site, bad, code, phrase):
    assert_error(site.error_of(bad), code, phrase)
    assert site.history() == []


def test_a_change_touches_only_what_it_names(site):
    size = {"cores": 2, "gpus": 1, "memory_mib": 512, "nodes": 1}
    site.report(submit("a", size=size, priority=3, not_before=START + 5, held=True))
    expected = site.job("a")
    assert (expected.priority, expected.not_before, expected.held) == (3, START + 5, True)
    site.report(event("change", "a", {"priority": 0, "size": {"gpus": 0}}))
    expected.priority = expected.size.gpus = 0
    assert site.job("a") == expected


def test_clusters_have_their_own_ids(site):
    site.add_partition("far", 4, cluster="north")
    site.report(submit("a", partition="batch"), submit("a", partition="far"))
    site.report(event("start", "a"), cluster="north")
    assert (site.state("a"), site.state("a", cluster="north")) == ("pending", "running")
    site.assert_refuses("ReportEvents", "not_found", "cluster 'south'", cluster="south")


def test_auto_create_adds_the_owner_of_an_accepted_job_only(site):
    site.restart("--set", "tree.auto_create=true")
    assert_error(site.error_of(submit("bad", "arts/di", cores=0)), "invalid_argument")
    site.report(submit("a", "optics/cy"))
    site.restart()
    assert site.nodes()["optics/cy"].pending_jobs == 1
    assert "arts" not in site.nodes()
    assert_error(site.error_of(submit("b", "arts/di")), "not_found", "add it first")


def test_a_sync_in_chunks_survives_a_kill(site):
    site.report(*map(submit, ["named", "touched", "gone"]))
    site.advance(50)
    begun = site.BeginSync()
    assert begun.heard_time == START
    site.report(submit("named"))
    site.restart()
    assert site.GetStatus().clusters[0].open_sync_id == begun.sync_id
    site.report(event("hold", "touched"), submit("new"))
    assert site.EndSync(sync_id=begun.sync_id).lost_ids == ["gone"]
    assert site.job("gone").end_time == START
    assert site.GetStatus().clusters[0].open_sync_id == 0


def test_an_abandoned_sync_closes_nothing(site):
    site.report(*started("a"))
    site.advance(10)
    abandoned = site.BeginSync().sync_id
    site.restart(clock=START + 20)
    latest = site.BeginSync()
    site.assert_refuses("EndSync", "failed_precondition", "begin a new one", sync_id=abandoned)
    assert site.state("a") == "running"
    assert latest.heard_time == START


def test_a_sync_lists_the_first_1000_lost_jobs(site):
    site.report(*map(submit, range(1001)))
    ended = site.sync()
    assert (ended.lost_jobs, ended.lost_ids) == (1001, [str(number) for number in range(1000)])
    assert site.queue() == []


def test_a_sync_settles_in_order_of_arrival(site):
    """After a restart that is the only order there is, and it decides the value."""
    site.set_rate("physics", "1000")
    site.report(submit("early", limit=1000), event("cancel", "early"), *started("late", limit=10))
    site.report(event("start", "early", run=2))
    site.advance(100)
    site.ReportEvents()
    assert site.sync().lost_ids == ["early", "late"]
    assert site.account("physics") == (90, 200)
    assert ids(site.history(state="JOB_STATE_LOST")) == ["late", "early"]


def test_an_abandoned_sync_holds_back_only_the_jobs_that_it_never_named(site):
    site.report(*started("old", limit=10**6))
    site.advance(100)
    site.BeginSync()
    site.report(*started("new", limit=10**6))
    site.advance(1000)
    site.report(submit("other"))
    site.restart()
    site.sync()
    assert (site.job("old").usage, site.job("new").usage) == (0, 1000)


def test_a_refused_event_is_no_word_from_the_cluster(site):
    site.report(*started("a"))
    site.advance(1000)
    refused = site.ReportEvents(cluster="default", events=[event("cancel", "typo")])
    assert refused.results[0].HasField("error")
    site.sync()
    assert site.job("a").usage == 0


@pytest.mark.parametrize("suspended_before_the_loss", [False, True])
def test_the_true_end_of_a_lost_job_leaves_out_its_suspensions(site, suspended_before_the_loss):
    site.report(*started("a", limit=5000))
    site.advance(100)
    suspension = event("suspend", "a", time=START + 100)
    site.report(suspension if suspended_before_the_loss else submit("other"))
    site.sync()
    site.advance(1000)
    site.report(suspension, event("resume", "a", time=START + 1000))
    site.restart()
    site.report(event("finish", "a"))
    assert site.account("physics") == (200, 200)


def test_an_undated_end_does_not_bill_a_lost_job_past_its_limit(site):
    site.report(*started("a", limit=5000))
    site.sync()
    site.advance(50 * 86400)
    site.report(event("cancel", "a"))
    assert site.job("a").runs[0].run_time == 5000
    site.report(event("cancel", "a", time=START + 6000))
    assert site.job("a").runs[0].run_time == 6000


def test_events_that_look_like_mistakes_carry_a_warning(site):
    _, early = site.report(submit("a"), event("start", "a", time=START - 2 * 86400))
    assert early.changed and "before the submission" in early.warning
    site.sync()
    (ignored,) = site.report(submit("a", submit_time=START))
    assert not ignored.changed and "next run" in ignored.warning


def test_a_job_that_is_already_accepted_passes_access_lists_and_submission_limits(site):
    site.AddClass(name="closed", edit={"access": {"users": ["bo"]}})
    site.SetLimits(scope={"user": "ada"}, most={"submitted_jobs": 0})
    for refused in submit(1), event("change", 1, {"job_class": "closed"}):
        assert site.error_of(refused).message
        site.report(refused | {"already_accepted": True})
    assert site.job(1).job_class == "closed"


def test_an_ended_job_is_known_whatever_ids_were_new_before(site):
    def changes(*job_ids):
        events = [submit(job_id, submit_time=START) for job_id in job_ids]
        return [result.changed for result in site.ReportEvents(events=events).results]

    assert changes("b", "d") == [True, True]
    site.report(event("cancel", "b"), event("cancel", "d"))
    assert changes("d", "a", "b", "c", "d", "e", "b") == [0, 1, 0, 1, 0, 1, 0]
