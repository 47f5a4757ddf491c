"""A step of the system's clock by over a day is not believed until it is confirmed."""

import time

import pytest

from support.allocation_year import enter
from support.daemon import wait_until
from support.group import metrics_of
from support.rpc_site import Site, event, query, started, submit
from support.shifted_clock import ShiftedClock

HOUR = 3600
DAY = 24 * HOUR
YEARS = 3 * 365 * DAY
SLACK = 600  # seconds that a test may really take


@pytest.fixture
def clock(tmp_path):
    return ShiftedClock(tmp_path / "shifts")


@pytest.fixture
def site(new_daemon, connect, clock):
    return connect(new_daemon().start(clock=None, env=clock.environment)).populate()


def be_away(site, clock, seconds):
    site.close()
    site.daemon.kill()
    clock.step(seconds)
    site.daemon.start(clock=None, env=clock.environment)
    Site.__init__(site, site.api, site.daemon)


def is_near(one, other):
    return abs(one - other) < SLACK


def usage(site):
    return site.account("physics")[1]


@pytest.mark.parametrize("step, remedy", [(YEARS, "clock confirm"), (-YEARS, "--rewind")])
def test_service_goes_on_through_a_jump(site, clock, step, remedy):
    daemon = site.daemon
    enter(site, "award", "physics", 1000)
    daemon.token_file("ada")
    site.report(*started("a"))
    clock.step(step)
    clock.let_pass(HOUR)
    site.report(event("finish", "a"))
    assert is_near(usage(site), HOUR)
    assert is_near(site.GetStatus().time, time.time() + HOUR)
    assert remedy in site.GetStatus().warnings[0]
    assert remedy in daemon.fsctl("health").stdout
    assert is_near(metrics_of(daemon)["clock_step_seconds"], step)
    wait_until(lambda: remedy in daemon.log())

    clock.step(-step)
    site.report(*started("b"))
    clock.let_pass(HOUR)
    site.report(event("finish", "b"))
    assert is_near(usage(site), 2 * HOUR)
    assert site.GetStatus().warnings == [] and len(site.ListTokens().tokens) == 1
    assert [balance.allocation for balance in site.ListBalances().balances] == [1000 * HOUR]
    daemon.fsctl("verify")


def test_a_jump_across_restarts_is_not_believed(site, clock):
    be_away(site, clock, YEARS)
    be_away(site, clock, 0)
    assert is_near(site.GetStatus().time, time.time())
    be_away(site, clock, -YEARS)
    assert site.GetStatus().warnings == []


def test_a_small_step_and_a_suspended_host_are_believed(site, clock):
    clock.let_pass(7 * DAY)
    clock.step(23 * HOUR)
    assert is_near(site.GetStatus().time, clock.now())
    assert site.GetStatus().warnings == []


def test_idle_days_before_a_crash_are_no_step(site, clock):
    clock.let_pass(7 * DAY)
    wait_until(lambda: is_near(query(site.daemon, "SELECT time FROM engine")[0][0], clock.now()))
    be_away(site, clock, 60)
    assert site.GetStatus().warnings == []


def test_an_operator_confirms_a_long_stop(site, clock):
    site.report(*started("before"))
    clock.let_pass(HOUR)
    site.charge(1)
    be_away(site, clock, 60 * DAY)
    site.report(*started("during", "biology/bo"))
    clock.let_pass(HOUR)
    site.daemon.fsctl("clock confirm")
    assert is_near(site.GetStatus().time, clock.now())
    assert site.GetStatus().warnings == []
    be_away(site, clock, 0)
    site.report(event("finish", "before"), event("finish", "during"))
    assert is_near(usage(site), 60 * DAY + 2 * HOUR)
    assert is_near(site.account("biology")[1], HOUR)
    site.daemon.fsctl("verify")


def test_a_step_back_cannot_be_confirmed(site, clock):
    clock.step(-YEARS)
    site.assert_refuses("ConfirmClock", "failed_precondition", "--rewind")


def whole_job(job_id, start, end):
    return [
        submit(job_id, submit_time=start),
        event("start", job_id, time=start),
        event("finish", job_id, time=end),
    ]


def test_a_managers_dates_confirm_a_stop_as_far_as_they_reach(site, clock):
    stop = clock.now()
    be_away(site, clock, 7 * DAY)
    site.report(*whole_job("a", stop + 2 * DAY, stop + 3 * DAY))
    assert is_near(site.GetStatus().time, stop + 3 * DAY)
    site.report(*whole_job("b", stop + 6 * DAY, stop + 7 * DAY - HOUR))
    assert is_near(site.GetStatus().time, clock.now())
    assert usage(site) == 2 * DAY - HOUR


def test_a_manager_on_the_same_clock_confirms_no_short_jump(site, clock):
    clock.step(7 * DAY)
    events = whole_job("a", clock.now() - 100, clock.now())
    site.assert_refuses("ReportEvents", "unavailable", "sent again", events=events)
    clock.let_pass(HOUR)
    site.report(*events)
    assert usage(site) == 100


def test_events_of_years_ahead_wait_for_the_operator(site, clock):
    be_away(site, clock, YEARS)
    events = whole_job("a", clock.now() - 100, clock.now())
    site.assert_refuses("ReportEvents", "unavailable", "clock confirm", events=events, key="k")
    site.ConfirmClock()
    site.ReportEvents(events=events, key="k")
    assert usage(site) == 100


def test_a_new_leader_holds_its_clock_to_the_journal(etcd, new_group, clock):
    group = new_group(etcd, clock=None).create("a", "c")
    group["a"].add_small_site()
    clock.step(7 * DAY)
    group.start("b", env=clock.environment)
    group.await_standbys("a", "b")
    group.fsctl("group hand-over b")
    group.await_leader("b")
    group.fsctl("project add chemistry")
    assert is_near(group.read("b", "GetStatus").time, time.time())
    group.fsctl("clock confirm")
    assert is_near(group.read("b", "GetStatus").time, clock.now())
    group.await_equal_contents()
    group.assert_none_diverged()
