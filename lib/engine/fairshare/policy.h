/* A policy orders the jobs that exhaustion, tiers and order.max_wait leave tied.
 *
 * It may give each node of the share tree a standing. Jobs are compared by the standings along
 * their paths, from the top project down to the membership, lower first; a shorter path is padded
 * with 0. It may appraise the jobs themselves, and then the lower net value goes first. Then comes
 * job priority, if the policy honours it, and then submission. */
#pragma once

#include "lib/engine/fairshare/share_state.h"
#include "lib/engine/model/job.h"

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

    /* A policy that ranks nodes has one of these two. The first is a standing, from 0 up. The
     * second is F, of which the larger goes first, from the node's target and its part of its
     * siblings' usage. */
    int64_t (*standing)(const ShareState *share);
    double (*factor)(double target, double actual);

    /* With `factor`: a number that puts siblings in its order, lower first, whatever the others
     * have used. Without one, each charge within a plan has to rank all the siblings again. */
    double (*sibling_key)(const ShareState *share);

    /* Fills in one appraisal for each of the jobs, which are of one partition and not blocked. */
    void (*appraise)(const Job *const *jobs, size_t count, int64_t now, Appraisal *appraisals);
} Policy;

/* Every policy, with what goes before its name in a sentence. Each is NAME_policy, in NAME.c. */
#define POLICY_LIST(X)                                                                             \
    X(recovery, "") X(relative, ", ") X(absolute, ", ") X(llv, ", ") X(fifo, " or ")

#define POLICY_DECLARATION(name, joint) extern const Policy name##_policy;
POLICY_LIST(POLICY_DECLARATION)

/* A string literal that names them all. */
#define POLICY_NAMES POLICY_LIST(POLICY_NAME)
#define POLICY_NAME(name, joint) joint #name

/* In that order, ended by NULL. */
extern const Policy *const all_policies[];

/* NULL, with the choices in `error`, for an unknown name. */
const Policy *policy_find(const char *name, Error *error);

/* The same, but only a policy that ranks nodes will do. */
const Policy *policy_find_ranking(const char *name, Error *error);

static inline bool policy_ranks_nodes(const Policy *policy)
{
    return policy->standing != NULL || policy->factor != NULL;
}

static inline bool policy_reranks_siblings(const Policy *policy)
{
    return policy->factor != NULL && policy->sibling_key == NULL;
}

/* An integer in the same order as the number, which is not NaN. 0 gives 0. */
int64_t standing_of_number(double number);

/* `siblings_usage` includes the node's own. Under a policy that ranks no nodes, all are equal. */
static inline int64_t policy_standing(const Policy *policy, const ShareState *share,
                                      Usage siblings_usage)
{
    if (policy->factor == NULL) {
        return policy->standing != NULL ? policy->standing(share) : 0;
    }
    double actual = share_state_actual_share(share, siblings_usage);
    return standing_of_number(-policy->factor((double)share->target, actual));
}

/* This holds only among siblings. Without policy_reranks_siblings it does not depend on their
 * usage. */
static inline int64_t policy_standing_among_siblings(const Policy *policy, const ShareState *share,
                                                     Usage siblings_usage)
{
    return policy->sibling_key != NULL ? standing_of_number(policy->sibling_key(share))
                                       : policy_standing(policy, share, siblings_usage);
}

/* Whether plans work out the jobs' net values. */
bool settings_appraise_jobs(const Settings *settings);

/* Whether jobs go by lengths that the queue can index, since no plan has to work them out. */
bool settings_index_lengths(const Settings *settings);

/* The seconds that a pending job is expected still to run, rounded up; see remaining.h. */
int64_t job_expected_seconds(const Job *job);
