/* The time zones that the engine has been handed.
 *
 * The engine opens no zone file. Whoever drives it hands over a zone's table with engine_set_zone
 * before a setting names that zone. Only UTC is always known. */
#pragma once

#include "lib/common/calendar.h"

/* In the order of their names. Empty when zeroed. Release it with ARRAY_FREE. */
typedef ARRAY(Zone) Zones;

/* NULL for a zone that has not been handed over. The result is valid until the next zones_set. */
const Zone *zones_find(const Zones *zones, const char *name);

/* Fails if the setting allocation.time_zone cannot have this value. */
bool zones_check_known(const Zones *zones, const char *name, Error *error);

/* Adds a zone. If the zone is known already, only its offsets after `now` are replaced, so that the
 * days and months that have been counted stay as they are. A failure changes nothing. */
bool zones_set(Zones *zones, const Zone *zone, int64_t now, Error *error);

/* Whether zones_set would do anything. */
bool zones_would_change(const Zones *zones, const Zone *zone, int64_t now);
