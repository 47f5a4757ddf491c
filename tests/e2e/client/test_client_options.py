"""Where fsctl connects and as whom: by its flags, the environment and client.conf."""

import os
import socket

import pytest

from client.tools.traces import trace_text
from support.daemon import run_fsctl
from support.network import port_of
from support.paths import SOURCE


@pytest.fixture
def config(tmp_path, monkeypatch):
    path = tmp_path / "client.conf"
    monkeypatch.setenv("FAIRSHARED_CLIENT_CONFIG", str(path))
    return path


def whoami(*flags, **environment):
    return run_fsctl(*flags, "whoami", env=os.environ | environment).stdout.split(":")[0]


def failure(*flags, status=1):
    return run_fsctl(*flags, "status", status=status).stderr


def test_flags_count_before_the_environment_and_that_before_the_file(
    remote, config, authority, munged, nowhere
):
    place = f"address = {remote.url}\nca = {authority.certificate}\n"
    config.write_text(f"{place}munge_socket = {munged.socket}\n")
    assert whoami().endswith("known by munge")

    remote.token_file("filed").rename(config.parent / "token")
    config.write_text(f"{place}token_file = token\n")
    assert whoami() == "filed, known by token"
    assert whoami(FAIRSHARED_TOKEN="") == "filed, known by token"
    secret = {"FAIRSHARED_TOKEN": remote.token_file("exported").read_text()}
    assert whoami(**secret) == "exported, known by token"
    assert whoami("--token-file", remote.token_file("flagged"), **secret).startswith("flagged")
    certificate, key = authority.issue("cy")
    assert whoami("--certificate", certificate, "--key", key, **secret).startswith("cy")

    assert whoami(FAIRSHARED_SOCKET=str(remote.socket), **secret) == "exported, known by token"
    by_name = remote.url.replace("127.0.0.1", "localhost")
    assert whoami("--socket", by_name, FAIRSHARED_SOCKET=str(nowhere)).startswith("filed")


def test_a_socket_that_is_named_needs_nothing_from_the_file(daemon, config):
    config.write_text("not even INI\n")
    assert whoami("--socket", daemon.socket).endswith("known by socket")


def test_replays_own_daemon_gets_nothing_that_is_meant_for_the_sites(config, nowhere, monkeypatch):
    config.write_text(f"address = {nowhere}\ntoken_file = missing\n")
    monkeypatch.setenv("FAIRSHARED_TOKEN", "fairshared_another")
    trace = config.parent / "trace.swf"
    trace.write_text(trace_text((1, 0, 10, 1, 100, 1, 1), cores=4))
    assert run_fsctl("replay", trace, "--through-daemon").stdout


def test_an_ipv6_address_is_reached_and_verified(new_daemon, authority):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this host has no IPv6")
    certificate, key = authority.issue("six", "IP:::1")
    own = [f"--set=tls.certificate={certificate}", f"--set=tls.key={key}"]
    daemon = new_daemon().start(*own, "--set=network.listen=tls://[::1]:0")
    flags = ["--ca", authority.certificate, "--token-file", daemon.token_file("cy")]
    assert whoami("--socket", f"tls://[::1]:{port_of(daemon, 'tls')}", *flags).startswith("cy")


@pytest.mark.parametrize(
    "address",
    ["tls://localhost", "tls://localhost:0", "tls://localhost:65536", "tls://localhost:1/"]
    + ["tls://:1", "tls://::1:1", "tls://[localhost]:1", "tls://.localhost:1", "https://[::1]:1"],
)
def test_a_malformed_address_is_refused_with_the_right_form(address):
    assert "tls://HOST:PORT" in failure("--socket", address)


def test_an_address_without_its_scheme_is_pointed_out(tmp_path):
    result = run_fsctl("--socket", "localhost:7440", "status", status=3, cwd=tmp_path)
    assert "write a network address as tls://HOST:PORT" in result.stderr


@pytest.mark.parametrize(
    "text, words",
    [
        (None, "No such file"),
        ("token = fairshared_1\n", "line 1: unknown setting 'token'"),
        ("[client]\nca = x\n", "line 2: unknown setting 'client.ca'"),
        ("ca = a\nCA = b\n", "line 2: CA is set twice"),
        ("address = localhost:7440\n", "neither tls://HOST:PORT nor the full path"),
        ("address = tls://localhost\n", "line 1: cannot read the address"),
        ("#" * 70_000, "File too large"),
    ],
    ids=["missing", "secret", "section", "twice", "no_scheme", "no_port", "huge"],
)
def test_a_wrong_file_is_refused_with_its_name(config, text, words):
    if text is not None:
        config.write_text(text)
    message = failure("--socket", "tls://")
    assert str(config) in message and words in message


def test_every_setting_of_the_shipped_file_is_known(config, nowhere):
    example = (SOURCE / "deploy/client.conf").read_text().replace("\n#", "\n")
    settings = [line for line in example.splitlines() if line[:1].isalpha()]
    assert len(settings) == 6
    config.write_text("\n".join(settings).replace("tls://fairshare.example.org:7440", str(nowhere)))
    assert f"cannot reach fairshared at {nowhere}" in failure(status=3)


def test_a_token_file_may_be_untidy_but_must_have_one_token(daemon):
    path = daemon.token_file("cy")
    secret = path.read_text().strip()
    flags = ["--socket", daemon.socket, "--token-file", path]
    path.write_text(f"\ufeff  {secret} \r\n\r\n")
    assert whoami(*flags) == "cy, known by token"
    for content, words in [
        (b"\n", "is empty"),
        (f"{secret}\n{secret}\n".encode(), "is not one token"),
        (secret.encode("utf-16-le"), "is not one token"),
        (secret[:-1].encode(), "check that it is whole"),
    ]:
        path.write_bytes(content)
        message = failure(*flags)
        assert words in message and secret[:20] not in message
    path.unlink()
    assert f"cannot read the token file {path}" in failure(*flags)


def test_certificate_files_that_cannot_be_used_are_named(remote, authority, tmp_path):
    certificate, key = authority.issue("cy")
    _, other_key = authority.issue("daemon")
    trusting = ["--socket", remote.url, "--ca", authority.certificate]
    own = ["--certificate", certificate, "--key", key]
    assert "give the authority that signed it" in failure("--socket", remote.url, *own)
    assert f"{key} as the authority" in failure("--socket", remote.url, "--ca", key, *own)
    assert f"{other_key} as the key" in failure(*trusting, *own[:3], other_key)
    assert "no certificate; give both" in failure(*trusting, "--key", key)
    both = tmp_path / "both.pem"
    both.write_text(certificate.read_text() + key.read_text())
    assert whoami(*trusting, "--certificate", both) == "cy, known by certificate"
