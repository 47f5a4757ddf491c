#include "daemon/store/jobs.h"
#include "lib/engine/commands/job_edit.h"

#define JOB_PARAMETERS "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"

#define LIVE_JOB_COLUMNS                                                                           \
    JOB_ROW_COLUMNS ", waiting_since, report_time, sync_id, start_time, width, width_millionths, " \
                    "backfilled, assumed, run_billing_rate, run_usage_factor"

static Query begin_job(Database *database, const Job *job, const char *sql)
{
    Query query = query_begin(database, sql);
    query_bind(&query, job->serial);
    query_bind(&query, job->cluster->entity.id);
    query_bind_text(&query, job->id);
    query_bind(&query, job->submit_time);
    query_bind_text(&query, job_state_name(job->state));
    query_bind(&query, job->membership->entity.id);
    query_bind(&query, job->partition->entity.id);
    query_bind(&query, job->job_class->entity.id);
    query_bind_resources(&query, &job->shape.size);
    query_bind(&query, job->shape.time_limit);
    query_bind(&query, job->has_own_limit);
    query_bind(&query, job->priority);
    query_bind(&query, job->held);
    query_bind(&query, job->not_before);
    query_bind_text(&query, value_curve_text(job->value));
    query_bind_text(&query, distribution_text(job->duration));
    query_bind(&query, job->work_done);
    query_bind(&query, job->expedited);
    query_bind(&query, job->run_number);
    query_bind(&query, job->waited);
    query_bind_optional(&query, job_billing_rate(job));
    query_bind(&query, job->is_imported);
    return query;
}

static void read_value_and_duration(Query *query, Job *job)
{
    const char *value = query_text(query);
    const char *duration = query_text(query);
    JobEdit edit = {0};
    Error error;
    if (!job_edit_parse(&edit, value, duration, &error)) {
        database_fail_damaged(query->database, error.message);
    }
    job->value = edit.value;
    job->duration = edit.duration;
}

static Job *read_job(Query *query, const Engine *engine)
{
    int64_t serial = query_integer(query);
    Cluster *cluster = query_entity(query, &engine->clusters);
    Job *job = job_create(query_text(query));
    job->serial = serial;
    job->cluster = cluster;
    job->submit_time = query_integer(query);
    job->state = query_job_state(query);
    job->membership = query_entity(query, &engine->share_nodes);
    job->partition = query_entity(query, &engine->partitions);
    job->job_class = query_entity(query, &engine->classes);
    job->shape.size = query_resources(query);
    job->shape.time_limit = query_integer(query);
    job->has_own_limit = query_integer(query);
    job->priority = (uint8_t)query_integer(query);
    job->held = query_integer(query);
    job->not_before = query_integer(query);
    read_value_and_duration(query, job);
    job->work_done = query_integer(query);
    job->expedited = query_integer(query);
    job->run_number = query_integer(query);
    job->waited = query_integer(query);
    job_set_billing_rate(job, query_optional(query));
    job->is_imported = query_integer(query);
    return job;
}

JobState query_job_state(Query *query)
{
    const char *name = query_text(query);
    for (JobState state = JOB_PENDING; state <= JOB_REQUEUED; state++) {
        if (strcmp(name, job_state_name(state)) == 0) {
            return state;
        }
    }
    database_fail_damaged(query->database, "a job has an unknown state");
    return JOB_LOST;
}

static void save_live(Database *database, const Job *job)
{
    static const Run none;
    const Run *run = job->run != NULL ? job->run : &none;
    Query query = begin_job(database, job,
                            "INSERT OR REPLACE INTO live_jobs (" LIVE_JOB_COLUMNS ") "
                            "VALUES (" JOB_PARAMETERS ", ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    query_bind(&query, job->waiting_since);
    query_bind(&query, job->report_time);
    query_bind(&query, job->sync_id);
    bool is_started = job->run != NULL;
    query_bind_optional(&query, (OptionalAmount){is_started, run->start_time});
    query_bind_optional(
        &query, (OptionalAmount){is_started, (int64_t)(run->width.millionths / MILLIONTHS)});
    query_bind(&query, (int64_t)(run->width.millionths % MILLIONTHS));
    query_bind(&query, run->is_backfilled);
    query_bind(&query, run->assumed);
    query_bind_optional(&query, run->stated.rate);
    query_bind_optional(&query, run->stated.factor);
    query_run(&query);
    if (is_started) {
        run_save_suspensions(database, job->run);
        run_save_postings(database, run);
    }
}

static void delete_job(Database *database, int64_t serial, const char *sql)
{
    Query query = query_begin(database, sql);
    query_bind(&query, serial);
    query_run(&query);
}

static void job_save(Database *database, const Job *job, IdRange *unused_ids)
{
    if (job->retired) {
        delete_job(database, job->serial, "DELETE FROM ended_jobs WHERE serial = ?");
    }
    if (!job_has_ended(job)) {
        save_live(database, job);
        return;
    }
    id_range_clear(unused_ids);
    delete_job(database, job->serial, "DELETE FROM live_jobs WHERE serial = ?");
    Query query = begin_job(database, job,
                            "INSERT INTO ended_jobs (" ENDED_JOB_COLUMNS ") "
                            "VALUES (" JOB_PARAMETERS ", ?, ?, ?)");
    query_bind(&query, job->end_time);
    query_bind(&query, job->lacks_start);
    query_bind(&query, job->end_is_assumed);
    query_run(&query);
}

static void job_drop(Database *database, int64_t serial)
{
    delete_job(database, serial, "DELETE FROM ended_jobs WHERE serial = ?");
    delete_job(database, serial, "DELETE FROM job_aliases WHERE job = ?");
    delete_job(database, serial, "DELETE FROM job_changes WHERE job = ?");
    Query query = query_begin(database, "UPDATE engine SET dropped_jobs = dropped_jobs + 1");
    query_run(&query);
}

Job *query_ended_job(Query *query, const Engine *engine)
{
    Job *job = read_job(query, engine);
    job->end_time = query_integer(query);
    job->lacks_start = query_integer(query);
    job->end_is_assumed = query_integer(query);
    if (!job_has_ended(job)) {
        database_fail_damaged(query->database, "an ended job is live");
    }
    return job;
}

JobList live_jobs_read(Database *database, const Engine *engine)
{
    JobList jobs = {0};
    Query query =
        query_begin(database, "SELECT " LIVE_JOB_COLUMNS " FROM live_jobs ORDER BY serial");
    while (query_next_row(&query)) {
        Job *job = read_job(&query, engine);
        job->waiting_since = query_integer(&query);
        job->report_time = query_integer(&query);
        job->sync_id = (uint32_t)query_integer(&query);
        if (job_has_ended(job)) {
            database_fail_damaged(database, "a live job has ended");
        }
        if (database->failed) {
            job_free(job);
            continue;
        }
        if (job_is_started(job)) {
            job->run = query_open_run(&query, job->serial, job->run_number);
            job->run->is_backfilled = query_integer(&query);
            job->run->assumed = (unsigned)query_integer(&query);
            job->run->stated.rate = query_optional(&query);
            job->run->stated.factor = query_optional(&query);
            job->run->job = job;
            job->run->lineage = lineage_of(job->membership, job->partition->domain);
        }
        ARRAY_PUSH(jobs, job);
    }
    return jobs;
}

int64_t job_find_serial(Database *database, const Cluster *cluster, const char *id,
                        OptionalAmount submit_time)
{
    const Job *live = job_find(cluster, id);
    if (live != NULL && amount_or(submit_time, live->submit_time) == live->submit_time) {
        return live->serial;
    }
    Query query =
        query_begin(database, "SELECT serial FROM ended_jobs WHERE id = ? AND cluster = ? "
                              "AND submit_time BETWEEN ? AND ? "
                              "ORDER BY submit_time DESC LIMIT 1");
    query_bind_text(&query, id);
    query_bind(&query, cluster->entity.id);
    query_bind(&query, amount_or(submit_time, 0));
    query_bind(&query, amount_or(submit_time, TIME_NEVER));
    return query_only_integer(&query);
}

void expedite_save(Database *database, const Job *job, int64_t time, Signature signature)
{
    Query query = query_begin(database, "INSERT INTO expedites (id, job, expedited, time, author, "
                                        "reason) VALUES (NULL, ?, ?, ?, ?, ?)");
    query_bind(&query, job->serial);
    query_bind(&query, job->expedited);
    query_bind(&query, time);
    query_bind_text(&query, signature.author);
    query_bind_text(&query, signature.reason);
    query_run(&query);
}

static bool is_within(const IdRange *range, const char *id)
{
    return range->from != NULL && strcmp(range->from, id) <= 0 &&
           (range->until == NULL || strcmp(id, range->until) < 0);
}

bool job_id_is_unused(Database *database, IdRange *range, const char *id)
{
    if (is_within(range, id)) {
        return true;
    }
    id_range_clear(range);
    Query query = query_begin(database, "SELECT id FROM ended_jobs WHERE id >= ? "
                                        "ORDER BY id LIMIT 1");
    query_bind_text(&query, id);
    if (query_next_row(&query)) {
        range->until = memory_copy_text(query_text(&query));
        query_end(&query);
    }
    range->from = database->failed ? NULL : memory_copy_text(id);
    return is_within(range, id);
}

void id_range_clear(IdRange *range)
{
    free(range->from);
    free(range->until);
    range->from = NULL;
    range->until = NULL;
}

static OptionalAmount id_of(const void *entity)
{
    return entity != NULL ? amount_given(((const Entity *)entity)->id) : (OptionalAmount){0};
}

static void job_change_save(Database *database, const JobChange *change)
{
    Query query = query_begin(
        database,
        "INSERT OR REPLACE INTO job_changes (job, run, time, partition, class, "
        "cores, gpus, memory_mib, nodes, billing_rate) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    query_bind(&query, change->serial);
    query_bind(&query, change->run_number);
    query_bind(&query, change->time);
    query_bind_optional(&query, id_of(change->partition));
    query_bind_optional(&query, id_of(change->job_class));
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        query_bind_optional(&query, change->size[i]);
    }
    query_bind_optional(&query, (OptionalAmount){change->sets_rate, amount_or(change->rate, -1)});
    query_run(&query);
}

static void job_alias_save(Database *database, const JobAlias *alias)
{
    Query query =
        query_begin(database, "INSERT OR IGNORE INTO job_aliases (id, job) VALUES (?, ?)");
    query_bind_text(&query, alias->id);
    query_bind(&query, alias->serial);
    query_run(&query);
}

/* A run that moves frees its number for one that is written after it. */
void jobs_save(Database *database, const Changes *changes, IdRange *unused_ids)
{
    for (size_t i = 0; i < changes->run_moves.count; i++) {
        run_move_save(database, &changes->run_moves.items[i]);
    }
    for (size_t i = 0; i < changes->jobs.count; i++) {
        job_save(database, changes->jobs.items[i], unused_ids);
    }
    for (size_t i = 0; i < changes->settlements.count; i++) {
        const Settlement *settlement = &changes->settlements.items[i];
        settlement_save(database, settlement);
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
