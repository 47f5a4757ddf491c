#include "client/replay/site_engine.h"

#include "lib/engine.h"
#include "lib/tree/tree.h"

static bool apply_settings(Engine *engine, const Overrides *settings, Error *error)
{
    SettingEdit edits[SETTING_COUNT];
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *value = settings->values[i];
        edits[i] = (SettingEdit){setting_definitions[i].key, value != NULL ? value : ""};
    }
    return engine_change_settings(engine, edits, SETTING_COUNT, error);
}

static bool add_machine(Engine *engine, ReplaySite site, Error *error)
{
    if (site.recorded != NULL) {
        return recorded_site_fill(site.recorded, engine, error);
    }
    PartitionEdit edit = {.capacity[RESOURCE_CORES] = amount_given(site.trace->cores)};
    return partition_add(engine, REPLAY_PARTITION, (PartitionPlace){0}, &edit, error) != NULL;
}

/* A project that a recorded site has since removed comes back without shares or rate of its own. */
static Node *ensure_project(Engine *engine, ReplaySite site, const TraceProject *project,
                            Error *error)
{
    Node *node = name_find(&engine->nodes.names, project->entity.name);
    if (node != NULL) {
        return node;
    }
    ShortText rate = trace_recovery_rate(site.trace, project);
    AccountEdit edit = {0};
    if (site.recorded == NULL) {
        edit.shares = amount_given(site_file_default_shares(site.trace, project));
        edit.rate = rate.text;
    }
    return tree_add(engine, ENTITY_PROJECT, project->entity.name, NULL, &edit, error);
}

static bool add_members(Engine *engine, Node *node, const TraceProject *project, Error *error)
{
    for (const Entity *user = project->users.head; user != NULL; user = user->hh.next) {
        if (name_find(&node->members, user->name) == NULL &&
            !tree_add(engine, ENTITY_MEMBERSHIP, user->name, node, &(AccountEdit){0}, error)) {
            return false;
        }
    }
    return true;
}

static bool add_projects(Engine *engine, ReplaySite site, Error *error)
{
    for (size_t i = 0; i < site.trace->projects.all.count; i++) {
        const TraceProject *project = (const TraceProject *)site.trace->projects.all.items[i];
        if (site_file_names(site.file, project)) {
            continue;
        }
        Node *node = ensure_project(engine, site, project, error);
        if (node == NULL || !add_members(engine, node, project, error)) {
            return false;
        }
    }
    return site.file == NULL || site_engine_enter_awards(engine, site.file, error);
}

Engine *site_engine_create(ReplaySite site, Error *error)
{
    Engine *engine = engine_create(replay_start_time(site));
    engine_add_defaults(engine);
    if (!add_machine(engine, site, error) || !apply_settings(engine, site.settings, error) ||
        !add_projects(engine, site, error)) {
        engine_free(engine);
        return NULL;
    }
    rates_derive(engine);
    return engine;
}

bool site_engine_enter_awards(Engine *engine, const SiteFile *file, Error *error)
{
    AwardImportResult result = {0};
    bool is_applied = site_file_import(file, engine, &result);
    if (!is_applied) {
        *error = result.problems.items[0].error;
    }
    award_import_result_free(&result);
    changes_clear(&engine->changes);
    return is_applied;
}
