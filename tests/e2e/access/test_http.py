"""The Connect protocol's unary form."""

import contextlib
import json
import shutil
import socket
import subprocess

import pytest
from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor as Field

from support.network import Authority, Callers, add_token, grant, port_of
from support.rpc_http import JSON, SERVICE, head, post
from support.rpc_site import submit
from support.troubles import stuck_loop


@pytest.fixture
def curl(site, authority):
    if shutil.which("curl") is None:
        pytest.skip("curl is not installed")

    def run(path, *options, **run_options):
        url = f"https://127.0.0.1:{port_of(site.daemon, 'https')}{path}"
        command = ["curl", "-q", "-sS", "--noproxy", "*", "--cacert", authority.certificate]
        command += ["-w", "%{http_code}", *options, url]
        output = subprocess.check_output(command, text=True, timeout=60, **run_options)
        return int(output[-3:]), json.loads(output[:-3])

    return run


def test_curl_calls_methods_with_a_token_or_a_certificate(site, curl, as_admin, authority):
    token = ["-H", f"Authorization: {as_admin['Authorization']}"]
    assert curl(SERVICE + "AddProject", *token, "--json", '{"name": "géo"}')[0] == 200
    assert "géo" in site.nodes()
    assert {record.address for record in site.ListAudit().records} == {"", "127.0.0.1"}

    certificate, key = authority.issue("ada")
    shown = ["--cert", certificate, "--key", key]
    status, caller = curl(SERVICE + "GetCaller", *shown, "--json", "")
    assert (status, caller["name"], caller["proof"]) == (200, "ada", "PROOF_CERTIFICATE")
    status, error = curl(SERVICE + "GetStatus", *token, "-d", "{}")
    assert status == 415 and "application/json" in error["message"]


@pytest.mark.parametrize("how", ["Expect: 100-continue", "Transfer-Encoding: chunked"])
def test_curl_sends_a_large_batch(site, curl, as_admin, how):
    batch = json.dumps({"events": [submit(number) for number in range(2000)]})
    options = ["-H", f"Authorization: {as_admin['Authorization']}", "-H", how, "--json", "@-"]
    status, reply = curl(SERVICE + "ReportEvents", *options, input=batch)
    assert (status, len(reply["results"]), site.GetStatus().pending_jobs) == (200, 2000, 2000)


def test_each_error_has_the_status_of_its_code(site, callers, as_admin, configure):
    wire = callers.wire()
    as_ada = {"Authorization": f"Bearer {add_token(site, 'ada')}"}
    site.report(submit(1))
    many = json.dumps({"events": [{}] * 10_001}).encode()
    for method, body, headers, refusal in [
        ("AddProject", b"{}", as_admin, (400, "invalid_argument", "name")),
        ("GetJob", b'{"id": "7"}', as_admin, (404, "not_found", "7")),
        ("AddProject", b'{"name": "physics"}', as_admin, (409, "already_exists", "physics")),
        ("RemovePartition", b'{"name": "batch"}', as_admin, (400, "failed_precondition", "batch")),
        ("ReportEvents", many, as_admin, (429, "resource_exhausted", "split")),
        ("WatchPlan", b"{}", as_admin, (501, "unimplemented", "stream")),
        ("ListRoles", b"{}", as_ada, (403, "permission_denied", "administrator")),
        ("GetStatus", b"{}", {"Authorization": "Bearer x"}, (401, "unauthenticated", "token")),
        ("GetStatus", b"{}", {"Authorization": "Basic eA=="}, (401, "unauthenticated", "Bearer")),
        ("GetStatus", b"{}", {}, (401, "unauthenticated", "who is calling")),
    ]:
        answer = wire.post(method, body, headers)
        answer.assert_refusal(*refusal)
        assert ("WWW-Authenticate" in answer.headers) == (answer.status == 401)


def test_a_request_outside_the_protocol_is_told_why_and_the_connection_goes_on(callers, as_admin):
    def call(body=b"{}", **headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return post("GetJob", body, as_admin | named)

    wire = callers.wire()
    invalid = 400, "invalid_argument"
    for request, refusal in [
        (head("GET", "/absent"), (404, "unimplemented", "/metrics")),
        (head("OPTIONS", "*"), (404, "unimplemented", "no such path")),
        (post("GetStatu"), (404, "unimplemented", "GetStatus")),
        (head("GET", SERVICE + "GetStatus"), (405, "unimplemented", "use POST")),
        (head("POST", "/metrics"), (405, "unimplemented", "use GET")),
        (head("POST", SERVICE + "GetStatus"), (415, "unimplemented", "application/json")),
        (call(Content_Type="application/connect+proto"), (415, "unimplemented", "streams")),
        (call(Content_Encoding="gzip"), (501, "unimplemented", "identity")),
        (call(Connect_Protocol_Version=2), (*invalid, "must be 1")),
        (call(Connect_Timeout_Ms="1s"), (*invalid, "10 digits")),
        (call(Connect_Timeout_Ms=0), (*invalid, "above 0")),
        (call(Connect_Timeout_Ms=10**10), (*invalid, "10 digits")),
        (call(Connect_Timeout_Ms=""), (*invalid, "above 0")),
        (call(Connect_Protocol_Version=""), (*invalid, "must be 1")),
        (call(Idempotency_Key="k" * 65), (*invalid, "shorten")),
        (call(b'{"id": \n}'), (*invalid, "line 2")),
        (call(b'{"id": "\xff"}'), (*invalid, "JSON")),
        (call(b'{"id": "1", "id": "2"}'), (*invalid, "duplicate")),
        (call(b'{"id": "root\\u0000x"}'), (*invalid, "may not contain")),
        (call(b'{"id": "a\\nb"}'), (*invalid, "control")),
        (call(b"[" * 60_000), (*invalid, "depth")),
        (call(b"[]"), (*invalid, "braces")),
        (call(b'{"colour": 1}'), (*invalid, "no field 'colour'")),
        (call(b"\xff", Content_Type="application/proto"), (*invalid, "GetJobRequest")),
    ]:
        wire.send(request).receive().assert_refusal(*refusal)
    assert wire.post("GetStatus", headers=as_admin).status == 200


@pytest.mark.parametrize("name", ["Authorization", "Idempotency-Key"])
def test_an_empty_header_is_not_taken_for_an_absent_one(site, callers, authority, name):
    grant(site, "administrator", "ada")
    wire = callers.wire("https", authority.issue("ada"))
    for headers in ({name: ""}, {name: " \t"}, {name: "", "Accept": "*/*"}):
        answer = wire.post("AddProject", b'{"name": "geology"}', headers)
        answer.assert_refusal(400, "invalid_argument", f"{name} is empty")
    assert "geology" not in site.nodes()
    twice = wire.post("GetStatus", headers={name: "", name.lower(): "x"})
    twice.assert_refusal(400, "invalid_argument", "twice")


def test_the_forms_that_http_allows_are_taken(callers, as_admin):
    wire = callers.wire()
    varied = {"Content-Type": "Application/JSON; charset=utf-8", "Content-Encoding": "identity"}
    varied |= {"authorization": as_admin["Authorization"] + " ", "X-Unknown": ""}
    for byte in post("GetCaller", headers=varied):
        wire.send(bytes([byte]))
    assert wire.receive().json()["name"] == "boss"
    assert wire.get("http://localhost/healthz?from=proxy").body == b"ok\n"
    assert wire.send(head("HEAD", "/healthz")).receive(False).headers["Content-Length"] == "3"

    chunked = head("POST", SERVICE + "GetCaller", JSON | {"Transfer-Encoding": "chunked"})
    trailer = f"Authorization: {as_admin['Authorization']}\r\n\r\n".encode()
    assert wire.send(chunked + b"1\r\n{\r\n1\r\n}\r\n0\r\n" + trailer).receive().status == 401
    wire = callers.wire()
    assert wire.send(b"GET /healthz HTTP/1.0\r\n\r\n").receive().status == 200
    assert wire.receive() is None


def test_pipelined_requests_are_answered_in_order_each_as_its_own_caller(site, callers):
    names = ["ada", "bo", None, "ada"] * 25
    proofs = {name: {"Authorization": f"Bearer {add_token(site, name)}"} for name in ("ada", "bo")}
    wire = callers.wire("https")
    wire.send(b"".join(post("GetCaller", headers=proofs.get(name)) for name in names))
    assert [wire.receive().json().get("name") for _ in names] == names


def test_a_client_that_has_finished_sending_still_gets_its_replies(site, callers, as_admin):
    wire = callers.wire()
    with stuck_loop(site.daemon):
        wire.send(post("GetCaller", headers=as_admin) * 2).socket.shutdown(socket.SHUT_WR)
    assert [wire.receive().json()["name"] for _ in range(2)] == ["boss", "boss"]
    assert wire.receive() is None


def test_a_key_makes_a_write_safe_to_repeat_in_either_format(site, callers, as_admin):
    charge = {"project": "physics", "user": "ada", "amount": 60, "key": "once"}
    for client in (callers.over_json, callers.over_json, callers.over_proto):
        client(as_admin["Authorization"]).AddUsage(**charge)
    assert site.account("physics/ada") == (60, 60)


def fill(message, variant):
    """Sets every field. Variants differ in their values, and in the member of each oneof."""
    values = {
        Field.CPPTYPE_STRING: ['é"\\\U0001f600', ""],
        Field.CPPTYPE_INT64: [-(2**63), 2**63 - 1, 0],
        Field.CPPTYPE_INT32: [-(2**31), 2**31 - 1],
        Field.CPPTYPE_DOUBLE: [1e300, float("inf")],
        Field.CPPTYPE_BOOL: [True, False],
        Field.CPPTYPE_ENUM: [1, 99],
    }
    for field in message.DESCRIPTOR.fields:
        oneof = field.containing_oneof
        if oneof and field != oneof.fields[variant % len(oneof.fields)]:
            continue
        target = getattr(message, field.name)
        is_list = field.label == Field.LABEL_REPEATED
        if field.message_type:
            fill(target.add() if is_list else target, variant)
            continue
        choices = [b"\xfb\xff"] if field.type == Field.TYPE_BYTES else values[field.cpp_type]
        value = choices[variant % len(choices)]
        target.append(value) if is_list else setattr(message, field.name, value)
    return message


def test_a_standard_encoders_json_is_read_for_every_request(api, callers):
    """Without a name, a request that has been read is refused by its guard."""
    wire = callers.wire()
    styles = [{}, {"preserving_proto_field_name": True, "use_integers_for_enums": True}]
    styles += [{"including_default_value_fields": True}]
    for method in set(api.methods) - {"GetHealth"}:
        for variant in range(12):
            request = fill(api.request_class(method)(), variant)
            body = json_format.MessageToJson(request, **styles[variant // 4]).encode()
            wire.post(method, body).assert_refusal(401, "unauthenticated", "who is calling")


def test_a_standard_decoder_reads_the_same_from_json_as_from_the_socket(site, callers, as_admin):
    site.report(submit(1, value="0:80,400:80,400:-20"), submit(2, cores=8))
    site.charge(2**40)
    client = callers.over_json(as_admin["Authorization"])
    for method in ("GetStatus", "GetShares", "GetPlan", "ListSettings", "ListBalances"):
        assert client.call(method) == site.call(method)
    assert client.job(1) == site.job(1)


@pytest.fixture
def trusting(new_daemon, connect, authority, tmp_path):
    """Callers of a daemon that trusts authorities.crt: at first `authority` and another."""
    trusted = tmp_path / "authorities.crt"
    other = Authority(tmp_path)
    trusted.write_text(authority.certificate.read_text() + other.certificate.read_text())
    options = authority.daemon_options("tls://127.0.0.1:0", "https://127.0.0.1:0")
    site = connect(new_daemon().start(*options, f"--set=tls.client_ca={trusted}")).populate()
    grant(site, "administrator", "ada")
    with contextlib.closing(Callers(site, authority)) as opened:
        yield opened


def test_a_reload_that_keeps_the_authorities_keeps_the_connections(callers, authority):
    grant(callers.site, "administrator", "ada")
    shown = authority.issue("ada")
    idle, midway = callers.wire("https", shown), callers.wire("https", shown)
    framed = callers.over_tls(certificate=shown)
    assert idle.post("GetCaller").json()["name"] == framed.GetCaller().name == "ada"
    request = post("AddProject", b'{"name": "late"}', {"Expect": "100-continue"})
    assert midway.send(request.partition(b"{")[0]).receive().status == 100
    midway.send(b'{"name": "late"')

    callers.site.reload()
    assert midway.send(request[-1:]).receive().status == 200
    assert idle.post("GetCaller").json()["name"] == framed.GetCaller().name == "ada"


def test_dropping_an_authority_ends_connections_that_rest_on_a_certificate(
    trusting, authority, tmp_path
):
    shown = authority.issue("ada")
    idle, midway, nameless = (trusting.wire("https", it) for it in (shown, shown, None))
    for wire in (idle, midway, nameless):
        assert wire.get("/healthz").status == 200
    framed = trusting.over_tls(certificate=shown)
    assert framed.GetCaller().name == "ada"
    request = post("AddProject", b'{"name": "late"}', {"Expect": "100-continue"})
    assert midway.send(request.partition(b"{")[0]).receive().status == 100
    midway.send(b'{"name": "late"')

    shutil.copy(authority.certificate, tmp_path / "authorities.crt")
    trusting.site.reload()
    assert idle.receive() is None and framed.receive() is None
    midway.send(request[-1:]).receive().assert_refusal(503, "unavailable", "try again")
    assert midway.receive() is None
    assert "late" not in trusting.site.nodes()
    assert nameless.get("/healthz").status == 200
    assert trusting.wire("https", shown).post("GetStatus").status == 200


def test_a_certificate_without_a_name_is_refused(callers, authority):
    wire = callers.wire("https", authority.issue("/O=Nameless"))
    wire.post("GetStatus").assert_refusal(401, "unauthenticated", "common name")
