/* A table of short indexed rows in a durable SQLite database, with no daemon before it. */
#pragma once

#include <sqlite3.h>

#include "tests/benchmark/site/workload.h"

typedef struct {
    const Workload *workload;
    Error *error;
    sqlite3 *database;
    sqlite3_stmt *insert;
    size_t count;
} BareJobs;

/* Call bare_jobs_close even if this fails. That removes the file. */
bool bare_jobs_open(BareJobs *jobs, const Workload *workload, Error *error);
void bare_jobs_close(BareJobs *jobs);

/* The workload's next job. Outside a transaction, this commits it. */
bool bare_jobs_insert(BareJobs *jobs);
