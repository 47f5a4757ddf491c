#include "lib/engine/model/zones.h"

static const Zone utc = {.name = "UTC"};

/* The position at which the zone is, or at which it would be inserted. */
static size_t position_of(const Zones *zones, const char *name)
{
    size_t position = 0;
    while (position < zones->count && strcmp(zones->items[position].name, name) < 0) {
        position++;
    }
    return position;
}

const Zone *zones_find(const Zones *zones, const char *name)
{
    size_t position = position_of(zones, name);
    if (position < zones->count && strcmp(zones->items[position].name, name) == 0) {
        return &zones->items[position];
    }
    return strcmp(name, utc.name) == 0 ? &utc : NULL;
}

bool zones_check_known(const Zones *zones, const char *name, Error *error)
{
    return zones_find(zones, name) != NULL ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "allocation.time_zone: unknown time zone '%s'",
                name);
}

bool zones_set(Zones *zones, const Zone *zone, int64_t now, Error *error)
{
    if (!zones_would_change(zones, zone, now)) {
        return true;
    }
    size_t position = position_of(zones, zone->name);
    if (zones_find(zones, zone->name) == NULL) {
        ARRAY_INSERT(*zones, position, *zone);
        return true;
    }
    Zone updated = zones->items[position];
    if (!zone_update(&updated, zone, now)) {
        return FAIL(error, ERROR_RESOURCE_EXHAUSTED,
                    "the time zone %s would have over %d changes of offset; check its zone file",
                    zone->name, ZONE_CHANGES_MAX);
    }
    zones->items[position] = updated;
    return true;
}

bool zones_would_change(const Zones *zones, const Zone *zone, int64_t now)
{
    const Zone *known = zones_find(zones, zone->name);
    if (known == NULL || known == &utc) {
        return known == NULL;
    }
    Zone updated = *known;
    return !zone_update(&updated, zone, now) || !zone_has_same_offsets(&updated, known);
}
