"""One handle of the shared libfairshare, in a library-driver process."""

import json
import select
import subprocess

import pytest

from support.daemon import PATIENCE
from support.paths import BUILD

DRIVER = BUILD / "bin" / "library-driver"
OK, REFUSED, UNREACHABLE, TIMEOUT, AGAIN, MISUSE, FAILED = range(7)
FOREVER = -1
OPTIONS = "address ca token token_file certificate key munge_socket".split()


def read_line(stream):
    """From an unbuffered pipe. Fails where a plain readline would hang."""
    assert select.select([stream], [], [], PATIENCE)[0], "gave up waiting"
    return stream.readline().decode()


class Library:
    def __init__(self, socket_path, **options):
        if not DRIVER.exists():
            pytest.skip("library-driver is not built; configure with -DFAIRSHARED_TESTS=ON")
        command = [DRIVER] if socket_path is None else [DRIVER, socket_path]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
        )

    def begin(self, *order):
        self.process.stdin.write(json.dumps(order).encode() + b"\n")
        self.process.stdin.flush()

    def finish(self):
        line = read_line(self.process.stdout)
        assert line, f"the driver ended with status {self.process.wait()}"
        return json.loads(line)

    def do(self, *order):
        self.begin(*order)
        return self.finish()

    def set(self, **options):
        for name, value in options.items():
            assert self.do("option", OPTIONS.index(name), str(value))["status"] == OK
        return self

    def call(self, method, **request):
        return self.do("call", method, request)

    def send(self, method, **request):
        """Returns the request's id."""
        answer = self.do("send", method, request)
        assert answer["status"] == OK, answer
        return answer["id"]

    def receive(self, milliseconds=FOREVER):
        return self.do("receive", milliseconds)

    def close(self):
        """A sanitizer's finding shows here, as the exit status."""
        try:
            self.process.communicate(timeout=PATIENCE)
        finally:
            self.process.kill()
        assert self.process.returncode == 0


def receive_by_descriptor(library):
    """As an event loop does. Returns the reply, and the descriptors that were waited on."""
    descriptors = set()
    reply = {"status": AGAIN}
    while reply["status"] == AGAIN:
        state = library.do("poll", PATIENCE * 1000)
        assert state["readable"]
        descriptors.add(state["descriptor"])
        reply = library.receive(0)
    return reply, descriptors
