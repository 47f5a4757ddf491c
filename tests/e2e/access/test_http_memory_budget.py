"""Who gives way when large bodies and unread replies fill the 128 MiB that they share."""

import select

import pytest

from support.daemon import wait_until
from support.network import add_token, grant
from support.rpc_http import JSON, SERVICE, announce, head, post
from support.rpc_site import submit
from support.troubles import make_closings_endless

LARGEST = 2**22
BODIES_THAT_FIT = 32
BODY = b"{}".ljust(LARGEST)
LISTING = b'{"page_size": 10000}'


def proof(site, name):
    return {"Authorization": f"Bearer {add_token(site, name)}"}


def manager(site, name):
    grant(site, "resource_manager", name, cluster="default")
    return proof(site, name)


def has_input(wire):
    return bool(select.select([wire.socket], [], [], 0)[0])


def invited(callers, headers):
    """A connection that has been given room for the largest body."""
    wire = callers.wire().send(announce(LARGEST, headers | {"Expect": "100-continue"}))
    assert wire.receive().status == 100
    return wire


def invite_managers(callers, count):
    return [invited(callers, manager(callers.site, f"m{number}")) for number in range(count)]


def assert_body_refused(wire):
    wire.receive().assert_refusal(429, "resource_exhausted", "was not carried out")


def is_in_transit(wire):
    """Whether the kernel has bytes of the connection, at either end."""
    ends = {f"{port:04X}" for _, port in (wire.socket.getsockname(), wire.socket.getpeername())}
    with open("/proc/net/tcp") as table:
        rows = [line.split() for line in table]
    return any({row[1][-4:], row[2][-4:]} == ends and set(row[4]) != {"0", ":"} for row in rows)


@pytest.fixture
def in_progress(site, callers):
    """Makes a request with the largest body, which the daemon takes and does not finish."""
    make_closings_endless(site.daemon)

    def call(headers):
        wire = callers.wire()
        wire.send(post("ListClosings", BODY, headers))
        wait_until(lambda: not is_in_transit(wire))
        assert callers.wire().get("/healthz").status == 200
        return wire

    return call


def test_the_oldest_body_of_the_largest_holder_gives_way(site, callers):
    modest = invited(callers, manager(site, "east"))
    manager(site, "west")
    greedy = [invited(callers, proof(site, "west")) for _ in range(BODIES_THAT_FIT)]
    assert_body_refused(greedy[0])
    newcomer = invited(callers, manager(site, "north"))
    assert_body_refused(greedy[1])
    for wire in (modest, newcomer, greedy[2]):
        assert wire.send(BODY).receive().status == 200


def test_nobody_gives_way_to_an_equal(site, callers):
    wires = invite_managers(callers, BODIES_THAT_FIT)
    late = manager(site, "late")
    assert_body_refused(callers.wire().send(announce(LARGEST, late)))
    assert wires[0].send(BODY).receive().status == 200
    assert callers.wire().post("GetStatus", BODY, late).status == 200


def test_a_chunked_body_counts_as_it_arrives(site, callers, as_admin):
    wires = [invited(callers, as_admin) for _ in range(BODIES_THAT_FIT - 1)]
    headers = JSON | as_admin | {"Transfer-Encoding": "chunked"}
    chunked = head("POST", SERVICE + "GetStatus", headers)
    growing = [callers.wire(), callers.wire()]
    for wire in growing:
        wire.send(chunked + b"300000\r\n" + BODY[:0x300000] + b"\r\n")
    assert_body_refused(wires[0])
    for wire in growing:
        assert wire.send(b"0\r\n\r\n").receive().status == 200


def test_a_user_who_reads_no_replies_loses_only_her_own(site, callers, in_progress):
    site.report(*(submit(f"{number:0128}") for number in range(10_000)))
    calling = in_progress(manager(site, "slurm"))
    sending = invite_managers(callers, BODIES_THAT_FIT - 3)
    deaf = []
    for _ in range(12):
        deaf.append(callers.wire().send(post("ListQueue", LISTING, proof(site, "ada"))))
        wait_until(lambda: has_input(deaf[-1]))

    cut_off = deaf[0].receive()
    assert len(cut_off.body) < int(cut_off.headers["Content-Length"])
    assert len(deaf[-1].receive().json()["jobs"]) == 10_000
    assert not any(map(has_input, [calling, *sending]))
    assert sending[0].send(BODY).receive().status == 200


def test_requests_in_progress_do_not_give_way(site, callers, in_progress, as_admin):
    site.report(*map(submit, range(1000)))
    slurm = manager(site, "slurm")
    calling = [in_progress(slurm) for _ in range(2)]
    sending = invite_managers(callers, BODIES_THAT_FIT - 2)

    assert_body_refused(callers.wire().send(announce(2**20, as_admin)))
    wire = callers.wire()
    refused = wire.post("ListQueue", LISTING, as_admin)
    refused.assert_refusal(429, "resource_exhausted", "its reply does not fit")
    assert wire.post("GetStatus", headers=as_admin).status == 200
    assert not any(map(has_input, calling + sending))
