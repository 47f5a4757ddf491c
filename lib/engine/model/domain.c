#include "lib/engine/model/domain.h"

#include "lib/common/zone_file.h"
#include "lib/engine/commands/engine.h"
#include "lib/engine/fairshare/decayed_usage.h"
#include "lib/engine/ledger/ledger.h"
#include "lib/engine/queue/live_jobs.h"

void domain_resolve_settings(Engine *engine, Domain *domain)
{
    int64_t old_half_life = domain->settings.half_life;
    domain->settings = settings_resolve(&engine->overrides, &domain->overrides);
    if (domain->settings.half_life != old_half_life) {
        decayed_usage_change_half_life(engine, domain, old_half_life);
    }
    domain->calendar.year_start = domain->settings.year_start;
    zone_load(&domain->calendar.zone, domain->settings.time_zone);
}

Domain *domain_create(Engine *engine, const char *name)
{
    Registry *domains = &engine->domains;
    Domain *domain =
        registry_create(domains, &domains->names, ENTITY_DOMAIN, name, sizeof(*domain));
    for (size_t i = 0; i < engine->share_nodes.all.count; i++) {
        share_node_open_accounts(engine, (ShareNode *)engine->share_nodes.all.items[i]);
    }
    domain_resolve_settings(engine, domain);
    return domain;
}

static void note_change(Engine *engine, Domain *domain)
{
    domain_resolve_settings(engine, domain);
    rates_invalidate(engine);
    changes_note_entity(&engine->changes, &domain->entity);
}

/* Edits `overrides`, or clears them on failure. `domain` is NULL for one that is yet to be created.
 */
static bool check_edit(const Engine *engine, const Domain *domain, Overrides *overrides,
                       const SettingEdit *edits, size_t count, Error *error)
{
    bool is_valid = overrides_edit(overrides, SCOPE_DOMAIN, edits, count, error);
    if (is_valid && domain != NULL) {
        Settings settings = settings_resolve(&engine->overrides, overrides);
        is_valid = ledger_check_settings(domain, &settings, error);
    }
    if (!is_valid) {
        overrides_clear(overrides);
    }
    return is_valid;
}

static void replace_overrides(Engine *engine, Domain *domain, Overrides overrides)
{
    overrides_clear(&domain->overrides);
    domain->overrides = overrides;
    note_change(engine, domain);
}

Domain *domain_add(Engine *engine, const char *name, const SettingEdit *settings,
                   size_t setting_count, Error *error)
{
    Domain *domain = name_find(&engine->domains.names, name);
    Overrides overrides = {0};
    if (!name_check_unused(&engine->domains.names, ENTITY_DOMAIN, name, error) ||
        !check_edit(engine, domain, &overrides, settings, setting_count, error)) {
        return NULL;
    }
    if (domain == NULL) {
        domain = domain_create(engine, name);
    }
    domain->entity.removed = false;
    replace_overrides(engine, domain, overrides);
    return domain;
}

bool domain_change(Engine *engine, Domain *domain, const SettingEdit *settings,
                   size_t setting_count, Error *error)
{
    Overrides overrides = overrides_copy(&domain->overrides);
    if (!check_edit(engine, domain, &overrides, settings, setting_count, error)) {
        return false;
    }
    replace_overrides(engine, domain, overrides);
    live_jobs_refresh_all(engine);
    return true;
}

bool domain_remove(Engine *engine, Domain *domain, Error *error)
{
    for (const Partition *at = partition_next(engine, NULL); at; at = partition_next(engine, at)) {
        if (at->domain == domain) {
            return FAIL(error, ERROR_FAILED_PRECONDITION,
                        "cannot remove domain '%s': partition '%s' is in it; move or remove that "
                        "first",
                        domain->entity.name, at->entity.name);
        }
    }
    if (!registry_check_not_last(&engine->domains, &domain->entity, error)) {
        return false;
    }
    domain->entity.removed = true;
    note_change(engine, domain);
    return true;
}

Fraction domain_width(const Engine *engine, const Domain *domain)
{
    Wide millionths = 0;
    for (const Partition *at = partition_next(engine, NULL); at; at = partition_next(engine, at)) {
        if (at->domain == domain) {
            const PartitionSpec *spec = &at->spec;
            Width width =
                billing_width(&spec->weights, (OptionalAmount){0}, FRACTION_ONE, &spec->capacity);
            millionths += width.millionths;
        }
    }
    return fraction_make(millionths, MILLIONTHS);
}

Run *domain_next_run(const Engine *engine, const Domain *domain, const Run *previous)
{
    if (previous != NULL && previous->next != NULL) {
        return previous->next;
    }
    const Partition *at =
        partition_next(engine, previous != NULL ? previous->job->partition : NULL);
    while (at != NULL && (at->domain != domain || at->releases.runs == NULL)) {
        at = partition_next(engine, at);
    }
    return at != NULL ? at->releases.runs : NULL;
}

void domain_release(void *entity)
{
    Domain *domain = entity;
    ledger_free(&domain->ledger);
    overrides_clear(&domain->overrides);
}
