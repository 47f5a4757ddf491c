#include "lib/engine/analysis/checkpoint.h"

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/lifecycle.h"
#include "lib/engine/queue/live_jobs.h"

static MonthUsages copy_usages(const MonthUsages *usages)
{
    MonthUsages copy = {0};
    for (size_t i = 0; i < usages->count; i++) {
        ARRAY_PUSH(copy, usages->items[i]);
    }
    return copy;
}

static Job *copy_job(const Job *job)
{
    Job *copy = job_create(job->id);
    memcpy(copy, job, offsetof(Job, id));
    copy->value = value_curve_copy(job->value);
    copy->duration = distribution_copy(job->duration);
    if (job->run != NULL) {
        copy->run = run_copy(job->run);
        copy->run->job = copy;
    }
    copy->timer_slot = 0;
    return copy;
}

static void save_accounts(Checkpoint *checkpoint, const ShareNode *node)
{
    for (size_t i = 0; i < node->accounts.count; i++) {
        Account *account = node->accounts.items[i];
        SavedAccount saved = {account, *account, *account->fairshare, *account->funding};
        saved.funding.posted = copy_usages(&saved.account->funding->posted);
        /* Placing the running jobs adds these two up again. */
        saved.funding.accrual = (Accrual){0};
        saved.fairshare.running_charge = 0;
        ARRAY_PUSH(checkpoint->accounts, saved);
    }
}

Checkpoint checkpoint_take(Engine *engine)
{
    engine_refresh(engine);
    changes_clear(&engine->site.changes);
    Checkpoint checkpoint = {engine->site.now, engine->site.last_serial, engine->site.ledger_due,
                             .rates = engine->rates};
    for (size_t i = 0; i < engine->site.clusters.all.count; i++) {
        const Cluster *cluster = (const Cluster *)engine->site.clusters.all.items[i];
        for (const Job *job = cluster->jobs.first; job != NULL; job = job->next) {
            ARRAY_PUSH(checkpoint.jobs, copy_job(job));
        }
    }
    job_list_sort(&checkpoint.jobs);
    for (size_t i = 0; i < engine->site.share_nodes.all.count; i++) {
        save_accounts(&checkpoint, (const ShareNode *)engine->site.share_nodes.all.items[i]);
    }
    return checkpoint;
}

/* Leaves the jobs that have been pending all along, which in a long queue is most. */
static void remove_changed_jobs(const Checkpoint *checkpoint, Engine *engine, Cluster *cluster)
{
    for (Job *job = cluster->jobs.first, *next = NULL; job != NULL; job = next) {
        next = job->next;
        if (job->state != JOB_PENDING || job->serial > checkpoint->last_serial) {
            lifecycle_end(&engine->site, job, OUTCOME_CANCELLED, engine->site.now);
        }
    }
}

static void restore_account(const SavedAccount *saved)
{
    ARRAY_FREE(saved->account->funding->posted);
    *saved->account = saved->state;
    *saved->account->fairshare = saved->fairshare;
    *saved->account->funding = saved->funding;
    saved->account->funding->posted = copy_usages(&saved->funding.posted);
}

void checkpoint_restore(const Checkpoint *checkpoint, Engine *engine)
{
    for (size_t i = 0; i < engine->site.clusters.all.count; i++) {
        remove_changed_jobs(checkpoint, engine, (Cluster *)engine->site.clusters.all.items[i]);
    }
    changes_clear(&engine->site.changes);
    for (size_t i = 0; i < checkpoint->accounts.count; i++) {
        restore_account(&checkpoint->accounts.items[i]);
    }
    engine->site.now = checkpoint->time;
    engine->site.last_serial = checkpoint->last_serial;
    engine->site.ledger_due = checkpoint->ledger_due;
    engine->rates = checkpoint->rates;
    live_jobs_refresh_all(&engine->site);
    for (size_t i = 0; i < checkpoint->jobs.count; i++) {
        const Job *saved = checkpoint->jobs.items[i];
        if (job_find(saved->cluster, saved->id) == NULL) {
            lifecycle_admit(&engine->site, copy_job(saved));
        }
    }
}

void checkpoint_free(Checkpoint *checkpoint)
{
    for (size_t i = 0; i < checkpoint->jobs.count; i++) {
        job_free(checkpoint->jobs.items[i]);
    }
    for (size_t i = 0; i < checkpoint->accounts.count; i++) {
        ARRAY_FREE(checkpoint->accounts.items[i].funding.posted);
    }
    ARRAY_FREE(checkpoint->jobs);
    ARRAY_FREE(checkpoint->accounts);
}
