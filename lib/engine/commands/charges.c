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

static const Span all_time = {0, TIME_NEVER};

static bool matches_filter(const RunFilter *filter, const Run *run, int64_t now)
{
    const Job *job = run->job;
    if (filter->serial != 0) {
        return job->serial == filter->serial &&
               (filter->run_number == 0 || filter->run_number == run->number);
    }
    Span elapsed_window = {filter->window.from, amount_min(filter->window.until, now)};
    return (filter->cluster == 0 || filter->cluster == job->cluster->entity.id) &&
           (filter->partition == 0 || filter->partition == job->partition->entity.id) &&
           run_usage_within(run, elapsed_window) > 0;
}

static int64_t count_open_runs(const Site *site, const RunFilter *filter)
{
    int64_t count = 0;
    REGISTRY_FOREACH(Partition, at, &site->partitions) {
        for (const Run *run = at->runs; run != NULL; run = run->next) {
            count += matches_filter(filter, run, site->now);
        }
    }
    return count;
}

static bool check_job_refund(const RefundOrder *order, const SettledRuns *runs, bool is_running,
                             Error *error)
{
    int64_t refundable = 0;
    bool was_refunded = false;
    for (size_t i = 0; i < runs->count; i++) {
        const Run *run = runs->items[i].run;
        was_refunded = was_refunded || run->is_refunded;
        refundable = amount_add(refundable, run->is_refunded ? 0 : refund_limit(run, all_time));
    }
    if (refundable == 0 && is_running) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "job '%s' is still running; refund it once it has ended", order->job_id);
    }
    if (refundable == 0) {
        return FAIL(error, ERROR_FAILED_PRECONDITION, "job '%s' %s; check the id and the run",
                    order->job_id, was_refunded ? "has been refunded already" : "has used nothing");
    }
    return order->amount <= refundable ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "job '%s' has only %s core-hours to give back; ask for no more", order->job_id,
                units_format_core_hours(refundable).text);
}

static Span refunded_span(const RefundOrder *order)
{
    return order->whole_runs ? all_time : order->filter.window;
}

bool refund_split(const Engine *engine, const RefundOrder *order, SettledRuns *runs,
                  RefundTotals *totals, Error *error)
{
    totals->open_runs = count_open_runs(&engine->site, &order->filter);
    if (order->filter.serial != 0 && !check_job_refund(order, runs, totals->open_runs > 0, error)) {
        return false;
    }
    ARRAY_FOREACH(SettledRun, found, *runs) {
        int64_t amount = refund_limit(found->run, refunded_span(order));
        if (order->amount > 0) {
            amount = amount_min(amount, order->amount - totals->amount);
        }
        if (amount > 0 && refund_limit(found->run, order->filter.window) > 0) {
            totals->already_refunded_runs += found->run->is_refunded;
            found->refund = found->run->is_refunded ? 0 : amount;
            totals->amount = amount_add(totals->amount, found->refund);
        }
    }
    return true;
}

void refund_give_all(Engine *engine, const RefundOrder *order, SettledRuns *runs)
{
    ARRAY_FOREACH(SettledRun, found, *runs) {
        if (found->refund > 0) {
            Refund refund = {found->run, found->job_serial, found->refund, .reason = order->reason};
            refund_give(engine, refund, refunded_span(order));
            found->run = NULL;
        }
    }
}
