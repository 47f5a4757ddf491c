#include "lib/engine/ledger/balance.h"

#include "lib/engine/commands/engine.h"

static RunningTotals totals_of_run(const Run *run, int64_t now, Span so_far, Month first_month)
{
    int64_t usage = run_usage(run, now);
    int64_t charge = job_running_charge(run->job);
    int64_t posted = month_usages_sum(&run->posted, first_month, first_month + MONTHS_PER_YEAR - 1);
    return (RunningTotals){
        .unposted = run_usage_within(run, so_far) - posted,
        .unspent = amount_max(charge - usage, 0),
        .charged = charge,
        .committed = amount_max(charge, usage) - posted,
    };
}

static void add_to_lineage(RunningTotals *by_node, const Lineage *lineage, RunningTotals own)
{
    for (size_t i = 0; i < lineage->count; i++) {
        RunningTotals *totals = &by_node[lineage->accounts[i]->node->entity.id];
        totals->unposted = amount_add(totals->unposted, own.unposted);
        totals->unspent = amount_add(totals->unspent, own.unspent);
        totals->charged = amount_add(totals->charged, own.charged);
        totals->committed = amount_add(totals->committed, own.committed);
    }
}

RunningTotals *running_totals(const Engine *engine, const Domain *domain, int64_t year)
{
    RunningTotals *by_node = memory_new(engine->share_nodes.all.count + 1, sizeof(*by_node));
    Span so_far = calendar_year_span(&domain->calendar, year);
    so_far.until = amount_min(so_far.until, engine->now);
    Month first_month = calendar_nth_month(&domain->calendar, year, 1);
    for (const Run *run = domain_next_run(engine, domain, NULL); run != NULL;
         run = domain_next_run(engine, domain, run)) {
        add_to_lineage(by_node, &run->lineage,
                       totals_of_run(run, engine->now, so_far, first_month));
    }
    return by_node;
}

int64_t *pending_charges(const Engine *engine, const Domain *domain)
{
    int64_t *by_node = memory_new(engine->share_nodes.all.count + 1, sizeof(*by_node));
    for (size_t i = 0; i < engine->clusters.all.count; i++) {
        const Cluster *cluster = (const Cluster *)engine->clusters.all.items[i];
        for (const Job *job = cluster->jobs.first; job != NULL; job = job->next) {
            if (job->state != JOB_PENDING || job->partition->domain != domain) {
                continue;
            }
            int64_t charge = job_charge(job);
            for (const ShareNode *node = job->membership; node != NULL; node = node->parent) {
                by_node[node->entity.id] = amount_add(by_node[node->entity.id], charge);
            }
        }
    }
    return by_node;
}

static bool is_in_effect(const LedgerEntry *entry, int64_t year, int64_t time)
{
    return entry->year == year && entry->effective_time <= time && entry_counts(entry);
}

int64_t allocation_of(const Account *account, int64_t year, int64_t time)
{
    int64_t allocation = 0;
    for (size_t i = 0; i < account->funding.entries.count; i++) {
        const LedgerEntry *entry = account->funding.entries.items[i];
        allocation = amount_add(allocation, is_in_effect(entry, year, time) ? entry->amount : 0);
    }
    return allocation;
}

int64_t next_entry_time(const Account *account, int64_t time)
{
    int64_t next = TIME_NEVER;
    for (size_t i = 0; i < account->funding.entries.count; i++) {
        const LedgerEntry *entry = account->funding.entries.items[i];
        if (entry->effective_time > time && entry_counts(entry)) {
            next = amount_min(next, entry->effective_time);
        }
    }
    return next;
}

int64_t posted_in_year(const Account *account, int64_t year)
{
    Month first = calendar_nth_month(&account->domain->calendar, year, 1);
    return month_usages_sum(&account->funding.posted, first, first + MONTHS_PER_YEAR - 1);
}

bool holds_award(const Account *account, int64_t year, int64_t time)
{
    for (size_t i = 0; i < account->funding.entries.count; i++) {
        const LedgerEntry *entry = account->funding.entries.items[i];
        if (entry_is_grant(entry) && is_in_effect(entry, year, time)) {
            return true;
        }
    }
    return false;
}

Balance balance_of(const Account *account, const RunningTotals *running)
{
    const Funding *funding = &account->funding;
    Balance result = {
        .usage = amount_add(funding->year_posted, running[account->node->entity.id].unposted),
    };
    if (funding->has_award) {
        result.allocation = funding->allocation;
        result.balance = amount_add(result.allocation, -result.usage);
    }
    result.is_exhausted = result.balance <= 0 && (funding->has_award || funding->had_award);
    return result;
}
