/* The machine of a replay: a pool of counted resources, or a set of nodes.
 *
 * Set `nodes` or `pool`, and perhaps `pooled`, and call machine_prepare. The trace's reader then
 * asks machine_admit about each job, and each scheduler is set up from the same fields.
 *
 * One partition has the whole machine, and gets the jobs that name none. The nodes may be in other
 * partitions too. */
#pragma once

#include "client/simulator/node_table.h"

#define REPLAY_PARTITION "replay"

/* Empty when zeroed. It owns its fields. */
typedef struct {
    NodeTable nodes;     /* without rows, the machine is a pool */
    Resources pool;      /* the cores may be 0, and then the trace says how many they are */
    ResourceList pooled; /* the resources that belong to no node */

    /* machine_prepare sets these. The model is an engine that has the machine and no jobs. A trace
     * refers to its nodes and requests, which have the same ids in every scheduler. */
    Engine *model;
    const Partition *whole;
    ResourceSet capacity;
} ReplayMachine;

static inline bool machine_has_nodes(const ReplayMachine *machine)
{
    return machine != NULL && machine->nodes.rows.count > 0;
}

/* `name` is that of the partition that has the whole machine. It must last as long as that. */
bool machine_prepare(ReplayMachine *machine, const char *name, Error *error);
void replay_machine_free(ReplayMachine *machine);

/* Adds everything but the whole partition, which the engine must have already. */
bool machine_add_parts(const ReplayMachine *machine, Engine *engine, Error *error);

/* What a job asks of a machine. It refers to the machine's model. */
typedef struct {
    const Partition *partition;
    Resources size;
    const Requirements *requirements; /* or NULL */
    const ResourceRequest *request;   /* or NULL, in a pool */
    /* Its bill depends on the nodes that it gets. Until demand_bill_on is called, this is the mean
     * over those that it may use. */
    Width width;
} Demand;

/* Fails, with the reason, if the machine could never run the job. A pool ignores what it does not
 * count, and nodes without partitions ignore the job's. `partition` may be NULL or empty. */
bool machine_admit(const ReplayMachine *machine, const char *partition, Resources size,
                   const Requirements *wanted, Demand *demand, Error *error);

/* Sets the width to what the job is billed on that placement. */
void demand_bill_on(Demand *demand, const Placement *placement);

/* A copy of the placement, on the nodes of `site` that have the same ids. */
Placement *placement_copy_to(const Site *site, const Placement *placement);
