#include "tests/benchmark/baselines/bare_jobs.h"

#include <unistd.h>

#include "tests/benchmark/baselines/database.h"

#define PATH "bare.db"

bool bare_jobs_open(BareJobs *jobs, const Workload *workload, Error *error)
{
    *jobs = (BareJobs){.workload = workload, .error = error};
    return database_open(PATH, &jobs->database, error) &&
           database_run(jobs->database,
                        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                        "CREATE TABLE jobs (id TEXT UNIQUE, user, cores, time_limit)",
                        error) &&
           (sqlite3_prepare_v2(jobs->database, "INSERT INTO jobs VALUES (?, ?, ?, ?)", -1,
                               &jobs->insert, NULL) == SQLITE_OK ||
            database_fail(jobs->database, error));
}

void bare_jobs_close(BareJobs *jobs)
{
    sqlite3_finalize(jobs->insert);
    sqlite3_close(jobs->database);
    unlink(PATH);
}

bool bare_jobs_insert(BareJobs *jobs)
{
    const TraceJob *job = workload_job(jobs->workload, jobs->count);
    ShortText id = workload_job_id(jobs->workload, jobs->count++);
    sqlite3_stmt *insert = jobs->insert;
    sqlite3_bind_text(insert, 1, id.text, -1, SQLITE_STATIC);
    sqlite3_bind_int64(insert, 2, job->user->entity.id);
    sqlite3_bind_int64(insert, 3, job->cores);
    sqlite3_bind_int64(insert, 4, job->time_limit);
    return (sqlite3_step(insert) == SQLITE_DONE && sqlite3_reset(insert) == SQLITE_OK) ||
           database_fail(jobs->database, jobs->error);
}
