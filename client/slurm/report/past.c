#include "client/slurm/report/past.h"

#include "client/slurm/report/reconcile.h"
#include "client/slurm/report/relay.h"
#include "lib/common/amount.h"

enum {
    POLLS_PER_RETRY = 30,
    /* The longest that a job waits for accounting, which OVERLAP_SECONDS must cover. */
    RECALL_SECONDS_MAX = 300,
    /* Accounting is read in pieces, which bounds the memory. */
    WINDOW_SECONDS = 6 * 3600,
};

/* Each attempt to reach a slurmdbd that is away takes time, and makes libslurm complain. */
static bool may_ask_accounting(const Reporter *reporter)
{
    return !reporter->accounting_is_away || reporter->polls % POLLS_PER_RETRY == 0;
}

static bool report_runs(Reporter *reporter, const SlurmJobs *runs, Error *error)
{
    if (!relay_prepare(reporter, runs, time(NULL), error)) {
        return false;
    }
    for (size_t i = 0; i < runs->jobs.count; i++) {
        const SlurmJob *run = &runs->jobs.items[i];
        KnownJob *known = known_get(&reporter->known, run->id);
        if (known->is_loaded && !relay_job(reporter, known, run, error)) {
            return false;
        }
    }
    if (!relay_flush(reporter, error)) {
        return false;
    }
    past_keep_refused(reporter, runs);
    return true;
}

void past_keep_refused(Reporter *reporter, const SlurmJobs *runs)
{
    for (size_t i = 0; i < runs->jobs.count; i++) {
        const SlurmJob *run = &runs->jobs.items[i];
        if (run->start_time == 0 || phase_is_live(run->phase)) {
            continue;
        }
        KnownJob *known = known_get(&reporter->known, run->id);
        bool is_kept = known->kept_start == run->start_time && !reporter->batch.is_retry;
        if (!known->is_loaded && !is_kept) {
            known->kept_start = run->start_time;
            slurm_jobs_add_copy(&reporter->unbilled.runs, run);
            reporter->unbilled.is_unsaved |= !reporter->batch.is_retry;
        }
    }
}

bool past_retry(Reporter *reporter, Error *error)
{
    Unbilled *unbilled = &reporter->unbilled;
    SlurmJobs runs = unbilled->runs;
    unbilled->runs = (SlurmJobs){0};
    reporter->batch.is_retry = true;
    bool is_reported = report_runs(reporter, &runs, error);
    reporter->batch.is_retry = false;
    if (is_reported) {
        unbilled->is_unsaved |= unbilled->runs.jobs.count != runs.jobs.count;
        slurm_jobs_free(&runs);
    } else {
        unbilled->runs = runs;
    }
    return is_reported;
}

/* `is_read` tells whether accounting answered; that it did not is no failure. */
static bool report_accounting(Reporter *reporter, RunFilter filter, bool *is_read, Error *error)
{
    SlurmJobs runs = {0};
    Error trouble;
    *is_read = accounting_read_runs(reporter->layout.cluster, filter, &runs, &trouble);
    bool is_reported =
        !relay_note_accounting(reporter, *is_read, &trouble) || report_runs(reporter, &runs, error);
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

bool past_catch_up(Reporter *reporter, int64_t *read_time, Error *error)
{
    int64_t now = time(NULL);
    bool is_read = may_ask_accounting(reporter) && controller_has_told_accounting();
    /* For the usage factors of those times. */
    if (is_read && !relay_accounts(reporter, error)) {
        return false;
    }
    while (is_read) {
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
        if (!pace_rest(reporter->pace, 0)) {
            break;
        }
    }
    return true;
}

bool past_recall(Reporter *reporter, Error *error)
{
    if (reporter->recalls.count == 0 || !may_ask_accounting(reporter) ||
        !controller_has_told_accounting()) {
        return true;
    }
    /* Further back, the same numbers may have been other jobs'. */
    RunFilter filter = {reporter->recall_from - OVERLAP_SECONDS, time(NULL) + OVERLAP_SECONDS,
                        reporter->recalls.items, reporter->recalls.count};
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

bool past_is_awaited(Reporter *reporter, KnownJob *known, const SlurmJob *job)
{
    if (!reporter->layout.has_accounting || !reconcile_misses_a_run(known, job)) {
        return false;
    }
    if (known->recall_since == 0) {
        known->recall_since = reporter->snapshot_time;
    }
    if (known->is_recalled && !known_has_open_run(known)) {
        return false;
    }
    int64_t waited = reporter->snapshot_time - known->recall_since;
    if (waited <= amount_min(reporter->patience, RECALL_SECONDS_MAX)) {
        return true;
    }
    if (known_has_open_run(known) && job->submit_time > known->run.submit_time) {
        known_displace(known, job->submit_time);
    }
    /* Whole runs may be missing. A sync stays open until accounting has told of them. */
    reporter->is_in_step = reporter->is_in_step && reporter->sync_id != 0;
    return false;
}
