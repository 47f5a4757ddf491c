#include "daemon/store/zone_offsets.h"

#include <stdio.h>

#include "lib/common/zone_file.h"
#include "lib/engine/commands/restore.h"

/* Finds a zone that a setting names, and that has no offsets. */
static bool find_missing(Database *database, Sentence *name)
{
    Query query = query_begin(
        database, "SELECT value FROM settings WHERE lower(key) = 'allocation.time_zone' AND "
                  "value <> 'UTC' AND value NOT IN (SELECT zone FROM zone_offsets)");
    if (!query_next_row(&query)) {
        return false;
    }
    *name = sentence_format("%s", query_text(&query));
    query_end(&query);
    return true;
}

static void load_offsets(Database *database, Zone *zone)
{
    Query query = query_begin(
        database,
        "SELECT from_time, utc_offset FROM zone_offsets WHERE zone = ? ORDER BY from_time");
    query_bind_text(&query, zone->name);
    while (query_next_row(&query)) {
        int64_t time = query_integer(&query);
        if (!zone_add_change(zone, time, query_integer(&query))) {
            database_fail_damaged(database, "a time zone has impossible offsets");
        }
    }
}

void zone_offsets_load(Database *database, Engine *engine)
{
    Query query = query_begin(database, "SELECT DISTINCT zone FROM zone_offsets ORDER BY zone");
    while (query_next_row(&query)) {
        Zone zone = {0};
        snprintf(zone.name, sizeof(zone.name), "%s", query_text(&query));
        load_offsets(database, &zone);
        restore_zone(engine, &zone);
    }
    Sentence missing;
    if (find_missing(database, &missing)) {
        database_fail_damaged(
            database, sentence_format("the time zone %s has no offsets", missing.text).text);
    }
}

static void save_zone(Database *database, const Zone *zone)
{
    Query query = query_begin(database, "DELETE FROM zone_offsets WHERE zone = ?");
    query_bind_text(&query, zone->name);
    query_run(&query);
    for (size_t i = 0; i < zone->change_count; i++) {
        query = query_begin(
            database, "INSERT INTO zone_offsets (zone, from_time, utc_offset) VALUES (?, ?, ?)");
        query_bind_text(&query, zone->name);
        query_bind_all(&query, zone->changes[i].time, zone->changes[i].offset);
        query_run(&query);
    }
}

void zone_offsets_save(Database *database, const Zones *zones)
{
    for (size_t i = 0; i < zones->count; i++) {
        save_zone(database, &zones->items[i]);
    }
}

bool zone_offsets_fill(Database *database, Error *error)
{
    Sentence name;
    while (find_missing(database, &name)) {
        Zone zone;
        if (!zone_file_read(name.text, &zone, error)) {
            return false;
        }
        save_zone(database, &zone);
    }
    return true;
}
