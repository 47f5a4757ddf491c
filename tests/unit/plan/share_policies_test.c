/* The order under relative and absolute, and ties under every policy. */
#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"

static const char *const share_policies[] = {"relative", "absolute"};

/* A top project with the user "u", who has one job of the project's name. */
static void add_competing_project(TestSite *site, const char *name, int64_t shares, int64_t usage)
{
    ShortText owner = units_format("%s/u", name);
    add_project(site, name, NULL, NULL);
    add_user(site, name, "u");
    change_node(site, name, (AccountEdit){.shares = amount_given(shares)});
    if (usage > 0) {
        add_usage(site, owner.text, usage);
    }
    submit(site, name, owner.text, 1, 1);
}

static void assert_factors(TestSite *site, const Policy *policy, const double expected[3])
{
    Standings standings = standings_list(site->engine, site->partition->domain, policy, NULL);
    ck_assert_uint_eq(standings.count, 6);
    for (size_t i = 0; i < 3; i++) {
        ck_assert_double_eq_tol(standings.items[2 * i].factor, expected[i], 1e-15);
        ck_assert_uint_eq(standings.items[2 * i].rank, i + 1);
    }
    ARRAY_FREE(standings);
}

START_TEST(worked_example_gives_its_factors)
{
    TestSite *site = site_create_empty(1);
    add_competing_project(site, "b", 20, 40);
    add_competing_project(site, "c", 30, 35);
    add_competing_project(site, "a", 50, 25);
    assert_factors(site, &relative_policy, (double[]){0.5, -1.0 / 7, -0.5});
    assert_factors(site, &absolute_policy, (double[]){0.25, -0.05, -0.2});
    set_setting(site, "order.policy", "relative");
    ASSERT_PROJECTED(site, "a c b");
    site_free(site);
}

START_TEST(burst_of_tied_projects_is_split_evenly)
{
    for (size_t i = 0; i < COUNT_OF(share_policies); i++) {
        TestSite *site = site_create(10);
        set_setting(site, "order.policy", share_policies[i]);
        set_setting(site, "backfill.reservations", "0");
        submit_many(site, "r", 100, "red/ann", 1, HOUR);
        submit_many(site, "b", 100, "blue/bob", 1, HOUR);
        ASSERT_OFFERS(site, "r1:start b1:start r2:start b2:start r3:start b3:start r4:start "
                            "b4:start r5:start b5:start");
        site_free(site);
    }
}

START_TEST(equal_jobs_keep_their_order_of_arrival)
{
    static const char *const settings[][2] = {
        {"order.policy", "relative"},
        {"order.policy", "absolute"},
        {"order.within_user", "llv"},
        {"order.policy", "llv"},
    };
    TestSite *site = site_create(1);
    set_setting(site, "order.policy", "fifo");
    for (int i = 0; i < 100; i++) {
        submit_valued(site, units_format("j%d", i).text, "red/ann", HOUR, "0:1,77m:0.3",
                      "lognormal:17m,0.7");
    }
    char *by_arrival = memory_copy_text(plan_of(site, PLAN_PROJECTED));
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        set_setting(site, settings[i][0], settings[i][1]);
        ASSERT_PROJECTED(site, by_arrival);
        advance_to(site, engine_now(site->engine) + 7);
        ASSERT_PROJECTED(site, by_arrival);
    }
    free(by_arrival);
    site_free(site);
}

START_TEST(ten_idle_years_leave_finite_factors_and_the_same_order)
{
    TestSite *site = site_create_empty(1);
    add_competing_project(site, "unshared", 0, 0);
    add_competing_project(site, "heavy", 1, 3000);
    add_competing_project(site, "light", 1, 1000);
    add_competing_project(site, "unused", 1, 0);
    advance_to(site, 10 * SECONDS_PER_YEAR);
    /* Blocked jobs are not charged, so the listing shows the order as it stands. */
    change_partition(site, (PartitionEdit){.available[RESOURCE_CORES] = amount_given(0)});
    for (size_t i = 0; i < COUNT_OF(share_policies); i++) {
        set_setting(site, "order.policy", share_policies[i]);
        ASSERT_PROJECTED(site, "unused light heavy unshared");
    }
    ck_assert_double_eq_tol(standing_of(site, "light").factor, 0.25, 1e-12);
    ck_assert_double_eq(standing_of(site, "unshared").factor, -1);

    /* Now the usage fades to nothing at all. */
    set_setting(site, "usage.half_life", "1");
    for (int64_t wait = 1000; wait < SECONDS_PER_YEAR; wait *= 1000) {
        advance_to(site, engine_now(site->engine) + wait);
        ASSERT_PROJECTED(site, "heavy light unused unshared");
        ck_assert_double_eq(standing_of(site, "heavy").factor, 1);
    }
    site_free(site);
}

START_TEST(relative_parts_siblings_whose_factors_round_alike)
{
    TestSite *site = site_create_empty(1);
    set_setting(site, "order.policy", "relative");
    set_setting(site, "usage.half_life", "1");
    add_competing_project(site, "more", 1, 2);
    add_competing_project(site, "less", 1, 1);
    advance_to(site, 100);
    add_competing_project(site, "recent", 1, 1000);
    ck_assert_double_eq(standing_of(site, "more").factor, standing_of(site, "less").factor);
    ASSERT_PROJECTED(site, "less more recent");
    site_free(site);
}

Suite *share_policies_suite(void)
{
    const TTest *tests[] = {
        worked_example_gives_its_factors,
        burst_of_tied_projects_is_split_evenly,
        equal_jobs_keep_their_order_of_arrival,
        ten_idle_years_leave_finite_factors_and_the_same_order,
        relative_parts_siblings_whose_factors_round_alike,
    };
    return suite_of("share_policies", tests, COUNT_OF(tests));
}
