"""The journal in etcd: its fence, its size, snapshots, and members that do not match."""

import base64
import shutil
from random import Random

import pytest

from support.daemon import wait_until
from support.group import SHORT_LEASE, contents_of, metrics_of
from support.rpc_site import query, submit

MIB = 1 << 20
LONG_LEASE = "group.lease_time = 60s"


def big_jobs(first, count):
    """Their ids do not shrink by much."""
    random = Random(first)
    return [submit(base64.b64encode(random.randbytes(96)).decode()) for _ in range(count)]


def journal_size(group):
    found = group.etcd.json("get", "--prefix", group.prefix + "journal/")
    return sum(len(base64.b64decode(pair["value"])) for pair in found.get("kvs", []))


def test_a_deposed_leader_acknowledges_nothing_though_its_lease_holds(etcd, new_group):
    """Only the transaction can stop it: its lease lasts, and it is cut off until it has tried."""
    group = new_group(etcd, LONG_LEASE, has_cables=True).create("a", "b")
    group.await_equal_contents()
    with group.connect("a") as site:
        cable = group["a"].cable
        cable.is_cut = True
        site.send("AddProject", name="stray", key="stray")
        wait_until(lambda: cable.holds(group.is_append))
        etcd.run("del", group.prefix + "leader")
        group.await_leader("b")
        group["b"].fsctl("project add arts")
        cable.is_cut = False
        assert site.receive() is None
    assert [row[1] for row in group.await_equal_contents()["nodes"]] == ["arts"]
    assert "no longer has it as the leader" in group["a"].log()


def test_the_leader_finds_out_that_an_unanswered_append_went_through(etcd, new_group):
    group = new_group(etcd, has_cables=True).create("a", "b")
    cable = group["a"].cable
    with group.connect("a") as site:
        site.populate()
        for lost in range(1, 4):
            cable.swallows = lambda request: cable.swallowed < lost and group.is_append(request)
            site.charge(10)
            assert cable.swallowed == lost
        assert site.account("physics")[1] == 30
    assert len(group.await_equal_contents()["manual_charges"]) == 3


def test_a_leader_that_cannot_find_out_steps_down_and_learns_it_from_the_journal(etcd, new_group):
    group = new_group(etcd, SHORT_LEASE, has_cables=True).create("a")
    group["a"].add_small_site()
    group["a"].cable.swallows = group.is_append
    charge = dict(project="physics", user="ada", amount=10, key="charge")
    with group.connect("a") as site:
        site.send("AddUsage", **charge)
        assert site.receive() is None
    group["a"].cable.swallows = lambda request: False
    group.await_leader()
    assert query(group["a"], "SELECT amount FROM manual_charges") == [(10,)]
    assert group.read("a", "AddUsage", **charge).id == 1
    assert query(group["a"], "SELECT amount FROM manual_charges") == [(10,)]


def test_a_command_larger_than_etcds_limit_reaches_the_standby(group):
    random = Random(1)
    events = big_jobs(0, 10_000)
    for event in events:
        values = sorted(random.sample(range(10**9), 18), reverse=True)
        event["submit"]["value"] = ",".join(f"{age}:{value}" for age, value in enumerate(values))
    with group.connect("a") as site:
        site.report(*events)
    assert journal_size(group) > 1.5 * MIB
    assert len(group.await_equal_contents()["live_jobs"]) == 10_000
    assert metrics_of(group["b"])["group_snapshots_total"] == 1


def test_commands_and_snapshots_pass_an_etcd_with_a_small_limit(new_etcd, new_group):
    group = new_group(new_etcd(1, "--max-request-bytes=20000")).create("a", "b")
    with group.connect("a") as site:
        site.populate().report(*big_jobs(0, 3000))
    group.start("c")
    assert len(group.await_equal_contents()["live_jobs"]) == 3000


def test_half_of_a_large_command_is_dropped_with_its_leader(etcd, new_group):
    group = new_group(etcd, SHORT_LEASE, has_cables=True).create("a", "b")
    group["a"].add_small_site()
    cable = group["a"].cable
    before = journal_size(group)
    cable.cuts_before = lambda request: b"request_put" in request and journal_size(group) > before
    with group.connect("a") as site:
        site.send("ReportEvents", events=big_jobs(0, 10_000))
        wait_until(lambda: cable.is_cut)
        assert journal_size(group) > before
        group["a"].kill()
    group.await_leader()
    assert journal_size(group) == before
    group["b"].fsctl("job submit 1 --project physics --user ada --cores 1")
    cable.cuts_before, cable.is_cut = lambda request: False, False
    group.start("a")
    assert len(group.await_equal_contents()["live_jobs"]) == 1


def test_the_journal_and_etcds_history_stay_bounded(new_etcd, new_group):
    etcd = new_etcd(1)
    group = new_group(etcd, "group.journal_limit = 1M").create("a", "b")
    group["b"].stop()
    with group.connect("a") as site:
        site.populate()
        first_revision = etcd.json("get", "x")["header"]["revision"]
        for first in range(0, 40_000, 1000):
            site.report(*big_jobs(first, 1000))
        wait_until(lambda: journal_size(group) <= 1.25 * MIB)
        assert journal_size(group) > MIB / 2
        assert b"compacted" in etcd.run("get", "x", f"--rev={first_revision}", check=False).stderr

        group.start("b")
        while "has a snapshot" not in group["b"].log().split(" is ready on ")[-1]:
            site.charge(1)
        site.charge(1)
    assert "further behind than the journal reaches" in group["b"].log()
    assert len(group.await_equal_contents()["live_jobs"]) == 40_000
    assert etcd.run("get", "--prefix", group.prefix + "snapshot/").stdout == b""
    assert not list(group["b"].directory.glob("*.snapshot*"))


def test_etcd_is_not_compacted_if_the_site_says_so(new_etcd, new_group):
    etcd = new_etcd(1)
    group = new_group(etcd, "group.journal_limit = 1M", "etcd.compact = false").create("a")
    with group.connect("a") as site:
        site.populate()
        for first in range(0, 20_000, 1000):
            site.report(*big_jobs(first, 1000))
    wait_until(lambda: journal_size(group) <= 1.25 * MIB)
    etcd.run("get", "x", "--rev=1")


@pytest.mark.parametrize("key", ["/", "other"], ids=["before the prefix", "after it"])
def test_the_history_of_another_program_is_kept_unless_the_site_says_so(new_etcd, new_group, key):
    etcd = new_etcd(1)
    etcd.run("put", key, "first")
    etcd.run("put", key, "second")
    group = new_group(etcd, "group.journal_limit = 1M").create("a")
    with group.connect("a") as site:
        site.populate()
        for first in range(0, 14_000, 1000):
            site.report(*big_jobs(first, 1000))
    warning = "it holds keys outside etcd.prefix"
    wait_until(lambda: warning in group["a"].fsctl("group list").stdout)
    assert group["a"].log().count(warning) == 1
    assert b"first" in etcd.run("get", key, "--rev=2").stdout

    group["a"].stop()
    group.configure("a", "etcd.compact = always")
    group.start("a")
    wait_until(lambda: b"compacted" in etcd.run("get", key, "--rev=2", check=False).stderr)
    assert warning not in group["a"].fsctl("group list").stdout


def test_new_members_copy_in_turn_and_go_on_after_the_leader_is_lost(etcd, new_group):
    group = new_group(etcd, SHORT_LEASE).create("a", "b")
    with group.connect("a") as site:
        site.populate()
        site.report(*big_jobs(0, 30_000))
    group.await_equal_contents()
    group.start("c")
    group.start("d")

    def has_part():
        return any(group[name].directory.joinpath("site.db.snapshot").exists() for name in "cd")

    wait_until(has_part)
    group["a"].kill()
    assert len(group.await_equal_contents("b", "c", "d")["live_jobs"]) == 30_000


def test_a_member_that_lacks_the_journal_does_not_take_over(group, tmp_path):
    group["b"].stop()
    group.wipe("b")
    group["a"].stop()
    group.start("b")
    assert "no member leads to give it a snapshot" in group.await_state("b", "copying")
    assert "no data yet" in group["b"].fsctl(f"backup {tmp_path}/copy", status=1).stderr
    assert "needs a snapshot" in group.fsctl("project add arts", status=1).stderr
    group.start("a")
    group.fsctl("project add arts")
    group.await_equal_contents()


def test_other_results_are_dropped_and_the_member_copies_the_leader(group):
    group.await_equal_contents()
    group["b"].stop()
    query(group["b"], "UPDATE partitions SET core_weight = '2'")
    group.start("b")
    group["a"].fsctl("job submit 1 --project physics --user ada --cores 1")
    group["a"].fsctl("job start 1")
    wait_until(lambda: metrics_of(group["b"])["group_divergences_total"] == 1)
    group.await_equal_contents()
    wait_until(lambda: "member b: at" in "".join(group["a"].json("status")["warnings"]))
    assert "gave other results" in group.fsctl("group list").stdout
    assert metrics_of(group["b"])["group_has_problem"] == 1


@pytest.fixture
def next_version(group, tmp_path):
    """The same program under another version number."""
    version = group["a"].json("status")["version"].encode()
    program = shutil.copy(group["a"].program, tmp_path / "fairshared")
    program.write_bytes(program.read_bytes().replace(version + b"\0", b"9" + version[1:] + b"\0"))
    return program


def test_another_version_does_not_follow_and_an_upgrade_goes_through(group, next_version):
    before = group.await_equal_contents()
    group["b"].stop()
    group["a"].fsctl("project add arts")
    group["b"].program = next_version
    group.start("b")
    problem = group.await_state("b", "unfit")
    assert "it is version 9" in problem and "the leader is version 0" in problem
    wait_until(lambda: problem in "".join(group["a"].json("status")["warnings"]))
    assert "b cannot take over" in group.fsctl("group hand-over b", status=1).stderr

    group["a"].stop()
    assert "written by another version" in group.await_state("b", "copying")
    assert contents_of(group["b"]) == before
    group["a"].program = next_version
    group.start("a")
    group.fsctl("project add music")
    assert len(group.await_equal_contents()["nodes"]) == len(before["nodes"]) + 2


def test_another_kind_of_clock_does_not_follow(group):
    group["b"].stop()
    group.start("b", clock=None)
    assert "with a manual clock" in group.await_state("b", "unfit")


def test_a_config_file_that_differs_is_told_and_changes_no_rule(group):
    group["b"].stop()
    group.configure("b", "order.policy = fifo")
    group.start("b")
    assert "differs from the group in order.policy" in group.await_state("b", "standby")
    wait_until(lambda: "order.policy" in group.fsctl("group list").stdout)
    group.fsctl("group hand-over b")
    with group.connect("b") as site:
        assert site.setting("order.policy") == "recovery"
        site.reload()
        assert site.setting("order.policy") == "fifo"
    group.await_equal_contents()
    assert "order.policy" in group.await_state("a", "standby")
    group.configure("a", "order.policy = fifo")
    with group.connect("a") as site:
        site.reload()
    assert group.await_state("a", "standby") == ""
