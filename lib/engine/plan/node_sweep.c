#include "lib/engine/plan/node_sweep.h"

#include "lib/common/heap.h"
#include "lib/engine/plan/node_timeline.h"
#include "lib/engine/queue/queue.h"

enum {
    PREFETCH_DISTANCE = 8 /* releases */
};

/* A node that the sweep with that number has met. */
typedef struct SweptNode {
    Resources free; /* by the releases so far */
    uint64_t sweep;
    uint32_t room;   /* its position in the rooms from 1, or 0 while it has had none */
    bool is_skipped; /* it is not eligible, its timeline is followed, or it waits */
    bool waits;      /* for the end of its last reservation */
} SweptNode;

/* A time at which a timeline is read again, or at which a reservation ends. */
typedef struct RoomChange {
    int64_t time;
    size_t room;
    const PlannedUse *reservation; /* or NULL */
} RoomChange;

typedef struct {
    NodeSweep *memory;
    PlanNodes *plan;
    const NodeQuery *query;
    NodeRooms *rooms;
    int64_t time;
    int64_t sum;             /* of the rooms */
    const EntryBlock *block; /* with `position`, the next release */
    const EntryBlock *end;
    size_t position;
} Sweep;

static bool is_earlier(const RoomChange *a, const RoomChange *b)
{
    return a->time < b->time;
}

static void read_timeline(Sweep *sweep, size_t position)
{
    const NodeQuery *query = sweep->query;
    NodeRoom *room = &sweep->rooms->items[position];
    const NodeTimeline *timeline =
        node_timeline_of(sweep->plan, plan_nodes_node(sweep->plan, room->id), query->view);
    RoomChange change = {.room = position};
    sweep->sum -= room->room;
    room->room = node_timeline_room(
        timeline, query->units, (Span){sweep->time, sweep->time + query->time_limit}, &change.time);
    sweep->sum += room->room;
    if (change.time != TIME_NEVER) {
        HEAP_PUSH(sweep->memory->changes, change, is_earlier);
    }
}

static void follow_timeline(Sweep *sweep, int64_t id)
{
    sweep->memory->nodes.items[id].is_skipped = true;
    ARRAY_PUSH(*sweep->rooms, node_room_of(sweep->plan, id, 0));
    read_timeline(sweep, sweep->rooms->count - 1);
}

static SweptNode *meet_node(Sweep *sweep, int64_t id)
{
    SweptNode *node = &sweep->memory->nodes.items[id];
    uint64_t number = sweep->memory->number;
    if (node->sweep != number) {
        const NodeStatus *status = &sweep->plan->nodes.items[id];
        bool is_eligible = status->is_up && sweep->plan->kinds.items[status->kind].sweep == number;
        *node = (SweptNode){status->free, number, .is_skipped = !is_eligible};
    }
    return node;
}

/* Whether the job would meet one of the node's reservations wherever it began before the last has
 * ended, and none of them leaves room for a unit. */
static bool must_wait(const Sweep *sweep, int64_t id)
{
    const NodeQuery *query = sweep->query;
    const NodeReservations *known = &sweep->plan->reservations.items[id];
    bool leaves_room = query->units->least.of[RESOURCE_CORES] <= known->cores_left &&
                       !job_units_are_exclusive(query->units);
    return !leaves_room && known->until != TIME_NEVER && query->time_limit > known->longest_gap &&
           sweep->time + query->time_limit > sweep->plan->nodes.items[id].reserved_from;
}

/* For a node whose free resources hold a unit, and may have grown. */
static void count_room(Sweep *sweep, int64_t id, SweptNode *node)
{
    const JobUnits *units = sweep->query->units;
    if (node->room == 0) {
        const PlanNodes *plan = sweep->plan;
        const NodeStatus *status = &plan->nodes.items[id];
        bool is_reserved =
            status->reserved_from != TIME_NEVER && sweep->time < plan->reservations.items[id].until;
        if (is_reserved && must_wait(sweep, id)) {
            node->is_skipped = true;
            node->waits = true;
            return;
        }
        NodeRoom room = node_room_of(plan, id, 0);
        if (is_reserved || plan->kinds.items[status->kind].first_hold != 0 ||
            job_units_need_slots(units, room.kind)) {
            follow_timeline(sweep, id);
            return;
        }
        ARRAY_PUSH(*sweep->rooms, room);
        node->room = (uint32_t)sweep->rooms->count;
    }
    int64_t *room = &sweep->rooms->items[node->room - 1].room;
    sweep->sum -= *room;
    *room = job_units_room_in_size(units, &node->free);
    sweep->sum += *room;
}

static void count_rooms_now(Sweep *sweep, const KindStatus *kind)
{
    const Resources *least = &sweep->query->units->least;
    ARRAY_FOREACH(const EntryBlock, block, kind->index) {
        if (block->bounds.is_known && !resources_fit(least, &block->bounds.most)) {
            continue;
        }
        for (const NodeEntry *at = block->entries; at < block->entries + block->count; at++) {
            SweptNode *node =
                resources_fit(least, &at->amounts) ? meet_node(sweep, at->node) : NULL;
            if (node != NULL && !node->is_skipped) {
                count_room(sweep, at->node, node);
            }
        }
    }
}

static void end_reservation(Sweep *sweep, const PlannedUse *use)
{
    const Hold *holds = &sweep->plan->holds.items[use->first_node_hold];
    for (const Hold *hold = holds; hold < holds + use->placement->nodes.count; hold++) {
        SweptNode *node = &sweep->memory->nodes.items[hold->node];
        if (node->sweep == sweep->memory->number && node->waits &&
            sweep->plan->reservations.items[hold->node].until == use->span.until) {
            node->is_skipped = false;
            node->waits = false;
            count_room(sweep, hold->node, node);
        }
    }
}

static void list_reservations(Sweep *sweep)
{
    ARRAY_FOREACH(const PlannedUse, use, sweep->plan->uses) {
        if (use->job != NULL && use->span.from > sweep->plan->now &&
            use->span.until > sweep->time) {
            RoomChange change = {use->span.until, .reservation = use};
            HEAP_PUSH(sweep->memory->changes, change, is_earlier);
        }
    }
}

static void begin_with_kinds(Sweep *sweep)
{
    PlanNodes *plan = sweep->plan;
    const Eligibility *eligibility = sweep->query->eligibility;
    for (size_t i = 0; i < eligibility->kinds.count; i++) {
        plan->kinds.items[eligibility->kinds.items[i]->number].sweep = sweep->memory->number;
    }
    list_reservations(sweep);
    for (size_t i = 0; i < eligibility->excluded_nodes.count; i++) {
        meet_node(sweep, eligibility->excluded_nodes.items[i]->entity.id)->is_skipped = true;
    }
    for (size_t i = 0; i < plan->irregular.count; i++) {
        if (!meet_node(sweep, plan->irregular.items[i])->is_skipped) {
            follow_timeline(sweep, plan->irregular.items[i]);
        }
    }
    for (size_t i = 0; i < eligibility->kinds.count; i++) {
        count_rooms_now(sweep, &plan->kinds.items[eligibility->kinds.items[i]->number]);
    }
    const NodeEntries *releases = node_use_releases(&plan->site->queues->node_use, plan->cluster);
    if (releases->count > 0) {
        sweep->block = releases->items;
        sweep->end = releases->items + releases->count;
    }
}

static void begin_with_list(Sweep *sweep)
{
    const NodeList *nodes = &sweep->query->eligibility->nodes;
    for (size_t i = 0; i < nodes->count; i++) {
        if (nodes->items[i]->state == NODE_UP) {
            follow_timeline(sweep, nodes->items[i]->entity.id);
        }
    }
}

/* Applies the releases up to `until`. A release that gives a node room moves the sweep's time on to
 * it, and then only those of the same time follow. */
static void apply_releases(Sweep *sweep, int64_t until)
{
    const Resources least = sweep->query->units->least;
    for (; sweep->block != sweep->end; sweep->block++, sweep->position = 0) {
        const EntryBlock *block = sweep->block;
        for (size_t i = sweep->position; i < block->count; i++) {
            const NodeEntry *release = &block->entries[i];
            if (release->keys[0] > until) {
                sweep->position = i;
                return;
            }
            if (i + PREFETCH_DISTANCE < block->count) {
                __builtin_prefetch(&sweep->memory->nodes.items[release[PREFETCH_DISTANCE].node]);
                __builtin_prefetch(&sweep->plan->nodes.items[release[PREFETCH_DISTANCE].node]);
            }
            SweptNode *node = meet_node(sweep, release->node);
            resources_add(&node->free, &release->amounts, 1);
            if (!node->is_skipped && resources_fit(&least, &node->free)) {
                sweep->time = amount_max(sweep->time, release->keys[0]);
                until = sweep->time;
                count_room(sweep, release->node, node);
            }
        }
    }
}

static int64_t next_change_time(const Sweep *sweep)
{
    return sweep->memory->changes.count > 0 ? sweep->memory->changes.items[0].time : TIME_NEVER;
}

/* Moves on to the next time at which a room may change, and applies all that happens then. */
static void advance(Sweep *sweep)
{
    int64_t before = sweep->time;
    int64_t change_time = next_change_time(sweep);
    apply_releases(sweep, change_time);
    sweep->time = sweep->time > before ? sweep->time : change_time;
    while (sweep->time != TIME_NEVER && next_change_time(sweep) <= sweep->time) {
        RoomChange change = sweep->memory->changes.items[0];
        HEAP_POP(sweep->memory->changes, is_earlier);
        if (change.reservation != NULL) {
            end_reservation(sweep, change.reservation);
        } else {
            read_timeline(sweep, change.room);
        }
    }
}

int64_t node_sweep_earliest(NodeSweep *memory, PlanNodes *plan, const NodeQuery *query,
                            int64_t not_before, NodeRooms *rooms)
{
    while (memory->nodes.count < plan->nodes.count) {
        ARRAY_PUSH(memory->nodes, (SweptNode){0});
    }
    memory->number++;
    memory->changes.count = 0;
    rooms->count = 0;
    Sweep sweep = {memory, plan, query, rooms, .time = not_before};
    if (query->eligibility->has_node_list) {
        begin_with_list(&sweep);
    } else {
        begin_with_kinds(&sweep);
    }
    apply_releases(&sweep, not_before);
    while (sweep.sum < query->units->count && sweep.time != TIME_NEVER) {
        advance(&sweep);
    }
    size_t kept = 0;
    ARRAY_FOREACH(const NodeRoom, room, *rooms) {
        rooms->items[kept] = *room;
        kept += room->room > 0;
    }
    rooms->count = kept;
    return sweep.time;
}

void node_sweep_free(NodeSweep *sweep)
{
    ARRAY_FREE(sweep->nodes);
    ARRAY_FREE(sweep->changes);
}
