#include "lib/engine/plan/node_sweep.h"

#include "lib/common/heap.h"
#include "lib/engine/plan/node_timeline.h"
#include "lib/engine/queue/queue.h"

enum {
    PREFETCH_DISTANCE = 16, /* releases */
    /* Once this part of all nodes has been met one by one, it is quicker to meet all in order. */
    MET_PART_MAX = 16,
};

typedef enum {
    SWEPT_PLAIN,    /* its room follows from `free` */
    SWEPT_UNTRIED,  /* it has holds or slots, and `free` has not held a unit yet */
    SWEPT_WAITING,  /* it has no room until its last reservation ends */
    SWEPT_FOLLOWED, /* its room follows from its timeline */
    SWEPT_EXCLUDED,
} SweptState;

/* A node that the sweep with that number has met. */
typedef struct SweptNode {
    Resources free; /* by the releases so far */
    int64_t room;
    uint64_t sweep;
    SweptState state;
} SweptNode;

/* A time at which a node's timeline is read again, or at which a reservation ends. */
typedef struct RoomChange {
    int64_t time;
    int64_t node;
    const PlannedUse *reservation; /* or NULL */
} RoomChange;

/* A position in the releases. At their end, `block` is Sweep.end. */
typedef struct {
    const EntryBlock *block;
    size_t entry;
} ReleasePosition;

typedef struct {
    NodeSweep *memory;
    PlanNodes *plan;
    const NodeQuery *query;
    int64_t time;
    int64_t sum; /* of the rooms */
    bool has_met_all;
    ReleasePosition next;
    ReleasePosition prefetched;
    const EntryBlock *end;
} Sweep;

static bool is_earlier(const RoomChange *a, const RoomChange *b)
{
    return a->time < b->time;
}

static void set_room(Sweep *sweep, SweptNode *node, int64_t room)
{
    sweep->sum += room - node->room;
    node->room = room;
}

static void follow_timeline(Sweep *sweep, int64_t id)
{
    const NodeQuery *query = sweep->query;
    SweptNode *node = &sweep->memory->nodes.items[id];
    const NodeTimeline *timeline =
        node_timeline_of(sweep->plan, plan_nodes_node(sweep->plan, id), query->view);
    Span span = {sweep->time, sweep->time + query->time_limit};
    RoomChange change = {.node = id};
    node->state = SWEPT_FOLLOWED;
    set_room(sweep, node, node_timeline_room(timeline, query->units, span, &change.time));
    if (change.time != TIME_NEVER) {
        HEAP_PUSH(sweep->memory->changes, change, is_earlier);
    }
}

/* Whether the common resources do not tell the room of such a node. */
static bool needs_timeline(const Sweep *sweep, size_t kind)
{
    return sweep->plan->kinds.items[kind].first_hold != 0 ||
           job_units_need_slots(sweep->query->units, sweep->plan->site->node_kinds.all.items[kind]);
}

static void begin_node(Sweep *sweep, int64_t id)
{
    const NodeStatus *status = &sweep->plan->nodes.items[id];
    uint64_t number = sweep->memory->number;
    SweptState state = SWEPT_EXCLUDED;
    if (status->is_up && sweep->plan->kinds.items[status->kind].sweep == number) {
        bool is_plain = status->first_hold == 0 && !needs_timeline(sweep, status->kind);
        state = is_plain ? SWEPT_PLAIN : SWEPT_UNTRIED;
        ARRAY_PUSH(sweep->memory->met, (uint32_t)id);
    }
    sweep->memory->nodes.items[id] = (SweptNode){status->free, 0, number, state};
}

static inline SweptNode *meet_node(Sweep *sweep, int64_t id)
{
    SweptNode *node = &sweep->memory->nodes.items[id];
    if (node->sweep != sweep->memory->number) {
        begin_node(sweep, id);
    }
    return node;
}

/* This also puts the list of the nodes that were met in order of id. */
static void meet_all(Sweep *sweep)
{
    NodeSweep *memory = sweep->memory;
    sweep->has_met_all = true;
    memory->met.count = 0;
    for (size_t id = 1; id < memory->nodes.count; id++) {
        if (memory->nodes.items[id].sweep != memory->number) {
            begin_node(sweep, (int64_t)id);
        } else {
            ARRAY_PUSH(memory->met, (uint32_t)id);
        }
    }
}

static void meet_all_if_many(Sweep *sweep)
{
    const NodeSweep *memory = sweep->memory;
    if (!sweep->has_met_all && memory->met.count * MET_PART_MAX >= memory->nodes.count) {
        meet_all(sweep);
    }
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

/* For a plain or untried node whose free resources hold a unit, and may have grown. */
static void count_room(Sweep *sweep, int64_t id, SweptNode *node)
{
    if (node->state == SWEPT_UNTRIED) {
        const NodeStatus *status = &sweep->plan->nodes.items[id];
        bool is_reserved = status->reserved_from != TIME_NEVER &&
                           sweep->time < sweep->plan->reservations.items[id].until;
        if (is_reserved && must_wait(sweep, id)) {
            node->state = SWEPT_WAITING;
            return;
        }
        if (is_reserved || needs_timeline(sweep, status->kind)) {
            follow_timeline(sweep, id);
            return;
        }
        node->state = SWEPT_PLAIN;
    }
    set_room(sweep, node, job_units_room_in_size(sweep->query->units, &node->free));
}

static void count_rooms_now(Sweep *sweep, const KindStatus *kind)
{
    const Resources *least = &sweep->query->units->least;
    ARRAY_FOREACH(const EntryBlock, block, kind->index) {
        if (block->bounds.is_known && !resources_fit(least, &block->bounds.most)) {
            continue;
        }
        for (const NodeEntry *at = block->entries; at < block->entries + block->count; at++) {
            if (resources_fit(least, &at->amounts) &&
                meet_node(sweep, at->node)->state <= SWEPT_UNTRIED) {
                count_room(sweep, at->node, &sweep->memory->nodes.items[at->node]);
            }
        }
        meet_all_if_many(sweep);
    }
}

static void end_reservation(Sweep *sweep, const PlannedUse *use)
{
    const Hold *holds = &sweep->plan->holds.items[use->first_node_hold];
    for (const Hold *hold = holds; hold < holds + use->placement->nodes.count; hold++) {
        SweptNode *node = &sweep->memory->nodes.items[hold->node];
        if (node->sweep == sweep->memory->number && node->state == SWEPT_WAITING &&
            sweep->plan->reservations.items[hold->node].until == use->span.until) {
            node->state = SWEPT_UNTRIED;
            count_room(sweep, hold->node, node);
        }
    }
}

/* Returns the release at the position, and moves past it. */
static inline const NodeEntry *pass_release(ReleasePosition *position)
{
    const NodeEntry *release = &position->block->entries[position->entry++];
    if (position->entry == position->block->count) {
        *position = (ReleasePosition){position->block + 1, 0};
    }
    return release;
}

/* The releases come in no order of nodes, so a large sweep would else wait for memory at each. */
static inline void prefetch_release(Sweep *sweep)
{
    ReleasePosition *position = &sweep->prefetched;
    if (position->block == sweep->end) {
        return;
    }
    if (position->block + 1 != sweep->end) {
        __builtin_prefetch(&position->block[1].entries[position->entry]);
    }
    int64_t id = pass_release(position)->node;
    __builtin_prefetch(&sweep->memory->nodes.items[id]);
    __builtin_prefetch(&sweep->memory->nodes.items[id].state);
    if (!sweep->has_met_all) {
        __builtin_prefetch(&sweep->plan->nodes.items[id]);
        __builtin_prefetch(&sweep->plan->nodes.items[id].is_up);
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

/* Makes every node idle. Returns the sum of the rooms by the common resources. */
static int64_t make_all_idle(Sweep *sweep)
{
    const PlanNodes *plan = sweep->plan;
    int64_t sum = 0;
    meet_all(sweep);
    ARRAY_FOREACH(const uint32_t, id, sweep->memory->met) {
        SweptNode *node = &sweep->memory->nodes.items[*id];
        if (node->state != SWEPT_EXCLUDED) {
            node->free = plan->site->node_kinds.all.items[plan->nodes.items[*id].kind]->idle;
            sum += job_units_room_in_size(sweep->query->units, &node->free);
        }
    }
    return sum;
}

/* Moves the sweep on to a time before which the job cannot fit. It goes backwards from when all
 * running jobs have ended, and takes their resources again until too little is left. */
static void skip_from_end(Sweep *sweep, const EntryBlock *first)
{
    const JobUnits *units = sweep->query->units;
    int64_t sum = make_all_idle(sweep);
    sweep->next = (ReleasePosition){sweep->end, 0};
    while (sweep->next.block != first || sweep->next.entry > 0) {
        ReleasePosition before = sweep->next;
        before.block -= before.entry == 0;
        before.entry = (before.entry > 0 ? before.entry : before.block->count) - 1;
        const NodeEntry *release = &before.block->entries[before.entry];
        if (release->keys[0] <= sweep->time) {
            return;
        }
        sweep->next = before;
        SweptNode *node = &sweep->memory->nodes.items[release->node];
        if (node->state != SWEPT_EXCLUDED) {
            sum -= job_units_room_in_size(units, &node->free);
            resources_add(&node->free, &release->amounts, -1);
            sum += job_units_room_in_size(units, &node->free);
        }
        if (sum < units->count) {
            sweep->time = release->keys[0];
            return;
        }
    }
}

static void count_all_rooms(Sweep *sweep)
{
    ARRAY_FOREACH(const uint32_t, id, sweep->memory->met) {
        SweptNode *node = &sweep->memory->nodes.items[*id];
        if (node->state <= SWEPT_UNTRIED &&
            resources_fit(&sweep->query->units->least, &node->free)) {
            count_room(sweep, *id, node);
        }
    }
}

static void begin_with_kinds(Sweep *sweep, bool is_wide)
{
    PlanNodes *plan = sweep->plan;
    const Eligibility *eligibility = sweep->query->eligibility;
    for (size_t i = 0; i < eligibility->excluded_nodes.count; i++) {
        meet_node(sweep, eligibility->excluded_nodes.items[i]->entity.id)->state = SWEPT_EXCLUDED;
    }
    const NodeEntries *releases = node_use_releases(&plan->site->queues->node_use, plan->cluster);
    sweep->next.block = releases->items;
    sweep->end = releases->count > 0 ? releases->items + releases->count : releases->items;
    if (is_wide) {
        skip_from_end(sweep, releases->items);
    }
    list_reservations(sweep);
    for (size_t i = 0; i < plan->irregular.count; i++) {
        if (meet_node(sweep, plan->irregular.items[i])->state != SWEPT_EXCLUDED) {
            follow_timeline(sweep, plan->irregular.items[i]);
        }
    }
    if (is_wide) {
        count_all_rooms(sweep);
    }
    for (size_t i = 0; !is_wide && i < eligibility->kinds.count; i++) {
        count_rooms_now(sweep, &plan->kinds.items[eligibility->kinds.items[i]->number]);
    }
    sweep->prefetched = sweep->next;
    for (int i = 0; i < PREFETCH_DISTANCE; i++) {
        prefetch_release(sweep);
    }
}

static void begin_with_list(Sweep *sweep)
{
    const NodeList *nodes = &sweep->query->eligibility->nodes;
    for (size_t i = 0; i < nodes->count; i++) {
        int64_t id = nodes->items[i]->entity.id;
        if (meet_node(sweep, id)->state != SWEPT_EXCLUDED) {
            follow_timeline(sweep, id);
        }
    }
}

/* Applies the releases up to `until`. A release that gives a node room moves the sweep's time on to
 * it, and then only those of the same time follow. */
static void apply_releases(Sweep *sweep, int64_t until)
{
    const Resources least = sweep->query->units->least;
    while (sweep->next.block != sweep->end &&
           sweep->next.block->entries[sweep->next.entry].keys[0] <= until) {
        if (sweep->next.entry == 0) {
            meet_all_if_many(sweep);
        }
        prefetch_release(sweep);
        const NodeEntry *release = pass_release(&sweep->next);
        SweptNode *node = meet_node(sweep, release->node);
        resources_add(&node->free, &release->amounts, 1);
        if (node->state <= SWEPT_UNTRIED && resources_fit(&least, &node->free)) {
            sweep->time = amount_max(sweep->time, release->keys[0]);
            until = sweep->time;
            count_room(sweep, release->node, node);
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
            follow_timeline(sweep, change.node);
        }
    }
}

int64_t node_sweep_earliest(NodeSweep *memory, PlanNodes *plan, const NodeQuery *query,
                            int64_t idle_room, int64_t not_before, NodeRooms *rooms)
{
    while (memory->nodes.count < plan->nodes.count) {
        ARRAY_PUSH(memory->nodes, (SweptNode){0});
    }
    memory->number++;
    memory->changes.count = 0;
    memory->met.count = 0;
    for (size_t i = 0; i < query->eligibility->kinds.count; i++) {
        plan->kinds.items[query->eligibility->kinds.items[i]->number].sweep = memory->number;
    }
    Sweep sweep = {memory, plan, query, .time = not_before};
    if (query->eligibility->has_node_list) {
        begin_with_list(&sweep);
    } else {
        begin_with_kinds(&sweep, query->units->count > idle_room / 2);
    }
    apply_releases(&sweep, sweep.time);
    while (sweep.sum < query->units->count && sweep.time != TIME_NEVER) {
        advance(&sweep);
    }
    rooms->count = 0;
    ARRAY_FOREACH(const uint32_t, id, memory->met) {
        if (memory->nodes.items[*id].room > 0) {
            ARRAY_PUSH(*rooms, node_room_of(plan, *id, memory->nodes.items[*id].room));
        }
    }
    return sweep.time;
}

void node_sweep_free(NodeSweep *sweep)
{
    ARRAY_FREE(sweep->nodes);
    ARRAY_FREE(sweep->met);
    ARRAY_FREE(sweep->changes);
}
