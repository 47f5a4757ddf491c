/* How a value falls, recovers and is given back. */
#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"

START_TEST(worked_example_at_rate_five_halves)
{
    TestSite *site = site_create(64);
    set_rate(site, "red", "5/2");
    ck_assert_int_eq(value_of(site, "red"), 1000000000000);
    launch(site, "a", "red/ann", 64, HOUR);
    ck_assert_int_eq(value_of(site, "red"), 999999769600);
    advance_to(site, 1);
    ck_assert_int_eq(value_of(site, "red"), 999999769602);
    advance_to(site, 600);
    ck_assert_int_eq(value_of(site, "red"), 999999771100);
    report(site, EVENT_FINISH, "a");
    ck_assert_int_eq(value_of(site, "red"), 999999963100);
    advance_to(site, 600 + 14759);
    ck_assert_int_eq(value_of(site, "red"), 999999999997);
    ck_assert_int_eq(value_of(site, "red/ann"), 999999999997);
    ck_assert_int_eq(standing_of(site, "red").seconds_to_full, 1);
    advance_to(site, 600 + 14760);
    ck_assert_int_eq(value_of(site, "red"), 1000000000000);
    site_free(site);
}

static int64_t deficit_after_an_hour(int64_t step)
{
    TestSite *site = site_create(8);
    set_rate(site, "red", "3/7");
    for (int64_t time = step; time <= HOUR; time += step) {
        /* A charge makes the engine work the value out, which is where a fraction could be lost. */
        add_usage(site, "red/ann", step);
        advance_to(site, time);
    }
    int64_t deficit = deficit_of(site, "red");
    site_free(site);
    return deficit;
}

START_TEST(one_step_equals_many)
{
    ck_assert_int_eq(deficit_after_an_hour(HOUR), 3600 - 1542);
    ck_assert_int_eq(deficit_after_an_hour(1), 3600 - 1542);
}

START_TEST(fraction_is_dropped_at_the_maximum)
{
    TestSite *site = site_create(8);
    set_rate(site, "red", "5/2");
    add_usage(site, "red/ann", 2);
    advance_to(site, 1);
    add_usage(site, "red/ann", 10);
    advance_to(site, 2);
    ck_assert_int_eq(deficit_of(site, "red"), 8);
    site_free(site);
}

START_TEST(return_stops_at_the_maximum_and_drops_the_fraction)
{
    TestSite *site = site_create(8);
    set_rate(site, "red", "5/2");
    launch(site, "a", "red/ann", 1, 1000);
    report_at(site, 9, EVENT_FINISH, "a");
    ck_assert_int_eq(value_of(site, "red"), FULL_VALUE);
    add_usage(site, "red/ann", 10);
    advance_to(site, 10);
    ck_assert_int_eq(deficit_of(site, "red"), 8);
    site_free(site);
}

START_TEST(value_may_go_below_zero)
{
    TestSite *site = site_create(8);
    set_setting(site, "recovery.maximum", "1000");
    add_usage(site, "red/ann", 1500);
    ck_assert_int_eq(value_of(site, "red"), -500);
    ck_assert_int_eq(value_of(site, "blue"), 1000);
    ck_assert_int_eq(standing_of(site, "red").seconds_to_full, TIME_NEVER);
    site_free(site);
}

START_TEST(clock_stepping_back_recovers_nothing_twice)
{
    TestSite *site = site_create(8);
    set_rate(site, "red", "1");
    add_usage(site, "red/ann", 1000);
    advance_to(site, 300);
    advance_to(site, 100);
    ck_assert_int_eq(deficit_of(site, "red"), 700);
    advance_to(site, 301);
    ck_assert_int_eq(deficit_of(site, "red"), 699);
    site_free(site);
}

START_TEST(new_rate_counts_from_when_it_is_set)
{
    TestSite *site = site_create(8);
    set_rate(site, "red", "1");
    add_usage(site, "red/ann", 1000);
    advance_to(site, 100);
    set_rate(site, "red", "10");
    ck_assert_int_eq(deficit_of(site, "red"), 900);
    ck_assert_int_eq(standing_of(site, "red").seconds_to_full, 90);
    advance_to(site, 110);
    ck_assert_int_eq(deficit_of(site, "red"), 800);
    site_free(site);
}

START_TEST(overflow)
{
    TestSite *site = site_create(100000);
    launch(site, "huge", "red/ann", 100000, SECONDS_PER_DAY);
    report_at(site, SECONDS_PER_DAY, EVENT_FINISH, "huge");
    add_usage(site, "blue/bob", 1000000000);
    ck_assert_int_eq(usage_of(site, "red"), 8640000000);
    ck_assert_uint_eq(standing_of(site, "red").rank, 2);
    ck_assert_uint_eq(standing_of(site, "blue").rank, 1);
    site_free(site);
}

START_TEST(job_never_billed)
{
    TestSite *site = site_create(8);
    launch(site, "long", "red/ann", 1, HOUR);
    advance_to(site, 100);
    launch(site, "short", "red/ann", 1, HOUR);
    report_at(site, 200, EVENT_FINISH, "short");
    advance_to(site, 300);
    ck_assert_int_eq(usage_of(site, "red"), 400);
    report_at(site, 1000, EVENT_FINISH, "long");
    advance_to(site, 1100);
    ck_assert_int_eq(usage_of(site, "red"), 1100);
    site_free(site);
}

START_TEST(tiny_usage)
{
    TestSite *site = site_create_empty(8);
    const char *const projects[] = {"none", "tiny", "idle"};
    for (size_t i = 0; i < COUNT_OF(projects); i++) {
        add_project(site, projects[i], NULL, NULL);
        add_user(site, projects[i], "ann");
        change_node(site, projects[i], (AccountEdit){.shares = amount_given(i > 0)});
    }
    add_usage(site, "none/ann", 1);
    add_usage(site, "tiny/ann", 1);
    advance_to(site, 10 * SECONDS_PER_YEAR);
    ck_assert_int_eq(deficit_of(site, "none"), 1);
    ck_assert_int_eq(deficit_of(site, "tiny"), 0);
    submit(site, "n", "none/ann", 1, 100);
    submit(site, "t", "tiny/ann", 1, 100);
    submit(site, "i", "idle/ann", 1, 100);
    ASSERT_PROJECTED(site, "t i n");
    site_free(site);
}

Suite *recovery_suite(void)
{
    const TTest *tests[] = {
        worked_example_at_rate_five_halves,
        one_step_equals_many,
        fraction_is_dropped_at_the_maximum,
        return_stops_at_the_maximum_and_drops_the_fraction,
        value_may_go_below_zero,
        clock_stepping_back_recovers_nothing_twice,
        new_rate_counts_from_when_it_is_set,
        overflow,
        job_never_billed,
        tiny_usage,
    };
    return suite_of("recovery", tests, COUNT_OF(tests));
}
