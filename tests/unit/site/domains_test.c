/* Domains keep values, usage, rates and settings apart. */
#include "lib/engine/commands/partitions.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"

/* Adds the domain "gpu" with a partition of 10 cores, which becomes the site's. */
static Domain *switch_to_new_domain(TestSite *site)
{
    Domain *domain = domain_add(site->engine, "gpu", NULL, 0, &site->error);
    ASSERT_DONE(site, domain != NULL);
    site->partition = add_partition(site, "gpus", (PartitionLocation){.domain = "gpu"}, 10);
    return domain;
}

START_TEST(usage_in_one_domain_does_not_order_another)
{
    TestSite *site = site_create(8);
    Partition *first = site->partition;
    add_usage(site, "red/ann", 5000);
    switch_to_new_domain(site);
    launch(site, "busy", "blue/bob", 1, 100);
    submit(site, "b", "blue/bob", 1, 100);
    submit(site, "a", "red/ann", 1, 100);
    ASSERT_PROJECTED(site, "a b");
    ck_assert_int_eq(usage_of(site, "red"), 0);
    site->partition = first;
    ck_assert_int_eq(deficit_of(site, "blue"), 0);
    site_free(site);
}

START_TEST(partitions_of_one_domain_share_values_across_clusters)
{
    TestSite *site = site_create(8);
    launch(site, "a", "red/ann", 1, 100);
    site->partition = add_partition(site, "far", (PartitionLocation){.cluster = "east"}, 8);
    launch(site, "a", "red/ann", 2, 100);
    ck_assert_int_eq(deficit_of(site, "red"), 300);
    site_free(site);
}

START_TEST(rates_and_settings_are_per_domain)
{
    TestSite *site = site_create(8);
    Partition *first = site->partition;
    add_usage(site, "red/ann", 500);
    Domain *domain = switch_to_new_domain(site);
    SettingEdit maximum = {"recovery.maximum", "1000"};
    ASSERT_DONE(site, domain_change(site->engine, domain, &maximum, 1, &site->error));
    change_node(site, "blue", (AccountEdit){.domain = "gpu", .rate = "1"});
    add_usage(site, "red/ann", 500);
    add_usage(site, "blue/bob", 500);
    advance_to(site, 10);
    ck_assert_int_eq(value_of(site, "red"), 550);
    ck_assert_int_eq(value_of(site, "blue"), 510);
    site->partition = first;
    ck_assert_int_eq(deficit_of(site, "red"), 500);
    site_free(site);
}

START_TEST(pending_jobs_follow_their_partition_to_another_domain)
{
    TestSite *site = site_create(8);
    add_usage(site, "red/ann", 5000);
    Domain *domain = switch_to_new_domain(site);
    submit(site, "a", "red/ann", 1, 100);
    submit(site, "b", "blue/bob", 1, 100);
    ASSERT_REFUSED(site, domain_remove(site->engine, domain, &site->error),
                   ERROR_FAILED_PRECONDITION);
    PartitionLocation place = {.domain = "default"};
    ASSERT_DONE(site, partition_move(site->engine, site->partition, place, &site->error));
    ASSERT_PROJECTED(site, "b a");
    ASSERT_DONE(site, domain_remove(site->engine, domain, &site->error));
    site_free(site);
}

Suite *domains_suite(void)
{
    const TTest *tests[] = {
        usage_in_one_domain_does_not_order_another,
        partitions_of_one_domain_share_values_across_clusters,
        rates_and_settings_are_per_domain,
        pending_jobs_follow_their_partition_to_another_domain,
    };
    return suite_of("domains", tests, COUNT_OF(tests));
}
