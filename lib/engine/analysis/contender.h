/* A node of the share tree, as a policy that ranks nodes sees it. */
#pragma once

#include "lib/engine/commands/engine.h"
#include "lib/engine/fairshare/policy.h"

typedef struct {
    const ShareNode *node;
    ShareState share;
    Usage siblings_usage; /* its own included */
    bool is_padding;      /* stands for the membership at a level that its path does not reach */
} Contender;

static inline bool contenders_are_siblings(const Contender *a, const Contender *b)
{
    return !a->is_padding && !b->is_padding && a->node->parent == b->node->parent;
}

/* Whether the policy puts `rival` strictly before `own`. */
bool contender_leads(const Policy *policy, const Contender *rival, const Contender *own);

typedef struct {
    Contender contender;
    size_t place; /* from 1; tied nodes share one */
    size_t sibling_count;
} Rank;

/* The node's rank if it were charged so much more. Call engine_refresh first. */
Rank rank_after_charge(const Engine *engine, const Domain *domain, const Policy *policy,
                       const ShareNode *node, int64_t charge);
