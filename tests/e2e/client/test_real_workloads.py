"""Real logs, against the schedules of a separate implementation that scans the whole queue.

Two logs are from the Parallel Workloads Archive (Dror Feitelson). KTH-SP2 was provided by Lars
Malinowsky, and RICC by Motoyoshi Kurokawa of RIKEN. The workloads on nodes are made from
Alibaba Group's cluster-trace-gpu-v2023 (Weng et al., "Beware of Fragmentation", USENIX ATC 2023).
"""

import gzip
import hashlib
import json

import pytest

from support.daemon import run_fsctl
from support.paths import SOURCE, TRACES

SETTINGS = {
    "fifo-strict": ["order.policy=fifo", "backfill.enabled=false"],
    "fifo": ["order.policy=fifo"],
    "recovery": [],
    "recovery-max-wait-3d": ["order.max_wait=3d"],
}

# Mean wait in seconds, slowdown, and longest wait in days.
KTH_FIGURES = {
    "fifo-strict": (354_176, 6821.94, 11.0),
    "fifo": (6_891, 92.83, 3.0),
    "recovery": (7_108, 44.91, 30.7),
    "recovery-max-wait-3d": (5_393, 42.52, 5.3),
}
RICC_FIGURES = {
    "fifo-strict": (155_845, 2391.20, 4.9),
    "fifo": (22_263, 234.62, 4.3),
    "recovery": (8_083, 51.56, 44.2),
    "recovery-max-wait-3d": (10_240, 37.71, 5.8),
}

# How the SHA-256 of each --jobs-out file begins.
RICC_DIGESTS = {
    "fifo-strict": "85aced1a51111441",
    "fifo": "5aac9a4ee2fd0e02",
    "recovery": "1a16cb74b8159db0",
    "recovery-max-wait-3d": "b6c1fd77b58d88fd",
}


def find(name):
    if TRACES is None or not (TRACES / name).exists():
        pytest.skip(f"{name} is not in $FAIRSHARED_TRACES")
    return TRACES / name


def replay(replayer, trace, case, *options):
    """Returns the number of jobs, and the figures."""
    command = ["--socket", replayer.socket, "--json", "replay", trace, "--jobs-out", replayer.jobs]
    settings = [f"--set={setting}" for setting in SETTINGS[case]]
    summary = json.loads(run_fsctl(*command, *settings, *options).stdout)
    return summary["jobs"], (
        round(summary["mean_wait"]),
        round(summary["slowdown"], 2),
        round(summary["longest_wait"] / 86400, 1),
    )


@pytest.mark.parametrize("options", [[], ["--through-daemon"]], ids=["in_process", "daemon"])
@pytest.mark.parametrize("case", SETTINGS)
def test_kth(replayer, case, options):
    expected = gzip.decompress(find(f"KTH.{case}.csv.gz").read_bytes()).decode().splitlines()
    result = replay(replayer, find("KTH-SP2-1996-2.1-cln.swf.gz"), case, *options)
    assert replayer.jobs.read_text().splitlines() == expected
    assert result == (28_467, KTH_FIGURES[case])


@pytest.mark.parametrize("case", SETTINGS)
def test_ricc(replayer, case):
    result = replay(replayer, find("RICC-2010-2.swf.gz"), case)
    assert hashlib.sha256(replayer.jobs.read_bytes()).hexdigest()[:16] == RICC_DIGESTS[case]
    assert result == (447_784, RICC_FIGURES[case])


@pytest.mark.parametrize("options", [[], ["--through-daemon"]], ids=["in_process", "daemon"])
@pytest.mark.parametrize("name, jobs, wait", [("openb", 35_985, 66), ("openb-typed", 35_975, 721)])
def test_openb_on_its_nodes(replayer, name, jobs, wait, options):
    expected = gzip.decompress(find(f"{name}.fifo.csv.gz").read_bytes()).decode().splitlines()
    nodes = ["--nodes", find("openb.nodes.csv")]
    count, figures = replay(replayer, find(f"{name}.jobs.csv.gz"), "fifo", *nodes, *options)
    assert replayer.jobs.read_text().splitlines() == expected
    assert (count, figures[0]) == (jobs, wait)


@pytest.mark.parametrize("trace", ["KTH-SP2-1996-2.1-cln", "RICC-2010-2"])
def test_a_report_stays_small(trace, tmp_path):
    page = tmp_path / "report.html"
    run_fsctl("replay", find(f"{trace}.swf.gz"), "--set=order.policy=fifo", "--html", page)
    assert page.stat().st_size < 250_000


@pytest.mark.parametrize("trace", ["KTH-SP2-1996-2.1-cln", "RICC-2010-2"])
def test_the_recommended_configuration_does_what_the_manual_says(trace):
    config = SOURCE / "deploy/examples/recommended.conf"
    output = run_fsctl("--json", "compare", find(f"{trace}.swf.gz"), "--with", config).stdout
    (result,) = json.loads(output)["results"]
    hours, days = result["mean_wait"] / 3600, result["longest_wait"] / 86400
    manual = (SOURCE / "docs/policies.md").read_text().splitlines()
    (row,) = [line for line in manual if line.startswith("| **recommended**")]
    assert f"| {result['slowdown']:.1f} | {hours:.1f} h | {days:.1f} d |" in row


def test_forecasts_on_kth_beat_time_limits_and_their_ranges_hold(replayer):
    """On a sample, and so with room beside the figures of docs/forecasts.md."""
    trace = find("KTH-SP2-1996-2.1-cln.swf.gz")
    command = ["--socket", replayer.socket, "--json", "replay", trace, "--forecasts"]
    figures = json.loads(run_fsctl(*command, "--sample=1000").stdout)["forecasts"]["all"]
    assert figures["forecast"]["median_error"] < 0.65 * figures["by_limits"]["median_error"]
    assert 0.75 < figures["range"]["within"] / figures["waited"] < 0.9
