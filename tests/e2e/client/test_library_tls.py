"""libfairshare over TLS: reconnecting, and what it refuses."""

import socket
import ssl
import subprocess

import pytest

from client.tools.jobs import report, submission
from client.tools.library import AGAIN, MISUSE, OK, REFUSED, TIMEOUT, UNREACHABLE
from client.tools.library import FOREVER, receive_by_descriptor
from support.daemon import MAXIMUM, PATIENCE, wait_until
from support.network import Authority

UNAUTHENTICATED = 16
CHARGE = {"project": "physics", "user": "ada", "amount": 1000}


@pytest.fixture
def open_tls(open_library, authority):
    """With no timeout, so a test hangs if a refusal is waited out."""

    def create(url, **options):
        library = open_library(url).set(**{"ca": authority.certificate} | options)
        library.do("timeout", FOREVER)
        return library

    return create


@pytest.fixture
def listener():
    """A port of the test's own, on which nothing is accepted yet."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        yield server


def url_of(listener, host="127.0.0.1"):
    return f"tls://{host}:{listener.getsockname()[1]}"


def refusal_of(library):
    answer = library.call("GetStatus")
    assert (answer["status"], answer["code"]) == (REFUSED, UNAUTHENTICATED), answer
    return answer["message"]


def test_large_and_pipelined_requests_pass_whole(remote, open_tls):
    library = open_tls(remote.url, token_file=remote.token_file("boss", "administrator"))
    events = [submission(f"{job:0100}") for job in range(3000)]
    ids = [library.send("ReportEvents", events=events)]
    ids += [library.send("AddUsage", **CHARGE) for _ in range(20)]
    replies = [library.receive() for _ in ids]
    assert [(reply["id"], reply["status"]) for reply in replies] == [(id, OK) for id in ids]
    assert len(library.call("ListQueue", page_size=3000)["response"]["jobs"]) == 3000


def test_a_write_and_a_watch_outlast_a_restart_with_a_new_credential(remote, open_tls, munged):
    library = open_tls(remote.url, munge_socket=munged.socket)
    name = library.call("GetCaller")["response"]["name"]
    remote.fsctl(f"role grant administrator {name}")
    watch = library.send("WatchPlan")
    _, descriptors = receive_by_descriptor(library)
    remote.kill()
    charges = [library.send("AddUsage", **CHARGE) for _ in range(3)]
    assert library.receive(20)["status"] == AGAIN
    remote.start_again()
    replies = [receive_by_descriptor(library) for _ in range(4)]
    assert {reply["id"] for reply, _ in replies} == {watch, *charges}
    assert all(reply["status"] == OK and used == descriptors for reply, used in replies)
    assert int(remote.json("shares --project physics")["nodes"][0]["value"]) == MAXIMUM - 3000
    report(remote, submission("later"))
    assert library.receive()["response"]["plan"]["jobs"][0]["id"] == "later"


def test_a_hang_up_goes_unnoticed_until_the_token_is_revoked(remote, open_tls):
    token_file = remote.token_file("cy", "reader")
    library = open_tls(remote.url, token_file=token_file)
    watch = library.send("WatchPlan")
    assert library.receive()["more"]
    remote.fsctl("role grant closer cy")
    remote.fsctl("role revoke closer cy")
    renewed = library.receive()
    assert (renewed["id"], renewed["status"], renewed["more"]) == (watch, OK, True)

    remote.fsctl("token revoke 1")
    ended = library.receive()
    assert (ended["id"], ended["status"], ended["more"]) == (watch, REFUSED, False)
    assert "token 1 was revoked" in refusal_of(library)
    assert remote.token_file("cy") == token_file
    assert library.call("GetStatus")["status"] == OK


def test_a_client_certificate_must_be_one_that_the_daemon_takes(
    remote, open_tls, authority, tmp_path
):
    certificate, key = authority.issue("cy")
    library = open_tls(remote.url, certificate=certificate, key=key)
    assert library.call("GetCaller")["response"]["name"] == "cy"
    assert library.do("option", 1, "late")["status"] == MISUSE

    foreign, foreign_key = Authority(tmp_path).issue("cy")
    stranger = open_tls(remote.url, certificate=foreign, key=foreign_key)
    assert "refuses the client certificate" in refusal_of(stranger)

    remote.stop()
    remote.start(*authority.daemon_options(remote.url), "--set=tls.client_ca=off")
    assert "takes no client certificates" in refusal_of(library)


def expired(authority, directory):
    _, key = authority.issue("daemon")
    request = f"req -new -key {key} -subj /CN=daemon -addext subjectAltName=DNS:localhost"
    signing = f"x509 -req -days 0 -copy_extensions copy -CA {authority.certificate}"
    line = f"openssl {request} | openssl {signing} -CAkey {authority.key} -out old.crt"
    subprocess.run(line, shell=True, cwd=directory, check=True, capture_output=True)
    verify = ["openssl", "verify", "-CAfile", authority.certificate, directory / "old.crt"]
    wait_until(lambda: b"has expired" in subprocess.run(verify, capture_output=True).stderr)
    return directory / "old.crt", key


@pytest.mark.parametrize(
    "host, make_certificate, words",
    [
        ("127.0.0.1", lambda own, _: own.issue("daemon", "DNS:localhost"), "IP address mismatch"),
        ("localhost", lambda own, _: own.issue("localhost", "IP:127.0.0.1"), "hostname mismatch"),
        ("localhost", lambda _, folder: Authority(folder).issue("daemon"), "check that ca is"),
        ("localhost", expired, "has expired"),
    ],
    ids=["other_address", "common_name_only", "other_authority", "expired"],
)
def test_a_server_that_is_not_verified_gets_no_secret(
    listener, open_tls, authority, tmp_path, host, make_certificate, words
):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*make_certificate(authority, tmp_path))
    library = open_tls(url_of(listener, host), token="secret")
    library.begin("call", "GetStatus", {})
    with pytest.raises(ssl.SSLError, match="ALERT"):
        context.wrap_socket(listener.accept()[0], server_side=True)
    answer = library.finish()
    assert (answer["status"], answer["code"]) == (REFUSED, UNAUTHENTICATED)
    assert words in answer["message"]


def test_a_port_that_is_silent_or_closed_or_not_tls_is_told_apart(listener, open_tls):
    url = url_of(listener)
    library = open_tls(url, token="secret")
    library.begin("call", "GetStatus", {})
    with listener.accept()[0] as plain:
        plain.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        answer = library.finish()
    assert answer["status"] == UNREACHABLE and f"TLS with {url} failed" in answer["message"]

    library.do("timeout", 50)
    assert library.call("GetStatus")["status"] in (TIMEOUT, UNREACHABLE)

    listener.close()
    library.do("timeout", FOREVER)
    answer = library.call("GetStatus")
    assert answer["status"] == UNREACHABLE and "Connection refused" in answer["message"]


def test_without_any_proof_the_ways_to_one_are_named(remote, open_tls, nowhere):
    message = refusal_of(open_tls(remote.url, munge_socket=nowhere))
    assert str(nowhere) in message and "give a token or a client certificate" in message
