"""Decayed usage, learned durations, and changing policy on a running daemon."""

from pathlib import Path

import pytest

from support.allocation_year import DAY
from support.daemon import START, wait_until
from support.rpc_site import event, ids, setting, started, submit

POLICIES = ["relative", "llv", "absolute", "fifo", "recovery"]
WEEK = 7 * DAY


def choose(site, **values):
    edits = [setting(key.replace("__", "."), value) for key, value in values.items()]
    site.ChangePartition(edit={"settings": edits})


def decayed(site, path="physics/ada"):
    return site.nodes()[path].decayed_usage


def run_for(site, job_id, seconds, **job):
    site.report(*started(job_id, **job))
    site.advance(seconds)
    site.report(event("finish", job_id))


def test_a_run_counts_in_full_and_then_decays_second_by_second(site):
    site.report(*started(1, cores=4, limit=DAY))
    site.advance(5000)
    assert decayed(site) == 4 * DAY
    site.report(event("finish", 1))
    site.advance(10 * DAY)
    expected = sum(4 * 0.5 ** ((10 * DAY + 5000 - second) / WEEK) for second in range(5000))
    assert decayed(site) == decayed(site, "physics") == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("cleanly", [False, True])
def test_decayed_usage_is_the_same_to_the_bit_after_a_restart(site, cleanly):
    for job_id in range(5):
        run_for(site, job_id, 1234 + job_id, cores=3, limit=DAY)
    site.report(*started("running", "biology/bo"))
    before = site.GetShares(policy="relative")
    site.restart(clock=before.time, cleanly=cleanly)
    assert site.GetShares(policy="relative") == before
    assert 0 < decayed(site) < site.nodes()["physics"].usage


def test_a_new_half_life_counts_from_its_moment(site):
    site.charge(8000)
    site.advance(WEEK)
    site.restart("--set", "usage.half_life=1h", clock=START + WEEK)
    site.advance(3600)
    assert decayed(site) == pytest.approx(2000, rel=1e-12)
    site.ChangeDomain(name="default", settings=[setting("usage.half_life", 0)])
    site.advance(100 * DAY)
    assert decayed(site) == pytest.approx(2000, rel=1e-12)


def test_a_refund_and_a_reset_clear_decayed_usage(site):
    run_for(site, 1, 77)
    site.advance(DAY)
    site.RefundUsage(id="1")
    assert decayed(site) == 0
    site.charge(500)
    site.report(*started(2, limit=100))
    site.ResetValues(project="physics")
    assert decayed(site) == 100


def test_the_turn_of_the_year_clears_the_decayed_usage_of_awards(site):
    site.AddEntry(kind="ENTRY_KIND_AWARD", project="physics", amount=10**6)
    site.advance(364 * DAY)
    site.charge(500)
    site.AddUsage(project="biology", user="bo", amount=500)
    site.advance(WEEK)
    assert (decayed(site), decayed(site, "biology")) == (0, pytest.approx(250))


def test_switching_policies_loses_nothing(new_daemon, connect):
    steady, restless = (connect(new_daemon().start()).populate(rate="1/3") for _ in range(2))
    for step, policy in enumerate(POLICIES):
        choose(restless, order__policy=policy)
        for site in steady, restless:
            owner = ["physics/ada", "biology/bo"][step % 2]
            site.report(submit(f"w{step}", owner, priority=step, value=f"{step}*deadline:2h"))
            run_for(site, step, 900 + step, owner=owner, cores=2, limit=2000)
            assert len(site.queue()) == step + 1
    for policy in POLICIES:
        for site in steady, restless:
            choose(site, order__policy=policy, durations__learn="true")
        assert restless.queue() == steady.queue()
        assert restless.GetShares() == steady.GetShares()


def test_each_partition_has_its_own_policy(site):
    site.add_partition("fast", 8)
    site.ChangePartition(name="fast", edit={"settings": [setting("order.policy", "llv")]})
    for name in "batch", "fast":
        site.report(
            submit(f"{name}-long", limit=900, partition=name),
            submit(f"{name}-short", limit=10, partition=name),
        )
    assert ids(site.queue()) == ["batch-long", "batch-short", "fast-short", "fast-long"]


@pytest.mark.parametrize("max_wait, is_overdue", [("", True), ("off", False), ("8d", False)])
def test_llv_bounds_waits_at_a_week_unless_told_otherwise(site, max_wait, is_overdue):
    choose(site, order__policy="llv", order__max_wait=max_wait)
    site.report(submit(1))
    site.advance(WEEK - 1)
    assert not site.queue()[0].overdue
    site.advance(1)
    assert site.queue()[0].overdue == is_overdue


def test_learned_durations_reorder_backfill_and_survive_a_restart(site):
    choose(site, backfill__order="shortest")
    for job_id in range(20):
        run_for(site, job_id, 10 + job_id, limit=900)
    site.report(*started("wall", cores=7, limit=1000), submit("head", "biology/bo", cores=8))
    site.report(submit("honest", "biology/bo", limit=500), submit("padded", limit=900))
    assert site.plan() == ["head:reserved", "honest:backfill"]
    choose(site, durations__learn="true")
    for _ in range(2):
        assert site.plan() == ["head:reserved", "padded:backfill"]
        assert [job.expected_duration for job in site.queue()] == [100, 29, 500]
        site.restart(clock=site.GetShares().time)


def faults_of_children(site):
    """Above 0 once the daemon has had a child."""
    return int(Path(f"/proc/{site.daemon.process.pid}/stat").read_text().split()[10])


def test_a_listing_of_thousands_is_made_off_the_loop(site):
    site.report(*(submit(i) for i in range(3000)))
    assert len(site.ListQueue(limit=1000).jobs) == 1000
    assert faults_of_children(site) == 0
    assert len(site.ListQueue(page_size=3000).jobs) == 3000
    wait_until(lambda: faults_of_children(site) > 0)


def test_a_long_llv_queue_is_ranked_off_the_loop(site):
    choose(site, order__policy="llv")
    jobs = [submit(i, limit=10 + i % 977, value=f"0:{i},1h:0") for i in range(6000)]
    site.report(*jobs[:100])
    site.GetPlan()
    assert faults_of_children(site) == 0
    site.report(*jobs[100:])
    first, second, *_ = site.GetPlan().plan.jobs
    assert faults_of_children(site) > 0
    assert (first.id, second.id) == ("5862", "4885")


def test_a_long_default_curve_counts_toward_a_plans_effort(site):
    choose(site, order__policy="llv")
    site.report(*(submit(i, duration="exponential:50") for i in range(100)))
    site.GetPlan()
    assert faults_of_children(site) == 0
    choose(site, llv__default_value=",".join(f"{i}:{-i}" for i in range(30)))
    site.GetPlan()
    assert faults_of_children(site) > 0
