#include "daemon/store/history.h"

#include <inttypes.h>

#include "daemon/api/fields.h"
#include "daemon/api/jobs.h"
#include "daemon/api/messages.h"
#include "daemon/store/archive.h"
#include "daemon/store/jobs.h"
#include "daemon/store/requirements.h"
#include "daemon/store/runs.h"

/* The columns that read_job converts itself. query_message fills in all other fields by name. */
#define CONVERTED                                                                                  \
    "serial, state, cores, gpus, memory_mib, nodes, " REQUIREMENT_NAMES ", expedited, run"

#define FILTERS                                                                                    \
    "?1 IN (0, cluster) AND ?2 IN ('', id) AND (?3 = 0 OR +membership IN subtree) "                \
    "AND (?4 = '' OR +membership IN (SELECT id FROM nodes WHERE name = ?4)) "                      \
    "AND ?5 IN (0, partition) AND ?6 IN (0, class) AND (?7 IS NULL OR state = ?7) "                \
    "AND (?9 = 0 OR submit_time < ?9) AND (?13 IS NULL OR substr(?13, membership, 1) = x'01' "     \
    "OR substr(?14, cluster, 1) = x'01')"

/* SQLite merges the two tables and stops at the end of the page. With the view `jobs`, it would
 * sort all jobs first. */
#define SELECT_JOBS(condition)                                                                     \
    WITH_SUBTREE("?3")                                                                             \
    "SELECT " CONVERTED ", " MANAGER_WAIT_NAMES ", start_time, width, width_millionths, "          \
    "node_list, held_resources, NULL AS end_time, {fields} "                                       \
    "FROM live_jobs WHERE " FILTERS " AND " condition " UNION ALL "                                \
    "SELECT " CONVERTED ", NULL, NULL, NULL, NULL, NULL, NULL, NULL, end_time, {fields} "          \
    "FROM ended_jobs WHERE " FILTERS " AND end_time >= ?8 AND " condition " "                      \
    "ORDER BY 1 DESC LIMIT ?12"

/* SQLite uses an index only for a condition that no parameter can switch off. So a search by
 * serial and a search by id each have their own statement. */
static Query select_jobs(Database *database, const HistoryFilter *filter)
{
    const char *sql = SELECT_JOBS("serial < ?11");
    if (filter->serial != 0) {
        sql = SELECT_JOBS("serial = ?10");
    } else if (filter->id[0] != '\0') {
        sql = SELECT_JOBS("id = ?2 AND +serial < ?11");
    }
    int64_t before = filter->before_serial != 0 ? filter->before_serial : INT64_MAX;
    Query query =
        table_query(database, &any_jobs_table, sql, filter->cluster, filter->id, filter->project,
                    filter->user, filter->partition, filter->job_class, filter->state);
    query_bind(&query, filter->since, filter->until, filter->serial, before,
               (int64_t)filter->page_size + 1);
    query_bind_bytes(&query, filter->visibility.nodes, filter->visibility.node_count);
    query_bind_bytes(&query, filter->visibility.clusters, filter->visibility.cluster_count);
    return query;
}

static void describe_width(Fairshare__V1__Run *run, Width width, Arena *arena)
{
    run->width = width_rounded_up(width);
    run->exact_width = arena_copy_text(arena, width_format(width).text);
}

/* Reads the columns node_list and held_resources. */
static void read_placement(Query *query, Arena *arena, Fairshare__V1__Run *run)
{
    const char *nodes = query_text(query);
    const char *text = query_text(query);
    if (!text_is_given(text)) {
        return;
    }
    ResourceSet held = {0};
    Error error;
    if (!resource_set_parse_stored(text, &held, &error)) {
        database_fail_damaged(query->database, error.message);
    }
    run->nodes = arena_copy_text(arena, nodes);
    run->held = resource_set_to_message(arena, &held.size, &held.named);
    resource_list_free(&held.named);
}

static int compare_runs(const void *left, const void *right)
{
    const Fairshare__V1__Run *a = *(Fairshare__V1__Run *const *)left;
    const Fairshare__V1__Run *b = *(Fairshare__V1__Run *const *)right;
    int order = amount_compare(a->start_time, b->start_time);
    return order != 0 ? order : amount_compare(a->run, b->run);
}

/* Most jobs have one run or none, and ORDER BY would set up a sorter for each of them. */
static void read_settled_runs(Database *database, int64_t serial, Arena *arena,
                              Fairshare__V1__Job *job)
{
    Query query = query_begin(
        database,
        "SELECT width, width_millionths, outcome, node_list, held_resources, "
        "run, start_time, end_time, run_time, usage, "
        "(SELECT amount FROM refunds WHERE job = runs.job AND run = runs.run) AS refunded "
        "FROM runs WHERE job = ?",
        serial);
    while (query_next_row(&query)) {
        Fairshare__V1__Run *run = MESSAGE_ADD(arena, job, runs, run);
        describe_width(run, query_width(&query), arena);
        run->outcome = (Fairshare__V1__Outcome)query_outcome(&query);
        read_placement(&query, arena, run);
        query_message(&query, &run->base, arena);
        job->usage = amount_add(job->usage, run->usage);
    }
    MESSAGE_SORT(job, runs, compare_runs);
}

/* Reads the five columns of a running or suspended job's open run. */
static void read_open_run(Query *query, int64_t serial, int64_t now, Arena *arena,
                          Fairshare__V1__Job *job)
{
    Run *open = query_open_run(query, serial, job->run);
    Fairshare__V1__Run *run = MESSAGE_ADD(arena, job, runs, run);
    run->run = open->number;
    run->start_time = open->start_time;
    run->run_time = run_seconds(open, now);
    describe_width(run, open->width, arena);
    read_placement(query, arena, run);
    run->usage = run_usage(open, now);
    job->usage = amount_add(job->usage, run->usage);
    run_free(open);
}

static Fairshare__V1__Expedite *read_expedite(Database *database, int64_t serial, Arena *arena)
{
    Query query = query_begin(
        database,
        "SELECT time, author, reason FROM expedites WHERE job = ? ORDER BY id DESC LIMIT 1",
        serial);
    return query_only_message(&query, &fairshare__v1__expedite__descriptor, arena);
}

static Fairshare__V1__Job *read_job(Query *query, int64_t serial, int64_t now, Arena *arena)
{
    Fairshare__V1__Job *job = ARENA_MESSAGE(arena, job);
    job->state = (Fairshare__V1__JobState)query_job_state(query);
    Resources size;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        size.of[i] = query_integer(query);
    }
    Requirements requirements = query_requirements(query);
    job->size = resource_set_to_message(arena, &size, &requirements.resources);
    job->constraints = constraints_to_message(arena, &requirements);
    resource_list_free(&requirements.resources);
    if (query_integer(query) != 0) {
        job->expedite = read_expedite(query->database, serial, arena);
    }
    job->run = query_integer(query);
    ManagerWait *wait = query_manager_wait(query);
    job->manager_wait = manager_wait_to_message(arena, wait);
    free(wait);
    read_settled_runs(query->database, serial, arena, job);
    if ((JobState)job->state == JOB_RUNNING || (JobState)job->state == JOB_SUSPENDED) {
        read_open_run(query, serial, now, arena, job);
    }
    query_message(query, &job->base, arena);
    return job;
}

void history_read(Database *database, const HistoryFilter *filter, Arena *arena,
                  Fairshare__V1__ListHistoryResponse *page)
{
    page->archived_until = archived_until(database, filter->cluster);
    int64_t serial = 0;
    Query query = select_jobs(database, filter);
    while (query_next_row(&query)) {
        if (page->n_jobs == filter->page_size) {
            page->next_page_token = arena_copy_text(arena, units_format("%" PRId64, serial).text);
            continue;
        }
        serial = query_integer(&query);
        MESSAGE_APPEND(arena, page, jobs, read_job(&query, serial, filter->now, arena));
    }
}
