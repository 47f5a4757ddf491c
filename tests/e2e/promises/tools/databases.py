"""The databases and schema files that a release has left."""

import contextlib
import gzip
import hashlib
import math
import sqlite3
from collections import Counter

# Sentences for people, and estimates.
UNPROMISED = "explanation help reason_text warning warnings run_out_time run_out_day".split()


def pack(database, path):
    path.write_bytes(gzip.compress(database.read_bytes(), mtime=0))


def unpack(path, database):
    database.write_bytes(gzip.decompress(path.read_bytes()))


def open_to_read(path):
    return contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True))


def value_of(path, pragma):
    with open_to_read(path) as database:
        return database.execute(f"PRAGMA {pragma}").fetchone()[0]


def contents(path):
    """By table: its columns, and its rows."""
    with open_to_read(path) as database:
        names = database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        tables = {}
        for (name,) in names:
            rows = database.execute(f"SELECT * FROM {name}")
            tables[name] = [column[0] for column in rows.description], Counter(rows)
        return tables


def lost_rows(before, path, views=""):
    """Tables and columns may be added. `views` makes temporary views for tables that were reshaped."""
    with open_to_read(path) as database:
        database.executescript(views)
        return [
            f"{table}: {row}"
            for table, (columns, rows) in before.items()
            for row in rows - Counter(database.execute(f"SELECT {', '.join(columns)} FROM {table}"))
        ]


def observe_schema(folder):
    files = sorted(folder.glob("*.sql"))
    return {f.name: [f"SHA-256 {hashlib.sha256(f.read_bytes()).hexdigest()}"] for f in files}


def promised_part(value):
    if isinstance(value, dict):
        return {key: promised_part(item) for key, item in value.items() if key not in UNPROMISED}
    return [promised_part(item) for item in value] if isinstance(value, list) else value


def is_setting(value):
    return isinstance(value, dict) and {"key", "value"} <= value.keys()


def differences(recorded, given, path=""):
    """Fields may be added, and so may settings."""
    if isinstance(recorded, list) and isinstance(given, list):
        if recorded and all(map(is_setting, recorded + given)):
            by_key = [{item["key"]: item for item in items} for items in (recorded, given)]
            return differences(*by_key, path)
        if len(recorded) != len(given):
            return [f"{path}: {len(given)} items, not {len(recorded)}"]
        return differences(dict(enumerate(recorded)), dict(enumerate(given)), path)
    if isinstance(recorded, dict) and isinstance(given, dict):
        parts = (differences(item, given.get(n), f"{path}.{n}") for n, item in recorded.items())
        return [difference for part in parts for difference in part]
    if isinstance(recorded, float) and isinstance(given, float):
        is_same = math.isclose(recorded, given)  # another C library may round otherwise
    else:
        is_same = recorded == given
    return [] if is_same else [f"{path}: {given!r}, not {recorded!r}"]
