"""libfairshare and fsctl follow the leader."""

import contextlib
import os
import select
import socket
import threading

import pytest

from client.tools.library import OK, REFUSED, UNREACHABLE, receive_by_descriptor
from support.daemon import run_fsctl, wait_until
from support.group import SHORT_LEASE, metrics_of
from support.network import port_of
from support.rpc_site import query, submit

CHARGE = dict(project="physics", user="ada", amount=1)


@pytest.fixture
def pair(etcd, new_group):
    group = new_group(etcd, SHORT_LEASE, has_cables=True).create("a", "b")
    group["a"].add_small_site()
    return group


def planned(reply):
    assert reply["status"] == OK and reply["more"], reply
    return [job["id"] for job in reply["response"]["plan"]["jobs"]]


def lose_leader(group, how):
    if how == "killed":
        group["a"].kill()
    elif how == "frozen":
        group.freeze("a")
    elif how == "cut off":
        group["a"].cable.is_cut = True
    else:
        group.fsctl("group hand-over b")


@pytest.mark.parametrize("how", ["killed", "frozen", "cut off", "handed over"])
def test_pipelined_writes_and_a_watch_go_on_at_the_next_leader(pair, open_library, how):
    writer, watcher = (open_library(pair.addresses(*order)) for order in ("ba", "ab"))
    watcher.send("WatchPlan")
    assert planned(watcher.receive()) == []
    assert writer.call("GetStatus")["response"]["member"] == "a"
    sent = [writer.send("AddUsage", **CHARGE) for _ in range(100)]
    lose_leader(pair, how)
    sent += [writer.send("AddUsage", **CHARGE) for _ in range(100)]
    replies = [writer.receive() for _ in sent]
    assert [(reply["id"], reply["status"]) for reply in replies] == [(id, OK) for id in sent]
    assert [int(reply["response"]["id"]) for reply in replies] == list(range(1, 201))
    assert writer.call("ReportEvents", events=[submit(1)])["status"] == OK
    wait_until(lambda: planned(receive_by_descriptor(watcher)[0]) == ["1"])
    assert query(pair["b"], "SELECT count(*) FROM manual_charges") == [(200,)]


@pytest.mark.parametrize(
    "command, table, rows",
    [
        ("allocation transfer physics --to biology --core-hours 1", "ledger WHERE kind LIKE 'tr%'", 2),
        ("usage add --project physics --user ada --core-hours 1", "manual_charges", 1),
        ("jeopardy run", "closings", 1),
    ],
)
def test_a_write_that_the_lost_leader_never_answered_applies_once(pair, command, table, rows):
    for project in ("physics", "biology"):
        pair["a"].fsctl(f"allocation award {project} --core-hours 1200")
    pair["a"].fsctl("clock set 2026-08-01T02:15:00Z")
    sequence = int(pair["a"].json("status")["sequence"])
    pair["a"].cable.swallows = pair.is_append
    reply = pair.json(command)
    assert command != "jeopardy run" or [month["month"] for month in reply["months"]] == ["2026-07"]
    assert query(pair["b"], f"SELECT count(*) FROM {table}") == [(rows,)]
    assert pair["b"].json("status")["sequence"] == str(sequence + 1)


def test_without_a_quorum_changes_are_refused_reads_are_marked_and_service_resumes(
    etcd, new_group, open_library
):
    group = new_group(etcd, SHORT_LEASE).create("a", "b")
    group["a"].add_small_site()
    group.await_equal_contents()
    library = open_library(group.addresses())
    watch = library.send("WatchPlan")
    assert planned(library.receive()) == []
    etcd.kill(0, 1)
    for name in "ab":
        wait_until(lambda: "cannot reach a quorum of etcd" in group.await_state(name, "cut_off"))
    assert "cannot reach a quorum of etcd" in group.fsctl("project add arts", status=1).stderr
    shares = group.fsctl("shares")
    assert "physics" in shares.stdout and "may be stale" in shares.stderr
    assert metrics_of(group["a"])["group_has_quorum"] == 0
    read = library.call("GetShares")
    assert read["status"] == OK and "quorum" in read["staleness"]
    assert library.call("AddUsage", **CHARGE)["status"] == REFUSED

    etcd.start()
    group.await_leader()
    assert "staleness" not in library.call("GetShares")
    assert library.call("ReportEvents", events=[submit(1)])["status"] == OK
    wait_until(lambda: (reply := library.receive())["id"] == watch and planned(reply) == ["1"])
    assert group.await_equal_contents()["manual_charges"] == []


def test_a_write_that_was_on_its_way_when_the_quorum_went_is_in_doubt(pair, open_library):
    library = open_library(pair.addresses())
    assert library.call("AddUsage", **CHARGE)["status"] == OK
    for name in "ab":
        pair[name].cable.is_cut = True
    answer = library.call("AddUsage", **CHARGE)
    assert answer["status"] == UNREACHABLE and "may have applied it" in answer["message"]
    assert library.call("AddUsage", **CHARGE)["status"] == REFUSED


def test_heartbeats_keep_a_client_with_a_quiet_leader(group, open_library):
    library = open_library(group.addresses())
    library.send("WatchPlan")
    assert planned(library.receive()) == []
    assert "response" not in library.receive(4000)
    assert not [name for name in metrics_of(group["b"]) if "WatchPlan" in name]


@contextlib.contextmanager
def hanging_up(daemon, times):
    """Gives a way to the daemon that closes so many connections once a request has come."""
    path = daemon.directory / "relay"

    def relay(near):
        with socket.socket(socket.AF_UNIX) as far:
            far.connect(str(daemon.socket))
            while data := (source := select.select([near, far], [], [])[0][0]).recv(1 << 16):
                (far if source is near else near).sendall(data)

    def serve():
        with contextlib.suppress(OSError):
            for _ in range(times):
                with server.accept()[0] as near:
                    near.recv(1 << 16)
            with server.accept()[0] as near:
                relay(near)

    with socket.create_server(str(path), family=socket.AF_UNIX) as server:
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield path
        finally:
            server.shutdown(socket.SHUT_RDWR)
            thread.join()


@pytest.fixture
def unaware(pair):
    """a leads, and b expects no leader."""
    pair.await_equal_contents()
    pair["b"].cable.is_cut = True
    wait_until(lambda: not pair.ask("b", "GetStatus").not_leading.leader_expected)
    return pair


@pytest.mark.parametrize("order", ["{a},{b}", "{b},{a}"])
def test_a_member_that_hangs_up_as_it_takes_the_lead_is_asked_again(unaware, order):
    with hanging_up(unaware["a"], 1) as path:
        addresses = order.format(a=path, b=unaware["b"].socket)
        run_fsctl("--socket", addresses, "project", "add", "arts")
    assert "arts" in unaware["a"].fsctl("shares").stdout


def test_an_address_that_always_hangs_up_does_not_hold_back_a_stale_read(unaware):
    with hanging_up(unaware["a"], 1000) as path:
        shares = run_fsctl("--socket", f"{path},{unaware['b'].socket}", "shares")
    assert "physics" in shares.stdout and "may be stale" in shares.stderr


def test_a_leader_that_is_not_among_the_addresses_is_named(group, new_daemon):
    addresses = f"{new_daemon().socket},{group['b'].socket}"
    result = run_fsctl("--socket", addresses, "--timeout", 1, "project", "add", "x", status=3)
    assert f"cannot reach the group's leader: a leads at {group['a'].socket}" in result.stderr


def test_the_config_file_lists_tls_addresses_and_a_new_member_is_passed_over(
    authority, etcd, new_group, tmp_path
):
    """The first does not know the token yet, and the second has a certificate for another host."""
    group = new_group(etcd)
    listen = authority.daemon_options("tls://127.0.0.1:0")
    group.start("a", *listen)
    group.await_state("a", "unfit")
    group["a"].fsctl("group create a")
    group.add("b")
    group.configure("b", "etcd.prefix = /nothing/")
    group.start("b", *listen)
    certificate, key = authority.issue("other", "DNS:other.example")
    group.start("c", *listen, f"--set=tls.certificate={certificate}", f"--set=tls.key={key}")
    urls = [f"tls://127.0.0.1:{port_of(group[name], 'tls')}" for name in "bca"]
    config = tmp_path / "client.conf"
    token = group["a"].token_file("ops", "administrator")
    rest = f"ca = {authority.certificate}\ntoken_file = {token}\n"
    config.write_text(f"address = {urls[0]} , {urls[1]},{urls[2]}\n{rest}")
    environment = os.environ | {"FAIRSHARED_CLIENT_CONFIG": config}
    run_fsctl("project", "add", "arts", env=environment)
    assert "arts" in group["a"].fsctl("shares").stdout


@pytest.mark.parametrize(
    "addresses, status, phrase",
    [
        ("/none/a, /none/b", 3, "cannot reach fairshared at /none/b"),
        ("/none/a,b", 3, "cannot reach fairshared at /none/a,b"),
        ("tls://localhost:1,", 1, "cannot read the address ''"),
        ("tls://localhost:1,ctl2:7440", 1, "cannot read the address 'ctl2:7440'"),
        (",".join(["/none"] * 9), 1, "at most 8"),
    ],
)
def test_lists_of_addresses_that_lead_nowhere(addresses, status, phrase):
    assert phrase in run_fsctl("--socket", addresses, "status", status=status).stderr


def test_a_socket_goes_with_a_network_address_only_under_a_token(group):
    mixed = ["--socket", f"{group['a'].socket},tls://127.0.0.1:1"]
    assert "different callers" in run_fsctl(*mixed, "status", status=1).stderr
    run_fsctl(*mixed, "--token-file", group["a"].token_file("ops"), "status")


def test_a_read_behind_a_write_in_doubt_is_not_answered_before_it(pair):
    with pair.connect("a") as site:
        pair["a"].cable.swallows = pair.is_append
        site.socket.sendall(site.pack("AddUsage", **CHARGE) + site.pack("GetStatus"))
        assert site.receive() is None


def test_without_a_leader_the_member_with_the_most_writes_answers(group):
    group["a"].stop()
    group.add("c")
    for name in "ac":
        group.configure(name, f"etcd.prefix = {group.prefix}nothing/")
        group.start(name)
        group.await_state(name, "unfit")
    for order in ("ac", "ca"):
        assert "physics" in group.fsctl("shares", among=order).stdout
