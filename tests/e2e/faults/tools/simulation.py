"""Two daemons take the same random commands, and nothing but a seed decides what happens.

The steady one is left in peace. The troubled one is read after every step, killed, stopped, asked
twice and denied its disk, and must never differ from the other.
"""

import hashlib
import sqlite3
from collections import deque
from random import Random

from faults.tools.invariants import check_invariants
from faults.tools.readings import assert_same, assert_sound, read_state, read_tables
from support.allocation_year import DAY, assert_statements_match_balances
from support.daemon import START
from support.random_commands import Commands
from support.rpc import assert_error
from support.rpc_api import word
from support.troubles import full_disk

YEAR = 365.25 * DAY
LATEST_JOBS = 20  # that are read at each step; a restart reads more
RETRIES_KEPT = 50
ODDS = {"command": 88, "retry": 5, "restart": 4, "jump": 1, "reload": 1, "failed commit": 1}


def without_sequences(state):
    """A write takes a number even if it is refused."""
    copies = {name: type(reply)() for name, reply in state.items()}
    for name, copy in copies.items():
        copy.CopyFrom(state[name])
        holder = getattr(copy, "plan", copy)
        if hasattr(holder, "sequence"):
            holder.ClearField("sequence")
    return copies


class Simulation:
    def __init__(self, steady, troubled, config, seed):
        """Both daemons are new, and were started with `config`."""
        self.steady, self.troubled, self.config = steady, troubled, config
        self.random = Random(seed)
        self.commands = Commands(self.random)
        self.next_command = self.commands.next_command
        self.digest = hashlib.sha256()  # of every reply and state so far
        self.counts = dict.fromkeys(["steps", "commands", "refused", "retries", "restarts"], 0)
        self.accepted = set()
        self.answered = deque(maxlen=RETRIES_KEPT)
        self.latest = None  # what was done last, for the report of a failure
        self.state = read_state(troubled, LATEST_JOBS)
        self.database = sqlite3.connect(troubled.daemon.database)

    def step(self):
        kind = self.random.choices(list(ODDS), ODDS.values())[0]
        self.counts["steps"] += 1
        self.latest = kind
        if kind == "command":
            self.run_command(*self.next_command())
        else:
            getattr(self, kind.replace(" ", "_"))()

    def seek_new_methods(self):
        """For `next_command`: favours the methods that have not been accepted yet."""
        tries = 40 if self.random.random() < 0.3 else 1
        for _ in range(tries):
            method, fields = self.commands.next_command()
            if method not in self.accepted:
                break
        return method, fields

    def observe(self):
        """Takes in the new state, and gives the one before."""
        before, self.state = self.state, read_state(self.troubled, LATEST_JOBS)
        for reply in self.state.values():
            self.digest.update(reply.SerializeToString())
        assert self.state["GetStatus"].time == self.commands.now >= before["GetStatus"].time
        check_invariants(self.state, self.database)
        return before

    def assert_unchanged(self):
        before = self.observe()
        assert_same(self.state, before)

    def ask(self, site, method, fields):
        response = site.exchange(method, **fields)
        response.ClearField("id")
        self.digest.update(response.SerializeToString())
        return response

    def count_zones(self):
        return self.database.execute("SELECT count(DISTINCT zone) FROM zone_offsets").fetchall()[0][0]

    def run_command(self, method, fields):
        fields = fields | {"key": f"command-{self.counts['commands']}"}
        self.latest = method, fields
        self.counts["commands"] += 1
        zones_before = self.count_zones()
        response = self.ask(self.steady, method, fields)
        assert self.ask(self.troubled, method, fields) == response
        assert word(response.error, "code") not in ("internal", "unavailable"), response
        changes = not fields.get("dry_run")
        if changes:
            self.answered.append((method, fields, response))
        if response.HasField("error"):
            self.counts["refused"] += 1
            changes = False
        else:
            reply = self.steady.unpack(method, response)
            self.commands.observe(method, fields, reply)
            changes = changes and getattr(reply, "applied", True)
        before = self.observe()
        if changes:
            self.accepted.add(method)
            writes = self.state["GetStatus"].sequence - before["GetStatus"].sequence
            # A time zone's file is read once, and its offsets are a write of their own before the
            # command, so that a standby needs no such file.
            assert writes == 1 + self.count_zones() - zones_before
        else:
            assert_same(without_sequences(self.state), without_sequences(before))

    def retry(self):
        if self.answered:
            method, fields, response = self.random.choice(self.answered)
            self.counts["retries"] += 1
            assert self.ask(self.troubled, method, fields) == response
            self.assert_unchanged()

    def jump(self):
        leap = self.random.choice([-400 * DAY, -3 * DAY, -3600, 3600, 40 * DAY, 100 * DAY])
        self.run_command("SetClock", {"time": self.commands.now + leap})

    def reload(self):
        self.config.write_text(self.commands.config_text())
        self.steady.reload()
        self.troubled.reload()
        self.observe()

    def failed_commit(self):
        """The engine has applied the command by then, and must forget it."""
        method, fields = self.next_command()
        if fields.get("dry_run"):
            return
        with full_disk(self.troubled.daemon, file_size=4096):
            assert_error(self.troubled.exchange(method, **fields).error, "unavailable")
        self.assert_unchanged()
        self.restart()

    def restart(self):
        """The clock may come back behind or ahead."""
        clock = self.commands.clock + self.random.choice([0, 0, 0, 0, -DAY, 45, 45, 20 * DAY])
        self.counts["restarts"] += 1
        assert_sound(self.troubled)
        cleanly = self.random.random() < 0.2
        self.database.close()  # or the log would need no recovery
        self.troubled.restart("--config", self.config, clock=clock, cleanly=cleanly)
        self.database = sqlite3.connect(self.troubled.daemon.database)
        if clock <= self.commands.now:
            self.assert_unchanged()
        if clock != self.commands.clock:
            self.run_command("SetClock", {"time": clock})
        self.compare_twins()

    def compare_twins(self):
        assert_same(read_state(self.troubled), read_state(self.steady))
        assert_sound(self.troubled)
        for domain in self.state["ListDomains"].domains:
            assert_statements_match_balances(self.troubled, domain=domain.name)

    def finish(self):
        """Gives the tables."""
        self.restart()
        tables = read_tables(self.troubled.daemon)
        assert_same(tables, read_tables(self.steady.daemon))
        return tables

    def years(self):
        return (self.commands.now - START) / YEAR
