#!/usr/bin/python3
"""Times `fsctl import history` on made-up sacct output, and gives both programs' peak memory.

Usage: tests/benchmark/import_history.py [JOBS]     FAIRSHARED_BUILD names the build.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support.daemon import START, Daemon  # noqa: E402
from support.paths import FSCTL  # noqa: E402

YEAR = 365 * 86400
PROJECTS = 200
USERS = 2000


def write_jobs(path, count):
    random = Random(1)
    with path.open("w") as file:
        file.write("JobID|User|Account|Partition|Submit|Start|End|ElapsedRaw|Timelimit|")
        file.write("AllocTRES|State\n")
        for number in range(count):
            submit = START - YEAR - 86400 + number * YEAR // count
            start = submit + random.randrange(7200)
            seconds = random.randrange(1, 14400)
            user = random.randrange(USERS)
            times = "|".join(
                time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(instant))
                for instant in (submit, start, start + seconds)
            )
            file.write(f"{number + 1}|u{user}|p{user % PROJECTS}|batch|{times}|{seconds}|04:00:00|")
            file.write(f"cpu={2 ** random.randrange(7)},mem=8G,node=1|COMPLETED\n")


def peak_mib(process):
    """0 once it has ended."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(found[1]) // 1024 if found else 0


def processor_seconds(daemon):
    """Of the daemon and of every fsctl that has ended."""
    fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().split()
    of_daemon = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    return of_daemon + os.times().children_user + os.times().children_system


def measure(daemon, label, path):
    began, used_before = time.monotonic(), processor_seconds(daemon)
    command = [FSCTL, "--socket", daemon.socket, "import", "history", path]
    fsctl = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    fsctl_mib = 0
    while fsctl.poll() is None:
        fsctl_mib = max(fsctl_mib, peak_mib(fsctl))
        time.sleep(0.05)
    if fsctl.returncode != 0:
        sys.exit(f"{label}: fsctl failed with status {fsctl.returncode}")
    seconds, used = time.monotonic() - began, processor_seconds(daemon) - used_before
    memory = f"fsctl {fsctl_mib} MiB, daemon {peak_mib(daemon.process)} MiB"
    print(f"{label}: {seconds:.1f} s, {used:.1f} s of processor time; {memory}")


def main():
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    with tempfile.TemporaryDirectory(prefix="fs-") as directory:
        jobs, one_more = Path(directory) / "jobs.txt", Path(directory) / "one.txt"
        write_jobs(jobs, count)
        one_more.write_text(f"JobID|User|Account|Start|End|NCPUS\nx|u0|p0|{START - 9}|{START}|1\n")
        daemon = Daemon(Path(directory)).start()
        try:
            daemon.fsctl("partition add batch --cores 5000")
            measure(daemon, f"{count:,} jobs", jobs)
            measure(daemon, "the same again", jobs)
            measure(daemon, "one more, with the values", one_more)
        finally:
            daemon.stop()


if __name__ == "__main__":
    main()
