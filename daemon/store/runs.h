/* The tables of runs: settlements, with the view `runs`, and suspensions and run_postings.
 *
 * A run that is still going is "open", and is part of its job's row in live_jobs. When the run
 * ends, it is "settled" and becomes a row of settlements. A correction is a further row with a
 * higher revision, and the view `runs` shows only the latest one. */
#pragma once

#include "daemon/store/record.h"
#include "lib/engine/commands/charges.h"

/* These two tables also have a column `job`, with the job's serial. */
extern const Table settlements_table;
extern const Table suspensions_table;

/* The columns for a Run's placement, in settlements and in live_jobs. {loaded} leaves them out. */
extern const Column placement_columns[];

/* --- Writing, for jobs_save --- */

/* Writes an open run's new suspensions, and the usage that closings have posted of it. */
void open_run_save(Database *database, Run *run);

/* Call the first before the jobs are saved, because a run that moves frees its number for another
 * run. The second writes the settled runs and their usage by day. */
void run_moves_save(Database *database, const Changes *changes);
void settled_runs_save(Database *database, const Changes *changes);

/* --- Reading. The runs have no job, and the caller frees them. --- */

/* Adds its suspensions and postings to an open run that has its number. */
void open_run_load(Database *database, int64_t serial, Run *run);

/* Reads the columns start_time, width and width_millionths, and looks up the suspensions. That is
 * enough to work out the run's usage. */
Run *query_run_timing(Query *query, int64_t serial, int64_t number, int64_t revision);

/* The same for an open run, with its postings. */
Run *query_open_run(Query *query, int64_t serial, int64_t number);

/* What query_settled_run reads, in a table_query on settlements_table. Select it from the view
 * `runs`, or from `settlements AS runs`. */
#define SETTLED_RUN_COLUMNS                                                                        \
    "{loaded}, (SELECT amount FROM refunds WHERE refunds.job = runs.job AND refunds.run = "        \
    "runs.run), iif(runs.placement IS NULL, 0, coalesce("                                          \
    "(SELECT cluster FROM ended_jobs WHERE serial = runs.job), "                                   \
    "(SELECT cluster FROM live_jobs WHERE serial = runs.job))), runs.placement"
Run *query_settled_run(Query *query, const Engine *engine, int64_t serial);

/* Reads the column `placement` of a run of that cluster. The result may be NULL. */
Placement *query_placement(Query *query, const Cluster *cluster);

/* Reads an outcome's name from the next column. */
Outcome query_outcome(Query *query);

/* --- Finding the runs for a refund --- */

/* Finds at most `limit` runs, the latest end first. */
SettledRuns settled_runs_find(Database *database, const Engine *engine, const RunFilter *filter,
                              size_t limit);

void settled_runs_free(SettledRuns *runs);
