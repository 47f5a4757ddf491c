"""A real etcd cluster on a loopback address of its own, and cables to it that can be cut."""

import contextlib
import json
import os
import random
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

from support.daemon import PATIENCE, wait_until

IS_INSTALLED = shutil.which("etcd") is not None and shutil.which("etcdctl") is not None
CLIENT_PORT, PEER_PORT = 23790, 23800
QUICK = ["--heartbeat-interval=50", "--election-timeout=500"]  # so that a lease can be 2 s


def unused_loopback_address():
    """One of sixteen million, so that fixed ports do not meet."""
    return "127." + ".".join(str(random.SystemRandom().randint(1, 254)) for _ in range(3))


class Etcd:
    def __init__(self, size, *options, authority=None, timing=QUICK):
        """With an authority it speaks TLS, and wants client certificates."""
        self.host = unused_loopback_address()
        self.directory = Path(tempfile.mkdtemp(prefix="etcd-"))
        self.processes = [None] * size
        self.options = [*timing, *options]
        self.client_options = []
        self.scheme = "http" if authority is None else "https"
        if authority is not None:
            certificate, key = authority.issue("etcd", f"IP:{self.host}")
            self.options += [f"--cert-file={certificate}", f"--key-file={key}"]
            self.options += ["--client-cert-auth", f"--trusted-ca-file={authority.certificate}"]
            self.client_options = [f"--cacert={authority.certificate}"]
            self.client_options += [f"--cert={certificate}", f"--key={key}"]
        self.addresses = [(self.host, CLIENT_PORT + number) for number in range(size)]
        self.urls = [f"{self.scheme}://{host}:{port}" for host, port in self.addresses]

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        self.kill(*range(len(self.processes)))
        shutil.rmtree(self.directory)

    def launch(self, number):
        peers = [f"http://{self.host}:{PEER_PORT + n}" for n in range(len(self.processes))]
        command = ["etcd", f"--name=e{number}", f"--data-dir={self.directory}/{number}"]
        command += [f"--{flag}-client-urls={self.urls[number]}" for flag in ("listen", "advertise")]
        command += [f"--{f}-peer-urls={peers[number]}" for f in ("listen", "initial-advertise")]
        command += ["--initial-cluster=" + ",".join(f"e{n}={url}" for n, url in enumerate(peers))]
        with (self.directory / f"{number}.log").open("a") as log:
            self.processes[number] = subprocess.Popen([*command, *self.options], stderr=log)

    def start(self):
        """Starts or wakes whichever members are not running, and waits for all."""
        for number, process in enumerate(self.processes):
            if process is None:
                self.launch(number)
            else:
                process.send_signal(signal.SIGCONT)
        for number in range(len(self.processes)):
            try:
                wait_until(lambda: self.answers(number))
            except AssertionError:
                print((self.directory / f"{number}.log").read_text()[-8000:])
                raise
        return self

    def add_user(self, prefix, password):
        """Turns authentication on, with the manual's user."""
        self.run("user", "add", "root:secret")
        self.run("user", "grant-role", "root", "root")
        self.run("user", "add", f"fairshared:{password}")
        self.run("role", "add", "fairshared")
        self.run("role", "grant-permission", "--prefix", "fairshared", "readwrite", prefix)
        self.run("user", "grant-role", "fairshared", "fairshared")
        self.run("auth", "enable")
        self.client_options.append("--user=root:secret")

    def answers(self, number):
        assert self.processes[number].poll() is None, "a member of etcd has ended"
        return self.run("get", "x", endpoint=self.urls[number], check=False).returncode == 0

    def kill(self, *numbers):
        for number in numbers:
            process, self.processes[number] = self.processes[number], None
            if process is not None:
                process.kill()
                process.wait(PATIENCE)

    def freeze(self, number):
        self.processes[number].send_signal(signal.SIGSTOP)

    def wipe(self):
        self.kill(*range(len(self.processes)))
        for number in range(len(self.processes)):
            shutil.rmtree(self.directory / str(number))

    def run(self, *words, endpoint=None, check=True):
        running = [url for url, process in zip(self.urls, self.processes) if process is not None]
        command = ["etcdctl", f"--endpoints={endpoint or ','.join(running)}", *self.client_options]
        command += ["--dial-timeout=1s", f"--command-timeout={PATIENCE if check else 1}s"]
        environment = os.environ | {"ETCDCTL_API": "3"}
        result = subprocess.run([*command, *map(str, words)], capture_output=True, env=environment)
        assert result.returncode == 0 or not check, result.stderr
        return result

    def json(self, *words):
        return json.loads(self.run("--write-out=json", *words).stdout)

    def leader(self):
        """The number of the member that leads etcd itself."""

        def find():
            for member in self.json("endpoint", "status"):
                if member["Status"].get("leader") == member["Status"]["header"]["member_id"]:
                    return member["Endpoint"]

        return self.urls.index(wait_until(find))


class Cable:
    """Passes one daemon's connections on to the members of etcd, at `urls`.

    While `is_cut`, it holds back what is sent, and delivers it once it is mended, however late.
    """

    def __init__(self, cluster):
        self.is_cut = False
        self.swallows = lambda request: False  # whether to hang up instead of passing the answer on
        self.swallowed = 0
        self.cuts_before = lambda request: False
        self.is_open = True
        self.targets = {socket.create_server(("127.0.0.1", 0)): to for to in cluster.addresses}
        self.urls = [f"http://127.0.0.1:{server.getsockname()[1]}" for server in self.targets]
        self.others = {}
        self.doomed = set()
        self.thread = threading.Thread(target=self._serve)
        self.thread.start()

    def close(self):
        self.is_open = False
        self.thread.join()
        for stream in [*self.targets, *self.others]:
            stream.close()

    def holds(self, is_sought):
        """Whether such a request waits in a connection that was open when the cable was cut."""
        waiting = select.select(list(self.others), [], [], 0)[0]
        return any(is_sought(stream.recv(1 << 20, socket.MSG_PEEK)) for stream in waiting)

    def _serve(self):
        while self.is_open:
            watched = [] if self.is_cut else [*self.targets, *self.others]
            for stream in select.select(watched, [], [], 0.01)[0]:
                if stream in self.targets:
                    self._accept(stream)
                elif stream in self.others and not self.is_cut:
                    self._pass_on(stream)

    def _accept(self, server):
        near = server.accept()[0]
        try:
            far = socket.create_connection(self.targets[server], 1)
        except OSError:
            near.close()
            return
        for one, other in ((near, far), (far, near)):
            one.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            one.settimeout(1)
            self.others[one] = other

    def _pass_on(self, stream):
        other = self.others[stream]
        with contextlib.suppress(OSError):
            data = stream.recv(1 << 20, socket.MSG_PEEK)
            if self.cuts_before(data):
                self.is_cut = True
                return
            data = stream.recv(len(data))
            if data and stream not in self.doomed:
                if self.swallows(data):
                    self.doomed.add(other)
                other.sendall(data)
                return
        self.swallowed += stream in self.doomed
        for end in (stream, other):
            del self.others[end]
            end.close()
