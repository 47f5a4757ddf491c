"""Servers that speak the daemon's frames on a socket of the test's own."""

import socket
import socketserver
import threading
from contextlib import suppress

from support.rpc import frame


def frames(stream):
    """Gives the messages on a stream, until it ends."""
    while len(header := stream.read(4)) == 4:
        yield stream.read(int.from_bytes(header, "big"))


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(ConnectionError):
            self.server.converse(self.connection, frames(self.rfile))


class Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, api, path):
        super().__init__(str(path), Handler)
        self.api = api
        self.path = path
        self.requests = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def record(self, message):
        self.requests.append(self.api.Request.FromString(message))
        return self.requests[-1]


class MockServer(Server):
    """Sends the bytes that `answer` makes of each Request, and hangs up on None."""

    def answer(self, request):
        return self.reply(request)

    def reply(self, request, more=False, **fields):
        body = self.api.response_class(request.method)(**fields).SerializeToString()
        return frame(self.api.Response(id=request.id, body=body, more=more).SerializeToString())

    def converse(self, client, messages):
        for message in messages:
            answer = self.answer(self.record(message))
            if answer is None:
                return
            client.sendall(answer)


class Proxy(Server):
    """Passes on each request and its first reply, and keeps both."""

    def __init__(self, api, path, daemon_path):
        self.daemon_path = daemon_path
        self.replies = []
        self.replies_to_lose = 0  # each by hanging up in place of passing it on
        super().__init__(api, path)

    def converse(self, client, messages):
        with socket.socket(socket.AF_UNIX) as daemon, daemon.makefile("rb") as stream:
            daemon.connect(str(self.daemon_path))
            for message in messages:
                method = self.record(message).method
                daemon.sendall(frame(message))
                reply = next(frames(stream))
                if self.replies_to_lose > 0:
                    self.replies_to_lose -= 1
                    return
                body = self.api.Response.FromString(reply).body
                self.replies.append(self.api.response_class(method).FromString(body))
                client.sendall(frame(reply))
