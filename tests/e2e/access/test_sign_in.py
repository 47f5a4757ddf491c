"""Tokens, certificates and MUNGE credentials."""

import getpass
import hashlib
import os
import shutil
import socket
import ssl

import pytest

from support.daemon import PATIENCE, START
from support.network import Authority, Callers, add_token, grant, port_of
from support.rpc import assert_error
from support.rpc_api import word
from support.rpc_site import Site


def assert_turned_away(client, code, phrase):
    response = client.receive()
    assert response.id == 0
    assert_error(response.error, code, phrase)
    assert client.receive() is None


def name_and_proof(client):
    caller = client.GetCaller()
    return caller.name, word(caller, "proof")


def test_a_token_is_stored_only_as_its_hash(site, callers):
    added = site.daemon.fsctl("token add ada --reason curl")
    secret = added.stdout.strip()
    assert "ada (ordinary user)" in added.stderr
    assert name_and_proof(callers.over_tls(f"bearer  {secret}")) == ("ada", "token")
    stored = b"".join(file.read_bytes() for file in site.daemon.directory.glob("site.db*"))
    assert secret.encode() not in stored
    assert hashlib.sha256(secret.encode()).hexdigest().encode() in stored


def test_the_owners_name_from_elsewhere_has_neither_its_role_nor_its_keys(site, callers):
    site.BeginSync(key="k")
    callers.named(site.GetCaller().name).assert_refuses("BeginSync", "permission_denied", key="k")


def test_revoking_a_token_hangs_up_on_it_and_on_no_other(site, callers):
    secret = add_token(site, "ada")
    revoked, kept = callers.over_tls(f"Bearer {secret}"), callers.named("ada")
    revoked.GetStatus()
    kept.RevokeToken(id=1)
    assert revoked.receive() is None
    assert_turned_away(callers.over_tls(f"Bearer {secret}"), "unauthenticated", "1 was revoked")
    assert [token.id for token in kept.ListTokens().tokens] == [2]
    assert [token.revocation_time for token in kept.ListTokens(ended=True).tokens] == [START, 0]
    site.assert_refuses("RevokeToken", "failed_precondition", id=1)


def test_a_token_expires_to_the_second_and_its_watches_end(site, callers):
    grant(site, "administrator", "al")
    authorization = f"Bearer {add_token(site, 'al', lifetime=60)}"
    watcher, holder = callers.on_socket(authorization), callers.on_socket(authorization)
    watcher.WatchPlan()
    holder.advance(59)
    holder.socket.sendall(holder.pack("SetClock", advance=1) + holder.pack("GetStatus"))
    assert not holder.receive().HasField("error")
    assert (late := holder.receive()) is None or word(late.error, "code") == "unauthenticated"
    assert watcher.receive() is None
    assert_turned_away(callers.on_socket(authorization), "unauthenticated", "expired")


def test_users_add_tokens_for_themselves_within_bounds(site, callers, configure, munged):
    add_token(site, "bo")
    configure(f"munge.socket = {munged.socket}")
    user = callers.over_tls(munged.authorization())
    own = {"hash": "0" * 64}
    user.assert_refuses("AddToken", "permission_denied", "another name", name="bo", **own)
    user.assert_refuses("AddToken", "permission_denied", "a year", lifetime=400 * 86400, **own)
    user.assert_refuses("RevokeToken", "permission_denied", id=1)
    for _ in range(100):
        secret = add_token(user, "")
    user.assert_refuses("AddToken", "resource_exhausted", "100 tokens", **own)
    assert {token.name for token in user.ListTokens().tokens} == {getpass.getuser()}
    assert name_and_proof(callers.over_tls(f"Bearer {secret}")) == (getpass.getuser(), "token")


def test_a_secret_must_be_new_and_not_empty(site):
    site.AddToken(hash="A" * 64)
    site.assert_refuses("AddToken", "already_exists", name="bo", hash="a" * 64)
    site.assert_refuses("AddToken", "invalid_argument", "empty", hash=hashlib.sha256().hexdigest())
    site.assert_refuses("AddToken", "invalid_argument", "64 hex", hash="g" * 64)


@pytest.mark.parametrize(
    "authorization, phrase",
    [
        ("Bearer wrong", "not one of this daemon's"),
        ("Basic YWRhOg==", "neither"),
        ("Bearer", "neither"),
        ("MUNGE MUNGE:x:", "munge.socket"),
    ],
)
def test_bad_proof_does_not_fall_back_on_the_kernels_word(site, callers, authorization, phrase):
    root = callers.on_socket(None)
    root.socket.sendall(root.pack_authorization(authorization) + root.pack("AddProject", name="a"))
    assert_turned_away(root, "unauthenticated", phrase)
    assert "a" not in site.nodes()


def test_a_connection_keeps_its_name(site, callers):
    ada = callers.named("ada")
    ada.authorize(f"Bearer {add_token(site, 'bo')}")
    assert_turned_away(ada, "invalid_argument", "first frame")


def test_a_certificate_proves_its_one_common_name(callers, authority):
    named = callers.over_tls(certificate=authority.issue("/O=Lab/CN=ada"))
    assert name_and_proof(named) == ("ada", "certificate")
    for subject in ("/O=Lab", "/CN=ada/CN=bo", "/CN=a\tb"):
        client = callers.over_tls(certificate=authority.issue(subject))
        assert_turned_away(client, "unauthenticated", "one common name")


def test_a_certificate_from_another_authority_is_refused(callers, tmp_path):
    with pytest.raises(ssl.SSLError):
        callers.over_tls(certificate=Authority(tmp_path).issue("ada")).receive()


def test_there_is_no_plain_text_on_the_tls_port(api, site):
    plain = socket.create_connection(("127.0.0.1", port_of(site.daemon, "tls")), PATIENCE)
    client = Site(api, site.daemon, plain)
    client.send("GetStatus")
    assert client.receive() is None
    client.close()


def test_munge_proves_a_user_once_and_for_this_service_only(callers, configure, munged):
    configure(f"munge.socket = {munged.socket}")
    authorization = munged.authorization()
    user = callers.over_tls(authorization)
    assert name_and_proof(user) == (getpass.getuser(), "munge")
    assert not user.GetCaller().grants
    assert_turned_away(callers.over_tls(authorization), "unauthenticated", "Replayed")
    foreign = callers.over_tls(munged.authorization(payload="other"))
    assert_turned_away(foreign, "unauthenticated", "another service")


def test_a_munged_that_does_not_answer_holds_up_nobody_else(site, callers, configure, munged):
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind(str(site.daemon.directory / "munge"))
        silent.listen()
        configure(f"munge.socket = {site.daemon.directory}/munge")
        waiting = callers.on_socket(munged.authorization())
        with silent.accept()[0]:
            assert callers.named("ada").GetStatus().projects == 2
            if os.geteuid() == 0:
                assert callers.as_user(54321).GetStatus().projects == 2
            assert not waiting.has_input()
    assert_turned_away(waiting, "unavailable", "cannot ask munged")


def test_certificates_are_read_again_on_sighup(api, new_daemon, authority, tmp_path):
    files = [tmp_path / name for name in ("crt", "key", "ca")]

    def install(source, **options):
        for original, copy in zip([*source.issue("daemon", **options), source.certificate], files):
            shutil.copy(original, copy)

    install(authority, days=2)
    keys = ("tls.certificate", "tls.key", "tls.client_ca")
    options = [f"--set={key}={file}" for key, file in zip(keys, files)]
    site = Site(api, new_daemon().start(*options, "--set=network.listen=tls://127.0.0.1:0"))
    old, new = Callers(site, authority), Callers(site, Authority(tmp_path))
    by_token = old.over_tls(f"Bearer {add_token(site, 'ada')}")
    by_certificate = old.over_tls(certificate=authority.issue("bo"))
    assert "certificate is valid only until" in by_certificate.GetStatus().warnings[0]

    site.reload()
    assert by_certificate.GetCaller().name == "bo"

    shutil.copy(new.authority.key, files[1])
    site.reload()
    assert "tls.key" in old.over_tls(certificate=authority.issue("bo")).GetStatus().warnings[0]

    install(new.authority)
    site.reload()
    assert new.over_tls(certificate=new.authority.issue("bo")).GetStatus().warnings == []
    assert by_token.GetCaller().name == "ada"
    assert by_certificate.receive() is None
    with pytest.raises(ssl.SSLError):
        new.over_tls(certificate=authority.issue("bo")).receive()
    for opened in (old, new, site):
        opened.close()
