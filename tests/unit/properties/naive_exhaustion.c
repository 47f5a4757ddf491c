#include "tests/unit/properties/naive_exhaustion.h"
#include "lib/engine/ledger/ledger.h"

/* A scenario stays within one allocation year, so all usage counts. */
static int64_t usage_beneath(const Partition *partition, const ShareNode *node,
                             const Stopwatch *stopwatches)
{
    int64_t usage = share_node_account(node, partition->domain)->usage;
    for (const Job *job = partition->cluster->jobs.first; job != NULL; job = job->next) {
        if (job_is_started(job) && job->partition->domain == partition->domain &&
            share_node_is_within(job->membership, node)) {
            usage += width_usage(job->run->width, stopwatches[job->serial].ran);
        }
    }
    return usage;
}

static bool is_exhausted(const Partition *partition, const ShareNode *membership, int64_t now,
                         const Stopwatch *stopwatches)
{
    const Domain *domain = partition->domain;
    int64_t year = calendar_year(&domain->calendar, now);
    bool has_expired = false;
    for (const ShareNode *node = membership; node != NULL; node = node->parent) {
        const EntryList *entries = &share_node_account(node, domain)->funding->entries;
        int64_t granted = 0;
        for (size_t i = 0; i < entries->count; i++) {
            const LedgerEntry *entry = entries->items[i];
            has_expired = has_expired || entry->year < year;
            granted += entry->year == year && entry->effective_time <= now ? entry->amount : 0;
        }
        if (granted > 0) {
            return granted <= usage_beneath(partition, node, stopwatches);
        }
    }
    return has_expired;
}

bool *naive_exhaustion(const Engine *engine, const Partition *partition,
                       const Stopwatch *stopwatches)
{
    bool *exhausted = memory_new(engine_site(engine)->share_nodes.all.count + 1, sizeof(bool));
    bool is_ignored = partition->domain->settings.when_exhausted == EXHAUSTED_IGNORE;
    for (size_t i = 0; !is_ignored && i < engine_site(engine)->share_nodes.all.count; i++) {
        const ShareNode *node = (const ShareNode *)engine_site(engine)->share_nodes.all.items[i];
        exhausted[node->entity.id] = is_exhausted(partition, node, engine_now(engine), stopwatches);
    }
    return exhausted;
}
