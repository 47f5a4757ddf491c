"""Projects and classes are one in any letter case. Users are not."""

import pytest

from support.daemon import START
from support.network import Callers, grant
from support.rpc_site import event, query, started, submit

HOUR = 3600
DAY = 24 * HOUR
AUTO_CREATE = ("--set", "tree.auto_create=true")
SACCT = """JobID|User|Account|Partition|Submit|Start|End|ElapsedRaw|AllocTRES|State
1|ada|{}|batch|2026-07-02T00:00:00|2026-07-02T00:00:00|2026-07-02T10:00:00|36000|cpu=5|COMPLETED
2|ada|{}|batch|2026-07-03T00:00:00|2026-07-03T00:00:00|2026-07-03T10:00:00|36000|cpu=3|COMPLETED
"""


@pytest.fixture
def site(new_daemon, connect):
    """GEO7 has an award of 100 core-hours, and ada as its member."""
    site = connect(new_daemon().start(*AUTO_CREATE))
    site.add_partition("batch", 8)
    site.AddProject(name="GEO7", allocation=100 * HOUR)
    site.AddUser(name="ada", project="GEO7")
    site.advance(10 * DAY)
    return site


@pytest.fixture
def callers(site):
    opened = Callers(site, None)
    yield opened
    opened.close()


def import_text(site, kind, text, *options, status=0):
    path = site.daemon.directory / "input"
    path.write_text(text)
    return site.daemon.json(f"import {kind}", path, *options, status=status)


def run_job(site, job_id, owner, hours):
    site.report(*started(job_id, owner, limit=hours * HOUR))
    site.advance(hours * HOUR)
    site.report(event("finish", job_id))


def balances(site):
    return {item.project: item.balance / HOUR for item in site.ListBalances().balances}


def restart(site, *options):
    site.restart(*options, clock=site.GetStatus().time)


def test_a_job_draws_the_award_and_a_repeat_in_another_case_is_no_news(site):
    site.report(submit("a", "geo7/ada"))
    (result,) = site.report(submit("a", "Geo7/ada"))
    assert not result.warning
    run_job(site, "b", "geo7/ada", 4)
    assert (set(site.nodes()), balances(site)) == ({"GEO7", "GEO7/ada"}, {"GEO7": 96})


def test_history_draws_the_award(site):
    import_text(site, "history", SACCT.format("geo7", "Geo7"))
    assert (set(site.nodes()), balances(site)) == ({"GEO7", "GEO7/ada"}, {"GEO7": 20})


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_two_spellings_in_a_history_are_one_new_project(site, options):
    reply = import_text(site, "history", SACCT.format("Art", "ART"), *options)
    assert (reply["new_projects"], reply["new_members"]) == (["Art"], ["Art/ada"])


def test_awards_go_to_the_project_that_history_has_made(site):
    import_text(site, "history", SACCT.format("art", "art"))
    sheet = "project,core-hours,members,parent\nART,90,bo,\nArt,90,cy,\nink,,,ART\nINK,,,aRT\n"
    for options in (["--dry-run"], [], []):
        reply = import_text(site, "awards", sheet, "--date", "2026-07-01", *options)
        assert [project["project"] for project in reply["projects"]] == ["art", "ink"]
    assert balances(site) == {"GEO7": 100, "art": 10}
    assert {"art/bo", "art/cy"} < set(site.nodes()) and site.nodes()["ink"].parent == "art"


def test_the_same_amount_for_two_reasons_is_not_taken_for_one_award(site):
    rows = [
        {"line": 2, "project": "art", "amount": HOUR, "reason": "Spring"},
        {"line": 3, "project": "ART", "amount": HOUR, "reason": "Autumn"},
    ]
    (problem,) = site.ImportAwards(rows=rows).problems
    assert problem.line == 3 and "line 2" in problem.message


def test_a_tree_changes_the_project_and_moves_nothing(site):
    site.AddProject(name="Rocks", parent="GEO7")
    run_job(site, "a", "rocks/ada", 1)
    site.report(*started("b", "rocks/ada"))
    dump = (
        "Cluster - 'c'\nParent - 'Root'\nAccount - 'geo7':Fairshare=5\n"
        "Parent - 'geo7'\nAccount - 'rocks'\nParent - 'GEO7'\nAccount - 'ROCKS'\n"
        "User - 'ada':Fairshare=2\nUser - 'Ada':Fairshare=3\n"
    )
    for options in (["--dry-run"], []):
        import_text(site, "tree", dump, *options)
    shares = {path: node.shares for path, node in site.nodes().items()}
    assert shares == {"GEO7": 5, "GEO7/ada": 2, "GEO7/Ada": 3, "Rocks": 1, "Rocks/ada": 0}


def test_a_circle_of_parents_is_found_in_any_case(site):
    rows = [{"line": 1, "project": "a", "parent": "B"}, {"line": 2, "project": "b", "parent": "A"}]
    assert site.ImportTree(rows=rows).problems and site.ImportAwards(rows=rows).problems


def requests_naming(api, method, name):
    for field in api.methods[method].input_type.fields:
        if field.name in ("project", "projects", "about"):
            request = {field.name: [name] if field.name == "projects" else name}
            yield request | ({"user": "ada"} if method == "ListSlots" else {})


def test_every_question_gets_the_same_answer_in_any_case(site):
    run_job(site, "a", "GEO7/ada", 1)
    site.report(submit("b", "GEO7/ada", held=True))
    site.SetLimits(scope={"project": "GEO7"}, most={"cores": 4})
    compared = 0
    for method in site.api.reads:
        spellings = (requests_naming(site.api, method, name) for name in ("GEO7", "geo7"))
        for exact, other in zip(*spellings):
            answer = site.call(method, **exact)
            assert "GEO7" in str(answer) and site.call(method, **other) == answer, method
            compared += 1
    assert compared >= 13


def test_changes_find_the_project_in_any_case(site):
    site.assert_refuses("AddProject", "already_exists", "'GEO7'", name="geo7")
    site.AddEntry(kind="ENTRY_KIND_SUPPLEMENT", project="geo7", amount=HOUR)
    site.AddUsage(project="geo7", user="ada", amount=3 * HOUR)
    site.SetLimits(scope={"project": "geo7"}, most={"cores": 4})
    site.AddBooking(project="geo7", end_time=START + 20 * DAY)
    site.AddClass(name="vip", edit={"access": {"projects": ["geo7"]}})
    site.report(submit("a", "Geo7/ada", job_class="vip"))
    assert balances(site) == {"GEO7": 98}
    for method in ("ListLimits", "ListBookings", "ListClasses"):
        assert "GEO7" in str(site.call(method)) and "geo7" not in str(site.call(method))


def test_names_that_differ_in_case_hold_their_own_roles(site):
    grant(site, "reader", "cora")
    refusal = site.exchange("RevokeRole", grant={"name": "Cora", "role": "ROLE_READER"}).error
    assert "was not granted" in refusal.message
    grant(site, "reader", "Cora")
    assert [item.name for item in site.ListRoles().grants] == ["Cora", "cora"]
    site.RevokeRole(grant={"name": "cora", "role": "ROLE_READER"})
    assert [item.name for item in site.ListRoles().grants] == ["Cora"]


def test_a_role_is_granted_and_revoked_in_any_case(site, callers):
    grant(site, "coordinator", "cora", project="geo7")
    assert [item.project for item in site.ListRoles().grants] == ["GEO7"]
    callers.named("cora").AddUser(name="bo", project="Geo7")
    callers.named("Cora").assert_refuses("AddUser", "permission_denied", name="cy", project="GEO7")
    site.RevokeRole(grant={"name": "cora", "role": "ROLE_COORDINATOR", "project": "gEO7"})
    assert not site.ListRoles().grants


def test_a_removed_project_comes_back_with_its_first_spelling(site):
    site.RemoveProject(name="geo7", recursive=True)
    site.assert_refuses("AddUser", "not_found", "was removed", name="bo", project="geo7")
    site.AddProject(name="geo7")
    assert (set(site.nodes()), balances(site)) == ({"GEO7"}, {"GEO7": 100})


def test_a_class_is_one_in_any_case(site):
    site.AddClass(name="High", edit={"charge_factor": "2"})
    site.assert_refuses("AddClass", "already_exists", name="high")
    site.report(*started("a", "GEO7/ada", job_class="high"))
    site.advance(10)
    assert (site.job("a").job_class, site.job("a").usage) == ("High", 20)


def test_users_partitions_and_letters_outside_ascii_keep_their_case(site, callers):
    site.add_partition("BATCH", 1)
    for name in ("École", "école", "a[", "a{"):
        site.AddProject(name=name)
    site.assert_refuses("AddProject", "already_exists", name="ÉCOLE")
    assert not callers.named("Ada").ListBalances().balances
    site.assert_refuses("RemoveUser", "not_found", name="Ada", project="GEO7")
    site.AddUser(name="Ada", project="GEO7")
    sheet = "project,members\nart,\"Ada,ada\"\n"
    import_text(site, "awards", sheet)
    assert {"art/Ada", "art/ada"} < set(site.nodes())


def test_a_site_file_gives_its_award_to_the_traces_project(site):
    folder = site.daemon.directory
    (folder / "trace").write_text(SACCT.format("art", "Art"))
    (folder / "site.csv").write_text("project,recovery rate\nART,3\n")
    summary = site.daemon.json("replay --cores 8 --site", folder / "site.csv", folder / "trace")
    assert [project["project"] for project in summary["projects"]] == ["art"]


@pytest.fixture
def twins(site):
    """As a database of version 0.1.0 may be: beside GEO7 is geo7, which has used 30 core-hours."""
    run_job(site, "old", "twin/ada", 20)
    run_job(site, "older", "twin/cy", 10)
    site.report(submit("waits", "twin/ada"))
    site.ChangeProject(name="twin", account={"shares": 7})
    now = site.GetStatus().time
    site.daemon.stop()
    query(site.daemon, "UPDATE nodes SET name = 'geo7' WHERE name = 'twin'")
    site.daemon.start(clock=now)
    site.restart(clock=now)
    return site


def test_twins_are_told_of_and_keep_their_bills(twins, callers):
    words = "projects 'GEO7' and 'geo7' differ only in letter case"
    assert words in twins.daemon.log()
    for command in ("status", "verify"):
        result = twins.daemon.fsctl(command)
        assert words in " ".join((result.stdout + result.stderr).split())
    assert not callers.named("ada").GetStatus().warnings
    usage = [twins.GetReport(project=name).usage / HOUR for name in ("GEO7", "geo7", "Geo7")]
    assert (usage, balances(twins)) == ([0, 30, 0], {"GEO7": 100})


def test_new_jobs_of_twins_go_where_the_award_is(twins):
    run_job(twins, "new", "geo7/ada", 1)
    run_job(twins, "newer", "geo7/cy", 2)
    import_text(twins, "history", SACCT.format("geo7", "geo7"))
    assert balances(twins) == {"GEO7": 17}
    assert twins.error_of(submit("stranger", "geo7/bo")).code != 0


def test_an_exported_tree_with_twins_is_imported_unchanged(twins):
    twins.ChangeProject(name="GEO7", account={"shares": 3})
    before = twins.nodes()
    import_text(twins, "tree", twins.daemon.fsctl("export tree").stdout)
    assert twins.nodes() == before


def test_a_history_with_twins_can_be_compared(twins):
    shown = twins.daemon.fsctl("compare --since 2026-07-01 --with same:").stdout
    assert "geo7" in shown.lower()


def test_a_merge_leaves_one_project_whose_award_is_drawn(twins):
    bills = [twins.job(name) for name in ("old", "older")]
    twins.RemoveUser(name="cy", project="geo7")
    twins.advance(31 * DAY)
    twins.RunJeopardy(force=True)
    twins.daemon.fsctl("project remove geo7 --merge-into GEO7")
    for _ in range(2):
        assert (set(twins.nodes()), balances(twins)) == ({"GEO7", "GEO7/ada"}, {"GEO7": 70})
        assert [twins.job(name) for name in ("old", "older")] == bills
        assert twins.job("waits").project == "GEO7"
        assert twins.GetReport().usage == twins.GetReport(project="GEO7").usage == 30 * HOUR
        assert not twins.GetStatus().warnings and not twins.daemon.fsctl("verify").stderr
        restart(twins)
    assert "geo7 was merged into GEO7" in str(twins.GetStatement(project="GEO7"))
    twins.assert_refuses("AddProject", "already_exists", name="geo7")
    twins.AddUser(name="bo", project="geo7")
    assert "GEO7/bo" in twins.nodes() and len(twins.history(project="geo7")) == 2


def test_a_coordinator_of_one_twin_has_no_rights_in_the_other(twins, callers):
    grant(twins, "coordinator", "cora", project="GEO7")
    cora = callers.named("cora")
    cora.assert_refuses("AddUser", "permission_denied", name="bo", project="geo7")
    twins.report(event("cancel", "waits"))
    twins.RemoveProject(name="geo7", recursive=True)
    cora.assert_refuses("ListEntries", "permission_denied", project="geo7")
    assert cora.ListEntries(project="Geo7").entries


def test_a_merge_that_would_go_wrong_is_refused(site):
    def assert_refused(name, into, code, phrase):
        before = site.nodes()
        site.assert_refuses("RemoveProject", code, phrase, name=name, merge_into=into)
        assert site.nodes() == before

    site.report(*started("a", "art/ada"))
    assert_refused("GEO7", "geo7", "invalid_argument", "itself")
    assert_refused("art", "nowhere", "not_found", "'nowhere'")
    assert_refused("GEO7", "art", "failed_precondition", "has an award")
    assert_refused("art", "GEO7", "failed_precondition", "1 running job")
    site.AddProject(name="ink", parent="art")
    assert_refused("art", "GEO7", "failed_precondition", "'ink' is beneath it")


def test_a_merge_takes_this_years_usage_with_that_of_former_sub_projects(site):
    site.AddProject(name="art")
    site.AddProject(name="ink", parent="art")
    run_job(site, "a", "ink/bo", 2)
    run_job(site, "b", "art/bo", 1)
    site.AddUsage(project="art", user="bo", amount=50 * HOUR, date="2026-06-30")
    site.MoveProject(name="ink", parent="GEO7")
    site.RemoveProject(name="art", merge_into="GEO7")
    assert balances(site) == {"GEO7": 97} and "GEO7/bo" in site.nodes()
    site.daemon.fsctl("verify")
