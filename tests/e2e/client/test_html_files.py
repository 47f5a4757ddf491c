"""Which files --html writes, and which it leaves alone."""

import os
import resource
import signal
from functools import partial

import pytest

from client.tools.traces import BACKFILL
from support.daemon import run_fsctl

OLD_PAGE = "<!DOCTYPE html><p>Last month's"

# Each would fail by itself, and say something else.
FAILING = [["replay", "absent.swf"], ["compare", "absent.swf"], ["compare"], ["statement", "physics"]]


@pytest.fixture
def fsctl(tmp_path):
    (tmp_path / "trace.swf").write_text(BACKFILL)
    return partial(run_fsctl, "--socket", "absent", cwd=tmp_path)


@pytest.mark.parametrize("command", FAILING, ids=" ".join)
def test_a_path_that_cannot_be_written_is_refused_before_the_run(fsctl, tmp_path, command):
    (tmp_path / "folder").mkdir()
    (tmp_path / "link").symlink_to("trace.swf")
    for path, cause in [
        ("absent/report.html", "No such file"), ("trace.swf/report.html", "Not a directory"),
        ("folder", "not a plain file"), ("link", "not a plain file"), ("absent/", "name of a file"),
        ("-", "name of a file"), ("x" * 250, "too long"), ("trace.swf", "not an HTML page"),
    ]:
        assert cause in fsctl(*command, "--html", path, status=1).stderr
    assert sorted(os.listdir(tmp_path)) == ["folder", "link", "trace.swf"]


def test_no_input_is_overwritten(fsctl, tmp_path):
    inputs = {"trial.conf": "[order]\npolicy = fifo\n", "awards.csv": "project,award\ngroup1,5\n",
              "trace.swf": BACKFILL}
    for name, text in inputs.items():
        (tmp_path / name).write_text(text)
    for name, text in inputs.items():
        result = fsctl("compare", "trace.swf", "--with", "trial.conf", "--site", "awards.csv",
                       "--html", f"./{name}", status=1)
        assert "not an HTML page" in result.stderr and (tmp_path / name).read_text() == text


def test_the_report_never_replaces_the_jobs_file(fsctl, tmp_path):
    command = ["replay", "trace.swf", "--jobs-out", "out", "--html"]
    assert "different files" in fsctl(*command, "out", status=1).stderr
    assert "not an HTML page" in fsctl(*command, "./out", status=1).stderr
    assert (tmp_path / "out").read_text().startswith("job_id,")


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


# The limit would also cut the files of a coverage build short.
FULL_DISK = {"preexec_fn": limit_file_size, "env": os.environ | {"GCOV_PREFIX": os.devnull}}


def test_a_failure_leaves_the_old_page_and_nothing_else(fsctl, tmp_path):
    (tmp_path / "old.html").write_text(OLD_PAGE)
    for path in ("old.html", "new.html"):
        for command, status in zip(FAILING, [1, 1, 3, 3]):
            fsctl(*command, "--html", path, status=status)
        result = fsctl("replay", "trace.swf", "--html", path, status=1, **FULL_DISK)
        assert f"cannot write {path}: File too large" in result.stderr
    assert (tmp_path / "old.html").read_text() == OLD_PAGE
    assert sorted(os.listdir(tmp_path)) == ["old.html", "trace.swf"]


def test_a_new_page_is_private_and_a_replaced_one_keeps_its_permissions(fsctl, tmp_path):
    for name, text in (("old.html", OLD_PAGE), ("empty.html", "")):
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o604)
    for name, mode in (("new.html", 0o600), ("old.html", 0o604), ("empty.html", 0o604)):
        fsctl("replay", "trace.swf", "--html", name, umask=0o022)
        assert (tmp_path / name).stat().st_mode & 0o777 == mode
        assert "<h1>Replay of trace.swf</h1>" in (tmp_path / name).read_text()
