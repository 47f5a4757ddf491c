"""Backups of a live daemon, and their restoring."""

import contextlib
import hashlib
import os
import sqlite3
import stat
from pathlib import Path

import pytest

from client.tools.servers import MockServer, Proxy
from database.tools import names_in, read, restore
from support.allocation_year import assert_statements_match_balances, month_start
from support.daemon import run_fsctl, wait_until
from support.network import Callers, add_token, grant, needs_root
from support.rpc_site import ids, open_database, submit
from support.tracing import tracing

CURVE = ",".join(f"{10**6 + second}:{10**6 - second}" for second in range(60))


def grow(site, jobs):
    """By a KiB for each job."""
    site.report(*(submit(f"old{number}", value=CURVE) for number in range(jobs)))


def copies_held(daemon):
    targets = []
    for link in Path(f"/proc/{daemon.process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            targets.append(os.readlink(link))
    return {target for target in targets if ".copy-" in target}


def test_the_file_is_whole_private_and_alone(site, tmp_path):
    grow(site, 2000)
    backup, before = tmp_path / "backup.db", names_in(site.daemon.directory)
    reply = site.daemon.json("backup", backup)
    assert reply["sha256"] == hashlib.sha256(backup.read_bytes()).hexdigest()
    assert int(reply["size"]) == backup.stat().st_size > 2**20
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert read(backup, "SELECT sequence FROM engine") == [(site.GetStatus().sequence,)]
    assert read(backup, "PRAGMA integrity_check") == [("ok",)]
    assert names_in(tmp_path) == ["backup.db"] and names_in(site.daemon.directory) == before
    wait_until(lambda: not copies_held(site.daemon))


def test_it_ends_under_constant_writes_and_is_of_one_moment(site, connect, tmp_path):
    grow(site, 3000)
    first_sequence = site.GetStatus().sequence
    fetcher, writes = connect(site.daemon), 0
    copy_id = fetcher.GetBackup().id
    while True:
        site.send("ReportEvents", events=[submit(f"new{writes}")])
        piece = fetcher.GetBackup(id=copy_id)
        site.receive()
        writes += 1
        if piece.ready:
            break
    content = b""
    while piece.data:
        content += piece.data
        piece = fetcher.GetBackup(id=copy_id, offset=len(content))
    backup = tmp_path / "backup.db"
    backup.write_bytes(content)
    assert piece.sequence > first_sequence
    assert read(backup, "PRAGMA integrity_check") == [("ok",)]
    assert read(backup, "SELECT count(*) FROM jobs") == [(3000 + piece.sequence - first_sequence,)]
    fetcher.assert_refuses("GetBackup", "not_found", "begin another", id=copy_id)


def test_a_file_is_replaced_only_when_told_and_never_the_database(site, tmp_path):
    daemon, backup = site.daemon, tmp_path / "backup.db"
    backup.write_text("precious")
    assert "exists" in daemon.fsctl("backup", backup, status=1).stderr
    assert backup.read_text() == "precious"
    daemon.fsctl("backup --force", backup)
    assert read(backup, "SELECT count(*) FROM partitions") == [(1,)]
    assert names_in(tmp_path) == ["backup.db"]
    assert "in use" in daemon.fsctl("backup --force", daemon.database, status=1).stderr
    assert "not a plain file" in daemon.fsctl("backup --force", tmp_path, status=1).stderr
    assert "No such file" in daemon.fsctl("backup", tmp_path / "no" / "b.db", status=1).stderr


def test_one_at_a_time_and_an_abandoned_one_leaves_nothing(site, connect, tmp_path):
    daemon, before = site.daemon, names_in(site.daemon.directory)
    quitter = connect(daemon)
    copy_id = quitter.GetBackup().id
    wait_until(lambda: quitter.GetBackup(id=copy_id).ready)
    quitter.assert_refuses("GetBackup", "invalid_argument", "offset", id=copy_id, offset=-1)
    assert "under way" in daemon.fsctl("backup", tmp_path / "b.db", status=1).stderr
    assert names_in(tmp_path) == []
    quitter.close()
    daemon.fsctl("backup", tmp_path / "b.db")
    wait_until(lambda: not copies_held(daemon))
    copy_id = site.GetBackup().id
    wait_until(lambda: site.GetBackup(id=copy_id).ready)
    assert copies_held(daemon)
    daemon.kill()
    assert names_in(daemon.directory) == before


def test_no_part_of_a_database_is_replaced(site, tmp_path):
    daemon, backup = site.daemon, tmp_path / "b.db"
    for suffix in ("-wal", "-shm", "-journal"):
        refusal = daemon.fsctl("backup --force", f"{daemon.database}{suffix}", status=1)
        assert ("in use" if suffix == "-shm" else "part of a database") in refusal.stderr
        leftover = tmp_path / f"b.db{suffix}"
        leftover.touch()
        assert "would spoil" in daemon.fsctl("backup", backup, status=1).stderr
        leftover.unlink()
    daemon.fsctl("backup", backup)
    with contextlib.closing(sqlite3.connect(backup, isolation_level=None)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM engine").fetchall()
        assert "in use" in daemon.fsctl("backup --force", backup, status=1).stderr


def test_a_daemon_that_takes_the_name_meanwhile_keeps_it(api, site, new_daemon):
    latecomer = new_daemon()

    class Starter(Proxy):
        def record(self, message):
            if latecomer.process is None:
                latecomer.start()
            return super().record(message)

    with Starter(api, new_daemon().socket, site.daemon.socket) as proxy:
        words = ["--socket", proxy.path, "backup", "--force", latecomer.database]
        assert "in use" in run_fsctl(*words, status=1).stderr


def test_the_loop_does_not_close_a_copy_that_is_replaced(site, tmp_path):
    first = site.GetBackup().id
    wait_until(lambda: site.GetBackup(id=first).ready)
    (old,) = copies_held(site.daemon)
    with tracing(site.daemon.process, tmp_path / "trace", "close,openat"):
        second = site.GetBackup().id
        wait_until(lambda: site.GetBackup(id=second).ready)
    by_loop = (tmp_path / "trace").read_text()
    assert ".copy-" in by_loop and old.removesuffix(" (deleted)") not in by_loop
    assert old not in copies_held(site.daemon)
    site.assert_refuses("GetBackup", "not_found", "replaced", id=first)


def test_a_download_over_http_is_not_replaced(new_daemon, connect, authority, tmp_path):
    daemon = new_daemon().start(*authority.daemon_options("https://127.0.0.1:0"))
    site = connect(daemon)
    grant(site, "administrator", "boss")
    with contextlib.closing(Callers(site, authority)) as callers:
        fetcher = callers.over_proto(f"Bearer {add_token(site, 'boss')}")
        copy_id = fetcher.GetBackup().id
        assert "under way" in daemon.fsctl("backup", tmp_path / "b.db", status=1).stderr
        fetcher.assert_refuses("GetBackup", "failed_precondition", "under way")
        wait_until(lambda: fetcher.GetBackup(id=copy_id).ready)
        fetcher.GetBackup(id=copy_id, offset=fetcher.GetBackup(id=copy_id).size)
    daemon.fsctl("backup", tmp_path / "b.db")


def test_the_last_call_may_be_repeated(site, connect):
    copy_id = site.GetBackup().id
    wait_until(lambda: site.GetBackup(id=copy_id).ready)
    end = {"id": copy_id, "offset": site.GetBackup(id=copy_id).size}
    assert site.GetBackup(**end) == connect(site.daemon).GetBackup(**end)
    assert site.daemon.log().count("has fetched a backup") == 1


def test_a_whole_download_is_kept_though_the_daemon_forgets_it(api, site, new_daemon, tmp_path):
    class Forgetter(Proxy):
        def record(self, message):
            request = super().record(message)
            offset = api.request_class("GetBackup").FromString(request.body).offset
            if offset > 0 and offset == self.replies[-1].size:
                site.daemon.kill()
                site.daemon.start()
                self.replies.append(api.response_class("GetBackup")())
            return request

    with Forgetter(api, new_daemon().socket, site.daemon.socket) as proxy:
        run_fsctl("--socket", proxy.path, "backup", tmp_path / "b.db")
    assert site.daemon.starts_before == 1
    assert read(tmp_path / "b.db", "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize("fault", [{"sha256": "0" * 64}, {"size": 99}, {"size": 3}, {"data": b"x"}])
def test_what_arrives_wrong_is_not_kept(api, new_daemon, tmp_path, fault):
    content = b"SQLite format 3\0and so on"
    sound = {"id": 1, "ready": True, "size": len(content), "data": content}
    sound["sha256"] = hashlib.sha256(content).hexdigest()
    pieces = iter([sound | fault, sound | fault | {"data": b""}])
    with MockServer(api, new_daemon().socket) as mock:
        mock.answer = lambda request: mock.reply(request, **next(pieces))
        result = run_fsctl("--socket", mock.path, "backup", tmp_path / "b.db", status=1)
    assert "was not kept" in result.stderr and names_in(tmp_path) == []


def test_a_restore_brings_back_that_moment_and_keeps_the_old_aside(centre, tmp_path):
    daemon, backup, clock = centre.daemon, tmp_path / "backup.db", month_start(4) + 4 * 3600

    def readings():
        return [centre.GetShares(), centre.ListBalances(), centre.ListHistory(), centre.GetPlan()]

    def restart_from(path):
        daemon.kill()
        printed = restore(path, daemon.database)
        daemon.start(clock=clock)
        centre.restart(clock=clock)
        return printed

    then = readings()
    daemon.fsctl("backup", backup)
    centre.report(submit("later"))
    printed = restart_from(backup)
    assert f"is now {daemon.database}.replaced-1/site.db" in printed
    assert readings() == then
    assert_statements_match_balances(centre)
    daemon.fsctl("verify")

    # The last write of the old one was only in its log.
    assert "replaced-2" in restart_from(f"{daemon.database}.replaced-1/site.db")
    assert "later" in ids(centre.queue())


def test_a_database_in_use_is_not_replaced(site, tmp_path):
    daemon, backup = site.daemon, tmp_path / "backup.db"
    daemon.fsctl("backup", backup)
    assert "stop it first" in restore(backup, daemon.database, status=1)
    daemon.stop()
    with open_database(daemon) as outsider:
        outsider.execute("SELECT * FROM engine").fetchall()
        assert f"process {os.getpid()} has" in restore(backup, daemon.database, status=1)


def test_a_bad_backup_changes_nothing(site, tmp_path):
    daemon, sound = site.daemon, tmp_path / "sound.db"
    daemon.fsctl("backup", sound)
    daemon.stop()
    content, database = sound.read_bytes(), daemon.database.read_bytes()
    before = names_in(daemon.directory)
    for bad, sql, phrase in [
        (b"", "", "not a backup of fairshared"),
        (b"some text" * 99, "", "not a database"),
        (content[:-8192], "", "malformed"),
        (content[:-4096] + b"\xff" * 4096, "", "try an earlier backup"),
        (content, "PRAGMA user_version = 99", "newer fairshared"),
        (content, "DELETE FROM nodes WHERE id = 1", "is damaged"),
    ]:
        backup = tmp_path / "bad.db"
        backup.write_bytes(bad)
        if sql:
            with contextlib.closing(sqlite3.connect(backup, isolation_level=None)) as connection:
                connection.execute(sql)
        assert phrase in restore(backup, daemon.database, status=1)
        assert names_in(daemon.directory) == before and daemon.database.read_bytes() == database
    assert "No such file" in restore(tmp_path / "absent", daemon.database, status=1)


@needs_root
def test_on_a_new_host_the_database_goes_to_the_owner_of_its_directory(site, tmp_path):
    site.daemon.fsctl("backup", tmp_path / "backup.db")
    state = tmp_path / "state"
    state.mkdir()
    os.chown(state, 60001, 60002)
    assert "old database" not in restore(tmp_path / "backup.db", state / "site.db")
    found = (state / "site.db").stat()
    assert (found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode)) == (60001, 60002, 0o600)
    assert names_in(state) == ["site.db"]
