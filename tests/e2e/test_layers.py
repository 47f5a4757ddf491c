"""Includes point one way, as docs/architecture.md says."""

import graphlib
import re
from collections import defaultdict

import pytest

from support.paths import SOURCE

PLAIN = ("lib/common/", "lib/units/", "lib/calendar/", "lib/terms/", "lib/web/")  # nothing of the engine
USERS_OF_THE_ENGINE = ("import", "replay", "compare", "reference")
DAEMON_BASE = ("lib/", "proto/", "daemon/base/")

# What each folder may include besides itself. The longest name that fits a file counts.
MAY_USE = {
    "lib/": (),
    **dict.fromkeys(PLAIN, PLAIN),
    "proto/": (),
    "schema/": (),
    "daemon/": ("lib/", "proto/", "schema/"),
    "daemon/base/": DAEMON_BASE,
    "daemon/page/": DAEMON_BASE,
    "daemon/store/": (*DAEMON_BASE, "schema/"),
    "daemon/reports/": (*DAEMON_BASE, "daemon/store/"),
    "daemon/verify/": (*DAEMON_BASE, "daemon/store/"),
    "daemon/net/": DAEMON_BASE,
    "daemon/etcd/": (*DAEMON_BASE, "daemon/net/"),
    "daemon/http/": (*DAEMON_BASE, "daemon/net/", "daemon/page/"),
    "client/": (*PLAIN, "proto/"),
    **{f"client/{name}/": ("client/", "lib/", "proto/") for name in USERS_OF_THE_ENGINE},
    "client/libfairshare/": ("lib/common/", "proto/"),
    "client/slurm/": (*PLAIN, "proto/"),
    "client/examples/": (),
}
NO_INPUT_OR_CLOCK = re.compile(
    r"<(sqlite3|event2/\w+|sys/socket|netdb|poll|pthread)\.h>"
    r"|\b(clock_gettime|gettimeofday|getentropy|rand)\("
    r"|\btime\(NULL\)"
)


def folder_of(path):
    return max((folder for folder in MAY_USE if path.startswith(folder)), key=len)


def is_allowed(path, included):
    folder = folder_of(path)
    if included.startswith("daemon/handlers/"):
        return path.startswith("daemon/handlers/") or path == "daemon/rpc/methods.c"
    return included.startswith((folder, *MAY_USE[folder]))


@pytest.fixture(scope="module")
def sources():
    tops = {folder.partition("/")[0] for folder in MAY_USE}
    paths = [path for top in tops for path in (SOURCE / top).rglob("*.[ch]")]
    return {str(path.relative_to(SOURCE)): path.read_text() for path in paths}


@pytest.fixture(scope="module")
def includes(sources):
    pattern = re.compile(r'^#include "(.+)"', re.M)
    return [(path, name) for path, text in sources.items() for name in pattern.findall(text)]


def test_each_folder_includes_only_what_it_may(includes):
    assert len(includes) > 1000
    assert [pair for pair in includes if not is_allowed(*pair)] == []


@pytest.mark.parametrize(
    "path, included",
    [
        ("lib/plan/plan.c", "proto/codec/json.h"),
        ("lib/common/error.c", "lib/engine.h"),
        ("daemon/store/save.c", "daemon/daemon.h"),
        ("daemon/access/guards.c", "daemon/handlers/handlers.h"),
        ("daemon/main.c", "client/libfairshare/link.h"),
        ("client/fsctl/main.c", "daemon/base/log.h"),
        ("client/fsctl/main.c", "lib/engine.h"),
    ],
)
def test_a_step_the_wrong_way_is_seen(path, included):
    assert not is_allowed(path, included)


def test_the_folders_of_the_clients_form_no_circle(includes):
    uses = defaultdict(set)
    for pair in includes:
        user, used = (path.split("/")[:2] for path in pair)
        if user[0] == used[0] == "client" and user != used:
            uses[user[1]].add(used[1])
    assert len(list(graphlib.TopologicalSorter(uses).static_order())) > 4


def test_the_engine_has_no_socket_database_or_clock(sources):
    engine = {path: text for path, text in sources.items() if path.startswith("lib/")}
    assert [path for path, text in engine.items() if NO_INPUT_OR_CLOCK.search(text)] == []
