"""Traces as people save them, and ones that cannot be read."""

import gzip
import json

import pytest

from client.tools.traces import BACKFILL, BACKFILL_SCHEDULE, job_line, trace_text
from support.daemon import run_fsctl

CLEAN = BACKFILL.encode()

SAME_TRACE = {
    "gzip": gzip.compress(CLEAN),
    "gzip_in_two_members": gzip.compress(CLEAN[:70]) + gzip.compress(CLEAN[70:]),
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "cr": CLEAN.replace(b"\n", b"\r"),
    "byte_order_mark": BACKFILL.encode("utf-8-sig"),
    "no_last_line_end": CLEAN.rstrip(),
    "blank_lines": CLEAN.replace(b"\n", b"\n \t\n\n"),
    "tabs": CLEAN.replace(b" ", b"\t"),
    "padded": CLEAN.replace(b" ", b"   ").replace(b"\n", b"  \n  "),
    "decimals": CLEAN.replace(b" 100 ", b" 100.00 ").replace(b" 3600 ", b" 3.6e3 "),
    "comments_after_jobs": CLEAN.replace(b"-1\n", b"-1 ; checked\n"),
    "latin_1_comment": b"; Installation: Link\xf6ping\n" + CLEAN,
    "tight_header": CLEAN.replace(b"; MaxProcs: ", b";maxprocs:"),
    "prose_about_the_header": b"; Note: after the upgrade\n;   MaxProcs was doubled\n" + CLEAN,
}

GOOD_LINE = job_line(1, 0, 10, 1, 10)

WRONG_LINES = {
    "too_few_fields": ("1 0 0 10 1", "it has 5 fields"),
    "too_many_fields": (GOOD_LINE + " 1", "it has 19 fields"),
    "commas": (GOOD_LINE.replace(" ", ","), "separated by blanks"),
    "word": (job_line(1, 0, "NA", 1, 10), "field 4, 'NA'"),
    "not_a_number": (job_line(1, 0, "nan", 1, 10), "field 4, 'nan'"),
    "thousands": (job_line(1, 0, 10, 1, "3,600"), "field 9, '3,600'"),
    "huge": (job_line(1, 10**30, 10, 1, 10), "field 2"),
    "negative_time": (job_line(1, -1, 10, 1, 10), "submit time, -1"),
    "milliseconds": (job_line(1, 1_782_864_000_000, 10, 1, 10), "give seconds"),
    "endless": (job_line(1, 0, 10, 1, 10**12), "100 years"),
    "long": ("1 " * 40_000, "64 KiB"),
}

WRONG_FILES = {
    "empty": (b"", "it has no jobs"),
    "header_alone": (trace_text(), "it has no jobs"),
    "all_skipped": (trace_text((1, 0, 10, -1, 10)), "cores (field 5) outside 1 to 4"),
    "no_capacity": (GOOD_LINE, "give --cores"),
    "wrong_capacity": (trace_text(cores="many"), "line 2: MaxProcs"),
    "utf_16": (BACKFILL.encode("utf-16"), "save the file as UTF-8"),
    "gzip_cut_short": (gzip.compress(CLEAN)[:-20], "damaged or cut short"),
    "gzip_checksum": (gzip.compress(CLEAN)[:-8] + bytes(8), "damaged or cut short"),
}


@pytest.mark.parametrize("form", SAME_TRACE)
def test_the_form_of_the_file_does_not_matter(replayer, form):
    assert replayer.schedule(SAME_TRACE[form]) == BACKFILL_SCHEDULE


def test_a_trace_on_standard_input(nowhere):
    result = run_fsctl("--socket", nowhere, "--json", "replay", "-", input=BACKFILL)
    assert json.loads(result.stdout)["mean_wait"] == 45


def test_cores_stand_in_for_a_missing_header(replayer):
    assert replayer.schedule(GOOD_LINE, "--cores", 1) == [(1, 0, 0, 10, 1)]


@pytest.mark.parametrize("fault", WRONG_LINES)
def test_a_wrong_line_is_named(replayer, fault):
    line, complaint = WRONG_LINES[fault]
    result = replayer.run(BACKFILL + line + "\n", status=1)
    assert f"{replayer.trace}: line 7: " in result.stderr
    assert complaint in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_lines_are_counted_whatever_ends_them(replayer, line_end):
    trace = (BACKFILL + "\nwrong\n").replace("\n", line_end)
    assert "line 8: " in replayer.run(trace, status=1).stderr


@pytest.mark.parametrize("fault", WRONG_FILES)
def test_a_wrong_file_is_explained(replayer, fault):
    content, complaint = WRONG_FILES[fault]
    assert complaint in replayer.run(content, status=1).stderr


@pytest.mark.parametrize("name, cause", [("absent", "No such file"), (".", "Is a directory")])
def test_an_unreadable_file_is_explained(nowhere, tmp_path, name, cause):
    assert cause in run_fsctl("--socket", nowhere, "replay", tmp_path / name, status=1).stderr
