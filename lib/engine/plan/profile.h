/* A partition's free resources from now on, as one plan uses them up.
 *
 * Free resources only ever drop when a reservation or a booking begins. So whether a job fits now
 * for its whole limit depends on just those instants, and the running jobs are walked only to
 * reserve. */
#pragma once

#include "lib/engine/model/job.h"
#include "lib/engine/plan/booked.h"
#include "lib/engine/queue/corners.h"

/* Zero it once; it keeps its memory from plan to plan. */
typedef struct {
    int64_t now;
    const TimelineStep *releases; /* of the running jobs within their limits */
    size_t release_count;
    Timeline planned; /* all other changes after now */
    Fit checkpoints;  /* what is free now, and as each reservation or booking begins */
    Fit fit;          /* the least that is free up to each checkpoint, were there no bookings */

    Booked booked;
    Fit booked_fit;      /* the same with them, for one audience */
    size_t booked_group; /* SIZE_MAX for none */
} Profile;

/* The partition must not change while the profile is in use. */
void profile_begin(Profile *profile, const Partition *partition, int64_t now);

const Resources *profile_free_now(const Profile *profile);

/* The bounds within which the membership's jobs can start now. They last until the next call. */
const Fit *profile_fit(Profile *profile, const ShareNode *membership);

/* The earliest time from `not_before` on at which the job fits for its whole limit. It must fit the
 * partition's available capacity. */
int64_t profile_earliest_start(Profile *profile, const Job *job, int64_t not_before);

/* Takes the job's resources from `start`, which is now or a result of profile_earliest_start. */
void profile_take(Profile *profile, const Job *job, int64_t start);

void profile_free(Profile *profile);
