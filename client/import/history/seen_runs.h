/* A set of runs, by id, start and end, in a file so that memory stays bounded. It keeps a 64-bit
 * hash of each, so it is for counting only: two runs may, most rarely, pass for one. */
#pragma once

#include <fairshare/v1/import.pb-c.h>

#include "client/import/history/history_totals.h"
#include "lib/common/error.h"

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
