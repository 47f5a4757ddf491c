"""The largest amounts and the farthest dates harm neither the daemon nor its books."""

import pytest

from support.allocation_year import (
    DAY,
    HOUR,
    YEAR,
    add_project,
    balances,
    close_months,
    configure,
    go_to_month,
    month_start,
    start_job,
    use,
)
from support.rpc_api import word
from support.rpc_site import event, started

LARGEST = 2**63 - 1
DATES = ["0000-01", "0001-01-01", "1969-12-31", "1970-01-01", "9999-12", "9999-12-31", "0", "-1"]


def read_books(site):
    reads = [site.ListBalances(), site.GetJeopardyForecast(), site.GetStatement(project="a")]
    return [*reads, site.GetReport(), site.ListClosings(year=YEAR)]


def test_usage_saturates(empty):
    empty.add_partition("batch", 10**12)
    add_project(empty, "a", 10**14)
    for job_id in "xyz":
        empty.report(*started(job_id, "a/ada", cores=10**12))
    for number, job_id in ((3, "x"), (7, "y"), (12, "z")):
        go_to_month(empty, number, DAY)
        close_months(empty)
        assert balances(empty)["a"].exhausted
        assert empty.GetStatement(project="a").balance < 0
        empty.report(event("finish", job_id))
        before = read_books(empty)
        empty.restart(clock=month_start(number) + DAY)
        assert read_books(empty) == before
    assert empty.GetReport().usage == LARGEST
    assert empty.RefundUsage(since=1, until=LARGEST).amount == LARGEST


@pytest.mark.parametrize("zone", ["America/Chicago", "Asia/Tokyo"])
def test_far_dates_are_answered_or_refused(centre, zone):
    configure(centre, {"allocation.time_zone": zone})
    centre.advance(DAY)
    add_project(centre, "a", 100)
    use(centre, "a", 1)
    start_job(centre, "j", "a")
    requests = [("ListClosings", {"year": year}) for year in (-(2**31), 2**31 - 1)]
    for date in DATES:
        requests += [
            ("GetReport", {"first_day": date}),
            ("GetReport", {"last_day": date}),
            ("AddUsage", {"project": "a", "user": "ada", "amount": 1, "date": date}),
            ("AddEntry", {"kind": 2, "project": "a", "amount": 1, "date": date}),
            ("ListClosings", {"month": date}),
            ("RunJeopardy", {"month": date}),
            ("WaivePenalty", {"project": "a", "month": date}),
        ]
    for method, fields in requests:
        error = centre.exchange(method, **fields).error
        assert word(error, "code") not in ("internal", "unavailable"), (method, fields)
    before = read_books(centre)
    centre.restart()
    assert read_books(centre) == before
    assert balances(centre)["a"].balance == 99 * HOUR
    everything = centre.GetReport(first_day="1970-01", last_day="9999-12")
    assert everything.usage >= HOUR
