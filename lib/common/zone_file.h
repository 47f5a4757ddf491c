/* Reads time zones from the host. */
#pragma once

#include "lib/common/calendar.h"

/* Whether the system knows the zone, such as "Europe/Zurich". */
bool zone_check_name(const char *name, Error *error);

/* Reads a zone that has been checked from the system, unless `zone` is that one already. Its rules
 * are followed up to the year 2200. It borrows the variable TZ, so only the main thread may call.
 */
void zone_load(Zone *zone, const char *name);

/* The offset in the process's own zone, which the C library reads under a lock. */
int64_t zone_local_offset(int64_t time);
