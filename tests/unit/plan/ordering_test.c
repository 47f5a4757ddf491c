/* The order of the queue: the policies' keys, tiers and order.max_wait. */
#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"

static void submit_with_priority(TestSite *site, const char *id, const char *owner,
                                 int64_t priority)
{
    JobEvent event = submission(site, id, owner, 1, 100);
    event.edit.priority = amount_given(priority);
    apply_event(site, event);
}

/* A full machine with no reservations, where the queue is just the policy's order. */
static TestSite *create_full_site(void)
{
    TestSite *site = site_create(1);
    add_project(site, "other", NULL, "0");
    add_user(site, "other", "zed");
    launch(site, "filler", "other/zed", 1, SECONDS_PER_YEAR);
    set_setting(site, "backfill.reservations", "0");
    return site;
}

START_TEST(project_value_comes_before_user_value)
{
    TestSite *site = create_full_site();
    add_user(site, "red", "fresh");
    add_usage(site, "red/ann", 20);
    add_usage(site, "blue/bob", 10);
    submit_with_priority(site, "ann", "red/ann", 255);
    submit_with_priority(site, "fresh", "red/fresh", 127);
    submit_with_priority(site, "bob", "blue/bob", 0);
    ASSERT_QUEUE(site, "bob:waiting fresh:waiting ann:waiting");
    site_free(site);
}

START_TEST(priority_then_submission_then_arrival_break_ties)
{
    TestSite *site = create_full_site();
    advance_to(site, 100);
    submit_with_priority(site, "low", "red/ann", 126);
    submit(site, "first", "blue/bob", 1, 100);
    submit(site, "second", "red/ann", 1, 100);
    JobEvent backdated = submission(site, "older", "red/ann", 1, 100);
    backdated.submit_time = amount_given(99);
    apply_event(site, backdated);
    submit_with_priority(site, "high", "blue/bob", 128);
    ASSERT_QUEUE(site, "high:waiting older:waiting first:waiting second:waiting low:waiting");
    site_free(site);
}

START_TEST(shorter_path_is_padded_with_the_maximum)
{
    TestSite *site = create_full_site();
    add_project(site, "sub", "red", NULL);
    add_user(site, "sub", "used");
    add_user(site, "sub", "fresh");
    add_usage(site, "sub/used", 50);
    add_usage(site, "red/ann", 50);
    submit(site, "used", "sub/used", 1, 100);
    submit(site, "fresh1", "sub/fresh", 1, 100);
    submit(site, "ann", "red/ann", 1, 100);
    submit(site, "fresh2", "sub/fresh", 1, 100);
    ASSERT_QUEUE(site, "fresh1:waiting ann:waiting fresh2:waiting used:waiting");
    site_free(site);
}

START_TEST(padding_goes_on_for_as_many_levels_as_are_tied)
{
    TestSite *site = create_full_site();
    set_setting(site, "recovery.user_rate", "0");
    add_project(site, "sub", "red", "10");
    add_project(site, "deep", "sub", "10");
    add_user(site, "deep", "cat");
    add_usage(site, "deep/cat", 10);
    advance_to(site, 1);
    submit(site, "cat", "deep/cat", 1, 100);
    submit(site, "ann", "red/ann", 1, 100);
    ASSERT_QUEUE(site, "ann:waiting cat:waiting");
    site_free(site);
}

START_TEST(recovery_alone_reorders_the_queue)
{
    TestSite *site = create_full_site();
    set_rate(site, "red", "1");
    add_usage(site, "red/ann", 100);
    add_usage(site, "blue/bob", 50);
    submit(site, "bob", "blue/bob", 1, 100);
    submit(site, "ann", "red/ann", 1, 100);
    advance_to(site, 50);
    ASSERT_QUEUE(site, "bob:waiting ann:waiting");
    advance_to(site, 51);
    ASSERT_QUEUE(site, "ann:waiting bob:waiting");
    site_free(site);
}

START_TEST(fifo_ignores_values_and_priority_but_keeps_them)
{
    TestSite *site = create_full_site();
    set_setting(site, "order.policy", "fifo");
    add_usage(site, "red/ann", 100);
    submit_with_priority(site, "a", "red/ann", 0);
    submit_with_priority(site, "b", "red/ann", 255);
    submit(site, "c", "blue/bob", 1, 100);
    ASSERT_QUEUE(site, "a:waiting b:waiting c:waiting");
    SettingEdit own_policy = {"order.policy", "recovery"};
    change_partition(site, (PartitionEdit){.settings = &own_policy, .setting_count = 1});
    ASSERT_QUEUE(site, "c:waiting b:waiting a:waiting");
    site_free(site);
}

START_TEST(tier_comes_before_max_wait_and_values)
{
    TestSite *site = create_full_site();
    add_class(site, "urgent", (JobClassEdit){.tier = amount_given(1)});
    add_class(site, "spare", (JobClassEdit){.tier = amount_given(-1)});
    set_setting(site, "order.max_wait", "100");
    add_usage(site, "red/ann", 100);
    submit_in_class(site, "spare", "blue/bob", "spare");
    submit(site, "overdue", "blue/bob", 1, 100);
    advance_to(site, 100);
    submit_in_class(site, "urgent", "red/ann", "urgent");
    ASSERT_QUEUE(site, "urgent:waiting overdue:waiting spare:waiting");
    site_free(site);
}

START_TEST(overdue_jobs_go_first_in_submission_order)
{
    TestSite *site = create_full_site();
    set_setting(site, "order.max_wait", "100");
    add_usage(site, "red/ann", 100);
    submit_with_priority(site, "a", "red/ann", 0);
    submit_with_priority(site, "b", "red/ann", 255);
    submit(site, "c", "blue/bob", 1, 100);
    advance_to(site, 99);
    submit_with_priority(site, "new", "blue/bob", 255);
    ASSERT_QUEUE(site, "new:waiting c:waiting b:waiting a:waiting");
    advance_to(site, 100);
    ASSERT_QUEUE(site, "a:waiting b:waiting c:waiting new:waiting");
    set_setting(site, "order.max_wait", "off");
    ASSERT_QUEUE(site, "new:waiting c:waiting b:waiting a:waiting");
    site_free(site);
}

/* Job "a" of red/ann must pass order.max_wait at exactly `time`. */
static void assert_overdue_at(TestSite *site, int64_t time)
{
    add_usage(site, "red/ann", 100);
    advance_to(site, time - 1);
    submit(site, "rival", "blue/bob", 1, 100);
    ASSERT_QUEUE(site, "rival:waiting a:waiting");
    advance_to(site, time);
    ASSERT_QUEUE(site, "a:waiting rival:waiting");
}

START_TEST(max_wait_leaves_out_time_held)
{
    TestSite *site = create_full_site();
    set_setting(site, "order.max_wait", "100");
    submit(site, "a", "red/ann", 1, 100);
    report_at(site, 30, EVENT_HOLD, "a");
    report_at(site, 500, EVENT_RELEASE, "a");
    assert_overdue_at(site, 570);
    site_free(site);
}

START_TEST(max_wait_leaves_out_a_hold_reported_after_another_change)
{
    TestSite *site = create_full_site();
    set_setting(site, "order.max_wait", "100");
    submit(site, "a", "red/ann", 1, 100);
    advance_to(site, 90);
    change_job(site, "a", (JobEdit){.priority = amount_given(1)});
    report_dated(site, 30, EVENT_HOLD, "a");
    report(site, EVENT_RELEASE, "a");
    assert_overdue_at(site, 160);
    site_free(site);
}

START_TEST(max_wait_leaves_out_time_before_eligibility)
{
    TestSite *site = create_full_site();
    set_setting(site, "order.max_wait", "100");
    submit(site, "a", "red/ann", 1, 100);
    advance_to(site, 20);
    change_job(site, "a", (JobEdit){.not_before = amount_given(400)});
    assert_overdue_at(site, 480);
    site_free(site);
}

START_TEST(max_wait_leaves_out_time_run)
{
    TestSite *site = create_full_site();
    set_setting(site, "order.max_wait", "100");
    submit(site, "a", "red/ann", 1, 100);
    report_at(site, 40, EVENT_START, "a");
    report_at(site, 300, EVENT_REQUEUE, "a");
    assert_overdue_at(site, 360);
    site_free(site);
}

START_TEST(unstable_ties)
{
    TestSite *site = create_full_site();
    for (int i = 100; i > 0; i--) {
        submit(site, units_format("j%d", i).text, i % 3 == 0 ? "red/ann" : "blue/bob", 1, 100);
    }
    for (int call = 0; call < 3; call++) {
        Decision decision;
        plan_begin(engine_planner(site->engine), engine_site(site->engine), site->partition,
                   PLAN_QUEUE);
        for (int i = 100; i > 0; i--) {
            ShortText expected = units_format("j%d", i);
            ck_assert(plan_next(engine_planner(site->engine), &decision));
            ck_assert_str_eq(decision.job->id, expected.text);
        }
        /* Taking a job out and putting it back must not move it. */
        report(site, EVENT_HOLD, "j99");
        report(site, EVENT_RELEASE, "j99");
    }
    site_free(site);
}

START_TEST(projected_queue_charges_each_job_in_turn)
{
    TestSite *site = create_full_site();
    submit(site, "long", "red/ann", 1, 250);
    submit(site, "next", "red/ann", 1, 100);
    submit_many(site, "b", 4, "blue/bob", 1, 100);
    ASSERT_PROJECTED(site, "long b1 b2 b3 next b4");
    report(site, EVENT_HOLD, "long");
    ASSERT_PROJECTED(site, "long next b1 b2 b3 b4");
    ck_assert_int_eq(deficit_of(site, "blue"), 0);
    site_free(site);
}

Suite *ordering_suite(void)
{
    const TTest *tests[] = {
        project_value_comes_before_user_value,
        priority_then_submission_then_arrival_break_ties,
        shorter_path_is_padded_with_the_maximum,
        padding_goes_on_for_as_many_levels_as_are_tied,
        recovery_alone_reorders_the_queue,
        fifo_ignores_values_and_priority_but_keeps_them,
        tier_comes_before_max_wait_and_values,
        overdue_jobs_go_first_in_submission_order,
        max_wait_leaves_out_time_held,
        max_wait_leaves_out_a_hold_reported_after_another_change,
        max_wait_leaves_out_time_before_eligibility,
        max_wait_leaves_out_time_run,
        unstable_ties,
        projected_queue_charges_each_job_in_turn,
    };
    return suite_of("ordering", tests, COUNT_OF(tests));
}
