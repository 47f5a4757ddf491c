/* Least Lost Value in plans: worked examples, and the order within a membership. */
#include "tests/unit/suites.h"
#include "tests/unit/support/allocations.h"

static TestSite *create_site(const char *key)
{
    TestSite *site = site_create(1);
    set_setting(site, key, "llv");
    return site;
}

static Appraisal appraisal_of(TestSite *site, const char *id)
{
    Decision decision;
    engine_refresh(site->engine);
    plan_begin(engine_planner(site->engine), engine_site(site->engine), site->partition,
               PLAN_QUEUE);
    do {
        ck_assert(plan_next(engine_planner(site->engine), &decision));
    } while (strcmp(decision.job->id, id) != 0);
    return decision.appraisal;
}

START_TEST(worked_table_comes_out_exactly)
{
    static const struct {
        const char *id;
        double lost, gained, net_by_mean, net_by_max;
    } rows[] = {
        {"a", 55, 44.5, 10.5, -5}, {"b", 43.5, 100, -56.5, -56.5}, {"c", 160, 9.75, 150.25, 145.5}};
    TestSite *site = create_site("order.policy");
    submit_valued(site, "a", "red/ann", HOUR, "0:100, 1000:0", "fixed:100");
    submit_valued(site, "b", "red/ann", HOUR, "0:80, 400:80, 400:-20", "histogram:200=1,380=1");
    submit_valued(site, "c", "blue/bob", HOUR, "0:300, 6000:0", "fixed:600");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        set_setting(site, "llv.horizon", "mean");
        Appraisal appraisal = appraisal_of(site, rows[i].id);
        ck_assert_double_eq(appraisal.lost, rows[i].lost);
        ck_assert_double_eq(appraisal.gained, rows[i].gained);
        ck_assert_double_eq(appraisal_net(appraisal), rows[i].net_by_mean);
        set_setting(site, "llv.horizon", "max");
        ck_assert_double_eq(appraisal_net(appraisal_of(site, rows[i].id)), rows[i].net_by_max);
    }
    ASSERT_PROJECTED(site, "b a c");
    site_free(site);
}

START_TEST(job_without_a_curve_has_the_default_and_alone_has_no_net_value)
{
    TestSite *site = create_site("order.policy");
    submit(site, "plain", "red/ann", 1, HOUR);
    ck_assert_double_eq(appraisal_net(appraisal_of(site, "plain")), 0);
    submit_valued(site, "long", "red/ann", 7 * DAY / 2, "0:0", NULL);
    ck_assert_double_eq(appraisal_of(site, "long").lost, 0.5);
    set_setting(site, "llv.default_value", "9*deadline:2h");
    ck_assert_double_eq(appraisal_of(site, "long").lost, 9);
    site_free(site);
}

START_TEST(whole_mean_meets_a_deadline_exactly_despite_rounding)
{
    TestSite *site = create_site("order.policy");
    submit_valued(site, "due", "red/ann", 100, "deadline:1100", NULL);
    for (int deviation = 1; deviation <= 40; deviation++) {
        ShortText id = units_format("j%d", deviation);
        submit_valued(site, id.text, "red/ann", DAY, "0:0",
                      units_format("normal:1000,%d", deviation).text);
        ck_assert_double_eq(appraisal_of(site, id.text).lost, 0);
    }
    submit_valued(site, "longer", "red/ann", DAY, "0:0", "histogram:1000=1000000,1001=1");
    ck_assert_double_eq(appraisal_of(site, "longer").lost, 1);
    site_free(site);
}

START_TEST(job_with_nothing_left_to_lose_goes_first_after_a_week)
{
    TestSite *site = create_site("order.policy");
    submit_valued(site, "spent", "red/ann", HOUR, "deadline:1", NULL);
    advance_to(site, 7 * DAY - 1);
    submit(site, "fresh", "blue/bob", 1, HOUR);
    ASSERT_PROJECTED(site, "fresh spent");
    advance_to(site, 7 * DAY);
    ASSERT_PROJECTED(site, "spent fresh");
    site_free(site);
}

START_TEST(inflated_values_gain_nothing_on_other_users)
{
    static const char *const policies[] = {"recovery", "relative", "absolute", "fifo"};
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        TestSite *site = create_site("order.within_user");
        set_setting(site, "order.policy", policies[i]);
        submit(site, "bob1", "blue/bob", 1, 100);
        submit(site, "ann1", "red/ann", 1, 100);
        submit(site, "bob2", "blue/bob", 1, 100);
        submit(site, "ann2", "red/ann", 1, 100);
        ASSERT_PROJECTED(site, "bob1 ann1 bob2 ann2");
        JobEvent inflate = {.kind = EVENT_CHANGE, .id = "ann2"};
        ASSERT_DONE(site, try_valued(site, inflate, "1e15*deadline:150", NULL));
        ASSERT_PROJECTED(site, "bob1 ann2 bob2 ann1");
        change_job(site, "ann1", (JobEdit){.priority = amount_given(PRIORITY_MAX)});
        ASSERT_PROJECTED(site, "bob1 ann2 bob2 ann1");
        ck_assert_double_lt(appraisal_of(site, "bob1").lost, 1);
        site_free(site);
    }
}

Suite *appraisal_suite(void)
{
    const TTest *tests[] = {
        worked_table_comes_out_exactly,
        job_without_a_curve_has_the_default_and_alone_has_no_net_value,
        whole_mean_meets_a_deadline_exactly_despite_rounding,
        job_with_nothing_left_to_lose_goes_first_after_a_week,
        inflated_values_gain_nothing_on_other_users,
    };
    return suite_of("appraisal", tests, COUNT_OF(tests));
}
