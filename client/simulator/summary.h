/* What came of a replay: waits, slowdown, utilisation, value, and each project's part.
 *
 * Of a history it measures the runs in the window. */
#pragma once

#include "client/simulator/trace.h"
#include "lib/common/calendar.h"

/* Of all jobs, or of those of one project or size. All 0 where there are none. */
typedef struct {
    const TraceProject *project; /* borrowed; NULL unless they are a project's */
    int64_t job_count;
    int64_t usage;
    double mean_wait;
    int64_t median_wait;
    int64_t wait_95th_percentile;
    int64_t longest_wait;
    double slowdown;      /* the mean of max(1, (wait + run) / max(run, 10 s)) */
    int64_t ranked_count; /* used while they are worked out */
} Figures;

typedef struct {
    int64_t least_cores;
    int64_t most_cores;
    Figures figures;
} SizeBand;

/* Of the jobs that have a curve and finish. */
typedef struct {
    int64_t job_count;
    double delivered; /* the sum of each curve at its job's age at completion */
    double possible;  /* the same if no job had waited */
} ValueFigures;

/* Which projects and bands there are, and their order, do not depend on the schedule. */
typedef struct {
    Figures overall;
    Span span;          /* from the first submission to the last end */
    double utilisation; /* the part of the cores in use over the span */
    ValueFigures value;
    ARRAY(Figures) projects; /* the largest usage first */
    ARRAY(SizeBand) sizes;   /* those that have jobs, the smallest first */
} Summary;

/* The trace has a job in its window, and a start time for every job. */
Summary summary_of(const Trace *trace);
void summary_free(Summary *summary);

enum {
    LOAD_STEPS_MAX = 240
};

typedef struct {
    double cores_in_use;
    double jobs_waiting;
} LoadLevel;

/* Steps begin at multiples of their length. Of two loads, the shorter length divides the longer. */
typedef struct {
    Span span;
    int64_t step_length;
    LoadLevel sums[LOAD_STEPS_MAX]; /* over the seconds of each step, within the span */
} Load;

/* The span is not empty. Jobs outside a history's window count too. */
Load load_of(const Trace *trace, Span span);

/* The mean over the part of `steps` that is within the span; false if none is. `steps` begins and
 * ends at multiples of the step's length. */
bool load_mean(const Load *load, Span steps, LoadLevel *mean);
