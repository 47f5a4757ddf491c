"""A step of the system's clock is not believed until it is confirmed, or has lasted."""

import time

import pytest

from support.allocation_year import enter
from support.daemon import wait_until
from support.group import metrics_of
from support.rpc_site import Site, event, query, started, submit
from support.shifted_clock import ShiftedClock

MINUTE = 60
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


@pytest.mark.parametrize(
    "step, remedy", [(YEARS, "clock confirm"), (-YEARS, "--rewind"), (-23 * HOUR, "--rewind")]
)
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
    clock.step(4 * MINUTE)
    assert is_near(site.GetStatus().time, clock.now())
    assert site.GetStatus().warnings == []


def test_a_stop_of_under_a_day_is_believed(site, clock):
    be_away(site, clock, 23 * HOUR)
    assert is_near(site.GetStatus().time, clock.now())
    assert site.GetStatus().warnings == []


@pytest.mark.parametrize("restarts", [False, True])
def test_a_glitch_of_hours_changes_no_bill(site, clock, restarts):
    site.report(*started("a"))
    clock.step(23 * HOUR)
    site.report(event("finish", "a"))
    if restarts:
        be_away(site, clock, 0)
    assert is_near(site.GetStatus().time, time.time())
    clock.step(-23 * HOUR)
    site.report(*started("b"))
    clock.let_pass(HOUR)
    site.report(event("finish", "b"))
    assert is_near(usage(site), HOUR)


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


def test_undated_events_move_with_the_step_across_restarts(site, clock):
    site.report(*started("before"))
    be_away(site, clock, 40 * DAY)
    site.report(event("finish", "before"))
    site.report(*started("whole", "biology/bo"), *started("open", "biology/bo"))
    clock.let_pass(HOUR)
    site.report(event("finish", "whole"))
    be_away(site, clock, 2 * HOUR)
    site.ConfirmClock()
    site.report(event("finish", "open"))
    assert is_near(usage(site), 40 * DAY)
    assert is_near(site.account("biology")[1], HOUR + 3 * HOUR)
    ends = dict(query(site.daemon, "SELECT id, end_time FROM ended_jobs"))
    starts = query(site.daemon, "SELECT start_time FROM runs ORDER BY job")
    assert is_near(ends["whole"], clock.now() - 2 * HOUR)
    assert all(is_near(start, clock.now() - 3 * HOUR) for (start,) in starts[1:])
    site.daemon.fsctl("verify")


@pytest.mark.parametrize("step", [-YEARS, -22 * HOUR, -30 * MINUTE])
def test_a_step_back_cannot_be_confirmed(site, clock, step):
    clock.step(step)
    site.assert_refuses("ConfirmClock", "failed_precondition", "--rewind")


def test_tokens_expire_by_the_later_time_and_a_glitch_leaves_no_trace(site, clock):
    daemon = site.daemon
    token = daemon.directory / "token"
    token.write_text(daemon.fsctl("token add ada --lifetime 1d").stdout)
    be_away(site, clock, 3 * DAY)
    assert "expired" in daemon.fsctl(f"--token-file {token} whoami", status=1).stderr
    assert len(site.ListTokens().tokens) == 0
    clock.step(-3 * DAY)
    daemon.fsctl(f"--token-file {token} whoami")


def test_what_needs_the_date_is_refused_and_reads_warn(site, clock):
    daemon = site.daemon
    be_away(site, clock, 3 * DAY)
    end = clock.now() - HOUR
    jobs = f"JobID|User|Account|Start|End|AllocCPUS\n1|ada|physics|{end - 50}|{end}|1\n"
    lines = [
        "jeopardy run",
        "import history -",
        "usage add --project physics --user ada --core-hours 1",
        "allocation award physics --core-hours 1",
        "project add chemistry --allocation 1",
        "token add ada",
    ]
    for line in lines:
        assert "fsctl clock confirm" in daemon.fsctl(line, input=jobs, status=1).stderr
    for line in ("queue", "balance", "me --user ada"):
        assert "warning: the system's clock" in daemon.fsctl(line).stderr
    daemon.fsctl("clock confirm")
    for line in (*lines, "queue"):
        assert "clock" not in daemon.fsctl(line, input=jobs).stderr
    assert usage(site) == HOUR + 50


def whole_job(job_id, start, end):
    return [
        submit(job_id, submit_time=start),
        event("start", job_id, time=start),
        event("finish", job_id, time=end),
    ]


def let_a_review_pass(site, clock, seconds):
    """The daemon stores its time in the first review of each hour."""
    assert seconds >= HOUR
    expected = site.GetStatus().time + seconds
    clock.let_pass(seconds)
    wait_until(lambda: query(site.daemon, "SELECT time FROM engine")[0][0] >= expected)


def test_an_idle_daemon_believes_a_weekend_after_a_quarter_of_an_hour(site, clock):
    be_away(site, clock, 3 * DAY)
    events = whole_job("a", clock.now() - 100, clock.now())
    site.assert_refuses("ReportEvents", "unavailable", "sent again", events=events)
    clock.let_pass(15 * MINUTE)
    wait_until(lambda: "is now believed" in site.daemon.log())
    assert is_near(site.GetStatus().time, clock.now())
    site.report(*events)
    assert usage(site) == 100


def test_the_wait_begins_anew_when_the_step_changes(site, clock):
    be_away(site, clock, 30 * DAY)
    let_a_review_pass(site, clock, HOUR)
    clock.step(-27 * DAY)
    assert "wait up to 15 minutes" in site.GetStatus().warnings[0]
    time.sleep(1.1)  # for a review, which leaves no sign
    assert is_near(site.GetStatus().time, time.time() + HOUR)


def test_a_manager_on_the_same_clock_is_no_witness(site, clock):
    site.report(*started("a"))
    be_away(site, clock, 30 * DAY)
    let_a_review_pass(site, clock, HOUR)
    events = [event("finish", "a", time=clock.now())]
    site.assert_refuses("ReportEvents", "unavailable", "clock confirm", events=events)
    clock.step(-30 * DAY)
    site.report(event("finish", "a", time=clock.now()))
    assert is_near(usage(site), HOUR) and site.GetStatus().warnings == []


def test_a_manual_clock_that_takes_a_database_into_the_future_is_warned_of(site):
    daemon = site.daemon
    daemon.stop()
    daemon.start(clock=int(time.time()) - DAY).stop()
    assert "--rewind" not in daemon.log()
    assert "into the future" in daemon.start(clock=int(time.time()) + YEARS).log()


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
