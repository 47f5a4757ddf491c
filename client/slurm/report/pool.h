/* The daemon's partition for a pool of Slurm's nodes. */
#pragma once

#include "client/slurm/link.h"
#include "client/slurm/source/layout.h"

typedef Fairshare__V1__ListPartitionsResponse PartitionList;

/* The index of the partition to adopt, or the length of the list. `taken` marks those that other
 * pools have adopted. It and `layout` may be NULL. */
size_t pool_find_partition(const Link *link, const PartitionList *list, const Layout *layout,
                           const bool *taken, const char *name);

/* `name` for a new partition, or CLUSTER+NAME in the arena if that is in use. */
const char *pool_name_partition(Arena *arena, const Link *link, const PartitionList *list,
                                const char *name);

/* Brings the partition up to date, or adds it if `existing` is NULL. */
bool pool_describe(Link *link, const Pool *pool, const Fairshare__V1__Partition *existing,
                   Error *error);
