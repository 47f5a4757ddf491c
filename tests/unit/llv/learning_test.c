/* Expected durations, learned or a job's own, and the backfill orders that go by them. */
#include "lib/engine/fairshare/duration.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"

static TestSite *create_learning_site(void)
{
    TestSite *site = site_create(8);
    set_setting(site, "durations.learn", "true");
    return site;
}

/* Ann runs a job of one core. */
static void run_for(TestSite *site, int64_t seconds, int64_t limit, EventKind ending)
{
    ShortText id = units_format("past%d", (int)engine_site(site->engine)->last_serial);
    launch(site, id.text, "red/ann", 1, limit);
    report_at(site, engine_now(site->engine) + seconds, ending, id.text);
}

static int64_t expected(const TestSite *site, const char *id)
{
    return job_expected_seconds(job_of(site, id));
}

START_TEST(guess_is_the_mean_of_the_two_latest_like_runs)
{
    TestSite *site = create_learning_site();
    submit(site, "like", "red/ann", 1, 1000);
    submit(site, "unlike", "red/ann", 2, 2000);
    submit(site, "others", "blue/bob", 1, 1000);
    submit_valued(site, "own", "red/ann", 1000, NULL, "fixed:777");
    run_for(site, 900, 1000, EVENT_FINISH);
    run_for(site, 100, 1000, EVENT_FINISH);
    run_for(site, 201, 1000, EVENT_FINISH);
    run_for(site, 50, 100, EVENT_FINISH);
    ck_assert_int_eq(expected(site, "like"), 151);
    ck_assert_int_eq(expected(site, "unlike"), (402 + 1000) / 2);
    ck_assert_int_eq(expected(site, "others"), 1000);
    ck_assert_int_eq(expected(site, "own"), 777);
    set_setting(site, "durations.learn", "false");
    ck_assert_int_eq(expected(site, "like"), 1000);
    site_free(site);
}

START_TEST(old_runs_are_forgotten_and_guesses_stop_at_the_limit)
{
    TestSite *site = create_learning_site();
    submit(site, "job", "red/ann", 1, 1000);
    run_for(site, 10, 1000, EVENT_FINISH);
    for (int i = 0; i < RECENT_RUNS_MAX; i++) {
        ck_assert_int_eq(expected(site, "job"), 10);
        run_for(site, 30, 20, EVENT_FINISH);
    }
    ck_assert_int_eq(expected(site, "job"), 1000);
    site_free(site);
}

START_TEST(nothing_is_learned_from_a_run_until_it_finishes)
{
    TestSite *site = create_learning_site();
    submit(site, "job", "red/ann", 1, 1000);
    run_for(site, 5, 1000, EVENT_CANCEL);
    run_for(site, 5, 1000, EVENT_REQUEUE);
    launch(site, "running", "red/ann", 1, 1000);
    report_at(site, 50, EVENT_SUSPEND, "running");
    report_at(site, 80, EVENT_RESUME, "running");
    ck_assert_int_eq(expected(site, "job"), 1000);
    report_at(site, 100, EVENT_FINISH, "running");
    ck_assert_int_eq(expected(site, "job"), 60);
    site_free(site);
}

START_TEST(reservations_rest_on_limits_whatever_is_guessed)
{
    TestSite *site = create_learning_site();
    set_setting(site, "backfill.order", "shortest");
    set_setting(site, "order.policy", "fifo");
    run_for(site, 10, 1000, EVENT_FINISH);
    launch(site, "busy", "red/ann", 1, 1000);
    submit(site, "head", "blue/bob", 8, 1000);
    submit(site, "guessed", "red/ann", 1, 1001);
    submit_valued(site, "claimed", "blue/bob", 1001, NULL, "fixed:1");
    submit(site, "safe", "blue/bob", 1, 1000);
    ASSERT_QUEUE(site, "head:reserved@1010 claimed:waiting guessed:waiting safe:backfill");
    site_free(site);
}

START_TEST(shortest_and_smallest_go_by_expected_durations)
{
    TestSite *site = site_create(8);
    set_setting(site, "backfill.reservations", "0");
    launch(site, "busy", "blue/bob", 8, HOUR);
    submit(site, "plain", "red/ann", 1, 300);
    ASSERT_DONE(site, try_valued(site, submission(site, "wide", "red/ann", 4, HOUR), NULL,
                                 "uniform:50,150"));
    submit_valued(site, "narrow", "red/ann", HOUR, NULL, "exponential:200");
    set_setting(site, "backfill.order", "shortest");
    ASSERT_QUEUE(site, "wide:waiting narrow:waiting plain:waiting");
    set_setting(site, "backfill.order", "smallest");
    ASSERT_QUEUE(site, "narrow:waiting plain:waiting wide:waiting");
    change_job(site, "wide", (JobEdit){.work_done = amount_given(100)});
    ASSERT_QUEUE(site, "wide:waiting narrow:waiting plain:waiting");
    site_free(site);
}

Suite *learning_suite(void)
{
    const TTest *tests[] = {
        guess_is_the_mean_of_the_two_latest_like_runs,
        old_runs_are_forgotten_and_guesses_stop_at_the_limit,
        nothing_is_learned_from_a_run_until_it_finishes,
        reservations_rest_on_limits_whatever_is_guessed,
        shortest_and_smallest_go_by_expected_durations,
    };
    return suite_of("learning", tests, COUNT_OF(tests));
}
