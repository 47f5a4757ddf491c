/* A booking: resources of a partition that an operator takes out for downtime, or sets aside for a
 * project. It changes plans only; plan/booked.h says how. */
#pragma once

#include "lib/common/calendar.h"
#include "lib/common/memory.h"
#include "lib/engine/model/resources.h"

struct Engine;
struct ShareNode;
struct Partition;

enum {
    BOOKINGS_MAX = 200 /* of one partition, that have not ended */
};

typedef struct {
    int64_t id; /* from 1, over all partitions */
    struct Partition *partition;
    const struct ShareNode *project; /* NULL for downtime */
    Span span;
    bool is_whole; /* it has the partition's capacity, whatever that is at the time */
    Resources size;
    char *author; /* these two are owned by a partition's booking */
    char *reason;
} Booking;

/* In order of id. It may hold some that have ended. */
typedef ARRAY(Booking) Bookings;

Resources booking_size(const Booking *booking);

/* Of the bookings within the span that the node's jobs cannot use, the one that takes the most of
 * `lacking` in its last second; or NULL. */
const Booking *booking_in_the_way(const struct Partition *partition, const struct ShareNode *node,
                                  Span span, Resource lacking);

/* The available capacity, less the bookings that hold now and that the node's jobs cannot use. */
Resources booking_resources_left(const struct Partition *partition, const struct ShareNode *node,
                                 int64_t now);

/* Refuses to remove a project for which, or beneath which, something is booked. */
bool booking_check_none_for(const struct Engine *engine, const struct ShareNode *project,
                            Error *error);

/* Adds a copy, with the next id. Returns that, or 0 and changes nothing. */
int64_t booking_add(struct Engine *engine, Booking booking, Error *error);

/* Adds a copy unchecked. For loading. */
void booking_restore(Booking booking);

/* For one that has not ended. */
bool booking_remove(struct Engine *engine, int64_t id, Error *error);

void bookings_free(Bookings *bookings);
