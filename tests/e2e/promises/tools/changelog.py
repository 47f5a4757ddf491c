"""Breaks that were made on purpose.

breaks/VERSION.txt is a record of them for that release. Each subject is a phrase from the row of the
changelog that announces the break. Beneath it is a line for each finding: "check: what it printed".
"""

from promises.tools import records
from support.paths import SOURCE

BREAKS_FOLDER = SOURCE / "tests/e2e/promises/breaks"


def upgrade_step(changelog, phrase):
    """Of the table row whose change has the phrase. Empty if there is no such row or step."""
    rows = [line.strip("|").split("|") for line in changelog.splitlines() if line.startswith("|")]
    return next((row[-1].strip() for row in rows if phrase in row[0]), "")


def unexplained(found, check, announced, changelog):
    """The findings that the changelog does not announce, and announcements that no longer hold."""
    prefix = f"{check}: "
    expected = {
        line.removeprefix(prefix): phrase
        for phrase, lines in announced.items()
        for line in lines
        if line.startswith(prefix)
    }
    problems = [f"{prefix}{finding}" for finding in found if finding not in expected]
    for finding, phrase in expected.items():
        if finding not in found:
            problems.append(f"listed as a break, but not found: {finding}")
        elif not upgrade_step(changelog, phrase):
            problems.append(f"the changelog has no row with '{phrase}' and an upgrade step")
    return problems


def assert_announced(release, check, found):
    path = BREAKS_FOLDER / f"{release.name}.txt"
    announced = records.read(path) if path.exists() else {}
    problems = unexplained(found, check, announced, (SOURCE / "CHANGELOG.md").read_text())
    assert not problems, "\n".join([f"This breaks what {release.name} offers:", *problems])
