/* Rates, default shares and values follow the ledger. */
#include "lib/engine/commands/allocations.h"
#include "lib/engine/fairshare/account.h"
#include "lib/engine/ledger/ledger_private.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/allocations.h"

#define AWARD (10 * SECONDS_PER_YEAR)

static void assert_fraction(Fraction actual, int64_t numerator, int64_t denominator)
{
    ShortText found = units_format_fraction(actual);
    ShortText expected = units_format_fraction(fraction_make((Wide)numerator, (Wide)denominator));
    ck_assert_str_eq(found.text, expected.text);
}

static Fraction rate_of(const TestSite *site, const char *path)
{
    return standing_of(site, path).account->fairshare->rate;
}

static int64_t seconds_left(const TestSite *site)
{
    return month_start(13) - engine_now(site->engine);
}

static TestSite *site_at_rate_10(void)
{
    TestSite *site = site_create_in_year();
    add_awarded(site, "a", AWARD);
    return site;
}

START_TEST(award_gives_its_rate_to_all_beneath_and_its_sum_to_those_above)
{
    TestSite *site = site_create_in_year();
    add_project(site, "top", NULL, NULL);
    add_project(site, "a", "top", NULL);
    add_project(site, "b", "top", "3");
    add_project(site, "sub", "a", NULL);
    add_user(site, "sub", "ann");
    enter(site, ENTRY_AWARD, "a", AWARD);
    enter(site, ENTRY_AWARD, "b", AWARD);
    assert_fraction(rate_of(site, "sub/ann"), 10, 1);
    assert_fraction(rate_of(site, "b"), 3, 1);
    assert_fraction(rate_of(site, "top"), 13, 1);
    site_free(site);
}

START_TEST(rate_delivers_the_balance_with_running_jobs_in_full_and_the_deficit)
{
    TestSite *site = site_at_rate_10();
    add_usage(site, "a/ann", 5000);
    advance_to(site, month_start(7) - 100);
    launch(site, "job", "a/ann", 20, 1000);
    advance_to(site, month_start(7));
    assert_fraction(rate_of(site, "a"), 10, 1);
    enter(site, ENTRY_SUPPLEMENT, "a", 77);
    assert_fraction(rate_of(site, "a"), AWARD + 77 - 5000 - 20000 + 19000, seconds_left(site));
    site_free(site);
}

START_TEST(rate_follows_a_closing_a_reset_and_a_reversal)
{
    TestSite *site = site_at_rate_10();
    close_month(site, 3);
    assert_fraction(rate_of(site, "a"), AWARD * 11 / 12, seconds_left(site));
    add_usage(site, "a/ann", 5000);
    allocations_reset_values(site->engine, site->partition->domain, NULL);
    assert_fraction(rate_of(site, "a"), AWARD * 11 / 12 - 5000, seconds_left(site));
    ASSERT_DONE(site, try_reverse(site, 1));
    assert_fraction(rate_of(site, "a"), 100, 1);
    site_free(site);
}

START_TEST(rate_is_over_at_least_a_day_and_at_least_0)
{
    TestSite *site = site_create_in_year();
    add_awarded(site, "overdrawn", 100);
    add_usage(site, "overdrawn/ann", 1000);
    advance_to(site, month_start(13) - 10);
    add_awarded(site, "late", 3 * DAY);
    assert_fraction(rate_of(site, "late"), 3, 1);
    allocations_reset_values(site->engine, site->partition->domain, NULL);
    assert_fraction(rate_of(site, "overdrawn"), 0, 1);
    site_free(site);
}

static TestSite *site_with_entries_ahead(void)
{
    TestSite *site = site_at_rate_10();
    set_setting(site, "allocation.yearly_reset", "false");
    enter_dated(site, month_start(4) + 17, ENTRY_SUPPLEMENT, "a", 123456789);
    enter_dated(site, month_start(9) + 5, ENTRY_WITHDRAWAL, "a", 987654);
    enter_dated(site, month_start(13), ENTRY_AWARD, "a", 55555555);
    add_usage(site, "a/ann", 3 * AWARD);
    return site;
}

START_TEST(one_step_of_the_clock_equals_many)
{
    TestSite *leaping = site_with_entries_ahead();
    TestSite *walking = site_with_entries_ahead();
    for (int64_t time = month_start(1); time < month_start(15); time += 99991) {
        advance_to(walking, time);
    }
    advance_to(walking, month_start(15));
    advance_to(leaping, month_start(15));
    ck_assert_int_gt(deficit_of(leaping, "a"), 0);
    ck_assert_int_eq(deficit_of(leaping, "a"), deficit_of(walking, "a"));
    ck_assert_int_eq(deficit_of(leaping, "a/ann"), deficit_of(walking, "a/ann"));
    /* On its first second the rate is the award over the year, here a leap year. */
    assert_fraction(rate_of(leaping, "a"), 55555555, 366 * DAY);
    site_free(leaping);
    site_free(walking);
}

START_TEST(future_entry_sets_the_rate_as_of_its_own_second)
{
    TestSite *site = site_at_rate_10();
    enter_dated(site, month_start(7), ENTRY_SUPPLEMENT, "a", 500);
    advance_to(site, month_start(9));
    assert_fraction(rate_of(site, "a"), AWARD + 500, month_start(13) - month_start(7));
    site_free(site);
}

START_TEST(default_shares_are_the_allocations_in_core_hours)
{
    TestSite *site = site_create_in_year();
    add_awarded(site, "a", 1200 * HOUR);
    add_project(site, "group", NULL, NULL);
    add_project(site, "sub", "group", NULL);
    enter(site, ENTRY_AWARD, "sub", 600 * HOUR);
    add_project(site, "mean", NULL, NULL);
    assert_fraction(standing_of(site, "a").account->fairshare->share, 1200, 2700);
    assert_fraction(standing_of(site, "group").account->fairshare->share, 600, 2700);
    assert_fraction(standing_of(site, "mean").account->fairshare->share, 900, 2700);
    close_month(site, 3);
    assert_fraction(standing_of(site, "a").account->fairshare->share, 1100, 1100 + 550 + 825);
    ck_assert_int_eq(standing_of(site, "a").account->fairshare->effective_shares.value, 1100);
    site_free(site);
}

/* "a" and "unfunded" never recover. Each has used 500, and "a" runs a job charged at 2000. */
static TestSite *site_on_the_last_second(void)
{
    TestSite *site = site_at_rate_10();
    set_rate(site, "a", "0");
    add_project(site, "unfunded", NULL, "0");
    add_user(site, "unfunded", "bob");
    advance_to(site, month_start(13) - 1);
    add_usage(site, "a/ann", 500);
    add_usage(site, "unfunded/bob", 500);
    launch(site, "job", "a/ann", 2, 1000);
    return site;
}

START_TEST(new_year_resets_projects_with_awards_and_keeps_running_jobs_charged)
{
    TestSite *site = site_on_the_last_second();
    advance_to(site, month_start(13));
    ck_assert_int_eq(deficit_of(site, "a"), 2000);
    ck_assert_int_eq(deficit_of(site, "a/ann"), 2000);
    ck_assert_int_eq(deficit_of(site, "unfunded"), 500);
    site_free(site);
}

START_TEST(yearly_reset_can_be_turned_off)
{
    TestSite *site = site_on_the_last_second();
    set_setting(site, "allocation.yearly_reset", "false");
    advance_to(site, month_start(13));
    ck_assert_int_eq(deficit_of(site, "a"), 2500);
    site_free(site);
}

START_TEST(reset_of_a_subtree_leaves_the_rest)
{
    TestSite *site = site_on_the_last_second();
    allocations_reset_values(site->engine, site->partition->domain, node_of(site, "unfunded"));
    ck_assert_int_eq(deficit_of(site, "unfunded/bob"), 0);
    ck_assert_int_eq(deficit_of(site, "a"), 2500);
    ck_assert_int_eq(usage_of(site, "unfunded"), 500);
    site_free(site);
}

Suite *funding_suite(void)
{
    const TTest *tests[] = {
        award_gives_its_rate_to_all_beneath_and_its_sum_to_those_above,
        rate_delivers_the_balance_with_running_jobs_in_full_and_the_deficit,
        rate_follows_a_closing_a_reset_and_a_reversal,
        rate_is_over_at_least_a_day_and_at_least_0,
        one_step_of_the_clock_equals_many,
        future_entry_sets_the_rate_as_of_its_own_second,
        default_shares_are_the_allocations_in_core_hours,
        new_year_resets_projects_with_awards_and_keeps_running_jobs_charged,
        yearly_reset_can_be_turned_off,
        reset_of_a_subtree_leaves_the_rest,
    };
    return suite_of("funding", tests, COUNT_OF(tests));
}
