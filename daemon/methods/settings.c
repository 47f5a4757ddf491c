#include "daemon/daemon.h"
#include "daemon/methods/handlers.h"

bool handle_list_settings(Call *call)
{
    Fairshare__V1__ListSettingsResponse *response = call->response;
    Arena *arena = call->arena;
    response->settings = arena_new(arena, SETTING_COUNT, sizeof(*response->settings));
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        Fairshare__V1__SettingInfo *setting = ARENA_MESSAGE(arena, setting_info);
        setting->key = arena_copy_text(arena, setting_definitions[i].key);
        const Overrides *overrides = setting_definitions[i].scope == SCOPE_HOST
                                         ? &call->daemon->configured
                                         : &call->engine->overrides;
        setting->value = arena_copy_text(arena, setting_text(overrides, NULL, i));
        setting->default_value = arena_copy_text(arena, setting_definitions[i].default_value);
        setting->help = arena_copy_text(arena, setting_definitions[i].help);
        response->settings[response->n_settings++] = setting;
    }
    return true;
}
