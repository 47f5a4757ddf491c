"""A disk that knows what is synced, from the trace of disk/faulty_vfs.c, and can lose the rest."""

from dataclasses import dataclass, field
from typing import NamedTuple

SECTOR = 512
CUTS = ["dropped", "subset", "reordered", "torn"]  # what becomes of the changes that are not synced


class Record(NamedTuple):
    letter: str
    file: str
    offset: int
    data: bytes


def read_trace(path):
    """A kill may cut the last record short. Its operation then never began."""
    records = []
    with path.open("rb") as trace:
        while (line := trace.readline()).endswith(b"\n"):
            letter, file, offset, size = line.decode().split()
            if len(data := trace.read(int(size))) == int(size):
                records.append(Record(letter, file, int(offset), data))
    return records


def changed(content, changes, filler=bytes):
    """`filler` gives so many bytes for a part of the file that was never written."""
    content = bytearray(content)
    for letter, _, offset, data in changes:
        content += filler(max(0, offset - len(content)))
        content[offset : offset + len(data) if letter == "w" else None] = data
    return bytes(content)


def sectors(change):
    start, end = change.offset, change.offset + len(change.data)
    edges = [start, *range(start - start % SECTOR + SECTOR, end, SECTOR), end]
    return [
        change._replace(offset=first, data=change.data[first - start : last - start])
        for first, last in zip(edges, edges[1:])
    ]


@dataclass
class File:
    synced: bytes = b""
    changes: list = field(default_factory=list)

    def content(self):
        return changed(self.synced, self.changes)

    def after_cut(self, cut, random):
        changes = self.changes
        if cut == "torn":
            changes = [sector for change in changes for sector in sectors(change)]
        # High odds leave some transactions whole, and others short of a single part.
        odds = 0 if cut == "dropped" else random.choice([0.5, 0.9, 0.99, 1])
        kept = [change for change in changes if random.random() < odds]
        if cut != "subset":
            random.shuffle(kept)
        return File(changed(self.synced, kept, random.choice([bytes, random.randbytes])))


class Disk:
    """One directory. A file's name, like its content, is safe only once it is synced."""

    def __init__(self):
        self.files = {}
        self.synced_files = {}

    def follow(self, records):
        for record in records:
            if record.letter == "o":
                self.files.setdefault(record.file, File())
            elif record.letter in "wt":
                self.files[record.file].changes.append(record)
            elif record.letter == "s":
                file = self.files[record.file]
                file.synced, file.changes = file.content(), []
            elif record.letter == "d":
                self.files.pop(record.file, None)
            elif record.letter == "n":
                self.synced_files = dict(self.files)

    def cut_power(self, cut, random):
        survivors = {}
        for name in sorted(self.files | self.synced_files):
            is_current = cut != "dropped" and random.random() < 0.5
            if file := (self.files if is_current else self.synced_files).get(name):
                survivors[name] = file.after_cut(cut, random)
        self.files, self.synced_files = survivors, dict(survivors)

    def contents(self):
        return {name: file.content() for name, file in self.files.items()}

    def mount(self, database):
        """Puts its files in the place of the database and those beside it."""
        for path in database.parent.glob(f"{database.name}*"):
            path.unlink()
        for name, content in self.contents().items():
            database.with_name(name).write_bytes(content)
