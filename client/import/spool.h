/* The spool holds a whole file of history as batches of runs, in a temporary file. So `fsctl import
 * history` can check all of the file before the daemon stores any of it, in bounded memory.
 *
 * spool_fill reads the file. The caller then gets the usage factors into `billing`
 * (slurm_billing.h). spool_read returns each batch as a request, and completes its runs with
 * what only the whole file shows: resizes, billing and the sizes of partitions. The batches may
 * be read more than once. */
#pragma once

#include <stdio.h>

#include "client/import/history_totals.h"
#include "client/import/past_runs.h"
#include "client/import/remarks.h"
#include "client/import/sacct.h"
#include "client/import/slurm_billing.h"
#include "proto/codec/arena.h"

typedef struct {
    SacctOptions sacct;
    int64_t origin;        /* as for swf_read_history and job_sheet_read */
    const char *partition; /* for all runs, or NULL */
    int64_t daemon_time;   /* runs that end over a day later are skipped; 0 if it is not known */
} HistoryOptions;

typedef struct {
    FILE *file;
    size_t run_count;
    size_t batch_count; /* at least one, which may be empty */
    ARRAY(Fairshare__V1__PartitionGuess *) guesses;
    char *cluster; /* the cluster that the file names, or NULL */
    Arena arena;   /* holds the guesses and the cluster */
    Resizes resizes;
    SlurmBilling billing; /* billed_as_zero counts since batch 0 was last read */
    BadRows bad_rows;
    BadRows future_rows;     /* dated after the daemon's time */
    int64_t shortened_count; /* the runs that have RunLine.is_shortened */
    bool is_from_sacct;

    /* Only a table of jobs has these. If it is undated, the caller sets `origin` before it reads a
     * batch. */
    Remarks remarks;
    int64_t startless_count; /* the runs that have RunLine.lacks_start */
    int64_t undated_end;     /* the last end in the table's own seconds, or 0 if it has dates */
    int64_t origin;          /* spool_read adds it to all times */
} Spool;

/* Reads sacct's output, a table of jobs or the Standard Workload Format, and counts the skipped
 * rows in `totals`. Bad rows are skipped too, but it fails if there are bad rows and no good run.
 * The path "-" is standard input. Call spool_free even if this fails. */
bool spool_fill(Spool *spool, const char *path, const HistoryOptions *options,
                HistoryTotals *totals, Error *error);

/* Read the batches in order. Position 0 begins again. The request lives in the arena, and
 * borrows from the spool. Returns NULL on failure. */
Fairshare__V1__ImportHistoryRequest *spool_read(Spool *spool, size_t position, Arena *arena,
                                                Error *error);

void spool_free(Spool *spool);
