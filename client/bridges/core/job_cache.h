/* What fairshared has been told about each job id, so that the bridge reports only changes.
 *
 * This is only a cache. An entry is loaded from the daemon's history when its id is first seen, so
 * a crash of the bridge loses nothing. Call job_cache_load on a list of jobs, then job_cache_get
 * for each of them. reconcile() updates an entry as it makes events for the job. */
#pragma once

#include <uthash.h>

#include "client/bridges/core/daemon_client.h"
#include "client/bridges/core/site.h"
#include "client/bridges/core/source.h"
#include "lib/common/units.h"

typedef enum {
    CACHED_ABSENT, /* the daemon has no job with this id, or the id is to be submitted anew */
    CACHED_PENDING,
    CACHED_RUNNING,
    CACHED_SUSPENDED,
    CACHED_ENDED,
} CachedState;

/* A run whose true end has not been reported. */
typedef struct {
    int64_t submit_time; /* of its job */
    int64_t number;      /* among the runs of its job, from 1 */
    int64_t start_time;
    int64_t suspended_seconds; /* in the suspensions that have ended */
    int64_t run_seconds;       /* so far; valid only while the run is suspended */
    int64_t presumed_end;      /* valid only if the daemon has closed the run as lost */
} OpenRun;

typedef struct {
    int64_t start_time;
    int64_t suspended_seconds;
} BilledRun;

typedef struct {
    /* The latest job with this id, as the daemon has it. */
    CachedState state;
    OpenRun run; /* the current run; for a pending job, the run that it waits for */
    char *user;
    char *project;
    JobTarget target; /* its texts are NULL until the bridge has reported them */
    Size size;
    int64_t billing;
    int64_t time_limit;
    int64_t not_before;
    bool is_held;
    ShortText raw_id; /* the job's number as a second id, sent with each event */

    /* The runs of all jobs with this id. */
    ARRAY(BilledRun) billed_runs;
    ARRAY(OpenRun) lost_runs;

    bool is_loaded;     /* clear it to have the entry loaded again */
    int64_t retry_time; /* after a refusal, the entry is not loaded again before this time */
    bool is_reported;   /* an event has been made for the job since the entry was loaded */

    /* The controller's values when the daemon last had all of the job's runs. If they change, a run
     * has ended between two polls. The job then waits until accounting reports that run. */
    int restarts;
    int64_t resize_time;           /* or 0 */
    int64_t accounting_wait_start; /* 0 unless the job is waiting for accounting */
    bool has_accounting_answered;  /* since that wait began */

    /* Start times of runs that have been handled, so that no run is handled twice. */
    int64_t repeated_start; /* a lost run, whose start has been reported again */
    int64_t unbilled_start; /* a refused run, which has been added to the unbilled runs */

    UT_hash_handle hh;
    char id[];
} CachedJob;

/* Empty when zeroed. */
typedef struct {
    CachedJob *table; /* a uthash table */
} JobCache;

/* If the id has no entry, this adds one that is not loaded yet. */
CachedJob *job_cache_get(JobCache *cache, const char *id);

/* Loads the entries for these jobs, except those that are loaded or whose retry_time has not come.
 * After a failure, clear the cache. */
bool job_cache_load(JobCache *cache, DaemonClient *daemon, const JobList *jobs, int64_t now,
                    Error *error);

void job_cache_remove(JobCache *cache, CachedJob *job);
void job_cache_clear(JobCache *cache);

void cached_job_set_owner(CachedJob *job, const char *project, const char *user);

/* Gives up waiting for the end of the job's open run. The id will be submitted anew, which makes
 * the daemon close that run as lost. A lost run can be corrected later, while a guessed end could
 * not. */
void cached_job_give_up_run(CachedJob *job, int64_t submit_time);

static inline bool cached_job_has_open_run(const CachedJob *job)
{
    return job->state == CACHED_RUNNING || job->state == CACHED_SUSPENDED;
}
