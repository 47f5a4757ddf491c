"""Watches."""

import time

import pytest

from support.daemon import START, wait_until
from support.rpc import assert_error
from support.rpc_site import actions, event, setting, started, submit

ROUND = 0.1  # seconds between plans


class Watcher:
    def __init__(self, client):
        self.client = client
        self.request_id = client.send("WatchPlan", partition="batch")

    def next_plan(self):
        response = self.client.receive()
        assert (response.id, response.more) == (self.request_id, True), response
        return self.client.unpack("WatchPlan", response).plan

    def next_actions(self):
        return actions(self.next_plan().jobs)


@pytest.fixture
def watcher(site, connect):
    """Has read the first, empty plan."""
    watcher = Watcher(connect(site.daemon))
    assert watcher.next_actions() == []
    return watcher


def test_the_plan_comes_at_once(site, watcher, connect):
    site.report(submit("a"))
    assert Watcher(connect(site.daemon)).next_plan() == site.GetPlan().plan


def test_events_and_reserved_times_are_pushed(site, watcher):
    site.report(*started("a", cores=8), submit("b"))
    assert watcher.next_actions() == ["b:reserved"]
    site.report(event("change", "a", {"time_limit": 200}))
    assert watcher.next_plan().jobs[0].start_time == START + 200
    site.report(event("finish", "a"))
    assert watcher.next_actions() == ["b:start"]


def test_nothing_is_pushed_while_the_plan_stays(site, watcher):
    site.report(submit("a"))
    assert watcher.next_actions() == ["a:start"]
    site.advance(60)
    site.report(submit("held", held=True))
    assert not watcher.client.has_input(wait=4 * ROUND)
    site.report(event("release", "held"))
    assert watcher.next_actions() == ["a:start", "held:start"]


def test_recovery_alone_is_pushed(new_daemon, connect):
    site = connect(new_daemon().start(clock=None)).populate()
    site.AddUsage(project="biology", user="bo", amount=1)
    site.charge(300)
    site.report(submit("physics", cores=8), submit("biology", "biology/bo", cores=8))
    watcher = Watcher(connect(site.daemon))
    assert watcher.next_actions()[0] == "biology:start"
    site.set_rate("physics", "200")
    changed = site.GetStatus()
    wait_until(lambda: watcher.next_actions()[0] == "physics:start")
    assert site.GetStatus().sequence == changed.sequence


def test_plans_are_made_at_most_every_100_ms(site, watcher):
    began = time.monotonic()
    pushes = 10
    for number in range(pushes):
        site.report(event("cancel", number - 1) if number % 2 else submit(number))
        watcher.next_plan()
    assert time.monotonic() - began > (pushes - 2) * ROUND


def test_an_unread_push_is_replaced(site, watcher, connect):
    attentive = Watcher(connect(site.daemon))
    attentive.next_plan()
    for number in range(4):
        site.report(submit(number))
        assert len(attentive.next_actions()) == number + 1
    assert len(watcher.next_actions()) == 1
    assert len(watcher.next_actions()) == 4


def test_a_watching_connection_still_takes_calls(watcher):
    watcher.client.report(submit("a"))
    assert watcher.next_actions() == ["a:start"]


def test_a_plan_from_a_child_is_pushed(site, watcher):
    site.ChangePartition(edit={"settings": [setting("backfill.reservations", "all")]})
    site.report(*(submit(number, cores=8) for number in range(600)))
    assert len(watcher.next_actions()) == 600
    site.report(event("cancel", 0))
    assert watcher.next_actions()[:2] == ["1:start", "2:reserved"]


def test_removing_the_partition_ends_the_watch(site, watcher):
    site.RemovePartition(name="batch")
    last = watcher.client.receive()
    assert (last.id, last.more) == (watcher.request_id, False)
    assert_error(last.error, "not_found", "was removed")
    site.assert_refuses("WatchPlan", "not_found", "was removed", partition="batch")


def test_a_watcher_that_leaves_disturbs_no_other(site, watcher, connect):
    staying = Watcher(connect(site.daemon))
    staying.next_plan()
    watcher.client.close()
    site.report(submit("a"))
    assert staying.next_actions() == ["a:start"]


def test_watches_per_connection_are_limited(site):
    for _ in range(16):
        Watcher(site).next_plan()
    site.assert_refuses("WatchPlan", "resource_exhausted", "once is enough")
