"""Short ways to build a site, report jobs and read the outcome over RPC."""

import contextlib
import signal
import sqlite3

from support.daemon import MAXIMUM, START, wait_until
from support.rpc import Client
from support.rpc_api import word

BATCH_SIZE_MAX = 10_000


def submit(job_id, owner="physics/ada", cores=1, limit=100, submit_time=0, **more):
    project, user = owner.split("/")
    details = dict(project=project, user=user, size={"cores": cores}, time_limit=limit)
    return {"id": str(job_id), "submit_time": submit_time, "submit": details | more}


def event(kind, job_id, details=None, **header):
    return {"id": str(job_id), kind: details or {}, **header}


def started(job_id, *arguments, **options):
    """The events of a job that starts at once."""
    return [submit(job_id, *arguments, **options), event("start", job_id)]


def setting(key, value):
    return {"key": key, "value": str(value)}


def actions(jobs):
    return [f"{job.id}:{word(job, 'action')}" for job in jobs]


def ids(jobs):
    return [job.id for job in jobs]


def open_database(daemon):
    return contextlib.closing(sqlite3.connect(daemon.database, isolation_level=None))


def query(daemon, sql, *parameters):
    with open_database(daemon) as database:
        return database.execute(sql, parameters).fetchall()


class Site(Client):
    """A client of one of the tests' own daemons."""

    def __init__(self, api, daemon, stream=None):
        super().__init__(api, daemon.socket, stream)
        self.daemon = daemon

    def restart(self, *options, clock=START, cleanly=False):
        self.close()
        if cleanly:
            self.daemon.stop()
        else:
            self.daemon.kill()
        self.daemon.start(*options, clock=clock)
        super().__init__(self.api, self.daemon.socket)

    def reload(self):
        """Sends SIGHUP, and waits until the settings are taken or rejected."""

        def count_reloads():
            log = self.daemon.log()
            return log.count("reloaded the settings") + log.count("settings were rejected")

        before = count_reloads()
        self.daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: count_reloads() > before)

    def populate(self, cores=8, rate="0"):
        """The partition batch, physics/ada and biology/bo."""
        self.add_partition("batch", cores)
        for project, user in (("physics", "ada"), ("biology", "bo")):
            self.AddProject(name=project, account={"recovery_rate": rate})
            self.AddUser(name=user, project=project)
        return self

    def add_partition(self, name, cores, **place):
        self.AddPartition(name=name, edit={"capacity": {"cores": cores}}, **place)

    def set_rate(self, project, rate):
        self.ChangeProject(name=project, account={"recovery_rate": rate})

    def charge(self, amount, **request):
        self.AddUsage(project="physics", user="ada", amount=amount, **request)

    def advance(self, seconds):
        self.SetClock(advance=seconds)

    def report(self, *events, cluster=""):
        """Any number of events, of which none may be refused."""
        results = []
        for first in range(0, len(events), BATCH_SIZE_MAX):
            batch = events[first : first + BATCH_SIZE_MAX]
            results += self.ReportEvents(cluster=cluster, events=batch).results
        assert not [result.error for result in results if result.HasField("error")]
        return results

    def error_of(self, one_event):
        return self.ReportEvents(events=[one_event]).results[0].error

    def sync(self, *events):
        sync_id = self.BeginSync().sync_id
        self.report(*events)
        return self.EndSync(sync_id=sync_id)

    def nodes(self, **request):
        """The share tree by path: "physics" and "physics/ada"."""
        nodes = self.GetShares(**request).nodes
        return {f"{node.project}/{node.user}".rstrip("/"): node for node in nodes}

    def account(self, path, **request):
        """What the node's value lacks of the maximum, and its usage."""
        node = self.nodes(**request)[path]
        return MAXIMUM - node.value, node.usage

    def job(self, job_id, **request):
        return self.GetJob(id=str(job_id), **request).job

    def state(self, job_id, **request):
        return word(self.job(job_id, **request), "state")

    def plan(self, **request):
        return actions(self.GetPlan(**request).plan.jobs)

    def queue(self, **request):
        return self.all_jobs("ListQueue", **request)

    def history(self, **request):
        return self.all_jobs("ListHistory", **request)

    def setting(self, key):
        return next(item.value for item in self.ListSettings().settings if item.key == key)
