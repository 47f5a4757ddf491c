#include "lib/engine/model/booking.h"

#include <inttypes.h>

#include "lib/engine/commands/engine.h"

Resources booking_size(const Booking *booking)
{
    return booking->is_whole ? booking->partition->spec.capacity : booking->size;
}

static bool is_foreign_within(const Booking *booking, const ShareNode *node, Span span)
{
    return booking->span.from < span.until && booking->span.until > span.from &&
           (booking->project == NULL || !share_node_is_within(node, booking->project));
}

const Booking *booking_in_the_way(const Partition *partition, const ShareNode *node, Span span,
                                  Resource lacking)
{
    const Booking *found = NULL;
    int64_t most = -1;
    for (size_t i = 0; i < partition->bookings.count; i++) {
        const Booking *booking = &partition->bookings.items[i];
        int64_t taken = booking->span.until >= span.until ? booking_size(booking).of[lacking] : 0;
        if (is_foreign_within(booking, node, span) && taken > most) {
            found = booking;
            most = taken;
        }
    }
    return found;
}

Resources booking_resources_left(const Partition *partition, const ShareNode *node, int64_t now)
{
    Resources room = partition_available(partition);
    for (size_t i = 0; i < partition->bookings.count; i++) {
        if (is_foreign_within(&partition->bookings.items[i], node, (Span){now, now + 1})) {
            Resources size = booking_size(&partition->bookings.items[i]);
            resources_add(&room, &size, -1);
        }
    }
    return room;
}

bool booking_check_none_for(const Engine *engine, const ShareNode *project, Error *error)
{
    for (const Partition *at = partition_next(engine, NULL); at; at = partition_next(engine, at)) {
        for (size_t i = 0; i < at->bookings.count; i++) {
            const Booking *booking = &at->bookings.items[i];
            if (booking->span.until > engine->now &&
                share_node_is_within(booking->project, project)) {
                return FAIL(error, ERROR_FAILED_PRECONDITION,
                            "cannot remove project '%s': booking %" PRId64
                            " is for '%s'; remove that first",
                            project->entity.name, booking->id, booking->project->entity.name);
            }
        }
    }
    return true;
}

static bool check_span(Span span, int64_t now, Error *error)
{
    if (span.from < 0 || span.until > TIME_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "a time is out of range; give epoch seconds");
    }
    return span.until > amount_max(span.from, now) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "the booking must end after %s",
                units_format_time(amount_max(span.from, now)).text);
}

static bool check_size(const Booking *booking, Error *error)
{
    Resources size = booking_size(booking);
    const Resources *capacity = &booking->partition->spec.capacity;
    for (Resource i = RESOURCE_CORES; i < RESOURCE_COUNT; i++) {
        if (size.of[i] < 0 || size.of[i] > capacity->of[i]) {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "%s cannot be booked: the partition has %s",
                        resource_describe(i, size.of[i]).text,
                        resource_describe(i, capacity->of[i]).text);
        }
    }
    return memcmp(&size, &(Resources){0}, sizeof(size)) != 0 ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "the booking has no resources; give some, or none "
                "for the whole partition");
}

/* Whether projects' bookings, this one included, are within the capacity at that time. */
static bool check_sum_at(const Booking *booking, int64_t time, Error *error)
{
    const Bookings *others = &booking->partition->bookings;
    Resources sum = booking_size(booking);
    for (size_t i = 0; i < others->count; i++) {
        const Booking *other = &others->items[i];
        if (other->project == NULL || time < other->span.from || time >= other->span.until) {
            continue;
        }
        Resources size = booking_size(other);
        resources_add(&sum, &size, 1);
        Resource lacking = resources_lacking(&sum, &booking->partition->spec.capacity);
        if (lacking != RESOURCE_COUNT) {
            return FAIL(error, ERROR_FAILED_PRECONDITION,
                        "with booking %" PRId64 ", %s would be set aside at %s, which is more than "
                        "the partition has; book less, or at another time",
                        other->id, resource_describe(lacking, sum.of[lacking]).text,
                        units_format_time(time).text);
        }
    }
    return true;
}

/* A second downtime just like the first would outlast the removal of the one that was meant. */
static bool check_differs(const Booking *booking, const Booking *other, Error *error)
{
    bool is_same = booking->project == NULL && other->project == NULL && booking->is_whole &&
                   other->is_whole && booking->span.from == other->span.from &&
                   booking->span.until == other->span.until;
    return !is_same || FAIL(error, ERROR_ALREADY_EXISTS,
                            "that downtime is booked already, as booking %" PRId64, other->id);
}

/* Downtime may overlap anything. */
static bool check_others(const Booking *booking, int64_t now, Error *error)
{
    const Bookings *others = &booking->partition->bookings;
    int64_t first = amount_max(booking->span.from, now);
    size_t live_count = 0;
    for (size_t i = 0; i < others->count; i++) {
        if (!check_differs(booking, &others->items[i], error)) {
            return false;
        }
        int64_t time = amount_max(others->items[i].span.from, first);
        if (booking->project != NULL &&
            time < amount_min(booking->span.until, others->items[i].span.until) &&
            !check_sum_at(booking, time, error)) {
            return false;
        }
        live_count += others->items[i].span.until > now;
    }
    return live_count < BOOKINGS_MAX ||
           FAIL(error, ERROR_RESOURCE_EXHAUSTED,
                "a partition has at most %d bookings to come; remove some", BOOKINGS_MAX);
}

static void drop(Bookings *bookings, size_t position)
{
    free(bookings->items[position].author);
    free(bookings->items[position].reason);
    ARRAY_REMOVE(*bookings, position);
}

void booking_restore(Booking booking)
{
    booking.author = memory_copy_text(booking.author);
    booking.reason = memory_copy_text(booking.reason);
    ARRAY_PUSH(booking.partition->bookings, booking);
}

int64_t booking_add(Engine *engine, Booking booking, Error *error)
{
    if (!check_span(booking.span, engine->now, error) || !check_size(&booking, error) ||
        !check_others(&booking, engine->now, error)) {
        return 0;
    }
    Bookings *bookings = &booking.partition->bookings;
    for (size_t i = bookings->count; i > 0; i--) {
        if (bookings->items[i - 1].span.until <= engine->now) {
            drop(bookings, i - 1);
        }
    }
    booking.id = ++engine->last_booking_id;
    booking_restore(booking);
    ARRAY_PUSH(engine->changes.added_bookings, booking);
    return booking.id;
}

bool booking_remove(Engine *engine, int64_t id, Error *error)
{
    for (Partition *at = partition_next(engine, NULL); at; at = partition_next(engine, at)) {
        for (size_t i = 0; i < at->bookings.count; i++) {
            if (at->bookings.items[i].id == id && at->bookings.items[i].span.until > engine->now) {
                drop(&at->bookings, i);
                ARRAY_PUSH(engine->changes.removed_bookings, id);
                return true;
            }
        }
    }
    return FAIL(error, ERROR_NOT_FOUND,
                "there is no booking %" PRId64 ", or it has ended; see the list of bookings", id);
}

void bookings_free(Bookings *bookings)
{
    while (bookings->count > 0) {
        drop(bookings, bookings->count - 1);
    }
    ARRAY_FREE(*bookings);
}
