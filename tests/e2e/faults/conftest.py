from collections import Counter
from random import Random

import pytest

pytest.register_assert_rewrite("faults.tools")

from faults.tools.script import record_script  # noqa: E402
from faults.tools.trial import Trial  # noqa: E402


@pytest.fixture
def new_trial(api, new_daemon, connect):
    """Makes a trial of a script of so many steps, on an empty disk."""

    def create(seed, length):
        script = record_script(connect(new_daemon().start()), Random(seed), length)
        return Trial(api, new_daemon(), script)

    return create


@pytest.fixture
def tally(record_property):
    """Counts what a test has been through, for the line that ends a run."""
    counts = Counter()
    yield counts
    record_property("tally", dict(counts))


def pytest_terminal_summary(terminalreporter):
    totals = Counter()
    for report in terminalreporter.getreports(""):
        if report.when == "teardown":
            totals.update(dict(report.user_properties).get("tally", {}))
    if totals:
        figures = ", ".join(f"{count:,.0f} {name}" for name, count in totals.items())
        terminalreporter.write_line(f"Tally: {figures}")
