"""Slurm's order: left alone, steered, and given back."""

import pytest

from slurm.cluster import USER, eventually


@pytest.fixture
def queue(slurm, accounts, bridge):
    """Three jobs of a project that has used much, then three of one that has not."""
    slurm.open_partitions(False)
    bridge.start()
    bridge.daemon.fsctl(f"usage add --project {accounts[0]} --user {USER} --core-hours 1000")
    started = bridge.daemon.directory / "started"
    command = f"echo $SLURM_JOB_ID >> {started}"
    heavy = [slurm.submit(f"-A {accounts[0]} -n4 -t5 -q high", command) for _ in range(3)]
    light = [slurm.submit(f"-A {accounts[1]} -n4 -t5 -p short", command) for _ in range(3)]
    eventually(bridge.order, light + heavy)
    return heavy, light


def test_shadow_mode_changes_nothing_and_shows_the_difference(slurm, bridge, queue):
    heavy, light = queue
    before = slurm.updates()
    bridge.await_poll()
    lines = bridge.command("diff --limit 1").stdout.splitlines()
    assert lines[0] == "batch+short: 6 of 6 jobs have another place in Slurm"
    assert [line.split()[:3] for line in lines[2:]] == [["1", "4", light[0]]]
    bridge.stop()
    bridge.command("let-go --for-now")
    assert slurm.order() == heavy + light
    assert slurm.updates() == before


def test_jobs_start_in_the_order_of_fairshared(slurm, accounts, bridge, queue):
    heavy, light = queue
    bridge.command("steer")
    eventually(slurm.order, light + heavy)
    assert "0 of 6 jobs" in bridge.command("diff").stdout
    slurm.run("scontrol update partition=short state=up")
    slurm.run("scontrol update partition=batch state=up")
    eventually(lambda: slurm.run("squeue -h"), "")
    assert (bridge.daemon.directory / "started").read_text().split() == light + heavy


def test_only_what_changes_the_order_is_sent(slurm, accounts, bridge, queue):
    heavy, light = queue
    before = slurm.updates()
    bridge.command("steer")
    eventually(slurm.order, light + heavy)
    newcomer = slurm.submit(f"-A {accounts[1]} -n4 -t5")
    eventually(slurm.order, light + [newcomer] + heavy)
    slurm.run(f"scancel {light[0]}")
    bridge.await_poll()
    assert slurm.updates() - before == 7


def test_every_way_of_letting_go_restores_the_order_of_slurm(slurm, bridge, queue):
    heavy, light = queue
    slurm.run(f"scontrol update job={heavy[0]} sitefactor=5")
    own = slurm.priorities()
    steered = light + heavy[1:] + heavy[:1]
    bridge.command("steer")
    eventually(slurm.order, steered)
    bridge.stop()
    assert slurm.priorities() == own

    bridge.start()
    eventually(slurm.order, steered)
    bridge.kill()
    bridge.command("let-go --for-now")
    assert slurm.priorities() == own

    bridge.start("--poll 100 --patience 1")
    eventually(slurm.order, steered)
    bridge.daemon.kill()
    eventually(slurm.priorities, own)
    bridge.daemon.start(clock=None)
    eventually(slurm.order, steered)

    bridge.command("let-go")
    assert slurm.priorities() == own
    bridge.await_poll()
    assert slurm.order() == heavy + light


def test_with_large_weights_the_head_of_a_long_array_is_steered(slurm, accounts, bridge, queue):
    heavy, light = queue
    slurm.configure(slurm.config.read_text() + "PriorityWeightQOS=200000000\n")
    slurm.open_partitions(False)
    assert "only the first 5 jobs" in bridge.command("check").stdout
    bridge.stop()
    array = slurm.submit(f"-A {accounts[1]} -n4 -t5 --array=0-29")
    favoured = slurm.submit(f"-A {accounts[0]} -n4 -t5 -q high")
    bridge.command("steer")
    bridge.start()
    tasks = [f"{array}_{task}" for task in range(5)]
    eventually(lambda: slurm.order()[:5], light + tasks[:2])
    slurm.run("scancel", *light)
    eventually(lambda: slurm.order()[:5], tasks)
    # The rest follow in Slurm's order, in which their QOS gives these the most.
    assert slurm.order()[5] in [*heavy, favoured]
    assert slurm.priorities()[favoured] >= 200_000_000


def block_exhausted(daemon):
    daemon.stop()
    return daemon.start("--set", "allocation.when_exhausted=block", clock=None)


def test_exhausted_projects_are_held_and_only_those_holds_are_released(slurm, accounts, bridge):
    spent = accounts[0]
    daemon = block_exhausted(bridge.daemon)
    slurm.open_partitions(False)
    ours, users, admins = (slurm.submit(f"-A {spent} -t5") for _ in range(3))
    other = slurm.submit(f"-A {accounts[1]} -t5")
    slurm.run(f"scontrol uhold {users}")
    slurm.run(f"scontrol hold {admins}")
    bridge.start()
    daemon.fsctl(f"allocation award {spent} --core-hours 10")
    daemon.fsctl(f"usage add --project {spent} --user {USER} --core-hours 20")
    bridge.command("steer")
    eventually(slurm.order, [other, ours])

    bridge.command("steer --hold-exhausted")
    eventually(slurm.order, [other])
    daemon.fsctl("usage reverse 1 --reason mistake")
    eventually(lambda: set(slurm.order()), {ours, other})
    daemon.fsctl(f"usage add --project {spent} --user {USER} --core-hours 20")
    eventually(slurm.order, [other])
    bridge.kill()
    bridge.command("let-go --for-now")
    assert slurm.order() == [ours, other]


def test_an_array_is_steered_as_far_as_its_throttle_and_held_whole(slurm, accounts, bridge):
    def records(array):
        return len(slurm.run(f"scontrol -o show job {array}").splitlines())

    daemon = block_exhausted(bridge.daemon)
    slurm.open_partitions(False)
    throttled = slurm.submit(f"-A {accounts[0]} -t5 --array=1-10%2")
    bridge.start().command("steer --hold-exhausted")
    eventually(lambda: records(throttled), 3)
    bridge.await_job(f"{throttled}_2", held=False)
    bridge.await_job(f"{throttled}_3", held=True)

    daemon.fsctl(f"allocation award {accounts[0]} --core-hours 10")
    daemon.fsctl(f"usage add --project {accounts[0]} --user {USER} --core-hours 20")
    plain = slurm.submit(f"-A {accounts[0]} -t5 --array=1-10")
    eventually(slurm.order, [])
    assert (records(throttled), records(plain)) == (3, 1)
    bridge.command("let-go")
    assert len(slurm.order()) == 20
    bridge.command("steer --hold-exhausted")
    eventually(slurm.order, [])
    daemon.fsctl("usage reverse 1 --reason mistake")
    eventually(lambda: len(slurm.order()), 20)
    assert records(throttled) == 3


def test_a_hold_that_came_after_its_job_had_started_is_lifted_too(slurm, bridge):
    job = slurm.submit("-t5")
    slurm.await_state(job, "RUNNING")
    slurm.run(f"scontrol update job={job} priority=0 sitefactor=577")
    bridge.command("let-go")
    assert int(slurm.show(job, "Q")) > 0
