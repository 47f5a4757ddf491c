import pytest

from support.allocation_year import (
    DAY,
    HOUR,
    add_project,
    enter,
    go_to_month,
    run_job,
    start_job,
    use,
)
from support.rpc_site import event, submit


@pytest.fixture
def site(daemon, connect):
    """A connection to a daemon with 8 cores, physics/ada and biology/bo."""
    return connect(daemon).populate()


@pytest.fixture
def centre(daemon, connect):
    """Four months into a year that has some of everything, with three of them closed."""
    site = connect(daemon)
    site.add_partition("batch", 1000)
    add_project(site, "physics", 100_000)
    add_project(site, "biology", 20_000)
    start_job(site, "long", "physics")
    run_job(site, "plain", "physics", 30, cores=2)
    run_job(site, "refunded", "biology", 50, cores=4)
    site.RefundUsage(id="refunded", amount=10 * HOUR, reason="a bad node")
    site.report(submit("paused", "biology/ada"))
    site.ExpediteJob(id="paused", reason="a deadline")
    for kind in ("start", "suspend", "resume", "requeue", "start", "finish"):
        site.advance(DAY)
        site.report(event(kind, "paused"))
    site.report(submit("dropped"), event("cancel", "dropped"), submit("waiting"))
    use(site, "physics", 5)
    use(site, "physics", 7)
    site.ReverseUsage(id=2)
    enter(site, "transfer_out", "physics", 100, to_project="biology")
    site.ReverseEntry(id=enter(site, "supplement", "biology", 9).id)
    go_to_month(site, 4, HOUR)
    site.RunJeopardy(force=True)
    run_job(site, "recent", "biology", 3)
    return site
