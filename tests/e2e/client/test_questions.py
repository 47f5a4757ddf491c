"""What explain, slots, me and a dry run of job submit print."""


def words(result):
    return " ".join(result.stdout.split())


def test_a_dry_run_needs_no_id_and_submits_nothing(site):
    site.fsctl("allocation award physics --core-hours 10")
    printed = words(site.fsctl("job submit --dry-run --user ada --cores 4 --time 3h"))
    for phrase in (
        "Project physics would be charged 12.00 core-hours at the start, for a time limit of 3h",
        "from 10.00 to -2.00 core-hours. That would use it up.",
        "would go from rank 1 to 2 of 2",
        "It can start now.",
        "nothing was changed",
    ):
        assert phrase in printed
    assert site.json("job submit 7 --dry-run --user ada --cores 4 --time 1")["charge"] == "4"
    assert site.json("queue")["jobs"] == []
    assert "needs ID" in site.fsctl("job submit --user ada --cores 4", status=2).stderr


def test_a_dry_run_tells_of_an_award_that_is_gone(site):
    site.fsctl("allocation award physics --core-hours 10")
    site.fsctl("usage add --project physics --user ada --core-hours 10")
    line = "job submit --dry-run --user ada --cores 1 --time 1h"
    assert "-1.00 core-hours. It is used up already." in words(site.fsctl(line))
    site.fsctl("clock advance 400d")
    assert "-1.00 core-hours. Its award has expired." in words(site.fsctl(line))


def test_me_shows_no_rank_where_none_counts(site):
    assert "RANK" in site.fsctl("me --user ada").stdout
    site.fsctl("partition change batch --set order.policy=fifo")
    assert "PROJECT physics 0 jobs" in words(site.fsctl("me --user ada"))


def test_me_promises_no_end_that_it_does_not_know(site):
    for number in (1, 2):
        site.fsctl(f"job submit {number} --project physics --user ada --cores 1 --time 1h")
        site.fsctl(f"job start {number}")
    site.fsctl("job suspend 2")
    site.fsctl("clock advance 2h")
    assert "1 1 running past its limit 2 1 suspended 2 jobs" in words(site.fsctl("me --user ada"))


def test_slots_show_a_resource_that_is_used_up(site):
    site.fsctl("partition change batch --memory 8G")
    site.fsctl("job submit 1 --project physics --user ada --cores 1 --memory 8G --time 1h")
    site.fsctl("job start 1")
    assert words(site.fsctl("slots")).startswith("PARTITION CORES MEMORY LIMIT batch 7 0 365d")


def test_me_warns_once_of_a_loss_to_jeopardy(site):
    site.fsctl("project add optics --parent physics")
    site.fsctl("user add ada --project optics")
    site.fsctl("allocation award physics --core-hours 12M")
    site.fsctl("clock advance 130d")
    forecast = site.json("jeopardy forecast")["projects"][0]
    printed = words(site.fsctl("me --user ada"))
    assert printed.count("Warning") == 1
    assert f"physics loses {int(forecast['expected_loss']) / 3600:,.2f} core-hours" in printed
    assert "optics 1 of 2, 1 of 2 1 of 1 physics 12,000,000.00" in printed


def test_me_fits_a_screen_however_many_jobs_there_are(site):
    for number in range(16):
        site.fsctl(f"job submit {number} --project physics --user ada --cores 1 --time 1h")
        if number < 8:
            site.fsctl(f"job start {number}")
    lines = site.fsctl("me --user ada").stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) < 80
    assert "8 jobs running and 8 pending, of which 10 are shown" in " ".join(lines)


def test_slots_say_whom_they_are_for(site):
    assert words(site.fsctl("slots --user ada")).startswith(
        "PARTITION PROJECT CORES LIMIT batch physics 8 365d A job of ada"
    )
    assert "give --user" in words(site.fsctl("slots"))
    site.fsctl("user suspend ada")
    result = site.fsctl("slots --user ada")
    assert "No job of ada would start" in result.stdout and "suspended" in result.stderr


def test_the_queue_shows_forecasts_with_their_age_unless_told_not_to(site):
    for number in (1, 2):
        site.fsctl(f"job submit {number} --project physics --user ada --cores 8 --time 90m")
    printed = words(site.fsctl("queue"))
    assert "in 1h30m" in printed and "The forecast is new" in printed
    for option in ("--no-forecast", "--projected"):
        assert "forecast" not in site.fsctl(f"queue {option}").stdout.lower()
