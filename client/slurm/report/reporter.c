#include "client/slurm/report/reporter.h"

#include <inttypes.h>

#include "client/slurm/log.h"
#include "client/slurm/report/past.h"
#include "client/slurm/report/present.h"
#include "client/slurm/report/relay.h"

enum {
    POLLS_PER_LAYOUT = 10,
    POLLS_PER_ACCOUNTS = 60,
    POLLS_PER_RETRY = 60,
    HEARTBEAT_SECONDS = 10,
};

static bool begin_sync(Reporter *reporter, Error *error)
{
    Layout *layout = &reporter->layout;
    batch_free(&reporter->batch);
    known_clear(&reporter->known);
    site_forget(&reporter->site);
    reporter->recalls.count = 0;
    reporter->heard_time = 0;
    if (!layout_read(layout, error) || !layout_check_visible(layout, error) ||
        !link_choose_cluster(reporter->link, reporter->wanted_cluster, layout->cluster, error) ||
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
    return relay_qos(reporter, error) && relay_accounts(reporter, error) &&
           past_retry(reporter, error);
}

static bool end_sync(Reporter *reporter, Error *error)
{
    /* Once the sync has ended, no catching up goes back to these runs. */
    unbilled_save(&reporter->unbilled, reporter->store);
    Fairshare__V1__EndSyncRequest request = FAIRSHARE__V1__END_SYNC_REQUEST__INIT;
    request.cluster = reporter->link->cluster;
    request.sync_id = reporter->sync_id;
    Fairshare__V1__EndSyncResponse *response = link_ask(reporter->link, &request.base, error);
    if (response == NULL) {
        return false;
    }
    log_line("caught up with Slurm as cluster '%s'; %" PRId64 " %s closed as lost", request.cluster,
             response->lost_jobs, response->lost_jobs == 1 ? "job was" : "jobs were");
    reporter->sync_id = 0;
    fairshare_free(&response->base);
    return true;
}

static bool follow_site(Reporter *reporter, Error *error)
{
    if (!reporter->is_in_step) {
        return begin_sync(reporter, error);
    }
    if (!relay_check_daemon(reporter, error)) {
        return false;
    }
    if (reporter->batch.had_refusal) {
        /* Something that was added may have been removed since. */
        reporter->batch.had_refusal = false;
        site_doubt(&reporter->site);
    }
    return (reporter->polls % POLLS_PER_LAYOUT != 0 || relay_layout(reporter, error)) &&
           (reporter->polls % POLLS_PER_ACCOUNTS != 0 || relay_accounts(reporter, error));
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
    if (!follow_site(reporter, error)) {
        return false;
    }
    bool is_syncing = reporter->sync_id != 0;
    if (is_syncing) {
        complete_until = reporter->layout.has_accounting ? 0 : time(NULL);
    }
    if ((is_syncing && complete_until == 0 && !past_catch_up(reporter, &complete_until, error)) ||
        !past_recall(reporter, error) ||
        (reporter->polls % POLLS_PER_RETRY == 0 && !past_retry(reporter, error))) {
        return false;
    }
    if (reporter->recalls.count == 0) {
        reporter->recall_from = is_syncing ? time(NULL) : reporter->snapshot_time;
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
    if (!present_report(reporter, error)) {
        return false;
    }
    if (is_syncing) {
        bool is_done = is_complete && reporter->is_in_step && reporter->recalls.count == 0;
        return !is_done || end_sync(reporter, error);
    }
    return time(NULL) - reporter->report_time < HEARTBEAT_SECONDS || relay_send(reporter, error);
}

bool reporter_poll(Reporter *reporter, Error *error)
{
    reporter->polls++;
    bool is_done = poll_once(reporter, error);
    if (!is_done) {
        reporter->is_in_step = false;
        reporter->snapshot.last_update = 0;
    }
    unbilled_save(&reporter->unbilled, reporter->store);
    unbilled_remind(&reporter->unbilled, reporter->batch.refusal.message, time(NULL));
    return is_done;
}

void reporter_free(Reporter *reporter)
{
    batch_free(&reporter->batch);
    known_clear(&reporter->known);
    site_forget(&reporter->site);
    slurm_jobs_free(&reporter->snapshot.list);
    slurm_jobs_free(&reporter->unbilled.runs);
    accounts_free(&reporter->accounts);
    qos_free(&reporter->qos);
    layout_free(&reporter->layout);
    ARRAY_FREE(reporter->recalls);
}
