/* The monthly rule: who is penalized, who is rewarded, and by how much. */
#include "tests/unit/suites.h"
#include "tests/unit/support/allocations.h"

static TestSite *site_with_award(void)
{
    TestSite *site = site_create_in_year();
    add_awarded(site, "a", 1200);
    return site;
}

START_TEST(five_months_of_four_projects_to_the_core_second)
{
    const char *const owners[] = {"idle/ann", "fast/ann", "brisk/ann", "steady/ann"};
    const int64_t hours[][4] = {
        {0, 300, 150, 100}, {0, 300, 150, 100}, {0, 300, 150, 100},
        {0, 100, 50, 100},  {50, 400, 0, 100},
    };
    const char *const expected[] = {
        "brisk=3888000R fast=7776000R idle=4320000 steady=3960000 pool=324000 carried=0",
        "brisk=3456000R fast=6912000R idle=4320000 steady=3600000 pool=324000 carried=0",
        "brisk=3144000R fast=6288000R idle=3960000P steady=3240000 pool=684000 carried=0",
        "brisk=2964000 fast=5928000 idle=3600000P steady=2880000 pool=684000 carried=684000",
        "brisk=2964000 fast=5352000R idle=3240000P steady=2520000 pool=864000 carried=0",
    };
    TestSite *site = site_create_in_year();
    set_setting(site, "jeopardy.reserve", "360");
    add_awarded(site, "idle", 1200 * HOUR);
    add_awarded(site, "fast", 2400 * HOUR);
    add_awarded(site, "brisk", 1200 * HOUR);
    add_awarded(site, "steady", 1200 * HOUR);
    for (int month = 1; month <= 5; month++) {
        for (size_t i = 0; i < COUNT_OF(owners); i++) {
            if (hours[month - 1][i] > 0) {
                add_usage(site, owners[i], hours[month - 1][i] * HOUR);
            }
        }
        ASSERT_CLOSES(site, month, expected[month - 1]);
    }
    ASSERT_BALANCE(site, "fast", 5352000);
    ASSERT_BALANCE(site, "idle", 3240000);
    site_free(site);
}

START_TEST(reward_takes_exactly_110_percent_of_the_pace)
{
    TestSite *site = site_with_award();
    add_awarded(site, "b", 1200);
    add_usage(site, "a/ann", 109);
    add_usage(site, "b/ann", 110);
    ASSERT_CLOSES(site, 1, "a=1091 b=1090R pool=0 carried=0");
    site_free(site);
}

START_TEST(published_form_divides_by_the_months_elapsed)
{
    TestSite *site = site_with_award();
    set_setting(site, "jeopardy.annualize", "months-elapsed");
    add_awarded(site, "b", 1200);
    add_usage(site, "a/ann", 109);
    add_usage(site, "b/ann", 110);
    ASSERT_CLOSES(site, 1, "a=1091 b=1090R pool=0 carried=0");
    add_usage(site, "a/ann", 1201);
    add_usage(site, "b/ann", 1198);
    ASSERT_CLOSES(site, 2, "a=-110R b=-108 pool=0 carried=0");
    site_free(site);
}

START_TEST(grace_months_move_the_ceiling_and_its_beginning)
{
    TestSite *site = site_with_award();
    set_setting(site, "jeopardy.grace_months", "4");
    ASSERT_CLOSES(site, 4, "a=1200 pool=0 carried=0");
    ASSERT_CLOSES(site, 5, "a=1100P pool=100 carried=100");
    site_free(site);

    site = site_with_award();
    set_setting(site, "jeopardy.grace_months", "0");
    ASSERT_CLOSES(site, 1, "a=1100P pool=100 carried=100");
    site_free(site);
}

START_TEST(small_projects_are_neither_penalized_nor_rewarded)
{
    TestSite *site = site_with_award();
    set_setting(site, "jeopardy.small_project", "1");
    add_awarded(site, "below", 3599);
    add_awarded(site, "level", 3600);
    advance_to(site, month_start(3));
    add_usage(site, "a/ann", 600);
    ASSERT_CLOSES(site, 3, "a=600S below=3599S level=3300P pool=300 carried=300");
    site_free(site);
}

START_TEST(reserve_is_released_in_floored_parts_until_none_is_left)
{
    TestSite *site = site_with_award();
    set_setting(site, "jeopardy.grace_months", "12");
    set_setting(site, "jeopardy.reserve", "1");
    set_setting(site, "jeopardy.reserve_months", "7");
    ASSERT_CLOSES(site, 1, "a=1200 pool=514 carried=514");
    ASSERT_CLOSES(site, 6, "a=1200 pool=3085 carried=3085");
    ASSERT_CLOSES(site, 7, "a=1200 pool=3600 carried=3600");
    ASSERT_CLOSES(site, 8, "a=1200 pool=3600 carried=3600");
    site_free(site);
}

static void assert_second_month_by_basis(const char *basis, const char *expected)
{
    TestSite *site = site_with_award();
    add_awarded(site, "b", 1200);
    add_usage(site, "a/ann", 300);
    close_month(site, 1);
    set_setting(site, "jeopardy.reserve", "1");
    set_setting(site, "jeopardy.reserve_months", "1");
    set_setting(site, "jeopardy.reward_basis", basis);
    add_usage(site, "a/ann", 200);
    add_usage(site, "b/ann", 200);
    ASSERT_CLOSES(site, 2, expected);
    site_free(site);
}

START_TEST(pool_is_shared_by_the_usage_of_the_month_or_the_year)
{
    assert_second_month_by_basis("month", "a=2500R b=2800R pool=3600 carried=0");
    assert_second_month_by_basis("year", "a=3271R b=2029R pool=3600 carried=0");
}

START_TEST(equal_remainders_go_by_name)
{
    const char *const names[] = {"c", "a", "b"};
    TestSite *site = site_create_in_year();
    set_setting(site, "jeopardy.reserve", "0.0025");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        add_awarded(site, names[i], 1200);
        add_usage(site, units_format("%s/ann", names[i]).text, 200);
    }
    ASSERT_CLOSES(site, 1, "a=1001R b=1001R c=1000R pool=2 carried=0");
    site_free(site);
}

START_TEST(unused_reward_is_taken_back)
{
    TestSite *site = site_with_award();
    set_setting(site, "jeopardy.reserve", "1");
    set_setting(site, "jeopardy.reserve_months", "1");
    add_usage(site, "a/ann", 110);
    ASSERT_CLOSES(site, 1, "a=4690R pool=3600 carried=0");
    ASSERT_CLOSES(site, 3, "a=1100P pool=3590 carried=3590");
    site_free(site);
}

START_TEST(overdrawn_project_is_not_rewarded_and_the_pool_is_carried)
{
    TestSite *site = site_with_award();
    set_setting(site, "jeopardy.reserve", "1");
    add_usage(site, "a/ann", 2100);
    ASSERT_CLOSES(site, 1, "a=0R pool=900 carried=0");
    add_usage(site, "a/ann", 100);
    ASSERT_CLOSES(site, 2, "a=-100 pool=900 carried=900");
    site_free(site);
}

START_TEST(month_12_moves_nothing_and_all_expires)
{
    TestSite *site = site_with_award();
    add_awarded(site, "b", 1200);
    add_usage(site, "b/ann", 1300);
    enter_dated(site, month_start(13), ENTRY_AWARD, "a", 2400);
    ASSERT_CLOSES(site, 11, "a=300P b=-100 pool=900 carried=900");
    add_usage(site, "a/ann", 290);
    ASSERT_CLOSES(site, 12, "a=0X b=-100 pool=900 carried=0");
    const LedgerEntry *last =
        engine_site(site->engine)->entries.items[engine_site(site->engine)->entries.count - 1];
    ck_assert_int_eq(last->kind, ENTRY_EXPIRY);
    ck_assert_int_eq(last->amount, -10);
    ASSERT_CLOSES(site, 13, "a=2400 pool=0 carried=0");
    site_free(site);
}

START_TEST(project_that_joins_in_month_6_has_its_own_grace)
{
    TestSite *site = site_with_award();
    add_usage(site, "a/ann", 1200);
    advance_to(site, month_start(6) + DAY);
    add_awarded(site, "late", 700);
    ASSERT_CLOSES(site, 5, "a=0 pool=0 carried=0");
    ASSERT_CLOSES(site, 7, "a=0 late=700 pool=0 carried=0");
    ASSERT_CLOSES(site, 8, "a=0 late=600P pool=100 carried=100");
    site_free(site);
}

START_TEST(supplement_raises_the_ceiling_from_its_own_month)
{
    TestSite *site = site_with_award();
    enter_dated(site, month_start(4), ENTRY_SUPPLEMENT, "a", 900);
    ASSERT_CLOSES(site, 3, "a=1100P pool=100 carried=100");
    ASSERT_CLOSES(site, 4, "a=1900P pool=200 carried=200");
    ASSERT_CLOSES(site, 6, "a=1600P pool=500 carried=500");
    site_free(site);
}

START_TEST(ceiling_is_floored_once)
{
    TestSite *site = site_create_in_year();
    add_awarded(site, "a", 1207);
    enter_dated(site, month_start(2), ENTRY_SUPPLEMENT, "a", 6);
    /* 1005 5/6 and 5 5/11 */
    ASSERT_CLOSES(site, 4, "a=1011P pool=202 carried=202");
    site_free(site);
}

START_TEST(transfer_raises_one_ceiling_and_does_not_lower_the_other)
{
    TestSite *site = site_with_award();
    add_project(site, "b", NULL, NULL);
    advance_to(site, month_start(3));
    ASSERT_DONE(site, try_transfer(site, "a", "b", 300));
    ASSERT_CLOSES(site, 4, "a=900 b=300 pool=0 carried=0");
    ASSERT_CLOSES(site, 5, "a=900 b=270P pool=30 carried=30");
    ASSERT_CLOSES(site, 6, "a=800P b=240P pool=160 carried=160");
    site_free(site);
}

START_TEST(refund_raises_the_ceiling)
{
    TestSite *site = site_with_award();
    launch(site, "job", "a/ann", 1, 600);
    report_at(site, month_start(1) + 600, EVENT_FINISH, "job");
    close_month(site, 2);
    refund_job(site, "job", 600, (Span){0, TIME_NEVER});
    ASSERT_CLOSES(site, 6, "a=1200 pool=0 carried=0");
    /* 7/12 of the award, and 7/10 of the refund of month 3. */
    ASSERT_CLOSES(site, 7, "a=1120P pool=80 carried=80");
    site_free(site);
}

START_TEST(mistyped_award_counts_for_nothing_once_reversed)
{
    TestSite *site = site_create_in_year();
    add_awarded(site, "a", 12000);
    close_month(site, 1);
    ASSERT_DONE(site, try_reverse(site, 1));
    ASSERT_CLOSES(site, 2, "pool=0 carried=0");
    enter_dated(site, month_start(1), ENTRY_AWARD, "a", 1200);
    ASSERT_CLOSES(site, 3, "a=1100P pool=100 carried=100");
    site_free(site);
}

START_TEST(entry_of_a_penalty_explains_it)
{
    TestSite *site = site_create_in_year();
    add_awarded(site, "a", 1200 * HOUR);
    close_month(site, 3);
    const LedgerEntry *penalty = engine_site(site->engine)->entries.items[1];
    ck_assert_int_eq(penalty->kind, ENTRY_PENALTY);
    ck_assert_int_eq(penalty->effective_time, month_start(4) - 1);
    ck_assert_str_eq(penalty->author, "cron");
    ASSERT_CONTAINS(penalty->reason, "2026-09");
    ASSERT_CONTAINS(penalty->reason, "could keep 1,100.00");
    ASSERT_CONTAINS(penalty->reason, "so 100.00 went");
    site_free(site);
}

Suite *closing_suite(void)
{
    const TTest *tests[] = {
        five_months_of_four_projects_to_the_core_second,
        reward_takes_exactly_110_percent_of_the_pace,
        published_form_divides_by_the_months_elapsed,
        grace_months_move_the_ceiling_and_its_beginning,
        small_projects_are_neither_penalized_nor_rewarded,
        reserve_is_released_in_floored_parts_until_none_is_left,
        pool_is_shared_by_the_usage_of_the_month_or_the_year,
        equal_remainders_go_by_name,
        unused_reward_is_taken_back,
        overdrawn_project_is_not_rewarded_and_the_pool_is_carried,
        month_12_moves_nothing_and_all_expires,
        project_that_joins_in_month_6_has_its_own_grace,
        supplement_raises_the_ceiling_from_its_own_month,
        ceiling_is_floored_once,
        transfer_raises_one_ceiling_and_does_not_lower_the_other,
        refund_raises_the_ceiling,
        mistyped_award_counts_for_nothing_once_reversed,
        entry_of_a_penalty_explains_it,
    };
    return suite_of("closing", tests, COUNT_OF(tests));
}
