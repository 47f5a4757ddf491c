"""Jobs for the tests, as events and through fsctl."""

import json

BATCH_SIZE = 10_000


def submission(job, cores=1, limit=60, project="physics", user="ada", **more):
    details = {"project": project, "user": user, "size": {"cores": cores}, "time_limit": limit}
    return {"id": str(job), "submit": details | more}


def start(job):
    return {"id": str(job), "start": {}}


def report(daemon, *events):
    for first in range(0, len(events), BATCH_SIZE):
        batch = {"events": events[first : first + BATCH_SIZE]}
        daemon.fsctl("job report -", input=json.dumps(batch))


def fill_queue(site):
    """On 8 cores, of which 6 are taken for an hour: one job for each action but start."""
    report(
        site,
        submission("running", cores=6, limit=3600),
        start("running"),
        submission("wide", cores=8, limit=600, project="biology", user="bo"),
        submission("long", cores=2, limit=7200),
        submission("short", cores=2, limit=1800),
        submission("huge", cores=9),
    )
