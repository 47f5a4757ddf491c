"""Clients that keep a daemon busy, a turn at a time, and that outlive it."""

from collections import deque

from faults.tools.ledger_model import Stream

WINDOW = 24  # unanswered requests on one connection
READS = [
    ("GetPlan", {"partition": "batch"}),
    ("GetReport", {"by": ["GROUPING_PROJECT", "GROUPING_USER"]}),
    ("GetShares", {}),
    ("GetStatement", {"project": "arts"}),
    ("GetStatus", {}),
    ("ListAudit", {"page_size": 50}),
    ("ListHistory", {"page_size": 50}),
    ("ListQueue", {}),
]


class BusyClient:
    """A subclass has `send_more`, and `take` for a response."""

    def __init__(self):
        self.site = None
        self.awaited = deque()
        self.sequence_seen = 0  # of the latest write that a reply has shown to exist
        self.reads = 0

    def connect(self, site):
        self.site = site
        self.awaited.clear()

    def send(self, requests):
        frames = b"".join(self.site.pack(method, **fields) for method, fields in requests)
        try:
            self.site.socket.sendall(frames)
        except (BrokenPipeError, ConnectionResetError):
            pass  # the next read tells of it

    def receive(self):
        """False if the daemon has died."""
        response = self.site.receive()
        if response is not None:
            self.take(response)
        return response is not None

    def take_turn(self):
        self.send_more()
        while len(self.awaited) > WINDOW or self.site.has_input():
            if not self.receive():
                return False
        return True

    def take_the_rest(self):
        """A reply that left before the kill is a promise like any other."""
        while self.receive():
            pass
        self.site.close()

    def unpack(self, method, response):
        reply = self.site.unpack(method, response)
        sequence = getattr(getattr(reply, "plan", reply), "sequence", 0)
        self.sequence_seen = max(self.sequence_seen, sequence)
        return reply


class Writer(BusyClient):
    """Sends each write again, under its key, until it has a reply; and sometimes after that."""

    def __init__(self, name, random):
        super().__init__()
        self.name = name
        self.random = random
        self.stream = Stream(random, name)
        self.writes = []
        self.replies = []

    def connect(self, site):
        super().connect(site)
        self.send_from(max(0, len(self.replies) - self.random.randrange(4)))

    def send_from(self, first):
        numbered = list(enumerate(self.writes[first:], first))
        self.awaited += [number for number, _ in numbered]
        self.send((m, fields | {"key": f"{self.name}-{n}"}) for n, (m, fields) in numbered)

    def send_more(self):
        first = len(self.writes)
        self.writes += [self.stream.next_write() for _ in range(self.random.randint(1, 4))]
        self.send_from(first)

    def take(self, response):
        number = self.awaited.popleft()
        reply = self.unpack(self.writes[number][0], response)
        assert not any(result.HasField("error") for result in getattr(reply, "results", []))
        if number == len(self.replies):
            self.replies.append(reply)
        assert reply == self.replies[number], "a retry has got another reply"

    def await_all_replies(self):
        while self.awaited:
            assert self.receive()
        self.site.close()


class Reader(BusyClient):
    def __init__(self, random):
        super().__init__()
        self.random = random

    def send_more(self):
        if len(self.awaited) < 2:
            read = self.random.choice(READS)
            self.awaited.append(read[0])
            self.send([read])

    def take(self, response):
        self.unpack(self.awaited.popleft(), response)
        self.reads += 1


class Watcher(BusyClient):
    def connect(self, site):
        super().connect(site)
        self.send([("WatchPlan", {"partition": "batch"})])

    def send_more(self):
        pass

    def take(self, response):
        self.unpack("WatchPlan", response)
        self.reads += 1
