"""Whether the tests take their short form or, under tests/long, their long one."""

import os

IS_LONG = "FAIRSHARED_LONG" in os.environ


def sized(short, long):
    return long if IS_LONG else short


def seeds(short, long):
    """So many seeds, or the one in FAIRSHARED_SEED."""
    chosen = os.environ.get("FAIRSHARED_SEED")
    return [int(chosen)] if chosen else range(sized(short, long))
