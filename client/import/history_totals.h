/* Adds up what an import of history did, which the daemon reports batch by batch.
 *
 * history_totals_skip counts a row that is not sent, and history_totals_add adds the reply to a
 * batch. At the end history_totals_reply gives the sum.
 *
 * In a dry run the daemon keeps nothing between batches, so it would count a run twice if two
 * batches have it. SeenRuns removes such repeats from each batch before it is sent. */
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

/* The count of the rows skipped for that reason, or NULL if there are none. */
Fairshare__V1__SkippedRuns *history_totals_find(const HistoryTotals *totals, const char *reason);

void history_totals_skip(HistoryTotals *totals, const char *reason, int64_t count, int64_t line);
void history_totals_add(HistoryTotals *totals, const Fairshare__V1__ImportHistoryResponse *reply);

/* The totals, as if they were the reply to one request with all the runs. The reply borrows from
 * the totals. */
Fairshare__V1__ImportHistoryResponse history_totals_reply(HistoryTotals *totals);

void history_totals_free(HistoryTotals *totals);

/* A set of runs by id, start and end. It is a hash table in a temporary file, so that memory stays
 * bounded. It keeps only a 64-bit hash of each run, so use it only for counting: very rarely, two
 * runs have the same hash. */
typedef struct {
    uint64_t *slots; /* 0 for a free slot */
    size_t slot_count;
} SeenRuns;

/* Makes space for `count` runs. Call seen_runs_close even if this fails. */
bool seen_runs_open(SeenRuns *seen, size_t count, Error *error);

/* Adds the batch's runs to the set. Removes from the batch those that were seen before, and
 * counts them as skipped. */
void seen_runs_skip_repeats(SeenRuns *seen, Fairshare__V1__ImportHistoryRequest *batch,
                            HistoryTotals *totals);

void seen_runs_close(SeenRuns *seen);
