/* A time zone as a plain table of offsets, so that it can be copied and used by any thread. */
#pragma once

#include "lib/common/amount.h"
#include "lib/common/error.h"

enum {
    ZONE_NAME_SIZE = 64,
    ZONE_CHANGES_MAX = 1024,
};

typedef struct {
    int64_t time;
    int64_t offset; /* seconds east of UTC, from that time on */
} ZoneChange;

/* UTC when zeroed. */
typedef struct {
    char name[ZONE_NAME_SIZE];
    size_t change_count;
    ZoneChange changes[ZONE_CHANGES_MAX];
} Zone;

/* Whether the system knows the zone, such as "Europe/Zurich". */
bool zone_check_name(const char *name, Error *error);

/* Reads a zone that has been checked from the system, unless `zone` is that one already. Its rules
 * are followed up to the year 2200. It borrows the variable TZ, so only the main thread may call.
 */
void zone_load(Zone *zone, const char *name);

int64_t zone_offset(const Zone *zone, int64_t time);

/* The same in the process's own zone, which the C library reads under a lock. */
int64_t zone_local_offset(int64_t time);
