"""Whichever part is away, usage comes to what sacct says."""

import re
import signal
import sqlite3
import time
from contextlib import closing

from slurm.cluster import USER, Bridge, eventually
from support.group import SHORT_LEASE


def test_each_part_is_killed_in_mid_run(slurm, accounts, bridge):
    bridge.command("steer")
    bridge.start()
    lasting = slurm.submit(f"-A {accounts[0]} -n1")
    brief = [slurm.submit(f"-A {accounts[n % 2]} -n{1 + n % 3}", "sleep 1") for n in range(8)]
    bridge.await_job(brief[0], state="FINISHED")
    bridge.kill()
    slurm.await_state(brief[1], "COMPLETED")
    bridge.start()
    bridge.daemon.kill()
    for job in brief:
        slurm.await_state(job, "COMPLETED")
    bridge.daemon.start(clock=None)

    # A controller that is killed forgets what it has not saved, and sacct could not agree then.
    saved = slurm.directory / "state" / "job_state"
    marker = slurm.submit("--hold --job-name=saved-by-now")
    eventually(lambda: b"saved-by-now" in (saved.read_bytes() if saved.exists() else b""))
    bridge.await_usage_of_sacct(accounts[1])
    slurm.kill("slurmctld")
    eventually(lambda: "cannot read Slurm's" in bridge.log())
    slurm.restart("slurmctld")
    slurm.run(f"scancel {lasting} {marker}")
    bridge.await_job(lasting, state="CANCELLED")
    assert bridge.await_usage_of_sacct(*accounts) >= 15
    assert [len(bridge.job(job)["runs"]) for job in (lasting, *brief)] == [1] * 9


def test_the_bridge_follows_the_leader_of_a_group(slurm, accounts, etcd, new_group):
    group = new_group(etcd, SHORT_LEASE, clock=None).create("a", "b")
    bridge = Bridge(slurm, group["b"])
    bridge.address = ["--socket", group.addresses()]
    bridge.start()
    try:
        jobs = [slurm.submit(f"-A {accounts[n % 2]} -n2", "sleep 1") for n in range(4)]
        bridge.await_job(jobs[0], state="FINISHED")
        group["a"].kill()
        for job in jobs:
            bridge.await_job(job, state="FINISHED")
        assert bridge.await_usage_of_sacct(*accounts) >= 8
        assert [len(bridge.job(job)["runs"]) for job in jobs] == [1] * 4
    finally:
        print(bridge.log())
        bridge.stop()


def test_forgotten_jobs_come_from_accounting_once_it_is_back(slurm, accounts, bridge, authority):
    """With only a resource manager's role, since this takes every call that reports."""

    def states(job):
        jobs = bridge.daemon.json("history")["jobs"]
        return [j["state"].removeprefix("JOB_STATE_") for j in jobs if j["id"] == job]

    slurm.configure(slurm.config.read_text() + "MinJobAge=2\n")
    bridge.move_away(authority, "--set=tree.auto_create=true", "--set=access.privacy=true")
    bridge.daemon.fsctl("role grant resource-manager far --cluster", slurm.name())
    bridge.start()
    known = slurm.submit(f"-A {accounts[0]} -n1")
    requeued = slurm.submit(f"-A {accounts[1]} -n1")
    for job in (known, requeued):
        bridge.await_job(job, state="RUNNING")
    bridge.kill()
    array = slurm.submit(f"-A {accounts[1]} -q high --gres=gpu:1 --array=1-2%1", "sleep 1")
    unseen = slurm.submit(f"-A {accounts[1]} -n1")
    slurm.await_state(unseen, "RUNNING")
    time.sleep(1)
    slurm.run(f"scancel {known}")
    slurm.run(f"scontrol requeue {requeued},{unseen}")
    remembered = f"squeue -h -t all -o %i -A {','.join(accounts)}"
    eventually(lambda: set(slurm.run(remembered).split()), {requeued, unseen})
    slurm.run_again(unseen)

    slurm.kill("slurmdbd")
    try:
        bridge.start("--poll 100 --patience 0", until="without accounting")
        bridge.await_job(unseen, state="RUNNING")
        bridge.await_job(requeued, state="PENDING")
        assert states(requeued) == ["PENDING", "LOST"]
        bridge.await_poll()
        assert bridge.job(known)["state"] == "JOB_STATE_RUNNING"
        bridge.kill()
    finally:
        slurm.restart("slurmdbd")
    bridge.start()
    bridge.await_job(known, state="CANCELLED")
    assert states(requeued) == ["PENDING", "FINISHED"]
    # Its first run has come after its second, which must be none the worse for that.
    assert "RUNNING" in states(unseen)
    slurm.run(f"scancel {requeued} {unseen}")
    # While it seems to run, both sides can agree on a figure that its end then lowers.
    eventually(lambda: "CANCELLED" in states(unseen))
    task = bridge.job(f"{array}_2")
    assert (task["job_class"], task["size"]["gpus"]) == ("batch/high", "1")
    used = bridge.await_usage_of_sacct(*accounts)
    assert used >= 3
    bridge.stop()
    bridge.start()
    assert sum(map(bridge.usage, accounts)) == used


def test_refused_runs_are_billed_after_slurm_forgets_them(slurm, accounts, new_daemon, authority):
    """One while the bridge runs. The other after a crash, with no accounting to catch up from."""

    def count_unbilled():
        """The runs of earlier tests are among them."""
        found = re.search(r"(\d+) refused run", bridge.command("check").stdout)
        return int(found[1]) if found else 0

    def mend(account):
        daemon.fsctl(f"project add {account}")
        daemon.fsctl(f"user add {USER} --project {account}")

    bridge = Bridge(slurm, new_daemon().start(clock=None))
    bridge.move_away(authority)
    daemon = bridge.daemon
    daemon.fsctl(f"partition add batch+short --cluster {slurm.name()} --cores 4")
    daemon.fsctl(f"role grant resource-manager far --cluster {slurm.name()}")
    daemon.fsctl("class add batch/normal")
    bridge.start("--poll 50")
    try:
        jobs = [slurm.submit(f"-A {account} -n2", "sleep 1") for account in accounts]
        eventually(lambda: all(map(slurm.usage, accounts)))
        assert f"job {jobs[0]} was refused: unknown project" in bridge.log()
        time.sleep(2)
        slurm.configure(slurm.config.read_text() + "MinJobAge=2\n")
        eventually(lambda: slurm.run(f"squeue -h -t all -A {','.join(accounts)}"), "")
        assert "not billed yet" in bridge.log()
        mend(accounts[0])
        assert bridge.await_usage_of_sacct(accounts[0]) > 0

        bridge.kill()
        bridge.start("--poll 50", until="; the latest refusal: unknown project").kill()
        left = count_unbilled()
        mend(accounts[1])
        owed = slurm.usage(accounts[1])
        slurm.kill("slurmdbd")
        try:
            bridge.start("--poll 50", until="has started")
            eventually(lambda: bridge.usage(accounts[1]), owed)
        finally:
            slurm.restart("slurmdbd")
        eventually(count_unbilled, left - 1)
        bridge.kill()  # libslurm leaks a failed connection, which a sanitizer would report
    finally:
        print(bridge.log())
        if bridge.process is not None:
            bridge.stop()


def test_a_daemon_that_is_restored_from_a_backup_is_brought_up_to_date(slurm, accounts, bridge):
    daemon = bridge.daemon
    bridge.start()
    job = slurm.submit(f"-A {accounts[0]} -n2")
    bridge.await_job(job, state="RUNNING")
    backup = daemon.directory / "backup.db"
    with closing(sqlite3.connect(daemon.database)) as live:
        live.execute("VACUUM INTO ?", [str(backup)])
    time.sleep(1)
    slurm.run(f"scancel {job}")
    bridge.await_job(job, state="CANCELLED")
    bridge.await_poll()
    used = bridge.usage(accounts[0])

    bridge.process.send_signal(signal.SIGSTOP)
    sequence = int(daemon.json("status")["sequence"])
    daemon.stop()
    backup.replace(daemon.database)
    daemon.start(clock=None)
    # Other clients' writes hide that the sequence went back.
    while (latest := int(daemon.json("status")["sequence"])) <= sequence:
        daemon.fsctl(f"project add other{latest}")
    bridge.process.send_signal(signal.SIGCONT)
    bridge.await_job(job, state="CANCELLED")
    assert bridge.usage(accounts[0]) == used > 0


def test_a_start_that_slurm_has_moved_is_followed_at_once(slurm, accounts, bridge):
    """Slurm does that when a job's nodes have booted."""
    job = slurm.submit(f"--hold -A {accounts[0]} -n2")
    bridge.start().await_job(job, state="PENDING")
    bridge.kill()
    slurm.run(f"scontrol release {job}")
    bridge.daemon.fsctl(f"job start {job} --at {int(bridge.job(job)['submit_time']) - 1}")
    slurm.await_state(job, "RUNNING")
    bridge.start().await_job(job, state="RUNNING", run="2")


def test_a_run_that_is_known_under_another_submission_time_is_not_billed(slurm, accounts, bridge):
    job = slurm.submit(f"-A {accounts[0]} -n2", "sleep 1")
    slurm.await_state(job, "COMPLETED")
    slurm.environment["SLURM_TIME_FORMAT"] = "%s"
    start, end = (int(slurm.show(job, field)) for field in "Se")
    del slurm.environment["SLURM_TIME_FORMAT"]
    daemon = bridge.daemon
    daemon.fsctl("partition add batch --cores 4")
    daemon.fsctl(f"project add {accounts[0]}")
    daemon.fsctl(f"user add ada --project {accounts[0]}")
    daemon.fsctl(f"job submit {job} --project {accounts[0]} --user ada --cores 2 --at {start - 99}")
    daemon.fsctl(f"job start {job} --at {start}")
    daemon.fsctl(f"job finish {job} --at {end}")
    bridge.start()
    assert bridge.usage(accounts[0]) == 2 * (end - start) > 0


def test_neither_an_import_nor_the_bridge_bills_what_the_other_has(slurm, accounts, bridge):
    def import_history():
        columns = "JobID,User,Account,Partition,QOS,Submit,Start,End,ElapsedRaw,AllocTRES,State"
        listing = slurm.run(f"env SLURM_TIME_FORMAT=%s sacct -XPD -S now-1hour -o {columns}", *only)
        bridge.daemon.fsctl("import history -", input=listing)

    only = ["-A", accounts[0]]
    slurm.submit(f"-A {accounts[0]} -n2 --array=1-2", "sleep 1")
    eventually(lambda: slurm.run("sacct -nXP -S now-1hour -o State", *only), "COMPLETED\n" * 2)
    import_history()
    imported = bridge.usage(accounts[0])
    bridge.start()
    assert bridge.usage(accounts[0]) == imported > 0
    bridge.await_job(slurm.submit(f"-A {accounts[0]} -p short", "sleep 1"), state="FINISHED")
    used = bridge.await_usage_of_sacct(accounts[0])
    import_history()
    assert bridge.usage(accounts[0]) == used > imported


def test_a_run_that_was_closed_as_lost_is_put_right_when_it_ends(slurm, accounts, bridge):
    bridge.start()
    job = slurm.submit(f"-A {accounts[0]} -n3")
    bridge.await_job(job, state="RUNNING")
    bridge.kill()
    bridge.daemon.fsctl(f"sync end {bridge.daemon.json('sync begin')['sync_id']}")
    assert bridge.job(job)["state"] == "JOB_STATE_LOST"
    presumed = bridge.usage(accounts[0])
    bridge.start()
    time.sleep(1)
    slurm.run(f"scancel {job}")
    bridge.await_job(job, state="CANCELLED")
    assert bridge.await_usage_of_sacct(accounts[0]) > presumed
