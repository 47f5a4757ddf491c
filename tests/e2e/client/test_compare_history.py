"""fsctl compare on a daemon's own history."""

import random

import pytest

from support.daemon import START, run_fsctl
from support.rpc_site import Site, event, setting, started, submit

OWNERS = ["theory/ada", "theory/al", "lattice/lu", "physics/pat", "biology/bo", "art/ann"]


@pytest.fixture
def rpc(api, daemon):
    client = Site(api, daemon)
    yield client
    client.close()


def build_varied_site(site, policy):
    site.restart("--set=backfill.reservations=2", f"--set=order.policy={policy}", cleanly=True)
    site.ChangeDomain(name="default", settings=[setting("recovery.user_rate", "1/2")])
    partition = {
        "capacity": {"cores": 16, "gpus": 4, "memory_mib": 65536, "nodes": 4},
        "weights": {"core": "1", "gpu": "8", "memory_gib": "1/4", "node": "2"},
        "settings": [setting("order.max_wait", 2500)],
    }
    site.AddPartition(name="batch", edit=partition)
    site.AddClass(name="urgent", edit={"tier": 1, "charge_factor": "5/2", "max_value": 10})
    site.AddProject(name="physics", account={"shares": 3})
    site.AddProject(name="theory", parent="physics", account={"shares": 2})
    site.AddProject(name="lattice", parent="physics", account={"shares": 1})
    site.AddProject(name="biology", account={"shares": 1, "recovery_rate": "7/2"})
    site.AddProject(name="art", account={"shares": 2})
    for owner in OWNERS:
        project, user = owner.split("/")
        site.AddUser(name=user, project=project)


def draw_job(dice, job_id, time):
    """Its submission, and the lengths of its runs. Some overrun the limit."""
    size = {
        "cores": dice.choice([1, 2, 4, 8, 16]),
        "gpus": dice.choice([0, 0, 1, 3]),
        "memory_mib": dice.choice([1024, 8192, 40000]),
        "nodes": dice.choice([1, 1, 2]),
    }
    limit = dice.randrange(50, 400)
    submission = submit(
        job_id,
        dice.choice(OWNERS),
        limit=limit,
        size=size,
        priority=dice.choice([0, 127, 200]),
        job_class=dice.choice(["default"] * 5 + ["urgent"]),
        not_before=dice.choice([0] * 5 + [time + 300]),
        value=dice.choice(["", "0:100,3000:0", "40*deadline:900"]),
        duration=dice.choice(["", f"uniform:1,{limit}"]),
    )
    return submission, [dice.randrange(1, limit + 40) for _ in range(dice.choice([1] * 6 + [2, 3]))]


def run_by_the_plans(site, job_count):
    """Acts as a resource manager that starts what each plan offers."""
    dice = random.Random(1)
    agenda, runs_left = {}, {}
    for job_id in map(str, range(job_count)):
        time = START + dice.randrange(60 * job_count)
        submission, runs_left[job_id] = draw_job(dice, job_id, time)
        agenda.setdefault(time, []).append(submission)
        agenda.setdefault(submission["submit"]["not_before"] or time, [])
    while agenda:
        now = min(agenda)
        site.SetClock(time=now)
        site.report(*agenda.pop(now))
        for offer in site.plan():
            job_id, action = offer.split(":")
            if action != "reserved":
                site.report(event("start", job_id))
                end = now + runs_left[job_id].pop()
                ending = event("requeue" if runs_left[job_id] else "finish", job_id)
                agenda.setdefault(end, []).insert(0, ending)
    assert not any(runs_left.values())


def figures(result):
    return {key: value for key, value in result.items() if key not in ("name", "settings")}


@pytest.mark.parametrize("policy", ["recovery", "relative", "llv"])
def test_the_same_settings_reproduce_what_happened(rpc, daemon, policy):
    build_varied_site(rpc, policy)
    run_by_the_plans(rpc, 60)
    sequence = rpc.GetStatus().sequence
    reports = []
    for window in ("", f"--since {START + 1500} --until {START + 3000}"):
        reports.append(daemon.json(f"compare {window} --with same: --with other:order.policy=fifo"))
        actual, same, other = reports[-1]["results"]
        assert actual["name"] == "actual" and actual["mean_wait"] > 100
        assert figures(same) == figures(actual)
        assert other["mean_wait"] != actual["mean_wait"]
    whole, part = reports
    assert whole["results"][0]["jobs"] == 60 + whole["history"]["requeued"] > 60
    assert part["results"][0]["jobs"] < 60 and part["history"]["running_at_opening"] > 0
    assert rpc.GetStatus().sequence == sequence


@pytest.mark.parametrize("policy", ["recovery", "relative"])
def test_so_they_do_with_shares_of_0_and_beside_an_award(rpc, daemon, policy):
    build_varied_site(rpc, policy)
    daemon.fsctl("project change art --shares 0")
    daemon.fsctl("project change biology --clear-shares")
    daemon.fsctl("user change al --project theory --shares 0")
    daemon.fsctl("allocation award biology --core-hours 100000")
    run_by_the_plans(rpc, 60)
    actual, same = daemon.json("compare --with same:")["results"]
    assert figures(same) == figures(actual)
    targets = {project["project"]: project["target_share"] for project in same["projects"]}
    assert targets["biology"] == pytest.approx(100_000 / (72 * 8760))


def test_what_cannot_be_replayed_is_counted(rpc, daemon):
    rpc.populate(cores=8)
    rpc.report(*started("wide", cores=8), submit("dropped"), submit("held", held=True))
    rpc.advance(10)
    rpc.report(event("finish", "wide"), event("cancel", "dropped"), *started("live", cores=2))
    rpc.report(*started("instant"), event("finish", "instant"))
    rpc.advance(30)
    rpc.ChangePartition(name="batch", edit={"capacity": {"cores": 4}})
    report = daemon.json("compare")
    assert report["skipped_jobs"] == 3
    counts = {"never_started": 2, "too_large": 1, "still_running": 1}
    assert counts.items() <= report["history"].items()
    assert {(result["jobs"], result["usage"]) for result in report["results"]} == {(2, 61)}
    shown = daemon.fsctl("compare").stdout
    assert "2 that never started" in shown and " actual " in shown


def test_a_job_that_was_already_running_occupies_the_machine(rpc, daemon):
    rpc.populate(cores=8).report(*started("old", "biology/bo", cores=8, limit=1000))
    rpc.advance(200)
    rpc.report(submit("new"))
    rpc.advance(300)
    rpc.report(event("finish", "old"))
    rpc.advance(50)
    rpc.report(event("start", "new"))
    rpc.advance(10)
    rpc.report(event("finish", "new"))
    actual, replayed = daemon.json(f"compare --since {START + 100} --with same:")["results"]
    assert (actual["jobs"], actual["mean_wait"], replayed["mean_wait"]) == (1, 350, 300)


def test_removed_users_projects_and_classes_come_back(rpc, daemon):
    rpc.populate().AddClass(name="gone")
    rpc.report(*started(1, job_class="gone"), *started(2, "biology/bo"))
    rpc.advance(10)
    rpc.report(event("finish", 1), event("cancel", 2))
    rpc.RemoveUser(name="ada", project="physics")
    rpc.RemoveProject(name="biology", recursive=True)
    rpc.RemoveClass(name="gone")
    projects = daemon.json("compare --with same:")["results"][1]["projects"]
    assert {row["project"]: row["usage"] for row in projects} == {"biology": 10, "physics": 10}


def test_awards_are_shares_and_the_class_caps_value(rpc, daemon):
    rpc.add_partition("batch", 8)
    rpc.ChangeClass(name="default", edit={"max_value": 10})
    rpc.AddProject(name="physics")
    rpc.AddProject(name="theory", parent="physics", allocation=300 * 3600)
    rpc.AddProject(name="biology", allocation=100 * 3600)
    rpc.AddUser(name="ada", project="theory")
    rpc.report(*started(1, "theory/ada", value="0:100,100:0"))
    rpc.report(*started(2, "theory/ada", value="0:5"))
    rpc.advance(20)
    rpc.report(event("finish", 1), event("cancel", 2))
    for result in daemon.json("compare")["results"]:
        assert [project["target_share"] for project in result["projects"]] == [0.75]
        assert result["value"] == {"jobs": 1, "delivered": 8, "possible": 8}


def test_a_history_of_several_pages_is_read_whole(rpc, daemon):
    rpc.populate(cores=20_000)
    rpc.report(*[step for job_id in range(10_001) for step in started(job_id)])
    assert daemon.json("compare --with same:")["results"][1]["jobs"] == 10_001


def test_one_partition_and_a_window_with_jobs_are_needed(rpc, daemon, nowhere):
    rpc.populate().add_partition("gpu", 4)
    rpc.report(*started(1, partition="gpu"))
    assert daemon.json("compare --partition gpu")["cores"] == 4
    for options, status, complaint in [
        ("", 1, "2 partitions; give --partition"),
        ("--partition bacth", 1, "did you mean 'batch'?"),
        ("--partition batch", 1, "no job to replay"),
        (f"--partition gpu --since {START + 1}", 1, "no job to replay"),
        ("--since 2026-07-02 --until 2026-07-01", 2, "later than --since"),
        ("--with actual:", 2, "what really happened"),
        ("--values values.csv", 2, "are for a trace"),
    ]:
        assert complaint in daemon.fsctl(f"compare {options}", status=status).stderr
    run_fsctl("--socket", nowhere, "compare", status=3)
