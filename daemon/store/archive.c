#include "daemon/store/archive.h"

#include <inttypes.h>

#include "daemon/store/jobs.h"
#include "daemon/store/resource_sums.h"
#include "daemon/store/runs.h"
#include "lib/engine/model/run.h"
#include "proto/codec/digest.h"

enum {
    PAGE_BYTES = 512 << 10
};

/* clang-format off */
#define LAST_TIME \
    "max(submit_time, end_time, " \
    "coalesce((SELECT max(end_time) FROM settlements WHERE job = serial), 0))"
#define IS_OLD "(end_time < ?1 AND " LAST_TIME " < ?1)"
#define IS_REFUNDED "EXISTS (SELECT 1 FROM refunds WHERE job = serial)"
#define IS_ARCHIVABLE "(" IS_OLD " AND NOT " IS_REFUNDED ")"
/* clang-format on */

/* json_patch adds only the members that are not null. */
#define ROWS_OF_JOB                                                                                \
    "json((SELECT json_group_array(json_patch(json_object({json}), json_object({sparse}))) "       \
    "FROM {table} WHERE job = serial))"

/* Replaces the `%s` in `text` with the expression for a job's line in the archive. That line is
 * the job's row of ended_jobs as JSON, with the rows that belong to the job. */
static void build_with_line(sqlite3_str *sql, const char *text, const void *ended_jobs)
{
    const char *marker = strstr(text, "%s");
    sqlite3_str_append(sql, text, (int)(marker - text));
    table_expand(sql, "json_patch(json_object({json}", ended_jobs);
    table_expand(sql, ", 'settlements', " ROWS_OF_JOB, &settlements_table);
    table_expand(sql, ", 'suspensions', " ROWS_OF_JOB, &suspensions_table);
    table_expand(sql, ", 'changes', " ROWS_OF_JOB, &job_changes_table);
    sqlite3_str_appendall(
        sql,
        ", 'other_ids', json((SELECT json_group_array(id) FROM job_aliases WHERE job = serial))");
    table_expand(sql, ", 'expedites', " ROWS_OF_JOB ")", &expedites_table);
    table_expand(sql, ", json_object({sparse}))", ended_jobs);
    sqlite3_str_appendall(sql, marker + strlen("%s"));
}

/* As query_begin, for SQL in which `%s` stands for the job's line. */
#define query_with_line(database, ...)                                                             \
    (*NEW_QUERY(database, &ended_jobs_table, build_with_line, __VA_ARGS__, END))

static void count_jobs(Database *database, int64_t before,
                       Fairshare__V1__ListArchivableJobsResponse *page)
{
    Query query = query_begin(
        database, "SELECT count(*), sum(" IS_REFUNDED ") FROM ended_jobs WHERE " IS_OLD, before);
    while (query_next_row(&query)) {
        int64_t old = query_integer(&query);
        page->refunded_jobs = query_integer(&query);
        page->archivable_jobs = old - page->refunded_jobs;
    }
}

static void read_lines(Database *database, const ArchiveFilter *filter, Arena *arena,
                       Fairshare__V1__ListArchivableJobsResponse *page)
{
    Query query = query_with_line(database,
                                  "SELECT serial, %s || char(10) FROM ended_jobs "
                                  "WHERE serial > ?2 AND " IS_ARCHIVABLE " ORDER BY serial",
                                  filter->before, filter->after_serial);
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

const ProtobufCMessage *archivable_read(Database *database, const void *input, Arena *arena)
{
    const ArchiveFilter *filter = input;
    Fairshare__V1__ListArchivableJobsResponse *page =
        ARENA_MESSAGE(arena, list_archivable_jobs_response);
    if (filter->counts_only) {
        count_jobs(database, filter->before, page);
    } else {
        read_lines(database, filter, arena, page);
    }
    return &page->base;
}

static void save_archived_usage(Database *database, int64_t serial, const Run *run)
{
    const Calendar *calendar = &run->lineage.accounts[0]->domain->calendar;
    DayWalk walk = {.calendar = calendar, .run = run, .window = {0, run->end_time}};
    ResourceList held = run_held(run);
    for (DayUsage piece; day_walk_next(&walk, &piece);) {
        Query query = query_begin(
            database,
            "INSERT INTO archived_usage (time, membership, partition, domain, lineage, usage, "
            "resource_seconds) SELECT ?1, membership, partition, domain, lineage, ?2, ?5 "
            "FROM runs WHERE job = ?3 AND run = ?4 ON CONFLICT DO UPDATE "
            "SET usage = CAST(archived_usage.usage + excluded.usage AS INTEGER), resource_seconds "
            "= add_resources(archived_usage.resource_seconds, excluded.resource_seconds)",
            calendar_day_start(calendar, piece.day + 1) - 1, piece.usage, serial, run->number);
        query_bind_resource_sums(&query, &held, walk.piece_seconds);
        query_run(&query);
    }
    resource_list_free(&held);
}

void archive_delete_job(Database *database, const Engine *engine, int64_t serial)
{
    Query query = table_query(database, &settlements_table,
                              "SELECT " SETTLED_RUN_COLUMNS " FROM runs WHERE job = ?", serial);
    while (query_next_row(&query)) {
        Run *run = query_settled_run(&query, engine, serial);
        if (!database->failed) {
            save_archived_usage(database, serial, run);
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
        database_run(database, statements[i], serial);
    }
}

bool archive_check_job(Database *database, int64_t before,
                       const Fairshare__V1__StoredRecord *stored,
                       Fairshare__V1__ArchiveJobsResponse *response)
{
    Query query = query_with_line(database,
                                  "SELECT iif(" IS_ARCHIVABLE ", %s, '') "
                                  "FROM ended_jobs WHERE serial = ?2 "
                                  "UNION ALL SELECT '' FROM live_jobs WHERE serial = ?2",
                                  before, stored->serial);
    int64_t *count = &response->absent_jobs;
    while (query_next_row(&query)) {
        size_t size = 0;
        const void *line = query_bytes(&query, &size);
        bool is_same = size > 0 && strcmp(digest_of(line, size).text, stored->sha256) == 0;
        count = is_same ? &response->archived_jobs : &response->changed_jobs;
    }
    ++*count;
    return count == &response->archived_jobs;
}

int64_t archived_until(Database *database, int64_t cluster)
{
    return database_integer(
        database, "SELECT max(until_time) FROM archives WHERE ? IN (0, cluster)", cluster);
}
