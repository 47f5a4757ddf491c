#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/project_merge.h"

#include "lib/engine/ledger/exhaustion.h"
#include "lib/engine/ledger/funding.h"
#include "lib/engine/ledger/ledger.h"
#include "lib/engine/queue/live_jobs.h"

Engine *engine_create(int64_t now)
{
    Engine *engine = memory_new(1, sizeof(*engine));
    engine->now = now;
    engine->ledger_due = TIME_NEVER;
    engine_resolve_settings(engine);
    return engine;
}

static void release_cluster(void *entity)
{
    Cluster *cluster = entity;
    job_table_free(&cluster->jobs);
}

void engine_free(Engine *engine)
{
    if (engine == NULL) {
        return;
    }
    changes_free(&engine->changes);
    registry_free(&engine->clusters, release_cluster);
    registry_free(&engine->partitions, partition_release);
    registry_free(&engine->classes, job_class_release);
    registry_free(&engine->share_nodes, share_node_release);
    registry_free(&engine->domains, domain_release);
    limits_free(&engine->limits);
    entries_free(&engine->entries);
    overrides_clear(&engine->overrides);
    ARRAY_FREE(engine->top_projects);
    ARRAY_FREE(engine->timers);
    free(engine);
}

void engine_add_defaults(Engine *engine)
{
    Error unused;
    domain_add(engine, DEFAULT_NAME, NULL, 0, &unused);
    job_class_add(engine, DEFAULT_NAME, &(JobClassEdit){0}, &unused);
}

static void advance_between_entries(Engine *engine, int64_t time)
{
    if (time <= engine->now) {
        return;
    }
    rates_apply(engine);
    const Timer *timer = timers_first(&engine->timers);
    while (timer != NULL && timer->due <= time) {
        engine->now = timer->due;
        live_jobs_refresh_job(engine, timer->job);
        timer = timers_first(&engine->timers);
    }
    engine->now = time;
}

void engine_advance(Engine *engine, int64_t time)
{
    while (engine->ledger_due <= time) {
        advance_between_entries(engine, engine->ledger_due);
        funding_apply_due(engine);
    }
    advance_between_entries(engine, time);
}

void engine_refresh(Engine *engine)
{
    exhaustion_refresh(engine);
    rates_derive(engine);
}

static bool check_calendars(const Engine *engine, const Overrides *site, Error *error)
{
    for (size_t i = 0; i < engine->domains.all.count; i++) {
        const Domain *domain = (const Domain *)engine->domains.all.items[i];
        Settings settings = settings_resolve(site, &domain->overrides);
        if (!ledger_check_settings(domain, &settings, error)) {
            return false;
        }
    }
    return true;
}

bool engine_change_settings(Engine *engine, const SettingEdit *edits, size_t count, Error *error)
{
    Overrides edited = overrides_copy(&engine->overrides);
    if (!overrides_edit(&edited, SCOPE_SITE, edits, count, error) ||
        !check_calendars(engine, &edited, error)) {
        overrides_clear(&edited);
        return false;
    }
    overrides_clear(&engine->overrides);
    engine->overrides = edited;
    engine->changes.site_settings = true;
    engine_resolve_settings(engine);
    live_jobs_refresh_all(engine);
    return true;
}

void engine_resolve_settings(Engine *engine)
{
    engine->settings = settings_resolve(&engine->overrides, NULL);
    for (size_t i = 0; i < engine->domains.all.count; i++) {
        domain_resolve_settings(engine, (Domain *)engine->domains.all.items[i]);
    }
    for (Partition *at = partition_next(engine, NULL); at; at = partition_next(engine, at)) {
        at->settings = settings_resolve(&engine->overrides, &at->overrides);
    }
    rates_invalidate(engine);
}

const Changes *engine_finish_changes(Engine *engine)
{
    project_merge_follow(engine);
    return &engine->changes;
}

void engine_clear_changes(Engine *engine)
{
    changes_clear(&engine->changes);
}
