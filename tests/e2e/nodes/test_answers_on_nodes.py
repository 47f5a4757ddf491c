"""What the queue, explain, previews, slots, me, the chart and forecasts say of jobs on nodes."""

import pytest

from support.daemon import START

HOUR = 3600


class Machine:
    """c1 and c2 have 8 cores and 32G. g1 has four a100 and g2 two v100, each with 16 cores and 64G.
    The partition `all` has every node."""

    def __init__(self, daemon):
        self.fsctl, self.json = daemon.fsctl, daemon.json
        for line in (
            "partition add cpu",
            "partition add gpu",
            "partition add all",
            "node add c1 --partition cpu,all --cores 8 --memory 32G --feature amd",
            "node add c2 --partition cpu,all --cores 8 --memory 32G --feature intel,avx512",
            "node add g1 --partition gpu,all --cores 16 --memory 64G --resource gpu:a100=4",
            "node add g2 --partition gpu,all --cores 16 --memory 64G --resource gpu:v100=2",
            "cluster change --resource license:matlab=2",
            "project add physics --recovery-rate 0",
            "project add biology --recovery-rate 0",
            "user add ada --project physics",
            "user add bo --project biology",
        ):
            self.fsctl(line)

    def submit(self, job, asked, *more, user="ada"):
        project = {"ada": "physics", "bo": "biology"}[user]
        time = "" if "--time" in asked else "--time 1h"
        self.fsctl(f"job submit {job} --project {project} --user {user} {time} --partition {asked}", *more)

    def run(self, job, asked, on):
        self.submit(job, asked)
        self.fsctl(f"job start {job} --on {on}")

    def explanation(self, job):
        return self.json(f"explain {job}")["explanation"]

    def says(self, job):
        return " ".join(self.explanation(job)["sentences"])

    def reason(self, job):
        return self.explanation(job)["job"]["reason_text"]

    def slots(self, partition, more="--user ada"):
        """Each as (cores, GPU type, GPUs, memory in G, nodes, time limit)."""
        return {
            (
                int(size["cores"]),
                "".join(item["name"] for item in size["named"]),
                int(size["gpus"]),
                int(size["memory_mib"]) // 1024,
                int(size["nodes"]),
                int(slot["time_limit"]),
            )
            for slot in self.json(f"slots --partition {partition} {more}")["slots"]
            for size in [slot["size"]]
        }


@pytest.fixture
def machine(daemon):
    return Machine(daemon)


YEAR = 365 * 24 * HOUR
NEVER_FITTING = {
    "cpu --cores 12 --nodes 1": "needs 12 cores on one node; the largest has 8",
    "cpu --cores 17": "needs 17 cores; the partition has 16",
    "cpu --cores 3 --nodes 3": "needs 3 nodes; the partition has 2",
    "cpu --cores 1 --memory 40G": "needs 40G of memory on one node; the largest has 32G",
    "cpu --cores 1 --gpus 1": "needs 1 GPU on one node; the partition has none",
    "cpu --cores 1 --feature arm": "needs the feature arm; no node of the partition has it",
    "cpu --cores 1 --feature amd,avx512": "needs all of its features and types on the same node; "
    "no node of the partition has them together",
    "cpu --cores 1 --resource gpu:a100=1": "needs 1 a100; no node of the partition has any",
    "cpu --cores 1 --nodelist g1": "needs a node; its node list or exclusions rule out every suitable one",
    "cpu --cores 9 --exclude c1": "needs 9 cores; the partition has 8 on the nodes that it may use",
    "cpu --cores 1 --resource license:matlab=3": "needs 3 license:matlab; the cluster has 2",
    "gpu --cores 1 --nodes 1 --resource gpu:v100=3": "needs 3 v100 on one node; the largest has 2",
    "gpu --cores 2 --nodes 2 --gpus 6": "needs 3 GPUs on each of 2 nodes; only 1 node has that much",
    "all --cores 9 --nodes 1 --feature amd": "needs 9 cores on one node; the largest that it may use has 8",
    "all --cores 48 --nodes 4": "needs 12 cores on each of 4 nodes; only 2 nodes have that much",
    "all --cores 40 --gpus 2": "needs 20 cores on one node for each of its 2 GPUs; the largest has 16",
    "all --cores 36 --gpus 3": "needs 12 cores on one node for each of its 3 GPUs; there is room for only 2",
}


def test_a_request_that_no_node_could_hold_says_the_most_that_exists(machine):
    for number, asked in enumerate(NEVER_FITTING):
        machine.submit(number, asked)
    jobs = sorted(machine.json("queue --all --no-forecast")["jobs"], key=lambda job: int(job["id"]))
    assert [job["reason_text"] for job in jobs] == list(NEVER_FITTING.values())
    assert {job["reason"] for job in jobs} == {"REASON_TOO_LARGE"}
    said = machine.says(0)
    assert "It needs 12 cores on one node; the largest has 8. As it is, it will never start." in said
    assert "It would start now with 8 cores." in said
    assert "It would start now if spread over 2 nodes." in said

    machine.fsctl("node change c2 --cores 10")
    assert machine.reason(0) == "needs 12 cores on one node; the largest has 10"


def test_nodes_that_are_down_are_named(machine):
    machine.submit("typed", "gpu --cores 1 --resource gpu:a100=1")
    machine.submit("pair", "gpu --cores 2 --nodes 2")
    machine.submit("four", "gpu --cores 1 --nodes 1 --gpus 4")
    machine.submit("wide", "gpu --cores 20")
    machine.fsctl("node down g1")
    assert machine.reason("typed") == "needs a node that is up; all that it may use are down or draining"
    assert machine.reason("pair") == "needs 2 nodes; only 1 of its nodes is up"
    assert machine.reason("four") == "needs 4 GPUs on one node; the largest that is up has 2"
    assert machine.reason("wide") == "needs 20 cores; its nodes that are up have 16"
    assert machine.explanation("typed")["unavailable_nodes"] == "g1"
    assert "that it could use, g1 is down or draining. It can start once more" in machine.says("typed")
    assert "It would start now on a v100." in machine.says("typed")


def test_free_cores_on_several_nodes_do_not_start_a_job_on_one(machine):
    machine.run("a", "cpu --cores 4 --time 2h", "c1")
    machine.run("b", "cpu --cores 2 --time 3h", "c2")
    machine.submit(7, "cpu --cores 7 --nodes 1")
    explanation = machine.explanation(7)
    assert explanation["sentences"][1].startswith(
        "It needs 7 cores on one node, and the most that is free is 6, on c2. It is reserved to start on c1 in 2h"
    )
    for advice in (
        "with 6 cores.",
        "if spread over 2 nodes.",
        "without its node count, on any number of nodes.",
        "in partition gpu, for a charge of 7.00 core-hours.",
    ):
        assert f"It would start now {advice}" in explanation["sentences"]
    figures = [explanation["shortage"][key] for key in ("resource", "needed", "free", "most_on_node", "node")]
    assert figures == ["cores", "7", "10", "6", "c2"]
    assert explanation["free"]["cores"] == "10"
    assert int(explanation["job"]["forecast"]["expected_time"]) == START + 2 * HOUR


def test_a_type_that_is_in_use_leads_to_another(machine):
    machine.run("a", "gpu --cores 4 --resource gpu:a100=4", "g1")
    machine.submit(1, "gpu --cores 1 --resource gpu:a100=1")
    explanation = machine.explanation(1)
    assert "It needs 1 a100 on one node, and all 4 a100 are in use." in explanation["sentences"][1]
    assert explanation["sentences"][-1] == "It would start now on a v100."
    assert explanation["lacking"] == "gpu:a100"
    assert explanation["advice"][0]["change"]["size"]["named"] == [{"name": "gpu:v100", "amount": "1"}]
    machine.fsctl("job change 1 --resource gpu:v100=1")
    assert "It can start now on g2." in machine.says(1)


def test_a_limit_on_one_type_leaves_only_the_others_to_count(machine):
    machine.fsctl("limit set --project physics --resource gpu:a100=1")
    machine.run("a", "gpu --cores 1 --resource gpu:v100=1", "g2")
    machine.submit(1, "gpu --cores 2 --nodes 1 --gpus 2")
    assert "It needs 2 v100 on one node, and the most that is free is 1, on g2." in machine.says(1)
    assert max(slot[2] for slot in machine.slots("gpu") if slot[1] == "gpu:a100") == 1


def test_long_lists_of_nodes_are_shortened(machine):
    even = ",".join(str(number) for number in range(102, 200, 2))
    machine.fsctl("partition add many")
    machine.fsctl("node add m[101-199] --partition many --cores 1")
    machine.fsctl(f"node drain m[{even}]")
    machine.submit(1, "many --cores 50")
    machine.submit(2, "many --cores 51")
    assert "It can start now on 50 nodes." in machine.says(1)
    assert "use, m[102,104," in machine.says(2) and ",134,... are down or draining." in machine.says(2)
    assert machine.explanation(2)["unavailable_nodes"] == f"m[{even}]"


def test_fewer_gpus_keep_their_type_and_take_the_cores_along(machine):
    machine.run("a", "gpu --cores 8 --resource gpu:a100=2", "g1")
    machine.submit(1, "gpu --cores 16 --resource gpu:a100=4")
    assert "It would start now with 8 cores and 2 a100." in machine.says(1)


def test_cores_and_memory_must_be_free_on_the_same_node(machine):
    machine.run("a", "cpu --cores 7 --memory 1G", "c1")
    machine.run("b", "cpu --cores 1 --memory 30G", "c2")
    machine.submit(1, "cpu --cores 4 --memory 8G --nodes 1")
    said = machine.says(1)
    assert "It needs 4 cores and 8G of memory on one node, and no node has all of that free." in said
    assert "It would start now with 2G of memory." in said


def test_fewer_cores_are_found_where_one_core_would_not_fit(machine):
    machine.run("a", "cpu --cores 4", "c1")
    machine.run("b", "cpu --cores 4", "c2")
    machine.submit(1, "cpu --cores 12 --memory 48G")
    said = machine.says(1)
    assert "It needs 12 cores, and only 8 are free." in said
    assert "It would start now with 8 cores." in said
    machine.fsctl("job change 1 --cores 1")
    assert machine.reason(1) == "needs 48G of memory on one node; the largest has 32G"


def test_a_licence_in_use_is_named_and_forecast(machine):
    machine.run("a", "gpu --cores 1 --resource license:matlab=2 --time 5h", "g1")
    machine.submit(1, "cpu --cores 1 --resource license:matlab=1")
    said = machine.says(1)
    assert "It needs 1 license:matlab, and all 2 license:matlab are in use." in said
    assert "It is expected to start in 5h" in said
    assert said.endswith("No change that was tried would start it now.")


def test_an_exclusive_job_waits_for_idle_nodes(machine):
    machine.run("a", "cpu --cores 1", "c1")
    machine.submit(1, "cpu --cores 2 --nodes 2 --exclusive")
    said = machine.says(1)
    assert "It needs 2 idle nodes to itself, and only 1 with room for it is idle." in said
    assert "It would start now without exclusive use of its nodes." in said
    machine.fsctl("job change 1 --cores 12 --nodes 0")
    assert "It needs idle nodes to itself, and those that are idle hold only 66% of it." in machine.says(1)
    machine.run("b", "cpu --cores 1", "c2")
    assert "and no node is idle." in machine.says(1)


@pytest.mark.parametrize(
    ("asked", "advice"),
    [
        ("--feature avx512,amd|intel", "without the feature avx512"),
        ("--nodelist c2", "without its list of nodes"),
        ("--exclude c1", "without its list of excluded nodes"),
        ("--feature intel --nodelist c2", "without the feature intel and its list of nodes"),
    ],
)
def test_advice_drops_the_constraint_that_is_in_the_way(machine, asked, advice):
    machine.run("a", "cpu --cores 8", "c2")
    machine.submit(1, f"cpu --cores 1 {asked}")
    sentences = machine.explanation(1)["sentences"]
    assert "all 8 cores on the nodes that it may use are in use." in sentences[1]
    assert [text for text in sentences if "without" in text] == [f"It would start now {advice}."]


def reserve_the_machine_for_biology(machine):
    machine.fsctl("partition change all --tier 1")
    machine.run("a", "cpu --cores 2 --time 2h", "c1")
    machine.submit("wide", "all --cores 48", user="bo")
    machine.submit(1, "cpu --cores 1 --time 3h")


def test_a_reserved_job_of_another_partition_is_in_the_way(machine):
    reserve_the_machine_for_biology(machine)
    said = machine.says(1)
    assert "Job 1 is number 1 of 1 pending in partition cpu." in said
    assert (
        "it could delay job wide (bo of biology, 48 cores) of partition all, which is reserved to start "
        "on c[1-2],g[1-2] in 2h"
    ) in said
    assert (
        "1 job of partition all takes resources that it could use, and goes first because that partition "
        "has a higher tier."
    ) in said
    assert "It would start now with a time limit of at most 2h." in said
    assert "It is expected to start in 3h" in said


def test_other_partitions_go_first_by_policy_or_by_submission(machine):
    machine.run("a", "cpu --cores 16", "c[1-2]")
    machine.submit("far", "gpu --cores 1", user="bo")
    machine.submit("near", "all --cores 1 --feature amd", user="bo")
    machine.submit(1, "cpu --cores 1")
    lead = {"partition": "all", "key": "ORDER_KEY_VALUE", "jobs": "1"}
    assert machine.explanation(1)["partition_leads"] == [lead]
    machine.fsctl("partition change all --set order.policy=fifo")
    assert machine.explanation(1)["partition_leads"] == [lead | {"key": "ORDER_KEY_SUBMISSION"}]


def test_a_later_job_of_another_partition_may_go_first_by_turn(machine):
    machine.fsctl("partition change all --set order.policy=fifo")
    machine.fsctl("partition change cpu --set backfill.reservations=all")
    machine.run("a", "cpu --cores 16", "c[1-2]")
    machine.submit(1, "cpu --cores 1")
    machine.submit("other", "all --cores 1 --feature amd", user="bo")
    machine.submit("first", "cpu --cores 1", user="bo")
    assert [lead["key"] for lead in machine.explanation(1)["partition_leads"]] == ["ORDER_KEY_PARTITION_TURN"]
    assert "so they take turns by the submission of their first jobs." in machine.says(1)


def test_privacy_hides_the_job_of_another_partition_and_its_nodes(new_daemon):
    daemon = new_daemon().start("--set=access.privacy=true")
    machine = Machine(daemon)
    reserve_the_machine_for_biology(machine)
    printed = daemon.fsctl(f"--token-file {daemon.token_file('ada')} --json explain 1").stdout
    assert "it could delay a job of another project, which is reserved to start in 2h" in printed
    assert not any(hidden in printed for hidden in ("wide", "biology", '"bo"', "g1"))


def test_a_wait_of_the_manager_has_its_words_and_its_start(machine):
    machine.submit(1, f"cpu --cores 1 --expected-start {START + 4 * HOUR}", "--waits-for", "job 7 to end")
    machine.submit(2, "cpu --cores 1", "--waits-for", "Dependency")
    explanation = machine.explanation(1)
    assert explanation["job"]["reason_text"].startswith("job 7 to end (expected to start at ")
    assert explanation["sentences"][1].startswith(
        "The resource manager keeps it waiting: job 7 to end. The resource manager expects it to start in 4h"
    )
    assert explanation["advice"] == []
    first, second = machine.json("queue")["jobs"]
    assert int(first["forecast"]["expected_time"]) == START + 4 * HOUR
    assert (second["reason_text"], second.get("forecast")) == ("Dependency", None)


def test_a_preview_takes_constraints_and_charges_for_the_nodes_that_it_would_get(machine):
    preview = machine.json("job submit --dry-run --user ada --partition all --cores 1 --time 1h --exclusive")
    assert preview["charge"] == str(8 * HOUR)
    assert "It can start now on c1." in preview["explanation"]["sentences"]


def test_slots_are_by_type_and_by_node(machine):
    machine.run("a", "gpu --cores 10 --memory 16G --resource gpu:a100=1", "g1")
    expected = {
        (6, "gpu:a100", 3, 48, 1, YEAR),
        (16, "gpu:v100", 2, 64, 1, YEAR),
        (22, "", 0, 88, 0, YEAR),
    }
    assert machine.slots("gpu") == machine.slots("gpu", "") == expected
    printed = " ".join(machine.fsctl("slots --partition gpu --user ada").stdout.split())
    assert "gpu physics 22 0 88G any 365d" in printed
    assert "gpu physics 6 3 48G 1 a100 365d" in printed


def test_slots_end_at_downtime_and_keep_within_limits(machine):
    machine.run("a", "cpu --cores 5", "c2")
    machine.fsctl(f"booking add --partition all --on c1 --start {START + 2 * HOUR} --end {START + 3 * HOUR}")
    assert machine.slots("cpu") == {
        (11, "", 0, 44, 0, 2 * HOUR),
        (8, "", 0, 32, 1, 2 * HOUR),
        (3, "", 0, 32, 1, YEAR),
    }
    machine.fsctl("limit set --project physics --cores 9")
    assert {slot[0] for slot in machine.slots("cpu")} == {3, 4}


def test_a_pool_has_slots_and_advice_by_type(machine):
    machine.fsctl("partition add pool --cores 8 --resource gpu:a100=2,gpu:t4=1")
    machine.submit("a", "pool --cores 1 --resource gpu:a100=2")
    machine.fsctl("job start a")
    assert machine.slots("pool") == {(7, "", 1, 0, 0, YEAR), (7, "gpu:t4", 1, 0, 0, YEAR)}
    machine.submit(1, "pool --cores 1 --resource gpu:a100=1")
    assert "It needs 1 a100, and all 2 a100 are in use." in machine.says(1)
    assert "It would start now on a t4." in machine.says(1)
    machine.submit(2, "pool --cores 1 --resource gpu:t4=2")
    assert machine.reason(2) == "needs 2 t4; the partition has 1"


def test_me_and_the_chart_show_what_is_held(machine, daemon, connect):
    machine.run("whole", "all --cores 2 --nodes 2 --exclusive", "c1,g1")
    machine.submit("next", "all --cores 12 --feature amd|intel")
    machine.fsctl(f"booking add --partition all --on c2,g2 --start {START + 5 * HOUR} --end {START + 6 * HOUR}")
    (running,) = machine.json("me --user ada")["running"]
    assert (running["nodes"], running["size"]["cores"], running["size"]["gpus"]) == ("c1,g1", "24", "4")
    assert "c1,g1" in machine.fsctl("me --user ada").stdout
    blocks = connect(daemon).GetTimeline(partition="cpu").blocks
    assert [(block.id, block.partition, block.cores, block.start_time - START) for block in blocks] == [
        ("whole", "all", 8, 0),
        ("next", "all", 12, HOUR),
        ("", "all", 8, 5 * HOUR),
    ]


@pytest.mark.parametrize(("recent_type", "is_delayed"), [("a100", True), ("v100", False)])
def test_a_forecast_expects_jobs_that_ask_what_recent_ones_asked(daemon, recent_type, is_delayed):
    """Biology, which is ahead, sends a job of six hours every six hours. Only its type matters."""
    machine = Machine(daemon)
    for number in range(28):
        machine.submit(number, f"gpu --cores 1 --resource gpu:{recent_type}=2 --time 30d", user="bo")
        machine.fsctl(f"job start {number}")
        machine.fsctl("clock advance 6h")
        machine.fsctl(f"job finish {number}")
    machine.fsctl("usage add --project physics --user ada --core-hours 10M")
    machine.run("a", "gpu --cores 1 --resource gpu:a100=4 --time 1d --duration fixed:1d", "g1")
    machine.submit("next", "gpu --cores 1 --resource gpu:a100=4")
    daemon.stop()
    daemon.start(clock=START + 7 * 24 * HOUR)
    explanation = machine.explanation("next")
    wait = int(explanation["job"]["forecast"]["expected_time"]) - int(explanation["time"])
    assert wait > 24 * HOUR if is_delayed else wait == 24 * HOUR
