#include "lib/engine/ledger/exhaustion.h"

#include "lib/engine/commands/engine.h"
#include "lib/engine/ledger/balance.h"
#include "lib/engine/queue/live_jobs.h"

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
static void review_domain(const Engine *engine, const Domain *domain, ShareNodeList *changed)
{
    RunningTotals *running = NULL;
    for (size_t i = 0; i < domain->ledger.holders.count; i++) {
        Account *account = domain->ledger.holders.items[i];
        bool is_exhausted = false;
        if (!is_clear_cut(&account->funding, engine->now, &is_exhausted)) {
            running = running ? running : running_totals(engine, domain, account->funding.year);
            is_exhausted = balance_of(account, running).is_exhausted;
        }
        if (is_exhausted != account->funding.is_exhausted || account->funding.has_changed) {
            ARRAY_PUSH(*changed, account->node);
        }
        account->funding.is_exhausted = is_exhausted;
        account->funding.has_changed = false;
    }
    free(running);
}

void exhaustion_refresh(Engine *engine)
{
    ShareNodeList changed = {0};
    for (size_t i = 0; i < engine->domains.all.count; i++) {
        review_domain(engine, (const Domain *)engine->domains.all.items[i], &changed);
    }
    for (size_t i = 0; i < changed.count; i++) {
        live_jobs_refresh_beneath(engine, changed.items[i]);
    }
    ARRAY_FREE(changed);
}

bool exhaustion_applies(const ShareNode *membership, const Domain *domain)
{
    if (domain->ledger.holders.count == 0 || domain->settings.when_exhausted == EXHAUSTED_IGNORE) {
        return false;
    }
    bool has_expired = false;
    for (const ShareNode *node = membership; node != NULL; node = node->parent) {
        const Funding *funding = &share_node_account(node, domain)->funding;
        if (funding->has_award) {
            return funding->is_exhausted;
        }
        has_expired = has_expired || funding->is_exhausted;
    }
    return has_expired;
}
