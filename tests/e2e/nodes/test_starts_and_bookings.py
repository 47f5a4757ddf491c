"""What bookings and limits on nodes mean for starts, forecasts, advice and listings."""

import pytest

from support.daemon import START

HOUR = 3600
DAY = 24 * HOUR
ADA = "--project physics --user ada --time 1h"


@pytest.fixture
def machine(daemon):
    """Three nodes of 8 cores in two partitions, and two nodes with GPUs of different types."""
    for line in (
        "partition add cpu",
        "partition add short",
        "partition add gpu",
        "node add c[1-3] --partition cpu,short --cores 8",
        "node add g1 --partition gpu --cores 8 --resource gpu:a100=4",
        "node add g2 --partition gpu --cores 8 --resource gpu:v100=4",
        "project add physics",
        "project add biology",
        "user add ada --project physics",
    ):
        daemon.fsctl(line)
    return daemon


def cores_in_use(daemon):
    groups = daemon.json("node list --each --partition cpu")["groups"]
    return [int(group["in_use"]["cores"]) for group in groups]


def states(daemon, options=""):
    rows = [line.split() for line in daemon.fsctl(f"node list {options}").stdout.splitlines()[1:]]
    return {row[-1]: row[2] for row in rows}


@pytest.mark.parametrize("on, expected", [("c[1-2]", [4, 8, 0]), ("c[2-3]", [0, 8, 4])])
def test_a_start_on_the_offered_nodes_takes_the_offered_amounts(machine, on, expected):
    machine.fsctl(f"booking add --partition cpu --project biology --cores 4 --on c1 --end {START + DAY}")
    machine.fsctl(f"job submit 1 {ADA} --partition cpu --cores 12")
    for _ in range(2):
        machine.fsctl(f"job start 1 --on {on}")
        assert cores_in_use(machine) == expected


def test_a_start_leaves_room_for_an_offer_in_another_partition(machine):
    machine.fsctl(f"job submit 1 {ADA} --partition short --cores 5")
    machine.fsctl(f"job submit 2 {ADA} --partition cpu --cores 10")
    machine.fsctl("job start 2 --on c[1-2]")
    assert machine.fsctl("job start 1 --on c1").stderr == ""
    assert cores_in_use(machine) == [8, 7, 0]


@pytest.mark.parametrize("partition", ["cpu", "short"])
def test_a_wait_for_downtime_of_some_nodes_is_not_widened(machine, partition):
    machine.fsctl(f"booking add --partition cpu --on c[1-2] --start {START + 60} --end {START + DAY}")
    machine.fsctl(f"job submit 1 {ADA} --partition {partition} --cores 12")
    forecast = machine.json("explain 1")["explanation"]["job"]["forecast"]
    assert {int(forecast[name]) for name in ("early_time", "expected_time", "late_time")} == {START + DAY}


@pytest.mark.parametrize("most, cores, count", [(1, 4, 1), (2, 12, 2)])
def test_advice_gives_a_node_count_that_keeps_to_the_limit(machine, most, cores, count):
    machine.fsctl(f"job submit a {ADA} --partition cpu --cores 6")
    machine.fsctl("job start a --on c1")
    machine.fsctl(f"limit set --project physics --job-nodes {most}")
    machine.fsctl(f"job submit 1 {ADA} --partition cpu --cores {cores}")
    said = " ".join(machine.json("explain 1")["explanation"]["sentences"])
    assert f"since the nodes chosen for it would give it {most + 1} nodes." in said
    assert f"It would start now with a node count of {count}." in said
    machine.fsctl(f"job change 1 --nodes {count}")
    assert machine.json("plan --partition cpu")["plan"]["jobs"][0]["action"] == "ACTION_START"


def test_idle_nodes_are_listed_as_booked_while_a_booking_holds_them_whole(machine):
    span = f"--start {START + HOUR} --end {START + 2 * HOUR}"
    machine.fsctl(f"booking add --partition short --on c[1-2] {span}")
    machine.fsctl(f"booking add --partition gpu --project biology {span}")
    machine.fsctl(f"booking add --partition cpu --project biology --cores 1 --on c3 {span}")
    idle = {"c[1-3]": "idle", "g1": "idle", "g2": "idle"}
    assert states(machine) == idle
    machine.fsctl("clock advance 1h")
    assert states(machine) == {"c[1-2]": "downtime", "c3": "idle", "g1": "booked", "g2": "booked"}
    machine.fsctl(f"job submit 1 {ADA} --partition cpu --cores 1")
    machine.fsctl("job start 1 --on c1")
    assert states(machine, "c[1-2] --each") == {"c1": "mixed", "c2": "downtime"}
    machine.fsctl("job finish 1")
    machine.fsctl("clock advance 1h")
    assert states(machine) == idle


def test_a_weight_on_a_missing_resource_is_warned_of(machine):
    machine.fsctl("cluster change --resource license:matlab=1")
    assert machine.fsctl("partition change gpu --weight gpu:a100=8 --weight license:matlab=2").stderr == ""
    assert "partition 'gpu' has no 'gpu:a10'" in machine.fsctl("partition change gpu --weight gpu:a10=8").stderr
    assert machine.fsctl("partition change gpu --weight gpu:a10=0").stderr == ""


def test_a_preview_without_nodes_calls_its_charge_an_upper_bound(machine):
    machine.fsctl("partition change gpu --weight gpu:a100=8 --weight gpu:v100=2")
    preview = f"job submit --dry-run {ADA} --partition gpu --cores 1 --gpus 1"
    assert "would be charged 8.00 core-hours" in machine.fsctl(preview).stdout
    assert "would be charged at most 8.00 core-hours" in machine.fsctl(f"{preview} --held").stdout


def test_a_reserved_job_is_shown_with_its_nodes(machine):
    machine.fsctl(f"booking add --partition cpu --start {START + 60} --end {START + DAY}")
    machine.fsctl(f"job submit 1 {ADA} --partition cpu --cores 12")
    assert "Planned on:   c[1-2]\n" in machine.fsctl("job show 1").stdout
