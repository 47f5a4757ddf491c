/* The tables of jobs: live_jobs and ended_jobs, and the rows that belong to a job's serial.
 *
 * A job is a row of live_jobs until it ends, and then a row of ended_jobs. The two are apart so
 * that start-up reads no history, and a submission updates no index. jobs.c lists the columns. */
#pragma once

#include "daemon/store/record.h"
#include "lib/engine/ledger/ledger.h"

/* The columns that live_jobs and ended_jobs have in common. */
extern const Table any_jobs_table;

extern const Table ended_jobs_table;

/* These two tables also have a column `job`, with the job's serial. */
extern const Table job_changes_table;
extern const Table expedites_table;

/* A range of ids that no ended job has. New ids mostly ascend, so one look at the index of
 * ended_jobs answers for many submissions. It is empty when zeroed. */
typedef struct {
    char *from;
    char *until; /* the first id past the range, or NULL if the range has no end */
} IdRange;

/* Call whenever ended_jobs may have gained a row, which a rollback may also cause. */
void id_range_clear(IdRange *range);

/* Writes the jobs and runs of the change set, and clears `unused_ids` if a job has ended. */
void jobs_save(Database *database, const Changes *changes, IdRange *unused_ids);

/* A row of expedites: who expedited the job, or put it back. */
typedef struct {
    int64_t serial;
    bool expedited;
    int64_t time;
    Signature signature;
} Expedite;

/* Reads the live jobs in order of arrival. The engine must have everything else loaded. The caller
 * hands the jobs to the engine. */
JobList live_jobs_read(Database *database, const Engine *engine);

/* What query_ended_job reads, in a table_query on ended_jobs_table. The caller frees the job. */
#define ENDED_JOB_COLUMNS "id, {loaded}"
Job *query_ended_job(Query *query, const Engine *engine);

/* Reads these columns. The result is NULL if the job has no wait, and the caller frees it. */
#define MANAGER_WAIT_NAMES "waits_for, expected_start"
ManagerWait *query_manager_wait(Query *query);

/* Reads a state's name from the next column. */
JobState query_job_state(Query *query);

/* The serial of the live or ended job with that submission time, or of the id's latest job if no
 * time is given. It is 0 if there is no such job. */
int64_t job_find_serial(Database *database, const Cluster *cluster, const char *id,
                        OptionalAmount submit_time);
