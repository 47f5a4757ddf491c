"""A private Slurm cluster on loopback, and the bridge between it and a daemon."""

import os
import pwd
import re
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

from support.daemon import PATIENCE, Program
from support.network import port_of
from support.paths import BUILD

HERE = Path(__file__).parent
BRIDGE = BUILD / "bin" / "fairshared-slurm"
USER = pwd.getpwuid(os.getuid()).pw_name
PATH = f"{os.environ['PATH']}:/usr/sbin"
PROGRAMS = ("slurmctld", "slurmd", "slurmdbd", "sbatch", "munged", "mariadbd")
IS_INSTALLED = BRIDGE.exists() and all(shutil.which(name, path=PATH) for name in PROGRAMS)


def eventually(read, expected=True):
    """Waits until read() gives what is expected. Slurm's commands are too dear to spin on."""
    deadline = time.monotonic() + PATIENCE
    while (value := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.1)
    assert value == expected


def reserve_ports():
    """A socket on the port before eight free ones. While it is open, other tests keep off them."""
    for first in range(26817, 26907, 9):
        reservation = socket.socket()
        try:
            reservation.bind(("127.0.0.1", first))
            for port in range(first + 1, first + 9):
                socket.create_server(("127.0.0.1", port)).close()
            return reservation
        except OSError:
            reservation.close()
    raise RuntimeError("no ports are free for Slurm")


class Slurm:
    def __init__(self, directory):
        self.directory = Path(directory)
        self.config = self.directory / "slurm.conf"
        self.environment = os.environ | {
            "SLURM_CONF": str(self.config),
            "MYSQL_UNIX_PORT": str(self.directory / "sql" / "sock"),
            "PATH": PATH,
        }
        self.restarted = []

    def up(self, settings, *options):
        self.directory.chmod(0o711)  # munged insists that everybody can reach its socket
        (self.directory / "extra.conf").write_text(settings)
        self.reservation = reserve_ports()
        port = self.reservation.getsockname()[1] + 1
        extra = ["--port", port, "--conf", self.directory / "extra.conf"]
        self.run(str(HERE / "slurm-up"), self.directory, *extra, *options)
        return self

    def down(self):
        self.run(str(HERE / "slurm-up"), self.directory, "down")
        for process in self.restarted:
            process.wait(PATIENCE)
        self.reservation.close()

    def run(self, line, *more):
        """`line` is split at blanks; `more` is passed as it is."""
        words = [*line.split(), *map(str, more)]
        result = subprocess.run(
            words, env=self.environment, cwd=self.directory, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def configure(self, text):
        self.config.write_text(text)
        self.run("scontrol reconfigure")

    def pid_file(self, name):
        return self.directory / "run" / f"{name}.pid"

    def kill(self, name):
        pid = int(self.pid_file(name).read_text())
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: has_died(pid))

    def restart(self, name):
        command = [self.directory / "on-loopback", name, "-D"]
        with (self.directory / "log" / f"{name}.out").open("a") as log:
            process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        self.restarted.append(process)
        probe = "squeue" if name == "slurmctld" else "sacctmgr -n list cluster"
        options = {"env": self.environment, "capture_output": True}
        eventually(lambda: subprocess.run(probe.split(), **options).returncode, 0)

    def add_account(self, name, *options):
        self.run(f"sacctmgr -i add account {name}", *options)
        self.run(f"sacctmgr -i add user {USER} account={name} qos=normal,high")
        member = f"Account={name.split(',')[-1]} UserName={USER}"
        eventually(lambda: member in self.run("scontrol show assoc_mgr"))

    def submit(self, options, command="sleep 600"):
        return self.run(f"sbatch --parsable -o /dev/null {options}", "--wrap", command).strip()

    def show(self, job, field):
        return self.run(f"squeue -h -t all -j {job} -o %{field}").strip()

    def await_state(self, job, state):
        eventually(lambda: self.show(job, "T"), state)

    def await_accounting(self):
        """Returns once the controller has passed all its records on."""
        eventually(lambda: "DBD Agent queue size: 0" in self.run("sdiag"))

    def run_again(self, job):
        """Ends the wait of a requeued job."""
        self.await_state(job, "PENDING")
        time.sleep(1)  # slurmd refuses a job in the second in which it cleared up its last run
        self.run(f"scontrol update job={job} starttime=now")
        self.await_state(job, "RUNNING")

    def priorities(self):
        lines = self.run("squeue -h -r -t pending -o", "%i %Q").splitlines()
        return {job: int(priority) for job, priority in map(str.split, lines)}

    def order(self):
        """The pending jobs that are not held, by priority and then as submitted."""
        jobs = [(job, value) for job, value in self.priorities().items() if value > 0]
        jobs.sort(key=lambda pair: (-pair[1], *map(int, pair[0].split("_"))))
        return [job for job, _ in jobs]

    def calls(self, kind):
        """How many of them the controller has had."""
        lines = [line for line in self.run("sdiag").splitlines() if f"{kind} " in line]
        return int(lines[0].split("count:")[1].split()[0]) if lines else 0

    def updates(self):
        """How many times a job was changed."""
        return self.calls("REQUEST_UPDATE_JOB")

    def name(self):
        return re.search(r"^ClusterName=(\S+)", self.config.read_text(), re.M)[1]

    def open_partitions(self, is_open=True):
        for name in set(self.run("sinfo -h -o %R").split()):
            self.run(f"scontrol update partition={name} state={'up' if is_open else 'down'}")

    def cancel_all(self):
        self.run(f"scancel -u {USER}")
        eventually(lambda: self.run("squeue -h"), "")

    def forget_ended_jobs(self):
        """Has the controller drop them. No job may be pending or running."""
        settings = self.config.read_text()
        self.configure(settings + "MinJobAge=2\n")
        eventually(lambda: self.run("squeue -h -t all"), "")
        self.configure(settings)

    def usage(self, account):
        """Core-seconds by sacct, or None while it has a run without an end."""
        listing = self.run(f"sacct -nXPD -S now-1hour -A {account} -o CPUTimeRAW,State")
        runs = [line.split("|") for line in listing.splitlines()]
        if any(state in ("RUNNING", "SUSPENDED") for _, state in runs):
            return None
        return sum(int(seconds) for seconds, _ in runs)


def has_died(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


class Bridge(Program):
    def __init__(self, slurm, daemon):
        super().__init__(daemon.directory / "bridge.log")
        self.slurm = slurm
        self.daemon = daemon
        self.must_accept_from = 0  # the first job number that the daemon must not refuse
        self.address = ["--socket", daemon.socket]
        self.environment = slurm.environment | {
            "LSAN_OPTIONS": f"suppressions={HERE / 'libslurm.supp'}:print_suppressions=0"
        }

    def move_away(self, authority, *daemon_options):
        """As on another host: over TLS, known as "far" by a certificate, and with no role yet."""
        self.daemon.stop()
        listening = authority.daemon_options("tls://127.0.0.1:0")
        self.daemon.start(*listening, *daemon_options, clock=None)
        certificate, key = authority.issue("far")
        config = self.daemon.directory / "client.conf"
        config.write_text(
            f"address = tls://localhost:{port_of(self.daemon, 'tls')}\n"
            f"ca = {authority.certificate}\ncertificate = {certificate}\nkey = {key}\n"
        )
        self.environment["FAIRSHARED_CLIENT_CONFIG"] = str(config)
        self.address = []

    def words(self, line):
        place = [*self.address, "--state-dir", self.daemon.directory / "bridge"]
        return [BRIDGE, *place, *line.split()]

    def command(self, line, status=0):
        options = {"env": self.environment, "capture_output": True, "text": True}
        result = subprocess.run(self.words(line), timeout=PATIENCE, **options)
        assert "Sanitizer" not in result.stderr, result.stderr
        assert result.returncode == status, result.stdout + result.stderr
        return result

    def start(self, options="--poll 100", until="caught up"):
        before = self.log().count(until)
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(
                self.words(f"run {options}"), env=self.environment, stderr=log
            )
        eventually(lambda: self.log().count(until) > before or self.process.poll() is not None)
        assert self.process.poll() is None, self.log()
        return self

    def job(self, job_id):
        """As the daemon has it, or empty."""
        jobs = [job for job in self.daemon.json("history")["jobs"] if job["id"] == job_id]
        return jobs[0] if jobs else {}

    def await_job(self, job_id, **fields):
        if "state" in fields:
            fields["state"] = f"JOB_STATE_{fields['state']}"

        def read():
            job = self.job(job_id)
            return {name: job.get(name) for name in fields}

        eventually(read, fields)

    def order(self):
        return [job["id"] for job in self.daemon.json("queue --projected --all")["jobs"]]

    def usage(self, project):
        nodes = self.daemon.json("shares")["nodes"]
        return sum(int(n["usage"]) for n in nodes if n["project"] == project and not n["user"])

    def await_usage_of_sacct(self, *projects):
        """Returns the total. Call it when the jobs have ended."""
        eventually(lambda: [self.usage(p) == self.slurm.usage(p) for p in projects].count(False), 0)
        return sum(map(self.usage, projects))

    def await_poll(self):
        """Returns once the bridge has made a whole round that began after this call."""
        for _ in range(2):
            self.await_job(self.slurm.submit("--hold"), held=True)
