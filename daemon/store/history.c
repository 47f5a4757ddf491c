#include "daemon/store/history.h"

#include <inttypes.h>

#include "daemon/api/messages.h"
#include "daemon/store/archive.h"
#include "daemon/store/jobs.h"

#define JOB_COLUMNS                                                                                \
    "serial, id, (SELECT name FROM clusters WHERE id = cluster), submit_time, state, "             \
    "(SELECT project FROM memberships WHERE id = membership), "                                    \
    "(SELECT name FROM nodes WHERE id = membership), "                                             \
    "(SELECT name FROM partitions WHERE id = partition), "                                         \
    "(SELECT name FROM classes WHERE id = class), cores, gpus, memory_mib, nodes, time_limit, "    \
    "priority, held, not_before, value, duration, work_done, expedited, run"

#define FILTERS                                                                                    \
    "?1 IN (0, cluster) AND ?2 IN ('', id) AND (?3 = 0 OR +membership IN subtree) "                \
    "AND (?4 = '' OR +membership IN (SELECT id FROM nodes WHERE name = ?4)) "                      \
    "AND ?5 IN (0, partition) AND ?6 IN (0, class) AND (?7 IS NULL OR state = ?7) "                \
    "AND (?9 = 0 OR submit_time < ?9) AND (?13 IS NULL OR substr(?13, membership, 1) = x'01' "     \
    "OR substr(?14, cluster, 1) = x'01')"

/* This merges the two tables and stops at the page's end. The view `jobs` would be sorted whole. */
#define SELECT_JOBS(condition)                                                                     \
    WITH_SUBTREE("?3")                                                                             \
    "SELECT " JOB_COLUMNS ", NULL, start_time, width, width_millionths FROM live_jobs "            \
    "WHERE " FILTERS " AND " condition " UNION ALL "                                               \
    "SELECT " JOB_COLUMNS ", end_time, NULL, NULL, NULL FROM ended_jobs "                          \
    "WHERE " FILTERS " AND end_time >= ?8 AND " condition " ORDER BY serial DESC LIMIT ?12"

/* SQLite uses an index only for a condition that holds whatever the parameters. */
static Query select_jobs(Database *database, const HistoryFilter *filter)
{
    const char *sql = SELECT_JOBS("serial < ?11");
    if (filter->serial != 0) {
        sql = SELECT_JOBS("serial = ?10");
    } else if (filter->id[0] != '\0') {
        sql = SELECT_JOBS("id = ?2 AND +serial < ?11");
    }
    Query query = query_begin(database, sql);
    query_bind(&query, filter->cluster);
    query_bind_text(&query, filter->id);
    query_bind(&query, filter->project);
    query_bind_text(&query, filter->user);
    query_bind(&query, filter->partition);
    query_bind(&query, filter->job_class);
    query_bind_text(&query, filter->state);
    query_bind(&query, filter->since);
    query_bind(&query, filter->until);
    query_bind(&query, filter->serial);
    query_bind(&query, filter->before_serial != 0 ? filter->before_serial : INT64_MAX);
    query_bind(&query, (int64_t)filter->page_size + 1);
    query_bind_bytes(&query, filter->visibility.nodes, filter->visibility.node_count);
    query_bind_bytes(&query, filter->visibility.clusters, filter->visibility.cluster_count);
    return query;
}

typedef ARRAY(Fairshare__V1__Run *) Runs;

static void describe_width(Fairshare__V1__Run *run, Width width, Arena *arena)
{
    run->width = width_rounded_up(width);
    run->exact_width = arena_copy_text(arena, width_format(width).text);
}

static void read_settled_runs(Database *database, int64_t serial, Arena *arena, Runs *runs)
{
    Query query = query_begin(
        database, "SELECT run, start_time, end_time, run_time, width, width_millionths, usage, "
                  "outcome, (SELECT amount FROM refunds WHERE job = runs.job AND run = runs.run) "
                  "FROM runs WHERE job = ? ORDER BY start_time, run");
    query_bind(&query, serial);
    while (query_next_row(&query)) {
        Fairshare__V1__Run *run = ARENA_MESSAGE(arena, run);
        run->run = query_integer(&query);
        run->start_time = query_integer(&query);
        run->end_time = query_integer(&query);
        run->run_time = query_integer(&query);
        describe_width(run, query_width(&query), arena);
        run->usage = query_integer(&query);
        run->outcome = (Fairshare__V1__Outcome)query_outcome(&query);
        run->refunded = query_integer(&query);
        ARRAY_PUSH(*runs, run);
    }
}

static Fairshare__V1__Run *describe_open_run(const Run *open, int64_t now, Arena *arena)
{
    Fairshare__V1__Run *run = ARENA_MESSAGE(arena, run);
    run->run = open->number;
    run->start_time = open->start_time;
    run->run_time = run_seconds(open, now);
    describe_width(run, open->width, arena);
    run->usage = run_usage(open, now);
    return run;
}

/* Reads the row's last columns, which describe the run that is still open. */
static void read_runs(Query *query, int64_t serial, int64_t now, Arena *arena,
                      Fairshare__V1__Job *job)
{
    Runs runs = {0};
    read_settled_runs(query->database, serial, arena, &runs);
    if ((JobState)job->state == JOB_RUNNING || (JobState)job->state == JOB_SUSPENDED) {
        Run *open = query_open_run(query, serial, job->run);
        ARRAY_PUSH(runs, describe_open_run(open, now, arena));
        run_free(open);
    }
    job->runs = arena_new(arena, runs.count, sizeof(*job->runs));
    for (size_t i = 0; i < runs.count; i++) {
        job->runs[job->n_runs++] = runs.items[i];
        job->usage = amount_add(job->usage, runs.items[i]->usage);
    }
    ARRAY_FREE(runs);
}

static Fairshare__V1__Expedite *read_expedite(Database *database, int64_t serial, Arena *arena)
{
    Fairshare__V1__Expedite *expedite = ARENA_MESSAGE(arena, expedite);
    Query query = query_begin(
        database,
        "SELECT time, author, reason FROM expedites WHERE job = ? ORDER BY id DESC LIMIT 1");
    query_bind(&query, serial);
    while (query_next_row(&query)) {
        expedite->time = query_integer(&query);
        expedite->author = arena_copy_text(arena, query_text(&query));
        expedite->reason = arena_copy_text(arena, query_text(&query));
    }
    return expedite;
}

static Fairshare__V1__Job *read_job(Query *query, int64_t serial, Arena *arena)
{
    Fairshare__V1__Job *job = ARENA_MESSAGE(arena, job);
    job->id = arena_copy_text(arena, query_text(query));
    job->cluster = arena_copy_text(arena, query_text(query));
    job->submit_time = query_integer(query);
    job->state = (Fairshare__V1__JobState)query_job_state(query);
    job->project = arena_copy_text(arena, query_text(query));
    job->user = arena_copy_text(arena, query_text(query));
    job->partition = arena_copy_text(arena, query_text(query));
    job->job_class = arena_copy_text(arena, query_text(query));
    Resources size = query_resources(query);
    job->size = resources_to_message(arena, &size);
    job->time_limit = query_integer(query);
    job->priority = (int32_t)query_integer(query);
    job->held = query_integer(query) != 0;
    job->not_before = query_integer(query);
    job->value = arena_copy_text(arena, query_text(query));
    job->duration = arena_copy_text(arena, query_text(query));
    job->work_done = query_integer(query);
    if (query_integer(query) != 0) {
        job->expedite = read_expedite(query->database, serial, arena);
    }
    job->run = query_integer(query);
    job->end_time = query_integer(query);
    return job;
}

void history_read(Database *database, const HistoryFilter *filter, Arena *arena,
                  Fairshare__V1__ListHistoryResponse *page)
{
    page->jobs = arena_new(arena, filter->page_size, sizeof(*page->jobs));
    page->archived_until = archived_until(database, filter->cluster);
    int64_t serial = 0;
    Query query = select_jobs(database, filter);
    while (query_next_row(&query)) {
        if (page->n_jobs == filter->page_size) {
            page->next_page_token = arena_copy_text(arena, units_format("%" PRId64, serial).text);
            continue;
        }
        serial = query_integer(&query);
        Fairshare__V1__Job *job = read_job(&query, serial, arena);
        read_runs(&query, serial, filter->now, arena, job);
        page->jobs[page->n_jobs++] = job;
    }
}
