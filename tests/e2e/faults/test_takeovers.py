"""A group under load loses its leader again and again, and nothing that was acknowledged."""

import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from faults.tools.form import seeds, sized
from faults.tools.ledger_model import build_site
from faults.tools.load import WINDOW, Writer
from faults.tools.readings import assert_sound
from faults.tools.reckoning import OTHERS, Reckoning
from support.daemon import wait_until
from support.group import SHORT_LEASE
from support.rpc_site import Site, query

ROUNDS = sized(1, 5)  # of every trouble, for each seed
WRITERS = 3
NAMES = "abc"
SILENCE = 0.5  # seconds, after which a writer tries another member


class RovingWriter(Writer):
    """Tries members at random, until one takes its writes."""

    def __init__(self, name, random, group):
        super().__init__(name, random)
        self.group = group
        self.is_ending = threading.Event()
        self.is_abandoned = False

    def run(self):
        while not self.is_abandoned:
            if self.is_ending.is_set() and len(self.replies) == len(self.writes):
                return
            member = self.group[self.random.choice(NAMES)]
            with contextlib.suppress(OSError):
                with contextlib.closing(Site(self.group.api, member)) as site:
                    site.socket.settimeout(SILENCE)
                    self.connect(site)
                    self.work()
            time.sleep(0.01)

    def work(self):
        while self.awaited or not self.is_ending.is_set():
            if len(self.awaited) < WINDOW and not self.is_ending.is_set():
                self.send_more()
                time.sleep(0.005)
            while self.awaited and (len(self.awaited) >= WINDOW or self.site.has_input(0.001)):
                response = self.site.receive()
                if response is None or response.HasField("not_leading"):
                    return
                self.take(response)
            if self.is_ending.is_set() and self.awaited and not self.site.has_input(SILENCE):
                return


class Ordeal:
    def __init__(self, group, random, tally):
        self.group, self.etcd, self.random, self.tally = group, group.etcd, random, tally
        self.writers = {
            name: RovingWriter(name, Random(random.random()), group)
            for name in map(str, range(WRITERS))
        }
        self.reckoning = Reckoning(self.writers, group.read("a", "GetStatus").sequence)
        self.futures = []
        self.handovers = 0

    def await_progress(self):
        """Until each writer has had more acknowledged."""
        counts = [len(writer.replies) for writer in self.writers.values()]

        def has_moved():
            for future in self.futures:
                assert not future.done(), future.result()
            return all(len(w.replies) > count for w, count in zip(self.writers.values(), counts))

        wait_until(has_moved)

    def await_successor(self, *lost):
        self.group.await_leader(*(name for name in NAMES if name not in lost))
        self.tally["takeovers"] += 1
        self.await_progress()

    @contextlib.contextmanager
    def stray_write(self, leader):
        """Gives a function that sends the former leader a write, which it must not acknowledge."""
        with self.group.connect(leader) as site:

            def send():
                with contextlib.suppress(ConnectionError):
                    site.send("AddProject", name="stray", key="stray")

            yield send
            response = site.receive()
            assert response is None or response.HasField("error"), "two leaders acknowledged"

    def kill_leader(self, leader):
        self.group[leader].kill()
        self.await_successor(leader)
        self.group.start(leader)

    def freeze_leader(self, leader):
        with self.stray_write(leader) as send:
            self.group.freeze(leader)
            self.await_successor(leader)
            send()
            self.group.wake(leader)

    def cut_leader_off(self, leader):
        with self.stray_write(leader) as send:
            self.group[leader].cable.is_cut = True
            self.await_successor(leader)
            send()
            self.group[leader].cable.is_cut = False

    def depose_leader_in_an_append(self, leader):
        """Its lease holds, so only the transaction keeps it from acknowledging."""
        cable = self.group[leader].cable
        cable.is_cut = True
        self.etcd.run("del", self.group.prefix + "leader")
        self.group.await_leader(*(name for name in NAMES if name != leader))
        cable.is_cut = False
        self.await_successor()

    def hand_over(self, _):
        """It is refused until the leader knows of a standby."""

        def is_accepted():
            self.handovers += 1
            key = f"{OTHERS}-{self.handovers}"
            response = self.group.ask(self.group.await_leader(), "HandOver", key=key)
            return not response.HasField("error")

        wait_until(is_accepted)
        self.tally["handovers"] += 1

    def kill_leader_and_etcds_leader(self, leader):
        self.etcd.kill(self.etcd.leader())
        self.kill_leader(leader)
        self.etcd.start()

    def freeze_a_member_of_etcd(self, _):
        self.etcd.freeze(self.random.randrange(3))
        time.sleep(2)
        self.await_progress()
        self.etcd.start()

    def kill_etcds_quorum(self, leader):
        self.etcd.kill(*self.random.sample(range(3), self.random.randint(2, 3)))
        self.group.await_state(leader, "cut_off")
        self.etcd.start()
        self.tally["losses of the quorum"] += 1

    def wipe_a_standby(self, leader):
        """And it must be good enough to take over afterward."""
        wiped, other = self.random.sample([name for name in NAMES if name != leader], 2)
        self.group[wiped].kill()
        self.group.wipe(wiped)
        self.group.start(wiped)
        self.group.await_state(wiped, "standby")
        self.tally["wiped disks"] += 1
        for name in (other, leader):
            self.group[name].kill()
        self.await_successor(other, leader)
        for name in (other, leader):
            self.group.start(name)

    def settle(self):
        """Gives the leader, once the others stand by and all that was acknowledged is found."""
        self.await_progress()
        for name in NAMES:
            wait_until(lambda: self.group.state(name) in ("leader", "standby"))
        acknowledged = {name: len(writer.replies) for name, writer in self.writers.items()}
        leader = self.group.await_leader()
        last = self.group.read(leader, "GetStatus").sequence
        self.reckoning.apply_what_is_stored(self.group[leader], last)
        for name, count in acknowledged.items():
            assert self.reckoning.stored[name] >= count, "an acknowledged write is lost"
        return leader

    def run(self):
        troubles = [self.kill_leader, self.freeze_leader, self.cut_leader_off, self.hand_over]
        troubles += [self.kill_leader_and_etcds_leader, self.freeze_a_member_of_etcd]
        troubles += [self.kill_etcds_quorum, self.wipe_a_standby, self.depose_leader_in_an_append]
        for _ in range(ROUNDS):
            for trouble in self.random.sample(troubles, len(troubles)):
                leader = self.settle()
                print(trouble.__name__, "while", leader, "leads")
                time.sleep(self.random.random() / 10)
                trouble(leader)
        self.settle()


@pytest.mark.parametrize("seed", seeds(1, 5))
def test_no_acknowledged_write_is_lost_or_doubled(etcd, new_group, seed, tally):
    group = new_group(etcd, SHORT_LEASE, "group.journal_limit = 1M", has_cables=True)
    group.create(*NAMES)
    with group.connect("a") as site:
        build_site(site)
    ordeal = Ordeal(group, Random(seed), tally)
    writers = ordeal.writers.values()
    with ThreadPoolExecutor(WRITERS) as pool:
        ordeal.futures = [pool.submit(writer.run) for writer in writers]
        try:
            ordeal.run()
        except BaseException:
            for writer in writers:
                writer.is_abandoned = True
            raise
        finally:
            for writer in writers:
                writer.is_ending.set()
        for future in ordeal.futures:
            future.result()

    leader = group.await_leader()
    with group.connect(leader) as site:
        ordeal.reckoning.apply_what_is_stored(group[leader], site.GetStatus().sequence)
        assert ordeal.reckoning.stored == {writer.name: len(writer.writes) for writer in writers}
        ordeal.reckoning.assert_matches_model(site)
        assert_sound(site)
    group.await_equal_contents()
    group.assert_none_diverged()
    assert query(group[leader], "SELECT * FROM nodes WHERE name = 'stray'") == []
    tally["writes"] += ordeal.reckoning.stored.total()
