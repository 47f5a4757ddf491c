"""What must hold of any state, as read_state gives it, and of the database beneath it."""

from collections import Counter

from support.rpc_api import word

RESOURCES = ["cores", "gpus", "memory_mib", "nodes"]

SETTLED = """WITH settled AS (
    SELECT membership, partition, domain, lineage, usage FROM runs
    UNION ALL SELECT membership, partition, domain, lineage, -amount
        FROM refunds JOIN runs USING (job, run)
    UNION ALL SELECT membership, 0, domain, lineage, amount FROM manual_charges)"""
SETTLED_BY_NODE = f"""{SETTLED}
    SELECT domains.name, iif(node.kind = 'user', parent.name, node.name),
        iif(node.kind = 'user', node.name, ''), sum(usage)
    FROM (SELECT domain, lineage, sum(usage) AS usage FROM settled GROUP BY 1, 2) AS sums
    JOIN json_each(lineage) AS link JOIN nodes AS node ON node.id = link.value
    JOIN domains ON domains.id = domain LEFT JOIN nodes AS parent ON parent.id = node.parent
    GROUP BY 1, 2, 3"""
ALLOCATION = """
    SELECT total(amount) FROM ledger JOIN nodes ON nodes.id = project
    WHERE domain = (SELECT id FROM domains WHERE name = ?) AND name = ? AND year = ?
        AND effective_time <= ?"""
# None of these may give a row.
CONTRADICTIONS = {
    "the days differ from the runs": f"""{SETTLED}
        SELECT membership, sum(usage) FROM (
            SELECT * FROM settled
            UNION ALL SELECT membership, partition, domain, lineage, -usage FROM daily_usage)
        GROUP BY membership, partition, domain, lineage HAVING sum(usage) <> 0""",
    "the months differ from the days": """
        SELECT month, membership, sum(usage) FROM (
            SELECT month, membership, usage FROM monthly_usage
            UNION ALL SELECT substr(day, 1, 7), membership, -usage FROM daily_usage)
        GROUP BY 1, 2 HAVING sum(usage) <> 0""",
    # Nothing is posted to a year once it is closed.
    "the usage posted in open years differs from their months": """
        SELECT domain, membership, sum(usage) FROM (
            SELECT month, domain, membership, usage FROM monthly_usage
            UNION ALL SELECT month, domain, membership, usage FROM run_postings
                JOIN live_jobs ON serial = job JOIN partitions ON partitions.id = partition
            UNION ALL SELECT month, domain, membership, refunded - usage FROM posted_usage) AS sums
        WHERE month > (SELECT coalesce(max(month), '') FROM closings
            WHERE domain = sums.domain AND month_of_year = 12)
        GROUP BY 1, 2 HAVING sum(usage) <> 0""",
    "a closing makes or loses time": """
        SELECT month FROM closings JOIN closing_projects USING (domain, month)
        WHERE month_of_year < 12
        GROUP BY domain, month HAVING sum(after - before) + carried <> carried_in + released""",
    "a run's usage is not its width times its time": """
        SELECT job, run FROM settlements WHERE run_time < 0
            OR usage <> width * run_time + (width_millionths * run_time + 999999) / 1000000""",
    "a refund exceeds its run": """
        SELECT job, run FROM refunds JOIN runs USING (job, run) WHERE amount > usage""",
    "a job is both live and ended": "SELECT serial FROM live_jobs JOIN ended_jobs USING (serial)",
}


def amounts(resources):
    return Counter({name: getattr(resources, name) for name in RESOURCES})


def started_jobs(state):
    return [*state["running"].jobs, *state["suspended"].jobs]


def check_nodes(state, partition):
    """Its capacity is that of its nodes."""
    capacity, available = Counter(), Counter()
    for group in state["ListNodes"].groups:
        if partition.name in group.partitions:
            total = {name: each * group.count for name, each in amounts(group.capacity).items()}
            capacity.update(total)
            available.update(total if word(group, "state") == "up" else {})
    assert (amounts(partition.capacity), amounts(partition.available)) == (capacity, available)


def check_partition(state, partition):
    """What is in use is what the jobs hold, and the queue has each pending job once."""
    jobs = [job for job in started_jobs(state) if job.partition == partition.name]
    held = Counter()
    for job in jobs:
        held += amounts(job.size)
        held["cores"] -= job.size.cores if word(job, "state") == "suspended" else 0
    if partition.has_nodes:
        check_nodes(state, partition)
        # What a job takes on each node is rounded up.
        assert partition.in_use.cores >= held["cores"] and (jobs or partition.in_use.cores == 0)
    else:
        assert amounts(partition.in_use) == held
    assert partition.running_jobs == len(jobs)
    for listing in ("ListQueue", "projected"):
        ids = [job.id for job in state[listing].jobs if job.partition == partition.name]
        assert len(ids) == len(set(ids)) == partition.pending_jobs


def check_plan(state, partition):
    """Its starts fit into what is free, and it agrees with the queue."""
    plan = state["GetPlan", partition.name].plan
    wanted = Counter()
    for job in plan.jobs:
        if word(job, "action") == "reserved":
            assert job.start_time > plan.time
        else:
            assert job.start_time == plan.time
            wanted += amounts(job.size)
    free = amounts(partition.available) - amounts(partition.in_use)
    if partition.has_nodes:
        up = [it for it in state["ListNodes"].groups if word(it, "state") == "up"]
        open_groups = [it for it in up if partition.name in it.partitions and it.use != "allocated"]
        cores = sum(it.capacity.cores * it.count - it.in_use.cores for it in open_groups)
        free, wanted = {"cores": cores}, {"cores": wanted["cores"]}
    for name in wanted:
        is_counted = name in ("cores", "gpus") or getattr(partition.capacity, name) > 0
        assert wanted[name] <= free[name] or not is_counted, name
    assert [(job.id, job.action, job.start_time) for job in plan.jobs] == [
        (job.id, job.action, job.start_time)
        for job in state["ListQueue"].jobs
        if job.partition == partition.name and word(job, "action") not in ("waiting", "blocked")
    ]


def check_tree(state, domain, settled):
    """A node's jobs are its children's. Its usage is its running jobs' and all that it was charged,
    which stays with it when a child is moved or removed."""
    shares = state["GetShares", domain.name]
    nodes = {(node.project, node.user): node for node in shares.nodes}
    usage, pending, running = Counter(), Counter(), Counter()

    def lineage(job):
        node = nodes[job.project, job.user]
        yield node.project, node.user
        while node.parent:
            node = nodes[node.parent, ""]
            yield node.project, node.user

    for job in started_jobs(state):
        if job.partition in domain.partitions:
            running.update(lineage(job))
            usage.update(dict.fromkeys(lineage(job), job.runs[-1].usage))
    for job in state["ListQueue"].jobs:
        if job.partition in domain.partitions:
            pending.update(lineage(job))
    for path, node in nodes.items():
        assert node.usage == usage[path] + settled.get((domain.name, *path), 0), path
        assert (node.pending_jobs, node.running_jobs) == (pending[path], running[path]), path
        assert node.value <= shares.maximum


def check_balances(balances, database):
    for item in balances.balances:
        if not item.expired:
            parameters = balances.domain, item.project, balances.year, balances.time
            assert item.allocation == database.execute(ALLOCATION, parameters).fetchone()[0]
            assert item.balance == item.allocation - item.usage


def check_invariants(state, database):
    status = state["GetStatus"]
    for partition in status.partitions:
        check_partition(state, partition)
        check_plan(state, partition)
    stored = database.execute("SELECT sequence, (SELECT count(*) FROM live_jobs) FROM engine")
    assert stored.fetchall() == [(status.sequence, status.pending_jobs + status.running_jobs)]
    settled = {row[:3]: row[3] for row in database.execute(SETTLED_BY_NODE)}
    for domain in state["ListDomains"].domains:
        check_tree(state, domain, settled)
        check_balances(state["ListBalances", domain.name], database)
    for contradiction, sql in CONTRADICTIONS.items():
        assert database.execute(sql).fetchall() == [], contradiction
