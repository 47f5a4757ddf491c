/* Reads the times of one row of sacct's output. */
#pragma once

#include "client/import/history/run_sink.h"
#include "client/import/history/sacct_fields.h"
#include "lib/common/zone.h"

/* Fills in the run's times, run time and limit, for a job that has started and ended. A time
 * without an offset is in `zone`, or for NULL in the local one. Of an hour that the clocks repeat,
 * the one is taken that agrees with Elapsed, and else the first. */
bool sacct_times_read(const SacctFields *fields, const Zone *zone, RunLine *line, Error *error);
