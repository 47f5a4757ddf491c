"""The recovery rule in exact fractions, and a random stream of writes that it can predict."""

import math
from dataclasses import dataclass
from fractions import Fraction

from support.daemon import MAXIMUM, START
from support.rpc_site import event, submit

PARENTS = {"science": "", "physics": "science", "biology": "science", "arts": ""}
RATES = {"science": "7/3", "physics": "5/2", "biology": "1/7", "arts": "40"}
OWNERS = ["physics/ada", "physics/bo", "biology/bo", "science/cy", "arts/di"]
AWARD = 10**6  # of arts


def build_site(site):
    site.add_partition("batch", 64)
    for project, parent in PARENTS.items():
        site.AddProject(name=project, parent=parent, account={"recovery_rate": RATES[project]})
    for owner in OWNERS:
        project, user = owner.split("/")
        site.AddUser(name=user, project=project)
    site.AddEntry(kind="ENTRY_KIND_AWARD", project="arts", amount=AWARD)


def lineage(owner):
    project = owner.split("/")[0]
    paths = [owner]
    while project:
        paths.append(project)
        project = PARENTS[project]
    return paths


@dataclass
class Job:
    owner: str
    cores: int
    limit: int
    state: str = "pending"
    run: int = 1
    run_time: int = 0  # of the current run
    usage: int = 0


class Ledger:
    """What the daemon must hold after the writes that were applied here."""

    def __init__(self):
        self.now = START
        self.values = {path: Fraction(MAXIMUM) for path in [*PARENTS, *OWNERS]}
        self.usage = dict.fromkeys(self.values, 0)
        self.jobs = {}
        self.allocation = AWARD

    def accounts(self):
        return {path: (math.floor(value), self.usage[path]) for path, value in self.values.items()}

    def apply(self, method, fields):
        if method == "SetClock":
            self._advance(fields["advance"])
        elif method == "AddEntry":
            self.allocation += fields["amount"]
        elif method == "AddUsage":
            owner = f"{fields['project']}/{fields['user']}"
            self._charge(owner, fields["amount"])
            self._use(owner, fields["amount"])
        else:
            for one_event in fields["events"]:
                self.apply_event(one_event)

    def _charge(self, owner, amount):
        for path in lineage(owner):
            self.values[path] = min(self.values[path] - amount, MAXIMUM)

    def _use(self, owner, amount):
        for path in lineage(owner):
            self.usage[path] += amount

    def _advance(self, seconds):
        self.now += seconds
        for path, value in self.values.items():
            rate = Fraction(RATES[path.split("/")[0]])
            self.values[path] = min(value + rate * seconds, MAXIMUM)
        for job in self.jobs.values():
            if job.state == "running":
                job.run_time += seconds
                job.usage += job.cores * seconds
                self._use(job.owner, job.cores * seconds)

    def _settle(self, job):
        if job.state != "pending":
            self._charge(job.owner, job.cores * (job.run_time - job.limit))
        job.run_time = 0

    def apply_event(self, one_event):
        if details := one_event.get("submit"):
            owner = f"{details['project']}/{details['user']}"
            self.jobs[one_event["id"]] = Job(owner, details["size"]["cores"], details["time_limit"])
            return
        job = self.jobs[one_event["id"]]
        if "start" in one_event:
            self._charge(job.owner, job.cores * job.limit)
            job.state = "running"
        elif "change" in one_event:
            limit = one_event["change"]["time_limit"]
            self._charge(job.owner, job.cores * (limit - job.limit))
            job.limit = limit
        elif "suspend" in one_event or "resume" in one_event:
            job.state = "suspended" if "suspend" in one_event else "running"
        elif "requeue" in one_event:
            self._settle(job)
            job.state = "pending"
            job.run += 1
        else:
            self._settle(job)
            job.state = "finished" if "finish" in one_event else "cancelled"


NEXT_EVENTS = {
    "pending": ["start", "start", "start", "cancel"],
    "running": ["finish", "finish", "cancel", "requeue", "suspend", "change"],
    "suspended": ["resume", "resume", "requeue", "cancel"],
}


class Stream:
    """Valid writes, each of which is news. Events name no run, so only keys make them safe.

    Streams of different names have different jobs, and stay valid however they are interleaved.
    """

    def __init__(self, random, name):
        self.name = name
        self.random = random
        self.ledger = Ledger()

    def next_write(self):
        roll = self.random.random()
        if roll < 0.6:
            events = [self._next_event() for _ in range(self.random.randint(1, 6))]
            return "ReportEvents", {"events": events}
        if roll < 0.65:
            amount = self.random.randint(1, 500)
            write = "AddEntry", dict(kind="ENTRY_KIND_SUPPLEMENT", project="arts", amount=amount)
        elif roll < 0.8:
            project, user = self.random.choice(OWNERS).split("/")
            amount = self.random.randint(1, 500)
            write = "AddUsage", {"project": project, "user": user, "amount": amount}
        else:
            write = "SetClock", {"advance": self.random.randint(1, 60)}
        self.ledger.apply(*write)
        return write

    def _next_event(self):
        random, jobs = self.random, self.ledger.jobs
        live = [job_id for job_id, job in jobs.items() if job.state in NEXT_EVENTS]
        if len(live) < random.randint(1, 30):
            size = {"cores": random.randint(1, 16), "limit": random.randint(1, 300)}
            size["partition"] = "batch"
            chosen = submit(f"{self.name}-{len(jobs)}", random.choice(OWNERS), **size)
        else:
            job_id = random.choice(live)
            kind = random.choice(NEXT_EVENTS[jobs[job_id].state])
            details = {"time_limit": random.randint(1, 300)} if kind == "change" else None
            chosen = event(kind, job_id, details)
        self.ledger.apply_event(chosen)
        return chosen
