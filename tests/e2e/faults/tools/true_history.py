"""What really happened under one job id, and the reports that tell of it."""

import itertools
from dataclasses import dataclass, field

HOUR = 3600
CLASSES = {"default": 1, "dear": 2}  # with their charge factors


@dataclass
class Run:
    number: int
    submit_time: int  # that of the requeue, as Slurm has it
    start: int
    end: int
    cores: int
    rate: int | None
    outcome: str
    suspensions: list[tuple[int, int]]

    def seconds(self, first, last):
        """Run between those two times."""
        paused = sum(max(0, min(to, last) - max(since, first)) for since, to in self.suspensions)
        return last - first - paused


@dataclass
class Job:
    id: str
    raw_id: str
    project: str
    job_class: str
    submit_time: int
    runs: list[Run] = field(default_factory=list)

    def usage(self):
        widths = ((run.rate or run.cores) * CLASSES[self.job_class] for run in self.runs)
        return sum(w * run.seconds(run.start, run.end) for w, run in zip(widths, self.runs))


def invent_run(random, number, submit_time, cores, rate):
    start = submit_time + random.choice([0, random.randint(1, 3 * HOUR)])
    end = start + random.choice([random.randint(30, 600), random.randint(600, 40 * HOUR)])
    times = sorted(random.sample(range(start + 1, end), 2 * random.choice([0, 0, 1, 3])))
    suspensions = list(zip(times[::2], times[1::2]))
    return Run(number, submit_time, start, end, cores, rate, "requeue", suspensions)


def invent_jobs(random, number, project, time):
    """One or more jobs that have one id in turn. They are requeued, suspended and resized."""
    raw_id = str(100 * number + 7)
    job_id = random.choice([raw_id, f"{100 * number}_3"])
    jobs = []
    for _ in range(random.choice([1, 1, 2, 3])):
        job = Job(job_id, raw_id, project, random.choice(list(CLASSES)), time)
        cores, states_rate = random.randint(1, 64), random.random() < 0.5
        for run in range(1, random.choice([1, 1, 2, 4]) + 1):
            cores = random.choice([cores, random.randint(1, 64)])
            job.runs.append(invent_run(random, run, time, cores, 3 * cores if states_rate else None))
            time = job.runs[-1].end
        job.runs[-1].outcome = random.choice(["finish", "cancel"])
        jobs.append(job)
        time += random.randint(1, 5 * HOUR)
    return jobs


def event(job, kind, time, run=0, **details):
    header = {"id": job.id, "submit_time": job.submit_time, "time": time, "run": run}
    return header | {kind: details}


def description(run):
    return {"size": {"cores": run.cores}, "billing_rate": str(run.rate or "none")}


def events_of_job(job):
    """Its submission, and a change for each run that has another size."""
    owner = {"project": job.project, "user": "ada", "job_class": f"batch/{job.job_class}"}
    submit = event(job, "submit", 0, time_limit=50 * HOUR, **owner, **description(job.runs[0]))
    resized = [run for before, run in itertools.pairwise(job.runs) if run.cores != before.cores]
    changes = [event(job, "change", r.submit_time, r.number, **description(r)) for r in resized]
    return [submit | {"already_accepted": True}, *changes]


def events_of_run(job, run):
    events = [event(job, "start", run.start, run.number) | {"raw_id": job.raw_id}]
    for since, until in run.suspensions:
        events += [event(job, "suspend", since, run.number), event(job, "resume", until, run.number)]
    return [*events, event(job, run.outcome, run.end, run.number)]


def record(job, run, first, last, *, ids, submit_time, offset=None, shift=0):
    """Of the run between two times. With `shift` it was read in a wrong time zone."""
    outcomes = {"finish": "FINISHED", "cancel": "CANCELLED", "requeue": "REQUEUED"}
    row = {
        "project": job.project,
        "user": "ada",
        "partition": "batch",
        "qos": job.job_class,
        "submit_time": submit_time + shift,
        "start_time": first + shift,
        "end_time": last + shift,
        "run_time": run.seconds(first, last),
        "size": {"cores": run.cores},
        "billing_rate": str(run.rate or ""),
        "outcome": f"OUTCOME_{outcomes[run.outcome]}",
    }
    zone = {} if offset is None else {"utc_offset": offset - shift}
    return row | zone | {name: getattr(job, name) for name in ids}


def pieces(random, run):
    """The run as files with adjoining windows have it."""
    cuts = random.sample(range(run.start + 10, run.end - 10), random.choice([1, 2]))
    spans = itertools.pairwise([run.start, *sorted(cuts), run.end])
    return [span for span in spans if run.seconds(*span) > 0]
