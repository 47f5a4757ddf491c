/* The projects and jobs that one caller may see. rpc/lookups.h works that out for a call, and
 * whatever lists things then asks the functions here about each of them. */
#pragma once

#include "lib/engine/model/job.h"
#include "lib/engine/model/limits.h"
#include "lib/engine/model/partition.h"

/* Which reasons the caller may read, whatever access.privacy says. Zeroed, it allows all. */
typedef struct {
    const char *name;      /* the caller's */
    const uint8_t *limits; /* indexed by id - 1: 1 if the reason for the suspension may be read */
    size_t limits_count;
    const char **coordinated; /* the projects that the caller coordinates, and those beneath */
    size_t coordinated_count;
} ReasonVisibility;

/* It lives in the call's arena and points into nothing else, so a thread or a child may use it. */
typedef struct {
    /* Indexed by id - 1: 1 for what is visible. Both are NULL when everything is visible. */
    const uint8_t *nodes;
    size_t node_count;
    const uint8_t *clusters;
    size_t cluster_count;
    const char *name; /* the caller's, unless everything is seen */
    ReasonVisibility reasons;
} Visibility;

static inline bool visibility_is_full(const Visibility *visibility)
{
    return visibility->nodes == NULL;
}

bool visibility_has_node(const Visibility *visibility, int64_t id);
bool visibility_has_job(const Visibility *visibility, const Job *job);

/* Whether the caller may read who made the booking and why. Everybody may for downtime. */
bool visibility_has_booking(const Visibility *visibility, const Booking *booking);

/* A limit on one user in all projects is shown only to that user, and to callers who see
 * everything. */
bool visibility_has_limits(const Visibility *visibility, const Limits *limits);

/* Whether the caller may see limits that cover a visible job. A limit on a user that reaches into
 * other projects is private to that user. */
bool visibility_has_limits_on(const Visibility *visibility, const Job *job, const Limits *limits);

/* Whether the caller may read why the limits' scope is suspended. */
bool visibility_has_suspension_reason(const Visibility *visibility, const Limits *limits);

/* Whether the caller may read a reason that is about that member, as for expediting a job. */
bool visibility_has_member_reason(const Visibility *visibility, const char *project,
                                  const char *user);
