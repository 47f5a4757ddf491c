#include "daemon/commit/zone_tables.h"

#include <fairshare/v1/daemon.pb-c.h>
#include <strings.h>

#include "daemon/os/log.h"
#include "lib/common/zone_file.h"

#define ZONE_KEY "allocation.time_zone"

bool zone_tables_set(Call *call, UNUSED void *part)
{
    const Fairshare__V1__ZoneTable *table = call->request;
    Zone zone = {0};
    snprintf(zone.name, sizeof(zone.name), "%s", table->name);
    bool is_valid = table->n_times == table->n_offsets && table->n_times > 0;
    for (size_t i = 0; is_valid && i < table->n_times; i++) {
        is_valid = zone_add_change(&zone, table->times[i], table->offsets[i]);
    }
    return is_valid ? engine_set_zone(call->engine, &zone, call->error)
                    : FAIL(call->error, ERROR_INTERNAL, "the table of %s is damaged", zone.name);
}

static bool issue_zone_table(Committer *committer, Zone *zone, Error *error)
{
    int64_t times[ZONE_CHANGES_MAX];
    int64_t offsets[ZONE_CHANGES_MAX];
    for (size_t i = 0; i < zone->change_count; i++) {
        times[i] = zone->changes[i].time;
        offsets[i] = zone->changes[i].offset;
    }
    Fairshare__V1__ZoneTable table = FAIRSHARE__V1__ZONE_TABLE__INIT;
    table.name = zone->name;
    table.n_times = table.n_offsets = zone->change_count;
    table.times = times;
    table.offsets = offsets;
    return commit_issue(committer, &table.base, error);
}

static bool prepare_settings(Committer *committer, Fairshare__V1__Setting *const *settings,
                             size_t count, Error *error)
{
    for (size_t i = 0; i < count; i++) {
        const char *name = settings[i]->value;
        if (strcasecmp(settings[i]->key, ZONE_KEY) != 0 || !text_is_given(name) ||
            zones_find(&engine_site(commit_engine(committer))->zones, name) != NULL) {
            continue;
        }
        Zone zone;
        if (!zone_file_read(name, &zone, error)) {
            return FAIL_IN(error, ZONE_KEY);
        }
        if (!issue_zone_table(committer, &zone, error)) {
            return false;
        }
    }
    return true;
}

bool zone_tables_prepare(Committer *committer, const ProtobufCMessage *request, Error *error)
{
    if (request->descriptor == &fairshare__v1__settings_change__descriptor) {
        const Fairshare__V1__SettingsChange *change = (const void *)request;
        return prepare_settings(committer, change->settings, change->n_settings, error);
    }
    if (request->descriptor == &fairshare__v1__add_domain_request__descriptor) {
        const Fairshare__V1__AddDomainRequest *add = (const void *)request;
        return prepare_settings(committer, add->settings, add->n_settings, error);
    }
    if (request->descriptor == &fairshare__v1__change_domain_request__descriptor) {
        const Fairshare__V1__ChangeDomainRequest *change = (const void *)request;
        return prepare_settings(committer, change->settings, change->n_settings, error);
    }
    return true;
}

void zone_tables_refresh(Committer *committer)
{
    const Zones *zones = &engine_site(commit_engine(committer))->zones;
    for (size_t i = 0; i < zones->count; i++) {
        Zone zone;
        Error error;
        bool is_read = zone_file_read(zones->items[i].name, &zone, &error);
        if (is_read && !zones_would_change(zones, &zone, commit_time(committer))) {
            continue;
        }
        if (is_read && issue_zone_table(committer, &zone, &error)) {
            log_message(
                LOG_INFO,
                "the time zone %s has changed in the zone files; its new offsets hold from now on",
                zone.name);
        } else {
            log_message(LOG_WARNING, "the time zone %s stays as it is stored: %s", zone.name,
                        error.message);
        }
    }
}
