/* A partition's free resources from now on, as one plan uses them up.
 *
 * Free resources only ever drop when a reservation begins. So whether a job fits now for its whole
 * limit depends on just those instants, and the running jobs are walked only to reserve. */
#pragma once

#include "lib/plan/timeline.h"
#include "lib/queue/shape.h"

struct Partition;

/* A job past its limit is assumed to end this many seconds from now. */
enum {
    OVERRUN_SECONDS = 60
};

/* Zero it once; it keeps its memory from plan to plan. */
typedef struct {
    int64_t now;
    const TimelineStep *releases; /* of the running jobs within their limits */
    size_t release_count;
    Timeline planned; /* all other changes after now */
    Fit checkpoints;  /* what is free now, and as each reservation begins */
    Fit fit;          /* the least that is free up to each checkpoint */
} Profile;

/* The partition must not change while the profile is in use. */
void profile_begin(Profile *profile, const struct Partition *partition, int64_t now);

const Resources *profile_free_now(const Profile *profile);

/* The earliest time from `not_before` on at which the shape fits for its whole limit. The shape
 * must fit the partition's available capacity. */
int64_t profile_earliest_start(const Profile *profile, const Shape *shape, int64_t not_before);

/* Takes the resources from `start`, which is now or a result of profile_earliest_start. */
void profile_take(Profile *profile, const Shape *shape, int64_t start);

void profile_free(Profile *profile);
