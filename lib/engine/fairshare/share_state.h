/* What a policy knows of a node, at one instant and as a plan charges it. */
#pragma once

#include "lib/engine/fairshare/decay.h"
#include "lib/engine/model/share_node.h"

typedef struct {
    int64_t deficit;    /* what its fairshare value lacks of the maximum */
    bool goes_last;     /* see shares_put_last; it is set along with the deficit */
    long double target; /* its fraction of the shares among its siblings */
    Usage usage;        /* decayed */
} ShareState;

/* The instant, for the accounts of one domain. */
typedef struct {
    const Domain *domain;
    int64_t time;
    Instant instant;
    bool has_usage; /* whether stakes get their target and usage, or else their deficit */
} ShareReader;

/* The shares must be up to date (tree/rates.h). */
ShareReader share_reader_begin(const Domain *domain, int64_t now, bool has_usage);
ShareState share_reader_state(const ShareReader *reader, const ShareNode *node);
Usage share_reader_total_usage(const ShareReader *reader, const ShareNodeList *siblings);

static inline void share_state_charge(ShareState *share, int64_t charge)
{
    share->deficit = amount_add(share->deficit, charge);
    share->usage += charge;
}

/* The node's fraction of the usage, or 0 if none has any. */
static inline double share_state_actual_share(const ShareState *share, Usage siblings_usage)
{
    return share->usage > 0 ? (double)(share->usage / siblings_usage) : 0;
}
