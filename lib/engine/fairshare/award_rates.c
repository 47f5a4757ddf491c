#include "lib/engine/fairshare/award_rates.h"

#include "lib/engine/fairshare/account.h"
#include "lib/engine/fairshare/rates.h"
#include "lib/engine/ledger/funding.h"

static int64_t present_year(const Site *site, const Domain *domain)
{
    return calendar_year(&domain->calendar, site->now);
}

static Fraction delivery_rate(const Site *site, const Account *account, Span year,
                              const RunningTotals *running)
{
    const Funding *funding = account->funding;
    int64_t owed = funding->allocation;
    if (site->now > year.from) {
        owed = amount_add(owed, -funding->year_posted);
        owed = amount_add(owed, -running[account->node->entity.id].committed);
        owed = amount_add(owed, value_deficit(&account->fairshare->value, site->now));
    }
    return fraction_make((uint64_t)amount_max(owed, 0),
                         (uint64_t)amount_max(year.until - site->now, SECONDS_PER_DAY));
}

void award_rates_update(Site *site, Account *const *accounts, size_t count)
{
    if (count > 0) {
        const Domain *domain = accounts[0]->domain;
        int64_t year = present_year(site, domain);
        Span span = calendar_year_span(&domain->calendar, year);
        RunningTotals *running = running_totals(site, domain, year);
        for (size_t i = 0; i < count; i++) {
            funding_refresh(site, accounts[i]);
            accounts[i]->funding->has_rate = accounts[i]->funding->has_award;
            accounts[i]->funding->rate = delivery_rate(site, accounts[i], span, running);
            changes_note_account(&site->changes, accounts[i]);
        }
        free(running);
        rates_invalidate(site);
    }
    funding_find_next_due(site);
}

void award_rates_update_all(Site *site, const Domain *domain)
{
    award_rates_update(site, domain->ledger->holders.items, domain->ledger->holders.count);
}

/* `chosen` is by node id, and stands for all that is beneath a node too. */
static bool is_chosen(const ShareNode *node, const bool *chosen)
{
    return chosen[node->entity.id] || (node->parent != NULL && is_chosen(node->parent, chosen));
}

void values_reset(Site *site, const Domain *domain, const bool *chosen)
{
    RunningTotals *running = running_totals(site, domain, present_year(site, domain));
    for (size_t i = 0; i < site->share_nodes.all.count; i++) {
        const ShareNode *node = (const ShareNode *)site->share_nodes.all.items[i];
        Account *account = share_node_account(node, domain);
        int64_t charged = running[node->entity.id].charged;
        if (is_chosen(node, chosen)) {
            decayed_usage_reset(account, site->now);
            account->fairshare->value =
                (Value){charged, .since = site->now, .rate = account->fairshare->value.rate};
            changes_note_account(&site->changes, account);
        }
    }
    free(running);
}

static void turn_year(Site *site, const Domain *domain, int64_t year)
{
    if (domain->settings.resets_at_year_start) {
        bool *chosen = memory_new(site->share_nodes.all.count + 1, sizeof(*chosen));
        for (size_t i = 0; i < domain->ledger->holders.count; i++) {
            const Account *account = domain->ledger->holders.items[i];
            chosen[account->node->entity.id] =
                holds_award(account, year - 1, site->now) || holds_award(account, year, site->now);
        }
        values_reset(site, domain, chosen);
        free(chosen);
    }
    award_rates_update_all(site, domain);
}

static void apply_entries_due(Site *site, const Domain *domain)
{
    ARRAY(Account *) due = {0};
    for (size_t i = 0; i < site->entries.count; i++) {
        const LedgerEntry *entry = site->entries.items[i];
        if (entry->account->domain == domain && entry->effective_time == site->now &&
            entry_counts(entry)) {
            ARRAY_PUSH(due, entry->account);
        }
    }
    award_rates_update(site, due.items, due.count);
    ARRAY_FREE(due);
}

void award_rates_apply_due(Site *site)
{
    for (size_t i = 0; i < site->domains.all.count; i++) {
        const Domain *domain = (const Domain *)site->domains.all.items[i];
        int64_t year = present_year(site, domain);
        if (calendar_year_span(&domain->calendar, year).from == site->now) {
            turn_year(site, domain, year);
        } else {
            apply_entries_due(site, domain);
        }
    }
}
