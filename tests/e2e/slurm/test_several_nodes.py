"""The partition short is given the second node."""

import time

import pytest

from slurm.cluster import USER, eventually


@pytest.fixture
def give_short(slurm):
    yield lambda nodes: slurm.run(f"scontrol update partition=short nodes={nodes}")
    slurm.cancel_all()
    slurm.run("scontrol update partition=short nodes=node1")


def test_separate_partitions_are_steered_each_by_itself(slurm, accounts, bridge, give_short):
    give_short("node2")
    slurm.open_partitions(False)
    bridge.start()
    listed = bridge.daemon.json("partition list")["partitions"]
    assert {p["name"]: p["capacity"]["cores"] for p in listed} == {"batch": "4", "short": "2"}
    bridge.daemon.fsctl(f"usage add --project {accounts[0]} --user {USER} --core-hours 1000")
    in_short = [slurm.submit(f"-A {account} -t5 -p short") for account in accounts]
    # The second is too large for the first partition that it names.
    in_batch = [slurm.submit(f"-A {accounts[0]} -t5 -n4")]
    in_batch.append(slurm.submit(f"-A {accounts[1]} -t5 -n4 -p short,batch"))
    bridge.await_job(in_batch[1], partition="batch", job_class="batch/normal")
    bridge.command("steer")
    for jobs in (in_short, in_batch):
        eventually(lambda: [job for job in slurm.order() if job in jobs], jobs[::-1])


def test_a_resized_job_is_billed_for_each_size(slurm, accounts, bridge, give_short, daemon):
    """sacct is no judge of this: it counts the second size from the job's first start."""
    give_short("node1,node2")
    seen, unseen = (slurm.submit(f"-A {account} -t5 -p short -N2 -n2") for account in accounts)
    bridge.start()
    for job in (seen, unseen):
        bridge.await_job(job, state="RUNNING")
    time.sleep(1)
    slurm.run(f"scontrol update job={seen} numnodes=1")
    bridge.await_job(seen, state="RUNNING", run="2")
    slurm.run(f"scontrol suspend {seen}")
    bridge.await_job(seen, state="SUSPENDED")
    bridge.kill()
    slurm.run(f"scontrol update job={unseen} numnodes=1")
    time.sleep(1)
    slurm.run(f"scontrol resume {seen}")
    slurm.run(f"scancel {unseen}")
    eventually(lambda: slurm.usage(accounts[1]) is not None)
    bridge.start().await_job(seen, state="RUNNING")
    slurm.run(f"scancel {seen}")

    for job, is_paused in ((seen, True), (unseen, False)):
        bridge.await_job(job, state="CANCELLED")
        wide, narrow = bridge.job(job)["runs"]
        assert (wide["width"], narrow["width"]) == ("2", "1")
        assert int(wide["run_time"]) == int(narrow["start_time"]) - int(wide["start_time"]) > 0
        span = int(narrow["end_time"]) - int(narrow["start_time"])
        assert (int(narrow["run_time"]) < span) == is_paused

    columns = "JobID,User,Account,Submit,Start,End,ElapsedRaw,AllocTRES,State"
    daemon.fsctl(f"clock set {int(time.time())}")
    daemon.fsctl("import history -", input=slurm.run(f"sacct -XPD -j {unseen} -o {columns}"))
    assert daemon.json("report")["usage"] == bridge.job(unseen)["usage"]
