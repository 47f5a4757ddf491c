/* A partition: resources of one cluster, with the jobs that wait for them and run on them. */
#pragma once

#include "lib/engine/model/billing.h"
#include "lib/engine/model/booking.h"
#include "lib/engine/model/cluster.h"
#include "lib/engine/model/domain.h"
#include "lib/engine/queue/queue.h"
#include "lib/engine/queue/releases.h"

/* What an operator says about a partition. */
typedef struct {
    Resources capacity;    /* memory or nodes of 0 are not counted */
    Resources unavailable; /* the part of the capacity that is down or drained */
    Weights weights;
    int64_t max_time; /* 0 for none */
} PartitionSpec;

typedef struct Partition {
    Entity entity;
    Cluster *cluster;
    Domain *domain;
    PartitionSpec spec;
    Overrides overrides;
    Settings settings;

    Bookings bookings;

    JobCounts jobs;
    Queue queue;
    Releases releases;
} Partition;

typedef struct {
    OptionalAmount capacity[RESOURCE_COUNT];
    OptionalAmount available[RESOURCE_COUNT];
    const char *weights[RESOURCE_COUNT];
    const char *combine_weights;
    OptionalAmount max_time;
    const SettingEdit *settings;
    size_t setting_count;
} PartitionEdit;

/* Where a partition belongs. NULL or empty is the default when adding, and no change in a move. */
typedef struct {
    const char *cluster;
    const char *domain;
} PartitionLocation;

/* The commands. Each changes nothing when it fails. */
Partition *partition_add(struct Engine *engine, const char *name, PartitionLocation place,
                         const PartitionEdit *edit, Error *error);
bool partition_change(struct Engine *engine, Partition *partition, const PartitionEdit *edit,
                      Error *error);
bool partition_move(struct Engine *engine, Partition *partition, PartitionLocation place,
                    Error *error);
bool partition_remove(struct Engine *engine, Partition *partition, Error *error);

/* The partition after `previous`, or the first for NULL, passing over removed ones. */
Partition *partition_next(const struct Engine *engine, const Partition *previous);

/* The named partition, which must be of `cluster`; without a name, its only or default one. */
Partition *partition_resolve_in(const struct Engine *engine, const Cluster *cluster,
                                const char *name, Error *error);

/* The configured and the available capacity, with what is not counted made boundless. */
Resources partition_configured(const Partition *partition);
Resources partition_available(const Partition *partition);

/* A part of such room as people are shown it: 0 for what is not counted, and nothing negative. */
Resources partition_counted(const Partition *partition, Resources room);

/* Whether more is in use than is available. If so, `warning` says what. */
bool partition_is_overfull(const Partition *partition, Error *warning);

/* Checks a time limit, or the longest that a class or partition allows. 0 means none. */
bool time_limit_check(int64_t seconds, Error *error);

/* For registry_free. */
void partition_release(void *entity);

/* Whether its name, such as "long+short", is `part` or has that between its plus signs. */
bool partition_has_part(const Partition *partition, const char *part);
