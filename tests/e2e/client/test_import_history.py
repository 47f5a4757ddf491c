"""fsctl import history: what it reads, and what it refuses."""

import gzip
import json
import os

import pytest

from support.daemon import START, run_fsctl
from support.paths import slurm_sample

HEADER = "JobID|User|Account|Partition|Submit|Start|End|ElapsedRaw|AllocTRES|State\n"
AFTER_THE_SAMPLES = "2026-12-25T10:45:10Z"
ENDED_IN_THE_SAMPLES = {
    "physics/alice": 20, "optics/bob": 156, "robots/dave": 8, "robots/alice": 16,
    "bio/carol": 29, "eng/erin": 2,
}  # fmt: skip


def line(job_id, start=START - 100, tres="cpu=1", partition="batch", owner="ada|physics"):
    times = f"{start}|{start}|{start + 10}|10"
    return f"{job_id}|{owner}|{partition}|{times}|{tres}|COMPLETED\n"


def load(daemon, text, options="", status=0):
    return daemon.fsctl(f"import history - {options}", input=text, status=status)


def usage(daemon):
    nodes = daemon.json("shares")["nodes"]
    used = [node for node in nodes if node["user"] and node["usage"] != "0"]
    return {f"{node['project']}/{node['user']}": int(node["usage"]) for node in used}


@pytest.fixture
def later(new_daemon):
    return new_daemon().start(clock=AFTER_THE_SAMPLES)


@pytest.mark.parametrize(
    "name",
    ["P-alloc", "P-steps", "P-duplicates-alloc", "P-duplicates-steps", "P-epoch-alloc",
     "fixed-alloc", "fixed-steps", "trailing-p-alloc", "trailing-p-steps", "P-ineligible-alloc"],
)  # fmt: skip
def test_slurms_own_output(later, name):
    expected = dict(ENDED_IN_THE_SAMPLES)
    if "duplicates" in name or "epoch" in name:
        expected["robots/dave"] += 16
    if "ineligible" in name:
        expected = {"bio/carol": 240}
    command = "import history --time-zone UTC", slurm_sample(f"sacct-{name}.txt")
    trial = later.json(*command, "--dry-run")
    assert usage(later) == {}
    assert later.json(*command) == trial | {"values_rebuilt": True, "import_id": "1"}
    assert usage(later) == expected and int(trial["usage"]) == sum(expected.values())
    before = later.json("shares")
    again = later.json(*command)
    assert (again["runs"], again["values_rebuilt"]) == ("0", False)
    assert later.json("shares") == before


@pytest.mark.parametrize("name", ["alloc", "steps", "P-alloc", "P-steps"])
def test_slurms_default_columns_are_refused(later, name):
    sample = slurm_sample(f"sacct-default-{name}.txt")
    error = later.fsctl("import history", sample, status=1).stderr
    assert "lacks the columns User, Start, End; run: SLURM_TIME_FORMAT=%s sacct -a" in error


def test_relative_ranks_users_as_sshare_does(later):
    """sshare counts what running jobs have used so far, so here they end."""
    later.fsctl("import tree", slurm_sample("sacctmgr-dump.cfg"))
    text = slurm_sample("sacct-P-duplicates-alloc.txt").read_text()
    text = text.replace("|Unknown|00:", "|2026-12-25T10:45:10|00:")
    text = text.replace("RUNNING", "COMPLETED").replace("SUSPENDED", "COMPLETED")
    load(later, text, "--time-zone UTC")
    lines = slurm_sample("sshare-a-l-P.txt").read_text().splitlines()[1:]
    rows = [row.strip().split("|") for row in lines]
    rows = sorted((row for row in rows if row[1] not in ("", "root")), key=lambda r: -float(r[7]))
    nodes = later.json("shares --policy relative")["nodes"]
    assert [[n["project"], n["user"]] for n in nodes if n["user"]] == [row[:2] for row in rows]


def test_a_refused_file_changes_nothing(site):
    site.fsctl("partition add far --cores 1 --cluster west")
    site.fsctl("partition add gpu --cores 8 --gpus 1 --gpu-weight 4")
    good = HEADER + line(1)
    fixed = "JobID User Account Start      End        NCPUS\n"
    fixed += "----- ---- ------- ---------- ---------- -----\n"
    fixed += f"1      ada physics {START - 9} {START}     1\n"
    many = HEADER + "".join(map(line, range(5001)))
    for text, cause in [
        (many + line(2, partition="far"), "line 5003: partition 'far' is of the cluster 'west'"),
        (HEADER + line("x", START + 10**6), "no run can be taken: line 2: it is dated"),
        (fixed.replace("physics", "physic+"), "Account 'physic+' is truncated; run: SLURM"),
        (line(1), "with --columns"),
        ("$ sacct -a\n" + good, "nor like the Standard Workload Format"),
        (fixed.splitlines()[2].replace("1 ", "1_2 ", 1), "run: SLURM_TIME_FORMAT"),
        ("Cluster|" + HEADER + "a|" + line(1) + "b|" + line(2), "--from-cluster"),
        ("1 0 0 9 1 -1 -1 1 9 -1 1 1 1 -1 -1 -1 -1 -1\n", "give --origin"),
        ("", "it is empty"),
    ]:
        assert cause in load(site, text, "--cluster default", status=1).stderr
    assert "bills for" in load(site, fixed, "--partition gpu", status=1).stderr
    assert usage(site) == {}


def test_partitions_classes_and_weights(site):
    site.fsctl("partition add long+gpu --cores 8 --gpus 4 --core-weight 1 --gpu-weight 10")
    site.fsctl("partition add old --cores 8")
    site.fsctl("partition remove old")
    site.fsctl("project remove biology --recursive")
    site.fsctl("class add gpu/high --charge-factor 2 --allow-users nobody")
    text = "QOS|" + HEADER + "high|" + line(1, tres="cpu=2,gres/gpu:a100=1", partition="gpu")
    text += "high|" + line(2, partition="old", owner="cy|biology")
    text += "low|" + line(3, tres="cpu=1.50K", partition="lon", owner="di|art")
    assert "Partition lon is new" in load(site, text).stdout
    site.stop()
    site.start()
    assert usage(site) == {"physics/ada": 240, "art/di": 15360}
    partitions = site.json("partition list")["partitions"]
    assert {partition["name"] for partition in partitions} == {"batch", "long+gpu", "lon"}
    site.fsctl("project add biology")
    site.fsctl("user add cy --project biology")
    assert usage(site)["biology/cy"] == 10


def test_a_repeated_run_is_known(site):
    site.fsctl("job submit 1 --project physics --user ada --cores 1 --time 60")
    site.fsctl("clock advance 5")
    site.fsctl("job start 1")
    site.fsctl("clock advance 10")
    site.fsctl("job finish 1")
    assert "known already" in load(site, HEADER + line(1, START + 5)).stdout
    requeued = line(2, START - 90).replace("COMPLETED", "REQUEUED")
    load(site, HEADER + line(1, START + 5) + requeued + line(2, START - 50) + requeued)
    assert usage(site) == {"physics/ada": 30}
    assert [job["id"] for job in site.json("history")["jobs"]].count("2") == 1


def test_a_dry_run_counts_a_repeated_run_once(site):
    """The last repeat is in another batch than the run that it repeats."""
    text = HEADER + line(0) + line("0.batch") + "".join(map(line, range(5001))) + line(7)
    text += line(7, START - 50)
    trial = json.loads(load(site, text, "--json --dry-run").stdout)
    assert (trial["runs"], trial["usage"]) == ("5002", "50020")
    assert [(s["count"], s["first_line"]) for s in trial["skipped"]] == [("1", "3"), ("2", "4")]
    assert json.loads(load(site, text, "--json").stdout) == trial | {"values_rebuilt": True, "import_id": "1"}


def test_a_job_shows_as_requeued_until_its_next_run(site):
    for job_id in 1, 2:
        load(site, HEADER + line(job_id, START - 90).replace("COMPLETED", "REQUEUED"))
    site.stop()
    site.start()
    assert site.fsctl("history --state requeued").stdout.count("requeued") == 2
    assert site.json("history --state lost")["jobs"] == []
    load(site, HEADER + line(1, START - 50))
    site.fsctl("job start 2")
    jobs = {job["id"]: (job["state"], len(job["runs"])) for job in site.json("history")["jobs"]}
    assert jobs == {"1": ("JOB_STATE_FINISHED", 2), "2": ("JOB_STATE_RUNNING", 2)}


def clusters_of_jobs(daemon):
    return sorted(job["cluster"] for job in daemon.json("history")["jobs"])


def test_jobs_go_to_the_cluster_that_the_file_names(daemon):
    text = "Cluster|" + HEADER + "east|" + line(1) + "west|" + line(1, partition="far")
    assert "no job of the cluster 'est'" in load(daemon, text, "--from-cluster est", 1).stderr
    load(daemon, text, "--from-cluster east")
    assert "give --cluster west" in load(daemon, text, "--from-cluster west", status=1).stderr
    load(daemon, text, "--from-cluster west --cluster west")
    load(daemon, "Cluster|" + HEADER + "west|" + line(2, partition="far"))
    assert clusters_of_jobs(daemon) == ["east", "west", "west"]


@pytest.mark.parametrize("options", ["", "--cluster lab", "--from-cluster LAB"])
def test_a_cluster_is_found_in_any_letter_case(daemon, options):
    daemon.fsctl("partition add batch --cluster LAB --cores 4")
    load(daemon, "Cluster|" + HEADER + "lab|" + line(1, partition="new"), options)
    assert clusters_of_jobs(daemon) == ["LAB"]


def test_a_correction_is_told_apart_from_what_was_added(site):
    added = load(site, HEADER + line(1, tres="cpu=1,billing=720")).stdout
    assert "Added 1 run of 2.00 core-hours" in added
    corrected = load(site, HEADER + line(1, tres="cpu=1,billing=180"), "--replace").stdout
    assert "Added 0 runs, 0 projects and 0 members\nCorrected 1 known run\n" in corrected
    assert "the usage went down by 1.50 core-hours" in corrected


def test_a_cluster_that_was_never_named_takes_any_jobs(site):
    load(site, "Cluster|" + HEADER + "east|" + line(1))
    assert clusters_of_jobs(site) == ["default"]


def test_a_run_that_was_missed_leaves_its_job_as_it_ended(site):
    first = f"1|ada|physics|batch|{START - 99}|{START - 90}|{START - 80}|10|cpu=1|REQUEUED\n"
    second = f"1|ada|physics|batch|{START - 99}|{START - 50}|{START - 40}|10|cpu=1|COMPLETED\n"
    load(site, HEADER + second + first)
    (job,) = site.json("history")["jobs"]
    assert (job["state"], int(job["end_time"])) == ("JOB_STATE_FINISHED", START - 40)
    assert usage(site) == {"physics/ada": 20}


def test_local_times_and_the_repeated_hour(new_daemon):
    daemon = new_daemon().start(clock="2026-11-01")
    text = "JobID|User|Account|Start|End|Elapsed|NCPUS\n"
    text += "1|a|p|2026-10-25T02:50:00|2026-10-25T02:10:00|00:20:00|1\n"
    text += "2|a|p|2026-10-25T02:30:00|2026-10-25T03:10:00|00:40:00|1\n"
    daemon.fsctl("import history -", input=text, env=os.environ | {"TZ": "Europe/Zurich"})
    midnight = 1_792_886_400
    ends = {job["id"]: int(job["end_time"]) - midnight for job in daemon.json("history")["jobs"]}
    assert ends == {"1": 70 * 60, "2": 130 * 60}
    assert "Added 0 runs" in load(daemon, text, "--time-zone Europe/Zurich").stdout
    assert usage(daemon) == {"p/a": 3600}
    gap = text.replace("10-25", "03-29")
    assert "the clocks skip" in load(daemon, gap, "--time-zone Europe/Zurich", status=1).stderr


def test_a_workload_log(daemon, tmp_path):
    log = f"; MaxProcs: 64\n; UnixStartTime: {START - 1000}\n"
    log += "1 0 5 90 2 -1 -1 2 60 -1 1 7 3 -1 -1 -1 -1 -1\n"
    log += "2 9 0 -1 2 -1 -1 2 60 -1 5 7 3 -1 -1 -1 -1 -1\n"
    path = tmp_path / "log.swf.gz"
    path.write_bytes(gzip.compress(log.encode()))
    assert "no run time" in daemon.fsctl("import history", path).stdout
    assert usage(daemon) == {"group3/user7": 180}
    assert daemon.json("partition list")["partitions"][0]["capacity"]["cores"] == "64"
    assert int(daemon.json("history")["jobs"][0]["end_time"]) == START - 905


def test_replay_and_compare_take_sacct_output(tmp_path):
    text = HEADER + line(7, tres="cpu=2") + line("7.batch") + line(8, START - 95, tres="cpu=3")
    out = tmp_path / "jobs.csv"
    for options, second_start in [([], START - 95), (["--cores", 4], START - 90)]:
        run_fsctl("replay", "-", "--jobs-out", out, *options, input=text)
        last = out.read_text().splitlines()[2:]
        assert last == [f"8,{START - 95},{second_start},{second_start + 10},3"]
    assert "fifo" in run_fsctl("compare", "-", input=text).stdout


@pytest.mark.parametrize("options", [[], ["--through-daemon"]])
def test_a_replay_charges_slurms_billing(options):
    costly = line(1, START - 100, "cpu=1,billing=50", owner="ada|physics")
    cheap = [line(number, START - 99, owner="bo|biology") for number in (2, 3)]
    text = HEADER + costly + "".join(cheap)
    replay = run_fsctl("--json", "replay", "-", "--cores", 1, *options, input=text)
    assert [project["usage"] for project in json.loads(replay.stdout)["projects"]] == [500, 20]


def test_jobs_of_the_root_account_are_billed(daemon):
    load(daemon, HEADER + line(1, owner="ada|root"))
    assert usage(daemon) == {"root/ada": 10}
