import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support", "client.tools")

from client.tools.library import Library  # noqa: E402
from support.daemon import Daemon  # noqa: E402
from support.etcd import IS_INSTALLED as HAS_ETCD, Etcd  # noqa: E402
from support.group import Group  # noqa: E402
from support.network import Authority, Munged  # noqa: E402
from support.rpc_api import Api  # noqa: E402
from support.rpc_site import Site  # noqa: E402

# The host may be a client of a real daemon.
os.environ.pop("FAIRSHARED_SOCKET", None)
os.environ.pop("FAIRSHARED_TOKEN", None)
os.environ["FAIRSHARED_CLIENT_CONFIG"] = os.devnull
# It may be a client of a real Slurm too, which an import would ask for its QOS.
os.environ["SLURM_CONF"] = os.devnull


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Slurm's tests share a cluster, and so a worker. They take the longest, and so go first."""
    items.sort(key=lambda item: item.path.parent.name != "slurm")
    for item in items:
        if item.path.parent.name == "slurm":
            item.add_marker(pytest.mark.xdist_group("slurm"))


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    if shutil.which("protoc") is None:
        pytest.skip("protoc is not installed")
    return Api(tmp_path_factory.mktemp("api"))


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    if shutil.which("openssl") is None:
        pytest.skip("openssl is not installed")
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="session")
def munged():
    if shutil.which("munge") is None:
        pytest.skip("MUNGE is not installed")
    with tempfile.TemporaryDirectory(prefix="fs-") as directory:
        started = Munged(Path(directory))
        yield started
        started.stop()


@pytest.fixture
def connect(api):
    """Opens connections to a daemon, and closes them afterward."""
    clients = []

    def open_connection(daemon):
        clients.append(Site(api, daemon))
        return clients[-1]

    yield open_connection
    for client in clients:
        client.close()


@pytest.fixture
def new_daemon():
    """Makes daemons that are yet to be started, and stops the ones left running."""
    daemons = []
    # pytest's own tmp_path can be too long for a socket's address.
    with tempfile.TemporaryDirectory(prefix="fs-") as root:

        def create():
            directory = Path(root) / str(len(daemons))
            directory.mkdir()
            daemons.append(Daemon(directory))
            return daemons[-1]

        yield create
        for daemon in daemons:
            if daemon.process is not None:
                daemon.stop()


@pytest.fixture
def daemon(new_daemon):
    """An empty daemon on a manual clock."""
    return new_daemon().start()


@pytest.fixture
def site(daemon):
    """The same, with a small site in it."""
    return daemon.add_small_site()


@pytest.fixture
def open_library():
    """Opens handles of the shared library, and checks that they close cleanly."""
    handles = []

    def create(socket_path, **options):
        handles.append(Library(socket_path, **options))
        return handles[-1]

    yield create
    for handle in handles:
        handle.close()


@pytest.fixture(scope="module")
def shared_etcd():
    """It ends with the module, since its heartbeats take processor time from other tests."""
    if not HAS_ETCD:
        pytest.skip("etcd is not installed")
    with Etcd(3) as cluster:
        yield cluster


@pytest.fixture
def etcd(shared_etcd):
    """Three members, which are given back running."""
    yield shared_etcd
    shared_etcd.start()
    # The next leader would warn of keys that are not its group's.
    shared_etcd.run("del", "--prefix", "/")


@pytest.fixture
def new_etcd():
    """Makes clusters that a test may spoil."""
    if not HAS_ETCD:
        pytest.skip("etcd is not installed")
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(Etcd(*arguments, **options))


@pytest.fixture
def new_group(api, new_daemon):
    """Makes groups whose members are yet to be started. Ask for etcd first, so that it stays."""
    groups = []

    def create(cluster, *settings, **options):
        groups.append(Group(api, new_daemon, cluster, *settings, **options))
        return groups[-1]

    yield create
    for group in groups:
        for name, member in group.members.items():
            print(f"The log of {name} ends:\n{member.log()[-4000:]}")
        group.close()


@pytest.fixture
def group(etcd, new_group):
    """The leader a and the standby b, with the small site."""
    group = new_group(etcd).create("a", "b")
    group["a"].add_small_site()
    return group
