/* A domain: partitions that are accounted together. Every node has an account in each. */
#pragma once

#include "lib/engine/model/entity.h"
#include "lib/engine/model/ledger_entry.h"
#include "lib/engine/model/settings.h"

struct Engine;
struct Run;

typedef struct Domain {
    Entity entity;
    Overrides overrides;
    Settings settings;
    Calendar calendar; /* follows the settings */
    Ledger ledger;
} Domain;

/* Creates the domain unchecked, with an account for every node. */
Domain *domain_create(struct Engine *engine, const char *name);

/* The commands. Each changes nothing when it fails. */
Domain *domain_add(struct Engine *engine, const char *name, const SettingEdit *settings,
                   size_t setting_count, Error *error);
bool domain_change(struct Engine *engine, Domain *domain, const SettingEdit *settings,
                   size_t setting_count, Error *error);
bool domain_remove(struct Engine *engine, Domain *domain, Error *error);

/* Works out the settings and the calendar in force. */
void domain_resolve_settings(struct Engine *engine, Domain *domain);

/* The run after `previous` among the domain's running and suspended jobs, or the first for NULL. */
struct Run *domain_next_run(const struct Engine *engine, const Domain *domain,
                            const struct Run *previous);

/* The configured capacity of its partitions, as a width. */
Fraction domain_width(const struct Engine *engine, const Domain *domain);

/* For registry_free. */
void domain_release(void *entity);
