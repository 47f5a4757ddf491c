/* Adds up the replies to the batches of an import, and what was skipped before it was sent. */
#pragma once

#include <fairshare/v1/import.pb-c.h>

#include "lib/common/error.h"
#include "lib/engine/model/entity.h"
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

typedef struct {
    uint64_t *slots; /* 0 for a free one */
    size_t slot_count;
} SeenRuns;

/* With room for `count` runs. Call seen_runs_close either way. */
bool seen_runs_open(SeenRuns *seen, size_t count, Error *error);

/* Adds the batch's runs, and takes out of it those that were seen before, which it counts as
 * skipped. A dry run leaves the daemon nothing by which to know them. */
void seen_runs_skip_repeats(SeenRuns *seen, Fairshare__V1__ImportHistoryRequest *batch,
                            HistoryTotals *totals);

void seen_runs_close(SeenRuns *seen);
