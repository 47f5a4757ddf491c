#include "daemon/rpc/lookups.h"

/* --- Names --- */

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
    *project = text_is_given(name) ? project_require(call->site, name, call->error) : NULL;
    return *project != NULL || !text_is_given(name) || hide_suggestion(call, ENTITY_PROJECT, name);
}

bool call_optional_user(const Call *call, const char *name)
{
    return !text_is_given(name) || user_check_known(call->site, name, call->error) ||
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

PlanScope call_plan_scope(const Call *call, const char *partition, bool together)
{
    const Partition *first = partition_next(call->site, NULL);
    bool means_all = !text_is_given(partition) && first != NULL && first->next_planned != NULL &&
                     name_find_present(&call->site->partitions.names, DEFAULT_NAME) == NULL;
    REGISTRY_FOREACH(const Partition, at, &call->site->partitions) {
        means_all = means_all && at->first_planned == first;
    }
    return means_all ? (PlanScope){first, true}
                     : (PlanScope){call_partition(call, partition), together};
}

/* --- Visibility --- */

static void see_path(uint8_t *seen, const ShareNode *node)
{
    for (; node != NULL; node = node->parent) {
        seen[node->entity.id - 1] = 1;
    }
}

/* Former members are included, since their jobs are still the project's. */
static void see_members(uint8_t *seen, const ShareNode *project)
{
    for (const Entity *member = project->members.head; member != NULL; member = member->hh.next) {
        seen[member->id - 1] = 1;
    }
}

/* A user who has left a project still sees their own past in it, and nothing else of it. */
static const uint8_t *own_nodes(const Call *call)
{
    const Registry *nodes = &call->site->share_nodes;
    uint8_t *seen = arena_new(call->arena, nodes->all.count + 1, 1);
    bool is_coordinator = rights_include(&call->rights, ROLE_COORDINATOR);
    for (const Entity *entity = nodes->names.head; entity != NULL; entity = entity->hh.next) {
        const ShareNode *project = (const ShareNode *)entity;
        const Entity *membership = name_find(&project->members, call->author);
        if (membership != NULL) {
            seen[membership->id - 1] = 1;
        }
        if ((membership != NULL && !membership->removed) ||
            (is_coordinator && rights_coordinate(&call->rights, project))) {
            see_path(seen, project);
            see_members(seen, project);
        }
    }
    return seen;
}

/* The reason for suspending a user is for that user and the project's coordinators. A suspension
 * from all projects is for no coordinator, because any of them could add the user to a project. The
 * reason for suspending a project is for those who may see the project. */
static const uint8_t *readable_suspensions(const Call *call)
{
    const LimitsList *all = &call->site->limits;
    uint8_t *readable = arena_new(call->arena, all->count + 1, 1);
    const uint8_t *own = NULL; /* found only if it is needed */
    for (size_t i = 0; i < all->count; i++) {
        const Limits *limits = all->items[i];
        const LimitScope *scope = &limits->scope;
        if (!limits->suspended) {
            continue;
        }
        bool is_readable = true;
        if (text_is_given(scope->user)) {
            is_readable = strcmp(scope->user, call->author) == 0 ||
                          rights_coordinate(&call->rights, scope->project);
        } else if (scope->project != NULL) {
            own = own != NULL ? own : own_nodes(call);
            is_readable = own[scope->project->entity.id - 1];
        }
        readable[limits->id - 1] = is_readable;
    }
    return readable;
}

static ReasonVisibility visibility_of_reasons(const Call *call)
{
    if (rights_include(&call->rights, ROLE_READER)) {
        return (ReasonVisibility){0};
    }
    ReasonVisibility reasons = {
        .name = arena_copy_text(call->arena, call->author),
        .limits = readable_suspensions(call),
        .limits_count = call->site->limits.count,
    };
    if (!rights_include(&call->rights, ROLE_COORDINATOR)) {
        return reasons;
    }
    const NameTable *projects = &call->site->share_nodes.names;
    reasons.coordinated =
        arena_new(call->arena, call->site->share_nodes.all.count, sizeof(*reasons.coordinated));
    for (const Entity *entity = projects->head; entity != NULL; entity = entity->hh.next) {
        if (rights_coordinate(&call->rights, (const ShareNode *)entity)) {
            reasons.coordinated[reasons.coordinated_count++] =
                arena_copy_text(call->arena, entity->name);
        }
    }
    return reasons;
}

Visibility visibility_of_allocations(const Call *call)
{
    if (rights_include(&call->rights, ROLE_READER)) {
        return (Visibility){0};
    }
    const Registry *clusters = &call->site->clusters;
    uint8_t *managed = arena_new(call->arena, clusters->all.count + 1, 1);
    for (size_t i = 0; i < clusters->all.count; i++) {
        managed[i] = rights_manage(&call->rights, clusters->all.items[i]->name);
    }
    return (Visibility){own_nodes(call),
                        call->site->share_nodes.all.count,
                        managed,
                        clusters->all.count,
                        arena_copy_text(call->arena, call->author),
                        visibility_of_reasons(call)};
}

Visibility visibility_of_activity(const Call *call)
{
    return call->site->settings.is_private ? visibility_of_allocations(call)
                                           : (Visibility){.reasons = visibility_of_reasons(call)};
}
