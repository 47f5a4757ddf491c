"""Making, ending and rescuing a group; and etcd with TLS and passwords."""

import contextlib
import os
import shutil
import subprocess

import pytest

from support.daemon import wait_until
from support.etcd import Cable
from support.group import SHORT_LEASE, contents_of, metrics_of
from support.paths import FAIRSHARED
from support.rpc_site import query

PLACE = ["--set=etcd.endpoints=http://127.0.0.1:1", "--set=group.member=a"]


def run_daemon(*options, status=0):
    result = subprocess.run([FAIRSHARED, *map(str, options)], capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result


def projects(daemon):
    return [name for (name,) in query(daemon, "SELECT name FROM nodes WHERE kind = 'project'")]


def test_a_single_daemon_becomes_a_group_and_single_again(etcd, new_group, site):
    site.fsctl("job submit 1 --project physics --user ada --cores 1")
    for command in ("group list", "group create a", "group hand-over b"):
        assert "single daemon" in site.fsctl(command, status=1).stderr
    assert "fairshared_group" not in site.fsctl("metrics").stdout
    site.stop()
    group = new_group(etcd)
    group.add("a", site)
    for name in "ab":
        group.start(name)
        group.await_state(name, "unfit")
    assert "etcd has no group" in site.fsctl("project add arts", status=1).stderr
    wait_until(lambda: "a" in group.seen_by("b"))
    assert "a has more writes than b" in group["b"].fsctl("group create b", status=1).stderr
    assert "is the member 'b', not 'a'" in group["b"].fsctl("group create a", status=1).stderr
    assert site.fsctl("group create a").stdout == "a leads the group\n"
    assert "a leads it" in site.fsctl("group create a --replace", status=1).stderr
    group.await_standbys("a", "b")
    group.fsctl("group hand-over")
    group.fsctl("job start 1")

    single = group["b"]
    assert "is using it" in run_daemon("--db", single.database, "--leave-group", status=1).stderr
    site.stop()
    single.stop()
    assert not single.try_to_start() and "--leave-group" in single.log()
    assert "now a single daemon's" in run_daemon("--db", single.database, "--leave-group").stdout
    assert "already" in run_daemon("--db", single.database, "--leave-group").stdout
    single.start().fsctl("job finish 1")
    single.fsctl("verify")


def test_leaving_makes_no_database(tmp_path):
    assert "No such file" in run_daemon("--db", tmp_path / "x", "--leave-group", status=1).stderr
    assert list(tmp_path.iterdir()) == []


def test_only_a_group_needs_sqlites_pre_update_hook(daemon, tmp_path):
    """Under other names the loader finds the hook's functions as little as in most builds."""
    daemon.stop()
    daemon.program = shutil.copy(FAIRSHARED, tmp_path / "fairshared")
    code = daemon.program.read_bytes()
    daemon.program.write_bytes(code.replace(b"sqlite3_preupdate_", b"sqlite3_not_built_"))
    environment = os.environ | {"LD_BIND_NOW": "1"}  # as in the packages
    daemon.start(env=environment).add_small_site()
    daemon.fsctl("verify")
    daemon.stop()
    assert not daemon.try_to_start(*PLACE, env=environment)
    assert "built with -DSQLITE_ENABLE_PREUPDATE_HOOK" in daemon.log()
    assert daemon.process.wait() == 1
    daemon.process = None


def test_a_database_from_elsewhere_is_left_alone(group, site):
    site.fsctl("project add elsewhere")
    site.stop()
    before = contents_of(site)
    group.add("c", site)
    group.start("c")
    assert "not this group's" in group.await_state("c", "unfit")
    for name in "ab":
        group[name].stop()
    wait_until(lambda: list(group.seen_by("c")) == ["c"])
    assert "--replace" in site.fsctl("group create c", status=1).stderr
    assert contents_of(site) == before

    site.fsctl("group create c --replace")
    group.start("a")
    assert "not this group's" in group.await_state("a", "unfit")
    group["a"].stop()
    group.wipe("a")
    group.start("a")
    group.await_equal_contents("a", "c")
    assert "elsewhere" in projects(group["a"])


def test_a_backup_can_begin_a_standby(group, tmp_path):
    group["b"].fsctl(f"backup {tmp_path}/backup.db")
    group["a"].fsctl("project add arts")
    run_daemon("--db", group.add("c").database, "--restore", tmp_path / "backup.db")
    group.start("c")
    group.await_equal_contents()
    assert metrics_of(group["c"])["group_snapshots_total"] == 0


def test_a_group_is_made_anew_when_etcd_has_lost_everything(new_etcd, new_group):
    etcd = new_etcd(1)
    group = new_group(etcd).create("a")
    group["a"].add_small_site()
    etcd.wipe()
    etcd.start()
    assert "etcd has no group" in group.await_state("a", "unfit")
    group["a"].fsctl("group create a")
    group["a"].fsctl("project add arts")
    assert projects(group["a"]) == ["physics", "biology", "arts"]


@pytest.fixture
def restored(new_etcd, new_group):
    """Only a has the project arts. Neither member runs."""
    etcd = new_etcd(1)
    group = new_group(etcd, SHORT_LEASE, "group.journal_limit = 1M").create("a", "b")
    group["b"].stop()
    etcd.kill(0)
    subprocess.run(["cp", "-a", etcd.directory / "0", etcd.directory / "old"], check=True)
    etcd.start()
    wait_until(lambda: not group.ask("a", "AddProject", name="arts", key="k").HasField("error"))
    group["a"].kill()
    etcd.wipe()
    (etcd.directory / "old").rename(etcd.directory / "0")
    etcd.start()
    return group


def test_nobody_takes_over_beside_writes_that_a_restored_etcd_lacks(restored):
    restored.start("a")
    assert "not in the journal" in restored.await_state("a", "unfit")
    # It can tell the others only once the lease of its last run has lapsed.
    record = restored.prefix + "members/a"
    wait_until(lambda: b"not in the journal" in restored.etcd.run("get", record).stdout)
    restored.start("b")
    assert "a has writes that the journal lacks" in restored.await_state("b", "unfit")
    restored["a"].fsctl("group create a --replace")
    assert projects(restored["a"]) == ["arts"]


def test_such_writes_are_kept_even_once_the_journal_is_trimmed(restored):
    restored.start("b")
    restored.await_leader()
    for name in ("a-longer-name", "and-another"):
        restored["b"].fsctl(f"project add {name}")
    restored.start("a")
    assert "not in the journal" in restored.await_state("a", "unfit")
    restored["a"].stop()
    restored.etcd.run("del", "--prefix", restored.prefix + "journal/")
    restored.start("a")
    assert "not in the journal" in restored.await_state("a", "unfit")
    assert projects(restored["a"]) == ["arts"]


def test_a_full_etcd_is_named_and_service_resumes_once_it_has_room(new_etcd, new_group):
    etcd = new_etcd(1, "--quota-backend-bytes=1000000")
    group = new_group(etcd).create("a")
    while etcd.run("put", "ballast", "x" * 100_000, check=False).returncode == 0:
        pass
    result = group["a"].fsctl("project add arts", status=3)
    assert "database space exceeded; run etcdctl compaction" in result.stderr
    etcd.run("compaction", "--physical", etcd.json("del", "ballast")["header"]["revision"])
    etcd.run("defrag")
    etcd.run("alarm", "disarm")
    group.await_leader()
    group["a"].fsctl("project add arts")


def test_tls_and_a_password_with_rights_to_the_prefix_alone(authority, new_etcd, new_group, tmp_path):
    etcd = new_etcd(1, "--bcrypt-cost=4", authority=authority)
    certificate, key = authority.issue("/O=fairshared")
    password = tmp_path / "password"
    password.write_text("\ufeffopen sesame\r\n")
    secure = [f"etcd.ca = {authority.certificate}", f"etcd.certificate = {certificate}"]
    secure += [f"etcd.key = {key}", "etcd.user = fairshared", f"etcd.password_file = {password}"]
    group = new_group(etcd, *secure, "group.journal_limit = 1M")
    etcd.add_user(group.prefix, "open sesame")
    group.create("a", "b")
    group["a"].add_small_site()

    etcd.kill(0)  # which forgets its tokens
    etcd.start()
    group.await_leader()
    group.fsctl("project add arts")
    group.await_equal_contents()

    (tmp_path / "wrong").write_text("guess")
    named, named_key = authority.issue("somebody")
    elsewhere = Cable(etcd)
    cases = {
        "certificate is refused": ["etcd.ca = off"],
        "IP address mismatch": [f"etcd.endpoints = {elsewhere.urls[0].replace('http', 'https')}"],
        "check etcd.certificate": ["etcd.certificate = off", "etcd.key = off"],
        "invalid user ID or password": [f"etcd.password_file = {tmp_path}/wrong"],
        "etcdserver: permission denied": ["etcd.user = off", "etcd.password_file = off"],
        "permission denied": ["etcd.prefix = /others/"],
        "CommonName": [f"etcd.certificate = {named}", f"etcd.key = {named_key}"],
    }
    for number, settings in enumerate(cases.values()):
        group.add(f"m{number}")
        group.configure(f"m{number}", SHORT_LEASE, *settings)
        group.start(f"m{number}")
    with contextlib.closing(elsewhere):
        for number, phrase in enumerate(cases):
            wait_until(lambda: phrase in group.await_state(f"m{number}", "cut_off"))


@pytest.mark.parametrize(
    "settings, phrase",
    [
        (["etcd.endpoints=etcd1:2379"], "neither https://HOST:PORT"),
        (["etcd.endpoints=http://etcd1"], "neither https://HOST:PORT"),
        (["etcd.endpoints=http://etcd1:2379/v3"], "neither https://HOST:PORT"),
        (["etcd.endpoints=http://etcd1:99999"], "neither https://HOST:PORT"),
        (["etcd.endpoints=,"], "the addresses of etcd's members"),
        (["etcd.endpoints=" + "http://e:1," * 10], "at most 9"),
        (["group.member=off"], "set group.member"),
        (["etcd.prefix=/fairshared"], "a slash at the end"),
        (["group.address=ctl1:7440"], "neither tls://HOST:PORT"),
        (["group.lease_time=1"], "from 2 to 60 seconds"),
        (["etcd.user=me"], "both etcd.user and etcd.password_file"),
        (["etcd.key=/key"], "both etcd.certificate and etcd.key"),
        (["etcd.ca=/ca"], "must be https://"),
        (["etcd.endpoints=https://[::1]:1/", "etcd.ca=/missing"], "etcd.ca: cannot use /missing"),
        (["etcd.user=me", "etcd.password_file=/missing"], "cannot read /missing"),
        (["etcd.user=me", "etcd.password_file=/dev/null"], "must be the password"),
    ],
)
def test_bad_settings_are_refused(settings, phrase):
    options = [*PLACE, *(f"--set={setting}" for setting in settings)]
    assert phrase in run_daemon("--check-config", *options, status=1).stderr


def test_a_reload_cannot_move_a_member(group):
    group.configure("a", "etcd.prefix = /elsewhere/")
    with group.connect("a") as site:
        site.reload()
        assert "etcd.prefix has changed; restart" in site.GetStatus().warnings[-1]
