/* The columns for a job's Requirements, which several tables have. All are NULL if it has none. */
#pragma once

#include "daemon/store/record.h"

/* clang-format off */

/* For a field that points to the site's copy. The first column reads them all. */
#define REQUIREMENT_COLUMNS(Struct, member) \
    {"resources", FIELD_AS(Struct, member, &required_resources_column), .is_sparse = true}, \
    {"features", FIELD_AS(Struct, member, &required_features_column), .is_sparse = true}, \
    {"allowed_nodes", FIELD_AS(Struct, member, &allowed_nodes_column), .is_sparse = true}, \
    {"excluded_nodes", FIELD_AS(Struct, member, &excluded_nodes_column), .is_sparse = true}, \
    {"exclusive", FIELD_AS(Struct, member, &required_exclusive_column), .is_sparse = true}

/* clang-format on */

extern const ColumnType required_resources_column, required_features_column, allowed_nodes_column,
    excluded_nodes_column, required_exclusive_column;

/* Reads these columns without the engine. The caller frees the resources, and the rest lasts until
 * the next row. */
#define REQUIREMENT_NAMES "resources, features, allowed_nodes, excluded_nodes, exclusive"
Requirements query_requirements(Query *query);
