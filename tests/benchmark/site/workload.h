/* The jobs of a site: first those that run, then those that wait, then some that arrive later. */
#pragma once

#include "client/simulator/trace.h"

enum {
    PAST_JOBS_PER_PENDING = 10 /* in a full history */
};

/* As many jobs run as there are users, and there are no more users than pending jobs. */
typedef struct {
    Trace trace; /* its cores are just enough for the running jobs */
    size_t running_count;
    size_t pending_count;
    size_t user_count;
    size_t project_count;
} Workload;

/* The jobs' sizes and lengths are drawn from `shapes`, or made up if that is NULL. The same
 * arguments give the same jobs. Release with trace_free. */
Workload workload_make(size_t pending_count, size_t user_count, const Trace *shapes);

/* Past the end, the waiting jobs come round again. */
const TraceJob *workload_job(const Workload *workload, size_t position);

/* Ids count on from those of a full history, which begin at 0. */
ShortText workload_job_id(const Workload *workload, size_t position);
size_t workload_position(const Workload *workload, const char *id);
