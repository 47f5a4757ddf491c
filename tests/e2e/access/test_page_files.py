"""The status page's files, as every HTTP port serves them."""

import pytest

from support.paths import SOURCE
from support.rpc_http import head

TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
FILES = [
    path
    for folder in ("daemon/page", "lib/web")
    for path in (SOURCE / folder).iterdir()
    if path.suffix in TYPES
]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_each_file_is_served_to_anybody_as_it_is(callers, scheme):
    wire = callers.wire(scheme)
    for path in FILES:
        answer = wire.get(f"/{path.name}", {"Cookie": "fairshared=stale"})
        assert (answer.status, answer.body) == (200, path.read_bytes()), path
        assert answer.headers["Content-Type"] == TYPES[path.suffix]
    index = (SOURCE / "daemon/page/index.html").read_bytes()
    assert wire.get("/").body == wire.get("/?view=queue").body == index
    assert wire.send(head("HEAD", "/")).receive(False).headers["Content-Length"] == str(len(index))
    assert wire.get("/healthz").body == b"ok\n"


def test_the_page_may_load_only_its_own_and_is_not_kept(callers):
    headers = callers.wire().get("/").headers
    rules = dict(rule.split(" ", 1) for rule in headers["Content-Security-Policy"].split("; "))
    assert rules["default-src"] == rules["frame-ancestors"] == rules["base-uri"] == "'none'"
    assert set(" ".join(rules.values()).split()) == {"'none'", "'self'", "data:"}
    assert [name for name, sources in rules.items() if "data:" in sources] == ["img-src"]
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert headers["Referrer-Policy"] == "no-referrer"
    assert headers["Cache-Control"] == "no-store"


def test_nothing_else_is_served(callers):
    wire = callers.wire()
    for path in ("/page_files.h", "/../index.html", "//index.html", "/index.html/", "/INDEX.HTML"):
        wire.get(path).assert_refusal(404, "unimplemented", "no such path")
    wire.send(head("POST", "/")).receive().assert_refusal(405, "unimplemented", "use GET")
    large = wire.get("/", {"Content-Length": 65537})
    large.assert_refusal(413, "resource_exhausted", "64 KiB")
