#!/usr/bin/python3
"""Runs jobs through one daemon with 1,000 clients connected, and fails if memory or the log grows.

Usage: tests/benchmark/crowd.py [JOBS]     FAIRSHARED_BUILD names the build.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support.alone import networked_site  # noqa: E402
from support.crowd import CLIENTS, Crowd  # noqa: E402

PARTS = 10
BATCHES_PER_ROUND = 50
MEMORY_GROWTH_MAX = 1.1
LOG_MIB_MAX = 128


def main():
    jobs = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000_000
    with networked_site("tls://127.0.0.1:0") as (site, callers):
        crowd = Crowd(site, callers)
        samples = []
        for _ in range(PARTS):
            samples.append(crowd.run(jobs // PARTS, BATCHES_PER_ROUND))
            print("{:>10,} jobs: {:.1f} MiB of memory, log of up to {:.1f} MiB".format(*samples[-1]))
        crowd.assert_all_billed()
    largest_log = max(sample.log_mib for sample in samples)
    print(
        f"Tally: {samples[-1].jobs:,} jobs, {crowd.answers:,} answers to {CLIENTS:,} clients, memory "
        f"from {samples[1].memory_mib:.1f} to {samples[-1].memory_mib:.1f} MiB, "
        f"a log of at most {largest_log:.1f} MiB"
    )
    # The caches fill during the first parts.
    if samples[-1].memory_mib > samples[1].memory_mib * MEMORY_GROWTH_MAX:
        sys.exit("the daemon's memory grows")
    if largest_log > LOG_MIB_MAX:
        sys.exit("the log grows")


if __name__ == "__main__":
    main()
