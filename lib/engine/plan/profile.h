/* A profile: a partition's free resources from now on, as one plan uses them up. Call
 * profile_begin. For each job, ask profile_fit or profile_earliest_start, and then call
 * profile_take.
 *
 * Free resources drop only when a reservation or a booking begins. So whether a job fits now for
 * its whole limit depends on just those instants. The running jobs are walked only to make a
 * reservation.
 *
 * A project's jobs use its own bookings first, then those of the projects above it, and then what
 * everybody may use. So a booking withholds only its unused part from other jobs. Downtime is a
 * booking that no job can use. */
#pragma once

#include "lib/engine/queue/job_index.h"
#include "lib/engine/queue/timeline.h"

/* The jobs that may use the same bookings. These are the jobs of one project that has bookings,
 * except those of its sub-projects that have their own. Group 0 is all other jobs. */
typedef struct {
    const ShareNode *project;
    size_t parent;    /* the group of the nearest project above, or 0 */
    bool is_in_force; /* a booking of this group, or of one above it, holds now */
    Timeline unused;  /* of its own bookings, from now on */
    Timeline wanted;  /* what its jobs use and is not yet taken from `unused`; in no order */
} BookingGroup;

/* The state of a partition's bookings within one plan. It has no groups if there are no
 * bookings. */
typedef struct {
    ARRAY(BookingGroup) groups;
    ARRAY(size_t) by_project; /* a project's own group or 0, by node id */
    Timeline all_unused;      /* the sum over the groups */
    Timeline withheld;        /* scratch */
    Timeline absorbed;        /* scratch */
    bool any_is_in_force;
} Booked;

/* Zero it once; it keeps its memory from plan to plan. */
typedef struct {
    int64_t now;
    const TimelineStep *releases; /* of the running jobs that are within their limits */
    size_t release_count;
    Timeline planned; /* all other changes after now */
    Fit checkpoints;  /* what is free now, and as each reservation or booking begins */
    Fit fit;          /* the least that is free up to each checkpoint, ignoring bookings */

    Booked booked;
    Fit booked_fit;      /* the same with bookings, for booked_group */
    size_t booked_group; /* SIZE_MAX for none */
} Profile;

/* The partition must not change while the profile is in use. */
void profile_begin(Profile *profile, const Partition *partition, int64_t now);

const Resources *profile_free_now(const Profile *profile);

/* The bounds within which the membership's jobs can start now. They last until the next call. */
const Fit *profile_fit(Profile *profile, const ShareNode *membership);

/* The earliest time from `not_before` on at which the job fits for its whole limit. The job must
 * fit the partition's available capacity. */
int64_t profile_earliest_start(Profile *profile, const Job *job, int64_t not_before);

/* Takes the job's resources from `start`, which is now or a result of profile_earliest_start. */
void profile_take(Profile *profile, const Job *job, int64_t start);

/* Whether a booking that the membership's jobs may use holds now. */
bool profile_has_booking_for(const Profile *profile, const ShareNode *membership);

void profile_free(Profile *profile);
