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
        ("--time-limit=0", "1 to 3600"),
    ],
)
def test_a_wrong_option_is_refused(tmp_path, option, cause):
    assert cause in benchmark(tmp_path, option, status=2).stderr
