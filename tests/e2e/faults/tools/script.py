"""Random keyed writes, with what a daemon on a healthy disk makes of each."""

from typing import NamedTuple

from faults.tools.readings import read_state, read_tables
from support.random_commands import PROJECTS, USERS, Commands
from support.rpc_site import started

OPENING = [
    ("AddPartition", {"name": "q0", "cluster": "c0", "edit": {"capacity": {"cores": 16}}}),
    ("ImportAwards", {"rows": [{"project": name, "users": USERS} for name in PROJECTS]}),
    ("ReportEvents", {"events": started("j0", "p0/u0") + started("j1", "p1/u1")}),
]


class Step(NamedTuple):
    method: str
    fields: dict
    reply: object
    state: dict  # after it
    tables: dict


def record_script(site, random, length):
    """Steps by their sequence number. Step 1 is the daemon's own, which makes the site."""
    steps = {1: Step("", {}, None, read_state(site), read_tables(site.daemon))}
    commands = Commands(random)
    opening = iter(OPENING)
    while len(steps) < length:
        method, fields = next(opening, None) or commands.next_command()
        fields = fields | {"key": f"write-{len(steps)}"}
        reply = site.exchange(method, **fields)
        is_refused = reply.HasField("error")
        if not is_refused:
            commands.observe(method, fields, site.unpack(method, reply))
        state = read_state(site)
        # A dry run is no write.
        if state["GetStatus"].sequence > len(steps):
            reply.ClearField("id")
            steps[len(steps) + 1] = Step(method, fields, reply, state, read_tables(site.daemon))
    return steps
