/* Looks up what the database knows about a job id. The engine holds only live jobs, so it needs
 * this JobHistory to judge a late event or an imported run.
 *
 * Call store_save first: changes that are only in the engine are not found. An id may have
 * thousands of jobs or runs, as under scrontab, so only the latest ones are loaded, and the ones
 * nearest to the report. If the database fails, the history has no ended job. The caller frees the
 * history with job_history_free. */
#pragma once

#include "daemon/store/jobs.h"
#include "lib/engine/model/job_history.h"

/* `unused_ids` may be NULL. It saves most of the queries for a submission: see IdRange. */
JobHistory job_history_load(Database *database, const Engine *engine, const JobHistoryQuery *key,
                            IdRange *unused_ids);

/* Loads one job with all of its runs. */
JobHistory job_history_load_job(Database *database, const Engine *engine, int64_t serial);

/* Adds a job that is known only by the array task's other id, and that has the same run. */
void job_history_add_duplicate(JobHistory *history, Database *database, const Engine *engine,
                               const DuplicateQuery *key);

/* Whether a job with the task's other id has a run that overlaps the key's, and so may be the
 * same. */
bool job_history_has_possible_duplicate(Database *database, const DuplicateQuery *key);
