/* The suites, one to a file, and the ways to make one. */
#pragma once

#include <check.h>

#include "lib/common/memory.h"

/* Each test is a case of its own, so that CK_RUN_CASE can name it. */
Suite *suite_of(const char *name, const TTest *const *tests, size_t count);

/* Runs the test once for each seed, which it finds in `_i`. FAIRSHARED_TEST_SEEDS raises the number
 * of seeds. */
void suite_add_seeded(Suite *suite, const TTest *test, int seeds);

Suite *recovery_suite(void);
Suite *rates_suite(void);
Suite *ordering_suite(void);
Suite *planning_suite(void);
Suite *lifecycle_suite(void);
Suite *reporting_suite(void);
Suite *sync_suite(void);
Suite *billing_suite(void);
Suite *classes_suite(void);
Suite *partitions_suite(void);
Suite *domains_suite(void);
Suite *tree_suite(void);
Suite *refusals_suite(void);
Suite *arithmetic_suite(void);
Suite *units_suite(void);
Suite *settings_suite(void);
Suite *config_file_suite(void);
Suite *messages_suite(void);
Suite *levels_suite(void);
Suite *key_index_suite(void);
Suite *database_suite(void);
Suite *job_table_suite(void);
Suite *plan_cost_suite(void);
Suite *plan_property_suite(void);
Suite *index_property_suite(void);
Suite *value_property_suite(void);
Suite *calendar_suite(void);
Suite *zone_file_suite(void);
Suite *entries_suite(void);
Suite *posting_suite(void);
Suite *funding_suite(void);
Suite *exhaustion_suite(void);
Suite *import_suite(void);
Suite *closing_suite(void);
Suite *schedule_suite(void);
Suite *forecast_suite(void);
Suite *closing_property_suite(void);
Suite *llv_property_suite(void);
Suite *decay_property_suite(void);
Suite *decay_suite(void);
Suite *appraisal_suite(void);
Suite *llv_text_suite(void);
Suite *learning_suite(void);
Suite *share_policies_suite(void);
Suite *convergence_suite(void);
Suite *effort_suite(void);
Suite *enforcement_suite(void);
Suite *explanation_suite(void);
Suite *advice_property_suite(void);
Suite *start_forecast_suite(void);
Suite *start_forecast_property_suite(void);
Suite *host_list_suite(void);
Suite *resource_list_suite(void);
Suite *requirements_suite(void);
Suite *placement_suite(void);
Suite *placing_suite(void);
Suite *shared_nodes_suite(void);
Suite *one_node_property_suite(void);
