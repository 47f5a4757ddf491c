"""A thousand users on connections of their own, while a resource manager runs jobs through."""

import re
import resource
from collections import namedtuple
from pathlib import Path

from support.network import add_token, grant
from support.rpc_site import event, started

CLIENTS = 1000
PROJECTS = 100
JOBS_PER_BATCH = CLIENTS
CORES = 2
RUN_TIME = 60
PLACEHOLDER = "########"
QUESTIONS = ["GetStatus", "ListQueue", "ListBalances", "GetCaller", "GetJob", "ListHistory"]

Sample = namedtuple("Sample", "jobs memory_mib log_mib")


def owner(number):
    return f"p{number % PROJECTS}/u{number}"


class Crowd:
    def __init__(self, site, callers):
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        self.site = site
        site.add_partition("batch", CORES * JOBS_PER_BATCH)
        users = [[f"u{n}" for n in range(first, CLIENTS, PROJECTS)] for first in range(PROJECTS)]
        rows = [{"project": f"p{n}", "users": users[n], "amount": 10**12} for n in range(PROJECTS)]
        site.ImportAwards(rows=rows)
        grant(site, "resource_manager", "manager", cluster="default")
        self.manager = callers.over_tls(f"Bearer {add_token(site, 'manager')}")
        ways = [callers.over_tls, callers.on_socket]
        self.users = [ways[n % 2](f"Bearer {add_token(site, f'u{n}')}") for n in range(CLIENTS)]
        self.batches = self.answers = 0
        self.largest_log = 0

        # Packed once: packing 30 million events in Python would take longer than the daemon does.
        ids = [f"{PLACEHOLDER}-{number:03}" for number in range(JOBS_PER_BATCH)]
        starts = [it for n, name in enumerate(ids) for it in started(name, owner(n), CORES)]
        ends = [event("finish", name) for name in ids]
        request = site.api.request_class("ReportEvents")
        self.starts, self.ends = (request(events=it).SerializeToString() for it in (starts, ends))

    def _report(self, template, step):
        prefix = f"{self.batches:08}"
        body = template.replace(PLACEHOLDER.encode(), prefix.encode())
        self.manager.call("ReportEvents", body=body, key=f"{prefix}-{step}")

    def _ask_all_at_once(self):
        asked = []
        for number, user in enumerate(self.users):
            method = QUESTIONS[(number + self.answers // CLIENTS) % len(QUESTIONS)]
            own_job = {"id": f"{self.batches:08}-{number:03}"}
            user.send(method, **own_job if method in ("GetJob", "ListHistory") else {})
            asked.append(method)
        return asked

    def _check_answers(self, asked):
        for number, (user, method) in enumerate(zip(self.users, asked)):
            answer = user.unpack(method, user.receive())
            if method == "GetCaller":
                assert answer.name == f"u{number}"
            elif method == "GetJob":
                assert answer.job.user == f"u{number}"
            elif method == "ListBalances":
                assert [it.project for it in answer.balances] == [f"p{number % PROJECTS}"]
            self.answers += 1

    def run_batch(self, with_questions):
        self._report(self.starts, "start")
        asked = self._ask_all_at_once() if with_questions else []
        self.site.advance(RUN_TIME)
        self._report(self.ends, "end")
        self.manager.GetPlan()
        self._check_answers(asked)
        self.batches += 1
        log = Path(f"{self.site.daemon.database}-wal")
        self.largest_log = max(self.largest_log, log.stat().st_size)

    def run(self, jobs, batches_per_round):
        """Every user asks something in each round. The log's size is its largest meanwhile."""
        self.largest_log = 0
        for number in range(jobs // JOBS_PER_BATCH):
            self.run_batch(with_questions=number % batches_per_round == 0)
        status = Path(f"/proc/{self.site.daemon.process.pid}/status").read_text()
        memory_kib = int(re.search(r"VmRSS:\s*(\d+)", status)[1])
        return Sample(self.batches * JOBS_PER_BATCH, memory_kib / 2**10, self.largest_log / 2**20)

    def assert_all_billed(self):
        assert self.site.GetReport().usage == self.batches * JOBS_PER_BATCH * CORES * RUN_TIME
