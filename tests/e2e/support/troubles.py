"""Ways to keep a daemon from committing for a while."""

import contextlib
import resource

from support.rpc_site import open_database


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
