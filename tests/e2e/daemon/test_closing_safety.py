"""A closing happens whole, once, on good information, and stays as it was."""

import shutil
from random import Random

import pytest

from faults.tools.disk import read_trace
from faults.tools.faulty_daemon import EVERY_OPERATION, Fault, faulty
from support.allocation_year import (
    DAY,
    HOUR,
    YEAR,
    add_project,
    close_months,
    configure,
    go_to_month,
    hours_left,
    hours_used,
    month_start,
    run_job,
    start_job,
    use,
)
from support.daemon import PATIENCE, wait_until
from support.rpc_site import event, open_database, query
from support.troubles import foreign_lock, full_disk

PROJECTS = 200
KILLS = 3  # besides those at its first and last write, and at its sync
LOG = "site.db-wal"


def contents(site):
    with open_database(site.daemon) as database:
        return list(database.iterdump())


def read_books(site):
    return site.ListClosings(year=YEAR), site.ListEntries(), site.ListBalances(), site.GetShares()


def fill_year(site, random):
    rows = [
        {"project": f"p{number}", "amount": random.randint(1, 10**9), "users": ["ada"]}
        for number in range(PROJECTS)
    ]
    assert site.ImportAwards(rows=rows).applied
    for row in random.sample(rows, 20):
        start_job(site, row["project"], row["project"], cores=random.randint(1, 40))
    go_to_month(site, 12)
    site.ReportEvents()


def operations_on_log(trace):
    """A letter for each: w for a write, s for a sync. The one that a kill struck is a capital."""
    records = read_trace(trace)
    return "".join(r.letter for r in records if r.file == LOG and r.letter.lower() in EVERY_OPERATION)


def test_a_kill_during_a_closing_leaves_all_or_nothing(centre, new_daemon, connect, tmp_path):
    """The daemon kills itself at a chosen write or sync of the closing's transaction."""
    random = Random(1)
    fill_year(centre, random)
    centre.daemon.stop()

    def start_copy(number):
        daemon, trace = new_daemon(), tmp_path / f"trace{number}"
        shutil.copy(centre.daemon.database, daemon.database)
        with faulty(daemon, Fault(number, file=LOG, trace=trace)) as options:
            return connect(daemon.start(clock=month_start(12), **options)), trace

    undisturbed, trace = start_copy(-1)
    before = read_books(undisturbed)
    first = len(operations_on_log(trace)) + 1
    assert len(undisturbed.RunJeopardy().months) == 11
    after = read_books(undisturbed)
    sync = operations_on_log(trace).index("ws", first) + 2

    for number in [first, *random.sample(range(first + 1, sync - 1), KILLS), sync - 1, sync]:
        site, trace = start_copy(number)
        site.send("RunJeopardy")
        site.daemon.process.wait(PATIENCE)
        assert operations_on_log(trace)[number - 1 :] == ("S" if number == sync else "W")
        site.restart(clock=month_start(12))
        assert read_books(site) == (after if number == sync else before)
        site.RunJeopardy()
        assert read_books(site) == after
        assert query(site.daemon, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize("trouble", [full_disk, foreign_lock])
def test_a_closing_that_cannot_be_stored_did_not_happen(centre, trouble):
    add_project(centre, "a", 1200)
    start_job(centre, "j", "a")
    add_project(centre, "idle", 1200)
    go_to_month(centre, 4)
    expected = close_months(centre, dry_run=True)
    before = read_books(centre)
    with trouble(centre.daemon):
        centre.assert_refuses("RunJeopardy", "unavailable", "cannot be written")
        assert read_books(centre) == before
    wait_until(lambda: "cannot be written" not in " ".join(centre.GetStatus().warnings))
    assert close_months(centre) == expected


def test_a_silent_cluster_holds_up_the_closing_until_forced(centre):
    centre.add_partition("far", 10, cluster="remote")
    add_project(centre, "a", 1200)
    go_to_month(centre, 2, -10 * HOUR)
    start_job(centre, "j", "a", cluster="remote", partition="far")
    centre.advance(DAY)
    for dry_run in (True, False):
        centre.assert_refuses("RunJeopardy", "failed_precondition", "'remote'", dry_run=dry_run)
    (july,) = centre.RunJeopardy(force=True).months
    assert july.forced and hours_used([july], "a") == [10]

    centre.report(event("finish", "j", time=month_start(2) - 6 * HOUR), cluster="remote")
    assert hours_left(centre) == {"a": 1196}
    go_to_month(centre, 3)
    (august,) = centre.RunJeopardy().months
    assert not august.forced and hours_used([august], "a") == [-6]


@pytest.mark.parametrize(
    "month, code, phrase",
    [("2026-08", "failed_precondition", "has not ended"), ("July", "invalid_argument", "July")],
)
def test_a_bad_month_closes_nothing(centre, month, code, phrase):
    add_project(centre, "a", 1200)
    go_to_month(centre, 2)
    centre.assert_refuses("RunJeopardy", code, phrase, month=month)
    centre.assert_refuses("ListClosings", "not_found", "not been closed", month="2026-07")


def test_dry_runs_change_nothing_and_tell_the_truth(centre):
    add_project(centre, "a", 1200)
    run_job(centre, "ended", "a", 5)
    start_job(centre, "running", "a")
    go_to_month(centre, 4)
    centre.ReportEvents()
    rows = [{"project": "b", "amount": 5, "users": ["bo"]}, {"project": "a", "shares": 3}]
    requests = [("RunJeopardy", {}), ("RefundUsage", {"id": "ended"})]
    for method, fields in [*requests, ("ImportAwards", {"rows": rows})]:
        before = contents(centre), centre.GetStatus(), read_books(centre)
        foretold = centre.call(method, dry_run=True, **fields)
        assert (contents(centre), centre.GetStatus(), read_books(centre)) == before
        if method == "ImportAwards":
            foretold.applied = True
        assert centre.call(method, **fields) == foretold
        assert read_books(centre) != before[-1]


def test_a_stored_closing_never_changes(centre):
    configure(centre, {"jeopardy.reserve": 40})
    for name in "ab":
        add_project(centre, name, 1200)
    use(centre, "a", 500)
    go_to_month(centre, 4)
    closings = close_months(centre)
    assert {item.key: item.value for item in closings[0].settings}["jeopardy.reserve"] == "40"

    configure(centre, {"jeopardy.reserve": 0, "jeopardy.grace_months": 0})
    for entry in centre.ListEntries().entries:
        centre.ReverseEntry(id=entry.id)
    centre.RemoveProject(name="b", recursive=True)
    centre.restart(clock=month_start(4) + DAY)
    assert close_months(centre, month="2026-08") == [closings[1]]
    assert list(centre.ListClosings().months) == closings[-1:]
    assert list(centre.ListClosings(year=YEAR).months) == closings


def test_the_calendar_is_fixed_once_there_is_a_ledger(new_daemon, connect, run, tmp_path):
    config = tmp_path / "site.conf"
    config.write_text("allocation.year_start = 4\n")
    site = connect(new_daemon().start("--config", config))
    add_project(site, "a", 1200)
    zone = [{"key": "allocation.time_zone", "value": "Asia/Tokyo"}]
    site.assert_refuses("ChangeDomain", "failed_precondition", name="default", settings=zone)
    config.write_text("")
    site.reload()
    assert "calendar is fixed" in site.GetStatus().warnings[0]
    assert site.ListBalances().year_end_time == month_start(10)
    site.daemon.stop()
    assert "allocation.year_start = 4" in run(site.daemon, "--config", config, status=1).stderr
