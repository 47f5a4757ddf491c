"""The data behind the status page's charts."""

import itertools
import random

import pytest

from support.daemon import MAXIMUM, START
from support.rpc_api import word
from support.rpc_site import event, query, started, submit

HOUR = 3600
DAY = 24 * HOUR


def picture(site):
    return {
        block.id or block.reason: (
            word(block, "kind"),
            block.start_time - START,
            block.end_time - START,
            [(band.first_core, band.cores) for band in block.bands],
        )
        for block in site.GetTimeline().blocks
    }


def test_the_longest_jobs_lie_lowest_and_the_reserved_one_stands_on_them(site):
    site.report(*started("short", cores=4, limit=100), *started("long", cores=2, limit=900))
    site.report(submit("wide", cores=6, limit=200), submit("small", cores=1, limit=50))
    site.AddBooking(start_time=START + 1000, end_time=START + 2000, size={"cores": 3}, reason="fan")
    assert picture(site) == {
        "long": ("running", 0, 900, [(0, 2)]),
        "short": ("running", 0, 100, [(2, 4)]),
        "small": ("backfilled", 0, 50, [(6, 1)]),
        "wide": ("reserved", 100, 300, [(2, 6)]),
        "fan": ("booking", 1000, 2000, [(5, 3)]),
    }
    assert [block.id for block in site.GetTimeline().blocks if block.offered] == ["small"]


def test_a_backfilled_job_stays_so_over_a_restart_and_not_over_a_requeue(site):
    site.report(submit("a"), event("start", "a", {"backfilled": True}), *started("paused"))
    site.report(event("suspend", "paused"))
    site.restart()
    assert picture(site) == {"a": ("backfilled", 0, 100, [(0, 1)])}
    site.report(event("requeue", "a"), event("start", "a"))
    assert picture(site)["a"][0] == "running"


@pytest.mark.parametrize("seed, cores", [(1, 40), (2, 300), (3, 3000), (4, 9000)])
def test_jobs_never_overlap_and_stay_within_the_machine(site, seed, cores):
    chance = random.Random(seed)
    settings = [{"key": "backfill.reservations", "value": "250"}]
    site.ChangePartition(name="batch", edit={"capacity": {"cores": cores}, "settings": settings})
    running = cores // 4
    for number in range(running):
        site.report(*started(number, cores=chance.randint(1, 4), limit=chance.randint(10, 9999)))
    sizes = [chance.randint(1, chance.choice([3, cores])) for _ in range(600)]
    limits = [chance.randint(10, 9999) for _ in sizes]
    site.report(*(submit(f"p{n}", cores=sizes[n], limit=limits[n]) for n in range(600)))

    timeline = site.GetTimeline()
    assert sum(block.jobs for block in timeline.blocks) == running + len(site.plan()) - 50
    assert timeline.omitted_jobs == 50 and len(timeline.blocks) <= 610
    assert all(sum(band.cores for band in b.bands) == b.cores for b in timeline.blocks)
    boxes = [
        (band.first_core, band.first_core + band.cores, block.start_time, block.end_time)
        for block in timeline.blocks
        for band in block.bands
    ]
    assert max(box[1] for box in boxes) <= cores
    for a, b in itertools.combinations(boxes, 2):
        assert a[1] <= b[0] or b[1] <= a[0] or a[3] <= b[2] or b[3] <= a[2]


def test_past_values_are_those_that_the_tree_showed(site):
    chance = random.Random(1)
    site.set_rate("physics", "7/3")
    shown = {}
    for hour in range(1, 60):
        for _ in range(chance.choice([0, 0, 0, 1, 3])):
            site.advance(chance.choice([0, 900]))
            site.charge(chance.randint(1, 30_000))
        if hour == 30:
            site.set_rate("physics", "40")
        site.SetClock(time=START + hour * HOUR)
        shown[START + hour * HOUR] = site.nodes()["physics"].value
    assert MAXIMUM in shown.values() and len(set(shown.values())) > 20
    site.restart(clock=START + 59 * HOUR)
    for days in (4, 31):
        history = site.GetShareHistory(days=days)
        expected = [shown.get(time, MAXIMUM) for time in history.value_times]
        assert history.nodes[0].values == expected and 50 < len(expected) <= 193


@pytest.mark.parametrize("restarts_before_charge", [False, True])
def test_past_values_have_a_rate_that_took_effect_between_two_writes(new_daemon, connect, restarts_before_charge):
    site = connect(new_daemon().start())
    site.AddProject(name="physics")
    site.AddUser(name="ada", project="physics")
    site.AddPartition(name="batch", edit={"capacity": {"cores": 1}})
    site.AddEntry(kind="ENTRY_KIND_AWARD", project="physics", amount=10**9, date="2026-07-02")
    if restarts_before_charge:
        site.ChangePartition(name="batch", edit={"capacity": {"cores": 2}})
        site.advance(1)
        site.restart(clock=START + 1)
        site.charge(1_000_000)
    else:
        site.advance(1)
        site.charge(1_000_000)
        site.ChangePartition(name="batch", edit={"capacity": {"cores": 2}})
    site.SetClock(time=START + DAY + 1)  # past the award, which changes the rate again
    history = site.GetShareHistory(days=2)
    values = dict(zip(history.value_times, history.nodes[0].values))
    assert values[START + 2 * HOUR] == MAXIMUM - 1_000_000 + 2 * (2 * HOUR - 1)


def test_past_values_are_kept_for_a_month(site):
    for _ in range(100):
        site.charge(1)
        site.advance(DAY)
    assert query(site.daemon, "SELECT count(*) FROM past_values GROUP BY node") == [(33,), (33,)]
    assert site.GetShareHistory(days=31).nodes[0].values[0] == MAXIMUM - 70


def test_a_level_of_the_tree_stands_as_in_the_whole_tree_and_can_be_searched(site):
    site.AddProject(name="optics", parent="physics")
    site.AddProject(name="Lasers", parent="optics")
    site.AddUser(name="cy", project="Lasers")
    site.AddUser(name="di", project="optics")
    site.report(*started("a", "Lasers/cy"), submit("b", "Lasers/cy"), submit("c", "optics/di"))
    level, tree = site.GetShareHistory(project="optics"), site.nodes()
    assert (level.parents, level.policy, level.time_zone) == (["physics"], "recovery", "UTC")
    assert [(node.rank, node.running_jobs) for node in level.nodes] == [(2, 1), (1, 0)]
    for node, whole in zip(level.nodes, (tree["Lasers"], tree["optics/di"])):
        for field in ("rank", "full_recovery_in", "factor", "running_jobs", "pending_jobs"):
            assert getattr(node, field) == getattr(whole, field)
    assert site.GetShareHistory(project="Lasers").parents == ["physics", "optics"]
    found = site.GetShareHistory(project="optics", search="LAS")
    assert (found.nodes[:], found.omitted_nodes) == (level.nodes[:1], 0)


def test_delivered_shares_count_ended_and_running_jobs_by_the_day(site):
    site.AddProject(name="optics", parent="physics")
    site.AddUser(name="cy", project="optics")
    site.report(*started("a", cores=2, limit=9 * DAY), *started("b", "biology/bo", 1, 9 * DAY))
    site.report(*started("c", "optics/cy", 1, 9 * DAY))
    site.advance(DAY + HOUR)
    site.report(event("finish", "c"))
    top = site.GetShareHistory(days=3)
    assert top.day_times == [START - DAY, START, START + DAY]
    assert top.daily_usage == [0, 4 * DAY, 4 * HOUR]
    assert [(n.project, n.target_share, n.delivered_share, n.daily_usage) for n in top.nodes] == [
        ("physics", 0.5, 0.75, [0, 3 * DAY, 3 * HOUR]),
        ("biology", 0.5, 0.25, [0, DAY, HOUR]),
    ]
    within = site.GetShareHistory(project="physics", days=1).nodes
    assert [(n.project, n.user, n.daily_usage) for n in within] == [
        ("physics", "ada", [2 * HOUR]),
        ("optics", "", [HOUR]),
    ]
    site.MoveProject(name="optics", parent="biology")
    assert site.GetShareHistory(days=3).nodes[0].daily_usage == top.nodes[0].daily_usage


def test_answers_are_bounded(site):
    for number in range(60):
        site.AddUser(name=f"u{number}", project="physics")
    history = site.GetShareHistory(project="physics")
    assert (len(history.nodes), history.omitted_nodes, len(history.day_times)) == (50, 11, 7)
    site.assert_refuses("GetShareHistory", "invalid_argument", "from 1 to 31", days=32)
    site.assert_refuses("GetBalanceHistory", "invalid_argument", "at most 50", projects=["a"] * 51)


def test_a_balance_history_agrees_with_the_closings_and_the_balance(site):
    assert not site.GetBalanceHistory(projects=["physics"]).projects
    for project in ("physics", "biology"):
        site.AddEntry(kind="ENTRY_KIND_AWARD", project=project, amount=12 * 10**9)
    for _ in range(5):
        site.charge(2 * 10**9)
        site.advance(31 * DAY)
        site.report()
    site.RunJeopardy(force=True)
    site.AddEntry(kind="ENTRY_KIND_SUPPLEMENT", project="physics", amount=5, date="2026-12-24")
    site.report(*started("runs", limit=DAY))
    site.advance(HOUR)

    histories = site.GetBalanceHistory(projects=["physics", "absent", "biology"]).projects
    months = {(h.project, month.month): month for h in histories for month in h.months}
    judged = [(c.month, p) for c in site.ListClosings(year=2026).months for p in c.projects]
    assert len(months) == 24 and len(judged) == 10
    assert {word(project, "outcome") for _, project in judged} >= {"penalized", "rewarded"}
    for name, project in judged:
        month = months[project.project, name]
        assert month.closed
        assert (month.ceiling if month.HasField("ceiling") else -1) == project.ceiling
        for field in ("before", "after", "usage"):
            assert getattr(month, field) == getattr(project, field)
    for history, balance in zip(histories, site.ListBalances().balances, strict=True):
        assert [month.granted for month in history.months] == [12 * 10**9] + [0] * 11
        assert history.months[5].after == balance.balance and not history.months[5].closed
        assert history.months[6].ceiling > 0 and history.months[6].after == 0
        assert history.months[11].HasField("ceiling") and history.months[11].ceiling == 0
