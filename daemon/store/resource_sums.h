/* Amounts by resource as JSON objects, such as {"cores":8,"gpu":2,"gpu:a100":2}.
 *
 * The sums of usage keep their resource-seconds in one such column, to which the SQL function
 * add_resources adds. So a site's resources need no schema, and a run needs no further rows. */
#pragma once

#include "daemon/store/database.h"
#include "lib/engine/model/resource_list.h"

/* Defines add_resources(a, b) on a connection. */
int resource_sums_define(sqlite3 *handle);

/* Binds the list's amounts, each multiplied by `times`. */
void query_bind_resource_sums(Query *query, const ResourceList *list, int64_t times);

/* Adds the next column to `sums`. It reads as far as the text is well formed. */
void query_add_resource_sums(Query *query, ResourceList *sums);

/* Reads a column such as "gpu:a100=2,fpga=1", in which names may overlap. The caller frees it. */
ResourceList query_resource_list(Query *query);

/* What a run of live_jobs or settlements holds. The caller frees the result. */
#define HELD_COLUMNS "cores, gpus, memory_mib, nodes, resources, held_resources"
ResourceList query_held(Query *query);
