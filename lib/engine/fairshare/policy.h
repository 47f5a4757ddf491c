/* The policies, which order the jobs that are equal in exhaustion, tier and order.max_wait.
 *
 * A policy is a few pure functions, in a file of its name: recovery.c, relative.c (the order of
 * Slurm's Fair Tree), absolute.c, llv.c and fifo.c. Jobs are compared in four steps:
 *
 *   1. If the policy ranks nodes, by the rank keys along the jobs' paths in the share tree, from
 * the top project down to the membership, lower first. A shorter path is padded with 0.
 *   2. If the policy appraises jobs, by net lost value, lower first.
 *   3. If the policy honours it, by job priority.
 *   4. By submission.
 *
 * To rank a node, read its ShareState (account.h) and pass that to policy_rank_key. */
#pragma once

#include "lib/engine/model/job.h"
#include "lib/engine/model/share_node.h"

/* Core-seconds. With more bits than a double, results that are rounded to double are accurate. */
typedef long double Usage;

/* What a policy knows of a node at one instant. A plan charges its own copy. */
typedef struct {
    int64_t deficit;    /* how far the fairshare value is below the maximum */
    bool goes_last;     /* see shares_put_last; it is set along with the deficit */
    long double target; /* the node's fraction of the shares among its siblings */
    Usage usage;        /* decayed */
} ShareState;

static inline void share_state_charge(ShareState *share, int64_t charge)
{
    share->deficit = amount_add(share->deficit, charge);
    share->usage += charge;
}

/* The node's fraction of its siblings' usage, or 0 if it has none. */
static inline double share_state_actual_share(const ShareState *share, Usage siblings_usage)
{
    return share->usage > 0 ? (double)(share->usage / siblings_usage) : 0;
}

typedef struct {
    double lost;
    double gained;
} Appraisal;

static inline double appraisal_net(Appraisal appraisal)
{
    return appraisal.lost - appraisal.gained;
}

/* Members that a policy has no use for are left zero. */
typedef struct Policy {
    const char *name;
    bool honours_priority;
    int64_t default_max_wait;

    /* A policy that ranks nodes has one of these two. `rank_key` is 0 or more. `factor` is the
     * fairshare factor F, of which the larger goes first, from the target and the actual share. */
    int64_t (*rank_key)(const ShareState *share);
    double (*factor)(double target, double actual);

    /* Optional, with `factor`: a number that orders siblings as F does, lower first, and does not
     * depend on the others' usage. Without it, each charge in a plan ranks all siblings again. */
    double (*sibling_key)(const ShareState *share);

    /* Fills in one appraisal for each of the jobs, which are of one partition and not blocked. */
    void (*appraise)(const Job *const *jobs, size_t count, int64_t now, Appraisal *appraisals);
} Policy;

/* Every policy, and the separator before its name in POLICY_NAMES. See NAME_policy in NAME.c. */
#define POLICY_LIST(X)                                                                             \
    X(recovery, "") X(relative, ", ") X(absolute, ", ") X(llv, ", ") X(fifo, " or ")

#define POLICY_DECLARATION(name, separator) extern const Policy name##_policy;
POLICY_LIST(POLICY_DECLARATION)

/* The string literal "recovery, relative, ... or fifo". */
#define POLICY_NAMES POLICY_LIST(POLICY_NAME)
#define POLICY_NAME(name, separator) separator #name

/* In the order of POLICY_LIST, ended by NULL. */
extern const Policy *const all_policies[];

/* NULL, with the choices in `error`, for an unknown name. */
const Policy *policy_find(const char *name, Error *error);

/* As policy_find, but also refuses a policy that does not rank nodes. */
const Policy *policy_find_ranking(const char *name, Error *error);

static inline bool policy_ranks_nodes(const Policy *policy)
{
    return policy->rank_key != NULL || policy->factor != NULL;
}

static inline bool policy_reranks_siblings(const Policy *policy)
{
    return policy->factor != NULL && policy->sibling_key == NULL;
}

/* An integer that sorts as the number does. 0 gives 0. The number must not be NaN. */
int64_t rank_key_of_number(double number);

/* `siblings_usage` includes the node's own. Under a policy that ranks no nodes, all are equal. */
static inline int64_t policy_rank_key(const Policy *policy, const ShareState *share,
                                      Usage siblings_usage)
{
    if (policy->factor == NULL) {
        return policy->rank_key != NULL ? policy->rank_key(share) : 0;
    }
    double actual = share_state_actual_share(share, siblings_usage);
    return rank_key_of_number(-policy->factor((double)share->target, actual));
}

/* A key that is valid only among siblings. Unless policy_reranks_siblings, it does not depend on
 * `siblings_usage`. */
static inline int64_t policy_rank_key_among_siblings(const Policy *policy, const ShareState *share,
                                                     Usage siblings_usage)
{
    return policy->sibling_key != NULL ? rank_key_of_number(policy->sibling_key(share))
                                       : policy_rank_key(policy, share, siblings_usage);
}

/* Whether plans work out the jobs' net values. */
bool settings_appraise_jobs(const Settings *settings);

/* Whether the lengths that backfill sorts by are fixed, so that the queue can index them. */
bool settings_index_lengths(const Settings *settings);

/* The seconds that a pending job is expected still to run, rounded up; see duration.h. */
int64_t job_expected_seconds(const Job *job);
