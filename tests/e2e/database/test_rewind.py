"""A way back for a database whose time is stuck in the future.

A manual clock is always believed, and so stands in for the wrong clock that a daemon has followed.
"""

import gzip
import shutil
import subprocess
from pathlib import Path

import pytest

from database.tools import read
from support.allocation_year import DAY, HOUR, add_project, enter, go_to_month, run_job, start_job
from support.daemon import PATIENCE, START
from support.rpc_site import Site, event, query, started
from support.shifted_clock import ShiftedClock

YEARS = 3 * 365 * DAY
RELEASED = Path(__file__).parents[1] / "promises/releases/0.1.0/site.db.gz"


def rewind(daemon, time, status=0, env=None):
    command = daemon.command("--rewind", clock=time)
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, env=env)
    assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr
    assert result.returncode == status, result.stderr
    return result.stdout + result.stderr


def come_back(site, time):
    site.close()
    site.daemon.stop()
    output = rewind(site.daemon, time)
    Site.__init__(site, site.api, site.daemon.start(clock=time))
    assert site.GetStatus().time == time
    assert list(site.VerifyDatabase().differences) == []
    return output


def begin_year(site):
    site.add_partition("batch", 1000)
    for name, hours in (("physics", 100_000), ("biology", 20_000)):
        add_project(site, name, hours)
    site.daemon.token_file("early")
    run_job(site, "past", "physics", 30, cores=2)
    go_to_month(site, 3, HOUR)
    site.RunJeopardy(force=True)
    start_job(site, "across", "physics", cores=500)
    start_job(site, "ends", "biology", cores=50)
    return site


def go_on(site):
    site.report(event("finish", "ends"))
    start_job(site, "begins", "biology", cores=100)
    site.AddUsage(project="physics", user="ada", amount=5 * HOUR)
    add_project(site, "chemistry", 5000)
    enter(site, "supplement", "chemistry", 700)
    site.daemon.token_file("late")
    run_job(site, "within", "physics", 2)


def readings(site):
    nodes = {name: (node.usage, node.decayed_usage) for name, node in site.nodes().items()}
    balances = [(item.project, item.allocation, item.usage) for item in site.ListBalances().balances]
    tokens = [(token.name, token.expiry_time) for token in site.ListTokens().tokens]
    days = query(site.daemon, "SELECT day, membership, usage FROM daily_usage")
    return nodes, balances, tokens, days, site.ListClosings(), list(site.history())


@pytest.mark.parametrize("closes", [False, True])
def test_all_is_as_if_the_clock_had_been_right(new_daemon, connect, closes):
    right, wrong = (begin_year(connect(new_daemon().start())) for _ in range(2))
    wrong.advance(YEARS)
    if closes:
        assert len(wrong.RunJeopardy(force=True).months) == 10
    for site in (right, wrong):
        go_on(site)
    assert wrong.account("biology")[1] > 50 * YEARS

    output = come_back(wrong, right.GetStatus().time)
    assert f"Closings undone: {10 * closes}" in output
    nodes, *rest = readings(wrong)
    right_nodes, *right_rest = readings(right)
    assert rest == right_rest
    for name, node in right.nodes().items():
        assert nodes[name] == pytest.approx(right_nodes[name])
        # The rates of awards are worked out anew, as after an import.
        assert wrong.nodes()[name].value == pytest.approx(node.value, abs=HOUR * 3, rel=0)

    for site in (right, wrong):
        site.advance(HOUR)
        site.report(event("finish", "across"), event("finish", "begins"))
        go_to_month(site, 5)
        site.RunJeopardy()
    assert readings(wrong)[1:4] == readings(right)[1:4]
    wrong.daemon.fsctl("verify")


def test_a_bill_stops_at_the_time_limit_and_is_refunded_only_once(site):
    for job in ("plain", "refunded"):
        site.report(*started(job, limit=100))
    site.advance(YEARS)
    site.report(event("finish", "plain"), event("finish", "refunded"))
    site.RefundUsage(id="refunded", amount=YEARS - 30, reason="the clock")
    come_back(site, START + 5 * DAY)
    assert site.account("physics") == (130, 130)


def test_an_import_corrects_the_estimated_times(site):
    site.report(*started("1", limit=6000))
    site.advance(YEARS)
    site.report(event("finish", "1"), *started("2", limit=6000), event("finish", "2"))
    come_back(site, START + HOUR)
    assert site.account("physics")[1] == HOUR
    rows = ["JobID|User|Account|Submit|Start|End|ElapsedRaw|TimelimitRaw|AllocCPUS"]
    for job, start, end in ((1, START, START + 50), (2, START + 100, START + 300)):
        rows.append(f"{job}|ada|physics|{start}|{start}|{end}|{end - start}|100|1")
    site.daemon.fsctl("import history -", input="\n".join(rows) + "\n")
    assert site.account("physics")[1] == 250
    site.daemon.fsctl("verify")


@pytest.mark.parametrize("length, has_ended", [(0, True), (10 * HOUR, True), (10 * HOUR, False)])
def test_a_run_that_the_rewind_puts_days_off_is_billed_once(site, length, has_ended):
    site.advance(YEARS)
    site.report(*started("1"))
    site.advance(length)
    if has_ended:
        site.report(event("finish", "1"))
    come_back(site, START + 10 * DAY)
    start = START + DAY
    rows = "JobID|User|Account|Submit|Start|End|AllocCPUS\n"
    rows += f"1|ada|physics|{start}|{start}|{start + 10 * HOUR}|1\n"
    site.daemon.fsctl("import history -", input=rows)
    assert site.account("physics")[1] == 10 * HOUR
    assert query(site.daemon, "SELECT start_time FROM runs") == [(start,)]
    site.daemon.fsctl("verify")


@pytest.mark.parametrize("slow_by", [YEARS, 15 * DAY])
def test_a_slow_clock_is_questioned(new_daemon, connect, tmp_path, slow_by):
    clock = ShiftedClock(tmp_path / "shifts")
    now = clock.now()
    site = connect(new_daemon().start(clock=now - 30 * DAY)).populate()
    for _ in range(6):
        site.advance(5 * DAY)
    site.daemon.stop()
    clock.step(-slow_by)
    assert "set the clock right" in rewind(site.daemon, None, status=1, env=clock.environment)
    site.daemon.start(clock=now + YEARS).fsctl("project add chemistry")
    site.daemon.stop()
    assert "Took" in rewind(site.daemon, None)
    assert "since the database was made" in rewind(site.daemon, now - YEARS)


def test_a_released_database_comes_back(new_daemon):
    daemon = new_daemon()
    with gzip.open(RELEASED) as packed, daemon.database.open("wb") as file:
        shutil.copyfileobj(packed, file)
    ((time,),) = read(daemon.database, "SELECT time FROM engine")
    balances = daemon.start(clock=time).json("balance")
    daemon.stop()
    daemon.start(clock=time + YEARS).fsctl("jeopardy run --force")
    daemon.stop()
    rewind(daemon, time)
    daemon.start(clock=time).fsctl("verify")
    amounts = [(item["allocation"], item["usage"]) for item in balances["balances"]]
    assert [(item["allocation"], item["usage"]) for item in daemon.json("balance")["balances"]] == amounts


def test_a_database_in_use_or_not_ahead_is_left_alone(site):
    assert "stop it first" in rewind(site.daemon, START - 1, status=1)
    site.daemon.stop()
    assert "not ahead of the clock" in rewind(site.daemon, START, status=1)
    assert not list(site.daemon.directory.glob("*.replaced-*"))
