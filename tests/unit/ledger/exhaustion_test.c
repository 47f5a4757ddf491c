/* allocation.when_exhausted: the jobs of projects that have no balance left. */
#include "tests/unit/suites.h"
#include "tests/unit/support/allocations.h"

/* First come, first served. "poor" has 1000, and its job "p" came before "r" of "rich". */
static TestSite *site_of_two_jobs(const char *when_exhausted)
{
    TestSite *site = site_create_in_year();
    set_setting(site, "order.policy", "fifo");
    set_setting(site, "allocation.when_exhausted", when_exhausted);
    add_awarded(site, "poor", 1000);
    add_awarded(site, "rich", 1000000);
    submit(site, "p", "poor/ann", 1, 100);
    submit(site, "r", "rich/ann", 1, 100);
    return site;
}

START_TEST(jobs_go_last_at_a_balance_of_0_until_there_is_more)
{
    TestSite *site = site_of_two_jobs("last");
    add_usage(site, "poor/ann", 999);
    ASSERT_QUEUE(site, "p:start r:start");
    add_usage(site, "poor/ann", 1);
    ASSERT_QUEUE(site, "r:start p:start");
    enter(site, ENTRY_SUPPLEMENT, "poor", 1);
    ASSERT_QUEUE(site, "p:start r:start");
    site_free(site);
}

START_TEST(jobs_are_blocked_or_carry_on_as_the_setting_says)
{
    TestSite *site = site_of_two_jobs("block");
    add_usage(site, "poor/ann", 1000);
    ASSERT_QUEUE(site, "r:start p:blocked");
    ck_assert_str_eq(reason_of(site, "p"), "no allocation is left");
    set_setting(site, "allocation.when_exhausted", "ignore");
    ASSERT_QUEUE(site, "p:start r:start");
    site_free(site);
}

START_TEST(running_job_exhausts_the_award_at_the_exact_second)
{
    TestSite *site = site_of_two_jobs("block");
    advance_to(site, month_start(2) - 60);
    launch(site, "job", "poor/ann", 10, 1000);
    close_month(site, 1);
    report_at(site, month_start(2) + 10, EVENT_SUSPEND, "job");
    report_at(site, month_start(2) + 510, EVENT_RESUME, "job");
    advance_to(site, month_start(2) + 539);
    ASSERT_OFFERS(site, "p:start r:start");
    advance_to(site, month_start(2) + 540);
    ASSERT_OFFERS(site, "r:start");
    site_free(site);
}

START_TEST(neither_max_wait_nor_a_tier_lifts_an_exhausted_job)
{
    TestSite *site = site_of_two_jobs("last");
    set_setting(site, "order.max_wait", "100");
    add_class(site, "urgent", (JobClassEdit){.tier = amount_given(9)});
    submit_in_class(site, "u", "poor/ann", "urgent");
    add_usage(site, "poor/ann", 1000);
    ASSERT_PROJECTED(site, "r u p");
    advance_to(site, month_start(1) + 200);
    submit(site, "new", "rich/ann", 1, 100);
    ASSERT_PROJECTED(site, "r new u p");
    enter(site, ENTRY_SUPPLEMENT, "poor", 1);
    ASSERT_PROJECTED(site, "u p r new");
    ck_assert(job_is_overdue(job_of(site, "p")));
    site_free(site);
}

START_TEST(award_that_is_not_renewed_leaves_a_balance_of_0)
{
    TestSite *site = site_of_two_jobs("block");
    add_project(site, "never", NULL, NULL);
    add_user(site, "never", "bob");
    submit(site, "n", "never/bob", 1, 100);
    add_usage(site, "never/bob", 5000);
    enter_dated(site, month_start(13), ENTRY_AWARD, "rich", 1000);
    advance_to(site, month_start(13) - 1);
    ASSERT_OFFERS(site, "p:start r:start n:start");
    advance_to(site, month_start(13));
    ASSERT_OFFERS(site, "r:start n:start");
    ASSERT_BALANCE(site, "poor", 0);
    site_free(site);
}

START_TEST(new_award_on_the_path_replaces_an_expired_one)
{
    TestSite *site = site_of_two_jobs("block");
    add_project(site, "sub", "poor", NULL);
    add_user(site, "sub", "bob");
    submit(site, "s", "sub/bob", 1, 100);
    advance_to(site, month_start(13));
    ASSERT_OFFERS(site, "");
    enter(site, ENTRY_AWARD, "sub", 1000);
    ASSERT_OFFERS(site, "s:start");
    site_free(site);
}

START_TEST(reversed_award_was_never_had)
{
    TestSite *site = site_of_two_jobs("block");
    add_usage(site, "poor/ann", 1000);
    ASSERT_OFFERS(site, "r:start");
    ASSERT_DONE(site, try_reverse(site, 1));
    ASSERT_OFFERS(site, "p:start r:start");
    advance_to(site, month_start(13));
    ASSERT_OFFERS(site, "p:start");
    site_free(site);
}

Suite *exhaustion_suite(void)
{
    const TTest *tests[] = {
        jobs_go_last_at_a_balance_of_0_until_there_is_more,
        jobs_are_blocked_or_carry_on_as_the_setting_says,
        running_job_exhausts_the_award_at_the_exact_second,
        neither_max_wait_nor_a_tier_lifts_an_exhausted_job,
        award_that_is_not_renewed_leaves_a_balance_of_0,
        new_award_on_the_path_replaces_an_expired_one,
        reversed_award_was_never_had,
    };
    return suite_of("exhaustion", tests, COUNT_OF(tests));
}
