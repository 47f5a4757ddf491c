/* The life of a job whose events arrive once and on time. */
#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"

START_TEST(cancel_before_start)
{
    TestSite *site = site_create(8);
    launch(site, "runs", "red/ann", 2, 100);
    submit(site, "waits", "red/ann", 4, 1000);
    report_at(site, 10, EVENT_CANCEL, "waits");
    Standing standing = standing_of(site, "red");
    ck_assert_int_eq(standing.value, FULL_VALUE - 200);
    ck_assert_int_eq(standing.jobs.running, 1);
    ck_assert_int_eq(standing.jobs.pending, 0);
    ck_assert_uint_eq(site->settled_runs, 0);
    ck_assert_int_eq(job_of(site, "waits")->state, JOB_CANCELLED);
    site_free(site);
}

START_TEST(cancel_of_a_running_job_settles_it)
{
    TestSite *site = site_create(10);
    launch(site, "a", "red/ann", 10, 1000);
    report_at(site, 400, EVENT_CANCEL, "a");
    ck_assert_int_eq(deficit_of(site, "red"), 4000);
    ck_assert_int_eq(job_of(site, "a")->run->outcome, OUTCOME_CANCELLED);
    ck_assert_int_eq(site->partition->in_use.of[RESOURCE_CORES], 0);
    site_free(site);
}

START_TEST(requeue)
{
    TestSite *site = site_create(8);
    launch(site, "a", "red/ann", 2, 1000);
    advance_to(site, 50);
    submit(site, "younger", "red/ann", 1, 10);
    report_at(site, 100, EVENT_REQUEUE, "a");
    ck_assert_int_eq(deficit_of(site, "red"), 200);
    ASSERT_PROJECTED(site, "a younger");
    report_at(site, 500, EVENT_START, "a");
    ck_assert_int_eq(deficit_of(site, "red"), 2200);
    report_at(site, 800, EVENT_FINISH, "a");
    ck_assert_int_eq(deficit_of(site, "red"), 800);
    ck_assert_int_eq(usage_of(site, "red"), 800);
    ck_assert_uint_eq(site->settled_runs, 2);
    ck_assert_int_eq(job_of(site, "a")->run->number, 2);
    site_free(site);
}

START_TEST(held_job_is_blocked_until_released)
{
    TestSite *site = site_create(1);
    JobEvent event = submission(site, "a", "red/ann", 1, 100);
    event.held = true;
    apply_event(site, event);
    submit(site, "b", "red/ann", 1, 100);
    ASSERT_QUEUE(site, "a:blocked b:start");
    ck_assert_str_eq(reason_of(site, "a"), "held");
    report(site, EVENT_RELEASE, "a");
    ASSERT_QUEUE(site, "a:start b:reserved@100");
    site_free(site);
}

START_TEST(job_is_eligible_from_its_not_before_time)
{
    TestSite *site = site_create(1);
    JobEvent event = submission(site, "a", "red/ann", 1, 100);
    event.edit.not_before = amount_given(60);
    apply_event(site, event);
    advance_to(site, 59);
    ASSERT_QUEUE(site, "a:blocked");
    ck_assert_str_eq(reason_of(site, "a"), "not before 1970-01-01T00:01:00Z");
    advance_to(site, 60);
    ASSERT_QUEUE(site, "a:start");
    site_free(site);
}

START_TEST(suspension_counts_toward_neither_usage_nor_the_limit)
{
    TestSite *site = site_create(2);
    launch(site, "a", "red/ann", 2, 100);
    submit(site, "next", "blue/bob", 2, 100);
    report_at(site, 30, EVENT_SUSPEND, "a");
    report_at(site, 1000, EVENT_RESUME, "a");
    ck_assert_int_eq(usage_of(site, "red"), 60);
    ASSERT_QUEUE(site, "next:reserved@1070");
    report_at(site, 1010, EVENT_SUSPEND, "a");
    report_at(site, 2000, EVENT_FINISH, "a");
    ck_assert_int_eq(usage_of(site, "red"), 80);
    ck_assert_int_eq(deficit_of(site, "red"), 80);
    site_free(site);
}

START_TEST(change_of_a_pending_job_keeps_its_other_fields)
{
    TestSite *site = site_create(8);
    submit_many(site, "j", 2, "red/ann", 3, 100);
    change_job(site, "j2", (JobEdit){.priority = amount_given(200)});
    change_job(site, "j2", (JobEdit){.size[RESOURCE_CORES] = amount_given(6)});
    ASSERT_QUEUE(site, "j2:start j1:reserved@100");
    ck_assert_int_eq(deficit_of(site, "red"), 0);
    site_free(site);
}

START_TEST(pending_job_may_change_partition)
{
    TestSite *site = site_create(8);
    submit(site, "a", "red/ann", 16, 100);
    Partition *large = add_partition(site, "large", (PartitionLocation){0}, 16);
    change_job(site, "a", (JobEdit){.partition = "large"});
    ASSERT_QUEUE(site, "");
    site->partition = large;
    ASSERT_QUEUE(site, "a:start");
    site_free(site);
}

START_TEST(shorter_limit_returns_the_difference)
{
    TestSite *site = site_create(8);
    launch(site, "a", "red/ann", 4, 1000);
    change_job(site, "a", (JobEdit){.time_limit = amount_given(300)});
    ck_assert_int_eq(deficit_of(site, "red"), 1200);
    report_at(site, 100, EVENT_FINISH, "a");
    ck_assert_int_eq(deficit_of(site, "red"), 400);
    site_free(site);
}

START_TEST(start_that_was_not_offered_is_recorded_and_charged)
{
    TestSite *site = site_create(8);
    submit(site, "a", "red/ann", 20, 100);
    report(site, EVENT_HOLD, "a");
    report(site, EVENT_START, "a");
    ck_assert_int_eq(deficit_of(site, "red"), 2000);
    ck_assert(partition_is_overfull(site->partition, &site->error));
    site_free(site);
}

START_TEST(unknown_owner_is_created_only_if_the_site_says_so)
{
    TestSite *site = site_create(8);
    JobEvent event = submission(site, "a", "red/ann", 1, 100);
    event.project = "green";
    event.user = "gus";
    ASSERT_REFUSED(site, try_event(site, event), ERROR_NOT_FOUND);
    set_setting(site, "tree.auto_create", "true");
    apply_event(site, event);
    ck_assert_int_eq(standing_of(site, "green/gus").jobs.pending, 1);
    site_free(site);
}

Suite *lifecycle_suite(void)
{
    const TTest *tests[] = {
        cancel_before_start,
        cancel_of_a_running_job_settles_it,
        requeue,
        held_job_is_blocked_until_released,
        job_is_eligible_from_its_not_before_time,
        suspension_counts_toward_neither_usage_nor_the_limit,
        change_of_a_pending_job_keeps_its_other_fields,
        pending_job_may_change_partition,
        shorter_limit_returns_the_difference,
        start_that_was_not_offered_is_recorded_and_charged,
        unknown_owner_is_created_only_if_the_site_says_so,
    };
    return suite_of("lifecycle", tests, COUNT_OF(tests));
}
