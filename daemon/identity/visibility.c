#include "daemon/identity/visibility.h"

#include "lib/engine/model/share_node.h"

bool visibility_has_node(const Visibility *visibility, int64_t id)
{
    return visibility_is_full(visibility) ||
           ((size_t)id <= visibility->node_count && visibility->nodes[id - 1]);
}

bool visibility_has_job(const Visibility *visibility, const Job *job)
{
    return visibility_has_node(visibility, job->membership->entity.id) ||
           visibility->clusters[job->cluster->entity.id - 1];
}

bool visibility_has_booking(const Visibility *visibility, const Booking *booking)
{
    return booking->project == NULL || visibility_has_node(visibility, booking->project->entity.id);
}

bool visibility_has_limits(const Visibility *visibility, const Limits *limits)
{
    const LimitScope *scope = &limits->scope;
    if (visibility_is_full(visibility)) {
        return true;
    }
    if (!text_is_given(scope->user) || strcmp(scope->user, visibility->name) == 0) {
        return scope->project == NULL || visibility_has_node(visibility, scope->project->entity.id);
    }
    const Entity *member = scope->project ? name_find(&scope->project->members, scope->user) : NULL;
    return member != NULL && visibility_has_node(visibility, member->id);
}

bool visibility_has_limits_on(const Visibility *visibility, const Job *job, const Limits *limits)
{
    const LimitScope *scope = &limits->scope;
    bool is_personal = scope->each_user || text_is_given(scope->user);
    return visibility_is_full(visibility) || !is_personal ||
           scope->project == job->membership->parent ||
           strcmp(visibility->name, job->membership->entity.name) == 0 ||
           visibility->clusters[job->cluster->entity.id - 1];
}

bool visibility_has_suspension_reason(const Visibility *visibility, const Limits *limits)
{
    const ReasonVisibility *reasons = &visibility->reasons;
    return reasons->name == NULL ||
           ((size_t)limits->id <= reasons->limits_count && reasons->limits[limits->id - 1]);
}

bool visibility_has_member_reason(const Visibility *visibility, const char *project,
                                  const char *user)
{
    const ReasonVisibility *reasons = &visibility->reasons;
    bool is_seen = reasons->name == NULL || strcmp(reasons->name, user) == 0;
    for (size_t i = 0; !is_seen && i < reasons->coordinated_count; i++) {
        is_seen = strcmp(reasons->coordinated[i], project) == 0;
    }
    return is_seen;
}
