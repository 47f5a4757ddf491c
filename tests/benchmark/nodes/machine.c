#include "tests/benchmark/nodes/machine.h"

#include <math.h>

enum {
    GIB = 1024,
    SMALLEST_NODE_CORES = 48,
    CORES_PER_GPU = 4,
    WIDEST_JOB_PART = 40, /* of the machine's nodes */
};

typedef struct {
    size_t twentieths; /* of the machine */
    int64_t cores;
    int64_t gpus;
    int64_t memory_gib;
    unsigned traits;
    const char *features;
    const char *gpu_type;
    int64_t weight;
} Model;

static const Model models[] = {
    {4, 64, 0, 256, TRAIT_INTEL, "intel", NULL, 0},
    {4, 96, 0, 384, TRAIT_INTEL | TRAIT_AVX512, "intel,avx512", NULL, 0},
    {8, 128, 0, 512, TRAIT_AMD, "amd", NULL, 0},
    {1, 128, 0, 2048, TRAIT_AMD | TRAIT_AVX512, "amd,avx512", NULL, 10},
    {1, SMALLEST_NODE_CORES, 4, 384, TRAIT_INTEL | TRAIT_V100, "intel", "gpu:v100", 20},
    {1, 64, 4, 512, TRAIT_AMD | TRAIT_A100, "amd", "gpu:a100", 20},
    {1, 128, 8, 1024, TRAIT_AMD | TRAIT_H100, "amd", "gpu:h100", 20},
};

static const Model *model_at(size_t twentieth)
{
    const Model *model = models;
    for (; twentieth >= model->twentieths; model++) {
        twentieth -= model->twentieths;
    }
    return model;
}

Machine machine_make(size_t node_count, size_t kind_count)
{
    Machine machine = {.node_count = node_count};
    size_t range_count = kind_count == 0 ? MACHINE_NODES_MIN : kind_count;
    range_count = range_count < node_count ? range_count : node_count;
    for (size_t i = 0; i < range_count; i++) {
        const Model *model = model_at(i * MACHINE_NODES_MIN / range_count);
        int64_t variant = kind_count == 0 ? 0 : (int64_t)i;
        NodeRange range = {
            .capacity.of = {[RESOURCE_CORES] = model->cores + 2 * (variant % 4),
                            [RESOURCE_GPUS] = model->gpus,
                            [RESOURCE_MEMORY] = model->memory_gib * GIB + 64 * variant},
            .traits = model->traits,
            .features = model->features,
            .gpu_type = model->gpu_type,
            .weight = model->weight,
            .first = i * node_count / range_count,
        };
        range.count = (i + 1) * node_count / range_count - range.first;
        resources_add(&machine.capacity, &range.capacity, (int64_t)range.count);
        ARRAY_PUSH(machine.ranges, range);
    }
    return machine;
}

void machine_free(Machine *machine)
{
    ARRAY_FREE(machine->ranges);
}

ShortText machine_node_name(size_t node)
{
    return units_format_name("n", (int64_t)node);
}

size_t machine_node_number(const char *name)
{
    return strtoull(name + 1, NULL, 10);
}

ShortText node_range_names(const NodeRange *range)
{
    return units_format("n[%zu-%zu]", range->first, range->first + range->count - 1);
}

/* Shapes */

typedef struct {
    const char *text;
    unsigned traits;
} Choice;

static const Choice gpu_types[] = {
    {NULL, 0},
    {"gpu:v100", TRAIT_V100},
    {"gpu:a100", TRAIT_A100},
    {"gpu:h100", TRAIT_H100},
    {"gpu:a100|h100", TRAIT_A100 | TRAIT_H100},
};

static const Choice features[] = {
    {"intel", TRAIT_INTEL},
    {"amd", TRAIT_AMD},
    {"avx512", TRAIT_AVX512},
    {"intel|avx512", TRAIT_INTEL | TRAIT_AVX512},
};

typedef enum {
    SORT_CORES,
    SORT_MEMORY,
    SORT_GPUS,
    SORT_FEATURE,
    SORT_EXCLUSIVE,
    SORT_NODES,
} Sort;

/* Shapes take these in turn. */
static const Sort sorts[] = {
    SORT_CORES,  SORT_MEMORY, SORT_GPUS,  SORT_CORES,   SORT_FEATURE, SORT_NODES, SORT_EXCLUSIVE,
    SORT_CORES,  SORT_MEMORY, SORT_GPUS,  SORT_CORES,   SORT_FEATURE, SORT_NODES, SORT_CORES,
    SORT_MEMORY, SORT_GPUS,   SORT_CORES, SORT_FEATURE, SORT_MEMORY,  SORT_CORES,
};

/* Whole quarters of an hour, from half an hour up. Short ones are the more common. */
static int64_t draw_time_limit(unsigned short *seed)
{
    int64_t quarter = SECONDS_PER_HOUR / 4;
    double ratio = (double)SHAPE_LIMIT_MAX / (double)(2 * quarter);
    return quarter * (int64_t)(2 * pow(ratio, erand48(seed)));
}

static void ask_for_gpus(JobShape *shape, int64_t node_count, unsigned short *seed)
{
    int64_t *size = shape->size.of;
    const Choice *type = &gpu_types[(size_t)nrand48(seed) % COUNT_OF(gpu_types)];
    shape->gpu_type = type->text;
    shape->traits = type->traits;
    size[RESOURCE_GPUS] = amount_min(1 + size[RESOURCE_CORES] / 16, 4 * node_count);
    size[RESOURCE_CORES] = size[RESOURCE_GPUS] * CORES_PER_GPU * (1 + nrand48(seed) % 3);
    size[RESOURCE_MEMORY] = size[RESOURCE_GPUS] * 32 * GIB;
}

static JobShape draw_shape(Sort sort, int64_t nodes_max, double scale, unsigned short *seed)
{
    double rank = erand48(seed);
    int64_t cores = (int64_t)ceil(scale * exp2(8 * pow(rank, 3)));
    cores = amount_min(cores, nodes_max * SMALLEST_NODE_CORES);
    int64_t node_count = (cores + SMALLEST_NODE_CORES - 1) / SMALLEST_NODE_CORES;
    JobShape shape = {.size.of[RESOURCE_CORES] = cores, .time_limit = draw_time_limit(seed)};
    int64_t *size = shape.size.of;
    size[RESOURCE_MEMORY] = cores * (1 + nrand48(seed) % 4) * GIB;
    const Choice *feature = &features[(size_t)nrand48(seed) % COUNT_OF(features)];
    switch (sort) {
    case SORT_CORES:
        size[RESOURCE_MEMORY] = 0;
        break;
    case SORT_MEMORY:
        size[RESOURCE_MEMORY] = cores * (6 + nrand48(seed) % 11) * GIB;
        break;
    case SORT_GPUS:
        ask_for_gpus(&shape, nodes_max, seed);
        break;
    case SORT_FEATURE:
        shape.feature = feature->text;
        shape.traits = feature->traits;
        break;
    case SORT_EXCLUSIVE:
        shape.is_exclusive = true;
        size[RESOURCE_NODES] = node_count;
        break;
    case SORT_NODES:
        size[RESOURCE_NODES] = amount_max(node_count, 2) * (1 + nrand48(seed) % 2);
        size[RESOURCE_CORES] = amount_max(cores / size[RESOURCE_NODES], 1) * size[RESOURCE_NODES];
        break;
    }
    return shape;
}

static bool is_among(const JobShape *shape, const JobShapes *shapes)
{
    ARRAY_FOREACH(const JobShape, other, *shapes) {
        if (memcmp(&other->size, &shape->size, sizeof(shape->size)) == 0 &&
            other->time_limit == shape->time_limit && other->traits == shape->traits &&
            other->is_exclusive == shape->is_exclusive) {
            return true;
        }
    }
    return false;
}

JobShapes job_shapes_make(const Machine *machine, size_t count, double scale)
{
    JobShapes shapes = {0};
    unsigned short seed[3] = {4, 5, 6};
    int64_t nodes_max = amount_max(1, (int64_t)machine->node_count / WIDEST_JOB_PART);
    /* A sort that has few shapes left gives its turn to the next. */
    for (size_t turn = 0; shapes.count < count; turn++) {
        JobShape shape = draw_shape(sorts[turn % COUNT_OF(sorts)], nodes_max, scale, seed);
        if (!is_among(&shape, &shapes)) {
            ARRAY_PUSH(shapes, shape);
        }
    }
    return shapes;
}
