/* Which months close and when, and waivers for them. */
#include "lib/engine/commands/events.h"
#include "lib/engine/commands/partitions.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/allocations.h"

START_TEST(month_closes_once_and_only_after_it_has_ended)
{
    TestSite *site = site_create_in_year();
    add_awarded(site, "a", 1200);
    advance_to(site, month_start(2) - 1);
    ck_assert_str_eq(run_closings(site, (JeopardyRun){0}), "");
    advance_to(site, month_start(2));
    ck_assert_str_eq(run_closings(site, (JeopardyRun){0}), "a=1200 pool=0 carried=0");
    ck_assert_str_eq(run_closings(site, (JeopardyRun){0}), "");
    site_free(site);
}

START_TEST(site_that_begins_in_mid_year_closes_no_earlier_month)
{
    TestSite *site = site_create_in_year();
    set_setting(site, "jeopardy.reserve", "1");
    add_project(site, "a", NULL, NULL);
    add_user(site, "a", "ann");
    advance_to(site, month_start(6) + DAY);
    enter_dated(site, month_start(1), ENTRY_AWARD, "a", 1200);
    add_usage_dated(site, month_start(2), "a/ann", 300);
    advance_to(site, month_start(7));
    ck_assert_str_eq(run_closings(site, (JeopardyRun){0}), "a=800P pool=3700 carried=3700");
    site_free(site);
}

START_TEST(one_run_closes_the_old_year_and_then_the_new)
{
    TestSite *site = site_create_in_year();
    advance_to(site, month_start(12));
    add_awarded(site, "a", 100);
    enter_dated(site, month_start(13), ENTRY_AWARD, "a", 1200);
    advance_to(site, month_start(14));
    ck_assert_str_eq(run_closings(site, (JeopardyRun){0}),
                     "a=0X pool=0 carried=0; a=1200 pool=0 carried=0");
    site_free(site);
}

static bool try_dry_run(TestSite *site, bool is_forced)
{
    JeopardyRun run = {.is_dry_run = true, .is_forced = is_forced};
    JeopardyResult result;
    bool is_done = jeopardy_run(site->engine, &run, &result, &site->error);
    jeopardy_result_free(&result);
    return is_done;
}

START_TEST(silent_cluster_with_running_jobs_holds_up_a_closing)
{
    TestSite *site = site_create_in_year();
    add_awarded(site, "a", 1200);
    launch(site, "job", "a/ann", 1, 100);
    advance_to(site, month_start(2));
    ASSERT_REFUSED(site, try_dry_run(site, false), ERROR_FAILED_PRECONDITION);
    ASSERT_CONTAINS(site->error.message, "cluster 'default'");

    ASSERT_DONE(site, try_dry_run(site, true));
    cluster_note_report(site->engine, site->partition->cluster);
    ASSERT_DONE(site, try_dry_run(site, false));
    site_free(site);
}

START_TEST(closing_enters_the_change_set_unless_it_is_a_dry_run)
{
    TestSite *site = site_create_in_year();
    const Closings *changed = &engine_site(site->engine)->changes.closings;
    set_setting(site, "jeopardy.grace_months", "0");
    add_awarded(site, "a", 1200);
    advance_to(site, month_start(2));
    run_closings(site, (JeopardyRun){.is_dry_run = true});
    ck_assert_uint_eq(changed->count, 0);

    run_closings(site, (JeopardyRun){0});
    ck_assert_uint_eq(changed->count, 1);
    const Closing *closing = &changed->items[0];
    ck_assert_int_eq(closing->closing_time, month_start(2));
    ck_assert_str_eq(closing->author, "cron");
    ck_assert_int_eq(closing->last_entry, 2); /* the award and the penalty */
    ck_assert_str_eq(closing->settings.items[0].key, "allocation.year_start");
    ck_assert_int_eq(closing->projects.items[0].after, 1100);
    ASSERT_CONTAINS(closing->projects.items[0].explanation, "went to the pool");
    site_free(site);
}

START_TEST(domains_close_apart_under_their_own_settings)
{
    TestSite *site = site_create_in_year();
    Partition *first = site->partition;
    add_awarded(site, "a", 1200);
    add_usage(site, "a/ann", 50);
    SettingEdit strict = {"jeopardy.grace_months", "0"};
    ASSERT_DONE(site, domain_add(site->engine, "gpu", &strict, 1, &site->error));
    site->partition = add_partition(site, "cards", (PartitionLocation){.domain = "gpu"}, 8);
    enter(site, ENTRY_AWARD, "a", 2400);
    ASSERT_CLOSES(site, 1, "a=2200P pool=200 carried=200");
    site->partition = first;
    ASSERT_CLOSES(site, 1, "a=1150 pool=0 carried=0");
    site_free(site);
}

START_TEST(waiver_spares_a_project_for_one_month)
{
    TestSite *site = site_create_in_year();
    add_awarded(site, "a", 1200);
    close_month(site, 2);
    ASSERT_DONE(site, try_waive(site, "a", 0, false));
    ASSERT_CLOSES(site, 3, "a=1200W pool=0 carried=0");
    ASSERT_CLOSES(site, 4, "a=1000P pool=200 carried=200");
    site_free(site);
}

START_TEST(waiver_can_be_revoked_and_needs_an_open_month)
{
    TestSite *site = site_create_in_year();
    add_awarded(site, "a", 1200);
    add_project(site, "unfunded", NULL, NULL);
    ASSERT_DONE(site, try_waive(site, "a", 3, false));
    ASSERT_DONE(site, try_waive(site, "a", 3, false));
    ASSERT_DONE(site, try_waive(site, "a", 3, true));
    ASSERT_REFUSED(site, try_waive(site, "a", 3, true), ERROR_NOT_FOUND);
    ASSERT_CLOSES(site, 3, "a=1100P pool=100 carried=100");
    ASSERT_REFUSED(site, try_waive(site, "a", 3, false), ERROR_FAILED_PRECONDITION);
    ASSERT_REFUSED(site, try_waive(site, "a", 13, false), ERROR_FAILED_PRECONDITION);
    ASSERT_REFUSED(site, try_waive(site, "unfunded", 0, false), ERROR_FAILED_PRECONDITION);
    site_free(site);
}

Suite *schedule_suite(void)
{
    const TTest *tests[] = {
        month_closes_once_and_only_after_it_has_ended,
        site_that_begins_in_mid_year_closes_no_earlier_month,
        one_run_closes_the_old_year_and_then_the_new,
        silent_cluster_with_running_jobs_holds_up_a_closing,
        closing_enters_the_change_set_unless_it_is_a_dry_run,
        domains_close_apart_under_their_own_settings,
        waiver_spares_a_project_for_one_month,
        waiver_can_be_revoked_and_needs_an_open_month,
    };
    return suite_of("schedule", tests, COUNT_OF(tests));
}
