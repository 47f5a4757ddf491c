"""A system clock that a test can step, for the daemons that it gives this environment."""

import os
import struct
import time

from support.paths import BUILD

LIBRARY = BUILD / "tests/e2e/support/libshifted_clock.so"


class ShiftedClock:
    def __init__(self, path):
        assert LIBRARY.exists()
        self.path = path
        self.date = self.uptime = 0
        path.write_bytes(bytes(16))
        sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        self.environment = os.environ | {
            "LD_PRELOAD": str(LIBRARY),
            "SHIFTED_CLOCK": str(path),
            "ASAN_OPTIONS": sanitizer,
        }

    def now(self):
        return int(time.time()) + self.date

    def step(self, seconds):
        """Only the date changes, as when somebody sets the clock."""
        self.date += seconds
        self.write()

    def let_pass(self, seconds):
        self.date += seconds
        self.uptime += seconds
        self.write()

    def write(self):
        with self.path.open("r+b") as file:
            file.write(struct.pack("qq", self.date, self.uptime))
