#include "daemon/store/save.h"

#include "daemon/store/job_history_rows.h"
#include "daemon/store/job_rows.h"
#include "daemon/store/ledger_rows.h"
#include "daemon/store/limit_rows.h"
#include "daemon/store/past_values.h"
#include "daemon/store/site_rows.h"
#include "daemon/store/usage_rows.h"
#include "lib/engine/commands/project_merge.h"

/* A run that moves frees its number for one that is written after it. */
static void save_jobs_and_runs(Store *store, const Changes *changes)
{
    Database *database = &store->database;
    for (size_t i = 0; i < changes->run_moves.count; i++) {
        run_move_save(database, &changes->run_moves.items[i]);
    }
    for (size_t i = 0; i < changes->jobs.count; i++) {
        job_save(store, changes->jobs.items[i]);
    }
    for (size_t i = 0; i < changes->settlements.count; i++) {
        const Settlement *settlement = &changes->settlements.items[i];
        settlement_save(database, settlement);
        if (settlement->recent_number.given) {
            recent_run_save(database, settlement->run->lineage.accounts[0],
                            settlement->recent_number.value);
        }
    }
    for (size_t i = 0; i < changes->redescribed_runs.count; i++) {
        run_save_description(database, changes->redescribed_runs.items[i]);
    }
    for (size_t i = 0; i < changes->job_changes.count; i++) {
        job_change_save(database, &changes->job_changes.items[i]);
    }
    for (size_t i = 0; i < changes->aliases.count; i++) {
        job_alias_save(database, &changes->aliases.items[i]);
    }
    for (size_t i = 0; i < changes->dropped_jobs.count; i++) {
        job_drop(database, changes->dropped_jobs.items[i]);
    }
}

void store_save(Store *store, Engine *engine, const char *author)
{
    Database *database = &store->database;
    project_merge_follow(engine);
    Changes *changes = &engine->changes;
    for (size_t i = 0; i < changes->entities.count; i++) {
        entity_save(database, changes->entities.items[i]);
    }
    if (changes->site_settings) {
        settings_save_site(database, engine);
    }
    for (size_t i = 0; i < changes->accounts.count; i++) {
        past_value_save(database, changes->accounts.items[i]);
        account_save(database, changes->accounts.items[i]);
    }
    save_jobs_and_runs(store, changes);
    for (size_t i = 0; i < changes->manual_charges.count; i++) {
        manual_charge_save(database, &changes->manual_charges.items[i], engine->now, author);
    }
    for (size_t i = 0; i < changes->refunds.count; i++) {
        refund_save(database, &changes->refunds.items[i], engine->now, author);
    }
    for (size_t i = 0; i < changes->postings.count; i++) {
        posting_save(database, &changes->postings.items[i]);
    }
    for (size_t i = 0; i < changes->entries.count; i++) {
        entry_save(database, changes->entries.items[i]);
    }
    limits_and_bookings_save(database, engine);
    changes_clear(changes);
}
