/* The commands on the site's resources: domains, partitions and bookings.
 *
 * A command that fails fills in `error` and changes nothing. Clusters have no commands of their
 * own: a cluster is added with its first partition, and removed with its last. */
#pragma once

#include "lib/engine/commands/engine.h"

/* The commands. Each changes nothing when it fails. */
Domain *domain_add(Engine *engine, const char *name, const SettingEdit *settings,
                   size_t setting_count, Error *error);
bool domain_change(Engine *engine, Domain *domain, const SettingEdit *settings,
                   size_t setting_count, Error *error);
bool domain_remove(Engine *engine, Domain *domain, Error *error);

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
Partition *partition_add(Engine *engine, const char *name, PartitionLocation location,
                         const PartitionEdit *edit, Error *error);
bool partition_change(Engine *engine, Partition *partition, const PartitionEdit *edit,
                      Error *error);
bool partition_move(Engine *engine, Partition *partition, PartitionLocation location, Error *error);
bool partition_remove(Engine *engine, Partition *partition, Error *error);

/* Adds a copy, with the next id. Returns that, or 0 and changes nothing. */
int64_t booking_add(Engine *engine, Booking booking, Error *error);

/* For one that has not ended. */
bool booking_remove(Engine *engine, int64_t id, Error *error);
