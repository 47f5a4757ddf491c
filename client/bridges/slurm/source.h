/* Slurm as a Source for the bridge core. SlurmState holds the latest readings, for the core and for
 * the bridge's own commands. */
#pragma once

#include "client/bridges/slurm/libslurm/accounting.h"
#include "client/bridges/slurm/libslurm/cluster_config.h"
#include "client/bridges/slurm/libslurm/controller.h"

/* The readings are empty when zeroed. */
typedef struct {
    size_t depth; /* how many jobs to steer at the head of each partition */
    ClusterConfig config;
    Snapshot snapshot;
    QosList qos;
    Accounting accounting;
} SlurmState;

/* The source reads Slurm into `slurm`, which must outlast it. */
Source source_for_slurm(SlurmState *slurm);

void source_free_state(SlurmState *slurm);
