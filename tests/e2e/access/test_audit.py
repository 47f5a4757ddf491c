"""The audit log."""

import json
from random import Random

from support.daemon import START
from support.network import grant
from support.random_commands import Commands
from support.rpc_api import word

CLUSTERS_OWN = {"ReportEvents", "BeginSync", "EndSync"}


def records(site, **filters):
    return [record for page in site.pages("ListAudit", **filters) for record in page.records]


def test_every_change_that_is_accepted_is_there_and_no_other(api, site):
    commands = Commands(Random(1))
    expected = [record.method for record in reversed(records(site))]
    for _ in range(1500):
        method, fields = commands.next_command()
        response = site.exchange(method, **fields)
        if not response.HasField("error"):
            commands.observe(method, fields, site.unpack(method, response))
            if method not in CLUSTERS_OWN and not fields.get("dry_run"):
                expected.append(method)
    site.restart(clock=commands.clock)
    assert len(set(expected)) > 20
    assert [record.method for record in reversed(records(site, page_size=77))] == expected


def test_a_record_says_who_how_from_where_and_what(site, callers, authority):
    grant(site, "coordinator", "cora", project="physics")
    site.advance(5)
    cora = callers.over_tls(certificate=authority.issue("cora"))
    request = {"name": "c'y\"", "project": "physics", "account": {"shares": "0"}}
    for _ in range(2):
        cora.AddUser(key="once", **request | {"account": {"shares": 0}})
    (record,) = records(site, author="cora")
    assert (record.time, record.address, record.method) == (START + 5, "127.0.0.1", "AddUser")
    assert (word(record, "proof"), json.loads(record.request)) == ("certificate", request)
    assert records(site, about="c'y\"") == records(site, since=START + 5, method="adduser") == [record]
    assert record not in records(site, until=START + 5)
    assert records(site, about="c") == []


def test_a_change_of_settings_is_there(site, configure):
    configure("access.privacy = true", "connections.total = 9")
    record = records(site)[0]
    assert (record.method, word(record, "proof")) == ("SettingsChange", "unspecified")
    assert json.loads(record.request) == {"settings": [{"key": "access.privacy", "value": "true"}]}


def test_imported_runs_are_counted_and_not_repeated(site):
    history = "JobID|User|Account|Start|End|AllocTRES\n9|a|b|1700000000|1700000060|cpu=1\n"
    site.daemon.fsctl("import history -", input=history)
    counts = [json.loads(record.request)["runs"] for record in records(site, method="ImportHistory")]
    assert sum(counts) == 1


def test_fsctl_shows_the_latest(site):
    lines = site.daemon.fsctl("audit --limit 1").stdout.splitlines()
    assert lines[1].split()[2:] == ["socket", "AddUser", '{"name":"bo","project":"biology"}']
    assert "earlier changes" in lines[-1]
