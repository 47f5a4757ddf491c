/* The share tree of one domain as it stands now, as a flat list for display. */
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
    double factor; /* the policy's, or else relative's */
    int64_t value;
    int64_t usage;              /* running jobs included, up to now */
    int64_t seconds_to_full;    /* TIME_NEVER unless that is within the next */
    int64_t seconds_to_horizon; /* see rates_outlook */
    JobCounts jobs;             /* in the domain's partitions */
} Standing;

typedef ARRAY(Standing) Standings;

/* Each node comes before those beneath it, and siblings in order of rank, then name. With `top`,
 * only that project and what is beneath it. The caller frees the array; it points into the engine
 * and lasts until the next command. */
Standings standings_list(Engine *engine, const Domain *domain, const Policy *policy,
                         const ShareNode *top);

/* Only the nodes directly beneath `parent`, or the top projects if it is NULL. They are not sorted,
 * and have no depth or rank. */
Standings standings_list_level(Engine *engine, const Domain *domain, const Policy *policy,
                               const ShareNode *parent);

/* A policy that ranks nodes: that of the domain's first partition with one, else the site's, else
 * recovery. */
const Policy *standings_default_policy(const Engine *engine, const Domain *domain);

/* The pending jobs of the partition that are beneath the node, blocked ones included. */
int64_t standings_pending_jobs(const Partition *partition, const ShareNode *node);
