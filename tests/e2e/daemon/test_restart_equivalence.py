"""A daemon that is killed all the time cannot be told from one that never was."""

import os
from random import Random

import pytest

from support.random_commands import Commands
from support.rpc_api import word
from support.rpc_site import query

# More seeds search further.
SEEDS = int(os.environ.get("FAIRSHARED_SEEDS", 3))
COMMANDS = 1500  # or more, until every method has succeeded
COMMANDS_PER_RELOAD = 110
COMMANDS_PER_LIFE = 25

DAYS_APART_FROM_RUNS = """
    SELECT membership, partition, domain, lineage, sum(usage) FROM (
        SELECT membership, partition, domain, lineage, usage FROM runs
        UNION ALL SELECT membership, 0, domain, lineage, amount FROM manual_charges
        UNION ALL SELECT membership, partition, domain, lineage, -usage FROM daily_usage)
    GROUP BY 1, 2, 3, 4 HAVING sum(usage) <> 0"""


def read_everything(site):
    status = site.GetStatus()
    domains = site.ListDomains()
    readings = [status, domains, site.ListClasses(), site.ListPartitions(), site.ListSettings()]
    readings += [site.GetShares(domain=domain.name) for domain in domains.domains]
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
        downtime = self.commands.pick([0, 0, 45])
        self.troubled.restart("--config", self.config, clock=self.commands.clock + downtime)
        if downtime:
            self.run_command("SetClock", {"time": self.commands.clock + downtime})
        for expected, found in zip(read_everything(self.steady), read_everything(self.troubled)):
            assert str(found) == str(expected)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_restarts_change_nothing(api, new_daemon, connect, tmp_path, seed):
    config = tmp_path / "site.conf"
    config.write_text("tree.auto_create = true\n")
    steady, troubled = (connect(new_daemon().start("--config", config)) for _ in range(2))
    twins = Twins(steady, troubled, config, Random(seed))
    for count in range(1, 10 * COMMANDS):
        twins.run_command(*twins.commands.next_command())
        if count % COMMANDS_PER_RELOAD == 0:
            twins.change_settings()
        if count % COMMANDS_PER_LIFE == 0:
            twins.kill_one_and_compare()
            if count >= COMMANDS and twins.accepted == set(api.writes):
                break

    assert twins.accepted == set(api.writes)
    for table in ("settlements", "daily_usage", "ended_jobs", "manual_charges"):
        rows = query(steady.daemon, f"SELECT * FROM {table}")
        assert rows and query(troubled.daemon, f"SELECT * FROM {table}") == rows
    assert query(troubled.daemon, DAYS_APART_FROM_RUNS) == []
    assert query(troubled.daemon, "PRAGMA foreign_key_check") == []
