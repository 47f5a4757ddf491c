/* Gives a trace's jobs their value curves and durations, from CSV as people save it.
 *
 * The columns are job_id, value and, optionally, duration. A row is for every job with its id. */
#pragma once

#include "client/import/remarks.h"
#include "client/simulator/trace.h"

/* Each list is in order of line. Empty when zeroed. */
typedef struct {
    Remarks problems; /* the first few bad rows */
    Notes notes;      /* what was passed over */
    Arena arena;
} ValuesReport;

/* Fails if the file or any row is bad. The path "-" is standard input. The caller frees `report`
 * either way. */
bool values_file_read(Trace *trace, const char *path, ValuesReport *report, Error *error);

void values_report_free(ValuesReport *report);
