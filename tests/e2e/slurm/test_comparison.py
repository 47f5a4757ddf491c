"""The benchmark's measurements of Slurm, on a tiny queue."""

import tempfile
from pathlib import Path

import pytest
from slurm.cluster import IS_INSTALLED
from test_benchmark import SIZE, benchmark, rows_of


@pytest.mark.skipif(not IS_INSTALLED, reason="Slurm is not installed")
def test_slurm_is_measured_on_the_same_queue():
    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o711)  # munged insists
        rows = rows_of(benchmark(Path(directory), "--sizes", SIZE, "--parts", "submits,slurm"))
    assert 0 < int(rows["jobs that it looked at"][0]) <= SIZE
    assert "× Slurm" in rows["durable submits, one to a request"][-1]
