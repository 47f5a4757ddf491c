"""The check, and what the bridge says of bad input."""

import os
import re
import select
import shutil
import signal
import socket
import subprocess
import time

import pytest

from slurm.cluster import BRIDGE, USER, eventually
from support.build import install
from support.daemon import PATIENCE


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


def test_check_names_what_a_bridge_on_another_host_lacks(slurm, accounts, bridge, authority):
    bridge.move_away(authority)
    daemon = bridge.daemon
    remedies = re.findall(r"^change .*: fsctl (.*)", bridge.command("check", status=1).stdout, re.M)
    assert [remedy.split()[0] for remedy in remedies] == ["role", "partition"]
    for remedy in remedies:
        daemon.fsctl(remedy)
    assert re.search("^advice .*tree.auto_create", bridge.command("check").stdout, re.M)

    daemon.fsctl(f"project add {accounts[0]}")
    daemon.fsctl(f"user add {USER} --project {accounts[0]}")
    daemon.fsctl("class add batch/normal")
    slurm.open_partitions(False)
    job = slurm.submit(f"-A {accounts[0]} -t5")
    # The bridge catches up on the jobs of earlier tests, and may not add their projects.
    bridge.must_accept_from = int(job)
    own = slurm.priorities()[job]
    bridge.start().command("steer")
    eventually(lambda: slurm.priorities()[job] > own)
    assert bridge.log().count("may not add") == 1


def test_a_cluster_that_was_added_in_capitals_is_found(slurm, bridge):
    name = slurm.name().upper()
    bridge.daemon.fsctl(f"partition add batch+short --cluster {name} --cores 4")
    for options in "", f"--cluster {name.lower()}":
        assert f"is '{name}' in fairshared" in bridge.command(f"check {options}").stdout
    bridge.start().await_job(slurm.submit("--hold"), cluster=name)


def test_a_damaged_list_of_unbilled_runs_is_not_written_over(bridge):
    bridge.command("let-go")
    kept = bridge.daemon.directory / "bridge" / "unbilled.json"
    kept.write_text('[{"id": "1"}]')
    assert "unbilled.json is damaged" in bridge.command("run", status=1).stderr
    assert kept.read_text() == '[{"id": "1"}]'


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


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")
def test_a_user_from_whom_jobs_are_hidden_is_not_told_that_all_is_well(slurm, bridge):
    slurm.configure(slurm.config.read_text() + "PrivateData=jobs\n")
    home = slurm.directory / "nobody"
    home.mkdir()
    shutil.chown(home, "nobody")
    program = shutil.copy(BRIDGE, home)
    options = {"env": slurm.environment | {"ASAN_OPTIONS": "detect_leaks=0"}, "user": "nobody"}
    for command in ("check", "diff", "let-go"):
        words = [program, "--socket", bridge.daemon.socket, "--state-dir", home, command]
        result = subprocess.run(words, capture_output=True, text=True, **options)
        assert "PrivateData hides" in result.stdout + result.stderr
        assert result.returncode == 1
    bridge.command("check")


def test_the_bridge_rests_as_long_as_a_slow_controller_took(slurm, bridge):
    bridge.start()
    controller = int(slurm.pid_file("slurmctld").read_text())
    os.kill(controller, signal.SIGSTOP)
    time.sleep(3)
    os.kill(controller, signal.SIGCONT)
    woken = time.monotonic()
    # The stalled poll may yet ask once.
    polls = slurm.calls("REQUEST_JOB_INFO")
    eventually(lambda: slurm.calls("REQUEST_JOB_INFO") >= polls + 2)
    # A lower bound, which a slow machine only makes easier to meet.
    assert time.monotonic() - woken > 1.5


def has_libsystemd():
    return b"libsystemd.so" in BRIDGE.read_bytes()


def test_the_watchdog_is_fed_also_between_slow_polls(bridge):
    if not has_libsystemd():
        pytest.skip("built without libsystemd")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        bridge.environment["NOTIFY_SOCKET"] = str(bridge.daemon.directory / "notify")
        systemd.bind(bridge.environment["NOTIFY_SOCKET"])
        systemd.settimeout(PATIENCE)
        # Catching up needs a second poll if the controller has records left to pass on, or still
        # lists a job that an earlier test has resized.
        bridge.slurm.forget_ended_jobs()
        bridge.slurm.await_accounting()
        bridge.start("--poll 3600000", until="has started")
        assert systemd.recv(100) == b"READY=1"
        # The socket holds few messages, so the bridge gets on only as they are taken.
        deadline = time.monotonic() + PATIENCE
        while "caught up" not in bridge.log():
            assert time.monotonic() < deadline
            assert systemd.recv(100) == b"WATCHDOG=1"
        while select.select([systemd], [], [], 0.1)[0]:
            systemd.recv(100)
        assert systemd.recv(100) == b"WATCHDOG=1"


def test_the_unit_runs_the_bridge_and_lets_go_after_a_crash(slurm, bridge, tmp_path):
    install(tmp_path)
    unit = (tmp_path / "lib/systemd/system/fairshared-slurm.service").read_text()
    program = re.escape(f"{tmp_path}/bin/fairshared-slurm")
    assert re.search(f"^ExecStart={program} run$", unit, re.M)
    assert ("Type=notify" in unit) == ("WatchdogSec=5min" in unit) == has_libsystemd()
    slurm.open_partitions(False)
    job = slurm.submit("-t5")
    own = slurm.priorities()[job]
    bridge.start().command("steer")
    eventually(lambda: slurm.priorities()[job] > own)
    bridge.kill()
    bridge.command(re.search(f"^ExecStopPost={program} (.*)", unit, re.M)[1])
    assert slurm.priorities()[job] == own
