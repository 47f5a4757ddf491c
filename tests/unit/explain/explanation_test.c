/* The numbers in an explanation, held against what then happens. */
#include "lib/engine/analysis/explanation.h"

#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"

static Explanation explain(TestSite *site, const char *id)
{
    engine_refresh(site->engine);
    Explanation explanation =
        explanation_of(site->engine, engine_planner(site->engine), (Job *)job_of(site, id));
    site_commit(site);
    return explanation;
}

static Lead only_lead(TestSite *site, const char *id)
{
    Explanation explanation = explain(site, id);
    ck_assert_uint_eq(explanation.leads.count, 1);
    Lead lead = explanation.leads.items[0];
    explanation_free(&explanation);
    return lead;
}

/* The machine is full for long. "mine" of red came before "theirs" of blue. */
static TestSite *create_contest(const char *policy)
{
    TestSite *site = site_create(8);
    set_setting(site, "order.policy", policy);
    add_project(site, "green", NULL, "0");
    add_user(site, "green", "gus");
    launch(site, "filler", "green/gus", 8, 1000 * HOUR);
    submit(site, "mine", "red/ann", 8, HOUR);
    submit(site, "theirs", "blue/bob", 8, HOUR);
    return site;
}

static bool goes_first(TestSite *site, const char *id)
{
    return strncmp(plan_of(site, PLAN_QUEUE), id, strlen(id)) == 0;
}

START_TEST(recovery_turns_a_lead_at_the_very_second)
{
    static const struct {
        const char *own_rate;
        const char *rival_rate;
        int64_t seconds;
    } cases[] = {{"5", "2", 200}, {"2", "5", 500}, {"5/2", "0", 240}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        TestSite *site = create_contest("recovery");
        set_rate(site, "red", cases[i].own_rate);
        set_rate(site, "blue", cases[i].rival_rate);
        add_usage(site, "red/ann", 1000);
        add_usage(site, "blue/bob", 400);
        Lead lead = only_lead(site, "mine");
        ck_assert_int_eq(lead.key, KEY_VALUE);
        ck_assert_ptr_eq(lead.rival.node, node_of(site, "blue"));
        ck_assert_int_eq(lead.margin, 600);
        ck_assert_int_eq(lead.turn_time, cases[i].seconds);
        advance_to(site, lead.turn_time - 1);
        ck_assert(goes_first(site, "theirs"));
        advance_to(site, lead.turn_time);
        ck_assert(goes_first(site, "mine"));
        site_free(site);
    }
}

START_TEST(a_value_that_does_not_recover_never_turns)
{
    TestSite *site = create_contest("recovery");
    add_usage(site, "red/ann", 1);
    ck_assert_int_eq(only_lead(site, "mine").turn_time, TIME_NEVER);
    site_free(site);
}

START_TEST(the_margin_is_the_least_charge_that_turns_a_share)
{
    static const char *const policies[] = {"relative", "absolute"};
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        TestSite *site = create_contest(policies[i]);
        change_node(site, "red", (AccountEdit){.shares = amount_given(3)});
        change_node(site, "blue", (AccountEdit){.shares = amount_given(7)});
        add_usage(site, "red/ann", 1000);
        Lead lead = only_lead(site, "mine");
        ck_assert_int_eq(lead.key, KEY_SHARE);
        add_usage(site, "blue/bob", lead.margin - 1);
        ck_assert(goes_first(site, "theirs"));
        add_usage(site, "blue/bob", 1);
        ck_assert(goes_first(site, "mine"));
        site_free(site);
    }
}

START_TEST(within_a_project_the_rival_is_a_user)
{
    TestSite *site = create_contest("recovery");
    report(site, EVENT_CANCEL, "theirs");
    add_user(site, "red", "al");
    add_usage(site, "red/ann", 5);
    submit_many(site, "al", 3, "red/al", 8, HOUR);
    Lead lead = only_lead(site, "mine");
    ck_assert_ptr_eq(lead.rival.node, node_of(site, "red/al"));
    ck_assert_ptr_eq(lead.own.node, node_of(site, "red/ann"));
    ck_assert_int_eq(lead.job_count, 3);
    site_free(site);
}

START_TEST(a_lead_counts_what_the_plan_starts)
{
    TestSite *site = site_create(8);
    submit(site, "first", "red/ann", 8, 100);
    submit(site, "mine", "red/ann", 8, 100);
    submit(site, "theirs", "blue/bob", 8, 100);
    Explanation explanation = explain(site, "mine");
    ck_assert_uint_eq(explanation.leads.count, 2);
    ck_assert(explanation.leads.items[0].counts_starts);
    ck_assert_int_eq(explanation.leads.items[0].margin, 800);
    ck_assert_int_eq(explanation.leads.items[1].key, KEY_SUBMISSION);
    explanation_free(&explanation);
    site_free(site);
}

START_TEST(each_key_is_named)
{
    TestSite *site = create_contest("recovery");
    ck_assert_int_eq(only_lead(site, "theirs").key, KEY_SUBMISSION);
    change_job(site, "theirs", (JobEdit){.priority = amount_given(200)});
    ck_assert_int_eq(only_lead(site, "mine").key, KEY_PRIORITY);

    set_setting(site, "order.policy", "llv");
    change_job(site, "theirs", (JobEdit){.time_limit = amount_given(60)});
    ck_assert_int_eq(only_lead(site, "mine").key, KEY_NET_LOST_VALUE);

    set_setting(site, "backfill.reservations", "0");
    set_setting(site, "backfill.order", "shortest");
    ck_assert_int_eq(only_lead(site, "mine").key, KEY_LENGTH);
    set_setting(site, "backfill.order", "policy");

    report(site, EVENT_HOLD, "theirs");
    advance_to(site, HOUR);
    report(site, EVENT_RELEASE, "theirs");
    set_setting(site, "order.max_wait", "1h");
    ck_assert_int_eq(only_lead(site, "theirs").key, KEY_MAX_WAIT);

    add_class(site, "high", (JobClassEdit){.tier = amount_given(1)});
    change_job(site, "theirs", (JobEdit){.job_class = "high"});
    ck_assert_int_eq(only_lead(site, "mine").key, KEY_TIER);
    site_free(site);
}

START_TEST(of_several_reservations_the_one_in_the_way_is_named)
{
    TestSite *site = site_create(10);
    set_setting(site, "order.policy", "fifo");
    set_setting(site, "backfill.reservations", "2");
    launch(site, "running", "red/ann", 6, 100);
    submit(site, "beside", "red/ann", 6, 100);
    submit(site, "whole", "red/ann", 10, 100);
    submit(site, "mine", "blue/bob", 4, 1000);
    Explanation explanation = explain(site, "mine");
    ck_assert_str_eq(explanation.obstacle.decision.job->id, "whole");
    ck_assert_uint_eq(explanation.advice.count, 1);
    ck_assert_int_eq(explanation.advice.items[0].remedy.edit.time_limit.value, 200);
    ck_assert_int_eq(explanation.advice.items[0].charge, 800);
    explanation_free(&explanation);
    site_free(site);
}

Suite *explanation_suite(void)
{
    const TTest *tests[] = {
        recovery_turns_a_lead_at_the_very_second,
        a_value_that_does_not_recover_never_turns,
        the_margin_is_the_least_charge_that_turns_a_share,
        within_a_project_the_rival_is_a_user,
        a_lead_counts_what_the_plan_starts,
        each_key_is_named,
        of_several_reservations_the_one_in_the_way_is_named,
    };
    return suite_of("explanation", tests, COUNT_OF(tests));
}
