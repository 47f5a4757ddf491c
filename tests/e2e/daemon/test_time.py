"""Recovery across stops and clock steps, and usage by the day."""

import pytest

from support.daemon import MAXIMUM, START, wait_until
from support.rpc_site import event, query, started

DAY = 86_400


def test_values_recover_while_down_with_the_fraction_carried(site):
    site.set_rate("physics", "5/2")
    site.report(*started("a", cores=64, limit=3600))
    site.restart(clock=START + 1)
    assert site.nodes()["physics"].value == 999_999_769_602
    site.restart(clock=START + 600)
    site.report(event("finish", "a"))
    assert site.nodes()["physics"].value == 999_999_963_100
    site.restart(clock=START + 600 + 14_759)
    assert site.nodes()["physics"].value == MAXIMUM - 3
    site.advance(1)
    assert site.nodes()["physics"].value == MAXIMUM


def test_a_clock_that_steps_back_recovers_nothing_twice(site):
    site.set_rate("physics", "1")
    site.charge(1000)
    site.advance(100)
    stepped = site.SetClock(time=START + 40)
    assert (stepped.clock, stepped.time) == (START + 40, START + 100)
    assert "1m behind" in site.GetStatus().warnings[0]
    site.restart(clock=START)
    site.SetClock(time=START + 100)
    assert site.account("physics") == (900, 1000)
    site.SetClock(time=START + 101)
    assert site.account("physics") == (899, 1000)
    assert site.GetStatus().warnings == []


def test_time_does_not_go_back_behind_a_start_without_writes(site):
    site.restart(clock=START + 500)
    site.restart(clock=START)
    assert site.GetStatus().time == START + 500


def test_time_does_not_go_back_behind_a_clean_stop(new_daemon, connect):
    site = connect(new_daemon().start(clock=None))
    began = site.GetStatus().time
    wait_until(lambda: site.GetStatus().time > began)
    site.restart(clock=0, cleanly=True)
    assert site.GetStatus().time > began


def test_a_new_rate_counts_from_its_change_whatever_comes_before_a_kill(site):
    site.charge(1000, key="charge")
    site.set_rate("physics", "1")
    site.restart(clock=START + 100)
    assert site.account("physics") == (900, 1000)
    site.charge(1000, key="charge")
    site.restart(clock=START + 100)
    assert site.account("physics") == (900, 1000)


@pytest.mark.parametrize("change", [{}, {"advance": -1}, {"time": -1}, {"advance": 2**63 - 1}])
def test_the_clock_stays_in_range(empty, change):
    empty.assert_refuses("SetClock", "invalid_argument", "1970 to 9999", **change)
    assert empty.GetStatus().time == START


def test_the_system_clock_cannot_be_set(new_daemon, connect):
    site = connect(new_daemon().start(clock=None))
    site.assert_refuses("SetClock", "failed_precondition", "--manual-clock", advance=1)


def usage_by_day(site):
    """From the day of START, as 0."""
    sql = """SELECT (strftime('%s', day) - ?) / ?, sum(usage) FROM daily_usage
        GROUP BY day HAVING sum(usage) <> 0"""
    return dict(query(site.daemon, sql, START, DAY))


def test_daily_usage_splits_at_midnight_and_leaves_out_suspensions(site):
    site.advance(DAY - 100)
    site.report(*started("a", cores=3))
    for time, kind in ((DAY + 50, "suspend"), (3 * DAY - 20, "resume"), (4 * DAY + 7, "finish")):
        site.SetClock(time=START + time)
        site.report(event(kind, "a"))
        site.restart()
    site.charge(1000)
    assert usage_by_day(site) == {0: 300, 1: 150, 2: 60, 3: 3 * DAY, 4: 21 + 1000}
    assert query(site.daemon, "SELECT usage FROM runs") == [(3 * (DAY + 177),)]


@pytest.mark.parametrize(
    "true_end, expected", [(DAY - 10, {0: DAY - 10}), (2 * DAY + 5, {0: DAY, 1: DAY, 2: 5})]
)
def test_daily_usage_follows_a_correction(site, true_end, expected):
    site.report(*started("a"))
    site.advance(DAY + 100)
    site.ReportEvents()
    site.advance(2 * DAY)
    site.sync()
    assert usage_by_day(site) == {0: DAY, 1: 100}
    site.report(event("finish", "a", time=START + true_end))
    assert usage_by_day(site) == expected
    settlements = query(site.daemon, "SELECT usage FROM settlements ORDER BY revision")
    assert settlements == [(DAY + 100,), (true_end,)]
    assert query(site.daemon, "SELECT usage FROM runs") == [(true_end,)]
