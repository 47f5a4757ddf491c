"""A client for the daemon's socket that shares no code with libfairshare."""

import functools
import select
import socket

from support.daemon import PATIENCE
from support.rpc_api import word

HEADER_SIZE = 4


def frame(message):
    return len(message).to_bytes(HEADER_SIZE, "big") + message


def assert_error(error, code, *phrases):
    assert word(error, "code") == code, error
    for phrase in phrases:
        assert phrase in error.message


class Client:
    """Each method of the service is a method here: `client.AddProject(name="physics")`."""

    def __init__(self, api, path, stream=None):
        """`stream` is a socket that is connected already."""
        self.api = api
        self.last_id = 0
        self.socket = stream or socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        if stream is None:
            self.socket.connect(str(path))

    def __getattr__(self, method):
        if method not in self.api.methods:
            raise AttributeError(method)
        return functools.partial(self.call, method)

    def close(self):
        self.socket.close()

    def pack(self, method, /, key="", body=None, **fields):
        """The frame of a request with the next id. `body` takes the place of the fields."""
        if body is None:
            body = self.api.request_class(method)(**fields).SerializeToString()
        self.last_id += 1
        request = self.api.Request(id=self.last_id, method=method, key=key, body=body)
        return frame(request.SerializeToString())

    def pack_authorization(self, authorization):
        return frame(self.api.Request(authorization=authorization).SerializeToString())

    def authorize(self, authorization):
        self.socket.sendall(self.pack_authorization(authorization))

    def send(self, method, /, **request):
        self.socket.sendall(self.pack(method, **request))
        return self.last_id

    def has_input(self, wait=0):
        return bool(select.select([self.socket], [], [], wait)[0])

    def _read(self, size):
        """Never reads ahead, since the daemon can tell what has been read."""
        data = bytearray()
        while len(data) < size:
            try:
                chunk = self.socket.recv(size - len(data))
            except ConnectionResetError:
                return None
            if not chunk:
                return None
            data += chunk
        return bytes(data)

    def receive(self):
        """The next Response, or None if the daemon has hung up."""
        header = self._read(HEADER_SIZE)
        message = header and self._read(int.from_bytes(header, "big"))
        return None if message is None else self.api.Response.FromString(message)

    def unpack(self, method, response):
        assert not response.HasField("error"), response.error
        return self.api.response_class(method).FromString(response.body)

    def exchange(self, method, /, **request):
        """The Response as it is, refused or not."""
        request_id = self.send(method, **request)
        response = self.receive()
        assert response is not None, "the daemon hung up"
        assert response.id == request_id, response
        return response

    def call(self, method, /, **request):
        return self.unpack(method, self.exchange(method, **request))

    def assert_refuses(self, method, code, /, *phrases, **request):
        assert_error(self.exchange(method, **request).error, code, *phrases)

    def pages(self, method, /, **request):
        pages = [self.call(method, **request)]
        while token := pages[-1].next_page_token:
            pages.append(self.call(method, page_token=token, **request))
        return pages

    def all_jobs(self, method, /, **request):
        return [job for page in self.pages(method, **request) for job in page.jobs]
