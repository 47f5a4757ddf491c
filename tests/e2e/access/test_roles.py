"""Where each role ends."""

import pytest

from support.daemon import START
from support.network import grant
from support.rpc_site import event, ids, setting, submit

DENIED = "permission_denied"


@pytest.fixture
def east(site, callers):
    """The manager of a second cluster, beside the default one."""
    site.add_partition("gpu", 4, cluster="east")
    grant(site, "resource_manager", "slurm", cluster="east")
    return callers.named("slurm")


def test_a_manager_reports_only_for_its_own_cluster(site, east):
    site.report(submit("theirs", partition="batch"))
    east.report(submit("a", partition="gpu"))
    east.report(event("start", "a"), cluster="east")
    before = site.GetStatus()
    mixed = [submit("b", partition="gpu"), submit("c", partition="batch")]
    east.assert_refuses("ReportEvents", DENIED, events=mixed)
    east.assert_refuses("ReportEvents", DENIED, events=[event("cancel", "theirs")])
    east.assert_refuses("ReportEvents", DENIED, "'default'", cluster="default")
    assert site.GetStatus() == before
    sneaked = east.ReportEvents(cluster="east", events=[submit("d", partition="batch")])
    assert sneaked.results[0].HasField("error")
    assert ids(site.queue(partition="batch")) == ["theirs"]


def test_a_manager_says_what_its_machine_has_but_not_what_it_costs(east):
    east.ChangePartition(name="gpu", edit={"capacity": {"cores": 6}, "max_time": 60})
    for edit in ({"weights": {"core": "0"}}, {"settings": [setting("order.policy", "fifo")]}):
        east.assert_refuses("ChangePartition", DENIED, name="gpu", edit=edit)


def test_a_manager_adds_what_it_meets_only_if_the_site_says_so(site, east, configure):
    additions = {
        "AddProject": {"name": "art", "account": {"shares": 3}},
        "AddUser": {"name": "cy", "project": "art"},
        "AddClass": {"name": "gpu-normal"},
        "AddPartition": {"name": "big", "cluster": "east", "edit": {"capacity": {"cores": 1}}},
    }
    for method, request in additions.items():
        east.assert_refuses(method, DENIED, **request)
    configure("tree.auto_create = true")
    for method, request in additions.items():
        east.call(method, **request)
    east.assert_refuses("AddProject", DENIED, name="rich", allocation=1)
    east.assert_refuses("AddProject", DENIED, name="fast", account={"recovery_rate": "9"})
    east.assert_refuses("AddClass", DENIED, name="free", edit={"charge_factor": "0"})
    east.assert_refuses("AddPartition", DENIED, name="theirs", cluster="default")
    east.assert_refuses("AddUser", DENIED, name="slurm", project="biology")
    site.RemoveUser(name="cy", project="art")
    east.assert_refuses("AddUser", DENIED, name="cy", project="art")
    site.RemoveClass(name="gpu-normal")
    east.assert_refuses("AddClass", DENIED, name="gpu-normal")


def test_a_manager_imports_runs_of_its_own_cluster_that_add_no_name(site, east):
    times = {"submit_time": START - 9, "start_time": START - 9, "end_time": START, "run_time": 9}
    run = {"id": "1", "project": "physics", "user": "ada", "size": {"cores": 1}, **times}
    run["outcome"] = "OUTCOME_FINISHED"
    assert east.ImportHistory(cluster="east", runs=[run | {"partition": "gpu"}]).runs == 1
    for new in ({"user": "cy"}, {"project": "art"}, {"partition": "big"}):
        east.assert_refuses("ImportHistory", DENIED, cluster="east", runs=[run | new])
    for other in ({"cluster": "default"}, {}, {"cluster": "east", "is_last": True}):
        east.assert_refuses("ImportHistory", DENIED, runs=[run], **other)
    sneaked = [run | {"partition": "batch"}]
    east.assert_refuses("ImportHistory", "failed_precondition", cluster="east", runs=sneaked)
    assert ids(site.history()) == ["1"]


def test_a_closer_closes_but_does_not_force(site, callers):
    grant(site, "closer", "cron")
    site.AddEntry(kind="ENTRY_KIND_AWARD", project="physics", amount=1200)
    site.advance(32 * 86400)
    site.ReportEvents()
    cron = callers.named("cron")
    cron.assert_refuses("RunJeopardy", DENIED, "force", force=True)
    assert [month.author for month in cron.RunJeopardy().months] == ["cron"]


@pytest.fixture
def coordinator(site, callers):
    site.AddProject(name="optics", parent="physics")
    grant(site, "coordinator", "cora", project="physics")
    return callers.named("cora")


def test_a_coordinator_has_the_members_and_shares_beneath_one_project(site, coordinator):
    coordinator.AddUser(name="cy", project="optics", account={"shares": 2})
    coordinator.ChangeProject(name="optics", account={"shares": 5})
    coordinator.MoveUser(name="cy", project="optics", to_project="physics")
    assert (site.nodes()["optics"].shares, "physics/cy" in site.nodes()) == (5, True)
    before = site.GetStatus()
    for method, request in [
        ("ChangeProject", {"name": "physics", "account": {"shares": 99}}),
        ("ChangeProject", {"name": "optics", "account": {"recovery_rate": "99"}}),
        ("MoveUser", {"name": "bo", "project": "biology", "to_project": "physics"}),
        ("MoveUser", {"name": "cy", "project": "physics", "to_project": "biology"}),
        ("AddEntry", {"kind": "ENTRY_KIND_AWARD", "project": "optics", "amount": 1}),
        ("AddProject", {"name": "lasers", "parent": "optics"}),
        ("ListEntries", {}),
    ]:
        coordinator.assert_refuses(method, DENIED, **request)
    assert site.GetStatus() == before


def test_a_project_that_is_moved_away_is_no_longer_the_coordinators(site, coordinator):
    site.MoveProject(name="optics", parent="biology")
    coordinator.assert_refuses("AddUser", DENIED, "'optics'", name="cy", project="optics")


def test_a_coordinator_does_not_move_a_user_out_of_a_suspension(site, coordinator):
    for name in ("cy", "di"):
        site.AddUser(name=name, project="optics")
    site.SetLimits(scope={"project": "optics", "user": "cy"}, suspended=True)
    move = {"project": "optics", "to_project": "physics"}
    coordinator.assert_refuses("MoveUser", DENIED, "limits on 'optics'", name="cy", **move)
    coordinator.MoveUser(name="di", **move)


def test_the_role_does_not_come_back_with_the_projects_name(site, coordinator):
    grant(site, "coordinator", "bea", project="biology")
    site.RemoveProject(name="physics", recursive=True)
    site.AddProject(name="physics")
    coordinator.assert_refuses("AddUser", DENIED, name="cy", project="physics")
    assert [granted.name for granted in site.ListRoles().grants] == ["bea"]


def test_a_user_changes_the_priority_and_value_of_their_own_jobs_only(site, callers):
    site.report(submit("mine"), submit("theirs", "biology/bo"))
    ada = callers.named("ada")
    ada.report(event("change", "mine", {"priority": 200, "value": "deadline:1h"}))
    assert (site.job("mine").priority, site.job("mine").value != "") == (200, True)
    for refused in [
        event("change", "theirs", {"priority": 0}),
        event("change", "absent", {"priority": 0}),
        event("change", "mine", {"priority": 1, "time_limit": 5}),
        event("change", "mine", {"duration": "fixed:1"}),
        event("change", "mine", {"priority": 1}, run=2),
        event("change", "mine", {"priority": 1}, submit_time=START - 1),
        event("cancel", "mine"),
        submit("new"),
    ]:
        own = event("change", "mine", {"priority": 7})
        ada.assert_refuses("ReportEvents", DENIED, events=[own, refused])
    assert site.job("mine").priority == 200


def test_a_users_change_vouches_neither_for_the_cluster_nor_for_the_job(site, callers):
    site.report(submit("ghost"))
    sync_id = site.BeginSync().sync_id
    site.advance(100)
    callers.named("ada").report(event("change", "ghost", {"priority": 1}))
    assert site.GetStatus().clusters[0].heard_time == START
    assert site.EndSync(sync_id=sync_id).lost_ids == ["ghost"]


def test_revoking_a_role_ends_its_watches_and_roles_survive_a_kill(site, callers):
    grant(site, "reader", "rita")
    grant(site, "closer", "rita")
    rita = callers.named("rita")
    rita.WatchPlan()
    site.RevokeRole(grant={"name": "rita", "role": "ROLE_READER"})
    assert rita.receive() is None
    site.restart()
    callers.named("rita").assert_refuses("WatchPlan", DENIED)
    assert len(callers.named("rita").GetCaller().grants) == len(site.ListRoles().grants) == 1


def test_one_who_revokes_their_own_role_gets_the_reply(site, callers):
    grant(site, "administrator", "al")
    callers.named("al").RevokeRole(grant={"name": "al", "role": "ROLE_ADMINISTRATOR"})
    assert not site.ListRoles().grants


@pytest.mark.parametrize(
    "fields, code, phrase",
    [
        ({"role": "ROLE_COORDINATOR"}, "invalid_argument", "is for one project"),
        ({"role": "ROLE_COORDINATOR", "project": "phisics"}, "not_found", "'physics'"),
        ({"role": "ROLE_RESOURCE_MANAGER"}, "invalid_argument", "is for one cluster"),
        ({"role": "ROLE_READER", "project": "physics"}, "invalid_argument", "takes no project"),
        ({"role": "ROLE_READER", "name": ""}, "invalid_argument", "no caller is named"),
        ({"role": 77}, "invalid_argument", "give a role"),
    ],
)
def test_a_grant_that_makes_no_sense_is_refused(site, fields, code, phrase):
    site.assert_refuses("GrantRole", code, phrase, grant={"name": "al"} | fields)
    assert not site.ListRoles().grants
