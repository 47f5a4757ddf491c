#include "daemon/store/archive.h"

#include <inttypes.h>

#include "daemon/store/jobs.h"
#include "lib/engine/model/day_walk.h"
#include "proto/codec/digest.h"

enum {
    PAGE_BYTES = 512 << 10
};

/* clang-format off */
#define NAME_IN(table, column) "(SELECT name FROM " table " WHERE id = " column ")"
#define SIZE_MEMBERS \
    "'cores', cores, 'gpus', gpus, 'memory_mib', memory_mib, 'nodes', nodes, " \
    "'time_limit', time_limit"
#define PLACE_MEMBERS \
    "'project', (SELECT project FROM memberships WHERE id = membership), " \
    "'user', " NAME_IN("nodes", "membership") ", " \
    "'partition', " NAME_IN("partitions", "partition") ", " \
    "'class', " NAME_IN("classes", "class")
#define ROWS_OF(table, members) \
    "json((SELECT json_group_array(json_object(" members ")) FROM " table " WHERE job = serial))"

/* Of a row of ended_jobs. */
#define RECORD \
    "json_object('serial', serial, 'cluster', " NAME_IN("clusters", "cluster") ", 'id', id, " \
    "'submit_time', submit_time, 'end_time', end_time, 'state', state, " PLACE_MEMBERS ", " \
    SIZE_MEMBERS ", 'has_own_limit', has_own_limit, 'priority', priority, 'held', held, " \
    "'not_before', not_before, 'value', value, 'duration', duration, 'work_done', work_done, " \
    "'expedited', expedited, 'run', run, 'waited', waited, " \
    "'billing_rate', billing_rate, 'is_imported', is_imported, 'lacks_start', lacks_start, " \
    "'end_is_assumed', end_is_assumed, " \
    "'settlements', " ROWS_OF("settlements", \
        "'run', run, 'revision', revision, 'outcome', outcome, 'start_time', start_time, " \
        "'end_time', end_time, 'run_time', run_time, 'width', width, 'usage', usage, " \
        "'width_millionths', width_millionths, 'assumed', assumed, 'billing_rate', billing_rate, " \
        "'usage_factor', usage_factor, 'import', import, 'submit_time', submit_time, " \
        "'utc_offset', utc_offset, 'summed_from', summed_from, 'summed_until', summed_until, " \
        "'domain', " NAME_IN("domains", "domain") ", " PLACE_MEMBERS ", " SIZE_MEMBERS ", " \
        "'lineage', json(lineage)") ", " \
    "'suspensions', " ROWS_OF("suspensions", \
        "'run', run, 'revision', revision, 'suspend_time', suspend_time, " \
        "'resume_time', resume_time") ", " \
    "'changes', " ROWS_OF("job_changes", \
        "'run', run, 'time', time, 'partition', " NAME_IN("partitions", "partition") ", " \
        "'class', " NAME_IN("classes", "class") ", 'cores', cores, 'gpus', gpus, " \
        "'memory_mib', memory_mib, 'nodes', nodes, 'billing_rate', billing_rate") ", " \
    "'other_ids', json((SELECT json_group_array(id) FROM job_aliases WHERE job = serial)), " \
    "'expedites', " ROWS_OF("expedites", \
        "'expedited', expedited, 'time', time, 'author', author, 'reason', reason") ")"

#define LAST_TIME \
    "max(submit_time, end_time, " \
    "coalesce((SELECT max(end_time) FROM settlements WHERE job = serial), 0))"
#define IS_OLD "(end_time < ?1 AND " LAST_TIME " < ?1)"
#define IS_REFUNDED "EXISTS (SELECT 1 FROM refunds WHERE job = serial)"
#define IS_ARCHIVABLE "(" IS_OLD " AND NOT " IS_REFUNDED ")"
/* clang-format on */

static void count_jobs(Database *database, int64_t before,
                       Fairshare__V1__ListArchivableJobsResponse *page)
{
    Query query = query_begin(database, "SELECT count(*), sum(" IS_REFUNDED ") FROM ended_jobs "
                                        "WHERE " IS_OLD);
    query_bind(&query, before);
    while (query_next_row(&query)) {
        int64_t old = query_integer(&query);
        page->refunded_jobs = query_integer(&query);
        page->archivable_jobs = old - page->refunded_jobs;
    }
}

static void read_records(Database *database, const ArchiveFilter *filter, Arena *arena,
                         Fairshare__V1__ListArchivableJobsResponse *page)
{
    Query query = query_begin(database, "SELECT serial, " RECORD " || char(10) FROM ended_jobs "
                                        "WHERE serial > ?2 AND " IS_ARCHIVABLE " ORDER BY serial");
    query_bind(&query, filter->before);
    query_bind(&query, filter->after_serial);
    ARRAY(uint8_t) lines = {0};
    ARRAY_RESERVE(lines, PAGE_BYTES);
    while (query_next_row(&query)) {
        int64_t serial = query_integer(&query);
        size_t size = 0;
        const void *line = query_bytes(&query, &size);
        ARRAY_RESERVE(lines, lines.count + size);
        memcpy(lines.items + lines.count, line, size);
        lines.count += size;
        if (lines.count >= PAGE_BYTES) {
            page->next_page_token = arena_copy_text(arena, units_format("%" PRId64, serial).text);
            query_end(&query);
            break;
        }
    }
    if (lines.count > 0) {
        page->records.data = memcpy(arena_new(arena, lines.count, 1), lines.items, lines.count);
        page->records.len = lines.count;
    }
    ARRAY_FREE(lines);
}

Fairshare__V1__ListArchivableJobsResponse *
archivable_read(Database *database, const ArchiveFilter *filter, Arena *arena)
{
    Fairshare__V1__ListArchivableJobsResponse *page =
        ARENA_MESSAGE(arena, list_archivable_jobs_response);
    if (filter->counts_only) {
        count_jobs(database, filter->before, page);
    } else {
        read_records(database, filter, arena, page);
    }
    return page;
}

static void keep_usage(Database *database, int64_t serial, const Run *run)
{
    const Calendar *calendar = &run->lineage.accounts[0]->domain->calendar;
    DayWalk walk = {.calendar = calendar, .run = run, .window = {0, run->end_time}};
    for (DayUsage piece; day_walk_next(&walk, &piece);) {
        Query query = query_begin(
            database, "INSERT INTO archived_usage (time, membership, partition, domain, lineage, "
                      "usage) SELECT ?, membership, partition, domain, lineage, ? FROM runs WHERE "
                      "job = ? AND run = ? ON CONFLICT DO UPDATE SET usage = "
                      "CAST(archived_usage.usage + excluded.usage AS INTEGER)");
        query_bind(&query, calendar_day_start(calendar, piece.day + 1) - 1);
        query_bind(&query, piece.usage);
        query_bind(&query, serial);
        query_bind(&query, run->number);
        query_run(&query);
    }
}

static void take_out(Database *database, const Engine *engine, int64_t serial)
{
    Query query = query_begin(database, "SELECT " SETTLED_RUN_COLUMNS " FROM runs WHERE job = ?");
    query_bind(&query, serial);
    while (query_next_row(&query)) {
        Run *run = query_settled_run(&query, engine, serial);
        if (!database->failed) {
            keep_usage(database, serial, run);
        }
        run_free(run);
    }
    static const char *const statements[] = {
        ("INSERT INTO archives (cluster, jobs, until_time) SELECT cluster, 1, " LAST_TIME
         " + 1 FROM ended_jobs WHERE serial = ? "
         "ON CONFLICT DO UPDATE SET jobs = jobs + 1, until_time = max(until_time, "
         "excluded.until_time)"),
        ("UPDATE imports SET has_archived_jobs = 1 "
         "WHERE id IN (SELECT import FROM settlements WHERE job = ?) AND NOT has_archived_jobs"),
        "DELETE FROM settlements WHERE job = ?",
        "DELETE FROM job_aliases WHERE job = ?",
        "DELETE FROM job_changes WHERE job = ?",
        "DELETE FROM suspensions WHERE job = ?",
        "DELETE FROM expedites WHERE job = ?",
        "DELETE FROM ended_jobs WHERE serial = ?",
    };
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        query = query_begin(database, statements[i]);
        query_bind(&query, serial);
        query_run(&query);
    }
}

void archive_job(Database *database, const Engine *engine, int64_t before,
                 const Fairshare__V1__StoredRecord *stored,
                 Fairshare__V1__ArchiveJobsResponse *response)
{
    Query query = query_begin(database, "SELECT iif(" IS_ARCHIVABLE ", " RECORD ", '') "
                                        "FROM ended_jobs WHERE serial = ?2 "
                                        "UNION ALL SELECT '' FROM live_jobs WHERE serial = ?2");
    query_bind(&query, before);
    query_bind(&query, stored->serial);
    int64_t *count = &response->absent_jobs;
    while (query_next_row(&query)) {
        size_t size = 0;
        const void *record = query_bytes(&query, &size);
        bool is_same = size > 0 && strcmp(digest_of(record, size).text, stored->sha256) == 0;
        count = is_same ? &response->archived_jobs : &response->changed_jobs;
    }
    ++*count;
    if (count == &response->archived_jobs) {
        take_out(database, engine, stored->serial);
    }
}

int64_t archived_until(Database *database, int64_t cluster)
{
    Query query =
        query_begin(database, "SELECT max(until_time) FROM archives WHERE ? IN (0, cluster)");
    query_bind(&query, cluster);
    return query_only_integer(&query);
}

bool archive_covers(Database *database, const Engine *engine, int64_t cluster, int64_t time)
{
    return time >= 0 && time < engine->now - ARCHIVE_AGE_MIN &&
           time < archived_until(database, cluster);
}
