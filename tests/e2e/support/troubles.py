"""Ways to keep a daemon from committing or answering for a while."""

import contextlib
import os
import resource
import signal

from support.rpc_site import open_database, query


@contextlib.contextmanager
def full_disk(daemon, file_size=8192):
    """By default it leaves room for the daemon's messages, but not for a commit."""
    pid = daemon.process.pid
    usual = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (file_size, usual[1]))
    yield
    resource.prlimit(pid, resource.RLIMIT_FSIZE, usual)


@contextlib.contextmanager
def foreign_lock(daemon):
    with open_database(daemon) as database:
        database.execute("BEGIN IMMEDIATE")
        yield


@contextlib.contextmanager
def stuck_loop(daemon):
    """The loop waits for a config file that is a pipe."""
    daemon.config.unlink()
    os.mkfifo(daemon.config)
    daemon.process.send_signal(signal.SIGHUP)
    with daemon.config.open("w"):
        yield


def make_closings_endless(daemon):
    """ListClosings then reads until it is ended."""
    names = query(daemon, "SELECT name FROM pragma_table_info('closings')")
    columns = [f"(SELECT count(*) FROM numbers) AS {name}" for (name,) in names]
    query(daemon, "DROP TABLE closings")
    query(
        daemon,
        f"""CREATE VIEW closings AS
        WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers)
        SELECT {", ".join(columns)}""",
    )
