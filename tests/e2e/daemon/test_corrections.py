"""Mistakes can be put right, and a statement says what was done by hand."""

from support.rpc_api import word
from support.rpc_site import event, started

HOUR = 3600
DAY = 86400


def award(site, project, hours, kind="AWARD", **more):
    reply = site.AddEntry(kind=f"ENTRY_KIND_{kind}", project=project, amount=hours * HOUR, **more)
    return reply.entries[0].id


def charge(site, hours, **more):
    return site.AddUsage(project="physics", user="ada", amount=hours * HOUR, **more).id


def test_a_reversed_charge_leaves_no_trace_in_values_balances_or_reports(site):
    award(site, "physics", 1200)
    charge(site, 5)
    mistake = charge(site, 5000)
    site.restart()
    assert site.ReverseUsage(id=mistake).amount == 5000 * HOUR
    site.restart()
    assert site.account("physics/ada") == (5 * HOUR, 5 * HOUR)
    assert site.ListBalances().balances[0].balance == 1195 * HOUR
    assert site.GetReport().usage == 5 * HOUR
    for gone in (mistake, mistake + 1, 99):
        site.assert_refuses("ReverseUsage", "not_found", "no manual charge", id=gone)


def test_a_charge_reversed_after_its_closing_counts_in_the_open_month_and_lifts_no_ceiling(site):
    award(site, "physics", 1200)
    mistake = charge(site, 5000)
    site.advance(31 * DAY)
    site.RunJeopardy()
    site.ReverseUsage(id=mistake)
    site.advance(61 * DAY)
    august, september = (month.projects[0] for month in site.RunJeopardy().months)
    assert (august.usage, september.ceiling) == (-5000 * HOUR, 1100 * HOUR)


def test_a_grant_is_not_reversed_from_under_a_transfer(site):
    first = award(site, "physics", 12000)
    transfer = award(site, "physics", 1000, "TRANSFER_OUT", to_project="biology")
    site.assert_refuses("ReverseEntry", "failed_precondition", f"entry {transfer},", id=first)
    award(site, "biology", 10, "WITHDRAWAL")
    site.assert_refuses("ReverseEntry", "failed_precondition", "withdrawal", id=transfer)
    award(site, "physics", 1200, "SUPPLEMENT")
    assert site.ReverseEntry(id=first).warning == ""
    assert site.ListBalances(project="physics").balances[0].balance == 200 * HOUR


def test_reversing_a_grant_warns_of_its_penalty(site):
    first = award(site, "physics", 12000)
    site.advance(92 * DAY)
    site.RunJeopardy()
    assert f"entry {first + 1}, a penalty" in site.ReverseEntry(id=first).warning


def test_a_statement_lists_what_was_done_by_hand(site):
    award(site, "physics", 1200)
    site.report(*started("a", limit=HOUR), *started("b", "biology/bo", limit=HOUR))
    number = charge(site, 5, reason="Storage")
    site.advance(HOUR)
    site.report(event("finish", "a"), event("finish", "b"))
    for job in "ab":
        site.RefundUsage(id=job, reason="Failed disk")
    site.advance(DAY)
    site.ReverseUsage(id=number, reason="Free after all")
    site.WaivePenalty(project="physics", month="2026-09", reason="Late start")
    site.restart()
    done = site.GetStatement(project="physics").interventions
    assert [(word(at, "kind"), at.day, at.subject, at.amount, at.reason) for at in done] == [
        ("charge", "2026-07-01", str(number), 5 * HOUR, "Storage"),
        ("refund", "2026-07-01", "a", HOUR, "Failed disk"),
        ("charge_reversal", "2026-07-02", str(number), 5 * HOUR, "Free after all"),
        ("waiver", "2026-07-02", "2026-09", 0, "Late start"),
    ]


def test_a_statement_marks_the_entries_that_a_closing_did_not_see(site):
    award(site, "physics", 1200)
    site.advance(31 * DAY)
    award(site, "physics", 1, "SUPPLEMENT", date="2026-07-15")
    site.RunJeopardy()
    award(site, "physics", 2, "SUPPLEMENT", date="2026-07-15")
    july = site.GetStatement(project="physics").months[0]
    assert [entry.after_closing for entry in july.entries] == [False, False, True]


def test_a_silent_cluster_holds_up_only_its_own_domain_and_months(site):
    site.AddDomain(name="gpu")
    site.add_partition("gpus", 8, cluster="far", domain="gpu")
    award(site, "physics", 1200)
    award(site, "physics", 1200, domain="gpu")
    site.advance(45 * DAY)
    site.report(*started("a"), cluster="far")
    site.advance(21 * DAY)
    reply = site.RunJeopardy()
    closed = [(month.domain, month.month) for month in reply.months]
    assert closed == [("default", "2026-07"), ("default", "2026-08"), ("gpu", "2026-07")]
    (refusal,) = reply.refusals
    assert "domain 'gpu'" in refusal and "2026-08" in refusal and "cluster 'far'" in refusal
    site.assert_refuses("RunJeopardy", "failed_precondition", "cluster 'far'")
    (warning,) = site.GetStatus().warnings
    assert "2026-08 has not been closed in domain 'gpu'" in warning


def test_an_import_refuses_users_that_differ_only_in_case(site):
    rows = [
        {"line": 3, "project": "chem", "users": ["ada", "cy"]},
        {"line": 4, "project": "art", "users": ["Cy"]},
        {"line": 5, "project": "biology", "users": ["ADA"]},
    ]
    reply = site.ImportAwards(rows=rows)
    assert [problem.line for problem in reply.problems] == [4, 5]
    assert all("letter case" in problem.message for problem in reply.problems)
