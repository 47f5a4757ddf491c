"""What an operator sees: shares, the queue, jobs, history and the watch."""

import json
import subprocess

import pytest

from client.tools.jobs import fill_queue, report, start, submission
from client.tools.library import read_line
from client.tools.terminal import facts, table_cells
from support.daemon import MAXIMUM, PATIENCE, START, run_fsctl
from support.paths import FSCTL


def test_the_recovery_example(daemon):
    daemon.fsctl("partition add batch --cores 64")
    daemon.fsctl("project add physics --recovery-rate 5/2")
    daemon.fsctl("user add ada --project physics")
    daemon.fsctl("job submit 1 --project physics --user ada --cores 64 --time 1h")
    for line, value in [
        ("job start 1", 999_999_769_600),
        ("clock advance 1", 999_999_769_602),
        ("clock advance 599", 999_999_771_100),
        ("job finish 1", 999_999_963_100),
        ("clock advance 14759", 999_999_999_997),
        ("clock advance 1", MAXIMUM),
    ]:
        daemon.fsctl(line)
        assert [int(node["value"]) for node in daemon.json("shares")["nodes"]] == [value, value]
    nodes = daemon.json("shares")["nodes"]
    assert [(node["project"], node["user"], node["usage"]) for node in nodes] == [
        ("physics", "", "38400"),
        ("physics", "ada", "38400"),
    ]


def test_shares_are_a_tree_in_order_of_rank(site):
    site.fsctl("project add lattice --parent physics --recovery-rate 2")
    site.fsctl("user add cy --project lattice")
    site.fsctl("usage add --project lattice --user cy --core-hours 1")
    full, charged = "1,000,000,000,000", "999,999,996,400"
    assert [row[:5] for row in table_cells(site.fsctl("shares --project physics").stdout)[:4]] == [
        ["PROJECT/USER", "RANK", "VALUE", "FULL IN", "CORE-HOURS"],
        ["physics", "2", charged, "never", "1.00"],
        ["|-ada", "1", full, "full", "0.00"],
        ["`-lattice", "2", charged, "30m", "1.00"],
    ]
    names = [line[:12].rstrip() for line in site.fsctl("shares").stdout.splitlines()[1:]]
    assert names == ["biology", "`-bo", "physics", "|-ada", "`-lattice", "  `-cy"]


def test_fractions_are_never_shown_with_an_exponent(daemon):
    daemon.fsctl("project add large --shares 1000000000 --recovery-rate 123456")
    daemon.fsctl("project add small --shares 1 --recovery-rate 1/100000")
    rows = table_cells(daemon.fsctl("shares").stdout)
    assert [row[5:7] for row in rows[1:]] == [["100%", "123456"], ["<0.0001%", "<0.0001"]]


def test_the_queue_marks_backfilled_jobs(site):
    fill_queue(site)
    output = site.fsctl("queue --no-forecast").stdout
    rows = table_cells(output)
    assert rows[0] == ["ID", "PROJECT", "USER", "CORES", "LIMIT", "ACTION", "START", "REASON"]
    assert rows[1][:7] == ["wide", "biology", "bo", "8", "10m", "reserved", "01:00:00"]
    assert rows[3] == ["short", "physics", "ada", "2", "30m", "backfill", "00:00:00<"]
    assert output.count("<") == 1
    assert output.endswith("\n\n4 pending jobs at 2026-07-01T00:00:00Z\n")
    assert [row[0] for row in table_cells(site.fsctl("plan").stdout)] == ["ID", "wide", "short"]
    jobs = site.json("queue")["jobs"]
    assert [(job["id"], job["action"], int(job["start_time"])) for job in jobs] == [
        ("wide", "ACTION_RESERVED", START + 3600),
        ("long", "ACTION_WAITING", 0),
        ("short", "ACTION_BACKFILL", START),
        ("huge", "ACTION_BLOCKED", 0),
    ]


def test_a_start_on_another_day_has_its_date(site):
    report(site, submission(1, cores=8, limit=90_000), submission(2, cores=8))
    starts = [row[5:7] for row in table_cells(site.fsctl("queue").stdout)[1:]]
    assert starts == [["start", "00:00:00"], ["reserved", "2026-07-02T01:00"]]


def test_listings_stop_at_100_and_say_how_to_go_on(site):
    report(site, *map(submission, range(101)))
    for command in ("queue", "history"):
        for options, count in (("", 100), ("--limit 3", 3), ("--limit 101", 101), ("--all", 101)):
            output = site.fsctl(f"{command} {options}").stdout
            assert len(table_cells(output)) == 1 + count
            assert ("--limit N or --all" in output) == (count < 101)


def test_empty_listings_say_so(daemon):
    assert "no projects yet" in daemon.fsctl("shares").stdout
    assert "no partitions yet" in daemon.fsctl("status").stdout
    assert daemon.fsctl("history").stdout == "No jobs match\n"
    assert daemon.fsctl("queue").stdout == "0 pending jobs at 2026-07-01T00:00:00Z\n"


def test_a_pending_job_is_shown_with_its_place(site):
    fill_queue(site)
    expected = {"State": "pending", "Place": "1 of 4", "Start": "2026-07-01T01:00:00Z"}
    assert expected.items() <= facts(site.fsctl("job show wide").stdout).items()


def test_an_ended_job_is_shown_with_its_runs_and_in_the_history(site):
    report(site, submission(1, cores=4, limit=7200))
    for line in ("60", "start", "900", "requeue", "start", "1800", "finish"):
        site.fsctl(f"clock advance {line}" if line.isdigit() else f"job {line} 1")
    output = site.fsctl("job show 1").stdout
    assert {"State": "finished", "Core-hours": "3.00"}.items() <= facts(output).items()
    assert table_cells(output)[1:] == [
        ["1", "2026-07-01T00:01:00Z", "2026-07-01T00:16:00Z", "15m", "4", "1.00", "requeued"],
        ["2", "2026-07-01T00:16:00Z", "2026-07-01T00:46:00Z", "30m", "4", "2.00", "finished"],
    ]
    report(site, submission(2))
    _, latest, earlier = table_cells(site.fsctl("history").stdout)
    assert latest[:4] == ["2", "physics", "ada", "pending"]
    assert earlier[3:] == ["finished", "2026-07-01T00:00:00Z", "4", "45m", "3.00", "1m", "batch"]


def test_each_event_of_a_batch_has_its_result(site):
    events = [submission(1), start(2), submission(1), start(1)]
    result = site.fsctl("job report -", input=json.dumps({"events": events}), status=1)
    lines = ["Job 1 is pending", "Job 1 is pending (no change)", "Job 1 is running"]
    assert result.stdout.splitlines() == lines
    assert result.stderr.startswith("fsctl: events[1]: ")


def test_a_batch_as_other_tools_save_it(site, tmp_path):
    text = json.dumps({"events": [submission(1, cores=2.0, limit="90")]}, indent="\t")
    path = tmp_path / "events.json"
    path.write_text(text.replace("time_limit", "timeLimit"), "utf-8-sig", newline="\r\n")
    site.fsctl("job report", path)
    job = site.json("job show 1")["job"]
    assert (job["size"]["cores"], job["time_limit"]) == ("2", "90")


@pytest.mark.parametrize(
    "text, complaint",
    [
        ('{"events": [\n{"id": "1"},\n]}', "line 3"),
        ('{"events": [], "events": []}', "duplicate"),
        ('{"events": [{}, {"id": "1", "begin": {}}]}', "events[1]: JobEvent has no field 'begin'"),
    ],
)
def test_a_wrong_batch_is_explained_and_not_sent(mock, text, complaint):
    result = run_fsctl("--socket", mock.path, "job", "report", "-", input=text, status=1)
    assert complaint in result.stderr
    assert mock.requests == []


def test_a_watch_shows_each_plan_at_once_and_outlasts_a_restart(site):
    command = [FSCTL, "--socket", site.socket, "--json", "watch", "--count", "4"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0) as watch:

        def next_plan():
            return [job["id"] for job in json.loads(read_line(watch.stdout))["plan"]["jobs"]]

        try:
            assert next_plan() == []
            report(site, submission(1))
            assert next_plan() == ["1"]
            site.kill()
            site.start()
            assert next_plan() == ["1"]
            report(site, submission(2))
            assert next_plan() == ["1", "2"]
            assert watch.wait(PATIENCE) == 0
        finally:
            watch.kill()
