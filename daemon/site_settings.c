#include "daemon/site_settings.h"

#include "daemon/api/messages.h"
#include "daemon/commit/command.h"
#include "daemon/daemon.h"
#include "daemon/os/log.h"
#include "lib/engine/commands/settings.h"

static bool is_new_site(const Engine *engine)
{
    return engine_site(engine)->domains.all.count == 0;
}

static bool handle_settings_change(Call *call)
{
    const Fairshare__V1__SettingsChange *change = call->request;
    if (is_new_site(call->engine)) {
        engine_add_defaults(call->engine);
    }
    const SettingEdit *edits = setting_edits_of(call->arena, change->settings, change->n_settings);
    return engine_change_settings(call->engine, edits, change->n_settings, call->error);
}

const Method site_settings_method = {"SettingsChange", METHOD_ADMINISTERS, for_administrators,
                                     handle_settings_change};

static bool differs(const Overrides *present, const Overrides *wanted, size_t position)
{
    return strcmp(setting_text(present, NULL, position), setting_text(wanted, NULL, position)) != 0;
}

const char *site_settings_find_difference(const Daemon *daemon)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (differs(&engine_site(daemon->engine)->overrides, &daemon->configured.site, i)) {
            return setting_definitions[i].key;
        }
    }
    return NULL;
}

static Fairshare__V1__SettingsChange *difference(Arena *arena, const Overrides *present,
                                                 const Overrides *wanted)
{
    Fairshare__V1__SettingsChange *change = ARENA_MESSAGE(arena, settings_change);
    change->settings = arena_new(arena, SETTING_COUNT, sizeof(*change->settings));
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (differs(present, wanted, i)) {
            Fairshare__V1__Setting *setting = ARENA_MESSAGE(arena, setting);
            setting->key = arena_copy_text(arena, setting_definitions[i].key);
            setting->value = wanted->values[i] != NULL ? wanted->values[i] : setting->value;
            change->settings[change->n_settings++] = setting;
        }
    }
    return change;
}

static bool issue(Daemon *daemon, const Fairshare__V1__SettingsChange *change, Error *error)
{
    bool applied = command_issue(daemon, &site_settings_method, &change->base, error);
    batch_commit(daemon);
    return applied && batch_check_writable(&daemon->batch, error) &&
           group_check_leads(daemon->group, error);
}

bool site_settings_apply(Daemon *daemon, const Overrides *wanted, Error *error)
{
    batch_commit(daemon);
    if (!group_leads(daemon->group)) {
        return true;
    }
    const Fairshare__V1__SettingsChange *change =
        difference(&daemon->arena, &engine_site(daemon->engine)->overrides, wanted);
    bool is_needed = change->n_settings > 0 || is_new_site(daemon->engine);
    bool applied = !is_needed || issue(daemon, change, error);
    for (size_t i = 0; applied && i < change->n_settings; i++) {
        const Fairshare__V1__Setting *setting = change->settings[i];
        log_message(LOG_INFO, "%s is now %s", setting->key,
                    text_is_given(setting->value) ? setting->value : "its default");
    }
    arena_reset(&daemon->arena);
    return applied;
}
