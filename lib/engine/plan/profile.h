/* A partition's free resources from now on, as one plan uses them up.
 *
 * Free resources only ever drop when a reservation or a booking begins. So whether a job fits now
 * for its whole limit depends on just those instants, and the running jobs are walked only to
 * reserve. */
#pragma once

#include "lib/engine/queue/job_index.h"
#include "lib/engine/queue/timeline.h"

/* The jobs that may use the same bookings: those of one project that has some, apart from its
 * sub-projects that have their own. BookingGroup 0 is everybody else. */
typedef struct {
    const ShareNode *project;
    size_t parent;    /* the audience of the nearest project above, or 0 */
    bool is_in_force; /* one of its own bookings, or of those above, holds now */
    Timeline unused;  /* of its own bookings, from now on */
    Timeline wanted;  /* by its jobs, and not yet taken from that; in no order */
} BookingGroup;

/* Zero it once. It has no audiences if there are no bookings. */
typedef struct {
    ARRAY(BookingGroup) groups;
    ARRAY(size_t) by_project; /* its own audience or 0, by node id */
    Timeline all_unused;      /* the sum over the audiences */
    Timeline withheld;        /* scratch */
    Timeline absorbed;        /* likewise */
    bool any_is_in_force;
} Booked;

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

/* Whether a booking that the membership's jobs may use holds now. */
bool profile_has_booking_for(const Profile *profile, const ShareNode *membership);

void profile_free(Profile *profile);
