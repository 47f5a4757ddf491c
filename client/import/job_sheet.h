/* Reads a table of jobs: a sheet with a row for each job, for an import or a replay.
 * docs/replay.md has its columns.
 *
 * Call job_sheet_read if lines_look_like_job_sheet returns true. Each row comes to the sink as the
 * run that it really was. A row that does not say when it started did so at its submission. */
#pragma once

#include "client/import/past_runs.h"
#include "client/import/remarks.h"
#include "client/import/text_file.h"
#include "lib/common/calendar.h"

/* Whether a newly opened file has the header of such a table. Call it before reading any line. */
bool lines_look_like_job_sheet(const Lines *lines);

typedef struct {
    const Zone *zone; /* of dates without an offset; NULL for the local zone */
    int64_t origin;   /* is added to times that count from the table's own beginning */
    Remarks *remarks; /* gets the notes */
} JobSheetOptions;

/* Passes every row to the sink, as a run or with the reason to skip it. Fails only if the whole
 * file is unusable. */
bool job_sheet_read(Lines *lines, JobSheetOptions options, RunSink sink, Error *error);
