/* A job, what follows from its fields alone, and the edit that a submission or a change asks for.
 *
 * The engine holds only live jobs. An ended job stays in memory until the change set is cleared. If
 * a later report may concern it, the caller loads it again: see job_history.h.
 *
 * A new field that users can set goes in Job and JobEdit. commands/job_edit.c checks, copies and
 * compares it. */
#pragma once

#include "lib/engine/model/job_class.h"
#include "lib/engine/model/resource_request.h"
#include "lib/engine/model/run.h"

enum {
    CACHE_LINE_SIZE = 64,
    OVERRUN_SECONDS = 60, /* a job past its limit is assumed to end this long from now */
    MANAGER_REASON_LENGTH_MAX = 256,
    PRIORITY_DEFAULT = 127,
    PRIORITY_MAX = 255,
};

/* How far ahead of the engine's time a report may be dated. Clocks differ a little, but a larger
 * lead is a mistake, such as milliseconds given for seconds. */
#define CLOCK_LEAD_MAX SECONDS_PER_DAY

typedef enum {
    JOB_PENDING = 1,
    JOB_RUNNING,
    JOB_SUSPENDED,
    JOB_FINISHED,
    JOB_CANCELLED,
    JOB_LOST,
    JOB_REQUEUED, /* its last known run was requeued; a later report may make it live again */
} JobState;

/* The word for a state in messages and in the database. */
const char *job_state_name(JobState state);

/* A job's precedence in its subqueue is its priority, or else one of these values. */
enum {
    PRECEDENCE_OVERDUE = 256, /* it has waited for order.max_wait */
    PRECEDENCE_EXPEDITED,
};

/* Where a pending job is filed in the queue, besides its membership and class. queue/live_jobs.h
 * works this out. The job keeps it, because plans read it for every job that they look at. */
typedef struct {
    uint32_t request; /* its number in the partition, or 0 for none */
    uint16_t precedence;
    uint16_t shape_bit : 13; /* as LimitCount.bit, or 0 without a request */
    bool blocked : 1;
    bool exhausted : 1; /* its allocation is used up; the same for all of a membership's jobs */
    bool by_length : 1; /* the job is also indexed by `length`, for backfill.order */
    int64_t length;
} QueuePosition;

/* A cause of the resource manager's own for which a job waits. It blocks the job. */
typedef struct {
    int64_t expected_start; /* or 0 */
    char reason[];
} ManagerWait;

/* The caller frees the result of each. An empty reason gives NULL, and so does a copy of NULL. */
ManagerWait *manager_wait_create(const char *reason, int64_t expected_start);
ManagerWait *manager_wait_copy(const ManagerWait *wait);

typedef struct Job {
    /* The fields that plans read come first, so that they share one or two cache lines. */
    Shape shape;
    JobClass *job_class;
    int64_t submit_time;
    int64_t serial; /* the order of arrival, from 1 */
    QueuePosition position;
    ShareNode *membership;
    Partition *partition;

    const Requirements *requirements; /* the site's copy, or NULL */
    ValueCurve *value;                /* owned, or NULL; a draft copy of the job borrows it */
    ManagerWait *manager_wait;        /* as `value`; only a pending job has one */
    Distribution *duration;           /* as `value` */
    int64_t work_done;
    int64_t billing_rate; /* in millionths; valid if has_billing_rate */

    Cluster *cluster;
    int64_t run_number; /* of the current run, or for a pending job the next; from 1 */
    Run *run;           /* NULL unless the job is running or suspended */
    int64_t end_time;

    int64_t not_before;
    int64_t waited;        /* the seconds for which it was eligible before waiting_since */
    int64_t waiting_since; /* when it last became pending, or had a hold or the like changed */

    int64_t report_time; /* when the resource manager last changed it, or named it in a sync */
    uint32_t sync_id;    /* the cluster's sync_id at report_time; the low bits, to save memory */
    uint32_t timer_slot; /* its position in the timers from 1, or 0 */

    struct Job *prev; /* this field and the next three belong to the JobTable */
    struct Job *next;
    struct Job *next_in_bucket;
    uint32_t id_hash;

    uint8_t priority;
    JobState state : 4;
    bool held : 1;
    bool expedited : 1;
    bool is_imported : 1;      /* only an import has described it; no event has submitted it */
    bool lacks_start : 1;      /* an event ended it in a run whose start has not been reported */
    bool end_is_assumed : 1;   /* with lacks_start: that event had no time */
    bool has_billing_rate : 1; /* the resource manager has stated a rate */
    bool has_own_limit : 1; /* if not, its limit follows its class and partition until it starts */
    bool unsaved : 1;       /* it is listed in Changes.jobs */
    bool retired : 1;       /* it is listed in Changes.retired_jobs */
    _Alignas(int64_t) char id[]; /* aligned to be past the padding, which a copy may write */
} Job;

typedef ARRAY(Job *) JobList;

/* Sorts the jobs by serial. */
void job_list_sort(JobList *jobs);

/* A zeroed job with that id. */
Job *job_create(const char *id);
void job_free(Job *job);

/* The cluster's live job with that id, or NULL. */
Job *job_find(const Cluster *cluster, const char *id);

/* Loads the job into the cache, for a loop that visits jobs in another order than that of
 * memory. */
static inline void job_prefetch(const Job *job)
{
    for (size_t offset = 0; offset < sizeof(*job); offset += CACHE_LINE_SIZE) {
        __builtin_prefetch((const char *)job + offset);
    }
    __builtin_prefetch(job->id);
}

/* The request of a job that is in the queue, or NULL if it has none. */
static inline const ResourceRequest *job_request(const Job *job)
{
    uint32_t number = job->position.request;
    return number != 0 ? job->partition->requests->all.items[number] : NULL;
}

static inline const char *job_user(const Job *job)
{
    return job->membership->entity.name;
}

/* Whether the id is like Slurm's for an array task or a component, such as 40_1 or 21+0. */
bool id_has_parts(const char *id);

static inline bool job_has_ended(const Job *job)
{
    return job->state >= JOB_FINISHED;
}

/* Whether a report ended the job. The end of a lost or requeued job is only presumed. */
static inline bool job_end_is_reported(const Job *job)
{
    return job->state == JOB_FINISHED || job->state == JOB_CANCELLED;
}

static inline bool job_is_started(const Job *job)
{
    return job->state == JOB_RUNNING || job->state == JOB_SUSPENDED;
}

/* Whether a pending job has waited for order.max_wait. */
static inline bool job_is_overdue(const Job *job)
{
    return job->position.precedence == PRECEDENCE_OVERDUE;
}

/* Whether a pending job is overdue or expedited, so that no policy orders it. */
static inline bool job_is_overdue_or_expedited(const Job *job)
{
    return job->position.precedence >= PRECEDENCE_OVERDUE;
}

static inline OptionalAmount job_billing_rate(const Job *job)
{
    return (OptionalAmount){job->has_billing_rate, job->billing_rate};
}

static inline void job_set_billing_rate(Job *job, OptionalAmount rate)
{
    job->has_billing_rate = rate.given;
    job->billing_rate = amount_or(rate, 0);
}

/* The width and the charge that the job would have if it started now. Where they depend on its
 * nodes or types, they are the most that they can come to. Both saturate. */
Width job_width_by_factor(const Job *job, Fraction factor);
Width job_width(const Job *job);
int64_t job_charge(const Job *job);

/* The same with a placement, which may be NULL. */
Width job_width_on(const Job *job, const Placement *placement);
int64_t job_charge_on(const Job *job, const Placement *placement);

/* What a started job has been charged: its run's width times its time limit. */
int64_t job_running_charge(const Job *job);

/* What a started job holds, by its placement if that has nodes. A suspended job holds everything
 * but its cores. */
Resources job_held_resources(const Job *job);

/* When a job is presumed to have ended, if all that is known is that it had ended by `time`. That
 * news may come weeks late, so the run is not billed past its time limit. */
int64_t job_presumed_end(const Job *job, int64_t time);

/* Gives a run its job's partition, class, shape and named resources. */
void run_describe_as_job(Run *run);

/* A copy of a run, for editing. The copy of an open run is described as its job. */
Run *run_draft(const Run *run);

/* When plans expect a started job to end. A suspended one is assumed to resume now. */
int64_t job_assumed_end(const Job *job, int64_t now);

/* Whether the bookings that hold now leave too few of a pool's common resources for the job, even
 * if nothing else runs. plan/node_fit.h answers that for nodes and named resources. */
bool job_is_blocked_by_bookings(const Job *job, int64_t now);

/* Seconds that a pending job has been eligible, up to `time`. A hold and a manager's wait do not
 * count. */
int64_t job_waited(const Job *job, int64_t time);

/* The rule of order.max_wait: the time from which a pending job has waited that long, or
 * TIME_NEVER. It is 0 if the job had done so before its waiting_since. */
int64_t job_max_wait_time(const Job *job);

/* When that rule will move a queued job to the front; TIME_NEVER if it will not, or has. */
int64_t job_overdue_time(const Job *job);

/* What a submission or a change asks for. A name that is NULL or empty, or an amount that is not
 * given, leaves the job's field as it is, or at its default for a new job. */
typedef struct {
    const char *partition;
    const char *job_class;
    OptionalAmount size[RESOURCE_COUNT];
    OptionalAmount time_limit; /* 0 for none */
    OptionalAmount priority;
    OptionalAmount not_before; /* 0 for none */

    /* After resource_list_fold. For each resource that it names, it replaces all that the job asked
     * of that resource. `dropped_resources` names those of which the job no longer asks any. */
    ResourceList resources;
    ResourceList dropped_resources;
    const char *features;       /* "none" clears this field, and the next two */
    const char *nodes;          /* a host list */
    const char *excluded_nodes; /* a host list */
    OptionalAmount exclusive;   /* 0 or 1 */

    bool sets_manager_wait;
    ManagerWait *manager_wait; /* borrowed; NULL for none */
    bool sets_value;
    ValueCurve *value; /* borrowed; NULL for none */
    bool sets_duration;
    Distribution *duration; /* as `value` */
    OptionalAmount work_done;
    bool sets_billing_rate;      /* a new size without this removes the job's rate */
    OptionalAmount billing_rate; /* in millionths; not given for none */
} JobEdit;

/* Sets the edit's value and duration from each text that is given. Even if that fails, the caller
 * frees both. */
bool job_edit_parse(JobEdit *edit, const char *value, const char *duration, Error *error);

/* Checks a manager's wait, and sets it in the edit. An empty reason ends the job's wait. */
bool job_edit_set_manager_wait(JobEdit *edit, const char *reason, int64_t expected_start,
                               Error *error);

/* Whether the job's total of GPUs falls because the edit takes away their types. */
bool job_edit_drops_gpus(const JobEdit *edit);

/* For an edit that owns its lists of resources, its wait, its value and its duration. */
void job_edit_free(JobEdit *edit);

/* Sets the edit's billing rate, if the text is given. It may be "none". */
bool job_edit_parse_billing_rate(JobEdit *edit, const char *text, Error *error);
