/* A job, and what follows from its fields alone.
 *
 * The engine holds live jobs only. An ended one stays until the changes are cleared, and is
 * handed back in with a report that may concern it: see job_history.h. */
#pragma once

#include "lib/engine/model/job_class.h"
#include "lib/engine/model/run.h"

enum {
    CACHE_LINE_SIZE = 64,
    OVERRUN_SECONDS = 60, /* a job past its limit is assumed to end this long from now */
};

/* Clocks differ a little. A time further ahead than this is a mistake, such as milliseconds. */
#define CLOCK_LEAD_MAX SECONDS_PER_DAY

enum {
    PRIORITY_DEFAULT = 127,
    PRIORITY_MAX = 255,
};

/* The numbers are those of fairshare.v1.JobState. */
typedef enum {
    JOB_PENDING = 1,
    JOB_RUNNING,
    JOB_SUSPENDED,
    JOB_FINISHED,
    JOB_CANCELLED,
    JOB_LOST,
    JOB_REQUEUED, /* ended as far as is known, and open to later word as a lost job is */
} JobState;

/* The words for states and outcomes in messages and in the database. */
const char *job_state_name(JobState state);

/* A job's precedence in its lane is its priority, or one of these. */
enum {
    PRECEDENCE_OVERDUE = 256, /* past order.max_wait */
    PRECEDENCE_EXPEDITED,
};

/* Where a job belongs in the queue, apart from its membership and class. */
typedef struct {
    uint16_t precedence;
    bool blocked;
    bool exhausted; /* alike for all of a membership's jobs */
    bool by_length; /* also indexed for backfill.order, at `length` */
    int64_t length;
} QueuePosition;

typedef struct Job {
    /* What plans read comes first, to share a cache line or two. */
    Shape shape;
    JobClass *job_class;
    int64_t submit_time;
    int64_t serial; /* the order of arrival, from 1 */
    QueuePosition position;
    ShareNode *membership;
    Partition *partition;

    ValueCurve *value;      /* owned, or NULL; a draft borrows it */
    Distribution *duration; /* likewise */
    int64_t work_done;
    int64_t billing_rate; /* in millionths, if has_billing_rate */

    Cluster *cluster;
    int64_t run_number; /* of the current run, or for a pending job the next; from 1 */
    Run *run;           /* while it runs */
    int64_t end_time;

    int64_t not_before;
    int64_t waited;        /* eligible seconds before waiting_since */
    int64_t waiting_since; /* when it last became pending, or had a hold or not_before changed */

    int64_t report_time; /* when the resource manager last changed it, or named it in a sync */
    uint32_t sync_id;    /* of the cluster's latest sync then; only its low bits, to save room */
    uint32_t timer_slot; /* from 1 in the engine's timers, or 0 */

    struct Job *prev; /* these four are the job table's */
    struct Job *next;
    struct Job *next_in_bucket;
    uint32_t id_hash;

    uint8_t priority;
    JobState state : 4;
    bool held : 1;
    bool expedited : 1;
    bool is_imported : 1;        /* no event has submitted it */
    bool lacks_start : 1;        /* an event ended it in a run whose start has not been reported */
    bool end_is_assumed : 1;     /* and that event had no time */
    bool has_billing_rate : 1;   /* the resource manager has stated one */
    bool has_own_limit : 1;      /* else it follows its class and partition until it starts */
    bool unsaved : 1;            /* listed in the engine's changes */
    bool retired : 1;            /* likewise, as having been ended since they were cleared */
    _Alignas(int64_t) char id[]; /* clear of the padding, which a copy of the struct may write */
} Job;

typedef ARRAY(Job *) JobList;

/* Puts them in order of serial. */
void job_list_sort(JobList *jobs);

/* A zeroed job with that id. */
Job *job_create(const char *id);
void job_free(Job *job);

/* Gives the job copies of these, which may be NULL or its own. */
void job_set_value(Job *job, const ValueCurve *value);
void job_set_duration(Job *job, const Distribution *duration);

/* The cluster's live job with that id, or NULL. */
Job *job_find(const Cluster *cluster, const char *id);

/* For a walk in another order than that of memory. */
static inline void job_prefetch(const Job *job)
{
    for (size_t offset = 0; offset < sizeof(*job); offset += CACHE_LINE_SIZE) {
        __builtin_prefetch((const char *)job + offset);
    }
    __builtin_prefetch(job->id);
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

/* Whether its end was reported, and is not only presumed. */
static inline bool job_end_is_reported(const Job *job)
{
    return job->state == JOB_FINISHED || job->state == JOB_CANCELLED;
}

static inline bool job_is_started(const Job *job)
{
    return job->state == JOB_RUNNING || job->state == JOB_SUSPENDED;
}

/* Of a pending job. */
static inline bool job_is_overdue(const Job *job)
{
    return job->position.precedence == PRECEDENCE_OVERDUE;
}

/* Whether a pending job is overdue or expedited, so that no policy orders it. */
static inline bool job_goes_by_submission(const Job *job)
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

/* The width and the charge that it would have if it started now. Both saturate. */
Width job_width(const Job *job);
int64_t job_charge(const Job *job);

/* What a started job has been charged: its run's width times its time limit. */
int64_t job_running_charge(const Job *job);

/* A suspended job holds everything but its cores. */
Resources job_held_resources(const Job *job);

/* When a job is presumed to have ended, if all that is known is that it had by `time`. Word of a
 * successor may come weeks later, so a run is not billed past its limit for that. */
int64_t job_presumed_end(const Job *job, int64_t time);

/* A copy of a run to edit. That of an open run has its job's partition, class and shape. */
Run *run_draft(const Run *run);

/* When plans expect a started job to end. A suspended one is assumed to resume now. */
int64_t job_assumed_end(const Job *job, int64_t now);

/* Whether the bookings that hold now leave too little for it, however little else runs. */
bool job_is_booked_out(const Job *job, int64_t now);

/* Seconds that a pending job has been eligible and not held, up to `time`. */
int64_t job_waited(const Job *job, int64_t time);

/* When order.max_wait will lift a pending job that it has not lifted yet, or TIME_NEVER. */
int64_t job_overdue_time(const Job *job);

/* Names that are NULL or empty, and amounts not given, stay as they are or take their default. */
typedef struct {
    const char *partition;
    const char *job_class;
    OptionalAmount size[RESOURCE_COUNT];
    OptionalAmount time_limit; /* 0 for none */
    OptionalAmount priority;
    OptionalAmount not_before; /* 0 for none */

    bool sets_value;
    ValueCurve *value; /* borrowed; NULL for none */
    bool sets_duration;
    Distribution *duration; /* likewise */
    OptionalAmount work_done;
    bool sets_billing_rate;      /* another size alone leaves the job without one */
    OptionalAmount billing_rate; /* in millionths; not given for none */
} JobEdit;

/* Sets the edit's value and duration from each text that is given. Even if that fails, the caller
 * frees both. */
bool job_edit_parse(JobEdit *edit, const char *value, const char *duration, Error *error);

/* Sets the edit's billing rate, if the text is given. It may be "none". */
bool job_edit_parse_billing_rate(JobEdit *edit, const char *text, Error *error);
