/* Reads the runs in the output of sacct, for an import or a replay.
 *
 * Call sacct_read if lines_look_like_sacct returns true. sacct_table.c or sacct_json.c splits each
 * job into text fields. sacct.c then turns the fields into a PastRun. */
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
bool lines_look_like_sacct(Lines *lines);

/* Passes every row to the sink, as a run or with the reason to skip it. Fails only if the whole
 * file is unusable. If other options of sacct would help, the message gives the command to run. */
bool sacct_read(Lines *lines, SacctOptions options, RunSink sink, Error *error);
