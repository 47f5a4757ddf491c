"""On the Unix socket, the kernel says who is calling."""

import os
import pwd
import shutil

import pytest

from support.network import grant, needs_root
from support.paths import FAIRSHARED
from support.rpc_api import word

pytestmark = needs_root

STRANGER = 54321


def test_a_user_is_known_by_name_or_else_by_number(callers):
    known = pwd.getpwnam("nobody")
    caller = callers.as_user(known.pw_uid).GetCaller()
    assert (caller.name, word(caller, "proof"), len(caller.grants)) == ("nobody", "socket", 0)
    assert callers.as_user(STRANGER).GetCaller().name == f"uid:{STRANGER}"


def test_a_role_counts_at_once_and_the_author_is_the_caller(site, callers):
    stranger = callers.as_user(STRANGER)
    stranger.assert_refuses("AddProject", "permission_denied", f"uid:{STRANGER} may not", name="a")
    grant(site, "administrator", f"uid:{STRANGER}")
    stranger.AddProject(name="optics", allocation=1)
    assert site.ListEntries().entries[0].author == f"uid:{STRANGER}"


def test_root_and_the_daemons_user_write_with_keys_of_their_own(site, callers):
    daemon = site.daemon
    daemon.stop()
    for path in (daemon.directory, *daemon.directory.glob("site.db*")):
        os.chown(path, STRANGER, STRANGER)
    daemon.directory.parent.chmod(0o755)
    # The build may be out of that user's reach.
    binary = shutil.copy(FAIRSHARED, daemon.directory)
    if os.statvfs(binary).f_flag & os.ST_NOEXEC:
        pytest.skip("programs cannot run from the temporary directory")
    daemon.start(executable=binary, user=STRANGER, group=STRANGER)
    callers.as_user(0).charge(5, key="k")
    callers.as_user(STRANGER).charge(5, key="k")
    assert callers.as_user(STRANGER + 1).account("physics") == (10, 10)
    callers.as_user(STRANGER + 1).assert_refuses("BeginSync", "permission_denied")


def test_a_key_does_not_give_away_the_reply_to_a_write(site, callers):
    site.BeginSync(key="k")
    callers.as_user(STRANGER).assert_refuses("BeginSync", "permission_denied", key="k")


def test_the_database_is_closed_to_other_users(site):
    files = list(site.daemon.directory.glob("site.db*"))
    assert [file.stat().st_mode & 0o007 for file in files] == [0, 0, 0]
