import subprocess

import pytest

from support.daemon import PATIENCE


@pytest.fixture
def empty(daemon, connect):
    """A connection to an empty daemon on a manual clock."""
    return connect(daemon)


@pytest.fixture
def site(empty):
    """The same with 8 cores, and physics/ada and biology/bo, who do not recover."""
    return empty.populate()


@pytest.fixture
def run():
    """Runs a daemon that is to exit by itself, and checks its exit status."""

    def run_to_the_end(daemon, *options, status):
        command = daemon.command(*options)
        result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
        assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr
        assert result.returncode == status, result.stderr
        return result

    return run_to_the_end


@pytest.fixture
def centre(empty):
    """A connection to a daemon with 1,000 cores and no projects, at the start of its year."""
    empty.add_partition("batch", 1000)
    return empty
