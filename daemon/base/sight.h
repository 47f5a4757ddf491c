/* The projects and jobs that one caller may see. access/sight_of.h says which those are. */
#pragma once

#include "lib/jobs/job.h"
#include "lib/limits/limits.h"
#include "lib/site/booking.h"

/* It lives in the call's arena and points into nothing else, so a thread or a child may use it. */
typedef struct {
    /* By id less one: 1 for what is seen. Both are NULL when everything is. */
    const uint8_t *nodes;
    size_t node_count;
    const uint8_t *clusters;
    size_t cluster_count;
    const char *name; /* the caller's, unless everything is seen */
} Sight;

static inline bool sight_is_whole(const Sight *sight)
{
    return sight->nodes == NULL;
}

bool sight_has_node(const Sight *sight, int64_t id);
bool sight_has_job(const Sight *sight, const Job *job);

/* Whether the caller may read why it was made, and by whom. Downtime concerns everybody. */
bool sight_has_booking(const Sight *sight, const Booking *booking);

/* For a job in sight, and limits that cover it. What a user may run in other projects too, and why
 * they are suspended there, is their own business. */
bool sight_has_limits_on(const Sight *sight, const Job *job, const Limits *limits);
