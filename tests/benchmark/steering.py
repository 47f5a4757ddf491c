"""How long a change of order takes to reach Slurm.

    /usr/bin/python3 tests/benchmark/steering.py [PENDING_JOBS]

Two projects each have half of the jobs. A manual charge puts the leading project behind the other,
so every steered job changes. The time runs from that charge until the first hundred jobs by Slurm's
priorities are all the other project's, and then until every steered job is.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))

from slurm.cluster import USER, Bridge, Slurm, eventually  # noqa: E402
from support.daemon import Daemon  # noqa: E402

PROJECTS = ("physics", "biology")
DEPTH = 1000
ROUNDS = 6
SETTINGS = """
PriorityType=priority/multifactor
PriorityWeightAge=100000
PriorityWeightJobSize=2000
MaxJobCount=1000000
MaxArraySize=500001
"""


def leading_jobs(slurm, project):
    """How many jobs at the head of Slurm's order are the project's."""
    accounts = slurm.run("squeue -h -t pending --sort=-p,i -o %a").split()
    return next((place for place, name in enumerate(accounts) if name != project), len(accounts))


def seconds_until(slurm, project, count, began):
    while leading_jobs(slurm, project) < count:
        assert time.monotonic() - began < 120, "the order never came"
        time.sleep(0.1)
    return time.monotonic() - began


def submit(slurm, count):
    """As records of their own, which an update splits off an array faster than sbatch makes."""
    slurm.open_partitions(False)
    for project in PROJECTS:
        array = slurm.submit(f"-A {project} -t5 --array=1-{count // 2}")
        slurm.run(f"scontrol update job={array}_[1-{count // 2 - 1}] timelimit=4")
    assert len(slurm.run("squeue -h -o %A").split()) == count


def measure(slurm, bridge, count):
    submit(slurm, count)
    began = time.monotonic()
    bridge.start(options="")
    print(f"first report of {count:,} jobs: {time.monotonic() - began:.2f} s")
    bridge.command("steer")
    eventually(lambda: slurm.updates() > DEPTH)
    times = []
    for round_number in range(ROUNDS + 1):
        behind, ahead = PROJECTS[round_number % 2], PROJECTS[1 - round_number % 2]
        time.sleep(1 + round_number / ROUNDS)  # to meet each part of the bridge's interval
        began = time.monotonic()
        hours = 10**4 * (1 + 2 * round_number)
        bridge.daemon.fsctl(f"usage add --project {behind} --user {USER} --core-hours {hours}")
        times.append([seconds_until(slurm, ahead, head, began) for head in (100, DEPTH)])
    # The first round starts from tied projects.
    for head, column in zip((100, DEPTH), zip(*times[1:])):
        print(f"first {head:,}: median {statistics.median(column):.2f} s, most {max(column):.2f} s")
    began = time.monotonic()
    bridge.command("let-go")
    print(f"letting go: {time.monotonic() - began:.2f} s")


def main():
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    if count < 2 * DEPTH or count % 2:
        sys.exit(f"give an even number of jobs, at least {2 * DEPTH}")
    with tempfile.TemporaryDirectory(prefix="slurm-") as directory:
        slurm = Slurm(directory).up(SETTINGS)
        place = Path(directory) / "fairshared"
        place.mkdir()
        bridge = Bridge(slurm, Daemon(place))
        try:
            bridge.daemon.start(clock=None)
            measure(slurm, bridge, count)
        finally:
            for part in (bridge, bridge.daemon):
                if part.process is not None:
                    part.kill()
            slurm.down()


if __name__ == "__main__":
    main()
