"""Who reads why somebody was suspended, or a job was expedited."""

import pytest

from support.network import grant
from support.rpc_site import submit

REASON = "Misconduct inquiry"
EVERYBODY = {"ada", "al", "bo", "head", "other-head", "auditor"}


def answers_to(caller):
    """All that tells of ada's job or her limits, refusals included."""
    trial = {"project": "physics", "user": "ada"}
    questions = {
        "ListLimits": {},
        "ListQueue": {},
        "ListHistory": {},
        "GetJob": {"id": "1"},
        "GetExplanation": {"id": "1"},
        "GetOverview": {"user": "ada"},
        "ListSlots": trial,
        "GetPreview": {"submit": {**trial, "size": {"cores": 1}}},
    }
    return "".join(str(caller.exchange(method, **fields)) for method, fields in questions.items())


@pytest.mark.parametrize("privacy", ["false", "true"])
@pytest.mark.parametrize(
    "scope, readers",
    [
        ({"user": "ada"}, {"ada", "auditor"}),
        ({"user": "ada", "project": "physics"}, {"ada", "head", "auditor"}),
        ({"project": "physics"}, {"ada", "al", "head", "auditor"}),
        ({"job_class": "default"}, EVERYBODY),
        (None, {"ada", "head", "auditor"}),
    ],
    ids=["user", "member", "project", "class", "expedited job"],
)
def test_a_reason_is_for_those_whom_it_concerns(site, configure, callers, privacy, scope, readers):
    configure(f"access.privacy = {privacy}")
    site.AddUser(name="al", project="physics")
    grant(site, "coordinator", "head", project="physics")
    grant(site, "coordinator", "other-head", project="biology")
    grant(site, "reader", "auditor")
    site.report(submit("1", "physics/ada"))
    if scope is None:
        site.ExpediteJob(id="1", reason=REASON)
    else:
        site.SetLimits(scope=scope, suspended=True, reason=REASON)
    assert {name for name in EVERYBODY if REASON in answers_to(callers.named(name))} == readers
