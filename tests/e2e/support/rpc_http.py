"""Clients of the daemon's HTTP ports: one like a generated Connect client, and a bare one."""

import http.client
import json
import socket
from typing import NamedTuple

from google.protobuf import json_format

from support.daemon import PATIENCE
from support.rpc_site import Site

SERVICE = "/fairshare.v1.Service/"
JSON = {"Content-Type": "application/json"}


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        assert self.headers["Content-Type"] == "application/json"
        return json.loads(self.body)

    def cookie(self):
        """The header with which a browser would send back the cookie that this sets."""
        assert self.status == 200, self.body
        return {"Cookie": self.headers["Set-Cookie"].partition(";")[0]}

    def assert_refusal(self, status, code, phrase):
        assert (self.status, self.json()["code"]) == (status, code), self.body
        assert phrase in self.json()["message"]


def head(verb, path, headers=None):
    whole = {"Host": "localhost"} | (headers or {})
    lines = [f"{verb} {path} HTTP/1.1", *(f"{name}: {value}" for name, value in whole.items())]
    return "\r\n".join([*lines, "", ""]).encode()


def post_to(path, body=b"{}", headers=None):
    whole = JSON | {"Content-Length": len(body)} | (headers or {})
    return head("POST", path, whole) + body


def post(method, body=b"{}", headers=None):
    return post_to(SERVICE + method, body, headers)


def code_of(link):
    return link.strip().partition("#code=")[2]


def announce(size, headers=None):
    return head("POST", SERVICE + "GetStatus", JSON | {"Content-Length": size} | (headers or {}))


class Wire:
    """One connection, which is never opened again. `context` is for TLS."""

    def __init__(self, port, context=None):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if context is not None:
            self.socket = context.wrap_socket(self.socket, server_hostname="localhost")
        self.input = self.socket.makefile("rb")

    def close(self):
        self.input.close()
        self.socket.close()

    def send(self, data):
        self.socket.sendall(data)
        return self

    def receive(self, has_body=True):
        """The next Answer, or None if the daemon has hung up."""
        try:
            line = self.input.readline()
        except ConnectionResetError:
            return None
        if not line:
            return None
        headers = http.client.parse_headers(self.input)
        size = int(headers.get("Content-Length", 0)) if has_body else 0
        return Answer(int(line.split()[1]), headers, self.input.read(size))

    def get(self, path, headers=None):
        return self.send(head("GET", path, headers)).receive()

    def post(self, method, body=b"{}", headers=None):
        return self.send(post(method, body, headers)).receive()

    def sign_in(self, link, headers=None):
        body = json.dumps({"code": code_of(link)}).encode()
        return self.send(post_to("/sign-in", body, headers)).receive()

    def sign_out(self, headers=None):
        return self.send(head("POST", "/sign-out", headers)).receive()


class HttpSite(Site):
    """Has the methods of a client on the socket. `authorization` is text, or makes it anew."""

    def __init__(self, api, daemon, wire, authorization, uses_json, headers=None):
        super().__init__(api, daemon, wire.socket)
        self.wire = wire
        self.authorization = authorization
        self.uses_json = uses_json
        self.headers = headers or {}

    def close(self):
        self.wire.close()

    def exchange(self, method, /, key="", **fields):
        media_type = "application/json" if self.uses_json else "application/proto"
        headers = {"Content-Type": media_type, "Connect-Protocol-Version": 1} | self.headers
        if key:
            headers["Idempotency-Key"] = key
        if (proof := self.authorization) is not None:
            headers["Authorization"] = proof() if callable(proof) else proof
        request = self.api.request_class(method)(**fields)
        as_json = json_format.MessageToJson(request).encode()
        body = as_json if self.uses_json else request.SerializeToString()
        answer = self.wire.post(method, body, headers)
        if answer.status != 200:
            error = answer.json()
            return self.api.Response(error=error | {"code": f"CODE_{error['code'].upper()}"})
        assert answer.headers["Content-Type"] == media_type
        if not self.uses_json:
            return self.api.Response(body=answer.body)
        response = json_format.Parse(answer.body, self.api.response_class(method)())
        return self.api.Response(body=response.SerializeToString())
