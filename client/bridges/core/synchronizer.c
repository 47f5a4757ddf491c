#include "client/bridges/core/synchronizer.h"

#include <inttypes.h>
#include <time.h>

#include "client/bridges/core/reconcile.h"
#include "lib/common/amount.h"

enum {
    POLLS_PER_LAYOUT = 10,
    POLLS_PER_ACCOUNTS = 60,
    POLLS_PER_UNBILLED_RETRY = 60,
    POLLS_PER_ACCOUNTING_RETRY = 30,
    BATCH_EVENTS = 1000,
    HEARTBEAT_SECONDS = 10,
    REFUSAL_RETRY_SECONDS = 60,
    /* The longest that a job waits for accounting. OVERLAP_SECONDS must cover it. */
    ACCOUNTING_WAIT_SECONDS_MAX = 300,
    /* Queries of accounting reach this much further than seems needed. That covers the jobs that
     * were waiting for accounting, and clocks that differ. */
    OVERLAP_SECONDS = 900,
    /* Catching up reads accounting in windows of this length, which bounds the memory. */
    WINDOW_SECONDS = 6 * 3600,
};

struct Synchronizer {
    SynchronizerSetup setup;
    Site *site;
    JobCache cache;
    int64_t polls;

    /* Sending events. */
    EventBatch batch;
    int64_t send_time;
    bool has_new_refusal;
    Error latest_refusal;
    bool is_retrying; /* unbilled runs are being sent again, so refusals are not logged */

    /* Syncs. */
    bool needs_sync;
    int64_t sync_id;      /* 0 unless a sync is open */
    int64_t caught_up_to; /* in a sync, accounting has been read up to this time */

    /* Reading the manager. */
    int64_t jobs_read_time; /* when the controller was last asked for its jobs */
    bool must_reread_jobs;
    int64_t accounts_poll; /* the poll in which the accounts were last read */
    bool is_accounting_down;
    ARRAY(uint32_t) awaited_numbers; /* of the jobs that wait for accounting */
    int64_t awaited_since;           /* the missing runs of those jobs ended after this time */
};

Synchronizer *synchronizer_create(SynchronizerSetup setup)
{
    Synchronizer *sync = memory_new(1, sizeof(*sync));
    sync->setup = setup;
    sync->site = site_create(setup.daemon, setup.source);
    sync->needs_sync = true;
    return sync;
}

void synchronizer_free(Synchronizer *sync)
{
    ARRAY_FREE(sync->batch.events);
    ARRAY_FREE(sync->batch.jobs);
    arena_free(&sync->batch.arena);
    job_cache_clear(&sync->cache);
    site_free(sync->site);
    ARRAY_FREE(sync->awaited_numbers);
    free(sync);
}

/* ---- Sending events ---- */

/* A job with a refused event is skipped for a while, and then loaded and reported again. */
static void handle_refusals(Synchronizer *sync, const Fairshare__V1__ReportEventsResponse *response)
{
    for (size_t i = 0; i < response->n_results && i < sync->batch.jobs.count; i++) {
        CachedJob *cached = sync->batch.jobs.items[i];
        if (response->results[i]->error == NULL || !cached->is_loaded) {
            continue;
        }
        const char *message = response->results[i]->error->message;
        if (!sync->is_retrying) {
            log_line("job %s was refused: %s", cached->id, message);
        }
        error_set(&sync->latest_refusal, ERROR_NONE, "%s", message);
        sync->has_new_refusal = true;
        cached->is_loaded = false;
        cached->retry_time = sync->send_time + REFUSAL_RETRY_SECONDS;
    }
}

static void clear_batch(EventBatch *batch)
{
    batch->events.count = 0;
    batch->jobs.count = 0;
    arena_reset(&batch->arena);
}

/* An empty batch is a heartbeat: it tells the daemon that the cluster is alive. */
static bool send_batch(Synchronizer *sync, Error *error)
{
    service_ping_watchdog();
    sync->send_time = time(NULL);
    Fairshare__V1__ReportEventsResponse *response = daemon_report_events(
        sync->setup.daemon, sync->batch.events.items, sync->batch.events.count, error);
    if (response == NULL) {
        return false;
    }
    handle_refusals(sync, response);
    clear_batch(&sync->batch);
    return true;
}

static bool send_if_full(Synchronizer *sync, Error *error)
{
    return sync->batch.events.count < BATCH_EVENTS || send_batch(sync, error);
}

static bool flush_batch(Synchronizer *sync, Error *error)
{
    return sync->batch.events.count == 0 || send_batch(sync, error);
}

/* ---- Partitions, classes and accounts ---- */

/* Logs the start and the end of an outage of accounting. The bridge keeps working meanwhile. */
static void track_accounting_outage(Synchronizer *sync, bool has_answered, const Error *error)
{
    if (!has_answered && !sync->is_accounting_down) {
        log_line("%s; going on without accounting until it is back", error->message);
    } else if (has_answered && sync->is_accounting_down) {
        log_line("accounting is back");
    }
    sync->is_accounting_down = !has_answered;
}

static bool refresh_classes(Synchronizer *sync, Error *error)
{
    const Source *source = sync->setup.source;
    return !source->layout->has_accounting ||
           (source->read_qos(source->context, error) && site_update_classes(sync->site, error));
}

static bool refresh_layout(Synchronizer *sync, Error *error)
{
    const Source *source = sync->setup.source;
    return source->read_layout(source->context, error) &&
           site_update_partitions(sync->site, error) && refresh_classes(sync, error);
}

static bool refresh_accounts(Synchronizer *sync, Error *error)
{
    const Source *source = sync->setup.source;
    if (!source->layout->has_accounting || sync->accounts_poll == sync->polls) {
        return true;
    }
    sync->accounts_poll = sync->polls;
    Error outage;
    track_accounting_outage(sync, source->read_accounts(source->context, &outage), &outage);
    return site_update_accounts(sync->site, error);
}

/* ---- Reporting a job, from the controller or from accounting ---- */

/* Loads the cache entries of jobs that are about to be reported. A run keeps the usage factor that
 * it starts with, so the factors are read again if any run is new. */
static bool load_jobs_and_factors(Synchronizer *sync, const JobList *list, int64_t now,
                                  Error *error)
{
    const Source *source = sync->setup.source;
    if (!job_cache_load(&sync->cache, sync->setup.daemon, list, now, error)) {
        return false;
    }
    for (size_t i = 0; i < list->jobs.count; i++) {
        const ManagerJob *job = list->jobs.items[i];
        const CachedJob *cached = job_cache_get(&sync->cache, job->id);
        if (cached->is_loaded && reconcile_is_new_run(cached, job)) {
            return !source->layout->has_accounting || source->read_qos(source->context, error);
        }
    }
    return true;
}

/* Gives the daemon the job's partition, class and user, and adds the job's events to the batch. */
static bool report_job(Synchronizer *sync, CachedJob *cached, const ManagerJob *job, Error *error)
{
    const Source *source = sync->setup.source;
    JobTarget target;
    if ((!site_has_partition(sync->site, job) && !refresh_layout(sync, error)) ||
        (!site_has_member(sync->site, job) && !refresh_accounts(sync, error)) ||
        !site_prepare_job(sync->site, job, &target, error)) {
        return false;
    }
    ShortText factor_text = {0};
    Fraction factor;
    if (reconcile_is_new_run(cached, job) &&
        source->usage_factor_at(source->context, job->qos, job->start_time, &factor)) {
        factor_text = units_format_fraction(factor);
    }
    reconcile(&sync->batch, cached, job, target, factor_text.text);
    return send_if_full(sync, error);
}

static bool report_ended_runs(Synchronizer *sync, const JobList *runs, Error *error)
{
    if (!load_jobs_and_factors(sync, runs, time(NULL), error)) {
        return false;
    }
    for (size_t i = 0; i < runs->jobs.count; i++) {
        const ManagerJob *run = runs->jobs.items[i];
        CachedJob *cached = job_cache_get(&sync->cache, run->id);
        if (cached->is_loaded && !report_job(sync, cached, run, error)) {
            return false;
        }
    }
    return flush_batch(sync, error);
}

/* ---- Runs that the daemon has refused ---- */

/* The job's cache entry if the job is an ended run that the daemon has refused; otherwise NULL. */
static CachedJob *find_refused_run(Synchronizer *sync, const ManagerJob *job)
{
    if (job->start_time == 0 || phase_is_live(job->phase)) {
        return NULL;
    }
    CachedJob *cached = job_cache_get(&sync->cache, job->id);
    return cached->is_loaded ? NULL : cached;
}

/* Call it once the events for these jobs have been sent. */
static void add_refused_to_unbilled(Synchronizer *sync, const JobList *list)
{
    for (size_t i = 0; i < list->jobs.count; i++) {
        const ManagerJob *job = list->jobs.items[i];
        CachedJob *cached = find_refused_run(sync, job);
        if (cached != NULL && cached->unbilled_start != job->start_time) {
            cached->unbilled_start = job->start_time;
            unbilled_add(sync->setup.unbilled, job);
        }
    }
}

static bool retry_unbilled_runs(Synchronizer *sync, Error *error)
{
    const JobList *runs = &sync->setup.unbilled->runs;
    sync->is_retrying = true;
    bool is_reported = report_ended_runs(sync, runs, error);
    sync->is_retrying = false;
    if (!is_reported) {
        return false;
    }
    JobList remaining = {0};
    for (size_t i = 0; i < runs->jobs.count; i++) {
        const ManagerJob *run = runs->jobs.items[i];
        CachedJob *cached = find_refused_run(sync, run);
        if (cached != NULL) {
            cached->unbilled_start = run->start_time;
            job_list_add_copy(&remaining, run);
        }
    }
    unbilled_replace(sync->setup.unbilled, remaining);
    return true;
}

/* ---- Runs that only accounting has ---- */

/* Accounting is tried less often while it is down, since each attempt is slow and logs errors. */
static bool may_read_accounting(const Synchronizer *sync)
{
    const Source *source = sync->setup.source;
    return (!sync->is_accounting_down || sync->polls % POLLS_PER_ACCOUNTING_RETRY == 0) &&
           source->is_accounting_current(source->context);
}

/* Returns true, with `has_answered` false, if accounting does not answer. */
static bool report_from_accounting(Synchronizer *sync, RunFilter filter, bool *has_answered,
                                   Error *error)
{
    const Source *source = sync->setup.source;
    JobList runs = {0};
    Error outage;
    *has_answered = source->read_ended_runs(source->context, filter, &runs, &outage);
    track_accounting_outage(sync, *has_answered, &outage);
    bool is_reported = *has_answered && report_ended_runs(sync, &runs, error);
    if (is_reported) {
        add_refused_to_unbilled(sync, &runs);
    }
    job_list_free(&runs);
    return is_reported || !*has_answered;
}

/* Keeps the cache small during a long catch-up. */
static void forget_ended_jobs(Synchronizer *sync)
{
    CachedJob *cached = NULL;
    CachedJob *next = NULL;
    HASH_ITER(hh, sync->cache.table, cached, next) {
        if (cached->state == CACHED_ENDED &&
            job_list_find(sync->setup.source->jobs, cached->id) == NULL) {
            job_cache_remove(&sync->cache, cached);
        }
    }
}

/* Reports the runs that have ended since `caught_up_to`. If it reaches the present, it sets
 * `complete_until`: every run that ended before that time has been reported. */
static bool catch_up(Synchronizer *sync, int64_t *complete_until, Error *error)
{
    int64_t now = time(NULL);
    if (!may_read_accounting(sync)) {
        return true;
    }
    /* This also reads the earlier usage factors, which are needed to bill old runs. */
    if (!refresh_accounts(sync, error)) {
        return false;
    }
    bool has_answered = false;
    do {
        RunFilter window = {.from = sync->caught_up_to};
        window.until = amount_min(window.from + WINDOW_SECONDS, now + OVERLAP_SECONDS);
        if (!report_from_accounting(sync, window, &has_answered, error)) {
            return false;
        }
        forget_ended_jobs(sync);
        if (has_answered) {
            sync->caught_up_to = amount_min(window.until, now - 1);
        }
        if (has_answered && window.until >= now) {
            *complete_until = now;
            break;
        }
    } while (rate_limiter_sleep(sync->setup.limiter, 0) && has_answered);
    return true;
}

/* Reports the earlier runs of the jobs that wait for accounting. */
static bool report_awaited_runs(Synchronizer *sync, Error *error)
{
    if (sync->awaited_numbers.count == 0 || !may_read_accounting(sync)) {
        return true;
    }
    /* The query goes no further back, because older jobs may have had the same numbers. */
    RunFilter filter = {sync->awaited_since - OVERLAP_SECONDS, time(NULL) + OVERLAP_SECONDS,
                        sync->awaited_numbers.items, sync->awaited_numbers.count};
    bool has_answered = false;
    if (!report_from_accounting(sync, filter, &has_answered, error)) {
        return false;
    }
    for (CachedJob *cached = sync->cache.table; has_answered && cached != NULL;
         cached = cached->hh.next) {
        cached->has_accounting_answered = cached->accounting_wait_start != 0;
    }
    return true;
}

/* Only accounting has the end of a run that was requeued or resized, and that end must be reported
 * before the next run. So such a job waits for report_awaited_runs. If the wait exceeds `patience`,
 * the open run is closed as lost, and a later sync corrects it. */
static bool must_wait_for_accounting(Synchronizer *sync, CachedJob *cached, const ManagerJob *job)
{
    if (!sync->setup.source->layout->has_accounting || !reconcile_misses_a_run(cached, job)) {
        return false;
    }
    if (cached->accounting_wait_start == 0) {
        cached->accounting_wait_start = sync->jobs_read_time;
    }
    if (cached->has_accounting_answered && !cached_job_has_open_run(cached)) {
        return false;
    }
    int64_t waited = sync->jobs_read_time - cached->accounting_wait_start;
    if (waited <= amount_min(sync->setup.patience, ACCOUNTING_WAIT_SECONDS_MAX)) {
        return true;
    }
    if (cached_job_has_open_run(cached) && job->submit_time > cached->run.submit_time) {
        cached_job_give_up_run(cached, job->submit_time);
    }
    /* Whole runs may be missing. A sync stays open until accounting has reported them. */
    if (sync->sync_id == 0) {
        sync->needs_sync = true;
    }
    return false;
}

/* ---- The controller's jobs ---- */

static bool report_controller_job(Synchronizer *sync, CachedJob *cached, const ManagerJob *job,
                                  Error *error)
{
    cached->restarts = job->restarts;
    cached->resize_time = job->is_resized ? job->start_time : 0;
    cached->accounting_wait_start = 0;
    cached->has_accounting_answered = false;
    if (strchr(job->partitions, ',') == NULL) {
        return report_job(sync, cached, job, error);
    }
    /* The job names several partitions, so choose one that it fits. Otherwise the daemon would
     * count it as blocked, and steering would put it last. The name is copied because report_job
     * may read the layout again. */
    char *partition = memory_copy_text(layout_choose_partition(sync->setup.source->layout, job));
    ManagerJob moved = *job;
    moved.partition = partition;
    bool is_reported = report_job(sync, cached, &moved, error);
    free(partition);
    return is_reported;
}

static bool report_controller_jobs(Synchronizer *sync, Error *error)
{
    const JobList *list = sync->setup.source->jobs;
    if (!load_jobs_and_factors(sync, list, sync->jobs_read_time, error)) {
        return false;
    }
    sync->awaited_numbers.count = 0;
    for (size_t i = 0; i < list->jobs.count; i++) {
        const ManagerJob *job = list->jobs.items[i];
        CachedJob *cached = job_cache_get(&sync->cache, job->id);
        if (!cached->is_loaded) {
            continue;
        }
        if (must_wait_for_accounting(sync, cached, job)) {
            ARRAY_PUSH(sync->awaited_numbers, job->number);
        } else if (!report_controller_job(sync, cached, job, error)) {
            return false;
        }
    }
    if (!flush_batch(sync, error)) {
        return false;
    }
    add_refused_to_unbilled(sync, list);
    return true;
}

/* Deals with the cached jobs that the controller no longer lists. A pending one must have been
 * cancelled, since cancelling an array's pending tasks leaves no record. A running job needs a
 * sync, which finds its end in accounting. */
static bool report_vanished_jobs(Synchronizer *sync, Error *error)
{
    ARRAY(CachedJob *) vanished = {0};
    bool is_sent = true;
    for (CachedJob *cached = sync->cache.table; is_sent && cached != NULL;
         cached = cached->hh.next) {
        if (job_list_find(sync->setup.source->jobs, cached->id) != NULL) {
            continue;
        }
        ARRAY_PUSH(vanished, cached);
        bool is_current = cached->is_reported && cached->is_loaded;
        if (is_current && cached_job_has_open_run(cached)) {
            sync->needs_sync = true;
        } else if (is_current && cached->state == CACHED_PENDING) {
            reconcile_vanished(&sync->batch, cached);
            is_sent = send_if_full(sync, error);
        }
    }
    is_sent = is_sent && flush_batch(sync, error);
    for (size_t i = 0; i < vanished.count; i++) {
        job_cache_remove(&sync->cache, vanished.items[i]);
    }
    ARRAY_FREE(vanished);
    return is_sent;
}

/* ---- Syncs and polls ---- */

static bool begin_sync(Synchronizer *sync, Error *error)
{
    const Source *source = sync->setup.source;
    DaemonClient *daemon = sync->setup.daemon;
    clear_batch(&sync->batch);
    job_cache_clear(&sync->cache);
    site_forget(sync->site);
    sync->awaited_numbers.count = 0;
    sync->has_new_refusal = false;
    sync->latest_refusal = (Error){0};
    if (!source->read_layout(source->context, error) ||
        !daemon_choose_cluster(daemon, source, error) ||
        !site_update_partitions(sync->site, error)) {
        return false;
    }
    Fairshare__V1__BeginSyncRequest request = FAIRSHARE__V1__BEGIN_SYNC_REQUEST__INIT;
    request.cluster = daemon_cluster(daemon);
    Fairshare__V1__BeginSyncResponse *response = daemon_call(daemon, &request.base, error);
    if (response == NULL) {
        return false;
    }
    sync->sync_id = response->sync_id;
    /* If the daemon has never heard from the cluster, start from now. Older runs need an import. */
    sync->caught_up_to = response->heard_time > 0 ? response->heard_time : time(NULL);
    sync->caught_up_to -= OVERLAP_SECONDS;
    sync->needs_sync = false;
    return refresh_classes(sync, error) && refresh_accounts(sync, error) &&
           retry_unbilled_runs(sync, error);
}

static bool end_sync(Synchronizer *sync, Error *error)
{
    /* The refused runs are saved first, because no later catch-up will go back to them. */
    unbilled_save(sync->setup.unbilled, sync->setup.state);
    Fairshare__V1__EndSyncRequest request = FAIRSHARE__V1__END_SYNC_REQUEST__INIT;
    request.cluster = daemon_cluster(sync->setup.daemon);
    request.sync_id = sync->sync_id;
    Fairshare__V1__EndSyncResponse *response =
        daemon_call(sync->setup.daemon, &request.base, error);
    if (response == NULL) {
        return false;
    }
    log_line("caught up with %s as cluster '%s'; %" PRId64 " %s closed as lost",
             sync->setup.source->manager_name, request.cluster, response->lost_jobs,
             response->lost_jobs == 1 ? "job was" : "jobs were");
    sync->sync_id = 0;
    return true;
}

static bool refresh_site(Synchronizer *sync, Error *error)
{
    if (!daemon_check_no_rollback(sync->setup.daemon, error)) {
        return false;
    }
    if (sync->has_new_refusal) {
        /* The cause may be that an operator has removed something that the bridge had added. */
        sync->has_new_refusal = false;
        site_mark_stale(sync->site);
    }
    return (sync->polls % POLLS_PER_LAYOUT != 0 || refresh_layout(sync, error)) &&
           (sync->polls % POLLS_PER_ACCOUNTS != 0 || refresh_accounts(sync, error));
}

/* Reports the runs that the controller will not show. Afterwards, every run that ended before
 * `complete_until` has been reported. That time is 0 while a sync has not caught up. */
static bool report_history(Synchronizer *sync, int64_t *complete_until, Error *error)
{
    if (sync->sync_id == 0) {
        *complete_until = sync->jobs_read_time;
    } else if (!sync->setup.source->layout->has_accounting) {
        *complete_until = time(NULL);
    } else if (!catch_up(sync, complete_until, error)) {
        return false;
    }
    return report_awaited_runs(sync, error) &&
           (sync->polls % POLLS_PER_UNBILLED_RETRY != 0 || retry_unbilled_runs(sync, error));
}

/* Whether a job that ended after `since` may be gone from the controller by now. */
static bool may_have_missed_jobs(const Layout *layout, int64_t since)
{
    return layout->has_accounting && layout->job_retention > 0 &&
           time(NULL) - since > layout->job_retention;
}

/* Accounting is read before the controller, so that the newest state is reported last. */
static bool poll_once(Synchronizer *sync, Error *error)
{
    const Source *source = sync->setup.source;
    int64_t complete_until = 0;
    bool is_site_ready = sync->needs_sync ? begin_sync(sync, error) : refresh_site(sync, error);
    if (!is_site_ready || !report_history(sync, &complete_until, error)) {
        return false;
    }
    bool is_syncing = sync->sync_id != 0;
    if (sync->awaited_numbers.count == 0) {
        sync->awaited_since = is_syncing ? time(NULL) : sync->jobs_read_time;
    }
    sync->jobs_read_time = time(NULL);
    if (!source->read_jobs(source->context, sync->must_reread_jobs, error)) {
        return false;
    }
    sync->must_reread_jobs = false;
    bool is_complete = complete_until != 0 && !may_have_missed_jobs(source->layout, complete_until);
    if (!is_syncing && !is_complete) {
        sync->needs_sync = true;
        return true;
    }
    if (!report_controller_jobs(sync, error) || !report_vanished_jobs(sync, error)) {
        return false;
    }
    if (is_syncing) {
        bool is_done = is_complete && !sync->needs_sync && sync->awaited_numbers.count == 0;
        return !is_done || end_sync(sync, error);
    }
    return time(NULL) - sync->send_time < HEARTBEAT_SECONDS || send_batch(sync, error);
}

bool synchronizer_poll(Synchronizer *sync, Error *error)
{
    sync->polls++;
    bool is_done = poll_once(sync, error);
    if (!is_done) {
        sync->needs_sync = true;
        sync->must_reread_jobs = true;
    }
    unbilled_save(sync->setup.unbilled, sync->setup.state);
    unbilled_log_reminder(sync->setup.unbilled, sync->latest_refusal.message, time(NULL));
    return is_done;
}
