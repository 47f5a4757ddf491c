"""Callers other than administrators and resource managers cannot crowd those out."""

import signal
import socket

from support.daemon import PATIENCE, wait_until
from support.network import add_token, grant, port_of
from support.rpc import HEADER_SIZE, assert_error
from support.rpc_site import event, submit


def is_admitted(client):
    try:
        client.send("GetStatus")
    except ConnectionError:
        return False
    return not client.receive().HasField("error")


def test_connections_are_limited_for_each_name_and_in_all(site, callers, configure):
    configure("connections.per_user = 3", "connections.total = 4")
    grant(site, "resource_manager", "slurm", cluster="default")
    adas = [callers.named("ada") for _ in range(3)]
    assert all(map(is_admitted, adas))
    secret = add_token(site, "ada")
    fourth = callers.over_tls(f"Bearer {secret}")
    assert_error(fourth.receive().error, "resource_exhausted", "may have 3 connections")
    assert is_admitted(callers.named("bo"))
    assert_error(callers.named("cy").receive().error, "resource_exhausted", "connections.total")
    assert all(is_admitted(callers.named("slurm")) for _ in range(5))
    adas[0].close()
    wait_until(lambda: is_admitted(callers.on_socket(f"Bearer {secret}")))


def test_a_half_closed_connection_counts_while_its_reply_is_unread(site, callers, configure):
    configure("connections.per_user = 1")
    site.report(*(submit(f"{number:0128}") for number in range(2000)))
    lingering = callers.named("ada")
    lingering.send("ListQueue", page_size=2000)
    lingering.socket.shutdown(socket.SHUT_WR)
    wait_until(lingering.has_input)
    assert not is_admitted(callers.named("ada"))


def test_a_large_frame_is_refused_by_its_header(callers):
    for guest in (callers.named("ada"), callers.over_tls()):
        guest.socket.sendall((65537).to_bytes(HEADER_SIZE, "big"))
        assert_error(guest.receive().error, "permission_denied", "64 KiB")
        assert guest.receive() is None


def test_idle_and_stuck_guests_are_dropped_but_not_watchers_or_managers(site, callers, configure):
    site.report(*(submit(f"{number:0128}", cores=8) for number in range(2000)))
    grant(site, "reader", "rita")
    grant(site, "resource_manager", "slurm", cluster="default")
    watcher, manager = callers.named("rita"), callers.named("slurm")
    watcher.WatchPlan()
    stuck = callers.named("bo")
    stuck.send("ListQueue", page_size=2000)
    wait_until(stuck.has_input)
    configure("connections.idle_time = 1", "connections.per_user = 1")
    assert callers.named("ada").receive() is None
    wait_until(lambda: is_admitted(callers.named("bo")))
    assert stuck.receive() is None
    assert is_admitted(watcher) and is_admitted(manager)


def test_a_guest_keeps_only_its_own_latest_listings(site, callers):
    site.report(submit("a"), submit("b"))
    ada, bo = callers.named("ada"), callers.named("bo")
    others = [(client, client.ListQueue(page_size=1).next_page_token) for client in (site, bo)]
    tokens = [ada.ListQueue(page_size=1).next_page_token for _ in range(17)]
    ada.assert_refuses("ListQueue", "not_found", page_token=tokens[0])
    for client, token in [*others, (ada, tokens[1])]:
        assert len(client.ListQueue(page_token=token).jobs) == 1


def test_a_manager_goes_before_the_guests_that_were_there_first(site, callers):
    """The order shows in the number of the latest write that each answer has seen."""
    grant(site, "resource_manager", "slurm", cluster="default")
    manager = callers.named("slurm")
    guests = [callers.named(f"user{number}") for number in range(20)]
    assert all(map(is_admitted, [manager, *guests]))
    site.daemon.process.send_signal(signal.SIGSTOP)
    for guest in guests:
        guest.socket.sendall(b"".join(guest.pack("GetStatus") for _ in range(50)))
    manager.send("ReportEvents", events=[submit("a")])
    site.daemon.process.send_signal(signal.SIGCONT)
    written = manager.unpack("ReportEvents", manager.receive()).sequence
    assert {guest.unpack("GetStatus", guest.receive()).sequence for guest in guests} == {written}


def test_a_guest_may_have_only_so_much_stored_in_an_hour(site, callers):
    site.report(submit("a"), submit("b", "biology/bo"))
    ada = callers.named("ada")
    bulky = [event("change", "a", {"value": "x" * 600})] * 100
    replies = [ada.exchange("ReportEvents", key=str(n), events=bulky) for n in range(140)]
    assert_error(replies[-1].error, "resource_exhausted", "8 MiB", "01:00:00Z")
    assert ada.exchange("ReportEvents", key="0", events=bulky).body == replies[0].body != b""
    callers.named("bo").report(event("change", "b", {"priority": 1}))
    site.advance(3600)
    ada.report(event("change", "a", {"priority": 1}))


def test_those_who_prove_no_name_are_hung_up_on(site, callers):
    address = "127.0.0.1", port_of(site.daemon, "tls")
    with socket.create_connection(address, PATIENCE) as silent:
        assert callers.over_tls().receive() is None
        assert silent.recv(1) == b""
