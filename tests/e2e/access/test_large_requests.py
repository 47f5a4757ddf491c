"""A request within the limit on its size takes little memory, whatever it is made of."""

import re
from pathlib import Path

import pytest

from support.build import sanitizer_flags
from support.network import add_token, grant
from support.rpc_http import post

SIZE = 3_900_000
GROWTH_MAX = 100 << 20


def peak_memory(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) << 10


def list_of(item):
    return b'{"events":[' + b",".join([item] * (SIZE // (len(item) + 1))) + b"]}"


@pytest.fixture
def send(site, callers):
    grant(site, "administrator", "root-by-token")
    headers = {"Authorization": f"Bearer {add_token(site, 'root-by-token')}"}
    return lambda body: callers.wire().send(post("ReportEvents", body, headers)).receive()


@pytest.mark.parametrize("item", [b"{}", b"[]", b"0", b'""', b'{"start":{}}'])
def test_json_of_many_small_parts_is_refused(site, send, item):
    before = peak_memory(site.daemon)
    send(list_of(item)).assert_refusal(413, "resource_exhausted", "limit of 100,000 objects")
    assert sanitizer_flags() or peak_memory(site.daemon) - before < GROWTH_MAX


def test_brackets_and_commas_in_text_are_no_parts(send):
    body = b'{"cluster": "\\"' + b"{," * 600_000 + b'"}'
    send(body).assert_refusal(400, "invalid_argument", "cluster")
