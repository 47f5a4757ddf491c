/* The handler of each method. The .proto file of the same name as the source says what it does. */
#pragma once

#include "daemon/rpc/call.h"

/* events.c */
Handler handle_report_events, handle_begin_sync, handle_end_sync;

/* plan.c */
Handler handle_get_plan, handle_watch_plan, handle_list_queue;

/* history.c */
Handler handle_get_job, handle_list_history;

/* tree.c */
Handler handle_get_shares, handle_add_usage;
Handler handle_add_project, handle_change_project, handle_move_project, handle_remove_project;
Handler handle_add_user, handle_change_user, handle_move_user, handle_remove_user;

/* partitions.c, classes.c and domains.c, for site.proto */
Handler handle_list_partitions, handle_add_partition, handle_change_partition;
Handler handle_move_partition, handle_remove_partition;
Handler handle_list_classes, handle_add_class, handle_change_class, handle_remove_class;
Handler handle_list_domains, handle_add_domain, handle_change_domain, handle_remove_domain;

/* daemon.c */
Handler handle_get_status, handle_list_settings, handle_set_clock;

/* Every partition, for the two methods that list them. */
Fairshare__V1__Partition **partitions_to_messages(const Call *call, size_t *count);

/* The entity of that name or, for an empty one, the only or default one; else NULL, with the
 * call's error set. */
static inline Cluster *call_cluster(const Call *call, const char *name)
{
    return name_resolve(&call->engine->clusters.names, ENTITY_CLUSTER, name, call->error);
}

static inline Domain *call_domain(const Call *call, const char *name)
{
    return name_resolve(&call->engine->domains.names, ENTITY_DOMAIN, name, call->error);
}

static inline Partition *call_partition(const Call *call, const char *name)
{
    return name_resolve(&call->engine->partitions.names, ENTITY_PARTITION, name, call->error);
}

static inline JobClass *call_class(const Call *call, const char *name)
{
    return name_resolve(&call->engine->classes.names, ENTITY_CLASS, name, call->error);
}

/* For a project that may be left out: `*project` is then NULL. */
static inline bool call_optional_project(const Call *call, const char *name, Node **project)
{
    *project = text_is_given(name) ? project_require(call->engine, name, call->error) : NULL;
    return *project != NULL || !text_is_given(name);
}

/* For a filter by user, which may be left out. */
static inline bool call_optional_user(const Call *call, const char *name)
{
    return !text_is_given(name) || user_check_known(call->engine, name, call->error);
}
