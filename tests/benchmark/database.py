#!/usr/bin/python3
"""Times backup, verify and archive on a year of made-up jobs, beside a resource manager.

Usage: tests/benchmark/database.py [JOBS]     FAIRSHARED_BUILD names the build.
"""

import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from import_history import peak_mib, processor_seconds, write_jobs
from support.daemon import START, Daemon
from support.paths import FSCTL
from support.rpc_api import Api
from support.rpc_site import Site, event, started

MIB = 2**20


def measure(site, numbers, label, command):
    """Meanwhile it runs 100 jobs a second, and asks for a plan after each."""
    daemon = site.daemon
    began, used_before = time.monotonic(), processor_seconds(daemon)
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    waits = []
    while process.poll() is None:
        job = f"live{next(numbers)}"
        site.report(*started(job, "p0/u0"), event("finish", job))
        time.sleep(0.01)
        asked = time.monotonic()
        site.GetPlan()
        waits.append(1000 * (time.monotonic() - asked))
    if process.returncode != 0:
        sys.exit(f"{label} failed with status {process.returncode}")
    seconds, used = time.monotonic() - began, processor_seconds(daemon) - used_before
    waits.sort()
    log_mib = Path(f"{daemon.database}-wal").stat().st_size // MIB
    print(
        f"{label}: {seconds:.1f} s, {used:.1f} s of processor time; 99% of plans within "
        f"{waits[len(waits) * 99 // 100]:.1f} ms, all within {waits[-1]:.1f} ms; "
        f"log {log_mib} MiB, daemon's peak {peak_mib(daemon.process)} MiB",
        flush=True,
    )


def measure_all(site, directory):
    fsctl = [FSCTL, "--socket", site.daemon.socket]
    archive = directory / "jobs.jsonl.gz"
    numbers = itertools.count()
    print(f"The database has {site.daemon.database.stat().st_size // MIB} MiB")
    for label, command in {
        "nothing": ["sleep", "5"],
        "backup": [*fsctl, "backup", directory / "backup.db"],
        "verify": [*fsctl, "verify"],
        "archive": [*fsctl, "archive", "--before", str(START), archive],
        "verify again": [*fsctl, "verify"],
    }.items():
        measure(site, numbers, label, command)
    print(f"The archive has {archive.stat().st_size // MIB} MiB")


def main():
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    with tempfile.TemporaryDirectory(prefix="fs-") as name:
        directory = Path(name)
        write_jobs(directory / "jobs.txt", count)
        daemon = Daemon(directory).start()
        try:
            daemon.fsctl("partition add batch --cores 5000")
            daemon.fsctl("--timeout 600 import history", directory / "jobs.txt")
            daemon.stop()
            daemon.start(clock=START + 30 * 86400)
            measure_all(Site(Api(directory), daemon), directory)
        finally:
            daemon.stop()


if __name__ == "__main__":
    main()
