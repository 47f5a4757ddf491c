/* Decayed usage at its edges: long times, many additions, and what is taken back. */
#include <math.h>

#include "lib/engine/commands/charges.h"
#include "lib/engine/commands/events.h"
#include "lib/engine/fairshare/account.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/allocations.h"

#define ALL_TIME ((Span){0, TIME_NEVER})
#define ASSERT_NEAR(actual, expected)                                                              \
    ck_assert_double_eq_tol((double)(actual) / (expected), 1, 1e-9)

static double decayed(const TestSite *site)
{
    return standing_of(site, "red/ann").decayed_usage;
}

static TestSite *create_site(const char *half_life)
{
    TestSite *site = site_create(100);
    set_setting(site, "usage.half_life", half_life);
    return site;
}

static void reverse(TestSite *site, int64_t time, int64_t amount)
{
    Lineage lineage = lineage_of(node_of(site, "red/ann"), site->partition->domain);
    manual_charge_reverse(site->engine, 1,
                          (ManualCharge){.lineage = lineage, .amount = amount, .time = time});
}

START_TEST(running_job_counts_whole_and_then_by_the_second)
{
    TestSite *site = create_site("1");
    launch(site, "job", "red/ann", 8, 100);
    advance_to(site, 3);
    ck_assert_double_eq(decayed(site), 800);
    change_job(site, "job", (JobEdit){.time_limit = amount_given(200)});
    ck_assert_double_eq(decayed(site), 1600);
    report(site, EVENT_FINISH, "job");
    ASSERT_NEAR(decayed(site), 1 + 2 + 4);
    site_free(site);
}

START_TEST(ten_idle_years_follow_the_formula_however_often_they_are_read)
{
    TestSite *sites[] = {create_site("7d"), create_site("7d")};
    add_usage(sites[0], "red/ann", 1000000);
    add_usage(sites[1], "red/ann", 1000000);
    for (int day = 10; day <= 3650; day += 10) {
        advance_to(sites[0], day * DAY);
        ASSERT_NEAR(decayed(sites[0]), 1e6 * exp2(-day / 7.0));
    }
    advance_to(sites[1], 3650 * DAY);
    ck_assert_double_eq(decayed(sites[0]), decayed(sites[1]));
    site_free(sites[0]);
    site_free(sites[1]);
}

START_TEST(a_million_additions_build_up_no_error)
{
    const int64_t count = 1000000;
    const int64_t half_life = 5000;
    Decayed sum = {0};
    for (int64_t time = 0; time < count; time++) {
        decayed_add(&sum, decay_instant(half_life, time), 3);
    }
    double series = 3 / (1 - exp2(-1.0 / (double)half_life));
    ASSERT_NEAR(decayed_read(&sum, decay_instant(half_life, count - 1)), series);
}

START_TEST(full_refund_and_reversal_leave_exactly_what_was_there)
{
    TestSite *untouched = create_site("1h");
    TestSite *site = create_site("1h");
    advance_to(untouched, 17);
    advance_to(site, 17);
    add_usage(untouched, "red/ann", 7);
    add_usage(site, "red/ann", 7);
    launch(site, "job", "red/ann", 97, DAY);
    report_at(site, 1234, EVENT_SUSPEND, "job");
    report_at(site, 2345, EVENT_RESUME, "job");
    report_at(site, 9876, EVENT_FINISH, "job");
    add_usage(site, "red/ann", 123456789012);
    advance_to(site, 3 * DAY);
    advance_to(untouched, 3 * DAY);
    refund_job(site, "job", INT64_C(97) * (9876 - 17 - 1111), ALL_TIME);
    reverse(site, 9876, 123456789012);
    ck_assert_double_gt(decayed(site), 0);
    ck_assert_double_eq(decayed(site), decayed(untouched));
    site_free(site);
    site_free(untouched);
}

START_TEST(partial_refund_leaves_the_faint_beginning_of_a_run)
{
    TestSite *site = create_site("1");
    launch(site, "job", "red/ann", 3, 100);
    report_at(site, 51, EVENT_FINISH, "job");
    refund_job(site, "job", 151, ALL_TIME);
    ASSERT_NEAR(decayed(site), 2 * exp2(-51));
    site_free(site);
}

START_TEST(refund_of_a_lost_run_outlasts_its_correction)
{
    TestSite *site = create_site("0");
    add_usage(site, "red/ann", 10);
    launch(site, "job", "red/ann", 1, 1000);
    report_at(site, 100, EVENT_START, "job"); /* the last that is heard of it */
    JobList lost = {0};
    Cluster *cluster = site->partition->cluster;
    ASSERT_DONE(site, sync_end(site->engine, cluster, sync_begin(site->engine, cluster), &lost,
                               &site->error));
    ARRAY_FREE(lost);
    site_commit(site);
    refund_job(site, "job", 60, ALL_TIME);
    /* So that the undecayed usage, which caps the decayed, hides nothing. */
    account_of(site, "red/ann")->usage += 1000;
    report_at(site, 150, EVENT_FINISH, "job");
    ASSERT_NEAR(decayed(site), 10 + 150 - 60);
    site_free(site);
}

START_TEST(taking_back_after_a_change_of_half_life_leaves_no_debt_and_no_gain)
{
    TestSite *site = create_site("10");
    add_usage(site, "red/ann", 1000);
    launch(site, "job", "red/ann", 10, 1000);
    report_at(site, 100, EVENT_FINISH, "job");
    advance_to(site, 200);
    set_setting(site, "usage.half_life", "0");
    double before = decayed(site);
    refund_job(site, "job", 500, ALL_TIME);
    ck_assert_double_lt(decayed(site), before);
    ck_assert_double_ge(decayed(site), 0);
    reverse(site, 0, 1000);
    add_usage(site, "red/ann", 5);
    ck_assert_double_eq(decayed(site), 5);
    site_free(site);
}

START_TEST(end_dated_far_ahead_counts_no_more_than_was_used)
{
    TestSite *site = create_site("1");
    launch(site, "job", "red/ann", 2, 1000);
    report_dated(site, 200, EVENT_FINISH, "job");
    ck_assert_double_eq(decayed(site), 400);
    advance_to(site, 200);
    ASSERT_NEAR(decayed(site), 2);
    site_free(site);
}

Suite *decay_suite(void)
{
    const TTest *tests[] = {
        running_job_counts_whole_and_then_by_the_second,
        ten_idle_years_follow_the_formula_however_often_they_are_read,
        a_million_additions_build_up_no_error,
        full_refund_and_reversal_leave_exactly_what_was_there,
        partial_refund_leaves_the_faint_beginning_of_a_run,
        refund_of_a_lost_run_outlasts_its_correction,
        taking_back_after_a_change_of_half_life_leaves_no_debt_and_no_gain,
        end_dated_far_ahead_counts_no_more_than_was_used,
    };
    return suite_of("decay", tests, COUNT_OF(tests));
}
