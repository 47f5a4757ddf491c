#include "lib/engine/analysis/node_slots.h"

#include "lib/engine/analysis/trial.h"

enum {
    LENGTHS_MAX = 6 /* the time limits for which slots are looked for */
};

static bool slot_covers(const Slot *slot, const Slot *other)
{
    const Shape *shape = &slot->shape;
    bool has_same_type = slot->gpu_type == NULL || other->gpu_type == NULL
                             ? slot->gpu_type == other->gpu_type
                             : strcmp(slot->gpu_type, other->gpu_type) == 0;
    return (has_same_type || other->shape.size.of[RESOURCE_GPUS] == 0) &&
           slot->is_spread == other->is_spread && other->shape.time_limit <= shape->time_limit &&
           resources_fit(&other->shape.size, &shape->size);
}

void slots_add(Slots *slots, Slot slot)
{
    ARRAY_FOREACH(const Slot, at, *slots) {
        if (slot_covers(at, &slot)) {
            return;
        }
    }
    size_t kept = 0;
    ARRAY_FOREACH(const Slot, at, *slots) {
        if (!slot_covers(&slot, at)) {
            slots->items[kept++] = *at;
        }
    }
    slots->count = kept;
    ARRAY_PUSH(*slots, slot);
}

static void add_if_it_fits(const SlotSearch *search, Slots *slots, Slot slot)
{
    Resources *size = &slot.shape.size;
    *size = partition_counted(search->partition, *size);
    slot.gpu_type = size->of[RESOURCE_GPUS] > 0 ? slot.gpu_type : NULL;
    if (size->of[RESOURCE_CORES] <= 0) {
        return;
    }
    NamedAmount gpus = {(char *)slot.gpu_type, size->of[RESOURCE_GPUS]};
    Requirements wanted = {.resources = {.items = &gpus, .count = slot.gpu_type != NULL}};
    const Requirements *shared = requirements_share(search->site->requirements, &wanted);
    Demand demand = {resource_request_of(search->partition, size, shared), slot.shape.time_limit,
                     search->membership};
    if (demand.request == NULL || node_fit_now(search->fit, &demand)) {
        slots_add(slots, slot);
    }
}

/* Pools */

void node_slots_split_by_type(const SlotSearch *search, Slots *slots)
{
    const Node *pooled = &search->partition->pooled;
    Slots split = {0};
    ARRAY_FOREACH(const Slot, slot, *slots) {
        NodeFree free;
        node_fit_free_on(search->fit, pooled, search->membership, slot->shape.time_limit, &free);
        int64_t of_all_types = 0;
        for (size_t i = 0; i < pooled->kind->slots.count; i++) {
            bool is_gpu = resource_name_is_gpu(pooled->kind->slots.items[i].name);
            of_all_types += is_gpu ? amount_max(free.slots[i], 0) : 0;
        }
        Slot any = *slot;
        int64_t *gpus = &any.shape.size.of[RESOURCE_GPUS];
        *gpus = amount_min(*gpus, node_free_amount(&free, pooled->kind, GPU_NAME));
        if (pooled->kind->gpu_type == NULL) {
            *gpus = amount_min(*gpus, of_all_types);
            add_if_it_fits(search, &split, any);
        }
        for (const char *type = ""; (type = partition_next_gpu_type(search->partition, type));) {
            Slot typed = {any.shape, .gpu_type = type};
            typed.shape.size.of[RESOURCE_GPUS] =
                amount_min(*gpus, node_free_amount(&free, pooled->kind, type));
            add_if_it_fits(search, &split, typed);
        }
    }
    ARRAY_FREE(*slots);
    *slots = split;
}

/* Nodes */

/* What the nodes leave to the jobs of one length that ask for one type of GPU, or for none. */
typedef struct {
    const char *gpus;               /* a type, GPU_NAME for any type, or NULL */
    Resources best[RESOURCE_NODES]; /* of the node that has the most of that resource */
    int64_t node_count;
    int64_t units;  /* of a spread job: its GPUs, or else its cores */
    Resources unit; /* what each of those may take on every node */
} Leftover;

typedef ARRAY(Leftover) Leftovers;

static bool has_untyped_gpus(const Partition *partition)
{
    for (size_t i = 0; i < partition->kinds.count; i++) {
        const ResourceSet *capacity = &partition->kinds.items[i]->spec.capacity;
        if (capacity->size.of[RESOURCE_GPUS] > resource_list_total(&capacity->named, GPU_NAME)) {
            return true;
        }
    }
    return false;
}

static Leftovers leftovers_begin(const Partition *partition)
{
    Leftovers leftovers = {0};
    ARRAY_PUSH(leftovers, (Leftover){0});
    if (has_untyped_gpus(partition)) {
        ARRAY_PUSH(leftovers, (Leftover){.gpus = GPU_NAME});
    }
    for (const char *type = ""; (type = partition_next_gpu_type(partition, type));) {
        ARRAY_PUSH(leftovers, (Leftover){.gpus = type});
    }
    return leftovers;
}

/* Compares by `first`, and then by the resources in their order. */
static bool has_more(const Resources *a, const Resources *b, Resource first)
{
    Resource differing = a->of[first] != b->of[first] ? first : RESOURCE_CORES;
    while (differing < RESOURCE_MEMORY && a->of[differing] == b->of[differing]) {
        differing++;
    }
    return a->of[differing] > b->of[differing];
}

static void add_node(const SlotSearch *search, Leftover *left, const NodeKind *kind,
                     const NodeFree *free)
{
    Resources size = {{
        free->size.of[RESOURCE_CORES],
        left->gpus != NULL ? node_free_amount(free, kind, left->gpus) : 0,
        amount_min(amount_max(free->size.of[RESOURCE_MEMORY], 0), RESOURCE_MAX),
        1,
    }};
    resources_lower_to(&size, &search->ceiling);
    int64_t units = size.of[RESOURCE_CORES];
    units = left->gpus != NULL ? amount_min(units, size.of[RESOURCE_GPUS]) : units;
    if (units <= 0) {
        return;
    }
    for (Resource i = RESOURCE_CORES; i < RESOURCE_NODES; i++) {
        left->best[i] = has_more(&size, &left->best[i], i) ? size : left->best[i];
        int64_t each = i == RESOURCE_GPUS ? left->gpus != NULL : size.of[i] / units;
        left->unit.of[i] = left->node_count > 0 ? amount_min(left->unit.of[i], each) : each;
    }
    left->units += units;
    left->node_count++;
}

static Resources spread_size(const SlotSearch *search, const Leftover *left)
{
    int64_t units = left->units;
    for (Resource i = RESOURCE_CORES; i < RESOURCE_MEMORY; i++) {
        if (left->unit.of[i] > 0) {
            units = amount_min(units,
                               amount_min(search->ceiling.of[i], RESOURCE_MAX) / left->unit.of[i]);
        }
    }
    Resources size = {0};
    for (Resource i = RESOURCE_CORES; i < RESOURCE_NODES; i++) {
        size.of[i] = amount_min(amount_multiply(left->unit.of[i], units), RESOURCE_MAX);
    }
    resources_lower_to(&size, &search->ceiling);
    return size;
}

static void add_slots_of_length(const SlotSearch *search, int64_t length, Slots *slots)
{
    Leftovers leftovers = leftovers_begin(search->partition);
    REGISTRY_FOREACH(const Node, node, &search->site->nodes) {
        if (node->state == NODE_UP && node_kind_is_in(node->kind, search->partition)) {
            NodeFree free;
            node_fit_free_on(search->fit, node, search->membership, length, &free);
            ARRAY_FOREACH(Leftover, left, leftovers) {
                add_node(search, left, node->kind, &free);
            }
        }
    }
    ARRAY_FOREACH(const Leftover, left, leftovers) {
        const char *type = left->gpus != NULL && strchr(left->gpus, ':') ? left->gpus : NULL;
        if (left->node_count > 1) {
            add_if_it_fits(search, slots, (Slot){{spread_size(search, left), length}, type, true});
        }
        for (Resource i = RESOURCE_CORES; i < RESOURCE_NODES; i++) {
            add_if_it_fits(search, slots, (Slot){{left->best[i], length}, .gpu_type = type});
        }
    }
    ARRAY_FREE(leftovers);
}

/* The lengths at which something is taken away, shortest first, and last the longest allowed. */
static Times list_lengths(const SlotSearch *search, const Times *reserved)
{
    int64_t now = search->site->now;
    Times ends = {0};
    ARRAY_FOREACH(const int64_t, time, *reserved) {
        ARRAY_PUSH(ends, *time);
    }
    for (const Partition *at = search->partition->first_planned; at != NULL;
         at = at->next_planned) {
        ARRAY_FOREACH(const Booking, booking, at->bookings) {
            ARRAY_PUSH(ends, booking->span.from);
        }
    }
    ARRAY_SORT(ends, amount_compare_items);
    Times lengths = {0};
    int64_t last = 0;
    ARRAY_FOREACH(const int64_t, end, ends) {
        if (*end - now > last && *end - now < search->longest && lengths.count + 1 < LENGTHS_MAX) {
            last = *end - now;
            ARRAY_PUSH(lengths, last);
        }
    }
    ARRAY_PUSH(lengths, search->longest);
    ARRAY_FREE(ends);
    return lengths;
}

Slots node_slots_find(const SlotSearch *search, const Times *reserved)
{
    Slots slots = {0};
    Times lengths = list_lengths(search, reserved);
    ARRAY_FOREACH(const int64_t, length, lengths) {
        add_slots_of_length(search, *length, &slots);
    }
    ARRAY_FREE(lengths);
    return slots;
}
