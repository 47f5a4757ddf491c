#!/usr/bin/python3
"""A resource manager in miniature, which speaks the socket's protocol itself.

    protoc -I /usr/include --python_out=. /usr/include/fairshare/v1/*.proto
    python3 manager.py SOCKET < jobs.txt

Each line is "PROJECT USER CORES SECONDS COMMAND". It submits them all, watches the plan, runs what
is offered, and reports each start and end. In a partition of nodes it takes the nodes that the plan
names, and gives them to the command in $NODES, for ssh or mpirun to use. It enforces no time limit,
and waits for a blocked job until that can run: `fsctl queue` says why. It outlasts a restart of the
daemon.
"""

import os
import re
import select
import socket
import subprocess
import sys
import time
import uuid
from typing import TypeVar

from fairshare.v1 import events_pb2, frame_pb2, plan_pb2
from google.protobuf.message import Message

HEADER_SIZE = 4
CALL_ID, WATCH_ID = 1, 2  # One call is open at a time, so all can have the same id.
TIMEOUT = 30  # seconds
PAUSE = 0.05
JOB_LINE = re.compile(r"(\S+)\s+(\S+)\s+(\d{1,12})\s+(\d{1,12})\s+(.+)")

Reply = TypeVar("Reply", bound=Message)


class Refused(Exception):
    """The daemon's message names the cause and the remedy."""


class Client:
    """One connection, with a watch on the plan."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.plan_changed = False
        self._connect()

    def call(self, method: str, message: Message, reply_type: type[Reply]) -> Reply:
        # With a key, a write that is sent twice is applied once.
        request = frame_pb2.Request(
            id=CALL_ID, method=method, key=uuid.uuid4().hex, body=message.SerializeToString()
        )
        while True:
            try:
                self._send(request)
                while (response := self._receive()).id != CALL_ID:
                    pass
                return reply_type.FromString(response.body)
            except ConnectionError:
                self._reconnect()

    def await_plan(self, seconds: float) -> None:
        try:
            if select.select([self.socket], [], [], seconds)[0]:
                self._receive()
        except ConnectionError:
            self._reconnect()

    def _connect(self) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(TIMEOUT)
        self.socket.connect(self.path)
        self._send(frame_pb2.Request(id=WATCH_ID, method="WatchPlan"))

    def _reconnect(self) -> None:
        deadline = time.monotonic() + TIMEOUT
        while True:
            self.socket.close()
            time.sleep(PAUSE)
            try:
                return self._connect()
            except OSError:
                if time.monotonic() > deadline:
                    raise

    def _send(self, request: frame_pb2.Request) -> None:
        data = request.SerializeToString()
        self.socket.sendall(len(data).to_bytes(HEADER_SIZE, "big") + data)

    def _receive(self) -> frame_pb2.Response:
        size = int.from_bytes(self._read(HEADER_SIZE), "big")
        response = frame_pb2.Response.FromString(self._read(size))
        if response.HasField("error"):
            raise Refused(response.error.message)
        self.plan_changed |= response.id == WATCH_ID
        return response

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (chunk := self.socket.recv(size - len(data))):
                raise ConnectionError("the daemon hung up")
            data += chunk
        return data


class Manager:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.pending: dict[str, str] = {}
        self.running: dict[str, subprocess.Popen[bytes]] = {}

    def report(self, event: events_pb2.JobEvent) -> bool:
        """Returns whether the event was accepted."""
        request = events_pb2.ReportEventsRequest(events=[event])
        reply = self.client.call("ReportEvents", request, events_pb2.ReportEventsResponse)
        if reply.results[0].HasField("error"):
            print(f"manager.py: {reply.results[0].error.message}", file=sys.stderr)
            return False
        return True

    def submit(self, line: str) -> bool:
        if not (fields := JOB_LINE.fullmatch(line.strip())):
            print("manager.py: give lines of PROJECT USER CORES SECONDS COMMAND", file=sys.stderr)
            return False
        job_id = f"{os.getpid()}.{len(self.pending) + 1}"
        job = events_pb2.SubmitEvent(project=fields[1], user=fields[2], time_limit=int(fields[4]))
        job.size.cores = int(fields[3])
        if is_accepted := self.report(events_pb2.JobEvent(id=job_id, submit=job)):
            self.pending[job_id] = fields[5]
        return is_accepted

    def start(self, job: plan_pb2.QueuedJob) -> None:
        is_backfilled = job.action == plan_pb2.ACTION_BACKFILL
        start = events_pb2.StartEvent(backfilled=is_backfilled, placement=job.placement)
        self.report(events_pb2.JobEvent(id=job.id, start=start))
        command = self.pending.pop(job.id)
        nodes = ",".join(placed.node for placed in job.placement)
        print(f"start {job.id}{' on ' if nodes else ''}{nodes}: {command}", flush=True)
        environment = os.environ | {"NODES": nodes}
        self.running[job.id] = subprocess.Popen(command, shell=True, env=environment)

    def follow_plan(self) -> None:
        """A pushed plan may be older than our latest report, so this asks for a fresh plan."""
        self.client.plan_changed = False
        reply = self.client.call("GetPlan", plan_pb2.GetPlanRequest(), plan_pb2.GetPlanResponse)
        for job in reply.plan.jobs:
            if job.action != plan_pb2.ACTION_RESERVED and job.id in self.pending:
                self.start(job)

    def reap(self) -> None:
        for job_id, process in list(self.running.items()):
            if process.poll() is not None:
                self.report(events_pb2.JobEvent(id=job_id, finish=events_pb2.FinishEvent()))
                del self.running[job_id]
                self.follow_plan()

    def run(self) -> None:
        while self.pending or self.running:
            if self.client.plan_changed:
                self.follow_plan()
            else:
                self.client.await_plan(PAUSE)
            self.reap()


def main(path: str) -> int:
    manager = Manager(Client(path))
    # A bad line is skipped. Stopping would leave the earlier jobs in the queue for ever.
    accepted = [manager.submit(line) for line in sys.stdin if line.strip()]
    manager.run()
    return 0 if all(accepted) else 1


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Usage: manager.py SOCKET < jobs.txt")
    try:
        sys.exit(main(sys.argv[1]))
    except (OSError, Refused) as error:
        sys.exit(f"manager.py: {sys.argv[1]}: {error}")
