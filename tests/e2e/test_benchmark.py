"""The benchmark on a tiny site. It checks its own results, and no time is asserted here."""

import os
import subprocess

import pytest
from support.paths import BUILD, TRACES

SIZE = 200


def benchmark(directory, *arguments, status=0):
    done = subprocess.run(
        [BUILD / "bin" / "benchmark", *map(str, arguments)],
        env={**os.environ, "TMPDIR": str(directory)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == status, done.stderr
    assert list(directory.iterdir()) == []
    return done


def rows_of(done):
    """The cells of each row, by its name."""
    lines = (line[2:-2].split(" | ") for line in done.stdout.splitlines() if line[:2] == "| ")
    return {cells[0]: cells[1:] for cells in lines}


def count_in(cells):
    return int(cells[0].replace(",", ""))


@pytest.mark.parametrize(
    "parts, row",
    [
        ("machine,submits,plans,events,listings,memory,orders", "`backfill.reservations = all`"),
        ("restart,busy,reports,idle", "beside a listing, a forecast, a report and a backup"),
        ("awkward", "100 bookings"),
        ("llv,forecasts", "the same, pair by pair"),
    ],
)
def test_each_part_gives_its_figures(tmp_path, parts, row):
    rows = rows_of(benchmark(tmp_path, "--sizes", SIZE, "--parts", parts))
    assert rows[row][0][0].isdigit()


def test_three_planners_agree_on_nodes(tmp_path):
    options = ["--parts", "nodes", "--machine", "large", "--rounds", 5]
    rows = rows_of(benchmark(tmp_path, "--sizes", SIZE, *options))
    checked = [cells[0] for name, cells in rows.items() if name.endswith("that the scan checked")]
    assert checked == ["5", "5", "5", "5", "1", "5", "5"]
    assert "plain scan" in rows["100 reservations, through the daemon"][-1]
    assert count_in(rows["one reservation: idle cores in a million"]) < 50_000
    assert count_in(rows["the head wants the whole machine: idle cores in a million"]) > 100_000


def test_one_row_on_nodes_runs_alone(tmp_path):
    options = ["--parts", "nodes", "--row", "kinds", "--no-daemon", "--no-scan"]
    rows = rows_of(benchmark(tmp_path, "--sizes", SIZE, "--machine", "small", *options))
    assert [name for name in rows if ", " in name] == ["500 kinds of node, in process"]


def test_shapes_come_from_a_trace_and_growth_is_given(tmp_path):
    if TRACES is None:
        pytest.skip("FAIRSHARED_TRACES is not set")
    options = ["--sizes", f"{SIZE},{2 * SIZE}", "--parts", "plans"]
    made_up = rows_of(benchmark(tmp_path, *options))
    real = rows_of(benchmark(tmp_path, *options, "--shapes", next(TRACES.glob("KTH-SP2*"))))
    assert real["plan after an event, `recovery`"][2].startswith("×")
    assert real["free cores at a plan, mean"] != made_up["free cores at a plan, mean"]


def test_a_replay_without_a_trace_says_skipped(tmp_path):
    assert "skipped" in benchmark(tmp_path, "--sizes", SIZE, "--parts", "replay").stdout


@pytest.mark.parametrize(
    "option, cause",
    [
        ("--sizes=400,200", "ascending"),
        ("--parts=plan", "no part 'plan'"),
        ("--load=tall", "no load 'tall'"),
        ("--row=two", "no row 'two'"),
        ("--machine=huge", "no machine 'huge'"),
        ("--rounds=0", "a count from 1"),
        ("--time-limit=0", "1 to 3600"),
    ],
)
def test_a_wrong_option_is_refused(tmp_path, option, cause):
    assert cause in benchmark(tmp_path, option, status=2).stderr
