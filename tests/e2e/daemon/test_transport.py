"""Frames and connections: bad input, and clients that behave badly."""

import os
import resource
import socket
from random import Random

import pytest

from support.daemon import wait_until
from support.random_commands import Commands
from support.rpc import assert_error, frame
from support.rpc_api import word
from support.rpc_site import ids, submit

FRAME_SIZE_MAX = 4 << 20


def test_pipelined_calls_take_effect_and_are_answered_in_order(site):
    first_id = site.last_id + 1
    frames = []
    for number in range(20):
        frames += [site.pack("ReportEvents", events=[submit(number)]), site.pack("No", body=b"")]
        frames += [site.pack("ListQueue"), site.pack("ListHistory")]
    site.socket.sendall(b"".join(frames))
    responses = [site.receive() for _ in frames]
    assert [response.id for response in responses] == list(range(first_id, first_id + 80))
    for method, offset in (("ListQueue", 2), ("ListHistory", 3)):
        counts = [len(site.unpack(method, response).jobs) for response in responses[offset::4]]
        assert counts == list(range(1, 21))


def test_a_frame_may_arrive_byte_by_byte(site, connect):
    other = connect(site.daemon)
    for byte in site.pack("ReportEvents", events=[submit("a")]):
        assert other.GetStatus().pending_jobs == 0
        site.socket.sendall(bytes([byte]))
    assert site.unpack("ReportEvents", site.receive()).results[0].changed


@pytest.mark.parametrize(
    "bad, code",
    [
        (frame(b""), "invalid_argument"),
        (frame(b"\xff\xff\xff"), "invalid_argument"),
        (frame(b"\x12\x09GetStatus"), "invalid_argument"),
        ((FRAME_SIZE_MAX + 1).to_bytes(4, "big"), "resource_exhausted"),
        (b"GET / HTTP/1.1\r\n\r\n", "resource_exhausted"),
    ],
    ids=["empty", "garbage", "no id", "oversized", "http"],
)
def test_a_bad_frame_ends_its_connection_after_the_earlier_replies(site, connect, bad, code):
    before, after = (site.pack("ReportEvents", events=[submit(name)]) for name in "ab")
    site.socket.sendall(before + bad + after)
    site.unpack("ReportEvents", site.receive())
    last = site.receive()
    assert last.id == 0
    assert_error(last.error, code)
    assert site.receive() is None
    assert ids(connect(site.daemon).queue()) == ["a"]


def unknown_field(size):
    """Field 15 with `size` bytes in all, of 2 MiB or more."""
    length = size - 5
    varint = [length >> shift & 0x7F | 0x80 for shift in (0, 7, 14)] + [length >> 21]
    return bytes([15 << 3 | 2, *varint]) + bytes(length)


def test_a_frame_of_the_largest_size_is_read(api, empty):
    request = api.Request(id=1, method="GetStatus").SerializeToString()
    empty.socket.sendall(frame(request + unknown_field(FRAME_SIZE_MAX - len(request))))
    assert empty.unpack("GetStatus", empty.receive()).manual_clock


def test_a_body_that_unpacks_to_too_much_is_refused(site):
    empty_events = b"\x12\x00" * 2_000_000
    site.assert_refuses("ReportEvents", "invalid_argument", "too many parts", body=empty_events)


BAD_TEXT = {
    b"root\0x": "control character",
    b"a\nb": "control character",
    b"\x1b[2J": "control character",
    b"a\xc2\x9b": "control character",
    b"caf\xe9": "not UTF-8",
    b"\xc0\x80": "not UTF-8",
    b"\xed\xa0\x80": "not UTF-8",
}


def with_text(message, text):
    """Packs the message with `text` for its run of @, which protobuf itself would refuse."""
    return message.SerializeToString().replace(b"@" * len(text), text)


def test_bad_text_is_refused_wherever_it_is(api, site):
    for text, phrase in BAD_TEXT.items():
        mark = "@" * len(text)
        requests = [
            ("AddProject", {"name": mark}),
            ("AddProject", {"name": "x", "account": {"recovery_rate": mark}}),
            ("AddClass", {"name": "x", "edit": {"access": {"users": ["ada", mark]}}}),
            ("ReportEvents", {"cluster": mark}),
            ("ListHistory", {"user": mark}),
        ]
        for method, fields in requests:
            body = with_text(api.request_class(method)(**fields), text)
            site.assert_refuses(method, "invalid_argument", phrase, body=body)
        for envelope in ({"method": mark}, {"method": "BeginSync", "key": mark}):
            site.socket.sendall(frame(with_text(api.Request(id=1, **envelope), text)))
            assert_error(site.receive().error, "invalid_argument", phrase)


def test_bad_text_in_an_event_refuses_only_that_event(api, site):
    batch = api.request_class("ReportEvents")(events=[submit("@@@"), submit("größe")])
    results = site.ReportEvents(body=with_text(batch, b"a\0b")).results
    assert_error(results[0].error, "invalid_argument", "'id'", "control character")
    assert ids(site.queue()) == ["größe"]


@pytest.mark.parametrize("padding", ["", "x", "xx"])
def test_an_error_that_is_cut_short_is_still_utf8(site, padding):
    long = padding + "€" * 340
    site.assert_refuses(long, "unimplemented", "€€", body=b"")
    site.assert_refuses("GetJob", "not_found", "€€", id=long)
    edit = {"recovery_rate": long}
    site.assert_refuses("ChangeProject", "invalid_argument", "€€", name="physics", account=edit)
    site.assert_refuses("GetJob", "invalid_argument", "1024 bytes", id=long * 2)


def test_damaged_bodies_do_no_harm(api, site):
    random = Random(1)
    commands = Commands(random)
    site.restart("--set", "tree.auto_create=true")
    for _ in range(3000):
        method, fields = commands.next_command()
        body = bytearray(api.request_class(method)(**fields).SerializeToString())
        body *= random.randint(1, 2)  # a message that comes twice is merged
        for _ in range(random.randint(0, 2) if body else 0):
            body[random.randrange(len(body))] ^= 1 << random.randrange(8)
        target = random.choice([method, method, random.choice(list(api.methods))])
        if target not in ("WatchPlan", "SetClock"):
            error = site.exchange(target, body=bytes(body)).error
            assert word(error, "code") not in ("internal", "unavailable"), (target, body)
    before = site.history()
    site.restart(cleanly=True)
    assert site.history() == before


def test_a_client_that_has_finished_sending_gets_its_replies(site):
    calls = [site.pack("ReportEvents", events=[submit("a")]), site.pack("ListHistory")]
    calls += [site.pack("ReportEvents", events=[submit("b")]), site.pack("GetStatus")[:-1]]
    site.socket.sendall(b"".join(calls))
    site.socket.shutdown(socket.SHUT_WR)
    site.unpack("ReportEvents", site.receive())
    assert ids(site.unpack("ListHistory", site.receive()).jobs) == ["a"]
    site.unpack("ReportEvents", site.receive())
    assert site.receive() is None


def test_a_client_that_does_not_read_is_held_up_alone(site, connect):
    site.report(*map(submit, range(1000)))
    deaf = connect(site.daemon)
    listings = 100  # several MiB of replies
    deaf.socket.sendall(deaf.pack("ListQueue") * listings + deaf.pack("AddProject", name="late"))
    wait_until(deaf.has_input)
    for _ in range(2 * listings):
        assert site.GetStatus().projects == 2
    for _ in range(listings):
        assert len(deaf.unpack("ListQueue", deaf.receive()).jobs) == 1000
    deaf.unpack("AddProject", deaf.receive())


def test_without_descriptors_new_clients_wait_and_old_ones_are_served(site, connect):
    pid = site.daemon.process.pid
    usual = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    site.ChangePartition(edit={"settings": [{"key": "backfill.reservations", "value": "all"}]})
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (len(os.listdir(f"/proc/{pid}/fd")), usual[1]))
    try:
        newcomers = [connect(site.daemon) for _ in range(8)]
        wait_until(lambda: "new connections must wait" in site.daemon.log())
        site.report(*(submit(number, cores=8) for number in range(600)))
        assert len(site.history()) == len(site.plan()) == 600
    finally:
        resource.prlimit(pid, resource.RLIMIT_NOFILE, usual)
    assert [newcomer.GetStatus().pending_jobs for newcomer in newcomers] == [600] * 8
    assert site.daemon.log().count("new connections must wait") == 1
