"""A member keeps the databases that it replaces by snapshots."""

from database.tools import read
from support.daemon import wait_until
from support.rpc_site import query


def test_the_latest_three_are_kept(group):
    standby = group["b"]
    for number in range(1, 5):
        group.await_equal_contents()
        # The same change then gives another result on the standby, which needs a snapshot.
        query(standby, f"INSERT INTO role_grants VALUES ('only-b-{number}', 'reader', '')")
        query(standby, f"INSERT INTO role_grants VALUES ('user-{number}', 'reader', '')")
        standby.stop()
        group.start("b")
        group.fsctl(f"role grant reader user-{number}")
        wait_until(lambda: standby.log().count("has a snapshot") > number)
    kept = sorted(standby.directory.glob("site.db.before-snapshot-*"))
    assert [path.name[-1] for path in kept] == ["2", "3", "4"]
    for path in kept:
        own = read(path, "SELECT name FROM role_grants WHERE name LIKE 'only-b-%'")
        assert own == [(f"only-b-{path.name[-1]}",)]
