#include "daemon/store/jobs.h"

#include "daemon/store/requirements.h"
#include "daemon/store/resource_columns.h"
#include "daemon/store/runs.h"

enum {
    NO_RATE = -1 /* in job_changes, where NULL means that the rate did not change */
};

/* --- The columns that need conversions of their own --- */

DEFINE_ENUM_READER(query_job_state, JobState, job_state_name, JOB_PENDING, JOB_REQUEUED,
                   "a job has an unknown state");

static void read_value(Query *query, ValueCurve **curve)
{
    const char *text = query_text(query);
    Error error;
    if (text[0] != '\0' && !value_curve_parse(text, curve, &error)) {
        error_add_context(&error, "the value");
        database_fail_damaged(query->database, error.message);
    }
}

static void read_duration(Query *query, Distribution **distribution)
{
    const char *text = query_text(query);
    Error error;
    if (text[0] != '\0' && !distribution_parse(text, distribution, &error)) {
        error_add_context(&error, "the duration");
        database_fail_damaged(query->database, error.message);
    }
}

static void read_changed_rate(Query *query, JobChange *change)
{
    OptionalAmount rate = query_optional(query);
    change->sets_rate = rate.given;
    change->rate = rate.value != NO_RATE ? rate : (OptionalAmount){0};
}

ManagerWait *query_manager_wait(Query *query)
{
    const char *reason = query_text(query);
    return manager_wait_create(reason, query_integer(query));
}

static bool has_manager_wait(const void *job)
{
    return ((const Job *)job)->manager_wait != NULL;
}

COLUMN_TYPE(waits_for_column, Job, field->manager_wait->reason,
            field->manager_wait = query_manager_wait(query));
COLUMN_TYPE(expected_start_column, Job,
            ((OptionalAmount){field->manager_wait->expected_start != 0,
                              field->manager_wait->expected_start}),
            READ_WITH_PREVIOUS);

/* The id decides how large the struct is, so it is selected by itself, before the other columns. */
WRITTEN_COLUMN_TYPE(id_column, char, field);

COLUMN_TYPE(state_column, Job, job_state_name(field->state), field->state = query_job_state(query));
COLUMN_TYPE(value_column, ValueCurve *, value_curve_text(*field), read_value(query, field));
COLUMN_TYPE(duration_column, Distribution *, distribution_text(*field),
            read_duration(query, field));
COLUMN_TYPE(billing_rate_column, Job, job_billing_rate(field),
            job_set_billing_rate(field, query_optional(query)));
COLUMN_TYPE(changed_rate_column, JobChange,
            ((OptionalAmount){field->sets_rate, amount_or(field->rate, NO_RATE)}),
            read_changed_rate(query, field));

/* A bit field has no offset, so each needs a column type of its own. */
#define FLAG_TYPE(flag)                                                                            \
    COLUMN_TYPE(flag##_column, Job, field->flag, field->flag = query_integer(query) != 0)

FLAG_TYPE(has_own_limit);
FLAG_TYPE(held);
FLAG_TYPE(expedited);
FLAG_TYPE(is_imported);
FLAG_TYPE(lacks_start);
FLAG_TYPE(end_is_assumed);

/* --- The tables --- */

/* A column that is added here is saved, loaded and archived. The history shows it too, if the
 * message fairshare.v1.Job has a field of the same name. Keep `serial` first: fsctl expects each
 * line of an archive to begin with it. */
static const Column job_columns[] = {
    {"serial", FIELD(Job, serial)},
    {"cluster", FIELD(Job, cluster)},
    {"id", FIELD_AS(Job, id, &id_column)},
    {"submit_time", FIELD(Job, submit_time)},
    {"state", COMPUTED(&state_column)},
    {"membership", FIELD(Job, membership)},
    {"partition", FIELD(Job, partition)},
    {"class", FIELD(Job, job_class)},
    RESOURCE_COLUMNS("", Job, shape.size.of),
    {"time_limit", FIELD(Job, shape.time_limit)},
    {"has_own_limit", COMPUTED(&has_own_limit_column)},
    {"priority", FIELD(Job, priority)},
    {"held", COMPUTED(&held_column)},
    {"not_before", FIELD(Job, not_before)},
    {"value", FIELD_AS(Job, value, &value_column)},
    {"duration", FIELD_AS(Job, duration, &duration_column)},
    {"work_done", FIELD(Job, work_done)},
    {"expedited", COMPUTED(&expedited_column)},
    {"run", FIELD(Job, run_number)},
    {"waited", FIELD(Job, waited)},
    {"billing_rate", COMPUTED(&billing_rate_column)},
    {"is_imported", COMPUTED(&is_imported_column)},
    {0},
};

static const Column requirement_columns[] = {
    REQUIREMENT_COLUMNS(Job, requirements),
    {0},
};

static const Column manager_wait_columns[] = {
    {"waits_for", COMPUTED(&waits_for_column), .only_if = has_manager_wait},
    {"expected_start", COMPUTED(&expected_start_column), .only_if = has_manager_wait},
    {0},
};

static const Column ended_job_columns[] = {
    {"end_time", FIELD(Job, end_time)},
    {"lacks_start", COMPUTED(&lacks_start_column)},
    {"end_is_assumed", COMPUTED(&end_is_assumed_column)},
    {0},
};

static const Column live_job_columns[] = {
    {"waiting_since", FIELD(Job, waiting_since)},
    {"report_time", FIELD(Job, report_time)},
    {"sync_id", FIELD(Job, sync_id)},
    {0},
};

static const Column open_run_columns[] = {
    {"start_time", FIELD(Run, start_time)},
    {"width", FIELD_AS(Run, width, &whole_width_column)},
    {"width_millionths", FIELD_AS(Run, width, &width_millionths_column)},
    {"backfilled", FIELD(Run, is_backfilled)},
    {"assumed", FIELD(Run, assumed)},
    {"run_billing_rate", FIELD(Run, stated.rate)},
    {"run_usage_factor", FIELD(Run, stated.factor)},
    {0},
};

static const Column job_change_columns[] = {
    {"run", FIELD(JobChange, run_number)},
    {"time", FIELD(JobChange, time)},
    {"partition", FIELD_AS(JobChange, partition, &optional_partition_column)},
    {"class", FIELD_AS(JobChange, job_class, &optional_class_column)},
    RESOURCE_COLUMNS("", JobChange, size),
    {"billing_rate", COMPUTED(&changed_rate_column)},
    {"exclusive", FIELD(JobChange, exclusive), .is_sparse = true},
    {"resources", FIELD_AS(JobChange, resources, &shared_resources_column), .is_sparse = true},
    {"changed_resources", FIELD_AS(JobChange, changed_resources, &shared_resources_column),
     .is_sparse = true},
    {0},
};

static const Column expedite_columns[] = {
    {"expedited", FIELD(Expedite, expedited)},
    {"time", FIELD(Expedite, time)},
    {"author", FIELD(Expedite, signature.author)},
    {"reason", FIELD(Expedite, signature.reason)},
    {0},
};

/* Most live jobs are pending, and many have no requirements. To save time, their statements leave
 * out the columns that they do not use. */
static const Table plain_jobs_table = {"live_jobs", {job_columns, live_job_columns}};
static const Table live_jobs_table = {
    "live_jobs", {job_columns, live_job_columns, requirement_columns, manager_wait_columns}};
static const Table started_jobs_table = {
    "live_jobs",
    {job_columns, live_job_columns, requirement_columns, open_run_columns, placement_columns}};
static const Table open_runs_table = {"live_jobs", {open_run_columns}};
const Table ended_jobs_table = {"ended_jobs",
                                {job_columns, ended_job_columns, requirement_columns}};
const Table any_jobs_table = {.parts = {job_columns}};
const Table job_changes_table = {"job_changes", {job_change_columns}};
const Table expedites_table = {"expedites", {expedite_columns}};

/* --- Writing --- */

static void save_live(Database *database, const Job *job)
{
    if (job->run == NULL) {
        bool is_plain = job->requirements == NULL && !has_manager_wait(job);
        record_write(
            database, is_plain ? &plain_jobs_table : &live_jobs_table,
            "INSERT OR REPLACE INTO live_jobs (backfilled, {columns}) VALUES (0, {parameters})",
            job);
        return;
    }
    Query query = table_query(database, &started_jobs_table, REPLACE_ROW);
    query_bind_columns(&query, job_columns, job);
    query_bind_columns(&query, live_job_columns, job);
    query_bind_columns(&query, requirement_columns, job);
    query_bind_columns(&query, open_run_columns, job->run);
    query_bind_columns(&query, placement_columns, job->run);
    query_run(&query);
    open_run_save(database, job->run);
}

static void job_save(Database *database, const Job *job, IdRange *unused_ids)
{
    if (job->retired) {
        database_run(database, "DELETE FROM ended_jobs WHERE serial = ?", job->serial);
    }
    if (!job_has_ended(job)) {
        save_live(database, job);
        return;
    }
    id_range_clear(unused_ids);
    database_run(database, "DELETE FROM live_jobs WHERE serial = ?", job->serial);
    record_write(database, &ended_jobs_table, INSERT_ROW, job);
}

/* For an ended job that has no runs. */
static void job_drop(Database *database, int64_t serial)
{
    database_run(database, "DELETE FROM ended_jobs WHERE serial = ?", serial);
    database_run(database, "DELETE FROM job_aliases WHERE job = ?", serial);
    database_run(database, "DELETE FROM job_changes WHERE job = ?", serial);
    database_run(database, "UPDATE engine SET dropped_jobs = dropped_jobs + 1");
}

void jobs_save(Database *database, const Changes *changes, IdRange *unused_ids)
{
    run_moves_save(database, changes);
    for (size_t i = 0; i < changes->jobs.count; i++) {
        job_save(database, changes->jobs.items[i], unused_ids);
    }
    settled_runs_save(database, changes);
    ARRAY_FOREACH(const JobChange, change, changes->job_changes) {
        record_write(database, &job_changes_table, "INSERT OR REPLACE " INTO_JOB_TABLE, change,
                     change->serial);
    }
    ARRAY_FOREACH(const JobAlias, alias, changes->aliases) {
        database_run(database, "INSERT OR IGNORE INTO job_aliases (id, job) VALUES (?, ?)",
                     alias->id, alias->serial);
    }
    for (size_t i = 0; i < changes->dropped_jobs.count; i++) {
        job_drop(database, changes->dropped_jobs.items[i]);
    }
}

/* --- Reading --- */

Job *query_ended_job(Query *query, const Engine *engine)
{
    Job *job = job_create(query_text(query));
    query_record(query, job, engine);
    if (!job_has_ended(job)) {
        database_fail_damaged(query->database, "an ended job is live");
    }
    return job;
}

/* Few runs have suspensions or postings. The EXISTS test spares the others two statements. */
static Run *read_open_run(Database *database, Job *job, const Engine *engine)
{
    Run *run = memory_new(1, sizeof(*run));
    run->job = job;
    run->number = job->run_number;
    run->lineage = lineage_of(job->membership, job->partition->domain);
    Query query = table_query(
        database, &open_runs_table,
        "SELECT {loaded}, placement, EXISTS (SELECT 1 FROM suspensions WHERE job = ?1) "
        "OR EXISTS (SELECT 1 FROM run_postings WHERE job = ?1) FROM live_jobs WHERE serial = ?1",
        job->serial);
    while (query_next_row(&query)) {
        query_record(&query, run, engine);
        run->placement = query_placement(&query, job->cluster);
        if (query_integer(&query) != 0) {
            open_run_load(database, job->serial, run);
        }
    }
    return run;
}

JobList live_jobs_read(Database *database, const Engine *engine)
{
    JobList jobs = {0};
    Query query = table_query(database, &live_jobs_table,
                              "SELECT id, {loaded} FROM live_jobs ORDER BY serial");
    while (query_next_row(&query)) {
        Job *job = job_create(query_text(&query));
        query_record(&query, job, engine);
        if (job_has_ended(job)) {
            database_fail_damaged(database, "a live job has ended");
        }
        if (database->failed) {
            job_free(job);
            continue;
        }
        if (job_is_started(job)) {
            job->run = read_open_run(database, job, engine);
        }
        ARRAY_PUSH(jobs, job);
    }
    return jobs;
}

int64_t job_find_serial(Database *database, const Cluster *cluster, const char *id,
                        OptionalAmount submit_time)
{
    const Job *live = job_find(cluster, id);
    bool is_live = live != NULL && amount_or(submit_time, live->submit_time) == live->submit_time;
    /* A job that was reported late may be live, although a later one has ended. An imported job
     * does not count against it, because its time zone may be wrong. */
    int64_t from = is_live ? live->submit_time + 1 : amount_or(submit_time, 0);
    int64_t ended =
        database_integer(database,
                         "SELECT serial FROM ended_jobs WHERE id = ? AND cluster = ? "
                         "AND submit_time BETWEEN ? AND ? AND NOT (? AND is_imported) "
                         "ORDER BY submit_time DESC LIMIT 1",
                         id, cluster->entity.id, from, amount_or(submit_time, TIME_NEVER), is_live);
    return ended == 0 && is_live ? live->serial : ended;
}

void id_range_clear(IdRange *range)
{
    free(range->from);
    free(range->until);
    range->from = NULL;
    range->until = NULL;
}
