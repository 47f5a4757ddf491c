"""Metrics, the example alerts, and health."""

import json
import re
import shutil
import subprocess

import pytest

from support.daemon import START, run_fsctl, wait_until
from support.network import add_token
from support.paths import SOURCE
from support.rpc_site import event, started, submit
from support.troubles import full_disk

ALERTS = SOURCE / "deploy/examples/prometheus-alerts.yml"
needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")


def promtool(*arguments, **options):
    result = subprocess.run(["promtool", *arguments], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr


def samples(site):
    pairs = (line.rsplit(" ", 1) for line in site.GetMetrics().lines if line[0] != "#")
    return {name.removeprefix("fairshared_"): float(value) for name, value in pairs}


def requests(method, code):
    return f'requests_total{{method="{method}",code="{code}"}}'


@needs_promtool
def test_any_named_caller_gets_metrics_that_promtool_passes(site, callers):
    site.report(*started("job-4711"))
    site.add_partition('o"dd\\é', 4, cluster="west")
    wire = callers.wire()
    assert wire.get("/metrics").status == 401
    answer = wire.get("/metrics", {"Authorization": f"Bearer {add_token(site, 'watcher')}"})
    assert answer.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    text = answer.body.decode()
    promtool("check", "metrics", input=text)
    promtool("check", "metrics", input=site.daemon.fsctl("metrics").stdout)
    assert r'partition="o\"dd\\é"' in text
    assert not re.search(r"physics|\bada\b|watcher|job-4711", text)


def test_the_metrics_count_what_happened(site, callers):
    before = samples(site)
    site.report(*started(1, cores=3), submit(2), submit(3), event("start", 1))
    site.error_of(event("finish", "absent"))
    site.GetPlan()
    site.assert_refuses("AddProject", "already_exists", name="physics")
    site.assert_refuses("Nonsense", "unimplemented", body=b"")
    assert callers.wire().get("/nothing").status == 404
    assert callers.over_tls("Bearer wrong").receive().HasField("error")

    after = samples(site)
    batch = 'cluster="default",partition="batch"'
    growth = {
        requests("ReportEvents", "ok"): 2,
        requests("GetPlan", "ok"): 1,
        requests("AddProject", "already_exists"): 1,
        requests("unknown", "unimplemented"): 1,
        'events_total{outcome="applied"}': 4,
        'events_total{outcome="unchanged"}': 1,
        'events_total{outcome="refused"}': 1,
        "commit_duration_seconds_count": 3,
        'plan_duration_seconds_bucket{le="+Inf"}': 1,
        'connections{transport="http"}': 1,
        "connections_refused_total": 1,
        "http_refusals_total": 1,
        f'jobs{{{batch},state="pending"}}': 2,
        f'jobs{{{batch},state="running"}}': 1,
        f'partition_cores{{{batch},measure="in_use"}}': 3,
    }
    assert {name: after[name] - before.get(name, 0) for name in growth} == growth
    assert after[f'partition_cores{{{batch},measure="capacity"}}'] == 8
    assert after['cluster_heard_time_seconds{cluster="default"}'] == START
    assert after["wal_bytes"] == (site.daemon.directory / "site.db-wal").stat().st_size
    assert after["database_bytes"] == site.daemon.database.stat().st_size
    assert after["process_resident_memory_bytes"] > 2**20
    seconds_left = after["certificate_expiry_time_seconds"] - after["process_start_time_seconds"]
    assert round(seconds_left / 86400) == 30


def test_the_metrics_show_a_rejected_config_and_an_overdue_closing(site, configure):
    names = "config_accepted", 'closing_overdue{domain="default"}'
    site.AddProject(name="geology", allocation=3600)
    assert [samples(site)[name] for name in names] == [1, 0]
    configure("order.policy = lottery")
    site.advance(35 * 86400)
    assert [samples(site)[name] for name in names] == [0, 1]


def test_a_full_disk_makes_the_daemon_unready_but_not_unhealthy(site, callers):
    def probe():
        stale = {"Authorization": "Bearer stale"}
        return [wire.get(path, stale)[::2] for path in ("/healthz", "/readyz")]

    wire = callers.wire()
    assert probe() == [(200, b"ok\n"), (200, b"ready\n")]
    assert wire.post("GetHealth").json() == {"ready": True, "problem": ""}
    assert site.daemon.fsctl("health").stdout == "Ready\n"
    with full_disk(site.daemon):
        site.assert_refuses("AddProject", "unavailable", name="geology")
        assert probe() == [(200, b"ok\n"), (503, b"not ready\n")]
        problem = "the database cannot be written"
        assert site.daemon.json("health", status=1) == {"ready": False, "problem": problem}
        now = samples(site)
        assert (now["writable"], now["commit_failures_total"]) == (0, 1)
        assert [now[requests("AddProject", code)] for code in ("unavailable", "ok")] == [1, 2]
    wait_until(lambda: wire.get("/readyz").status == 200)
    run_fsctl("--socket", site.daemon.directory / "absent", "health", status=3)


COMMITS = "fairshared_commit_duration_seconds_bucket"
HEARD = 'fairshared_cluster_heard_time_seconds{cluster="default"}'
# For each alert, the series of a sound daemon that must change for it to fire.
TROUBLES = {
    "FairsharedDoubtsClock": {"fairshared_clock_step_seconds": "-90000+0x30"},
    "FairsharedNoLeader": {"fairshared_group_leads": "0+0x30"},
    "FairsharedNoStandby": {"fairshared_group_standbys": "0+0x30"},
    "FairsharedCutOff": {"fairshared_group_has_quorum": "0+0x30"},
    "FairsharedStandbyLagging": {"fairshared_group_lag_writes": "20000+0x30"},
    "FairsharedMemberProblem": {"fairshared_group_has_problem": "1+0x30"},
    "FairsharedDown": {'up{job="fairshared"}': "0+0x30"},
    "FairsharedRefusesChanges": {"fairshared_writable": "0+0x30"},
    "FairsharedClusterSilent": {HEARD: f"{START - 3601}+0x30"},
    "FairsharedClosingOverdue": {'fairshared_closing_overdue{domain="default"}': "1+0x30"},
    "FairsharedConfigRejected": {"fairshared_config_accepted": "0+0x30"},
    "FairsharedCertificateExpiring": {"fairshared_certificate_expiry_time_seconds": "86400+0x30"},
    "FairsharedSlowCommits": {f'{COMMITS}{{le="{le}"}}': "1000+9x30" for le in (10, "+Inf")},
    "FairsharedEventsRefused": {'fairshared_events_total{outcome="refused"}': "0+10x30"},
    "FairsharedLogGrowing": {"fairshared_wal_bytes": f"{2**31}+0x30"},
}


@needs_promtool
def lines_of_both(site, group):
    of_leader = group.read("a", "GetMetrics").lines
    return [*site.GetMetrics().lines, *(line for line in of_leader if "fairshared_group" in line)]


def test_each_alert_fires_for_its_trouble_and_none_for_a_sound_daemon(site, group, tmp_path):
    assert set(re.findall(r"alert: (\w+)", ALERTS.read_text())) == set(TROUBLES)
    site.report(submit(1))
    scraped = [line.rsplit(" ", 1) for line in lines_of_both(site, group) if line[0] != "#"]
    used = set(re.findall(r"fairshared_\w+", ALERTS.read_text()))
    assert used <= {name.partition("{")[0] for name, _ in scraped}
    sound = {name: f"{value}+0x30" for name, value in scraped if name.partition("{")[0] in used}
    sound['up{job="fairshared"}'] = "1+0x30"

    def case(trouble, alerts):
        assert set(trouble) <= set(sound)
        series = [{"series": name, "values": values} for name, values in (sound | trouble).items()]
        firing = [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in alerts]
        query = 'count by (alertname) (ALERTS{alertstate="firing"})'
        check = {"expr": query, "eval_time": "25m", "exp_samples": firing}
        return {"interval": "1m", "input_series": series, "promql_expr_test": [check]}

    cases = [case({}, [])] + [case(trouble, [name]) for name, trouble in TROUBLES.items()]
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": cases}))
    promtool("check", "rules", ALERTS)
    promtool("test", "rules", tmp_path / "test.yml")


def test_the_manual_lists_every_metric(site, group):
    names = {line.split()[2] for line in lines_of_both(site, group) if line.startswith("# TYPE")}
    manual = (SOURCE / "docs/monitoring.md").read_text()
    assert [name for name in names if f"`{name.removeprefix('fairshared_')}`" not in manual] == []
