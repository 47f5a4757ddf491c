#include "daemon/store/job_rows.h"

#include "daemon/store/usage_rows.h"
#include "lib/jobs/job_edit.h"

/* What live_jobs and ended_jobs have in common. */
#define JOB_COLUMNS                                                                                \
    "serial, cluster, id, submit_time, state, membership, partition, class, cores, gpus, "         \
    "memory_mib, nodes, time_limit, has_own_limit, priority, held, not_before, value, duration, "  \
    "work_done, expedited, run, waited, billing_rate"
#define JOB_PARAMETERS "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"

#define LIVE_COLUMNS                                                                               \
    JOB_COLUMNS                                                                                    \
        ", waiting_since, report_time, sync_id, start_time, width, width_millionths, backfilled"
#define ENDED_COLUMNS JOB_COLUMNS ", end_time"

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
    job->membership = query_entity(query, &engine->nodes);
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

Outcome query_outcome(Query *query)
{
    const char *name = query_text(query);
    for (Outcome outcome = OUTCOME_FINISHED; outcome <= OUTCOME_LOST; outcome++) {
        if (strcmp(name, outcome_name(outcome)) == 0) {
            return outcome;
        }
    }
    database_fail_damaged(query->database, "a run has an unknown outcome");
    return OUTCOME_LOST;
}

/* A job is saved after each event, so only its latest suspension can be new. */
void run_save_last_suspension(Database *database, const Run *run)
{
    const Span *last = &run->suspensions.items[run->suspensions.count - 1];
    Query query =
        query_begin(database, "INSERT OR REPLACE INTO suspensions (job, run, revision, number, "
                              "suspend_time, resume_time) VALUES (?, ?, 0, ?, ?, ?)");
    query_bind(&query, run->job->serial);
    query_bind(&query, run->number);
    query_bind(&query, (int64_t)run->suspensions.count);
    query_bind(&query, last->from);
    query_bind_optional(&query, (OptionalAmount){last->until != TIME_NEVER, last->until});
    query_run(&query);
}

static void suspensions_load(Database *database, int64_t serial, Run *run)
{
    Query query =
        query_begin(database, "SELECT suspend_time, resume_time FROM suspensions "
                              "WHERE job = ? AND run = ? AND revision = 0 ORDER BY number");
    query_bind(&query, serial);
    query_bind(&query, run->number);
    while (query_next_row(&query)) {
        Span span;
        span.from = query_integer(&query);
        span.until = amount_or(query_optional(&query), TIME_NEVER);
        ARRAY_PUSH(run->suspensions, span);
    }
}

static void save_run_postings(Database *database, const Run *run)
{
    for (size_t i = 0; i < run->posted.count; i++) {
        Query query = query_begin(
            database, "INSERT OR REPLACE INTO run_postings (job, month, usage) VALUES (?, ?, ?)");
        query_bind(&query, run->job->serial);
        query_bind_short_text(&query, month_format(run->posted.items[i].month));
        query_bind(&query, run->posted.items[i].usage);
        query_run(&query);
    }
}

static void save_live(Database *database, const Job *job)
{
    const Run *run = job->run;
    Query query = begin_job(database, job,
                            "INSERT OR REPLACE INTO live_jobs (" LIVE_COLUMNS
                            ") VALUES (" JOB_PARAMETERS ", ?, ?, ?, ?, ?, ?, ?)");
    query_bind(&query, job->waiting_since);
    query_bind(&query, job->report_time);
    query_bind(&query, job->sync_id);
    query_bind_optional(&query, run != NULL ? amount_given(run->start_time) : (OptionalAmount){0});
    Wide width = run != NULL ? run->width.millionths : 0;
    query_bind_optional(&query, (OptionalAmount){run != NULL, (int64_t)(width / MILLIONTHS)});
    query_bind(&query, (int64_t)(width % MILLIONTHS));
    query_bind(&query, run != NULL && run->is_backfilled);
    query_run(&query);
    if (run != NULL) {
        save_run_postings(database, run);
    }
}

static void delete_job(Database *database, const Job *job, const char *sql)
{
    Query query = query_begin(database, sql);
    query_bind(&query, job->serial);
    query_run(&query);
}

void job_save(Store *store, const Job *job)
{
    Database *database = &store->database;
    if (job->run != NULL && job->run->suspensions.count > 0) {
        run_save_last_suspension(database, job->run);
    }
    if (job->retired) {
        delete_job(database, job, "DELETE FROM ended_jobs WHERE serial = ?");
    }
    if (!job_has_ended(job)) {
        save_live(database, job);
        return;
    }
    id_gap_clear(&store->new_ids);
    delete_job(database, job, "DELETE FROM live_jobs WHERE serial = ?");
    Query query = begin_job(
        database, job, "INSERT INTO ended_jobs (" ENDED_COLUMNS ") VALUES (" JOB_PARAMETERS ", ?)");
    query_bind(&query, job->end_time);
    query_run(&query);
}

Run *query_bare_run(Query *query, int64_t serial, int64_t number)
{
    Run *run = memory_new(1, sizeof(*run));
    run->number = number;
    run->start_time = query_integer(query);
    run->width = query_width(query);
    suspensions_load(query->database, serial, run);
    return run;
}

Run *query_open_run(Query *query, int64_t serial, int64_t number)
{
    Run *run = query_bare_run(query, serial, number);
    Query postings =
        query_begin(query->database, "SELECT month, usage FROM run_postings WHERE job = ?");
    query_bind(&postings, serial);
    while (query_next_row(&postings)) {
        MonthUsage *posted = month_usages_at(&run->posted, query_month(&postings));
        posted->usage = query_integer(&postings);
    }
    return run;
}

Run *query_settled_run(Query *query, const Engine *engine, int64_t serial)
{
    Run *run = query_bare_run(query, serial, query_integer(query));
    run->outcome = query_outcome(query);
    run->end_time = query_integer(query);
    run->lineage = query_lineage(query, engine);
    run->is_refunded = query_integer(query);
    return run;
}

JobList live_jobs_read(Database *database, const Engine *engine)
{
    JobList jobs = {0};
    Query query = query_begin(database, "SELECT " LIVE_COLUMNS " FROM live_jobs ORDER BY serial");
    while (query_next_row(&query)) {
        Job *job = read_job(&query, engine);
        job->waiting_since = query_integer(&query);
        job->report_time = query_integer(&query);
        job->sync_id = query_integer(&query);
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
            job->run->job = job;
            job->run->lineage = lineage_of(job->membership, job->partition->domain);
        }
        ARRAY_PUSH(jobs, job);
    }
    return jobs;
}

static void recall_run(Database *database, const Engine *engine, Job *job)
{
    Query query =
        query_begin(database, "SELECT " SETTLED_RUN_COLUMNS " FROM runs WHERE job = ? AND run = ?");
    query_bind(&query, job->serial);
    query_bind(&query, job->run_number);
    while (query_next_row(&query)) {
        job->run = query_settled_run(&query, engine, job->serial);
        job->run->job = job;
    }
}

Job *job_recall(Database *database, const Engine *engine, const Cluster *cluster, const char *id,
                OptionalAmount submit_time)
{
    Query query =
        query_begin(database, "SELECT " ENDED_COLUMNS
                              " FROM ended_jobs WHERE id = ? AND cluster = ? AND submit_time "
                              "BETWEEN ? AND ? ORDER BY submit_time DESC LIMIT 1");
    query_bind_text(&query, id);
    query_bind(&query, cluster->entity.id);
    query_bind(&query, amount_or(submit_time, 0));
    query_bind(&query, amount_or(submit_time, TIME_NEVER));
    Job *job = NULL;
    while (query_next_row(&query)) {
        job = read_job(&query, engine);
        job->end_time = query_integer(&query);
        recall_run(database, engine, job);
    }
    if (database->failed) {
        job_free(job);
        return NULL;
    }
    return job;
}

int64_t job_find_serial(Database *database, const Engine *engine, const Cluster *cluster,
                        const char *id, OptionalAmount submit_time)
{
    const Job *live = job_find(cluster, id);
    if (live != NULL && amount_or(submit_time, live->submit_time) == live->submit_time) {
        return live->serial;
    }
    Job *ended = job_recall(database, engine, cluster, id, submit_time);
    int64_t serial = ended != NULL ? ended->serial : 0;
    job_free(ended);
    return serial;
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
