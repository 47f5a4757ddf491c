"""Adding, changing, moving and removing the parts of a site. Each change must outlive a kill."""

import pytest

from support.rpc import assert_error
from support.rpc_site import event, ids, setting, started, submit


def names(items):
    return [item.name for item in items]


def test_shares_are_ranked_and_say_when_they_recover(site):
    site.ChangeProject(name="physics", account={"shares": 3, "recovery_rate": "5/2"})
    site.ChangeProject(name="biology", account={"shares": 1, "clear_recovery_rate": True})
    site.charge(101)
    site.restart()
    rows = [
        (path, node.depth, node.rank, node.recovery_rate, node.full_recovery_in)
        for path, node in site.nodes().items()
    ]
    assert rows == [
        ("biology", 0, 1, "2", 0),
        ("biology/bo", 1, 1, "2", 0),
        ("physics", 0, 2, "5/2", 41),
        ("physics/ada", 1, 1, "5/2", 41),
    ]
    assert list(site.nodes(project="physics")) == ["physics", "physics/ada"]


def test_a_moved_project_leaves_its_past_usage_behind(site):
    site.AddProject(name="old", account={"recovery_rate": "0"})
    site.MoveProject(name="physics", parent="old")
    site.charge(100)
    site.MoveProject(name="physics", parent="biology")
    site.restart()
    site.charge(1)
    usage = [site.account(project)[1] for project in ("physics", "old", "biology")]
    assert usage == [101, 100, 1]


def test_a_moved_user_takes_shares_and_pending_jobs_along(site):
    site.ChangeUser(name="ada", project="physics", account={"shares": 7})
    site.charge(100)
    site.report(submit("a"))
    site.MoveUser(name="ada", project="physics", to_project="biology")
    site.restart()
    moved = site.nodes()["biology/ada"]
    assert (moved.shares, moved.usage, site.job("a").project) == (7, 0, "biology")
    assert site.account("physics") == (100, 100)


def test_a_removed_project_comes_back_with_what_it_would_have_had(site):
    site.set_rate("physics", "2")
    site.charge(100)
    site.RemoveProject(name="physics", recursive=True)
    site.advance(10)
    site.restart()
    assert list(site.nodes()) == ["biology", "biology/bo"]
    site.AddProject(name="physics")
    assert site.account("physics") == (80, 100)


def test_a_partition_keeps_what_an_edit_leaves_out(site):
    edit = {
        "capacity": {"cores": 16, "gpus": 4, "memory_mib": 4096, "nodes": 2},
        "available": {"cores": 12},
        "weights": {"core": "1", "gpu": "2.5"},
        "max_time": 600,
        "settings": [setting("order.policy", "fifo")],
    }
    site.AddPartition(name="gpu", edit=edit)
    expected = site.ListPartitions().partitions[1]
    assert (expected.policy, expected.weights.gpu, expected.max_time) == ("fifo", "5/2", 600)
    site.ChangePartition(name="gpu", edit={"capacity": {"cores": 20}})
    site.restart()
    expected.capacity.cores, expected.available.cores = 20, 16
    assert site.ListPartitions().partitions[1] == expected
    site.report(*started("a", partition="gpu", size={"cores": 2, "gpus": 1}))
    assert site.job("a").runs[0].width == 5


def test_a_partition_moves_between_domains_and_clusters(site):
    site.AddDomain(name="grid", settings=[setting("recovery.maximum", 500)])
    site.report(*started("a"), event("finish", "a", time=site.GetStatus().time + 10))
    site.MovePartition(domain="grid", cluster="north")
    site.restart()
    site.report(*started("b"))
    assert names(site.GetStatus().clusters) == ["north"]
    assert [domain.width for domain in site.ListDomains().domains] == [0, 8]
    assert site.nodes(domain="grid")["physics"].value == 400
    assert site.account("physics", domain="default") == (10, 10)


def test_a_domain_gives_up_a_setting_and_is_removed(site):
    site.AddDomain(name="grid", settings=[setting("recovery.maximum", 500)])
    site.ChangeDomain(name="grid", settings=[setting("recovery.maximum", "")])
    site.restart()
    assert site.GetShares(domain="grid").maximum == 10**12
    site.RemoveDomain(name="grid")
    site.restart()
    assert names(site.ListDomains().domains) == ["default"]


def test_a_class_ranks_bills_and_admits(site):
    site.AddClass(name="vip", edit={"tier": 1, "access": {"users": ["bo"]}})
    site.ChangeClass(name="vip", edit={"charge_factor": "3/2"})
    site.restart()
    assert_error(site.error_of(submit("x", job_class="vip")), "permission_denied", "'vip'")
    site.report(submit("plain"), submit("vip", "biology/bo", cores=3, job_class="vip"))
    assert ids(site.queue()) == ["vip", "plain"]
    site.report(event("start", "vip"))
    assert site.account("biology") == (450, 0)


@pytest.mark.parametrize(
    "method, fields, code, phrase",
    [
        ("AddProject", {"name": "physics"}, "already_exists", "choose another name"),
        ("AddProject", {"name": "x", "account": {"shares": -1}}, "invalid_argument", "shares"),
        ("AddUser", {"name": "cy", "project": "biologie"}, "not_found", "'biology'"),
        ("MoveProject", {"name": "biology", "parent": "biology"}, "invalid_argument", "itself"),
        ("MoveProject", {"name": "physics", "parent": "biology"}, "failed_precondition", "running"),
        ("RemoveProject", {"name": "biology"}, "failed_precondition", "recursively"),
        ("RemoveUser", {"name": "ada", "project": "physics"}, "failed_precondition", "cancel"),
        ("AddUsage", {"project": "physics", "user": "ada"}, "invalid_argument", "at least one"),
        ("AddPartition", {"name": "gpu", "edit": {"capacity": {"gpus": 4}}}, "invalid_argument", "core"),
        ("ChangePartition", {"edit": {"available": {"cores": 9}}}, "invalid_argument", "capacity"),
        ("MovePartition", {"cluster": "north"}, "failed_precondition", "running"),
        ("RemovePartition", {"name": "batch"}, "failed_precondition", "running"),
        ("ChangeClass", {"edit": {"tier": 1, "charge_factor": "x"}}, "invalid_argument", "'x'"),
        ("RemoveClass", {"name": "default"}, "failed_precondition", "cannot remove"),
        ("ChangeDomain", {"settings": [setting("order.policy", "")]}, "invalid_argument", "here"),
        ("RemoveDomain", {"name": "default"}, "failed_precondition", "cannot remove"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(site, method, fields, code, phrase):
    def read_site():
        return site.nodes(), site.ListPartitions(), site.ListClasses(), site.ListDomains()

    site.report(*started("a"))
    before = read_site()
    site.assert_refuses(method, code, phrase, **fields)
    assert read_site() == before


def test_a_removed_user_follows_the_projects_rate(site):
    site.set_rate("physics", "99")
    site.charge(1000)
    site.RemoveUser(name="ada", project="physics")
    site.set_rate("physics", "1")
    site.advance(300)
    site.restart()
    site.AddUser(name="ada", project="physics")
    assert site.account("physics/ada") == (700, 1000)


def test_a_user_who_left_a_removed_project_keeps_its_last_rate_over_a_restart(site):
    """The true end of a lost run still charges that user."""
    site.report(*started(1, limit=1000))
    site.sync()
    site.RemoveUser(name="ada", project="physics")
    site.set_rate("physics", "2")
    site.RemoveProject(name="physics")
    site.restart()
    site.advance(100)
    site.report(event("finish", 1))
    site.advance(10)
    site.AddProject(name="physics")
    site.AddUser(name="ada", project="physics")
    assert site.account("physics/ada") == site.account("physics") == (80, 100)


def test_a_job_of_a_removed_cluster_can_still_be_shown(site):
    site.add_partition("old", 1, cluster="two")
    site.report(submit("a"), event("cancel", "a"), cluster="two")
    site.RemovePartition(name="old")
    assert site.state("a", cluster="two") == "cancelled"
