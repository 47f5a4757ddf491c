"""What the views show of nodes, types and licences."""

import pytest

from page.driving import TOO_WIDE, look_at_every_view
from page.sites import HOUR

SITE = """
partition add cpu
partition add gpu
partition add urgent --tier 1
node add c[1-2] --partition cpu,urgent --cores 8 --memory 32G
node add c[3-4] --partition cpu --cores 8 --memory 32G --feature amd
node add a1 --partition gpu --cores 8 --memory 64G --resource gpu:a100=4
node add v[1-2] --partition gpu --cores 8 --memory 64G --resource gpu:v100=2
node drain v2 --reason Fan
cluster change --resource license:matlab=3
project add physics
user add ada --project physics
"""
JOBS = {
    "spread": "cpu --cores 20 --memory 40G --resource license:matlab=1",
    "training": "gpu --cores 2 --resource gpu:a100=3",
    "next": "gpu --cores 2 --resource gpu:a100=2",
    "rush": "urgent --cores 2 --nodes 2 --exclusive",
}


@pytest.fixture
def machine(empty):
    fsctl = empty.daemon.fsctl
    for line in SITE.strip().splitlines():
        fsctl(line)
    for name, request in JOBS.items():
        fsctl(f"job submit {name} --project physics --user ada --time 4h --partition {request}")
    fsctl("job start spread --on c[1-3]")
    fsctl("job start training")
    empty.advance(HOUR)
    return empty


def check_machine(page):
    gpu = page.facts("[data-key=gpu]")
    assert (gpu["gpu:a100 in use"], gpu["gpu:v100 in use"]) == ("3 of 4", "0 of 4")
    assert page.facts("[data-key=cpu]")["GiB in use"] == "40 of 128"
    assert page.facts()["license:matlab in use"] == "1 of 3"

    # It runs no job, but the job of another partition fills its nodes.
    urgent = page.facts("[data-key=urgent]")
    assert (urgent["Cores in use"], urgent["Running"]) == ("16 of 16", "0")
    assert len(page.browser.find_all("[data-key=urgent] .chart-plot .chart-running")) == 1
    [planned] = page.table("Reserved and booked in cpu")
    assert [planned[key] for key in ("Planned", "Partition", "On")] == ["rush", "urgent", "c[1-2]"]

    nodes = {row["Names"]: row for row in page.table("Nodes")}
    assert {names: row["State"] for names, row in nodes.items()} == {
        "c[1-2]": "allocated", "c3": "mixed", "c4": "idle", "a1": "mixed", "v1": "idle", "v2": "drained",
    }
    assert (nodes["a1"]["Each has"], nodes["a1"]["GPUs in use"]) == ("8 cores, 64G, gpu:a100=4", "3 of 4")
    assert (nodes["c3"]["Features"], nodes["v2"]["Reason"]) == ("amd", "Fan")


def check_queue(page):
    [job] = page.table("The queue of gpu")
    assert (job["Resources"], job["Action"], job["On"]) == ("gpu:a100=2", "reserved", "a1")


def check_job(page):
    facts = page.facts(".details")
    assert (facts["Planned on"], facts["Whole nodes"]) == ("c1, c2", "yes")
    page.go("job", id="spread")
    facts = page.facts(".details")
    assert (facts["On"], facts["Resources"]) == ("c[1-3]", "license:matlab=1")


def check_me(page):
    assert page.browser.run(TOO_WIDE) == []
    running = {row["Job"]: row["On"] for row in page.table("Running jobs")}
    assert running == {"spread": "c[1-3]", "training": "a1"}
    slots = [row for row in page.table("Slots") if row["Partition"] == "cpu"]
    assert {("8", "1"), ("12", "any")} <= {(row["Cores"], row["Nodes"]) for row in slots}


def test_the_views_show_resources_types_and_nodes(machine, visit):
    page = visit(machine, "ada")
    checks = {"machine": check_machine, "queue": check_queue, "job": check_job, "me": check_me}
    for view in look_at_every_view(page, "nodes", job={"id": "rush"}):
        if view in checks:
            checks[view](page)


def test_long_lists_of_nodes_are_cut(site, visit):
    fsctl = site.daemon.fsctl
    fsctl("partition add wide")
    fsctl("node add n[001-400] --partition wide --cores 1")
    for number in range(1, 23):
        fsctl(f"node change n{number:03} --weight {number}")
    fsctl("node down " + ",".join(f"n{number}" for number in range(100, 200, 2)))
    for name in ("first", "second"):
        fsctl(f"job submit {name} --project physics --user ada --partition wide --cores 300 --time 1h")
    fsctl("job start first")

    page = visit(site, "ada")
    assert len(page.table("Nodes")) == 20 and "Not listed: 380 nodes." in page.text()
    assert page.column("Reserved and booked in wide", "On") == ["300 nodes"]
    page.go("machine", partition="wide")
    [down] = [row for row in page.table("Nodes") if row["State"] == "down"]
    assert down["Nodes"] == "50" and down["Names"].startswith("n[100,102,") and down["Names"].endswith(",…")
    page.go("queue")
    assert page.column("The queue of wide", "On")[0].endswith(" and 297 more")


def test_a_chart_names_the_nodes_of_bookings_but_not_of_hidden_jobs(machine, visit):
    machine.daemon.fsctl("booking add --partition gpu --on v[1-2] --end 2026-07-02")
    machine.daemon.config.write_text("[access]\nprivacy = true")
    machine.reload()
    page = visit(machine, "bo")
    planned = page.table("Reserved and booked in gpu")
    assert [(row["Kind"], row["On"]) for row in planned] == [("reserved", ""), ("booking", "v[1-2]")]
