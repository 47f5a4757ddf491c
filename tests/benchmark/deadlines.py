#!/usr/bin/python3
"""Prints the value that each order delivers on seeded workloads with deadlines.

Usage: deadlines.py FSCTL [JOBS]

fifo, shortest first and llv are the engine's, through `fsctl compare`. Earliest deadline first is
simulated here, and that simulator is held to the engine's results for the first two.
"""

import heapq
import json
import math
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

LOADS = (0.5, 0.7, 0.9, 1.2)
WIDTHS = (1, 2, 4, 8, 16, 32)
# The cores of the machine, the cores of a job, and whether value falls before the deadline.
WORKLOADS = {
    "hard, 1 core": (1, [1], False),
    "hard, 64 cores": (64, WIDTHS, False),
    "soft, 1 core": (1, [1], True),
    "soft, 64 cores": (64, WIDTHS, True),
}
ENGINE_ORDERS = {
    "fifo": "order.policy=fifo",
    "shortest": "order.policy=fifo,backfill.order=shortest",
    "llv": "order.policy=llv",
}


class Job(NamedTuple):
    submit: int
    run: int
    cores: int
    fall_from: int  # the age up to which it has its whole value
    deadline: int  # the age after which it has none
    value: int


def generate(count, capacity, widths, is_soft, load):
    rng = random.Random(1)
    jobs = []
    clock = 0.0
    mean_run = 600 * math.exp(0.5)
    mean_gap = mean_run * sum(widths) / len(widths) / capacity / load
    for _ in range(count):
        clock += rng.expovariate(1 / mean_gap)
        run = math.ceil(rng.lognormvariate(math.log(600), 1))
        deadline = run + rng.randint(600, 7200)
        value = round(1000 ** rng.random())
        fall_from = run if is_soft else deadline
        jobs.append(Job(int(clock), run, rng.choice(widths), fall_from, deadline, value))
    return jobs


def simulate(jobs, capacity, key):
    """At each event, starts every job that fits, in order of key(job, now). Returns the value."""
    arrivals = jobs[::-1]
    ends, waiting = [], []
    free, delivered = capacity, 0
    while arrivals or ends:
        now = min(ends[0][0] if ends else math.inf, arrivals[-1].submit if arrivals else math.inf)
        while ends and ends[0][0] == now:
            free += heapq.heappop(ends)[1]
        while arrivals and arrivals[-1].submit == now:
            waiting.append(arrivals.pop())
        if free == 0:
            continue
        for job in sorted(waiting, key=lambda job: key(job, now)):
            if job.cores <= free:
                free -= job.cores
                waiting.remove(job)
                heapq.heappush(ends, (now + job.run, job.cores))
                delivered += value_of(job, now + job.run - job.submit)
    return delivered


def value_of(job, age):
    if age <= job.fall_from:
        return job.value
    if age >= job.deadline:
        return 0
    return job.value * (job.deadline - age) / (job.deadline - job.fall_from)


def due(job):
    return job.submit + job.deadline


def is_too_late(job, now):
    return now + job.run > due(job)


def replay(fsctl, jobs, capacity):
    with tempfile.TemporaryDirectory() as folder:
        trace, values = Path(folder, "trace.swf"), Path(folder, "values.csv")
        trace.write_text("".join(
            f"{i} {job.submit} 0 {job.run} {job.cores} -1 -1 {job.cores} {job.run} -1 1 1 1"
            " -1 -1 -1 -1 -1\n" for i, job in enumerate(jobs, 1)))
        values.write_text("job_id,value\n" + "".join(
            f'{i},"{job.value}*soft-deadline:{job.fall_from},{job.deadline}"\n'
            for i, job in enumerate(jobs, 1)))
        command = [fsctl, "--json", "compare", trace, "--values", values, "--cores", str(capacity),
                   "--set", "backfill.reservations=0", "--set", "order.max_wait=off"]
        for name, settings in ENGINE_ORDERS.items():
            command += ["--with", f"{name}:{settings}"]
        results = json.loads(subprocess.check_output(command))["results"]
    return {result["name"]: result["value"]["delivered"] for result in results}


def measure(fsctl, jobs, capacity):
    """The part of the possible value that each order delivers."""
    values = replay(fsctl, jobs, capacity)
    for name, key in (("fifo", lambda job, now: 0), ("shortest", lambda job, now: job.run)):
        if not math.isclose(simulate(jobs, capacity, key), values[name]):
            sys.exit(f"The simulator and the engine disagree on {name}")
    values["edf"] = simulate(jobs, capacity, lambda job, now: due(job))
    values["edf, late last"] = simulate(
        jobs, capacity, lambda job, now: (is_too_late(job, now), due(job)))
    possible = sum(job.value for job in jobs)
    return {name: value / possible for name, value in values.items()}


def main(fsctl, count="5000"):
    names = ["fifo", "shortest", "edf", "edf, late last", "llv"]
    print("| deadlines | load | " + " | ".join(names) + " |")
    print("|---|" + "---:|" * (len(names) + 1))
    for workload, (capacity, widths, is_soft) in WORKLOADS.items():
        for load in LOADS:
            jobs = generate(int(count), capacity, widths, is_soft, load)
            parts = measure(fsctl, jobs, capacity)
            cells = " | ".join(f"{100 * parts[name]:.1f}" for name in names)
            print(f"| {workload if load == LOADS[0] else ''} | {load} | {cells} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
