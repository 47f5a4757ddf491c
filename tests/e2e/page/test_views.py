"""What each view shows, beside what fsctl and the API say."""

import re

import pytest

from page.driving import look_at_every_view
from page.sites import DAY, HOUR, build_crowded, build_ordinary
from support.daemon import START
from support.network import grant
from support.rpc_api import word
from support.rpc_site import event, ids, setting, started, submit

TREE = "The share tree"
MARKUP = "<img src=x onerror=alert(1)>&amp;\"'</a>#?&=%41+\u05d0\u05d1"


@pytest.fixture
def centre(empty):
    build_ordinary(empty)
    grant(empty, "reader", "u102")
    return empty


def fsctl_row(site, command, first):
    """The cells of the row that begins with `first`."""
    lines = site.daemon.fsctl(command).stdout.splitlines()
    return next(line.split() for line in lines if line.split()[:1] == [first])


def test_an_empty_site_says_what_it_lacks(empty, visit):
    page = visit(empty, "ada", expecting=["GetJob"])
    titles = [page.text(".nothing h2") for _ in look_at_every_view(page, "empty", job={"id": "1"})]
    assert titles == [
        "There are no partitions yet",
        "The queue is empty",
        "There is no partition yet; add one first.",
        "There are no projects yet",
        "No awards for 2026 to show",
        "You are in no project that can run jobs",
    ]


def test_an_idle_site_has_every_view_too(site, visit):
    site.report(*started("old"), event("finish", "old"))
    page = visit(site, "ada")
    page.browser.emulate((320, 600))
    assert not page.browser.scrolls_sideways()
    texts = {view: page.text() for view in look_at_every_view(page, "idle", job={"id": "old"})}
    assert "Nothing runs, or is planned for the next 1d." in texts["machine"]
    assert "finished" in texts["job"]
    assert "Nothing was used" in texts["shares"] and "Every value has been full" in texts["shares"]
    assert page.table("Slots")[0]["Cores"] == "8"


def test_an_ordinary_centre_is_shown_with_the_figures_of_fsctl(centre, visit):
    page, job = visit(centre, "u102"), centre.queue()[14]
    checks = {"machine": check_machine, "queue": check_queue, "job": check_job,
              "shares": check_shares, "balances": check_balances, "me": check_me}
    tree = {"open": ["physics", "lattice"]}
    for view in look_at_every_view(page, "ordinary", job={"id": job.id}, shares=tree):
        checks[view](page, centre, job)


def check_machine(page, site, _):
    for partition in site.ListPartitions().partitions:
        card = f"[data-key={partition.name}]"
        facts = page.facts(card)
        assert facts["Cores in use"] == f"{partition.in_use.cores:,} of {partition.capacity.cores:,}"
        assert facts["Pending"] == str(partition.pending_jobs)
        blocks = site.GetTimeline(partition=partition.name).blocks
        for kind in ("running", "backfilled", "reserved", "booking"):
            bands = sum(len(block.bands) for block in blocks if word(block, "kind") == kind)
            assert len(page.browser.find_all(f"{card} .chart-plot .chart-{kind}")) == bands > 0
    booking = page.table("Reserved and booked in compute")[-1]
    assert (booking["Reason"], booking["Starts"]) == ("Network upgrade", "in 1d6h")


def check_queue(page, site, job):
    assert page.column("The queue of gpu", "Job") == ids(site.queue(partition="gpu"))
    rows = page.table("The queue of compute")
    assert [row["Job"] for row in rows] == ids(site.queue(partition="compute", limit=20))
    line = " ".join(fsctl_row(site, "queue --partition compute", job.id))
    for heading in ("Project", "User", "Cores", "Limit", "Action", "Forecast", "Range", "Reason"):
        assert f" {rows[14][heading].replace('–', '-')} " in f"{line} " and rows[14][heading]


def check_job(page, site, job):
    explanation = site.GetExplanation(id=job.id).explanation
    assert page.browser.texts(".sentences li") == explanation.sentences
    assert page.facts()["Place"] == f"15 of {explanation.pending_jobs}"
    assert sum(map(int, page.column("The jobs ahead, by cause", "Jobs"))) == 14


def check_shares(page, site, _):
    rows = {row["Project/user"]: row for row in page.table(TREE)}
    assert list(rows)[:2] == ["physics", "lattice"] and {"u101", "plasma"} < set(rows)
    for node in site.GetShareHistory().nodes:
        row = rows[node.project]
        assert row["Entitled"] == f"{node.target_share:.2%}"
        assert row["Delivered"] == f"{node.delivered_share:.2%}"
        assert [row["Rank"], row["Value"], row["Full in"]] == fsctl_row(site, "shares", node.project)[1:4]
    assert len(page.browser.find_all("[data-key=values] .chart-series")) == 5
    assert len(page.browser.find_all("[data-key=daily] .chart-series")) == 5


def check_balances(page, site, _):
    for project in ("chemistry", "lattice"):
        card = f"[data-key={project}]"
        facts = page.facts(card)
        allocation, used, balance = fsctl_row(site, "balance", project)[1:4]
        assert (facts["Allocation"], facts["Used"], facts["Balance"]) == (allocation, used, balance)
        outlook = [facts["To keep"], facts["To earn"], *page.text(f"{card} .badge").split()]
        assert outlook == fsctl_row(site, "jeopardy forecast", project)[4:]
        drawn = page.text(f"{card} .chart > .visually-hidden")
        assert f"ending at {float(balance.replace(',', '')):,.0f} core-hours." in drawn
        assert "At its pace: between" in drawn and "Ceiling at the month's end: between 0" in drawn


def check_me(page, site, _):
    overview = site.GetOverview(user="u102")
    assert page.column("Pending jobs", "Job") == ids(overview.pending) != []
    assert page.table("Projects")[0]["Balance"] == fsctl_row(site, "balance", "lattice")[3]
    slots = site.ListSlots(user="u102").slots
    assert page.column("Slots", "Cores") == [f"{slot.size.cores:,}" for slot in slots]


def test_a_user_is_told_no_false_end_and_what_is_used_up(site, visit):
    site.ChangePartition(name="batch", edit={"capacity": {"gpus": 1}})
    site.report(*started("late", size={"cores": 1, "gpus": 1}), *started("paused", limit=HOUR))
    site.report(event("suspend", "paused"))
    site.advance(200)
    page = visit(site, "ada")
    page.go("me")
    ends = {row["Job"]: row["Ends"] for row in page.table("Running jobs")}
    assert ends == {"late": "past its limit", "paused": ""}
    assert page.column("Slots", "GPUs") == ["0"]


def test_a_crowded_site_is_shown_a_part_at_a_time(empty, visit):
    build_crowded(empty, projects=120, users=1200, pending=1500)
    grant(empty, "reader", "u1")
    empty.advance(1)
    last = empty.queue(with_forecast=True)[-1]
    page = visit(empty, "u1")
    for _ in look_at_every_view(page, "crowded", job={"id": last.id}):
        assert page.browser.run("return document.querySelectorAll('*').length") < 3000

    page.go("queue")
    assert "50 of 1,500 pending jobs" in page.text()
    page.follow("Show more")
    assert len(page.table("The queue of batch")) == 250
    page.browser.find("input").send_keys(last.id)
    page.wait_for_column("The queue of batch", "Place", ["1,500"])

    page.go("shares")
    assert "70 more have used less" in page.text()
    page.browser.find("input").send_keys("P119")
    page.wait_for_column(TREE, "Project/user", ["p119"])

    page.go("balances")
    page.follow("Next")
    assert page.browser.texts("h2") == sorted(f"p{n}" for n in range(120))[12:24]
    page.browser.find("input").send_keys("p119")
    page.browser.wait_for(lambda: page.browser.texts("h2") == ["p119"])


def test_names_are_text_whatever_they_contain(empty, visit):
    part, project, user, job = (f"{kind}{MARKUP}".ljust(120, "W") for kind in "apuj")
    empty.add_partition(part, 8, cluster=MARKUP)
    empty.add_partition("other", 8)
    empty.AddProject(name=project, allocation=1000 * HOUR)
    empty.AddUser(name=user, project=project)
    owner = {"project": project, "user": user, "partition": part}
    jobs = [submit(name, cores=6, limit=HOUR) for name in (MARKUP, job)]
    for one in jobs:
        one["submit"] |= owner
    empty.report(*jobs, event("start", MARKUP), cluster=MARKUP)
    empty.AddBooking(partition=part, project=project, reason=MARKUP, end_time=START + 4 * HOUR,
                     start_time=START + 3 * HOUR)
    empty.advance(60)
    page = visit(empty, user)
    for view in look_at_every_view(page, "markup", job={"id": job, "cluster": MARKUP}):
        assert (project if view != "machine" else part) in page.text()
        assert page.browser.find_all("main img") == []

    page.go("queue", search=MARKUP)
    page.browser.find("tbody a").click()
    page.wait_for_heading(f"Job {job}")
    assert page.browser.driver.title == f"Job {job} · fairshared"
    page.follow(project)
    assert page.column(TREE, "Project/user") == [user]


def test_privacy_leaves_out_the_jobs_and_projects_of_others(site, visit):
    site.daemon.config.write_text("[access]\nprivacy = true")
    site.reload()
    for project in ("physics", "biology"):
        site.AddEntry(kind="ENTRY_KIND_AWARD", project=project, amount=1000 * HOUR)
    site.report(*started("secret1", "biology/bo", 6, HOUR), submit("secret2", "biology/bo", 8, HOUR))
    site.report(submit("mine", "physics/ada", 2, DAY, priority=0), event("hold", "mine"))
    page = visit(site, "ada", expecting=["GetJob", "GetShareHistory"])
    assert len(page.browser.find_all(".chart-plot .chart-block")) == 2
    for view in look_at_every_view(page, "private", job={"id": "mine"}):
        assert not re.search(r"secret|biology|\bbo\b", page.browser.driver.page_source), view
        assert view == "machine" or "physics" in page.text()
    page.go("job", id="secret2")
    assert page.text("h1") == "Cannot show this" and "biology" not in page.text()
    page.go("shares", project="biology")
    assert "is private" in page.text()


def test_advice_is_set_apart_and_the_job_in_the_way_can_be_opened(site, visit):
    site.report(*started("running", cores=6, limit=HOUR), submit("wide", "biology/bo", 8, HOUR))
    site.report(submit("long", cores=2, limit=DAY))
    page = visit(site, "ada")
    page.go("job", id="long")
    [advice] = page.browser.texts("[data-key=advice] li")
    assert advice.startswith("It would start now with a time limit of at most 1h.")
    page.follow("Open job wide")
    assert page.text(".heading .badge") == "reserved"
    page.go("queue", search="running")
    page.follow("look up job running")
    assert page.facts()["Time run"] == "0s of 1h"


def test_domains_policies_and_cores_that_are_down(site, visit):
    site.AddDomain(name="east", settings=[setting("allocation.time_zone", "Asia/Tokyo")])
    edit = {"capacity": {"cores": 8}, "available": {"cores": 6}}
    edit["settings"] = [setting("order.policy", "relative")]
    site.AddPartition(name="far", domain="east", edit=edit)
    site.report(*started("there", partition="far", limit=HOUR))
    site.advance(60)
    page = visit(site, "ada")
    assert page.browser.texts("[data-key=far] .chart-legend li") == ["Running", "Unavailable"]
    page.go("job", id="there")
    page.follow("physics")
    assert "Ranked by relative" in page.text() and "Asia/Tokyo" in page.text()
    assert page.table(TREE)[0]["F"] == "0.000000"
    page.follow("default")
    assert page.table(TREE)[0]["Full in"] == "full"


def test_mine_shows_only_the_callers_jobs_even_to_one_in_no_project(site, visit):
    site.report(submit("own"), submit("other", "biology/bo"))
    page = visit(site, "ada", expecting=["ListQueue"])
    page.go("queue")
    page.follow("Mine")
    assert page.column("The queue of batch", "Job") == ["own"]
    page = visit(site, "visitor")
    page.go("queue")
    page.follow("Mine")
    assert page.text(".nothing h2") == "No pending job to show"


def test_a_wrong_address_is_explained(site, visit):
    page = visit(site, "ada", expecting=["GetShareHistory"])
    page.go("nowhere")
    assert "There is no such view" in page.text()
    page.go("shares", project="physic")
    assert "physics" in page.text(".nothing h2")
    page.go("machine", partition="gone")
    assert "There is no such partition" in page.text()
    for view, choice in (("machine", "hours"), ("queue", "rows"), ("shares", "days")):
        for number in ("-1", "1e99", "0.5", "x"):
            page.go(view, **{choice: number})
            assert page.text("h1").lower() == view
