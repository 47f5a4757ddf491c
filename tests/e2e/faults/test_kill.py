"""SIGKILL under mixed load loses nothing that was acknowledged, and doubles nothing."""

import contextlib
import time
from random import Random

import pytest

from faults.tools.faulty_daemon import Fault, faulty
from faults.tools.form import seeds, sized
from faults.tools.ledger_model import build_site
from faults.tools.load import Reader, Watcher, Writer
from faults.tools.readings import assert_sound
from faults.tools.reckoning import Reckoning
from support.daemon import PATIENCE, wait_until
from support.rpc_site import Site, submit

KILLS = sized(15, 50)  # under load, for each seed
WRITERS = 4
TURNS_MAX = 150  # of the clients, in one life
BACKLOG = 10_001  # so many jobs are listed by a child process


class Ordeal:
    def __init__(self, site, random, tally):
        self.api, self.daemon = site.api, site.daemon
        self.random = random
        self.tally = tally
        self.writers = {name: Writer(name, random) for name in map(str, range(WRITERS))}
        self.clients = [*self.writers.values(), Reader(random), Reader(random), Watcher()]
        self.reckoning = Reckoning(self.writers, site.GetStatus().sequence)
        self.stored = self.reckoning.stored
        self.start_up_time = 0

    def connect(self):
        return Site(self.api, self.daemon)

    def connect_clients(self):
        """All connect before any sends, since a write may be the daemon's end."""
        for client, site in zip(self.clients, [self.connect() for _ in self.clients]):
            client.connect(site)

    def load(self, turns):
        """Ends with requests on their way."""
        self.connect_clients()
        for _ in range(turns):
            assert self.random.choice(self.clients).take_turn(), self.daemon.log()
        for client in self.clients:
            client.send_more()
        time.sleep(self.random.choice([0, 0, 0.0003, 0.001, 0.004]))

    def kill_under_load(self):
        self.load(self.random.randrange(TURNS_MAX))
        self.daemon.kill()
        for client in self.clients:
            client.take_the_rest()
        self.tally["kills under load"] += 1

    def kill_in_start_up(self):
        self.daemon.launch()
        time.sleep(self.random.random() * self.start_up_time)
        self.daemon.kill()
        self.tally["more in start-up"] += not self.daemon.became_ready()

    def kill_in_checkpoint(self):
        """Only a checkpoint writes to the database's own file. The first is that of start-up."""
        fault = Fault(self.random.randint(1, 50), landing=50, file=self.daemon.database.name)
        with faulty(self.daemon, fault) as options:
            is_ready = self.daemon.try_to_start(**options)
        if is_ready:
            self.connect_clients()
            wait_until(lambda: not all(client.take_turn() for client in self.clients))
            for client in self.clients:
                client.take_the_rest()
        self.daemon.process.wait(PATIENCE)  # by its own kill, which shows that the fault struck
        self.daemon.kill()
        self.tally["more in checkpoints"] += 1

    def restart_and_check(self):
        began = time.monotonic()
        self.daemon.start()
        self.start_up_time = time.monotonic() - began
        site = self.connect()
        self.reckoning.apply_what_is_stored(self.daemon, site.GetStatus().sequence)
        for name, writer in self.writers.items():
            assert self.stored[name] >= len(writer.replies), "an acknowledged write is lost"
        assert self.reckoning.sequence >= max(client.sequence_seen for client in self.clients)
        self.reckoning.assert_matches_model(site)
        site.close()

    def finish(self):
        for writer in self.writers.values():
            writer.connect(self.connect())
            writer.await_all_replies()
        self.daemon.kill()
        self.restart_and_check()
        assert self.stored == {name: len(writer.writes) for name, writer in self.writers.items()}
        with contextlib.closing(self.connect()) as site:
            assert_sound(site)


def add_backlog(site):
    site.add_partition("spare", 1)
    site.report(*(submit(n, partition="spare", held=True) for n in range(BACKLOG)))


@pytest.mark.parametrize("seed", seeds(2, 20))
def test_acknowledged_writes_apply_exactly_once(daemon, connect, seed, tally):
    site, random = connect(daemon), Random(seed)
    build_site(site)
    if seed % 4 == 3:
        add_backlog(site)
    ordeal = Ordeal(site, random, tally)
    for life in range(KILLS):
        ordeal.kill_under_load()
        if life % 4 == 1:
            ordeal.kill_in_start_up()
        elif life % 4 == 3:
            ordeal.kill_in_checkpoint()
        ordeal.restart_and_check()
        unanswered = sum(ordeal.stored[name] - len(w.replies) for name, w in ordeal.writers.items())
        tally["writes stored but unanswered"] += unanswered
    ordeal.finish()
    tally["writes"] += ordeal.stored.total()
    tally["reads"] += sum(client.reads for client in ordeal.clients)
