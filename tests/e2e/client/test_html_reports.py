"""The reports of --html, in Chromium."""

import json
import os
import random

import pytest

from client.tools.awards import start_first_quarter
from client.tools.reports import Report, percent, rough
from client.tools.terminal import facts
from client.tools.traces import trace_text
from support.browser import browser, chromium  # noqa: F401
from support.daemon import START, run_fsctl
from support.rpc_site import event, started, submit

AWKWARD = ["</script><img src=x>", "<!--<script>", "a'b\"c&amp;", "物理" + "W" * 50]


@pytest.fixture
def page(tmp_path):
    return tmp_path / "report.html"


def busy_trace(path):
    """Two months of 14 projects on 64 cores."""
    dice = random.Random(1)
    jobs = []
    for job in range(1, 901):
        run = dice.randrange(600, 40000)
        group = min(dice.randrange(1, 15), dice.randrange(1, 15))
        cores = dice.choice([1, 2, 4, 8, 16, 48])
        jobs.append((job, job * 6000 + dice.randrange(6000), run, cores, 2 * run, group, group))
    path.write_text(trace_text(*jobs, cores=64))
    return path


def both_outputs(*arguments, page):
    """The text and the JSON. Neither changes for --html, nor the page for --json."""
    text = run_fsctl(*arguments, "--html", page).stdout
    assert text == run_fsctl(*arguments).stdout
    written = page.read_bytes()
    result = json.loads(run_fsctl(*arguments, "--json", "--html", page).stdout)
    assert page.read_bytes() == written
    return text, result


def test_a_replay_has_the_figures_of_its_text_and_json(browser, tmp_path, page):
    trace = busy_trace(tmp_path / "busy.swf")
    (tmp_path / "awards.csv").write_text("project,award\ngroup1,30000\ngroup2,90000\n")
    (tmp_path / "values.csv").write_text("job_id,value\n1,0:100\n500,50*deadline:1m\n")
    options = [trace, "--site", tmp_path / "awards.csv", "--values", tmp_path / "values.csv",
               "--set", "order.max_wait=3d"]
    text, result = both_outputs("replay", *options, "--forecasts", "--sample", 20, page=page)
    report = Report(browser, page, "replay")

    assert report.title == "Replay of busy.swf" and str(tmp_path) not in page.read_text()
    assert report.tables["Settings; all others have their defaults"][1:] == [
        ["order.policy", "recovery"], ["order.max_wait", "3d"]]
    report.assert_has_rows_of(text)
    for label in ("Jobs", "Cores", "Span", "Utilisation", "Slowdown"):
        assert report.facts[label] == facts(text)[label]
    for label, key in [("Mean wait", "mean_wait"), ("Median wait", "median_wait"),
                       ("95% within", "wait_95th_percentile"), ("Longest wait", "longest_wait")]:
        assert report.facts[label] == rough(result[key])
    for key in ("delivered", "possible"):
        assert report.facts[f"Value {key}"] == f"{result['value'][key]:.2f}"
    waits = {row["project"]: [row["mean_wait"], row["wait_95th_percentile"]]
             for row in result["projects"][:10]}
    report.assert_bars("In the largest projects", waits, rough)
    errors = result["forecasts"]["all"]
    report.assert_bars("Median error of the expected start", {
        "Forecast": [errors["forecast"]["median_error"]],
        "By limits": [errors["by_limits"]["median_error"]]}, rough)
    group1, group2 = (f"{row['after'] / 3600:,.2f}" for row in result["months"][0]["projects"])
    assert report.readings("Balances", 2) == [
        ["2025-07-01", "90,000.00", "30,000.00"], ["2025-07-31", group2, group1]]

    [compared] = json.loads(run_fsctl("compare", *options, "--with=a:", "--json").stdout)["results"]
    assert report.facts["Misplaced share"] == percent(compared["misplaced_share"])
    assert report.tables["Share by project"][1:] == [
        [row["project"], *(percent(row[f"{key}_share"]) for key in ("target", "delivered", "entitled"))]
        for row in compared["projects"]]
    assert [row[1:] for row in report.tables["Waits by job size"][1:]] == [
        [str(row["jobs"]), rough(row["mean_wait"]), rough(row["wait_95th_percentile"])]
        for row in compared["sizes"]]


def test_the_load_is_the_mean_of_the_schedule_over_each_step(browser, replayer, page):
    schedule = replayer.schedule(trace_text(
        (1, 7, 1000, 3, 1000), (2, 22, 500, 4, 600), (3, 31, 303, 1, 800)), "--html", page)
    report = Report(browser, page, "replay-small")
    steps = [range(max(start, 7), min(start + 15, 1507)) for start in range(0, 1507, 15)]

    def means(level):
        return [f"{sum(level(t, *job[1:]) for t in step for job in schedule) / len(step):.2f}"
                for step in steps]

    cores = means(lambda t, _, start, end, cores: cores * (start <= t < end))
    waiting = means(lambda t, submitted, start, *_: submitted <= t < start)
    assert [row[1] for row in report.tables["Cores in use, step by step"][1:]] == cores
    assert [row[1] for row in report.tables["Jobs waiting, step by step"][1:]] == waiting
    assert report.readings("Jobs waiting", 3) == [
        ["7s", waiting[0]], ["15s", waiting[1]], ["30s", waiting[2]]]


def test_a_replay_in_which_nothing_happens_says_so(browser, replayer, tmp_path, page):
    (tmp_path / "awards.csv").write_text("project,award\ngroup1,10\n")
    run_fsctl("replay", "-", "--site", tmp_path / "awards.csv", "--forecasts", "--html", page,
              input=trace_text((1, 0, 1, 1, 1)))
    report = Report(browser, page, "replay-empty")
    assert report.title == "Replay of standard input"
    assert [chart["empty"] for chart in report.charts.values() if chart["empty"]] == [
        "No job ever waited.", "None of the jobs waited."]
    assert "No month was closed" in browser.find("main").text


def test_a_comparison_has_the_figures_of_its_text_and_json(browser, tmp_path, page):
    text, result = both_outputs("compare", busy_trace(tmp_path / "busy.swf"), "--all", page=page)
    report = Report(browser, page, "compare")
    report.assert_has_rows_of(text)
    results = result["results"]
    for title, key, as_text in [
        ("Mean wait", "mean_wait", rough), ("95% within", "wait_95th_percentile", rough),
        ("Longest wait", "longest_wait", rough), ("Slowdown", "slowdown", "{:.2f}".format),
        ("Utilisation", "utilisation", percent), ("Misplaced share", "misplaced_share", percent),
    ]:
        report.assert_bars(title, {one["name"]: [one[key]] for one in results}, as_text)
    waits = {row["project"]: [one["projects"][place]["mean_wait"] for one in results]
             for place, row in enumerate(results[0]["projects"][:10])}
    report.assert_bars("Mean wait in the largest projects", waits, rough)
    for one in results:
        shares = {row["project"]: [row["delivered_share"], row["entitled_share"]]
                  for row in one["projects"][:10]}
        report.assert_bars(f"Share of the largest projects: {one['name']}", shares, percent)
    assert report.charts["Jobs waiting"]["legend"] == [one["name"] for one in results]


def test_a_history_is_dated_and_its_schedules_share_their_steps(browser, daemon, connect, page):
    site = connect(daemon)
    site.populate(cores=8).report(*started(1, cores=8, limit=1000), submit(2, "biology/bo"), submit(3))
    site.advance(60)
    site.report(event("finish", 1))
    site.advance(2940)
    site.report(event("start", 2))
    site.advance(30)
    site.report(event("finish", 2))
    text = daemon.fsctl("compare --with now: --html", page).stdout
    report = Report(browser, page, "compare-history")
    report.assert_has_rows_of(text)
    assert (report.facts["From"], report.facts["Skipped: never started"]) == (facts(text)["From"], "1")
    assert report.tables["Cores in use, step by step"][4:8] == [
        ["2026-07-01T00:00:45Z", "8.00", "8.00"], ["2026-07-01T00:01:00Z", "0.00", "1.00"],
        ["2026-07-01T00:01:15Z", "0.00", "1.00"], ["2026-07-01T00:01:30Z", "0.00", "-"]]
    assert report.readings("Cores in use", 1) == [["2026-07-01 00:00"] + ["8.00"] * 3]


def test_awkward_names_of_files_projects_and_settings_stay_text(browser, tmp_path, page):
    trace = tmp_path / os.fsdecode(b"<!--caf\xe9\n.txt")
    lines = [f"{job}|ada|{name}|{START}|{START}|{START + 60 * job}|2"
             for job, name in enumerate(AWKWARD, 1)]
    trace.write_text("\n".join(["JobID|User|Account|Submit|Start|End|NCPUS", *lines, ""]))
    run_fsctl("compare", trace, "--cores", 2, *(f"--with={name}:" for name in AWKWARD), "--html", page)
    report = Report(browser, page, "compare-awkward")
    assert report.title == "Settings compared on <!--caf??.txt"
    assert report.charts["Jobs waiting"]["legend"] == AWKWARD
    assert report.tables["All jobs"][0][1:] == AWKWARD
    assert [row[0] for row in report.tables["Mean wait by project"][1:]] == AWKWARD[::-1]
    assert report.readings("Mean wait in the largest projects", 4)[3][0] == AWKWARD[0]


def test_a_statement_has_the_figures_of_its_text_and_json(browser, new_daemon, page):
    site = start_first_quarter(new_daemon())
    site.fsctl("jeopardy run")
    site.fsctl("allocation supplement fast --core-hours 7 --date 2026-12-01 --reason Later")
    site.fsctl("clock set 2026-10-20")
    site.fsctl("user add flo --project fast")
    site.fsctl("usage add --project fast --user flo --core-hours 45.5")
    text, result = both_outputs("--socket", site.socket, "statement", "fast", page=page)
    report = Report(browser, page, "statement")

    assert text.startswith(report.title + "\n")
    report.assert_has_rows_of(text)
    assert report.facts == {"Granted": "2,400.00", "Used": "945.50", "Rewards": "246.67",
                            "Balance": f"{int(result['balance']) / 3600:,.2f}"}
    record = [" ".join(row) for name in ("Entries", "Entries yet to take effect", "Done by hand")
              for row in report.tables[name][1:]]
    assert len(record) == 9 and all(line.strip() in " ".join(text.split()) for line in record)
    usage = {month["month"]: [int(month["usage"]) / 3600] for month in result["months"]}
    report.assert_bars("By month", usage, "{:,.2f}".format)
    report.assert_bars("By user", {"fay": [900], "flo": [45.5]}, "{:,.2f}".format)
    readings = report.readings("Balance", 8)
    assert readings[0] == ["2026-07-01", "2,400.00"]
    assert readings[1::2] == [
        [day, f"{int(month['closing_balance']) / 3600:,.2f}"] for day, month in
        zip(["2026-07-31", "2026-08-31", "2026-09-30", "2026-10-20"], result["months"])]
    assert site.fsctl("statement fast --csv --html", page).stdout.startswith("month,item,")


def test_a_statement_of_a_year_to_come_says_so(browser, site, page):
    site.fsctl("allocation award physics --core-hours 500 --year 2027")
    site.fsctl("statement physics --year 2027 --html", page)
    report = Report(browser, page, "statement-empty")
    assert list(report.tables) == ["Entries yet to take effect"]
    assert "The year has not begun." in browser.find("main").text


def test_a_crowded_statement_keeps_its_names_and_prints_every_row(browser, daemon, connect, page):
    site = connect(daemon)
    project, users = AWKWARD[0], AWKWARD[1:] + [f"user{number}" for number in range(11)]
    site.AddProject(name=project, allocation=24_000_000 * 3600)
    for user in users:
        site.AddUser(name=user, project=project)
    for month in range(12):
        for place, user in enumerate(users):
            if (place + month) % 4 == 0:
                site.AddUsage(project=project, user=user, amount=4_200_000_000 - place * 290_000_000,
                              reason=AWKWARD[month % 4])
        site.advance(30 * 86400)
    text = daemon.fsctl("statement", project, "--html", page).stdout
    report = Report(browser, page, "statement-crowded")
    assert text.startswith(report.title + "\n") and project in report.title
    report.assert_has_rows_of(text)
    assert len(report.charts["By user, the largest"]["bars"]) == 12
    assert report.tables["Done by hand"][1][1].endswith(AWKWARD[0])

    browser.run("addEventListener('beforeprint', () => {"
                "window.rows = document.querySelectorAll('.long-tables [open] tr').length })")
    browser.devtools("Page.printToPDF")
    folded = report.tables["Usage by user"] + report.tables["Done by hand"]
    assert browser.run("return window.rows") == len(folded)
    assert browser.find_all(".long-tables") == []
