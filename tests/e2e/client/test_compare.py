"""fsctl compare on trace files."""

import csv
import json
import os

import pytest

from client.tools.traces import BACKFILL, trace_text
from support.daemon import run_fsctl
from support.paths import TRACES

FIFO = ["--with", "first:order.policy=fifo"]
STRICT = ["--with", "strict:order.policy=fifo,backfill.enabled=false"]


@pytest.fixture
def compare(tmp_path):
    def run(trace, *options, **run_options):
        (tmp_path / "trace.swf").write_text(trace)
        arguments = ["--socket", "no-socket", "compare", "trace.swf", *options]
        return run_fsctl(*arguments, cwd=tmp_path, **run_options)

    return run


@pytest.fixture
def results(compare):
    def by_name(trace, *options):
        report = json.loads(compare(trace, "--json", *options).stdout)
        return {result["name"]: result for result in report["results"]}

    return by_name


def shares(result, kind):
    return {project["project"]: project[f"{kind}_share"] for project in result["projects"]}


def job(group, submit, run, cores):
    return (1, submit, run, cores, run, group, group)


def test_each_column_has_the_figures_of_a_replay(results, replayer):
    found = results(BACKFILL, *STRICT, *FIFO)
    assert list(found) == ["strict", "first"]
    assert [result["mean_wait"] for result in found.values()] == [77.5, 45]
    alone = replayer.summary(BACKFILL, "--set", "order.policy=fifo")
    for key in ("jobs", "wait_95th_percentile", "longest_wait", "slowdown", "utilisation"):
        assert found["first"][key] == alone[key]
    assert "value" not in found["first"]


def test_the_policies_are_compared_unless_told_otherwise(results, tmp_path):
    found = results(BACKFILL)
    assert list(found) == ["fifo", "recovery", "relative", "absolute"]
    assert all(result["settings"] == {"order.policy": name} for name, result in found.items())
    values = tmp_path / "values.csv"
    values.write_text("job_id,value\n1,deadline:1h\n")
    assert list(results(BACKFILL, f"--values={values}")) == [*found, "llv"]


def test_settings_come_from_lists_files_and_set(results, tmp_path):
    (tmp_path / "site.v2.conf").write_text("[order]\nmax_wait = 3d\n")
    found = results(
        BACKFILL,
        "--set=backfill.reservations=2",
        "--with=plain:",
        "--with=wait=1h:order.max_wait=01:00:00, backfill.reservations=all",
        "--with=named:site.v2.conf",
        f"--with={tmp_path}/site.v2.conf",
    )
    assert {name: result["settings"] for name, result in found.items()} == {
        "plain": {"backfill.reservations": "2"},
        "wait=1h": {"order.max_wait": "01:00:00", "backfill.reservations": "all"},
        "named": {"order.max_wait": "3d", "backfill.reservations": "2"},
        "site.v2": {"order.max_wait": "3d", "backfill.reservations": "2"},
    }


def test_a_value_may_have_commas_and_colons(results):
    found = results(BACKFILL, "--with=v:llv.default_value=0:1,7d:0,order.policy=llv")
    assert found["v"]["settings"] == {"llv.default_value": "0:1,7d:0", "order.policy": "llv"}


@pytest.mark.parametrize(
    "options, complaint",
    [
        ("--with a: --with a:order.policy=fifo", "the name 'a' is given twice"),
        ("--with a:order.polcy=fifo", "a: unknown setting 'order.polcy'"),
        ("--with a:order.max_wait=1d,2d", "a: order.max_wait: '1d,2d'"),
        ("--with a:order.policy=", "has no value"),
        ("--with order.policy=fifo", "the settings have no name"),
        ("--with :order.policy=fifo", "give a name"),
        ("--with missing.conf", "cannot read missing.conf"),
        ("--with a:trace.swf", "a: trace.swf: line 1"),
        ("--set order.policy=best", "unknown policy 'best'"),
        ("--since 2026-07-01", "are for the daemon's history"),
        ("--csv --json", "not both"),
        ("--site - --values -", "only one of"),
    ],
)
def test_wrong_usage_is_refused_before_the_trace_is_read(compare, options, complaint):
    assert complaint in compare("not a trace", *options.split(), status=2).stderr


def test_the_results_do_not_depend_on_the_number_of_cpus(compare):
    jobs = [job(1 + i % 5, 7 * i, 10 + i * 37 % 90, 1 + i % 4) for i in range(300)]
    options = [f"--with=wait{seconds}:order.max_wait={seconds}" for seconds in range(0, 5000, 1000)]
    one_cpu = {min(os.sched_getaffinity(0))}
    in_turn = compare(
        trace_text(*jobs), "--csv", *options, preexec_fn=lambda: os.sched_setaffinity(0, one_cpu)
    )
    assert in_turn.stdout == compare(trace_text(*jobs), "--csv", *options).stdout
    rows = csv.DictReader(in_turn.stdout.splitlines())
    assert len({row["mean_wait"] for row in rows if row["scope"] == "all"}) > 2


def test_a_replay_that_fails_is_named(compare, tmp_path):
    (tmp_path / "site.csv").write_text("project,award\ngroup1,0.01\n")
    trace = trace_text(*[job(1, 0, 1000, 4)] * 150)
    blocking = "--with=blocking:allocation.when_exhausted=block"
    result = compare(trace, "--site=site.csv", *FIFO, blocking, status=1)
    assert "blocking: " in result.stderr and "after 100 years" in result.stderr
    assert result.stdout == ""


# On 10 cores under fifo, groups 1 and 2 run 8 and 2 cores until 100, while groups 2 and 3 wait for
# 6 and 1. Nobody waits after that.
CONTENDED = trace_text(
    job(1, 0, 100, 8), job(2, 0, 100, 2), job(2, 0, 900, 6), job(3, 40, 10, 1), cores=10
)


def test_entitlement_is_max_min_fair_while_jobs_wait(results, tmp_path):
    """For 40 s groups 1 and 2 are due 2.5 and 7.5. For 60 s group 3 is due all that it asks for,
    which leaves them 2.25 and 6.75."""
    (tmp_path / "site.csv").write_text("project,shares\ngroup1,1\ngroup2,3\ngroup3,4\n")
    result = results(CONTENDED, "--site=site.csv", *FIFO)["first"]
    assert result["contended_time"] == 100
    assert shares(result, "target") == {"group1": 0.125, "group2": 0.375, "group3": 0.5}
    assert shares(result, "delivered") == {"group1": 0.8, "group2": 0.2, "group3": 0}
    assert shares(result, "entitled") == {"group1": 0.235, "group2": 0.705, "group3": 0.06}
    assert result["misplaced_share"] == 0.565


def test_entitlement_follows_the_tree(results, tmp_path):
    """Physics is due 5 throughout, and group 3 takes its 1 from group 2 alone."""
    (tmp_path / "site.csv").write_text(
        "project,parent,shares\ngroup1,,1\nphysics,,1\ngroup2,physics,1\ngroup3,physics,1\n"
    )
    result = results(CONTENDED, "--site=site.csv", *FIFO)["first"]
    assert shares(result, "target") == {"group1": 0.5, "group2": 0.25, "group3": 0.25}
    assert shares(result, "entitled") == {"group1": 0.5, "group2": 0.44, "group3": 0.06}


def test_a_project_without_shares_is_entitled_to_what_is_left(results, tmp_path):
    (tmp_path / "site.csv").write_text("project,shares\ngroup1,0\ngroup2,1\ngroup3,1\n")
    result = results(CONTENDED, "--site=site.csv", *FIFO)["first"]
    assert shares(result, "target")["group1"] == 0
    assert shares(result, "entitled") == {"group1": 0.14, "group2": 0.8, "group3": 0.06}


def test_usage_is_not_compared_with_the_awards_or_shares_of_a_file(results, tmp_path):
    trace = trace_text(job(1, 0, 3600, 1), job(2, 0, 3600, 3), job(3, 0, 3600, 4))

    def targets(site):
        (tmp_path / "site.csv").write_text(site)
        found = shares(results(trace, "--site=site.csv", *FIFO)["first"], "target")
        return [found[f"group{number}"] for number in (1, 2, 3)]

    # That is three of the four cores for a year.
    assert targets("project,award\ngroup2,26280\n") == [0.05, 0.75, 0.2]
    assert targets("project,shares\ngroup1,3\ngroup2,1\n") == [0.375, 0.125, 0.5]


def test_waits_are_given_by_size(results):
    small_jobs = [job(2, i, 10, 2 + i % 3) for i in range(20)]
    trace = trace_text(job(1, 0, 100, 100), *small_jobs, cores=100)
    keys = ("least_cores", "most_cores", "jobs", "mean_wait", "wait_95th_percentile")
    bands = [[band[key] for key in keys] for band in results(trace, *FIFO)["first"]["sizes"]]
    assert bands == [[2, 4, 20, 90.5, 99], [65, 100, 1, 0, 0]]


def test_csv_has_the_same_figures_and_keeps_names_as_text(compare, results):
    name = '=SUM(1,2) "é"'
    options = ["--with", f"{name}:order.policy=fifo"]
    result = results(CONTENDED, *options)[name]
    rows = list(csv.DictReader(compare(CONTENDED, "--csv", *options).stdout.splitlines()))
    assert [row["scope"] for row in rows] == ["all"] + ["size"] * 3 + ["project"] * 3
    assert all(row["name"] == f"'{name}" and None not in row.values() for row in rows)
    for row, figures in zip(rows, [result, *result["sizes"], *result["projects"]]):
        for key in row.keys() & figures.keys() - {"name", "project"}:
            assert float(row[key]) == figures[key], key


def test_the_tables_show_the_largest_projects(compare):
    trace = trace_text(*[job(group, 0, 100 * group, 4) for group in range(1, 13)])
    lines = [line.split() for line in compare(trace, *FIFO, "--with=100%s:").stdout.splitlines()]
    assert ["FIGURE", "first", "100%s"] in lines
    assert ["Longest", "wait", "1h50m", "1h50m"] in lines
    assert ["group12", "1", "1h50m", "1h50m"] in lines and ["group12", "1", "6.50", "6.50"] in lines
    assert "--all" in lines[-1] and not any("group2" in line for line in lines)
    assert "group2 " in compare(trace, *FIFO, "--all").stdout


def test_a_real_workload_gives_the_figures_of_its_replays():
    if TRACES is None:
        pytest.skip("FAIRSHARED_TRACES is not set")
    trace = TRACES / "KTH-SP2-1996-2.1-cln.swf.gz"
    report = json.loads(run_fsctl("--json", "compare", trace, *FIFO, "--with=plain:").stdout)
    assert [round(result["mean_wait"]) for result in report["results"]] == [6891, 7108]
    for result in report["results"]:
        assert sum(band["jobs"] for band in result["sizes"]) == 28_467
        for kind in ("target", "delivered", "entitled"):
            assert sum(shares(result, kind).values()) == pytest.approx(1)
