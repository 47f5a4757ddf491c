/* A project's rate is the first of these that exists:
 *
 *   - the rate set on it;
 *   - the rate that delivers its award (ledger/funding.h);
 *   - that of the nearest project above it that has one of those two;
 *   - where a project beneath it has one, the sum of its sub-projects' rates;
 *   - its fraction of the shares, multiplied down the tree, times the domain's capacity.
 *
 * A membership, even a removed one, has its project's rate, or recovery.user_rate. */
#include "lib/tree/rates.h"

#include "lib/engine.h"
#include "lib/tree/shares.h"

typedef struct {
    Fraction sum;      /* of the projects' rates */
    bool has_own_rate; /* on one of them, or beneath */
} Siblings;

static Siblings derive_projects(const NodeList *siblings, const Domain *domain, Fraction capacity,
                                const Fraction *inherited);

static const Fraction *own_rate(const Account *account)
{
    if (account->spec.has_rate) {
        return &account->spec.rate;
    }
    return account->funding.has_rate ? &account->funding.rate : NULL;
}

/* Returns whether the project, or one beneath it, has a rate of its own. */
static bool derive_project(const Node *project, const Domain *domain, Fraction capacity,
                           const Fraction *inherited)
{
    Account *account = node_account(project, domain);
    const Fraction *set_rate = own_rate(account) != NULL ? own_rate(account) : inherited;
    Siblings beneath = derive_projects(&project->children, domain, capacity, set_rate);
    if (set_rate != NULL) {
        account->rate = *set_rate;
    } else {
        account->rate = beneath.has_own_rate ? beneath.sum : capacity;
    }

    const Settings *settings = &domain->settings;
    for (const Entity *member = project->members.head; member != NULL; member = member->hh.next) {
        node_account((const Node *)member, domain)->rate =
            settings->has_user_rate ? settings->user_rate : account->rate;
    }
    return own_rate(account) != NULL || beneath.has_own_rate;
}

static Siblings derive_projects(const NodeList *siblings, const Domain *domain, Fraction capacity,
                                const Fraction *inherited)
{
    Siblings result = {.sum = FRACTION_ZERO};
    SharesTotal total = shares_total(siblings, domain);
    for (size_t i = 0; i < siblings->count; i++) {
        const Node *node = siblings->items[i];
        Account *account = node_account(node, domain);
        account->share = shares_fraction(&total, account);
        if (node_is_project(node)) {
            Fraction own_capacity = fraction_multiply(capacity, account->share);
            result.has_own_rate |= derive_project(node, domain, own_capacity, inherited);
            result.sum = fraction_add(result.sum, account->rate);
        }
    }
    return result;
}

void rates_invalidate(Engine *engine)
{
    engine->rates = (RatesState){0};
}

void rates_derive(Engine *engine)
{
    for (size_t i = 0; !engine->rates.derived && i < engine->domains.all.count; i++) {
        const Domain *domain = (Domain *)engine->domains.all.items[i];
        Fraction capacity = domain_width(engine, domain);
        derive_projects(&engine->top_projects, domain, capacity, NULL);
    }
    engine->rates.derived = true;
}

static void apply_to_account(Engine *engine, Account *account)
{
    if (fraction_equal(account->rate, account->value.rate)) {
        return;
    }
    /* A value at the maximum stays there at any rate, so its saved form still holds. */
    if (account->value.deficit > 0) {
        changes_note_account(&engine->changes, account);
    }
    value_set_rate(&account->value, engine->now, account->rate);
}

void rates_apply(Engine *engine)
{
    rates_derive(engine);
    for (size_t i = 0; !engine->rates.applied && i < engine->nodes.all.count; i++) {
        const Node *node = (Node *)engine->nodes.all.items[i];
        for (size_t j = 0; j < node->accounts.count; j++) {
            apply_to_account(engine, node->accounts.items[j]);
        }
    }
    engine->rates.applied = true;
}
