"""A real fairshared in a directory of its own, and fsctl against it."""

import json
import signal
import subprocess
import time

from support.paths import FAIRSHARED, FSCTL

START = 1_782_864_000  # 2026-07-01T00:00:00Z
MAXIMUM = 10**12
PATIENCE = 60  # seconds; only a broken product makes a test wait this long


def wait_until(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)
    return value


def run_fsctl(*arguments, status=0, **options):
    """Runs fsctl, and checks its exit status."""
    result = subprocess.run(
        [FSCTL, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options
    )
    assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr, result.stderr
    assert result.returncode == status, result.stderr
    return result


class Program:
    """One that keeps running, and logs to a file. A subclass starts `process`."""

    def __init__(self, log_path):
        self.log_path = log_path
        self.process = None

    def log(self):
        return self.log_path.read_text() if self.log_path.exists() else ""

    def stop(self):
        """Stops it cleanly. A sanitizer's finding shows here, as the exit status."""
        process, self.process = self.process, None
        process.send_signal(signal.SIGCONT)
        process.terminate()
        assert process.wait(PATIENCE) == 0, self.log()

    def kill(self):
        process, self.process = self.process, None
        process.kill()
        assert process.wait(PATIENCE) == -signal.SIGKILL, self.log()


class Daemon(Program):
    def __init__(self, directory):
        super().__init__(directory / "log")
        self.program = FAIRSHARED
        self.directory = directory
        self.database = directory / "site.db"
        self.socket = directory / "socket"

    def command(self, *options, clock=START):
        """`clock` is the time of a manual clock, or None for the system's."""
        manual = [] if clock is None else ["--manual-clock", clock]
        words = [self.program, "--db", self.database, "--socket", self.socket, *manual, *options]
        return [str(word) for word in words]

    def launch(self, *options, clock=START, **popen_options):
        self.starts_before = self.log().count(" is ready on ")
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(
                self.command(*options, clock=clock), stderr=log, **popen_options
            )

    def became_ready(self):
        return self.log().count(" is ready on ") > self.starts_before

    def try_to_start(self, *arguments, **options):
        self.launch(*arguments, **options)
        wait_until(lambda: self.became_ready() or self.process.poll() is not None)
        return self.process.poll() is None

    def start(self, *arguments, **options):
        assert self.try_to_start(*arguments, **options), self.log()
        return self

    def fsctl(self, line, *more, status=0, **options):
        """`line` is split at blanks; `more` is passed as it is."""
        return run_fsctl("--socket", self.socket, *line.split(), *more, status=status, **options)

    def json(self, line, *more, status=0):
        return json.loads(self.fsctl(f"--json {line}", *more, status=status).stdout)

    def token_file(self, name, role=None):
        """A file with a new token for the name, which is granted the role."""
        if role is not None:
            self.fsctl(f"role grant {role} {name}")
        path = self.directory / f"{name}.token"
        path.write_text(self.fsctl(f"token add {name}").stdout)
        return path

    def add_small_site(self, cores=8):
        """One partition, and two projects with one user each that do not recover."""
        self.fsctl(f"partition add batch --cores {cores}")
        for project, user in (("physics", "ada"), ("biology", "bo")):
            self.fsctl(f"project add {project} --recovery-rate 0")
            self.fsctl(f"user add {user} --project {project}")
        return self
