/* Loads what is known under a job id, for the engine to judge a report by: see job_history.h.
 *
 * It sees only what has been saved. An id may have thousands of jobs or runs, as under scrontab, so
 * only the latest ones are loaded, and those nearest to the report. If the database fails, the
 * history is left without any ended job. The caller frees it with job_history_free. */
#pragma once

#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/job_history.h"
#include "lib/engine/commands/past_run.h"

typedef struct {
    const Cluster *cluster;
    const char *id;
    const char *raw_id;  /* or NULL or empty */
    int64_t submit_time; /* of the report's job, or else its time */
    int64_t time;        /* of the report */
    int64_t run_number;  /* that it names, or 0 */
    bool is_new_id;      /* no ended job has the id */
} HistoryKey;

JobHistory job_history_load(Database *database, const Engine *engine, const HistoryKey *key);

/* A run that is known by only one of an array task's two ids. */
typedef struct {
    const Cluster *cluster;
    const ShareNode *membership;
    const char *id;
    bool has_only_raw_id;
    bool is_from_events; /* which cannot be skipped as a row can, so times within seconds will do */
    int64_t cores;
    OptionalAmount submit_time; /* events give none for a run after a requeue */
    Span span;
} DuplicateKey;

DuplicateKey duplicate_key_of_record(const PastRun *run, const RunLocation *place);
DuplicateKey duplicate_key_of_run(const Run *run);

/* Adds a job that is known only by the other id, and has a run just like that one. */
void job_history_add_duplicate(JobHistory *history, Database *database, const Engine *engine,
                               const DuplicateKey *key);

/* Whether such a job has a run that is only nearly like it, or overlaps it. */
bool job_history_has_possible_duplicate(Database *database, const DuplicateKey *key);

/* One job with all of its runs. */
JobHistory job_history_load_job(Database *database, const Engine *engine, int64_t serial);
