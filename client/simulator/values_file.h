/* The file given with --values: a value curve and an expected duration for jobs of a trace.
 *
 * It is CSV with the columns job_id, value and, optionally, duration. A row applies to every job
 * with its id. Read the trace first, and then this file, which changes the trace's jobs. */
#pragma once

#include "client/import/remarks.h"
#include "client/simulator/trace.h"

/* Each list is in order of line. Empty when zeroed. */
typedef struct {
    Remarks problems; /* the first few bad rows */
    Notes notes;      /* what was ignored */
    Arena arena;
} ValuesReport;

/* Fails if the file or any row is bad. The path "-" is standard input. The caller frees `report`
 * either way. */
bool values_file_read(Trace *trace, const char *path, ValuesReport *report, Error *error);

void values_report_free(ValuesReport *report);
