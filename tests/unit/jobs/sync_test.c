/* A sync after the resource manager was away, and what corrects it. */
#include "lib/engine/commands/events.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"

static int64_t begin(TestSite *site)
{
    return sync_begin(site->engine, site->partition->cluster);
}

/* The number of jobs lost, or -1 if refused. */
static int64_t end(TestSite *site, int64_t sync_id)
{
    JobList lost = {0};
    bool ended = sync_end(site->engine, site->partition->cluster, sync_id, &lost, &site->error);
    int64_t count = (int64_t)lost.count;
    ARRAY_FREE(lost);
    site_commit(site);
    return ended ? count : -1;
}

/* "ghost" of red/ann has run on 2 cores since 0, and "kept" waits. The resource manager was last
 * heard at 100, and it is now 500. */
static TestSite *create_silent_site(void)
{
    TestSite *site = site_create(8);
    launch(site, "ghost", "red/ann", 2, 1000);
    advance_to(site, 100);
    submit(site, "kept", "blue/bob", 1, 10);
    advance_to(site, 500);
    return site;
}

START_TEST(ghost_jobs)
{
    TestSite *site = create_silent_site();
    int64_t sync_id = begin(site);
    submit(site, "kept", "blue/bob", 1, 10);
    submit(site, "new", "blue/bob", 1, 10);
    ck_assert_int_eq(end(site, sync_id), 1);
    ck_assert_int_eq(job_of(site, "ghost")->state, JOB_LOST);
    ck_assert_int_eq(usage_of(site, "red"), 200);
    ck_assert_int_eq(deficit_of(site, "red"), 200);
    ASSERT_QUEUE(site, "kept:start new:start");
    site_free(site);
}

START_TEST(true_end_corrects_a_lost_job_once)
{
    const int64_t true_ends[] = {40, 350};
    for (size_t i = 0; i < COUNT_OF(true_ends); i++) {
        TestSite *site = create_silent_site();
        ck_assert_int_eq(end(site, begin(site)), 2);
        report_dated(site, true_ends[i], EVENT_FINISH, "ghost");
        report(site, EVENT_FINISH, "ghost");
        ck_assert_int_eq(job_of(site, "ghost")->state, JOB_FINISHED);
        ck_assert_int_eq(usage_of(site, "red"), 2 * true_ends[i]);
        ck_assert_int_eq(deficit_of(site, "red"), 2 * true_ends[i]);
        site_free(site);
    }
}

START_TEST(correction_goes_to_the_projects_that_were_charged)
{
    TestSite *site = create_silent_site();
    end(site, begin(site));
    ASSERT_DONE(site, tree_move_project(site->engine, node_of(site, "red"), node_of(site, "blue"),
                                        &site->error));
    report_dated(site, 350, EVENT_FINISH, "ghost");
    ck_assert_int_eq(usage_of(site, "red"), 700);
    ck_assert_int_eq(usage_of(site, "blue"), 0);
    site_free(site);
}

START_TEST(lost_jobs_come_back_with_a_requeue_or_a_first_start)
{
    TestSite *site = create_silent_site();
    end(site, begin(site));
    report_dated(site, 300, EVENT_REQUEUE, "ghost");
    report(site, EVENT_START, "kept");
    ASSERT_QUEUE(site, "ghost:start");
    ck_assert_int_eq(job_of(site, "ghost")->run_number, 2);
    ck_assert_int_eq(usage_of(site, "red"), 600);
    ck_assert_int_eq(deficit_of(site, "blue"), 10);
    site_free(site);
}

START_TEST(unfinished_sync_closes_nothing)
{
    TestSite *site = create_silent_site();
    int64_t abandoned = begin(site);
    advance_to(site, 900);
    int64_t latest = begin(site);
    ck_assert_int_eq(end(site, abandoned), -1);
    ck_assert_int_eq(job_of(site, "ghost")->state, JOB_RUNNING);
    ck_assert_int_eq(end(site, latest), 2);
    ck_assert_int_eq(job_of(site, "ghost")->end_time, 100);
    site_free(site);
}

START_TEST(ending_a_sync_again_closes_nothing)
{
    TestSite *site = create_silent_site();
    int64_t sync_id = begin(site);
    report(site, EVENT_START, "ghost");
    ck_assert_int_eq(end(site, sync_id), 1);
    submit(site, "later", "red/ann", 1, 10);
    ck_assert_int_eq(end(site, sync_id), 0);
    ck_assert_int_eq(end(site, begin(site)), 2);
    site_free(site);
}

START_TEST(refused_event_still_names_its_job)
{
    TestSite *site = create_silent_site();
    int64_t sync_id = begin(site);
    ASSERT_REFUSED(site, try_report(site, EVENT_FINISH, "kept"), ERROR_FAILED_PRECONDITION);
    ck_assert_int_eq(end(site, sync_id), 1);
    ASSERT_QUEUE(site, "kept:start");
    site_free(site);
}

START_TEST(sync_leaves_other_clusters_alone)
{
    TestSite *site = create_silent_site();
    Partition *first = site->partition;
    site->partition = add_partition(site, "far", (PartitionLocation){.cluster = "east"}, 8);
    submit(site, "kept", "red/ann", 1, 10);
    ck_assert_int_eq(end(site, begin(site)), 1);
    site->partition = first;
    ASSERT_QUEUE(site, "kept:start");
    site_free(site);
}

Suite *sync_suite(void)
{
    const TTest *tests[] = {
        ghost_jobs,
        true_end_corrects_a_lost_job_once,
        correction_goes_to_the_projects_that_were_charged,
        lost_jobs_come_back_with_a_requeue_or_a_first_start,
        unfinished_sync_closes_nothing,
        ending_a_sync_again_closes_nothing,
        refused_event_still_names_its_job,
        sync_leaves_other_clusters_alone,
    };
    return suite_of("sync", tests, COUNT_OF(tests));
}
