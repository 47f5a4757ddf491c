"""Where the source, the build under test and the real workloads are."""

import os
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("FAIRSHARED_BUILD", SOURCE / "build")).resolve()
FAIRSHARED = BUILD / "bin" / "fairshared"
FSCTL = BUILD / "bin" / "fsctl"

# Workloads are not part of the source. Without them, the tests that need them are skipped.
TRACES = Path(os.environ["FAIRSHARED_TRACES"]) if "FAIRSHARED_TRACES" in os.environ else None


def slurm_sample(name):
    """A file of real output from Slurm's commands. Those are not part of the source either."""
    if "FAIRSHARED_SLURM_SAMPLES" not in os.environ:
        pytest.skip("FAIRSHARED_SLURM_SAMPLES is not set")
    return Path(os.environ["FAIRSHARED_SLURM_SAMPLES"]) / name
