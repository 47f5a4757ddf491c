"""Bills, limits, imports and reports with nodes and named resources."""

import itertools

import pytest

from support.daemon import START
from support.rpc_site import query

HOUR = 3600
DAY = 24 * HOUR


@pytest.fixture
def site(daemon, connect):
    """Two nodes without GPUs, one with four a100, and one with two v100."""
    for line in (
        "partition add main",
        "node add c[1-2] --partition main --cores 8 --memory 32G",
        "node add a1 --partition main --cores 16 --memory 64G --resource gpu:a100=4",
        "node add v1 --partition main --cores 24 --memory 96G --resource gpu:v100=6",
        "cluster change --resource license:matlab=2",
        "project add physics --recovery-rate 0",
        "user add ada --project physics",
    ):
        daemon.fsctl(line)
    return connect(daemon)


def submit(site, job_id, options):
    site.daemon.fsctl(f"job submit {job_id} --project physics --user ada --time 1h {options}")


def start(site, job_id, options, on=""):
    submit(site, job_id, options)
    site.daemon.fsctl(f"job start {job_id}" + (f" --on {on}" if on else ""))


def widths(site):
    sql = """SELECT id, runs.width + runs.width_millionths / 1e6 FROM runs
        JOIN ended_jobs ON serial = job"""
    return dict(query(site.daemon, sql))


def billed(site, options, on=""):
    job_id = str(len(widths(site)))
    start(site, job_id, options, on)
    site.advance(10)
    site.daemon.fsctl(f"job finish {job_id}")
    return widths(site)[job_id]


def counted_at(site, options):
    """The width at which such a job counts while it waits. One is left in the queue, so that what
    the daemon keeps about it must follow later changes."""
    job_id = f"p{len(site.queue())}"
    submit(site, job_id, f"{options} --held")
    line = f"job submit --dry-run --user ada --time 1h --held {options}"
    return int(site.daemon.json(line)["charge"]) / HOUR


def resource_hours(site, options=""):
    report = site.daemon.json(f"report --resources {options}")
    return {each["name"]: int(each["amount"]) / HOUR for each in report["resource_seconds"]}


def words(site, line):
    return " ".join(site.daemon.fsctl(line).stdout.split())


def queue(site):
    return {job["id"]: job for job in site.daemon.json("queue")["jobs"]}


def test_a_run_pays_for_its_largest_part_of_each_node(site):
    assert billed(site, "--cores 2 --memory 1G", "c1") == 2
    assert billed(site, "--cores 1 --memory 16G", "c1") == 4
    assert billed(site, "--cores 1 --gpus 1", "a1") == 4
    assert billed(site, "--cores 2 --memory 20G --gpus 2 --nodes 2", "a1,v1") == 8
    assert billed(site, "--cores 1 --exclusive", "a1") == 16
    assert billed(site, "--cores 1 --gpus 1 --billing-rate 3", "a1") == 3


def test_weights_go_by_the_types_and_the_nodes_that_a_run_got(site):
    weights = "--weight gpu:a100=10,gpu:v100=4,license=1/2"
    site.daemon.fsctl(f"partition change main --core-weight 1 --gpu-weight 1 {weights}")
    assert billed(site, "--cores 2 --gpus 2", "a1") == 2 + 2 + 20
    assert billed(site, "--cores 2 --gpus 2 --resource license:matlab=1", "v1") == 2 + 2 + 8 + 0.5
    assert billed(site, "--cores 3 --gpus 3 --nodes 2", "a1,v1") == 3 + 3 + 20 + 4
    assert billed(site, "--cores 1 --exclusive", "a1") == 16 + 4 + 40
    assert billed(site, "--cores 1 --resource gpu:a100=1", "v1") == 1 + 1 + 4
    site.daemon.fsctl("partition change main --node-weight 100")
    assert billed(site, "--cores 2", "c[1-2]") == 202
    site.daemon.fsctl("partition change main --node-weight 0 --combine-weights max")
    assert billed(site, "--cores 2 --gpus 2", "a1") == 20


def test_a_pool_bills_types_too(daemon, connect):
    daemon.add_small_site()
    daemon.fsctl("partition change batch --resource gpu:a100=1,gpu:t4=2")
    daemon.fsctl("partition change batch --weight gpu:a100=9,gpu:t4=2")
    site = connect(daemon)
    assert counted_at(site, "--cores 1 --gpus 2") == 11
    assert billed(site, "--cores 1 --resource gpu:t4=2") == 4
    assert daemon.json("verify")["differences"] == []


def test_a_pending_job_counts_at_the_most_that_it_can_cost(site):
    site.daemon.fsctl("node add big --partition main --cores 32 --memory 32G")
    assert counted_at(site, "--cores 1 --memory 8G") == 8
    assert counted_at(site, "--cores 1 --memory 8G --exclude big") == 2
    assert counted_at(site, "--cores 9 --exclusive --nodelist c[1-2]") == 16
    assert counted_at(site, "--cores 1 --exclusive") == 32
    assert counted_at(site, "--cores 13 --resource gpu:a100=2") == 13
    # Of five GPUs with seven cores each node's part is rounded up, but there are only two nodes.
    site.daemon.fsctl("node add t[1-2] --partition main --cores 8 --resource gpu:t4=8")
    assert counted_at(site, "--cores 7 --resource gpu:t4=5") == 8
    site.daemon.fsctl("node remove t[1-2]")
    assert counted_at(site, "--cores 1 --memory 8G --billing-rate 5") == 5
    site.daemon.fsctl("node remove big")
    assert counted_at(site, "--cores 1 --memory 8G") == 2
    site.daemon.fsctl("partition change main --weight gpu:a100=10,gpu:v100=4")
    assert counted_at(site, "--cores 1 --memory 8G") == 0
    assert counted_at(site, "--cores 5 --gpus 5") == 44
    assert counted_at(site, "--cores 1 --resource gpu:v100=1 --exclusive") == 24
    site.daemon.fsctl("partition change main --combine-weights max")
    assert counted_at(site, "--cores 5 --gpus 5") == 40


def test_the_smallest_job_is_found_again_when_nodes_change(site):
    site.daemon.fsctl("partition change main --set backfill.order=smallest")
    start(site, "full", "--cores 8", "c2")
    submit(site, "head", "--cores 8 --nodelist c2")
    submit(site, "memory", "--cores 1 --nodes 1 --memory 8G")
    submit(site, "cores", "--cores 4")
    assert list(queue(site)) == ["head", "memory", "cores"]
    site.daemon.fsctl("node add big --partition main --cores 32 --memory 32G")
    assert list(queue(site)) == ["head", "cores", "memory"]


def test_a_shared_node_counts_once_in_its_domain(site):
    def capacity():
        return site.daemon.json("domain list")["domains"][0]["width"]

    before = capacity()
    site.daemon.fsctl("partition add debug")
    site.daemon.fsctl("node change c[1-2] --partition main,debug")
    assert capacity() == before == "56"
    site.daemon.fsctl("partition change debug --core-weight 2")
    assert capacity() == "72"


def past_run(job_id, since=START - 2 * HOUR, seconds=HOUR, named=(), nodes="", **size):
    size["named"] = [{"name": name, "amount": amount} for name, amount in dict(named).items()]
    times = dict(submit_time=since - 100, start_time=since, end_time=since + seconds)
    more = dict(run_time=seconds, size=size, outcome="OUTCOME_FINISHED", nodes=nodes)
    return dict(id=job_id, project="physics", user="ada", **times, **more)


@pytest.mark.parametrize("weights", ["", "--core-weight 1 --weight gpu:v100=4,license=7"])
def test_a_placed_run_has_one_bill_in_any_order(site, weights):
    if weights:
        site.daemon.fsctl(f"partition change main {weights}")
    site.advance(3 * HOUR)
    header = f"--submit-time {START} --run 1 --at"
    reports = [
        f"job change {{}} --gpus 3 {header} {START + 10}",
        f"job change {{}} --resource license:matlab=1 {header} {START + 20}",
        f"job start {{}} --on v1 {header} {START + 100}",
        f"job finish {{}} {header} {START + 100 + HOUR}",
        None,
    ]
    orders = [each for each in itertools.permutations(range(5)) if each.index(2) < each.index(3)]
    for job_id, order in enumerate(orders):
        submit(site, job_id, f"--cores 2 --gpus 1 --submit-time {START}")
        for line in (reports[position] for position in order):
            if line is None:
                site.ImportHistory(runs=[past_run(str(job_id), START + 100, cores=2, gpus=3)])
            else:
                site.daemon.fsctl(line.format(job_id))
    expected = 2 + 12 + 7 if weights else 12
    assert [orders[int(job)] for job, width in widths(site).items() if width != expected] == []
    hours = resource_hours(site)
    assert (hours["gpu:v100"], hours["license:matlab"]) == (3 * len(orders), len(orders))
    assert site.daemon.json("verify")["differences"] == []


def test_a_past_run_is_billed_on_its_nodes_or_else_on_the_commonest_kind_that_holds_it(site):
    site.daemon.fsctl("node add old --partition main --cores 64 --memory 64G")
    site.daemon.fsctl("node remove old")
    runs = [
        past_run("named", nodes="v1", cores=1, gpus=3),
        past_run("removed", nodes="old", cores=1, memory_mib=8192),
        past_run("unnamed", cores=1, memory_mib=8192),
        past_run("wide", cores=20, named={"gpu": 5}),
        past_run("typed", cores=1, named={"gpu:a100": 2}),
        past_run("unknown-node", nodes="v1,x[1-4]", cores=1, gpus=1),
        past_run("bad-list", nodes="v[", cores=3),
        past_run("unknown-resource", cores=1, named={"gpu:k80": 1, "fpga": 2}),
        past_run("too-large", cores=3, memory_mib=10**7),
    ]
    assert site.ImportHistory(runs=runs).runs == len(runs)
    assert widths(site) == {
        **{"named": 12, "removed": 8, "unnamed": 2, "wide": 20, "typed": 8},
        **{"unknown-node": 4, "bad-list": 3, "unknown-resource": 4, "too-large": 3},
    }
    hours = resource_hours(site, "--from 2026-01")
    assert (hours["gpu:v100"], hours["gpu:k80"], hours["fpga"]) == (3, 1, 2)
    assert site.ImportHistory(runs=runs).corrected_runs == 0
    assert site.daemon.json("verify")["differences"] == []


def test_a_rare_kind_does_not_set_the_bill_of_past_runs_without_nodes(site):
    site.daemon.fsctl("node add rare --partition main --cores 128 --resource gpu:a10=1")
    site.daemon.fsctl("node add v2 --partition main --cores 24 --memory 96G --resource gpu:v100=6")
    site.ImportHistory(runs=[past_run("1", cores=1, gpus=1)])
    assert widths(site) == {"1": 4}


def test_a_file_of_only_cores_is_refused_where_types_are_billed(site):
    site.daemon.fsctl("partition change main --core-weight 1 --weight gpu:a100=10")
    runs = [past_run("1", cores=1) | {"only_cores": True}]
    site.assert_refuses("ImportHistory", "failed_precondition", "gpu:a100", runs=runs)


def test_an_import_corrects_assumed_nodes_and_an_undo_puts_them_back(site):
    start(site, "1", "--cores 1 --gpus 1")
    site.advance(HOUR)
    site.daemon.fsctl("job finish 1")
    site.daemon.fsctl("node change v1 --cores 48")
    before = resource_hours(site)
    done = site.ImportHistory(runs=[past_run("1", START, nodes="v1", cores=1, gpus=1)])
    assert (done.corrected_runs, widths(site)) == (1, {"1": 8})
    assert resource_hours(site) == {"cores": 1, "gpu": 1, "gpu:v100": 1, "nodes": 1}
    site.daemon.fsctl(f"import undo {done.import_id}")
    assert (widths(site), resource_hours(site)) == ({"1": 4}, before)
    assert site.daemon.json("verify")["differences"] == []


def test_hours_of_resources_are_split_by_month_and_outlive_an_archive(site, tmp_path):
    site.advance(31 * DAY - HOUR)
    start(site, "1", "--cores 2 --memory 4G --gpus 2 --resource license:matlab=1", "a1")
    site.advance(3 * HOUR)
    whole = {"cores": 6, "gpu": 6, "gpu:a100": 6, "license:matlab": 3, "memory": 12288, "nodes": 3}
    assert resource_hours(site) == whole
    site.daemon.fsctl("job finish 1")
    site.advance(40 * DAY)
    site.daemon.fsctl(f"archive --before {START + 35 * DAY}", tmp_path / "old.jsonl.gz")
    assert widths(site) == {}
    assert resource_hours(site) == whole
    assert resource_hours(site, "--from 2026-08-01 --to 2026-08-02")["gpu:a100"] == 4
    assert site.daemon.fsctl("report --resources --by month --csv").stdout.splitlines()[:2] == [
        "month,core_hours,hours_of_cores,hours_of_gpu,hours_of_gpu:a100,hours_of_license:matlab,"
        "hours_of_memory-GiB,hours_of_nodes",
        "2026-07,8.0000,2.0000,2.0000,2.0000,1.0000,4.0000,1.0000",
    ]
    assert "gpu:a100 6.00; license:matlab 3.00" in words(site, "report --resources")
    assert site.daemon.json("report")["resource_seconds"] == []
    assert site.daemon.json("verify")["differences"] == []
    query(site.daemon, "UPDATE monthly_usage SET resource_seconds = '{}' WHERE month = '2026-07'")
    assert "monthly_usage: the seconds of cores" in site.daemon.fsctl("verify", status=1).stdout


def test_a_job_takes_another_type_when_its_user_is_at_the_limit_of_one(site):
    site.daemon.fsctl("limit set --user ada --resource gpu:a100=2,gpu:v100=2")
    start(site, "0", "--cores 1 --gpus 1", "a1")
    for job_id in "1234":
        submit(site, job_id, "--cores 1 --gpus 1")
    submit(site, "5", "--cores 1 --resource gpu:a100=1")
    plan = site.daemon.json("plan")["plan"]["jobs"]
    assert [job["placement"][0]["node"] for job in plan] == ["a1", "v1", "v1"]
    site.restart()
    assert queue(site)["4"]["action"] == "ACTION_BLOCKED"
    assert queue(site)["5"]["reason_text"] == "gpu:a100: 2 of 2 used (limit of user ada)"
    assert "limit of 2 gpu:a100 at a time" in words(site, "explain 5")
    listed = site.daemon.fsctl("limit list").stdout.splitlines()
    assert listed[1].split() == ["ada", "resource=gpu:a100", "2", "1"]
    site.daemon.fsctl("limit set --user ada --clear resource=gpu:a100")
    assert {job["action"] for job in queue(site).values()} == {"ACTION_START", "ACTION_RESERVED"}


def test_limits_count_what_a_job_holds(site):
    options = "--job-resource gpu:a100=0,cores=7 --resource memory=10G,license=1"
    site.daemon.fsctl(f"limit set --project physics {options}")
    submit(site, "typed", "--cores 1 --resource gpu:a100=1")
    submit(site, "whole", "--cores 1 --exclusive")
    submit(site, "rounded", "--cores 7 --nodes 2 --memory 8G --resource license:matlab=1")
    submit(site, "memory", "--cores 1 --memory 4G")
    submit(site, "licence", "--cores 1 --resource license:matlab=1")
    submit(site, "untyped", "--cores 1 --gpus 1")
    reasons = {job_id: job["reason_text"].split(" (")[0] for job_id, job in queue(site).items()}
    assert reasons == {
        "typed": "gpu:a100 per job: 1 is over 0",
        "whole": "job-cores: 8 is over 7",
        "rounded": "",
        "memory": "memory: 8G of 10G used",
        "licence": "license: 1 of 1 used",
        "untyped": "",
    }
    assert "would give it 8 cores" in words(site, "explain whole")
    site.daemon.fsctl("limit set --project physics --clear all")
    assert site.daemon.json("limit list")["limits"] == []


def test_bad_limits_are_refused(site):
    for options, cause in (
        ("--resource gpu:a10=1", "no node, pool or cluster has 'gpu:a10'"),
        ("--resource gpu:a100|v100=1", "alternatives"),
        ("--job-resource cores:fast=1", "is not a resource"),
        ("--resource gpu:a100=1000000000001", "10^12"),
        ("--clear cores=gpu", "no named resource"),
    ):
        assert cause in site.daemon.fsctl(f"limit set --user ada {options}", status=1).stderr
    assert site.daemon.json("limit list")["limits"] == []
