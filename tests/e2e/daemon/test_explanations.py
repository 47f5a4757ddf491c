"""Why a job waits, what a new one would cost, and what could start now."""

import pytest

from support.daemon import MAXIMUM, START
from support.rpc_api import word
from support.rpc_site import event, ids, setting, started, submit

HOUR = 3600
DAY = 24 * HOUR


@pytest.fixture
def site(site):
    """6 of 8 cores are taken for an hour. bo's job for all of them is reserved, and ada's waits."""
    site.set_rate("physics", "2")
    site.report(*started("runs", cores=6, limit=HOUR))
    site.report(submit("mine", cores=2, limit=2 * HOUR), submit("wide", "biology/bo", 8, HOUR))
    return site


def explain(site, job_id="mine"):
    return site.GetExplanation(id=job_id).explanation


def text_of(explanation):
    return " ".join(explanation.sentences)


def leads_of(explanation):
    return [(word(lead, "key"), lead.jobs) for lead in explanation.leads]


def follow(site, advice, job_id="mine"):
    site.report(event("change", job_id, advice.change))
    if advice.release:
        site.report(event("release", job_id))
    assert {f"{job_id}:start", f"{job_id}:backfill"} & set(
        site.plan(partition=site.job(job_id).partition)
    )


def set_policy(site, **settings):
    edits = [setting(key.replace("_", ".", 1), value) for key, value in settings.items()]
    site.ChangePartition(edit={"settings": edits})


def test_it_names_the_rival_the_obstacle_and_the_remedy(site):
    found = explain(site)
    assert (found.job.position, found.pending_jobs, found.policy) == (2, 2, "recovery")
    (lead,) = found.leads
    assert (lead.rival.project, lead.rival.value) == ("biology", MAXIMUM)
    assert (lead.own.project, lead.own.value) == ("physics", site.nodes()["physics"].value)
    assert (lead.margin, lead.turn_time) == (6 * HOUR, START + 3 * HOUR)
    assert (found.obstacle.id, found.obstacle_time, found.free.cores) == ("wide", START + HOUR, 2)
    for phrase in ("number 2 of 2", "job wide (bo of biology", "6.00 core-hours", "gap in 3h"):
        assert phrase in text_of(found)
    (advice,) = found.advice
    assert (advice.change.time_limit, advice.charge) == (HOUR, 2 * HOUR)
    follow(site, advice)


@pytest.mark.parametrize(
    "settings, key, phrase",
    [
        ({"order_policy": "relative"}, "share", "biology is entitled to 50% and has had 0%"),
        ({"order_policy": "absolute"}, "share", "once biology has started 6.00 core-hours"),
        ({"order_policy": "llv"}, "net_lost_value", "This job's net lost value is"),
        ({"backfill_enabled": "false"}, "value", "backfill is off, so it may not pass job wide"),
        ({"order_max_wait": "1d"}, "value", "If it still waits in 1d"),
    ],
)
def test_each_policy_is_explained(site, settings, key, phrase):
    set_policy(site, **settings)
    found = explain(site)
    assert leads_of(found) == [(key, 1)]
    assert phrase in text_of(found)
    if "backfill_enabled" in settings:
        assert not found.advice
    else:
        follow(site, found.advice[0])


def test_under_fifo_only_submission_counts(site):
    set_policy(site, order_policy="fifo")
    assert leads_of(explain(site, "wide")) == [("submission", 1)]
    assert "1 job is ahead because it was submitted earlier." in text_of(explain(site, "wide"))


def test_what_comes_before_the_policy_is_named(site):
    site.report(submit("urgent", cores=8))
    site.ExpediteJob(id="urgent", reason="a deadline")
    site.AddEntry(kind="ENTRY_KIND_AWARD", project="physics", amount=1)
    site.advance(1)
    found = explain(site)
    assert leads_of(found) == [("expedited", 1), ("allocation", 1)]
    assert "allocation is used up" in text_of(found)


def test_three_rivals_are_named_and_the_rest_counted(site):
    for number in range(1, 6):
        site.AddProject(name=f"p{number}")
        site.AddUser(name="u", project=f"p{number}")
        site.report(*(submit(f"{number}-{n}", f"p{number}/u", 8) for n in range(number)))
    site.report(submit("held", "biology/bo", held=True))
    found = explain(site)
    assert [(lead.rival.project, lead.jobs) for lead in found.leads] == [
        ("p5", 5), ("p4", 4), ("p3", 3), ("", 4)
    ]  # fmt: skip
    assert (found.blocked_ahead, found.job.position) == (1, 18)
    assert "4 more jobs are ahead" in text_of(found)


def test_a_limit_is_named_with_its_numbers(site):
    site.SetLimits(scope={"user": "ada"}, most={"cores": 7})
    found = explain(site)
    assert "the limit of 7 cores at a time for user ada, with 6 in use. It must" in text_of(found)
    assert "with at most 1 core and a time limit of at most 1h" in text_of(found)
    follow(site, found.advice[0])


@pytest.mark.parametrize(
    "most, phrase",
    [
        ({"cores": 1}, "1 core at a time for user ada, since it asks for 2 cores"),
        ({"running_jobs": 0}, "0 running jobs at a time"),
        ({"job_cores": 1}, "1 core per job"),
        ({"job_time": 600}, "10m per job for user ada, since it asks for 2h"),
    ],
)
def test_a_limit_that_no_wait_can_meet_says_so(site, most, phrase):
    site.SetLimits(scope={"user": "ada"}, most=most)
    text = text_of(explain(site))
    assert phrase in text and "it will never start" in text and "expected" not in text


def test_a_reason_that_is_a_sentence_gets_one_full_stop(site):
    site.SetLimits(scope={"user": "ada"}, suspended=True, reason="Unpaid.")
    assert "user ada is suspended: Unpaid. Only an administrator" in text_of(explain(site))


def test_memory_that_is_not_counted_is_not_what_a_job_lacks(site):
    site.ChangePartition(edit={"capacity": {"nodes": 2}})
    site.report(*started("node", size={"cores": 1, "nodes": 2}))
    site.report(event("change", "mine", {"size": {"cores": 1, "memory_mib": 64, "nodes": 1}}))
    assert "It needs 1 node, but the partition has none left" in text_of(explain(site))


def test_max_wait_is_mentioned_only_if_it_would_pass_somebody(site):
    set_policy(site, order_max_wait="1d")
    site.AddClass(name="high", edit={"tier": 1})
    site.report(event("change", "wide", {"job_class": "high"}))
    found = explain(site)
    assert leads_of(found) == [("tier", 1)] and "If it still waits" not in text_of(found)


def test_a_rival_below_a_membership_is_given_no_figures(site):
    """A path that ends early goes on as one that lacks nothing, whatever its user's value."""
    site.AddProject(name="optics", parent="biology")
    site.AddUser(name="oz", project="optics")
    for project, user in (("biology", "bo"), ("optics", "oz")):
        site.AddUsage(project=project, user=user, amount=HOUR)
    site.ChangeProject(name="optics", account={"recovery_rate": "0"})
    site.report(submit("deep", "optics/oz", 8))
    (lead,) = explain(site, "deep").leads
    assert word(lead, "key") == "value" and not lead.HasField("rival")


def test_a_tiny_share_has_no_exponent(site):
    set_policy(site, order_policy="relative")
    site.ChangeProject(name="physics", account={"shares": 1})
    site.ChangeProject(name="biology", account={"shares": 10**7})
    assert "physics is entitled to under 0.001% and has had 100%" in text_of(explain(site))


def test_a_margin_is_advised_for_any_gap_and_for_no_fixed_limit(site):
    site.report(event("change", "mine", {"size": {"cores": 3}}))
    assert "a time limit of at most 1h. That gap shrinks" in text_of(explain(site))
    site.report(event("cancel", "wide"), event("change", "mine", {"size": {"cores": 2}}))
    site.ChangePartition(edit={"max_time": HOUR})
    assert text_of(explain(site)).endswith("with a time limit of at most 1h.")


def test_a_job_in_another_cluster_is_pointed_to(site):
    site.add_partition("far", 2, cluster="west")
    site.report(submit("there"), cluster="west")
    site.assert_refuses("GetExplanation", "not_found", "is in cluster 'west'", id="there")


def test_a_hold_and_a_date_are_part_of_the_advice(site):
    site.report(event("hold", "mine"), event("change", "mine", {"not_before": START + DAY}))
    found = explain(site)
    assert "It is held" in text_of(found) and not found.job.HasField("forecast")
    assert "1h, its not-before time cleared and its hold released" in text_of(found)
    follow(site, found.advice[0])


def test_a_booking_is_named(site):
    site.report(event("cancel", "wide"))
    site.AddBooking(start_time=START + 600, end_time=START + DAY, reason="repairs")
    found = explain(site)
    assert "could run into downtime, which begins in 10m, at 2026" in text_of(found)
    assert (found.advice[0].change.time_limit, found.advice[0].shrinks) == (600, True)
    site.advance(600)
    assert "does not fit beside downtime, which ends in 23h50m" in text_of(explain(site))


def test_of_several_bookings_the_one_in_the_way_is_named(site):
    site.report(event("cancel", "wide"), event("finish", "runs"))
    site.AddBooking(end_time=START + DAY, project="biology", size={"cores": 1})
    site.AddBooking(start_time=START + 600, end_time=START + DAY, size={"cores": 6})
    for _ in ("before it begins", "once it has begun"):
        found = explain(site)
        assert found.booking.id == 2 and found.job.reason_text.startswith("booking 2")
        site.advance(600)


def test_another_partition_or_an_open_class_may_help(site):
    site.add_partition("idle", 2)
    site.add_partition("far", 2, cluster="west")
    site.AddClass(name="high", edit={"tier": 1, "charge_factor": "3"})
    site.AddClass(name="closed", edit={"tier": 2, "access": {"users": ["bo"]}})
    found = site.GetExplanation(id="mine", cluster="default").explanation
    moves = [(it.change.partition, it.change.job_class, it.charge) for it in found.advice[1:]]
    assert moves == [("idle", "", 4 * HOUR), ("", "high", 12 * HOUR)]
    assert "in class high, for a charge of 12.00 core-hours" in text_of(found)


def test_a_priority_may_put_a_job_before_its_owners_others(site):
    site.report(event("cancel", "wide"), submit("first", cores=8, priority=200))
    advice = explain(site).advice[-1]
    assert advice.change.priority == 200
    follow(site, advice)


def test_a_full_machine_leaves_no_advice(site):
    site.report(*started("more", cores=2, limit=HOUR))
    found = explain(site)
    assert not found.advice and not site.ListSlots().slots
    assert "has none left for it" in text_of(found) and "No shorter" in text_of(found)


def test_a_job_that_does_not_wait_says_so(site):
    assert "and is running" in text_of(explain(site, "runs"))
    site.report(event("cancel", "mine"))
    assert "it was cancelled at" in text_of(explain(site))
    assert word(explain(site), "state") == "cancelled"
    site.assert_refuses("GetExplanation", "not_found", "no job 'absent'", id="absent")


def test_questions_change_nothing(site):
    before = site.GetStatus(), site.queue(), site.nodes(), site.history()
    explain(site)
    site.ListSlots(user="ada")
    site.GetPreview(submit=submit("x", cores=8)["submit"])
    assert (site.GetStatus(), site.queue(), site.nodes(), site.history()) == before


def test_a_preview_is_what_then_happens(site):
    site.AddEntry(kind="ENTRY_KIND_AWARD", project="biology", amount=100 * HOUR)
    balance = site.ListBalances().balances[0]
    job = submit("new", "biology/bo", 1, 7 * HOUR)
    preview = site.GetPreview(submit=job["submit"])
    assert (preview.charge, preview.balance, preview.balance_after) == (7 * HOUR, balance, 93 * HOUR)
    assert [(it.rank, it.siblings) for it in preview.ranks_before] == [(1, 2), (1, 1)]

    site.report(job)
    real = explain(site, "new")
    real.job.id = ""
    assert (preview.explanation.job, preview.explanation.leads) == (real.job, real.leads)
    site.report(event("start", "new"))
    after, node = preview.ranks_after[0], site.nodes()["biology"]
    assert (after.rank, after.standing.value) == (node.rank, node.value) == (2, MAXIMUM - 7 * HOUR)


def test_a_preview_is_refused_as_the_job_would_be(site):
    site.SetLimits(scope={"user": "ada"}, most={"submitted_jobs": 2})
    for job in (submit(1), submit(2, "physics/bo"), submit(3, "biology/bo", value="nonsense")):
        assert site.exchange("GetPreview", submit=job["submit"]).error == site.error_of(job)
    site.assert_refuses("GetPreview", "not_found", "not a member of any project")
    site.AddUser(name="bo", project="physics")
    both = {"user": "bo", "size": {"cores": 1}}
    site.assert_refuses("GetPreview", "invalid_argument", "2 projects", submit=both)


def test_slots_follow_the_users_place_and_limits(site):
    def slots(**request):
        return [(it.project, it.size.cores, it.time_limit) for it in site.ListSlots(**request).slots]

    assert slots() == [("", 2, HOUR)]
    site.report(event("change", "wide", {"size": {"cores": 7}}))
    site.ChangePartition(edit={"max_time": DAY})
    assert slots(user="ada") == [("physics", 2, HOUR), ("physics", 1, DAY)]
    site.SetLimits(scope={"user": "ada"}, most={"job_cores": 1})
    assert slots(user="ada") == [("physics", 1, DAY)]
    site.SetLimits(scope={"user": "ada"}, most={"running_jobs": 1})
    assert slots(user="ada") == []
    assert "running-jobs: 1 of 1" in site.ListSlots(user="ada").warnings[0]
    site.assert_refuses("ListSlots", "not_found", "not a member", user="ada", project="biology")


def test_slots_of_a_user_in_many_projects_take_bounded_work(site):
    site.ImportAwards(rows=[{"project": f"p{number}", "users": ["ada"]} for number in range(201)])
    site.report(*(submit(number, "biology/bo", 8) for number in range(20_000)))
    found = site.ListSlots(user="ada")
    assert found.incomplete and "name a project" in found.warnings[0]
    assert 100 < len({slot.project for slot in found.slots}) < 202
    one = site.ListSlots(user="ada", project="physics")
    assert one.slots and not one.incomplete


def test_an_overview_agrees_with_the_other_methods(site):
    site.AddEntry(kind="ENTRY_KIND_AWARD", project="physics", amount=10**9)
    site.report(*(submit(number, cores=8) for number in range(9)))
    site.advance(HOUR // 2)
    overview = site.GetOverview(user="ada")
    (project,) = overview.projects
    assert project.balance == site.ListBalances().balances[0]
    assert project.jeopardy == site.GetJeopardyForecast().projects[0]
    assert [rank.rank for rank in project.ranks] == [site.nodes()["physics"].rank, 1]
    assert (overview.running_jobs, ids(overview.running), overview.pending_jobs) == (1, ["runs"], 10)
    assert list(overview.pending) == site.queue(user="ada", limit=5, with_forecast=True)


def test_the_queue_is_searched_by_id_user_and_project(site):
    for text, found in (("MIN", ["mine"]), ("bo", ["wide"]), ("i", ["wide", "mine"]), ("%", [])):
        assert ids(site.queue(search=text)) == found
