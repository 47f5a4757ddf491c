"""The file that a token's secret is sent to."""

import subprocess

import pytest

from support.paths import FSCTL


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_only_its_owner_can_read_it_whatever_the_umask(daemon, tmp_path, options):
    path = tmp_path / "token"
    with path.open("w") as file:
        path.chmod(0o664)
        command = [FSCTL, "--socket", daemon.socket, *options, "token", "add", "cron"]
        subprocess.run(command, stdout=file, check=True)
    assert "fairshared_" in path.read_text()
    assert path.stat().st_mode & 0o777 == 0o600
