#include "lib/site/domain.h"

#include "lib/engine.h"

Domain *domain_create(Engine *engine, const char *name)
{
    Registry *domains = &engine->domains;
    Domain *domain =
        registry_create(domains, &domains->names, ENTITY_DOMAIN, name, sizeof(*domain));
    domain->settings = settings_resolve(&engine->overrides, NULL);
    for (size_t i = 0; i < engine->nodes.all.count; i++) {
        node_open_accounts(engine, (Node *)engine->nodes.all.items[i]);
    }
    return domain;
}

static void note_change(Engine *engine, Domain *domain)
{
    domain->settings = settings_resolve(&engine->overrides, &domain->overrides);
    rates_invalidate(engine);
    changes_note_entity(&engine->changes, &domain->entity);
}

Domain *domain_add(Engine *engine, const char *name, const SettingEdit *settings,
                   size_t setting_count, Error *error)
{
    Overrides overrides = {0};
    if (!name_check_unused(&engine->domains.names, ENTITY_DOMAIN, name, error) ||
        !overrides_edit(&overrides, SCOPE_DOMAIN, settings, setting_count, error)) {
        return NULL;
    }
    Domain *domain = name_find(&engine->domains.names, name);
    if (domain == NULL) {
        domain = domain_create(engine, name);
    }
    overrides_clear(&domain->overrides);
    domain->overrides = overrides;
    domain->entity.removed = false;
    note_change(engine, domain);
    return domain;
}

bool domain_change(Engine *engine, Domain *domain, const SettingEdit *settings,
                   size_t setting_count, Error *error)
{
    if (!overrides_edit(&domain->overrides, SCOPE_DOMAIN, settings, setting_count, error)) {
        return false;
    }
    note_change(engine, domain);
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

int64_t domain_width(const Engine *engine, const Domain *domain)
{
    int64_t width = 0;
    for (const Partition *at = partition_next(engine, NULL); at; at = partition_next(engine, at)) {
        if (at->domain == domain) {
            const PartitionSpec *spec = &at->spec;
            width = amount_add(width, billing_width(&spec->weights, FRACTION_ONE, &spec->capacity));
        }
    }
    return width;
}

void domain_release(void *entity)
{
    Domain *domain = entity;
    overrides_clear(&domain->overrides);
}
