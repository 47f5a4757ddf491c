"""libfairshare against a daemon that stays up."""

import os
import re
import signal
import subprocess

import pytest

from client.tools.jobs import submission
from client.tools.library import AGAIN, MISUSE, OK, REFUSED, TIMEOUT, UNREACHABLE
from support.daemon import PATIENCE, START
from support.paths import BUILD, SOURCE

NOT_FOUND = 5
RESOURCE_EXHAUSTED = 8


@pytest.fixture
def library(site, open_library):
    return open_library(site.socket)


def test_a_call_gives_its_response(library):
    answer = library.call("SetClock", advance=5)
    assert answer == {"status": OK, "response": {"clock": f"{START + 5}", "time": f"{START + 5}"}}


def test_a_refusal_has_a_code_and_a_message(library):
    answer = library.call("RemoveProject", name="physic")
    assert (answer["status"], answer["code"]) == (REFUSED, NOT_FOUND)
    assert "did you mean 'physics'" in answer["message"]
    assert "response" not in answer
    assert library.call("GetStatus")["status"] == OK


def test_pipelined_requests_are_answered_once_each_and_in_order(library):
    ids = [library.send("SetClock", advance=1) for _ in range(300)]
    replies = [library.receive() for _ in ids]
    assert len(set(ids)) == 300
    assert [reply["id"] for reply in replies] == ids
    assert [int(reply["response"]["time"]) - START for reply in replies] == list(range(1, 301))
    assert library.receive() == {"status": AGAIN, "id": 0, "more": False}


def test_a_blocking_call_keeps_the_replies_to_others(library):
    accepted = library.send("AddProject", name="maths")
    refused = library.send("AddProject", name="maths")
    assert library.call("GetStatus")["response"]["projects"] == "3"
    replies = [library.receive(0), library.receive(0)]
    assert [(reply["id"], reply["status"]) for reply in replies] == [
        (accepted, OK),
        (refused, REFUSED),
    ]


def test_sending_never_waits_even_for_more_than_the_socket_holds(site, library):
    assert library.call("GetStatus")["status"] == OK
    site.process.send_signal(signal.SIGSTOP)
    for batch in range(4):
        events = [submission(f"{batch}.{job}".rjust(120, "0")) for job in range(1000)]
        library.send("ReportEvents", events=events)
    site.process.send_signal(signal.SIGCONT)
    assert library.call("GetStatus")["response"]["pending_jobs"] == "4000"


def test_a_silent_daemon_times_out_and_its_late_reply_is_not_mistaken(site, library):
    site.process.send_signal(signal.SIGSTOP)
    os.waitpid(site.process.pid, os.WUNTRACED)
    library.do("timeout", 50)
    pipelined = library.send("GetStatus")
    answer = library.call("ListClasses")
    assert answer["status"] == TIMEOUT
    assert "did not answer within 0.05 s" in answer["message"]
    reply = library.receive()
    assert (reply["id"], reply["status"]) == (pipelined, TIMEOUT)

    site.process.send_signal(signal.SIGCONT)
    library.do("timeout", PATIENCE * 1000)
    assert library.call("ListDomains")["response"]["domains"][0]["name"] == "default"
    assert library.receive()["status"] == AGAIN


def test_a_daemon_that_was_never_reached_is_not_waited_for(new_daemon, open_library):
    daemon = new_daemon()
    library = open_library(daemon.socket)
    library.do("timeout", -1)
    for verb in ("call", "send"):
        answer = library.do(verb, "GetStatus", {})
        assert answer["status"] == UNREACHABLE
        assert f"{daemon.socket}: No such file" in answer["message"]
    assert library.receive()["status"] == AGAIN
    daemon.start()
    assert library.call("GetStatus")["status"] == OK


def test_a_path_that_is_too_long_is_not_cut(nowhere, open_library):
    answer = open_library(f"{nowhere}{'x' * 108}").call("GetStatus")
    assert answer["status"] == UNREACHABLE
    assert "at most 107 bytes" in answer["message"]


def test_an_empty_path_is_no_address(open_library):
    answer = open_library("").call("GetStatus")
    assert answer["status"] == UNREACHABLE
    assert "is empty" in answer["message"]


@pytest.mark.skipif(os.geteuid() == 0, reason="root may open any socket")
def test_a_forbidden_socket_has_its_own_remedy(site, library):
    site.socket.chmod(0)
    assert "ask for access" in library.call("GetStatus")["message"]


def test_the_environment_names_the_socket(site, open_library):
    library = open_library(None, env=os.environ | {"FAIRSHARED_SOCKET": str(site.socket)})
    assert library.call("GetStatus")["response"]["projects"] == "2"


def test_an_oversized_request_is_refused_and_harms_no_other(library):
    earlier = library.send("GetStatus")
    answer = library.call("AddProject", name="x" * (4 << 20))
    assert (answer["status"], answer["code"]) == (REFUSED, RESOURCE_EXHAUSTED)
    assert "4 MiB" in answer["message"]
    reply = library.receive()
    assert (reply["id"], reply["status"]) == (earlier, OK)


def test_misuse_is_refused(library):
    assert library.do("call_non_request")["status"] == MISUSE
    assert library.call("WatchPlan")["status"] == MISUSE
    assert library.receive()["status"] == AGAIN


def test_a_watch_ends_with_its_partition(library):
    watch = library.send("WatchPlan")
    assert library.receive()["more"]
    assert library.call("RemovePartition", name="batch")["status"] == OK
    last = library.receive()
    assert (last["id"], last["status"], last["more"]) == (watch, REFUSED, False)
    assert library.receive()["status"] == AGAIN


def test_the_descriptor_is_readable_just_while_there_is_work(library):
    assert not library.do("poll", 0)["readable"]
    library.send("GetStatus")
    # This takes the first reply off the socket, and keeps it.
    library.call("GetStatus")
    assert library.do("poll", PATIENCE * 1000)["readable"]
    assert library.receive(0)["status"] == OK
    assert library.receive(0)["status"] == AGAIN
    assert not library.do("poll", 0)["readable"]


def test_only_the_functions_of_the_header_are_exported():
    header = (SOURCE / "client/libfairshare/include/fairshare.h").read_text()
    declared = set(re.findall(r"^(?!static)\w[\w *]*?(fairshare_\w+)\(", header, re.MULTILINE))
    library = BUILD / "client/libfairshare/libfairshare.so"
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    exported = {line.split()[-1] for line in listing.splitlines()} - {"FAIRSHARE_1"}
    assert "fairshare_call" in declared
    assert exported == {f"{name}@@FAIRSHARE_1" for name in declared}
