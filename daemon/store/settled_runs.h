/* Finds settled runs, to refund them. */
#pragma once

#include "daemon/store/store.h"

/* Either one job's runs, or those that overlap a window. 0 lets every run pass. */
typedef struct {
    int64_t serial;
    int64_t run_number;
    Span window;
    int64_t cluster;
    int64_t partition;
} RunFilter;

typedef struct {
    Run *run; /* owned, and without its job */
    int64_t job_serial;
    char *job_id; /* owned */
} SettledRun;

typedef ARRAY(SettledRun) SettledRuns;

/* At most `limit` of them, the latest end first. */
SettledRuns settled_runs_find(Database *database, const Engine *engine, const RunFilter *filter,
                              size_t limit);

/* Frees the runs that have not been set to NULL. */
void settled_runs_free(SettledRuns *runs);
