"""The members of a group have one calendar, whatever zone files their hosts have."""

import pytest

from support.allocation_year import add_project, run_job
from support.daemon import wait_until
from support.rpc_site import setting
from support.zones import ZONE, ZoneFiles, hours_by_day

OTHER_ZONE = "Test/Village"


@pytest.mark.parametrize("standby_hours", [None, -7])
def test_a_standby_has_the_leaders_zones(etcd, new_group, tmp_path, standby_hours):
    leaders, standbys = ZoneFiles(tmp_path / "a", 2), ZoneFiles(tmp_path / "b", standby_hours)
    leaders.write(9, OTHER_ZONE)
    group = new_group(etcd, f"allocation.time_zone = {ZONE}")
    group.start("a", env=leaders.environment)
    group.start("b", env=standbys.environment)
    group.await_state("a", "unfit")
    group["a"].fsctl("group create a")
    group.await_standbys("a", "b")

    with group.connect("a") as site:
        site.AddDomain(name="far", settings=[setting("allocation.time_zone", OTHER_ZONE)])
        site.RemoveDomain(name="far")
        site.add_partition("batch", 8)
        add_project(site, "physics", 1000)
        run_job(site, "first", "physics", 34)
        leaders.write(-3)
        site.reload()
        run_job(site, "second", "physics", 24)
    assert {row[0] for row in group.await_equal_contents()["zone_offsets"]} == {ZONE, OTHER_ZONE}

    # Neither a standby's reload, nor its start, nor a takeover brings in its own files.
    with group.connect("b") as site:
        site.reload()
    group["b"].stop()
    wait_until(lambda: "b" not in group.seen_by("a"))
    group.start("b", env=standbys.environment)
    group.await_standbys("a", "b")
    group.fsctl("group hand-over b")
    with group.connect("b") as site:
        run_job(site, "third", "physics", 24)
        assert hours_by_day(site, 1, 2, 3, 4) == [22, 29, 24, 7]
    group["b"].fsctl("verify")
    group.await_equal_contents()
    group.assert_none_diverged()
    assert "rejected" not in group["b"].log()
