/* libslurm, apart from the engine, some of whose names its header also has. */
#pragma once

#include <stdint.h>

#include "lib/common/error.h"

/* For the cluster that SLURM_CONF names. */
void slurm_calls_begin(void);
void slurm_calls_end(void);

typedef struct {
    const char *account;
    const char *partition;
    int64_t minutes;
    int64_t tasks;
    int64_t cores_per_task;

    /* The rest may be 0 or NULL. */
    int64_t gpus_per_task;
    int64_t nodes;       /* with a task on each */
    int64_t core_memory; /* in MiB, like the next */
    int64_t node_memory;
    const char *features;
    const char *node_list;
    bool is_exclusive;
} SlurmJob;

bool slurm_calls_submit(const SlurmJob *job, Error *error);

/* Starts the job at once, with no script, or fails. */
bool slurm_calls_allocate(const SlurmJob *job, Error *error);

bool slurm_calls_are_answered(void);
