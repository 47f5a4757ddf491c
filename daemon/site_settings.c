#include "daemon/site_settings.h"

#include <unistd.h>

#include "daemon/daemon.h"
#include "daemon/log.h"
#include "daemon/messages.h"
#include "daemon/rpc/command.h"

static bool is_new_site(const Engine *engine)
{
    return engine->domains.all.count == 0;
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

static Fairshare__V1__SettingsChange *difference(Arena *arena, const Overrides *present,
                                                 const Overrides *wanted)
{
    Fairshare__V1__SettingsChange *change = ARENA_MESSAGE(arena, settings_change);
    change->settings = arena_new(arena, SETTING_COUNT, sizeof(*change->settings));
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (strcmp(setting_text(present, NULL, i), setting_text(wanted, NULL, i)) != 0) {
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
    Call call = {
        .daemon = daemon,
        .arena = &daemon->arena,
        .caller_uid = geteuid(),
        .author = daemon->user_name.text,
        .request = change,
        .error = error,
    };
    bool applied = command_apply(&call, handle_settings_change, NULL);
    batch_commit(daemon);
    return applied && batch_check_writable(&daemon->batch, error);
}

bool site_settings_apply(Daemon *daemon, const Overrides *wanted, Error *error)
{
    batch_commit(daemon);
    const Fairshare__V1__SettingsChange *change =
        difference(&daemon->arena, &daemon->engine->overrides, wanted);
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

void site_settings_reload(Daemon *daemon)
{
    Overrides wanted = {0};
    Error error;
    if (options_read_settings(daemon->options, &wanted, &error) &&
        site_settings_apply(daemon, &wanted, &error)) {
        daemon->config_error.code = ERROR_NONE;
        log_message(LOG_INFO, "reloaded the settings");
    } else {
        error_add_context(&error, "the new settings were rejected, and the old ones stay");
        daemon->config_error = error;
        log_message(LOG_ERR, "%s", error.message);
    }
    overrides_clear(&wanted);
}
