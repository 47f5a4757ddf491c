"""The dates that are worked out from the present: of starts, of running out, and of recovery."""

import pytest

from support.daemon import START

HOUR = 3600
DAY = 24 * HOUR
SEPTEMBER = START + 62 * DAY
OCTOBER = SEPTEMBER + 30 * DAY
NEXT_YEAR = START + 365 * DAY


def run(daemon, *lines):
    for line in lines:
        daemon.fsctl(line)


def words(result):
    return " ".join(result.stdout.split())


@pytest.fixture
def site(daemon):
    run(daemon, "clock set 2026-09-01")
    for project, user in (("physics", "ann"), ("biology", "bob")):
        run(daemon, f"project add {project}", f"user add {user} --project {project}")
    return daemon


def start(site, job, cores, limit):
    run(site, f"job submit {job} --project physics --user ann --cores {cores} --time {limit}")
    run(site, f"job start {job}")


@pytest.mark.parametrize("first, second", [("batch", "gpu"), ("gpu", "batch")])
def test_a_forecast_begins_with_the_starts_of_every_plan(site, first, second):
    sizes = {"batch": "--cores 128", "gpu": "--cores 8 --gpus 8"}
    for name in (first, second):
        run(site, f"partition add {name} {sizes[name]}")
        job = f"--partition {name} {sizes[name]} --time 4h"
        run(site, f"job submit {name} --project physics --user ann {job}")
    bobs = f"--project biology --user bob {job}"
    answers = [site.json(f"job submit --dry-run {bobs}")["explanation"]["job"]]
    run(site, f"job submit bob {bobs}")
    answers.append(site.json("explain bob")["explanation"]["job"])
    answers += site.json("me --user bob")["pending"]
    answers += site.json(f"queue --partition {second} --user bob")["jobs"]
    times = [(int(job["start_time"]), int(job["forecast"]["expected_time"])) for job in answers]
    assert times == [(SEPTEMBER + 4 * HOUR,) * 2] * 4
    assert "It is expected to start in 4h" in words(site.fsctl("explain bob"))


def run_out_time(site):
    (balance,) = site.json("balance")["balances"]
    assert site.json("me --user ann")["projects"][0]["balance"] == balance
    return int(balance["run_out_time"])


@pytest.fixture
def awarded(site):
    run(site, "partition add cpu --cores 30000")
    run(site, "allocation award physics --core-hours 1170000 --date 2026-07-01")
    return site


def test_running_jobs_use_the_balance_up(awarded):
    assert "Warning" in awarded.fsctl("me --user ann").stdout
    start(awarded, 1, 29375, "2d")
    assert run_out_time(awarded) == pytest.approx(SEPTEMBER + 1170000 / 29375 * HOUR, abs=1)
    for line in ("balance", "me --user ann"):
        printed = awarded.fsctl(line).stdout
        assert "2026-09-02" in printed and "Warning" not in printed
    (forecast,) = awarded.json("jeopardy forecast")["projects"]
    assert (int(forecast["expected_usage"]), forecast["expected_loss"]) == (1410000 * HOUR, "0")


def test_the_pace_takes_over_as_running_jobs_end(awarded):
    """The pace is 1,000 cores. It stands for the narrow job, once the wide one has ended."""
    run(awarded, "clock set 2026-09-11")
    run(awarded, "usage add --project physics --user ann --core-hours 240000")
    start(awarded, "wide", 9500, "50h")
    start(awarded, "narrow", 500, "100h")
    run(awarded, "job suspend narrow")
    assert run_out_time(awarded) == SEPTEMBER + 10 * DAY + (50 + 430) * HOUR
    (forecast,) = awarded.json("jeopardy forecast")["projects"]
    assert int(forecast["expected_usage"]) == 1170000 * HOUR


def test_a_balance_runs_out_later_for_an_entry_that_is_dated_ahead(awarded):
    start(awarded, 1, 1000, "200d")
    assert run_out_time(awarded) == SEPTEMBER + 1170 * HOUR
    run(awarded, "allocation supplement physics --core-hours 500000 --date 2027-01-01")
    assert run_out_time(awarded) == SEPTEMBER + 1170 * HOUR
    run(awarded, "allocation supplement physics --core-hours 30000 --date 2026-10-01")
    assert run_out_time(awarded) == SEPTEMBER + 1200 * HOUR


def recovery(site):
    """Physics is charged 307,200 core-hours, and has a job behind one of biology."""
    run(site, "partition add cpu --cores 128")
    start(site, "runs", 128, "100d")
    run(site, "job submit ann --project physics --user ann --cores 1 --time 1h")
    run(site, "job submit bob --project biology --user bob --cores 1 --time 1h")
    (lead,) = site.json("explain ann")["explanation"]["leads"]
    physics, ann = site.json("shares --project physics")["nodes"]
    assert physics["full_recovery_in"] == ann["full_recovery_in"]
    return int(lead["turn_time"]), int(lead["horizon"]), int(physics["full_recovery_in"])


def test_recovery_has_no_date_beyond_the_next_closing(site):
    run(site, "allocation award physics --core-hours 1000")
    assert recovery(site) == (0, OCTOBER, -1)
    printed = words(site.fsctl("explain ann"))
    assert "will not close the gap before rates change or values are reset in 30d" in printed
    assert site.fsctl("shares").stdout.count("over 30d") == 2


@pytest.mark.parametrize(
    "rate, award, horizon",
    [
        (1, "", NEXT_YEAR),
        (0, "", NEXT_YEAR),
        (1, "--year 2027", NEXT_YEAR),
        (None, "--date 2026-09-10", SEPTEMBER + 9 * DAY),
    ],
)
def test_nor_beyond_a_reset_or_an_entry(site, rate, award, horizon):
    run(site, "project change biology --recovery-rate 1")
    if rate is not None:
        run(site, f"project change physics --recovery-rate {rate}")
    run(site, f"allocation award physics --core-hours 1000000 {award}")
    assert recovery(site) == (0, horizon, -1)


def test_a_rate_that_is_set_holds_whatever_the_awards_of_others(site):
    run(site, "project add other --allocation 1000")
    run(site, "project change physics --recovery-rate 40")
    run(site, "project change biology --recovery-rate 1")
    assert recovery(site) == (SEPTEMBER + 320 * DAY, 0, 320 * DAY)


def test_recovery_has_no_date_beyond_a_year(site):
    run(site, "project change physics --recovery-rate 1/100")
    assert recovery(site) == (0, SEPTEMBER + 365 * DAY, -1)
    assert "will not close the gap within a year" in words(site.fsctl("explain ann"))
    assert site.fsctl("shares").stdout.count("over 365d") == 2


def test_nor_has_a_start(site):
    run(site, "partition add cpu --cores 128")
    start(site, "runs", 128, "400d")
    run(site, "job submit first --project physics --user ann --cores 128 --time 400d")
    run(site, "job submit second --project physics --user ann --cores 128 --time 1h")
    forecast = site.json("explain second")["explanation"]["job"]["forecast"]
    assert (int(forecast["expected_time"]), int(forecast["horizon"])) == (0, SEPTEMBER + 365 * DAY)
