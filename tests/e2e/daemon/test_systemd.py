"""What the daemon tells systemd, whose part the test plays."""

import os
import signal
import socket

import pytest

from support.daemon import PATIENCE
from support.paths import BUILD
from support.troubles import full_disk

pytestmark = pytest.mark.skipif(
    "SYSTEMD_FOUND:INTERNAL=1" not in (BUILD / "CMakeCache.txt").read_text(),
    reason="built without libsystemd",
)
LOADING = ["STATUS=Loading the database", "WATCHDOG_USEC=3600000000", "WATCHDOG_USEC=30000000"]


def test_start_reload_a_failed_commit_and_stop_are_told(new_daemon, connect):
    def hear(count):
        """The next messages, apart from the watchdog's."""
        messages = iter(lambda: inbox.recv(4096).decode(), None)
        news = (message for message in messages if message != "WATCHDOG=1")
        return [next(news) for _ in range(count)]

    daemon = new_daemon()
    config, address = daemon.directory / "config", str(daemon.directory / "notify")
    config.touch()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as inbox:
        inbox.bind(address)
        inbox.settimeout(PATIENCE)
        environment = os.environ | {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "30000000"}
        daemon.start("--config", config, env=environment)
        assert hear(5) == [*LOADING, "STATUS=Ready", "READY=1"]
        assert inbox.recv(4096) == b"WATCHDOG=1"

        for text, status in [("order.policy = lottery", "were rejected"), ("", "STATUS=Ready")]:
            config.write_text(text)
            daemon.process.send_signal(signal.SIGHUP)
            reloading, told, ready = hear(3)
            assert reloading.startswith("RELOADING=1\nMONOTONIC_USEC=")
            assert status in told and ready == "READY=1"

        with full_disk(daemon):
            connect(daemon).assert_refuses("AddProject", "unavailable", name="physics")
            assert hear(3) == LOADING
            assert hear(1)[0].startswith("STATUS=changes are refused")
        assert hear(1) == ["STATUS=Ready"]
        daemon.stop()
        assert hear(1) == ["STOPPING=1"]
