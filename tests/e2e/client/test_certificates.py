"""fsctl certificate: what it makes must work as it says, with other programs too."""

import json
import re
import socket
import ssl
import stat
import subprocess

import pytest

from support.daemon import PATIENCE, run_fsctl
from support.network import port_of


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "tls"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def verify(folder, stem, purpose, *options):
    command = ["openssl", "verify", "-x509_strict", "-auth_level", "3", "-purpose", purpose]
    command += ["-CAfile", folder / "ca.crt", *options, folder / f"{stem}.crt"]
    return subprocess.run(command, capture_output=True).returncode == 0


def test_the_printed_settings_work_when_pasted(folder, new_daemon, monkeypatch):
    printed = run_fsctl("certificate", "init", folder, "--names", "localhost").stdout
    _, for_daemon, for_client = printed.split("\n\n")
    for_client += run_fsctl("certificate", "issue", folder, "cy").stdout.split("\n\n")[1]
    (folder / "daemon.conf").write_text(for_daemon.replace("0.0.0.0:7440", "127.0.0.1:0"))
    port = port_of(new_daemon().start("--config", folder / "daemon.conf"), "tls")
    (folder / "client.conf").write_text(for_client.replace(":7440", f":{port}"))
    monkeypatch.setenv("FAIRSHARED_CLIENT_CONFIG", str(folder / "client.conf"))
    assert run_fsctl("whoami").stdout == "cy, known by certificate: ordinary user\n"

    context = ssl.create_default_context(cafile=folder / "ca.crt")
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    plain = socket.create_connection(("127.0.0.1", port), PATIENCE)
    with context.wrap_socket(plain, server_hostname="localhost") as stream:
        assert stream.getpeercert()["subjectAltName"] == (("DNS", "localhost"),)


@pytest.mark.usefixtures("authority")  # which needs the openssl program too
def test_each_certificate_is_good_for_its_own_purpose_only(folder):
    run_fsctl("certificate", "init", folder)
    run_fsctl("certificate", "issue", folder, "Zoë O'Neil")
    for name in ("localhost", socket.gethostname()):
        assert verify(folder, "daemon", "sslserver", "-verify_hostname", name)
    for address in ("127.0.0.1", "::1"):
        assert verify(folder, "daemon", "sslserver", "-verify_ip", address)
    assert verify(folder, "client-Zoë O'Neil", "sslclient")
    assert not verify(folder, "client-Zoë O'Neil", "sslserver")
    assert not verify(folder, "daemon", "sslclient")


def test_keys_are_private_and_no_file_is_replaced(folder):
    run_fsctl("certificate", "init", folder, umask=0)
    run_fsctl("certificate", "issue", folder, "cy", umask=0)
    assert [stat.S_IMODE(key.stat().st_mode) for key in folder.glob("*.key")] == [0o600] * 3
    (folder / "client-cy.crt").unlink()
    before = contents(folder)
    assert "daemon.crt exists" in run_fsctl("certificate", "init", folder, status=1).stderr
    assert "cy.key exists" in run_fsctl("certificate", "issue", folder, "cy", status=1).stderr
    assert contents(folder) == before


def test_renewing_keeps_the_authority_and_ends_with_it(folder):
    first = json.loads(run_fsctl("--json", "certificate", "init", folder).stdout)
    before = contents(folder)
    for path in folder.glob("daemon.*"):
        path.unlink()
    line = ["--json", "certificate", "init", folder, "--lifetime", "9000d"]
    second = json.loads(run_fsctl(*line).stdout)
    assert second["certificate"] == str(folder / "daemon.crt")
    assert {name for name, now in contents(folder).items() if now == before[name]} == {
        "ca.crt",
        "ca.key",
    }
    assert round((int(second["expiry_time"]) - int(first["expiry_time"])) / 86400) == 3650 - 365


@pytest.mark.parametrize(
    "line, status, words",
    [
        ("init tls --names host:7440", 2, "without ports"),
        ("init tls --names *.example.org", 2, "or wildcards"),
        ("init tls --lifetime 0", 2, "a second or more"),
        ("init missing/tls", 1, "No such file"),
        ("issue tls cy", 1, "give that of fsctl certificate init"),
        ("issue . cy", 1, r"cannot read \./ca\.crt"),
        ("issue . ../cy", 2, "without /"),
        (f"issue . {'x' * 65}", 2, "up to 64 bytes"),
    ],
)
def test_a_wrong_order_leaves_nothing_behind(tmp_path, line, status, words):
    result = run_fsctl("certificate", *line.split(), status=status, cwd=tmp_path)
    assert re.search(words, result.stderr)
    assert not list(tmp_path.iterdir())
