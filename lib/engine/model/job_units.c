#include "lib/engine/model/job_units.h"

static int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

/* The part of `total` that `count` units take. */
static int64_t part_of(const JobUnits *units, int64_t total, int64_t count)
{
    return count == units->count ? total
                                 : amount_divide_up((Wide)total * (Wide)count, (Wide)units->count);
}

/* The most units whose part of `total` fits in `free`. */
static int64_t count_within(const JobUnits *units, int64_t total, int64_t free)
{
    if (free >= total || total == 0) {
        return units->count;
    }
    int64_t product = 0;
    if (__builtin_mul_overflow(amount_max(free, 0), units->count, &product)) {
        return (int64_t)((Wide)free * (Wide)units->count / (Wide)total);
    }
    return product / total;
}

JobUnits job_units_of_job(const Resources *size, const ResourceList *named, bool exclusive)
{
    int64_t divisor = size->of[RESOURCE_GPUS];
    ARRAY_FOREACH(const NamedAmount, item, *named) {
        divisor = greatest_common_divisor(divisor, item->amount);
    }
    int64_t nodes = size->of[RESOURCE_NODES];
    int64_t count = divisor > 0 ? divisor : amount_max(size->of[RESOURCE_CORES], 1);
    JobUnits units = {nodes > 0 ? nodes : count, nodes > 0 ? 1 : count, *size, .named = named};
    units.total.of[RESOURCE_NODES] = 0;

    /* Each type is rounded up by itself, which may come to more GPUs than the total. */
    int64_t typed = 0;
    ARRAY_FOREACH(const NamedAmount, item, *named) {
        typed += resource_name_is_gpu(item->name) ? part_of(&units, item->amount, 1) : 0;
    }
    units.total.of[RESOURCE_GPUS] =
        amount_max(size->of[RESOURCE_GPUS], amount_multiply(typed, units.count));
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        units.least.of[i] = part_of(&units, units.total.of[i], 1);
    }
    units.least.of[RESOURCE_NODES] = exclusive;
    return units;
}

JobUnits job_units_of_pooled(const ResourceList *named, int64_t gpus)
{
    Resources size = {.of[RESOURCE_GPUS] = gpus};
    return (JobUnits){.count = 1, .most_on_node = 1, .total = size, .least = size, .named = named};
}

bool job_units_match_kind(const JobUnits *units, const NodeKind *kind)
{
    ARRAY_FOREACH(const NamedAmount, wanted, *units->named) {
        if (resource_list_total(&kind->spec.capacity.named, wanted->name) == 0) {
            return false;
        }
    }
    return true;
}

int64_t job_units_count_in_size(const JobUnits *units, const Resources *free)
{
    int64_t room = units->most_on_node;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        room = amount_min(room, count_within(units, units->total.of[i], free->of[i]));
    }
    return room;
}

static bool has_gpu_slots(const NodeKind *kind)
{
    return kind->gpu_type == NULL && resource_list_has_related(&kind->slots, GPU_NAME);
}

static int64_t free_in_slots(const NodeKind *kind, const NodeFree *free, const char *wanted)
{
    int64_t sum = 0;
    for (size_t i = 0; i < kind->slots.count; i++) {
        if (resource_name_matches(wanted, kind->slots.items[i].name)) {
            sum += amount_max(free->slots[i], 0);
        }
    }
    return sum;
}

int64_t job_units_room(const JobUnits *units, const NodeKind *kind, const NodeFree *free)
{
    int64_t room = job_units_room_in_size(units, &free->size);
    if (room == 0 || !job_units_need_slots(units, kind)) {
        return room;
    }
    ARRAY_FOREACH(const NamedAmount, wanted, *units->named) {
        if (kind->gpu_type == NULL || !resource_name_is_gpu(wanted->name)) {
            int64_t left = free_in_slots(kind, free, wanted->name);
            room = amount_min(room, count_within(units, wanted->amount, left));
        }
    }
    /* A job keeps the types that it gets. So over a span of time, the types' free amounts may add
     * up to less than the GPUs that are free at each instant. */
    if (has_gpu_slots(kind)) {
        int64_t left = free_in_slots(kind, free, GPU_NAME);
        room = amount_min(room, count_within(units, units->total.of[RESOURCE_GPUS], left));
    }
    return room;
}

void node_free_init(NodeFree *free, const NodeKind *kind)
{
    free->size = kind->idle;
    for (size_t i = 0; i < kind->slots.count; i++) {
        free->slots[i] = kind->slots.items[i].amount;
    }
}

int64_t job_units_room_when_idle(const JobUnits *units, const NodeKind *kind)
{
    NodeFree idle;
    node_free_init(&idle, kind);
    return job_units_room(units, kind, &idle);
}

/* Adds `amount` of what matches `wanted` to `taken`, which counts as no longer free. */
static void take_named(const NodeKind *kind, const NodeFree *free, const char *wanted,
                       int64_t amount, ResourceList *taken)
{
    const char *first_match = NULL;
    for (size_t i = 0; i < kind->slots.count; i++) {
        const char *name = kind->slots.items[i].name;
        if (resource_name_matches(wanted, name)) {
            int64_t left = amount_max(free->slots[i] - resource_list_get(taken, name), 0);
            resource_list_add(taken, name, amount_min(amount, left));
            amount -= amount_min(amount, left);
            first_match = first_match != NULL ? first_match : name;
        }
    }
    /* The GPUs that a job holds on a node are of the node's type, whatever it asked for. */
    if (kind->gpu_type != NULL && resource_name_is_gpu(wanted)) {
        first_match = kind->gpu_type;
    }
    if (amount > 0) {
        Sentence first_type = sentence_format("%.*s", (int)strcspn(wanted, "|"), wanted);
        resource_list_add(taken, first_match != NULL ? first_match : first_type.text, amount);
    }
}

ResourceSet job_units_take(const JobUnits *units, int64_t count, const NodeKind *kind,
                           const NodeFree *free)
{
    ResourceSet taken = {.size.of[RESOURCE_NODES] = 1};
    for (Resource i = RESOURCE_CORES; i < RESOURCE_NODES; i++) {
        taken.size.of[i] = part_of(units, units->total.of[i], count);
    }
    if (job_units_are_exclusive(units)) {
        for (Resource i = RESOURCE_CORES; i < RESOURCE_NODES; i++) {
            taken.size.of[i] = amount_max(taken.size.of[i], kind->spec.capacity.size.of[i]);
        }
        taken.named = resource_list_copy(&kind->spec.capacity.named);
        return taken;
    }
    ARRAY_FOREACH(const NamedAmount, wanted, *units->named) {
        take_named(kind, free, wanted->name, part_of(units, wanted->amount, count), &taken.named);
    }
    int64_t typed = resource_list_total(&taken.named, GPU_NAME);
    taken.size.of[RESOURCE_GPUS] = amount_max(taken.size.of[RESOURCE_GPUS], typed);
    if (taken.size.of[RESOURCE_GPUS] > typed) {
        take_named(kind, free, GPU_NAME, taken.size.of[RESOURCE_GPUS] - typed, &taken.named);
        /* GPUs without a type are only in the size. */
        resource_list_add(&taken.named, GPU_NAME, -resource_list_get(&taken.named, GPU_NAME));
    }
    return taken;
}

int64_t node_slot_taken(const NodeKind *kind, size_t slot, const Resources *size,
                        const ResourceList *named)
{
    const char *name = kind->slots.items[slot].name;
    if (strcmp(name, GPU_NAME) == 0) {
        return size->of[RESOURCE_GPUS] - resource_list_total(named, GPU_NAME);
    }
    return resource_list_get(named, name);
}

void node_free_take(NodeFree *free, const NodeKind *kind, const Resources *size,
                    const ResourceList *named)
{
    resources_add(&free->size, size, -1);
    for (size_t slot = 0; slot < kind->slots.count; slot++) {
        free->slots[slot] -= node_slot_taken(kind, slot, size, named);
    }
}
