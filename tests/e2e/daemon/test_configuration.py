"""The command line, the config file and the log."""

import os
import re
import subprocess

import pytest

from support.daemon import PATIENCE, START, run_fsctl, wait_until
from support.rpc_site import ids, setting, submit


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "site.conf"
    path.write_text("[order]\npolicy = fifo\nmax_wait = 3d  # then first\n")
    return path


def test_set_goes_over_the_file_also_on_reload(new_daemon, connect, config):
    site = connect(new_daemon().start("--set", "order.max_wait=1h", "--config", config))
    for _ in range(2):
        assert (site.setting("order.policy"), site.setting("order.max_wait")) == ("fifo", "1h")
        site.reload()


def test_a_reload_reorders_the_queue(new_daemon, connect, config):
    site = connect(new_daemon().start("--config", config)).populate()
    site.charge(100)
    site.report(submit("early"), submit("deserving", "biology/bo"))
    assert ids(site.queue()) == ["early", "deserving"]
    config.write_text("")
    site.reload()
    assert ids(site.queue()) == ["deserving", "early"]


@pytest.mark.parametrize(
    "text, phrase",
    [("[order]\npolicy = recovery\nmax_wait = soon\n", "line 3"), (None, "No such file")],
)
def test_a_bad_reload_keeps_the_old_settings(new_daemon, connect, config, text, phrase):
    site = connect(new_daemon().start("--config", config))
    config.unlink()
    if text is not None:
        config.write_text(text)
    site.reload()
    assert site.setting("order.policy") == "fifo"
    (warning,) = site.GetStatus().warnings
    assert phrase in warning and warning in site.daemon.log()
    config.write_text("")
    site.reload()
    assert site.GetStatus().warnings == []


def test_a_start_resets_the_sites_settings_but_not_a_partitions(site, config):
    site.ChangePartition(edit={"settings": [setting("backfill.enabled", "false")]})
    site.restart("--config", config)
    site.restart()
    (partition,) = site.ListPartitions().partitions
    assert (partition.policy, partition.settings[0].value) == ("recovery", "false")


def test_check_config_prints_the_settings_and_touches_nothing(new_daemon, run, config):
    daemon = new_daemon()
    result = run(daemon, "--check-config", "--config", config, status=0)
    assert {"order.max_wait = 3d", "backfill.reservations = 1"} < set(result.stdout.splitlines())
    assert list(daemon.directory.iterdir()) == []


@pytest.mark.parametrize("mode", [["--check-config"], []])
def test_bad_settings_are_refused_before_anything_is_made(new_daemon, run, config, mode):
    daemon = new_daemon()
    config.write_text("[order]\npolcy = fifo\n")
    message = run(daemon, *mode, "--config", config, status=1).stderr
    assert f"{config}: line 2" in message and "'order.policy'" in message
    assert "KEY=VALUE" in run(daemon, *mode, "--set", "order.policy", status=1).stderr
    assert list(daemon.directory.iterdir()) == []


@pytest.mark.parametrize(
    "options, phrase",
    [
        (["--confg=x"], "'--config'"),
        (["-x"], "unknown option"),
        (["serve"], "unexpected argument 'serve'"),
        (["--config"], "needs a value"),
        (["--manual-clock", "noon"], "'noon'"),
    ],
)
def test_wrong_usage_exits_with_2(new_daemon, run, options, phrase):
    assert phrase in run(new_daemon(), *options, status=2).stderr


def test_help_lists_every_setting(empty, run):
    text = run(empty.daemon, "--help", status=0).stdout
    for item in empty.ListSettings().settings:
        assert f"{item.key}={item.default_value}\n" in text
    assert empty.GetStatus().version in run(empty.daemon, "--version", status=0).stdout


def test_a_manual_clock_takes_iso_8601(new_daemon, connect):
    assert connect(new_daemon().start(clock="2026-07-01T00:00:05Z")).GetStatus().time == START + 5


def test_lines_for_the_journal_have_a_priority_and_no_time(new_daemon, connect, config):
    daemon = new_daemon()
    daemon.log_path.touch()
    stream = daemon.log_path.stat()
    environment = os.environ | {"JOURNAL_STREAM": f"{stream.st_dev}:{stream.st_ino}"}
    site = connect(daemon.start("--config", config, env=environment))
    config.write_text("nonsense\n")
    site.reload()
    *_, ready, rejected = daemon.log().splitlines()
    assert ready.startswith("<6>fairshared ") and rejected.startswith("<3>the new settings")


def test_other_lines_have_a_time(new_daemon):
    daemon = new_daemon().start(env=os.environ | {"JOURNAL_STREAM": "1:1"})
    assert re.match(r"\d{4}-\d\d-\d\d.\d\d:\d\d:\d\d\S* fairshared ", daemon.log())


def test_the_daemon_outlives_the_reader_of_its_log(new_daemon):
    daemon = new_daemon()
    daemon.process = subprocess.Popen(daemon.command(), stderr=subprocess.PIPE)
    wait_until(lambda: b"is ready" in daemon.process.stderr.readline())
    daemon.process.stderr.close()
    daemon.process.terminate()
    assert daemon.process.wait(PATIENCE) == 0


def test_long_lines_are_read_whole_by_the_daemon_and_its_clients(new_daemon, config, tmp_path):
    url = "https://status.example.org/" + "a/" * 300
    config.write_text(f"[page]\nurl = {url}  # the proxy's\n")
    daemon = new_daemon().start("--config", config)
    absent = ",".join(f"{daemon.directory}/{name * 60}" for name in "abcde")
    client_config = tmp_path / "client.conf"
    client_config.write_text(f"address = {absent},{daemon.socket}\n")
    environment = os.environ | {"FAIRSHARED_CLIENT_CONFIG": str(client_config)}
    assert url in run_fsctl("--json", "settings", env=environment).stdout


def test_a_hosts_setting_is_refused_for_a_domain_and_a_partition(site):
    edits = [{"key": "TLS.key", "value": "/etc/daemon.key"}]
    requests = [
        ("AddDomain", {"name": "other", "settings": edits}),
        ("ChangeDomain", {"name": "default", "settings": edits}),
        ("AddPartition", {"name": "other", "edit": {"settings": edits}}),
        ("ChangePartition", {"name": "batch", "edit": {"settings": edits}}),
    ]
    for method, fields in requests:
        message = site.exchange(method, **fields).error.message
        assert message == "tls.key cannot be set here; set it for the daemon, in the config file"
