/* Runs the engine's tests. CK_RUN_SUITE and CK_RUN_CASE pick some of them. */
#include <stdio.h>

#include "tests/unit/suites.h"

static Suite *(*const suites[])(void) = {
    recovery_suite,
    rates_suite,
    ordering_suite,
    planning_suite,
    lifecycle_suite,
    reporting_suite,
    sync_suite,
    billing_suite,
    classes_suite,
    partitions_suite,
    domains_suite,
    tree_suite,
    refusals_suite,
    arithmetic_suite,
    units_suite,
    settings_suite,
    config_file_suite,
    messages_suite,
    plan_cost_suite,
    plan_property_suite,
    index_property_suite,
    value_property_suite,
    calendar_suite,
    zone_file_suite,
    entries_suite,
    posting_suite,
    funding_suite,
    exhaustion_suite,
    import_suite,
    closing_suite,
    schedule_suite,
    forecast_suite,
    closing_property_suite,
    llv_property_suite,
    decay_property_suite,
    decay_suite,
    appraisal_suite,
    llv_text_suite,
    learning_suite,
    share_policies_suite,
    convergence_suite,
    effort_suite,
    enforcement_suite,
    levels_suite,
    explanation_suite,
    advice_property_suite,
    start_forecast_suite,
    start_forecast_property_suite,
    key_index_suite,
    database_suite,
    host_list_suite,
    resource_list_suite,
    requirements_suite,
    placement_suite,
    placing_suite,
    shared_nodes_suite,
    one_node_property_suite,
    job_table_suite,
};

int main(void)
{
    SRunner *runner = srunner_create(NULL);
    for (size_t i = 0; i < COUNT_OF(suites); i++) {
        srunner_add_suite(runner, suites[i]());
    }
    srunner_run_all(runner, CK_ENV);
    int run = srunner_ntests_run(runner);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);

    /* Check itself counts that as success. */
    if (run == 0) {
        fputs("no test matches CK_RUN_SUITE and CK_RUN_CASE\n", stderr);
    }
    return run > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
