/* What is known of a plan before it is made. */
#include "lib/engine/plan/plan.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"

static bool offers_are_slow(const TestSite *site)
{
    return plan_is_slow(site->partition, PLAN_OFFERS, 0);
}

START_TEST(start_is_possible_only_for_a_ready_job_that_fits)
{
    TestSite *site = site_create(8);
    launch(site, "busy", "blue/bob", 6, HOUR);
    submit(site, "wide", "red/ann", 3, HOUR);
    ck_assert(!plan_may_start_any(site->partition));
    submit(site, "narrow", "red/ann", 2, SECONDS_PER_YEAR);
    ck_assert(plan_may_start_any(site->partition));
    report(site, EVENT_HOLD, "narrow");
    ck_assert(!plan_may_start_any(site->partition));
    site_free(site);
}

START_TEST(long_queue_is_slow_only_where_each_job_is_looked_at)
{
    static const struct {
        const char *key;
        const char *value;
        bool offers_are_slow;
        bool projection_is_slow;
    } steps[] = {
        {"order.policy", "relative", false, false},
        {"order.policy", "llv", true, true},
        {"order.policy", "recovery", false, false},
        {"order.within_user", "llv", true, true},
        {"order.within_user", "priority", false, false},
        {"backfill.reservations", "all", true, false},
        {"backfill.reservations", "500", false, false},
        {"durations.learn", "true", false, false},
        {"backfill.order", "smallest", true, false},
        {"durations.learn", "false", false, false},
    };
    TestSite *site = site_create(8);
    submit_many(site, "j", 5001, "red/ann", 1, HOUR);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        set_setting(site, steps[i].key, steps[i].value);
        ck_assert_msg(offers_are_slow(site) == steps[i].offers_are_slow, "step %zu", i);
        ck_assert_msg(plan_is_slow(site->partition, PLAN_PROJECTED, 10) ==
                          steps[i].projection_is_slow,
                      "step %zu", i);
    }
    site_free(site);
}

START_TEST(intricate_jobs_are_slow_to_appraise_until_they_leave)
{
    TestSite *site = site_create(8);
    set_setting(site, "order.policy", "llv");
    for (int i = 0; !offers_are_slow(site); i++) {
        ck_assert_int_lt(i, 500);
        submit_valued(site, units_format("j%d", i).text, "red/ann", HOUR, "0:4,1:3,2:2,3:1,4:0",
                      "exponential:1m");
    }
    report(site, EVENT_CANCEL, "j99");
    ck_assert(!offers_are_slow(site));
    site_free(site);
}

START_TEST(absolute_is_slow_with_many_charges_among_many_nodes)
{
    TestSite *site = site_create(1000);
    for (int i = 0; i < 400; i++) {
        ShortText name = units_format("u%d", i);
        add_user(site, "red", name.text);
        submit(site, name.text, units_format("red/%s", name.text).text, 1, HOUR);
    }
    set_setting(site, "order.policy", "relative");
    ck_assert(!offers_are_slow(site));
    set_setting(site, "order.policy", "absolute");
    ck_assert(offers_are_slow(site));
    launch(site, "busy", "blue/bob", 990, HOUR);
    ck_assert(!offers_are_slow(site));
    ck_assert(plan_is_slow(site->partition, PLAN_PROJECTED, 400));
    ck_assert(!plan_is_slow(site->partition, PLAN_PROJECTED, 10));
    site_free(site);
}

Suite *effort_suite(void)
{
    const TTest *tests[] = {
        start_is_possible_only_for_a_ready_job_that_fits,
        long_queue_is_slow_only_where_each_job_is_looked_at,
        intricate_jobs_are_slow_to_appraise_until_they_leave,
        absolute_is_slow_with_many_charges_among_many_nodes,
    };
    return suite_of("effort", tests, COUNT_OF(tests));
}
