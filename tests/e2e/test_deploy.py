"""The quickstart, and what `cmake --install` leaves."""

import os
import re
import shlex
import shutil
import subprocess

import pytest
from support.paths import BUILD, FAIRSHARED, SOURCE


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def install(prefix, **environment):
    run("cmake", "--install", BUILD, "--prefix", prefix, env=os.environ | environment)


@pytest.fixture
def prefix(tmp_path):
    install(tmp_path)
    return tmp_path


def test_quickstart_prints_what_the_readme_shows():
    output = run(SOURCE / "deploy/quickstart", env=os.environ | {"FAIRSHARED_BUILD": BUILD}).stdout
    shown = re.search(r"```\n(\$ fsctl .*?)```", (SOURCE / "README.md").read_text(), re.S)[1]
    assert re.search(r"backfill +\S+<", shown)
    assert shown in output
    assert not (BUILD / "quickstart/socket").exists()


def test_a_program_builds_against_the_installed_library_and_runs(prefix, site):
    package = next(prefix.glob("**/fairshare.pc"))
    environment = os.environ | {"PKG_CONFIG_PATH": package.parent}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "fairshare", env=environment).stdout)
    if "FAIRSHARED_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text():
        flags.append("-fsanitize=address,undefined")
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
def test_systemd_accepts_the_unit(prefix):
    result = run("systemd-analyze", "verify", prefix / "lib/systemd/system/fairshared.service")
    assert "fairshared.service" not in result.stderr


def test_installing_again_keeps_the_config(tmp_path):
    install("/usr", DESTDIR=tmp_path)
    config = tmp_path / "etc/fairshared/fairshared.conf"
    assert config.read_text() == (SOURCE / "deploy/fairshared.conf").read_text()
    config.write_text("[order]\nmax_wait = 3d\n")
    install("/usr", DESTDIR=tmp_path)
    assert config.read_text() == "[order]\nmax_wait = 3d\n"


def test_the_example_config_and_the_manual_show_every_setting_at_its_default(tmp_path):
    defaults = run(FAIRSHARED, "--check-config").stdout
    example, count = re.subn(r"^#(?=\w)", "", (SOURCE / "deploy/fairshared.conf").read_text(), flags=re.M)
    (tmp_path / "config").write_text(example)
    assert run(FAIRSHARED, "--check-config", "--config", tmp_path / "config").stdout == defaults
    assert count == len(defaults.splitlines())

    manual = (SOURCE / "docs/operating.md").read_text()
    for key, value in re.findall(r"(\S+) = (\S+)", defaults):
        assert f"| `{key}` | `{value}` |" in manual
