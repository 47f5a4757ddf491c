"""What differs between versions and builds of etcd."""

import base64
import contextlib
import http.client
import http.server
import json
import shutil
import threading
from random import Random

import pytest

from support.daemon import PATIENCE, wait_until
from support.group import metrics_of
from support.rpc_site import submit

RENEWAL, COMPACTION = "/v3/lease/keepalive", "/v3/kv/compaction"
EXPIRED = {"message": "etcdserver: invalid auth token"}
DENIED = {"code": 7, "message": "etcdserver: permission denied"}


class Gateway(http.server.ThreadingHTTPServer):
    """Passes requests on to a real etcd, but for those that another version would refuse.

    `refuse(path, token)` gives the status and the body of a refusal, or None.
    """

    def __init__(self, etcd):
        super().__init__(("127.0.0.1", 0), Passage)
        self.etcd_address = etcd.addresses[0]
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.refuse = lambda path, token: None
        self.passed = []  # paths and tokens
        threading.Thread(target=self.serve_forever, args=[0.01]).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def count(self, sought):
        return sum(path == sought for path, _ in self.passed)


class Passage(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def pass_on(self, body):
        link = http.client.HTTPConnection(*self.server.etcd_address, timeout=PATIENCE)
        with contextlib.closing(link):
            link.request("POST", self.path, body, dict(self.headers))
            response = link.getresponse()
            self.server.passed.append((self.path, self.headers["Authorization"]))
            return response.status, response.read()

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        refusal = self.server.refuse(self.path, self.headers["Authorization"])
        with contextlib.suppress(OSError):
            if refusal is None:
                status, answer = self.pass_on(body)
            else:
                status, answer = refusal[0], json.dumps(refusal[1]).encode()
            self.send_response(status)
            self.send_header("Content-Length", len(answer))
            self.end_headers()
            self.wfile.write(answer)

    def log_message(self, *_):
        pass


@pytest.fixture
def new_gateway():
    with contextlib.ExitStack() as stack:
        yield lambda etcd: stack.enter_context(contextlib.closing(Gateway(etcd)))


@pytest.fixture
def secured(new_etcd, new_gateway, new_group, tmp_path):
    """Makes a group of one member, which is the manual's user, and the gateway that it goes by."""

    def create(etcd_options=(), settings=()):
        etcd = new_etcd(1, "--bcrypt-cost=4", *etcd_options)
        gateway = new_gateway(etcd)
        (tmp_path / "password").write_text("sesame")
        user = ["etcd.user = fairshared", f"etcd.password_file = {tmp_path}/password"]
        group = new_group(etcd, f"etcd.endpoints = {gateway.url}", *user, *settings)
        etcd.add_user(group.prefix, "sesame")
        return group.create("a"), gateway

    return create


@pytest.mark.parametrize(
    "refusal",
    [
        (401, {"error": {"grpc_code": 16, "http_code": 401, **EXPIRED}}),
        (401, {"error": {"code": 16, **EXPIRED}}),
        (500, {"code": 2, "message": "auth: revision in header is old"}),
    ],
    ids=["etcd's builds", "Debian's builds", "no verdict"],
)
def test_the_leader_keeps_its_lease_when_its_token_expires(secured, refusal):
    group, gateway = secured()
    wait_until(lambda: gateway.count(RENEWAL) > 0)
    expired = {token for _, token in gateway.passed} - {None}
    gateway.refuse = lambda path, token: refusal if path == RENEWAL and token in expired else None
    wait_until(lambda: any(path == RENEWAL and token not in expired for path, token in gateway.passed))
    group["a"].fsctl("project add arts")
    assert gateway.count("/v3/lease/grant") == 1
    assert "steps down" not in group["a"].log()


def test_members_sign_in_again_to_an_etcd_that_is_back_from_a_backup(new_etcd, new_group, tmp_path):
    """It waits with a token until it has again as many entries as when it gave that one."""
    etcd = new_etcd(1, "--bcrypt-cost=4")
    (tmp_path / "password").write_text("sesame")
    group = new_group(etcd, "etcd.user = fairshared", f"etcd.password_file = {tmp_path}/password")
    etcd.add_user(group.prefix, "sesame")
    etcd.kill(0)
    shutil.copytree(etcd.directory / "0", tmp_path / "backup")
    etcd.start()
    for number in range(20):
        etcd.run("put", "other", number)
    group.create("a")
    etcd.wipe()
    shutil.copytree(tmp_path / "backup", etcd.directory / "0")
    etcd.launch(0)
    assert "etcd has no group" in group.await_state("a", "unfit")


def only_root_compacts(path, token):
    return (403, DENIED) if path == COMPACTION else None


def write_past_the_journals_limit(group):
    random = Random(1)
    with group.connect("a") as site:
        site.populate()
        for _ in range(14):
            ids = [base64.b64encode(random.randbytes(96)).decode() for _ in range(1000)]
            site.report(*map(submit, ids))


def test_a_refused_compaction_is_reported_with_the_remedy(secured):
    group, gateway = secured(settings=["group.journal_limit = 1M", "etcd.compact = always"])
    gateway.refuse = only_root_compacts
    write_past_the_journals_limit(group)
    remedy = "give etcd --auto-compaction-retention=1m and set etcd.compact = false"
    wait_until(lambda: remedy in group["a"].fsctl("group list").stdout)
    assert group["a"].log().count(remedy) == 1


def test_a_leader_that_cannot_see_the_keys_of_others_does_not_compact(secured):
    group, gateway = secured(settings=["group.journal_limit = 1M"])
    write_past_the_journals_limit(group)
    wait_until(lambda: "may not see whether" in group["a"].fsctl("group list").stdout)
    assert gateway.count(COMPACTION) == 0


def test_with_that_remedy_etcd_forgets_its_history_and_nothing_is_wrong(secured):
    settings = ["group.journal_limit = 1M", "etcd.compact = false"]
    group, gateway = secured(["--auto-compaction-retention=1s"], settings)
    gateway.refuse = only_root_compacts
    write_past_the_journals_limit(group)
    earlier = f"--rev={group.etcd.json('get', 'x')['header']['revision'] - 1}"
    wait_until(lambda: b"compacted" in group.etcd.run("get", "x", earlier, check=False).stderr)
    assert metrics_of(group["a"])["group_has_problem"] == 0


def test_a_gateway_that_is_off_is_named_and_passed_over(new_etcd, new_group):
    without, good = new_etcd(1, "--enable-grpc-gateway=false"), new_etcd(1)
    group = new_group(without)
    group.start("a")
    refusal = group.fsctl("project add arts", status=1).stderr
    assert "enable-grpc-gateway: true" in refusal and "quorum" not in refusal
    group["a"].stop()
    group.configure("a", f"etcd.endpoints = {without.urls[0]}, {good.urls[0]}")
    group.create("a").fsctl("project add arts")
