"""All that a daemon shows of its state, for comparing it with another daemon or another moment."""

from support.rpc_site import open_database

SITE_READS = ["ListDomains", "ListClasses", "ListSettings", "ListLimits", "ListRoles", "ListTokens"]
SITE_READS += ["ListNodes", "ListClusters"]
DOMAIN_READS = ["GetShares", "ListBalances", "GetJeopardyForecast", "ListClosings", "GetReport"]
# The others hold formulas of time, which may be stored as of different instants, or old keys.
TABLES_TO_COMPARE = """
    SELECT name FROM sqlite_schema
    WHERE type = 'table' AND name NOT IN ('engine', 'accounts', 'request_keys') ORDER BY name"""


def read_all(site, requests):
    """Pipelined. `requests` and the result are by name."""
    frames = [site.pack(method, **fields) for method, fields in requests.values()]
    site.socket.sendall(b"".join(frames))
    return {name: site.unpack(method, site.receive()) for name, (method, _) in requests.items()}


def read_state(site, history=0):
    """Replies by name. `history` is how many of the latest jobs to read, or 0 for a full page."""
    requests = {method: (method, {}) for method in ["GetStatus", "ListQueue", *SITE_READS]}
    requests["projected"] = "ListQueue", {"projected": True}
    requests["ListHistory"] = "ListHistory", {"page_size": history}
    for name in ("running", "suspended"):
        requests[name] = "ListHistory", {"state": f"JOB_STATE_{name.upper()}"}
    state = read_all(site, requests)
    # These tell of the clock and the disk, which are not state.
    state["GetStatus"].ClearField("warnings")

    requests = {}
    for domain in state["ListDomains"].domains:
        requests |= {(read, domain.name): (read, {"domain": domain.name}) for read in DOMAIN_READS}
    for partition in state["GetStatus"].partitions:
        requests["GetPlan", partition.name] = "GetPlan", {"partition": partition.name}
    return state | read_all(site, requests)


def read_tables(daemon):
    with open_database(daemon) as database:
        names = [name for (name,) in database.execute(TABLES_TO_COMPARE)]
        return {name: database.execute(f"SELECT * FROM {name}").fetchall() for name in names}


def assert_same(found, expected):
    """Names the first part that differs."""
    for name in expected:
        assert found.get(name) == expected[name], name
    assert found.keys() == expected.keys()


def assert_sound(site):
    """By the daemon's own check of the file, of its sums, and of memory against both."""
    assert list(site.VerifyDatabase().differences) == []
