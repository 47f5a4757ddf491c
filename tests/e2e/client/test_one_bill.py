"""What a run costs, and that it is billed once: by events, imports, or both."""

import itertools
import json
from datetime import datetime, timezone

import pytest

from promises.tools import databases
from support.allocation_year import HOUR, instant
from support.paths import SOURCE
from support.rpc_site import open_database, query

NOW = "2026-09-01"
MORNING = instant("2026-08-03T08:00:00+00:00")
JULY_31 = instant("2026-07-31T12:00:00+00:00")
TITLES = "User|Account|Partition|Submit|Start|End|ElapsedRaw|AllocTRES|State"


def local(time):
    return datetime.fromtimestamp(time, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")


def row(ids, start=MORNING, hours=10, tres="cpu=10", state="COMPLETED", submit=None, write=local):
    end = start + int(hours * HOUR)
    times = "|".join(map(str, map(write, (submit or start - HOUR, start, end))))
    return f"{ids}|ann|chem|cpu|{times}|{end - start}|{tres}|{state}\n"


def sacct(*rows, ids="JobID"):
    return f"{ids}|{TITLES}\n" + "".join(rows)


class Centre:
    def __init__(self, daemon):
        self.daemon = daemon
        self.fsctl = daemon.fsctl

    def load(self, text, options="", zone="UTC"):
        line = f"--json import history - --time-zone {zone} {options}"
        return json.loads(self.fsctl(line, input=text).stdout)

    def submit(self, job_id, options="", cores=10, status=0):
        line = f"job submit {job_id} --project chem --user ann --cores {cores} --time 2d"
        return self.fsctl(f"{line} {options}", status=status)

    def report(self, kind, job_id, hours, options="", status=0):
        """Dated that many hours after MORNING."""
        time = MORNING + int(hours * HOUR)
        return self.fsctl(f"job {kind} {job_id} --at {time} {options}", status=status)

    def go_to(self, hours, seconds=0):
        self.fsctl(f"clock set {MORNING + int(hours * HOUR) + seconds}")

    def bill(self):
        """In core-hours, once all has been seen to add up."""
        self.fsctl("verify")
        (node,) = [n for n in self.daemon.json("shares")["nodes"] if n["project"] == "chem"][:1]
        return int(node["usage"]) / HOUR


@pytest.fixture
def new_centre(new_daemon):
    def create(clock=NOW, partition=""):
        daemon = new_daemon().start(clock=clock)
        daemon.fsctl(f"partition add cpu --cores 100 --memory 1T {partition}")
        daemon.fsctl("project add chem --recovery-rate 0")
        daemon.fsctl("user add ann --project chem")
        return Centre(daemon)

    return create


@pytest.fixture
def centre(new_centre):
    return new_centre()


@pytest.fixture
def early(new_centre):
    """Its clock stands an hour before MORNING."""
    return new_centre(MORNING - HOUR)


# What a run costs


@pytest.mark.parametrize(
    "weights, tres, bill",
    [
        ("", "billing=40,cpu=4,mem=160G", 400),
        ("--core-weight 0.25", "cpu=1", 2.5),
        ("--core-weight 1/3", "cpu=1", 10 / 3),
        ("--core-weight 1", "billing=40,cpu=4", 40),
        ("--core-weight 1 --memory-weight 0.25", "cpu=4,mem=160G", 440),
        ("--core-weight 1 --memory-weight 0.25 --combine-weights max", "cpu=4,mem=160G", 400),
        ("--core-weight 1 --memory-weight 0.25 --combine-weights max", "cpu=4,mem=4G", 40),
    ],
)
def test_the_rate_is_the_weights_or_else_the_stated_one(new_centre, weights, tres, bill):
    centre = new_centre(partition=weights)
    centre.daemon.stop()
    centre.daemon.start(clock=NOW)
    centre.load(sacct(row(1, tres=tres)))
    assert centre.bill() == bill


def test_an_operators_factor_goes_before_the_managers(early):
    early.fsctl("class add high")
    for job_id, (factor, bill) in enumerate([("none", 128), ("1", 64), ("none", 128)]):
        before = early.bill()
        early.fsctl(f"class change high --charge-factor {factor}")
        early.submit(job_id, "--class high --billing-rate 32")
        early.fsctl(f"job start {job_id} --billing-rate 64 --usage-factor 2")
        early.daemon.kill()
        early.daemon.start(clock=MORNING - HOUR)
        early.fsctl("clock advance 3600")
        early.fsctl(f"job finish {job_id}")
        assert early.bill() - before == bill


def test_the_days_of_a_fractional_rate_add_up(new_centre):
    centre = new_centre(partition="--core-weight 1/7")
    centre.load(sacct(row(1, JULY_31 + 1, 72, "cpu=1")))
    days = [usage for (usage,) in query(centre.daemon, "SELECT usage FROM daily_usage")]
    assert len(days) == 4 and sum(days) == centre.bill() * HOUR == 37029
    assert "0.142857" in centre.fsctl("job show 1").stdout


# Imports of one run

WHOLE = sacct(row(1, JULY_31, 24))
JULY = sacct(row(1, JULY_31, 12))
AUGUST = sacct(row(1, JULY_31 + 12 * HOUR, 12, submit=JULY_31 - HOUR))
BOTH_IDS = sacct(row("42|40_1"), row("43|40_2"), ids="JobIDRaw|JobID")
RAW_IDS = sacct(row(42), row(43), ids="JobIDRaw")
TASK_IDS = sacct(row("40_1"), row("40_2"))


@pytest.mark.parametrize(
    "files, bill",
    [
        ([WHOLE, JULY], 240),
        ([WHOLE, AUGUST], 240),
        ([WHOLE, JULY, AUGUST], 240),
        ([BOTH_IDS, RAW_IDS], 200),
        ([RAW_IDS, TASK_IDS, BOTH_IDS], 200),
    ],
)
def test_files_in_any_order(new_centre, files, bill):
    for order in itertools.permutations(files):
        centre = new_centre()
        for text in order + order:
            trial = centre.load(text, "--dry-run")
            assert centre.load(text)["usage"] == trial["usage"]
        assert centre.bill() == bill
        centre.daemon.stop()


@pytest.mark.parametrize("hours", [1, 10])
def test_a_file_in_any_zone(centre, hours):
    first = row(1, hours=hours, state="REQUEUED")
    second = row(1, MORNING + (hours + 1) * HOUR, hours=0.5)
    for zone in "Europe/Berlin", "UTC", "America/Los_Angeles", "Asia/Kolkata":
        centre.load(sacct(first, second), zone=zone)
    assert centre.bill() == 10 * hours + 5
    exact = row(1, hours=hours, state="REQUEUED", write=int)
    assert centre.load(sacct(exact))["corrected_runs"] == "1"
    starts = query(centre.daemon, "SELECT start_time - ? FROM runs ORDER BY 1", MORNING)
    assert (starts, centre.bill()) == ([(0,), ((hours + 1) * HOUR,)], 10 * hours + 5)


def test_runs_that_look_alike_in_one_zone_are_two(centre):
    centre.load(sacct(row(1, hours=1)))
    centre.load(sacct(row(1, MORNING + 6 * HOUR, hours=1)))
    assert centre.bill() == 20


def test_a_file_that_was_written_in_another_zone(centre):
    centre.load(sacct(row(1)))
    centre.load(sacct(row(1, MORNING + 2 * HOUR)))
    assert centre.bill() == 100


def test_the_second_of_the_hours_that_the_clocks_repeat(new_centre):
    centre = new_centre("2026-11-01")
    start = instant("2026-10-25T01:10:00+00:00")
    centre.load(sacct(row(1, start, 0.5, submit=start - 7 * HOUR, write=int)))
    in_berlin = row(1, start + HOUR, 0.5, submit=start - 5 * HOUR)
    centre.load(sacct(in_berlin), zone="Europe/Berlin")
    assert centre.bill() == 5


def test_a_part_of_a_task_under_its_other_id_alone_is_skipped(centre):
    centre.load(WHOLE.replace("\n1|", "\n40_1|"))
    part = AUGUST.replace("\n1|", "\n42|").replace("JobID", "JobIDRaw")
    assert "give both JobID and JobIDRaw" in centre.load(part)["skipped"][0]["reason"]
    centre.submit("50_1", f"--at {MORNING - HOUR}")
    centre.report("start", "50_1", 0)
    assert centre.load(sacct(row(52), ids="JobIDRaw"))["runs"] == "0"
    centre.report("finish", "50_1", 10)
    assert centre.bill() == 340


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin"])
@pytest.mark.parametrize("order", [("start", "cancel"), ("cancel", "start")])
def test_events_find_a_task_that_was_imported_by_its_raw_id(centre, order, zone):
    tasks = {"40_1": 10, "40_2": 4}
    rows = [row(41 + i, hours=h, tres="billing=30,cpu=10") for i, h in enumerate(tasks.values())]
    centre.load(sacct(*rows, ids="JobIDRaw"), zone=zone)
    for task, hours in reversed(tasks.items()):
        centre.submit(task, f"--at {MORNING - HOUR}")
        for kind in order:
            centre.report(kind, task, 0 if kind == "start" else hours)
    assert centre.bill() == 30 * 14
    centre.load(sacct(*rows, ids="JobIDRaw"))
    assert centre.bill() == 30 * 14


REQUEUED_ROWS = [
    row(1, hours=2, state="REQUEUED"),
    row(1, MORNING + 7 * HOUR, 3, submit=MORNING + 2 * HOUR),
]


@pytest.mark.parametrize("rows", [REQUEUED_ROWS, REQUEUED_ROWS[::-1]])
@pytest.mark.parametrize("number", ["", "--run 1"])
def test_replacing_mends_a_requeue_that_events_left_out(centre, rows, number):
    centre.submit(1, f"--at {MORNING - HOUR}")
    centre.report("start", 1, 0, number)
    centre.report("finish", 1, 10, number)
    assert "give --replace" in centre.load(sacct(*rows))["skipped"][0]["reason"]
    import_id = centre.load(sacct(*rows), "--replace")["import_id"]
    assert centre.bill() == 50
    centre.fsctl(f"import undo {import_id}")
    assert centre.bill() == 100
    assert "lost" not in centre.fsctl("job show 1").stdout


@pytest.mark.parametrize("number", ["", "--run 1"])
def test_a_late_finish_leaves_the_requeue_that_an_import_has_shown(centre, number):
    centre.submit(1, f"--at {MORNING - HOUR}")
    centre.report("start", 1, 0, number)
    centre.load(sacct(*REQUEUED_ROWS))
    centre.report("finish", 1, 10, number)
    assert centre.bill() == 50


def test_a_numbered_end_moves_a_requeue_at_the_start_to_the_run_before(centre):
    centre.submit(1, f"--at {MORNING - HOUR}")
    centre.report("start", 1, 1, "--run 2")
    centre.report("requeue", 1, 1)
    centre.report("start", 1, 0, "--run 1")
    assert "finished" in centre.report("finish", 1, 3, "--run 2").stdout
    assert centre.bill() == 30


def test_an_imported_run_between_two_that_events_gave_is_of_their_job(centre):
    centre.submit(1, f"--at {MORNING - HOUR}")
    centre.report("start", 1, 0, "--run 1")
    centre.report("requeue", 1, 1, "--run 1")
    centre.report("start", 1, 4, "--run 3")
    second = row(1, MORNING + 2 * HOUR, 0.5, state="REQUEUED", submit=MORNING + HOUR)
    centre.load(sacct(second, row(1, MORNING + 4 * HOUR, 1, submit=MORNING + 3 * HOUR)))
    centre.report("finish", 1, 5, "--run 3")
    assert centre.bill() == 25
    assert len(centre.daemon.json("history")["jobs"]) == 1


@pytest.mark.parametrize("carrier", ["submit", "start", "finish", None])
def test_any_event_may_give_the_raw_id(centre, carrier):
    def raw_id(kind):
        return "--raw-id 42" if kind == carrier else ""

    centre.load(sacct(row(42), ids="JobIDRaw"))
    centre.submit("40_2", f"--at {MORNING - HOUR} {raw_id('submit')}")
    centre.report("start", "40_2", 0, raw_id("start"))
    centre.fsctl(f"job finish 40_2 --at {MORNING + 10 * HOUR + 1} {raw_id('finish')}")
    assert centre.bill() == pytest.approx(100, abs=0.01)
    centre.load(sacct(row(43), ids="JobIDRaw"))
    assert centre.bill() == pytest.approx(200, abs=0.01)


@pytest.mark.parametrize("carrier", ["hold", "release"])
def test_an_event_about_no_run_may_give_the_raw_id(centre, carrier):
    centre.submit("40_2", f"--at {MORNING - HOUR}")
    centre.fsctl(f"job {carrier} 40_2 --raw-id 42")
    centre.report("start", "40_2", 0)
    centre.load(sacct(row(42), ids="JobIDRaw"))
    assert centre.daemon.json("job show 40_2")["job"]["state"] == "JOB_STATE_FINISHED"
    assert centre.bill() == 100


def test_an_id_names_its_latest_job_though_an_earlier_one_is_reported_late(centre):
    def shown(options=""):
        job = centre.daemon.json(f"job show 1 {options}")["job"]
        return int(job["submit_time"]), job["state"]

    later, earlier = MORNING + 2 * HOUR, MORNING - HOUR
    centre.submit(1, f"--submit-time {later}")
    centre.report("cancel", 1, 3)
    centre.submit(1, f"--submit-time {earlier}")
    centre.report("start", 1, 0, f"--submit-time {earlier}")
    centre.report("requeue", 1, 2, f"--submit-time {earlier}")
    assert shown() == (later, "JOB_STATE_CANCELLED")
    assert shown(f"--submit-time {earlier}")[0] == earlier
    assert centre.bill() == 20


def test_a_job_that_runs_every_hour_is_billed_for_each_run(centre):
    """There are more of them than are loaded at once."""
    runs = [row(1, MORNING + i * HOUR, 0.1, state="REQUEUED") for i in range(60)]
    for part in runs[30:], runs[:40], runs:
        centre.load(sacct(*part))
    assert centre.bill() == 60


def test_a_record_of_another_user_or_bill_is_named_and_can_replace(centre):
    centre.load(sacct(row(1, tres="billing=40,cpu=10")))
    for other, reason in [
        (row(1, tres="billing=40,cpu=10").replace("ann", "Ann"), "known already"),
        (row(1, tres="billing=40,cpu=10").replace("chem", "bio"), "billed otherwise"),
        (row(1, tres="billing=4,cpu=10"), "billed otherwise"),
        (row(1, tres="billing=4,cpu=10").replace("ann", "bo"), "at odds"),
    ]:
        assert reason in centre.load(sacct(other))["skipped"][0]["reason"]
    assert centre.bill() == 400
    centre.load(sacct(other), "--replace")
    assert centre.bill() == 40
    assert centre.daemon.json("job show 1")["job"]["user"] == "bo"


def test_an_overlap_that_cannot_be_the_same_run_changes_nothing(centre):
    centre.load(sacct(row(1)))
    (skipped,) = centre.load(sacct(row(1, hours=12, tres="cpu=20")))["skipped"]
    assert "at odds with a known run" in skipped["reason"] and centre.bill() == 100


# Events and imports


@pytest.mark.parametrize("start_late, end_late", [(2, 0), (0, 7200), (-2, 2), (11 * HOUR, 3 * HOUR)])
def test_stated_times_replace_assumed_ones(early, start_late, end_late):
    early.submit(1)
    early.go_to(0, start_late)
    early.fsctl("job start 1")
    early.go_to(10, end_late)
    early.fsctl("job finish 1")
    early.load(sacct(row(1)))
    assert early.bill() == 100


@pytest.mark.parametrize("hours", [1, 10])
def test_a_wrong_zone_does_not_double_a_run_without_times(early, hours):
    early.submit(1)
    early.go_to(0, 2)
    early.fsctl("job start 1")
    early.go_to(hours + 3)
    wrong = sacct(row(1, MORNING + 2 * HOUR, hours))
    assert "check the time zone" in early.load(wrong)["skipped"][0]["reason"]
    early.report("finish", 1, hours)
    early.load(wrong)
    assert early.bill() == 10 * hours


def test_a_truncated_record_does_not_replace_an_assumed_time(new_centre):
    centre = new_centre(JULY_31 - HOUR)
    centre.submit(1)
    centre.fsctl(f"clock set {JULY_31}")
    centre.fsctl("job start 1")
    centre.fsctl(f"clock advance {24 * HOUR}")
    centre.fsctl("job finish 1")
    for text in JULY, AUGUST:
        centre.load(text)
        assert centre.bill() == 240


@pytest.mark.parametrize("is_lost", [False, True])
def test_an_import_ends_a_run_that_is_open_or_lost(early, is_lost):
    early.submit(1)
    early.go_to(0)
    early.fsctl("job start 1")
    early.go_to(30)
    if is_lost:
        early.fsctl("sync end", early.daemon.json("sync begin")["sync_id"])
    early.load(sacct(row(1)))
    assert early.bill() == 100
    assert early.daemon.json("job show 1")["job"]["state"] == "JOB_STATE_FINISHED"


def test_a_stated_rate_replaces_the_cores(centre):
    centre.submit(1, f"--at {MORNING - HOUR}")
    centre.report("start", 1, 0)
    centre.report("finish", 1, 10)
    centre.load(sacct(row(1, tres="billing=30,cpu=10")))
    assert centre.bill() == 300
    centre.fsctl("partition change cpu --core-weight 7")
    centre.load(sacct(row(1, tres="billing=30,cpu=10")))
    assert centre.bill() == 300


@pytest.mark.parametrize(
    "events, bill",
    [
        ([("start", 0, 1), ("start", 10, 2), ("requeue", 1, 1), ("finish", 11, 2)], 20),
        ([("start", 5, 2), ("finish", 6, 2), ("start", 0, 1), ("requeue", 4, 1)], 50),
        ([("cancel", 5, 0), ("start", 1, 0)], 40),
        ([("start", 0, 0), ("finish", 9, 0), ("resume", 3, 0), ("suspend", 1, 0)], 70),
        ([("start", 0, 0), ("finish", 6, 0), ("cancel", 5, 0)], 50),
        ([("start", 0, 1), ("requeue", 3, 1), ("start", 2, 2), ("finish", 4, 2)], 40),
    ],
)
def test_events_out_of_order_move_usage_and_values_alike(centre, events, bill):
    centre.submit(1, f"--at {MORNING - HOUR}")
    for kind, hours, run in events + events:
        centre.report(kind, 1, hours, f"--run {run}" if run else "")
    assert centre.bill() == bill
    assert 10**12 - int(centre.daemon.json("shares")["nodes"][0]["value"]) == bill * HOUR


def test_events_without_numbers_in_every_order(centre, connect):
    site = connect(centre.daemon)
    events = [("start", 1), ("requeue", 4), ("start", 5), ("cancel", 7)]
    for job_id, order in enumerate(itertools.permutations(events), 1):
        centre.submit(job_id, f"--at {MORNING - HOUR}")
        sent = [{"id": str(job_id), "time": MORNING + hours * HOUR, kind: {}} for kind, hours in order]
        site.ReportEvents(events=3 * sent)  # what is refused comes again
        assert centre.bill() == 50 * job_id, order


@pytest.mark.parametrize("has_started", [False, True])
def test_an_old_jobs_events_leave_the_next_with_its_id_alone(early, has_started):
    early.submit(1)
    early.go_to(8)
    early.report("start", 1, 0)
    early.report("finish", 1, 8)
    early.go_to(9)
    early.submit(1)
    if has_started:
        early.fsctl("job start 1")
    before = early.daemon.json("history")
    for kind, hours in ("start", 0), ("finish", 8):
        assert "no change" in early.report(kind, 1, hours).stdout
    assert early.daemon.json("history") == before


def test_a_clock_that_was_never_set_is_refused(centre):
    for time in "1000", "2016-02-11":
        assert "resource manager's clock" in centre.submit(1, f"--at {time}", status=1).stderr
    centre.submit(1)
    for kind in "start", "suspend", "resume", "finish":
        refusal = centre.fsctl(f"job {kind} 1 --at 1000", status=1).stderr
        assert "resource manager's clock" in refusal
        centre.fsctl(f"job {kind} 1")
    centre.fsctl("job start 1 --at 1000", status=1)
    unset = instant("2001-01-01T02:00:00+00:00")
    for_years = row(2, unset, (MORNING - unset) / HOUR)
    assert "clock was wrong" in centre.load(sacct(for_years))["skipped"][0]["reason"]
    assert centre.bill() == 0


# Putting bills right


def state_of(centre):
    days = query(centre.daemon, "SELECT day, usage FROM daily_usage WHERE usage <> 0")
    nodes = centre.daemon.json("shares")["nodes"]
    accounts = [(node["project"], node["usage"], node["value"]) for node in nodes]
    return centre.bill(), days, accounts, centre.daemon.json("history")["jobs"]


def test_an_import_is_undone_as_a_whole(centre):
    centre.load(JULY)
    centre.load(AUGUST)
    before = state_of(centre)
    many = [row(job_id, hours=1) for job_id in range(2, 5500)]
    assert centre.load(WHOLE + "".join(many))["import_id"] == "3"
    centre.fsctl("usage refund --job 7 --reason test")
    undone = centre.daemon.json("import undo 3")
    assert (undone["removed_runs"], undone["restored_runs"]) == ("5498", "2")
    assert int(undone["usage"]) == 5497 * 10 * HOUR
    centre.daemon.kill()
    centre.daemon.start(clock=NOW)
    assert state_of(centre) == before
    assert centre.daemon.json("import undo 3")["removed_runs"] == "0"
    assert [i["is_undone"] for i in centre.daemon.json("import list")["imports"]] == [True, False, False]
    assert "no import 4" in centre.fsctl("import undo 4", status=1).stderr


def test_an_undo_after_a_closing_gives_the_balance_back(new_centre):
    centre = new_centre("2026-07-01")
    centre.fsctl("allocation award chem --core-hours 1000")
    centre.fsctl(f"clock set {NOW}")
    centre.load(WHOLE)
    centre.fsctl("jeopardy run --force")
    centre.fsctl("import undo 1")
    assert centre.bill() == 0
    assert int(centre.daemon.json("balance")["balances"][0]["usage"]) == 0


def test_what_events_have_said_stays_after_an_undo(early):
    early.submit(1)
    early.go_to(0)
    early.fsctl("job start 1")
    early.go_to(30)
    early.load(sacct(row(1), row(2), row(3)))
    early.submit(2, f"--at {MORNING - HOUR}")
    early.report("start", 2, 0)
    early.fsctl("import undo 1")
    jobs = {job["id"]: job["state"] for job in early.daemon.json("history")["jobs"]}
    assert jobs == {"1": "JOB_STATE_LOST", "2": "JOB_STATE_FINISHED"}
    assert early.bill() == 200


def test_an_import_with_archived_jobs_is_not_undone(centre, tmp_path):
    centre.load(JULY + row(2))
    centre.fsctl("archive --before 2026-08-02", tmp_path / "old.jsonl.gz")
    assert "have been archived" in centre.fsctl("import undo 1", status=1).stderr
    centre.load(WHOLE)
    assert centre.bill() == 220


def bill_again_as_released(daemon, job_id, seconds):
    """As release 0.1.0 did with a file in another zone: a second job, that much later."""
    with open_database(daemon) as database:
        database.executescript(f"""
            CREATE TEMP TABLE job AS SELECT * FROM ended_jobs WHERE id = '{job_id}';
            CREATE TEMP TABLE run AS SELECT * FROM settlements WHERE job IN (SELECT serial FROM job);
            UPDATE engine SET last_serial = last_serial + 1;
            UPDATE job SET serial = (SELECT last_serial FROM engine),
                submit_time = submit_time + {seconds}, end_time = end_time + {seconds};
            UPDATE run SET job = (SELECT serial FROM job),
                start_time = start_time + {seconds}, end_time = end_time + {seconds};
            INSERT INTO ended_jobs SELECT * FROM job;
            INSERT INTO settlements SELECT * FROM run;
            UPDATE settlements SET assumed = 8, import = NULL, submit_time = NULL, utc_offset = NULL;
            UPDATE settlements SET is_counted = 0;
            UPDATE ended_jobs SET is_imported = 0;
            UPDATE accounts SET usage = 2 * usage;
            UPDATE daily_usage SET usage = 2 * usage, resource_seconds = '{{}}';
            UPDATE monthly_usage SET usage = 2 * usage, resource_seconds = '{{}}';
            UPDATE posted_usage SET usage = 2 * usage;
        """)


@pytest.mark.parametrize("hours", [1, 10])
def test_old_double_bills_are_found_and_replaced(centre, hours):
    centre.load(sacct(row(1, hours=hours)))
    centre.daemon.stop()
    bill_again_as_released(centre.daemon, 1, -2 * HOUR)
    centre.daemon.start(clock=NOW)
    found = centre.fsctl("verify", status=int(hours > 2))
    assert "--replace" in found.stdout + found.stderr and "restore" not in found.stdout
    right = sacct(row(1, hours=hours, tres="billing=30,cpu=10"))
    assert centre.load(right)["usage"] == "0"
    centre.load(right, "--replace")
    assert centre.bill() == 30 * hours and centre.fsctl("verify").stderr == ""
    centre.fsctl("import undo 2")
    assert query(centre.daemon, "SELECT sum(usage) FROM runs") == [(20 * hours * HOUR,)]


def test_a_copy_that_was_refunded_leaves_the_paid_one(centre):
    centre.load(sacct(row(1)))
    centre.daemon.stop()
    bill_again_as_released(centre.daemon, 1, -2 * HOUR)
    centre.daemon.start(clock=NOW)
    centre.fsctl("usage refund --job 1")
    centre.load(sacct(row(1)), "--replace")
    assert centre.bill() == 100


def test_a_refund_stays_when_its_run_is_billed_afresh(centre):
    centre.load(WHOLE + row(2))
    centre.fsctl("usage refund --job 1 --core-hours 150")
    centre.fsctl("usage refund --job 2")
    dearer = (WHOLE + row(2)).replace("cpu=10", "billing=20,cpu=10")
    assert "its refund" in centre.load(dearer, "--replace")["skipped"][0]["reason"]
    assert centre.bill() == 330
    centre.fsctl("import undo 2")
    assert centre.bill() == 90


def test_replacing_by_a_part_does_not_cut_the_run(centre):
    centre.load(WHOLE)
    centre.load(sacct(row(1, JULY_31 + 18 * HOUR, 6, submit=JULY_31 - HOUR)), "--replace")
    assert centre.bill() == 240


@pytest.mark.parametrize(
    "command, bill",
    [("usage refund --job 1", 0), ("import undo 1", 0), ("import history - --replace", 480)],
)
def test_later_changes_follow_a_merge(centre, command, bill):
    centre.fsctl("allocation award chem --core-hours 1000 --date 2026-07-01")
    old = WHOLE.replace("chem", "old")
    centre.load(old)
    centre.fsctl("project remove old --merge-into chem")
    centre.daemon.kill()
    centre.daemon.start(clock=NOW)
    centre.fsctl(command, input=old.replace("cpu=10", "billing=20,cpu=10"), env={"TZ": "UTC"})
    assert centre.bill() == int(centre.daemon.json("balance")["balances"][0]["usage"]) / HOUR == bill
    of_old = "SELECT usage FROM accounts JOIN nodes ON id = node WHERE name = 'old'"
    assert query(centre.daemon, of_old) == [(0,)]


def test_the_released_bills_stay_as_they_are(new_daemon):
    daemon = new_daemon()
    release = SOURCE / "tests/e2e/promises/releases/0.1.0"
    databases.unpack(release / "site.db.gz", daemon.database)
    bills = "SELECT job, run, usage FROM runs"
    before = query(daemon, bills)
    daemon.start(clock=json.loads((release / "answers.json").read_text())["time"])
    reply = daemon.json("import history", release / "tour/sacct.txt")
    assert (reply["runs"], reply["corrected_runs"]) == ("0", "0")
    assert query(daemon, bills) == before
    factors = {c["name"]: c["charge_factor_is_set"] for c in daemon.json("class list")["classes"]}
    assert factors["express"] and not factors["default"]


def test_an_import_after_a_merge_charges_no_value_for_old_usage(centre):
    centre.fsctl("project change chem --recovery-rate 10")
    centre.load(JULY.replace("chem", "old"))
    centre.fsctl("project remove old --merge-into chem")
    centre.load(sacct(row(2, hours=1)))
    assert centre.bill() == 130
    assert centre.daemon.json("shares")["nodes"][0]["value"] == str(10**12)


def test_starts_without_numbers_confirm_runs_that_were_imported_last_first(centre):
    centre.load(sacct(row(1, start=MORNING + 8 * HOUR, hours=5)))
    centre.load(sacct(row(1, hours=2, state="REQUEUED")))
    centre.submit(1, f"--at {MORNING - HOUR}")
    centre.report("start", 1, 8)
    centre.report("start", 1, 0)
    assert centre.bill() == 70
