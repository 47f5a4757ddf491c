"""With no set-up, each job costs Slurm's billing x its QOS's UsageFactor x the time that it ran."""

import math
import re
import tempfile
import time
from collections import Counter
from fractions import Fraction
from pathlib import Path

import pytest

from slurm.cluster import IS_INSTALLED, USER, Bridge, Slurm, eventually

# Accounting has the GPUs by their types only, and a licence that is named like them.
SETTINGS = """
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=1024
GresTypes=gpu
Licenses=gpu:4
AccountingStorageTRES=gres/gpu:a100,gres/gpu:v100,license/gpu
PriorityFlags=MAX_TRES
NodeName=node2 CPUs=16 RealMemory=65536
NodeName=node3 CPUs=16 RealMemory=65536
NodeName=node4 CPUs=16 RealMemory=65536
NodeName=fast CPUs=8 RealMemory=65536 Gres=gpu:a100:4
NodeName=slow CPUs=8 RealMemory=65536 Gres=gpu:v100:4
PartitionName=cpu Nodes=node[2-4] State=UP TRESBillingWeights="CPU=1,Mem=0.25G,license/gpu=7"
PartitionName=free Nodes=node[2-4] State=UP TRESBillingWeights="CPU=0"
PartitionName=gpu Nodes=fast,slow State=UP TRESBillingWeights="GRES/gpu:a100=32,GRES/gpu:v100=8"
"""
FACTORS = {"high": "2", "scavenger": "0", "low": "0.25"}
# sbatch's options, and what the job costs for each second.
BRIEF_JOBS = {
    "-p batch -n3": 3,
    "-p cpu -n1 --mem=40G": 10,
    "-p cpu -n4 --mem=1G -L gpu:2": 4 + 14,
    "-p cpu -n2 -q high": 4,
    "-p cpu -n2 -q scavenger": 0,
    "-p cpu -n1 -q low": Fraction(1, 4),
    "-p free -n2 -q high": 0,
    "-p gpu --gres=gpu:a100:2 -q high": 128,
    "-p gpu --gres=gpu:v100:3": 24,
}
LIST_FACTORS = "sacctmgr -nP show qos format=Name,UsageFactor"
COLUMNS = "User,Account,Partition,QOS,Submit,Start,End,ElapsedRaw,AllocTRES,State"


def describe_gpus(directory):
    lines = []
    for node, kind in (("fast", "a100"), ("slow", "v100")):
        for number in range(4):
            (directory / f"{kind}-{number}").touch()
        lines.append(f"NodeName={node} Name=gpu Type={kind} File={directory}/{kind}-[0-3]\n")
    (directory / "gres.conf").write_text("".join(lines))


def set_factor(slurm, verb, qos, factor):
    slurm.run(f"sacctmgr -i {verb} qos {qos} set usagefactor={factor}")
    shown = re.compile(rf"^QOS={qos.split(',')[-1]}\(", re.M)
    eventually(lambda: bool(shown.search(slurm.run("scontrol show assoc_mgr flags=qos"))))


@pytest.fixture(scope="module")
def cluster():
    """Six nodes. The partition batch has the first, and no weights."""
    if not IS_INSTALLED:
        pytest.skip("Slurm is not installed")
    with tempfile.TemporaryDirectory(prefix="slurm-") as directory:
        describe_gpus(Path(directory))
        slurm = Slurm(directory).up(SETTINGS, "--dbd", "--cpus", 8)
        try:
            for qos, factor in FACTORS.items():
                set_factor(slurm, "add", qos, factor)
            slurm.add_account("chem,physics,optics,biology,geology")
            slurm.run(f"sacctmgr -i modify user {USER} set qos+={','.join(FACTORS)}")
            yield slurm
        finally:
            slurm.down()


@pytest.fixture
def new_bridge(slurm, new_daemon):
    """Makes bridges that are yet to be started, each with a daemon of its own."""
    bridges = []

    def create():
        bridges.append(Bridge(slurm, new_daemon().start(clock=None)))
        return bridges[-1]

    yield create
    for bridge in bridges:
        if bridge.process is not None:
            bridge.stop()
    for bridge in bridges:
        assert "was refused" not in bridge.log() and "cannot add" not in bridge.log(), bridge.log()


def sacct(slurm, account, columns):
    options = f"-XPD -S now-1hour -A {account} -o {columns}"
    return slurm.run(f"env SLURM_TIME_FORMAT=%s sacct {options}")


def bills_of_slurm(slurm, account):
    """By job. Waits until accounting has the end of every job."""
    eventually(lambda: slurm.run(f"squeue -h -A {account}"), "")
    slurm.await_accounting()
    eventually(lambda: "Unknown" not in sacct(slurm, account, "End"))
    factors = dict(row.split("|") for row in slurm.run(LIST_FACTORS).splitlines())
    bills = Counter()
    listing = sacct(slurm, account, "JobID,QOS,Submit,End,ElapsedRaw,AllocTRES")
    for row in listing.splitlines()[1:]:
        job, qos, submit, end, elapsed, tres = row.split("|")
        billing = re.search(r"billing=(\d+)|$", tres)[1] or 0
        # After a resize, Slurm 22.05 counts the time before it a second time.
        seconds = min(int(elapsed), int(end) - int(submit))
        bills[job] += math.ceil(int(billing) * Fraction(factors[qos]) * seconds)
    return bills


def bills_of(bridge, account):
    bills = Counter()
    for job in bridge.daemon.json("history")["jobs"]:
        if job["project"] == account:
            bills[job["id"]] += int(job["usage"])
    return bills


def await_bills(bridge, account, expected):
    eventually(lambda: dict(bills_of(bridge, account)), dict(expected))


def import_history(bridge, account, columns=f"JobID,JobIDRaw,{COLUMNS}"):
    listing = sacct(bridge.slurm, account, columns)
    bridge.daemon.fsctl("import history -", input=listing, env=bridge.slurm.environment)


def factors_of(bridge):
    classes = bridge.daemon.json("class list")["classes"]
    return {entry["name"]: entry["charge_factor"] for entry in classes}


def await_running_in_accounting(slurm, jobs):
    """Slurm 22.05 sends starts every few seconds, and drops a suspension that comes earlier."""
    listing = f"sacct -nXPD -j {jobs} -o state"
    eventually(lambda: slurm.run(listing).count("RUNNING"), len(jobs.split(",")))


def run_jobs_of_every_kind(slurm):
    """Returns the rates of those that have one run."""
    costly = "-A chem -p cpu -q high --mem=16G"
    suspended, requeued = (slurm.submit(costly) for _ in range(2))
    resized = slurm.submit(f"{costly} -N2")
    rates = {slurm.submit(f"-A chem {job}", "sleep 2"): rate for job, rate in BRIEF_JOBS.items()}
    array = slurm.submit("-A chem -p cpu -q high --mem=12G --array=1-2", "sleep 1")
    pair = slurm.submit("-A chem -p cpu -n2 : -A chem -p gpu --gres=gpu:a100:1", "sleep 1")
    rates |= {f"{array}_1": 6, f"{array}_2": 6, f"{pair}+0": 2, f"{pair}+1": 32}

    lasting = f"{suspended},{requeued},{resized}"
    await_running_in_accounting(slurm, lasting)
    time.sleep(1)
    slurm.run(f"scontrol suspend {suspended}")
    slurm.run(f"scontrol update job={resized} numnodes=1")
    slurm.run(f"scontrol requeue {requeued}")
    slurm.run_again(requeued)
    slurm.run(f"scontrol resume {suspended}")
    await_running_in_accounting(slurm, lasting)
    time.sleep(1)
    slurm.run(f"scancel {lasting}")
    return rates


def test_every_job_costs_what_slurm_bills_however_it_is_reported(slurm, new_bridge):
    live = new_bridge().start()
    classes = factors_of(live)
    assert (classes["gpu/high"], classes["cpu/low"], classes["cpu/scavenger"]) == ("2", "1/4", "0")
    rates = run_jobs_of_every_kind(slurm)
    expected = bills_of_slurm(slurm, "chem")
    await_bills(live, "chem", expected)
    for job, rate in rates.items():
        [run] = live.job(job)["runs"]
        assert expected[job] == math.ceil(rate * int(run["run_time"])) and run["run_time"] != "0"

    # A new bridge reads the last minutes from accounting, before it asks the controller.
    late = new_bridge().start()
    await_bills(late, "chem", expected)
    for bridge in (live, late):
        gpus = [int(bridge.job(job)["size"]["gpus"]) for job in rates]
        assert [count for count in gpus if count > 0] == [2, 3, 1]
        import_history(bridge, "chem")
        import_history(bridge, "chem", f"JobIDRaw,{COLUMNS}")
        await_bills(bridge, "chem", expected)

    imported = new_bridge()
    import_history(imported, "chem")
    await_bills(imported, "chem", expected)
    await_bills(imported.start(), "chem", expected)

    by_raw_ids = new_bridge()
    import_history(by_raw_ids, "chem", f"JobIDRaw,{COLUMNS}")
    assert by_raw_ids.start().usage("chem") == imported.usage("chem") > 0


def width_of(bridge, job):
    bridge.await_job(job, state="RUNNING")
    return bridge.job(job)["runs"][0]["width"]


def test_a_factor_counts_as_soon_as_it_is_set(slurm, new_bridge):
    def submit():
        return slurm.submit("-A physics -p cpu -n2 -q urgent")

    bridge = new_bridge().start("--poll 200")
    set_factor(slurm, "add", "urgent", 3)
    slurm.run(f"sacctmgr -i modify user {USER} set qos+=urgent")
    first = submit()
    assert width_of(bridge, first) == "6"
    set_factor(slurm, "modify", "urgent", 2.5)
    assert width_of(bridge, submit()) == "5"
    assert width_of(bridge, first) == "6"

    set_factor(slurm, "modify", "urgent", -1)
    assert width_of(bridge, submit()) == "2"
    eventually(lambda: factors_of(bridge)["cpu/urgent"], "1")

    bridge.daemon.fsctl("class change cpu/urgent --charge-factor 10")
    set_factor(slurm, "modify", "urgent", 4)
    assert width_of(bridge, submit()) == "20"


def test_a_job_that_is_resized_as_it_starts_is_billed_for_its_new_size(slurm, new_bridge):
    live = new_bridge().start("--poll 50")
    for _ in range(20):
        job = slurm.submit("-A biology -p cpu -N2 --mem=16G")
        live.await_job(job, state="RUNNING")
        slurm.run(f"scontrol update job={job} numnodes=1")
        resized = int(time.time())
        started = int(live.job(job)["runs"][0]["start_time"])
        if resized == started:
            break
        slurm.run(f"scancel {job}")
    else:
        pytest.skip("this machine is too slow to resize a job in the second of its start")
    time.sleep(1)
    slurm.run(f"scancel {job}")
    expected = bills_of_slurm(slurm, "biology")[job]
    live.await_job(job, state="CANCELLED")
    assert bills_of(live, "biology")[job] == expected > 0
    assert bills_of(new_bridge().start(), "biology")[job] == expected


def test_a_job_that_an_import_saw_running_is_followed_to_its_end(slurm, new_bridge):
    job = slurm.submit("-A geology -p cpu -n2 -q high")
    await_running_in_accounting(slurm, job)
    time.sleep(2)
    bridge, late = new_bridge(), new_bridge()
    for each in (bridge, late):
        import_history(each, "geology", f"JobID,JobIDRaw,{COLUMNS} --truncate -E now")
    bridge.start().await_job(job, state="RUNNING")
    slurm.run(f"scancel {job}")
    expected = bills_of_slurm(slurm, "geology")
    await_bills(bridge, "geology", expected)
    await_bills(late.start(), "geology", expected)


def test_a_run_that_is_caught_up_has_the_factor_of_its_start(slurm, new_bridge):
    def run_job(qos):
        job = slurm.submit(f"-A optics -p cpu -n2 -q {qos}", "sleep 1")
        slurm.await_state(job, "COMPLETED")
        return job

    set_factor(slurm, "add", "night,trial", 3)
    slurm.run(f"sacctmgr -i modify user {USER} set qos+=night,trial")
    jobs = [run_job("night"), run_job("trial")]
    set_factor(slurm, "modify", "night,trial", 0.5)
    jobs.append(run_job("night"))
    # Slurm erases a new QOS altogether unless accounting has a job of it.
    eventually(lambda: slurm.run(f"sacct -nXP -j {jobs[1]} -o qos,state"), "trial|COMPLETED\n")
    slurm.run("sacctmgr -i delete qos trial")
    bridge = new_bridge().start()
    assert [bridge.job(job)["runs"][0]["width"] for job in jobs] == ["6", "6", "1"]


def test_factors_are_known_while_slurmdbd_is_away(slurm, new_bridge):
    job = slurm.submit("-A optics -p cpu -n3 -q high")
    slurm.kill("slurmdbd")
    try:
        bridge = new_bridge().start(until="without accounting")
        assert width_of(bridge, job) == "6"
        bridge.kill()  # libslurm leaks a failed connection, which a sanitizer would report
    finally:
        slurm.restart("slurmdbd")
