"""A Slurm that the bridge does not fit is left out of the build, and stops nothing else."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.paths import BUILD, SOURCE

from slurm.cluster import BRIDGE


@pytest.fixture
def headers(tmp_path):
    """A copy of the headers that the build has found."""
    found = re.search(r"SLURM_INCLUDE_DIR:\w+=(/.*)", (BUILD / "CMakeCache.txt").read_text())
    if not found:
        pytest.skip("needs libslurm")
    return shutil.copytree(Path(found[1]) / "slurm", tmp_path / "include" / "slurm")


def replace(path, pattern, text):
    changed, count = re.subn(pattern, text, path.read_text())
    assert count > 0
    path.write_text(changed)


def set_version(headers, year, month):
    number = f"define SLURM_VERSION_NUMBER {year << 16 | month << 8}"
    replace(headers / "slurm_version.h", r"define SLURM_VERSION_NUMBER \w+", number)


def configure(headers, *options):
    """Returns CMake's warnings, and the programs that it will install."""
    build = headers.parents[1] / "build"
    command = ["cmake", "-S", SOURCE, "-B", build, f"-DSLURM_INCLUDE_DIR={headers.parent}"]
    result = subprocess.run([*command, *options], capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    rules = (build / "deploy" / "cmake_install.cmake").read_text()
    programs = set(re.findall(rf'EXECUTABLE FILES "{re.escape(str(build))}/bin/(.*?)"', rules))
    uses_slurm = str(headers.parent) in (build / "compile_commands.json").read_text()
    assert uses_slurm == ("fairshared-slurm" in programs)
    return " ".join(result.stderr.split()), programs


def assert_left_out(headers, cause, *options):
    warnings, programs = configure(headers, *options)
    assert "fairshared-slurm is not built, but everything else is" in warnings
    assert cause in warnings
    assert programs == {"fairshared", "fsctl"}


def test_a_known_slurm_gets_the_bridge(headers):
    """Or else a slip in the bridge's own code would only have its tests skipped."""
    number = re.search(r"VERSION_NUMBER (0x\w+)", (headers / "slurm_version.h").read_text())[1]
    if not (22, 5) <= divmod(int(number, 16) >> 8, 256) <= (26, 5):
        pytest.skip("the bridge does not know this Slurm")
    assert BRIDGE.exists()
    assert configure(headers) == ("", {"fairshared", "fsctl", "fairshared-slurm"})


def test_a_slurm_that_is_too_old_is_left_out(headers):
    set_version(headers, 21, 8)
    assert_left_out(headers, "the bridge needs Slurm 22.05 or later", "-DFAIRSHARED_TESTS=ON")


def test_a_slurm_that_has_renamed_a_function_is_left_out(headers):
    replace(headers / "slurm.h", r"\bslurm_load_jobs\b", "slurm_load_all_jobs")
    assert_left_out(headers, "slurm_load_jobs")


def test_a_library_that_lacks_a_function_is_left_out(headers):
    with (headers / "slurm.h").open("a") as header:
        header.write("#define slurm_fini slurm_gone\nvoid slurm_gone(void);\n")
    assert_left_out(headers, "slurm_gone")
