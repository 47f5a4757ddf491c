"""The benchmark's measurements of Slurm, on a tiny queue."""

import re
import tempfile
from pathlib import Path

import pytest
from slurm.cluster import IS_INSTALLED
from test_benchmark import SIZE, benchmark, rows_of


@pytest.mark.skipif(not IS_INSTALLED, reason="Slurm is not installed")
def test_slurm_is_measured_on_the_same_queue():
    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o711)  # munged insists
        parts = "submits,slurm,slurm-nodes"
        done = benchmark(Path(directory), "--sizes", SIZE, "--parts", parts)
    depths = re.findall(r"jobs that it looked at \| (\d+) ", done.stdout)
    assert [0 < int(depth) <= SIZE for depth in depths] == [True, True]
    rows = rows_of(done)
    assert "Slurm" in rows["our plan, in process, with `backfill.reservations = 100`"][-1]
    assert "× Slurm" in rows["durable submits, one to a request"][-1]
