/* Lists the share tree of one domain for display, as `fsctl shares` shows it: each node's rank,
 * fairshare value, shares and usage at this second.
 *
 * Choose a policy that ranks nodes, or take standings_default_policy, and call standings_list. The
 * caller frees the array, which points into the engine and lasts until the next command. */
#pragma once

#include "lib/engine/commands/engine.h"
#include "lib/engine/fairshare/policy.h"

typedef struct {
    const Account *account;
    size_t depth; /* 0 for a top project */
    size_t rank;  /* among its siblings, from 1; tied nodes share one */
    int64_t rank_key;
    double decayed_usage;
    double target_share;
    double actual_share;
    double factor; /* the policy's fairshare factor; if it has none, that of `relative` */
    int64_t value;
    int64_t usage;              /* running jobs included, up to now */
    int64_t seconds_to_full;    /* TIME_NEVER if beyond the horizon */
    int64_t seconds_to_horizon; /* see rates_outlook */
    JobCounts jobs;             /* in the domain's partitions */
} Standing;

typedef ARRAY(Standing) Standings;

/* Each node comes before those beneath it, and siblings in order of rank, then name. With `top`,
 * only that project and what is beneath it. */
Standings standings_list(Engine *engine, const Domain *domain, const Policy *policy,
                         const ShareNode *top);

/* Only the nodes directly beneath `parent`, or the top projects if it is NULL. They are not sorted,
 * and have no depth or rank. */
Standings standings_list_level(Engine *engine, const Domain *domain, const Policy *policy,
                               const ShareNode *parent);

/* The policy of the domain's first partition that ranks nodes; else the site's, if that ranks
 * nodes; else recovery. */
const Policy *standings_default_policy(const Engine *engine, const Domain *domain);

/* The pending jobs of the partition that are beneath the node, blocked ones included. */
int64_t standings_pending_jobs(const Partition *partition, const ShareNode *node);
