/* Usage belongs to the month in which it ran, unless that is closed. */
#include "lib/engine/commands/charges.h"
#include "lib/engine/commands/events.h"
#include "lib/engine/ledger/ledger.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/allocations.h"

/* "a" has 12000 this year and the next. Its job of 2 cores starts 100 s before `end`. */
static TestSite *site_running_across(int64_t end)
{
    TestSite *site = site_create_in_year();
    set_setting(site, "jeopardy.grace_months", "12");
    add_awarded(site, "a", 12000);
    enter_dated(site, month_start(13), ENTRY_AWARD, "a", 12000);
    advance_to(site, end - 100);
    launch(site, "job", "a/ann", 2, 1000);
    return site;
}

static int64_t posted_in(const TestSite *site, int number)
{
    Month month = calendar_nth_month(&site->partition->domain->calendar, YEAR, number);
    return month_usages_sum(&account_of(site, "a")->funding->posted, month, month);
}

#define ASSERT_BOOKED(site, month, in_it, in_the_next)                                             \
    do {                                                                                           \
        ck_assert_int_eq(posted_in(site, month), in_it);                                           \
        ck_assert_int_eq(posted_in(site, (month) + 1), in_the_next);                               \
    } while (0)

START_TEST(job_is_split_at_the_end_of_the_month)
{
    TestSite *site = site_running_across(month_start(2));
    report_at(site, month_start(2) + 30, EVENT_FINISH, "job");
    ASSERT_BOOKED(site, 1, 200, 60);
    ASSERT_CLOSES(site, 1, "a=11800 pool=0 carried=0");
    ASSERT_BALANCE(site, "a", 11740);
    site_free(site);
}

START_TEST(running_job_is_split_and_counted_once)
{
    TestSite *site = site_running_across(month_start(2));
    advance_to(site, month_start(2) + 30);
    ASSERT_BALANCE(site, "a", 11740);
    ASSERT_CLOSES(site, 1, "a=11800 pool=0 carried=0");
    ASSERT_BALANCE(site, "a", 11740);
    report_at(site, month_start(2) + 50, EVENT_FINISH, "job");
    ASSERT_BOOKED(site, 1, 200, 100);
    ASSERT_BALANCE(site, "a", 11700);
    site_free(site);
}

START_TEST(month_ends_at_midnight_in_the_zone)
{
    TestSite *site = site_create_in_year();
    set_setting(site, "allocation.time_zone", "Europe/Zurich");
    add_awarded(site, "a", 12000);
    int64_t end_of_october = month_start(5) - HOUR;
    advance_to(site, end_of_october - 100);
    launch(site, "job", "a/ann", 1, 1000);
    report_at(site, end_of_october + 30, EVENT_FINISH, "job");
    ASSERT_BOOKED(site, 4, 100, 30);
    site_free(site);
}

START_TEST(suspended_time_belongs_to_no_month)
{
    TestSite *site = site_running_across(month_start(2));
    report_at(site, month_start(2) - 60, EVENT_SUSPEND, "job");
    ASSERT_CLOSES(site, 1, "a=11920 pool=0 carried=0");
    report_at(site, month_start(2) + 500, EVENT_RESUME, "job");
    report_at(site, month_start(2) + 510, EVENT_FINISH, "job");
    ASSERT_BOOKED(site, 1, 80, 20);
    site_free(site);
}

START_TEST(late_end_before_the_closing_is_in_its_own_month)
{
    TestSite *site = site_running_across(month_start(2));
    advance_to(site, month_start(2) + 500);
    report_dated(site, month_start(2) - 40, EVENT_FINISH, "job");
    ASSERT_CLOSES(site, 1, "a=11880 pool=0 carried=0");
    ASSERT_BOOKED(site, 1, 120, 0);
    site_free(site);
}

START_TEST(late_end_after_the_closing_is_made_good_in_the_open_month)
{
    TestSite *site = site_running_across(month_start(2));
    close_month(site, 1);
    report_dated(site, month_start(2) - 40, EVENT_FINISH, "job");
    ASSERT_BOOKED(site, 1, 200, -80);
    ASSERT_BALANCE(site, "a", 11880);
    site_free(site);
}

START_TEST(job_is_split_at_the_end_of_the_year)
{
    TestSite *site = site_running_across(month_start(13));
    advance_to(site, month_start(13) + 30);
    ASSERT_BALANCE(site, "a", 11940);
    close_month(site, 12);
    ASSERT_BALANCE(site, "a", 11940);
    report_at(site, month_start(13) + 50, EVENT_FINISH, "job");
    ASSERT_BOOKED(site, 12, 200, 100);
    ASSERT_BALANCE(site, "a", 11900);
    site_free(site);
}

START_TEST(late_news_of_a_closed_year_is_in_the_history_alone)
{
    TestSite *site = site_running_across(month_start(13));
    close_month(site, 12);
    report_dated(site, month_start(13) - 40, EVENT_FINISH, "job");
    add_usage_dated(site, month_start(12), "a/ann", 7);
    ASSERT_BOOKED(site, 12, 200, 0);
    ASSERT_BALANCE(site, "a", 12000);
    ck_assert_int_eq(usage_of(site, "a"), 127);
    site_free(site);
}

START_TEST(late_usage_goes_to_the_first_open_month)
{
    TestSite *site = site_create_in_year();
    add_awarded(site, "a", 12000);
    close_month(site, 2);
    advance_to(site, month_start(5));
    add_usage_dated(site, month_start(1), "a/ann", 7);
    add_usage_dated(site, month_start(4), "a/ann", 9);
    ASSERT_BOOKED(site, 1, 0, 0);
    ASSERT_BOOKED(site, 3, 7, 9);
    ManualCharge early = {.amount = 1, .time = month_start(5) + 1};
    ASSERT_REFUSED(site,
                   manual_charge_add(site->engine, node_of(site, "a/ann"), site->partition->domain,
                                     early, &site->error),
                   ERROR_INVALID_ARGUMENT);
    site_free(site);
}

static void lose_job(TestSite *site)
{
    Cluster *cluster = site->partition->cluster;
    JobList lost = {0};
    int64_t sync_id = sync_begin(site->engine, cluster);
    ASSERT_DONE(site, sync_end(site->engine, cluster, sync_id, &lost, &site->error));
    ck_assert_uint_eq(lost.count, 1);
    ARRAY_FREE(lost);
    site_commit(site);
}

START_TEST(true_end_of_a_lost_run_books_only_the_difference)
{
    const int64_t ends[] = {-70, 10, 45};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        TestSite *site = site_running_across(month_start(2));
        advance_to(site, month_start(2) + 20);
        cluster_note_report(site->engine, site->partition->cluster);
        advance_to(site, month_start(2) + 500);
        lose_job(site);
        ASSERT_BOOKED(site, 1, 200, 40);
        close_month(site, 1);
        report_dated(site, month_start(2) + ends[i], EVENT_FINISH, "job");
        ASSERT_BOOKED(site, 1, 200, 2 * ends[i]);
        site_free(site);
    }
}

START_TEST(refund_gives_back_the_latest_time_first_and_raises_the_values)
{
    TestSite *site = site_running_across(month_start(2));
    set_rate(site, "a", "0");
    report_at(site, month_start(2) + 30, EVENT_FINISH, "job");
    refund_job(site, "job", 75, (Span){0, TIME_NEVER});
    ASSERT_BOOKED(site, 1, 185, 0);
    ck_assert_int_eq(usage_of(site, "a/ann"), 185);
    ck_assert_int_eq(deficit_of(site, "a"), 185);
    site_free(site);
}

START_TEST(refund_for_an_outage_takes_only_its_window)
{
    TestSite *site = site_running_across(month_start(2));
    report_at(site, month_start(2) + 30, EVENT_FINISH, "job");
    const Run *run = job_of(site, "job")->run;
    Span outage = {month_start(2) - 10, month_start(2) + 5};
    ck_assert_int_eq(refund_limit(run, (Span){0, TIME_NEVER}), 260);
    ck_assert_int_eq(refund_limit(run, (Span){month_start(2) + 30, TIME_NEVER}), 0);
    ck_assert_int_eq(refund_limit(run, outage), 30);
    refund_job(site, "job", 30, outage);
    ASSERT_BOOKED(site, 1, 180, 50);
    site_free(site);
}

Suite *posting_suite(void)
{
    const TTest *tests[] = {
        job_is_split_at_the_end_of_the_month,
        running_job_is_split_and_counted_once,
        month_ends_at_midnight_in_the_zone,
        suspended_time_belongs_to_no_month,
        late_end_before_the_closing_is_in_its_own_month,
        late_end_after_the_closing_is_made_good_in_the_open_month,
        job_is_split_at_the_end_of_the_year,
        late_news_of_a_closed_year_is_in_the_history_alone,
        late_usage_goes_to_the_first_open_month,
        true_end_of_a_lost_run_books_only_the_difference,
        refund_gives_back_the_latest_time_first_and_raises_the_values,
        refund_for_an_outage_takes_only_its_window,
    };
    return suite_of("posting", tests, COUNT_OF(tests));
}
