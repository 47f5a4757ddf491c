"""A member that may have missed a revocation."""

import pytest

from support.daemon import wait_until
from support.group import SHORT_LEASE
from support.rpc_site import query

DOUBT = "cannot tell whether your token or role still holds"


def create(etcd, new_group, *settings):
    """Gives a group whose standby b honours an administrator's token, and the option for that."""
    group = new_group(etcd, SHORT_LEASE, *settings, has_cables=True).create("a", "b")
    group["a"].add_small_site()
    token = f"--token-file {group['a'].token_file('ops', 'administrator')}"
    group.await_equal_contents()
    group["b"].fsctl(f"{token} audit")
    return group, token


def test_a_member_that_knows_it_is_behind_takes_no_token(etcd, new_group):
    group, token = create(etcd, new_group)
    group["b"].stop()
    group["a"].fsctl("token revoke 1")
    query(group["b"], "UPDATE journal_mark SET group_id = group_id + 1")
    group.start("b")
    assert "not this group's" in group.await_state("b", "unfit")
    for command in ("shares", "audit", "group create b --replace"):
        assert DOUBT in group["b"].fsctl(f"{token} {command}", status=1).stderr
    assert "physics" in group["b"].fsctl("shares").stdout


@pytest.mark.parametrize("has_privacy", [False, True])
def test_a_member_that_is_cut_off_shows_only_what_is_public(etcd, new_group, has_privacy, tmp_path):
    group, token = create(etcd, new_group, f"access.privacy = {str(has_privacy).lower()}")
    cut_off = group["b"]
    cut_off.cable.is_cut = True
    group["a"].fsctl("token revoke 1")
    wait_until(lambda: "cannot reach a quorum" in group.await_state("b", "cut_off"))
    for command in ("audit", f"backup {tmp_path}/copy"):
        assert DOUBT in cut_off.fsctl(f"{token} {command}", status=1).stderr
    shares = cut_off.fsctl(f"{token} shares", status=int(has_privacy))
    assert ("physics" in shares.stdout) != has_privacy
    for command in ("status", "metrics", "group list"):
        cut_off.fsctl(f"{token} {command}")
    cut_off.fsctl("audit")
