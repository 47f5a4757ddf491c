"""fsctl on a terminal, and reading its tables."""

import os
import pty
import re
import subprocess
import termios
import unicodedata
from contextlib import suppress

from support.daemon import PATIENCE
from support.paths import FSCTL


def on_terminal(columns, *arguments, locale="C.UTF-8"):
    """What a terminal of that width is sent, on both streams, with plain line feeds."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    process = subprocess.Popen(
        [FSCTL, *map(str, arguments)],
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"LC_ALL": locale},
    )
    os.close(theirs)
    output = b""
    # Reading fails once the other side has closed.
    with suppress(OSError):
        while chunk := os.read(ours, 65536):
            output += chunk
    os.close(ours)
    assert process.wait(PATIENCE) == 0, output
    return output.decode().replace("\r\n", "\n")


def width_of(text):
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    combining = sum(unicodedata.combining(character) > 0 for character in text)
    return len(text) + wide - combining


def table_lines(output):
    """The lines of the first table: from a line of capitals to an empty one."""
    match = re.search(r"^[A-Z/-]+(?: +[A-Z/-]+)*\n(?:.+\n)*", output, re.MULTILINE)
    assert match, output
    return match[0].splitlines()


def table_cells(output):
    """The cells of the first table that are not empty, row by row."""
    return [re.split(r"  +", line.strip()) for line in table_lines(output)]


def columns(output, *titles):
    """For tables with no empty cell before the last of these columns."""
    header, *rows = table_cells(output)
    return [tuple(row[header.index(title)] for title in titles) for row in rows]


def facts(output):
    """The "Label:  text" lines."""
    return dict(re.findall(r"^([\w% -]+): +(.+)$", output, re.MULTILINE))
