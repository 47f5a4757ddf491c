/* Finds what a request names, and what its caller may see. Guards and handlers both use these.
 * Each function that fails sets the call's error. */
#pragma once

#include "daemon/identity/visibility.h"
#include "daemon/rpc/call.h"

/* These four return NULL for an unknown name. An empty name means the only or the default one. */
static inline Cluster *call_cluster(const Call *call, const char *name)
{
    return name_resolve(&call->site->clusters.names, ENTITY_CLUSTER, name, call->error);
}

static inline Domain *call_domain(const Call *call, const char *name)
{
    return name_resolve(&call->site->domains.names, ENTITY_DOMAIN, name, call->error);
}

static inline Partition *call_partition(const Call *call, const char *name)
{
    return name_resolve(&call->site->partitions.names, ENTITY_PARTITION, name, call->error);
}

/* What a plan is asked for: a partition, and perhaps those that are planned together with it. */
typedef struct {
    const Partition *partition; /* NULL with an error */
    bool together;
} PlanScope;

PlanScope call_plan_scope(const Call *call, const char *partition, bool together);

static inline JobClass *call_class(const Call *call, const char *name)
{
    return name_resolve(&call->site->classes.names, ENTITY_CLASS, name, call->error);
}

/* For a project that may be left out: `*project` is then NULL. */
bool call_optional_project(const Call *call, const char *name, ShareNode **project);

/* For a filter by user, which may be left out. */
bool call_optional_user(const Call *call, const char *name);

/* For a filter, which may be left out, or may name something removed. Sets `*id` if it is given. */
bool call_filter(const Call *call, const Registry *registry, EntityKind kind, const char *name,
                 int64_t *id);

/* The cluster that the request names or, if it names none, the cluster of the event's partition. */
Cluster *call_event_cluster(const Call *call, const char *name,
                            const Fairshare__V1__JobEvent *event);

/* The same for nodes, by the first partition of `edit`, which may be NULL. */
static inline Cluster *call_nodes_cluster(const Call *call, const char *name,
                                          const Fairshare__V1__NodeEdit *edit)
{
    if (text_is_given(name) || edit == NULL || edit->n_partitions == 0) {
        return call_cluster(call, name);
    }
    const Partition *partition = call_partition(call, edit->partitions[0]);
    return partition != NULL ? partition->cluster : NULL;
}

/* A reader sees everything. Any other caller sees the projects that it is a member of, with their
 * members; everything beneath a project that it coordinates; and the projects above those. A
 * resource manager also sees every job of its cluster. This applies to balances and closings. */
Visibility visibility_of_allocations(const Call *call);

/* For jobs, usage and values, which are hidden in that way only under access.privacy. The reasons
 * for suspensions and the like are hidden even without it. */
Visibility visibility_of_activity(const Call *call);
