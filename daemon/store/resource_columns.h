/* Column types for lists of named resources, which are stored as text such as "gpu:a100=2". */
#pragma once

#include "daemon/store/record.h"

/* For a ResourceList, which the reader frees. An empty one is NULL. */
extern const ColumnType owned_resources_column;

/* For a pointer that is NULL, or from requirements_share_resources. */
extern const ColumnType shared_resources_column;
