#include "lib/ledger/exhaustion.h"

#include "lib/engine.h"
#include "lib/jobs/placement.h"
#include "lib/ledger/balance.h"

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

/* Returns whether any answer has changed. */
static bool review_domain(const Engine *engine, const Domain *domain)
{
    RunningTotals *running = NULL;
    bool has_changed = false;
    for (size_t i = 0; i < domain->books.holders.count; i++) {
        Account *account = domain->books.holders.items[i];
        bool is_exhausted = false;
        if (!is_clear_cut(&account->funding, engine->now, &is_exhausted)) {
            running = running ? running : running_totals(engine, domain, account->funding.year);
            is_exhausted = balance_of(account, running).is_exhausted;
        }
        has_changed = has_changed || is_exhausted != account->funding.is_exhausted;
        account->funding.is_exhausted = is_exhausted;
    }
    free(running);
    return has_changed;
}

void exhaustion_review(Engine *engine)
{
    bool has_changed = engine->awards_have_changed;
    engine->awards_have_changed = false;
    for (size_t i = 0; i < engine->domains.all.count; i++) {
        has_changed |= review_domain(engine, (const Domain *)engine->domains.all.items[i]);
    }
    if (has_changed) {
        placement_review_all(engine);
    }
}

bool exhaustion_applies(const Node *membership, const Domain *domain)
{
    if (domain->books.holders.count == 0 || domain->settings.when_exhausted == EXHAUSTED_IGNORE) {
        return false;
    }
    bool has_expired = false;
    for (const Node *node = membership; node != NULL; node = node->parent) {
        const Funding *funding = &node_account(node, domain)->funding;
        if (funding->has_award) {
            return funding->is_exhausted;
        }
        has_expired = has_expired || funding->is_exhausted;
    }
    return has_expired;
}
