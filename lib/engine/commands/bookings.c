/* The commands on bookings, which partitions.h declares. */
#include <inttypes.h>

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/partitions.h"
#include "lib/engine/plan/placing.h"

static bool check_span(Span span, int64_t now, Error *error)
{
    if (span.from < 0 || span.until > TIME_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "a time is out of range; give epoch seconds");
    }
    return span.until > amount_max(span.from, now) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "the booking must end after %s",
                units_format_time(amount_max(span.from, now)).text);
}

static bool has_amounts(const Booking *booking)
{
    return memcmp(&booking->size, &(Resources){0}, sizeof(Resources)) != 0;
}

static bool check_size(const Booking *booking, const Requirements *wanted, Error *error)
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
    return booking->is_whole || has_amounts(booking) || wanted->resources.count > 0 ||
           text_is_given(wanted->nodes) ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "the booking has no resources; give some, or none for the whole partition");
}

/* Checks that the bookings for projects, including this one, are within the capacity at `time`. */
static bool check_sum_at(const Booking *booking, int64_t time, Error *error)
{
    const Bookings *others = &booking->partition->bookings;
    Resources sum = booking_size(booking);
    ARRAY_FOREACH(const Booking, other, *others) {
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

/* Refuses a copy of a downtime. If the operator later removed one of the two, the other would
 * stay. */
static bool check_differs(const Booking *booking, const Booking *other, Error *error)
{
    bool is_alike = (booking->is_whole && other->is_whole) ||
                    (booking->takes_whole_nodes && other->takes_whole_nodes &&
                     placement_equal(booking->placement, other->placement));
    bool is_same = booking->project == NULL && other->project == NULL && is_alike &&
                   booking->span.from == other->span.from &&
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
        if (booking->project != NULL && !partition_has_nodes(booking->partition) &&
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

/* Nodes and named resources */

static bool check_named(const Partition *partition, const ResourceList *wanted, Error *error)
{
    ResourceList capacity = partition_named_capacity(partition, false);
    resource_list_add_all(&capacity, pooled_capacity(&partition->cluster->pooled), 1);
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < wanted->count; i++) {
        const NamedAmount *item = &wanted->items[i];
        int64_t most = resource_list_total(&capacity, item->name);
        is_valid = item->amount <= most ||
                   FAIL(error, ERROR_INVALID_ARGUMENT,
                        "%" PRId64 " of '%s' cannot be booked: the partition has %" PRId64,
                        item->amount, item->name, most);
    }
    resource_list_free(&capacity);
    return is_valid;
}

/* Fills `nodes`, which the caller frees even on failure. */
static bool check_constraints(const Partition *partition, const Requirements *wanted,
                              NodeList *nodes, Error *error)
{
    bool has_features = text_is_given(wanted->features);
    if (!partition_has_nodes(partition) && (has_features || text_is_given(wanted->nodes))) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "partition '%s' is a pool, which has no nodes or features; book amounts",
                    partition->entity.name);
    }
    if ((has_features && !features_check(wanted->features, true, error)) ||
        (text_is_given(wanted->nodes) &&
         !node_list_parse(&partition->cluster->nodes, wanted->nodes, true, nodes, error))) {
        return false;
    }
    for (size_t i = 0; i < nodes->count; i++) {
        if (!node_kind_is_in(nodes->items[i]->kind, partition)) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "node '%s' is not in partition '%s'; book it in a partition that has it",
                        nodes->items[i]->entity.name, partition->entity.name);
        }
    }
    return true;
}

static bool are_rivals(const Booking *booking, const Booking *other, int64_t now)
{
    return other->project != NULL && other->span.from < booking->span.until &&
           other->span.until > amount_max(booking->span.from, now);
}

/* One of the sorted nodes of which the booking takes something; or NULL. */
static const Node *find_booked(const Booking *booking, const NodeList *nodes)
{
    for (size_t i = 0; booking->is_whole && i < nodes->count; i++) {
        if (node_kind_is_in(nodes->items[i]->kind, booking->partition)) {
            return nodes->items[i];
        }
    }
    for (size_t i = 0; booking->placement != NULL && i < booking->placement->nodes.count; i++) {
        const Node *node = booking->placement->nodes.items[i].node;
        if (node_list_has(nodes, node->entity.id)) {
            return node;
        }
    }
    return NULL;
}

/* A project may have whole nodes only if no project has a part of them at the same time. */
static bool check_nodes_unbooked(const Site *site, const Booking *booking, const NodeList *nodes,
                                 Error *error)
{
    REGISTRY_FOREACH(const Partition, at, &site->partitions) {
        ARRAY_FOREACH(const Booking, other, at->bookings) {
            const Node *node =
                are_rivals(booking, other, site->now) ? find_booked(other, nodes) : NULL;
            if (node != NULL) {
                return FAIL(error, ERROR_FAILED_PRECONDITION,
                            "booking %" PRId64 " has node '%s' at the same time; book other nodes, "
                            "or at another time",
                            other->id, node->entity.name);
            }
        }
    }
    return true;
}

static bool names_local(const Partition *partition, const Requirements *wanted)
{
    ARRAY_FOREACH(const NamedAmount, item, wanted->resources) {
        if (!resource_list_has_related(pooled_capacity(&partition->cluster->pooled), item->name)) {
            return true;
        }
    }
    return false;
}

/* Nodes that are named are booked even if they are not up, so placing_for_booking is not asked. */
static bool take_named_nodes(const Site *site, Booking *booking, const NodeList *nodes,
                             Error *error)
{
    booking->takes_whole_nodes = true;
    if (booking->placement == NULL) {
        booking->placement = memory_new(1, sizeof(Placement));
    }
    for (size_t i = 0; i < nodes->count; i++) {
        const ResourceSet *whole = &nodes->items[i]->kind->spec.capacity;
        ResourceSet set = {whole->size, resource_list_copy(&whole->named)};
        PlacedNode placed = {nodes->items[i], placement_add_set(booking->placement, set)};
        ARRAY_PUSH(booking->placement->nodes, placed);
    }
    return booking->project == NULL || check_nodes_unbooked(site, booking, nodes, error);
}

/* Gives the booking a placement if it needs one. The caller frees that even on failure. */
static bool place(const Site *site, Booking *booking, const Requirements *wanted, Error *error)
{
    NodeList nodes = {0};
    bool is_valid = check_named(booking->partition, &wanted->resources, error) &&
                    check_constraints(booking->partition, wanted, &nodes, error);
    if (is_valid && nodes.count > 0 && !has_amounts(booking) &&
        !names_local(booking->partition, wanted)) {
        Requirements of_cluster = {.resources = wanted->resources};
        is_valid = (of_cluster.resources.count == 0 ||
                    placing_for_booking(site, booking, &of_cluster, error)) &&
                   take_named_nodes(site, booking, &nodes, error);
    } else if (is_valid) {
        is_valid = placing_for_booking(site, booking, wanted, error);
    }
    ARRAY_FREE(nodes);
    return is_valid;
}

static NodeList nodes_of_partition(const Site *site, const Partition *partition)
{
    NodeList nodes = {0};
    REGISTRY_FOREACH(Node, node, &site->nodes) {
        if (node_kind_is_in(node->kind, partition)) {
            ARRAY_PUSH(nodes, node);
        }
    }
    return nodes;
}

/* For a project's booking of a whole partition. check_others has seen to a pool's common resources.
 */
static bool check_whole(const Site *site, const Booking *booking, Error *error)
{
    const Partition *partition = booking->partition;
    NodeList nodes = nodes_of_partition(site, partition);
    bool is_valid = check_nodes_unbooked(site, booking, &nodes, error);
    ARRAY_FREE(nodes);
    ARRAY_FOREACH(const Booking, other, partition->bookings) {
        if (is_valid && are_rivals(booking, other, site->now)) {
            return FAIL(error, ERROR_FAILED_PRECONDITION,
                        "booking %" PRId64 " has a part of partition '%s' at the same time; book "
                        "less, or at another time",
                        other->id, partition->entity.name);
        }
    }
    return is_valid;
}

/* The commands */

static int64_t enter(Site *site, Booking booking)
{
    Bookings *bookings = &booking.partition->bookings;
    for (size_t i = bookings->count; i > 0; i--) {
        if (bookings->items[i - 1].span.until <= site->now) {
            bookings_remove(bookings, i - 1);
        }
    }
    booking.id = ++site->last_booking_id;
    bookings_add(bookings, booking);
    bookings_add(&site->changes.added_bookings, booking);
    return booking.id;
}

int64_t booking_add_with(Engine *engine, Booking booking, const Requirements *requirements,
                         Error *error)
{
    Site *site = &engine->site;
    const Requirements *wanted = requirements_or_none(requirements);
    booking.placement = NULL;
    booking.takes_whole_nodes = false;
    bool is_valid =
        check_span(booking.span, site->now, error) && check_size(&booking, wanted, error) &&
        (booking.is_whole || place(site, &booking, wanted, error)) &&
        check_others(&booking, site->now, error) &&
        (!booking.is_whole || booking.project == NULL || check_whole(site, &booking, error));
    int64_t id = is_valid ? enter(site, booking) : 0;
    placement_free(booking.placement);
    return id;
}

int64_t booking_add(Engine *engine, Booking booking, Error *error)
{
    return booking_add_with(engine, booking, NULL, error);
}

bool booking_remove(Engine *engine, int64_t id, Error *error)
{
    REGISTRY_FOREACH(Partition, at, &engine->site.partitions) {
        for (size_t i = 0; i < at->bookings.count; i++) {
            if (at->bookings.items[i].id == id &&
                at->bookings.items[i].span.until > engine->site.now) {
                bookings_remove(&at->bookings, i);
                ARRAY_PUSH(engine->site.changes.removed_bookings, id);
                return true;
            }
        }
    }
    return FAIL(error, ERROR_NOT_FOUND,
                "there is no booking %" PRId64 ", or it has ended; see the list of bookings", id);
}

/* Whether running jobs are in a booking's way */

static bool may_outlast(const Job *job, const Booking *booking, int64_t now)
{
    bool is_booked_for =
        booking->project && share_node_is_within(job->membership, booking->project);
    return !is_booked_for && job_assumed_end(job, now) > booking->span.from;
}

/* `taken` is what the booking takes of the node, or NULL for all of it. The node may be pooled. */
static bool is_node_at_risk(const Node *node, const ResourceSet *taken, const Booking *booking,
                            int64_t now)
{
    if (node->kind == NULL || node->runs.count == 0) {
        return false;
    }
    ResourceSet held = {0};
    ARRAY_FOREACH(const NodeRun, run, node->runs) {
        if (may_outlast(run->job, booking, now)) {
            resources_add(&held.size, &run->size, 1);
            resource_list_add_all(&held.named, run->named, 1);
        }
    }
    bool is_at_risk = held.size.of[RESOURCE_NODES] > 0 || held.named.count > 0;
    if (is_at_risk && taken != NULL) {
        Resources left = node->kind->idle;
        resources_add(&left, &held.size, -1);
        left.of[RESOURCE_NODES] = 1;
        is_at_risk = !resources_fit(&taken->size, &left);
        ARRAY_FOREACH(const NamedAmount, item, node->kind->spec.capacity.named) {
            int64_t free = item->amount - resource_list_get(&held.named, item->name);
            is_at_risk =
                is_at_risk || resource_list_get(&taken->named, item->name) > amount_max(free, 0);
        }
    }
    resource_list_free(&held.named);
    return is_at_risk;
}

static bool is_placement_at_risk(const Booking *booking, int64_t now)
{
    const Placement *placement = booking->placement;
    ResourceSet pooled = {.named = placement->pooled};
    bool is_at_risk = is_node_at_risk(&booking->partition->pooled, &pooled, booking, now) ||
                      is_node_at_risk(&booking->partition->cluster->pooled, &pooled, booking, now);
    ARRAY_FOREACH(const PlacedNode, placed, placement->nodes) {
        const ResourceSet *taken =
            booking->takes_whole_nodes ? NULL : placement_set(placement, placed);
        is_at_risk = is_at_risk || is_node_at_risk(placed->node, taken, booking, now);
    }
    return is_at_risk;
}

static bool is_pool_at_risk(const Booking *booking, int64_t now)
{
    Resources needed = booking_size(booking);
    for (const Run *run = booking->partition->runs; run != NULL; run = run->next) {
        if (may_outlast(run->job, booking, now)) {
            resources_add(&needed, &run->job->shape.size, 1);
        }
    }
    Resources capacity = partition_configured(booking->partition);
    return !resources_fit(&needed, &capacity);
}

bool booking_is_at_risk(const Site *site, const Booking *booking)
{
    if (booking->placement != NULL && is_placement_at_risk(booking, site->now)) {
        return true;
    }
    if (!partition_has_nodes(booking->partition)) {
        return is_pool_at_risk(booking, site->now);
    }
    NodeList nodes =
        booking->is_whole ? nodes_of_partition(site, booking->partition) : (NodeList){0};
    bool is_at_risk = false;
    for (size_t i = 0; !is_at_risk && i < nodes.count; i++) {
        is_at_risk = is_node_at_risk(nodes.items[i], NULL, booking, site->now);
    }
    ARRAY_FREE(nodes);
    return is_at_risk;
}
