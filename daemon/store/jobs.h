/* The rows of live and ended jobs, written and read. */
#pragma once

#include "daemon/store/database.h"
#include "daemon/store/runs.h"
#include "lib/engine/ledger/ledger.h"

/* In order of arrival, for the caller to admit to an engine that has everything else loaded. */
JobList live_jobs_read(Database *database, const Engine *engine);

/* What live_jobs and ended_jobs have in common. */
#define JOB_ROW_COLUMNS                                                                            \
    "serial, cluster, id, submit_time, state, membership, partition, class, cores, gpus, "         \
    "memory_mib, nodes, time_limit, has_own_limit, priority, held, not_before, value, duration, "  \
    "work_done, expedited, run, waited, billing_rate, is_imported"
#define ENDED_JOB_COLUMNS JOB_ROW_COLUMNS ", end_time, lacks_start, end_is_assumed"

/* Reads ENDED_JOB_COLUMNS. The caller frees the job. */
Job *query_ended_job(Query *query, const Engine *engine);

/* Reads a state's name from the next column. */
JobState query_job_state(Query *query);

/* The serial of the live or ended job with that submission time or, without one, of the id's
 * latest; or 0. */
int64_t job_find_serial(Database *database, const Cluster *cluster, const char *id,
                        OptionalAmount submit_time);

/* Records that the job was expedited or, if it now is not, put back. */
void expedite_save(Database *database, const Job *job, int64_t time, Signature signature);

/* A stretch of ids that no ended job has. New ids mostly ascend, so one look at the history's index
 * answers for many submissions. */

/* Empty when zeroed. */
typedef struct {
    char *from;
    char *until; /* the first id past the stretch, or NULL if it has no end */
} IdRange;

/* Whether no ended job of any cluster has the id. Moves the range there if need be. */
bool job_id_is_unused(Database *database, IdRange *range, const char *id);

/* Call whenever ended_jobs may have gained a row, also by a rollback. */
void id_range_clear(IdRange *range);

void jobs_save(Database *database, const Changes *changes, IdRange *unused_ids);
