/* Reads the runs in the output of sacct, for an import or a replay.
 *
 * Ask sacct_may_read whether the file is from sacct, and then call sacct_read. sacct_table.c or
 * sacct_json.c splits each job into text fields. This file then turns the fields into a PastRun:
 * its size, its times, its names and its outcome. */
#pragma once

#include "client/import/past_runs.h"
#include "client/import/text_file.h"
#include "lib/common/calendar.h"

typedef struct {
    const Zone *zone;    /* of times without an offset; NULL for the local zone */
    const char *cluster; /* the cluster to take; if NULL, the file must have only one */
    const char *columns; /* of a table without a header, as for sacct -o; or NULL */
} SacctOptions;

/* Whether a newly opened file is for sacct_read: it has text, and does not begin like the
 * Standard Workload Format. */
bool sacct_may_read(Lines *lines);

/* Hands every row to the sink, as a run or with the reason to skip it. Fails only for a fault of
 * the whole file. If other options of sacct would mend the fault, the message gives the command. */
bool sacct_read(Lines *lines, SacctOptions options, RunSink sink, Error *error);
