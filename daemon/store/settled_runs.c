#include "daemon/store/settled_runs.h"

#include "daemon/store/job_rows.h"

/* The join makes SQLite test the times in the index, before it reads a row. */
#define SELECT_RUNS(condition)                                                                     \
    "SELECT job, coalesce((SELECT id FROM ended_jobs WHERE serial = job), "                        \
    "  (SELECT id FROM live_jobs WHERE serial = job)), " SETTLED_RUN_COLUMNS " "                   \
    "FROM (SELECT job, run, revision, start_time, end_time FROM settlements) "                     \
    "CROSS JOIN runs USING (job, run, revision, start_time, end_time) "                            \
    "WHERE " condition " AND ?2 IN (0, run) AND ?6 IN (0, partition) "                             \
    "AND (?5 = 0 OR ?5 = coalesce((SELECT cluster FROM ended_jobs WHERE serial = job), "           \
    "  (SELECT cluster FROM live_jobs WHERE serial = job))) "                                      \
    "ORDER BY end_time DESC, job DESC, run DESC LIMIT ?7"

SettledRuns settled_runs_find(Database *database, const Engine *engine, const RunFilter *filter,
                              size_t limit)
{
    Query query = query_begin(database, filter->serial != 0
                                            ? SELECT_RUNS("job = ?1")
                                            : SELECT_RUNS("end_time > ?3 AND start_time < ?4"));
    query_bind(&query, filter->serial);
    query_bind(&query, filter->run_number);
    query_bind(&query, filter->window.from);
    query_bind(&query, filter->window.until);
    query_bind(&query, filter->cluster);
    query_bind(&query, filter->partition);
    query_bind(&query, (int64_t)limit);
    SettledRuns runs = {0};
    while (query_next_row(&query)) {
        SettledRun found = {.job_serial = query_integer(&query)};
        found.job_id = memory_copy_text(query_text(&query));
        found.run = query_settled_run(&query, engine, found.job_serial);
        ARRAY_PUSH(runs, found);
    }
    if (database->failed) {
        settled_runs_free(&runs);
    }
    return runs;
}

void settled_runs_free(SettledRuns *runs)
{
    for (size_t i = 0; i < runs->count; i++) {
        run_free(runs->items[i].run);
        free(runs->items[i].job_id);
    }
    ARRAY_FREE(*runs);
}
