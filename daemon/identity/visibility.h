/* The projects and jobs that one caller may see. access/sight_of.h says which those are. */
#pragma once

#include "lib/engine/model/job.h"
#include "lib/engine/model/limits.h"
#include "lib/engine/model/partition.h"

/* Whose reasons the caller may read, whatever access.privacy says. All of them when zeroed. */
typedef struct {
    const char *name;      /* the caller's */
    const uint8_t *limits; /* by id less one: 1 if the reason for the suspension may be read */
    size_t limits_count;
    const char **coordinated; /* the projects that the caller coordinates, and those beneath */
    size_t coordinated_count;
} ReasonVisibility;

/* It lives in the call's arena and points into nothing else, so a thread or a child may use it. */
typedef struct {
    /* By id less one: 1 for what is seen. Both are NULL when everything is. */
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

/* Whether the caller may read why it was made, and by whom. Downtime concerns everybody. */
bool visibility_has_booking(const Visibility *visibility, const Booking *booking);

/* For a job in sight, and limits that cover it. What a user may run in other projects too, and why
 * they are suspended there, is their own business. */
bool visibility_has_limits_on(const Visibility *visibility, const Job *job, const Limits *limits);

/* Whether the caller may read why the limits' scope is suspended. */
bool visibility_has_suspension_reason(const Visibility *visibility, const Limits *limits);

/* Whether the caller may read a reason that is about that member, as for expediting a job. */
bool visibility_has_member_reason(const Visibility *visibility, const char *project,
                                  const char *user);
