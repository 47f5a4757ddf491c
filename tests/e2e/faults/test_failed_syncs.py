"""A commit may be whole in the log, though its sync has failed or never came."""

import errno
from random import Random

import pytest

from faults.tools.faulty_daemon import EVERY_OPERATION, Fault

MADE, NEXT = 3, 4  # steps of the script


@pytest.fixture
def trial(new_trial):
    made = new_trial(0, NEXT)
    made.live(MADE)
    return made


def stored_after_a_kill(trial):
    trial.kill()
    assert trial.start()
    return trial.check_memory()


def test_a_refused_write_does_not_come_back(trial):
    trial.live(NEXT, trial.at_first_commit(error=errno.EIO))
    assert not trial.is_in_doubt()
    assert stored_after_a_kill(trial) == MADE


def test_the_refusal_says_so_if_it_may(trial):
    trial.live(NEXT, trial.at_first_commit(error=errno.EIO, lasting=EVERY_OPERATION))
    assert trial.is_in_doubt()
    assert stored_after_a_kill(trial) == NEXT
    assert trial.write_up_to(NEXT) and trial.check_memory() == NEXT


def test_the_doubt_ends_when_the_disk_is_mended(trial):
    trial.live(NEXT, trial.at_first_commit(error=errno.EIO, lasting=EVERY_OPERATION))
    trial.mend_disk()
    assert stored_after_a_kill(trial) == MADE


def test_a_start_vouches_for_nothing_that_it_cannot_sync(trial):
    trial.live(NEXT, trial.at_first_commit())
    assert not trial.start(Fault(0, errno.EIO, lasting="s"))
    assert "its log cannot be synced (Input/output error)" in trial.daemon.log()
    # With no room for a checkpoint it does start, and what it shows is safe.
    assert trial.start(Fault(0, errno.ENOSPC, lasting="w"))
    trial.kill()
    trial.disk.cut_power("dropped", Random(0))
    assert trial.start() and trial.check_memory() == NEXT
