"""What a leader does while etcd has not yet answered an append."""

import contextlib
import signal
import socket

import pytest

from support.daemon import PATIENCE, wait_until
from support.group import contents_of
from support.network import add_token
from support.rpc import frame
from support.rpc_site import submit

LONG_LEASE = "group.lease_time = 30s"


@pytest.fixture
def slow_group(etcd, new_group):
    group = new_group(etcd, LONG_LEASE, has_cables=True).create("a", "b")
    group["a"].add_small_site()
    return group


def stall_next_append(group, site, **request):
    """Sends a write, and returns once its append is stuck in the cable."""
    cable = group["a"].cable
    cable.cuts_before = group.is_append
    request_id = site.send("ReportEvents", **request)
    wait_until(lambda: cable.is_cut)
    return request_id


def let_appends_through(group):
    group["a"].cable.cuts_before = lambda request: False
    group["a"].cable.is_cut = False


def ask_for_heartbeats(site):
    site.socket.sendall(frame(site.api.Request(wants_heartbeats=True).SerializeToString()))


def await_heartbeat(site):
    response = site.receive()
    assert (response.id, response.more) == (0, True), response


def next_reply(site):
    while (response := site.receive()).id == 0:
        assert response.more, response
    return response


def test_waiting_clients_get_heartbeats_and_are_then_served_in_order(slow_group):
    group = slow_group
    with group.connect("a") as writer:
        ask_for_heartbeats(writer)
        stall_next_append(group, writer, events=[submit(1)])
        await_heartbeat(writer)
        with group.connect("a") as second, group.connect("a") as reader, group.connect("a") as last:
            for site, method, request in [
                (second, "ReportEvents", {"events": [submit(2)]}),
                (reader, "GetStatus", {}),
                (last, "ReportEvents", {"events": [submit(3)]}),
            ]:
                ask_for_heartbeats(site)
                site.send(method, **request)
                await_heartbeat(site)
            assert contents_of(group["a"])["live_jobs"] == []

            let_appends_through(group)
            first, middle, final = (
                site.unpack("ReportEvents", next_reply(site)).sequence
                for site in (writer, second, last)
            )
            status = reader.unpack("GetStatus", next_reply(reader))
    assert (middle, final) == (first + 1, first + 2)
    assert (status.sequence, status.pending_jobs) == (middle, 2)
    assert len(group.await_equal_contents()["live_jobs"]) == 3


def test_the_guests_that_waited_do_not_all_go_before_a_manager(slow_group):
    """The order shows in the number of the latest write that each answer has seen."""
    group = slow_group
    with contextlib.ExitStack() as stack:
        writer, manager, *guests = (stack.enter_context(group.connect("a")) for _ in range(402))
        tokens = [add_token(writer, f"user{number}") for number in range(40)]
        for number, guest in enumerate(guests):
            guest.authorize(f"Bearer {tokens[number % len(tokens)]}")
            guest.GetStatus()
        stall_next_append(group, writer, events=[submit(1)])
        for guest in guests:
            ask_for_heartbeats(guest)
            guest.send("GetStatus")
        for guest in guests:
            await_heartbeat(guest)
        ask_for_heartbeats(manager)
        manager.send("ReportEvents", events=[submit(2)])
        await_heartbeat(manager)

        let_appends_through(group)
        written = manager.unpack("ReportEvents", next_reply(manager)).sequence
        assert guests[-1].unpack("GetStatus", next_reply(guests[-1])).sequence == written


def test_a_client_that_has_finished_sending_still_gets_its_replies(slow_group):
    group = slow_group
    with group.connect("a") as site, group.connect("a") as other:
        cable = group["a"].cable
        cable.cuts_before = group.is_append
        write_id = site.send("ReportEvents", events=[submit(1)])
        site.socket.shutdown(socket.SHUT_WR)
        wait_until(lambda: cable.is_cut)
        ask_for_heartbeats(other)
        other.send("GetStatus")
        await_heartbeat(other)
        assert not site.has_input()

        let_appends_through(group)
        reply = site.receive()
        assert reply.id == write_id and site.unpack("ReportEvents", reply).results[0].changed
        assert site.receive() is None


def test_a_refusal_of_the_connection_follows_the_held_reply(slow_group):
    group = slow_group
    with group.connect("a") as site:
        site.socket.sendall(site.pack("ReportEvents", events=[submit(1)]) + frame(b"\xff"))
        assert site.unpack("ReportEvents", site.receive()).results[0].changed
        assert "not a fairshare.v1.Request" in site.receive().error.message
        assert site.receive() is None


def test_a_reload_waits_for_the_append(slow_group):
    group = slow_group
    with group.connect("a") as site:
        ask_for_heartbeats(site)
        stall_next_append(group, site, events=[submit(1)])
        group.configure("a", "order.max_wait = 3d")
        group["a"].process.send_signal(signal.SIGHUP)
        await_heartbeat(site)
        assert "reloaded the settings" not in group["a"].log()

        let_appends_through(group)
        assert site.unpack("ReportEvents", next_reply(site)).results[0].changed
    wait_until(lambda: "reloaded the settings" in group["a"].log())
    group.await_equal_contents()
    settings = {setting.key: setting.value for setting in group.read("b", "ListSettings").settings}
    assert settings["order.max_wait"] == "3d"


def test_a_stop_closes_the_socket_at_once_and_still_answers_the_write(slow_group):
    group = slow_group
    with group.connect("a") as site:
        stall_next_append(group, site, events=[submit(1)])
        group["a"].process.send_signal(signal.SIGTERM)
        wait_until(lambda: not group["a"].socket.exists())
        assert not site.has_input()

        let_appends_through(group)
        assert site.unpack("ReportEvents", site.receive()).results[0].changed
    assert group["a"].process.wait(PATIENCE) == 0
    group.await_leader("b")
    assert len(contents_of(group["b"])["live_jobs"]) == 1
