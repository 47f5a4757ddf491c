import pytest

from client.tools.servers import MockServer, Proxy
from client.tools.traces import Replayer
from support.network import port_of


@pytest.fixture
def nowhere(new_daemon):
    """A path for a socket, on which nothing listens."""
    return new_daemon().socket


@pytest.fixture
def proxy(api, daemon, nowhere):
    """Stands between a client and the daemon."""
    with Proxy(api, nowhere, daemon.socket) as server:
        yield server


@pytest.fixture
def mock(api, nowhere):
    """Stands in for a daemon."""
    with MockServer(api, nowhere) as server:
        yield server


@pytest.fixture
def replayer(tmp_path):
    return Replayer(tmp_path)


@pytest.fixture
def two_nodes(site):
    """The small site, whose partition has the nodes a1 and a2 with 4 cores each."""
    site.fsctl("partition change batch --cores 0")
    site.fsctl("node add a[1-2] --partition batch --cores 4")
    return site


@pytest.fixture
def remote(new_daemon, authority, munged):
    """A daemon with a small site that also listens at `url`, and takes every kind of proof."""
    daemon = new_daemon()

    def listen(url):
        daemon.start(*authority.daemon_options(url), f"--set=munge.socket={munged.socket}")

    listen("tls://127.0.0.1:0")
    daemon.url = f"tls://127.0.0.1:{port_of(daemon, 'tls')}"
    daemon.start_again = lambda: listen(daemon.url)
    return daemon.add_small_site()
