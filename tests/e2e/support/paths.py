"""Where the source, the build under test and the real workloads are."""

import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("FAIRSHARED_BUILD", SOURCE / "build")).resolve()
FAIRSHARED = BUILD / "bin" / "fairshared"
FSCTL = BUILD / "bin" / "fsctl"

# Workloads are not part of the source. Without them, the tests that need them are skipped.
TRACES = Path(os.environ["FAIRSHARED_TRACES"]) if "FAIRSHARED_TRACES" in os.environ else None
