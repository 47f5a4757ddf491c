/* Finds what a request names, for guards and handlers alike. */
#pragma once

#include "daemon/rpc/call.h"

/* The entity of that name or, for an empty one, the only or default one; else NULL, with the
 * call's error set. */
static inline Cluster *call_cluster(const Call *call, const char *name)
{
    return name_resolve(&engine_site(call->engine)->clusters.names, ENTITY_CLUSTER, name,
                        call->error);
}

static inline Domain *call_domain(const Call *call, const char *name)
{
    return name_resolve(&engine_site(call->engine)->domains.names, ENTITY_DOMAIN, name,
                        call->error);
}

static inline Partition *call_partition(const Call *call, const char *name)
{
    return name_resolve(&engine_site(call->engine)->partitions.names, ENTITY_PARTITION, name,
                        call->error);
}

static inline JobClass *call_class(const Call *call, const char *name)
{
    return name_resolve(&engine_site(call->engine)->classes.names, ENTITY_CLASS, name, call->error);
}

/* For a project that may be left out: `*project` is then NULL. */
bool call_optional_project(const Call *call, const char *name, ShareNode **project);

/* For a filter by user, which may be left out. */
bool call_optional_user(const Call *call, const char *name);

/* For a filter, which may be left out or name what was removed. Sets `*id` if it is given. */
bool call_filter(const Call *call, const Registry *registry, EntityKind kind, const char *name,
                 int64_t *id);

/* The cluster that the request names or, failing that, the event's partition is in; or NULL, with
 * the call's error set. */
Cluster *call_event_cluster(const Call *call, const char *name,
                            const Fairshare__V1__JobEvent *event);
