/* Which projects and jobs a caller may see.
 *
 * A caller's own are the projects that it is a member of, with their members; all that is beneath a
 * project that it coordinates; and the projects above these. A resource manager also sees every job
 * of its cluster. Readers see everything. */
#pragma once

#include "daemon/rpc/call.h"

/* It lives in the call's arena and points into nothing else, so a thread or a child may use it. */
typedef struct {
    /* By id less one: 1 for what is seen. Both are NULL when everything is. */
    const uint8_t *nodes;
    size_t node_count;
    const uint8_t *clusters;
    size_t cluster_count;
    const char *name; /* the caller's, unless everything is seen */
} Sight;

/* For balances and closings, which are not everybody's business. */
Sight sight_of_allocations(const Call *call);

/* For jobs, usage and values, which are hidden only under access.privacy. */
Sight sight_of_activity(const Call *call);

static inline bool sight_is_whole(const Sight *sight)
{
    return sight->nodes == NULL;
}

bool sight_has_node(const Sight *sight, int64_t id);
bool sight_has_job(const Sight *sight, const Job *job);

/* For a job in sight, and limits that cover it. What a user may run in other projects too, and why
 * they are suspended there, is their own business. */
bool sight_has_limits_on(const Sight *sight, const Job *job, const Limits *limits);
