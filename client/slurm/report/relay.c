#include "client/slurm/report/relay.h"

#include "client/slurm/log.h"
#include "client/slurm/report/reconcile.h"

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
           site_follow_layout(&reporter->site, reporter->link, &reporter->layout, error);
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

bool relay_send(Reporter *reporter, Error *error)
{
    reporter->report_time = time(NULL);
    return batch_send(&reporter->batch, reporter->link, reporter->report_time, error);
}

bool relay_flush(Reporter *reporter, Error *error)
{
    return reporter->batch.events.count == 0 || relay_send(reporter, error);
}

bool relay_job(Reporter *reporter, KnownJob *known, const SlurmJob *job, Error *error)
{
    Site *site = &reporter->site;
    Place place;
    if ((!site_has_partition(site, job->partition) && !relay_layout(reporter, error)) ||
        (!site_has_member(site, job) && !relay_accounts(reporter, error)) ||
        !site_place(site, reporter->link, job, &place, error)) {
        return false;
    }
    reconcile(&reporter->batch, known, job, place);
    return !batch_is_full(&reporter->batch) || relay_send(reporter, error);
}
