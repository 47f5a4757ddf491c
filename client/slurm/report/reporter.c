#include "client/slurm/report/reporter.h"

#include <inttypes.h>

#include "client/slurm/log.h"
#include "client/slurm/report/reconcile.h"
#include "client/slurm/stop.h"
#include "lib/base/amount.h"

enum {
    POLLS_PER_LAYOUT = 10,
    POLLS_PER_ACCOUNTS = 60,
    POLLS_PER_RETRY = 30,
    HEARTBEAT_SECONDS = 10,
    /* How long a job waits for accounting to tell of a run that the controller has forgotten. */
    RECALL_SECONDS = 300,
    /* Catching up begins this much early: for such waits, and for clocks that differ. */
    OVERLAP_SECONDS = 900,
    /* Accounting is read in pieces, which bounds the memory. */
    WINDOW_SECONDS = 6 * 3600,
};

/* The bridge carries on without accounting, and says so once. Returns `is_read`. */
static bool note_accounting(Reporter *reporter, bool is_read, const Error *error)
{
    if (!is_read && !reporter->accounting_is_away) {
        log_line("%s; going on without accounting until it is back", error->message);
    } else if (is_read && reporter->accounting_is_away) {
        log_line("accounting is back");
    }
    reporter->accounting_is_away = !is_read;
    return is_read;
}

/* Each attempt to reach a slurmdbd that is away takes time, and makes libslurm complain. */
static bool may_ask_accounting(const Reporter *reporter)
{
    return !reporter->accounting_is_away || reporter->polls % POLLS_PER_RETRY == 0;
}

static bool follow_layout(Reporter *reporter, Error *error)
{
    return layout_read(&reporter->layout, error) &&
           site_follow_layout(&reporter->site, reporter->link, &reporter->layout, error);
}

static bool follow_accounts(Reporter *reporter, Error *error)
{
    if (reporter->layout.has_accounting && reporter->accounts_poll != reporter->polls) {
        reporter->accounts_poll = reporter->polls;
        Error trouble;
        Accounts *accounts = &reporter->accounts;
        bool is_read = accounting_read_accounts(reporter->layout.cluster, accounts, &trouble);
        note_accounting(reporter, is_read, &trouble);
        return site_follow_accounts(&reporter->site, reporter->link, accounts, error);
    }
    return true;
}

static bool send_batch(Reporter *reporter, Error *error)
{
    reporter->report_time = time(NULL);
    return batch_send(&reporter->batch, reporter->link, reporter->report_time, error);
}

static bool flush(Reporter *reporter, Error *error)
{
    return reporter->batch.events.count == 0 || send_batch(reporter, error);
}

static bool report_job(Reporter *reporter, KnownJob *known, const SlurmJob *job, Error *error)
{
    Site *site = &reporter->site;
    Place place;
    if ((!site_has_partition(site, job->partition) && !follow_layout(reporter, error)) ||
        (!site_has_member(site, job) && !follow_accounts(reporter, error)) ||
        !site_place(site, reporter->link, job, &place, error)) {
        return false;
    }
    reconcile(&reporter->batch, known, job, place);
    return !batch_is_full(&reporter->batch) || send_batch(reporter, error);
}

static bool report_runs(Reporter *reporter, const SlurmJobs *runs, Error *error)
{
    if (!known_load(&reporter->known, reporter->link, runs, time(NULL), error)) {
        return false;
    }
    for (size_t i = 0; i < runs->jobs.count; i++) {
        const SlurmJob *run = &runs->jobs.items[i];
        KnownJob *known = known_get(&reporter->known, run->id);
        if (known->is_loaded && !report_job(reporter, known, run, error)) {
            return false;
        }
    }
    return flush(reporter, error);
}

/* `is_read` tells whether accounting answered; that it did not is no failure. */
static bool report_accounting(Reporter *reporter, RunFilter filter, bool *is_read, Error *error)
{
    SlurmJobs runs = {0};
    Error trouble;
    *is_read = accounting_read_runs(reporter->layout.cluster, filter, &runs, &trouble);
    bool is_reported =
        !note_accounting(reporter, *is_read, &trouble) || report_runs(reporter, &runs, error);
    slurm_jobs_free(&runs);
    return is_reported;
}

static void forget_ended(Reporter *reporter)
{
    KnownJob *known = NULL;
    KnownJob *next = NULL;
    HASH_ITER(hh, reporter->known.table, known, next) {
        if (known->state == KNOWN_ENDED && snapshot_find(&reporter->snapshot, known->id) == NULL) {
            known_drop(&reporter->known, known);
        }
    }
}

/* Sets `read_time` to a moment by which every run that had ended is reported, or to 0. */
static bool catch_up(Reporter *reporter, int64_t *read_time, Error *error)
{
    int64_t now = time(NULL);
    bool is_read = may_ask_accounting(reporter) && controller_has_told_accounting();
    while (is_read && !stop_is_wanted()) {
        RunFilter window = {.from = reporter->caught_up_to};
        window.until = amount_min(window.from + WINDOW_SECONDS, now + OVERLAP_SECONDS);
        if (!report_accounting(reporter, window, &is_read, error)) {
            return false;
        }
        forget_ended(reporter);
        if (is_read) {
            reporter->caught_up_to = amount_min(window.until, now - 1);
        }
        if (is_read && window.until >= now) {
            *read_time = now;
            break;
        }
    }
    return true;
}

static bool recall(Reporter *reporter, Error *error)
{
    if (reporter->recalls.count == 0 || !may_ask_accounting(reporter) ||
        !controller_has_told_accounting()) {
        return true;
    }
    RunFilter filter = {1, time(NULL) + OVERLAP_SECONDS, reporter->recalls.items,
                        reporter->recalls.count};
    bool is_read = false;
    if (!report_accounting(reporter, filter, &is_read, error)) {
        return false;
    }
    for (KnownJob *known = reporter->known.table; is_read && known != NULL;
         known = known->hh.next) {
        known->is_recalled = known->recall_since != 0;
    }
    return true;
}

/* Only accounting has the end of a requeued run, and the daemon must hear that before the rest. */
static bool waits_for_accounting(Reporter *reporter, KnownJob *known, const SlurmJob *job)
{
    if (!reporter->layout.has_accounting || !reconcile_misses_a_run(known, job)) {
        return false;
    }
    if (known->recall_since == 0) {
        known->recall_since = reporter->snapshot_time;
    }
    bool is_explained = known->is_recalled && !known_has_open_run(known);
    return !is_explained && reporter->snapshot_time - known->recall_since < RECALL_SECONDS;
}

static bool report_snapshot(Reporter *reporter, Error *error)
{
    const SlurmJobs *list = &reporter->snapshot.list;
    if (!known_load(&reporter->known, reporter->link, list, reporter->snapshot_time, error)) {
        return false;
    }
    reporter->recalls.count = 0;
    for (size_t i = 0; i < list->jobs.count; i++) {
        const SlurmJob *job = &list->jobs.items[i];
        KnownJob *known = known_get(&reporter->known, job->id);
        if (!known->is_loaded) {
            continue;
        }
        if (waits_for_accounting(reporter, known, job)) {
            ARRAY_PUSH(reporter->recalls, job->number);
            continue;
        }
        known->restarts = job->restarts;
        known->recall_since = 0;
        known->is_recalled = false;
        if (!report_job(reporter, known, job, error)) {
            return false;
        }
    }
    return flush(reporter, error);
}

/* Pending tasks of an array leave no record when they are cancelled. A run that vanishes is another
 * matter: a sync finds its end. */
static bool report_vanished(Reporter *reporter, Error *error)
{
    ARRAY(KnownJob *) vanished = {0};
    bool is_reported = true;
    for (KnownJob *known = reporter->known.table; known != NULL; known = known->hh.next) {
        if (!is_reported || snapshot_find(&reporter->snapshot, known->id) != NULL) {
            continue;
        }
        ARRAY_PUSH(vanished, known);
        if (known->is_named && known->is_loaded && known_has_open_run(known)) {
            reporter->is_in_step = false;
        } else if (known->is_named && known->is_loaded && known->state == KNOWN_PENDING) {
            batch_add(&reporter->batch, known, &known->run, EVENT_CANCEL, 0);
            is_reported = !batch_is_full(&reporter->batch) || send_batch(reporter, error);
        }
    }
    is_reported = is_reported && flush(reporter, error);
    for (size_t i = 0; i < vanished.count; i++) {
        known_drop(&reporter->known, vanished.items[i]);
    }
    ARRAY_FREE(vanished);
    return is_reported;
}

static bool begin_sync(Reporter *reporter, Error *error)
{
    Layout *layout = &reporter->layout;
    batch_free(&reporter->batch);
    known_clear(&reporter->known);
    site_forget(&reporter->site);
    reporter->recalls.count = 0;
    if (!layout_read(layout, error)) {
        return false;
    }
    if (layout->hides_jobs && !layout->is_privileged) {
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "PrivateData hides Slurm's jobs from this user; run as root or SlurmUser");
    }
    if (!link_choose_cluster(reporter->link, reporter->wanted_cluster, layout->cluster, error) ||
        !site_follow_layout(&reporter->site, reporter->link, layout, error)) {
        return false;
    }
    Fairshare__V1__BeginSyncRequest request = FAIRSHARE__V1__BEGIN_SYNC_REQUEST__INIT;
    request.cluster = reporter->link->cluster;
    Fairshare__V1__BeginSyncResponse *sync = link_ask(reporter->link, &request.base, error);
    if (sync == NULL) {
        return false;
    }
    reporter->sync_id = sync->sync_id;
    /* What came before the first meeting is for an import. */
    reporter->caught_up_to = sync->heard_time > 0 ? sync->heard_time : time(NULL);
    reporter->caught_up_to -= OVERLAP_SECONDS;
    reporter->is_in_step = true;
    fairshare_free(&sync->base);
    return follow_accounts(reporter, error);
}

static bool end_sync(Reporter *reporter, Error *error)
{
    Fairshare__V1__EndSyncRequest request = FAIRSHARE__V1__END_SYNC_REQUEST__INIT;
    request.cluster = reporter->link->cluster;
    request.sync_id = reporter->sync_id;
    Fairshare__V1__EndSyncResponse *response = link_ask(reporter->link, &request.base, error);
    if (response == NULL) {
        return false;
    }
    log_line("caught up with Slurm as cluster '%s'; %" PRId64 " jobs were closed as lost",
             request.cluster, response->lost_jobs);
    reporter->sync_id = 0;
    fairshare_free(&response->base);
    return true;
}

/* The library reconnects unnoticed, also to a daemon that was restored from a backup. */
static bool check_daemon(Reporter *reporter, Error *error)
{
    Fairshare__V1__GetStatusRequest request = FAIRSHARE__V1__GET_STATUS_REQUEST__INIT;
    Fairshare__V1__GetStatusResponse *status = link_ask(reporter->link, &request.base, error);
    if (status == NULL) {
        return false;
    }
    if (status->sequence < reporter->batch.sequence) {
        reporter->is_in_step = false;
    }
    fairshare_free(&status->base);
    return true;
}

static bool follow_site(Reporter *reporter, Error *error)
{
    if (!reporter->is_in_step) {
        return begin_sync(reporter, error);
    }
    if (reporter->batch.had_refusal) {
        /* Something that was added may have been removed since. */
        reporter->batch.had_refusal = false;
        site_doubt(&reporter->site);
    }
    return (reporter->polls % POLLS_PER_LAYOUT != 0 || follow_layout(reporter, error)) &&
           (reporter->polls % POLLS_PER_ACCOUNTS != 0 || follow_accounts(reporter, error));
}

/* Whether a job that ended after `since` may be gone from the controller by now. */
static bool may_have_missed_jobs(const Reporter *reporter, int64_t since)
{
    const Layout *layout = &reporter->layout;
    return layout->has_accounting && layout->min_job_age > 0 &&
           time(NULL) - since > layout->min_job_age;
}

/* Accounting is read before the controller, whose word is thus always the later. */
static bool poll_once(Reporter *reporter, Error *error)
{
    int64_t complete_until = reporter->snapshot_time;
    if (!check_daemon(reporter, error) || !follow_site(reporter, error)) {
        return false;
    }
    bool is_syncing = reporter->sync_id != 0;
    if (is_syncing) {
        complete_until = reporter->layout.has_accounting ? 0 : time(NULL);
    }
    if ((is_syncing && complete_until == 0 && !catch_up(reporter, &complete_until, error)) ||
        !recall(reporter, error)) {
        return false;
    }
    reporter->snapshot_time = time(NULL);
    if (!snapshot_refresh(&reporter->snapshot, error)) {
        return false;
    }
    bool is_complete = complete_until != 0 && !may_have_missed_jobs(reporter, complete_until);
    if (!is_syncing && !is_complete) {
        reporter->is_in_step = false;
        return true;
    }
    if (!report_snapshot(reporter, error) || !report_vanished(reporter, error)) {
        return false;
    }
    if (is_syncing) {
        bool is_done = is_complete && reporter->is_in_step && reporter->recalls.count == 0;
        return !is_done || end_sync(reporter, error);
    }
    return time(NULL) - reporter->report_time < HEARTBEAT_SECONDS || send_batch(reporter, error);
}

bool reporter_poll(Reporter *reporter, Error *error)
{
    reporter->polls++;
    if (!poll_once(reporter, error)) {
        reporter->is_in_step = false;
        reporter->snapshot.last_update = 0;
        return false;
    }
    return true;
}

void reporter_free(Reporter *reporter)
{
    batch_free(&reporter->batch);
    known_clear(&reporter->known);
    site_forget(&reporter->site);
    slurm_jobs_free(&reporter->snapshot.list);
    accounts_free(&reporter->accounts);
    layout_free(&reporter->layout);
    ARRAY_FREE(reporter->recalls);
}
