"""fsctl replay --forecasts, on traces whose forecasts are worked out by hand."""

import signal

import pytest

from client.tools.traces import BACKFILL, BACKFILL_SCHEDULE, trace_text

WEEKS_LATER = 2_000_000


def forecasts(replayer, trace, *options):
    return replayer.summary(trace, "--forecasts", *options)["forecasts"]


def habit(run_time):
    """User 1 has run 16 jobs for 100 s of 1,000. Job 18 waits for the next, which has just begun."""
    past = [(number, 200 * number, 100, 4, 1000, 1, 1) for number in range(1, 17)]
    running = (17, WEEKS_LATER, run_time, 4, 1000, 1, 1)
    return trace_text(*past, running, (18, WEEKS_LATER + 10, 5, 4, 60, 2, 2))


def test_the_forecast_learns_what_limits_do_not_tell(replayer):
    figures = forecasts(replayer, habit(100))["all"]
    assert (figures["waited"], figures["median_wait"]) == (1, 90)
    assert figures["forecast"]["median_error"] == 0
    assert figures["by_limits"]["median_error"] == 900
    assert figures["range"]["within"] == 1


@pytest.mark.parametrize("run_time", [11, 400, 1000])
def test_the_forecast_does_not_see_a_run_time_to_come(replayer, run_time):
    figures = forecasts(replayer, habit(run_time))["all"]
    assert figures["forecast"]["median_error"] == abs(run_time - 100)
    assert figures["by_limits"]["median_error"] == 1000 - run_time


def test_figures_are_over_the_jobs_that_waited(replayer):
    """None has ended when they come: jobs 2, 3 and 4 are expected at 100, 200 and 300.

    They start at 100, 195 and 245. A range is from the wait over 1.1 to the wait times 1.1.
    """
    runs = [100, 95, 50, 1]
    trace = trace_text(*((number, 0, run, 4, 100) for number, run in enumerate(runs, 1)))
    found = forecasts(replayer, trace)
    errors = {"median_error": 5, "mean_error": 20, "error_90th_percentile": 55, "beyond_horizon": 0}
    assert found["all"] == {
        "waited": 3,
        "median_wait": 195,
        "forecast": errors,
        "by_limits": errors,
        "range": {"before": 1, "within": 2, "after": 0, "median_width": 220 - 182},
    }
    assert (found["interval"], found["sampled"]) == (1, 4)
    assert (found["first_half"]["waited"], found["second_half"]["waited"]) == (1, 2)


def test_a_job_beyond_the_horizon_is_counted_and_named(replayer):
    year = 365 * 86400
    trace = trace_text((1, 0, 100, 4, 11 * year), (2, 0, 100, 4, 100))
    figures = forecasts(replayer, trace)["all"]["forecast"]
    assert (figures["beyond_horizon"], figures["median_error"]) == (1, year - 100)
    assert "1 forecast and 1 estimate did not reach" in replayer.run(trace, "--forecasts").stdout


def test_a_sample_is_even_and_says_that_it_is_one(replayer):
    trace = trace_text(*((number, 0, 100, 4, 100) for number in range(1, 11)))
    found = forecasts(replayer, trace, "--sample=4")
    assert (found["interval"], found["sampled"]) == (3, 4)
    assert (found["all"]["waited"], found["all"]["median_wait"]) == (3, 600)
    printed = replayer.run(trace, "--forecasts", "--sample=4").stdout
    assert "for a sample of 4 jobs: one in 3" in printed


def test_the_text_has_a_row_for_the_jobs_that_waited(replayer):
    printed = replayer.run(habit(100), "--forecasts").stdout
    assert "for every job" in printed and "first half" not in printed
    row = next(line.split() for line in printed.splitlines() if line.startswith("all "))
    assert row[:6] == ["all", "1", "1m30s", "0s", "15m", "100.0%"]


def test_a_trace_in_which_no_job_waits(replayer):
    trace = trace_text((1, 0, 100, 4, 100))
    assert "None of them waited." in replayer.run(trace, "--forecasts").stdout
    assert forecasts(replayer, trace)["all"]["waited"] == 0


def test_forecasts_change_nothing_else(replayer):
    assert replayer.schedule(BACKFILL, "--forecasts") == BACKFILL_SCHEDULE
    with_forecasts = replayer.summary(BACKFILL, "--forecasts")
    del with_forecasts["forecasts"]
    assert with_forecasts == replayer.summary(BACKFILL)


@pytest.mark.parametrize(
    "options, message",
    [
        (["--sample=5"], "--sample needs --forecasts"),
        (["--forecasts", "--sample=0"], "--sample: give 1 or more jobs"),
        (["--forecasts", "--through-daemon"], "leave out --through-daemon"),
    ],
)
def test_options_that_make_no_sense_are_refused(replayer, options, message):
    result = replayer.run(BACKFILL, *options, status=2)
    assert result.stdout == ""
    assert message in result.stderr


def test_the_caller_may_ignore_sigchld(replayer):
    def ignore_children():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    replayer.run(habit(100), "--forecasts", preexec_fn=ignore_children)
    replayer.run(habit(100), "--through-daemon", preexec_fn=ignore_children)
