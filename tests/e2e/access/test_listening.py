"""Where the daemon listens, and that its host's settings stay out of the database."""

import os
import subprocess
from pathlib import Path

import pytest

from support.daemon import PATIENCE
from support.network import port_of
from support.rpc_site import query


def tcp_sockets(daemon):
    process = Path(f"/proc/{daemon.process.pid}")
    own = {os.readlink(link) for link in (process / "fd").iterdir()}
    tables = [table for table in (process / "net/tcp", process / "net/tcp6") if table.exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return [row for row in rows if f"socket:[{row[9]}]" in own]


def test_nothing_listens_on_the_network_until_configured(daemon, site):
    assert (len(tcp_sockets(daemon)), len(tcp_sockets(site.daemon))) == (0, 3)
    schemes = "tls", "https", "http"
    urls = [f"{it}://127.0.0.1:{port_of(site.daemon, it)}" for it in schemes]
    assert site.GetStatus().urls == urls
    assert site.setting("network.listen") == ",".join(f"{it}://127.0.0.1:0" for it in schemes)
    assert query(site.daemon, "SELECT * FROM settings") == []


def refusal(daemon, *options):
    result = subprocess.run(
        daemon.command(*options), capture_output=True, text=True, timeout=PATIENCE
    )
    assert result.returncode == 1 and "Sanitizer" not in result.stderr
    return result.stderr


@pytest.mark.parametrize(
    "setting, phrase",
    [
        ("network.listen=http://0.0.0.0:80", "loopback only"),
        ("network.listen=http://[::]:80", "loopback only"),
        ("network.listen=tcp://127.0.0.1:80", "write tls://"),
        ("network.listen=tls://localhost:80", "numeric address"),
        ("network.listen=tls://127.0.0.1:65536", "port"),
        ("network.listen=tls://127.0.0.1:0", "needs both tls.certificate and tls.key"),
        ("network.listen=" + "tls://127.0.0.1:1," * 9, "at most 8"),
        ("tls.key=relative.key", "path from /"),
        ("connections.total=0", "at least 1"),
        ("connections.idle_time=0", "at least a second"),
    ],
)
def test_a_bad_setting_is_refused_by_the_check(new_daemon, setting, phrase):
    assert phrase in refusal(new_daemon(), "--check-config", "--set", setting)


@pytest.mark.parametrize("key", ["tls.certificate", "tls.key", "tls.client_ca"])
def test_a_file_that_will_not_do_is_named(new_daemon, authority, key):
    options = [*authority.daemon_options("tls://127.0.0.1:0"), "--check-config", "--set"]
    daemon = new_daemon()
    missing = refusal(daemon, *options, f"{key}={daemon.directory}/absent")
    assert key in missing and "No such file" in missing
    assert f"{key}: cannot use {__file__}" in refusal(daemon, *options, f"{key}={__file__}")


def test_a_port_that_is_taken_is_named(new_daemon, site, authority):
    url = site.GetStatus().urls[0]
    second = new_daemon()
    assert f"{url}: Address already in use" in refusal(second, *authority.daemon_options(url))
    assert not second.socket.exists()


def test_a_reload_does_not_pretend_to_move_the_ports(new_daemon, connect, tmp_path):
    config = tmp_path / "config"
    config.touch()
    site = connect(new_daemon().start("--config", config))
    config.write_text("network.listen = http://127.0.0.1:0")
    site.reload()
    assert "restart the daemon" in site.GetStatus().warnings[0]
    assert site.setting("network.listen") == "off"
