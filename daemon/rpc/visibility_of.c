#include "daemon/rpc/visibility_of.h"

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

/* One who has left a project still sees their own past in it, and nothing else. */
static const uint8_t *own_nodes(const Call *call)
{
    const Registry *nodes = &engine_site(call->engine)->share_nodes;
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

/* A reason about a person is for them and the project's coordinators. A suspension from all
 * projects has no coordinator, since any of them could add the user to a project. A reason about a
 * project is for those whose own it is. */
static const uint8_t *readable_suspensions(const Call *call)
{
    const LimitsList *all = &engine_site(call->engine)->limits;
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
        .limits_count = engine_site(call->engine)->limits.count,
    };
    if (!rights_include(&call->rights, ROLE_COORDINATOR)) {
        return reasons;
    }
    const NameTable *projects = &engine_site(call->engine)->share_nodes.names;
    reasons.coordinated = arena_new(call->arena, engine_site(call->engine)->share_nodes.all.count,
                                    sizeof(*reasons.coordinated));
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
    const Registry *clusters = &engine_site(call->engine)->clusters;
    uint8_t *managed = arena_new(call->arena, clusters->all.count + 1, 1);
    for (size_t i = 0; i < clusters->all.count; i++) {
        managed[i] = rights_manage(&call->rights, clusters->all.items[i]->name);
    }
    return (Visibility){own_nodes(call),
                        engine_site(call->engine)->share_nodes.all.count,
                        managed,
                        clusters->all.count,
                        arena_copy_text(call->arena, call->author),
                        visibility_of_reasons(call)};
}

Visibility visibility_of_activity(const Call *call)
{
    return engine_site(call->engine)->settings.is_private
               ? visibility_of_allocations(call)
               : (Visibility){.reasons = visibility_of_reasons(call)};
}
