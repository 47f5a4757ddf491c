/* Measures how a schedule used its machine: how much of each resource and type the jobs held, and
 * how many GPUs were stranded.
 *
 * An idle GPU is stranded while some waiting job could use it, but every such job lacks cores or
 * memory on its node. "Could use it" means that the job may run on the node, and that enough GPUs
 * are idle there for one of its units. */
#pragma once

#include "client/simulator/trace.h"
#include "lib/common/calendar.h"

typedef struct {
    const char *name; /* such as "cores" or "gpu:a100"; borrowed from the machine */
    int64_t capacity;
    double held; /* the amount times the seconds */
} ResourceUse;

/* It has no pointers of its own, so a worker process can return it in shared memory. */
typedef struct {
    double seconds; /* of the span that was measured */
    bool has_gpu_nodes;
    double stranded_gpu_seconds;
    double stranded_fraction; /* of the time of all GPUs */
    size_t count;
    ResourceUse of[]; /* cores, memory, GPUs and the named ones; those that the machine counts */
} MachineUse;

/* Enough bytes for the trace's MachineUse. */
size_t machine_use_size(const Trace *trace);

/* Every job must have its start, and its placement. Returns NULL if the machine is a pool of only
 * cores. The caller frees the result. */
MachineUse *machine_use_of(const Trace *trace, Span span);

static inline double machine_use_fraction(const MachineUse *use, size_t position)
{
    return use->of[position].held / (double)use->of[position].capacity / use->seconds;
}
