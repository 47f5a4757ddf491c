/* A request: a size and requirements in one partition, with what follows from them on its nodes.
 *
 * Jobs that differ only in their time limits share a request. So what a million pending jobs may
 * use, and whether they fit, is worked out for only a few. A job that takes nothing but the common
 * resources of a pool has no request.
 *
 * A request lasts while a job in the queue has it, and else until the change set is next cleared.
 * When nodes or pooled resources have changed, call resource_requests_refresh. */
#pragma once

#include "lib/engine/model/billing.h"
#include "lib/engine/model/job_units.h"
#include "lib/engine/model/requirements.h"

/* What one partition offers to one set of requirements, whatever the size. */
typedef struct Eligibility {
    const Requirements *requirements; /* the key; may be NULL */
    /* The kinds that have nodes in the partition, and the features and the types. They are in the
     * order of node_kind_compare. */
    ARRAY(const NodeKind *) kinds;
    ARRAY(uint64_t) kind_bits; /* the same, as a set of their numbers */
    bool has_node_list;        /* the requirements allow only some nodes, */
    NodeList nodes;            /* which are these: of those kinds, not excluded, and sorted */
    NodeList excluded_nodes;   /* without a node list: the excluded ones of those kinds, sorted */

    ResourceList local;      /* the named resources that must be on the nodes, or in the pool */
    ResourceList of_cluster; /* the rest */
    bool is_marked;
    UT_hash_handle hh;
} Eligibility;

typedef enum {
    FITS_AVAILABLE,  /* the request fits the nodes that are up, once they are idle */
    FITS_CONFIGURED, /* it needs nodes that are draining or down */
    FITS_NEVER,
} RequestFit;

/* The jobs of a request in the queue that have one time limit. */
typedef struct {
    int64_t time_limit;
    uint32_t pending;
    uint32_t ready; /* those of them that are not blocked */
    uint16_t bit;   /* that stands for them in the queue's masks; see queue/job_index.h */
} LimitCount;

typedef struct {
    Resources size;
    const Requirements *requirements;
} ResourceRequestKey;

typedef struct ResourceRequest {
    JobUnits units; /* on the nodes; in a pool, what it takes of Partition.pooled */
    const Eligibility *eligibility;
    ARRAY(LimitCount) limits; /* by time limit; see queue/queue.h */
    uint32_t number;          /* its position in ResourceRequests.all, from 1 */
    RequestFit fit;
    int64_t up_room;     /* the units that the eligible nodes that are up hold when idle */
    char *shortage_text; /* owned, or NULL; see plan/shortage.h */
    const struct Partition *partition;
    ResourceRequestKey key;
    BillingRate most_rate; /* see billing_bound.h; zeroed until it is asked for */
    UT_hash_handle hh;
} ResourceRequest;

/* One partition's requests. Empty when zeroed. */
typedef struct ResourceRequests {
    ARRAY(ResourceRequest *) all; /* with NULL at 0, and where a request has been freed */
    ARRAY(uint32_t) free_numbers;
    ResourceRequest *by_key;
    Eligibility *eligibilities;
} ResourceRequests;

/* Finds or makes the request of such a job, or returns NULL if it needs none. */
ResourceRequest *resource_request_of(const struct Partition *partition, const Resources *size,
                                     const Requirements *requirements);

/* How many of the request's limits are shorter than that. */
size_t resource_request_count_shorter(const ResourceRequest *request, int64_t time_limit);

/* Whether the job may use the node when that is up. */
bool resource_request_allows_node(const ResourceRequest *request, const Node *node);

/* What the request takes of Cluster.pooled. */
static inline JobUnits resource_request_cluster_units(const ResourceRequest *request)
{
    return job_units_of_pooled(&request->eligibility->of_cluster, 0);
}

/* Works out each request's fit again, and with `kinds_changed` first its eligible nodes. Adds the
 * requests that have begun or ceased to fit the available nodes to `changed`, and those that
 * backfill.order must file anew. */
typedef ARRAY(const ResourceRequest *) ResourceRequestList;
void resource_requests_refresh(const struct Partition *partition, bool kinds_changed,
                               ResourceRequestList *changed);

size_t resource_requests_count(const ResourceRequests *requests);

/* Frees the requests that no job in the queue has. resource_requests_free frees all. */
void resource_requests_sweep(ResourceRequests *requests);
void resource_requests_free(ResourceRequests *requests);
