"""Runs fairshared-faulty, whose source is in disk/, in the place of fairshared."""

import contextlib
import os
from dataclasses import asdict, dataclass

from support.paths import BUILD, FAIRSHARED

EVERY_OPERATION = "wstd"


@dataclass(frozen=True)
class Fault:
    """disk/faulty_vfs.h explains the fields. By default nothing fails."""

    number: int = -1
    error: int = 0
    lasting: str = ""
    landing: int = 0
    file: str = ""
    trace: str = ""


@contextlib.contextmanager
def faulty(daemon, fault):
    """Gives the options with which to start the daemon."""
    variables = {f"FAULT_{name.upper()}": str(value) for name, value in asdict(fault).items()}
    daemon.program = BUILD / "bin" / "fairshared-faulty"
    yield {"env": os.environ | {name: text for name, text in variables.items() if text}}
    daemon.program = FAIRSHARED
