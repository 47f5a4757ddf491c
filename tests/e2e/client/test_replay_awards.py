"""Replays with a site file: its tree and rates, its awards, and the months that are closed."""

import random
from datetime import date

import pytest

from client.tools.terminal import table_cells
from client.tools.traces import BACKFILL, BACKFILL_SCHEDULE, trace_text
from support.daemon import run_fsctl

HOUR = 3600
DAY = 24 * HOUR
YEAR = 365 * DAY
BLOCK = "--set=allocation.when_exhausted=block"
RESERVE = "--set=jeopardy.reserve=360"

MODES = {"in_process": [], "daemon": ["--through-daemon"]}
in_both_modes = pytest.mark.parametrize("mode", MODES.values(), ids=MODES)


@pytest.fixture
def site(tmp_path):
    """Writes a site file from its lines, and returns the option that names it."""

    def write(*lines):
        (tmp_path / "site.csv").write_text("\n".join(lines) + "\n")
        return f"--site={tmp_path / 'site.csv'}"

    return write


def end_of_month(number):
    """In seconds from the first submission, which is on 1 July 2025."""
    years, month = divmod(6 + number, 12)
    return (date(2025 + years, month + 1, 1) - date(2025, 7, 1)).days * DAY


def job(group, submit, seconds, cores=1):
    return (group, submit, seconds, cores, seconds, group, group)


def column(month, field):
    return [project[field] for project in month["projects"]]


# The worked example of the monthly rule: one group is idle, one fast, one brisk and one steady.
EXAMPLE_SITE = ["project,award", "group1,1200", "group2,2400", "group3,1200", "group4,1200"]
EXAMPLE_HOURS = [
    [0, 300, 150, 100],
    [0, 300, 150, 100],
    [0, 300, 150, 100],
    [0, 100, 50, 100],
    [50, 400, 0, 100],
]
THIRD = HOUR // 3
EXAMPLE_BALANCES = [
    [1200 * HOUR, 2160 * HOUR, 1080 * HOUR, 1100 * HOUR],
    [1200 * HOUR, 1920 * HOUR, 960 * HOUR, 1000 * HOUR],
    [1100 * HOUR, 1746 * HOUR + 2 * THIRD, 873 * HOUR + THIRD, 900 * HOUR],
    [1000 * HOUR, 1646 * HOUR + 2 * THIRD, 823 * HOUR + THIRD, 800 * HOUR],
    [900 * HOUR, 1486 * HOUR + 2 * THIRD, 823 * HOUR + THIRD, 700 * HOUR],
]
EXAMPLE_OUTCOMES = [".RR.", ".RR.", "PRR.", "P...", "PR.."]
OUTCOMES = {".": "unchanged", "R": "rewarded", "P": "penalized"}


def example_trace(origin=0):
    """Its last job is in the sixth month, so that five are closed."""
    jobs = [
        job(group, origin + end_of_month(month), hours * HOUR)
        for month, usage in enumerate(EXAMPLE_HOURS)
        for group, hours in enumerate(usage, 1)
        if hours > 0
    ]
    return trace_text(*jobs, job(4, origin + end_of_month(5) + DAY, 1))


@in_both_modes
@pytest.mark.parametrize("origin", [0, 1_272_639_895], ids=["from_zero", "epoch_seconds"])
def test_the_worked_example_to_the_core_second(replayer, site, mode, origin):
    summary = replayer.summary(example_trace(origin), site(*EXAMPLE_SITE), RESERVE, *mode)
    months = summary["months"]
    assert [month["month"] for month in months] == [f"2025-{m:02}" for m in range(7, 12)]
    assert [month["pool"] / HOUR for month in months] == [90, 90, 190, 190, 240]
    assert [month["carried"] / HOUR for month in months] == [0, 0, 0, 190, 0]
    assert [column(month, "after") for month in months] == EXAMPLE_BALANCES
    previous = [1200 * HOUR, 2400 * HOUR, 1200 * HOUR, 1200 * HOUR]
    for month, hours, letters in zip(months, EXAMPLE_HOURS, EXAMPLE_OUTCOMES):
        assert column(month, "project") == ["group1", "group2", "group3", "group4"]
        assert column(month, "outcome") == [OUTCOMES[letter] for letter in letters]
        assert column(month, "before") == [had - h * HOUR for had, h in zip(previous, hours)]
        previous = column(month, "after")


def test_the_closings_for_people(replayer, site):
    output = replayer.run(example_trace(), site(*EXAMPLE_SITE), RESERVE).stdout
    months, projects = output.split("Closings of the allocation year 2025\n\n")[1].split("\n\n")[:2]
    assert table_cells(months + "\n")[3:] == [
        ["2025-09", "550.00", "190.00", "0.00", "1", "2"],
        ["2025-10", "250.00", "190.00", "190.00", "1", "0"],
        ["2025-11", "550.00", "240.00", "0.00", "1", "1"],
    ]
    assert table_cells(projects + "\n")[:3] == [
        ["PROJECT", "MONTHS", "AWARD", "USED", "PENALTIES", "REWARDS", "LEFT"],
        ["group1", "..PPP", "1,200.00", "50.00", "250.00", "0.00", "900.00"],
        ["group2", "RRR.R", "2,400.00", "1,400.00", "0.00", "486.67", "1,486.67"],
    ]


def test_each_year_has_its_own_tables(replayer, site):
    trace = trace_text(job(1, 0, HOUR), job(1, end_of_month(13), HOUR))
    output = replayer.run(trace, site("project,award", "group1,1200")).stdout
    first, second = (year.splitlines() for year in output.split("allocation year ")[1:])
    assert (first[0], second[0]) == ("2025", "2026")
    expired = ["group1", "..PPPPPPPPPE", "1,200.00", "1.00", "899.00", "0.00", "300.00"]
    assert expired in [line.split() for line in first]
    renewed = ["group1", ".", "1,200.00", "0.00", "0.00", "0.00", "1,200.00"]
    assert renewed in [line.split() for line in second]


def test_a_month_that_has_not_ended_stays_open(replayer, site):
    awards = site("project,award", "group1,1200")
    trace = trace_text(job(1, 0, end_of_month(1) - 1))
    assert replayer.summary(trace, awards)["months"] == []
    assert "No month was closed" in replayer.run(trace, awards).stdout
    assert len(replayer.summary(trace_text(job(1, 0, end_of_month(1))), awards)["months"]) == 1


@in_both_modes
def test_a_running_job_is_split_at_the_sites_midnights(replayer, site, mode):
    """Zurich's October has 31 days and an hour."""
    calendar = ["--set=allocation.year_start=10", "--set=allocation.time_zone=Europe/Zurich"]
    trace = trace_text(job(1, 0, 70 * DAY))
    months = replayer.summary(trace, site("project,award", "group1,9k"), *calendar, *mode)["months"]
    assert [(month["month"], column(month, "usage")) for month in months] == [
        ("2025-10", [31 * DAY + HOUR]),
        ("2025-11", [30 * DAY]),
    ]


@in_both_modes
def test_blocked_jobs_wait_for_the_next_years_award(replayer, site, mode):
    """Each job uses up a year's award, and nothing else happens while the others wait."""
    trace = trace_text(*[job(1, 500, HOUR, cores=4)] * 3)
    options = [site("project,award", "group1,4"), *mode]
    assert replayer.starts(trace, BLOCK, *options) == [500, 500 + YEAR, 500 + 2 * YEAR]
    assert len(replayer.summary(trace, BLOCK, *options)["months"]) == 24
    assert replayer.starts(trace, *options) == [500, 500 + HOUR, 500 + 2 * HOUR]


@in_both_modes
def test_a_reward_unblocks_a_job_at_the_months_end(replayer, site, mode):
    trace = trace_text(job(1, 0, HOUR), job(1, DAY, HOUR))
    starts = replayer.starts(trace, site("project,award", "group1,1"), BLOCK, RESERVE, *mode)
    assert starts == [0, end_of_month(1)]


def test_a_replay_gives_up_after_a_century(replayer, site):
    trace = trace_text(*[job(1, 0, HOUR, cores=4)] * 103)
    result = replayer.run(trace, site("project,award", "group1,4"), BLOCK, status=1)
    assert "3 of the jobs had not ended after 100 years" in result.stderr


@in_both_modes
@pytest.mark.parametrize(
    "lines, is_recovered",
    [
        (["project,recovery rate", "group1,4"], True),
        (["project,recovery rate", "group1,3.99"], False),
        (["project,award", "group1,35040"], True),
        (["project,award", "group1,35039"], False),
        (["project,parent,award", "physics,,35040", "group1,physics,"], True),
        (["project,parent,award", "physics,,35039", "group1,physics,"], False),
        (["project,shares", "group1,1"], False),
        (["project,shares", "group3,1"], True),
    ],
)
def test_the_file_replaces_the_traces_rate(replayer, site, mode, lines, is_recovered):
    """Job 2 goes before job 3 if group 1 has recovered 400 in 100 s, as the trace's rate would.

    A rate of 4 delivers 35,040 core-hours in a year.
    """
    trace = trace_text(job(1, 0, 100, 4), job(1, 10, 10, 4), job(2, 20, 10, 4))
    starts = replayer.starts(trace, site(*lines), *mode)
    assert starts == ([0, 100, 110] if is_recovered else [0, 110, 100])


@in_both_modes
def test_an_award_covers_the_projects_beneath_it(replayer, site, mode):
    """Group 3 is only a parent. User 2 is a member already, and carol runs nothing."""
    awards = site(
        "project,parent,award,members",
        "group1,physics,,carol",
        "group2,physics,,user2",
        "physics,group3,100,",
    )
    trace = trace_text(job(1, 0, 10), job(2, 0, 200), job(3, 0, 3000), job(4, 40 * DAY, 1))
    (month,) = replayer.summary(trace, awards, *mode)["months"]
    assert (column(month, "project"), column(month, "usage")) == (["physics"], [210])


@pytest.mark.parametrize("when_exhausted", ["last", "block"])
def test_both_modes_agree_on_a_crowded_year(replayer, site, when_exhausted):
    dice = random.Random(3)
    jobs = [
        job(dice.randint(1, 5), dice.randrange(YEAR), dice.randint(1, 9 * DAY), dice.randint(1, 4))
        for _ in range(150)
    ]
    trace = trace_text(*jobs)
    awards = site("project,award", "group1,2k", "group2,5k", "group3,9k", "group4,30k")
    options = [awards, f"--set=allocation.when_exhausted={when_exhausted}"]
    summary = replayer.summary(trace, *options)
    outcomes = {outcome for month in summary["months"] for outcome in column(month, "outcome")}
    assert outcomes == {"unchanged", "penalized", "rewarded", "expired"}
    assert replayer.summary(trace, *options, "--through-daemon") == summary
    schedule = replayer.schedule(trace, *options)
    assert replayer.schedule(trace, *options, "--through-daemon") == schedule


def test_without_awards_no_month_is_closed(replayer, site):
    shares = site("project,shares", "group1,5")
    assert replayer.summary(example_trace(), shares)["months"] == []
    assert "month" not in replayer.run(example_trace(), shares).stdout.lower()


def test_projects_without_jobs_are_named_in_a_note(replayer, site):
    lines = ["project,parent,award", "physics,,9", "group1,physics,", "gruop2,,9", "user9,,9"]
    notes = replayer.run(BACKFILL, site(*lines)).stderr
    assert notes.endswith("no jobs beneath these projects of the site file: gruop2, user9\n")
    assert replayer.run(BACKFILL, site(*lines[:3])).stderr == ""
    assert replayer.schedule(BACKFILL, site(*lines)) == BACKFILL_SCHEDULE


@pytest.mark.parametrize(
    "lines, complaints",
    [
        (["project,award,date", "group1,9,2025-07-01"], ["line 2", "remove the date column"]),
        (["group1,1200"], ["no header"]),
        (["project,award"], ["no rows"]),
        (["project,award", "group1,9", "group1,8"], ["line 3", "another award"]),
        (["project,parent,award", "a,,9", "group1,a,9"], ["line 3", "'a'", "'group1'"]),
        (["project,parent", "a,b", "b,a"], ["line 2", "beneath itself"]),
        (["project,parent,award", "group1,grup2,9", "user3,,lots"], ["line 2", "grup2", "line 3"]),
    ],
)
def test_a_bad_site_file_is_refused(replayer, site, lines, complaints):
    result = replayer.run(BACKFILL, site(*lines), status=1)
    assert result.stdout == ""
    assert [text for text in ["site.csv", *complaints] if text not in result.stderr] == []


def test_a_missing_site_file_is_named(replayer, tmp_path):
    result = replayer.run(BACKFILL, "--site", tmp_path / "absent.csv", status=1)
    assert "absent.csv" in result.stderr and "No such" in result.stderr


def test_the_jobs_file_never_replaces_the_site_file(replayer, site, tmp_path):
    options = [site(*EXAMPLE_SITE), "--jobs-out", tmp_path / "site.csv"]
    assert "the site file itself" in replayer.run(BACKFILL, *options, status=1).stderr
    assert (tmp_path / "site.csv").read_text().splitlines() == EXAMPLE_SITE


def test_standard_input_serves_only_one_file(replayer):
    result = run_fsctl("--socket", replayer.socket, "replay", "-", "--site=-", status=2)
    assert "only one" in result.stderr


@in_both_modes
@pytest.mark.parametrize("favoured", [1, 2])
def test_users_shares_decide_within_a_project(site, tmp_path, mode, favoured):
    """Both users have used as much when their second jobs wait for the one core."""
    jobs = [(1, 0, 1), (2, 0, 2), (3, 15, 1), (4, 15, 2)]
    lines = [f"{n} {at} 0 10 1 -1 -1 1 10 -1 1 {user} 1 -1 -1 -1 -1 -1" for n, at, user in jobs]
    rows = [f"group1,user{user},{9 if user == favoured else 1}" for user in (1, 2)]
    out = tmp_path / "jobs.csv"
    options = [site("project,user,user shares", *rows), "--set=order.policy=relative", *mode]
    run_fsctl("replay", "-", "--cores=1", "--jobs-out", out, *options, input="\n".join(lines))
    starts = [int(line.split(",")[2]) for line in out.read_text().splitlines()[3:]]
    assert starts == ([20, 30] if favoured == 1 else [30, 20])
