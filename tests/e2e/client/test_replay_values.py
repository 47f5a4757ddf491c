"""Value curves for a trace, from the file of --values."""

import json

import pytest

from client.tools.traces import BACKFILL, job_line, trace_text
from support.daemon import run_fsctl

# Job 2 ends at the age of 140 and could have at 50; job 4 at 95 and 5; job 3 just meets its step.
VALUES = """\
job_id,value,duration
2,"0:200,200:0","uniform:10,60"
3,7*deadline:30,
4,5*deadline:60,fixed:5
"""
EXPECTED = {"jobs": 3, "delivered": 60 + 7 + 0, "possible": 150 + 7 + 5}


@pytest.fixture
def values(tmp_path):
    def write(text):
        (tmp_path / "values.csv").write_bytes(text.encode())
        return f"--values={tmp_path / 'values.csv'}"

    return write


@pytest.mark.parametrize("mode", [[], ["--through-daemon"]])
def test_value_is_taken_at_the_age_of_completion(replayer, values, mode):
    assert replayer.summary(BACKFILL, values(VALUES), *mode)["value"] == EXPECTED


@pytest.mark.parametrize("mode", [[], ["--through-daemon"]])
def test_the_scheduler_sees_curves_and_durations_but_no_run_time(replayer, values, mode):
    """Job 3 meets its deadline only by going first, and by its limit it seems hopeless."""
    trace = trace_text((1, 0, 100, 4, 100), (2, 1, 100, 4, 100), (3, 2, 50, 4, 1000))
    options = ["--set=order.policy=llv", *mode]
    rows = "job_id,value,duration\n3,100*deadline:200,"
    assert replayer.starts(trace, values(rows), *options) == [0, 100, 200]
    assert replayer.starts(trace, values(rows + "fixed:50"), *options) == [0, 150, 100]


def test_replay_and_compare_show_it(replayer, values):
    shown = replayer.run(BACKFILL, values(VALUES)).stdout
    assert "67.00 delivered of a possible 162.00, by 3 jobs" in shown
    options = [replayer.trace, values(VALUES), "--with=on:", "--with=off:backfill.enabled=false"]
    report = json.loads(run_fsctl("--json", "compare", *options).stdout)
    assert [result["value"]["delivered"] for result in report["results"]] == [67, 60]
    assert "Value delivered 67.00 60.00" in " ".join(run_fsctl("compare", *options).stdout.split())


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + VALUES.replace("\n", "\r\n"),
        "sep=;\nJob ID;Value\n2;0:200,200:0\n\n;\n3; 7*deadline:30 \n4;5*deadline:1m",
        'Curves\n"value"\t"note"\t"job"\n'
        "0:200,200:0\tx\t2\n7*deadline:30\t\t3\n5*deadline:60\t\t4\n",
        VALUES.replace("\n3,", "\n3.0,") + "1,,fixed:100\n",
    ],
)
def test_files_are_read_as_people_save_them(replayer, values, text):
    assert replayer.summary(BACKFILL, values(text))["value"] == EXPECTED


def test_a_row_is_for_all_jobs_with_its_id_and_may_name_a_skipped_one(replayer, values):
    trace = BACKFILL + job_line(3, 500, 10, 1, 10) + "\n" + job_line(9, 0, 0, 1, 10) + "\n"
    value = replayer.summary(trace, values(VALUES + "9,deadline:1\n"))["value"]
    assert (value["jobs"], value["delivered"]) == (4, 74)


def test_each_bad_row_is_named(replayer, values):
    rows = ["7,deadline:1", "2,deadline:1", "x,deadline:1", '1,"0:1,5:2"', "1,0:5,9:0", '1,"0:1']
    errors = replayer.run(BACKFILL, values(VALUES + "\n".join(rows)), status=1).stderr.splitlines()
    complaints = ["no job 7", "on line 2 too", "job id", "the value", "put quotes", "stray quote"]
    for line, (error, complaint) in enumerate(zip(errors, complaints), start=5):
        assert f"values.csv: line {line}: " in error and complaint in error
    assert "6 in all" in errors[6]


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("2,deadline:1\n", "no header"),
        ("job_id,value\n", "no rows"),
        ("id,job_id,value\n1,2,deadline:1\n", "line 1: the columns 'id' and 'job_id'"),
        ("job_id,value,duration\n2,deadline:1,soon\n", "line 2: the duration"),
        ("job_id,value,note\n2,0:5,9:0\n", "line 2: its cells do not match"),
    ],
)
def test_a_bad_file_is_refused(replayer, values, text, complaint):
    assert complaint in replayer.run(BACKFILL, values(text), status=1).stderr


def test_the_file_is_not_overwritten_by_the_schedule(replayer, values, tmp_path):
    result = replayer.run(BACKFILL, values(VALUES), "--jobs-out", tmp_path / "values.csv", status=1)
    assert "the file of values itself" in result.stderr


def test_an_unquoted_histogram_does_not_spill_into_another_column(replayer, values):
    text = "job_id,value,duration,note\n2,deadline:1h,histogram:1h=1,3h=1\n"
    assert "put quotes" in replayer.run(BACKFILL, values(text), status=1).stderr
