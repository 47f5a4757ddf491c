/* Reads Slurm's configuration from slurmctld: its settings, its partitions and nodes, and its QOS.
 * Partitions that share a node are merged into one pool, as core/source.h explains. */
#pragma once

#include "client/bridges/core/source.h"

/* The PriorityWeight settings, which bound the priority that Slurm can give a job. Each factor is
 * at most 1, unless PriorityFlags says not to normalize it. */
typedef struct {
    int64_t normalized; /* the sum of the weights whose factors are at most 1 */
    int64_t per_association_priority;
    int64_t per_qos_priority;
    bool is_unbounded;
} Weights;

/* Empty when zeroed. The layout's arena owns all texts, and layout_free frees everything. */
typedef struct {
    Layout layout;
    const char *priority_type;
    const char *site_factor_plugin; /* NULL for none */
    Weights weights;
    bool enforces_associations;
    bool accounts_for_gpus;
    bool hides_jobs;
    bool priority_only_rises;
    bool is_privileged; /* this process runs as root or SlurmUser */
} ClusterConfig;

/* Replaces the configuration. On failure it is unchanged. */
bool cluster_config_read(ClusterConfig *config, Error *error);

/* Fails if Slurm shows this process only its own jobs. */
bool cluster_config_check_access(const ClusterConfig *config, Error *error);

/* Replaces the list with the present QOS. On failure it is unchanged. The QOS come from the
 * controller, so this works even while slurmdbd is down. */
bool cluster_config_read_qos(QosList *list, Error *error);
