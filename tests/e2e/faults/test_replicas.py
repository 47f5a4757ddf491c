"""Random commands of every kind leave the members of a group with the same database."""

import time
from random import Random

import pytest

from faults.tools.form import seeds, sized
from support.group import metrics_of
from support.random_commands import NEVER_MADE, Commands
from support.rpc_site import event, submit

STEPS = {"next_command": sized(900, 2000), "next_in_allocation_year": sized(300, 1000)}


@pytest.mark.parametrize("seed", seeds(1, 8))
@pytest.mark.parametrize("kind", STEPS)
def test_members_write_the_same_rows(api, etcd, new_group, kind, seed, tally):
    """One standby runs on, and one is loaded anew again and again."""
    group = new_group(etcd, "tree.auto_create = true").create("a", "b", "c")
    commands = Commands(Random(seed))
    accepted = set()
    with group.connect("a") as site:
        site.AddDomain(name="d1")
        for name, domain in ("q0", "default"), ("q1", "d1"):
            site.add_partition(name, 16, domain=domain)
        for step in range(STEPS[kind]):
            method, fields = getattr(commands, kind)()
            response = site.exchange(method, key=f"{step}" if step % 3 else "", **fields)
            if not response.HasField("error"):
                commands.observe(method, fields, site.unpack(method, response))
                accepted.add(method)
            if step % 7 == 0:
                site.ListQueue()
            if step % 100 == 50:
                group.configure("a", *commands.config_text().splitlines())
                site.reload()
            if step % 60 == 0:
                group.await_equal_contents("a", "c")
                group["c"].stop()
                group.start("c")
        assert len(accepted) > 8
        if kind == "next_command":
            assert len(accepted) > 0.7 * len(set(api.writes) - NEVER_MADE)
    tally["random commands"] += STEPS[kind]
    group.await_equal_contents()
    group.assert_none_diverged()
    for name in "bc":
        assert list(group.read(name, "VerifyDatabase").differences) == []
        assert group.read(name, "ListQueue").jobs == group.read("a", "ListQueue").jobs
    assert metrics_of(group["b"])["group_snapshots_total"] == 1


def test_time_that_passes_between_writes_is_the_same_to_all(etcd, new_group):
    """On the system's clock, the leader's reads move its engine on, and nobody else's."""
    group = new_group(etcd, "order.max_wait = 1", clock=None).create("a", "b", "c")
    random = Random(0)
    with group.connect("a") as site:
        site.populate(rate="7/3")
    for leader, successor in ("ab", "bc", "ca"):
        with group.connect(leader) as site:
            for number in range(12):
                job = f"{leader}{number}"
                site.set_rate("physics", random.choice(["1/7", "5/2", "1000"]))
                site.report(submit(job, not_before=int(time.time()) + number % 2))
                site.ListQueue()
                time.sleep(0.1)
                site.report(event(random.choice(["start", "hold", "cancel"]), job))
                site.ChangeUser(name="bo", project="biology", account={"shares": number + 1})
        group.await_standbys(leader, successor)
        group.fsctl(f"group hand-over {successor}")
        group[leader].stop()
        group.start(leader)
    group.await_equal_contents()
    group.assert_none_diverged()
