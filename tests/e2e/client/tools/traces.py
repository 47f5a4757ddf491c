"""Small traces in the Standard Workload Format."""

import csv
import json

from support.daemon import run_fsctl


def job_line(job, submit, run, cores, limit, user=1, group=1):
    # The unused fields differ from the used ones, so that reading the wrong one shows.
    fields = [job, submit, 77, run, cores, -1, -1, 99, limit, -1, 1, user, group]
    return " ".join(map(str, fields + [-1] * 5))


def trace_text(*jobs, cores=4):
    lines = ["; Version: 2.2", f"; MaxProcs: {cores}", *(job_line(*job) for job in jobs)]
    return "\n".join(lines) + "\n"


# Job 2 has to wait for job 1, until 100. Job 3 ends by then at the latest, and so backfills. Job 4
# might not, so it waits until job 2 ends, at 150.
BACKFILL = trace_text(
    (1, 0, 100, 3, 100, 1, 1),
    (2, 10, 50, 4, 60, 2, 2),
    (3, 20, 30, 1, 80, 1, 1),
    (4, 60, 5, 1, 3600, 3, -1),
)
BACKFILL_SCHEDULE = [
    (1, 0, 0, 100, 3),
    (2, 10, 100, 150, 4),
    (3, 20, 20, 50, 1),
    (4, 60, 150, 155, 1),
]


class Replayer:
    """Runs fsctl replay on a file that it writes in a directory."""

    def __init__(self, directory):
        self.trace = directory / "trace.swf"
        self.jobs = directory / "jobs.csv"
        self.socket = directory / "no-socket"

    def arguments(self, content, *options):
        self.trace.write_bytes(content.encode() if isinstance(content, str) else content)
        return ["--socket", self.socket, "replay", self.trace, *options]

    def run(self, content, *options, **run_options):
        return run_fsctl(*self.arguments(content, *options), **run_options)

    def summary(self, content, *options):
        return json.loads(self.run(content, "--json", *options).stdout)

    def schedule(self, content, *options):
        """(job, submit, start, end, cores) for each job."""
        self.run(content, "--jobs-out", self.jobs, *options)
        rows = list(csv.reader(self.jobs.read_text().splitlines()))
        return [tuple(map(int, row)) for row in rows[1:]]

    def starts(self, content, *options):
        return [start for _, _, start, _, _ in self.schedule(content, *options)]
