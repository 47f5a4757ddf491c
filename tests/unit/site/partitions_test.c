/* Partitions and their clusters. */
#include "lib/engine/commands/partitions.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"

static bool try_move(TestSite *site, const char *cluster)
{
    PartitionLocation place = {.cluster = cluster};
    return partition_move(site->engine, site->partition, place, &site->error);
}

START_TEST(partition_needs_naming_only_among_several)
{
    TestSite *site = site_create(8);
    JobEvent event = submission(site, "a", "red/ann", 1, 100);
    event.edit.partition = NULL;
    add_partition(site, "far", (PartitionLocation){.cluster = "east"}, 8);
    apply_event(site, event);
    ASSERT_QUEUE(site, "a:start");

    add_partition(site, "near", (PartitionLocation){0}, 8);
    event.id = "b";
    ASSERT_REFUSED(site, try_event(site, event), ERROR_INVALID_ARGUMENT);
    ASSERT_CONTAINS(site->error.message, "near");
    event.edit.partition = "far";
    ASSERT_REFUSED(site, try_event(site, event), ERROR_INVALID_ARGUMENT);
    ASSERT_CONTAINS(site->error.message, "is of cluster 'east'");
    site_free(site);
}

START_TEST(another_clusters_default_partition_is_not_chosen)
{
    TestSite *site = site_create(8);
    add_partition(site, "near", (PartitionLocation){0}, 8);
    add_partition(site, "default", (PartitionLocation){.cluster = "east"}, 8);
    JobEvent event = submission(site, "a", "red/ann", 1, 100);
    event.edit.partition = NULL;
    ASSERT_REFUSED(site, try_event(site, event), ERROR_INVALID_ARGUMENT);
    site_free(site);
}

START_TEST(what_is_down_stays_down_when_the_capacity_changes)
{
    TestSite *site = site_create(8);
    change_partition(site, (PartitionEdit){.available[RESOURCE_CORES] = amount_given(6)});
    change_partition(site, (PartitionEdit){.capacity[RESOURCE_CORES] = amount_given(16)});
    ck_assert_int_eq(partition_available(site->partition).of[RESOURCE_CORES], 14);
    site_free(site);
}

START_TEST(jobs_keep_a_partition_in_its_cluster)
{
    TestSite *site = site_create(8);
    const Cluster *old_cluster = site->partition->cluster;
    submit(site, "a", "red/ann", 1, 100);
    ASSERT_REFUSED(site, try_move(site, "east"), ERROR_FAILED_PRECONDITION);
    report(site, EVENT_CANCEL, "a");
    ASSERT_DONE(site, try_move(site, "east"));
    ck_assert_str_eq(site->partition->cluster->entity.name, "east");
    ck_assert(old_cluster->entity.removed);
    site_free(site);
}

START_TEST(removed_partition_keeps_its_usage_and_takes_no_more_runs)
{
    TestSite *site = site_create(8);
    Partition *spare = add_partition(site, "spare", (PartitionLocation){0}, 8);
    launch(site, "a", "red/ann", 1, 100);
    report_at(site, 30, EVENT_FINISH, "a");
    ASSERT_DONE(site, partition_remove(site->engine, site->partition, &site->error));
    ck_assert_ptr_eq(partition_next(engine_site(site->engine), NULL), spare);
    ck_assert_int_eq(usage_of(site, "red"), 30);
    JobEvent restart = {.kind = EVENT_START, .id = "a", .run_number = amount_given(2)};
    ASSERT_REFUSED(site, try_event(site, restart), ERROR_FAILED_PRECONDITION);
    site_free(site);
}

Suite *partitions_suite(void)
{
    const TTest *tests[] = {
        partition_needs_naming_only_among_several,
        another_clusters_default_partition_is_not_chosen,
        what_is_down_stays_down_when_the_capacity_changes,
        jobs_keep_a_partition_in_its_cluster,
        removed_partition_keeps_its_usage_and_takes_no_more_runs,
    };
    return suite_of("partitions", tests, COUNT_OF(tests));
}
