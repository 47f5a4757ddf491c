/* A file of history, read whole into batches on disk, so that it can be checked before any of it is
 * sent. It is an unnamed file under $TMPDIR. */
#pragma once

#include <stdio.h>

#include "client/import/history_totals.h"
#include "client/import/past_runs.h"
#include "client/import/sacct.h"
#include "client/import/slurm_billing.h"
#include "proto/codec/arena.h"

typedef struct {
    SacctOptions sacct;
    int64_t origin;        /* as for swf_read_history */
    const char *partition; /* for all runs, or NULL */
    int64_t daemon_time;   /* runs that end over a day later are skipped; 0 if it is not known */
} HistoryOptions;

typedef struct {
    FILE *file;
    size_t run_count;
    size_t batch_count; /* at least one, which may be empty */
    ARRAY(Fairshare__V1__PartitionGuess *) guesses;
    char *cluster; /* that the runs name, or NULL */
    Arena arena;   /* of these two */
    Resizes resizes;
    SlurmBills bills; /* made_free is of the batches read since the first */
    BadRows bad_rows;
    BadRows rows_ahead;      /* of the daemon's time */
    int64_t shortened_count; /* as in RunLine */
    bool is_from_sacct;
} Spool;

/* Reads sacct's output or the Standard Workload Format, and counts what it skips in `totals`. Bad
 * rows are among those, unless there is no run beside them: then it fails. The path "-" is standard
 * input. Call spool_free either way. */
bool spool_fill(Spool *spool, const char *path, const HistoryOptions *options,
                HistoryTotals *totals, Error *error);

/* Batches are read in turn, and position 0 begins again. The result lives in the arena and borrows
 * from the spool; NULL on failure. */
Fairshare__V1__ImportHistoryRequest *spool_read(Spool *spool, size_t position, Arena *arena,
                                                Error *error);

void spool_free(Spool *spool);
