/* One partition of a real site, with its classes and share tree, as its daemon describes them. */
#pragma once

#include <fairshare.h>

#include "lib/common/memory.h"
#include "lib/site/resources.h"

struct Engine;

/* All of it is borrowed, but for the array. */
typedef struct {
    const Fairshare__V1__Partition *partition;
    const Fairshare__V1__ListClassesResponse *classes;
    const Fairshare__V1__GetSharesResponse *shares; /* of the partition's domain */
    ARRAY(const char *) removed_classes;            /* that past jobs had */
} RecordedSite;

/* Adds the partition, the classes and the tree to an engine that has only its defaults. Each
 * node gets for good the fraction of the shares and the rate that the daemon has worked out. Limits
 * on time and access are left out, since the jobs did run. */
bool recorded_site_fill(const RecordedSite *site, struct Engine *engine, Error *error);

Resources recorded_resources(const Fairshare__V1__Resources *message);
