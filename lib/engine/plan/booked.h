/* What a partition's bookings withhold from each job, as one plan uses them up.
 *
 * A project's jobs use its bookings first, then those of the projects above it, and then what
 * everybody may use. So a booking withholds from the others only its unused part. Downtime is a
 * booking that no job can use. */
#pragma once

#include "lib/engine/model/share_node.h"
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

void booked_begin(Booked *booked, const Partition *partition, int64_t now);

/* `node` may be NULL. */
size_t booked_group_of(const Booked *booked, const ShareNode *node);

/* Notes that a job of the audience uses the resources. booked_use_wanted then takes all such
 * from the bookings in one pass. */
void booked_want(Booked *booked, size_t group, const Resources *size, Span span);
void booked_use_wanted(Booked *booked);

/* The changes, from now on, in what is withheld from the audience. They count as freed, so a
 * booking's start is negative. It lasts until the next call. */
const Timeline *booked_withheld(Booked *booked, size_t group);

void booked_free(Booked *booked);
