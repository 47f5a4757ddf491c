#include "client/slurm/report/relay.h"

#include "client/slurm/log.h"
#include "client/slurm/report/reconcile.h"
#include "client/slurm/service.h"

bool relay_note_accounting(Reporter *reporter, bool is_read, const Error *error)
{
    if (!is_read && !reporter->accounting_is_away) {
        log_line("%s; going on without accounting until it is back", error->message);
    } else if (is_read && reporter->accounting_is_away) {
        log_line("accounting is back");
    }
    reporter->accounting_is_away = !is_read;
    return is_read;
}

bool relay_layout(Reporter *reporter, Error *error)
{
    return layout_read(&reporter->layout, error) &&
           site_follow_layout(&reporter->site, reporter->link, &reporter->layout, error) &&
           relay_qos(reporter, error);
}

bool relay_qos(Reporter *reporter, Error *error)
{
    return !reporter->layout.has_accounting ||
           (qos_read(&reporter->qos, error) &&
            site_follow_qos(&reporter->site, reporter->link, &reporter->layout, &reporter->qos,
                            error));
}

bool relay_accounts(Reporter *reporter, Error *error)
{
    if (reporter->layout.has_accounting && reporter->accounts_poll != reporter->polls) {
        reporter->accounts_poll = reporter->polls;
        Error trouble;
        Accounts *accounts = &reporter->accounts;
        bool is_read = accounting_read_accounts(reporter->layout.cluster, accounts, &trouble);
        relay_note_accounting(reporter, is_read, &trouble);
        return site_follow_accounts(&reporter->site, reporter->link, accounts, error);
    }
    return true;
}

/* The library reconnects unnoticed. Other clients may have brought the sequence up again, but only
 * the bridge moves the time at which its cluster was heard. */
bool relay_check_daemon(Reporter *reporter, Error *error)
{
    Fairshare__V1__GetStatusRequest request = FAIRSHARE__V1__GET_STATUS_REQUEST__INIT;
    Fairshare__V1__GetStatusResponse *status = link_ask(reporter->link, &request.base, error);
    if (status == NULL) {
        return false;
    }
    int64_t heard_time = 0;
    for (size_t i = 0; i < status->n_clusters; i++) {
        if (strcmp(status->clusters[i]->name, reporter->link->cluster) == 0) {
            heard_time = status->clusters[i]->heard_time;
        }
    }
    bool is_whole =
        status->sequence >= reporter->batch.sequence && heard_time >= reporter->heard_time;
    reporter->heard_time = heard_time;
    fairshare_free(&status->base);
    return is_whole || FAIL(error, ERROR_FAILED_PRECONDITION,
                            "fairshared has gone back to an earlier state; catching up from there");
}

/* A report to a restored daemon would erase the time to catch up from. */
bool relay_send(Reporter *reporter, Error *error)
{
    service_pulse();
    reporter->report_time = time(NULL);
    return relay_check_daemon(reporter, error) &&
           batch_send(&reporter->batch, reporter->link, reporter->report_time, error);
}

bool relay_flush(Reporter *reporter, Error *error)
{
    return reporter->batch.events.count == 0 || relay_send(reporter, error);
}

bool relay_prepare(Reporter *reporter, const SlurmJobs *jobs, int64_t now, Error *error)
{
    if (!known_load(&reporter->known, reporter->link, jobs, now, error)) {
        return false;
    }
    for (size_t i = 0; i < jobs->jobs.count; i++) {
        const SlurmJob *job = &jobs->jobs.items[i];
        const KnownJob *known = known_get(&reporter->known, job->id);
        if (known->is_loaded && reconcile_is_new_run(known, job)) {
            return !reporter->layout.has_accounting || qos_read(&reporter->qos, error);
        }
    }
    return true;
}

bool relay_place(Reporter *reporter, const SlurmJob *job, Place *place, Error *error)
{
    Site *site = &reporter->site;
    return (site_has_partition(site, job->partition) || relay_layout(reporter, error)) &&
           (site_has_member(site, job) || relay_accounts(reporter, error)) &&
           site_place(site, reporter->link, job, &reporter->qos, place, error);
}

/* Empty if it is unknown. */
static ShortText usage_factor_of(const Reporter *reporter, const SlurmJob *run)
{
    Fraction factor;
    bool is_known = qos_factor_at(&reporter->qos, &reporter->accounts.factor_changes, run->qos,
                                  run->start_time, &factor);
    return is_known ? units_format_fraction(factor) : (ShortText){0};
}

bool relay_job(Reporter *reporter, KnownJob *known, const SlurmJob *job, Error *error)
{
    Place place;
    if (!relay_place(reporter, job, &place, error)) {
        return false;
    }
    ShortText factor = {0};
    if (reconcile_is_new_run(known, job)) {
        factor = usage_factor_of(reporter, job);
    }
    reconcile(&reporter->batch, known, job, place, factor.text);
    return !batch_is_full(&reporter->batch) || relay_send(reporter, error);
}
