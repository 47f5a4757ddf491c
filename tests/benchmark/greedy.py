#!/usr/bin/python3
"""Times a resource manager's event and plan while one user does their worst, beside a quiet daemon.

Usage: tests/benchmark/greedy.py [SECONDS FOR EACH]     FAIRSHARED_BUILD names the build.
"""

import contextlib
import multiprocessing
import selectors
import socket
import ssl
import statistics
import sys
import time
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support.alone import networked_site  # noqa: E402
from support.network import add_token, grant  # noqa: E402
from support.rpc_site import event, submit  # noqa: E402

PENDING = 100_000
PROJECTS = 1000
USERS = 10_000
CONNECTIONS = 120
PAUSE = 0.005


def populate(site):
    site.add_partition("batch", 16_384)
    users = [[f"u{n}" for n in range(first, USERS, PROJECTS)] for first in range(PROJECTS)]
    rows = [{"project": f"p{n}", "users": users[n], "amount": 10**11} for n in range(PROJECTS)]
    site.ImportAwards(rows=rows)
    site.advance(340 * 86400)
    site.RunJeopardy(force=True)
    random = Random(1)
    owners = [f"p{n % PROJECTS}/u{n % USERS}" for n in range(PENDING)]
    site.report(*(submit(n, it, 2 ** random.randrange(10), 3600) for n, it in enumerate(owners)))
    site.report(*(event("start", job.id) for job in site.GetPlan().plan.jobs if not job.reason))


def flood(method, reads=True, **fields):
    """Keeps every connection full of the same request."""

    def load(connect):
        selector = selectors.DefaultSelector()
        for _ in range(CONNECTIONS):
            client = connect()
            client.socket.sendall(client.pack(method, **fields) * 200)
            selector.register(client.socket, selectors.EVENT_READ, client)
        while reads:
            for ready, _ in selector.select():
                ready.data.receive()
                ready.data.send(method, **fields)
        time.sleep(3600)

    return load


def drip(connect):
    clients = [connect() for _ in range(CONNECTIONS)]
    while True:
        for byte in clients[0].pack("GetStatus"):
            for client in clients:
                client.socket.sendall(bytes([byte]))


def reconnect(connect):
    while True:
        with contextlib.closing(connect()) as client:
            client.GetCaller()


def shake_hands(connect):
    """Opens many connections, and only then begins TLS on all of them."""
    with contextlib.closing(connect()) as client:
        address, context = client.socket.getpeername(), client.socket.context
    hello = ssl.MemoryBIO()
    with contextlib.suppress(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), hello, server_hostname="localhost").do_handshake()
    hello = hello.read()
    while True:
        streams = [socket.create_connection(address) for _ in range(500)]
        time.sleep(0.5)
        for stream in streams:
            stream.sendall(hello)
        for stream in streams:
            stream.recv(1)
            stream.close()


LOADS = {
    "nobody else": lambda connect: time.sleep(3600),
    "a byte at a time": drip,
    "connecting without end": reconnect,
    "500 handshakes at once": shake_hands,
    "listings, never read": flood("ListQueue", reads=False, page_size=10_000),
    "status": flood("GetStatus"),
    "the head of the queue": flood("ListQueue", limit=2000, page_size=2000),
    "the whole queue": flood("ListQueue", page_size=10_000),
    "the same, a job a page": flood("ListQueue", page_size=1),
    "the share tree": flood("GetShares"),
    "explanations": flood("GetExplanation", id=str(PENDING - USERS)),
    "dry runs": flood("GetPreview", submit={"size": {"cores": 512}, "time_limit": 3600}),
    "overviews": flood("GetOverview"),
    "timelines": flood("GetTimeline"),
    "histories of shares": flood("GetShareHistory", days=31),
    "balances": flood("ListBalances"),
    "a year of closings": flood("ListClosings", year=2026),
    "searches of the history": flood("ListHistory", state="JOB_STATE_LOST"),
    "a misspelt name": flood("ListQueue", user="u1234x"),
    "changes of priority": flood("ReportEvents", events=[event("change", 0, {"priority": 1})] * 100),
}


def time_plans(manager, seconds):
    """In milliseconds."""
    times = []
    end = time.monotonic() + seconds
    while (began := time.monotonic()) < end:
        manager.report(event("change", PENDING - 1, {"priority": len(times) % 256}))
        manager.GetPlan()
        times.append((time.monotonic() - began) * 1000)
        time.sleep(PAUSE)
    return times


def main():
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 10
    with networked_site("tls://127.0.0.1:0") as (site, callers):
        populate(site)
        grant(site, "resource_manager", "manager", cluster="default")
        manager = callers.over_tls(f"Bearer {add_token(site, 'manager')}")
        print(f"{'milliseconds, beside':26}{'median':>8}{'99%':>8}{'longest':>8}")
        for name, load in LOADS.items():
            authorization = f"Bearer {add_token(site, 'u0')}"
            user = multiprocessing.Process(target=load, args=[lambda: callers.over_tls(authorization)])
            user.start()
            times = time_plans(manager, seconds)
            if not user.is_alive():
                sys.exit(f"{name}: the load failed")
            user.kill()
            user.join()
            site.RevokeToken(id=site.ListTokens().tokens[-1].id)
            figures = statistics.median(times), sorted(times)[len(times) * 99 // 100], max(times)
            print(f"{name:26}" + "".join(f"{figure:8.1f}" for figure in figures), flush=True)
            time.sleep(1)  # for the daemon to drop that user's connections


if __name__ == "__main__":
    main()
