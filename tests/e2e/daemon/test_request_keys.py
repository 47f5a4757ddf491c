"""A write that is repeated under its key gets the first reply, and changes nothing."""

from support.rpc_site import query, submit

WRITES_KEPT = 10_000
HOUR = 3600


def test_a_repeat_gets_the_first_reply_even_after_a_kill(site):
    first = site.ReportEvents(key="k", events=[submit("a")])
    assert first.results[0].changed
    site.advance(1)
    assert site.ReportEvents(key="k", events=[submit("a")]) == first
    site.restart()
    assert site.ReportEvents(key="k", events=[submit("a")]) == first
    assert site.GetStatus().sequence == first.sequence + 1


def test_a_repeat_within_one_commit_is_applied_once(site):
    charge = {"key": "k", "project": "physics", "user": "ada", "amount": 5}
    site.socket.sendall(site.pack("AddUsage", **charge) + site.pack("AddUsage", **charge))
    site.unpack("AddUsage", site.receive())
    site.unpack("AddUsage", site.receive())
    assert site.account("physics") == (5, 5)


def test_a_refusal_is_repeated_too(site):
    request = {"key": "k", "name": "cy", "project": "optics"}
    first = site.exchange("AddUser", **request).error
    site.AddProject(name="optics")
    site.assert_refuses("AddUser", "not_found", first.message, **request)


def test_a_key_serves_one_request(site):
    site.AddClass(key="k", name="x")
    site.assert_refuses("AddClass", "invalid_argument", "another request", key="k", name="y")
    site.assert_refuses("AddDomain", "invalid_argument", "another request", key="k", name="x")
    assert [item.name for item in site.ListClasses().classes] == ["default", "x"]


def test_a_key_has_at_most_64_bytes(site):
    site.AddClass(key="k" * 64, name="x")
    site.assert_refuses("AddClass", "invalid_argument", "64 bytes", key="k" * 65, name="y")


def test_reads_ignore_keys(site):
    site.charge(5, key="k")
    assert site.account("physics", key="k") == (5, 5)


def write_idly(site, count):
    for _ in range(count // 500):
        site.socket.sendall(site.pack("SetClock", advance=0) * 500)
        for _ in range(500):
            site.unpack("SetClock", site.receive())


def test_keys_are_forgotten_only_after_an_hour_and_many_writes(site):
    site.charge(5, key="old")
    site.advance(HOUR)
    write_idly(site, WRITES_KEPT + 500)
    site.charge(5, key="old")
    site.charge(100, key="recent")
    assert site.account("physics") == (105, 105)

    site.advance(2 * HOUR)
    write_idly(site, 500)
    assert query(site.daemon, "SELECT key FROM request_keys") == [("recent",)]


def charge_under_keys(site, numbers):
    for first in range(0, len(numbers), 500):
        batch = numbers[first : first + 500]
        charge = {"project": "physics", "user": "ada", "amount": 1}
        site.socket.sendall(b"".join(site.pack("AddUsage", key=str(n), **charge) for n in batch))
        for _ in batch:
            site.unpack("AddUsage", site.receive())


def test_every_kept_key_is_found_among_many_while_older_ones_are_forgotten(site):
    old, kept = range(2000), range(2000, 2000 + WRITES_KEPT + 3000)
    charge_under_keys(site, old)
    site.advance(2 * HOUR)
    charge_under_keys(site, kept)
    assert query(site.daemon, "SELECT count(*) FROM request_keys") == [(len(kept),)]
    charge_under_keys(site, kept)
    site.restart()
    charge_under_keys(site, kept)
    assert site.account("physics") == (len(old) + len(kept),) * 2
