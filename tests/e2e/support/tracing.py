"""Records the system calls of a running program."""

import contextlib
import shutil
import subprocess
from pathlib import Path

import pytest

from support.daemon import PATIENCE, wait_until


@contextlib.contextmanager
def tracing(process, output, calls="pwrite64,fsync,fdatasync,write,writev,sendmsg,sendto"):
    """Of the main thread only."""
    if shutil.which("strace") is None:
        pytest.skip("strace is not installed")
    command = ["strace", "-q", "-y", f"--trace={calls}", "-o", output, "-p", str(process.pid)]
    tracer = subprocess.Popen(command)
    status = Path(f"/proc/{process.pid}/status")
    wait_until(lambda: f"TracerPid:\t{tracer.pid}\n" in status.read_text() or tracer.poll())
    if tracer.returncode is not None:
        pytest.skip("strace cannot attach here")
    try:
        yield
    finally:
        tracer.terminate()
        tracer.wait(PATIENCE)
