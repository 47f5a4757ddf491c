"""The status page behind the site's proxy: the daemon's rules, and the manual's nginx."""

import base64
import json
import re
import shutil
import socket
import subprocess

import pytest

from support.browser import browser, chromium  # noqa: F401
from support.daemon import Program, run_fsctl, wait_until
from support.network import add_token, grant, needs_root, port_of
from support.paths import SOURCE
from support.rpc_http import SERVICE, code_of
from support.rpc_site import ids, submit

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
LOCATION = re.search(r"```nginx\n(.*?)```", (SOURCE / "docs/status-page.md").read_text(), re.S)[1]
PLAIN_LOCATION = re.sub(r".*(auth_basic|Fairshare-User|Authorization|ssl_cert).*", "", LOCATION)


@pytest.fixture
def gate(site, configure):
    """The proxy's authorization."""
    configure("page.proxy = gate", "access.privacy = true")
    return f"Bearer {add_token(site, 'gate')}"


def test_the_named_user_sees_their_own_and_has_none_of_the_proxys_roles(site, callers, gate):
    grant(site, "administrator", "gate")
    site.report(submit("ours"), submit("theirs", "biology/bo"))
    assert ids(callers.by_proxy("ada", gate).queue()) == ["ours"]
    for name in ("root", site.GetCaller().name, "gate2"):
        caller = callers.by_proxy(name, gate).GetCaller()
        assert (caller.name, list(caller.grants)) == (name, [])


def test_only_the_proxy_may_name_a_user(callers, configure, authority, as_admin, gate):
    as_ada = {"Fairshare-User": "ada"}
    wire = callers.wire()
    cookie = wire.sign_in(callers.named("bo").GetPageLink().link).cookie()
    for proof in ({}, cookie, as_admin, {"Authorization": "Bearer guess"}):
        assert wire.post("GetCaller", headers=as_ada | proof).status == 401
    certified = callers.by_proxy("ada", certificate=authority.issue("bo"))
    certified.assert_refuses("GetCaller", "unauthenticated", "page.proxy")
    configure()
    callers.by_proxy("ada", gate).assert_refuses("GetCaller", "unauthenticated", "page.proxy")


@needs_root
def test_munge_is_under_the_same_rule(callers, configure, munged):
    configure("page.proxy = uid:60001", f"munge.socket = {munged.socket}")
    assert callers.by_proxy("ada", munged.authorization(60001)).GetCaller().name == "ada"
    other = callers.by_proxy("ada", munged.authorization(60002))
    other.assert_refuses("GetCaller", "unauthenticated", "page.proxy")


def test_the_proxy_must_give_one_good_name(callers, gate):
    callers.over_json(gate).assert_refuses("GetCaller", "unauthenticated", "Fairshare-User")
    for name in ("", "a" * 129, "a" * 2000, "a\tb"):
        callers.by_proxy(name, gate).assert_refuses("GetCaller", "invalid_argument", "Fairshare-User")
    twice = {"Authorization": gate, "Fairshare-User": "ada", "fairshare-user": "bo"}
    callers.wire().post("GetCaller", headers=twice).assert_refusal(400, "invalid_argument", "twice")


def test_revoking_the_proxys_token_shuts_its_users_out(site, callers, gate):
    ada = callers.by_proxy("ada", gate)
    assert ada.GetCaller().name == "ada"
    site.RevokeToken(id=1)
    ada.assert_refuses("GetCaller", "unauthenticated", "revoked")


class Nginx(Program):
    """In front of a daemon with certificates from fsctl, as in the manual."""

    def __init__(self, daemon, port):
        super().__init__(daemon.directory / "nginx.log")
        self.daemon = daemon
        self.directory = daemon.directory / "tls"
        self.port = port
        self.origin = f"https://localhost:{port}"
        self.page = f"{self.origin}/status"
        run_fsctl("certificate", "init", self.directory, "--names", "localhost")
        run_fsctl("certificate", "issue", self.directory, "page-proxy")
        (self.directory / "users").write_text("ada:{PLAIN}secret\n")
        files = {"certificate": "daemon.crt", "key": "daemon.key", "client_ca": "ca.crt"}
        options = [f"--set=tls.{key}={self.directory / name}" for key, name in files.items()]
        options += ["--set=network.listen=https://127.0.0.1:0", "--set=page.proxy=page-proxy"]
        daemon.start(*options)

    def start(self, location):
        location = location.replace("/etc/nginx/fairshared", str(self.directory))
        location = location.replace("fairshare.example.org:7443", "localhost")
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (self.directory / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid pid; events {{}}
            http {{
                access_log off;
                {"".join(f"{kind}_temp_path {kind};" for kind in kinds)}
                upstream localhost {{ server 127.0.0.1:{port_of(self.daemon, "https")}; }}
                server {{
                    listen 127.0.0.1:{self.port} ssl reuseport;
                    ssl_certificate daemon.crt;
                    ssl_certificate_key daemon.key;
                    {location}
                }}
            }}""")
        command = [NGINX, "-p", self.directory, "-c", "nginx.conf", "-e", self.log_path]
        self.process = subprocess.Popen(command)
        wait_until(lambda: (self.directory / "pid").exists() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log()

    def curl(self, url, *options):
        """The status and the body. It keeps cookies, as a browser does."""
        jar = self.directory / "cookies"
        command = ["curl", "-sSL", "--noproxy", "*", "--ipv4", url, *options]
        command += ["--cacert", self.directory / "ca.crt"]
        command += ["--cookie", jar, "--cookie-jar", jar, "--write-out", "%{http_code}"]
        output = subprocess.check_output(command, text=True)
        return int(output[-3:]), output[:-3]

    def call(self, method, *options):
        return self.curl(self.page + SERVICE + method, "--json", "{}", *options)


@pytest.fixture
def nginx(new_daemon):
    if NGINX is None or shutil.which("curl") is None:
        pytest.skip("nginx or curl is not installed")
    # This keeps a free port from other tests, and lets nginx share it.
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        holder.bind(("127.0.0.1", 0))
        made = Nginx(new_daemon(), holder.getsockname()[1])
        yield made
        if made.process is not None:
            made.stop()


def test_the_manuals_nginx_signs_users_in_beneath_a_prefix(nginx):
    nginx.start(LOCATION)
    nginx.daemon.fsctl("role grant administrator ada")
    ada = ["--user", "ada:secret"]
    assert nginx.curl(nginx.page, *ada) == (200, (SOURCE / "daemon/page/index.html").read_text())
    for claim in ("Fairshare-User: bo", f"Origin: {nginx.origin}"):
        caller = json.loads(nginx.call("GetCaller", *ada, "-H", claim)[1])
        assert (caller["name"], caller["proof"]) == ("ada", "PROOF_PROXY")
    assert nginx.call("AddProject", *ada)[0] == 403
    assert nginx.call("GetCaller", *ada, "-H", "Origin: https://localhost")[0] == 403
    for claim in (["--user", "ada:guess"], ["-H", "Fairshare-User: ada"]):
        assert nginx.call("GetCaller", *claim)[0] == 401


def test_links_work_through_an_nginx_that_only_passes_requests_on(nginx):
    nginx.start(PLAIN_LOCATION)
    assert nginx.call("GetCaller", "-H", "Fairshare-User: ada")[0] == 401
    body = json.dumps({"code": code_of(nginx.daemon.fsctl("page").stdout)})
    assert nginx.curl(f"{nginx.page}/sign-in", "--json", body)[0] == 200
    assert re.search(r"\t/status/?\t", (nginx.directory / "cookies").read_text())
    assert json.loads(nginx.call("GetCaller")[1])["proof"] == "PROOF_SESSION"
    assert nginx.curl(f"{nginx.page}/sign-out", "--json", "")[0] == 200
    assert nginx.call("GetCaller")[0] == 401


@pytest.mark.parametrize("way", ["proxy", "link"])
def test_the_page_works_in_a_browser_beneath_the_prefix(nginx, browser, way):  # noqa: F811
    nginx.start(LOCATION if way == "proxy" else PLAIN_LOCATION)
    daemon = nginx.daemon.add_small_site()
    headers, address = {}, nginx.page
    if way == "proxy":
        headers["Authorization"] = f"Basic {base64.b64encode(b'ada:secret').decode()}"
    else:
        link = daemon.fsctl("--token-file", daemon.token_file("ada"), "page").stdout
        address += f"/#code={code_of(link)}"
    browser.devtools("Security.setIgnoreCertificateErrors", ignore=True)
    browser.devtools("Network.setExtraHTTPHeaders", headers=headers)
    browser.open(address)
    browser.wait_for(lambda: re.search(r"\bada\b", browser.find("body").text))
    assert browser.errors() == []
    assert all(url.startswith((nginx.page, "data:")) for url in browser.requests())
