#include "lib/engine/commands/charges.h"

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/settlement.h"
#include "lib/engine/fairshare/account.h"
#include "lib/engine/ledger/ledger_private.h"

/* Counts the charge as usage. The fairshare values fall by `value_charge`. */
static void enter_charge(Site *site, ManualCharge charge, int64_t value_charge)
{
    Month month = calendar_month(&charge.lineage.accounts[0]->domain->calendar, charge.time);
    posting_add(site, &charge.lineage, (MonthUsage){month, charge.amount, 0});
    lineage_charge(site, &charge.lineage, value_charge, charge.amount);
    decayed_usage_add_charge(&charge.lineage, charge.time, charge.amount);
    ARRAY_PUSH(site->changes.manual_charges, charge);
}

bool manual_charge_add(Engine *engine, const ShareNode *membership, const Domain *domain,
                       ManualCharge charge, Error *error)
{
    int64_t amount = charge.amount;
    if (charge.time > engine->site.now) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "a manual charge cannot be dated in the future");
    }
    if (amount <= 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "a manual charge must be at least one core-second");
    }
    for (const ShareNode *node = membership; node != NULL; node = node->parent) {
        const Account *account = share_node_account(node, domain);
        int64_t largest =
            amount_max(account->usage, value_deficit(&account->fairshare->value, engine->site.now));
        if (amount_add(largest, amount) == INT64_MAX) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "the charge would overflow the usage of '%s'; check the amount",
                        node->entity.name);
        }
    }
    charge.lineage = lineage_of(membership, domain);
    enter_charge(&engine->site, charge, charge.amount);
    return true;
}

void manual_charge_reverse(Engine *engine, int64_t id, ManualCharge charge)
{
    charge.amount = -charge.amount;
    charge.reverses = id;
    enter_charge(&engine->site, charge, charge.amount);
}

void manual_charge_move(Engine *engine, ManualCharge charge, const ShareNode *membership)
{
    size_t first = engine->site.changes.postings.count;
    charge.is_move = true;
    ManualCharge credit = charge;
    credit.amount = -charge.amount;
    charge.lineage = lineage_of(membership, credit.lineage.accounts[0]->domain);
    enter_charge(&engine->site, charge, 0);
    enter_charge(&engine->site, credit, 0);
    for (size_t i = first; i < engine->site.changes.postings.count; i++) {
        engine->site.changes.postings.items[i].is_move = true;
    }
}

void refund_give(Engine *engine, Refund refund, Span window)
{
    const Run *run = refund.run;
    settlement_post_refund(&engine->site, &refund, window, 1);
    refund.until = amount_min(window.until, run->end_time);
    lineage_charge(&engine->site, &run->lineage, -refund.amount, -refund.amount);
    decayed_usage_add_run(run, refund.until, -refund.amount);
    ARRAY_PUSH(engine->site.changes.refunds, refund);
}
