"""A Slurm with no slurmdbd, that serves jobs in the order of their arrival."""

import tempfile

import pytest

from slurm.cluster import IS_INSTALLED, Slurm

SETTINGS = """
SchedulerParameters=batch_sched_delay=0
PriorityType=priority/basic
PartitionName=costly Nodes=node1 State=UP TRESBillingWeights="CPU=5"
"""


@pytest.fixture
def slurm():
    if not IS_INSTALLED:
        pytest.skip("Slurm is not installed")
    with tempfile.TemporaryDirectory(prefix="slurm-") as directory:
        slurm = Slurm(directory).up(SETTINGS)
        yield slurm
        slurm.down()


def test_jobs_are_reported_but_cannot_be_steered(slurm, bridge):
    report = bridge.command("check", status=1).stdout
    assert "set PriorityType=priority/multifactor" in report
    assert "set AccountingStorageType=accounting_storage/slurmdbd" in report
    bridge.start()
    costly = slurm.submit("-n2 -p costly")
    bridge.await_job(costly, state="RUNNING")
    assert bridge.job(costly)["runs"][0]["width"] == "10"
    job = slurm.submit("-n2")
    bridge.await_job(job, state="RUNNING", project="default", job_class="batch")
    slurm.run(f"scontrol requeue {job}")
    bridge.await_job(job, state="PENDING", run="2")
