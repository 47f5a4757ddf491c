/* What fairshared has been told of each job id. It is only a cache: all of it is read back from the
 * daemon when an id is first met, so a crash loses none of it. */
#pragma once

#include <uthash.h>

#include "client/slurm/link.h"
#include "client/slurm/report/site.h"
#include "lib/common/units.h"

typedef enum {
    KNOWN_ABSENT,
    KNOWN_PENDING,
    KNOWN_RUNNING,
    KNOWN_SUSPENDED,
    KNOWN_ENDED,
} KnownState;

/* A run whose true end has not been reported. */
typedef struct {
    int64_t submit_time;
    int64_t number;
    int64_t start_time;
    int64_t paused;       /* seconds, in the suspensions that have ended */
    int64_t ran;          /* seconds, while it is suspended */
    int64_t presumed_end; /* if it was closed as lost */
} OpenRun;

typedef struct {
    int64_t start_time;
    int64_t paused;
} BilledRun;

typedef struct {
    /* The id's latest job. */
    KnownState state;
    OpenRun run; /* the current one; while the job is pending, the one that it waits for */
    char *user;
    char *project;
    Place place; /* NULL texts until it is described */
    Size size;
    int64_t billing;
    int64_t time_limit;
    int64_t not_before;
    bool is_held;
    ShortText raw_id; /* for its events */

    /* The runs of all jobs with this id. */
    ARRAY(BilledRun) billed_runs;
    ARRAY(OpenRun) lost_runs;

    bool is_loaded;
    bool is_named;          /* some event has named it since it was loaded */
    int restarts;           /* Slurm's count, when its runs were last known to be complete */
    int64_t resize_time;    /* and the job's latest resize then, or 0 */
    int64_t recall_since;   /* when it began to wait for accounting, or 0 */
    bool is_recalled;       /* accounting has answered since then */
    int64_t retry_time;     /* after a refusal, it is left alone until then */
    int64_t repeated_start; /* of the lost run whose start was last reported again */
    int64_t kept_start;     /* of its latest run that was kept for past_retry */
    UT_hash_handle hh;
    char id[];
} KnownJob;

/* Empty when zeroed. */
typedef struct {
    KnownJob *table;
} KnownJobs;

/* Makes an entry that is not yet loaded, if there is none. */
KnownJob *known_get(KnownJobs *known, const char *id);

/* Loads those of the jobs that are not loaded, and whose retry_time has come. After a failure,
 * clear them all. */
bool known_load(KnownJobs *known, Link *link, const SlurmJobs *jobs, int64_t now, Error *error);

void known_set_owner(KnownJob *job, const char *project, const char *user);

/* Has the id submitted anew, at which the daemon closes its open run as lost. Unlike a guessed end,
 * that can be corrected. */
void known_displace(KnownJob *job, int64_t submit_time);

static inline bool known_has_open_run(const KnownJob *job)
{
    return job->state == KNOWN_RUNNING || job->state == KNOWN_SUSPENDED;
}

void known_drop(KnownJobs *known, KnownJob *job);
void known_clear(KnownJobs *known);
