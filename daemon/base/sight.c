#include "daemon/base/sight.h"

#include "lib/site/cluster.h"
#include "lib/tree/node.h"

bool sight_has_node(const Sight *sight, int64_t id)
{
    return sight_is_whole(sight) || ((size_t)id <= sight->node_count && sight->nodes[id - 1]);
}

bool sight_has_job(const Sight *sight, const Job *job)
{
    return sight_has_node(sight, job->membership->entity.id) ||
           sight->clusters[job->cluster->entity.id - 1];
}

bool sight_has_booking(const Sight *sight, const Booking *booking)
{
    return booking->project == NULL || sight_has_node(sight, booking->project->entity.id);
}

bool sight_has_limits_on(const Sight *sight, const Job *job, const Limits *limits)
{
    const LimitScope *scope = &limits->scope;
    bool is_personal = scope->each_user || text_is_given(scope->user);
    return sight_is_whole(sight) || !is_personal || scope->project == job->membership->parent ||
           strcmp(sight->name, job->membership->entity.name) == 0 ||
           sight->clusters[job->cluster->entity.id - 1];
}

bool sight_has_suspension_reason(const Sight *sight, const Limits *limits)
{
    const ReasonSight *reasons = &sight->reasons;
    return reasons->name == NULL ||
           ((size_t)limits->id <= reasons->limits_count && reasons->limits[limits->id - 1]);
}

bool sight_has_member_reason(const Sight *sight, const char *project, const char *user)
{
    const ReasonSight *reasons = &sight->reasons;
    bool is_seen = reasons->name == NULL || strcmp(reasons->name, user) == 0;
    for (size_t i = 0; !is_seen && i < reasons->coordinated_count; i++) {
        is_seen = strcmp(reasons->coordinated[i], project) == 0;
    }
    return is_seen;
}
