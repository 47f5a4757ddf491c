"""libfairshare when connections are lost, and when what answers is no daemon."""

import pytest

from client.tools.jobs import report, submission
from client.tools.library import AGAIN, FAILED, OK, REFUSED, TIMEOUT, UNREACHABLE
from client.tools.library import receive_by_descriptor
from support.daemon import MAXIMUM, PATIENCE
from support.rpc import frame

CHARGE = {"project": "physics", "user": "ada", "amount": 1000}


def charged(site):
    return MAXIMUM - int(site.json("shares --project physics")["nodes"][0]["value"])


def planned(reply):
    return [job["id"] for job in reply["response"]["plan"]["jobs"]]


def test_a_charge_whose_reply_is_lost_is_applied_once(site, proxy, open_library):
    proxy.replies_to_lose = 3
    assert open_library(proxy.path).call("AddUsage", **CHARGE)["status"] == OK
    assert len(proxy.requests) == 4
    assert charged(site) == 1000


def test_equal_charges_are_not_taken_for_retries(site, proxy, open_library):
    proxy.replies_to_lose = 2
    for library in (open_library(proxy.path), open_library(proxy.path)):
        ids = [library.send("AddUsage", **CHARGE) for _ in range(5)]
        replies = [library.receive() for _ in ids]
        assert [(reply["id"], reply["status"]) for reply in replies] == [(id, OK) for id in ids]
    assert charged(site) == 10_000


def test_writing_to_a_dead_daemon_raises_no_signal_and_waits_for_the_next(site, open_library):
    library = open_library(site.socket)
    assert library.call("GetStatus")["status"] == OK
    site.kill()
    library.send("AddUsage", **CHARGE)
    assert library.receive(20)["status"] == AGAIN
    site.start()
    assert library.receive()["status"] == OK
    assert charged(site) == 1000


def test_a_daemon_that_stays_away_is_given_up_on(site, open_library):
    library = open_library(site.socket)
    assert library.call("GetStatus")["status"] == OK
    site.kill()
    library.do("timeout", 50)
    assert library.call("AddUsage", **CHARGE)["status"] == UNREACHABLE
    site.start()
    library.do("timeout", PATIENCE * 1000)
    assert library.call("GetStatus")["status"] == OK
    assert charged(site) == 0


def test_a_watch_outlasts_the_timeout_and_is_renewed(site, open_library):
    library = open_library(site.socket)
    watch = library.send("WatchPlan")
    assert planned(library.receive()) == []
    site.kill()
    library.do("timeout", 20)
    assert library.call("GetStatus")["status"] == UNREACHABLE
    site.start()
    renewed = library.receive()
    assert (renewed["id"], renewed["more"], planned(renewed)) == (watch, True, [])
    report(site, submission("later"))
    assert planned(library.receive()) == ["later"]


def test_one_descriptor_serves_across_restarts(site, open_library):
    library = open_library(site.socket)
    library.send("WatchPlan")
    _, descriptors = receive_by_descriptor(library)
    for job in ("1", "2"):
        site.kill()
        # The loss is seen while there is nothing to connect to, so only a timer can wake the loop.
        assert library.receive(0)["status"] == AGAIN
        site.start()
        report(site, submission(job))
        reply, used = receive_by_descriptor(library)
        assert planned(reply)[-1] == job
        assert used == descriptors
    assert len(descriptors) == 1


def test_the_descriptor_wakes_the_loop_for_a_timeout(mock, open_library):
    mock.answer = lambda request: b""
    library = open_library(mock.path)
    library.do("timeout", 50)
    library.send("GetStatus")
    assert receive_by_descriptor(library)[0]["status"] == TIMEOUT


def test_of_unread_plans_only_the_latest_is_kept(mock, open_library):
    def answer(request):
        if request.method != "WatchPlan":
            return mock.reply(request)
        return b"".join(mock.reply(request, True, plan={"sequence": n}) for n in range(1, 51))

    mock.answer = answer
    library = open_library(mock.path)
    library.send("WatchPlan")
    assert library.call("GetStatus")["status"] == OK
    assert library.receive(0)["response"]["plan"]["sequence"] == "50"
    assert library.receive(0)["status"] == AGAIN


def test_a_server_that_always_hangs_up_is_given_up_on(mock, open_library):
    mock.answer = lambda request: None
    library = open_library(mock.path)
    library.do("timeout", 100)
    assert library.call("GetStatus")["status"] in (UNREACHABLE, TIMEOUT)


def test_a_reply_may_take_many_reads(mock, open_library):
    mock.answer = lambda request: mock.reply(request, version="v" * 1_000_000)
    assert open_library(mock.path).call("GetStatus")["response"]["version"] == "v" * 1_000_000


@pytest.mark.parametrize(
    "garbage",
    [
        b"HTTP/1.1 400 Bad Request\r\n\r\n",
        frame(b"\xff\xff\xff"),
        frame(b""),
        frame(b"\x08\x63"),
        frame(b"\x08\x01\x1a\x02\xff\xff"),
    ],
    ids=["http", "no_envelope", "no_id", "unknown_id", "wrong_body"],
)
def test_garbage_fails_the_call_but_not_the_handle(mock, open_library, garbage):
    mock.answer = lambda request: garbage if request.id == 1 else mock.reply(request)
    library = open_library(mock.path)
    answer = library.call("GetStatus")
    assert answer["status"] == FAILED
    assert "check that it is fairshared's socket" in answer["message"]
    assert library.call("GetStatus")["status"] == OK


def test_a_refusal_of_the_connection_reaches_the_caller(api, mock, open_library):
    refusal = api.Response(error={"code": 8, "message": "too many connections"})
    mock.answer = lambda request: frame(refusal.SerializeToString())
    answer = open_library(mock.path).call("GetStatus")
    assert answer == {"status": REFUSED, "code": 8, "message": "too many connections"}
