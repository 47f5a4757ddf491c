/* What a policy knows of a node, at one instant and as a plan charges it. */
#pragma once

#include "lib/tree/node.h"

typedef struct {
    int64_t deficit;    /* what its fairshare value lacks of the maximum */
    bool goes_last;     /* see shares_put_last; it is set along with the deficit */
    long double target; /* its fraction of the shares among its siblings */
    Usage usage;        /* decayed */
} Stake;

/* The instant, for the accounts of one domain. */
typedef struct {
    const Domain *domain;
    int64_t time;
    Instant instant;
    bool has_usage; /* whether stakes get their target and usage, or else their deficit */
} Survey;

/* The shares must be up to date (tree/rates.h). */
Survey survey_begin(const Domain *domain, int64_t now, bool has_usage);
Stake survey_stake(const Survey *survey, const Node *node);
Usage survey_total_usage(const Survey *survey, const NodeList *siblings);

static inline void stake_charge(Stake *stake, int64_t charge)
{
    stake->deficit = amount_add(stake->deficit, charge);
    stake->usage += charge;
}

/* The node's fraction of the usage, or 0 if none has any. */
static inline double stake_actual_share(const Stake *stake, Usage siblings_usage)
{
    return stake->usage > 0 ? (double)(stake->usage / siblings_usage) : 0;
}
