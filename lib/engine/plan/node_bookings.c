#include "lib/engine/plan/node_bookings.h"

#include "lib/engine/plan/node_timeline.h"

bool planned_use_competes(const PlannedUse *use, const ResourceRequest *request)
{
    const Partition *partition = use->job != NULL ? use->job->partition : use->booking->partition;
    const Eligibility *eligibility = request->eligibility;
    if (partition == request->partition && !partition_has_nodes(partition)) {
        return true;
    }
    if (use->placement == NULL) {
        for (size_t i = 0; i < eligibility->kinds.count; i++) {
            if (node_kind_is_in(eligibility->kinds.items[i], partition)) {
                return true;
            }
        }
        return false;
    }
    ARRAY_FOREACH(const NamedAmount, wanted, eligibility->of_cluster) {
        if (resource_list_total(&use->placement->pooled, wanted->name) > 0) {
            return true;
        }
    }
    ARRAY_FOREACH(const PlacedNode, placed, use->placement->nodes) {
        if (resource_request_allows_node(request, placed->node)) {
            return true;
        }
    }
    return false;
}

const Booking *node_bookings_first(const PlanNodes *plan, const ResourceRequest *request,
                                   int64_t time_limit, View view)
{
    const PlannedUse *first = NULL;
    for (size_t i = 0; i < plan->booking_count; i++) {
        const PlannedUse *use = &plan->uses.items[i];
        if (use->span.from < (first != NULL ? first->span.from : plan->now + time_limit) &&
            plan_nodes_is_withheld(plan, use, view) && planned_use_competes(use, request)) {
            first = use;
        }
    }
    return first != NULL ? first->booking : NULL;
}

static bool withholds_now(const PlanNodes *plan, const Hold *hold, View view)
{
    const PlannedUse *use = &plan->uses.items[hold->use];
    return use->span.from == plan->now && plan_nodes_is_withheld(plan, use, view);
}

static bool any_withholds_now(const PlanNodes *plan, uint32_t first_hold, View view)
{
    uint32_t at = first_hold;
    while (at != 0 && !withholds_now(plan, &plan->holds.items[at], view)) {
        at = plan->holds.items[at].next;
    }
    return at != 0;
}

/* Whether the hold withholds something now of a node that is up. Of several, only one says so. */
static bool marks_booked_node(const PlanNodes *plan, const Hold *hold, View view)
{
    return hold->node != 0 && plan->nodes.items[hold->node].is_up &&
           withholds_now(plan, hold, view) && !any_withholds_now(plan, hold->next, view);
}

static void count_booked_nodes(const PlanNodes *plan, BookedNodes *booked, View view)
{
    booked->any_is_partial = false;
    while (booked->counts.count < plan->kinds.count) {
        ARRAY_PUSH(booked->counts, 0);
    }
    for (size_t i = 1; i < plan->holds.count && plan->holds.items[i].use < plan->booking_count;
         i++) {
        const Hold *hold = &plan->holds.items[i];
        if (marks_booked_node(plan, hold, view)) {
            booked->counts.items[plan->nodes.items[hold->node].kind]++;
            booked->any_is_partial |= hold->set != HOLD_WHOLE;
        }
    }
    for (size_t i = 0; i < plan->kinds.count; i++) {
        if (any_withholds_now(plan, plan->kinds.items[i].first_hold, view)) {
            booked->counts.items[i] = plan->site->node_kinds.all.items[i]->up_count;
        }
    }
}

int64_t node_bookings_room_on(PlanNodes *plan, const JobUnits *units, const Node *node, View view)
{
    NodeFree left;
    node_left_by_bookings(plan, node, view, &left);
    return job_units_room(units, node->kind, &left);
}

int64_t node_bookings_room(PlanNodes *plan, BookedNodes *booked, const ResourceRequest *request,
                           View view)
{
    if (booked->counts.count == 0) {
        count_booked_nodes(plan, booked, view);
    }
    const Eligibility *eligibility = request->eligibility;
    const JobUnits *units = &request->units;
    int64_t room = 0;
    for (size_t i = 0; i < eligibility->nodes.count; i++) {
        const Node *node = eligibility->nodes.items[i];
        room += node->state == NODE_UP ? node_bookings_room_on(plan, units, node, view) : 0;
    }
    if (eligibility->has_node_list) {
        return room;
    }
    for (size_t i = 0; i < eligibility->kinds.count; i++) {
        const NodeKind *kind = eligibility->kinds.items[i];
        int64_t unbooked = kind->up_count - booked->counts.items[kind->number];
        room += unbooked * job_units_room_when_idle(units, kind);
    }
    for (size_t i = 0; i < eligibility->excluded_nodes.count; i++) {
        const Node *node = eligibility->excluded_nodes.items[i];
        const NodeStatus *status = &plan->nodes.items[node->entity.id];
        if (status->is_up && !any_withholds_now(plan, status->first_hold, view)) {
            room -= node_bookings_room_on(plan, units, node, view);
        }
    }
    for (size_t i = 1; booked->any_is_partial && room < units->count && i < plan->holds.count;
         i++) {
        const Hold *hold = &plan->holds.items[i];
        if (marks_booked_node(plan, hold, view) &&
            resource_request_allows_node(request, plan_nodes_node(plan, hold->node))) {
            room += node_bookings_room_on(plan, units, plan_nodes_node(plan, hold->node), view);
        }
    }
    return room;
}
