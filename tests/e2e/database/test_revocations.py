"""Tokens and roles that were revoked stay so when a backup is restored."""

import pytest

from database.tools import read, restore

ROLES = ["reader ada", "resource-manager slurm --cluster default", "closer cron"]


@pytest.fixture
def backup(site, tmp_path):
    """After it, ada's token and the first two roles are revoked."""
    return back_up_and_revoke(site.daemon, tmp_path / "backup.db")


def back_up_and_revoke(daemon, path):
    for name in ("ada", "bo"):
        daemon.token_file(name)
    for role in ROLES:
        daemon.fsctl(f"role grant {role}")
    daemon.fsctl("backup", path)
    daemon.fsctl("token revoke 1")
    for role in ROLES[:2]:
        daemon.fsctl(f"role revoke {role}")
    return path


def access_in(database):
    tokens = read(database, "SELECT name FROM tokens WHERE revocation_time IS NULL")
    roles = read(database, "SELECT name FROM role_grants")
    return sorted(name for (name,) in tokens + roles)


def test_they_stay_revoked_after_a_crash(site, backup):
    daemon = site.daemon
    daemon.kill()
    output = restore(backup, daemon.database)
    assert "1 of its tokens, and 2 of its roles" in output and "Warning" not in output
    daemon.start()
    assert access_in(daemon.database) == ["bo", "cron"]


def test_they_stay_revoked_through_a_restore_of_an_earlier_backup(site, tmp_path):
    daemon = site.daemon
    daemon.fsctl("backup", tmp_path / "earlier.db")
    later = back_up_and_revoke(daemon, tmp_path / "later.db")
    daemon.stop()
    restore(tmp_path / "earlier.db", daemon.database)
    restore(later, daemon.database)
    assert access_in(daemon.database) == ["bo", "cron"]


def test_they_stay_revoked_when_the_database_was_deleted_beneath_the_daemon(site, backup):
    site.daemon.database.unlink()
    assert not site.GetHealth().ready
    site.daemon.stop()
    restore(backup, site.daemon.database)
    assert access_in(site.daemon.database) == ["bo", "cron"]


def test_another_database_counts_only_for_what_it_has_revoked(backup, new_daemon):
    other = new_daemon().start()
    other.fsctl(f"role grant {ROLES[1]}")
    other.fsctl(f"role revoke {ROLES[1]}")
    other.stop()
    assert "may be in force again" in restore(backup, other.database)
    assert access_in(other.database) == ["ada", "ada", "bo", "cron"]


def test_a_database_that_cannot_be_read_is_named(site, backup):
    site.daemon.stop()
    site.daemon.database.write_bytes(b"ruined" * 1000)
    assert "site.db cannot be read" in restore(backup, site.daemon.database)


def test_a_member_that_leaves_its_group_keeps_them_revoked(group, tmp_path):
    leader = group["a"]
    backup = back_up_and_revoke(leader, tmp_path / "backup.db")
    leader.stop()
    restore(backup, leader.database)
    assert not leader.try_to_start("--leave-group")
    assert leader.process.returncode == 0
    leader.process = None
    assert access_in(leader.database) == ["bo", "cron"]
