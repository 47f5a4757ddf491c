"""SIGKILL in a stream of writes loses nothing that was acknowledged, and doubles nothing."""

import itertools
import time
from random import Random

import pytest

from support.ledger_model import Ledger, Stream, build_site
from support.rpc_api import word
from support.rpc_site import query

KILLS = 20
WRITES_PER_LIFE = 80


class Sender:
    """Keeps each write, under the same key, until it is acknowledged."""

    def __init__(self, site, random):
        self.site = site
        self.random = random
        self.stream = Stream(random)
        self.writes = []
        self.acknowledged = 0

    def send_unacknowledged(self):
        frames = [
            self.site.pack(method, key=f"write-{number}", **fields)
            for number, (method, fields) in enumerate(self.writes)
            if number >= self.acknowledged
        ]
        self.site.socket.sendall(b"".join(frames))

    def take_replies(self, count):
        for method, _ in self.writes[self.acknowledged : self.acknowledged + count]:
            reply = self.site.unpack(method, self.site.receive())
            if method == "ReportEvents":
                assert not any(result.HasField("error") for result in reply.results)
            self.acknowledged += 1

    def send_and_kill(self):
        self.writes += [self.stream.next_write() for _ in range(WRITES_PER_LIFE)]
        self.send_unacknowledged()
        self.take_replies(self.random.randrange(len(self.writes) - self.acknowledged))
        time.sleep(self.random.choice([0, 0, 0.001, 0.004]))
        self.site.restart()


def assert_holds(site, ledger):
    assert site.GetStatus().time == ledger.now
    accounts = {path: (node.value, node.usage) for path, node in site.nodes().items()}
    assert accounts == ledger.accounts()
    jobs = [(job.id, word(job, "state"), job.run, job.usage) for job in site.history()]
    expected = [(name, job.state, job.run, job.usage) for name, job in ledger.jobs.items()]
    assert jobs[::-1] == expected


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_acknowledged_writes_apply_exactly_once(empty, seed):
    build_site(empty)
    first_sequence = empty.GetStatus().sequence
    sender = Sender(empty, Random(seed))
    ledger = Ledger()
    applied = 0
    for _ in range(KILLS):
        sender.send_and_kill()
        # Writes past the last reply may have been stored too, but only whole and in order.
        stored = empty.GetStatus().sequence - first_sequence
        assert max(sender.acknowledged, applied) <= stored <= len(sender.writes)
        for write in itertools.islice(sender.writes, applied, stored):
            ledger.apply(*write)
        applied = stored
        assert_holds(empty, ledger)

    sender.send_unacknowledged()
    sender.take_replies(len(sender.writes) - sender.acknowledged)
    assert_holds(empty, sender.stream.ledger)
    assert query(empty.daemon, "PRAGMA integrity_check") == [("ok",)]
