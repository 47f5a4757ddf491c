#include "lib/common/zone_file.h"

#include <limits.h>
#include <stdio.h>
#include <time.h>

#include "lib/common/memory.h"

#define ZONE_DIRECTORY "/usr/share/zoneinfo"
#define LAST_TIME_READ (230 * SECONDS_PER_YEAR)

static bool is_utc(const char *name)
{
    return strcmp(name, "UTC") == 0;
}

/* The C library takes a zone that it cannot find for UTC, and says nothing. */
static bool has_zone_file(const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), ZONE_DIRECTORY "/%s", name);
    char magic[4] = "";
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return false;
    }
    size_t size = fread(magic, 1, sizeof(magic), file);
    fclose(file);
    return size == sizeof(magic) && memcmp(magic, "TZif", size) == 0;
}

bool zone_check_name(const char *name, Error *error)
{
    if (is_utc(name) ||
        (strlen(name) < ZONE_NAME_SIZE && strchr(name, '.') == NULL && has_zone_file(name))) {
        return true;
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "unknown time zone '%s'; give one of " ZONE_DIRECTORY ", such as Europe/Zurich",
                name);
}

int64_t zone_local_offset(int64_t time)
{
    time_t seconds = time;
    struct tm parts;
    return localtime_r(&seconds, &parts) != NULL ? parts.tm_gmtoff : 0;
}

/* The first second after `low` with another offset. `high` has one. */
static int64_t find_change(int64_t low, int64_t high)
{
    int64_t before = zone_local_offset(low);
    while (high - low > 1) {
        int64_t middle = (low + high) / 2;
        *(zone_local_offset(middle) == before ? &low : &high) = middle;
    }
    return high;
}

static void read_changes(Zone *zone)
{
    int64_t offset = zone_local_offset(0);
    zone->changes[zone->change_count++] = (ZoneChange){INT64_MIN, offset};
    for (int64_t time = SECONDS_PER_DAY;
         time < LAST_TIME_READ && zone->change_count < ZONE_CHANGES_MAX; time += SECONDS_PER_DAY) {
        if (zone_local_offset(time) != offset) {
            offset = zone_local_offset(time);
            zone->changes[zone->change_count++] =
                (ZoneChange){find_change(time - SECONDS_PER_DAY, time), offset};
        }
    }
}

void zone_load(Zone *zone, const char *name)
{
    if (strcmp(zone->name, name) == 0) {
        return;
    }
    snprintf(zone->name, sizeof(zone->name), "%s", name);
    zone->change_count = 0;
    if (is_utc(name)) {
        return;
    }
    const char *usual = getenv("TZ");
    char *saved = usual != NULL ? memory_copy_text(usual) : NULL;
    char path[PATH_MAX];
    snprintf(path, sizeof(path), ":" ZONE_DIRECTORY "/%s", name);
    setenv("TZ", path, true);
    tzset();
    read_changes(zone);
    if (saved != NULL) {
        setenv("TZ", saved, true);
    } else {
        unsetenv("TZ");
    }
    tzset();
    free(saved);
}
