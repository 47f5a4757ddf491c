"""Certificates, munged, and ways to reach a daemon as somebody in particular."""

import functools
import hashlib
import os
import re
import secrets
import socket
import ssl
import subprocess

import pytest

from support.daemon import PATIENCE, wait_until
from support.rpc_http import HttpSite, Wire
from support.rpc_site import Site

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


class Authority:
    """Issues certificates with the openssl program."""

    def __init__(self, directory):
        self.directory = directory
        usage = ["-addext", "keyUsage=critical,keyCertSign"]  # Python 3.13 insists on it
        self.certificate, self.key = self._make("authority", "/CN=Test authority", *usage)
        self.issued = {}

    def _make(self, stem, subject, *options):
        files = self.directory / f"{stem}.crt", self.directory / f"{stem}.key"
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split()
        command += ["-subj", subject, "-out", files[0], "-keyout", files[1], *options]
        subprocess.run(command, check=True, capture_output=True)
        return files

    def issue(self, subject, names="IP:127.0.0.1,DNS:localhost", days=30):
        """The files of a certificate and its key. A bare `subject` is the common name."""
        if (subject, names, days) not in self.issued:
            options = ["-CA", self.certificate, "-CAkey", self.key, "-days", str(days)]
            options += ["-addext", f"subjectAltName={names}"]
            options += ["-addext", "basicConstraints=CA:false"]
            whole = subject if subject.startswith("/") else f"/CN={subject}"
            self.issued[subject, names, days] = self._make(len(self.issued), whole, *options)
        return self.issued[subject, names, days]

    def daemon_options(self, *urls):
        certificate, key = self.issue("daemon")
        settings = [f"tls.certificate={certificate}", f"tls.key={key}"]
        settings += [f"tls.client_ca={self.certificate}", f"network.listen={','.join(urls)}"]
        return [f"--set={setting}" for setting in settings]

    @functools.cache
    def client_context(self, certificate=None):
        context = ssl.create_default_context(cafile=self.certificate)
        if certificate is not None:
            context.load_cert_chain(*certificate)
        return context


class Munged:
    def __init__(self, directory):
        directory.chmod(0o755)
        self.socket = directory / "socket"
        key = directory / "key"
        key.touch(0o600)
        key.write_bytes(os.urandom(128))
        files = [f"--socket={self.socket}", f"--key-file={key}", f"--pid-file={directory}/pid"]
        files += [f"--seed-file={directory}/seed", "--origin=127.0.0.1"]
        self.process = subprocess.Popen(
            ["/usr/sbin/munged", "--foreground", *files], stderr=subprocess.DEVNULL
        )
        wait_until(lambda: self.socket.exists() or self.process.poll() is not None)
        assert self.process.poll() is None

    def stop(self):
        self.process.terminate()
        self.process.wait(PATIENCE)

    def authorization(self, uid=None, payload="fairshared"):
        command = ["munge", f"--socket={self.socket}", "--string", payload]
        made = subprocess.run(command, user=uid, check=True, capture_output=True, text=True)
        return f"MUNGE {made.stdout.strip()}"

    def authorizations(self, uid, count):
        """Quicker than one at a time."""
        script = f'for _ in $(seq {count}); do munge --socket="$0" --string fairshared; done'
        made = subprocess.check_output(["sh", "-c", script, self.socket], user=uid, text=True)
        return [f"MUNGE {credential}" for credential in made.split()]


def port_of(daemon, scheme):
    return int(re.findall(rf"listening on {scheme}://\S+:(\d+)", daemon.log())[-1])


def add_token(site, name, **more):
    """Returns the secret."""
    secret = secrets.token_hex(16)
    site.AddToken(name=name, hash=hashlib.sha256(secret.encode()).hexdigest(), **more)
    return secret


def grant(site, role, name, **scope):
    site.GrantRole(grant={"name": name, "role": f"ROLE_{role.upper()}", **scope})


class Callers:
    """Opens connections to the daemon of `site`, which is its administrator's."""

    def __init__(self, site, authority):
        self.site = site
        self.authority = authority
        self.clients = []

    def close(self):
        for client in self.clients:
            client.close()

    def _client(self, stream=None, authorization=None):
        self.clients.append(Site(self.site.api, self.site.daemon, stream))
        if authorization is not None:
            self.clients[-1].authorize(authorization)
        return self.clients[-1]

    def on_socket(self, authorization):
        return self._client(authorization=authorization)

    def named(self, name):
        """On the Unix socket, with a new token."""
        return self.on_socket(f"Bearer {add_token(self.site, name)}")

    def as_user(self, uid):
        """The kernel notes who connects, so a child of that user does it for us."""
        daemon = self.site.daemon
        for directory in (daemon.directory, daemon.directory.parent):
            directory.chmod(0o755)
        stream = socket.socket(socket.AF_UNIX)
        stream.settimeout(PATIENCE)
        if (child := os.fork()) == 0:
            status = 1
            try:
                os.setuid(uid)
                status = stream.connect_ex(str(daemon.socket))
            finally:
                os._exit(status)
        assert os.waitpid(child, 0)[1] == 0
        return self._client(stream)

    def over_tls(self, authorization=None, certificate=None):
        plain = socket.create_connection(("127.0.0.1", port_of(self.site.daemon, "tls")), PATIENCE)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        context = self.authority.client_context(certificate)
        return self._client(context.wrap_socket(plain, server_hostname="localhost"), authorization)

    def wire(self, scheme="http", certificate=None):
        context = self.authority.client_context(certificate) if scheme == "https" else None
        self.clients.append(Wire(port_of(self.site.daemon, scheme), context))
        return self.clients[-1]

    def over_json(self, authorization=None, certificate=None):
        wire = self.wire("https", certificate)
        return HttpSite(self.site.api, self.site.daemon, wire, authorization, uses_json=True)

    def in_session(self, client):
        """On the status page, by a link that `client` asks for."""
        wire = self.wire()
        cookie = wire.sign_in(client.GetPageLink().link).cookie()
        return HttpSite(self.site.api, self.site.daemon, wire, None, True, cookie)

    def by_proxy(self, user, authorization=None, certificate=None):
        client = self.over_json(authorization, certificate)
        client.headers = {"Fairshare-User": user}
        return client

    def over_proto(self, authorization=None, certificate=None):
        wire = self.wire("https", certificate)
        return HttpSite(self.site.api, self.site.daemon, wire, authorization, uses_json=False)
