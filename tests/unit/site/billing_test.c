/* A job's width, from billing weights and the charge factor. */
#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"

static void launch_sized(TestSite *site, const char *id, Resources size, const char *job_class)
{
    JobEvent event = submission(site, id, "red/ann", 1, 100);
    event.edit.job_class = job_class;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        event.edit.size[i] = amount_given(size.of[i]);
    }
    apply_event(site, event);
    report(site, EVENT_START, id);
}

START_TEST(width_is_the_cores_without_weights)
{
    TestSite *site = site_create(8);
    launch_sized(site, "a", (Resources){{3, 2, 4096, 1}}, NULL);
    ck_assert_int_eq(deficit_of(site, "red"), 300);
    site_free(site);
}

START_TEST(width_is_the_weighted_sum_with_memory_in_gib)
{
    TestSite *site = site_create(8);
    change_partition(site, (PartitionEdit){.weights = {"1", "10", "0.25", "100"}});
    launch_sized(site, "a", (Resources){{3, 2, 8192, 1}}, NULL);
    ck_assert_int_eq(deficit_of(site, "red"), 12500);
    site_free(site);
}

START_TEST(charge_is_rounded_up_and_the_width_is_not)
{
    TestSite *site = site_create(8);
    change_partition(site, (PartitionEdit){.weights = {"1/3", "1/2"}});
    add_class(site, "dear", (JobClassEdit){.charge_factor = "2.5"});
    /* (1/3 + 1/2) x 5/2 is 25/12, and (1/3 + 1/2) x 6/5 is exactly 1. */
    launch_sized(site, "a", (Resources){{1, 1}}, "dear");
    ck_assert_int_eq(deficit_of(site, "red"), 209);
    add_class(site, "even", (JobClassEdit){.charge_factor = "1.2"});
    launch_sized(site, "b", (Resources){{1, 1}}, "even");
    ck_assert_int_eq(deficit_of(site, "red"), 309);
    site_free(site);
}

START_TEST(free_class_charges_nothing_but_takes_room)
{
    TestSite *site = site_create(8);
    add_class(site, "free", (JobClassEdit){.charge_factor = "0"});
    launch_sized(site, "a", (Resources){{8}}, "free");
    submit(site, "b", "red/ann", 1, 100);
    advance_to(site, 50);
    ck_assert_int_eq(deficit_of(site, "red"), 0);
    ck_assert_int_eq(usage_of(site, "red"), 0);
    ASSERT_QUEUE(site, "b:reserved@100");
    site_free(site);
}

START_TEST(width_is_fixed_when_the_job_starts)
{
    TestSite *site = site_create(8);
    add_class(site, "dear", (JobClassEdit){.charge_factor = "7"});
    submit(site, "a", "red/ann", 2, 100);
    change_partition(site, (PartitionEdit){.weights[RESOURCE_CORES] = "2"});
    report(site, EVENT_START, "a");
    change_partition(site, (PartitionEdit){.weights[RESOURCE_CORES] = "50"});
    change_job(site, "a", (JobEdit){.job_class = "dear", .size[RESOURCE_CORES] = amount_given(5)});
    ck_assert_int_eq(site->partition->in_use.of[RESOURCE_CORES], 5);
    report_at(site, 10, EVENT_FINISH, "a");
    ck_assert_int_eq(usage_of(site, "red"), 40);
    ck_assert_int_eq(deficit_of(site, "red"), 40);
    site_free(site);
}

START_TEST(request_that_overflows_is_refused_but_a_report_saturates)
{
    TestSite *site = site_create(8);
    ASSERT_REFUSED(site, try_event(site, submission(site, "a", "red/ann", RESOURCE_MAX, 10000000)),
                   ERROR_INVALID_ARGUMENT);
    submit_many(site, "j", 2, "red/ann", RESOURCE_MAX, 9000000);
    change_partition(site, (PartitionEdit){.weights[RESOURCE_CORES] = "1000000"});
    report(site, EVENT_START, "j1");
    report(site, EVENT_START, "j2");
    ck_assert_int_eq(value_of(site, "red"), FULL_VALUE - INT64_MAX);
    report_at(site, 10000000, EVENT_FINISH, "j1");
    report(site, EVENT_FINISH, "j2");
    ck_assert_int_eq(usage_of(site, "red"), INT64_MAX);
    ck_assert_int_eq(value_of(site, "red"), FULL_VALUE - INT64_MAX);
    site_free(site);
}

Suite *billing_suite(void)
{
    const TTest *tests[] = {
        width_is_the_cores_without_weights,
        width_is_the_weighted_sum_with_memory_in_gib,
        charge_is_rounded_up_and_the_width_is_not,
        free_class_charges_nothing_but_takes_room,
        width_is_fixed_when_the_job_starts,
        request_that_overflows_is_refused_but_a_report_saturates,
    };
    return suite_of("billing", tests, COUNT_OF(tests));
}
