#include "client/bridges/core/job_cache.h"

#include "client/bridges/core/service.h"

enum {
    CLOCK_ATTEMPTS = 10,
};

CachedJob *job_cache_get(JobCache *cache, const char *id)
{
    CachedJob *job = NULL;
    HASH_FIND_STR(cache->table, id, job);
    if (job == NULL) {
        size_t size = strlen(id) + 1;
        job = memory_new(1, sizeof(*job) + size);
        memcpy(job->id, id, size);
        HASH_ADD_STR(cache->table, id, job);
    }
    return job;
}

void cached_job_set_owner(CachedJob *job, const char *project, const char *user)
{
    free(job->project);
    free(job->user);
    job->project = memory_copy_text(project);
    job->user = memory_copy_text(user);
}

void cached_job_give_up_run(CachedJob *job, int64_t submit_time)
{
    OpenRun run = job->run;
    run.presumed_end = submit_time;
    if (job->state == CACHED_SUSPENDED) {
        run.suspended_seconds = submit_time - run.start_time - run.run_seconds;
    }
    ARRAY_PUSH(job->lost_runs, run);
    job->state = CACHED_ABSENT;
}

static CachedState state_of(const Fairshare__V1__Job *job)
{
    switch (job->state) {
    case FAIRSHARE__V1__JOB_STATE__JOB_STATE_PENDING:
        return CACHED_PENDING;
    case FAIRSHARE__V1__JOB_STATE__JOB_STATE_RUNNING:
        return CACHED_RUNNING;
    case FAIRSHARE__V1__JOB_STATE__JOB_STATE_SUSPENDED:
        return CACHED_SUSPENDED;
    default:
        return CACHED_ENDED;
    }
}

static void read_runs(CachedJob *cached, const Fairshare__V1__Job *job)
{
    for (size_t i = 0; i < job->n_runs; i++) {
        const Fairshare__V1__Run *run = job->runs[i];
        OpenRun open = {job->submit_time, run->run, run->start_time, .run_seconds = run->run_time};
        int64_t suspended_seconds = run->end_time - run->start_time - run->run_time;
        if (run->outcome == FAIRSHARE__V1__OUTCOME__OUTCOME_UNSPECIFIED) {
            cached->run = open;
        } else if (run->outcome == FAIRSHARE__V1__OUTCOME__OUTCOME_LOST) {
            open.presumed_end = run->end_time;
            open.suspended_seconds = suspended_seconds;
            ARRAY_PUSH(cached->lost_runs, open);
        } else {
            ARRAY_PUSH(cached->billed_runs, ((BilledRun){run->start_time, suspended_seconds}));
        }
    }
}

/* Orders the jobs of one id. A live job counts as the latest, whenever it was submitted. */
static bool is_later(const Fairshare__V1__Job *job, const Fairshare__V1__Job *other)
{
    bool is_live = state_of(job) != CACHED_ENDED;
    if (is_live != (state_of(other) != CACHED_ENDED)) {
        return is_live;
    }
    return job->submit_time > other->submit_time;
}

static bool read_history(void *subject, const void *response, UNUSED const Error *refusal)
{
    CachedJob *cached = subject;
    const Fairshare__V1__ListHistoryResponse *history = response;
    if (history == NULL) {
        return false;
    }
    const Fairshare__V1__Job *latest = NULL;
    for (size_t i = 0; i < history->n_jobs; i++) {
        read_runs(cached, history->jobs[i]);
        if (latest == NULL || is_later(history->jobs[i], latest)) {
            latest = history->jobs[i];
        }
    }
    if (latest != NULL) {
        cached->state = state_of(latest);
        cached->run.submit_time = latest->submit_time;
        cached->run.number = latest->run;
        cached->restarts = (int)latest->run - 1;
        cached_job_set_owner(cached, latest->project, latest->user);
        cached->is_held = latest->held;
        cached->not_before = latest->not_before;
        cached->time_limit = latest->time_limit;
        cached->size.cores = latest->size != NULL ? latest->size->cores : 0;
    }
    return true;
}

/* Clears the runs and state that came from the daemon. The bridge's own notes stay. */
static void reset_entry(CachedJob *job)
{
    free(job->user);
    free(job->project);
    job->user = NULL;
    job->project = NULL;
    ARRAY_FREE(job->billed_runs);
    ARRAY_FREE(job->lost_runs);
    job->state = CACHED_ABSENT;
    job->run = (OpenRun){0};
    job->target = (JobTarget){0};
    job->is_reported = false;
}

/* The daemon gives only the seconds that a job has run so far. The seconds of suspension follow
 * from that number and the exact second of the answer. So the daemon's clock is read before and
 * after, until both readings agree. */
static bool load_suspended_seconds(DaemonClient *daemon, CachedJob *job, Error *error)
{
    Fairshare__V1__GetJobRequest request = FAIRSHARE__V1__GET_JOB_REQUEST__INIT;
    request.cluster = daemon_cluster(daemon);
    request.id = job->id;
    request.submit_time = job->run.submit_time;
    const Fairshare__V1__GetStatusResponse *status = DAEMON_ASK(daemon, get_status, error);
    for (int attempt = 0; status != NULL && attempt < CLOCK_ATTEMPTS; attempt++) {
        int64_t before = status->time;
        const Fairshare__V1__GetJobResponse *reply = daemon_call(daemon, &request.base, error);
        if (reply == NULL) {
            return false;
        }
        if (reply->job != NULL && reply->job->n_runs > 0) {
            const Fairshare__V1__Run *run = reply->job->runs[reply->job->n_runs - 1];
            job->run.suspended_seconds = before - run->start_time - run->run_time;
        }
        status = DAEMON_ASK(daemon, get_status, error);
        if (status != NULL && status->time == before) {
            break;
        }
    }
    job->run.suspended_seconds = amount_max(job->run.suspended_seconds, 0);
    return status != NULL;
}

bool job_cache_load(JobCache *cache, DaemonClient *daemon, const JobList *jobs, int64_t now,
                    Error *error)
{
    ARRAY(CachedJob *) loading = {0};
    bool is_loaded = true;
    for (size_t i = 0; is_loaded && i < jobs->jobs.count; i++) {
        CachedJob *job = job_cache_get(cache, jobs->jobs.items[i]->id);
        if (job->is_loaded || job->retry_time > now) {
            continue;
        }
        reset_entry(job);
        job->is_loaded = true;
        ARRAY_PUSH(loading, job);
        Fairshare__V1__ListHistoryRequest request = FAIRSHARE__V1__LIST_HISTORY_REQUEST__INIT;
        request.cluster = daemon_cluster(daemon);
        request.id = job->id;
        is_loaded = daemon_send(daemon, &request.base, read_history, job, error);
    }
    is_loaded = is_loaded && daemon_await_replies(daemon, error);
    for (size_t i = 0; is_loaded && i < loading.count; i++) {
        if (loading.items[i]->state == CACHED_RUNNING) {
            service_ping_watchdog();
            is_loaded = load_suspended_seconds(daemon, loading.items[i], error);
        }
    }
    ARRAY_FREE(loading);
    return is_loaded;
}

void job_cache_remove(JobCache *cache, CachedJob *job)
{
    HASH_DEL(cache->table, job);
    reset_entry(job);
    free(job);
}

void job_cache_clear(JobCache *cache)
{
    CachedJob *job = cache->table;
    HASH_CLEAR(hh, cache->table);
    while (job != NULL) {
        CachedJob *next = job->hh.next;
        reset_entry(job);
        free(job);
        job = next;
    }
}
