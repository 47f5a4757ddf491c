#include "lib/engine/plan/node_search.h"

#include "lib/engine/plan/node_timeline.h"

NodeRoom node_room_of(const PlanNodes *plan, int64_t id, int64_t room)
{
    const NodeStatus *status = &plan->nodes.items[id];
    return (NodeRoom){room, plan->site->node_kinds.all.items[status->kind],
                      status->free.of[RESOURCE_GPUS], status->free.of[RESOURCE_CORES], id};
}

bool node_room_is_before(const NodeRoom *a, const NodeRoom *b)
{
    int by_kind = a->kind != b->kind ? node_kind_compare(a->kind, b->kind) : 0;
    if (by_kind != 0) {
        return by_kind < 0;
    }
    if (a->free_gpus != b->free_gpus) {
        return a->free_gpus < b->free_gpus;
    }
    return a->free_cores != b->free_cores ? a->free_cores < b->free_cores : a->id < b->id;
}

/* Choosing among rooms */

static void swap_rooms(NodeRoom *a, NodeRoom *b)
{
    NodeRoom kept = *a;
    *a = *b;
    *b = kept;
}

/* Moves the rooms that come before the middle one to its left, and adds them up. Returns where the
 * middle one is then. */
static size_t split_rooms(NodeRoom *rooms, size_t low, size_t high, int64_t *sum)
{
    swap_rooms(&rooms[low + (high - low) / 2], &rooms[high - 1]);
    size_t left = low;
    for (size_t i = low; i < high - 1; i++) {
        if (node_room_is_before(&rooms[i], &rooms[high - 1])) {
            *sum += rooms[i].room;
            swap_rooms(&rooms[i], &rooms[left++]);
        }
    }
    swap_rooms(&rooms[left], &rooms[high - 1]);
    return left;
}

/* Keeps the first rooms in the placement order that hold `count` units, by quickselect. The last of
 * them in that order goes to the end, and is cut to what is needed of it. */
static void keep_first(NodeRooms *rooms, int64_t count)
{
    size_t low = 0;
    size_t high = rooms->count;
    for (;;) {
        int64_t sum = 0;
        size_t middle = split_rooms(rooms->items, low, high, &sum);
        if (sum >= count) {
            high = middle;
        } else if (sum + rooms->items[middle].room < count) {
            count -= sum + rooms->items[middle].room;
            low = middle + 1;
        } else {
            rooms->items[middle].room = count - sum;
            rooms->count = middle + 1;
            return;
        }
    }
}

/* Searching the index */

typedef struct {
    PlanNodes *plan;
    const NodeQuery *query;
    uint64_t stamp;
    int64_t end;          /* of a job that starts now */
    int64_t found;        /* units, on the kind that is being searched */
    int64_t wanted;       /* of that kind */
    NodeRooms *rooms;     /* NULL if they are only counted */
    const NodeRoom *last; /* no node after this one is of use; or NULL */
} Search;

static const Resources *bound_for(const Search *search, const EntryBounds *bounds)
{
    bool is_later = bounds->stamp == search->stamp && search->query->time_limit > bounds->after;
    return is_later ? &bounds->most_later : &bounds->most;
}

static bool rules_out(const Search *search, const EntryBounds *bounds)
{
    return bounds->is_known &&
           !resources_fit(&search->query->units->least, bound_for(search, bounds));
}

/* The room of a node that has room by what is free now, which is in `*free`. Lowers that to what
 * stays free for the time limit, and raises `*last_fall` to when it falls to that. */
static int64_t room_over_time(const Search *search, const NodeKind *kind, int64_t id,
                              Resources *free, int64_t *last_fall)
{
    PlanNodes *plan = search->plan;
    const JobUnits *units = search->query->units;
    const NodeStatus *status = &plan->nodes.items[id];
    bool is_reserved = search->end > plan->reserved_from && search->end > status->reserved_from;
    if (is_reserved && status->is_reserved_whole) {
        *free = (Resources){0};
        *last_fall = amount_max(*last_fall, status->reserved_from);
        return 0;
    }
    if (!is_reserved && search->end <= plan->kinds.items[kind->number].booked_from &&
        !job_units_need_slots(units, kind)) {
        return job_units_room_in_size(units, free);
    }
    NodeFree least;
    const NodeTimeline *timeline =
        node_timeline_of(plan, plan_nodes_node(plan, id), search->query->view);
    Span span = {plan->now, search->end};
    *last_fall = amount_max(*last_fall, node_timeline_least(timeline, span, &least));
    *free = least.size;
    return job_units_room(units, kind, &least);
}

/* Returns whether the search of this kind goes on. */
static bool add_room(Search *search, const NodeKind *kind, const NodeEntry *entry, int64_t room)
{
    NodeRoom found = {room, kind, entry->keys[0], entry->keys[1], entry->node};
    if (search->last != NULL && node_room_is_before(search->last, &found)) {
        return false;
    }
    if (search->rooms != NULL) {
        ARRAY_PUSH(*search->rooms, found);
    }
    search->found += room;
    return search->found < search->wanted;
}

/* Returns whether the search of this kind goes on. If reservations or bookings take from the
 * block's nodes, the block remembers how little they leave. */
static bool search_block(Search *search, const NodeKind *kind, EntryBlock *block)
{
    const NodeQuery *query = search->query;
    Resources most_later = {0};
    int64_t last_fall = search->plan->now;
    for (size_t i = 0; search->end > search->plan->reserved_from && i < block->count; i++) {
        __builtin_prefetch(&search->plan->nodes.items[block->entries[i].node].reserved_from);
    }
    for (const NodeEntry *entry = block->entries; entry < block->entries + block->count; entry++) {
        Resources free = entry->amounts;
        if (resources_fit(&query->units->least, &free)) {
            int64_t room = room_over_time(search, kind, entry->node, &free, &last_fall);
            if (room > 0 && !node_list_has(&query->eligibility->excluded_nodes, entry->node) &&
                !add_room(search, kind, entry, room)) {
                return false;
            }
        }
        resources_raise_to(&most_later, &free);
    }
    if (memcmp(&most_later, &block->bounds.most, sizeof(most_later)) != 0) {
        block->bounds.stamp = search->stamp;
        block->bounds.after = last_fall - search->plan->now;
        block->bounds.most_later = most_later;
        search->plan->kinds.items[kind->number].has_loose_bounds = true;
    }
    return true;
}

/* The bounds of every block must be known. */
static void tighten_bounds(const Search *search, KindStatus *kind)
{
    EntryBounds sum = {.is_known = true, .stamp = search->stamp};
    ARRAY_FOREACH(const EntryBlock, block, kind->index) {
        const Resources *later = bound_for(search, &block->bounds);
        resources_raise_to(&sum.most, &block->bounds.most);
        resources_raise_to(&sum.most_later, later);
        if (later != &block->bounds.most) {
            sum.after = amount_max(sum.after, block->bounds.after);
        }
    }
    kind->bounds = sum;
    kind->has_loose_bounds = false;
}

/* Returns the units found, and stops when there are `wanted`. */
static int64_t search_kind(Search *search, const NodeKind *kind, int64_t wanted)
{
    KindStatus *status = &search->plan->kinds.items[kind->number];
    if (status->index.count == 0 || rules_out(search, &status->bounds)) {
        return 0;
    }
    search->found = 0;
    search->wanted = wanted;
    ARRAY_FOREACH(EntryBlock, block, status->index) {
        if (!block->bounds.is_known) {
            entry_block_find_most(block);
        }
        if (!rules_out(search, &block->bounds) && !search_block(search, kind, block)) {
            return search->found;
        }
    }
    if (status->has_loose_bounds) {
        tighten_bounds(search, status);
    }
    return search->found;
}

/* A job that names its nodes needs no index. */
static int64_t search_list(Search *search)
{
    const NodeList *nodes = &search->query->eligibility->nodes;
    int64_t found = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        int64_t id = nodes->items[i]->entity.id;
        const NodeStatus *status = &search->plan->nodes.items[id];
        Resources free = status->free;
        int64_t last_fall = 0;
        int64_t room = status->is_up && resources_fit(&search->query->units->least, &free)
                           ? room_over_time(search, nodes->items[i]->kind, id, &free, &last_fall)
                           : 0;
        if (room > 0 && search->rooms != NULL) {
            ARRAY_PUSH(*search->rooms, node_room_of(search->plan, id, room));
        }
        found += room;
    }
    return found;
}

static Search search_begin(PlanNodes *plan, const NodeQuery *query, NodeRooms *rooms)
{
    return (Search){plan, query, plan->first_stamp + query->view, plan->now + query->time_limit,
                    .rooms = rooms};
}

bool node_search_fits(PlanNodes *plan, const NodeQuery *query)
{
    Search search = search_begin(plan, query, NULL);
    const Eligibility *eligibility = query->eligibility;
    int64_t missing = query->units->count;
    if (eligibility->has_node_list) {
        return search_list(&search) >= missing;
    }
    KindSets sets = kind_filter_sets(&plan->kind_filter, &query->units->least);
    for (size_t word = 0; missing > 0 && word < eligibility->kind_bits.count; word++) {
        uint64_t bits = eligibility->kind_bits.items[word] & kind_sets_word(&sets, word);
        for (; missing > 0 && bits != 0; bits &= bits - 1) {
            size_t number = 64 * word + (size_t)__builtin_ctzll(bits);
            missing -= search_kind(&search, plan->site->node_kinds.all.items[number], missing);
        }
    }
    return missing <= 0;
}

/* Kinds that node_kind_compare cannot tell apart take turns in the placement order. So each of them
 * is searched, until its nodes come after all that would be taken so far. */
bool node_search_find(PlanNodes *plan, const NodeQuery *query, NodeRooms *rooms)
{
    Search search = search_begin(plan, query, rooms);
    const Eligibility *eligibility = query->eligibility;
    int64_t count = query->units->count;
    rooms->count = 0;
    if (eligibility->has_node_list) {
        return search_list(&search) >= count;
    }
    NodeRoom last;
    int64_t found = 0;
    for (size_t i = 0; i < eligibility->kinds.count; i++) {
        const NodeKind *kind = eligibility->kinds.items[i];
        if (search.last != NULL && node_kind_compare(search.last->kind, kind) < 0) {
            break;
        }
        found += search_kind(&search, kind, count);
        if (found > count || (found == count && search.last == NULL)) {
            keep_first(rooms, count);
            found = count;
            last = rooms->items[rooms->count - 1];
            search.last = &last;
        }
    }
    return found == count;
}

/* Placements */

static int compare_ids(const void *a, const void *b)
{
    return amount_compare(((const NodeRoom *)a)->id, ((const NodeRoom *)b)->id);
}

/* For a job that has a large part of all nodes, a pass over them is much quicker than qsort. */
static void sort_by_id(const PlanNodes *plan, NodeRooms *rooms)
{
    size_t sorted = 1;
    while (sorted < rooms->count && rooms->items[sorted - 1].id < rooms->items[sorted].id) {
        sorted++;
    }
    if (sorted >= rooms->count) {
        return;
    }
    if (rooms->count < 64 || rooms->count < plan->nodes.count / 64) {
        ARRAY_SORT(*rooms, compare_ids);
        return;
    }
    int64_t *by_id = memory_new(plan->nodes.count, sizeof(*by_id));
    ARRAY_FOREACH(const NodeRoom, room, *rooms) {
        by_id[room->id] = room->room;
    }
    rooms->count = 0;
    for (size_t id = 1; id < plan->nodes.count; id++) {
        if (by_id[id] > 0) {
            rooms->items[rooms->count++] = node_room_of(plan, (int64_t)id, by_id[id]);
        }
    }
    free(by_id);
}

static ResourceSet take_of_node(PlanNodes *plan, const NodeQuery *query, const NodeRoom *room,
                                int64_t start)
{
    NodeFree free;
    node_free_init(&free, room->kind);
    if (job_units_need_slots(query->units, room->kind)) {
        const NodeTimeline *timeline =
            node_timeline_of(plan, plan_nodes_node(plan, room->id), query->view);
        node_timeline_least(timeline, (Span){start, start + query->time_limit}, &free);
    }
    return job_units_take(query->units, room->room, room->kind, &free);
}

/* What the last node of some kind was given, which the next is likely to be given too. */
typedef struct {
    const NodeKind *kind;
    int64_t units;
    size_t set;
} LastTaken;

void node_rooms_place(PlanNodes *plan, const NodeQuery *query, NodeRooms *rooms, int64_t start,
                      Placement *placement)
{
    int64_t sum = 0;
    ARRAY_FOREACH(const NodeRoom, room, *rooms) {
        sum += room->room;
    }
    if (sum > query->units->count) {
        keep_first(rooms, query->units->count);
    }
    sort_by_id(plan, rooms);
    ARRAY_RESERVE(placement->nodes, rooms->count);
    LastTaken by_kind[32] = {0};
    ARRAY_FOREACH(const NodeRoom, room, *rooms) {
        LastTaken *last = &by_kind[room->kind->number % COUNT_OF(by_kind)];
        if (last->kind != room->kind || last->units != room->room ||
            job_units_need_slots(query->units, room->kind)) {
            size_t set = placement_add_set(placement, take_of_node(plan, query, room, start));
            *last = (LastTaken){room->kind, room->room, set};
        }
        Node *node = (Node *)plan_nodes_node(plan, room->id);
        ARRAY_PUSH(placement->nodes, ((PlacedNode){node, last->set}));
    }
}
