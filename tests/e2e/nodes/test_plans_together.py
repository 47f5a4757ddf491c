"""One plan for the partitions that share nodes."""

import pytest


@pytest.fixture
def shared(daemon):
    for line in (
        "partition add long",
        "partition add short --tier 1",
        "node add c[1-2] --partition long,short --cores 4",
        "project add physics",
        "user add ada --project physics",
    ):
        daemon.fsctl(line)
    for job_id, partition in (("1", "long"), ("2", "long"), ("3", "short")):
        daemon.fsctl(
            f"job submit {job_id} --project physics --user ada --cores 4 --time 1h "
            f"--partition {partition}"
        )
    return daemon


def offers(reply):
    return [
        (job["id"], job["action"], [placed["node"] for placed in job["placement"]])
        for job in reply["plan"]["jobs"]
    ]


ALL = [("3", "ACTION_START", ["c1"]), ("1", "ACTION_START", ["c2"]), ("2", "ACTION_RESERVED", ["c1"])]


def test_a_plan_and_a_watch_give_every_partition_in_one_order(shared):
    assert offers(shared.json("plan --partition long")) == ALL[1:]
    assert offers(shared.json("plan --partition short --together")) == ALL
    assert offers(shared.json("watch --count 1 --partition long --together")) == ALL


def test_no_partition_need_be_named_while_all_are_planned_together(shared):
    reply = shared.json("plan")
    assert offers(reply) == ALL and reply["plan"]["together"]
    shared.fsctl("partition add apart --cores 4")
    assert "more than one partition" in shared.fsctl("plan", status=1).stderr
