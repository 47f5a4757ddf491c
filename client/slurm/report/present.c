#include "client/slurm/report/present.h"

#include "client/slurm/report/past.h"
#include "client/slurm/report/relay.h"

/* In a partition that cannot take it, a job would be blocked, and so behind all that are steered.
 */
static bool report_job(Reporter *reporter, KnownJob *known, const SlurmJob *job, Error *error)
{
    if (strchr(job->partitions, ',') == NULL) {
        return relay_job(reporter, known, job, error);
    }
    /* Relaying may read the layout anew. */
    char *partition = memory_copy_text(layout_choose_partition(&reporter->layout, job));
    SlurmJob placed = *job;
    placed.partition = partition;
    bool is_reported = relay_job(reporter, known, &placed, error);
    free(partition);
    return is_reported;
}

static bool report_snapshot(Reporter *reporter, Error *error)
{
    const SlurmJobs *list = &reporter->snapshot.list;
    if (!relay_prepare(reporter, list, reporter->snapshot_time, error)) {
        return false;
    }
    reporter->recalls.count = 0;
    for (size_t i = 0; i < list->jobs.count; i++) {
        const SlurmJob *job = &list->jobs.items[i];
        KnownJob *known = known_get(&reporter->known, job->id);
        if (!known->is_loaded) {
            continue;
        }
        if (past_is_awaited(reporter, known, job)) {
            ARRAY_PUSH(reporter->recalls, job->number);
            continue;
        }
        known->restarts = job->restarts;
        known->resize_time = job->is_resized ? job->start_time : 0;
        known->recall_since = 0;
        known->is_recalled = false;
        if (!report_job(reporter, known, job, error)) {
            return false;
        }
    }
    return relay_flush(reporter, error);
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
            is_reported = !batch_is_full(&reporter->batch) || relay_send(reporter, error);
        }
    }
    is_reported = is_reported && relay_flush(reporter, error);
    for (size_t i = 0; i < vanished.count; i++) {
        known_drop(&reporter->known, vanished.items[i]);
    }
    ARRAY_FREE(vanished);
    return is_reported;
}

bool present_report(Reporter *reporter, Error *error)
{
    if (!report_snapshot(reporter, error)) {
        return false;
    }
    past_keep_refused(reporter, &reporter->snapshot.list);
    return report_vanished(reporter, error);
}
