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

Resources partition_in_use(const Partition *partition)
{
    Resources in_use = partition->in_use;
    if (partition_has_nodes(partition)) {
        in_use.of[RESOURCE_NODES] = 0;
    }
    for (size_t i = 0; i < partition->kinds.count; i++) {
        in_use.of[RESOURCE_NODES] += partition->kinds.items[i]->busy_count;
    }
    return in_use;
}

ResourceList partition_named_capacity(const Partition *partition, bool only_up)
{
    ResourceList sum = resource_list_copy(pooled_capacity(&partition->pooled));
    for (size_t i = 0; i < partition->kinds.count; i++) {
        const NodeKind *kind = partition->kinds.items[i];
        resource_list_add_all(&sum, &kind->spec.capacity.named,
                              only_up ? kind->up_count : kind->node_count);
    }
    return sum;
}

static bool has_overfull_nodes(const Partition *partition, Error *warning)
{
    int64_t count = 0;
    for (size_t i = 0; i < partition->kinds.count; i++) {
        count += partition->kinds.items[i]->overfull_count;
    }
    if (count > 0) {
        error_set(warning, ERROR_NONE,
                  "partition '%s' has %" PRId64 " node%s whose jobs hold more than is there; "
                  "nothing that needs more is offered there until jobs end",
                  partition->entity.name, count, count == 1 ? "" : "s");
    }
    return count > 0;
}

static bool has_overfull_named(const Partition *pool, Error *warning)
{
    ARRAY_FOREACH(const NamedAmount, item, *pooled_capacity(&pool->pooled)) {
        int64_t in_use = resource_list_get(&pool->named_in_use, item->name);
        if (in_use > item->amount) {
            error_set(warning, ERROR_NONE,
                      "partition '%s' has %" PRId64 " of '%s' in use but only %" PRId64
                      " available; nothing that needs more is offered until jobs end",
                      pool->entity.name, in_use, item->name, item->amount);
            return true;
        }
    }
    return false;
}

bool partition_is_overfull(const Partition *partition, Error *warning)
{
    if (partition_has_nodes(partition)) {
        return has_overfull_nodes(partition, warning);
    }
    const Resources *in_use = &partition->in_use;
    Resources bound = partition_available(partition);
    Resource lacking = resources_lacking(in_use, &bound);
    if (lacking == RESOURCE_COUNT) {
        return has_overfull_named(partition, warning);
    }
    error_set(warning, ERROR_NONE,
              "partition '%s' has %s in use but only %s available; nothing that needs more is "
              "offered until jobs end",
              partition->entity.name, resource_describe(lacking, in_use->of[lacking]).text,
              resource_describe(lacking, bound.of[lacking]).text);
    return true;
}

bool partition_has_unused_weight(const Partition *partition, Error *warning)
{
    ResourceList own = partition_named_capacity(partition, false);
    const char *unknown = NULL;
    ARRAY_FOREACH(const NamedWeight, item, partition->spec.weights.named) {
        if (resource_list_total(&own, item->name) == 0 &&
            resource_list_total(pooled_capacity(&partition->cluster->pooled), item->name) == 0) {
            unknown = item->name;
        }
    }
    resource_list_free(&own);
    if (unknown != NULL) {
        error_set(warning, ERROR_NONE,
                  "partition '%s' has no '%s', so that weight bills nothing; check the name",
                  partition->entity.name, unknown);
    }
    return unknown != NULL;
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
    if (!booking->takes_whole_nodes) {
        return booking->is_whole ? booking->partition->spec.capacity : booking->size;
    }
    Resources size = {0};
    ARRAY_FOREACH(const PlacedNode, placed, booking->placement->nodes) {
        resources_add(&size, &placed->node->kind->spec.capacity.size,
                      !placed->node->entity.removed);
    }
    return size;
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
