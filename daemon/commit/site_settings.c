#include "daemon/commit/site_settings.h"

#include "daemon/api/messages.h"
#include "daemon/commit/zone_tables.h"
#include "daemon/os/log.h"
#include "lib/engine/commands/settings.h"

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
    change->settings = arena_new(arena, SETTING_COUNT, sizeof(*change->settings));
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (differs(present, wanted, i)) {
            Fairshare__V1__Setting *setting = ARENA_MESSAGE(arena, setting);
            setting->key = arena_copy_text(arena, setting_definitions[i].key);
            if (wanted->values[i] != NULL) {
                setting->value = arena_copy_text(arena, wanted->values[i]);
            }
            change->settings[change->n_settings++] = setting;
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
    zone_tables_refresh(committer);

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
