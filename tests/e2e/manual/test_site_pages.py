"""The pages on running one daemon are followed."""

from manual.host import Host
from manual.pages import bodies_of
from manual.walk import follow
from support.rpc_site import query


def test_an_allocation_year(new_daemon):
    with follow("docs/allocation-year.md", Host(new_daemon())) as walk:
        walk.until("Starting in mid-year")
        walk.host = Host(new_daemon())


def test_limits(host):
    host.daemon.fsctl("class add debug")
    host.daemon.fsctl("job submit 101 --project physics --user ada --cores 1")
    with follow("docs/limits.md", host):
        pass


def test_nodes(host):
    with follow("docs/nodes.md", host):
        pass


def test_least_lost_value(host):
    host.daemon.fsctl("project add weather")
    host.daemon.fsctl("user add ada --project weather")
    with follow("docs/llv.md", host):
        pass


def test_access(host):
    with follow("docs/access.md", host):
        pass


def test_the_tree_in_csv_is_taken(daemon):
    (tree,) = bodies_of("docs/import.md", "csv")
    daemon.fsctl("import tree -", input=tree)
    assert tree.splitlines()[:3] == daemon.fsctl("export tree").stdout.splitlines()[:3]


def test_the_database(bare_host):
    daemon = bare_host.start_daemon(clock="2025-03-01").add_small_site()
    daemon.fsctl("job submit 1 --project physics --user ada --cores 5")
    for line in ("job start 1", "clock advance 13h", "job finish 1", "clock set 2026-07-01"):
        daemon.fsctl(line)
    bare_host.allow("sqlite3")
    with follow("docs/database.md", bare_host) as walk:
        walk.until("Verify")
        daemon.stop()
        query(daemon, "UPDATE accounts SET usage = 7 WHERE usage > 0 AND node = 1")
        bare_host.start_daemon()
        bare_host.status = 1
        walk.section("Verify")
        bare_host.status = 0
    assert daemon.json("history")["jobs"] == []
