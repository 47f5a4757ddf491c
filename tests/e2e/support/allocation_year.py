"""Short ways to go through an allocation year that begins at START."""

from datetime import datetime, timezone

from support.rpc_api import word
from support.rpc_site import event, setting, started

HOUR = 3600
DAY = 24 * HOUR
LONG = 300 * DAY  # a time limit that is not in the way
YEAR = 2026


def month_start(number):
    """Month 1 is July 2026; month 13 begins the next year."""
    years, month = divmod(6 + number - 1, 12)
    return int(datetime(YEAR + years, month + 1, 1, tzinfo=timezone.utc).timestamp())


def instant(text):
    return int(datetime.fromisoformat(text).timestamp())


def go_to_month(site, number, seconds=0):
    site.SetClock(time=month_start(number) + seconds)


def configure(site, settings, domain="default"):
    site.ChangeDomain(name=domain, settings=[setting(*item) for item in settings.items()])


def entry(kind, project, hours, **more):
    """The fields of an AddEntry."""
    return dict(kind=f"ENTRY_KIND_{kind.upper()}", project=project, amount=hours * HOUR, **more)


def enter(site, kind, project, hours, **more):
    return site.AddEntry(**entry(kind, project, hours, **more)).entries[0]


def add_project(site, name, hours=0, **more):
    """With the member ada, and an award unless it is 0."""
    site.AddProject(name=name, allocation=hours * HOUR, **more)
    site.AddUser(name="ada", project=name)


def use(site, project, hours, **more):
    site.AddUsage(project=project, user="ada", amount=hours * HOUR, **more)


def start_job(site, job_id, project, cores=1, cluster="", **more):
    site.report(*started(job_id, f"{project}/ada", cores, LONG, **more), cluster=cluster)


def run_job(site, job_id, project, hours, cores=1):
    """Moves the clock on by that many hours."""
    start_job(site, job_id, project, cores)
    site.advance(hours * HOUR)
    site.report(event("finish", job_id))


def close_months(site, **request):
    """Lets the cluster be heard from first."""
    site.ReportEvents()
    return list(site.RunJeopardy(**request).months)


def by_project(items):
    return {item.project: item for item in items}


def balances(site, **request):
    return by_project(site.ListBalances(**request).balances)


def hours_left(site, **request):
    return {name: item.balance / HOUR for name, item in balances(site, **request).items()}


def outcomes(closing):
    """By project: what was done, and the balance after it in core-hours."""
    return {item.project: (word(item, "outcome"), item.after / HOUR) for item in closing.projects}


def hours_used(closings, project):
    return [by_project(closing.projects)[project].usage / HOUR for closing in closings]


def checked_statement(site, project, **request):
    """The statement, once it is seen to add up."""
    statement = site.GetStatement(project=project, **request)
    balance = 0
    for month in statement.months:
        assert month.opening_balance == balance
        balance += month.granted + month.rewarded + month.refunded
        balance -= month.withdrawn + month.penalized + month.expired + month.usage
        assert month.closing_balance == balance
        assert month.usage == sum(member.usage for member in month.members)
        assert month.refunded == sum(member.refunded for member in month.members)
    assert statement.balance == balance
    return statement


def assert_statements_match_balances(site, **request):
    for project, balance in balances(site, **request).items():
        if not balance.expired:
            assert checked_statement(site, project, **request).balance == balance.balance
