/* Start forecasts, by example. */
#include "lib/engine/analysis/start_forecast.h"

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/limits.h"
#include "lib/engine/commands/partitions.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/allocations.h"

#define MINUTE SECONDS_PER_MINUTE

static StartForecast forecast_and_free(TestSite *site, const char *id)
{
    int64_t serial = job_of(site, id)->serial;
    StartForecasts forecasts = start_forecasts_make(site->engine, NULL);
    const StartForecast *found = start_forecasts_find(&forecasts, serial);
    ck_assert_ptr_nonnull(found);
    StartForecast forecast = *found;
    ARRAY_FREE(forecasts.jobs);
    site_free(site);
    return forecast;
}

#define ASSERT_EXPECTED(site, id, time) ck_assert_int_eq(forecast_and_free(site, id).expected, time)

/* Sixteen runs of 8 cores and a limit of 10 hours, so long ago that none is expected again. */
static int64_t add_history(TestSite *site, const char *owner, int64_t seconds)
{
    for (int i = 0; i < RECENT_RUNS_MAX; i++) {
        ShortText id = units_format("%s%d", owner, i);
        launch(site, id.text, owner, 8, 10 * HOUR);
        report_at(site, engine_now(site->engine) + seconds, EVENT_FINISH, id.text);
    }
    advance_to(site, engine_now(site->engine) + 8 * DAY);
    return engine_now(site->engine);
}

static void change_limits(TestSite *site, LimitScope scope, LimitsEdit edit)
{
    ASSERT_DONE(site, limits_change(site->engine, scope, &edit, &site->error));
    site_commit(site);
}

START_TEST(without_history_jobs_follow_each_other_at_their_limits)
{
    TestSite *site = site_create(8);
    launch(site, "running", "red/ann", 8, HOUR);
    submit(site, "next", "blue/bob", 8, 2 * HOUR);
    submit(site, "last", "blue/bob", 8, HOUR);
    StartForecast last = forecast_and_free(site, "last");
    ck_assert_int_eq(last.expected, 3 * HOUR);
    ck_assert_int_eq(last.early, 9818); /* 10,800 / 1.1 */
    ck_assert_int_eq(last.late, 11880);
}

START_TEST(a_job_that_starts_now_has_no_range)
{
    TestSite *site = site_create(8);
    int64_t now = add_history(site, "red/ann", HOUR);
    launch(site, "running", "red/ann", 4, 10 * HOUR);
    submit(site, "wide", "blue/bob", 8, HOUR);
    submit(site, "backfills", "blue/bob", 4, HOUR);
    StartForecast forecast = forecast_and_free(site, "backfills");
    ck_assert_int_eq(forecast.early, now);
    ck_assert_int_eq(forecast.expected, now);
    ck_assert_int_eq(forecast.late, now);
}

/* Red lacks 4 core-hours and blue none, until blue's first job costs it 8. */
START_TEST(charges_turn_the_order_around)
{
    TestSite *site = site_create(8);
    add_usage(site, "red/ann", 4 * HOUR);
    submit_many(site, "b", 3, "blue/bob", 8, HOUR);
    submit(site, "red", "red/ann", 8, HOUR);
    ASSERT_EXPECTED(site, "red", HOUR);
}

/* Red lacks 20 core-hours. Blue lacks 8 after an hour and 16 after two, when red is back to 12. */
START_TEST(recovery_turns_the_order_around)
{
    for (int recovers = 0; recovers <= 1; recovers++) {
        TestSite *site = site_create(8);
        set_rate(site, "red", recovers ? "4" : "0");
        add_usage(site, "red/ann", 20 * HOUR);
        submit_many(site, "b", 5, "blue/bob", 8, HOUR);
        submit(site, "red", "red/ann", 8, HOUR);
        ASSERT_EXPECTED(site, "red", recovers ? 2 * HOUR : 3 * HOUR);
    }
}

START_TEST(jobs_run_as_long_as_their_owners_have)
{
    TestSite *site = site_create(8);
    int64_t now = add_history(site, "red/ann", HOUR);
    launch(site, "running", "red/ann", 8, 10 * HOUR);
    advance_to(site, now + 20 * MINUTE);
    submit(site, "next", "blue/bob", 8, HOUR);
    ASSERT_EXPECTED(site, "next", now + HOUR);
}

START_TEST(runs_with_another_limit_tell_the_part_that_is_used)
{
    TestSite *site = site_create(8);
    int64_t now = add_history(site, "red/ann", HOUR);
    launch(site, "running", "red/ann", 8, 20 * HOUR);
    submit(site, "next", "blue/bob", 8, HOUR);
    ASSERT_EXPECTED(site, "next", now + 2 * HOUR);
}

START_TEST(a_job_that_has_outlived_its_like_is_not_about_to_end)
{
    TestSite *site = site_create(8);
    int64_t start = add_history(site, "red/ann", HOUR);
    launch(site, "running", "red/ann", 8, 10 * HOUR);
    advance_to(site, start + 2 * HOUR);
    submit(site, "next", "blue/bob", 8, HOUR);
    StartForecast next = forecast_and_free(site, "next");
    ck_assert_int_gt(next.expected, start + 4 * HOUR);
    ck_assert_int_lt(next.early, start + 4 * HOUR);
    ck_assert_int_ge(next.late, start + 10 * HOUR);
}

START_TEST(a_job_past_its_limit_ends_as_plans_assume)
{
    TestSite *site = site_create(8);
    launch(site, "running", "red/ann", 8, HOUR);
    advance_to(site, 2 * HOUR);
    submit(site, "next", "blue/bob", 8, HOUR);
    ASSERT_EXPECTED(site, "next", 2 * HOUR + OVERRUN_SECONDS);
}

START_TEST(a_stated_duration_less_the_work_done_comes_before_what_was_learned)
{
    TestSite *site = site_create(8);
    int64_t now = add_history(site, "red/ann", HOUR);
    JobEvent event = submission(site, "first", "red/ann", 8, 10 * HOUR);
    event.edit.work_done = amount_given(HOUR);
    ASSERT_DONE(site, try_valued(site, event, NULL, "fixed:4h"));
    report(site, EVENT_START, "first");
    submit(site, "next", "blue/bob", 8, HOUR);
    ASSERT_EXPECTED(site, "next", now + 3 * HOUR);
}

START_TEST(an_uncertain_duration_widens_the_range)
{
    TestSite *site = site_create(8);
    JobEvent event = submission(site, "first", "red/ann", 8, 10 * HOUR);
    ASSERT_DONE(site, try_valued(site, event, NULL, "uniform:2h,6h"));
    submit(site, "next", "red/ann", 8, HOUR);
    StartForecast next = forecast_and_free(site, "next");
    ck_assert(next.early > 100 * MINUTE && next.early < 3 * HOUR);
    ck_assert(next.expected > 3 * HOUR && next.expected < 5 * HOUR);
    ck_assert(next.late > 5 * HOUR && next.late < 400 * MINUTE);
}

/* Blue has sent a job of 4 hours twice a day, and goes first whatever it runs. Of red's ten, which
 * take 40 hours alone, the last is passed by at least three of them. */
START_TEST(those_who_submit_every_day_are_expected_to_go_on)
{
    for (int is_recent = 0; is_recent <= 1; is_recent++) {
        TestSite *site = site_create(8);
        add_usage(site, "red/ann", 10000 * HOUR);
        for (int i = 0; i < 15; i++) {
            advance_to(site, 12 * HOUR * i);
            launch(site, "daily", "blue/bob", 8, 4 * HOUR);
            report_at(site, engine_now(site->engine) + 4 * HOUR, EVENT_FINISH, "daily");
        }
        int64_t now = engine_now(site->engine) + (is_recent ? 0 : 7 * DAY);
        advance_to(site, now);
        for (int i = 0; i < 10; i++) {
            JobEvent event = submission(site, NULL, "red/ann", 8, 4 * HOUR);
            ShortText id = units_format("r%d", i);
            event.id = id.text;
            ASSERT_DONE(site, try_valued(site, event, NULL, "fixed:4h"));
        }
        int64_t wait = forecast_and_free(site, "r9").expected - now;
        ck_assert(is_recent ? wait >= 48 * HOUR && wait <= 56 * HOUR : wait == 36 * HOUR);
    }
}

START_TEST(the_wait_for_a_not_before_time_is_certain)
{
    TestSite *site = site_create(8);
    JobEvent event = submission(site, "later", "red/ann", 8, HOUR);
    event.edit.not_before = amount_given(DAY);
    apply_event(site, event);
    StartForecast later = forecast_and_free(site, "later");
    ck_assert(later.early == DAY && later.expected == DAY && later.late == DAY);
}

START_TEST(so_is_the_wait_for_a_project_to_start)
{
    TestSite *site = site_create(8);
    change_limits(site, (LimitScope){.project = node_of(site, "red")},
                  (LimitsEdit){.start_time = amount_given(DAY)});
    submit(site, "later", "red/ann", 8, HOUR);
    StartForecast later = forecast_and_free(site, "later");
    ck_assert(later.early == DAY && later.expected == DAY && later.late == DAY);
}

START_TEST(no_range_begins_in_a_downtime)
{
    TestSite *site = site_create(8);
    Booking downtime = {.partition = site->partition,
                        .span = {90 * MINUTE, DAY},
                        .is_whole = true,
                        .author = "",
                        .reason = ""};
    ASSERT_DONE(site, booking_add(site->engine, downtime, &site->error) != 0);
    submit_many(site, "a", 2, "red/ann", 8, HOUR);
    StartForecast second = forecast_and_free(site, "a2");
    ck_assert_int_eq(second.early, DAY);
    ck_assert_int_eq(second.expected, DAY);
}

START_TEST(a_limit_on_running_jobs_holds_across_partitions)
{
    TestSite *site = site_create(8);
    LimitsEdit edit = {.most[LIMIT_RUNNING_JOBS] = amount_given(1)};
    change_limits(site, (LimitScope){.user = "ann"}, edit);
    launch(site, "here", "red/ann", 1, HOUR);
    site->partition = add_partition(site, "other", (PartitionLocation){0}, 8);
    submit_many(site, "there", 2, "red/ann", 1, 2 * HOUR);
    ASSERT_EXPECTED(site, "there2", 3 * HOUR);
}

START_TEST(a_project_that_runs_out_waits_for_its_next_grant)
{
    TestSite *site = site_create_in_year();
    int64_t now = engine_now(site->engine);
    set_setting(site, "allocation.when_exhausted", "block");
    add_awarded(site, "red", 100 * HOUR);
    enter_dated(site, now + 9 * DAY, ENTRY_SUPPLEMENT, "red", 1000 * HOUR);
    submit_many(site, "a", 2, "red/ann", 100, HOUR);
    ASSERT_EXPECTED(site, "a2", now + 9 * DAY);
}

START_TEST(jobs_that_cannot_start_have_none_and_do_not_keep_it_going)
{
    TestSite *site = site_create_in_year();
    set_setting(site, "allocation.when_exhausted", "block");
    add_awarded(site, "red", 100 * HOUR);
    submit(site, "held", "red/ann", 1, HOUR);
    report(site, EVENT_HOLD, "held");
    submit(site, "huge", "red/ann", 101, HOUR);
    submit(site, "last", "red/ann", 100, HOUR);
    submit(site, "unfunded", "red/ann", 100, HOUR);
    int64_t last = job_of(site, "last")->serial;
    StartForecasts forecasts = start_forecasts_make(site->engine, NULL);
    ck_assert_int_eq(forecasts.horizon, TIME_NEVER);
    ck_assert_uint_eq(forecasts.jobs.count, 1);
    ck_assert_int_eq(forecasts.jobs.items[0].serial, last);
    ARRAY_FREE(forecasts.jobs);
    site_free(site);
}

/* In each site the first job has another serial, and so other draws. */
START_TEST(a_job_that_is_likely_to_start_has_one_even_if_it_may_not)
{
    for (int serial = 0; serial < 40; serial++) {
        TestSite *site = site_create(8);
        site->engine->site.last_serial = serial;
        change_limits(site, (LimitScope){.project = node_of(site, "red")},
                      (LimitsEdit){.end_time = amount_given(5 * HOUR)});
        JobEvent event = submission(site, "first", "red/ann", 8, 10 * HOUR);
        ASSERT_DONE(site, try_valued(site, event, NULL, "histogram:1h=5,9h=1"));
        submit(site, "next", "red/ann", 8, HOUR);
        ASSERT_EXPECTED(site, "next", HOUR);
    }
}

START_TEST(it_looks_a_year_ahead_at_most)
{
    TestSite *site = site_create(8);
    submit_many(site, "a", 5, "red/ann", 8, SECONDS_PER_YEAR * 2 / 5);
    StartForecasts forecasts = start_forecasts_make(site->engine, NULL);
    ck_assert_uint_eq(forecasts.jobs.count, 3);
    ck_assert_int_eq(forecasts.horizon, SECONDS_PER_YEAR);
    ARRAY_FREE(forecasts.jobs);
    site_free(site);
}

/* Each plan appraises all 3,000 jobs, and starts one. */
START_TEST(a_queue_that_is_too_much_work_has_a_horizon)
{
    TestSite *site = site_create(1);
    set_setting(site, "order.policy", "llv");
    submit_many(site, "a", 3000, "red/ann", 1, 1);
    StartForecasts forecasts = start_forecasts_by_limits(site->engine, NULL);
    ck_assert(forecasts.jobs.count > 100 && forecasts.jobs.count < 3000);
    ck_assert_int_eq(forecasts.horizon, (int64_t)forecasts.jobs.count - 1);
    ARRAY_FREE(forecasts.jobs);
    site_free(site);
}

/* Rounding their ends as it does those of long jobs would hold each of them up. */
START_TEST(a_long_queue_of_short_jobs_beside_long_ones_keeps_its_pace)
{
    TestSite *site = site_create(8);
    launch(site, "long", "blue/bob", 7, 30 * DAY);
    submit_many(site, "a", 2001, "red/ann", 1, 100);
    int64_t expected = forecast_and_free(site, "a2001").expected;
    ck_assert(expected > 190000 && expected < 210000);
}

Suite *start_forecast_suite(void)
{
    const TTest *tests[] = {
        without_history_jobs_follow_each_other_at_their_limits,
        a_job_that_starts_now_has_no_range,
        charges_turn_the_order_around,
        recovery_turns_the_order_around,
        jobs_run_as_long_as_their_owners_have,
        runs_with_another_limit_tell_the_part_that_is_used,
        a_job_that_has_outlived_its_like_is_not_about_to_end,
        a_job_past_its_limit_ends_as_plans_assume,
        a_stated_duration_less_the_work_done_comes_before_what_was_learned,
        an_uncertain_duration_widens_the_range,
        those_who_submit_every_day_are_expected_to_go_on,
        the_wait_for_a_not_before_time_is_certain,
        so_is_the_wait_for_a_project_to_start,
        no_range_begins_in_a_downtime,
        a_limit_on_running_jobs_holds_across_partitions,
        a_project_that_runs_out_waits_for_its_next_grant,
        jobs_that_cannot_start_have_none_and_do_not_keep_it_going,
        a_job_that_is_likely_to_start_has_one_even_if_it_may_not,
        it_looks_a_year_ahead_at_most,
        a_queue_that_is_too_much_work_has_a_horizon,
        a_long_queue_of_short_jobs_beside_long_ones_keeps_its_pace,
    };
    return suite_of("start_forecast", tests, COUNT_OF(tests));
}
