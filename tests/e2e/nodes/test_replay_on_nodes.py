"""Replays and comparisons of a table of jobs on a table of nodes."""

import csv
import gzip
import io
import json
import random

import pytest

from client.tools.traces import BACKFILL
from support.daemon import run_fsctl

BOTH_WAYS = pytest.mark.parametrize("way", [[], ["--through-daemon"]], ids=["in_process", "daemon"])

NODES = "node,cores,memory,gpus,gpu_type\nc[1-2],4,8192,0,\ng1,8,16384,2,a100\ng2,8,16384,1,t4\n"
HEADER = "job_id,submit,run,limit,project,user,nodes,cores,memory,gpus,gpu_type\n"
# Job 2 finds an idle a100 but no core beside it, for 90 s. Job 4 needs both small nodes.
JOBS = HEADER + (
    "1,0,100,100,ml,ada,1,8,1024,1,a100\n"
    "2,10,50,60,ml,ada,1,2,1024,1,a100\n"
    "3,20,30,60,ml,bo,1,8,2048,1,a100|t4\n"
    "4,30,170,200,physics,cy,2,8,16384,0,\n"
)
SCHEDULE = [("1", 0, "g1"), ("2", 100, "g1"), ("3", 20, "g2"), ("4", 30, "c[1-2]")]


class Tables:
    def __init__(self, directory):
        self.directory = directory
        self.out = directory / "out.csv"

    def write(self, name, content):
        path = self.directory / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run(self, *options, jobs=JOBS, nodes=NODES, command="replay", **run_options):
        machine = [] if nodes is None else ["--nodes", self.write("nodes.csv", nodes)]
        trace = self.write("jobs.csv", jobs)
        arguments = [command, trace, *machine, "--set=order.policy=fifo", *options]
        return run_fsctl("--socket", self.directory / "none", *arguments, **run_options)

    def summary(self, *options, **files):
        return json.loads(self.run("--json", *options, **files).stdout)

    def rows(self, *options, **files):
        self.run("--jobs-out", self.out, *options, **files)
        return list(csv.DictReader(self.out.read_text().splitlines()))

    def schedule(self, *options, **files):
        rows = self.rows(*options, **files)
        return [(row["job_id"], int(row["start"]), row.get("nodes")) for row in rows]


@pytest.fixture
def tables(tmp_path):
    return Tables(tmp_path)


def used(summary):
    return {item["resource"]: (item["capacity"], item["used"]) for item in summary["resources"]}


@BOTH_WAYS
def test_jobs_get_nodes_and_the_results_count_each_resource(tables, way):
    assert tables.schedule(*way) == SCHEDULE
    summary = tables.summary(*way)
    assert (summary["nodes"], summary["cores"], summary["span"]) == (4, 24, 200)
    assert used(summary) == {
        "cores": (24, 800 + 100 + 240 + 1360),
        "memory": (49152, 1024 * 150 + 2048 * 30 + 16384 * 170),
        "gpu": (3, 180),
        "gpu:a100": (2, 150),
        "gpu:t4": (1, 30),
    }
    # Job 2 is billed half of its node, for its GPU.
    assert summary["usage"] == 800 + 4 * 50 + 240 + 1360
    assert summary["stranded_gpu_seconds"] == 90
    assert summary["stranded_gpu_fraction"] == 90 / 600


def test_the_tables_and_the_report_show_them(tables):
    page = tables.directory / "report.html"
    lines = [line.split() for line in tables.run("--html", page).stdout.splitlines()]
    assert ["Nodes:", "4"] in lines and ["gpu:a100", "2", "0.8", "37.5%"] in lines
    assert "Stranded: 0.03 GPU-hours (15.0% of all)".split() in lines
    assert all(text in page.read_text() for text in ("gpu:a100", "37.5%", "0.03 GPU-hours"))


def test_a_comparison_measures_each_of_its_schedules(tables):
    options = ["--with=plain:", "--with=strict:backfill.enabled=false"]
    results = tables.summary(*options, command="compare")["results"]
    for result, backfill in zip(results, ("true", "false"), strict=True):
        alone = tables.summary(f"--set=backfill.enabled={backfill}")
        for key in ("resources", "stranded_gpu_seconds", "mean_wait", "usage"):
            assert result[key] == alone[key]
    assert results[0]["resources"] != results[1]["resources"]

    rows = list(csv.DictReader(io.StringIO(tables.run(*options, "--csv", command="compare").stdout)))
    plain = {row["resource"]: row for row in rows if (row["name"], row["scope"]) == ("plain", "resource")}
    assert (plain["gpu:t4"]["capacity"], plain["gpu:t4"]["utilisation"]) == ("1", "0.15")
    assert (rows[0]["scope"], rows[0]["stranded_gpu_seconds"]) == ("all", "90")

    page = tables.directory / "report.html"
    output = tables.run(*options, "--html", page, command="compare").stdout
    for text in (output, page.read_text()):
        assert "Stranded GPU-hours" in text and "37.5%" in text


def test_bills_follow_the_nodes_and_projects_keep_one_order(tables):
    # A GPU is worth 2 cores on the node that is taken first, and 32 on the other.
    nodes = "node,cores,gpus\nsmall,2,1\nlarge,32,1\n"
    jobs = "submit,run,project,cores,gpus,priority\n0,10,a,1,1,0\n0,10,b,1,1,255\n0,90,a,1,1,0\n"
    jobs += "5,90,b,1,1,0\n0,1,b,1,0,0\n"
    options = ["--with=fifo:", "--with=recovery:order.policy=recovery"]
    results = tables.summary(*options, command="compare", jobs=jobs, nodes=nodes)["results"]
    usage = [[(row["project"], row["usage"]) for row in result["projects"]] for result in results]
    assert usage[0] == [("b", 320 + 2880 + 1), ("a", 20 + 180)]
    assert [name for name, _ in usage[1]] == ["b", "a"] and usage[1] != usage[0]


@BOTH_WAYS
def test_every_optional_column_counts(tables, way):
    nodes = (
        "node,cores,features,weight,partitions,resources\n"
        'a[1-3],4,ib,5,"small,all",\n'
        "b1,4,,0,small all,\n"
        "f1,8,ib avx,9,all,fpga=2\n"
    )
    jobs = (
        "job_id,submit,run,cores,features,exclusive,partition,resources,nodelist,exclude,priority\n"
        "light,0,100,1,,,small,,,,\n"
        "whole,0,100,1,ib,yes,small,,,,\n"
        "listed,0,100,1,,,,,\"a[1,3],gone\",,\n"
        "avoids,0,100,1,,,all,,,b1 a3,\n"
        "fpga,0,100,2,avx|sse,,all,fpga=2 license:matlab,,,200\n"
        "licence,0,10,1,,,small,license:matlab,,,\n"
    )
    options = [*way, "--resource=license:matlab=1"]
    assert tables.schedule(*options, jobs=jobs, nodes=nodes) == [
        ("light", 0, "b1"),
        ("whole", 0, "a1"),
        ("listed", 0, "a3"),
        ("avoids", 0, "a2"),
        ("fpga", 0, "f1"),
        ("licence", 100, "b1"),
    ]
    summary = tables.summary(*options, jobs=jobs, nodes=nodes)
    assert used(summary) == {"cores": (24, 910), "fpga": (2, 200), "license:matlab": (1, 110)}
    assert "stranded_gpu_seconds" not in summary


def random_workload(seed):
    chance = random.Random(seed)
    nodes = {f"n{i}": (chance.choice([4, 8]), 16, chance.choice([1, 2, 4]), "ab"[i % 2]) for i in range(5)}
    jobs = [
        (chance.randrange(300), chance.randint(1, 60), chance.randint(1, 4), chance.randint(1, 12))
        + chance.choice([(0, ""), (1, ""), (1, "a"), (1, "b"), (2, ""), (1, "a|b")])
        for _ in range(120)
    ]
    return nodes, jobs


def stranded_at(second, nodes, runs):
    """By the definition. A run is (submit, start, end, node, cores, memory, gpus, types)."""
    total = 0
    for name, (*capacity, gpu_type) in nodes.items():
        held = [run[4:7] for run in runs if run[3] == name and run[1] <= second < run[2]]
        cores, memory, gpus = (whole - sum(run[i] for run in held) for i, whole in enumerate(capacity))
        waiting = [run for run in runs if run[0] <= second < run[1] and 0 < run[6] <= gpus]
        wanting = [run for run in waiting if not run[7] or gpu_type in run[7]]
        if wanting and not any(run[4] <= cores and run[5] <= memory for run in wanting):
            total += gpus
    return total


@pytest.mark.parametrize("seed", range(3))
def test_stranded_gpus_are_as_counted_second_by_second(tables, seed):
    nodes, jobs = random_workload(seed)
    files = {
        "nodes": "node,cores,memory,gpus,gpu_type\n"
        + "".join(f"{name},{','.join(map(str, node))}\n" for name, node in nodes.items()),
        "jobs": "nodes,submit,run,cores,memory,gpus,gpu_type\n"
        + "".join(f"1,{','.join(map(str, job))}\n" for job in jobs),
    }
    rows = tables.rows(**files)
    assert tables.rows("--through-daemon", **files) == rows
    runs = [
        (job[0], int(row["start"]), int(row["end"]), row["nodes"], *job[2:])
        for job, row in zip(jobs, rows, strict=True)
    ]
    expected = sum(stranded_at(second, nodes, runs) for second in range(max(run[2] for run in runs)))
    assert tables.summary(**files)["stranded_gpu_seconds"] == expected > 0


@BOTH_WAYS
def test_without_nodes_a_table_runs_on_a_pool(tables, way):
    starts = [start for _, start, _ in tables.schedule(*way, "--cores=16", nodes=None)]
    assert starts == [0, 10, 60, 90] and "nodes" not in tables.out.read_text()
    assert "resources" not in tables.summary(*way, "--cores=16", nodes=None)
    options = [*way, "--cores=32", "--resource=gpu=1,memory=64G", "--resource=nodes=8"]
    assert [start for _, start, _ in tables.schedule(*options, nodes=None)] == [0, 100, 150, 30]
    assert used(tables.summary(*options, nodes=None))["gpu"] == (1, 180)


def test_a_pool_without_cores_gets_the_most_in_use(tables):
    result = tables.run("--json", nodes=None)
    assert json.loads(result.stdout)["cores"] == 26 and "--cores or --nodes" in result.stderr


def test_other_traces_run_on_nodes_too(tables):
    nodes = "node,cores\nx[1-2],2\n"
    assert tables.schedule(jobs=BACKFILL, nodes=nodes)[:3] == [
        ("1", 0, "x[1-2]"),
        ("2", 100, "x[1-2]"),
        ("3", 20, "x2"),
    ]
    sacct = "JobID|User|Account|Start|End|AllocTRES\n7|ada|ml|1772359200|1772359900|"
    sacct += "cpu=1,gres/gpu=1,gres/gpu:t4=1,node=1\n"
    assert tables.schedule(jobs=sacct) == [("7", 1772359200, "g2")]


def test_a_very_wide_job_goes_through_the_daemon(tables):
    files = {"nodes": "node,cores\nc[1-20001],1\n", "jobs": "submit,run,cores\n0,9,20001\n0,9,1\n"}
    assert tables.schedule("--through-daemon", **files) == [("1", 0, "c[1-20001]"), ("2", 9, "c1")]


def test_a_schedule_can_be_replayed_again(tables):
    nodes = "node,cores\nx[1-3],1\nz,1\n"
    first = tables.schedule(jobs=BACKFILL, nodes=nodes)
    assert first[1] == ("2", 100, "x[1-3],z")
    assert tables.schedule(jobs=tables.out.read_text(), nodes=nodes)[:3] == first[:3]


@pytest.mark.parametrize(
    "columns, cells, reason",
    [
        ("cores,nodes", "9,1", "too large for the nodes"),
        ("cores,gpus,gpu_type", "1,1,h100", "it needs gpu:h100=1, and the machine has 0"),
        ("cores,features", "1,ib", "has all of its features"),
        ("cores,resources", "1,license:matlab", "--resource gives"),
        ("cores,partition", "1,long", "no node is in its partition, 'long'"),
    ],
)
def test_a_job_that_could_never_run_is_skipped_with_the_reason(tables, columns, cells, reason):
    nodes = "node,cores,gpus,gpu_type,partition\nc[1-2],8,1,t4,batch\n"
    result = tables.run("--json", jobs=f"submit,run,{columns}\n0,5,1\n0,5,{cells}\n", nodes=nodes)
    assert json.loads(result.stdout)["skipped_jobs"] == 1
    assert "line 3: " in result.stderr and reason in result.stderr


def test_both_files_may_be_gzipped_or_come_from_a_spreadsheet(tables):
    packed = {"jobs": gzip.compress(JOBS.encode()), "nodes": gzip.compress(NODES.encode())}
    assert tables.schedule(**packed) == SCHEDULE
    nodes = (
        "\ufeffOur machine;;\r\n\r\nHost;Rack;CPUs;Memory (GiB);GPU type;GPUs\r\n"
        "c1, c2;1;4;8;n/a;\r\ng1;2;8,0;16 GB;a100;2\r\ng2;2;8;16,0;t4;1\r\nTotal;;24\r\n"
    )
    jobs = (
        "Job ID\tSubmit\tRun time\tLimit\tNodes\tCores\tMemory\tGPUs\tGPU type\n"
        "1.0\t0\t00:01:40\t100\t1\t8\t1G\t1\ta100\n"
        "# a comment\n"
        "2\t10\t49.5\t1m\t1\t2\t1 024\t1\ta100\n"
        "3\t20\t30\tunlimited\t1\t8\t2048\t1\ta100 | t4\n"
        "4\t30\t170\t200\t2\t8\t1.6384E+04\t-\t\n"
    )
    assert tables.schedule(jobs=jobs, nodes=nodes) == SCHEDULE
    notes = tables.run(jobs=jobs, nodes=nodes).stderr
    assert "line 3: ignored the column 'Rack'" in notes and "ignored the row 'Total'" in notes


@pytest.mark.parametrize(
    "row, message",
    [
        ("c2,4", "node 'c2' is on line 2 already"),
        (",4", "it names no node"),
        ("d[3-1],4", "d[3-1]"),
        ("d[1,3],4", "put quotes around"),
        ("d[1-9999999999],4", "d[1-9999999999]"),
        ("d1,", "it has no cores"),
        ("d1,0", "at least one core"),
        ("d1,four", "cores: 'four' is not a number"),
        ("d1,2.5", "not a whole number"),
        ("d1,-4", "from 0 up"),
        ("d1,4,lots", "memory: "),
        ('d1,4,"1,024M"', "memory: "),
        ("d1,4,1,,t4", "'t4' has no count"),
        ("d1,4,1,2,a100|t4", "only a job may ask"),
        ("d1,4,1,2,t4,extra", "do not match the header"),
        ('d1,"4', "stray quote"),
    ],
)
def test_a_bad_node_is_named_with_its_line(tables, row, message):
    errors = tables.run(nodes=f"{NODES}{row}\n", status=1).stderr
    assert "nodes.csv: line 5: " in errors and message in errors


@pytest.mark.parametrize(
    "columns, cells, message",
    [
        ("submit,run", ",5", "no submit time"),
        ("submit,run", "0,soon", "run: "),
        ("submit,run", "01/02/2026,5", "submit: "),
        ("submit,run", "1772359200,5", "give dates in all rows"),
        ("submit,run", "1772359200000,5", "not milliseconds"),
        ("submit,run,start", "9,5,8", "starts before its submission"),
        ("submit,run,start,end", "0,,9,8", "ends before its start"),
        ("submit,run,exclusive", "0,5,maybe", "neither yes nor no"),
        ("submit,run,priority", "0,5,256", "over 255"),
        ("submit,run,nodelist", "0,5,c[1-", "nodelist: "),
        ("submit,run,resources", "0,5,fpga=x", "resources: "),
        ("submit,run,features", "0,5,a||b", "feature"),
        ("submit,run,project", "0,5,a\x1b[0m", "the project "),
        ("submit,run,user", "0,5," + "a" * 200, "user"),
    ],
)
def test_a_bad_job_is_named_with_its_line(tables, columns, cells, message):
    errors = tables.run(jobs=f"cores,{columns}\n1,0,5\n1,{cells}\n", status=1).stderr
    assert "jobs.csv: line 3: " in errors and message in errors and "(1 in all)" in errors


@pytest.mark.parametrize(
    "files, message",
    [
        ({"nodes": "node,memory\nc1,4\n"}, "no header was found"),
        ({"nodes": "node,cores\n"}, "no rows beneath the header"),
        ({"nodes": "node,cores,cpus\nc1,4,4\n"}, "mean the same"),
        ({"nodes": b"node,cores\nc\xe9,4\n"}, "not UTF-8"),
        ({"nodes": "node,cores\n" + "c1,x\n" * 50}, "(20 or more)"),
        ({"jobs": "submit,run,cores\n46095.4167,5,1\n"}, "a spreadsheet's number for a date"),
        ({"jobs": HEADER}, "no rows beneath the header"),
        ({"jobs": "job_id,submit,run\n1,0,5\n"}, "needs the column cores"),
        ({"jobs": "job_id,run,cores\n1,5,1\n"}, "needs the column submit"),
        ({"jobs": "job_id,submit,cores\n1,0,1\n"}, "needs the column run"),
        ({"jobs": "submit,run,cores\n0,0,1\n0,,1\n"}, "no job that ran"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(tables, files, message):
    assert message in tables.run(status=1, **files).stderr


def test_options_that_disagree_are_refused(tables):
    assert "those of the nodes" in tables.run("--cores=8", status=2).stderr
    assert "--resource: " in tables.run("--resource=a b", status=2).stderr
    assert "with --nodes" in tables.run("--resource=gpu:t4=2", nodes=None, status=2).stderr
    nodes = tables.directory / "nodes.csv"
    assert "table of nodes itself" in tables.run("--jobs-out", nodes, status=1).stderr
    assert "are for a trace" in run_fsctl("compare", "--nodes", nodes, status=2).stderr


def test_an_amount_with_a_unit_may_have_a_decimal_comma(tables):
    nodes = "node;cores;memory\nc1;4;2,5 GB\n"
    jobs = "submit;run;cores;memory\n0;10;1;1,5G\n"
    assert used(tables.summary(nodes=nodes, jobs=jobs))["memory"] == (2560, 15360)
