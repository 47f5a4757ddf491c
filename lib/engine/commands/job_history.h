/* All that is known under one job id, and the steps that correct it.
 *
 * The engine keeps live jobs only. For a report that may concern more, the caller loads the jobs of
 * the cluster that have the id, with their settled runs. The engine then decides what the report
 * means (same_run.h), and makes its corrections here, which keeps two runs from overlapping. */
#pragma once

#include "lib/engine/commands/job_changes.h"

/* Empty when zeroed. */
typedef struct JobHistory {
    JobList jobs;           /* live and ended */
    RunList runs;           /* the latest revision of each settled run, merged ones included */
    JobChanges changes;     /* of those jobs */
    bool is_loaded;         /* else it has only the live job, and no changes are kept */
    int64_t least_number;   /* of a job with very many runs, those below this may be left out */
    int64_t import_id;      /* that makes the corrections, or 0 for an event */
    int64_t archived_until; /* see JobHistoryQuery.archive_time */
    struct Engine *engine;
} JobHistory;

/* Which history the engine needs in order to judge a report. The text is borrowed from the report.
 */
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
    /* The run that events have reported, or NULL for an imported one. An event cannot be skipped as
     * a row of a file can, so for this run times that agree within seconds will do. */
    Run *reported;
} DuplicateQuery;

typedef ARRAY(DuplicateQuery) DuplicateQueries;

/* Hands the ended jobs and the runs over to the engine's changes. Call it before any step below. */
void job_history_open(JobHistory *history, struct Engine *engine);

/* Frees the lists, and what they hold if the history was never opened. */
void job_history_free(JobHistory *history);

bool job_history_has_job(const JobHistory *history, int64_t serial);

/* The runs under this id, settled or open, without merged ones. Begin with `*position`
 * at 0. NULL after the last. */
Run *job_history_next_run(const JobHistory *history, size_t *position);

/* The job's settled run with that number, which may be a merged one; or NULL. */
Run *job_history_run(const JobHistory *history, const Job *job, int64_t number);

/* The job's settled run that began last, or NULL. */
Run *job_history_last_run(const JobHistory *history, const Job *job);

/* The first number from `least` on that no run of the job has, open or settled. */
int64_t job_history_free_number(const JobHistory *history, const Job *job, int64_t least);

/* Whether `a` comes before `b`: by their numbers if events gave both, else by their starts.
 */
bool run_precedes(const Run *a, const Run *b);

/* When the first run after this one began, or TIME_NEVER. */
int64_t job_history_next_start(const JobHistory *history, const Run *run);

/* Ends a live job or its run, as lifecycle_end does. Returns the settled run, or NULL. */
Run *job_history_end(JobHistory *history, Job *job, Outcome outcome, int64_t time);

/* Likewise for lifecycle_skip_to_run. */
void job_history_skip_to_run(JobHistory *history, Job *job, int64_t run_number, int64_t time);

/* Notes that an ended job's end is that of this run, whose start has not been reported. */
void job_history_await_start(JobHistory *history, Job *job, int64_t run_number);

/* Records that the job has this id too, unless it is empty or the job's own. It is borrowed. */
void job_history_note_id(JobHistory *history, const Job *job, const char *id);

/* Settles a run that is new. Takes it over. */
void job_history_enter(JobHistory *history, Run *run);

/* Puts `draft`, an edited copy that is taken over, in the place of `*run`, and updates that. If the
 * bill stays the same, only what is known about the run is noted, and this returns false. */
bool job_history_revise(JobHistory *history, Run **run, Run *draft);

/* Takes out a run that has become part of another. */
void job_history_merge_away(JobHistory *history, Run *run);

/* Ends the runs before this one by its start, where they reach past that. */
void job_history_cut_before(JobHistory *history, const Run *run);

/* Corrects the time zone of `run`, and of the id's other runs that were imported with it. */
void job_history_shift(JobHistory *history, const Run *run, int64_t seconds);

/* Gives the job's run that number, and another to an imported run that has it. `run` may be NULL to
 * only make room, or an imported run of another job. Do this before revising either. */
void job_history_claim_number(JobHistory *history, Job *job, int64_t number, Run *run);

/* Frees that number of the job for an earlier run, by giving each run from it on the next. Returns
 * false, and changes nothing, if an event has given the number of one of them. */
bool job_history_insert_number(JobHistory *history, Job *job, int64_t number);

/* Brings the state of a job that is not running in line with its last run, unless something later
 * is known of the job. */
void job_history_follow_runs(JobHistory *history, Job *job);

/* Forgets a job that was only imported, once it has no runs. Returns whether it did. */
bool job_history_drop_if_empty(JobHistory *history, Job *job);
