"""Tables fit a terminal and stay readable there, and are plain and whole in a pipe."""

import os
import re

import pytest

from client.tools.jobs import fill_queue, report, submission
from client.tools.terminal import on_terminal, table_cells, table_lines, width_of
from client.tools.traces import BACKFILL

LONG = "computational-fluid-dynamics-for-the-design-of-turbines"
WIDE = "理化学研究所情報基盤センター計算科学チーム"

# The columns that no width may take away.
ESSENTIAL = {
    "queue": {"ID", "USER", "ACTION", "START"},
    "plan --partition batch": {"ID", "USER", "ACTION", "START"},
    "shares": {"PROJECT/USER", "VALUE"},
    "history": {"ID", "USER", "STATE"},
    "job show running": {"RUN", "RAN", "CORE-HOURS"},
    "status": {"PARTITION", "CORES"},
    "settings": {"SETTING", "VALUE"},
    "class list": {"CLASS", "TIER"},
    "domain list": {"DOMAIN", "PARTITIONS"},
}


def shown(site, columns, line, **options):
    return on_terminal(columns, "--socket", site.socket, *line.split(), **options)


@pytest.fixture
def crowded(site):
    """A site with long and wide names, and something in every column."""
    fill_queue(site)
    site.fsctl(f"partition add {LONG} --cores 4096 --gpus 64 --memory 16T --nodes 32")
    site.fsctl(f"partition change {LONG} --available-cores 4000 --set order.policy=fifo")
    site.fsctl(f"project add {LONG} --parent physics")
    site.fsctl(f"user add {WIDE} --project {LONG}")
    site.fsctl(f"class add express --allow-projects {LONG} --allow-users {WIDE} --max-time 7d")
    job = submission("1234567_89", 0, 90_061, LONG, WIDE, partition=LONG, job_class="express")
    job["submit"] |= {"size": {"cores": 1024, "gpus": 8, "memory_mib": 4096}, "priority": 200}
    report(site, job)
    return site


@pytest.mark.parametrize("columns", [40, 60, 80])
def test_every_table_fits_and_keeps_what_matters(crowded, replayer, columns):
    for line, essential in ESSENTIAL.items():
        output = shown(crowded, columns, line)
        assert max(map(width_of, table_lines(output))) <= columns, output
        assert essential <= set(table_cells(output)[0]), output
    queue = shown(crowded, columns, "queue")
    assert "backfill  00:00:00<" in queue and "1234567_89" in queue and WIDE[:2] in queue
    assert "999,999,978,400" in shown(crowded, columns, "shares")
    replay = on_terminal(columns, *replayer.arguments(BACKFILL))
    assert max(map(width_of, table_lines(replay))) <= columns


def test_a_pipe_gets_all_of_it_whatever_the_environment_says(crowded):
    environment = os.environ | {"COLUMNS": "40", "LC_ALL": "C"}
    for line in ("queue", "shares", "history", "class list"):
        output = crowded.fsctl(line, env=environment).stdout
        assert LONG in output and WIDE in output
        assert output.replace(WIDE, "").isascii() and "\033" not in output
        assert table_cells(output)[0] == table_cells(shown(crowded, 500, line))[0]


def test_text_that_is_cut_says_so(crowded):
    project, user = re.findall(r"─(\S+)\+ ", shown(crowded, 60, "shares"))
    assert LONG.startswith(project) and WIDE.startswith(user)


def test_the_longest_id_leaves_room_for_the_action(site):
    report(site, submission("9" * 128))
    output = shown(site, 80, "queue")
    assert max(map(len, table_lines(output))) <= 80
    assert table_cells(output)[1][-2:] == ["start", "00:00:00"]


def test_a_deep_tree_fits(daemon):
    daemon.fsctl("project add level0")
    for level in range(1, 12):
        daemon.fsctl(f"project add level{level} --parent level{level - 1}")
    output = shown(daemon, 40, "shares")
    assert max(map(width_of, table_lines(output))) <= 40
    assert "level11" in output


def test_branches_are_drawn_as_the_terminal_can(site):
    assert "└─ada" in shown(site, 80, "shares")
    assert "`-ada" in shown(site, 80, "shares", locale="C")


def test_odd_names_stay_text_and_in_line(daemon):
    names = ["007", "1e5", "true", "%s%n", "a b", "back\\slash", "e\u0301te\u0301", "物理", "🙂"]
    for name in names:
        daemon.fsctl("project add", name)
    assert {node["project"] for node in daemon.json("shares")["nodes"]} == set(names)
    for output in (daemon.fsctl("shares").stdout, shown(daemon, 80, "shares", locale="C")):
        assert {row[0] for row in table_cells(output)[1:]} == set(names)
        assert len({width_of(line) for line in table_lines(output)}) == 1


def test_all_pages_of_a_long_table_have_the_same_columns(site):
    """The only wide id, and the only job of another partition, are on the second page."""
    site.fsctl("partition add gpu --cores 1 --gpus 1")
    last = submission("the-last-of-them", partition="gpu", size={"cores": 1, "gpus": 1})
    report(site, *(submission(job, partition="batch") for job in range(10_010)), last)
    titles, *rows = table_lines(site.fsctl("queue --all").stdout)
    assert len(rows) == 10_011
    assert {row.index("physics") for row in rows} == {titles.index("PROJECT")}
    assert rows[-1].index("gpu") == titles.index("PARTITION")
    assert rows[-1][titles.index("GPUS") :].startswith("   1")


def test_a_column_keeps_its_width_far_below_its_only_entry(site):
    report(site, submission("first", priority=200), *map(submission, range(2000)))
    titles, *rows = table_lines(site.fsctl("queue --all --no-forecast").stdout)
    assert "PRIORITY" in titles
    assert {row.index("waiting") for row in rows[100:]} == {titles.index("ACTION")}
