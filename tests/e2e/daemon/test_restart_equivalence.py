"""A daemon that is killed all the time cannot be told from one that never was."""

import os
from random import Random

import pytest

from support.allocation_year import DAY, assert_statements_match_balances, balances
from support.random_commands import PARTITIONS, PROJECTS, USERS, Commands
from support.rpc_api import word
from support.rpc_site import query

# More seeds search further.
SEEDS = int(os.environ.get("FAIRSHARED_SEEDS", 2))
LIVES = 60  # or more, until every method has succeeded
RELOADS_PER_LIFE = 0.25
COMMANDS_PER_LIFE = 25

DAYS_APART_FROM_RUNS = """
    SELECT membership, partition, domain, lineage, sum(usage) FROM (
        SELECT membership, partition, domain, lineage, usage FROM runs
        UNION ALL SELECT membership, partition, domain, lineage, -amount
            FROM refunds JOIN runs USING (job, run)
        UNION ALL SELECT membership, 0, domain, lineage, amount FROM manual_charges
        UNION ALL SELECT membership, partition, domain, lineage, -usage FROM daily_usage)
    GROUP BY 1, 2, 3, 4 HAVING sum(usage) <> 0"""
DAYS_APART_FROM_MONTHS = """
    SELECT month, membership, sum(usage) FROM (
        SELECT month, membership, usage FROM monthly_usage
        UNION ALL SELECT substr(day, 1, 7), membership, -usage FROM daily_usage)
    GROUP BY 1, 2 HAVING sum(usage) <> 0"""
CLOSINGS_THAT_MAKE_OR_LOSE_TIME = """
    SELECT month FROM closings JOIN closing_projects USING (domain, month) WHERE month_of_year < 12
    GROUP BY domain, month HAVING sum(after - before) + carried <> carried_in + released"""
TABLES = ["settlements", "daily_usage", "ended_jobs", "manual_charges", "posted_usage", "ledger"]
TABLES += ["ledger_years", "closings", "closing_projects", "audit"]
LEDGER_READS = ["ListBalances", "GetForecast", "ListClosings", "GetReport"]


def read_everything(site):
    status = site.GetStatus()
    domains = site.ListDomains()
    readings = [status, domains, site.ListClasses(), site.ListPartitions(), site.ListSettings()]
    readings += [site.ListLimits(), site.ListBookings(), site.ListRoles(), site.ListTokens()]
    for domain in domains.domains:
        readings += [site.call(read, domain=domain.name) for read in ["GetShares", *LEDGER_READS]]
    readings += [site.GetPlan(partition=partition.name) for partition in status.partitions]
    return readings + [site.ListQueue(), site.ListQueue(projected=True), site.ListHistory()]


class Twins:
    def __init__(self, steady, troubled, config, random):
        self.steady = steady
        self.troubled = troubled
        self.config = config
        self.commands = Commands(random)
        self.accepted = set()

    def run_command(self, method, fields):
        responses = [site.exchange(method, **fields) for site in (self.steady, self.troubled)]
        assert responses[0].error == responses[1].error, (method, fields)
        assert word(responses[0].error, "code") not in ("internal", "unavailable"), responses[0]
        if not responses[0].HasField("error"):
            replies = [self.steady.unpack(method, response) for response in responses]
            assert replies[0] == replies[1], (method, fields)
            self.commands.observe(method, fields, replies[0])
            self.accepted.add(method)

    def change_settings(self):
        self.config.write_text(self.commands.config_text())
        self.steady.reload()
        self.troubled.reload()

    def kill_one_and_compare(self):
        downtime = self.commands.pick([0, 0, 0, 0, 0, 45, 45, 20 * DAY])
        self.troubled.restart("--config", self.config, clock=self.commands.clock + downtime)
        if downtime:
            self.run_command("SetClock", {"time": self.commands.clock + downtime})
        for expected, found in zip(read_everything(self.steady), read_everything(self.troubled)):
            assert found == expected
        assert list(self.troubled.VerifyDatabase().differences) == []
        for domain in self.troubled.ListDomains().domains:
            assert_statements_match_balances(self.troubled, domain=domain.name)

    def live_once(self, next_command):
        for _ in range(COMMANDS_PER_LIFE):
            self.run_command(*next_command())
        if self.commands.random.random() < RELOADS_PER_LIFE:
            self.change_settings()
        self.kill_one_and_compare()

    def assert_same_tables(self):
        daemon = self.troubled.daemon
        for table in TABLES:
            rows = query(self.steady.daemon, f"SELECT * FROM {table}")
            assert rows and query(daemon, f"SELECT * FROM {table}") == rows, table
        assert query(daemon, DAYS_APART_FROM_RUNS) == []
        assert query(daemon, DAYS_APART_FROM_MONTHS) == []
        assert query(daemon, CLOSINGS_THAT_MAKE_OR_LOSE_TIME) == []
        assert query(daemon, "PRAGMA foreign_key_check") == []


@pytest.fixture(params=range(SEEDS))
def twins(request, new_daemon, connect, tmp_path):
    config = tmp_path / "site.conf"
    config.write_text("tree.auto_create = true\n")
    steady, troubled = (connect(new_daemon().start("--config", config)) for _ in range(2))
    return Twins(steady, troubled, config, Random(request.param))


def test_restarts_change_nothing(api, twins):
    for lives in range(1, 10 * LIVES):
        twins.live_once(twins.commands.next_command)
        if lives >= LIVES and twins.accepted == set(api.writes):
            break
    assert twins.accepted == set(api.writes)
    twins.assert_same_tables()


def test_restarts_change_nothing_in_allocation_years(twins):
    twins.run_command("AddDomain", {"name": "d1"})
    for name, cluster, domain in zip(PARTITIONS, ("c0", "c0", "c1"), ("default", "d1", "default")):
        place = {"cluster": cluster, "domain": domain, "edit": {"capacity": {"cores": 16}}}
        twins.run_command("AddPartition", {"name": name} | place)
    rows = [{"project": name, "users": USERS} for name in PROJECTS]
    twins.run_command("ImportAwards", {"rows": rows})
    for _ in range(LIVES // 2):
        twins.live_once(twins.commands.next_in_allocation_year)
        for project, balance in balances(twins.troubled, domain="default").items():
            report = twins.troubled.GetReport(domain="default", project=project)
            assert balance.usage == report.usage
    twins.assert_same_tables()
