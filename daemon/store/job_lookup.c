#include "daemon/store/job_lookup.h"

#include "daemon/store/archive.h"
#include "daemon/store/runs.h"

/* How many of an id's latest jobs, and of a job's latest runs, are loaded. If there are more, as
 * many again are loaded around the time of the report. */
enum {
    JOBS_MAX = 8, /* on each side of that time */
    RUNS_MAX = 16,
};

typedef struct {
    Database *database;
    const Engine *engine;
    JobHistory *history;
    bool is_new_id; /* no ended job has the id */
} Loader;

static void add_live_job(JobHistory *history, Job *job)
{
    if (job != NULL && !job_history_has_job(history, job->serial)) {
        ARRAY_PUSH(history->jobs, job);
    }
}

/* Returns the number of rows. */
static size_t read_ended_jobs(const Loader *loader, Query *query)
{
    size_t count = 0;
    for (; query_next_row(query); count++) {
        Job *job = query_ended_job(query, loader->engine);
        if (loader->database->failed || job_history_has_job(loader->history, job->serial)) {
            job_free(job);
        } else {
            ARRAY_PUSH(loader->history->jobs, job);
        }
    }
    return count;
}

#define JOBS_WITH_ID "SELECT " ENDED_JOB_COLUMNS " FROM ended_jobs WHERE id = ? AND cluster = ? "

static size_t read_jobs_from(const Loader *loader, const JobHistoryQuery *key, const char *sql,
                             int64_t submit_time)
{
    Query query = table_query(loader->database, &ended_jobs_table, sql, key->id,
                              key->cluster->entity.id, submit_time, JOBS_MAX);
    return read_ended_jobs(loader, &query);
}

static void add_jobs_with_id(const Loader *loader, const JobHistoryQuery *key)
{
    static const char before[] =
        JOBS_WITH_ID "AND submit_time <= ? ORDER BY submit_time DESC LIMIT ?";
    static const char after[] = JOBS_WITH_ID "AND submit_time > ? ORDER BY submit_time LIMIT ?";
    add_live_job(loader->history, job_find(key->cluster, key->id));
    if (!loader->is_new_id && read_jobs_from(loader, key, before, TIME_NEVER) == JOBS_MAX) {
        read_jobs_from(loader, key, before, key->submit_time);
        read_jobs_from(loader, key, after, key->submit_time);
    }
}

/* If `cluster` is not NULL, the job must be of that cluster. */
static void add_job_by_serial(const Loader *loader, int64_t serial, const Cluster *cluster)
{
    int64_t cluster_id = cluster != NULL ? cluster->entity.id : 0;
    Query query = table_query(loader->database, &ended_jobs_table,
                              "SELECT " ENDED_JOB_COLUMNS " FROM ended_jobs "
                              "WHERE serial = ? AND ? IN (0, cluster)",
                              serial, cluster_id);
    if (read_ended_jobs(loader, &query) > 0) {
        return;
    }
    query = query_begin(loader->database,
                        "SELECT cluster, id FROM live_jobs WHERE serial = ? AND ? IN (0, cluster)",
                        serial, cluster_id);
    while (query_next_row(&query)) {
        const Cluster *own = query_entity(&query, &engine_site(loader->engine)->clusters);
        if (own != NULL) {
            add_live_job(loader->history, job_find(own, query_text(&query)));
        }
    }
}

static void add_jobs_with_alias(const Loader *loader, const JobHistoryQuery *key)
{
    Query query = query_begin(loader->database,
                              "SELECT job FROM job_aliases WHERE id = ? ORDER BY job DESC LIMIT ?",
                              key->id, JOBS_MAX);
    while (query_next_row(&query)) {
        add_job_by_serial(loader, query_integer(&query), key->cluster);
    }
}

/* Returns the last run that it added, or NULL. */
static const Run *read_runs(const Loader *loader, Query *query, Job *job)
{
    const Run *last = NULL;
    while (query_next_row(query)) {
        Run *run = query_settled_run(query, loader->engine, job->serial);
        if (loader->database->failed || job_history_run(loader->history, job, run->number)) {
            run_free(run);
        } else {
            run->job = job;
            ARRAY_PUSH(loader->history->runs, run);
            last = run;
        }
    }
    return last;
}

/* Unlike the view `runs`, this includes merged runs, because their numbers stay taken. */
#define RUNS_OF_JOB                                                                                \
    "SELECT " SETTLED_RUN_COLUMNS " FROM settlements AS runs WHERE job = ?1 AND NOT EXISTS ("      \
    "SELECT 1 FROM settlements WHERE job = ?1 AND run = runs.run AND revision > runs.revision) "

/* Without a `key`, this adds all of the job's runs. */
static void add_runs(const Loader *loader, Job *job, const JobHistoryQuery *key)
{
    JobHistory *history = loader->history;
    size_t count = history->runs.count;
    Query query =
        table_query(loader->database, &settlements_table, RUNS_OF_JOB "ORDER BY run DESC LIMIT ?2",
                    job->serial, key != NULL ? RUNS_MAX : INT64_MAX);
    const Run *oldest = read_runs(loader, &query, job);
    if (key == NULL || oldest == NULL || history->runs.count - count < RUNS_MAX) {
        return;
    }
    history->least_number = amount_max(history->least_number, oldest->number);
    if (oldest->end_time >= key->time ||
        (key->run_number != 0 && key->run_number < oldest->number)) {
        query = table_query(
            loader->database, &settlements_table,
            RUNS_OF_JOB
            "AND run IN (SELECT ?2 UNION ALL SELECT run FROM (SELECT run FROM settlements "
            "WHERE job = ?1 ORDER BY abs(start_time - ?3) LIMIT ?4))",
            job->serial, key->run_number, key->time, RUNS_MAX);
        read_runs(loader, &query, job);
    }
}

static void add_changes(const Loader *loader, const Job *job)
{
    Query query = table_query(loader->database, &job_changes_table,
                              "SELECT {loaded} FROM job_changes WHERE job = ? ORDER BY time, run",
                              job->serial);
    while (query_next_row(&query)) {
        JobChange change = {.serial = job->serial};
        query_record(&query, &change, loader->engine);
        ARRAY_PUSH(loader->history->changes, change);
    }
}

/* The history's jobs before the position `first` have theirs already. */
static void add_runs_and_changes(const Loader *loader, size_t first, const JobHistoryQuery *key)
{
    JobHistory *history = loader->history;
    for (size_t i = first; i < history->jobs.count; i++) {
        add_runs(loader, history->jobs.items[i], key);
        add_changes(loader, history->jobs.items[i]);
    }
    history->is_loaded = true;
}

static bool is_within(const IdRange *range, const char *id)
{
    return range->from != NULL && strcmp(range->from, id) <= 0 &&
           (range->until == NULL || strcmp(id, range->until) < 0);
}

/* Whether no ended job of any cluster has the id. If the id is outside `range`, this looks it up,
 * and makes the range begin there. */
static bool is_id_unused(Database *database, IdRange *range, const char *id)
{
    if (is_within(range, id)) {
        return true;
    }
    id_range_clear(range);
    Query query =
        query_begin(database, "SELECT id FROM ended_jobs WHERE id >= ? ORDER BY id LIMIT 1", id);
    if (query_next_row(&query)) {
        range->until = memory_copy_text(query_text(&query));
        query_end(&query);
    }
    range->from = database->failed ? NULL : memory_copy_text(id);
    return is_within(range, id);
}

JobHistory job_history_load(Database *database, const Engine *engine, const JobHistoryQuery *key,
                            IdRange *unused_ids)
{
    bool is_new_id =
        key->is_submission && unused_ids != NULL && is_id_unused(database, unused_ids, key->id);
    JobHistory history = {0};
    Loader loader = {database, engine, &history, is_new_id};
    add_jobs_with_id(&loader, key);
    if (!is_new_id) {
        add_jobs_with_alias(&loader, key);
    }
    if (text_is_given(key->raw_id) && strcmp(key->raw_id, key->id) != 0) {
        JobHistoryQuery raw = *key;
        raw.id = key->raw_id;
        add_jobs_with_id(&loader, &raw);
        add_jobs_with_alias(&loader, &raw);
    }
    add_runs_and_changes(&loader, 0, key);
    int64_t time = amount_or(key->archive_time, -1);
    if (time >= 0 && time < engine_now(engine) - ARCHIVE_AGE_MIN) {
        int64_t until = archived_until(database, key->cluster->entity.id);
        history.archived_until = time < until ? until : 0;
    }
    return history;
}

JobHistory job_history_load_job(Database *database, const Engine *engine, int64_t serial)
{
    JobHistory history = {0};
    Loader loader = {database, engine, .history = &history};
    add_job_by_serial(&loader, serial, NULL);
    add_runs_and_changes(&loader, 0, NULL);
    return history;
}

/* Selects a job of the same membership whose run is known only by the kind of id that the key
 * lacks. An array task's raw id is never below the id of its array. ?4 and ?5 are the key's start
 * and end, and ?6 is its submission time. */
#define SELECT_DUPLICATE(condition)                                                                \
    "SELECT job FROM runs JOIN ended_jobs ON serial = job "                                        \
    "WHERE assumed & 768 AND assumed & 768 = ?1 AND runs.membership = ?2 AND runs.cores = ?3 "     \
    "AND " condition " AND cluster = ?7 AND iif(?1 = 256, 0 + id >= 0 + ?8, 0 + id <= 0 + ?8) "    \
    "AND NOT EXISTS (SELECT 1 FROM job_aliases WHERE job = serial) LIMIT 1"

#define SUBMIT_TIME "coalesce(runs.submit_time, ended_jobs.submit_time)"

/* A later run that events reported has no submission time of its own. */
#define IS_EQUAL                                                                                   \
    "start_time = ?4 AND runs.end_time = ?5 "                                                      \
    "AND (" SUBMIT_TIME " = ?6 OR ?6 IS NULL OR (runs.run > 1 AND runs.submit_time IS NULL))"

/* The same run, by clocks that differ by a few seconds. */
#define IS_NEAR                                                                                    \
    "start_time BETWEEN ?4 - 5 AND ?4 + 5 AND abs(runs.end_time - ?5) <= 5 "                       \
    "AND (?6 IS NULL OR abs(" SUBMIT_TIME " - ?6) <= 5)"

/* The same run, read in another time zone. Zones differ by multiples of 15 minutes. */
#define IS_SHIFTED                                                                                 \
    "start_time > ?4 - 86400 AND start_time < ?4 + 86400 AND (start_time - ?4) % 900 = 0 "         \
    "AND runs.end_time - ?5 = start_time - ?4 AND " SUBMIT_TIME " - ?6 = start_time - ?4"

#define OVERLAPS                                                                                   \
    "start_time >= ?6 - 5 AND start_time < ?5 AND runs.end_time > ?4 "                             \
    "AND (abs(" SUBMIT_TIME " - ?6) <= 5 OR (assumed & 1 AND abs(start_time - ?4) <= 5))"

static int64_t find_duplicate(Database *database, const char *sql, const DuplicateQuery *key)
{
    _Static_assert(ASSUMED_ID == 256 && ASSUMED_RAW_ID == 512, "the index has these numbers");
    return database_integer(database, sql, key->has_only_raw_id ? ASSUMED_RAW_ID : ASSUMED_ID,
                            key->membership->entity.id, key->cores, key->span.from, key->span.until,
                            key->submit_time, key->cluster->entity.id, key->id);
}

void job_history_add_duplicate(JobHistory *history, Database *database, const Engine *engine,
                               const DuplicateQuery *key)
{
    int64_t serial = find_duplicate(database, SELECT_DUPLICATE(IS_EQUAL), key);
    if (serial == 0) {
        serial = find_duplicate(database, SELECT_DUPLICATE(IS_SHIFTED), key);
    }
    if (serial == 0 && key->reported != NULL) {
        serial = find_duplicate(database, SELECT_DUPLICATE(IS_NEAR), key);
    }
    if (serial != 0) {
        Loader loader = {database, engine, .history = history};
        size_t first = history->jobs.count;
        add_job_by_serial(&loader, serial, key->cluster);
        add_runs_and_changes(&loader, first, NULL);
    }
}

bool job_history_has_possible_duplicate(Database *database, const DuplicateQuery *key)
{
    return find_duplicate(database, SELECT_DUPLICATE(OVERLAPS), key) != 0;
}
