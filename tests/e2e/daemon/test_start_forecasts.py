"""When the daemon makes start forecasts, and when it shares them."""

from support.daemon import START, wait_until
from support.rpc_site import event, ids, started, submit

HOUR = 3600
LONG_QUEUE = 501
HUGE_QUEUE = 150_001


def expected_starts(site):
    return {job.id: job.forecast.expected_time - START for job in site.queue(with_forecast=True)}


def forecast_time(site):
    return site.ListQueue(with_forecast=True, limit=1).forecast_time - START


def test_a_short_queue_gets_a_fresh_one_after_each_change(site):
    site.report(*started("runs", cores=8, limit=HOUR), submit("mine", cores=8, limit=HOUR))
    assert expected_starts(site) == {"mine": HOUR}
    site.report(submit("theirs", "biology/bo", 8, 2 * HOUR))
    assert expected_starts(site) == {"theirs": HOUR, "mine": 3 * HOUR}
    assert not any(job.HasField("forecast") for job in site.queue())


def test_a_job_that_cannot_start_has_no_time(site):
    site.report(submit("huge", cores=9), submit("held", held=True), submit("fits"))
    huge, held, fits = (site.queue(id=it, with_forecast=True)[0] for it in ("huge", "held", "fits"))
    assert (huge.forecast.expected_time, huge.forecast.horizon) == (0, 0)
    assert not held.HasField("forecast")
    assert fits.forecast.early_time == fits.forecast.late_time == START


def test_a_long_queue_shares_one_and_says_how_old_it_is(site):
    site.report(*started("runs", cores=8, limit=HOUR), *map(submit, range(LONG_QUEUE)))
    site.advance(1)
    assert forecast_time(site) == 1
    site.advance(20)
    assert forecast_time(site) == 1
    assert "This forecast is 20s old" in " ".join(site.GetExplanation(id="7").explanation.sentences)

    site.advance(20)
    assert forecast_time(site) == 1
    wait_until(lambda: forecast_time(site) == 41)
    site.advance(301)
    assert forecast_time(site) == 342


def test_explain_waits_for_one_that_knows_the_job(site):
    site.report(*started("runs", cores=8, limit=HOUR), *map(submit, range(LONG_QUEUE)))
    site.advance(1)
    forecast_time(site)
    site.advance(1)
    site.report(submit("new", "biology/bo"))
    assert not site.queue(id="new", with_forecast=True)[0].HasField("forecast")
    forecast = site.GetExplanation(id="new").explanation.job.forecast
    assert (forecast.time, forecast.expected_time) == (START + 2, START + HOUR)


def test_a_shared_one_gives_way_to_the_plan(site):
    site.report(*started("runs", cores=8, limit=HOUR), *map(submit, range(LONG_QUEUE)))
    forecast_time(site)
    site.report(event("finish", "runs"))
    assert expected_starts(site)["0"] == 0


def test_a_shared_one_does_not_promise_a_start_that_the_plan_has_withdrawn(site):
    site.report(*map(submit, range(LONG_QUEUE)))
    site.advance(1)
    assert expected_starts(site)["0"] == 1
    site.report(*started("runs", "biology/bo", cores=8, limit=HOUR))
    reserved, waiting = (site.queue(id=job, with_forecast=True)[0] for job in ("0", "1"))
    assert reserved.forecast.expected_time == reserved.start_time == START + 1 + HOUR
    assert not waiting.HasField("forecast")


def test_a_shared_one_gives_way_to_a_later_block(site):
    site.report(*started("runs", cores=8, limit=HOUR), *map(submit, range(LONG_QUEUE)))
    site.advance(1)
    assert expected_starts(site)["0"] < 2 * HOUR
    site.report(event("change", 0, {"not_before": START + 9 * HOUR}))
    assert expected_starts(site)["0"] == 9 * HOUR
    site.SetLimits(scope={"user": "ada"}, suspended=True)
    assert "expected" not in " ".join(site.GetExplanation(id="1").explanation.sentences)


def test_none_is_made_for_a_caller_who_has_no_use_for_it(site):
    site.report(*started("runs", cores=8, limit=HOUR), *map(submit, range(LONG_QUEUE)))
    site.report(submit("held", held=True))
    site.GetOverview(user="bo")
    site.GetExplanation(id="held")
    site.advance(1)
    assert forecast_time(site) == 1


def test_callers_are_answered_while_the_queue_keeps_changing(site, connect):
    site.report(*started("runs", cores=8, limit=HOUR), submit("mine"))
    askers = [connect(site.daemon) for _ in range(12)]
    for asker in askers:
        asker.send("GetExplanation", id="mine")
    for number in range(100_000):
        if all(asker.has_input() for asker in askers):
            break
        site.report(event("change", "mine", {"priority": number % 256}))
    assert all(asker.has_input() for asker in askers)
    for asker in askers:
        found = asker.unpack("GetExplanation", asker.receive()).explanation
        assert found.job.forecast.expected_time == START + HOUR


def test_what_was_learned_gives_the_same_forecasts_after_a_restart(site):
    """Bo sends a job to the second partition every six hours, and those go before Ada's."""
    site.AddPartition(name="gpu", edit={"capacity": {"cores": 8, "gpus": 1}})
    site.AddClass(name="urgent", edit={"tier": 1})
    on_gpu = {"partition": "gpu", "limit": 5 * HOUR}

    def gpu_job(job_id, owner, **more):
        job = submit(job_id, owner, **on_gpu, **more)
        job["submit"]["size"]["gpus"] = 1
        return job

    for number in range(20):
        site.report(gpu_job(number, "biology/bo", job_class="urgent"), event("start", number))
        site.advance(HOUR + 600 * number)
        site.report(event("finish", number))
        site.advance(5 * HOUR - 600 * number)
    site.report(*(gpu_job(f"a{n}", "physics/ada", duration="fixed:5h") for n in range(9)))

    def forecasts():
        return [job.forecast for job in site.queue(partition="gpu", with_forecast=True)]

    before = forecasts()
    now = START + 120 * HOUR
    assert before[-1].expected_time > now + 45 * HOUR
    site.restart(clock=now)
    assert forecasts() == before


def test_a_child_can_be_forked_as_soon_as_the_daemon_serves(site):
    site.report(submit("a"))
    for _ in range(50):
        site.restart()
        assert site.ListQueue(with_forecast=True).jobs[0].HasField("forecast")


def assert_has_none(site):
    page = site.ListQueue(with_forecast=True, limit=1)
    assert ids(page.jobs) == ["mine"] and not page.jobs[0].HasField("forecast")
    assert "ask again" in page.warnings[0]


def test_nobody_waits_for_one_of_a_huge_queue(site):
    site.report(*started("runs", cores=8, limit=HOUR), submit("mine"))
    site.report(*(submit(number, held=True) for number in range(HUGE_QUEUE - 1)))
    site.advance(1)
    assert_has_none(site)
    wait_until(lambda: forecast_time(site) == 1)
    page = site.ListQueue(with_forecast=True, limit=1)
    assert abs(page.jobs[0].forecast.expected_time - START - HOUR) < 0.04 * HOUR  # rounded
    assert not page.warnings
    site.advance(HOUR)  # it is kept for five minutes, and for as long as it took to make
    assert_has_none(site)
    preview = site.GetPreview(submit=submit("trial")["submit"])
    assert not preview.explanation.job.HasField("forecast")
