#include "lib/engine/analysis/contender.h"

#include "lib/engine/commands/engine_private.h"

bool contender_leads(const Policy *policy, const Contender *rival, const Contender *own)
{
    if (contenders_are_siblings(rival, own)) {
        return policy_standing_among_siblings(policy, &rival->share, rival->siblings_usage) <
               policy_standing_among_siblings(policy, &own->share, own->siblings_usage);
    }
    return policy_standing(policy, &rival->share, rival->siblings_usage) <
           policy_standing(policy, &own->share, own->siblings_usage);
}

Rank rank_after_charge(const Engine *engine, const Domain *domain, const Policy *policy,
                       const ShareNode *node, int64_t charge)
{
    const ShareNodeList *siblings = share_node_children(&engine->site, node->parent);
    ShareReader reader = share_reader_begin(domain, engine->site.now, policy->factor != NULL);
    Usage usage = share_reader_total_usage(&reader, siblings) + charge;
    Rank rank = {
        {node, share_reader_state(&reader, node), .siblings_usage = usage}, 1, siblings->count};
    share_state_charge(&rank.contender.share, charge);

    int64_t standing = policy_standing_among_siblings(policy, &rank.contender.share, usage);
    for (size_t i = 0; i < siblings->count; i++) {
        ShareState share = share_reader_state(&reader, siblings->items[i]);
        rank.place += siblings->items[i] != node &&
                      policy_standing_among_siblings(policy, &share, usage) < standing;
    }
    return rank;
}
