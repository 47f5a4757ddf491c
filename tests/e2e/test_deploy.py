"""The quickstart, and what `cmake --install` leaves."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support.build import build_locked, install, sanitizer_flags
from support.daemon import wait_until
from support.etcd import IS_INSTALLED as HAS_ETCD, unused_loopback_address
from support.paths import BUILD, FAIRSHARED, SOURCE
from support.rpc_http import Wire


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


@pytest.fixture
def prefix(tmp_path):
    install(tmp_path)
    return tmp_path


@pytest.fixture
def quickstart(tmp_path):
    """Runs it, and afterward stops the daemon that it leaves, in the way that it says."""
    environment = os.environ | {"FAIRSHARED_BUILD": BUILD, "FAIRSHARED_QUICKSTART": tmp_path}
    outputs = []

    def run_again():
        with build_locked():
            outputs.append(run(SOURCE / "deploy/quickstart", env=environment).stdout)
        return outputs[-1]

    yield run_again
    if outputs:
        os.kill(int(re.search(r"kill (\d+)", outputs[-1])[1]), signal.SIGTERM)
        wait_until(lambda: not (tmp_path / "socket").exists())


def queue_on_the_page(output):
    link, port = re.search(r"http://127\.0\.0\.1:(\d+)/#code=\w+", output).group(0, 1)
    with contextlib.closing(Wire(int(port))) as wire:
        assert wire.get("/").status == 200
        queue = wire.post("ListQueue", headers=wire.sign_in(link).cookie()).json()
    return [job["id"] for job in queue["jobs"]]


def test_quickstart_prints_what_the_readme_shows_and_a_link_that_works(quickstart):
    output = quickstart()
    shown = re.search(r"```\n(\$ fsctl .*?)```", (SOURCE / "README.md").read_text(), re.S)[1]
    assert re.search(r"backfill +\S+<", shown)
    assert shown in output
    assert queue_on_the_page(output) == ["6", "4", "5", "3", "8"]

    steps = re.search(r"To go on with this site:\n\n(.*?)\n\n", output, re.S)[1]
    link_steps = steps[: steps.index("fsctl clock advance")]
    assert queue_on_the_page(run("bash", "-ec", link_steps).stdout) == ["6", "4", "3", "8"]
    assert queue_on_the_page(quickstart()) == ["6", "4", "5", "3", "8"]


def test_the_trial_group_starts_and_its_steps_lead_through_a_takeover(tmp_path):
    if not HAS_ETCD:
        pytest.skip("etcd is not installed")
    script = SOURCE / "deploy/try-group"
    environment = os.environ | {"FAIRSHARED_BUILD": BUILD, "FAIRSHARED_TRY_GROUP": tmp_path}
    environment["FAIRSHARED_TRY_GROUP_HOST"] = unused_loopback_address()
    try:
        with build_locked():
            output = run(script, env=environment).stdout
        assert re.findall(r"^([abc]) +(\w+)", output, re.M) == list(
            zip("abc", ["leader", "standby", "standby"])
        )
        steps = re.search(r"To try it:\n\n(.*?)\n\n", output, re.S)[1]
        assert re.search(r"^[bc] +leader", run("bash", "-ec", steps, env=environment).stdout, re.M)
    finally:
        run(script, "stop", env=environment)
    assert not [it for it in tmp_path.glob("*/pid") if Path(f"/proc/{it.read_text()[:-1]}/cwd").exists()]


def test_a_program_builds_against_the_installed_library_and_runs(prefix, site):
    package = next(prefix.glob("**/fairshare.pc"))
    environment = os.environ | {"PKG_CONFIG_PATH": package.parent}
    flags = run("pkg-config", "--cflags", "--libs", "fairshare", env=environment).stdout.split()
    flags += sanitizer_flags()
    source = prefix / "share/doc/fairshared/examples/manager.c"
    run("cc", source, "-o", prefix / "manager", *flags, f"-Wl,-rpath,{package.parents[1]}")

    run(prefix / "manager", site.socket, input=f"physics ada 1 60 touch {prefix}/ran\n")
    assert (prefix / "ran").exists()
    assert [job["state"] for job in site.json("history")["jobs"]] == ["JOB_STATE_FINISHED"]


def test_the_unit_runs_the_installed_daemon_with_the_installed_config(prefix):
    unit = (prefix / "lib/systemd/system/fairshared.service").read_text()
    command = re.search(r"^ExecStart=(.*)", unit, re.M)[1].split()
    assert command[0] == f"{prefix}/bin/fairshared"
    assert "order.policy = recovery" in run(*command, "--check-config").stdout


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_accepts_the_units(prefix):
    units = list((prefix / "lib/systemd/system").iterdir())
    assert len(units) == 3 + (prefix / "bin/fairshared-slurm").exists()
    assert "fairshared" not in run("systemd-analyze", "verify", "--man=no", *units).stderr


@pytest.mark.parametrize(
    "file, pattern",
    [
        ("share/doc/fairshared/examples/fairshared-jeopardy.cron", r"^(?:\S+ ){5}fairshared (.*)"),
        ("lib/systemd/system/fairshared-jeopardy.service", r"^ExecStart=(.*)"),
    ],
)
def test_the_monthly_call_closes_the_month_and_tells_failure(prefix, site, file, pattern):
    command = re.search(pattern, (prefix / file).read_text(), re.M)[1].split()
    environment = os.environ | {"FAIRSHARED_CLIENT_CONFIG": prefix / "cron.conf"}
    token_file = site.token_file("cron", "closer")
    (prefix / "cron.conf").write_text(f"address = {site.socket}\ntoken_file = {token_file}\n")
    site.fsctl("allocation award physics --core-hours 1200")
    site.fsctl("job submit 1 --project physics --user ada --cores 1")
    site.fsctl("job start 1")
    site.fsctl("clock set 2026-08-01T02:15:00Z")
    refused = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert refused.returncode == 1 and "cluster 'default'" in refused.stderr

    site.fsctl("job finish 1")
    report = run(*command, env=environment).stdout
    assert report == site.fsctl("jeopardy show --month 2026-07").stdout


def test_the_monthly_call_follows_the_leader(prefix, group):
    unit = (prefix / "lib/systemd/system/fairshared-jeopardy.service").read_text()
    (prefix / "cron.conf").write_text(f"address = {group.addresses()}\n")
    group.fsctl("allocation award physics --core-hours 1200")
    group.fsctl("clock set 2026-08-01T02:15:00Z")
    group.fsctl("group hand-over b")
    command = re.search(r"^ExecStart=(.*)", unit, re.M)[1].split()
    report = run(*command, env=os.environ | {"FAIRSHARED_CLIENT_CONFIG": prefix / "cron.conf"})
    assert report.stdout == group["b"].fsctl("jeopardy show --month 2026-07").stdout


@pytest.mark.parametrize("name, zone", [("hokusai", "Asia/Tokyo"), ("usqcd", "America/Chicago")])
def test_the_example_sites_are_valid(prefix, name, zone):
    config = prefix / f"share/doc/fairshared/examples/{name}.conf"
    assert f"time_zone = {zone}" in run(FAIRSHARED, "--check-config", "--config", config).stdout


def test_installing_again_keeps_the_config(tmp_path):
    install("/usr", DESTDIR=tmp_path)
    configs = [tmp_path / "etc/fairshared" / name for name in ("fairshared.conf", "client.conf")]
    for config in configs:
        assert config.read_text() == (SOURCE / "deploy" / config.name).read_text()
        config.write_text("# The site's own\n")
    install("/usr", DESTDIR=tmp_path)
    assert [config.read_text() for config in configs] == ["# The site's own\n"] * 2


def test_the_example_config_shows_every_setting_at_its_default(tmp_path):
    defaults = run(FAIRSHARED, "--check-config").stdout
    shipped = (SOURCE / "deploy/fairshared.conf").read_text()
    example, count = re.subn(r"^#(?=\w)", "", shipped, flags=re.M)
    (tmp_path / "config").write_text(example)
    assert run(FAIRSHARED, "--check-config", "--config", tmp_path / "config").stdout == defaults
    assert count == len(defaults.splitlines())
