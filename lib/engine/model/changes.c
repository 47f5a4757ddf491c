#include "lib/engine/model/changes.h"

void changes_note_entity(Changes *changes, Entity *entity)
{
    if (!entity->unsaved) {
        entity->unsaved = true;
        ARRAY_PUSH(changes->entities, entity);
    }
}

void changes_note_account(Changes *changes, Account *account)
{
    if (!account->unsaved) {
        account->unsaved = true;
        ARRAY_PUSH(changes->accounts, account);
    }
}

void changes_note_job(Changes *changes, Job *job)
{
    if (!job->unsaved) {
        job->unsaved = true;
        ARRAY_PUSH(changes->jobs, job);
    }
}

void changes_retire_job(Changes *changes, Job *job)
{
    if (!job->retired) {
        job->retired = true;
        ARRAY_PUSH(changes->retired_jobs, job);
    }
}

void changes_clear(Changes *changes)
{
    changes->site_settings = false;
    changes->zones = false;
    changes->rate_changes.count = 0;
    changes->run_moves.count = 0;
    changes->settlements.count = 0;
    changes->redescribed_runs.count = 0;
    changes->recounts.count = 0;
    changes->job_changes.count = 0;
    changes->aliases.count = 0;
    changes->dropped_jobs.count = 0;
    changes->postings.count = 0;
    changes->entries.count = 0;
    changes->limits.count = 0;
    bookings_free(&changes->added_bookings);
    changes->removed_bookings.count = 0;
    closings_free(&changes->closings);
    while (changes->refunds.count > 0) {
        Refund *refund = &changes->refunds.items[--changes->refunds.count];
        run_free(refund->run);
        ARRAY_FREE(refund->days);
    }
    while (changes->entities.count > 0) {
        changes->entities.items[--changes->entities.count]->unsaved = false;
    }
    while (changes->accounts.count > 0) {
        changes->accounts.items[--changes->accounts.count]->unsaved = false;
    }
    while (changes->jobs.count > 0) {
        changes->jobs.items[--changes->jobs.count]->unsaved = false;
    }
    while (changes->runs.count > 0) {
        run_free(changes->runs.items[--changes->runs.count]);
    }
    while (changes->manual_charges.count > 0) {
        lineage_free(&changes->manual_charges.items[--changes->manual_charges.count].lineage);
    }
    while (changes->retired_jobs.count > 0) {
        Job *job = changes->retired_jobs.items[--changes->retired_jobs.count];
        job->retired = false;
        if (job_has_ended(job)) {
            job_free(job);
        }
    }
}

void changes_free(Changes *changes)
{
    changes_clear(changes);
    ARRAY_FREE(changes->entities);
    ARRAY_FREE(changes->accounts);
    ARRAY_FREE(changes->rate_changes);
    ARRAY_FREE(changes->jobs);
    ARRAY_FREE(changes->run_moves);
    ARRAY_FREE(changes->settlements);
    ARRAY_FREE(changes->redescribed_runs);
    ARRAY_FREE(changes->recounts);
    ARRAY_FREE(changes->job_changes);
    ARRAY_FREE(changes->aliases);
    ARRAY_FREE(changes->dropped_jobs);
    ARRAY_FREE(changes->runs);
    ARRAY_FREE(changes->manual_charges);
    ARRAY_FREE(changes->refunds);
    ARRAY_FREE(changes->postings);
    ARRAY_FREE(changes->entries);
    ARRAY_FREE(changes->limits);
    ARRAY_FREE(changes->removed_bookings);
    ARRAY_FREE(changes->retired_jobs);
}
