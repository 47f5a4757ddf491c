"""fsctl says so when memory runs out, and exits with 1."""

import resource

import pytest

from support.build import sanitizer_flags
from support.daemon import run_fsctl

CAP = 96 << 20


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    if sanitizer_flags():
        pytest.skip("a sanitized program cannot run under a cap on its memory")
    path = tmp_path_factory.mktemp("trace") / "large.swf"
    with path.open("w") as file:
        file.write("; MaxProcs: 1\n")
        file.writelines(f"{n} 0 0 9 1 -1 -1 1 9 -1 1 {n} {n} 1 1 1 -1 -1\n" for n in range(1, 200_000))
    return path


@pytest.mark.parametrize("command", ["replay", "compare"])
def test_a_trace_that_is_too_large(trace, command):
    result = run_fsctl(command, trace, status=1, preexec_fn=cap_memory)
    assert "fsctl: out of memory" in result.stderr
