"""Links to the status page, and the sessions that they begin."""

import contextlib
import json
import re
import shutil

import pytest

from support.daemon import START, wait_until
from support.network import Authority, Callers, add_token, grant, port_of
from support.rpc_http import SERVICE, announce, code_of, head, post_to
from support.rpc_site import ids, submit

MINUTE, HOUR = 60, 3600


def link_of(client):
    return client.GetPageLink().link


def name_in(wire, headers):
    """Whom the daemon takes the browser for, or None if it is not signed in."""
    answer = wire.post("GetCaller", headers=headers)
    assert answer.status in (200, 401), answer.body
    return answer.json().get("name")


def attributes_of(answer):
    return set(answer.headers["Set-Cookie"].split("; ")[1:])


def assert_spent(answer):
    answer.assert_refusal(401, "unauthenticated", "fsctl page")
    assert "Set-Cookie" not in answer.headers


@pytest.fixture
def wire(callers):
    return callers.wire()


@pytest.fixture
def ada(callers):
    return callers.named("ada")


def test_fsctl_prints_a_link_that_signs_its_caller_in_once(site, wire):
    printed = site.daemon.fsctl("--token-file", site.daemon.token_file("ada"), "page")
    port = port_of(site.daemon, "https")
    assert re.fullmatch(rf"https://127\.0\.0\.1:{port}/#code=[0-9a-f]{{32}}\n", printed.stdout)
    assert name_in(wire, {}) is None
    answer = wire.sign_in(printed.stdout)
    assert answer.json() == {"name": "ada", "proof": "PROOF_SESSION", "grants": []}
    assert name_in(wire, answer.cookie()) == "ada"
    assert name_in(wire, {}) is None
    assert_spent(wire.sign_in(printed.stdout))
    assert name_in(wire, answer.cookie()) == "ada"


def test_a_link_has_the_public_address(site, configure):
    for url in ("https://www.example.org/status", "https://[::1]:8443/", "http://localhost:7080"):
        configure(f"page.url = {url}")
        assert link_of(site).startswith(url.rstrip("/") + "/#code=")


def test_without_an_http_port_fsctl_says_what_to_configure(new_daemon, authority):
    for options in ([], authority.daemon_options("tls://127.0.0.1:0")):
        daemon = new_daemon().start(*options, "--set=page.url=https://www.example.org")
        refused = daemon.fsctl("page", status=1)
        assert "network.listen" in refused.stderr and not refused.stdout


def test_the_cookie_is_kept_from_scripts_other_sites_and_plain_http(callers, wire, ada):
    always = {"HttpOnly", "SameSite=Strict", f"Max-Age={12 * HOUR}"}
    assert attributes_of(wire.sign_in(link_of(ada))) == always
    assert attributes_of(callers.wire("https").sign_in(link_of(ada))) == always | {"Secure"}
    through_proxy = wire.sign_in(link_of(ada), {"Origin": "https://localhost"})
    assert attributes_of(through_proxy) == always | {"Secure"}


def test_a_link_lasts_five_minutes_and_a_session_twelve_hours(site, wire, ada):
    early, late = ada.GetPageLink(), ada.GetPageLink()
    assert early.expiry_time == START + 5 * MINUTE
    site.advance(5 * MINUTE - 1)
    cookie = wire.sign_in(early.link).cookie()
    site.advance(1)
    assert_spent(wire.sign_in(late.link))
    site.advance(12 * HOUR - 2)
    assert name_in(wire, cookie) == "ada"
    site.advance(1)
    assert name_in(wire, cookie) is None


def test_a_code_is_no_cookie_nor_token_and_a_cookie_is_no_code(wire, ada):
    link = link_of(ada)
    assert name_in(wire, {"Cookie": f"fairshared={code_of(link)}"}) is None
    assert name_in(wire, {"Authorization": f"Bearer {code_of(link)}"}) is None
    secret = wire.sign_in(link).cookie()["Cookie"].partition("=")[2]
    assert_spent(wire.sign_in(f"#code={secret}"))
    assert name_in(wire, {"Authorization": f"Bearer {secret}"}) is None


def test_signing_out_ends_that_session_alone(wire, ada):
    first, second = (wire.sign_in(link_of(ada)).cookie() for _ in range(2))
    for headers in (first, first, {}):
        answer = wire.sign_out(headers)
        assert answer.cookie() == {"Cookie": "fairshared="} and "Max-Age=0" in attributes_of(answer)
    assert (name_in(wire, first), name_in(wire, second)) == (None, "ada")


def test_a_reload_keeps_links_and_sessions_and_a_restart_ends_them(site, callers, wire):
    cookie, link = wire.sign_in(link_of(site)).cookie(), link_of(site)
    site.reload()
    assert name_in(wire, cookie) == site.GetCaller().name
    site.restart("--set=network.listen=http://127.0.0.1:0", cleanly=True)
    assert name_in(callers.wire(), cookie) is None
    assert_spent(callers.wire().sign_in(link))


@pytest.mark.parametrize("end", ["revoke the token", "let it expire", "revoke a role"])
def test_links_and_sessions_end_with_what_they_rest_on(site, callers, wire, end):
    grant(site, "reader", "ada")
    ada = callers.on_socket(f"Bearer {add_token(site, 'ada', lifetime=MINUTE)}")
    cookie, link = wire.sign_in(link_of(ada)).cookie(), link_of(ada)
    other = wire.sign_in(link_of(callers.named("bo"))).cookie()
    if end == "revoke the token":
        site.RevokeToken(id=1)
    elif end == "let it expire":
        site.advance(MINUTE)
    else:
        site.RevokeRole(grant={"name": "ada", "role": "ROLE_READER"})
    assert (name_in(wire, cookie), name_in(wire, other)) == (None, "bo")
    assert_spent(wire.sign_in(link))


def test_a_session_ends_with_the_authority_of_its_certificate(
    new_daemon, connect, authority, tmp_path
):
    trusted = tmp_path / "authorities.crt"
    shutil.copy(authority.certificate, trusted)
    options = authority.daemon_options("tls://127.0.0.1:0", "http://127.0.0.1:0")
    site = connect(new_daemon().start(*options, f"--set=tls.client_ca={trusted}"))
    with contextlib.closing(Callers(site, authority)) as callers:
        ada = callers.in_session(callers.over_tls(certificate=authority.issue("ada")))
        bo = callers.in_session(callers.named("bo"))
        assert ada.GetCaller().name == "ada"
        shutil.copy(Authority(tmp_path).certificate, trusted)
        site.reload()
        ada.assert_refuses("GetCaller", "unauthenticated")
        assert bo.GetCaller().name == "bo"


def test_one_who_has_too_many_loses_only_their_own_oldest(callers, wire, ada):
    bo = callers.named("bo")
    bos_cookie, bos_link = wire.sign_in(link_of(bo)).cookie(), link_of(bo)
    cookies = [wire.sign_in(link_of(ada)).cookie() for _ in range(17)]
    assert [name_in(wire, cookie) for cookie in cookies] == [None] + 16 * ["ada"]
    links = [link_of(ada) for _ in range(17)]
    assert [wire.sign_in(link).status for link in links] == [401] + 16 * [200]
    assert name_in(wire, bos_cookie) == wire.sign_in(bos_link).json()["name"] == "bo"


def test_past_the_limit_for_all_new_links_are_refused_until_old_ones_expire(site, callers):
    first = link_of(site)
    for number in range(1024):
        with contextlib.closing(callers.named(f"user{number}")) as user:
            user.socket.sendall(b"".join(user.pack("GetPageLink") for _ in range(16)))
            errors = [user.receive().error.message for _ in range(16)]
    assert not any(errors[:-1]) and "limit of 16384" in errors[-1]
    assert callers.wire().sign_in(first).status == 200
    assert link_of(site)
    site.assert_refuses("GetPageLink", "resource_exhausted")
    site.advance(5 * MINUTE)
    wait_until(lambda: not site.exchange("GetPageLink").HasField("error"))


def test_a_session_sees_what_its_user_sees(site, callers, configure, ada):
    configure("access.privacy = true")
    site.report(submit("ours"), submit("theirs", "biology/bo"))
    assert ids(callers.in_session(ada).queue()) == ["ours"]
    assert ids(callers.in_session(site).queue()) == ["ours", "theirs"]


def test_an_administrators_session_changes_nothing_and_is_a_guest(site, callers, configure):
    site.AddProject(key="once", name="geology")
    session = callers.in_session(site)
    session.assert_refuses("AddProject", "permission_denied", key="once", name="geology")
    session.assert_refuses("RunJeopardy", "permission_denied", "use fsctl", dry_run=True)
    large = session.wire.send(announce(65537, session.headers)).receive()
    large.assert_refusal(403, "permission_denied", "64 KiB")

    session = callers.in_session(site)
    configure("connections.total = 1")
    assert callers.named("ada").GetCaller().name == "ada"
    session.assert_refuses("GetStatus", "resource_exhausted", "connections.total")


def test_a_link_is_not_spent_by_a_sign_in_that_finds_no_room(callers, configure, wire, ada):
    link = link_of(ada)
    configure("connections.per_user = 1")
    wire.sign_in(link).assert_refusal(429, "resource_exhausted", "connections")
    configure()
    assert wire.sign_in(link).status == 200


def test_another_origin_cannot_sign_in_call_or_sign_out(wire, ada):
    cookie, link = wire.sign_in(link_of(ada)).cookie(), link_of(ada)
    foreign = [{"Sec-Fetch-Site": site} for site in ("cross-site", "same-site")]
    foreign += [{"Origin": it} for it in ("http://localhost:81", "http://localhost.example", "null")]
    for headers in foreign:
        for answer in (
            wire.sign_in(link, headers),
            wire.post("GetStatus", headers=cookie | headers),
            wire.get("/metrics", cookie | headers),
            wire.sign_out(cookie | headers),
        ):
            answer.assert_refusal(403, "permission_denied", "another site")
            assert "Set-Cookie" not in answer.headers
    preflight = wire.send(head("OPTIONS", SERVICE + "GetStatus", foreign[2])).receive()
    assert preflight.status == 405 and "Access-Control-Allow-Origin" not in preflight.headers
    for own in ({"Sec-Fetch-Site": "same-origin"}, {"Origin": "http://localhost"}):
        assert name_in(wire, cookie | own) == "ada"
    assert wire.sign_in(link).status == 200


def test_a_name_that_is_rebound_to_the_daemon_has_no_session(wire, ada):
    cookie = wire.sign_in(link_of(ada)).cookie()
    assert name_in(wire, cookie | {"Host": "rebound.example"}) is None


def test_each_port_of_a_host_has_its_own_cookie(callers, wire):
    ports = {"ada": {"Host": "localhost:7080"}, "bo": {"Host": "localhost:7081"}}
    cookies = [wire.sign_in(link_of(callers.named(it)), ports[it]).cookie() for it in ports]
    jar = {"Cookie": "; ".join(["theme=dark", *(it["Cookie"] for it in cookies), "bare"])}
    assert [name_in(wire, jar | host) for host in ports.values()] == list(ports)


def test_a_cookie_is_of_no_use_without_the_key_that_signed_in(wire, ada):
    key = {"Fairshare-Session-Key": "known to the page alone"}
    cookie = wire.sign_in(link_of(ada), key).cookie()
    assert name_in(wire, cookie) is None
    assert name_in(wire, cookie | {"Fairshare-Session-Key": "a guess"}) is None
    wire.sign_out(cookie)
    assert name_in(wire, cookie | key) == "ada"
    wire.sign_out(cookie | key)
    assert name_in(wire, cookie | key) is None


def test_a_token_goes_before_a_cookie_and_that_before_a_certificate(
    callers, authority, as_admin, ada
):
    wire = callers.wire("https", authority.issue("cy"))
    cookie = wire.sign_in(link_of(ada), as_admin).cookie()
    assert [name_in(wire, it) for it in (cookie | as_admin, cookie, {})] == ["boss", "ada", "cy"]
    assert wire.get("/healthz", {"Cookie": "fairshared=stale"}).status == 200


def test_bad_input_is_refused_and_spends_nothing(wire, ada):
    link = link_of(ada)
    code = code_of(link)
    bodies = ["", "{", "[]", "{}", '{"code": 1}', f'"{code}"', f'{{"code": "{code}\\u0000"}}']
    bodies += [json.dumps({"code": code, "name": "root"}), f'{{"code": {code}}}', "[" * 60_000]
    for body in bodies:
        answer = wire.send(post_to("/sign-in", body.encode())).receive()
        answer.assert_refusal(400, "invalid_argument", '{"code": "CODE"}')
    for wrong in ("", code[:-1], code + "0", "é" * 5000):
        assert_spent(wire.sign_in(f"#code={wrong}"))
    for path in ("/sign-in", "/sign-out"):
        wire.get(f"{path}?code={code}").assert_refusal(405, "unimplemented", "use POST")

    good = wire.sign_in(link).cookie()["Cookie"]
    for cookie in ("", ";", "fairshared", "fairshared=", good[:-1], good + "0" * 9000, "x" + good):
        assert name_in(wire, {"Cookie": cookie}) is None
    large = wire.send(head("POST", "/sign-in", {"Content-Length": 65537})).receive()
    large.assert_refusal(413, "resource_exhausted", "64 KiB")


def test_codes_and_cookies_are_written_nowhere(site, wire, ada):
    audit = site.ListAudit()
    link = ada.GetPageLink(key="kept if it were a write").link
    cookie = wire.sign_in(link).cookie()
    said = [wire.sign_in(link), wire.post("AddProject", headers=cookie)]
    said += [wire.get("/metrics", cookie), wire.sign_out(cookie)]
    said += [wire.post("GetStatus", headers=cookie)]
    assert site.ListAudit() == audit
    site.daemon.stop()
    files = [site.daemon.log_path, *site.daemon.directory.glob("site.db*")]
    written = b"".join([*(path.read_bytes() for path in files), *(it.body for it in said)])
    for secret in (code_of(link), cookie["Cookie"].partition("=")[2]):
        assert secret.encode() not in written
