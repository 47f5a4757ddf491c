/* The rows of runs, open and settled, with their suspensions. */
#pragma once

#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"

/* Writes the suspensions that are not stored yet. */
void run_save_suspensions(Database *database, Run *run);

/* Writes what closings have posted of a run that is still going. */
void run_save_postings(Database *database, const Run *run);

/* Writes the run's row and its usage by day, in the place of the revision that it replaces. */
void settlement_save(Database *database, const Settlement *settlement);

/* Writes what is known about a settled run, but for its bill. */
void run_save_description(Database *database, const Run *run);

void run_move_save(Database *database, const RunMove *move);

/* Reads an outcome's name from the next column. */
Outcome query_outcome(Query *query);

/* Reads the columns start_time, width and width_millionths, and looks up the suspensions. The
 * caller frees the run. */
Run *query_run_timing(Query *query, int64_t serial, int64_t number, int64_t revision);

/* The same, with the postings of a run that is still going. */
Run *query_open_run(Query *query, int64_t serial, int64_t number);

/* Reads SETTLED_RUN_COLUMNS of the view `runs`, or of `settlements AS runs`. The run has no job. */
Run *query_settled_run(Query *query, const Engine *engine, int64_t serial);

#define RUN_DESCRIPTION_COLUMNS                                                                    \
    "class, cores, gpus, memory_mib, nodes, time_limit, assumed, billing_rate, usage_factor, "     \
    "import, submit_time, utc_offset, summed_from, summed_until"

#define SETTLED_RUN_COLUMNS                                                                        \
    "run, revision, start_time, width, width_millionths, outcome, end_time, domain, lineage, "     \
    "partition, " RUN_DESCRIPTION_COLUMNS ", "                                                     \
    "(SELECT amount FROM refunds WHERE refunds.job = runs.job AND refunds.run = runs.run)"

/* Finds settled runs, to refund them. */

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
