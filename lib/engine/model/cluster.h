/* A cluster: the partitions of one resource manager, within which job ids are unique. It exists
 * while it has a partition. */
#pragma once

#include "lib/engine/model/entity.h"
#include "lib/engine/model/job_table.h"

struct Engine;

typedef struct Cluster {
    Entity entity;
    JobTable jobs;
    int64_t heard_time; /* when its resource manager last reported */

    int64_t sync_id; /* of the latest sync, from 1 */
    bool sync_open;
    int64_t sync_heard_time; /* heard_time before the latest sync began */
    int64_t catch_up_time;   /* the same, but before any abandoned syncs that led up to it */
} Cluster;

/* Finds the cluster, bringing it back or creating it if need be. The name must be valid. */
Cluster *cluster_ensure(struct Engine *engine, const char *name);

/* Removes the cluster if it has no partition left. */
void cluster_remove_if_unused(struct Engine *engine, Cluster *cluster);

void cluster_hear(struct Engine *engine, Cluster *cluster);
