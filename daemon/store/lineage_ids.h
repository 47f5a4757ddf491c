/* A lineage as the tables have it: a JSON list of node ids, from the membership up. */
#pragma once

#include "lib/engine/model/share_node.h"

enum {
    LINEAGE_COUNT_MAX = PROJECT_DEPTH_MAX + 1,
};

typedef struct {
    int64_t items[LINEAGE_COUNT_MAX];
    size_t count;
} LineageIds;

/* Returns whether the text is well formed. If it is not, `ids` has those before the fault. */
bool lineage_ids_parse(const char *text, LineageIds *ids);
