#include "lib/engine/ledger/funding.h"

#include "lib/engine/ledger/ledger.h"

static bool had_award_before(const Account *account, int64_t year)
{
    for (size_t i = 0; i < account->funding->entries.count; i++) {
        const LedgerEntry *entry = account->funding->entries.items[i];
        if (entry->year < year && entry_is_grant(entry) && entry_counts(entry)) {
            return true;
        }
    }
    return false;
}

void funding_refresh(const Site *site, Account *account)
{
    int64_t year = calendar_year(&account->domain->calendar, site->now);
    Funding *funding = account->funding;
    bool has_award = holds_award(account, year, site->now);
    funding->has_changed |= has_award != funding->has_award;
    funding->year = year;
    funding->has_award = has_award;
    funding->had_award = had_award_before(account, year);
    funding->allocation = allocation_of(account, year, site->now);
    funding->year_posted = posted_in_year(account, year);
}

void funding_find_next_due(Site *site)
{
    site->ledger_due = TIME_NEVER;
    for (size_t i = 0; i < site->domains.all.count; i++) {
        const Domain *domain = (const Domain *)site->domains.all.items[i];
        if (domain->ledger->years.count > 0) {
            const Calendar *calendar = &domain->calendar;
            Span year = calendar_year_span(calendar, calendar_year(calendar, site->now));
            site->ledger_due = amount_min(site->ledger_due, year.until);
        }
    }
    for (size_t i = 0; i < site->entries.count; i++) {
        const LedgerEntry *entry = site->entries.items[i];
        if (entry->effective_time > site->now && entry_counts(entry)) {
            site->ledger_due = amount_min(site->ledger_due, entry->effective_time);
        }
    }
}

void funding_restore(Site *site)
{
    for (size_t i = 0; i < site->entries.count; i++) {
        Account *account = site->entries.items[i]->account;
        if (account->funding->entries.items[0] == site->entries.items[i]) {
            funding_refresh(site, account);
        }
    }
    funding_find_next_due(site);
}

/* Running jobs have used at most their width since their starts, and at least nothing. Mostly the
 * answer is the same either way, and the runs need not be walked. */
static bool is_clear_cut(const Funding *funding, int64_t now, bool *is_exhausted)
{
    if (!funding->has_award) {
        *is_exhausted = funding->had_award;
        return true;
    }
    const Accrual *accrual = &funding->accrual;
    int64_t left = amount_add(funding->allocation, -funding->year_posted);
    int64_t most_used = amount_from_wide(accrual->width * (uint64_t)now - accrual->width_by_origin);
    *is_exhausted = amount_add(left, amount_from_wide(accrual->posted)) <= 0;
    return *is_exhausted || left > most_used;
}

/* Adds the projects whose answers have changed to `changed`. */
static void review_domain(const Site *site, const Domain *domain, ShareNodeList *changed)
{
    RunningTotals *running = NULL;
    for (size_t i = 0; i < domain->ledger->holders.count; i++) {
        Account *account = domain->ledger->holders.items[i];
        bool is_exhausted = false;
        if (!is_clear_cut(account->funding, site->now, &is_exhausted)) {
            running = running ? running : running_totals(site, domain, account->funding->year);
            is_exhausted = balance_of(account, running).is_exhausted;
        }
        if (is_exhausted != account->funding->is_exhausted || account->funding->has_changed) {
            ARRAY_PUSH(*changed, account->node);
        }
        account->funding->is_exhausted = is_exhausted;
        account->funding->has_changed = false;
    }
    free(running);
}

ShareNodeList exhaustion_refresh(const Site *site)
{
    ShareNodeList changed = {0};
    for (size_t i = 0; i < site->domains.all.count; i++) {
        review_domain(site, (const Domain *)site->domains.all.items[i], &changed);
    }
    return changed;
}

bool exhaustion_applies(const ShareNode *membership, const Domain *domain)
{
    if (domain->ledger->holders.count == 0 || domain->settings.when_exhausted == EXHAUSTED_IGNORE) {
        return false;
    }
    bool has_expired = false;
    for (const ShareNode *node = membership; node != NULL; node = node->parent) {
        const Funding *funding = share_node_account(node, domain)->funding;
        if (funding->has_award) {
            return funding->is_exhausted;
        }
        has_expired = has_expired || funding->is_exhausted;
    }
    return has_expired;
}
