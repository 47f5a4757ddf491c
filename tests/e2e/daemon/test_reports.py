"""Statements and usage reports."""

from collections import Counter
from datetime import date, datetime, timedelta
from operator import attrgetter
from random import Random
from zoneinfo import ZoneInfo

import pytest

from support.allocation_year import (
    DAY,
    HOUR,
    YEAR,
    add_project,
    checked_statement,
    close_months,
    configure,
    enter,
    go_to_month,
    hours_left,
    start_job,
    use,
)
from support.daemon import START
from support.rpc_site import event, started

ZONE = "America/Chicago"
GROUPINGS = ["month", "project", "user", "partition"]
PARENTS = {"top": "", "sub": "top", "other": ""}
USERS = ["ada", "bo"]
PARTITIONS = ["batch", "fat"]


def test_a_statement_explains_each_month(centre):
    add_project(centre, "a", 1200)
    go_to_month(centre, 4)
    close_months(centre)
    enter(centre, "withdrawal", "a", 50)
    centre.ReverseEntry(id=enter(centre, "supplement", "a", 999).id)
    future = enter(centre, "supplement", "a", 7, date="2026-10-20")
    start_job(centre, "j", "a", cores=2)
    centre.advance(5 * HOUR)
    statement = checked_statement(centre, "a")
    assert [month.closed for month in statement.months] == [True, True, True, False]
    september, october = statement.months[2:]
    assert september.penalized == 100 * HOUR and "1,100" in september.entries[0].reason
    assert (october.granted, october.withdrawn, october.usage) == (0, 50 * HOUR, 10 * HOUR)
    assert len(october.entries) == 3 and list(statement.future_entries) == [future]
    assert statement.balance / HOUR == hours_left(centre)["a"] == 1040


def test_usage_stays_with_the_award_that_it_was_charged_to(centre):
    for name in "ab":
        add_project(centre, name, 100)
    add_project(centre, "sub", parent="a")
    use(centre, "sub", 10)
    use(centre, "a", 3)
    centre.MoveProject(name="sub", parent="b")
    use(centre, "sub", 5)
    centre.restart()
    assert hours_left(centre) == {"a": 87, "b": 95}
    centre.assert_refuses("GetStatement", "not_found", "award of 'b'", project="sub")
    centre.RemoveProject(name="a", recursive=True)
    members = checked_statement(centre, "a").months[0].members
    assert [(item.project, item.usage / HOUR) for item in members] == [("sub", 10), ("a", 3)]
    assert centre.GetReport(project="b").usage == 5 * HOUR


def test_a_statement_of_a_year_to_come_has_only_future_entries(centre):
    add_project(centre, "a")
    award = enter(centre, "award", "a", 100, year=YEAR + 1)
    statement = checked_statement(centre, "a", year=YEAR + 1)
    assert (list(statement.months), list(statement.future_entries)) == ([], [award])
    centre.assert_refuses("GetStatement", "not_found", "no award for 2026", project="a")


@pytest.mark.parametrize(
    "fields, code",
    [
        ({"first_day": "2026-08", "last_day": "2026-07"}, "invalid_argument"),
        ({"first_day": "yesterday"}, "invalid_argument"),
        ({"by": [0]}, "invalid_argument"),
        ({"project": "nobody"}, "not_found"),
    ],
)
def test_a_bad_report_is_refused(centre, fields, code):
    centre.assert_refuses("GetReport", code, **fields)


class Workload:
    """Random jobs and charges, noted hour by hour as (day, labels, usage)."""

    def __init__(self, site, random):
        self.site = site
        self.random = random
        self.now = START
        self.running = {}
        self.pieces = []

    def note(self, labels, usage):
        day = datetime.fromtimestamp(self.now, ZoneInfo(ZONE)).date()
        self.pieces.append((day, labels | {"month": f"{day:%Y-%m}"}, usage))

    def step(self, job_id):
        pick = self.random.choice
        owner = {"project": pick(list(PARENTS)), "user": pick(USERS)}
        if self.random.random() < 0.2:
            self.site.AddUsage(amount=77, **owner)
            self.note(owner | {"partition": ""}, 77)
        cores, partition = self.random.randint(1, 9), pick(PARTITIONS)
        self.site.report(*started(job_id, "/".join(owner.values()), cores, partition=partition))
        self.running[job_id] = (owner | {"partition": partition}, cores)
        for _ in range(self.random.randint(1, 200)):
            for labels, width in self.running.values():
                self.note(labels, width * HOUR)
            self.now += HOUR
        self.site.SetClock(time=self.now)
        if len(self.running) > 3:
            ended = pick(list(self.running))
            self.site.report(event("finish", ended))
            del self.running[ended]

    def report(self, first, last, by, filters):
        sums = Counter()
        for day, labels, usage in self.pieces:
            passes = (
                wanted in (labels[name], PARENTS.get(labels[name]))
                for name, wanted in filters.items()
            )
            if first <= day <= last and all(passes):
                sums[tuple(labels[name] if name in by else "" for name in GROUPINGS)] += usage
        return sorted(sums.items())


@pytest.mark.parametrize("seed", [1, 2])
def test_reports_equal_a_model(centre, seed):
    random = Random(seed)
    configure(centre, {"allocation.time_zone": ZONE})
    centre.add_partition("fat", 100)
    rows = [{"project": name, "parent": above, "users": USERS} for name, above in PARENTS.items()]
    assert centre.ImportAwards(rows=rows).applied
    workload = Workload(centre, random)
    for job_id in range(40):
        workload.step(job_id)

    choices = {"project": list(PARENTS), "user": USERS, "partition": PARTITIONS}
    for _ in range(40):
        first = date(YEAR, 6, 25) + timedelta(random.randrange((workload.now - START) // DAY))
        last = first + timedelta(random.choice([0, 3, 30, 70, 400]))
        by = random.sample(GROUPINGS, random.randint(1, 4))
        filters = {name: random.choice(choices[name]) for name in choices if random.random() < 0.3}
        groupings = [f"GROUPING_{name.upper()}" for name in by]
        report = centre.GetReport(first_day=str(first), last_day=str(last), by=groupings, **filters)
        found = [(attrgetter(*GROUPINGS)(row), row.usage) for row in report.rows]
        assert found == workload.report(first, last, by, filters)
        assert report.usage == sum(row.usage for row in report.rows)
