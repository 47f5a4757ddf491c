"""What the daemon learns of Slurm."""

import time

from slurm.cluster import USER, eventually


def size(cores, gpus, memory, nodes):
    amounts = {"cores": cores, "gpus": gpus, "memory_mib": memory, "nodes": nodes}
    return {name: str(amount) for name, amount in amounts.items()} | {"named": []}


def partitions(bridge):
    return {entry["name"]: entry for entry in bridge.daemon.json("partition list")["partitions"]}


def test_partitions_that_share_nodes_are_one_and_capacity_follows_the_nodes(slurm, bridge):
    bridge.start()
    [(name, partition)] = partitions(bridge).items()
    assert (name, partition["cluster"]) == ("batch+short", "lab")
    assert partition["capacity"] == partition["available"] == size(4, 2, 4096, 0)
    slurm.run("scontrol update node=node1 state=drain reason=test")
    try:
        eventually(lambda: partitions(bridge)[name]["available"], size(0, 0, 0, 0))
    finally:
        slurm.run("scontrol update node=node1 state=resume")
    eventually(lambda: partitions(bridge)[name]["available"], size(4, 2, 4096, 0))


def test_an_existing_partition_and_cluster_are_adopted(slurm, bridge):
    bridge.daemon.fsctl("partition add old+short --cores 99")
    bridge.start().await_job(slurm.submit("--hold"), partition="old+short", cluster="default")
    assert [p["capacity"]["cores"] for p in partitions(bridge).values()] == ["4"]


def test_accounts_that_are_added_in_slurm_are_followed(slurm, bridge):
    bridge.start()
    slurm.add_account("science", "fairshare=30")
    slurm.add_account("lattice", "parent=science", "fairshare=7")
    bridge.await_job(slurm.submit("--hold -A lattice"), project="lattice", user=USER)
    nodes = {n["project"]: n for n in bridge.daemon.json("shares")["nodes"] if not n["user"]}
    assert (nodes["science"]["parent"], nodes["science"]["shares"]) == ("", "30")
    assert (nodes["lattice"]["parent"], nodes["lattice"]["shares"]) == ("science", "7")


def test_a_second_cluster_must_be_named_and_gets_partitions_of_its_own(slurm, bridge):
    bridge.daemon.fsctl("partition add batch+short --cluster first --cores 99")
    assert "give --cluster" in bridge.command("check", status=1).stdout
    bridge.start("--poll 100 --cluster second")
    bridge.await_job(slurm.submit("--hold"), cluster="second", partition="second+batch+short")
    bridge.stop()
    bridge.start("--poll 100 --cluster second")
    cores = {name: entry["capacity"]["cores"] for name, entry in partitions(bridge).items()}
    assert cores == {"batch+short": "99", "second+batch+short": "4"}


def test_a_job_that_is_moved_to_another_account_is_billed_there(slurm, accounts, bridge):
    bridge.start()
    job = slurm.submit(f"--hold -A {accounts[0]}")
    bridge.await_job(job, project=accounts[0])
    slurm.run(f"scontrol update job={job} account={accounts[1]}")
    bridge.await_job(job, project=accounts[1], held=True)
    slurm.run(f"scontrol release {job}")
    bridge.await_job(job, project=accounts[1], state="RUNNING")
    assert bridge.order() == []


def test_an_account_is_the_project_of_its_name_in_any_letter_case(slurm, accounts, bridge):
    project = accounts[0].upper()
    bridge.daemon.fsctl(f"project add {project}")
    job = slurm.submit(f"--hold -A {accounts[0]}", "sleep 1")
    bridge.start().await_job(job, project=project)
    bridge.stop()
    bridge.start()
    slurm.run(f"scontrol release {job}")
    bridge.await_job(job, state="FINISHED")
    assert [j["id"] for j in bridge.daemon.json("history")["jobs"]].count(job) == 1
    assert bridge.usage(project) > 0 == bridge.usage(accounts[0])


def test_a_waiting_job_is_followed_through_its_changes(slurm, bridge):
    bridge.start()
    job = slurm.submit("--hold -p short -q high -n2 --gres=gpu:1 --mem=1536 -t 10")
    bridge.await_job(job, held=True, job_class="short/high", size=size(2, 1, 1536, 1))
    slurm.run(f"scontrol update job={job} timelimit=20 partition=batch qos=normal")
    bridge.await_job(job, time_limit="1200", job_class="batch/normal")
    after = slurm.submit(f"--dependency=afterany:{job}")
    bridge.await_job(after, held=True, time_limit=str(365 * 86400))
    later = slurm.submit("--begin=2037-01-01T00:00:00")
    begin = int(time.mktime((2037, 1, 1, 0, 0, 0, 0, 0, -1)))
    bridge.await_job(later, not_before=str(begin))

    slurm.run(f"scontrol release {job}")
    bridge.await_job(job, state="RUNNING", size=size(2, 1, 1536, 1))
    slurm.run(f"scontrol update job={job} timelimit=30")
    bridge.await_job(job, time_limit="1800")
    slurm.run(f"scancel {job} {later}")
    bridge.await_job(later, state="CANCELLED", runs=[])
    bridge.await_job(after, state="RUNNING")


def test_a_job_for_several_partitions_is_charged_where_it_starts(slurm, bridge):
    bridge.start()
    slurm.open_partitions(False)
    job = slurm.submit("-p batch,short -t 5")
    bridge.await_job(job, state="PENDING", job_class="batch/normal")
    slurm.run("scontrol update partition=short state=up")
    bridge.await_job(job, state="RUNNING", job_class="short/normal")


def test_tasks_and_components_have_the_ids_of_sacct(slurm, bridge):
    bridge.start()
    slurm.open_partitions(False)
    tasks = [*range(1, 120, 3), 200, 201, 202]
    array = slurm.submit("--array=1-119:3,200-202%2")
    eventually(lambda: set(bridge.order()), {f"{array}_{task}" for task in tasks})
    slurm.run(f"scancel {array}_4")
    bridge.await_job(f"{array}_4", state="CANCELLED")
    pair = slurm.submit("--hold -n1 : -n2")
    bridge.await_job(f"{pair}+0", state="PENDING")
    assert bridge.job(f"{pair}+1")["size"]["cores"] == "2"
    slurm.open_partitions()
    bridge.await_job(f"{array}_7", state="RUNNING")


def test_suspensions_and_requeues_cost_what_sacct_says_seen_or_not(slurm, accounts, bridge):
    bridge.start()
    seen = slurm.submit(f"-A {accounts[0]} -n2")
    unseen = slurm.submit(f"-A {accounts[1]} -n1")
    requeued = slurm.submit(f"-A {accounts[0]} -n1")
    for job in (seen, unseen, requeued):
        bridge.await_job(job, state="RUNNING")
    # Accounting notes suspensions only for the jobs that it already has.
    eventually(lambda: slurm.run(f"sacct -nXP -j {seen},{unseen} -o state").count("RUNNING"), 2)
    slurm.run(f"scontrol suspend {seen}")
    bridge.await_job(seen, state="SUSPENDED")
    bridge.kill()
    slurm.run(f"scontrol suspend {unseen}")
    time.sleep(1)
    slurm.run(f"scontrol requeue {requeued}")
    slurm.run(f"scontrol resume {seen},{unseen}")
    bridge.start().await_job(requeued, state="PENDING", run="2")
    bridge.await_job(unseen, state="RUNNING")
    bridge.kill()
    bridge.start()
    slurm.run_again(requeued)
    bridge.await_job(requeued, state="RUNNING", run="2")
    slurm.cancel_all()
    assert bridge.await_usage_of_sacct(*accounts) > 0
    [run] = bridge.job(unseen)["runs"]
    assert int(run["run_time"]) < int(run["end_time"]) - int(run["start_time"])


def test_a_limit_on_submitted_jobs_does_not_hide_a_job_of_slurm(slurm, bridge):
    bridge.start().await_job(slurm.submit("--hold"), held=True)
    bridge.daemon.fsctl("limit set --each-user --submitted-jobs 0")
    bridge.await_job(slurm.submit("--hold"), held=True)
