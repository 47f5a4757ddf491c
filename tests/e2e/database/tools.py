"""For looking at databases and their directories, and for restoring."""

import contextlib
import sqlite3
import subprocess

from support.daemon import PATIENCE
from support.paths import FAIRSHARED


def read(path, sql):
    with contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
        return database.execute(sql).fetchall()


def names_in(directory):
    return sorted(path.name for path in directory.iterdir())


def restore(backup, database, status=0):
    command = [FAIRSHARED, "--restore", backup, "--db", database]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr
    assert result.returncode == status, result.stderr
    return result.stdout + result.stderr
