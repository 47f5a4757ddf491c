/* All that is known under one job id: its jobs, their settled runs, and the changes to their terms.
 *
 * The engine keeps only live jobs. For a report that may concern more, the engine's caller gets a
 * JobHistoryQuery, loads the history from its store, and passes it to the command. The command
 * decides what the report means and makes any corrections. The caller then frees the history. */
#pragma once

#include "lib/engine/model/job.h"

struct Site;

/* A change to the terms that a job is billed by. What is NULL or not given stays as it was. */
typedef struct {
    int64_t serial;
    int64_t run_number; /* 0 for the job as it was submitted */
    int64_t time;
    Partition *partition;
    JobClass *job_class;
    OptionalAmount size[RESOURCE_COUNT];
    bool sets_rate;
    OptionalAmount rate;
    OptionalAmount exclusive;
    /* The named resources. Both lists are from requirements_share_resources. `resources` counts for
     * those that `changed_resources` names, or for all if that is NULL. */
    const ResourceList *resources;
    const ResourceList *changed_resources;
} JobChange;

/* The changes of one job are in the order of their times, and then of their run numbers. */
typedef ARRAY(JobChange) JobChanges;

/* Empty when zeroed. */
typedef struct JobHistory {
    JobList jobs;         /* live and ended */
    RunList runs;         /* the latest revision of each settled run, merged ones included */
    JobChanges changes;   /* of the jobs above */
    bool is_loaded;       /* if not, it has only the live job, and changes are not recorded */
    int64_t least_number; /* if a job has very many runs, those below this number may be missing */
    int64_t import_id;    /* the import that makes the corrections, or 0 for an event */
    int64_t archived_until; /* see JobHistoryQuery.archive_time */
    struct Site *site;      /* set by the first command that corrects the history */
} JobHistory;

/* Which history the engine needs to judge a report. The text is borrowed from the report. */
typedef struct {
    const Cluster *cluster;
    const char *id;
    const char *raw_id;  /* a second id of the job; or NULL or empty */
    int64_t submit_time; /* of the report's job if it is stated, or else the report's time */
    int64_t time;        /* of the report */
    int64_t run_number;  /* that the report names, or 0 */
    bool is_submission;  /* so the id is most likely new */
    /* If jobs that were submitted at this time may have been archived, the loader sets
     * JobHistory.archived_until to the end of what has been archived. */
    OptionalAmount archive_time;
} JobHistoryQuery;

/* An array task has two ids, such as 40_1 and the raw id 41. This describes a run that is known by
 * only one of them. The same run may be stored under the other, and must not be billed twice. */
typedef struct {
    const Cluster *cluster;
    const ShareNode *membership;
    const char *id;
    bool has_only_raw_id;
    int64_t cores;
    OptionalAmount submit_time; /* events give none for a run after a requeue */
    Span span;
    /* The run that events have reported, or NULL for an imported one. A row of a file can be
     * skipped, but an event cannot. So a reported run also matches times that differ by a few
     * seconds. */
    Run *reported;
} DuplicateQuery;

/* Frees the lists. The ended jobs and the runs are freed too, unless a command took them over. */
void job_history_free(JobHistory *history);

bool job_history_has_job(const JobHistory *history, int64_t serial);

/* The job with that id and submission time, or NULL. Without a time it is the live job, or else the
 * one that was submitted last. */
Job *job_history_find_job(const JobHistory *history, const char *id, OptionalAmount submit_time);

/* Walks the settled and open runs, but not the merged ones. Begin with `*position` at 0. Returns
 * NULL after the last run. */
Run *job_history_next_run(const JobHistory *history, size_t *position);

/* That walk as a loop. The outer `for` runs once, and only declares the position. */
#define HISTORY_RUN_FOREACH(run, history)                                                          \
    for (size_t run##_position = 0; run##_position != SIZE_MAX; run##_position = SIZE_MAX)         \
        for (Run *run = NULL; (run = job_history_next_run(history, &run##_position)) != NULL;)

/* The job's settled run with that number, which may be a merged one; or NULL. */
Run *job_history_run(const JobHistory *history, const Job *job, int64_t number);

/* The job's settled run that began last, or NULL. */
Run *job_history_last_run(const JobHistory *history, const Job *job);

/* The first number from `least` on that no run of the job has, open or settled. */
int64_t job_history_free_number(const JobHistory *history, const Job *job, int64_t least);

/* Whether `a` comes before `b`. Their numbers decide if events gave both, or else their starts. */
bool run_precedes(const Run *a, const Run *b);

/* When the first run after `run` began, or TIME_NEVER. */
int64_t job_history_next_start(const JobHistory *history, const Run *run);
