"""libfairshare as other CMake projects get it, and the build's options.

tests/roots/ tries the Debian packages themselves.
"""

import re
import shutil
import subprocess

import pytest
from support.build import install, sanitizer_flags
from support.paths import BUILD, FAIRSHARED, SOURCE


def run(*command, **options):
    return subprocess.run(
        command, stdout=subprocess.PIPE, text=True, check=True, timeout=600, **options
    ).stdout


@pytest.fixture
def consumer(tmp_path):
    """Builds the example manager in a project of its own, and gives the build's folder."""
    source = shutil.copytree(SOURCE / "tests/roots/inside/consumer", tmp_path / "consumer")
    shutil.copy(SOURCE / "client/examples/manager.c", source)

    def build(*options):
        run("cmake", "-S", source, "-B", source / "build", *options)
        run("cmake", "--build", source / "build", "--parallel", "2")
        return source / "build"

    return build


def runs_a_job(folder, site):
    run(folder / "manager", site.socket, input="physics ada 1 60 touch ran\n", cwd=folder)
    return (folder / "ran").exists()


def test_find_package_finds_the_library_wherever_it_is_moved(tmp_path, consumer, site):
    install(tmp_path / "installed")
    prefix = (tmp_path / "installed").rename(tmp_path / "moved")
    flags = " ".join(sanitizer_flags())
    folder = consumer(f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS={flags}")
    assert runs_a_job(folder, site)
    assert "[libfairshare.so.0]" in run("readelf", "--dynamic", folder / "manager")
    run("protoc-c", "-Iinclude", f"--c_out={tmp_path}", "fairshare/v1/service.proto", cwd=prefix)


@pytest.mark.parametrize("language", ["go", "java", "cpp", "csharp", "ruby"])
def test_protoc_generates_the_api_in_other_languages(tmp_path, language):
    if language == "go" and shutil.which("protoc-gen-go") is None:
        pytest.skip("protoc-gen-go is not installed")
    sources = sorted((SOURCE / "proto").glob("fairshare/v1/*.proto"))
    run("protoc", f"-I{SOURCE}/proto", f"--{language}_out={tmp_path}", *sources)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) >= len(sources) and len({path.parent for path in files}) == 1


def test_inside_another_project_it_brings_the_library_and_nothing_else(tmp_path, consumer, site):
    folder = consumer(
        "-GUnix Makefiles", "-DREPOSITORY=unused", f"-DFETCHCONTENT_SOURCE_DIR_FAIRSHARED={SOURCE}"
    )
    assert runs_a_job(folder, site)

    cache = (folder / "CMakeCache.txt").read_text()
    assert "CMAKE_BUILD_TYPE:STRING=\n" in cache
    assert "INIH_FOUND" in cache and not re.search("SQLITE|LIBEVENT|JANSSON|CSV_LIBRARY", cache)
    flags = (folder / "CMakeFiles/manager.dir/flags.make").read_text()
    assert re.findall(r"^(C_DEFINES|C_FLAGS) = *$", flags, re.M) == ["C_DEFINES", "C_FLAGS"]
    assert f"-I{SOURCE} " not in flags
    run("cmake", "--install", folder, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


@pytest.mark.skipif(not (BUILD / "bin/fairshared-slurm").exists(), reason="needs libslurm")
def test_the_options_turn_off_libraries_that_were_found_before(tmp_path):
    def optional_parts(*options):
        run("cmake", "-S", SOURCE, "-B", tmp_path, *options)
        commands = (tmp_path / "compile_commands.json").read_text()
        return set(re.findall(r"-DHAVE_\w+|fairshared-slurm", commands))

    assert "fairshared-slurm" in optional_parts()
    off = [f"-DFAIRSHARED_WITH_{name}=OFF" for name in ("SYSTEMD", "MUNGE", "SLURM")]
    assert optional_parts(*off) == set()


def test_the_debian_packages_have_the_programs_version():
    version = re.match(r"fairshared \((.*?)\)", (SOURCE / "debian/changelog").read_text())[1]
    assert run(FAIRSHARED, "--version") == f"fairshared {version}\n"
