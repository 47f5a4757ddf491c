"""Entries, imports, balances, and what an exhausted award does to jobs."""

from fractions import Fraction

import pytest

from support.allocation_year import (
    DAY,
    HOUR,
    LONG,
    YEAR,
    add_project,
    balances,
    close_months,
    configure,
    enter,
    entry,
    go_to_month,
    hours_left,
    month_start,
    start_job,
    use,
)
from support.daemon import START
from support.rpc_api import word
from support.rpc_site import actions, ids, submit


def test_a_transfer_is_entered_and_reversed_as_a_pair(centre):
    add_project(centre, "a", 100)
    add_project(centre, "b")
    given, taken = centre.AddEntry(**entry("transfer_out", "a", 30, to_project="b")).entries
    assert (given.other_project, taken.other_project, taken.day) == ("b", "a", "2026-07-01")
    assert hours_left(centre) == {"a": 70, "b": 30}
    reversals = centre.ReverseEntry(id=taken.id, reason="wrong way").entries
    assert [item.reverses for item in reversals] == [given.id, taken.id]
    assert hours_left(centre) == {"a": 100}
    assert [item.reversed_by for item in centre.ListEntries(project="b").entries] == [5, 0]


@pytest.mark.parametrize(
    "fields, code, phrase",
    [
        (entry("award", "a", 1), "already_exists", "supplement"),
        (entry("award", "sub", 1), "failed_precondition", "beneath"),
        (entry("withdrawal", "a", 101), "failed_precondition", "only 100"),
        (entry("reward", "a", 1), "invalid_argument", "give an award"),
        (entry("transfer_out", "a", 1), "invalid_argument", "to_project"),
        (entry("supplement", "a", -1), "invalid_argument", "at least"),
        (entry("supplement", "a", 10**15), "invalid_argument", "at most"),
        (entry("supplement", "a", 1, date="2026-02-30"), "invalid_argument", "date"),
        (entry("award", "a", 1, year=YEAR + 11), "invalid_argument", "out of reach"),
    ],
)
def test_a_bad_entry_is_refused(centre, fields, code, phrase):
    add_project(centre, "a", 100)
    add_project(centre, "sub", parent="a")
    centre.assert_refuses("AddEntry", code, phrase, **fields)
    assert len(centre.ListEntries().entries) == 1


def test_a_mistyped_award_and_its_penalty_are_reversed(centre):
    add_project(centre, "a", 12_000)
    go_to_month(centre, 4)
    close_months(centre)
    award, penalty = centre.ListEntries().entries
    assert (word(penalty, "kind"), penalty.amount) == ("penalty", -1000 * HOUR)
    for mistake in (award, penalty):
        centre.ReverseEntry(id=mistake.id)
    enter(centre, "award", "a", 1200, date="2026-07-01")
    assert hours_left(centre) == {"a": 1200}
    centre.restart(clock=month_start(5))
    close_months(centre)
    assert hours_left(centre) == {"a": 1000}


def test_a_project_is_added_with_its_award_or_not_at_all(centre):
    add_project(centre, "a", 100)
    centre.assert_refuses("AddProject", "failed_precondition", name="b", parent="a", allocation=1)
    centre.assert_refuses("AddProject", "invalid_argument", name="b", allocation=-1)
    assert list(centre.nodes()) == ["a", "a/ada"]
    assert hours_left(centre) == {"a": 100}


def test_an_import_is_whole_and_may_be_repeated(centre):
    rows = [
        {"line": 2, "project": "sub", "parent": "group", "users": ["ada"]},
        {"line": 3, "project": "group", "amount": 50 * HOUR, "users": ["bo", "cy"]},
    ]
    refused = centre.ImportAwards(rows=[*rows, {"line": 4, "project": "x", "parent": "nowhere"}])
    assert not refused.applied and [problem.line for problem in refused.problems] == [4]
    assert list(centre.nodes()) == []
    assert centre.ImportAwards(rows=rows).applied
    centre.restart()
    again = centre.ImportAwards(rows=rows)
    assert again.applied and not any(item.amount or item.new_users for item in again.projects)
    use(centre, "sub", 20)
    assert hours_left(centre) == {"group": 30}


def test_a_balance_counts_jobs_and_says_when_it_runs_out(centre):
    add_project(centre, "a", 720)
    start_job(centre, "running", "a")
    centre.report(submit("pending", "a/ada", cores=3, limit=100))
    centre.advance(10 * DAY)
    balance = balances(centre)["a"]
    assert (balance.usage, balance.running, balance.pending) == (10 * DAY, LONG - 10 * DAY, 300)
    assert (balance.run_out_time, balance.run_out_day) == (START + 30 * DAY, "2026-07-31")


@pytest.mark.parametrize(
    "rule, exhausted_plan",
    [
        ("last", ["other:start", "own:start"]),
        ("block", ["other:start", "own:blocked"]),
        ("ignore", ["own:start", "other:start"]),
    ],
)
def test_the_balance_shown_is_the_one_enforced(centre, rule, exhausted_plan):
    configure(centre, {"allocation.when_exhausted": rule})
    centre.ChangePartition(edit={"settings": [{"key": "order.policy", "value": "fifo"}]})
    add_project(centre, "a", 10)
    add_project(centre, "b")
    start_job(centre, "running", "a")
    centre.report(submit("own", "a/ada"), submit("other", "b/ada"))
    centre.advance(10 * HOUR - 1)
    assert (balances(centre)["a"].balance, centre.plan()) == (1, ["own:start", "other:start"])
    centre.advance(1)
    assert balances(centre)["a"].exhausted
    assert actions(centre.queue()) == exhausted_plan
    enter(centre, "supplement", "a", 1)
    assert centre.plan() == ["own:start", "other:start"]


def test_a_watch_hears_when_time_alone_exhausts_an_award(new_daemon, connect):
    daemon = new_daemon().start("--set", "allocation.when_exhausted=block", clock=None)
    site = connect(daemon).populate()
    site.AddEntry(kind="ENTRY_KIND_AWARD", project="physics", amount=2)
    site.report(submit("waiting"))
    watcher = connect(daemon)
    watcher.send("WatchPlan", partition="batch")

    def next_plan():
        return ids(watcher.unpack("WatchPlan", watcher.receive()).plan.jobs)

    assert next_plan() == ["waiting"]
    start_job(site, "running", "physics")
    assert next_plan() == []
    assert balances(site)["physics"].exhausted


@pytest.mark.parametrize("resets", [True, False])
def test_the_year_turns_while_the_daemon_is_down(centre, resets):
    configure(centre, {"allocation.yearly_reset": str(resets).lower()})
    for name in ("renewed", "dropped"):
        add_project(centre, name, 1200)
    add_project(centre, "unfunded")
    enter(centre, "award", "renewed", 366 * 24, year=YEAR + 1)
    go_to_month(centre, 13, -1)
    use(centre, "renewed", 5000)
    centre.report(submit("old", "dropped/ada"), submit("new", "renewed/ada"))
    centre.report(submit("free", "unfunded/ada"))
    centre.restart(clock=month_start(13) + 100)
    assert Fraction(centre.nodes()["renewed"].recovery_rate) == 1
    deficit, _ = centre.account("renewed")
    assert deficit == 0 if resets else deficit > 4999 * HOUR
    assert hours_left(centre) == {"renewed": 366 * 24, "dropped": 0}
    assert balances(centre)["dropped"].expired
    assert ids(centre.queue())[-1] == "old"


def test_a_reset_keeps_running_jobs_charged(site):
    site.charge(500)
    site.AddUsage(project="biology", user="bo", amount=7)
    start_job(site, "running", "physics")
    site.ResetValues(project="physics")
    site.restart()
    assert (site.account("physics/ada"), site.account("biology")) == ((LONG, 500), (7, 7))
