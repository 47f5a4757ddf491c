"""What users see of other projects."""

import pytest

from support.network import grant
from support.rpc_site import ids, started, submit


@pytest.fixture
def site(site):
    """ada and al are in science/physics, cy in science/chemistry, and bo in biology."""
    site.AddProject(name="science", allocation=10**6)
    site.MoveProject(name="physics", parent="science")
    site.AddProject(name="chemistry", parent="science")
    site.AddUser(name="al", project="physics")
    site.AddUser(name="cy", project="chemistry")
    site.AddEntry(kind="ENTRY_KIND_AWARD", project="biology", amount=10**6)
    for owner in ("biology/bo", "physics/ada", "physics/al", "chemistry/cy"):
        user = owner.split("/")[1]
        site.report(*started(f"{user}-runs", owner), submit(user, owner, cores=8))
    site.advance(10)
    return site


@pytest.fixture
def private(site, configure):
    configure("access.privacy = true")


def test_without_privacy_jobs_and_values_are_open(site, callers):
    ada = callers.named("ada")
    for method in ("ListQueue", "ListHistory", "GetShares", "GetReport", "ListLimits"):
        assert ada.call(method) == site.call(method)


def test_users_get_only_their_own_balances_even_so(site, callers):
    site.advance(32 * 86400)
    site.RunJeopardy(force=True)
    for name, own in (("ada", ["science"]), ("bo", ["biology"]), ("stranger", [])):
        user = callers.named(name)
        assert [item.project for item in user.ListBalances().balances] == own
        assert [item.project for item in user.GetJeopardyForecast().projects] == own
        assert [item.project for item in user.ListClosings().months[0].projects] == own
    assert not callers.named("ada").ListBalances(project="biology").balances


def test_a_user_sees_their_own_projects_and_those_above(site, private, callers):
    ada = callers.named("ada")
    assert ada.queue() == [job for job in site.queue() if job.project == "physics"]
    assert sorted(ids(ada.history())) == ["ada", "ada-runs", "al", "al-runs"]
    assert set(ada.nodes()) == {"science", "physics", "physics/ada", "physics/al"}
    report = ada.GetReport()
    assert ([row.project for row in report.rows], report.usage) == (["physics"], 20)
    assert ada.job("al") == site.job("al")


def test_asking_for_another_by_name_shows_nothing(private, callers):
    ada = callers.named("ada")
    for asked in ({"project": "biology"}, {"user": "cy"}):
        assert ada.queue(**asked) == ada.history(**asked) == []
        assert ada.GetReport(**asked).usage == 0
    assert ada.queue(id="bo") == ada.history(id="bo") == []
    assert ada.nodes(project="biology") == {}
    hidden, absent = (ada.exchange("GetJob", id=name).error for name in ("bo", "xx"))
    assert (hidden.code, hidden.message.replace("bo", "xx")) == (absent.code, absent.message)


def test_limits_do_not_show_what_others_run(site, private, callers):
    site.report(*started("more", "biology/bo"))
    for scope in ({"project": "biology"}, {"user": "bo"}, {"user": "cy", "project": "science"}):
        site.SetLimits(scope=scope, most={"running_jobs": 9})
    site.SetLimits(scope={"each_user": True}, most={"running_jobs": 9})
    for asked in ({}, {"user": "bo"}):
        (shown,) = callers.named("ada").ListLimits(**asked).limits
        assert (shown.scope.each_user, shown.used.running_jobs) == (True, 1)


def test_each_role_sees_its_own_part(site, private, callers):
    site.add_partition("gpu", 1, cluster="east")
    site.report(submit("east", "biology/bo", partition="gpu"))
    grant(site, "coordinator", "cora", project="science")
    grant(site, "resource_manager", "slurm", cluster="east")
    grant(site, "reader", "rita")
    assert sorted(ids(callers.named("cora").queue())) == ["ada", "al", "cy"]
    manager = callers.named("slurm")
    assert ids(manager.queue()) == ids(manager.history()) == ["east"]
    assert manager.nodes() == {}
    assert callers.named("rita").history() == site.history()


def test_one_who_has_left_sees_only_their_own_past(site, private, callers):
    site.AddUser(name="bo", project="chemistry")
    site.report(submit("old", "chemistry/bo"), {"id": "old", "cancel": {}})
    site.RemoveUser(name="bo", project="chemistry")
    assert ids(callers.named("bo").history(project="science")) == ["old"]
    assert "chemistry" not in callers.named("bo").nodes()


def test_a_page_token_is_of_no_use_to_another(site, private, callers):
    token = site.ListQueue(page_size=1).next_page_token
    for name in ("ada", site.GetCaller().name):
        callers.named(name).assert_refuses("ListQueue", "not_found", page_token=token)
    assert len(site.ListQueue(page_token=token).jobs) == 1


def test_the_same_holds_when_a_child_answers_for_a_large_site(site, private, callers):
    rows = [{"project": "biology", "users": [f"u{number}" for number in range(3000)]}]
    site.ImportAwards(rows=rows)
    site.report(*(submit(number, "biology/bo") for number in range(2500)))
    ada = callers.named("ada")
    assert sorted(ids(ada.queue())) == ["ada", "al"]
    assert set(ada.nodes()) == {"science", "physics", "physics/ada", "physics/al"}
    assert len(site.nodes()) == 3008
    ada.assert_refuses("GetShares", "not_found", "'nowhere'", domain="nowhere")


def test_an_explanation_names_nobody_out_of_sight(site, private, callers):
    site.report(submit("narrow", cores=1, limit=1000))
    site.charge(10**5)
    whole = site.GetExplanation(id="narrow").explanation
    found = callers.named("ada").GetExplanation(id="narrow").explanation
    for name in ("biology", "chemistry", '"bo"'):
        assert name in str(whole) and name not in str(found)
    assert "a job of another project" in str(found) and not found.HasField("obstacle")
    assert (found.job, found.advice) == (whole.job, whole.advice)
    assert sum(lead.jobs for lead in found.leads) == sum(lead.jobs for lead in whole.leads)
    assert [lead.rival.user for lead in found.leads if lead.HasField("rival")] == ["al"]


@pytest.mark.parametrize(
    "edit, secret",
    [
        ({"scope": {"user": "al"}, "most": {"running_jobs": 1}}, "1 of 1"),
        ({"scope": {"each_user": True}, "most": {"running_jobs": 1}}, "1 of 1"),
        ({"scope": {"user": "al"}, "suspended": True, "reason": "Unpaid"}, "Unpaid"),
    ],
)
def test_what_blocks_a_user_everywhere_is_not_told_to_colleagues(
    site, private, callers, edit, secret
):
    def answers(client):
        return [client.queue(id="al"), client.GetExplanation(id="al"), client.GetOverview(user="al")]

    site.SetLimits(**edit)
    ada, al = callers.named("ada"), callers.named("al")
    for client, is_told in ((site, True), (al, True), (ada, False)):
        assert [secret in str(answer) for answer in answers(client)] == [is_told] * 3
    found = ada.GetExplanation(id="al").explanation
    assert "its user" in found.sentences[1] and not found.HasField("excess")
    ada.assert_refuses("ListSlots", "permission_denied", "private", user="al")
    job = submit(1, "physics/al")["submit"]
    ada.assert_refuses("GetPreview", "permission_denied", "private", submit=job)


def test_a_limit_on_a_colleague_within_the_project_is_told(site, private, callers):
    site.SetLimits(scope={"user": "al", "project": "physics"}, most={"running_jobs": 1})
    assert callers.named("ada").GetExplanation(id="al").explanation.excess.used == 1


def test_questions_about_others_read_as_about_nobody(private, callers):
    ada = callers.named("ada")

    def refusal(method, name, project):
        request = {
            "GetExplanation": {"id": name},
            "GetOverview": {"user": name},
            "ListSlots": {"user": name, "project": project},
            "GetPreview": {"submit": submit(1, f"{project}/{name}")["submit"]},
        }[method]
        error = ada.exchange(method, **request).error
        assert error.code != 0
        return error.code, error.message.replace(project, "P").replace(f"'{name}'", "N")

    for method in ("GetExplanation", "GetOverview", "ListSlots", "GetPreview"):
        assert refusal(method, "bo", "biology") == refusal(method, "xx", "absent")


def test_a_user_need_not_name_themselves(site, private, callers):
    ada = callers.named("ada")
    job = submit(1)["submit"]
    preview = ada.GetPreview(submit={"size": job["size"], "time_limit": job["time_limit"]})
    assert preview.ranks_after == site.GetPreview(submit=job).ranks_after
    assert preview.balance.project == "science"
    assert ada.GetOverview() == site.GetOverview(user="ada")
    assert ada.ListSlots() == site.ListSlots(user="ada")


def test_a_preview_or_an_overview_shows_no_foreign_balance(site, callers):
    ada = callers.named("ada")
    assert not ada.GetPreview(submit=submit(1, "biology/bo")["submit"]).HasField("balance")
    (project,) = ada.GetOverview(user="bo").projects
    assert not project.HasField("balance") and not project.HasField("jeopardy")


def test_the_charts_show_nothing_foreign(site, private, callers):
    ada = callers.named("ada")
    asked = {
        "GetTimeline": {},
        "GetShareHistory": {},
        "GetBalanceHistory": {"projects": ["science", "biology"]},
    }
    for method, request in asked.items():
        whole, seen = (str(getattr(client, method)(**request)) for client in (site, ada))
        assert "biology" in whole and "biology" not in seen and '"bo"' not in seen
        assert "physics" in seen or "science" in seen
    assert len(ada.GetTimeline().blocks) == len(site.GetTimeline().blocks)
    ada.assert_refuses("GetShareHistory", "permission_denied", "private", project="biology")


def test_only_the_placements_of_ones_own_projects_are_shown(site, private, callers):
    site.AddPartition(name="nodes")
    site.AddNodes(edit={"names": "c[1-4]", "partitions": ["nodes"], "capacity": {"cores": 1}})
    for owner in ("biology/bo", "physics/ada"):
        site.report(*started(f"{owner[:3]}-on", owner, partition="nodes"))
    site.report(submit("bio", "biology/bo", partition="nodes"), submit("phy", partition="nodes"))
    ada = callers.named("ada")
    (queued,) = ada.queue(partition="nodes")
    assert (queued.id, len(queued.placement)) == ("phy", 1)
    assert [run.nodes for job in ada.history(partition="nodes") for run in job.runs] == ["c2"]
    ada.assert_refuses("GetPlan", "permission_denied", partition="nodes")
    move = {"id": "phy-on", "change": {"nodes": "c4"}}
    ada.assert_refuses("ReportEvents", "permission_denied", events=[move])
