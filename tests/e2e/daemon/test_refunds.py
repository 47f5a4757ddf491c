"""Usage is given back once, and by no more than was used."""

import pytest

from support.allocation_year import (
    HOUR,
    add_project,
    checked_statement,
    close_months,
    go_to_month,
    hours_left,
    hours_used,
    outcomes,
    run_job,
    start_job,
)
from support.daemon import START
from support.rpc_site import event


@pytest.fixture
def funded(centre):
    add_project(centre, "a", 1200, account={"recovery_rate": "0"})
    return centre


def window(first_hour, last_hour):
    return {"since": START + first_hour * HOUR, "until": START + last_hour * HOUR}


def test_a_job_is_refunded_once(funded):
    run_job(funded, "j", "a", 10, cores=3)
    funded.assert_refuses("RefundUsage", "invalid_argument", "only 30", id="j", amount=31 * HOUR)
    (refund,) = funded.RefundUsage(id="j").refunds
    assert (refund.id, refund.project, refund.user, refund.amount) == ("j", "a", "ada", 30 * HOUR)
    funded.restart()
    assert (hours_left(funded), funded.account("a/ada")) == ({"a": 1200}, (0, 0))
    funded.assert_refuses("RefundUsage", "failed_precondition", "refunded already", id="j")


def test_a_part_is_taken_from_the_latest_time(funded):
    go_to_month(funded, 2, -10 * HOUR)
    run_job(funded, "j", "a", 14)
    funded.RefundUsage(id="j", amount=6 * HOUR)
    assert [month.refunded / HOUR for month in checked_statement(funded, "a").months] == [2, 4]
    assert funded.GetReport().usage == 8 * HOUR


@pytest.mark.parametrize("whole_runs, hours", [(False, 2 + 3), (True, 10 + 10)])
def test_a_window_refunds_the_runs_that_have_ended(funded, whole_runs, hours):
    start_job(funded, "running", "a")
    for job_id in ("first", "second", "after"):
        run_job(funded, job_id, "a", 10)
    reply = funded.RefundUsage(whole_runs=whole_runs, **window(8, 13))
    assert (reply.amount / HOUR, reply.refunded_runs, reply.open_runs) == (hours, 2, 1)
    funded.assert_refuses("RefundUsage", "failed_precondition", "still running", id="running")
    funded.report(event("finish", "running"))
    again = funded.RefundUsage(**window(8, 13))
    assert (again.amount / HOUR, again.already_refunded_runs, again.open_runs) == (5, 2, 0)
    assert hours_left(funded) == {"a": 1200 - 60 + hours + 5}


def test_a_window_may_be_for_one_partition_or_cluster(funded):
    funded.add_partition("far", 10, cluster="remote")
    start_job(funded, "j", "a", cores=2, cluster="remote", partition="far")
    start_job(funded, "j", "a", cluster="default", partition="batch")
    funded.advance(HOUR)
    for cluster in ("default", "remote"):
        funded.report(event("finish", "j"), cluster=cluster)
    assert funded.RefundUsage(cluster="remote", dry_run=True, **window(0, 1)).amount == 2 * HOUR
    assert funded.RefundUsage(partition="batch", **window(0, 1)).amount == HOUR


def test_each_run_of_a_job_has_its_own_refund(funded):
    start_job(funded, "j", "a")
    for hours in (1, 2):
        funded.advance(hours * HOUR)
        funded.report(event("requeue", "j"), event("start", "j", run=hours + 1))
    assert funded.RefundUsage(id="j", run=1).amount == HOUR
    assert funded.RefundUsage(id="j").amount == 2 * HOUR


@pytest.mark.parametrize("true_hours, hours_charged", [(4, 0), (15, 5)])
def test_the_true_end_of_a_refunded_lost_job_gives_nothing_twice(funded, true_hours, hours_charged):
    start_job(funded, "j", "a")
    funded.advance(10 * HOUR)
    funded.ReportEvents()
    funded.advance(10 * HOUR)
    funded.sync()
    assert funded.RefundUsage(id="j").amount == 10 * HOUR
    funded.report(event("finish", "j", time=START + true_hours * HOUR))
    assert hours_left(funded) == {"a": 1200 - hours_charged}
    assert funded.GetReport().usage == hours_charged * HOUR


def test_a_refund_from_a_closed_month_raises_the_ceiling(funded):
    run_job(funded, "j", "a", 11, cores=10)
    go_to_month(funded, 2)
    close_months(funded)
    funded.RefundUsage(id="j")
    go_to_month(funded, 4)
    closings = close_months(funded)
    assert hours_used(closings, "a") == [-110, 0]
    assert closings[1].projects[0].ceiling == (1100 + 110) * HOUR
    assert outcomes(closings[1]) == {"a": ("unchanged", 1200)}


@pytest.mark.parametrize("fields", [{}, window(2, 1), {"id": "j"} | window(0, 1)])
def test_a_refund_is_for_a_job_or_a_window(funded, fields):
    funded.assert_refuses("RefundUsage", "invalid_argument", "either a job", **fields)
