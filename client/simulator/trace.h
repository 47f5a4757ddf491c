/* A workload: a file in the Standard Workload Format or from sacct, or a site's history. */
#pragma once

#include "client/import/past_runs.h"
#include "lib/common/units.h"
#include "lib/engine/commands/events.h"
#include "proto/codec/arena.h"

typedef enum {
    RUN_IN_WINDOW,
    RUN_BEFORE_WINDOW, /* starts when it really did */
    RUN_AFTER_WINDOW,  /* competes, but is not measured */
} RunPeriod;

/* What a site's history knows beyond the Standard Workload Format. */
typedef struct {
    RunPeriod period;
    size_t earlier_runs; /* of the same job, which come just before this one in the trace */
    EventKind ending;    /* a finish, a cancellation or a requeue */
    int64_t start_time;  /* as it really was */
    Resources size;
    Width width;                 /* as it was billed */
    OptionalAmount billing_rate; /* that gives this width, where there are no weights */
    const char *job_class;
    int64_t max_value; /* of the class */
    int64_t priority;
    int64_t not_before;
    int64_t work_done;
} RunRecord;

/* A job, or one run of a job that was requeued. Times are the trace's own seconds. */
typedef struct {
    int64_t id;
    int64_t submit_time; /* of a later run, the end of the one before */
    int64_t run_time;    /* from a file, cut to the limit */
    int64_t time_limit;
    int64_t cores;
    OptionalAmount billing_rate; /* in millionths, if a file states one */
    struct TraceUser *user;
    ValueCurve *value;       /* owned, or NULL; on a job's first run */
    Distribution *duration;  /* likewise */
    const RunRecord *record; /* NULL for a job from a file */
    int64_t start_time;      /* set by the replay */
} TraceJob;

/* A group, or a user who has none. */
typedef struct TraceProject {
    Entity entity;
    NameTable users;
    int64_t usage;
} TraceProject;

typedef struct TraceUser {
    Entity entity;
    TraceProject *project;
} TraceUser;

/* Empty when zeroed. */
typedef struct {
    int64_t cores;
    ARRAY(TraceJob) jobs;       /* in file order */
    ARRAY(int64_t) skipped_ids; /* of a file's jobs with no run time or no cores, or too many */
    BadRows bad_rows;           /* of sacct's output; they are among the skipped */
    Registry projects;
    Registry users;
    int64_t usage;
    int64_t first_submit_time;
    int64_t last_submit_time;
    int64_t opening_time; /* of the window: nothing is planned before it */
    Arena records;
} Trace;

/* `cores` replaces the file's MaxProcs, unless it is 0. Call trace_free even if this fails. */
bool trace_read(Trace *trace, const char *path, int64_t cores, Error *error);

/* Whether a replay can hold the times and the charge of a job from a file. */
bool trace_job_check(const TraceJob *job, Error *error);

/* Finds the member, or adds it and if need be its project. */
TraceUser *trace_ensure_user(Trace *trace, const char *project_name, const char *name);

/* Appends the job, and takes over what it owns. */
void trace_add_job(Trace *trace, TraceJob job);

/* Also sets the submission time of the job's next run, if it has one. */
void trace_set_start(Trace *trace, size_t position, int64_t time);

/* The project's usage over the seconds from the first submission to the last. */
ShortText trace_recovery_rate(const Trace *trace, const TraceProject *project);

void trace_free(Trace *trace);

static inline RunPeriod trace_job_period(const TraceJob *job)
{
    return job->record != NULL ? job->record->period : RUN_IN_WINDOW;
}

static inline Width trace_job_width(const TraceJob *job)
{
    if (job->record != NULL) {
        return job->record->width;
    }
    return job->billing_rate.given ? (Width){(Wide)job->billing_rate.value}
                                   : width_of_whole(job->cores);
}

static inline size_t trace_job_earlier_runs(const TraceJob *job)
{
    return job->record != NULL ? job->record->earlier_runs : 0;
}

static inline EventKind trace_job_ending(const TraceJob *job)
{
    return job->record != NULL ? job->record->ending : EVENT_FINISH;
}

static inline int64_t trace_job_not_before(const TraceJob *job)
{
    return job->record != NULL ? job->record->not_before : 0;
}

/* When its wait begins. */
static inline int64_t trace_job_eligible_time(const TraceJob *job)
{
    return amount_max(job->submit_time, trace_job_not_before(job));
}

static inline int64_t trace_job_end_time(const TraceJob *job)
{
    return job->start_time + job->run_time;
}
