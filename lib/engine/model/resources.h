/* The four common resources, as a vector, and the shape of a job: its size and time limit. A site's
 * own resources are in resource_list.h. */
#pragma once

#include "lib/common/amount.h"
#include "lib/common/error.h"
#include "lib/common/text.h"

typedef enum {
    RESOURCE_CORES,
    RESOURCE_GPUS,
    RESOURCE_MEMORY, /* MiB */
    RESOURCE_NODES,
    RESOURCE_COUNT,
} Resource;

/* The most of one resource in a job or a partition: small enough that sums over all running jobs
 * cannot overflow. */
#define RESOURCE_MAX INT64_C(1000000000000)

typedef struct {
    int64_t of[RESOURCE_COUNT];
} Resources;

const char *resource_name(Resource resource);

/* "4 GPUs" or "16G of memory". */
ShortText resource_describe(Resource resource, int64_t amount);

/* Applies the amounts that are given. Fails unless the result has a core, and no amount is negative
 * or above RESOURCE_MAX. */
bool resources_edit(Resources *resources, const OptionalAmount edit[RESOURCE_COUNT], Error *error);

static inline void resources_add(Resources *sum, const Resources *term, int64_t times)
{
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        sum->of[i] += times * term->of[i];
    }
}

static inline void resources_lower_to(Resources *resources, const Resources *ceiling)
{
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        resources->of[i] = amount_min(resources->of[i], ceiling->of[i]);
    }
}

static inline void resources_raise_to(Resources *resources, const Resources *floor)
{
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        resources->of[i] = amount_max(resources->of[i], floor->of[i]);
    }
}

/* The first resource of which `bound` has less than `size` needs, or RESOURCE_COUNT. The bound may
 * be negative when a partition is overfull. That stops no job that needs none of the resource. */
static inline Resource resources_lacking(const Resources *size, const Resources *bound)
{
    Resource resource = RESOURCE_CORES;
    while (resource < RESOURCE_COUNT && size->of[resource] <= amount_max(bound->of[resource], 0)) {
        resource++;
    }
    return resource;
}

static inline bool resources_fit(const Resources *size, const Resources *bound)
{
    /* This has no branches, because plans call it for one shape after another. */
    bool fits = true;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        fits &= size->of[i] <= amount_max(bound->of[i], 0);
    }
    return fits;
}

typedef struct {
    Resources size;
    int64_t time_limit;
} Shape;
