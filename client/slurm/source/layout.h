/* Slurm's settings, and its partitions merged into pools that share no node. */
#pragma once

#include "client/slurm/source/job.h"
#include "lib/common/error.h"

typedef struct {
    const char *name; /* its Slurm partitions, sorted and joined by "+" */
    Size capacity;    /* memory is 0 unless Slurm allocates it; nodes are shared, so 0 */
    Size available;
    bool has_several_tiers;
} Pool;

typedef struct {
    const char *name;
    size_t pool;
    int tier;
} SlurmPartition;

/* Each factor is at most 1, unless PriorityFlags says not to normalize it. */
typedef struct {
    int64_t normalized; /* the sum of the other weights */
    int64_t per_association_priority;
    int64_t per_qos_priority;
    bool is_unbounded;
} Weights;

/* Empty when zeroed. The arena owns the texts. */
typedef struct {
    const char *cluster;
    const char *priority_type;
    const char *site_factor_plugin; /* NULL for none */
    Weights weights;
    int64_t min_job_age; /* 0 if ended jobs stay for ever */
    bool has_accounting;
    bool enforces_associations;
    bool accounts_for_gpus;
    bool hides_jobs;
    bool priority_only_rises;
    bool is_privileged; /* this process runs as root or SlurmUser */
    ARRAY(SlurmPartition) partitions;
    ARRAY(Pool) pools;
    Arena arena;
} Layout;

/* Replaces the layout. Failure leaves it. */
bool layout_read(Layout *layout, Error *error);

/* NULL if there is none. */
const SlurmPartition *layout_partition(const Layout *layout, const char *name);

/* The first of the job's partitions whose pool has enough available for it, or else its first. The
 * text is the layout's or the job's. */
const char *layout_choose_partition(const Layout *layout, const SlurmJob *job);

/* Fails if Slurm shows this process only its own jobs. */
bool layout_check_visible(const Layout *layout, Error *error);

void layout_free(Layout *layout);
