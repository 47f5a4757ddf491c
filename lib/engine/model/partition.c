#include "lib/engine/model/partition.h"

#include <inttypes.h>

#include "lib/engine/model/share_node.h"

bool time_limit_check(int64_t seconds, Error *error)
{
    if (seconds < 0 || seconds > DURATION_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "a time limit of %" PRId64 " s is out of range; give up to 100 years", seconds);
    }
    return true;
}

Resources partition_configured(const Partition *partition)
{
    Resources bound = partition->spec.capacity;
    if (bound.of[RESOURCE_MEMORY] == 0) {
        bound.of[RESOURCE_MEMORY] = RESOURCE_BOUNDLESS;
    }
    if (bound.of[RESOURCE_NODES] == 0) {
        bound.of[RESOURCE_NODES] = RESOURCE_BOUNDLESS;
    }
    return bound;
}

Resources partition_available(const Partition *partition)
{
    Resources bound = partition_configured(partition);
    resources_add(&bound, &partition->spec.unavailable, -1);
    return bound;
}

Resources partition_counted(const Partition *partition, Resources bound)
{
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        bound.of[i] = partition->spec.capacity.of[i] > 0 ? amount_max(bound.of[i], 0) : 0;
    }
    return bound;
}

bool partition_is_overfull(const Partition *partition, Error *warning)
{
    const Resources *in_use = &partition->in_use;
    Resources bound = partition_available(partition);
    Resource lacking = resources_lacking(in_use, &bound);
    if (lacking == RESOURCE_COUNT) {
        return false;
    }
    error_set(warning, ERROR_NONE,
              "partition '%s' has %s in use but only %s available; nothing that needs more is "
              "offered until jobs end",
              partition->entity.name, resource_describe(lacking, in_use->of[lacking]).text,
              resource_describe(lacking, bound.of[lacking]).text);
    return true;
}

bool partition_has_part(const Partition *partition, const char *part)
{
    const char *whole = partition->entity.name;
    size_t length = strlen(part);
    for (const char *at = strstr(whole, part); at && length > 0; at = strstr(at + 1, part)) {
        if ((at == whole || at[-1] == '+') && (at[length] == '+' || at[length] == '\0')) {
            return true;
        }
    }
    return false;
}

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
    ARRAY_FOREACH(const Booking, booking, partition->bookings) {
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
    Resources bound = partition_available(partition);
    for (size_t i = 0; i < partition->bookings.count; i++) {
        if (is_foreign_within(&partition->bookings.items[i], node, (Span){now, now + 1})) {
            Resources size = booking_size(&partition->bookings.items[i]);
            resources_add(&bound, &size, -1);
        }
    }
    return bound;
}

void bookings_add(Bookings *bookings, Booking booking)
{
    booking.placement = placement_copy(booking.placement);
    booking.author = memory_copy_text(booking.author);
    booking.reason = memory_copy_text(booking.reason);
    ARRAY_PUSH(*bookings, booking);
}

void bookings_remove(Bookings *bookings, size_t position)
{
    placement_free(bookings->items[position].placement);
    free(bookings->items[position].author);
    free(bookings->items[position].reason);
    ARRAY_REMOVE(*bookings, position);
}

void bookings_free(Bookings *bookings)
{
    while (bookings->count > 0) {
        bookings_remove(bookings, bookings->count - 1);
    }
    ARRAY_FREE(*bookings);
}
