"""The time zones in the database, and how they follow the host's zone files."""

import pytest

from promises.tools import databases
from promises.tools.records import RELEASES_FOLDER
from support.allocation_year import (
    DAY,
    HOUR,
    YEAR,
    add_project,
    assert_statements_match_balances,
    balances,
    by_project,
    close_months,
    configure,
    enter,
    month_start,
    run_job,
    start_job,
    use,
)
from support.daemon import START
from support.rpc_site import MAXIMUM, event, open_database, query, setting
from support.zones import ZONE, ZoneFiles, hours_by_day

UPDATED = f"the time zone {ZONE} has changed"


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Ask for this before the daemon."""
    files = ZoneFiles(tmp_path / "zones", hours=2)
    monkeypatch.setenv("TZDIR", str(files.directory))
    return files


@pytest.fixture
def town(files, centre):
    """It is 02:00 on 1 July, and physics has an award."""
    configure(centre, {"allocation.time_zone": ZONE})
    add_project(centre, "physics", 100_000)
    return centre


def offsets(site):
    rows = query(site.daemon, "SELECT from_time, utc_offset FROM zone_offsets ORDER BY 1")
    return [(max(time - START, 0) / HOUR, offset / HOUR) for time, offset in rows]


@pytest.mark.parametrize("take_in", ["reload", "restart"])
def test_a_changed_file_moves_only_the_days_to_come(files, town, take_in):
    start_job(town, "long", "physics")
    run_job(town, "short", "physics", 34)
    files.write(-3)
    assert offsets(town) == [(0, 2)]
    getattr(town, take_in)()
    assert town.daemon.log().count(UPDATED) == 1
    assert offsets(town) == [(0, 2), ((34 * HOUR + 1) / HOUR, -3)]

    town.advance(48 * HOUR)
    # The clocks went back by five hours at noon on the second day.
    expected = [2 * 22, 29 + 12, 24, 7]
    assert hours_by_day(town, 1, 2, 3, 4) == expected
    town.report(event("finish", "long"))
    sequence = town.GetStatus().sequence
    town.reload()
    town.restart()
    assert town.GetStatus().sequence == sequence
    assert hours_by_day(town, 1, 2, 3, 4) == expected
    town.daemon.fsctl("verify")


def test_a_closed_month_is_not_entered_again(files, town):
    start_job(town, "long", "physics")
    town.SetClock(time=month_start(2) - HOUR)
    (july,) = close_months(town)
    files.write(-3)
    town.reload()
    town.SetClock(time=month_start(3) + 3 * HOUR)
    (august,) = close_months(town)
    used = [by_project(month.projects)["physics"].usage / HOUR for month in (july, august)]
    assert used == [31 * 24 - 2, 31 * 24 + 5]
    assert_statements_match_balances(town)
    town.daemon.fsctl("verify")


@pytest.mark.parametrize("hours", [1, 3])
def test_the_year_turns_by_the_new_file_and_keeps_its_awards(files, town, hours):
    enter(town, "award", "physics", 7000, year=YEAR + 1)
    files.write(hours)
    town.reload()
    turn = month_start(13) - hours * HOUR
    assert town.ListBalances().year_end_time == turn
    town.SetClock(time=turn - 1)
    use(town, "physics", 1000)
    assert town.nodes()["physics"].value < MAXIMUM
    town.advance(1)
    assert town.nodes()["physics"].value == MAXIMUM
    town.SetClock(time=month_start(14) + DAY)
    closings = close_months(town)
    assert len(closings) == 13
    assert balances(town)["physics"].balance == 7000 * HOUR
    assert by_project(closings[-1].projects)["physics"].after == 7000 * HOUR
    assert_statements_match_balances(town)
    town.daemon.fsctl("verify")


def test_a_stored_zone_outlives_its_file(files, town):
    (files.directory / ZONE).unlink()
    town.restart()
    assert f"the time zone {ZONE} stays as it is stored" in town.daemon.log()
    run_job(town, "job", "physics", 30)
    assert hours_by_day(town, 1, 2) == [22, 8]
    town.AddDomain(name="other", settings=[setting("allocation.time_zone", ZONE)])
    town.daemon.fsctl("verify")


def monthly_changes(first_year, last_year):
    months = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
    rules = [
        f"Rule Monthly {first_year} {last_year} - {month} 10 2:00 {number % 2} -\n"
        for number, month in enumerate(months, start=1)
    ]
    return "".join(rules) + f"Zone {ZONE} 2 Monthly TST\n"


def test_a_refreshed_zone_with_too_many_changes_stays_as_it_is_stored(files, centre):
    files.compile(monthly_changes(1975, 2025))
    configure(centre, {"allocation.time_zone": ZONE})
    stored = offsets(centre)
    files.compile(monthly_changes(2027, 2077))
    centre.reload()
    assert f"stays as it is stored: the time zone {ZONE} would have over" in centre.daemon.log()
    assert "rejected" not in centre.daemon.log()
    assert offsets(centre) == stored


def test_a_changed_file_is_not_audited_as_a_change_of_settings(files, town):
    records = town.ListAudit().records
    files.write(-3)
    town.reload()
    assert UPDATED in town.daemon.log()
    assert list(town.ListAudit().records) == list(records)


def test_a_zone_without_a_sound_file_is_refused(files, centre, new_daemon, run):
    (files.directory / "Cut").write_bytes((files.directory / ZONE).read_bytes()[:-3])
    for zone, phrase in [("Asia/Tokyo", "unknown time zone 'Asia/Tokyo'"), ("Cut", "is damaged")]:
        edits = [setting("Allocation.Time_Zone", zone)]
        for method, name in [("AddDomain", "other"), ("ChangeDomain", "default")]:
            assert phrase in centre.exchange(method, name=name, settings=edits).error.message
        other = new_daemon()
        assert phrase in run(other, "--set", f"allocation.time_zone={zone}", status=1).stderr
        assert not other.database.exists()
    assert offsets(centre) == []


def test_a_database_that_has_lost_its_offsets_does_not_load(town, run):
    town.daemon.stop()
    with open_database(town.daemon) as database:
        database.execute("DELETE FROM zone_offsets")
    assert f"the time zone {ZONE} has no offsets" in run(town.daemon, status=1).stderr


def test_a_migration_takes_its_offsets_from_the_files(files, new_daemon, run):
    """The first release's site has a domain in Asia/Tokyo."""
    daemon = new_daemon()
    databases.unpack(RELEASES_FOLDER / "0.1.0/site.db.gz", daemon.database)
    rows = databases.contents(daemon.database)
    options = ["--config", RELEASES_FOLDER / "0.1.0/tour/site.conf"]
    refusal = run(daemon, *options, status=1).stderr
    assert "zone file of 'Asia/Tokyo'" in refusal and "install tzdata" in refusal
    assert databases.contents(daemon.database) == rows

    files.write(9, "Asia/Tokyo")
    daemon.start(*options)
    assert query(daemon, "SELECT zone, utc_offset FROM zone_offsets") == [("Asia/Tokyo", 9 * HOUR)]
    daemon.fsctl("verify")
