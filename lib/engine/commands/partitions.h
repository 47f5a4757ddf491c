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
    /* A new partition without cores is a set of nodes, and a pool becomes one with 0 cores. */
    OptionalAmount capacity[RESOURCE_COUNT];
    /* A pool's named resources, after resource_list_fold. These two work as in JobEdit. */
    ResourceList resources;
    ResourceList dropped_resources;
    OptionalAmount available[RESOURCE_COUNT];
    const char *weights[RESOURCE_COUNT];
    const char *combine_weights;
    const SettingEdit *named_weights; /* each a resource or a type, and its weight; 0 removes it */
    size_t named_weight_count;
    OptionalAmount max_time;
    OptionalAmount tier;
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
/* A partition that has nodes cannot move to another cluster. */
bool partition_move(Engine *engine, Partition *partition, PartitionLocation location, Error *error);
/* It also removes the nodes that are in no other partition. */
bool partition_remove(Engine *engine, Partition *partition, Error *error);

/* Adds a copy of the booking, and returns its new id. Returns 0 if it fails. On nodes, it chooses
 * the nodes for the booking's amounts, and `placement` is not read. */
int64_t booking_add(Engine *engine, Booking booking, Error *error);

/* The same for a booking that is not whole, with named resources, features and a list of nodes. If
 * it has a list and no amounts on nodes, it takes all of those nodes whole. */
int64_t booking_add_with(Engine *engine, Booking booking, const Requirements *requirements,
                         Error *error);

/* Only a booking that has not ended can be removed. */
bool booking_remove(Engine *engine, int64_t id, Error *error);

/* Whether running jobs of other projects may still hold the booking's resources when it begins. */
bool booking_is_at_risk(const Site *site, const Booking *booking);
