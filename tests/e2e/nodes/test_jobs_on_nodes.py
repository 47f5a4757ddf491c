"""What jobs ask of nodes, where their starts are recorded, and that all of it is kept."""

import gzip
import json
import re

import pytest

from support.daemon import START
from support.rpc import assert_error
from support.rpc_api import word
from support.rpc_site import event, ids, query, submit

DAY = 86400


def add_machine(daemon):
    """c1 to c4 have 8 cores. g1 has 16 and four a100, and g2 has 16 and two each of t4 and v100."""
    for line in (
        "partition add batch",
        "node add c[1-2] --partition batch --cores 8 --feature amd",
        "node add c[3-4] --partition batch --cores 8 --feature intel,avx512",
        "node add g1 --partition batch --cores 16 --resource gpu:a100=4",
        "node add g2 --partition batch --cores 16 --resource gpu:t4=2,gpu:v100=2",
        "cluster change --resource license:matlab=2",
        "project add physics --recovery-rate 0",
        "user add ada --project physics",
    ):
        daemon.fsctl(line)


@pytest.fixture
def site(daemon, connect):
    add_machine(daemon)
    return connect(daemon)


def named(amounts):
    return [{"name": name, "amount": amount} for name, amount in amounts.items()]


def amounts_of(messages):
    return {item.name: item.amount for item in messages}


def job(job_id, cores=1, nodes=0, resources=None, partition="batch", **more):
    size = {"cores": cores, "nodes": nodes, "named": named(resources or {})}
    return submit(job_id, size=size, partition=partition, **more)


def start(job_id, nodes="", **header):
    return event("start", job_id, {"nodes": nodes}, **header)


def change(job_id, **details):
    return event("change", job_id, details)


def offers(site):
    """The cores that the plan gives each job on each node."""
    jobs = site.GetPlan(partition="batch").plan.jobs
    return {one.id: {placed.node: placed.size.cores for placed in one.placement} for one in jobs}


def last_run(site, job_id):
    return site.job(job_id).runs[-1]


def placement_of(site, job_id):
    return query(site.daemon, "SELECT placement FROM live_jobs WHERE id = ?", job_id)[0][0]


def submit_by_fsctl(site, line, *more, status=0):
    line = f"job submit --project physics --user ada --time 100 {line}"
    return site.daemon.fsctl(line, *more, status=status)


# Requests and plans


def test_the_plan_follows_what_each_job_asks(site):
    site.report(
        job("feature", 2, constraints={"features": ["sparc|intel", "avx512"]}),
        job("listed", 2, constraints={"nodes": "c[2,4]", "excluded_nodes": "c2"}),
        job("whole", 1, constraints={"exclusive": True}),
        job("typed", 3, resources={"gpu:v100|h100": 2, "license:matlab": 1}),
    )
    assert list(offers(site).values()) == [{"c3": 2}, {"c4": 2}, {"c1": 8}, {"g2": 3}]
    feature, listed, whole, typed = site.queue()
    assert feature.constraints.features == ["avx512", "sparc|intel"]
    assert (listed.constraints.nodes, listed.constraints.excluded_nodes) == ("c[2,4]", "c2")
    assert whole.constraints.exclusive and not typed.HasField("constraints")
    assert typed.size.gpus == 2
    assert amounts_of(typed.size.named) == {"gpu:v100|h100": 2, "license:matlab": 1}
    assert amounts_of(typed.placement[0].size.named) == {"gpu:v100": 2}
    assert amounts_of(typed.pooled) == {"license:matlab": 1}


def test_the_commands_take_and_show_all_of_it(site):
    flags = "--nodes 2 --feature amd|intel --exclusive --nodelist c[1-4] --exclude c1"
    submit_by_fsctl(site, f"1 --cores 4 --resource license:matlab {flags}")
    for command in ("plan", "queue"):
        assert " c[2-3]" in site.daemon.fsctl(command).stdout
    site.daemon.fsctl("job start 1 --on c[3-4]")
    shown = site.daemon.fsctl("job show 1").stdout
    lines = [" ".join(line.split()) for line in shown.splitlines()]
    expected = ["Resources: license:matlab=1", "Features: amd|intel", "Exclusive: yes"]
    assert {*expected, "Only on: c[1-4]", "Not on: c1"} <= set(lines)
    assert "c[3-4]" in lines[-1] and "c[3-4]" in site.daemon.fsctl("history").stdout

    site.daemon.fsctl("job change 1 --on c4")
    assert last_run(site, 1).nodes == "c4"
    site.daemon.fsctl("job change 1 --exclusive --no-exclusive", status=2)
    site.daemon.fsctl("job change 1 --no-exclusive --feature none --nodelist none --exclude none")
    site.daemon.fsctl("job change 1 --resource license:matlab=0")
    assert not site.job(1).HasField("constraints") and not site.job(1).size.named
    assert placement_of(site, "1") == "c4 cores=4"


def test_a_change_of_gpus_keeps_their_types_and_their_total_in_step(site):
    def after(**size):
        site.report(change(1, size=size))
        return site.job(1).size.gpus, amounts_of(site.job(1).size.named)

    site.report(job(1, resources={"gpu:a100": 4, "license:matlab": 1}))
    assert after(gpus=3) == (3, {"gpu:a100": 3, "license:matlab": 1})
    assert after(named=named({"license:matlab": 0})) == (3, {"gpu:a100": 3})
    assert after(named=named({"gpu:t4": 1, "gpu:v100": 1})) == (2, {"gpu:t4": 1, "gpu:v100": 1})
    assert_error(site.error_of(change(1, size={"gpus": 1})), "invalid_argument", "several types")
    assert after(gpus=3) == (3, {"gpu:t4": 1, "gpu:v100": 1})
    assert after(named=named({"gpu:t4": 0})) == (1, {})
    assert after(named=named({"gpu:t4": 1, "gpu:v100": 1}))[0] == 2
    assert after(gpus=0) == (0, {})


def test_bad_requests_are_refused_with_the_cause(site):
    site.add_partition("pool", 8)
    invalid, unknown, unsuited = "invalid_argument", "not_found", "failed_precondition"
    for request, code, phrase in (
        (dict(resources={"fpga": 1}), unknown, "it has gpu:a100, gpu:t4, gpu:v100, license:matlab"),
        (dict(resources={"gpu:h100|h200": 1}), unknown, "it has gpu:a100, gpu:t4, gpu:v100"),
        (dict(resources={"gpu:": 1}), invalid, "is not a resource"),
        (dict(resources={"gpu:a100": 10**13}), invalid, "from 0 to 10^12"),
        (dict(resources={"gpu:a100": -1}), invalid, "from 0 to 10^12"),
        (dict(resources={f"r{n}": 1 for n in range(300)}), invalid, "at most 256"),
        (dict(nodes=10**13), invalid, "from 0 to 10^12"),
        (dict(constraints={"features": ["a b"]}), invalid, "not a list of features"),
        (dict(constraints={"features": [""]}), invalid, "a feature is empty"),
        (dict(constraints={"nodes": "c[1-"}), invalid, "the nodes to use"),
        (dict(constraints={"excluded_nodes": "c[1-99999999999]"}), invalid, "the nodes to avoid"),
        (dict(constraints={"nodes": "c1," * 30000 + "c2"}), invalid, "65536 characters"),
        (dict(constraints={"nodes": "c[1-5]"}), unknown, "unknown node 'c5'"),
        (dict(constraints={"excluded_nodes": "x"}), unknown, "unknown node 'x'"),
        (dict(manager_wait={"reason": "x" * 257}), invalid, "256 bytes"),
        (dict(manager_wait={"reason": "x", "expected_start_time": -1}), invalid, "out of range"),
        (dict(manager_wait={"expected_start_time": START}), invalid, "needs a cause"),
        (dict(partition="pool", constraints={"features": ["amd"]}), unsuited, "is a pool"),
        (dict(partition="pool", constraints={"nodes": "c1"}), unsuited, "a list of nodes"),
        (dict(partition="pool", constraints={"exclusive": True}), unsuited, "whole nodes"),
    ):
        assert_error(site.error_of(job(1, **request)), code, phrase)
    assert site.history() == []

    site.report(job(1, constraints={"features": ["amd"]}))
    assert_error(site.error_of(change(1, partition="pool")), unsuited, "is a pool")
    assert_error(site.error_of(change(1, size={"named": named({"fpga": 1})})), unknown, "fpga")
    assert_error(site.error_of(change(1, nodes="c1")), unsuited, "has not started")


def test_what_a_manager_has_accepted_is_not_refused(site):
    site.add_partition("pool", 8)
    accepted = {"already_accepted": True}
    site.report(
        job("resource", resources={"fpga": 1}) | accepted,
        job("node", constraints={"nodes": "x1"}) | accepted,
        job("pool", partition="pool", constraints={"features": ["amd"], "exclusive": True}) | accepted,
        job("feature", constraints={"features": ["sparc"]}),
        change("resource", constraints={"features": ["amd"]}),
    )
    actions = {one.id: word(one, "action") for one in site.queue()}
    assert actions == {"resource": "blocked", "node": "blocked", "feature": "blocked", "pool": "start"}
    site.daemon.fsctl("node add x1 --partition batch --cores 2 --feature amd --resource fpga=1")
    assert offers(site) == {"resource": {"x1": 1}, "node": {"x1": 1}}


def test_a_managers_wait_blocks_a_job_and_does_not_count_as_waiting(site):
    site.daemon.fsctl("partition change batch --set order.max_wait=100")
    submit_by_fsctl(site, f"1 --cores 1 --expected-start {START + 500} --waits-for", "job 0")
    site.advance(200)
    site.restart(clock=START + 200)
    (queued,) = site.queue()
    assert (word(queued, "reason"), queued.overdue) == ("manager", False)
    assert "job 0" in queued.reason_text
    assert queued.manager_wait.expected_start_time == START + 500
    assert site.job(1).manager_wait == queued.manager_wait
    assert "Waits for:    job 0" in site.daemon.fsctl("job show 1").stdout
    assert "no change" not in site.daemon.fsctl("job change 1 --waits-for disk").stdout

    site.daemon.fsctl("job change 1 --waits-for none")
    site.advance(99)
    assert site.plan() == ["1:start"] and not site.queue()[0].overdue
    site.advance(1)
    assert site.queue()[0].overdue

    wait = change(1, manager_wait={"reason": "disk"})
    site.report(wait, start(1), wait, event("requeue", 1))
    assert site.plan() == ["1:start"]


def test_a_watch_pushes_when_only_a_placement_has_changed(site, connect):
    site.report(job(1))
    watcher = connect(site.daemon)
    watcher.send("WatchPlan", partition="batch")

    def next_node():
        return watcher.unpack("WatchPlan", watcher.receive()).plan.jobs[0].placement[0].node

    assert next_node() == "c1"
    site.ChangeNodes(edit={"names": "c1", "state": "NODE_STATE_DRAINING"})
    assert next_node() == "c2"


def test_the_queue_keeps_each_partitions_placements(site):
    site.daemon.fsctl("partition add other")
    site.daemon.fsctl("node add x1 --partition other --cores 2")
    site.report(job(1, 9), job(2, 2, partition="other"))
    assert [[placed.node for placed in one.placement] for one in site.queue()] == [["c1", "c2"], ["x1"]]


def test_a_plan_and_an_explanation_give_the_same_placement_whatever_the_names_length(site):
    names = ["x" * length for length in (1, 120, 127, 128)]
    site.daemon.fsctl(f"node add {','.join(names)} --partition batch --cores 2 --resource fpga=1")
    site.report(job(1, 4, resources={"fpga": 4}))
    planned = site.GetPlan().plan.jobs[0].placement
    assert [placed.node for placed in planned] == names
    assert site.GetExplanation(id="1").explanation.job.placement == planned


def test_very_large_placements_end_a_page_and_a_plan_names_only_so_many(site):
    site.daemon.fsctl("partition add big --set backfill.reservations=all")
    site.daemon.fsctl("node add n[000001-100000] --partition big --cores 1")
    site.report(*(job(n, 100_000, partition="big") for n in range(22)))

    def count_placements(method, **request):
        """Python would take long to unpack them."""
        site.send(method, partition="big", **request)
        return site.receive().body.count(b"n100000")

    assert count_placements("ListQueue", limit=2) == 1
    assert count_placements("GetPlan") == 1 + 20

    warning = b"given without their nodes"
    site.send("GetPlan", partition="big")
    assert warning in site.receive().body
    token, warned = "", []
    while token or not warned:
        site.send("ListQueue", partition="big", page_token=token)
        body = site.receive().body
        warned.append(warning in body)
        found = re.search(rb"\x2a[\x03-\x14]([0-9a-f]+-[0-9]+)$", body[-32:])
        token = found[1].decode() if found else ""
    assert warned == [False] * 21 + [True]


# Starts


def test_a_start_goes_where_the_plan_put_it_unless_it_names_nodes(site):
    site.report(job(1, 6), job(2, 6), job(3, 12, nodes=2), job(4, 3, resources={"gpu": 3}))
    assert offers(site)["2"] == {"c1": 2, "c2": 4}
    planned = site.queue(id="4")[0].placement
    results = site.report(start(2), start(3, "c[3-4]"), event("start", 4, {"placement": planned}))
    assert [result.warning for result in results] == [""] * 3
    assert placement_of(site, "2") == "c1 cores=2;c2 cores=4"
    assert placement_of(site, "3") == "c[3-4] cores=6"
    assert placement_of(site, "4") == "g1 cores=3,gpu=3,gpu:a100=3"
    held = last_run(site, 4).held
    assert (held.cores, held.gpus, held.nodes, amounts_of(held.named)) == (3, 3, 1, {"gpu:a100": 3})


def test_a_start_that_overfills_is_recorded_with_a_warning(site):
    site.daemon.fsctl("partition add other")
    site.daemon.fsctl("node add x1 --partition other --cores 2")
    site.ChangeNodes(edit={"names": "c2", "state": "NODE_STATE_DOWN"})
    site.report(*(job(n, 6) for n in range(5)), start(0, "c1"))
    for number, nodes, phrase in ((1, "c1", "more than"), (2, "c2", "down"), (3, "x1", "outside")):
        assert phrase in site.report(start(number, nodes))[0].warning
        assert last_run(site, number).nodes == nodes
    assert "unknown" in site.report(start(4, "c[3,9]", already_accepted=True))[0].warning
    assert last_run(site, 4).nodes == "c3"

    site.report(job("next", constraints={"nodes": "c1"}))
    assert site.plan(partition="batch") == ["next:reserved"]
    site.report(event("finish", 1))
    assert site.plan(partition="batch") == ["next:start"]
    site.report(job("huge", 1000))
    assert site.report(start("huge"))[0].warning and last_run(site, "huge").held.cores == 1000


def test_bad_starts_are_refused_and_change_nothing(site):
    site.report(job(1, 2))
    one = {"node": "c1", "size": {"cores": 1}}
    most = [{"node": name, "size": {"cores": 10**12}} for name in ("c1", "c2")]
    for details, code, phrase in (
        ({"nodes": "c[2-1]"}, "invalid_argument", "c[2-1]"),
        ({"nodes": "c[1-999999999]"}, "invalid_argument", "c[1-999999999]"),
        ({"nodes": "c[1-9]"}, "not_found", "unknown node 'c5'"),
        ({"nodes": "c1", "placement": [one]}, "invalid_argument", "give one"),
        ({"placement": [one, one]}, "invalid_argument", "'c1' twice"),
        ({"placement": [one | {"node": "c9"}]}, "not_found", "unknown node 'c9'"),
        ({"placement": [{"node": "c1"}]}, "invalid_argument", "say what the job takes"),
        ({"placement": [one | {"size": {"cores": -1}}]}, "invalid_argument", "node 'c1'"),
        ({"placement": most}, "invalid_argument", "the placement's total"),
    ):
        assert_error(site.error_of(event("start", 1, details)), code, phrase)
    assert site.state(1) == "pending"

    partly_known = {"placement": [one, one | {"node": "c9"}]}
    assert "unknown" in site.report(event("start", 1, partly_known, already_accepted=True))[0].warning


def test_a_host_list_may_be_longer_than_other_text(site):
    names = ",".join(f"x{n}y" for n in range(500))
    site.daemon.fsctl("node add x[0-499]y --partition batch --cores 1")
    submit_by_fsctl(site, f"1 --cores 500 --nodelist {names}")
    site.daemon.fsctl(f"job start 1 --on {names}")
    site.restart()
    assert last_run(site, 1).held.nodes == 500


def test_in_a_pool_a_start_holds_named_resources_but_no_nodes(site):
    site.daemon.fsctl("partition add pool --cores 8 --resource fpga=1")
    site.report(*(job(n, 2, resources={"fpga": 1}, partition="pool") for n in (1, 2)))
    assert "is a pool" in site.report(start(1, "c1"))[0].warning
    site.restart()
    run = last_run(site, 1)
    assert (run.nodes, run.held.cores, amounts_of(run.held.named)) == ("", 2, {"fpga": 1})
    assert site.plan(partition="pool") == ["2:reserved"]
    site.report(change(1, size={"named": named({"fpga": 0})}))
    assert site.plan(partition="pool") == ["2:start"]


@pytest.mark.parametrize("has_ended", [False, True])
@pytest.mark.parametrize("header", [{}, {"time": START}])
def test_a_repeated_start_on_other_nodes_moves_the_run_and_corrects_its_bill(site, has_ended, header):
    site.report(job(1, constraints={"exclusive": True}), start(1, "c1", **header))
    site.advance(10)
    if has_ended:
        site.report(event("finish", 1))
    stated = event("start", 1, {"placement": [{"node": "c1", "size": {"cores": 1}}]}, **header)
    repeats = site.report(start(1, "c1", **header), start(1, **header), stated)
    assert [result.changed for result in repeats] == [False] * 3
    assert last_run(site, 1).width == 8

    assert site.report(start(1, "g1", **header))[0].changed
    site.restart(clock=START + 10)
    assert (last_run(site, 1).nodes, last_run(site, 1).usage) == ("g1", 160)
    assert site.account("physics")[0] == (160 if has_ended else 1600)
    site.report(job(2, 8))
    assert offers(site) == {"2": {"c1": 8}}
    site.daemon.fsctl("verify")


@pytest.mark.parametrize("header", [{}, {"time": START}])
@pytest.mark.parametrize("details", [{"nodes": "g1"}, {"size": {"cores": 6}}])
@pytest.mark.parametrize("exclusive", [False, True])
def test_a_repeated_start_does_not_undo_a_change(site, header, details, exclusive):
    stated = event("start", 1, {"placement": [{"node": "c1", "size": {"cores": 2}}]}, **header)
    site.report(job(1, 2, constraints={"exclusive": exclusive}), stated)
    site.advance(10)
    site.report(change(1, **details))
    site.restart(clock=START + 10)
    for ending in ([], [event("finish", 1)]):
        site.report(*ending)
        before = last_run(site, 1)
        assert before.nodes == details.get("nodes", "c1")
        repeats = site.report(stated, start(1, "c1", **header))
        assert last_run(site, 1) == before
        assert [result.changed for result in repeats] == [False, False]


def test_a_start_names_the_nodes_of_a_run_that_was_resized_on_assumed_ones(site):
    site.report(job(1, 2), start(1), change(1, size={"cores": 4}), start(1, "c3"))
    assert last_run(site, 1).nodes == "c3"


def test_a_late_start_is_billed_for_its_nodes_and_holds_none(site):
    site.report(job(1, constraints={"exclusive": True}))
    site.advance(50)
    site.RemoveNodes(names="g1")
    site.report(event("cancel", 1, time=START + 20))
    site.report(start(1, "g1", time=START + 10))
    site.restart(clock=START + 50)
    assert not site.report(start(1, "g1", time=START + 10))[0].changed
    assert (last_run(site, 1).nodes, last_run(site, 1).usage) == ("g1", 160)


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (2, 0, 1), (2, 1, 0), (0, 2, 1)])
def test_changes_of_size_around_a_start_give_one_bill_in_any_order(site, order):
    site.report(job(1, 2))
    site.advance(50)
    facts = [
        event("change", 1, {"size": {"cores": 6}}, time=START + 10),
        start(1, "c[1-2]", time=START + 20),
        event("change", 1, {"size": {"cores": 4}}, time=START + 30),
    ]
    site.report(*(facts[i] for i in order))
    assert (last_run(site, 1).width, last_run(site, 1).held.cores) == (6, 4)


def test_a_running_job_is_resized_moved_suspended_and_requeued(site):
    site.report(job(1, 16), start(1, "c[1-2]"), job(2, 4, constraints={"nodes": "c[1-2]"}))
    assert site.plan() == ["2:reserved"]
    site.advance(10)
    site.report(change(1, size={"cores": 12}))
    assert offers(site) == {"2": {"c2": 4}} and site.plan() == ["2:start"]
    moves = site.report(change(1, nodes="c[2-3]"), change(1, nodes="c[2-3]"))
    assert [result.changed for result in moves] == [True, False]
    assert (last_run(site, 1).nodes, last_run(site, 1).width) == ("c[2-3]", 16)

    site.report(change(2, size={"cores": 16}), event("suspend", 1))
    assert site.plan() == ["2:start"]
    site.report(event("resume", 1))
    assert site.plan() == ["2:reserved"]
    site.report(event("requeue", 1), start(1, "g1"))
    assert [run.nodes for run in site.job(1).runs] == ["c[2-3]", "g1"]
    assert site.plan() == ["2:start"]


# What is kept


def report_busy_machine(site):
    site.report(
        job("ended", 4, nodes=2, constraints={"features": ["intel"], "excluded_nodes": "g1"}),
        start("ended"),
        job("types", 4, resources={"gpu": 3, "license:matlab": 2}),
        start("types", "g2"),
        job("whole", 2, nodes=2, constraints={"exclusive": True, "nodes": "c[1-4]"}),
        start("whole"),
        job("paused", 9, resources={"gpu:a100": 4}),
        start("paused"),
        event("suspend", "paused"),
        job("waits", manager_wait={"reason": "a dependency"}),
        job("licence", resources={"license:matlab": 1}),
        job("last", resources={"gpu:v100": 1}),
    )
    site.advance(10)
    site.report(event("finish", "ended"))


def readings(site):
    return site.history(), site.queue(), site.ListNodes()


def test_placements_survive_a_kill(site):
    report_busy_machine(site)
    before = readings(site)
    assert {one.id: one.runs[0].nodes for one in before[0] if one.runs} == {
        "ended": "c[3-4]",
        "types": "g2",
        "whole": "c[1-2]",
        "paused": "g1",
    }
    site.restart(clock=START + 10)
    assert readings(site) == before
    assert site.plan() == ["licence:reserved", "last:backfill"]
    assert query(site.daemon, "SELECT node_list, held_resources, placement FROM runs") == [
        ("c[3-4]", "cores=4,nodes=2", "c[3-4] cores=2")
    ]
    assert query(site.daemon, "SELECT features, excluded_nodes FROM recent_runs") == [("intel", "g1")]
    assert query(site.daemon, "SELECT resources, node_list FROM jobs WHERE id = 'types'") == [
        ("license:matlab=2", "g2")
    ]


def test_placements_survive_a_takeover(etcd, new_group):
    group = new_group(etcd).create("a", "b")
    add_machine(group["a"])
    with group.connect("a") as site:
        report_busy_machine(site)
        before = readings(site)
    group.await_equal_contents()
    group["a"].kill()
    assert group.await_leader() == "b"
    group.read("b", "GetStatus")
    with group.connect("b") as site:
        assert readings(site) == before
        site.report(start("last"))
        assert placement_of(site, "last") == "g2 cores=1,gpu=1,gpu:v100=1"
    group.assert_none_diverged()


@pytest.mark.parametrize(
    "column, text", [("placement", "c9 cores=1"), ("placement", "c1 cores"), ("resources", "=")]
)
def test_a_damaged_row_stops_the_start_up(site, column, text):
    site.report(job(1), start(1))
    site.daemon.stop()
    query(site.daemon, f"UPDATE live_jobs SET {column} = ?", text)
    assert not site.daemon.try_to_start()
    site.daemon.process = None
    assert column in site.daemon.log()


def test_an_archive_has_the_nodes_and_a_plain_jobs_line_has_nothing_of_them(site, tmp_path):
    site.add_partition("pool", 8)
    site.report(job(1, 2, nodes=2, constraints={"features": ["amd"]}), job(2, partition="pool"))
    site.report(start(1), start(2), event("finish", 1), event("finish", 2))
    site.advance(40 * DAY)
    path = tmp_path / "old.jsonl.gz"
    assert site.daemon.fsctl(f"archive --before {START + DAY}", path).stdout == "Archived 2 jobs\n"
    placed, plain = map(json.loads, gzip.decompress(path.read_bytes()).splitlines()[1:])
    assert (placed["features"], placed["settlements"][0]["node_list"]) == ("amd", "c[1-2]")
    assert not {"features", "resources", "exclusive", "placement"} & {*plain, *plain["settlements"][0]}
    assert ids(site.history()) == []


def test_a_list_of_far_more_names_than_nodes_is_refused(site):
    site.ReportEvents(events=[job("1")])
    lists = ["q[1-1000000]", ",".join(["c[1-4]"] * 300)]
    events = [job("2", constraints={"nodes": names}) for names in lists]
    events += [start("1", names) for names in lists]
    for result in site.ReportEvents(events=events * 500).results:
        assert "far more names than there are nodes" in result.error.message


@pytest.mark.parametrize(
    "names, known",
    [
        ("c[2-999999]", "c[2-4],c10,c123"),
        ("c[01-9999]", "c01,c10,c123"),
        ("c[1-99][0-99],g1", "c10,c123,g1"),
        ("q[1,5-99999],C[1,3],c", "C1"),
        ("r[1-999]n[2,4-999]x", "r7n2x"),
    ],
)
def test_an_accepted_list_of_far_more_names_means_its_known_nodes(site, names, known):
    site.daemon.fsctl("node add c01,c10,c123,C1,r7n[2-3]x,r7n2 --partition batch --cores 8")
    accepted = {"already_accepted": True}
    events = [job("1", cores=8), start("1", names, **accepted)]
    assert "unknown" in site.ReportEvents(events=events).results[1].warning
    used = [node.names for node in site.ListNodes(each=True).groups if node.use != "idle"]
    assert used == [node.names for node in site.ListNodes(names=known, each=True).groups]
