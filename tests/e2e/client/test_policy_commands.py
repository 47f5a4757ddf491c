"""Value curves, durations and relative share, as people type and read them."""

import math

import pytest

from client.tools.terminal import columns, facts, on_terminal

WORKED_JOBS = {
    "a": ("0:100,1000:0", "fixed:100"),
    "b": ("0:80,400:80,400:-20", "histogram:200=1,380=1"),
    "c": ("0:300,6000:0", "fixed:600"),
}


@pytest.fixture
def llv(site):
    site.fsctl("partition change batch --set order.policy=llv")
    return site


def submit(site, job_id, value="none", duration="none", owner="physics ada", status=0):
    project, user = owner.split()
    line = f"job submit {job_id} --project {project} --user {user} --cores 8 --time 1000"
    return site.fsctl(line, "--value", value, "--duration", duration, status=status)


def net_values(site):
    return [(job["id"], job["net_lost_value"]) for job in site.json("queue")["jobs"]]


@pytest.fixture
def worked(llv):
    for job_id, stakes in WORKED_JOBS.items():
        submit(llv, job_id, *stakes)
    return llv


def test_the_worked_example_under_both_horizons(worked):
    assert net_values(worked) == [("b", -56.5), ("a", 10.5), ("c", 150.25)]
    worked.fsctl("partition change batch --set llv.horizon=max")
    assert net_values(worked) == [("b", -56.5), ("a", -5), ("c", 145.5)]


def test_the_queue_shows_the_values_on_a_narrow_terminal(worked):
    output = on_terminal(80, "--socket", worked.socket, "queue")
    assert max(map(len, output.splitlines())) <= 80
    assert columns(output, "ID", "LOST", "GAINED", "NET") == [
        ("b", "43.5", "100", "-56.5"),
        ("a", "55", "44.5", "10.5"),
        ("c", "160", "9.75", "150.25"),
    ]


@pytest.mark.parametrize(
    "value",
    [
        "80*deadline:400 + 20*late-penalty:400",
        " 100 * Soft-Deadline : 6m40s , 00:06:40 ",
        "00:06:40:+8e+1, 400:-2e1",
    ],
)
def test_other_spellings_of_a_curve_give_the_same_values(worked, value):
    before = net_values(worked)
    worked.fsctl("job change b --value", value)
    assert net_values(worked) == before
    assert facts(worked.fsctl("job show b").stdout)["Value"] == value.lstrip()


def test_work_done_shortens_a_job_and_none_clears(worked):
    worked.fsctl("job change c --work-done 590")
    worked.fsctl("job change a --duration none --value none")
    queue = worked.json("queue")["jobs"]
    assert {job["id"]: int(job["expected_duration"]) for job in queue} == dict(a=1000, b=290, c=10)
    assert "Value" not in facts(worked.fsctl("job show a").stdout)


@pytest.mark.parametrize(
    "value, duration, phrase",
    [
        ("0:1,1h:2", "none", "the value: the curve rises from 1 to 2 at age 1h"),
        ("0:nan", "none", "'nan' is not a number"),
        ("0:inf,1:0", "none", "out of range"),
        ("-1*deadline:5", "none", "would make the curve rise"),
        ("none", "uniform:90,10", "the duration: the least time is above the most"),
        ("none", "histogram:5=0", "a weight above 0"),
        ("none", "gamma:1,2", "'gamma' is no distribution"),
    ],
)
def test_nonsense_is_refused_with_the_reason(llv, value, duration, phrase):
    assert phrase in submit(llv, 1, value, duration, status=1).stderr
    assert net_values(llv) == []


def test_extremes_give_finite_values(llv):
    values = ["1e15*0:1e15,1:-1e15", "1e-300*0:1e-20,5200w:0", "0:0", "deadline:0"]
    durations = ["lognormal:5200w,10", "lognormal:1,1e-6", "normal:0,5200w", "normal:5200w,1"]
    durations += ["exponential:1", "uniform:0,1", "histogram:0=1e15,900=5e-324", "fixed:0"]
    for job_id, duration in enumerate(durations):
        submit(llv, job_id, values[job_id % len(values)], duration)
    found = [net for _, net in net_values(llv)]
    assert len(found) == len(durations) and found == sorted(found)
    assert all(map(math.isfinite, found))


def test_a_class_caps_values_of_waiting_and_new_jobs(llv):
    submit(llv, "modest", "0:10,1h:0")
    submit(llv, "greedy", "0:1e9,2h:0")
    assert net_values(llv)[0][0] == "greedy"
    llv.fsctl("class change default --max-value 10")
    assert net_values(llv)[0][0] == "modest"
    assert "scaled down" in submit(llv, "greedier", "0:1e12,2h:0").stderr
    assert columns(llv.fsctl("class list").stdout, "MAX VALUE") == [("10",)]


def test_within_a_user_values_gain_nothing_on_others(site):
    site.fsctl("partition change batch --set order.within_user=llv")
    submit(site, "bo", owner="biology bo")
    submit(site, "idle")
    submit(site, "urgent", "0:1e9,1h:0")
    assert [job_id for job_id, _ in net_values(site)] == ["bo", "urgent", "idle"]


def test_shares_shows_target_actual_and_f(daemon):
    daemon.fsctl("partition add batch --cores 8 --set order.policy=relative")
    for name, shares, usage in (("a", 50, 25), ("b", 20, 40), ("c", 30, 35)):
        daemon.fsctl(f"project add {name} --shares {shares}")
        daemon.fsctl(f"user add u --project {name}")
        daemon.fsctl(f"usage add --project {name} --user u --core-hours {usage}")
    output = daemon.fsctl("shares").stdout
    assert columns(output, "PROJECT/USER", "RANK", "TARGET", "ACTUAL", "F")[::2] == [
        ("a", "1", "50.00%", "25.00%", "0.500000"),
        ("c", "2", "30.00%", "35.00%", "-0.142857"),
        ("b", "3", "20.00%", "40.00%", "-0.500000"),
    ]
    absolute = daemon.json("shares --policy absolute")["nodes"][::2]
    assert [node["factor"] for node in absolute] == pytest.approx([0.25, -0.05, -0.2])
    assert "does not rank" in daemon.fsctl("shares --policy llv", status=1).stderr


def test_small_values_keep_their_columns_on_a_narrow_terminal(llv):
    for job_id, duration in enumerate(["fixed:12", "fixed:500", "fixed:900"]):
        submit(llv, f"job-{job_id}", duration=duration)
    output = on_terminal(80, "--socket", llv.socket, "queue")
    assert columns(output, "LOST", "GAINED", "NET")[0] == ("3.97e-05", "0.00116", "-0.00112")
