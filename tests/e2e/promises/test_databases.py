"""The databases that each release wrote open whole, and go on being used."""

import json
import shlex

import pytest

from promises.tools import databases
from promises.tools.changelog import BREAKS_FOLDER, assert_announced
from promises.tools.tour import Tour
from support.allocation_year import DAY, close_months
from support.rpc_site import event, ids, query


def views_of(release):
    """SQL for temporary views that show reshaped tables as the release had them."""
    path = BREAKS_FOLDER / f"{release.name}.sql"
    return path.read_text() if path.exists() else ""


@pytest.fixture
def answers(release):
    return json.loads((release / "answers.json").read_text())


@pytest.fixture
def tour(release, answers, api, new_daemon):
    """Of a daemon that has just opened the release's site. `written` has the rows from before."""
    tour = Tour(api, new_daemon(), release)
    databases.unpack(release / "site.db.gz", tour.daemon.database)
    tour.written = databases.contents(tour.daemon.database)
    tour.daemon.start(*tour.options, clock=answers.pop("time"))
    return tour


def test_every_table_has_rows(release, tmp_path):
    tables = []
    for name in ("site.db", "member.db"):
        databases.unpack(release / f"{name}.gz", tmp_path / name)
        tables.append(databases.contents(tmp_path / name))
    site, member = tables
    assert [name for name, (_, rows) in site.items() if not rows] == ["journal_mark"]
    assert member["journal_mark"][1]


def test_no_row_is_lost_and_all_adds_up(release, tour):
    assert databases.lost_rows(tour.written, tour.daemon.database, views_of(release)) == []
    tour.daemon.fsctl("verify")


def test_a_report_says_which_runs_its_hours_of_resources_lack(tour):
    [(last_day,)] = query(
        tour.daemon, "SELECT max(day) FROM daily_usage WHERE domain = 1 AND partition <> 0"
    )
    report = tour.daemon.fsctl("report --resources --from 2020-01").stdout
    assert f"lack the runs up to {last_day}" in " ".join(report.split())


def test_reads_are_answered_as_they_were(release, tour, answers):
    assert_announced(release, "answers", databases.differences(answers, tour.answers()))


def test_a_retry_gets_the_stored_reply_and_changes_nothing(tour, answers):
    line = next(line for line in answers if line.endswith(" stored-key"))
    before = tour.daemon.json("shares")
    assert databases.differences(answers[line], tour.output(shlex.split(line))) == []
    assert tour.daemon.json("shares") == before


def test_its_jobs_finish_and_its_month_closes(tour, connect):
    site = connect(tour.daemon)
    live = dict(query(tour.daemon, "SELECT id, state FROM jobs WHERE end_time IS NULL"))
    assert set(live.values()) == {"pending", "running", "suspended"}
    site.report(*(event("start", job) for job, state in live.items() if state == "pending"))
    site.advance(600)
    site.report(*(event("finish", job) for job in live))
    assert {site.state(job) for job in live} == {"finished"}
    assert live.keys() < set(ids(site.history())) and not site.queue()

    site.ImportHistory(is_last=True)
    site.advance(31 * DAY)
    assert {closing.month for closing in close_months(site)} == {"2026-09"}
    before = site.nodes()
    site.restart(*tour.options)
    assert site.nodes() == before
    tour.daemon.fsctl("verify")


def test_a_member_opens_its_database_and_leads_again(release, etcd, new_group):
    group = new_group(etcd)
    member = group.add("b")
    databases.unpack(release / "member.db.gz", member.database)
    written = databases.contents(member.database)
    group.start("b")
    group.await_state("b", "unfit")  # this etcd has never heard of its group
    assert databases.lost_rows(written, member.database, views_of(release)) == []
    member.fsctl("group create b")
    member.fsctl("job submit 1 --project physics --user ada --cores 1 --time 60")
    member.fsctl("verify")
