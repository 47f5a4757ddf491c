"""The peer's credentials decide what it may do."""

import os
import shutil
import socket

import pytest

from support.daemon import wait_until
from support.paths import FAIRSHARED
from support.rpc import assert_error
from support.rpc_api import word
from support.rpc_site import submit

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")

STRANGER = 54321
CONNECTIONS_MAX = 64


@pytest.fixture
def connect_as(site, connect):
    """The kernel notes who connects, so a child of that user does it for us."""
    for directory in (site.daemon.directory, site.daemon.directory.parent):
        directory.chmod(0o755)

    def open_connection(uid):
        client = connect(site.daemon)
        timeout = client.socket.gettimeout()
        client.close()
        client.socket = socket.socket(socket.AF_UNIX)
        client.socket.settimeout(timeout)
        if (child := os.fork()) == 0:
            status = 1
            try:
                os.setuid(uid)
                status = client.socket.connect_ex(str(site.daemon.socket))
            finally:
                os._exit(status)
        assert os.waitpid(child, 0)[1] == 0
        return client

    return open_connection


def test_another_user_may_not_write(api, site, connect_as):
    stranger = connect_as(STRANGER)
    before = site.GetStatus()
    for method in api.writes:
        stranger.assert_refuses(method, "permission_denied", f"user {STRANGER} may only read")
    assert site.GetStatus() == before


def test_another_user_may_read(api, site, connect_as):
    site.report(submit("a"))
    site.AddProject(name="optics", allocation=1)
    needed = {"GetJob": {"id": "a"}, "GetStatement": {"project": "optics"}}
    for method in api.reads:
        fields = needed.get(method, {})
        stranger = connect_as(STRANGER)
        assert stranger.call(method, **fields) == site.call(method, **fields)


def test_another_user_may_make_a_dry_run(site, connect_as):
    stranger = connect_as(STRANGER)
    requests = {
        "RunJeopardy": {},
        "ImportAwards": {"rows": [{"project": "optics", "amount": 1}]},
        "RefundUsage": {"since": 1, "until": 2},
    }
    for method, fields in requests.items():
        expected = site.call(method, dry_run=True, **fields)
        assert stranger.call(method, dry_run=True, **fields) == expected


def test_root_and_the_daemons_user_write_with_keys_of_their_own(site, connect, connect_as):
    daemon = site.daemon
    daemon.stop()
    for path in (daemon.directory, daemon.database):
        os.chown(path, STRANGER, STRANGER)
    # The build may be out of that user's reach.
    binary = shutil.copy(FAIRSHARED, daemon.directory)
    if os.statvfs(binary).f_flag & os.ST_NOEXEC:
        pytest.skip("programs cannot run from the temporary directory")
    daemon.start(executable=binary, user=STRANGER, group=STRANGER)
    connect(daemon).charge(5, key="k")
    connect_as(STRANGER).charge(5, key="k")
    assert connect_as(STRANGER + 1).account("physics") == (10, 10)
    connect_as(STRANGER + 1).assert_refuses("BeginSync", "permission_denied", f"user, {STRANGER}")


def test_a_key_does_not_give_away_the_reply_to_a_write(site, connect_as):
    site.BeginSync(key="k")
    connect_as(STRANGER).assert_refuses("BeginSync", "permission_denied", key="k")


def test_the_database_is_closed_to_other_users(site):
    files = list(site.daemon.directory.glob("site.db*"))
    assert [file.stat().st_mode & 0o007 for file in files] == [0, 0, 0]


def is_admitted(client):
    try:
        client.send("GetStatus")
    except ConnectionError:
        return False
    return word(client.receive().error, "code") == "unspecified"


def test_connections_per_user_are_limited(site, connect_as):
    clients = [connect_as(STRANGER) for _ in range(CONNECTIONS_MAX)]
    assert all(map(is_admitted, clients))
    assert_error(connect_as(STRANGER).receive().error, "resource_exhausted", "64 connections")
    assert is_admitted(connect_as(STRANGER + 1))
    clients[0].close()
    wait_until(lambda: is_admitted(connect_as(STRANGER)))


def test_a_half_closed_connection_counts_while_its_reply_is_unread(site, connect_as):
    site.report(*(submit(f"{number:0128}") for number in range(2000)))
    lingering = connect_as(STRANGER)
    lingering.send("ListQueue", page_size=2000)
    lingering.socket.shutdown(socket.SHUT_WR)
    wait_until(lingering.has_input)
    admitted = [is_admitted(connect_as(STRANGER)) for _ in range(CONNECTIONS_MAX)]
    assert admitted.count(True) == CONNECTIONS_MAX - 1
