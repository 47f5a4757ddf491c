/* Makes the rows of a resized job into runs that do not overlap.
 *
 * Slurm ends a row at each resize. Older versions give the next row the job's first start, so that
 * it covers the earlier rows' time too. */
#pragma once

#include "client/import/history/run_sink.h"
#include "lib/site/entity.h"

/* The rows that ended in a resize, by job id. Empty when zeroed. */
typedef Registry Resizes;

void resizes_note(Resizes *resizes, const RunLine *line);

/* Begins the run at the last resize that was noted within it. */
void resizes_apply(const Resizes *resizes, Fairshare__V1__PastRun *run);

void resizes_free(Resizes *resizes);

/* Leaves out what the run has before `time`. That may be all of its run time. */
void resize_begin_run(Fairshare__V1__PastRun *run, int64_t time);
