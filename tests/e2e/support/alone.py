"""What the fixtures give a test, for a script that runs without pytest."""

import contextlib
import tempfile
from pathlib import Path

from support.daemon import Daemon
from support.network import Authority, Callers
from support.rpc_api import Api
from support.rpc_site import Site


@contextlib.contextmanager
def networked_site(*urls):
    """Yields an administrator's connection to a new daemon, and its Callers."""
    with tempfile.TemporaryDirectory(prefix="fs-") as root:
        directory = Path(root) / "daemon"
        directory.mkdir()
        authority = Authority(directory)
        daemon = Daemon(directory).start(*authority.daemon_options(*urls))
        try:
            site = Site(Api(directory), daemon)
            yield site, Callers(site, authority)
        finally:
            daemon.stop()
