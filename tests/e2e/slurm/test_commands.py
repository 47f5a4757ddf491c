"""The check, and what the bridge says of bad input."""

import re
import subprocess

import pytest

from slurm.cluster import eventually
from support.paths import BUILD


def test_check_passes_a_good_site_and_gives_advice(slurm, bridge):
    slurm.run("scontrol update partition=short prioritytier=2")
    try:
        report = bridge.command("check").stdout
    finally:
        slurm.run("scontrol update partition=short prioritytier=1")
    assert "ok      partition batch+short has 4 cores and 2 GPUs" in report
    assert "ok      the first 1000 jobs of each partition can be steered" in report
    assert "advice  in batch+short, Slurm puts PriorityTier before any order" in report
    assert "AccountingStorageEnforce=associations" in report


@pytest.mark.parametrize(
    "setting, remedy",
    [
        ("PriorityWeightAge=3000000000", "divide every PriorityWeight"),
        ("PriorityFlags=INCR_ONLY", "remove INCR_ONLY"),
    ],
)
def test_settings_that_prevent_steering_are_named(slurm, bridge, setting, remedy):
    slurm.configure(f"{slurm.config.read_text()}{setting}\n")
    assert remedy in bridge.command("check", status=1).stdout
    assert remedy in bridge.command("steer", status=1).stderr


def test_a_missing_daemon_or_config_file_is_named(bridge):
    bridge.daemon.stop()
    assert str(bridge.daemon.socket) in bridge.command("check", status=1).stdout
    assert str(bridge.daemon.socket) in bridge.command("diff", status=3).stderr
    bridge.environment["SLURM_CONF"] = str(bridge.daemon.directory / "missing.conf")
    assert "missing.conf, which SLURM_CONF names" in bridge.command("run", status=1).stderr


def test_a_second_bridge_is_refused(bridge):
    assert "another bridge runs" in bridge.start().command("run", status=1).stderr


def test_wrong_usage_is_named(bridge):
    for line, cause in {
        "": "no command is given",
        "stear": "there is no command 'stear'",
        "run now": "run takes no 'now'",
        "run --hold-exhausted": "run takes no --hold-exhausted",
        "run --poll 1": "--poll: give from 50",
        "run --patience": "--patience needs a value",
        "run --fast": "--fast is not an option",
    }.items():
        assert cause in bridge.command(line, status=2).stderr


def test_the_unit_runs_the_bridge_and_lets_go_after_a_crash(slurm, bridge, tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path], check=True)
    unit = (tmp_path / "lib/systemd/system/fairshared-slurm.service").read_text()
    program = re.escape(f"{tmp_path}/bin/fairshared-slurm")
    assert re.search(f"^ExecStart={program} run$", unit, re.M)
    slurm.open_partitions(False)
    job = slurm.submit("-t5")
    own = slurm.priorities()[job]
    bridge.start().command("steer")
    eventually(lambda: slurm.priorities()[job] > own)
    bridge.kill()
    bridge.command(re.search(f"^ExecStopPost={program} (.*)", unit, re.M)[1])
    assert slurm.priorities()[job] == own
