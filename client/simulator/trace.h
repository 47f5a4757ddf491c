/* A trace is the workload that a replay runs: jobs, with their users and projects.
 *
 * trace_read fills a trace from a file, in the Standard Workload Format, from sacct or a table of
 * jobs. history.h fills one from a daemon. Every reader calls trace_ensure_user and then
 * trace_add_job for each job, so another format needs only another reader.
 *
 * A replay then turns the jobs into events with trace_job_event, and records the schedule with
 * trace_set_start. A job is named by its position in `jobs`. */
#pragma once

#include "client/import/past_runs.h"
#include "client/simulator/machine.h"
#include "lib/common/units.h"
#include "lib/engine/commands/events.h"
#include "proto/codec/arena.h"

/* A replay of a site's history measures only a window of time. This says where a run lies. */
typedef enum {
    RUN_IN_WINDOW,
    RUN_BEFORE_WINDOW, /* starts when it really did */
    RUN_AFTER_WINDOW,  /* uses resources, but is not measured */
} RunPeriod;

/* What a site's history knows about a run, beyond the Standard Workload Format. To replay another
 * field of a job, set it in `request`. */
typedef struct {
    RunPeriod period;
    size_t earlier_runs; /* of the same job, which come just before this one in the trace */
    EventKind ending;    /* a finish, a cancellation or a requeue */
    int64_t start_time;  /* as it really was */
    Width width;         /* as it was billed */
    const char *nodes;   /* where it really ran, as a host list; or empty */
    int64_t max_value;   /* of the job's class */
    JobEdit request;     /* what the run asks for, beyond what TraceJob holds */
} RunRecord;

/* What is known of a job on a machine that is more than cores, or of a job from a table. */
typedef struct {
    Demand demand; /* zeroed without such a machine */
    OptionalAmount priority;
    const char *name; /* its id in the file, if that is not a number; or NULL */
} JobDetails;

/* A job, or one run of a job that was requeued. Times are the trace's own seconds. */
typedef struct {
    int64_t id;
    int64_t submit_time; /* for a later run, the end of the run before */
    int64_t run_time;    /* a file's run time is cut to the limit */
    int64_t time_limit;
    int64_t cores;
    OptionalAmount billing_rate; /* in millionths, if a file states one */
    struct TraceUser *user;
    ValueCurve *value;       /* owned, or NULL; only on a job's first run */
    Distribution *duration;  /* likewise */
    const RunRecord *record; /* NULL for a job from a file */
    JobDetails *details;     /* or NULL; never NULL if the trace has a machine */
    int64_t start_time;      /* set by the replay */
    Placement *placement;    /* likewise; owned, or NULL; on the nodes of the machine's model */
} TraceJob;

/* A group or an account of the trace. A user without a group gets a project of their own. */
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
    bool has_peak_cores;          /* nothing gave the cores for a table of jobs */
    const ReplayMachine *machine; /* NULL for a pool of only cores */
    ARRAY(TraceJob) jobs;         /* in file order */
    ARRAY(int64_t) skipped_ids;   /* a file's jobs that did not run, or are too large */
    BadRows bad_rows;             /* of sacct's output; also in skipped_ids */
    BadRows unfit_rows;           /* the jobs that the machine could never run; likewise */
    Remarks remarks;              /* on a table of jobs */
    Registry projects;
    Registry users;
    int64_t usage;
    int64_t first_submit_time;
    int64_t last_submit_time;
    int64_t window_start; /* nothing is planned before this time */
    Arena records;
} Trace;

/* The machine is prepared, or NULL. Its cores replace the file's MaxProcs, unless they are 0. Call
 * trace_free even if this fails. */
bool trace_read(Trace *trace, const char *path, const ReplayMachine *machine, Error *error);

/* Fails if a job from a file has times or a charge too large for a replay. */
bool trace_job_check(const TraceJob *job, Error *error);

/* Finds the user in the project. Adds the user, and the project, if they are new. */
TraceUser *trace_ensure_user(Trace *trace, const char *project_name, const char *name);

/* Appends the job. The trace takes ownership of the job's value and duration. */
void trace_add_job(Trace *trace, TraceJob job);

/* Sets the run's start time. If the job is requeued, this also sets the submission time of its
 * next run. */
void trace_set_start(Trace *trace, size_t position, int64_t time);

/* Gives the run the placement, which the trace then owns, and the bill that follows from it. */
void trace_set_placement(Trace *trace, size_t position, Placement *placement);

/* Sets `event` to what a scheduler is told about the run. The event has no cluster, and borrows
 * from the trace and from `id`. `epoch` is the scheduler's time at the trace's second 0. */
void trace_job_event(const TraceJob *job, EventKind kind, const char *id, int64_t epoch,
                     JobEvent *event);

/* The project's mean use, as a fraction: its usage divided by the seconds from the trace's first
 * submission to the last. */
ShortText trace_recovery_rate(const Trace *trace, const TraceProject *project);

void trace_free(Trace *trace);

static inline RunPeriod trace_job_period(const TraceJob *job)
{
    return job->record != NULL ? job->record->period : RUN_IN_WINDOW;
}

/* NULL in a pool of only cores. */
static inline const Demand *trace_job_demand(const TraceJob *job)
{
    const JobDetails *details = job->details;
    return details != NULL && details->demand.partition != NULL ? &details->demand : NULL;
}

static inline Width trace_job_width(const TraceJob *job)
{
    if (job->record != NULL) {
        return job->record->width;
    }
    if (job->billing_rate.given) {
        return (Width){(Wide)job->billing_rate.value};
    }
    const Demand *demand = trace_job_demand(job);
    return demand != NULL ? demand->width : width_of_whole(job->cores);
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
    return job->record != NULL ? job->record->request.not_before.value : 0;
}

/* When the job's wait begins. */
static inline int64_t trace_job_eligible_time(const TraceJob *job)
{
    return amount_max(job->submit_time, trace_job_not_before(job));
}

static inline int64_t trace_job_end_time(const TraceJob *job)
{
    return job->start_time + job->run_time;
}

/* The id by which a scheduler knows the job. It is the position of the job's first run, because a
 * trace's own ids may repeat. */
static inline ShortText trace_scheduler_id(const Trace *trace, size_t position)
{
    size_t first_run = position - trace_job_earlier_runs(&trace->jobs.items[position]);
    return units_format_name("", (int64_t)first_run);
}
