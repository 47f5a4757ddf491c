/* The commands on the site's resources: domains, partitions and bookings.
 *
 * A command that fails fills in `error` and changes nothing. Clusters have no commands of their
 * own: a cluster is added with its first partition, and removed with its last. */
#pragma once

#include "lib/engine/commands/engine.h"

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

/* The cluster and domain of a partition. A name that is NULL or empty means the default when
 * adding, and no change when moving. */
typedef struct {
    const char *cluster;
    const char *domain;
} PartitionLocation;

Partition *partition_add(Engine *engine, const char *name, PartitionLocation location,
                         const PartitionEdit *edit, Error *error);
bool partition_change(Engine *engine, Partition *partition, const PartitionEdit *edit,
                      Error *error);
bool partition_move(Engine *engine, Partition *partition, PartitionLocation location, Error *error);
bool partition_remove(Engine *engine, Partition *partition, Error *error);

/* Adds a copy of the booking, and returns its new id. Returns 0 if it fails. */
int64_t booking_add(Engine *engine, Booking booking, Error *error);

/* Only a booking that has not ended can be removed. */
bool booking_remove(Engine *engine, int64_t id, Error *error);

/* Whether running jobs of other projects may still hold the booking's resources when it begins. */
bool booking_is_at_risk(const Booking *booking, int64_t now);
