"""Replays of small traces, whose schedules are worked out from the rules."""

import pytest

from client.tools.terminal import facts, on_terminal, table_cells
from client.tools.traces import BACKFILL, BACKFILL_SCHEDULE, trace_text

FIFO = "--set=order.policy=fifo"


@pytest.fixture(params=[[], ["--through-daemon"]], ids=["in_process", "daemon"])
def mode(request):
    return request.param


def contest(last_submit=10_000):
    """Jobs 2 and 3 both want the whole machine when job 1 ends, at 100.

    Job 4 stretches the trace, so that group 1 recovers at 440/10,000 a second: of the 400 that
    job 1 cost, it has 4 back by then.
    """
    return trace_text(
        (1, 0, 100, 4, 100, 1, 1),
        (2, 10, 10, 4, 10, 1, 1),
        (3, 20, 10, 4, 10, 2, 2),
        (4, last_submit, 1, 1, 1, 3, 3),
    )


def test_a_job_backfills_only_if_it_delays_no_reservation(replayer, mode):
    assert replayer.schedule(BACKFILL, *mode) == BACKFILL_SCHEDULE


def test_the_jobs_file_is_plain_csv(replayer):
    replayer.jobs.write_text("longer than what replaces it\n" * 9)
    replayer.schedule(trace_text((7, 5, 10, 2, 60)))
    assert replayer.jobs.read_bytes() == b"job_id,submit,start,end,cores\n7,5,5,15,2\n"


def test_without_backfill_nothing_overtakes(replayer, mode):
    starts = replayer.starts(BACKFILL, FIFO, "--set", "backfill.enabled=false", *mode)
    assert starts == [0, 100, 150, 150]


@pytest.mark.parametrize(
    "options, starts",
    [
        ([], [0, 110, 100, 10_000]),
        ([FIFO], [0, 100, 110, 10_000]),
        (["--set=order.max_wait=90"], [0, 100, 110, 10_000]),
        (["--set=order.max_wait=91"], [0, 110, 100, 10_000]),
    ],
)
def test_the_settings_decide_the_order(replayer, mode, options, starts):
    assert replayer.starts(contest(), *options, *mode) == starts


@pytest.mark.parametrize("last_submit, starts", [(110, [100, 110]), (111, [110, 100])])
def test_a_rate_is_usage_over_the_span_of_submissions(replayer, mode, last_submit, starts):
    """At 440/110 a second, group 1 has just recovered the 400 of job 1 when that ends."""
    assert replayer.starts(contest(last_submit), *mode)[1:3] == starts


def test_users_without_a_group_are_projects_of_their_own(replayer):
    trace = trace_text((1, 0, 30, 1, 30, 5, -1), (2, 0, 20, 1, 20, 6, -1), (3, 0, 10, 1, 10, 5, 5))
    usage = {part["project"]: part["usage"] for part in replayer.summary(trace)["projects"]}
    assert usage == {"user5": 30, "user6": 20, "group5": 10}


def test_jobs_that_cannot_run_are_skipped_and_counted(replayer):
    unfit = [(1, 0, 0, 1, 9), (2, 0, -1, 1, 9), (3, 0, 9, 0, 9), (4, 0, 9, -1, 9), (5, 0, 9, 5, 9)]
    trace = trace_text(*unfit, (6, 3, 9, 4, 9))
    assert replayer.schedule(trace) == [(6, 3, 3, 12, 4)]
    assert replayer.summary(trace)["skipped_jobs"] == 5


@pytest.mark.parametrize("run_time, start", [(98, 2), (99, 110)])
def test_a_missing_limit_is_the_run_time(replayer, run_time, start):
    trace = trace_text((1, 0, 100, 3, 100), (2, 1, 10, 4, 10), (3, 2, run_time, 1, -1))
    assert replayer.starts(trace) == [0, 100, start]


def test_a_run_is_cut_to_its_limit(replayer):
    assert replayer.schedule(trace_text((1, 0, 500, 1, 60))) == [(1, 0, 0, 60, 1)]


def test_submissions_go_by_time_then_file_order_and_ids_may_repeat(replayer, mode):
    trace = trace_text((9, 5, 10, 4, 10), (9, 0, 10, 4, 10), (2, 5, 10, 4, 10))
    schedule = replayer.schedule(trace, *mode)
    assert schedule == [(9, 5, 10, 20, 4), (9, 0, 0, 10, 4), (2, 5, 20, 30, 4)]


def test_cores_replace_the_traces_own(replayer, mode):
    assert replayer.starts(BACKFILL, "--cores", 8, *mode) == [0, 10, 20, 60]
    assert replayer.summary(BACKFILL, "--cores", 3, *mode)["skipped_jobs"] == 1


def test_the_summary_as_json(replayer, mode):
    """The waits are 0, 90, 0 and 90; the slowdowns 1, 140/50, 1 and 95/10."""
    summary = replayer.summary(BACKFILL, *mode)
    names = ["project", "jobs", "usage", "mean_wait", "longest_wait", "slowdown", "usage_fraction"]
    assert [[part[name] for name in names] for part in summary.pop("projects")] == [
        ["group1", 2, 330, 0, 0, 1, pytest.approx(330 / 535)],
        ["group2", 1, 200, 90, 90, 2.8, pytest.approx(200 / 535)],
        ["user3", 1, 5, 90, 90, 9.5, pytest.approx(5 / 535)],
    ]
    assert summary == {
        "jobs": 4,
        "skipped_jobs": 0,
        "cores": 4,
        "usage": 535,
        "span": 155,
        "utilisation": pytest.approx(535 / (4 * 155)),
        "mean_wait": 45,
        "median_wait": 0,
        "wait_95th_percentile": 90,
        "longest_wait": 90,
        "slowdown": pytest.approx(14.3 / 4),
    }


def test_percentiles_are_by_nearest_rank(replayer):
    """Forty jobs in single file wait for 0, 10, ... 390 s."""
    summary = replayer.summary(trace_text(*[(job, 0, 10, 4, 10) for job in range(40)]))
    assert (summary["median_wait"], summary["wait_95th_percentile"]) == (190, 370)


def test_the_summary_for_people(replayer):
    output = replayer.run(BACKFILL).stdout
    expected = {"Jobs": "4", "Utilisation": "86.3%", "Longest wait": "90 s (1m30s)"}
    assert expected.items() <= facts(output).items()
    assert table_cells(output)[2] == ["group2", "1", "0.06", "37.4%", "1m30s", "1m30s", "2.80"]


def test_progress_shows_only_on_a_terminal_and_is_erased(replayer):
    assert replayer.run(BACKFILL).stderr == ""
    shown = on_terminal(80, *replayer.arguments(BACKFILL))
    assert "\rReplaying: 25% of 4 jobs" in shown
    assert "\r\033[KJobs:" in shown


@pytest.mark.parametrize(
    "option, complaint",
    [
        ("--set=order.polcy=fifo", "did you mean 'order.policy'"),
        ("--set=order.policy=lifo", "lifo"),
        ("--set=order.policy", "KEY=VALUE"),
        ("--cores=0", "--cores"),
    ],
)
def test_a_wrong_option_is_wrong_usage(replayer, mode, option, complaint):
    assert complaint in replayer.run(BACKFILL, option, *mode, status=2).stderr


def test_the_jobs_file_never_replaces_the_trace(replayer):
    replayer.jobs.symlink_to(replayer.trace)
    result = replayer.run(BACKFILL, "--jobs-out", replayer.jobs, status=1)
    assert "the trace itself" in result.stderr
    assert replayer.trace.read_text() == BACKFILL


@pytest.mark.parametrize("name, cause", [("absent/jobs.csv", "No such"), (".", "Is a directory")])
def test_an_unwritable_jobs_file_is_found_before_the_replay(replayer, tmp_path, name, cause):
    """With this $TMPDIR the replay itself would fail, and say so."""
    options = ["--jobs-out", tmp_path / name, "--through-daemon"]
    result = replayer.run(BACKFILL, *options, status=1, env={"TMPDIR": str(tmp_path / "absent")})
    assert f"cannot write {tmp_path / name}: {cause}" in result.stderr


def test_a_full_disk_is_reported(replayer):
    assert "No space" in replayer.run(BACKFILL, "--jobs-out", "/dev/full", status=1).stderr
