/* What a request lacks on its nodes or among the pooled resources, in figures and in words.
 *
 * The rooms are those of model/job_units.h, and what is free comes from the plan's own fit. Each
 * resource is first tried alone: the pooled ones, then cores, GPUs, memory and the rest. If each
 * is enough by itself, the shortage is of all of them on the same nodes. */
#pragma once

#include "lib/engine/plan/node_fit.h"

/* What the request is compared with. */
typedef enum {
    SUPPLY_CONFIGURED, /* its nodes when idle */
    SUPPLY_UP,         /* those of them that are up */
    SUPPLY_FREE,       /* what is free now on those, at this point of a plan */
} Supply;

/* It borrows from the request. */
typedef struct {
    const ResourceRequest *request;
    Supply supply;
    const Node *pooled;   /* the holder of the resource, if that is on no node */
    const char *resource; /* as in --resource; NULL if only all resources together are too much */
    int64_t needed;       /* of the resource, in all */
    int64_t total;        /* of it in the supply */
    int64_t capacity;     /* of it on the same nodes when idle */
    int64_t most;         /* of it on one node, */
    const Node *fullest;  /* which with SUPPLY_FREE is this one, or NULL if there is none of it */
    int64_t room;         /* the units that fit, by the resource alone if there is one */
    int64_t node_count;   /* the nodes that count */
    int64_t idle_count;   /* those of them on which nothing runs */
} Shortage;

/* For a request that does not fit now. This looks at every node. In a pool, it finds only a lack of
 * named resources. */
Shortage shortage_now(NodeFit *fit, const Site *site, const ResourceRequest *request);

/* "It needs 7 cores on one node, and the most that is free is 6, on c2." */
Sentence shortage_describe(const Shortage *shortage);

/* For a request that is not FITS_AVAILABLE: "needs 12 cores on one node; the largest has 8". The
 * request keeps the text until the nodes change, so many jobs pay for it once. */
const char *shortage_describe_when_idle(const ResourceRequest *request);

/* How much of a resource, named as in --resource, is free on such a node. It is never negative. */
int64_t node_free_amount(const NodeFree *free, const NodeKind *kind, const char *name);

/* "4 cores", "16G of memory", "2 a100" or "1 license:matlab". */
Sentence resource_describe_named(const char *name, int64_t amount);
