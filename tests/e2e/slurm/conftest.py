import itertools
import re
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("slurm.cluster")

from slurm.cluster import IS_INSTALLED, USER, Bridge, Slurm  # noqa: E402

SETTINGS = """
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=100
MessageTimeout=5
GresTypes=gpu
AccountingStorageTRES=gres/gpu
PriorityWeightQOS=5000
PriorityWeightFairshare=0
PriorityWeightAge=0
PriorityWeightPartition=100000
NodeName=node2 CPUs=2 RealMemory=2048
PartitionName=short Nodes=node1 MaxTime=60 State=UP
"""
PAIRS = [(f"physics{number}", f"biology{number}") for number in range(26)]


@pytest.fixture(scope="package")
def cluster():
    """One node of 4 cores and 2 GPUs, in the partitions batch and short, with two QOS. A second
    node of 2 cores is in no partition."""
    if not IS_INSTALLED:
        pytest.skip("Slurm is not installed")
    with tempfile.TemporaryDirectory(prefix="slurm-") as directory:
        devices = [f"NodeName=node1 Name=gpu File=/dev/{name}\n" for name in ("null", "zero")]
        (Path(directory) / "gres.conf").write_text("".join(devices))
        nodes = ["--cpus", 4, "--gres", "gpu:2"]
        slurm = Slurm(directory).up(SETTINGS, "--dbd", *nodes)
        try:
            slurm.run("sacctmgr -i add qos high priority=10")
            if USER != "root":  # who is there from the start
                slurm.run(f"sacctmgr -i add user {USER} account=root")
            slurm.run(f"sacctmgr -i modify user {USER} set qos=normal,high")
            slurm.add_account(",".join(itertools.chain(*PAIRS)))
            yield slurm
        finally:
            slurm.down()


@pytest.fixture
def slurm(cluster):
    """The cluster, which is given back idle and with its first settings."""
    settings = cluster.config.read_text()
    yield cluster
    cluster.cancel_all()
    if cluster.config.read_text() != settings:
        cluster.configure(settings)
    cluster.open_partitions()


@pytest.fixture(scope="package")
def unused_accounts():
    return list(PAIRS)


@pytest.fixture
def accounts(unused_accounts):
    """Two that no other test has used."""
    return unused_accounts.pop()


@pytest.fixture
def bridge(slurm, new_daemon):
    """Yet to be started, for a daemon on the system's clock."""
    bridge = Bridge(slurm, new_daemon().start(clock=None))
    yield bridge
    print(bridge.log())
    if bridge.process is not None:
        bridge.stop()
    refused = map(int, re.findall(r"job (\d+)\S* was refused", bridge.log()))
    assert [job for job in refused if job >= bridge.must_accept_from] == []
    assert "cannot add" not in bridge.log()
