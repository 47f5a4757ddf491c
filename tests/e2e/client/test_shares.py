"""What shares entitle a node to: beside awards, and when they are 0."""

from fractions import Fraction

import pytest

from client.tools.terminal import table_cells

HOURS_PER_YEAR = 8760


def run(daemon, *lines):
    for line in lines:
        daemon.fsctl(line)


def nodes(daemon, options=""):
    listed = daemon.json(f"shares {options}")["nodes"]
    return {node["user"] or node["project"]: node for node in listed}


def fractions(daemon, field="share_fraction"):
    return {name: Fraction(node[field]) for name, node in nodes(daemon).items()}


def queue(daemon):
    return [job["id"] for job in daemon.json("queue")["jobs"]]


def words(result):
    return " ".join(result.stdout.split())


def test_a_small_award_takes_little_from_projects_with_shares(daemon):
    run(daemon, "clock set 2026-09-01", "partition add cpu --cores 4096")
    run(daemon, "project add a --shares 100", "project add b --shares 100")
    run(daemon, "project add awarded --allocation 50000")
    part = Fraction(50_000, 4096 * 303 * 24)  # the award lasts from September to June
    half = (1 - part) / 2
    assert fractions(daemon) == {"a": half, "b": half, "awarded": part}
    assert fractions(daemon, "recovery_rate") == {
        name: 4096 * share for name, share in fractions(daemon).items()
    }
    assert daemon.fsctl("shares --policy relative").stdout.count("49.92%") == 2
    assert [nodes(daemon)[name]["effective_shares"] for name in ("a", "awarded")] == ["100", "1"]


@pytest.mark.parametrize("unit", [1, 10**11])
def test_the_size_of_the_shares_does_not_matter_at_any_depth(daemon, unit):
    """The school has half of 80 cores, its department has awards for 10, and one award is for 4."""
    run(daemon, "partition add cpu --cores 80")
    run(daemon, "project add school --shares 1", "project add other --shares 1")
    run(daemon, f"project add lab --parent school --shares {3 * unit}")
    run(daemon, f"user add dean --project school --shares {unit}")
    run(daemon, "user add guest --project school", "project add department --parent school")
    for name, cores in (("four", 4), ("six", 6)):
        run(daemon, f"project add {name} --parent department --allocation {cores * HOURS_PER_YEAR}")
    found = fractions(daemon)
    assert [found[name] * 8 for name in ("department", "lab", "dean", "guest")] == [2, 3, 1, 2]
    assert found["four"] == Fraction(2, 5)
    assert fractions(daemon, "recovery_rate")["lab"] == 15


def test_awards_leave_a_tenth_to_the_others_and_follow_the_capacity(daemon):
    run(daemon, "project add plain --shares 5")
    for name, cores in (("small", 10), ("large", 20)):
        run(daemon, f"project add {name} --allocation {cores * HOURS_PER_YEAR}")
    scaled = {"plain": Fraction(1, 10), "small": Fraction(3, 10), "large": Fraction(6, 10)}
    assert fractions(daemon) == scaled
    run(daemon, "partition add cpu --cores 32")
    assert fractions(daemon) == scaled
    run(daemon, "partition add more --cores 68")
    assert [fractions(daemon)[name] * 10 for name in scaled] == [7, 1, 2]


@pytest.mark.parametrize("policy", ["relative", "absolute"])
def test_a_project_over_its_small_award_goes_after_one_within_its_shares(daemon, policy):
    run(daemon, f"partition add cpu --cores 4096 --set order.policy={policy}")
    run(daemon, "project add plain --shares 100", "project add awarded --allocation 50000")
    for project, hours in (("awarded", 1000), ("plain", 9000)):
        run(daemon, f"user add ada --project {project}")
        run(daemon, f"usage add --project {project} --user ada --core-hours {hours}")
        run(daemon, f"job submit {project} --project {project} --user ada --cores 4096 --time 1h")
    assert queue(daemon) == ["plain", "awarded"]


def test_shares_of_0_take_nothing_from_the_siblings(daemon):
    run(daemon, "partition add cpu --cores 8", "project add spare --shares 0", "project add plain")
    assert fractions(daemon, "recovery_rate") == {"plain": 8, "spare": 0}
    run(daemon, "allocation award plain --core-hours 1")
    assert fractions(daemon) == {"plain": 1, "spare": 0}


def add_idle_and_busy(daemon, idle, busy):
    """Each is a project and a user. The busy one fills the partition. Both have a job waiting."""
    run(daemon, "partition add cpu --cores 8")
    for job, (project, user) in (("runs", busy), ("idle", idle), ("busy", busy)):
        run(daemon, f"job submit {job} --project {project} --user {user} --cores 8 --time 1h")
    run(daemon, "job start runs")


@pytest.fixture
def spare(daemon):
    run(daemon, "project add spare --shares 0", "user add ann --project spare")
    run(daemon, "project add main --shares 10", "user add bob --project main")
    add_idle_and_busy(daemon, ("spare", "ann"), ("main", "bob"))
    return daemon


def test_a_project_with_0_shares_goes_last_in_every_answer(spare):
    assert queue(spare) == ["busy", "idle"]
    assert [nodes(spare)[name]["rank"] for name in ("main", "spare")] == [1, 2]
    assert "spare 2 of 2" in words(spare.fsctl("me --user ann"))
    preview = spare.json("job submit --dry-run --user bob --cores 8 --time 9h")
    assert preview["ranks_after"][0]["rank"] == 1
    (lead,) = spare.json("explain idle")["explanation"]["leads"]
    assert lead["key"] == "ORDER_KEY_NO_SHARES"
    assert "because this job's project or user has 0 shares" in words(spare.fsctl("explain idle"))
    assert [row[0] for row in table_cells(spare.fsctl("shares").stdout)][1] == "main"


@pytest.mark.parametrize(
    "line",
    [
        "project change spare --recovery-rate 0",
        "allocation award spare --core-hours 100",
        "project change main --shares 0",
    ],
)
def test_values_decide_with_a_rate_or_an_award_or_if_both_have_0(spare, line):
    run(spare, line)
    assert queue(spare) == ["idle", "busy"]


def test_a_user_with_0_shares_goes_after_the_other_members(daemon):
    run(daemon, "project add main --allocation 1000")
    run(daemon, "user add ann --project main --shares 0", "user add bob --project main")
    add_idle_and_busy(daemon, ("main", "ann"), ("main", "bob"))
    assert queue(daemon) == ["busy", "idle"]
