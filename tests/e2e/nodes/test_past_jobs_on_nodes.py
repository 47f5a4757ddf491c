"""Past jobs with nodes and named resources: importing them, and comparing settings on them."""

import os

import pytest

from support.daemon import START

HOUR = 3600
UNDATED = (
    "job_id,submit,run,limit,project,user,nodes,cores,memory,gpus,gpu_type\n"
    "1,0,3600,7200,ml,ada,1,2,1024,1,a100|t4\n"
    "2,600,7200,7200,physics,bo,1,4,1024,0,\n"
)


@pytest.fixture
def load(daemon, tmp_path):
    def run(text, *options, **run_options):
        (tmp_path / "jobs.csv").write_text(text)
        return daemon.fsctl("import history", tmp_path / "jobs.csv", *options, **run_options)

    return run


@pytest.fixture
def gpu_site(daemon):
    daemon.fsctl("partition add batch")
    daemon.fsctl("node add c[1-2] --partition batch --cores 4 --feature ib")
    daemon.fsctl("node add g1 --partition batch --cores 8 --resource gpu:a100=2,fpga=2")
    daemon.fsctl("cluster change --resource license:matlab=1")
    daemon.fsctl("project add physics")
    daemon.fsctl("user add ada --project physics")
    return daemon


def jobs_of(daemon):
    return {job["id"]: job for job in daemon.json("history")["jobs"]}


def times_of(daemon):
    """The submission, start and end of each job, from the daemon's first second."""
    return {
        name: tuple(
            int(time) - START for time in (job["submit_time"], job["runs"][0]["start_time"], job["end_time"])
        )
        for name, job in jobs_of(daemon).items()
    }


def named(size):
    return {item["name"]: int(item["amount"]) for item in size["named"]}


def test_a_table_without_dates_ends_now_and_is_billed_once(daemon, load):
    result = load(UNDATED)
    assert "Added 2 runs of 10.00 core-hours" in result.stdout
    assert "second 0 is taken as 2026-06-30T21:50:00Z" in result.stderr
    assert "2 runs had no start or wait" in result.stderr
    times = {"1": (-7800, -7800, -4200), "2": (-7200, -7200, 0)}
    assert times_of(daemon) == times
    daemon.fsctl("clock advance 3d")
    assert "Added 1 run of 1.00 core-hours" in load(UNDATED + "3,9000,3600,,ml,ada,,1\n").stdout
    assert times_of(daemon) == times | {"3": (1200, 1200, 4800)}


def test_an_origin_dates_the_table(daemon, load):
    assert "second 0" not in load(UNDATED, "--origin=2026-06-30T00:00:00Z").stderr
    assert times_of(daemon)["2"] == (-85800, -85800, -78600)


@pytest.mark.parametrize(
    "columns, cells",
    [
        ("submit,wait,run", f"{START - 3 * HOUR},1h,3600"),
        ("submit,start,end", "2026-06-30T21:00:00Z,2026-06-30 22:00:00Z,2026-07-01T01:00:00+02:00"),
        ("submit,end,run", "2026-06-30 23:00:00,2026-07-01 01:00:00,01:00:00"),
        ("start,wait,run", f"{START - 2 * HOUR},3600,3600"),
    ],
)
def test_times_come_in_any_form_and_from_any_columns(daemon, load, columns, cells):
    text = f"id,user,cores,{columns}\n17.pbs,ada,2,{cells}\n"
    assert load(text, "--time-zone=Europe/Zurich", env=os.environ | {"TZ": "UTC"}).stderr == ""
    assert times_of(daemon) == {"17.pbs": (-3 * HOUR, -2 * HOUR, -HOUR)}
    assert jobs_of(daemon)["17.pbs"]["project"] == "ada"


def test_bad_rows_are_skipped_and_named(daemon, load):
    result = load(UNDATED + "3,0,5,5,ml,ada,1,many\n,0,5,5,ml,ada,1,1\n5,0,0,5,ml,ada,1,1\n")
    assert "line 4: cores: 'many' is not a number" in result.stderr
    assert "it has no job id" in result.stdout and "no run time or no cores" in result.stdout
    assert sorted(jobs_of(daemon)) == ["1", "2"]


def test_a_table_that_is_longer_than_the_past_needs_an_origin(load):
    errors = load("submit,run,cores\n0,3000000000,1\n", status=1).stderr
    assert "give --origin" in errors


def test_a_table_says_where_its_jobs_ran(gpu_site, load):
    load("job_id,submit,run,project,user,cores,nodes,gpus,gpu_type\n1,0,3600,physics,ada,1,g1,1,a100\n")
    job = jobs_of(gpu_site)["1"]
    assert (job["runs"][0]["nodes"], named(job["size"])) == ("g1", {"gpu:a100": 1})
    assert int(job["usage"]) == 4 * HOUR


SACCT = (
    "JobID|User|Account|Start|End|AllocTRES|JobName|NodeList\n"
    f"1|ada|physics|{START - HOUR}|{START}|billing=3,cpu=2,gres/gpu=2,gres/gpu:a100=2,"
    "gres/fpga=2,gres/fpga:x=1,license/matlab@db=1,gres/odd!=1,gres/gpumem=5M,node=1|a|b|g1\n"
    f"2|ada|physics|{START - HOUR}|{START}|billing=8,cpu=8,node=2|c|c[1-2]\n"
    f"3|ada|physics|{START - HOUR}|{START}|billing=1,cpu=1,node=1|d|None assigned\n"
)


def test_sacct_gives_types_licences_and_nodes(gpu_site, load):
    load(SACCT)
    jobs = jobs_of(gpu_site)
    assert named(jobs["1"]["size"]) == {"fpga": 2, "gpu:a100": 2, "license:matlab": 1}
    assert [jobs[name]["runs"][0]["nodes"] for name in "123"] == ["g1", "c[1-2]", ""]


def test_they_change_no_bill_in_a_pool(site, load):
    assert "Added 3 runs of 12.00 core-hours" in load(SACCT).stdout


def test_a_history_is_compared_on_the_sites_own_nodes(gpu_site):
    def submit(name, options):
        gpu_site.fsctl(f"job submit {name} --project physics --user ada --time 1h {options}")

    def run(name, nodes):
        for line in (f"job start {name} --on {nodes}", "clock advance 1h", f"job finish {name}"):
            gpu_site.fsctl(line)

    # Only the second job has to wait. A pool of the same totals would start all at once.
    submit(1, "--cores 6 --nodes 1")
    submit(2, "--cores 4 --resource gpu:a100=1")
    submit(3, "--cores 1 --feature ib --exclusive --resource license:matlab")
    for name, nodes in ((1, "g1"), (2, "g1"), (3, "c1")):
        run(name, nodes)
    compared = gpu_site.json("compare --with fifo:order.policy=fifo")
    actual, fifo = compared["results"]
    assert compared["nodes"] == 3 and fifo["usage"] == actual["usage"] == (6 + 4 + 4) * HOUR
    assert (actual["mean_wait"], fifo["mean_wait"]) == (HOUR, HOUR / 3)

    # The first job has started by then, where it really did, and so still holds up the second.
    _, later = gpu_site.json(f"compare --since {START + 1} --with fifo:order.policy=fifo")["results"]
    assert (later["jobs"], later["longest_wait"]) == (2, HOUR)
