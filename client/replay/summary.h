/* What came of a replay: waits, slowdown, utilisation, and each project's part. */
#pragma once

#include <stdio.h>

#include "client/replay/trace.h"

/* Of all jobs, or of one project's. */
typedef struct {
    const char *project; /* borrowed; NULL for all */
    int64_t job_count;
    int64_t usage;
    double mean_wait;
    int64_t longest_wait;
    double slowdown; /* the mean of max(1, (wait + run) / max(run, 10 s)) */
} Figures;

typedef struct {
    Figures overall;
    int64_t median_wait;
    int64_t wait_95th_percentile;
    int64_t span;            /* from the first submission to the last end */
    double utilisation;      /* usage over cores x span */
    ARRAY(Figures) projects; /* the largest usage first */
} Summary;

/* The caller frees `projects`. */
Summary summary_of(const Trace *trace);

/* CSV of job_id,submit,start,end,cores in file order. The caller checks the stream. */
void summary_write_jobs(const Trace *trace, FILE *file);
