/* Starts, reservations and backfill. */
#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"

/* 8 cores of which 4 are busy for an hour, and a job at the head that needs all 8 for an hour. */
static TestSite *create_half_busy_site(void)
{
    TestSite *site = site_create(8);
    set_setting(site, "order.policy", "fifo");
    launch(site, "busy", "red/ann", 4, HOUR);
    submit(site, "head", "red/ann", 8, HOUR);
    return site;
}

static void submit_with_gpus(TestSite *site, const char *id, int64_t gpus, int64_t time_limit)
{
    JobEvent event = submission(site, id, "blue/bob", 4, time_limit);
    event.edit.size[RESOURCE_GPUS] = amount_given(gpus);
    apply_event(site, event);
}

START_TEST(burst)
{
    TestSite *site = site_create(10);
    submit_many(site, "a", 100, "red/ann", 1, HOUR);
    submit_many(site, "b", 100, "blue/bob", 1, HOUR);
    ASSERT_OFFERS(site, "a1:start b1:start a2:start b2:start a3:start b3:start a4:start b4:start "
                        "a5:start b5:start a6:reserved@3600");
    ck_assert_int_eq(deficit_of(site, "red"), 0);
    site_free(site);
}

START_TEST(overrun)
{
    TestSite *site = site_create(8);
    launch(site, "late", "red/ann", 8, 60);
    submit(site, "next", "blue/bob", 1, 10);
    advance_to(site, 90);
    ASSERT_OFFERS(site, "next:reserved@150");
    ck_assert_int_eq(deficit_of(site, "red"), 480);
    report(site, EVENT_FINISH, "late");
    ck_assert_int_eq(deficit_of(site, "red"), 720);
    ASSERT_OFFERS(site, "next:start");
    site_free(site);
}

START_TEST(longer_limit)
{
    TestSite *site = create_half_busy_site();
    ASSERT_OFFERS(site, "head:reserved@3600");
    change_job(site, "busy", (JobEdit){.time_limit = amount_given(2 * HOUR)});
    ck_assert_int_eq(deficit_of(site, "red"), 14400 + 14400);
    ASSERT_OFFERS(site, "head:reserved@7200");
    site_free(site);
}

START_TEST(scan_depth)
{
    TestSite *site = create_half_busy_site();
    submit_many(site, "wide", 500, "red/ann", 5, 60);
    submit_many(site, "huge", 500, "red/ann", 9, 60);
    submit_many(site, "fits", 2, "red/ann", 2, 60);
    ASSERT_OFFERS(site, "head:reserved@3600 fits1:backfill fits2:backfill");
    site_free(site);
}

START_TEST(stale_estimate)
{
    TestSite *site = site_create(8);
    set_setting(site, "backfill.reservations", "2");
    launch(site, "busy", "red/ann", 8, 100);
    submit(site, "old", "red/ann", 8, 1000);
    ASSERT_OFFERS(site, "old:reserved@100");
    submit(site, "better", "blue/bob", 8, 500);
    ASSERT_OFFERS(site, "better:reserved@100 old:reserved@600");
    site_free(site);
}

START_TEST(zero_request)
{
    TestSite *site = create_half_busy_site();
    change_partition(site, (PartitionEdit){.capacity[RESOURCE_GPUS] = amount_given(2)});
    submit_with_gpus(site, "long", 0, 4 * HOUR);
    ASSERT_OFFERS(site, "head:reserved@3600");
    ck_assert_str_eq(reason_of(site, "long"), "would delay a reserved job");
    submit_with_gpus(site, "short", 0, HOUR / 2);
    ASSERT_OFFERS(site, "head:reserved@3600 short:backfill");
    site_free(site);
}

START_TEST(impossible_head)
{
    TestSite *site = site_create(8);
    change_partition(site, (PartitionEdit){.max_time = amount_given(HOUR)});
    submit(site, "long", "red/ann", 1, HOUR + 1);
    submit(site, "wide", "red/ann", 9, HOUR);
    submit_with_gpus(site, "gpu", 1, HOUR);
    submit(site, "fine", "red/ann", 8, HOUR);
    ASSERT_QUEUE(site, "long:blocked wide:blocked gpu:blocked fine:start");
    ck_assert_str_eq(reason_of(site, "long"), "asks for 1h1s; its partition allows 1h");
    ck_assert_str_eq(reason_of(site, "wide"), "needs 9 cores; the partition has 8 cores");
    ck_assert_str_eq(reason_of(site, "gpu"), "needs 1 GPU; the partition has 0 GPUs");
    site_free(site);
}

START_TEST(shrunk_machine)
{
    TestSite *site = site_create(8);
    launch(site, "busy", "red/ann", 8, 100);
    submit(site, "next", "blue/bob", 1, 10);
    ck_assert(!partition_is_overfull(site->partition, &site->error));
    change_partition(site, (PartitionEdit){.capacity[RESOURCE_CORES] = amount_given(4)});
    ck_assert(partition_is_overfull(site->partition, &site->error));
    ASSERT_CONTAINS(site->error.message, "8 cores in use but only 4 cores available");
    ASSERT_OFFERS(site, "next:reserved@100");
    site_free(site);
}

START_TEST(backfill_may_end_just_as_the_reservation_begins)
{
    TestSite *site = create_half_busy_site();
    submit(site, "over", "blue/bob", 4, HOUR + 1);
    submit(site, "exact", "blue/bob", 4, HOUR);
    ASSERT_QUEUE(site, "head:reserved@3600 over:waiting exact:backfill");
    site_free(site);
}

START_TEST(backfill_may_use_what_the_reservation_leaves)
{
    TestSite *site = create_half_busy_site();
    change_job(site, "head", (JobEdit){.size[RESOURCE_CORES] = amount_given(6)});
    submit_many(site, "long", 2, "blue/bob", 2, SECONDS_PER_DAY);
    ASSERT_QUEUE(site, "head:reserved@3600 long1:backfill long2:waiting");
    site_free(site);
}

START_TEST(backfill_off_starts_nothing_after_the_first_misfit)
{
    TestSite *site = create_half_busy_site();
    set_setting(site, "backfill.enabled", "false");
    submit(site, "small", "blue/bob", 1, 10);
    ASSERT_QUEUE(site, "head:reserved@3600 small:waiting");
    ck_assert_str_eq(reason_of(site, "small"), "backfill is off");
    ck_assert_str_eq(reason_of(site, "head"), "waits for cores");
    set_setting(site, "backfill.reservations", "all");
    ASSERT_QUEUE(site, "head:reserved@3600 small:reserved@7200");
    site_free(site);
}

START_TEST(each_reservation_protects_its_job)
{
    TestSite *site = create_half_busy_site();
    change_job(site, "head", (JobEdit){.size[RESOURCE_CORES] = amount_given(6)});
    submit(site, "second", "red/ann", 8, HOUR);
    submit(site, "long", "blue/bob", 2, 3 * HOUR);
    set_setting(site, "backfill.reservations", "0");
    ASSERT_QUEUE(site, "head:waiting second:waiting long:backfill");
    set_setting(site, "backfill.reservations", "1");
    ASSERT_QUEUE(site, "head:reserved@3600 second:waiting long:backfill");
    set_setting(site, "backfill.reservations", "2");
    ASSERT_QUEUE(site, "head:reserved@3600 second:reserved@7200 long:waiting");
    set_setting(site, "backfill.reservations", "all");
    ASSERT_QUEUE(site, "head:reserved@3600 second:reserved@7200 long:reserved@10800");
    site_free(site);
}

START_TEST(shortest_goes_first_once_the_reservations_are_made)
{
    TestSite *site = create_half_busy_site();
    submit(site, "slow", "blue/bob", 4, 900);
    submit_many(site, "quick", 2, "blue/bob", 4, 60);
    ASSERT_OFFERS(site, "head:reserved@3600 slow:backfill");
    set_setting(site, "backfill.order", "shortest");
    ASSERT_QUEUE(site, "head:reserved@3600 quick1:backfill quick2:waiting slow:waiting");
    set_setting(site, "backfill.enabled", "false");
    ASSERT_QUEUE(site, "head:reserved@3600 slow:waiting quick1:waiting quick2:waiting");
    site_free(site);
}

START_TEST(job_is_blocked_while_capacity_is_unavailable)
{
    TestSite *site = site_create(8);
    submit(site, "wide", "red/ann", 8, 100);
    submit(site, "small", "red/ann", 2, 100);
    change_partition(site, (PartitionEdit){.available[RESOURCE_CORES] = amount_given(6)});
    ASSERT_QUEUE(site, "wide:blocked small:start");
    ck_assert_str_eq(reason_of(site, "wide"), "needs 8 cores; the partition is down to 6 cores");
    change_partition(site, (PartitionEdit){.available[RESOURCE_CORES] = amount_given(8)});
    ASSERT_QUEUE(site, "wide:start small:reserved@100");
    site_free(site);
}

START_TEST(memory_and_nodes_count_only_once_configured)
{
    for (Resource resource = RESOURCE_MEMORY; resource <= RESOURCE_NODES; resource++) {
        TestSite *site = site_create(8);
        JobEdit needs = {0};
        needs.size[resource] = amount_given(3);
        submit_many(site, "j", 2, "red/ann", 1, 100);
        change_job(site, "j1", needs);
        change_job(site, "j2", needs);
        ASSERT_QUEUE(site, "j1:start j2:start");
        PartitionEdit has = {0};
        has.capacity[resource] = amount_given(5);
        change_partition(site, has);
        ASSERT_QUEUE(site, "j1:start j2:reserved@100");
        ASSERT_CONTAINS(reason_of(site, "j2"), resource_name(resource));
        site_free(site);
    }
}

START_TEST(suspended_job_frees_its_cores_and_keeps_the_rest)
{
    TestSite *site = site_create(4);
    change_partition(site, (PartitionEdit){.capacity[RESOURCE_GPUS] = amount_given(1)});
    submit_with_gpus(site, "paused", 1, 100);
    report(site, EVENT_START, "paused");
    report_at(site, 30, EVENT_SUSPEND, "paused");
    advance_to(site, 500);
    submit_with_gpus(site, "gpu", 1, 10);
    submit_with_gpus(site, "cpu", 0, 10);
    ASSERT_QUEUE(site, "gpu:reserved@570 cpu:backfill");
    site_free(site);
}

Suite *planning_suite(void)
{
    const TTest *tests[] = {
        burst,
        overrun,
        longer_limit,
        scan_depth,
        stale_estimate,
        zero_request,
        impossible_head,
        shrunk_machine,
        backfill_may_end_just_as_the_reservation_begins,
        backfill_may_use_what_the_reservation_leaves,
        backfill_off_starts_nothing_after_the_first_misfit,
        each_reservation_protects_its_job,
        shortest_goes_first_once_the_reservations_are_made,
        job_is_blocked_while_capacity_is_unavailable,
        memory_and_nodes_count_only_once_configured,
        suspended_job_frees_its_cores_and_keeps_the_rest,
    };
    return suite_of("planning", tests, COUNT_OF(tests));
}
