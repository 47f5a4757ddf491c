"""The man pages, the bash completion and docs/commands.md, which client/fsctl/reference/ makes."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.paths import BUILD, FAIRSHARED, FSCTL, SOURCE

REFERENCE = BUILD / "client/fsctl/reference"
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=True, **options)
    assert result.stderr == ""
    return result.stdout


def man(page):
    """As a reader sees it, with no line broken and with single spaces."""
    has_scdoc = re.search(r"^SCDOC:\w+=/", (BUILD / "CMakeCache.txt").read_text(), re.M)
    if not has_scdoc or not shutil.which("man"):
        pytest.skip("needs scdoc and man")
    environment = os.environ | {"MANWIDTH": "2000", "LC_ALL": "C.UTF-8"}
    path = REFERENCE / f"man/man{page[-1]}/{page}"
    return " ".join(output_of("man", "--warnings", "-l", path, env=environment).split())


def test_the_manuals_reference_of_commands_is_current():
    is_current = (SOURCE / "docs/commands.md").read_text() == (REFERENCE / "commands.md").read_text()
    assert is_current, f"run: cmake --build {BUILD} --target update-commands-md"


def test_the_page_of_fsctl_has_each_commands_help_word_for_word():
    page = man("fsctl.1")
    names = re.findall(r"^  ([a-z][a-z-]*(?: [a-z-]+)?) ", output_of(FSCTL, "help"), re.M)
    assert {"queue", "job submit"} <= set(names)
    for name in names:
        assert " ".join(output_of(FSCTL, "help", *name.split()).split()[1:]) in page


def test_the_page_of_settings_has_each_with_its_default_in_its_section():
    page = man("fairshared.conf.5").split("SETTINGS")[1]
    sections = dict(re.findall(r"\[(\w+)\] ([^[]*)", page.split("EXAMPLE")[0]))
    defaults = re.findall(r"(\w+)\.(.*)", output_of(FAIRSHARED, "--check-config"))
    assert len(defaults) > 40
    for section, setting in defaults:
        assert f" {setting} " in f" {sections[section]}"


def test_the_page_of_client_conf_has_the_settings_of_the_shipped_file():
    shipped = re.findall(r"^#(\w+) =", (SOURCE / "deploy/client.conf").read_text(), re.M)
    source = (SOURCE / "docs/man/fairshared-client.conf.5.scd").read_text()
    assert sorted(re.findall(r"^\*([a-z_]+)\*$", source, re.M)) == sorted(shipped)
    assert "token_file" in man("fairshared-client.conf.5")


@pytest.mark.parametrize("program", ["fairshared", "fairshared-slurm"])
def test_a_programs_page_has_the_options_of_its_help(program):
    if not (BUILD / "bin" / program).exists():
        pytest.skip(f"{program} is not built")
    in_help = re.findall(r"--[a-z-]+", output_of(BUILD / "bin" / program, "--help"))
    described = re.search(r" (COMMANDS|OPTIONS) .*", man(f"{program}.8"))[0]
    assert set(re.findall(r"--[a-z-]+", described)) == set(in_help)


@pytest.mark.skipif(not BASH_COMPLETION.exists(), reason="needs bash-completion")
@pytest.mark.parametrize(
    "line, offered",
    [
        ("fsctl que", ["queue"]),
        ("fsctl hel", ["help"]),
        ("fsctl job sub", ["submit"]),
        ("fsctl help job sub", ["submit"]),
        ("fsctl --json --socket tls://host:7440 job sub", ["submit"]),
        ("fsctl --timeout=5 job sub", ["submit"]),
        ("fsctl job submit 1 --pro", ["--project"]),
        ("fsctl job submit 1 --held --js", ["--json"]),
        ("fsctl queue --pro", ["--project", "--projected"]),
        ("fsctl queue --user ", []),
        ("fsctl queue ", []),
        ("fsctl nonsense ", []),
        ("fsctl replay ", ["trace.swf"]),
        ("fsctl --token-file t", ["trace.swf"]),
        ("fsctl import history x --partition ", []),
    ],
)
def test_completion(tmp_path, line, offered):
    (tmp_path / "trace.swf").touch()
    # Readline makes words of = and : too. compopt works only under readline.
    words = re.findall(r"[=:]|[^ =:]+|(?<= )$", line)
    script = f"""
        source {BASH_COMPLETION}; source {REFERENCE}/fsctl.bash; compopt() {{ :; }}
        COMP_LINE=$0 COMP_POINT=${{#0}} COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _fsctl; echo "${{COMPREPLY[@]}}"
    """
    assert sorted(set(output_of("bash", "-c", script, line, *words, cwd=tmp_path).split())) == offered
