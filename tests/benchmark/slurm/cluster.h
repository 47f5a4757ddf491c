/* A private Slurm in the scratch directory, under Fair Tree with an account for each project. */
#pragma once

#include "tests/benchmark/benchmark.h"

#define SLURM_LOG "slurm.log"

enum {
    SLURM_NODE_CORES = 512, /* of the one node that has a slurmd, in the partition `batch` */
    SLURM_PENDING_MAX = 100000,
};

/* `settings` are further lines for slurm.conf. Gives the process of slurmctld. After a failure, the
 * scratch directory's keeper stops the cluster. */
bool slurm_cluster_start(Bench *bench, const char *settings, pid_t *controller);
bool slurm_cluster_stop(Bench *bench);

/* Runs a script of sh. */
bool slurm_cluster_run(Bench *bench, const char *script);

/* Runs a script, which must print a number above 0. */
bool slurm_cluster_count(Bench *bench, const char *script, long *number);

/* Opens the partition, and adds Slurm's own account of the next backfill cycle to the table. */
bool slurm_cluster_measure_backfill(Bench *bench, const char *partition, Baseline serves_as);
