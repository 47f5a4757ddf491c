"""How sacct's output is read: odd rows, free text, JSON, and what Slurm billed."""

import gzip
import io
import json
import os
import re
import zipfile

import pytest

from support.daemon import START, run_fsctl

T = START - 86_400
HEADER = "JobID|User|Account|Start|End|ElapsedRaw|AllocTRES|State\n"


def row(job_id=1, start=T, end=T + 100, elapsed=100, tres="cpu=2", state="COMPLETED"):
    return f"{job_id}|ann|chem|{start}|{end}|{elapsed}|{tres}|{state}\n"


class Importer:
    """Imports through a proxy, to see what the daemon is sent."""

    def __init__(self, proxy):
        self.proxy = proxy
        self.batches = []
        self.runs = []
        self.notes = ""

    def run(self, text, *options, status=0, **more):
        """Returns the reply."""
        self.proxy.requests.clear()
        command = ["--socket", self.proxy.path, "--json", "import", "history", "-", *options]
        result = run_fsctl(*command, input=text, status=status, **more)
        parse = self.proxy.api.request_class("ImportHistory").FromString
        sent = [parse(r.body) for r in self.proxy.requests if r.method == "ImportHistory"]
        self.batches = [batch for batch in sent if not batch.check_only]
        self.runs = [run for batch in self.batches for run in batch.runs]
        self.notes = result.stderr
        return json.loads(result.stdout)

    def skipped(self, text, *options):
        """The reasons, by first line."""
        return {int(s["first_line"]): s["reason"] for s in self.run(text, *options)["skipped"]}

    def usage(self, text, *options, **more):
        return int(self.run(text, *options, **more)["usage"])

    def spans(self):
        return [(r.start_time - T, r.end_time - T, r.run_time, r.size.cores) for r in self.runs]


@pytest.fixture
def importer(proxy):
    return Importer(proxy)


def test_odd_rows_are_skipped_each_with_its_reason(importer):
    odd = {
        row(2, elapsed="INVALID"): "ElapsedRaw 'INVALID'",
        row(3, end=T - 20): "End is before its Start",
        row(4, start="1970-01-01T00:00:00"): "before the year 2000",
        row(5, end=2**32 - 1): "ahead of the daemon's time",
        row(6, start="yesterday"): "Start 'yesterday'",
        row(7, tres="cpu=many"): "cpu: 'many'",
        row(8, tres="cpu=1,billing=-1"): "billing",
        row(9, tres=f"cpu=1,node={10**13}"): "over 10^12",
        row(10).replace("ann", "a\033n"): "control character",
        row(""): "no JobID",
        row(11)[:12] + "\n": "4 fields for 8 columns",
        "sacct: error: Connection timed out\n": "1 field for 8 columns",
        row(12).replace("ann", "a|n"): "do not fit",
    }
    reasons = importer.skipped(HEADER + row(1) + "".join(odd) + row(13))
    assert list(reasons) == list(range(3, 3 + len(odd)))
    assert all(part in reason for part, reason in zip(odd.values(), reasons.values()))
    assert [run.id for run in importer.runs] == ["1", "13"]
    assert f"skipped {len(odd) - 1} rows that cannot be read, from line 3" in importer.notes
    assert "skipped 1 row dated in the future, from line 6" in importer.notes


def test_the_reasons_do_not_grow_with_the_file(importer):
    text = HEADER + row() + "".join(row(elapsed=f"x{number}") for number in range(500))
    skipped = importer.run(text)["skipped"]
    assert len(skipped) < 60 and sum(int(reason["count"]) for reason in skipped) == 500


def test_an_odd_line_of_a_workload_log_is_skipped(importer):
    good = "1 0 5 90 2 -1 -1 2 60 -1 1 7 3 -1 -1 -1 -1 -1\n"
    assert list(importer.skipped(f"; UnixStartTime: {T}\n2 0 5\n{good}")) == [2]
    assert len(importer.runs) == 1


def test_a_replay_says_why_it_skipped_a_row():
    result = run_fsctl("--json", "replay", "-", input=HEADER + row() + row(2, elapsed="INVALID"))
    assert json.loads(result.stdout)["skipped_jobs"] == 1
    assert "line 3: ElapsedRaw 'INVALID'" in result.stderr


WIDE = {
    "Account": "chem", "AdminComment": "", "AllocCPUS": "2", "Cluster": "lab", "Comment": "",
    "Constraints": "", "ConsumedEnergy": "0", "End": T + 100, "ExitCode": "0:0", "Extra": "",
    "JobID": "7", "JobName": "mesh", "Licenses": "", "NCPUS": "2", "NodeList": "n1",
    "Partition": "cpu", "Start": T, "State": "COMPLETED", "SubmitLine": "sbatch a.sh",
    "OfALaterSlurm": "", "Suspended": "00:00:00", "UID": "1000", "User": "ann",
    "UserCPU": "00:01.000", "WorkDir": "/home/ann",
}  # fmt: skip
FREE = ["AdminComment", "Comment", "Constraints", "Extra", "JobName", "Licenses", "SubmitLine",
        "OfALaterSlurm"]  # fmt: skip


@pytest.mark.parametrize("text", ["a|b", "cut | sort || true", "two\nlines", "a|b\n\nc|d\re"])
def test_free_text_may_hold_anything(importer, text):
    changes = [{column: text} for column in FREE] + [dict.fromkeys(FREE[1:], text)]
    changes += [{"WorkDir": "/a|b"}, {"SubmitLine": "x" * 200_000}]
    rows = [WIDE | change | {"JobID": number} for number, change in enumerate(changes)]
    lines = ["|".join(map(str, cells)) for cells in [WIDE, *(each.values() for each in rows)]]
    assert importer.skipped("\n".join(lines)) == {}
    read = [(run.id, run.project, run.user, run.partition, run.run_time) for run in importer.runs]
    assert read == [(str(number), "chem", "ann", "cpu", 100) for number in range(len(rows))]


def test_a_row_that_can_be_read_in_two_ways_is_not_read(importer):
    text = "JobID|Licenses|User|Account|JobName|Start|End|AllocCPUS\n"
    text += f"1|solvera|solverb|ann|chem|mesh|{T}|{T + 100}|2\n"
    assert "may be 'solverb' or 'ann'" in importer.run(text, status=1)["error"]["message"]
    text += f"2|solvera|ann|chem|cut | sort|{T}|{T + 100}|2\n"
    text += f"2.0|||chem|a|b|{T}|{T + 100}|2\n"
    reasons = importer.skipped(text)
    assert list(reasons) == [2, 4] and "steps" in reasons[4]
    assert [(run.project, run.user) for run in importer.runs] == [("chem", "ann")]


def test_quotes_are_no_part_of_a_name(importer):
    importer.run(re.sub(r"[^|\n]+", r'"\g<0>"', HEADER + row()).replace("|", ";"))
    assert [(run.id, run.project, run.user) for run in importer.runs] == [("1", "chem", "ann")]


def test_each_of_several_outputs_has_its_own_header(importer):
    second = HEADER.replace("User|Account", "Account|User") + row(2).replace("ann|chem", "bio|bo")
    importer.run(HEADER + row() + second)
    assert [(run.project, run.user) for run in importer.runs] == [("chem", "ann"), ("bio", "bo")]


@pytest.mark.parametrize("ending", ["\n", "|\n"])
def test_a_flag_names_the_columns(importer, ending):
    columns = "jobid%20,User,Account,Start,End,ElapsedRaw,AllocTRES,State"
    assert importer.usage((row(1) + row(2)).replace("\n", ending), "--columns", columns) == 400


def test_slurms_billing_counts_and_none_means_0(importer):
    assert importer.usage(HEADER + row(1)) == 200
    assert importer.usage(HEADER + row(2) + row(3, tres="billing=40,cpu=2")) == 4000
    assert [run.billing_rate for run in importer.runs] == ["0", "40"]
    assert "1 run had no billing" in importer.notes
    before_billing = row(4, 1_400_000_000, 1_400_000_100)
    assert importer.usage(HEADER + before_billing + row(5, tres="billing=1.50K,cpu=2")) == 153_800
    assert importer.usage("Billing|" + HEADER + "0.25|" + row(6)) == 25


def test_a_billing_that_is_cut_off_is_not_taken_for_the_cores(importer):
    text = "JobID User Account Start      End        NCPUS AllocTRES\n"
    text += "----- ---- ------- ---------- ---------- ----- ----------\n"
    text += f"1      ann    chem {T} {T + 100}     4 billing=3+\n"
    assert "AllocTRES is truncated" in importer.run(text, status=1)["error"]["message"]


def test_gpus_are_counted_once(importer):
    cases = [
        ("gres/gpu:a100=2", "", 2),
        ("gres/gpu:a100=2,gres/gpu:v100=1,gres/gpu=3,gres/gpumem=80G", "gpu:3", 3),
        ("node=1", "gpu:2", 2),
        ("node=1", "gpu", 1),
        ("node=1", "gpu:a100:2(IDX:0,1),gpu:1g.5gb:1,mic:4", 3),
        ("node=1", "gpu:2,gpu:a100:2", 2),
        ("node=1", "7696487:4", 4),
        ("node=1", "(null)", 0),
    ]
    rows = [f"{gres}|" + row(i, tres=f"cpu=2,{tres}") for i, (tres, gres, _) in enumerate(cases)]
    importer.run("AllocGRES|" + HEADER + "".join(rows))
    assert [run.size.gpus for run in importer.runs] == [count for _, _, count in cases]


def test_ids_accounts_and_zones_reach_the_daemon(importer):
    local = row(42, "2026-06-03T08:00:00", "2026-06-03T08:01:40").replace("chem", "")
    importer.run(HEADER.replace("JobID", "JobIDRaw") + local, "--time-zone", "Europe/Berlin")
    (run,) = importer.runs
    assert (run.id, run.raw_id, run.project, run.utc_offset) == ("", "42", "default", 7200)
    importer.run("JobIDRaw|" + HEADER + "43|" + row("40_1"))
    (run,) = importer.runs
    assert (run.id, run.raw_id, run.HasField("utc_offset")) == ("40_1", "43", False)


def test_all_batches_are_one_import(importer):
    reply = importer.run(HEADER + "".join(map(row, range(5001))))
    assert [(b.source, b.import_id) for b in importer.batches] == [
        ("standard input", 0),
        ("standard input", int(reply["import_id"])),
    ]
    assert reply["import_id"] == "1"


def test_rows_that_were_cut_to_a_window(importer):
    text = HEADER + row(1, state="RUNNING") + row(2, elapsed=900) + row(3, T + 150, elapsed=0)
    assert list(importer.skipped(text + row(4, end="Unknown", state="RUNNING"))) == [4, 5]
    assert importer.spans() == [(0, 100, 100, 2)] * 2
    assert "1 run had an Elapsed longer" in importer.notes


RESIZED = [
    row(7, T, T + 10, 10, "cpu=8", "RESIZING"),
    row(7, T, T + 30, 30, "cpu=4", "RESIZING"),
    row(7, T, T + 100, 100, "cpu=2"),
]


@pytest.mark.parametrize("order", [1, -1])
def test_each_size_of_a_job_has_its_own_time(importer, order):
    assert importer.usage(HEADER + "".join(RESIZED[::order])) == 300
    assert importer.spans()[::order] == [(0, 10, 10, 8), (10, 30, 20, 4), (30, 100, 70, 2)]


def test_a_replay_has_each_size_for_its_own_time(tmp_path):
    run_fsctl("replay", "-", "--jobs-out", tmp_path / "jobs", input=HEADER + "".join(RESIZED))
    jobs = [line.split(",") for line in (tmp_path / "jobs").read_text().splitlines()[1:]]
    assert [(int(job[1]) - T, int(job[3]) - int(job[2])) for job in jobs] == [
        (0, 10), (10, 20), (30, 70)
    ]  # fmt: skip


WITH_QOS = "QOS|" + HEADER + "high|" + row(1, tres="billing=4,cpu=2")


@pytest.mark.parametrize("listing", ["Name|Priority|UsageFactor|\nhigh|9|2.500000|\n", "high|2.5"])
def test_factors_from_a_saved_listing(importer, tmp_path, listing):
    (tmp_path / "qos").write_text(listing)
    text = WITH_QOS + "other|" + row(2, tres="billing=4,cpu=2")
    reply = importer.run(text, "--qos-factors", tmp_path / "qos")
    assert (reply["usage"], reply["qos_without_factor"]) == ("1400", ["other"])


def test_a_listing_without_factors_is_refused(importer, tmp_path):
    (tmp_path / "qos").write_text("Name|Priority\nhigh|9\n")
    reply = importer.run(WITH_QOS, "--qos-factors", tmp_path / "qos", status=1)
    assert "not a name and a UsageFactor" in reply["error"]["message"]


def test_without_slurm_the_missing_factors_are_named(daemon, tmp_path):
    result = daemon.fsctl("import history -", input=WITH_QOS, env=os.environ | {"PATH": tmp_path})
    assert "taken as 1, for the QOS high" in result.stdout and "import undo 1" in result.stdout
    assert "cannot run sacctmgr" in result.stderr


def json_job(version, job_id, state="COMPLETED", array=0, task=None, het=0, offset=None, **times):
    """Numbers that may be unset became objects in Slurm 23.02, and states lists in 23.11."""

    def number(value):
        wrapped = {"set": value is not None, "infinite": False, "number": value or 0}
        return value if version < 23.02 else wrapped

    states = ["PENDING", state] if state in ("REQUEUED", "RESIZING") else [state]
    counts = [("cpu", "", 2), ("energy", "", -2), ("billing", "", 5), ("gres", "gpu:a100", 1)]
    usual = {"submission": T, "eligible": T, "start": T + 5, "end": T + 105, "elapsed": 100}
    return {
        "name": 'a "}] \\',
        "account": "chem",
        "association": {"user": "ann"},
        "array": {"job_id": array, "task_id": number(task)},
        "het": {"job_id": het, "job_offset": number(offset)},
        "job_id": job_id,
        "partition": "cpu",
        "state": {"current": state if version < 23.11 else states},
        "steps": [{"time": {"elapsed": 1}, "job_id": 99}],
        "time": usual | {"suspended": 0, "limit": number(10)} | times,
        "tres": {"allocated": [dict(zip(("type", "name", "count"), tres)) for tres in counts]},
        "user": None,
    }


@pytest.mark.parametrize("version", [22.05, 23.02, 26.05])
def test_the_json_of_each_version(importer, version):
    jobs = [
        json_job(version, 1, "REQUEUED"),
        json_job(version, 4, array=2, task=0),
        json_job(version, 6, het=5, offset=1, start=T),
        json_job(version, 7, "RUNNING", end=0),
        json_job(version, 8, "CANCELLED", start=0, elapsed=0),
        {"job_id": 9},
    ]
    reply = importer.run(json.dumps({"jobs": jobs, "meta": {"jobs": 1}, "errors": []}, indent=1))
    ids = [(run.id, run.raw_id) for run in importer.runs]
    assert ids == [("1", "1"), ("2_0", "4"), ("5+1", "6")]
    assert importer.spans() == [(5, 105, 100, 2)] * 3
    assert {(r.user, r.time_limit, r.size.gpus) for r in importer.runs} == {("ann", 600, 1)}
    assert (reply["usage"], len(reply["skipped"])) == ("1500", 3)


def test_json_is_read_in_pieces(daemon, tmp_path):
    """The steps are far larger than any piece that is kept."""
    jobs = [json_job(26.05, number) for number in range(1, 301)]
    jobs[0]["steps"] *= 100_000
    text = json.dumps({"jobs": jobs[:200]}) + json.dumps(jobs[200:299]) + json.dumps(jobs[299])
    (tmp_path / "jobs.gz").write_bytes(gzip.compress(text.encode("utf-8-sig"), 1))
    assert daemon.json("import history", tmp_path / "jobs.gz")["runs"] == "300"
    assert json.loads(run_fsctl("--json", "replay", tmp_path / "jobs.gz").stdout)["jobs"] == 300


def test_json_that_is_of_no_use_is_explained(importer):
    whole = json.dumps({"jobs": [json_job(26.05, 1), json_job(26.05, 2)]})
    for text, cause in [
        (whole[:-40], "cut short"),
        (whole[:-2], "cut short"),
        (whole + "\nsacct: error", "line 2: other text"),
        ('{"accounts": []}', "not that of sacct --json"),
        ('{"errors": [{"description": "Unable to connect"}]}', "Unable to connect"),
        ('{"jobs": [{"job_id": 1, "job_state": ["RUNNING"]}]}', "not a job of sacct --json"),
    ]:
        assert cause in importer.run(text, status=1)["error"]["message"]
        assert importer.batches == []


def workbook():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    return content.getvalue()


FOREIGN = {
    "Excel workbook (.xlsx)": workbook(),
    "Excel workbook (.xls)": bytes.fromhex("d0cf11e0a1b11ae1") + bytes(99),
    "PBS": b"08/03/2026 08:00:00;E;17.head;user=ann group=chem queue=workq\n",
    "LSF": b'"JOB_FINISH" "10.1" 1785744000 17 1000\n',
    "Grid Engine": b"all.q:n1:chem:ann:mesh:17:sge:0:1785744000\n",
    "job completion log": b"JobId=17 UserId=ann(1000) GroupId=chem(1000)\n",
    "xz": b"\xfd7zXZ\0\0",
    "UTF-16": HEADER.encode("utf-16"),
}


@pytest.mark.parametrize("command", ["import history", "import awards", "import tree", "replay"])
def test_other_files_are_named_for_what_they_are(daemon, tmp_path, command):
    for kind, content in FOREIGN.items():
        (tmp_path / "file").write_bytes(content)
        assert kind in daemon.fsctl(command, tmp_path / "file", status=1).stderr


@pytest.mark.parametrize("command", ["import awards -", "import tree -"])
def test_json_is_named_where_a_table_is_needed(daemon, command):
    assert "it is JSON" in daemon.fsctl(command, input='[{"project": "a"}]', status=1).stderr
