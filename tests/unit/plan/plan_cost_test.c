/* A plan's cost follows its answer, not the queue. Steps are counted, never timed. */
#include "lib/engine/commands/limits.h"
#include "lib/engine/plan/planner.h"
#include "lib/engine/queue/job_index.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/nodes.h"

enum {
    QUEUE_LENGTH = 20000,
    FEW_STEPS = QUEUE_LENGTH / 40,
};

/* 8 of 64 cores are free for an hour. Narrow long jobs and wide short ones wait, and none fits,
 * though a job with the least cores and the least time among them would. */
static TestSite *create_jammed_site(void)
{
    TestSite *site = site_create(64);
    launch(site, "busy", "blue/bob", 56, HOUR);
    submit(site, "head", "red/ann", 64, 1);
    for (int i = 0; i < QUEUE_LENGTH; i++) {
        bool is_wide = i % 2 == 0;
        submit(site, units_format("j%d", i).text, "red/ann", is_wide ? 9 + i % 47 : 1 + i % 8,
               is_wide ? 10 + i % 991 : HOUR + 1 + i % 997);
    }
    return site;
}

static void assert_cheap_offers(TestSite *site, const char *expected)
{
    ASSERT_OFFERS(site, expected);
    ck_assert_uint_gt(engine_planner(site->engine)->own->walk.steps, 0);
    ck_assert_uint_lt(engine_planner(site->engine)->own->walk.steps, FEW_STEPS);
}

START_TEST(queue_is_not_scanned_when_nothing_or_only_the_last_job_fits)
{
    TestSite *site = create_jammed_site();
    assert_cheap_offers(site, "head:reserved@3600");
    submit(site, "last", "red/ann", 8, HOUR);
    assert_cheap_offers(site, "head:reserved@3600 last:backfill");
    set_setting(site, "backfill.order", "shortest");
    assert_cheap_offers(site, "head:reserved@3600 last:backfill");

    /* The counter does count: a full listing looks at every job. */
    plan_of(site, PLAN_QUEUE);
    ck_assert_uint_ge(engine_planner(site->engine)->own->walk.steps, QUEUE_LENGTH);
    site_free(site);
}

START_TEST(relative_and_absolute_plan_on_the_same_index_as_recovery)
{
    static const char *const orders[] = {"policy", "shortest", "smallest"};
    static const char *const policies[] = {"relative", "absolute"};
    TestSite *site = create_jammed_site();
    ASSERT_DONE(site,
                try_valued(site, submission(site, "last", "red/ann", 8, HOUR), NULL, "fixed:5"));
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        set_setting(site, "backfill.order", orders[i]);
        set_setting(site, "order.policy", "recovery");
        assert_cheap_offers(site, "head:reserved@3600 last:backfill");
        size_t under_recovery = engine_planner(site->engine)->own->walk.steps;
        for (size_t j = 0; j < COUNT_OF(policies); j++) {
            set_setting(site, "order.policy", policies[j]);
            ASSERT_OFFERS(site, "head:reserved@3600 last:backfill");
            ck_assert_uint_eq(engine_planner(site->engine)->own->walk.steps, under_recovery);
        }
    }
    site_free(site);
}

START_TEST(jobs_that_have_left_mislead_one_plan_at_most)
{
    TestSite *site = site_create(64);
    launch(site, "busy", "blue/bob", 56, HOUR);
    for (int i = 0; i < QUEUE_LENGTH; i++) {
        submit(site, units_format("j%d", i).text, "red/ann", i % 10 == 9 ? 1 : 64, 60);
    }
    for (int i = 9; i < QUEUE_LENGTH; i += 10) {
        report(site, EVENT_CANCEL, units_format("j%d", i).text);
    }
    ASSERT_OFFERS(site, "j0:reserved@3600");
    assert_cheap_offers(site, "j0:reserved@3600");
    site_free(site);
}

START_TEST(blocked_jobs_are_not_scanned)
{
    TestSite *site = site_create(8);
    submit_many(site, "huge", QUEUE_LENGTH / 10, "red/ann", 9, 60);
    submit(site, "last", "red/ann", 8, 60);
    assert_cheap_offers(site, "last:start");
    site_free(site);
}

START_TEST(only_the_branches_that_matter_are_opened)
{
    const int project_count = 50;
    TestSite *site = site_create(64);
    launch(site, "busy", "blue/bob", 56, HOUR);
    for (int i = 0; i < project_count; i++) {
        ShortText project = units_format("p%d", i);
        add_project(site, project.text, NULL, "1");
        for (int j = 0; j < 20; j++) {
            ShortText user = units_format("u%d", j);
            add_user(site, project.text, user.text);
            submit(site, units_format("j%d", 20 * i + j).text,
                   units_format("%s/%s", project.text, user.text).text, 64, 60);
        }
    }
    ASSERT_OFFERS(site, "j0:reserved@3600");
    ck_assert_uint_lt(engine_planner(site->engine)->own->order->entries.count,
                      2 * (size_t)project_count);
    site_free(site);
}

static size_t steps_to_list(JobIndex *index)
{
    IndexKey cursor = INDEX_KEY_FIRST;
    size_t steps = 0;
    const Job *job = NULL;
    do {
        job = job_index_next(index, &cursor, NULL, &steps);
    } while (job != NULL);
    return steps;
}

/* With a page for each job, a long queue would take fifty times the memory. */
START_TEST(jobs_arriving_backwards_share_pages)
{
    Job *job = job_create("any");
    for (int64_t in_order = 1; in_order <= 64; in_order++) {
        JobIndex index = {0};
        for (int64_t i = 0; i < 300; i++) {
            job_index_insert(&index, (IndexKey){.submit_time = i < in_order ? i : 1000 - i}, job);
        }
        /* Two levels and the job itself, and now and then a step to the next page. */
        ck_assert_uint_lt(steps_to_list(&index), 1000);
        job_index_free(&index);
    }
    job_free(job);
}

/* A long queue for a100s, and behind it a job for a v100 that is larger in every way. */
static TestSite *create_gpu_site(void)
{
    TestSite *site = site_create_on_nodes();
    add_nodes(site, "a1", "cores=8,gpu:a100=2", NULL);
    add_nodes(site, "v1", "cores=8,gpu:v100=2", NULL);
    for (int i = 0; i < QUEUE_LENGTH; i++) {
        submit_asking(site, units_format("j%d", i).text, "red/ann", "cores=1,gpu:a100=1", HOUR);
    }
    submit_asking(site, "last", "red/ann", "cores=4,gpu:v100=2", 2 * HOUR);
    return site;
}

START_TEST(jobs_that_want_a_busy_type_are_not_scanned)
{
    TestSite *site = create_gpu_site();
    assert_cheap_offers(site, "j0:start j1:start j2:reserved@3600 last:backfill");
    site_free(site);
}

START_TEST(jobs_at_a_limit_on_a_type_are_not_scanned)
{
    TestSite *site = create_gpu_site();
    NamedLimitEdit named = {.kind = LIMIT_RESOURCE, .name = "gpu:a100", .most = amount_given(1)};
    ASSERT_DONE(site, limits_change(site->engine, (LimitScope){.user = "ann"},
                                    &(LimitsEdit){&named, .named_count = 1}, &site->error));
    assert_cheap_offers(site, "j0:start last:start");
    site_free(site);
}

Suite *plan_cost_suite(void)
{
    const TTest *tests[] = {
        queue_is_not_scanned_when_nothing_or_only_the_last_job_fits,
        relative_and_absolute_plan_on_the_same_index_as_recovery,
        jobs_that_have_left_mislead_one_plan_at_most,
        blocked_jobs_are_not_scanned,
        only_the_branches_that_matter_are_opened,
        jobs_arriving_backwards_share_pages,
        jobs_that_want_a_busy_type_are_not_scanned,
        jobs_at_a_limit_on_a_type_are_not_scanned,
    };
    return suite_of("plan_cost", tests, COUNT_OF(tests));
}
