"""A client that works through a script on a faulty disk, and holds the daemon to its word."""

import contextlib
import copy
import itertools
import signal
from dataclasses import replace

from faults.tools.disk import Disk, read_trace
from faults.tools.faulty_daemon import EVERY_OPERATION, Fault, faulty
from faults.tools.readings import assert_same, assert_sound, read_state, read_tables
from support.daemon import PATIENCE, wait_until
from support.rpc_api import word
from support.rpc_site import Site

DOUBT = "may have been stored"
GROUP_SIZES = [1, 3, 1, 2]  # of the writes that are sent together


class Trial:
    """The database must hold steps 1 to n of the script, for an n from `least` to `most`."""

    def __init__(self, api, daemon, script):
        self.api = api
        self.daemon = daemon
        self.script = script
        self.disk = Disk()
        self.site = None
        self.records = []  # of the latest life
        self.answered = self.least = self.most = 1

    def branch(self):
        """A copy to go on with, while the daemon is down."""
        other = copy.copy(self)
        other.disk = copy.deepcopy(self.disk)
        return other

    def start(self, fault=Fault()):
        """False if the fault has ended the daemon. Its clock starts behind, so no time passes."""
        self.disk.mount(self.daemon.database)
        self.daemon.log_path.write_text("")
        self.trace = self.daemon.directory / "trace"
        with faulty(self.daemon, replace(fault, trace=self.trace)) as options:
            is_ready = self.daemon.try_to_start(**options)
        if not is_ready:
            self._bury(1 if fault.error else -signal.SIGKILL)
            assert self.failures(), self.daemon.log()
            return False
        self.site = Site(self.api, self.daemon)
        self.least = self.most = self.check_memory()
        return True

    def check_memory(self):
        state = read_state(self.site)
        stored = state["GetStatus"].sequence
        assert stored >= self.least, "a write that was acknowledged or shown is lost"
        assert stored <= self.most, "a write that was refused has come back"
        assert_same(state, self.script[stored].state)
        return stored

    def write_up_to(self, last):
        """Begins with the first write that has no answer. False if the fault stops it."""
        while self.answered < last:
            size = GROUP_SIZES[self.answered % len(GROUP_SIZES)]
            if not self._write(range(self.answered + 1, min(self.answered + size, last) + 1)):
                return False
        return True

    def _write(self, numbers):
        steps = [self.script[number] for number in numbers]
        frames = [self.site.pack(step.method, **step.fields) for step in steps]
        with contextlib.suppress(BrokenPipeError):
            self.site.socket.sendall(b"".join(frames))
        for number, step in zip(numbers, steps):
            reply = self.site.receive()
            if reply is None:
                self.most = max(self.most, numbers[-1])
                self._bury(-signal.SIGKILL)
                return False
            if word(reply.error, "code") != "unavailable":
                reply.ClearField("id")
                assert reply == step.reply
                self.answered = number
                self.least, self.most = max(self.least, number), max(self.most, number)
            elif DOUBT in reply.error.message:
                self.most = max(self.most, number)
        if self.answered < numbers[-1]:
            assert self.check_memory() == self.least
            assert_sound(self.site)
        return self.answered == numbers[-1]

    def live(self, last, fault=Fault()):
        """From a start to a clean stop, or until the fault shows."""
        if self.start(fault) and self.write_up_to(last):
            self.stop(fault)

    def at_first_commit(self, **details):
        """A fault at the sync of the next write, in the next life."""
        fault_free = self.branch()
        assert fault_free.start()
        fault_free.records = read_trace(fault_free.trace)
        at_start = len(fault_free.operations())
        assert fault_free.write_up_to(self.answered + 1)
        fault_free.kill()
        # The sync of the log's header, if there is one, follows a write at offset 0.
        pairs = enumerate(itertools.pairwise(fault_free.operations()[at_start:]), at_start + 2)
        number = next(n for n, (one, other) in pairs if one.offset and other.letter == "s")
        return Fault(number, **details)

    def is_in_doubt(self):
        return self.most > self.least

    def is_up(self):
        return self.daemon.process is not None

    def mend_disk(self):
        """Once the daemon writes again, nothing that it has refused may come back."""
        self.daemon.process.send_signal(signal.SIGUSR1)
        wait_until(lambda: "changes are refused" not in str(self.site.GetStatus().warnings))
        self.most = self.least

    def kill(self):
        self.daemon.process.kill()
        self._bury(-signal.SIGKILL)

    def stop(self, fault=Fault()):
        self.daemon.process.terminate()
        self._bury(0, *([] if fault.error or fault.number < 0 else [-signal.SIGKILL]))

    def _bury(self, *statuses):
        process, self.daemon.process = self.daemon.process, None
        assert process.wait(PATIENCE) in statuses, self.daemon.log()
        assert "Sanitizer" not in self.daemon.log() and "runtime error" not in self.daemon.log()
        if self.site is not None:
            self.site.close()
        self.records = read_trace(self.trace)
        self.disk.follow(self.records)

    def operations(self):
        return [record for record in self.records if record.letter in EVERY_OPERATION]

    def failures(self):
        return [record for record in self.records if record.letter.isupper()]

    def finish(self, last):
        """On a healthy disk the database opens, is whole, and takes the rest exactly once."""
        assert self.start(), self.daemon.log()
        assert_same(read_tables(self.daemon), self.script[self.least].tables)
        assert self.write_up_to(last)
        self.check_memory()
        assert_sound(self.site)
        self.kill()
