#include "daemon/verify/remembered.h"

static void copy_balances(Remembered *copy, const Engine *engine, const Domain *domain)
{
    RunningTotals *running =
        running_totals(engine, domain, calendar_year(&domain->calendar, engine->now));
    for (size_t i = 0; i < domain->ledger.holders.count; i++) {
        const Account *account = domain->ledger.holders.items[i];
        copy->balances[copy->balance_count++] = (RememberedBalance){
            domain->entity.id, account->node->entity.id, balance_of(account, running)};
    }
    free(running);
}

static void copy_domain(Remembered *copy, const Engine *engine, const Domain *domain)
{
    copy->calendars[domain->entity.id - 1] = domain->calendar;
    for (size_t i = 0; i < engine->share_nodes.all.count; i++) {
        const ShareNode *node = (const ShareNode *)engine->share_nodes.all.items[i];
        *remembered_usage(copy, domain->entity.id, node->entity.id) =
            share_node_account(node, domain)->usage;
    }
    if (domain->ledger.holders.count > 0) {
        copy_balances(copy, engine, domain);
    }
}

Remembered *remembered_copy(const Engine *engine, int64_t sequence, Arena *arena)
{
    size_t domain_count = engine->domains.all.count;
    Remembered *copy = arena_new(arena, 1, sizeof(*copy));
    *copy = (Remembered){
        .sequence = sequence,
        .now = engine->now,
        .last_serial = engine->last_serial,
        .entry_count = (int64_t)engine->entries.count,
        .domain_count = (int64_t)domain_count,
        .node_count = (int64_t)engine->share_nodes.all.count,
        .calendars = arena_new(arena, domain_count, sizeof(Calendar)),
        .usages = arena_new(arena, domain_count * engine->share_nodes.all.count, sizeof(int64_t)),
        /* Each holder has an entry. */
        .balances = arena_new(arena, engine->entries.count, sizeof(RememberedBalance)),
    };
    for (size_t i = 0; i < domain_count; i++) {
        copy_domain(copy, engine, (const Domain *)engine->domains.all.items[i]);
    }
    for (const Partition *at = partition_next(engine, NULL); at; at = partition_next(engine, at)) {
        copy->jobs.pending += at->jobs.pending;
        copy->jobs.running += at->jobs.running;
    }
    return copy;
}
