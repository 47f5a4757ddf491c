"""Old jobs leave the database, and the accounts stay as they are."""

import gzip
import hashlib
import json

import pytest

from support.allocation_year import DAY, HOUR, month_start, run_job
from support.daemon import START, wait_until
from support.rpc import assert_error
from support.rpc_site import event, ids, query, started, submit
from support.troubles import foreign_lock

BEFORE = month_start(2)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "old.jsonl.gz"


def archive(site, path, *more, before=BEFORE, status=0):
    return site.daemon.fsctl(f"archive --before {before}", path, *more, status=status)


def records_in(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()[1:]]


def accounts(site):
    readings = [site.GetShares().nodes, site.ListBalances(), site.ListClosings(), site.GetReport()]
    readings += [site.GetStatement(project=name) for name in ("physics", "biology")]
    for reading in readings[1:]:
        if hasattr(reading, "sequence"):
            reading.ClearField("sequence")
    return readings


def past_run(job_id, start, seconds=HOUR):
    times = {"submit_time": start, "start_time": start, "end_time": start + seconds}
    place = {"project": "physics", "user": "ada", "partition": "batch", "size": {"cores": 2}}
    return {"id": job_id, "outcome": "OUTCOME_FINISHED", "run_time": seconds} | times | place


def test_jobs_move_into_the_file_and_no_figure_changes(centre, path):
    before = accounts(centre)
    assert archive(centre, path, "--dry-run").stdout.startswith(
        "Would archive 3 jobs\nWould keep 1 refunded job"
    )
    assert not path.exists() and len(centre.history()) == 7

    assert archive(centre, path).stdout == "Archived 3 jobs\n"
    assert sorted(ids(centre.history())) == ["long", "recent", "refunded", "waiting"]
    assert accounts(centre) == before
    centre.restart(clock=month_start(4) + 4 * HOUR)
    assert accounts(centre) == before
    centre.daemon.fsctl("verify")
    for table in ("suspensions", "expedites"):
        assert query(centre.daemon, f"SELECT * FROM {table}") == []

    plain, paused, dropped = records_in(path)
    assert (plain["id"], plain["project"], plain["user"]) == ("plain", "physics", "ada")
    assert [run["usage"] for run in plain["settlements"]] == [60 * HOUR]
    assert [run["outcome"] for run in paused["settlements"]] == ["requeued", "finished"]
    assert len(paused["suspensions"]) == 1 and paused["expedites"][0]["reason"] == "a deadline"
    assert (dropped["state"], dropped["settlements"]) == ("cancelled", [])

    query(centre.daemon, "UPDATE archived_usage SET usage = usage + 1")
    assert "daily_usage: " in centre.daemon.fsctl("verify", status=1).stdout


def test_a_record_has_every_column_that_a_pool_uses(centre, path):
    asked = {"resources", "features", "allowed_nodes", "excluded_nodes", "exclusive"}
    placed = {"node_list", "held_resources", "placement", "resources", "exclusive"}
    archive(centre, path)
    paused = records_in(path)[1]
    for table, row, implied in [
        ("ended_jobs", paused, {"membership", *asked}),
        ("settlements", paused["settlements"][0], {"job", "membership", "resources", "exclusive", *placed}),
        ("suspensions", paused["suspensions"][0], {"job", "number"}),
        ("expedites", paused["expedites"][0], {"job", "id"}),
    ]:
        columns = query(centre.daemon, "SELECT name FROM pragma_table_info(?)", table)
        assert {name for (name,) in columns} - set(row) == implied, table


def test_what_would_need_the_jobs_is_refused(centre, path):
    archive(centre, path)
    before = accounts(centre)
    for late in (submit("plain", submit_time=START), event("finish", "plain", submit_time=START)):
        assert_error(centre.error_of(late), "failed_precondition", "may have been archived")
    kept = centre.report(event("finish", "refunded"), submit("long", submit_time=START))
    assert [result.changed for result in kept] == [False, False]
    centre.assert_refuses("RefundUsage", "not_found", "archived", id="plain")
    window = {"since": START, "until": BEFORE}
    centre.assert_refuses("RefundUsage", "failed_precondition", "archived", **window)
    assert "have been archived; give --since" in centre.daemon.fsctl("compare", status=1).stderr
    assert "may have been archived" in centre.daemon.fsctl("history").stdout
    assert accounts(centre) == before
    assert centre.report(submit("plain"))[0].changed


def test_an_import_neither_bills_them_again_nor_forgets_them(site, path):
    runs = [past_run(str(number), START - 90 * DAY + number * HOUR) for number in range(250)]
    site.ImportHistory(runs=runs, is_last=True)
    assert site.account("physics") == (500 * HOUR, 500 * HOUR)
    assert archive(site, path, before=START - 30 * DAY).stdout == "Archived 250 jobs\n"
    reply = site.ImportHistory(runs=[*runs, past_run("new", START - DAY)], is_last=True)
    assert (reply.runs, reply.values_rebuilt) == (1, True)
    assert [(it.count, "archived" in it.reason) for it in reply.skipped] == [(250, True)]
    assert site.account("physics") == (502 * HOUR, 502 * HOUR)
    site.daemon.fsctl("verify")


def test_it_is_finished_by_running_it_again_and_keeps_what_changed(site, path):
    run_job(site, "done", "physics", 1)
    site.report(*started("lost"))
    site.advance(50)
    site.sync()
    run_job(site, "regretted", "physics", 1)
    site.SetClock(time=month_start(4))
    with foreign_lock(site.daemon):
        assert "run the same command again" in archive(site, path, status=1).stderr
    assert len(records_in(path)) == len(site.history()) == 3

    wait_until(lambda: not site.GetStatus().warnings)
    site.report(event("finish", "lost", time=START + HOUR + 70))
    site.RefundUsage(id="regretted")
    assert archive(site, path).stdout.startswith("Archived 1 job\nKept 2 jobs that changed")
    assert "1 job of the file had left" in archive(site, path).stdout
    assert ids(site.history()) == ["regretted", "lost"]

    second = path.with_name("second.gz")
    assert archive(site, second).stdout == "Archived 1 job\n"
    (later,) = records_in(second)
    (earlier,) = [record for record in records_in(path) if record["serial"] == later["serial"]]
    assert len(later["settlements"]) == len(earlier["settlements"]) + 1
    site.daemon.fsctl("verify")


def test_nothing_is_deleted_without_a_sound_file(centre, path):
    def refusal(before=BEFORE, into=path):
        message = archive(centre, into, before=before, status=1).stderr
        assert len(centre.history()) == 7
        return message

    assert "jobs stay for 30d" in refusal(before=month_start(4)) and not path.exists()
    assert "cannot write" in refusal(into=path / "beneath")
    path.write_text("notes\n")
    assert "is not an archive" in refusal() and path.read_text() == "notes\n"
    header = b'{"fairshared_archive":1,"before":%d}\n' % BEFORE
    whole = gzip.compress(header + centre.ListArchivableJobs(before=BEFORE).records)
    path.write_bytes(whole[:-6])
    assert "damaged or cut short" in refusal()
    path.write_bytes(whole)
    assert "give that time" in refusal(before=BEFORE + 1)


def test_the_daemon_deletes_only_what_the_caller_has(centre):
    line = centre.ListArchivableJobs(before=BEFORE).records.splitlines()[0]
    job = {"serial": json.loads(line)["serial"], "sha256": hashlib.sha256(line).hexdigest()}
    others = [job | {"sha256": "0" * 64}, job | {"serial": 1}, job | {"serial": 99}]
    reply = centre.ArchiveJobs(before=BEFORE, jobs=others)
    assert (reply.archived_jobs, reply.changed_jobs, reply.absent_jobs) == (0, 2, 1)
    assert centre.ArchiveJobs(before=START + 1, jobs=[job]).changed_jobs == 1
    centre.assert_refuses("ArchiveJobs", "resource_exhausted", before=BEFORE, jobs=[job] * 201)
    assert centre.ArchiveJobs(before=BEFORE, jobs=[job, job]).archived_jobs == 1
    assert json.loads(centre.ListAudit().records[0].request) == {"before": str(BEFORE), "jobs": 2}
