/* A project's recovery rate is the first of these that exists:
 *
 *   - the rate set on it;
 *   - the rate that delivers its award (see award_rate);
 *   - that of the nearest project above it that has one of those two;
 *   - where a project beneath it has one, the sum of its sub-projects' rates;
 *   - its fraction of the shares, multiplied down the tree, times the domain's capacity.
 *
 * A membership, even a removed one, has its project's rate, or recovery.user_rate. */
#include "lib/engine/fairshare/rates.h"

#include "lib/engine/ledger/ledger_private.h"
#include "lib/engine/model/node_billing.h"

typedef struct {
    Fraction sum;      /* of the projects' rates */
    bool has_own_rate; /* one of the projects, or a project beneath them, has one */
} SiblingRates;

static SiblingRates derive_projects(const ShareNodeList *siblings, const Domain *domain,
                                    Fraction capacity, const Fraction *inherited);

static const Fraction *own_rate(const Account *account)
{
    if (account->spec.has_rate) {
        return &account->spec.rate;
    }
    return account->funding->has_rate ? &account->funding->rate : NULL;
}

/* Returns whether the project, or one beneath it, has a rate of its own. */
static bool derive_project(const ShareNode *project, const Domain *domain, Fraction capacity,
                           const Fraction *inherited)
{
    Account *account = share_node_account(project, domain);
    const Fraction *set_rate = own_rate(account) != NULL ? own_rate(account) : inherited;
    SiblingRates beneath = derive_projects(&project->children, domain, capacity, set_rate);
    if (set_rate != NULL) {
        account->fairshare->rate = *set_rate;
    } else {
        account->fairshare->rate = beneath.has_own_rate ? beneath.sum : capacity;
    }

    const Settings *settings = &domain->settings;
    for (const Entity *member = project->members.head; member != NULL; member = member->hh.next) {
        share_node_account((const ShareNode *)member, domain)->fairshare->rate =
            settings->has_user_rate ? settings->user_rate : account->fairshare->rate;
    }
    return own_rate(account) != NULL || beneath.has_own_rate;
}

static SiblingRates derive_projects(const ShareNodeList *siblings, const Domain *domain,
                                    Fraction capacity, const Fraction *inherited)
{
    SiblingRates result = {.sum = FRACTION_ZERO};
    shares_divide(siblings, domain, capacity);
    for (size_t i = 0; i < siblings->count; i++) {
        const ShareNode *node = siblings->items[i];
        Account *account = share_node_account(node, domain);
        if (share_node_is_project(node)) {
            Fraction own_capacity = fraction_multiply(capacity, account->fairshare->share);
            result.has_own_rate |= derive_project(node, domain, own_capacity, inherited);
            result.sum = fraction_add(result.sum, account->fairshare->rate);
        }
    }
    return result;
}

void rates_invalidate(Site *site)
{
    *site->rates = (RatesState){0};
}

void rates_derive(Site *site)
{
    for (size_t i = 0; !site->rates->derived && i < site->domains.all.count; i++) {
        const Domain *domain = (Domain *)site->domains.all.items[i];
        Fraction capacity = domain_width(site, domain);
        derive_projects(&site->top_projects, domain, capacity, NULL);
    }
    site->rates->derived = true;
}

static void apply_to_account(Site *site, Account *account)
{
    if (fraction_equal(account->fairshare->rate, account->fairshare->value.rate)) {
        return;
    }
    Value *value = &account->fairshare->value;
    bool was_at_maximum = value->deficit == 0;
    value_set_rate(value, site->now, account->fairshare->rate);
    /* A value at the maximum stays there at any rate, so it need not be stored again. */
    if (!was_at_maximum) {
        changes_note_account(&site->changes, account);
        ARRAY_PUSH(site->changes.rate_changes,
                   ((RateChange){account, site->now, value->deficit, value->rate}));
    }
}

void rates_apply(Site *site)
{
    rates_derive(site);
    for (size_t i = 0; !site->rates->applied && i < site->share_nodes.all.count; i++) {
        const ShareNode *node = (ShareNode *)site->share_nodes.all.items[i];
        for (size_t j = 0; j < node->accounts.count; j++) {
            apply_to_account(site, node->accounts.items[j]);
        }
    }
    site->rates->applied = true;
}

/* What the project is still owed, divided by the seconds left in the year. It is owed its balance,
 * with running jobs at their full charge, plus the deficit of its value. The time left counts as at
 * least a day, and the rate is never below 0. */
static Fraction award_rate(const Site *site, const Account *account, Span year,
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
        int64_t year = calendar_year(&domain->calendar, site->now);
        Span span = calendar_year_span(&domain->calendar, year);
        RunningTotals *running = running_totals(site, domain, year);
        for (size_t i = 0; i < count; i++) {
            funding_refresh(site, accounts[i]);
            accounts[i]->funding->has_rate = accounts[i]->funding->has_award;
            accounts[i]->funding->rate = award_rate(site, accounts[i], span, running);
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

static bool is_chosen(const ShareNode *node, const bool *chosen)
{
    return chosen[node->entity.id] || (node->parent != NULL && is_chosen(node->parent, chosen));
}

void values_reset(Site *site, const Domain *domain, const bool *chosen)
{
    RunningTotals *running =
        running_totals(site, domain, calendar_year(&domain->calendar, site->now));
    for (size_t i = 0; i < site->share_nodes.all.count; i++) {
        const ShareNode *node = (const ShareNode *)site->share_nodes.all.items[i];
        Account *account = share_node_account(node, domain);
        int64_t charged = running[node->entity.id].charged;
        if (is_chosen(node, chosen)) {
            account->fairshare->decayed = (Decayed){0};
            account->fairshare->reset_time = site->now;
            account->fairshare->value =
                (Value){charged, .since = site->now, .rate = account->fairshare->value.rate};
            changes_note_account(&site->changes, account);
        }
    }
    free(running);
}

static void begin_year(Site *site, const Domain *domain, int64_t year)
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
        int64_t year = calendar_year(&domain->calendar, site->now);
        if (calendar_year_span(&domain->calendar, year).from == site->now) {
            begin_year(site, domain, year);
        } else {
            apply_entries_due(site, domain);
        }
    }
}

int64_t rates_next_change(const Site *site, const Domain *domain)
{
    const Calendar *calendar = &domain->calendar;
    int64_t month_end = calendar_month_span(calendar, calendar_month(calendar, site->now)).until;
    int64_t next = TIME_NEVER;
    for (size_t i = 0; i < domain->ledger->holders.count; i++) {
        const Account *holder = domain->ledger->holders.items[i];
        next = amount_min(next, next_entry_time(holder, site->now));
        if (holder->funding->has_award) {
            next = amount_min(next, month_end);
        }
    }
    return next;
}

/* Whether an operator has set the rate, on the node or above it. A rate set on an ancestor does not
 * count if a future award will replace it. */
static bool has_fixed_rate(const ShareNode *node, const Domain *domain, int64_t now)
{
    if (!share_node_is_project(node) && domain->settings.has_user_rate) {
        return true;
    }
    for (; node != NULL; node = node->parent) {
        const Account *account = share_node_account(node, domain);
        if (own_rate(account) != NULL || next_entry_time(account, now) != TIME_NEVER) {
            return account->spec.has_rate;
        }
    }
    return false;
}

/* A value is reset at the start of a year, if the node or one above it has an award. Awards can be
 * entered years ahead, so a future award counts too. */
static int64_t next_reset(const ShareNode *node, const Domain *domain, int64_t now)
{
    int64_t next = TIME_NEVER;
    for (; node != NULL && domain->settings.resets_at_year_start; node = node->parent) {
        const Account *account = share_node_account(node, domain);
        int64_t awarded = account->funding->has_award ? now : next_entry_time(account, now);
        if (awarded != TIME_NEVER) {
            Span year =
                calendar_year_span(&domain->calendar, calendar_year(&domain->calendar, awarded));
            next = amount_min(next, year.from > now ? year.from : year.until);
        }
    }
    return next;
}

int64_t rates_horizon(const Account *account, int64_t now, int64_t next_change)
{
    if (next_change == TIME_NEVER) {
        return TIME_NEVER;
    }
    int64_t reset = next_reset(account->node, account->domain, now);
    return has_fixed_rate(account->node, account->domain, now) ? reset
                                                               : amount_min(reset, next_change);
}

int64_t rates_outlook(int64_t horizon, int64_t time, int64_t now)
{
    bool is_unlimited = horizon == TIME_NEVER && (time == TIME_NEVER || time <= now + OUTLOOK_MAX);
    return is_unlimited ? TIME_NEVER : amount_min(horizon, now + OUTLOOK_MAX);
}
