"""Describing nodes, partitions of nodes, named resources and bookings of them."""

import json

import pytest

from support.daemon import START
from support.group import metrics_of
from support.rpc_site import query

END = "--end 2026-07-02"


def describe(daemon):
    """Four plain nodes, and two with GPUs that are in both partitions."""
    for line in (
        "partition add cpu",
        "partition add gpu --tier 2",
        "node add c[1-4] --partition cpu --cores 8 --memory 16G --feature amd --feature ib,avx",
        "node add g[1-2] --partition gpu,cpu --cores 8 --memory 32G --resource gpu:a100=4",
        "project add physics",
        "project add biology",
        "user add ada --project physics",
    ):
        daemon.fsctl(line)
    return daemon


@pytest.fixture
def nodes(daemon):
    return describe(daemon)


def submit(daemon, job_id, options, partition="cpu", start=None):
    daemon.fsctl(
        f"job submit {job_id} --project physics --user ada --time 1h --partition {partition} {options}"
    )
    if start is not None:
        daemon.fsctl(f"job start {job_id} {start}")


def refusal(daemon, line, *more, status=1):
    return daemon.fsctl(line, *more, status=status).stderr


def groups(daemon, options=""):
    return {group["names"]: group for group in daemon.json(f"node list {options}")["groups"]}


def states(daemon):
    rows = [line.split() for line in daemon.fsctl("node list").stdout.splitlines()[1:]]
    return {row[-1]: row[2] for row in rows}


def named(resources):
    return {item["name"]: int(item["amount"]) for item in resources["named"]}


def partition(daemon, name):
    return next(it for it in daemon.json("partition list")["partitions"] if it["name"] == name)


def actions(daemon):
    jobs = daemon.json("queue")["jobs"]
    return {job["id"]: job["action"].removeprefix("ACTION_").lower() for job in jobs}


def planned_nodes(daemon, job_id, name="cpu"):
    jobs = daemon.json(f"plan --partition {name}")["plan"]["jobs"]
    job = next(job for job in jobs if job["id"] == job_id)
    return [placed["node"] for placed in job["placement"]]


def readings(daemon):
    lines = ("node list", "partition list", "cluster list", "booking list", "queue")
    return [daemon.fsctl(line).stdout for line in lines]


def test_like_nodes_share_a_line(nodes):
    submit(nodes, 1, "--cores 8", start="--on c1")
    submit(nodes, 2, "--cores 2 --resource gpu:a100=1", start="--on g2")
    nodes.fsctl("node drain c[1,3] --reason fans")
    nodes.fsctl("node down c4")
    assert states(nodes) == {
        "c1": "draining", "c2": "idle", "c3": "drained", "c4": "down", "g1": "idle", "g2": "mixed"
    }
    assert named(groups(nodes)["g2"]["in_use"]) == {"gpu:a100": 1}
    assert groups(nodes)["c3"]["reason"] == "fans"
    assert "3 up, 2 draining, 1 down" in nodes.fsctl("status").stdout

    assert "Changed 3 nodes" in nodes.fsctl("node resume c[1-4]").stdout
    assert "Nothing changed" in nodes.fsctl("node resume c[1-4]").stdout
    assert states(nodes) == {"c1": "allocated", "c[2-4]": "idle", "g1": "idle", "g2": "mixed"}
    group = groups(nodes)["c[2-4]"]
    assert (group["features"], group["reason"]) == (["amd", "avx", "ib"], "")
    assert list(groups(nodes, "--partition gpu")) == ["g1", "g2"]
    assert list(groups(nodes, "c[3-4],c2 --each")) == ["c2", "c3", "c4"]


def test_a_change_keeps_what_it_does_not_name(nodes):
    nodes.fsctl("node change c4,g1 --resource fpga=2 --weight -3")
    nodes.fsctl("node change g2 --resource gpu:h100=2 --feature new --partition gpu")
    after = groups(nodes)
    assert named(after["g1"]["capacity"]) == {"fpga": 2, "gpu:a100": 4}
    assert (after["c4"]["weight"], after["c4"]["capacity"]["memory_mib"]) == ("-3", "16384")
    assert named(after["g2"]["capacity"]) == {"gpu:h100": 2}
    assert (after["g2"]["capacity"]["gpus"], after["g2"]["partitions"]) == ("2", ["gpu"])
    assert named(partition(nodes, "cpu")["capacity"]) == {"fpga": 4, "gpu:a100": 4}

    nodes.fsctl("node change g1 --resource gpu:a100=0,fpga=0")
    nodes.fsctl("node change g2 --gpus 0 --feature none")
    for group in groups(nodes, "g[1-2]").values():
        assert (group["capacity"]["gpus"], group["capacity"]["named"]) == ("0", [])
        assert group["features"] == []


def test_jobs_are_blocked_and_freed_as_nodes_come_and_go(nodes):
    submit(nodes, 1, "--cores 16 --nodes 1")
    submit(nodes, 2, "--cores 1 --resource gpu:a100=8", partition="gpu")
    assert actions(nodes) == {"1": "blocked", "2": "start"}
    nodes.fsctl("node add big --partition cpu --cores 16")
    nodes.fsctl("node drain g1")
    assert actions(nodes) == {"1": "start", "2": "blocked"}
    assert planned_nodes(nodes, "1") == ["big"]
    nodes.fsctl("node remove big")
    nodes.fsctl("node resume g1")
    assert actions(nodes) == {"1": "blocked", "2": "start"}
    nodes.fsctl("node add big --partition cpu --cores 32")
    assert planned_nodes(nodes, "1") == ["big"]


def test_only_a_node_whose_jobs_hold_too_much_is_warned_of(nodes):
    submit(nodes, 1, "--cores 32", start="--on c[1-4]")
    assert nodes.fsctl("node drain c[1-4]").stderr == ""
    assert "still run on node 'c2'" in nodes.fsctl("node down c2").stderr
    assert nodes.json("status")["warnings"] == []
    assert "'c3' hold more" in nodes.fsctl("node change c[3-4] --cores 4").stderr
    (warning,) = nodes.json("status")["warnings"]
    assert "'cpu' has 2 nodes whose jobs hold more" in warning
    assert nodes.json("queue")["warnings"] == [warning]
    nodes.fsctl("job finish 1")
    assert nodes.json("status")["warnings"] == []


REFUSED = {
    "node add c[4-6] --partition cpu --cores 8": "'c4' already exists",
    "node add x[3-1] --partition cpu --cores 8": "3-1",
    "node add x[1-2000000] --partition cpu --cores 8": "x[1-2000000]",
    "node add x --partition cpu --cores 0": "cores must be from 1",
    "node add x --cores 8": "name one of: cpu, gpu, pool",
    "node add x --partition cpu,cpus --cores 8": "unknown partition 'cpus'",
    "node add x --partition pool --cores 8": "changing its cores to 0",
    "node add x --partition cpu,far --cores 8": "is of cluster 'west'",
    "node add x --partition cpu --cores 8 --resource gpu:a|b=1": "alternatives",
    "node add x --partition cpu --cores 8 --resource nodes=2": "a node is one node",
    "node add x --partition cpu --cores 8 --resource license:other=2": "belongs to all of cluster",
    "node add x --partition cpu --cores 8 --feature a|b": "a|b",
    "node change c[1-5] --cores 2": "unknown node 'c5'",
    "node change c1,g1 --gpus 2": "node 'g1': the types add up to 4",
    "node drain c1 --reason " + "x" * 257: "at most 256",
    "node remove c[1-2]": "cannot remove node 'c2': jobs run on it",
    "node list c[1-999999]": "far more names than there are nodes",
    "node list c[1": "not closed",
    "node list c9": "unknown node 'c9'",
    "cluster change --resource gpu:t4=1": "give it to nodes or to a pool",
    "cluster change --resource fpga:x=1": "partition 'pool' has that resource",
    "cluster change --resource license=1": "may mean the same thing",
    "partition add more --cores 0": "for a set of nodes, leave the cores out",
    "partition add more --gpus 4": "give cores for a pool",
    "partition add more --cores 4 --resource license=1": "belongs to all of cluster",
    "partition change cpu --cores 8": "remove them to make it a pool",
    "partition change cpu --available-cores 8": "is a set of nodes",
    "partition change pool --weight a:b:c=1": "not a resource",
    "partition move gpu --cluster west": "its nodes belong to cluster 'default'",
    f"booking add {END} --partition gpu --on c1": "'c1' is not in partition 'gpu'",
    f"booking add {END} --partition cpu --on c9": "unknown node 'c9'",
    f"booking add {END} --partition pool --on c1": "is a pool",
    f"booking add {END} --partition cpu --resource gpu:a100=9": "the partition has 8",
    f"booking add {END} --partition cpu --cores 9 --nodes 1": "no room",
    f"booking add {END} --partition cpu --feature amd": "no resources",
}


def test_a_refused_command_says_why_and_changes_nothing(nodes):
    nodes.fsctl("partition add pool --cores 8 --resource fpga=2")
    nodes.fsctl("partition add far --cluster west")
    nodes.fsctl("cluster change --resource license:matlab=2")
    submit(nodes, 1, "--cores 1", start="--on c2")
    before = readings(nodes)
    for line, words in REFUSED.items():
        assert words in refusal(nodes, line), line
    assert "--resource" in refusal(nodes, "node change c1 --resource fpga=many", status=2)
    assert "has no weight" in refusal(nodes, "partition change cpu --weight fpga", status=2)
    assert readings(nodes) == before


def test_a_pool_becomes_a_set_of_nodes_and_back(site):
    submit(site, 1, "--cores 2", partition="batch", start="")
    submit(site, 2, "--cores 6 --nodes 1", partition="batch")
    site.fsctl(f"booking add {END} --cores 1")
    assert "1 running job" in refusal(site, "partition change --cores 0")
    site.fsctl("job finish 1")
    assert "booking 1" in refusal(site, "partition change --cores 0")
    site.fsctl("booking remove 1")
    site.fsctl("partition change --cores 0")
    assert actions(site) == {"2": "blocked"}
    site.fsctl("node add a --cores 4")
    site.fsctl("node add b --cores 6")
    assert planned_nodes(site, "2", "batch") == ["b"]
    site.fsctl("node remove a,b")
    site.fsctl("partition change --cores 6")
    assert actions(site) == {"2": "start"}
    assert not partition(site, "batch")["has_nodes"]


def test_a_pools_types_and_a_clusters_licences_bind_waiting_jobs(site):
    site.fsctl("partition change --gpus 4")
    site.fsctl("cluster change --resource license:matlab=1 --resource license:ansys=3")
    submit(site, 1, "--cores 1 --gpus 4 --resource license:matlab", partition="batch")
    submit(site, 2, "--cores 1 --resource license:matlab=2", partition="batch")
    assert actions(site) == {"1": "start", "2": "blocked"}
    site.fsctl("partition change --resource gpu:t4=2,gpu:v100=2")
    site.fsctl("cluster change --resource license:matlab=3")
    assert actions(site) == {"1": "start", "2": "start"}
    site.fsctl("job start 1")
    assert "license:ansys=0/3 license:matlab=1/3" in site.fsctl("cluster list").stdout
    assert "gpu:t4=2/2 gpu:v100=2/2" in site.fsctl("partition list").stdout
    warning = site.fsctl("partition change --resource gpu:t4=1,gpu:v100=3").stderr
    assert "2 of 'gpu:t4' in use but only 1" in warning
    site.fsctl("cluster change --resource license:matlab=0")
    assert actions(site) == {"2": "blocked"}


def test_a_removed_partition_takes_only_its_own_nodes_along(nodes):
    nodes.fsctl("cluster change --resource license:matlab=2")
    nodes.fsctl(f"booking add {END} --partition cpu --on c1,g1")
    submit(nodes, 1, "--cores 1", partition="gpu", start="--on c1")
    assert "node 'c1': jobs run on it" in refusal(nodes, "partition remove cpu")
    nodes.fsctl("job finish 1")
    submit(nodes, 2, "--cores 16", partition="gpu")
    nodes.fsctl("partition remove cpu")
    assert groups(nodes).keys() == {"g[1-2]"} and groups(nodes)["g[1-2]"]["partitions"] == ["gpu"]
    assert actions(nodes) == {"2": "start"}

    nodes.fsctl("job cancel 2")
    nodes.fsctl("partition remove gpu")
    nodes.fsctl("partition add cpu --cluster west")
    nodes.fsctl("partition add gpu --cluster default")
    nodes.fsctl("node add c1 --partition cpu --cores 2")
    nodes.kill()
    nodes.start()
    assert [(it["names"], it["cluster"]) for it in groups(nodes).values()] == [("c1", "west")]
    assert nodes.json("booking list")["bookings"] == []
    assert [it["resources"] for it in nodes.json("cluster list")["clusters"]] == [[], []]


def test_a_resource_manager_describes_all_nodes_at_once(nodes, connect):
    site = connect(nodes)

    def counts(*edits):
        reply = site.SetNodes(nodes=edits, remove_others=True)
        return reply.added, reply.changed, reply.unchanged, reply.removed

    def plain(names, cores=8):
        return {"names": names, "capacity": {"cores": cores}, "partitions": ["cpu"]}

    submit(nodes, 1, "--cores 1", start="--on g1")
    nodes.fsctl("node drain c1 --reason fans")
    assert counts(plain("c[1-3]"), plain("c5", 4)) == (1, 4, 0, 2)
    assert counts(plain("c[1-3]"), plain("c5", 4)) == (0, 0, 5, 0)
    assert states(nodes) == {"c1": "drained", "c[2-3]": "idle", "g1": "down", "c5": "idle"}
    assert groups(nodes)["c[2-3]"]["features"] == []
    assert counts(plain("c[1-3],g1"), plain("c5", 4)) == (0, 1, 4, 0)
    assert states(nodes)["g1"] == "mixed"

    before = readings(nodes)
    for edits, words in (
        ([plain("x[1-3]"), plain("x3")], "'x3' is described twice"),
        ([plain("x1"), {"names": "c1"}], "needs cores"),
        ([plain("x1") | {"state": 9}], "not a state"),
        ([plain("")], "no nodes are named"),
    ):
        site.assert_refuses("SetNodes", "invalid_argument", words, nodes=edits)
    assert readings(nodes) == before


def test_a_table_describes_nodes_in_its_own_order(nodes):
    table = """node,cores,memory,gpus,gpu_type,partitions
z,4,1024,0,,
y,4,1024,0,,
c[1-2],4,1024,0,,
g1,8,1024,2,t4,gpu
x,4,1024,0,,
"""
    line = "node set - --partition cpu --remove-others"
    printed = nodes.fsctl(line, input=table).stdout
    assert printed == "Added 3 nodes, changed 3, removed 3, and left 0 as they were\n"
    assert list(groups(nodes, "--each")) == ["c1", "c2", "g1", "z", "y", "x"]
    assert named(partition(nodes, "gpu")["capacity"]) == {"gpu:t4": 2}
    assert partition(nodes, "cpu")["capacity"]["cores"] == "20"
    assert "left 6 as they were" in nodes.fsctl("node set -", input=table).stdout
    before = readings(nodes)
    assert "at least one core" in nodes.fsctl(line, input=table + "w,0,1,0,,\n", status=1).stderr
    assert readings(nodes) == before


def test_a_resource_manager_may_not_touch_another_cluster(nodes):
    nodes.fsctl("partition add far --cluster west")
    token = f"--token-file {nodes.token_file('slurm', 'resource-manager --cluster west')}"
    nodes.fsctl(f"{token} node add w1 --partition far --cores 2")
    nodes.fsctl(f"{token} node drain w1 --cluster west")
    nodes.fsctl(f"{token} cluster change west --resource license=1")
    before = readings(nodes)
    for line, words in {
        "node add w2 --partition cpu --cores 2": "may not",
        "node add w2 --partition far,cpu --cores 2": "is of cluster 'default'",
        "node change w1 --cluster west --partition cpu": "is of cluster 'default'",
        "node drain c1": "may not",
        "node remove c1": "may not",
        "cluster change --resource license=1": "may not",
        "partition change far --tier 9": "may not",
    }.items():
        assert words in refusal(nodes, f"{token} {line}"), line
    assert readings(nodes) == before


def test_a_long_description_is_taken_and_audited_in_short(nodes, connect):
    names = ",".join(f"x{number}y" for number in range(10_001))
    assert "10,001 nodes" in nodes.fsctl("node add --partition cpu --cores 1", names).stdout
    edit = {"names": names, "capacity": {"cores": 2}}
    assert connect(nodes).SetNodes(nodes=[edit]).changed == 10_001
    rows = query(nodes, "SELECT request FROM audit ORDER BY sequence DESC LIMIT 2")
    described, added = (json.loads(request) for (request,) in rows)
    assert described == {"nodes": 1}
    assert added["edit"]["names"] == names[:4096] + "..."
    assert "too many to list one by one" in refusal(nodes, "node list --each")


def test_projects_bookings_do_not_overlap_on_shared_nodes(nodes):
    def book(options, status=0):
        return nodes.fsctl(f"booking add {END} {options}", status=status).stderr

    nodes.fsctl("node down g1")
    book("--partition gpu --on g1 --project biology")
    nodes.fsctl("node resume g1")
    assert "booking 1 has node 'g1'" in book("--partition cpu --on c1,g1 --project physics", 1)
    assert "booking 1 has node 'g1'" in book("--partition cpu --project physics", 1)
    assert "other bookings" in book("--partition cpu --resource gpu:a100=5 --project physics", 1)
    book("--partition cpu --resource gpu:a100=3 --project physics")
    book("--partition cpu --nodes 2 --feature amd --project biology")
    book("--partition cpu --cores 2 --on c[3-4] --project biology")
    book("--partition cpu --on c1")
    assert "booked already" in book("--partition cpu --on c1", 1)
    bookings = sorted(nodes.json("booking list")["bookings"], key=lambda it: it["id"])
    assert [(it["nodes"], it["whole_nodes"], it["size"]["cores"]) for it in bookings] == [
        ("g1", True, "8"),
        ("g2", False, "0"),
        ("c[1-2]", True, "16"),
        ("c3", False, "2"),
        ("c1", True, "8"),
    ]
    assert named(bookings[1]["size"]) == {"gpu:a100": 3}

    submit(nodes, 1, "--cores 24 --nodes 3")
    submit(nodes, 2, "--cores 16 --nodes 2 --feature amd")
    submit(nodes, 3, "--cores 16 --nodes 2")
    assert actions(nodes) == {"1": "blocked", "2": "blocked", "3": "start"}
    assert planned_nodes(nodes, "3") == ["c4", "g2"]


def test_a_booking_warns_only_of_jobs_that_are_in_its_way(nodes):
    nodes.fsctl("cluster change --resource license:matlab=2")
    submit(nodes, 1, "--cores 6 --resource gpu:a100=3,license:matlab=1", start="--on g1")
    for options, is_warned in {
        "--on g1": True,
        "--on g2": False,
        "--on g1 --project physics": False,
        f"--on g1 --start {START + 3600}": False,
        "--on g1 --cores 2": False,
        "--on g1 --cores 3": True,
        "--on g1 --resource gpu:a100=2": True,
        "--resource license:matlab=1": False,
        "--resource license:matlab=2": True,
        "": True,
    }.items():
        reply = nodes.json(f"booking add {END} --partition gpu {options}")
        assert bool(reply["warning"]) == is_warned, options
        nodes.fsctl(f"booking remove {reply['id']}")


def fill(daemon):
    """Uses everything that is stored about nodes."""
    for line in (
        "partition add pool --cores 8 --gpus 3 --resource gpu:t4=2,fpga --weight fpga=5/2",
        "partition change gpu --weight gpu:a100=8 --weight cores=1",
        "cluster change --resource license:matlab=2",
        "node change c4 --weight 7 --resource ssd:fast=2",
        "node drain c2 --reason fans",
        "node add old --partition cpu --cores 1",
        f"booking add {END} --partition cpu --on c3,old --resource license:matlab=1",
        f"booking add {END} --partition pool --resource fpga --project biology",
        "node remove old",
    ):
        daemon.fsctl(line)
    submit(daemon, 1, "--cores 2 --resource gpu:a100=3,license:matlab", partition="gpu", start="")
    submit(daemon, 2, "--cores 1 --resource license:matlab")
    submit(daemon, 3, "--cores 1 --resource fpga", partition="pool")
    submit(daemon, 4, "--cores 24 --feature amd")


def test_everything_survives_a_kill_and_a_backup(nodes, new_daemon):
    fill(nodes)
    before = readings(nodes)
    assert "core=1 gpu:a100=8" in before[1] and "fpga=5/2" in before[1]
    assert partition(nodes, "gpu")["tier"] == 2
    copy = new_daemon()
    nodes.fsctl("backup", copy.database)
    nodes.kill()
    for daemon in (nodes.start(), copy.start()):
        assert readings(daemon) == before
        assert "no differences" in daemon.fsctl("verify").stdout
        daemon.fsctl("node add more --partition gpu --cores 3")


def test_a_standby_takes_over_with_the_same_nodes(etcd, new_group):
    group = new_group(etcd).create("a", "b")
    fill(describe(group["a"]))
    assert len(group.await_equal_contents()["cluster_nodes"]) == 7
    before = readings(group["a"])
    group["a"].stop()
    assert group.await_leader() == "b"
    assert readings(group["b"]) == before
    group.assert_none_diverged()


def test_metrics_count_nodes_and_each_resource(nodes):
    fill(nodes)
    nodes.fsctl("node down g2")
    metrics = metrics_of(nodes)
    of_gpus = 'partition_resource{cluster="default",partition="gpu",resource="gpu:a100",measure="%s"}'
    assert [metrics[of_gpus % it] for it in ("capacity", "available", "in_use")] == [8, 4, 3]
    of_licences = 'cluster_resource{cluster="default",resource="license:matlab",measure="%s"}'
    assert [metrics[of_licences % it] for it in ("capacity", "in_use")] == [2, 1]
    of_nodes = 'nodes{cluster="default",state="%s"}'
    assert [metrics[of_nodes % it] for it in ("up", "draining", "down")] == [4, 1, 1]
    assert metrics['partition_nodes{cluster="default",partition="cpu",measure="in_use"}'] == 1


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM cluster_nodes WHERE id = 2",
        "DELETE FROM node_kind_partitions",
        "UPDATE cluster_nodes SET kind = 99",
        "UPDATE node_kinds SET resources = '=' WHERE id = 2",
        "UPDATE bookings SET placement = 'absent cores=1'",
    ],
)
def test_damaged_rows_stop_the_start(nodes, damage):
    nodes.fsctl(f"booking add {END} --partition cpu --on c1")
    nodes.stop()
    query(nodes, damage)
    assert not nodes.try_to_start()
    assert "damaged" in nodes.log()
    nodes.process = None
