"""This build offers all that each release did, but for the breaks that the changelog names."""

import pytest

from promises.tools import abi, client_settings, commands, databases, membership, proto, records
from promises.tools import routes, settings
from promises.tools.changelog import assert_announced
from promises.tools.tour import Tour
from support.paths import FAIRSHARED, SOURCE


def assert_kept(release, name, offered):
    assert_announced(release, name, records.breaks(records.read(release / f"{name}.txt"), offered))


def test_the_api(release):
    assert_kept(release, "proto", proto.observe(SOURCE / "proto"))


@abi.needs_tools
def test_the_library(release, tmp_path):
    assert_kept(release, "library", abi.observe(tmp_path))


def test_the_commands_and_flags_of_fsctl(release):
    assert_kept(release, "fsctl", commands.observe_fsctl())


@pytest.mark.parametrize("program", [FAIRSHARED, commands.BRIDGE], ids=lambda path: path.name)
def test_the_commands_and_flags_of(release, program):
    if program == commands.BRIDGE and not program.exists():
        pytest.skip("the bridge is not built")
    assert_kept(release, program.name, commands.observe_getopt(program))


def test_the_settings(release, daemon, connect):
    words = settings.words_of(records.read(release / "settings.txt"))
    assert_kept(release, "settings", settings.observe(connect(daemon), words))


def test_the_settings_of_clients(release, daemon):
    keys = records.read(release / "client.txt")["client.conf"]
    assert_kept(release, "client", client_settings.observe(daemon, keys))


def test_its_scripts_still_run_and_get_their_json_and_csv(release, api, new_daemon):
    assert_kept(release, "output", Tour(api, new_daemon(), release).observe())


def test_the_routes_and_metrics(release, new_daemon, authority):
    answers = routes.ask_new_daemon(new_daemon(), authority)
    assert_kept(release, "http", routes.describe_all(answers))


def test_the_output_and_metrics_of_a_group(release, etcd, new_group):
    assert_kept(release, "group", membership.observe(new_group(etcd)))


def test_its_migrations_are_never_edited(release):
    released = records.read(release / "schema.txt")
    assert records.breaks(released, databases.observe_schema(SOURCE / "schema")) == []
