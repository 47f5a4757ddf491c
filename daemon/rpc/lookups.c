#include "daemon/rpc/lookups.h"

#include "daemon/rpc/visibility_of.h"

/* The error for an unknown name suggests a close one, which could be private. Returns false. */
static bool hide_suggestion(const Call *call, EntityKind kind, const char *name)
{
    bool is_in_tree = kind == ENTITY_PROJECT || kind == ENTITY_MEMBERSHIP;
    if (is_in_tree && call->error->code == ERROR_NOT_FOUND) {
        Visibility visibility = visibility_of_activity(call);
        if (!visibility_is_full(&visibility)) {
            error_set(call->error, ERROR_NOT_FOUND, "unknown %s '%s'; check the name",
                      entity_kind_name(kind), name);
        }
    }
    return false;
}

bool call_optional_project(const Call *call, const char *name, ShareNode **project)
{
    *project =
        text_is_given(name) ? project_require(engine_site(call->engine), name, call->error) : NULL;
    return *project != NULL || !text_is_given(name) || hide_suggestion(call, ENTITY_PROJECT, name);
}

bool call_optional_user(const Call *call, const char *name)
{
    return !text_is_given(name) || user_check_known(engine_site(call->engine), name, call->error) ||
           hide_suggestion(call, ENTITY_MEMBERSHIP, name);
}

bool call_filter(const Call *call, const Registry *registry, EntityKind kind, const char *name,
                 int64_t *id)
{
    if (!text_is_given(name)) {
        return true;
    }
    const Entity *entity = name_require_ever(&registry->names, kind, name, call->error);
    *id = entity != NULL ? entity->id : 0;
    return entity != NULL || hide_suggestion(call, kind, name);
}

Cluster *call_event_cluster(const Call *call, const char *name,
                            const Fairshare__V1__JobEvent *event)
{
    const char *partition_name = NULL;
    if (event->kind_case == FAIRSHARE__V1__JOB_EVENT__KIND_SUBMIT) {
        partition_name = event->submit->partition;
    } else if (event->kind_case == FAIRSHARE__V1__JOB_EVENT__KIND_CHANGE) {
        partition_name = event->change->partition;
    }
    if (text_is_given(name) || !text_is_given(partition_name)) {
        return call_cluster(call, name);
    }
    const Partition *partition = call_partition(call, partition_name);
    return partition != NULL ? partition->cluster : NULL;
}
