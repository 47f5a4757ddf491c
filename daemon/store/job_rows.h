/* The rows of live and ended jobs, written and read. */
#pragma once

#include "daemon/store/store.h"
#include "lib/ledger/ledger.h"

void job_save(Store *store, const Job *job);

/* Part of job_save; call it for a run that is settled before its job is ever saved. */
void run_save_last_suspension(Database *database, const Run *run);

/* In order of arrival, for the caller to admit to an engine that has everything else loaded. */
JobList live_jobs_read(Database *database, const Engine *engine);

/* The ended job with that submission time or, without one, the id's latest; else NULL. The caller
 * owns it. */
Job *job_recall(Database *database, const Engine *engine, const Cluster *cluster, const char *id,
                OptionalAmount submit_time);

/* Reads a state's name from the next column. */
JobState query_job_state(Query *query);

/* Reads an outcome's name from the next column. */
Outcome query_outcome(Query *query);

/* Reads a run's start time and width, and looks up its suspensions. The caller frees it. */
Run *query_bare_run(Query *query, int64_t serial, int64_t number);

/* The same, with the postings of a run that is still going. */
Run *query_open_run(Query *query, int64_t serial, int64_t number);

/* The same for SETTLED_RUN_COLUMNS of the view `runs`, with the lineage. */
Run *query_settled_run(Query *query, const Engine *engine, int64_t serial);

#define SETTLED_RUN_COLUMNS                                                                        \
    "run, start_time, width, width_millionths, outcome, end_time, domain, lineage, "               \
    "EXISTS (SELECT 1 FROM refunds WHERE refunds.job = runs.job AND refunds.run = runs.run)"

/* The serial of a live or ended job, as for job_recall; or 0. */
int64_t job_find_serial(Database *database, const Engine *engine, const Cluster *cluster,
                        const char *id, OptionalAmount submit_time);

/* Records that the job was expedited or, if it now is not, put back. */
void expedite_save(Database *database, const Job *job, int64_t time, Signature signature);
