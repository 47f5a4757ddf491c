"""A directory of zone files for a daemon's TZDIR."""

import os
import subprocess

ZONE = "Test/Town"


class ZoneFiles:
    def __init__(self, directory, hours=None):
        """Without `hours`, the directory is empty."""
        self.directory = directory
        self.environment = os.environ | {"TZDIR": str(directory)}
        directory.mkdir()
        if hours is not None:
            self.write(hours)

    def write(self, hours, name=ZONE):
        """The zone is that many hours ahead of UTC, and always has been."""
        self.compile(f"Zone {name} {hours} - TST\n")

    def compile(self, source):
        command = ["/usr/sbin/zic", "-b", "slim", "-d", self.directory, "-"]
        subprocess.run(command, input=source, text=True, check=True)


def hours_by_day(site, *days):
    """The core-hours that were used on each of those days of July 2026."""
    texts = [f"2026-07-{day:02}" for day in days]
    return [site.GetReport(first_day=text, last_day=text).usage / 3600 for text in texts]
