"""With access.privacy, no method shows anything of a project that the caller is not in.

All that belongs to the other project is marked. The requests are made from the API's definition,
and whole answers are searched, so a new method or field is covered as soon as it exists."""

import itertools
import re

import pytest

from support.daemon import START
from support.network import grant
from support.rpc_site import event, started, submit

DAY = 86400
OWNER = "secret-lab/secret-user"
AWARD, CHARGE, SHARES, JOB_LIMIT = 7_777_777_000, 6_543_210, 424_242, 313_131
MARKS = re.compile(rf"secret[-\w]*|\b(?:{AWARD}|{CHARGE}|{SHARES}|{JOB_LIMIT})\b")
REASONS = "award charge refund waiver limit suspension expedite booking token transfer".split()

# What a caller might put in any field of text: others' names, slips of those, and its own.
GUESSES = (
    *("secret-lab", "SECRET-LAB", "secret-lax", "secret-user", "secret-usex", "secret-waits"),
    *("science", "physics", "guests", "ada", "al", "booked-out", "delays", "al-waits", "batch"),
)


def why(deed):
    return {"reason": f"secret-{deed}"}


def add_allocations(site, boss):
    boss.AddEntry(kind="ENTRY_KIND_AWARD", project="secret-lab", amount=AWARD, **why("award"))
    site.AddEntry(kind="ENTRY_KIND_AWARD", project="physics", amount=10**6)
    site.AddEntry(kind="ENTRY_KIND_AWARD", project="biology", amount=10**6)
    boss.AddEntry(
        kind="ENTRY_KIND_TRANSFER_OUT",
        project="biology",
        to_project="guests",
        amount=1,
        **why("transfer"),
    )
    boss.AddUsage(project="secret-lab", user="secret-user", amount=CHARGE, **why("charge"))
    # The total of science is shown, and must not happen to equal the marked part of it.
    site.charge(5)
    site.report(*started("secret-ended", OWNER))
    site.advance(10)
    site.report(event("finish", "secret-ended"))
    boss.RefundUsage(id="secret-ended", **why("refund"))
    boss.WaivePenalty(project="secret-lab", **why("waiver"))
    site.advance(32 * DAY)
    site.RunJeopardy(force=True)


def add_queue(site, boss):
    now = START + 32 * DAY + 10
    site.report(
        *started("secret-runs", OWNER, cores=4, partition="batch"),
        submit("secret-waits", OWNER, cores=8, partition="batch"),
        submit("delays", limit=500, partition="batch"),
        submit("al-waits", "physics/al", partition="batch"),
        submit("booked-out", limit=5000, partition="default"),
    )
    boss.ExpediteJob(id="secret-waits", **why("expedite"))
    boss.AddBooking(
        partition="default",
        project="guests",
        start_time=now + 1000,
        end_time=now + 2000,
        **why("booking"),
    )
    boss.SetLimits(scope={"project": "secret-lab"}, most={"cores": JOB_LIMIT})
    boss.SetLimits(scope={"user": "al"}, suspended=True, **why("suspension"))
    access = {"projects": ["secret-lab"], "users": ["secret-user"]}
    site.AddClass(name="vip", edit={"access": access})
    scope = {"project": "secret-lab", "job_class": "vip"}
    boss.SetLimits(scope=scope, suspended=True, **why("limit"))


@pytest.fixture
def site(site, callers, configure):
    """physics, with ada and al, is beside the marked project. The project guests has a booking,
    which shows its name to all."""
    site.AddProject(name="science")
    site.MoveProject(name="physics", parent="science")
    site.AddUser(name="al", project="physics")
    site.AddProject(name="secret-lab", parent="science", account={"shares": SHARES})
    site.AddUser(name="secret-user", project="secret-lab")
    site.AddProject(name="guests")
    site.AddUser(name="gus", project="guests")
    grant(site, "administrator", "secret-author")
    grant(site, "coordinator", "secret-user", project="secret-lab")
    boss = callers.named("secret-author")
    boss.AddToken(name="secret-user", hash="0" * 63 + "1", **why("token"))
    add_allocations(site, boss)
    site.add_partition("default", 8)
    add_queue(site, boss)
    configure("access.privacy = true")
    return site


def requests_for(api, method):
    """The empty one, each guess in each field of text, and guesses at a project and a user."""
    yield {}
    fields = api.methods[method].input_type.fields
    for field, guess in itertools.product(fields, GUESSES):
        if field.type == field.TYPE_STRING:
            yield {field.name: [guess] if field.label == field.LABEL_REPEATED else guess}
    owners = itertools.product(("secret-lab", "science", "physics"), ("secret-user", "ada", "al"))
    for project, user in owners:
        if {"project", "user"} <= {field.name for field in fields}:
            yield {"project": project, "user": user}
        if method == "GetPreview":
            yield {"submit": submit(1, f"{project}/{user}", limit=5000)["submit"]}


def marks_shown(client, methods):
    """Each mark that is in an answer or a refusal but was not in the request, with that request."""
    found = {}
    for method in methods:
        for request in requests_for(client.api, method):
            response = client.exchange(method, **request)
            is_refused = response.HasField("error")
            answer = response.error if is_refused else client.unpack(method, response)
            for mark in set(MARKS.findall(str(answer))) - set(MARKS.findall(str(request).lower())):
                found.setdefault(mark, (method, request))
    return found


def test_an_administrator_finds_every_mark(site):
    """So the search of the other tests would find them too."""
    methods = set(site.api.reads) - {"WatchPlan", "GetBackup", "ListAudit", "VerifyDatabase"}
    expected = {f"secret-{word}" for word in (*REASONS, "lab", "user", "author", "runs", "ended")}
    expected |= {str(figure) for figure in (AWARD, CHARGE, SHARES, JOB_LIMIT)}
    assert expected - set(marks_shown(site, methods)) == set()


@pytest.mark.parametrize("name", ["ada", "cora", "slurm", "stranger"])
def test_no_method_shows_a_mark_to_another(site, callers, name):
    grant(site, "coordinator", "cora", project="physics")
    grant(site, "resource_manager", "slurm", cluster="elsewhere")
    # Reads come first, since a coordinator's guesses may change the site.
    assert marks_shown(callers.named(name), site.api.reads + site.api.writes) == {}


def test_the_page_is_shown_no_more(site, callers):
    visitor = callers.in_session(callers.named("ada"))
    for method in ("GetStatus", "GetTimeline", "GetOverview", "GetShareHistory", "ListQueue"):
        assert not MARKS.search(str(visitor.call(method)))


def test_a_booking_tells_its_reason_to_its_project_and_downtime_to_all(site, callers):
    now = site.GetStatus().time
    site.AddBooking(start_time=now + 9000, end_time=now + 9100, reason="Cooling")
    site.AddProject(name="visitors", parent="guests")
    site.AddUser(name="vi", project="visitors")
    for name, reason in (("gus", "secret-booking"), ("vi", "secret-booking"), ("ada", "")):
        client = callers.named(name)
        for bookings in (client.ListBookings().bookings, client.GetStatus().bookings):
            shown = [(booking.project, booking.reason) for booking in bookings]
            assert shown == [("guests", reason), ("", "Cooling")]
        assert {block.reason for block in client.GetTimeline().blocks} >= {reason, "Cooling"}
    explanation = callers.named("ada").GetExplanation(id="booked-out").explanation
    assert explanation.booking.project == "guests" and not explanation.booking.reason


def test_colleagues_cannot_tell_a_suspension_from_a_limit(site, callers):
    ada = callers.named("ada")

    def answers():
        return ada.queue(id="al-waits"), ada.GetExplanation(id="al-waits").explanation.sentences

    suspended = answers()
    site.SetLimits(scope={"user": "al"}, suspended=False, most={"running_jobs": 0})
    assert answers() == suspended


def test_limits_do_not_tell_who_is_in_a_hidden_project(site, callers):
    site.SetLimits(scope={"project": "science"}, most={"running_jobs": 9})
    ada = callers.named("ada")
    assert len(ada.ListLimits(user="al").limits) == 1
    assert ada.ListLimits(user="secret-user") == ada.ListLimits(user="bo")
    assert ada.ListLimits(project="secret-lab") == ada.ListLimits(project="biology")


def test_a_class_that_is_open_to_others_does_not_look_open_to_all(site, callers):
    for name, users, hidden in (("ada", [], 2), ("secret-user", ["secret-user"], 0)):
        (vip,) = [item for item in callers.named(name).ListClasses().classes if item.name == "vip"]
        assert (vip.access.users, vip.hidden_access_entries) == (users, hidden)
    token = site.daemon.token_file("ada")
    assert "OTHERS ALLOWED" in site.daemon.fsctl("class list --token-file", token).stdout
