#include "client/slurm/report/known.h"

#include "client/slurm/service.h"

enum {
    LOOKUPS_AT_ONCE = 32,
    CLOCK_ATTEMPTS = 10,
};

typedef struct {
    KnownJob *job;
    uint64_t request;
} Lookup;

KnownJob *known_get(KnownJobs *known, const char *id)
{
    KnownJob *job = NULL;
    HASH_FIND_STR(known->table, id, job);
    if (job == NULL) {
        size_t size = strlen(id) + 1;
        job = memory_new(1, sizeof(*job) + size);
        memcpy(job->id, id, size);
        HASH_ADD_STR(known->table, id, job);
    }
    return job;
}

void known_set_owner(KnownJob *job, const char *project, const char *user)
{
    free(job->project);
    free(job->user);
    job->project = memory_copy_text(project);
    job->user = memory_copy_text(user);
}

void known_displace(KnownJob *job, int64_t submit_time)
{
    OpenRun run = job->run;
    run.presumed_end = submit_time;
    if (job->state == KNOWN_SUSPENDED) {
        run.paused = submit_time - run.start_time - run.ran;
    }
    ARRAY_PUSH(job->lost_runs, run);
    job->state = KNOWN_ABSENT;
}

static KnownState state_of(const Fairshare__V1__Job *job)
{
    switch (job->state) {
    case FAIRSHARE__V1__JOB_STATE__JOB_STATE_PENDING:
        return KNOWN_PENDING;
    case FAIRSHARE__V1__JOB_STATE__JOB_STATE_RUNNING:
        return KNOWN_RUNNING;
    case FAIRSHARE__V1__JOB_STATE__JOB_STATE_SUSPENDED:
        return KNOWN_SUSPENDED;
    default:
        return KNOWN_ENDED;
    }
}

static void read_runs(KnownJob *known, const Fairshare__V1__Job *job)
{
    for (size_t i = 0; i < job->n_runs; i++) {
        const Fairshare__V1__Run *run = job->runs[i];
        OpenRun open = {job->submit_time, run->run, run->start_time, .ran = run->run_time};
        int64_t paused = run->end_time - run->start_time - run->run_time;
        if (run->outcome == FAIRSHARE__V1__OUTCOME__OUTCOME_UNSPECIFIED) {
            known->run = open;
        } else if (run->outcome == FAIRSHARE__V1__OUTCOME__OUTCOME_LOST) {
            open.presumed_end = run->end_time;
            open.paused = paused;
            ARRAY_PUSH(known->lost_runs, open);
        } else {
            ARRAY_PUSH(known->billed_runs, ((BilledRun){run->start_time, paused}));
        }
    }
}

/* A live job counts as the latest, whenever it was submitted. */
static bool is_later(const Fairshare__V1__Job *job, const Fairshare__V1__Job *other)
{
    bool is_live = state_of(job) != KNOWN_ENDED;
    if (is_live != (state_of(other) != KNOWN_ENDED)) {
        return is_live;
    }
    return job->submit_time > other->submit_time;
}

static void read_history(KnownJob *known, const Fairshare__V1__ListHistoryResponse *history)
{
    const Fairshare__V1__Job *latest = NULL;
    for (size_t i = 0; i < history->n_jobs; i++) {
        read_runs(known, history->jobs[i]);
        if (latest == NULL || is_later(history->jobs[i], latest)) {
            latest = history->jobs[i];
        }
    }
    if (latest != NULL) {
        known->state = state_of(latest);
        known->run.submit_time = latest->submit_time;
        known->run.number = latest->run;
        known->restarts = (int)latest->run - 1;
        known_set_owner(known, latest->project, latest->user);
        known->is_held = latest->held;
        known->not_before = latest->not_before;
        known->time_limit = latest->time_limit;
        known->size.cores = latest->size != NULL ? latest->size->cores : 0;
    }
}

static void reset(KnownJob *job)
{
    free(job->user);
    free(job->project);
    job->user = NULL;
    job->project = NULL;
    ARRAY_FREE(job->billed_runs);
    ARRAY_FREE(job->lost_runs);
    job->state = KNOWN_ABSENT;
    job->run = (OpenRun){0};
    job->place = (Place){0};
    job->is_named = false;
}

/* Takes every reply, even after a failure, so that none is left for the next call. */
static bool receive_lookups(Link *link, const Lookup *lookups, size_t count, Error *error)
{
    bool is_loaded = true;
    for (size_t received = 0; received < count; received++) {
        FairshareReply reply = {0};
        FairshareStatus status = fairshare_receive(link->client, FAIRSHARE_FOREVER, &reply);
        is_loaded = is_loaded && link_check(link, status, error);
        for (size_t i = 0; is_loaded && i < count; i++) {
            if (lookups[i].request == reply.id) {
                read_history(lookups[i].job, (Fairshare__V1__ListHistoryResponse *)reply.response);
            }
        }
        fairshare_free(reply.response);
    }
    return is_loaded;
}

static bool look_up(Link *link, Lookup *lookups, size_t count, Error *error)
{
    size_t sent = 0;
    for (; sent < count; sent++) {
        Fairshare__V1__ListHistoryRequest request = FAIRSHARE__V1__LIST_HISTORY_REQUEST__INIT;
        request.cluster = link->cluster;
        request.id = lookups[sent].job->id;
        FairshareStatus status =
            fairshare_send(link->client, &request.base, &lookups[sent].request);
        if (!link_check(link, status, error)) {
            break;
        }
    }
    return receive_lookups(link, lookups, sent, error) && sent == count;
}

static bool read_clock(Link *link, int64_t *time, Error *error)
{
    Fairshare__V1__GetStatusRequest request = FAIRSHARE__V1__GET_STATUS_REQUEST__INIT;
    Fairshare__V1__GetStatusResponse *status = link_ask(link, &request.base, error);
    if (status == NULL) {
        return false;
    }
    *time = status->time;
    fairshare_free(&status->base);
    return true;
}

/* The daemon tells the time run so far. That gives the time spent suspended only with the second
 * in which it was asked. */
static bool load_paused(Link *link, KnownJob *job, Error *error)
{
    Fairshare__V1__GetJobRequest request = FAIRSHARE__V1__GET_JOB_REQUEST__INIT;
    request.cluster = link->cluster;
    request.id = job->id;
    request.submit_time = job->run.submit_time;
    int64_t before = 0;
    int64_t after = 1;
    for (int attempt = 0; before != after && attempt < CLOCK_ATTEMPTS; attempt++) {
        Fairshare__V1__GetJobResponse *reply =
            read_clock(link, &before, error) ? link_ask(link, &request.base, error) : NULL;
        if (reply == NULL) {
            return false;
        }
        if (reply->job != NULL && reply->job->n_runs > 0) {
            const Fairshare__V1__Run *run = reply->job->runs[reply->job->n_runs - 1];
            job->run.paused = before - run->start_time - run->run_time;
        }
        fairshare_free(&reply->base);
        if (!read_clock(link, &after, error)) {
            return false;
        }
    }
    job->run.paused = job->run.paused > 0 ? job->run.paused : 0;
    return true;
}

static bool load_some(Link *link, Lookup *lookups, size_t count, Error *error)
{
    service_pulse();
    if (!look_up(link, lookups, count, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (lookups[i].job->state == KNOWN_RUNNING && !load_paused(link, lookups[i].job, error)) {
            return false;
        }
    }
    return true;
}

bool known_load(KnownJobs *known, Link *link, const SlurmJobs *jobs, int64_t now, Error *error)
{
    Lookup lookups[LOOKUPS_AT_ONCE];
    size_t count = 0;
    for (size_t i = 0; i < jobs->jobs.count; i++) {
        KnownJob *job = known_get(known, jobs->jobs.items[i].id);
        if (job->is_loaded || job->retry_time > now) {
            continue;
        }
        reset(job);
        job->is_loaded = true;
        lookups[count++] = (Lookup){.job = job};
        if (count == LOOKUPS_AT_ONCE) {
            if (!load_some(link, lookups, count, error)) {
                return false;
            }
            count = 0;
        }
    }
    return load_some(link, lookups, count, error);
}

void known_drop(KnownJobs *known, KnownJob *job)
{
    HASH_DEL(known->table, job);
    reset(job);
    free(job);
}

void known_clear(KnownJobs *known)
{
    KnownJob *job = known->table;
    HASH_CLEAR(hh, known->table);
    while (job != NULL) {
        KnownJob *next = job->hh.next;
        reset(job);
        free(job);
        job = next;
    }
}
