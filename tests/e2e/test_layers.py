"""Includes point one way, as docs/architecture.md says."""

import graphlib
import re
from collections import defaultdict
from pathlib import PurePosixPath

import pytest

from support.paths import SOURCE


def beneath(parent, names):
    return [f"{parent}/{name}" for name in names.split()]


ENGINE = beneath("lib/engine", "model ledger fairshare queue plan commands analysis")
SHARED = ["lib/common", *ENGINE, "lib/config", "lib/web", "proto/codec", "schema"]
DAEMON = beneath(
    "daemon",
    "os identity api metrics store reports verify net page http etcd rpc commit reads auth "
    "timekeeping explain plans backup standby methods",
)
CLIENT = beneath(
    "client",
    "libfairshare import simulator fsctl/output fsctl/framework fsctl/results fsctl/commands fsctl "
    "fsctl/reference",
)
BRIDGES = beneath("client/bridges", "core slurm/libslurm slurm")

# In each list, a folder may include only those before it.
ORDERS = [
    [*SHARED, *DAEMON, "daemon"],
    [*SHARED, *CLIENT],
    ["lib/common", "proto/codec", *BRIDGES],
]

# The engine's interface, besides the records of model/.
PUBLIC_HEADERS = [
    *beneath("ledger", "ledger.h closing.h"),
    *beneath("fairshare", "account.h policy.h"),
    "plan/plan.h",
    *beneath(
        "commands",
        "engine.h settings.h restore.h partitions.h classes.h limits.h share_tree.h events.h "
        "allocations.h charges.h jeopardy.h past_run.h run_import.h value_rebuild.h tree_import.h "
        "award_import.h import_screen.h nodes.h",
    ),
    *beneath(
        "analysis", "explanation.h slots.h blocks.h standings.h start_forecast.h closing_forecast.h"
    ),
]

INPUT_OR_CLOCK = re.compile(
    r"<(sqlite3|event2/\w+|sys/socket|netdb|poll|pthread|unistd|fcntl)\.h>"
    r"|\b(clock_gettime|gettimeofday|getentropy|rand|fopen|getenv|setenv|tzset|localtime_r)\("
    r"|\btime\(NULL\)"
)


def folder_of(path):
    return str(PurePosixPath(path).parent)


def points_down(path, included):
    user, used = folder_of(path), folder_of(included)
    return user == used or any(user in order and used in order[: order.index(user)] for order in ORDERS)


def keeps_to_the_interface(path, included):
    if path.startswith("lib/engine/") or not included.startswith("lib/engine/"):
        return True
    if included.startswith("lib/engine/model/"):
        return True
    is_public = included.removeprefix("lib/engine/") in PUBLIC_HEADERS
    return is_public and not path.startswith(("client/import/", "client/libfairshare/"))


def is_allowed(path, included):
    return points_down(path, included) and keeps_to_the_interface(path, included)


def find_cycle(includes):
    """Of folders, or None."""
    uses = defaultdict(set)
    for path, included in includes:
        uses[folder_of(path)] |= {folder_of(included)} - {folder_of(path)}
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


@pytest.fixture(scope="module")
def sources():
    tops = ("lib", "proto", "schema", "daemon", "client")
    paths = [path for top in tops for path in (SOURCE / top).rglob("*.[ch]")]
    return {str(path.relative_to(SOURCE)): path.read_text() for path in paths}


@pytest.fixture(scope="module")
def includes(sources):
    pattern = re.compile(r'^#include "(.+)"', re.M)
    found = [(path, name) for path, text in sources.items() for name in pattern.findall(text)]
    assert len(found) > 500
    return found


def test_the_folders_form_no_cycle(includes):
    assert find_cycle(includes) is None


def test_a_cycle_is_seen(includes):
    cycle = find_cycle([*includes, ("lib/engine/model/job.c", "lib/engine/plan/plan.h")])
    assert {"lib/engine/model", "lib/engine/plan"} <= set(cycle)


def test_each_folder_includes_only_what_it_may(includes):
    assert [pair for pair in includes if not is_allowed(*pair)] == []


def test_each_public_header_is_needed_outside_the_engine(includes):
    used = {name for path, name in includes if not path.startswith("lib/engine/")}
    assert [name for name in PUBLIC_HEADERS if f"lib/engine/{name}" not in used] == []


@pytest.mark.parametrize(
    "path, included",
    [
        ("lib/engine/plan/plan.c", "proto/codec/json.h"),
        ("lib/engine/model/job.c", "lib/engine/queue/queue.h"),
        ("lib/common/error.c", "lib/engine/model/job.h"),
        ("daemon/methods/events.c", "daemon/daemon.h"),
        ("daemon/methods/events.c", "lib/engine/queue/queue.h"),
        ("daemon/commit/commit.c", "daemon/standby/leader.h"),
        ("daemon/main.c", "client/libfairshare/address.h"),
        ("client/fsctl/main.c", "daemon/os/log.h"),
        ("client/import/sheet.c", "lib/engine/commands/engine.h"),
        ("client/bridges/core/bridge.c", "client/bridges/slurm/steering.h"),
    ],
)
def test_a_step_the_wrong_way_is_seen(path, included):
    assert not is_allowed(path, included)


def test_the_engine_has_no_file_socket_database_or_clock(sources):
    engine = {path: text for path, text in sources.items() if path.startswith("lib/engine/")}
    assert engine and [path for path, text in engine.items() if INPUT_OR_CLOCK.search(text)] == []
