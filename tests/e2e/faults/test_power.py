"""A power cut or an I/O error at each operation on the disk in turn.

A stage is one life of the daemon. A fault strikes in it, something more befalls the machine, and
then the daemon must start and hold all that it acknowledged and nothing that it refused.
"""

import errno
import re
from random import Random

import pytest

from faults.tools.disk import CUTS
from faults.tools.faulty_daemon import EVERY_OPERATION, Fault
from faults.tools.form import IS_LONG, seeds

SITE_MADE = 24  # steps of the script, before the stages that need a site
LAST_STEP = {"creation": 3, "service": SITE_MADE + 30, "recovery": SITE_MADE + 3}
# What each stage must go through, in the letters of `summary`.
LANDMARKS = {
    "creation": r"^W+S.*w+sD.*W{50,}S",  # the rollback journal, then the schema
    "service": r"w+tsWSW+ST.*w+tsT$",  # a checkpoint, the log begun again and cut back, and a stop
    "recovery": r"^S+w+tsW",  # the checkpoint of what was left
}
FAULTS = ["cut", "ENOSPC once", "EIO once", "ENOSPC lasting", "EIO lasting"]
SAMPLES = 2  # operations for each stage and fault, in the short form


def summary(trial):
    """A letter for each operation: small on the database, and capital on its log or journal."""
    return "".join(
        letter if file == trial.daemon.database.name else letter.upper()
        for letter, file, _, _ in trial.operations()
    )


def fault_at(number, letter, kind, random):
    """Lack of space lasts for operations of one kind, and a broken disk for all."""
    if kind == "cut":
        return Fault(number, landing=random.choice([0, 50, 100]))
    name, duration = kind.split()
    lasting = "" if duration == "once" else letter if name == "ENOSPC" else EVERY_OPERATION
    landing = random.choice([0, 50] if name == "ENOSPC" else [0, 50, 100])
    return Fault(number, getattr(errno, name), lasting, landing)


def go_on_after_error(trial, fault, last, sequel):
    """Ends with the daemon down."""
    if trial.is_up() and sequel == "mended":
        trial.mend_disk()
        assert trial.write_up_to(min(trial.answered + 1, last))
    if trial.is_up():
        trial.stop(fault) if sequel == "stopped" else trial.kill()
    if sequel == "restarted" and trial.start(Fault(0, fault.error, fault.lasting)):
        trial.write_up_to(last)
        trial.kill()


def sequels_of(kind, letter, random):
    """What follows the fault, and whether the power is cut then. A sync gets them all."""
    if kind == "cut":
        return [(None, cut) for cut in (CUTS if IS_LONG else [random.choice(CUTS)])]
    sequels = [("killed", None), ("restarted", "dropped"), ("stopped", random.choice(CUTS))]
    sequels += [("killed", random.choice(CUTS)), ("mended", random.choice(CUTS))]
    return sequels if IS_LONG and letter != "w" else [random.choice(sequels)]


def strike(before, last, fault, sequel, cut, random):
    """Whether the daemon got as far as the fault."""
    trial = before.branch()
    trial.live(last, fault)
    has_struck = trial.is_up() or bool(trial.failures())
    if fault.error:
        go_on_after_error(trial, fault, last, sequel)
    if cut:
        trial.disk.cut_power(cut, random)
    trial.finish(last + 2)
    return has_struck


def sample(targets, random):
    """One sync, since most can go wrong there, and any others."""
    syncs = [target for target in targets if target[1].letter == "s"]
    return [random.choice(syncs), *random.sample(targets, SAMPLES - 1)]


@pytest.mark.parametrize("seed", seeds(1, 1))
@pytest.mark.parametrize("stage", LAST_STEP)
def test_a_fault_at_each_operation(new_trial, seed, stage, tally):
    last = LAST_STEP[stage]
    before = new_trial(seed, last + 2)
    if stage == "service":
        before.live(SITE_MADE)
    elif stage == "recovery":
        before.live(SITE_MADE - 1)
        before.live(SITE_MADE, before.at_first_commit())
    fault_free = before.branch()
    fault_free.live(last)
    targets = list(enumerate(fault_free.operations(), 1))
    assert re.search(LANDMARKS[stage], summary(fault_free))
    for kind in FAULTS:
        random = Random(f"{seed} {stage} {kind}")
        for number, operation in targets if IS_LONG else sample(targets, random):
            fault = fault_at(number, operation.letter, kind, random)
            for sequel, cut in sequels_of(kind, operation.letter, random):
                print(f"{operation.letter} on {operation.file}: {fault}, {sequel}, cut: {cut}")
                has_struck = strike(before, last, fault, sequel, cut, random)
                tally["I/O errors"] += has_struck and kind != "cut"
                tally["power cuts"] += cut is not None
    # How writes are grouped into commits may vary, so the last few operations may not come.
    assert tally["I/O errors"] > 0
