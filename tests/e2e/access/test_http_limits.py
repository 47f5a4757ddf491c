"""What an HTTP client can make the daemon hold, and for how long."""

import json
import os
import re
import resource
import socket

import pytest

from support.daemon import PATIENCE, wait_until
from support.network import add_token, port_of
from support.rpc_http import JSON, SERVICE, Wire, announce, head, post
from support.rpc_site import submit
from support.troubles import stuck_loop


def descriptors(site):
    return os.listdir(f"/proc/{site.daemon.process.pid}/fd")


def metric(site, name):
    return int(next(it for it in site.GetMetrics().lines if it.startswith(name)).split()[-1])


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_malformed_or_oversized_request_is_refused_and_ends_the_connection(callers, scheme):
    invalid = 400, "invalid_argument"
    for request, refusal in [
        (head("G\xffT", "/healthz"), (*invalid, "HTTP/1.1")),
        (announce(2, {"content-length": 3}), (*invalid, "malformed")),
        (announce(0, {"Authorization": "Bearer a\x01b"}), (*invalid, "malformed")),
        (announce(0, {"Authorization": "a", "authorization": "b"}), (*invalid, "twice")),
        (announce(0, {"Cookie": "x" * 16384}), (431, "resource_exhausted", "16 KiB")),
        (announce(2**22 + 1) + bytes(2**20), (413, "resource_exhausted", "4 MiB")),
    ]:
        wire = callers.wire(scheme)
        wire.send(request).receive().assert_refusal(*refusal)
        assert wire.receive() is None


def statuses_until_the_end(wire):
    """Also of replies that are not well formed, as some of libmicrohttpd's refusals are not."""
    return {int(status) for status in re.findall(rb"HTTP/1\.1 (\d{3}) ", wire.input.read())}


PROBE = head("GET", "/healthz")
CALL = head("POST", SERVICE + "GetHealth", JSON).removesuffix(b"\r\n")
CHUNKED = CALL + b"Transfer-Encoding: chunked\r\n\r\n"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_request_whose_end_is_in_doubt_is_refused_with_all_that_follows(callers, scheme):
    """The words are libmicrohttpd's or the daemon's, as the library's version has it."""
    for request in [
        announce(2, {"Transfer-Encoding": "chunked"}) + b"0\r\n\r\n",
        announce(-1),
        announce("+0"),
        announce(0, {"Authorization": "Bearer a\0b"}),
        announce(0, {"Accept": "a\rb"}),
        CALL + b"\0\r\n",
        CALL + b"Content-Length : 0\r\n\r\n",
        CALL + b"Content-Lengt: 0\r\n h\r\n\r\n",
        CALL + b"Content-Length: 0\n\n",
        CALL + b"Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
        CHUNKED + b"1\r\n{}\r\n0\r\n\r\n",
    ]:
        assert statuses_until_the_end(callers.wire(scheme).send(request + PROBE)) == {400}, request


def test_no_request_can_be_hidden_in_a_chunked_body(callers):
    for ending in (b"0\n\n", b"0\r\n\0\r\n"):
        wire = callers.wire().send(CHUNKED + ending + head("GET", "/absent"))
        assert statuses_until_the_end(wire) in ({200}, {400})


def test_bytes_that_are_not_http_end_the_connection(callers, configure):
    configure("connections.idle_time = 1")
    for scheme in ("http", "https"):
        assert statuses_until_the_end(callers.wire(scheme).send(b"\0\0\0\2hello")) <= {400}


def test_a_head_that_overflows_the_buffer_is_refused(callers):
    wire = callers.wire().send(announce(0, {"Accept": "x" * 10**5}))
    assert statuses_until_the_end(wire) == {431}


def test_a_large_body_is_invited_only_from_those_with_a_use_for_it(site, callers, as_admin):
    as_ada = {"Authorization": f"Bearer {add_token(site, 'ada')}"}
    assert callers.wire().post("GetStatus", b"{}".ljust(65536), as_ada).status == 200
    asks = {"Expect": "100-continue"}
    assert callers.wire().send(announce(65537, asks)).receive().status == 401
    refused = callers.wire().send(announce(65537, asks | as_ada)).receive()
    refused.assert_refusal(403, "permission_denied", "64 KiB")

    chunked = JSON | as_ada | {"Transfer-Encoding": "chunked"}
    wire = callers.wire().send(head("POST", SERVICE + "GetStatus", chunked))
    assert wire.send((b"1000\r\n" + b" " * 4096 + b"\r\n") * 17).receive().status == 403

    wire = callers.wire()
    assert wire.send(announce(2**22, asks | as_admin)).receive().status == 100
    assert wire.send(b"{}".ljust(2**22)).receive().status == 200


def take_every_connection(callers):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    return [callers.wire() for _ in range(1024)]


def test_a_new_connection_is_closed_while_all_have_a_request_in_progress(site, callers, as_admin):
    before = len(descriptors(site))
    calling = take_every_connection(callers)
    with stuck_loop(site.daemon):
        for wire in calling:
            wire.send(post("GetCaller", headers=as_admin))
        wait_until(lambda: len(descriptors(site)) >= before + 3 * 1024)
        assert callers.wire().receive() is None
    assert {wire.receive().status for wire in calling} == {200}


def test_only_the_requests_of_guests_count_as_their_connections(site, callers, configure, as_admin):
    configure("connections.per_user = 1", "connections.total = 1")
    as_ada = {"Authorization": f"Bearer {add_token(site, 'ada')}"}
    idle = [callers.wire() for _ in range(3)]
    assert [wire.post("GetCaller", headers=as_ada).status for wire in idle] == [200] * 3
    assert callers.named("ada").GetCaller().name == "ada"
    refused = idle[0].post("GetCaller", headers=as_ada)
    refused.assert_refusal(429, "resource_exhausted", "may have 1 connections")
    assert idle[0].post("GetCaller", headers=as_admin).status == 200


def test_the_longest_silent_connection_makes_room_for_a_new_one(site, callers):
    silent = take_every_connection(callers)
    assert callers.wire().get("/healthz").status == 200
    assert silent[0].receive() is None
    assert silent[1].get("/healthz").status == 200
    assert metric(site, "fairshared_connections_refused_total") == 1


def test_slow_idle_and_deaf_clients_are_dropped(site, callers, configure, as_admin):
    site.report(*map(submit, range(1000)))
    configure("connections.idle_time = 1")
    before = len(descriptors(site))
    slow_head = callers.wire().send(b"GET /healthz HTTP/1.1\r\n")
    slow_body = callers.wire().send(announce(2) + b"{")
    slow_over_tls = callers.wire("https").send(announce(2) + b"{")
    idle = callers.wire().send(head("GET", "/healthz"))
    no_handshake = Wire(port_of(site.daemon, "https"))
    callers.clients.append(no_handshake)
    deaf = callers.wire().send(post("ListQueue", headers=as_admin) * 100)

    for wire in (slow_head, slow_body, slow_over_tls):
        wire.receive().assert_refusal(408, "deadline_exceeded", "did not arrive")
        wire.close()
    assert idle.receive().status == 200
    assert idle.receive() is None and no_handshake.receive() is None
    wait_until(lambda: len(descriptors(site)) == before)
    assert 0 < metric(site, 'fairshared_requests_total{method="ListQueue"') < 100
    deaf.close()


def test_a_client_that_leaves_at_any_point_leaves_nothing_behind(site, callers, as_admin):
    before = len(descriptors(site))
    batch = json.dumps({"events": [submit(number) for number in range(700)]}).encode()
    for request in (post("ReportEvents", batch, as_admin), post("WatchPlan", headers=as_admin)):
        for scheme in ("http", "https"):
            for size in (0, 20, len(request) // 2, len(request) - 1, len(request)):
                callers.wire(scheme).send(request[:size]).close()
    wait_until(lambda: site.GetStatus().pending_jobs == 700)
    wait_until(lambda: len(descriptors(site)) == before)


def test_out_of_descriptors_new_clients_wait_and_are_served_later(site, callers):
    pid = site.daemon.process.pid
    known = callers.wire()
    assert known.get("/healthz").status == 200
    usual = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (3, usual[1]))
    waiting = callers.wire().send(head("GET", "/healthz"))
    wait_until(lambda: "new connections must wait" in site.daemon.log())
    known.get("/healthz").assert_refusal(503, "unavailable", "try again")
    resource.prlimit(pid, resource.RLIMIT_NOFILE, usual)
    assert waiting.receive().status == 200
    assert site.daemon.log().count("must wait") == 1


def test_a_stuck_loop_shows_in_the_health_check(site, callers):
    wire = callers.wire()
    with stuck_loop(site.daemon):
        late = wire.get("/healthz", {"Connect-Timeout-Ms": 20})
        late.assert_refusal(504, "deadline_exceeded", "in time")
    assert wire.get("/healthz").status == 200


def test_stopping_answers_or_hangs_up_on_everybody(site, callers, as_admin):
    idle, midway, calling = callers.wire("https"), callers.wire(), callers.wire()
    assert midway.send(announce(2**20, as_admin | {"Expect": "100-continue"})).receive()
    port = port_of(site.daemon, "http")
    before = len(descriptors(site))
    process = site.daemon.process
    with stuck_loop(site.daemon):
        calling.send(post("GetStatus", headers=as_admin))
        wait_until(lambda: len(descriptors(site)) >= before + 2)
        process.terminate()
    assert calling.receive().status in (200, 503)
    calling.close()
    assert idle.receive() is None and midway.receive() is None
    assert process.wait(PATIENCE) == 0, site.daemon.log()
    site.daemon.process = None
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
