#include "daemon/commit/site_settings.h"

#include <strings.h>

#include "daemon/api/fields.h"
#include "daemon/api/messages.h"
#include "daemon/os/log.h"
#include "lib/common/zone_file.h"
#include "lib/engine/commands/settings.h"
#include "proto/codec/message.h"

/* --- Time zones --- */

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

bool zone_tables_prepare(Committer *committer, const ProtobufCMessage *request, Error *error)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(request->descriptor, "settings");
    for (size_t i = 0; field != NULL && i < field_value_count(request, field); i++) {
        const Fairshare__V1__Setting *setting = *(void *const *)field_value(request, field, i);
        const char *name = setting->value;
        if (strcasecmp(setting->key, ZONE_KEY) != 0 || !text_is_given(name) ||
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

/* Issues each of the engine's zones whose file gives other offsets for the future. A zone that
 * cannot be updated stays as it is, with a warning in the log. Either may leave a batch open. */
static void refresh_zones(Committer *committer)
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
            log_message(LOG_WARNING, "the time zone %s stays as it is stored: %s",
                        zones->items[i].name, error.message);
        }
    }
}

/* --- Settings --- */

/* A change that waits for its commit. */
typedef struct {
    Committer *committer;
    SettingsCallback *done;
    void *context;
    Arena arena;
    const Fairshare__V1__SettingsChange *change;
    bool has_issued; /* this change, or a time zone */
    Error failure;
} PendingChange;

static bool is_new_site(const Engine *engine)
{
    return engine_site(engine)->domains.all.count == 0;
}

bool site_settings_change(Call *call, UNUSED void *part)
{
    const Fairshare__V1__SettingsChange *change = call->request;
    if (is_new_site(call->engine)) {
        engine_add_defaults(call->engine);
    }
    const SettingEdit *edits = setting_edits_of(call->arena, change->settings, change->n_settings);
    return engine_change_settings(call->engine, edits, change->n_settings, call->error);
}

static bool differs(const Overrides *present, const Overrides *wanted, size_t position)
{
    return strcmp(setting_text(present, NULL, position), setting_text(wanted, NULL, position)) != 0;
}

const char *site_settings_find_difference(const Engine *engine, const Overrides *wanted)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (differs(&engine_site(engine)->overrides, wanted, i)) {
            return setting_definitions[i].key;
        }
    }
    return NULL;
}

static Fairshare__V1__SettingsChange *difference(Arena *arena, const Overrides *present,
                                                 const Overrides *wanted)
{
    Fairshare__V1__SettingsChange *change = ARENA_MESSAGE(arena, settings_change);
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (differs(present, wanted, i)) {
            Fairshare__V1__Setting *setting = MESSAGE_ADD(arena, change, settings, setting);
            setting->key = arena_copy_text(arena, setting_definitions[i].key);
            if (wanted->values[i] != NULL) {
                setting->value = arena_copy_text(arena, wanted->values[i]);
            }
        }
    }
    return change;
}

static void finish_change(void *context)
{
    PendingChange *pending = context;
    Error *failure = &pending->failure;
    bool is_applied =
        failure->code == ERROR_NONE &&
        (!pending->has_issued || (commit_check_writable(pending->committer, failure) &&
                                  commit_check_leads(pending->committer, failure)));
    for (size_t i = 0; is_applied && i < pending->change->n_settings; i++) {
        const Fairshare__V1__Setting *setting = pending->change->settings[i];
        log_message(LOG_INFO, "%s is now %s", setting->key,
                    text_is_given(setting->value) ? setting->value : "its default");
    }
    pending->done(pending->context, is_applied ? NULL : failure);
    arena_free(&pending->arena);
    free(pending);
}

void site_settings_apply(Committer *committer, const Overrides *wanted, SettingsCallback *done,
                         void *context)
{
    Error error;
    if (!commit_check_leads(committer, &error)) {
        done(context, NULL);
        return;
    }
    int64_t sequence_before = commit_sequence(committer);
    refresh_zones(committer);

    const Engine *engine = commit_engine(committer);
    PendingChange *pending = memory_new(1, sizeof(*pending));
    *pending = (PendingChange){committer, done, .context = context};
    pending->change = difference(&pending->arena, &engine_site(engine)->overrides, wanted);
    bool is_needed = pending->change->n_settings > 0 || is_new_site(engine);
    if (is_needed && (!zone_tables_prepare(committer, &pending->change->base, &error) ||
                      !commit_issue(committer, &pending->change->base, &error))) {
        pending->failure = error;
    }
    pending->has_issued = commit_sequence(committer) != sequence_before;
    commit_then(committer, finish_change, pending);
}
