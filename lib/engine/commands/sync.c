#include "lib/engine/commands/sync.h"

#include <inttypes.h>

#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/lifecycle.h"

int64_t sync_begin(Engine *engine, Cluster *cluster)
{
    /* An abandoned sync says nothing about the jobs that it never came to. */
    if (!cluster->sync_open) {
        cluster->catch_up_time = cluster->heard_time;
    }
    cluster->sync_heard_time = cluster->heard_time;
    cluster->sync_open = true;
    cluster->sync_id++;
    cluster_hear(engine, cluster);
    changes_note_entity(&engine->changes, &cluster->entity);
    return cluster->sync_id;
}

static bool was_named_in(const Job *job, int64_t sync_id)
{
    return job->sync_id == (uint32_t)sync_id;
}

void sync_note_report(Engine *engine, Job *job)
{
    const Cluster *cluster = job->cluster;
    bool is_first_mention = cluster->sync_open && !was_named_in(job, cluster->sync_id);
    if (job->unsaved || (is_first_mention && !job_has_ended(job))) {
        job->report_time = engine->now;
        job->sync_id = (uint32_t)cluster->sync_id;
        changes_note_job(&engine->changes, job);
    }
}

/* Word from the cluster since an abandoned sync began vouches only for jobs that it has named. */
static int64_t last_known_alive(const Job *job)
{
    const Cluster *cluster = job->cluster;
    bool was_named = was_named_in(job, cluster->sync_id - 1);
    return amount_max(was_named ? cluster->sync_heard_time : cluster->catch_up_time,
                      job->report_time);
}

bool sync_end(Engine *engine, Cluster *cluster, int64_t sync_id, JobList *lost, Error *error)
{
    if (sync_id < 1 || sync_id != cluster->sync_id) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "%" PRId64 " is not the latest sync of cluster '%s'; begin a new one", sync_id,
                    cluster->entity.name);
    }
    for (Job *job = cluster->jobs.first; cluster->sync_open && job != NULL; job = job->next) {
        if (!was_named_in(job, sync_id)) {
            ARRAY_PUSH(*lost, job);
        }
    }
    /* Returns stop at the maximum, so the order matters, and the table's changes on loading. */
    job_list_sort(lost);
    for (size_t i = 0; i < lost->count; i++) {
        Job *job = lost->items[i];
        lifecycle_end(engine, job, OUTCOME_LOST, last_known_alive(job));
    }
    cluster->sync_open = false;
    cluster_hear(engine, cluster);
    changes_note_entity(&engine->changes, &cluster->entity);
    return true;
}
