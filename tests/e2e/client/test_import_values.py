"""After an import, a daemon stands where one does that saw the jobs happen."""

from contextlib import closing
from random import Random

import pytest

from client.tools.jobs import report
from support.daemon import MAXIMUM, START
from support.rpc import Client

HEADER = "JobID|User|Account|Submit|Start|End|ElapsedRaw|TimelimitRaw|AllocCPUS\n"
OWNERS = [("optics", "ada"), ("optics", "bo"), ("physics", "cy"), ("art", "di")]
TREE = "project,parent,rate,user\nphysics,,7/3,\noptics,physics,11/7,\nart,,1/9,\n"
TREE += "".join(f"{project},,,{user}\n" for project, user in OWNERS)
END = 3000


def random_jobs(random):
    for number in range(25):
        start = random.randrange(1, 26) * 100
        yield {
            "id": str(number),
            "owner": random.choice(OWNERS),
            "start": start,
            "end": start + random.randrange(1, 5) * 100,
            "minutes": random.choice([2, 5, 30]),
            "cores": random.randint(1, 6),
        }


def start_events(job):
    project, user = job["owner"]
    details = {"project": project, "user": user, "size": {"cores": job["cores"]}}
    submit = details | {"time_limit": job["minutes"] * 60}
    return [{"id": job["id"], "submit": submit}, {"id": job["id"], "start": {}}]


def sacct_line(job):
    project, user = job["owner"]
    start, end = START + job["start"], START + job["end"]
    times = [start, start, end, end - start, job["minutes"]]
    fields = [job["id"], user, project, *times, job["cores"]]
    return "|".join(map(str, fields)) + "\n"


def live_through(daemon, jobs, deeds):
    """`deeds` are the operator's commands, by second."""
    daemon.fsctl("partition add batch --cores 1000")
    daemon.fsctl("import tree -", input=TREE)
    daemon.fsctl("allocation award art --core-hours 100")
    for time in sorted({*deeds, *(job[key] for job in jobs for key in ("start", "end")), END}):
        if time <= END:
            daemon.fsctl(f"clock set {START + time}")
            events = [{"id": job["id"], "finish": {}} for job in jobs if job["end"] == time]
            events += [e for job in jobs if job["start"] == time for e in start_events(job)]
            if events:
                report(daemon, *events)
            if time in deeds:
                daemon.fsctl(deeds[time])


def assert_alike(imported, witness):
    found, expected = (daemon.json("shares")["nodes"] for daemon in (imported, witness))
    assert any(int(node["value"]) < MAXIMUM for node in expected)
    for node in expected:
        for key in ("decayed_usage", "actual_share", "factor"):
            node[key] = pytest.approx(node[key])
    assert found == expected
    assert imported.json("balance") == witness.json("balance")


@pytest.mark.parametrize("seed", range(2))
def test_in_any_order_and_beside_what_the_daemon_saw(new_daemon, seed):
    random = Random(seed)
    jobs = list(random_jobs(random))
    seen = [
        {"id": "running", "start": 1100, "end": END + 1, "minutes": 40},
        {"id": "refunded", "start": 1600, "end": 2000, "minutes": 9},
    ]
    seen = [job | {"owner": OWNERS[0], "cores": 2} for job in seen]
    deeds = {
        1250: "reset --project optics",
        2150: "usage add --project physics --user cy --core-hours 0.5",
        2650: "usage refund --job refunded",
    }
    witness, imported = new_daemon().start(), new_daemon().start()
    live_through(witness, jobs + seen, deeds)
    live_through(imported, seen, deeds)
    random.shuffle(jobs)
    for part in (jobs[:15], jobs[10:]):
        imported.fsctl("import history -", input=HEADER + "".join(map(sacct_line, part)))
    assert_alike(imported, witness)
    for daemon in (imported, witness):
        daemon.stop()
        daemon.start(clock=START + END + 11)
    assert_alike(imported, witness)


def test_an_interrupted_import_is_mended_by_running_it_again(api, site):
    start = START - 60
    run = {"id": "1", "project": "physics", "user": "ada", "outcome": "OUTCOME_FINISHED"}
    run |= {"submit_time": start, "start_time": start, "end_time": START, "run_time": 60}
    with closing(Client(api, site.socket)) as client:
        client.ImportHistory(runs=[run | {"size": {"cores": 2}}])
    site.kill()
    site.start()

    def lacks():
        return sum(MAXIMUM - int(node["value"]) for node in site.json("shares")["nodes"])

    assert lacks() == 0
    text = HEADER + f"1|ada|physics|{start}|{start}|{START}|60|5|2\n"
    assert "Added 0 runs" in site.fsctl("import history -", input=text).stdout
    assert lacks() == 2 * 120
