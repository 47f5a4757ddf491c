#include "lib/engine/analysis/standings.h"

#include "lib/engine/commands/engine_private.h"

typedef struct {
    int64_t usage;
    JobCounts jobs;
} LiveJobTotals;

typedef struct {
    const Site *site;
    const Domain *domain;
    const Policy *policy;
    ShareReader reader;
    int64_t next_change; /* of rates */
    const ShareNode *top;
    LiveJobTotals *live; /* by node id */
    Standings result;
} Listing;

static void add_jobs_of_partition(Listing *listing, const Partition *partition)
{
    for (const Run *run = partition->runs; run != NULL; run = run->next) {
        int64_t usage = run_usage(run, listing->site->now);
        for (size_t i = 0; i < run->lineage.count; i++) {
            LiveJobTotals *totals = &listing->live[run->lineage.accounts[i]->node->entity.id];
            totals->usage = amount_add(totals->usage, usage);
            totals->jobs.running++;
        }
    }
    for (size_t id = 0; id < partition->queue->branches.count; id++) {
        const Branch *branch = partition->queue->branches.items[id];
        if (branch != NULL) {
            listing->live[id].jobs.pending += (int64_t)branch->job_count;
        }
    }
}

static Standing standing_of(const Listing *listing, const ShareNode *node, Usage siblings_usage)
{
    const Account *account = share_node_account(node, listing->domain);
    const LiveJobTotals *live = &listing->live[node->entity.id];
    int64_t now = listing->site->now;

    Value value = account_value(account, now);
    ShareState share = share_reader_state(&listing->reader, node);
    share.deficit = value_deficit(&value, now);
    share.goes_last = shares_put_last(account);
    double actual_share = share_state_actual_share(&share, siblings_usage);
    const Policy *formula = listing->policy->factor != NULL ? listing->policy : &relative_policy;
    int64_t to_full = value_seconds_to_full(&value, now);
    int64_t horizon = rates_outlook(rates_horizon(account, now, listing->next_change),
                                    amount_add(now, to_full), now);
    int64_t to_horizon = horizon != TIME_NEVER ? horizon - now : TIME_NEVER;
    return (Standing){
        .account = account,
        .rank_key = policy_rank_key_among_siblings(listing->policy, &share, siblings_usage),
        .decayed_usage = (double)share.usage,
        .target_share = (double)share.target,
        .actual_share = actual_share,
        .factor = formula->factor((double)share.target, actual_share),
        .value = listing->domain->settings.recovery_maximum - share.deficit,
        .usage = amount_add(account->usage, live->usage),
        .seconds_to_full = to_full <= to_horizon ? to_full : TIME_NEVER,
        .seconds_to_horizon = to_horizon,
        .jobs = live->jobs,
    };
}

static int compare_siblings(const void *left, const void *right)
{
    const Standing *a = left;
    const Standing *b = right;
    const Entity *a_entity = &a->account->node->entity;
    const Entity *b_entity = &b->account->node->entity;
    if (a->rank_key != b->rank_key) {
        return amount_compare(a->rank_key, b->rank_key);
    }
    int by_name = strcmp(a_entity->name, b_entity->name);
    return by_name != 0 ? by_name : amount_compare(a_entity->id, b_entity->id);
}

static Standings standings_of(const Listing *listing, const ShareNodeList *nodes)
{
    Usage usage = share_reader_total_usage(&listing->reader, nodes);
    Standings standings = {0};
    ARRAY_RESERVE(standings, nodes->count);
    for (size_t i = 0; i < nodes->count; i++) {
        ARRAY_PUSH(standings, standing_of(listing, nodes->items[i], usage));
    }
    return standings;
}

static void list_siblings(Listing *listing, const ShareNodeList *nodes, size_t depth)
{
    Standings siblings = standings_of(listing, nodes);
    ARRAY_SORT(siblings, compare_siblings);

    for (size_t i = 0; i < siblings.count; i++) {
        Standing *standing = &siblings.items[i];
        const ShareNode *node = standing->account->node;
        bool tied = i > 0 && siblings.items[i - 1].rank_key == standing->rank_key;
        standing->rank = tied ? siblings.items[i - 1].rank : i + 1;
        standing->depth = depth;
        if (listing->top == NULL || share_node_is_within(node, listing->top)) {
            ARRAY_PUSH(listing->result, *standing);
            list_siblings(listing, &node->children, depth + 1);
        }
    }
    ARRAY_FREE(siblings);
}

/* The caller frees `live`. */
static Listing listing_begin(Site *site, const Domain *domain, const Policy *policy)
{
    rates_derive(site);
    Listing listing = {site, domain, policy, .reader = share_reader_begin(domain, site->now, true)};
    listing.next_change = rates_next_change(site, domain);
    listing.live = memory_new(site->share_nodes.all.count + 1, sizeof(LiveJobTotals));
    REGISTRY_FOREACH(Partition, at, &site->partitions) {
        if (at->domain == domain) {
            add_jobs_of_partition(&listing, at);
        }
    }
    return listing;
}

Standings standings_list(Engine *engine, const Domain *domain, const Policy *policy,
                         const ShareNode *top)
{
    const ShareNode *parent = top != NULL ? top->parent : NULL;
    Listing listing = listing_begin(&engine->site, domain, policy);
    listing.top = top;
    list_siblings(&listing, share_node_children(&engine->site, parent), share_node_depth(parent));
    free(listing.live);
    return listing.result;
}

Standings standings_list_level(Engine *engine, const Domain *domain, const Policy *policy,
                               const ShareNode *parent)
{
    Listing listing = listing_begin(&engine->site, domain, policy);
    Standings standings = standings_of(&listing, share_node_children(&engine->site, parent));
    free(listing.live);
    return standings;
}

const Policy *standings_default_policy(const Engine *engine, const Domain *domain)
{
    const Site *site = &engine->site;
    REGISTRY_FOREACH(Partition, at, &site->partitions) {
        if (at->domain == domain && policy_ranks_nodes(at->settings.policy)) {
            return at->settings.policy;
        }
    }
    return policy_ranks_nodes(site->settings.policy) ? site->settings.policy : &recovery_policy;
}

int64_t standings_pending_jobs(const Partition *partition, const ShareNode *node)
{
    const Branch *branch = queue_branch(partition->queue, node);
    return branch != NULL ? (int64_t)branch->job_count : 0;
}
