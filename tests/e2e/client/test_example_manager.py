"""The example resource manager, running real commands."""

import signal
import subprocess

from client.tools.jobs import report, start, submission
from support.daemon import PATIENCE, wait_until
from support.paths import BUILD, SOURCE

MANAGER = BUILD / "bin" / "example-manager"


def manage(site, text, status=0, **options):
    options |= {"capture_output": True, "text": True, "timeout": PATIENCE}
    result = subprocess.run([MANAGER, site.socket], input=text, **options)
    assert "Sanitizer" not in result.stderr and result.returncode == status, result.stderr
    return result


def echoed(result):
    return [line for line in result.stdout.splitlines() if not line.startswith("start ")]


def states(site):
    return [job["state"] for job in site.json("history")["jobs"]]


def test_jobs_end_though_the_caller_ignores_its_children(site):
    def ignore_children():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    manage(site, "physics ada 1 60 true\n", preexec_fn=ignore_children)
    assert states(site) == ["JOB_STATE_FINISHED"]


def test_commands_run_in_the_order_of_the_plan(site):
    site.fsctl("usage add --project physics --user ada --core-hours 100")
    result = manage(
        site,
        "physics ada 8 60 echo first in\n"
        "biology bo 8 60 echo second in\n"
        "physics ada 8 60 echo third in\n"
        "biology bo 8 60 echo fourth in\n",
    )
    assert echoed(result) == ["second in", "fourth in", "first in", "third in"]
    assert states(site) == ["JOB_STATE_FINISHED"] * 4


def test_it_backfills_and_waits_for_cores_that_another_frees(site, tmp_path):
    report(site, submission("other", cores=6, limit=3600), start("other"))
    log = tmp_path / "log"
    jobs = tmp_path / "jobs"
    jobs.write_text(f"biology bo 8 60 echo wide >>{log}\nphysics ada 2 60 echo small >>{log}\n")
    with jobs.open() as text, subprocess.Popen([MANAGER, site.socket], stdin=text) as manager:
        try:
            wait_until(lambda: "JOB_STATE_FINISHED" in states(site))
            assert log.read_text() == "small\n"
            site.fsctl("job finish other")
            assert manager.wait(PATIENCE) == 0
        finally:
            manager.kill()
    assert log.read_text() == "small\nwide\n"


def test_commands_run_on_the_nodes_of_the_plan(two_nodes):
    result = manage(two_nodes, "physics ada 6 60 echo $NODES\nphysics ada 2 60 echo $NODES\n")
    assert sorted(echoed(result)) == ["a1,a2", "a2"] and " on a1,a2: echo" in result.stdout
    runs = [job["runs"][0] for job in two_nodes.json("history")["jobs"]]
    assert sorted(run["nodes"] for run in runs) == ["a2", "a[1-2]"]


def test_blank_lines_tabs_and_crlf_do_no_harm(site):
    result = manage(site, "\r\nphysics\tada 8 60 echo first\r\n\nphysics ada 8 60 echo last")
    assert echoed(result) == ["first", "last"]


def test_bad_lines_are_reported_and_strand_no_job(site):
    lines = [
        "physics ada 1 60 echo good",
        "physics ada 1 1h echo units",
        "physics ada 1",
        "physics ada 1 60 echo " + "too long " * 200,
        "physic ada 1 60 echo unknown",
    ]
    result = manage(site, "\n".join(lines), status=1)
    assert echoed(result) == ["good"]
    assert result.stderr.count("PROJECT USER CORES SECONDS COMMAND") == 3
    assert "did you mean 'physics'" in result.stderr
    assert states(site) == ["JOB_STATE_FINISHED"]


def test_it_compiles_with_the_public_header_alone(tmp_path):
    includes = [f"-I{SOURCE}/client/libfairshare/include", f"-I{BUILD}/generated"]
    source = SOURCE / "client/examples/manager.c"
    command = ["cc", "-Wall", "-Werror", *includes, "-c", source, "-o", tmp_path / "manager.o"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
