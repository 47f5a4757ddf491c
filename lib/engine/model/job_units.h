/* The equal units into which a job is cut to be placed on nodes.
 *
 *   the job asks for         its units
 *   N nodes                  N, and at most one on a node
 *   only cores and memory    one for each core
 *   GPUs or the like         one for each of those. With several such resources, as many units as
 *                            divide them all.
 *
 * On one node, k of n units take k/n of each total, rounded up. A node's room is the number of
 * units that fit in what is free on it. */
#pragma once

#include "lib/engine/model/node.h"

typedef struct {
    int64_t count;
    int64_t most_on_node;
    Resources total;           /* `nodes` is 0 */
    Resources least;           /* one unit. An exclusive job's has `nodes` 1: an idle node. */
    const ResourceList *named; /* the totals; borrowed, and never NULL */
} JobUnits;

/* What is free on a node. Each run takes 1 of `nodes`, so that is 1 only while the node is idle. An
 * amount is negative on a node that is overfull. */
typedef struct {
    Resources size;
    int64_t slots[RESOURCE_LIST_MAX + 1]; /* in the order of NodeKind.slots */
} NodeFree;

/* `named` has only the resources that are on nodes. */
JobUnits job_units_of_job(const Resources *size, const ResourceList *named, bool exclusive);

/* One unit of only named resources, for Partition.pooled or Cluster.pooled. */
JobUnits job_units_of_pooled(const ResourceList *named, int64_t gpus);

static inline bool job_units_are_exclusive(const JobUnits *units)
{
    return units->least.of[RESOURCE_NODES] > 0;
}

/* Whether the kind has some of each named resource that the units need. The functions of room below
 * assume that it has. */
bool job_units_match_kind(const JobUnits *units, const NodeKind *kind);

/* Whether the room on such a node depends on its slots, and not only on the common resources. */
static inline bool job_units_need_slots(const JobUnits *units, const NodeKind *kind)
{
    return kind->slots.count > 0 && (units->named->count > 0 || units->total.of[RESOURCE_GPUS] > 0);
}

/* job_units_room_in_size for a `free` that holds at least one unit. */
int64_t job_units_count_in_size(const JobUnits *units, const Resources *free);

/* The room by the common resources alone. */
static inline int64_t job_units_room_in_size(const JobUnits *units, const Resources *free)
{
    if (!resources_fit(&units->least, free)) {
        return 0;
    }
    return units->most_on_node == 1 ? 1 : job_units_count_in_size(units, free);
}

int64_t job_units_room(const JobUnits *units, const NodeKind *kind, const NodeFree *free);
int64_t job_units_room_when_idle(const JobUnits *units, const NodeKind *kind);

/* What `count` units take on such a node. Where several types will do, they take those that are
 * free, in the order of the names. What does not fit is taken all the same. The caller frees
 * `named`. */
ResourceSet job_units_take(const JobUnits *units, int64_t count, const NodeKind *kind,
                           const NodeFree *free);

/* Sets `free` to what an idle node has. */
void node_free_init(NodeFree *free, const NodeKind *kind);

void node_free_take(NodeFree *free, const NodeKind *kind, const Resources *size,
                    const ResourceList *named);

/* How much of the kind's slot these resources take. */
int64_t node_slot_taken(const NodeKind *kind, size_t slot, const Resources *size,
                        const ResourceList *named);
