import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support.daemon import Daemon  # noqa: E402
from support.rpc_api import Api  # noqa: E402


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    if shutil.which("protoc") is None:
        pytest.skip("protoc is not installed")
    return Api(tmp_path_factory.mktemp("api"))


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
