"""Sites for the page to show, in tests, in the benchmark and in the manual's picture."""

import itertools
from random import Random

from support.daemon import START
from support.rpc_api import word
from support.rpc_site import event, setting, submit

HOUR = 3600
DAY = 24 * HOUR
NOW = START + 141 * DAY + 9 * HOUR  # 2026-11-19T09:00:00Z

# Each project's parent, its part of the machine, and how much of that it uses.
PROJECTS = {
    "lattice": ("physics", 0.22, 1.25),
    "plasma": ("physics", 0.12, 0.9),
    "climate": ("", 0.24, 1.0),
    "chemistry": ("", 0.18, 0.5),
    "materials": ("", 0.14, 1.3),
    "genomics": ("", 0.10, 0.8),
}
MEMBERS = {name: [f"u{101 + 4 * n + k}" for k in range(4)] for n, name in enumerate(PROJECTS)}
CORES = 4096


class Manager:
    """Starts what the plans offer, and ends jobs before their limits."""

    def __init__(self, site, now):
        self.site = site
        self.now = now
        self.random = Random(7)
        self.ids = itertools.count(48_000)
        self.ends = {}

    def new_job(self, owner, partition, size, hours):
        limit = self.random.choice(hours) * HOUR
        return submit(next(self.ids), owner, limit=limit, partition=partition, size=size)

    def start_offers(self, partition):
        offers = [job for job in self.site.GetPlan(partition=partition).plan.jobs if not job.reason]
        for job in offers:
            self.ends[job.id] = self.now + job.time_limit * self.random.uniform(0.4, 1)
        flags = {job.id: {"backfilled": word(job, "action") == "backfill"} for job in offers}
        self.site.report(*(event("start", job_id, flag) for job_id, flag in flags.items()))

    def advance(self, seconds):
        self.now += seconds
        self.site.advance(seconds)
        ended = [job_id for job_id, end in self.ends.items() if end <= self.now]
        self.site.report(*(event("finish", job_id) for job_id in ended))
        for job_id in ended:
            del self.ends[job_id]


def add_partitions(site):
    three = [setting("backfill.reservations", 3)]
    capacities = {"compute": {"cores": CORES}, "gpu": {"cores": 512, "gpus": 64}}
    for name, capacity in capacities.items():
        edit = {"capacity": capacity, "max_time": 2 * DAY, "settings": three}
        site.AddPartition(name=name, edit=edit)


def use_months(site, until):
    """Past usage as weekly charges, with the closings."""
    random = Random(3)
    for time in range(START + 7 * DAY, until, 7 * DAY):
        site.SetClock(time=time)
        site.RunJeopardy()
        for name, (_, part, pace) in PROJECTS.items():
            amount = int(CORES * 7 * DAY * part * pace * random.uniform(0.7, 1.3))
            site.AddUsage(project=name, user=random.choice(MEMBERS[name]), amount=amount)
    site.SetClock(time=until)
    site.ResetValues()


def top_up_queues(manager):
    random = manager.random
    weights = [part * pace for _, part, pace in PROJECTS.values()]
    compute, gpu = manager.site.ListPartitions().partitions
    jobs = []
    for partition, wanted in ((compute, 30), (gpu, 6)):
        for project in random.choices(list(PROJECTS), weights, k=wanted - partition.pending_jobs):
            owner = f"{project}/{random.choice(MEMBERS[project])}"
            gpus = random.choice([2, 4, 4, 8, 16]) if partition is gpu else 0
            cores = 8 * gpus or random.choice([32, 64, 64, 128, 128, 192, 256, 256, 512, 1024])
            size = {"cores": cores, "gpus": gpus}
            jobs.append(manager.new_job(owner, partition.name, size, [3, 6, 8, 12, 18, 24]))
    manager.site.report(*jobs)


def build_ordinary(site):
    """A centre in the fifth month of its year, after a busy week."""
    add_partitions(site)
    rows = [{"project": "physics"}]
    for name, (parent, part, _) in PROJECTS.items():
        amount = int(round(CORES * 24 * 365 * part, -4)) * HOUR
        rows.append({"project": name, "parent": parent, "amount": amount, "users": MEMBERS[name]})
    site.ImportAwards(rows=rows)
    manager = Manager(site, NOW - 7 * DAY)
    use_months(site, manager.now)
    while manager.now < NOW:
        manager.advance(2 * HOUR)
        top_up_queues(manager)
        manager.start_offers("compute")
        manager.start_offers("gpu")
    downtime = {"start_time": NOW + 30 * HOUR, "end_time": NOW + 35 * HOUR}
    site.AddBooking(partition="compute", reason="Network upgrade", **downtime)
    course = {"start_time": NOW + 24 * HOUR, "end_time": NOW + 32 * HOUR}
    size = {"cores": 128, "gpus": 16}
    site.AddBooking(partition="gpu", project="genomics", reason="Course", size=size, **course)


def build_crowded(site, projects, users, pending):
    """16,384 cores full of small jobs. User uN is in project pM, where M is N modulo `projects`."""
    edit = {"capacity": {"cores": 16_384}, "settings": [setting("backfill.reservations", 20)]}
    site.AddPartition(name="batch", edit=edit)
    amount = 16_384 * 365 * DAY // projects
    members = [[f"u{n}" for n in range(first, users, projects)] for first in range(projects)]
    rows = [{"project": f"p{n}", "users": members[n], "amount": amount} for n in range(projects)]
    site.ImportAwards(rows=rows)
    manager = Manager(site, NOW - 2 * DAY)
    site.SetClock(time=manager.now)
    site.RunJeopardy()

    def submit_jobs(count):
        owners = (manager.random.randrange(users) for _ in range(count))
        sizes = (2 ** manager.random.choice([0, 0, 1, 2, 2, 3, 3, 4, 4, 5, 6, 8]) for _ in range(count))
        site.report(*(
            manager.new_job(f"p{n % projects}/u{n}", "batch", {"cores": cores}, range(2, 48))
            for n, cores in zip(owners, sizes)
        ))

    while manager.now < NOW:
        manager.advance(6 * HOUR)
        submit_jobs(max(0, 1000 - site.GetStatus().pending_jobs))
        manager.start_offers("batch")
    submit_jobs(max(0, pending - site.GetStatus().pending_jobs))
