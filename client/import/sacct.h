/* Reads the runs in sacct's output: a table, or JSON. */
#pragma once

#include "client/import/past_runs.h"
#include "client/import/text_file.h"
#include "lib/common/calendar.h"

typedef struct {
    const Zone *zone;    /* of times without an offset; NULL for the local one */
    const char *cluster; /* the one to take, or NULL if there must be only one */
    const char *columns; /* of a table without a header, as for sacct -o; or NULL */
} SacctOptions;

/* Whether a file that is yet to be read is left to sacct_read: it has text, and does not begin like
 * the Standard Workload Format. */
bool sacct_may_read(Lines *lines);

/* Hands every row to the sink, as a run or with the reason to skip it. Fails only for a fault of
 * the whole file; where other output would mend that, the message has the command. */
bool sacct_read(Lines *lines, SacctOptions options, RunSink sink, Error *error);
