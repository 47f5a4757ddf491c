/* Adds up the replies to the batches of an import, and what was skipped before it was sent. */
#pragma once

#include <fairshare/v1/import.pb-c.h>

#include "lib/site/entity.h"
#include "proto/codec/arena.h"

/* Empty when zeroed. */
typedef struct {
    int64_t runs;
    int64_t usage;
    int64_t corrected_runs;
    int64_t import_id;
    bool values_rebuilt;
    ARRAY(Fairshare__V1__SkippedRuns *) skipped;
    Registry projects;
    Registry members;
    Registry partitions;
    Registry qos_without_factor;
    Arena arena;
} HistoryTotals;

/* NULL if nothing was skipped for that reason. */
Fairshare__V1__SkippedRuns *history_totals_find(const HistoryTotals *totals, const char *reason);

void history_totals_skip(HistoryTotals *totals, const char *reason, int64_t count, int64_t line);
void history_totals_add(HistoryTotals *totals, const Fairshare__V1__ImportHistoryResponse *reply);

/* As the reply to one request with all the runs. It borrows from the totals. */
Fairshare__V1__ImportHistoryResponse history_totals_reply(HistoryTotals *totals);

void history_totals_free(HistoryTotals *totals);
