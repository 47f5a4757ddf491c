/* A made-up machine of nodes, and the shapes of the jobs that it gets.
 *
 * The same arguments give the same machine and shapes. Nodes are numbered from 0. */
#pragma once

#include "lib/common/units.h"
#include "lib/engine/model/resources.h"

enum {
    MACHINE_NODES_MIN = 20, /* so that it has each model of node */
    GPU_WEIGHT = 8,         /* in a job's width, where a core is 1 */
    SHAPE_LIMIT_MAX = 2 * SECONDS_PER_DAY,
};

/* What a node has, as bits. */
typedef enum {
    TRAIT_INTEL = 1,
    TRAIT_AMD = 2,
    TRAIT_AVX512 = 4,
    TRAIT_V100 = 8,
    TRAIT_A100 = 16,
    TRAIT_H100 = 32,
} Trait;

/* Consecutive nodes that are alike. */
typedef struct {
    Resources capacity;
    unsigned traits;
    const char *features; /* with commas between them */
    const char *gpu_type; /* such as "gpu:a100", or NULL */
    int64_t weight;
    size_t first;
    size_t count;
} NodeRange;

typedef struct {
    Resources size;
    int64_t time_limit;
    const char *feature;  /* perhaps with alternatives; or NULL */
    const char *gpu_type; /* likewise */
    unsigned traits;      /* the same for the plain scan: a node needs one of these, unless 0 */
    bool is_exclusive;
} JobShape;

typedef struct {
    ARRAY(NodeRange) ranges;
    size_t node_count;
    Resources capacity;
} Machine;

/* There are seven models of node. If `kind_count` is not 0, their cores and memory are varied to
 * make that many kinds, or one for each node. */
Machine machine_make(size_t node_count, size_t kind_count);
void machine_free(Machine *machine);

ShortText machine_node_name(size_t node);
size_t machine_node_number(const char *name);
ShortText node_range_names(const NodeRange *range);

/* How many equal units it is placed in. */
static inline int64_t job_shape_units(const JobShape *shape)
{
    const int64_t *size = shape->size.of;
    if (size[RESOURCE_NODES] > 0) {
        return size[RESOURCE_NODES];
    }
    return size[RESOURCE_GPUS] > 0 ? size[RESOURCE_GPUS] : size[RESOURCE_CORES];
}

typedef ARRAY(JobShape) JobShapes;

/* No two are equal. `scale` multiplies their sizes. */
JobShapes job_shapes_make(const Machine *machine, size_t count, double scale);
