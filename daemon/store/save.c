#include "daemon/store/save.h"

#include "daemon/store/job_rows.h"
#include "daemon/store/site_rows.h"
#include "daemon/store/usage_rows.h"

void store_save(Store *store, Engine *engine, Origin origin)
{
    Database *database = &store->database;
    Changes *changes = &engine->changes;
    if (changes->site_settings) {
        settings_save_site(database, engine);
    }
    for (size_t i = 0; i < changes->entities.count; i++) {
        entity_save(database, changes->entities.items[i]);
    }
    for (size_t i = 0; i < changes->accounts.count; i++) {
        account_save(database, changes->accounts.items[i]);
    }
    for (size_t i = 0; i < changes->jobs.count; i++) {
        job_save(database, changes->jobs.items[i]);
    }
    for (size_t i = 0; i < changes->settlements.count; i++) {
        settlement_save(database, &changes->settlements.items[i]);
    }
    for (size_t i = 0; i < changes->manual_charges.count; i++) {
        manual_charge_save(database, &changes->manual_charges.items[i], engine->now, origin);
    }
    changes_clear(changes);
}
