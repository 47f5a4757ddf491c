"""Whose report the thread that reads history takes next."""

import itertools

import pytest

from support.rpc import assert_error
from support.rpc_site import event, query, submit
from support.troubles import make_closings_endless


@pytest.fixture
def free_the_thread(site, callers, configure):
    """The thread is in an endless read until this is called, which fills the log to end it."""
    configure("database.log_limit = 8M")
    curve = ",".join(f"{10**6 + second}:{10**6 - second}" for second in range(60))
    site.report(*(submit(number, value=curve) for number in range(200)))
    make_closings_endless(site.daemon)
    blocker = ask(callers, "first", "ListClosings")
    assert not blocker.has_input()

    def end_the_read():
        kinds = itertools.cycle(["hold", "release"])
        while not blocker.has_input(wait=0.01):
            kind = next(kinds)
            site.report(*(event(kind, number) for number in range(200)))
        assert_error(blocker.receive().error, "resource_exhausted", "database.log_limit")

    return end_the_read


def ask(callers, name, method):
    """Returns once the daemon has taken the request: guests are served in the order of one line."""
    client = callers.named(name)
    client.GetCaller()
    client.send(method)
    callers.named("witness").GetCaller()
    return client


def assert_answered(client):
    assert not client.receive().HasField("error")


def test_a_guests_first_report_goes_before_anothers_second(callers, free_the_thread):
    adas_first = ask(callers, "ada", "ListHistory")
    adas_endless_second = ask(callers, "ada", "ListClosings")
    bos_first = ask(callers, "bo", "ListHistory")
    assert not adas_first.has_input() and not bos_first.has_input()
    free_the_thread()
    assert_answered(adas_first)
    assert_answered(bos_first)
    assert not adas_endless_second.has_input()


def test_an_administrators_report_goes_before_those_of_guests(callers, as_admin, free_the_thread):
    endless = ask(callers, "ada", "ListClosings")
    administrator = ask(callers, "boss", "ListHistory")
    free_the_thread()
    assert_answered(administrator)
    assert not endless.has_input()


def test_the_report_of_a_caller_who_was_hung_up_on_is_not_begun(site, callers, free_the_thread):
    endless = ask(callers, "ada", "ListClosings")
    behind = ask(callers, "bo", "ListHistory")
    ((token_id,),) = query(site.daemon, "SELECT id FROM tokens WHERE name = 'ada'")
    site.RevokeToken(id=token_id)
    assert endless.receive() is None
    free_the_thread()
    assert_answered(behind)
