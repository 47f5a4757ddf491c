/* A project's rate is the first of these that exists:
 *
 *   - the rate set on it;
 *   - the rate that delivers its award (ledger/funding.h);
 *   - that of the nearest project above it that has one of those two;
 *   - where a project beneath it has one, the sum of its sub-projects' rates;
 *   - its fraction of the shares, multiplied down the tree, times the domain's capacity.
 *
 * A membership, even a removed one, has its project's rate, or recovery.user_rate. */
#include "lib/engine/fairshare/rates.h"

#include "lib/engine/fairshare/account.h"
#include "lib/engine/fairshare/shares.h"

typedef struct {
    Fraction sum;      /* of the projects' rates */
    bool has_own_rate; /* on one of them, or beneath */
} Siblings;

static Siblings derive_projects(const ShareNodeList *siblings, const Domain *domain,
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
    Siblings beneath = derive_projects(&project->children, domain, capacity, set_rate);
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

static Siblings derive_projects(const ShareNodeList *siblings, const Domain *domain,
                                Fraction capacity, const Fraction *inherited)
{
    Siblings result = {.sum = FRACTION_ZERO};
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
    /* A value at the maximum stays there at any rate, so its saved form still holds. */
    if (account->fairshare->value.deficit > 0) {
        changes_note_account(&site->changes, account);
    }
    value_set_rate(&account->fairshare->value, site->now, account->fairshare->rate);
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

/* Whether the rate is one that an operator has set, on the node or above it. An award that is yet
 * to begin would come before a rate that is set further up. */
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

/* Awards can be entered years ahead, and the first that is due brings the first reset. */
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
    bool is_endless = horizon == TIME_NEVER && (time == TIME_NEVER || time <= now + OUTLOOK_MAX);
    return is_endless ? TIME_NEVER : amount_min(horizon, now + OUTLOOK_MAX);
}
