/* The file given with --values: a value curve and an expected duration for jobs of a trace.
 *
 * It is CSV with the columns job_id, value and, optionally, duration. A row applies to every job
 * with its id. Read the trace first, and then this file, which changes the trace's jobs. */
#pragma once

#include "client/import/remarks.h"
#include "client/simulator/trace.h"

/* Fails if the file or any row is bad, and the first few bad rows are then problems in `remarks`.
 * The path "-" is standard input. The caller frees `remarks` either way. */
bool values_file_read(Trace *trace, const char *path, Remarks *remarks, Error *error);
