#include "lib/engine/plan/node_candidates.h"

typedef enum {
    AMONG_UP,
    AMONG_ELIGIBLE,
    AMONG_PARTITION,
} Among;

static bool is_among(Among among, const ResourceRequest *request, const Node *node)
{
    if (among == AMONG_PARTITION) {
        return !node->entity.removed;
    }
    return (among != AMONG_UP || node->state == NODE_UP) &&
           resource_request_allows_node(request, node);
}

/* Adds up to `wanted` nodes of the kind, by id. Returns how many. */
static int64_t add_of_kind(const PlanNodes *plan, const ResourceRequest *request, Among among,
                           const NodeKind *kind, int64_t wanted, NodeList *nodes)
{
    int64_t added = 0;
    ARRAY_FOREACH(const EntryBlock, block, plan->kinds.items[kind->number].members) {
        for (size_t i = 0; i < block->count; i++) {
            Node *node = (Node *)plan_nodes_node(plan, block->entries[i].node);
            if (added >= wanted || (among == AMONG_UP && node->state != NODE_UP)) {
                return added;
            }
            if (is_among(among, request, node)) {
                ARRAY_PUSH(*nodes, node);
                added++;
            }
        }
    }
    return added;
}

/* Kinds that node_kind_compare cannot tell apart take turns in the placement order, so each of them
 * gives all that the job could take. Nodes without room can only be overfilled, a unit each. */
static void add_of_kinds(const PlanNodes *plan, const ResourceRequest *request, Among among,
                         NodeList *nodes)
{
    const NodeKind *const *kinds = request->eligibility->kinds.items;
    size_t kind_count = request->eligibility->kinds.count;
    if (among == AMONG_PARTITION) {
        kinds = request->partition->kinds.items;
        kind_count = request->partition->kinds.count;
    }
    const JobUnits *units = &request->units;
    int64_t found = 0;
    for (size_t i = 0; i < kind_count; i++) {
        if (found >= units->count && node_kind_compare(kinds[i - 1], kinds[i]) < 0) {
            return;
        }
        int64_t room = job_units_room_when_idle(units, kinds[i]);
        int64_t wanted = room > 0 ? amount_divide_up((Wide)units->count, (Wide)room)
                                  : units->count - (int64_t)nodes->count;
        found =
            amount_add(found, room * add_of_kind(plan, request, among, kinds[i], wanted, nodes));
    }
}

NodeList node_candidates_when_idle(const PlanNodes *plan, const ResourceRequest *request)
{
    NodeList nodes = {0};
    const Eligibility *eligibility = request->eligibility;
    for (Among among = AMONG_UP; nodes.count == 0 && among <= AMONG_PARTITION; among++) {
        if (!eligibility->has_node_list || among == AMONG_PARTITION) {
            add_of_kinds(plan, request, among, &nodes);
            continue;
        }
        for (size_t i = 0; i < eligibility->nodes.count; i++) {
            if (is_among(among, request, eligibility->nodes.items[i])) {
                ARRAY_PUSH(nodes, eligibility->nodes.items[i]);
            }
        }
    }
    return nodes;
}

void node_candidates_add_free(PlanNodes *plan, const ResourceRequest *request, NodeList *nodes)
{
    NodeQuery query = {request->eligibility, &request->units, .time_limit = 1,
                       .view = plan_nodes_view_without_bookings(plan)};
    NodeRooms rooms = {0};
    node_search_find(plan, &query, &rooms);
    ARRAY_FOREACH(const NodeRoom, room, rooms) {
        ARRAY_PUSH(*nodes, (Node *)plan_nodes_node(plan, room->id));
    }
    ARRAY_FREE(rooms);
}
