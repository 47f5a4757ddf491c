"""The bill follows the facts, whatever the order, number and source of the reports."""

import random as randomness

import pytest

from faults.tools import true_history
from faults.tools.form import seeds
from faults.tools.true_history import HOUR, events_of_job, events_of_run, pieces, record
from support.daemon import START
from support.rpc_site import query

CASES = 60  # ids for each seed
BOTH_IDS = ("id", "raw_id")


def as_reports(random, events, numbered):
    """Only the part `numbered` of the events keep their run numbers."""
    return [("event", e if random.random() < numbered else e | {"run": 0}) for e in events]


def tell_of_run(random, job, run, style):
    """Reports that together tell all of the run: events, records, or some of each."""
    submit_time = run.submit_time if style["renews_submit_time"] else job.submit_time

    def row(first, last, ids=BOTH_IDS, **zone):
        zone.setdefault("offset", random.choice([None, 0, 2 * HOUR]))
        return "import", record(job, run, first, last, ids=ids, submit_time=submit_time, **zone)

    events = as_reports(random, events_of_run(job, run), style["numbered"])
    whole = [row(run.start, run.end, random.choice(style["ids"]))]
    parts = [row(*span, style["ids"][0]) for span in pieces(random, run)]
    some_events = random.sample(events, random.randint(0, len(events)))
    choices = [events, whole, events + whole, whole + some_events, whole + parts]
    if not run.suspensions:
        choices += [parts, events + parts[-1:], events + parts[:1], parts + some_events]
    if style["wrong_zone"]:
        wrong = [row(run.start, run.end, offset=0, shift=style["wrong_zone"])]
        choices = [wrong + events, wrong + whole]
    return random.choice(choices)


def tell_of(random, jobs, numbered=1):
    is_simple = len(jobs) == 1 and len(jobs[0].runs) == 1
    style = {
        "numbered": numbered,
        "renews_submit_time": random.random() < 0.5,
        "ids": random.choice([[BOTH_IDS], [("id",)], [BOTH_IDS, ("id",), ("raw_id",)]]),
        "wrong_zone": random.choice([0, 2 * HOUR, -7 * HOUR, 19800]) if is_simple else 0,
    }
    reports = []
    for job in jobs:
        of_runs = [report for run in job.runs for report in tell_of_run(random, job, run, style)]
        if any(kind == "event" for kind, _ in of_runs):
            reports += as_reports(random, events_of_job(job), numbered)
        reports += of_runs
    reports += random.choices(reports, k=random.randint(0, len(reports)))
    random.shuffle(reports)
    return reports


def send(site, kind, report):
    """Returns whether it was taken. If not, nothing has changed."""
    if kind == "import":
        reply = site.ImportHistory(runs=[report])
        return all(skipped.reason == "known already" for skipped in reply.skipped)
    before = site.history(id=report["id"])
    if not site.error_of(report).message:
        return True
    assert site.history(id=report["id"]) == before, report
    return False


def send_all(site, reports):
    """What is refused is sent again, for as long as that helps. Returns what is left."""
    while reports:
        refused = [report for report in reports if not send(site, *report)]
        if len(refused) == len(reports):
            break
        reports = refused
    return reports


def prepare(site):
    site.add_partition("batch", 64)
    for name, factor in true_history.CLASSES.items():
        site.AddClass(name=f"batch/{name}", edit={"charge_factor": str(factor)})
    return site


def add_project(site, case):
    site.AddProject(name=f"p{case}")
    site.AddUser(name="ada", project=f"p{case}")
    return f"p{case}"


def bills(site):
    return query(site.daemon, "SELECT membership, sum(usage) FROM runs GROUP BY 1")


@pytest.mark.parametrize("seed", seeds(4, 300))
def test_true_histories_in_any_order(daemon, connect, seed):
    random = randomness.Random(seed)
    site = prepare(connect(daemon))
    site.advance(90 * 24 * HOUR)
    everything = []
    for case in range(1, CASES + 1):
        project = add_project(site, case)
        jobs = true_history.invent_jobs(random, case, project, START + random.randint(0, 3 * 10**6))
        reports = tell_of(random, jobs)
        send_all(site, reports)
        usage = site.nodes(project=project)[project].usage
        assert usage == sum(job.usage() for job in jobs), (case, jobs, reports)
        everything += reports
    daemon.fsctl("verify")

    billed = bills(site)
    site.restart()
    random.shuffle(everything)
    send_all(site, everything)
    assert bills(site) == billed
    daemon.fsctl("verify")


def invent_jobs_with_gaps(random, case, project):
    """Without its number, a requeue within seconds of a start could be that of either run."""
    jobs = true_history.invent_jobs(random, case, project, START + case)
    for run in (run for job in jobs for run in job.runs):
        run.start += 6
        run.suspensions = [span for span in run.suspensions if span[0] > run.start]
    return jobs


@pytest.mark.parametrize("numbered", [0, 0.5])
@pytest.mark.parametrize("seed", seeds(2, 100))
def test_dated_events_without_run_numbers(daemon, connect, seed, numbered):
    random = randomness.Random(seed)
    site = prepare(connect(daemon))
    site.advance(90 * 24 * HOUR)
    for case in range(1, CASES + 1):
        project = add_project(site, case)
        jobs = invent_jobs_with_gaps(random, case, project)
        events = [event for job in jobs for event in events_of_job(job)]
        events += [e for job in jobs for run in job.runs for e in events_of_run(job, run)]
        reports = as_reports(random, events + random.sample(events, 2), numbered)
        random.shuffle(reports)
        refused = send_all(site, reports)
        usage = site.nodes(project=project)[project].usage
        assert usage == sum(job.usage() for job in jobs), (jobs, reports, refused)
    daemon.fsctl("verify")


@pytest.mark.parametrize("numbered", [0, 0.5])
@pytest.mark.parametrize("seed", seeds(2, 10))
def test_events_without_run_numbers_among_imports(daemon, connect, seed, numbered):
    """Some of these fit two histories, as when a requeue follows a truncated row."""
    random = randomness.Random(seed)
    site = prepare(connect(daemon))
    site.advance(90 * 24 * HOUR)
    right = 0
    for case in range(1, CASES + 1):
        project = add_project(site, case)
        jobs = invent_jobs_with_gaps(random, case, project)
        reports = tell_of(random, jobs, numbered)
        refused = send_all(site, reports)
        is_right = site.nodes(project=project)[project].usage == sum(job.usage() for job in jobs)
        assert is_right or refused, (jobs, reports)
        right += is_right
    assert right > 0.75 * CASES
    daemon.fsctl("verify")


def undated_events(random, job):
    """As a simple manager sends them: in order, a little late, and perhaps without the last."""
    dated = events_of_job(job)
    dated += [event for run in job.runs for event in events_of_run(job, run)]
    dated.sort(key=lambda e: (e["time"] or job.submit_time, e["run"], "change" not in e))
    arrival = 0
    for event in dated[: random.choice([None, None, -1])]:
        arrival = max(arrival, (event["time"] or job.submit_time) + random.randint(0, 3))
        yield arrival, "event", event | {"time": 0, "submit_time": 0, "run": 0}


@pytest.mark.parametrize("seed", seeds(2, 100))
def test_imports_correct_undated_events_and_can_be_undone(daemon, connect, seed):
    random = randomness.Random(seed)
    site = prepare(connect(daemon))
    timeline, records, truth = [], [], {}
    for case in range(1, CASES + 1):
        job = true_history.invent_jobs(random, case, add_project(site, case), START + case)[0]
        truth[job.project] = job.usage()
        timeline += undated_events(random, job)
        for run in job.runs:
            row = record(job, run, run.start, run.end, ids=BOTH_IDS, submit_time=run.submit_time)
            records.append(row)
            timeline.append((run.end + random.randint(4, 9 * HOUR), "import", row))
    for time, kind, report in sorted(timeline, key=lambda step: step[0]):
        site.SetClock(time=time)
        send(site, kind, report)

    def usage():
        return {name: node.usage for name, node in site.nodes().items() if name in truth}

    assert usage() == truth
    for entry in random.sample(list(site.ListImports().imports), CASES):
        assert site.UndoImport(id=entry.id).is_done
    daemon.fsctl("verify")
    site.ImportHistory(runs=records)
    assert usage() == truth
    daemon.fsctl("verify")
