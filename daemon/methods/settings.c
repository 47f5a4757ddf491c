#include "lib/engine/commands/settings.h"
#include "daemon/methods/handlers.h"

bool handle_list_settings(Call *call, Monitor *monitor)
{
    Fairshare__V1__ListSettingsResponse *response = call->response;
    Arena *arena = call->arena;
    response->settings = arena_new(arena, CONFIG_SETTING_COUNT, sizeof(*response->settings));
    for (size_t i = 0; i < CONFIG_SETTING_COUNT; i++) {
        Fairshare__V1__SettingInfo *setting = ARENA_MESSAGE(arena, setting_info);
        setting->key = arena_copy_text(arena, config_definition(i).key);
        const char *value = i < SETTING_COUNT ? setting_text(&call->site->overrides, NULL, i)
                                              : config_text(monitor->configured, i);
        setting->value = arena_copy_text(arena, value);
        setting->default_value = arena_copy_text(arena, config_definition(i).default_value);
        setting->help = arena_copy_text(arena, config_definition(i).help);
        response->settings[response->n_settings++] = setting;
    }
    return true;
}
