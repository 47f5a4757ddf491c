/* Imports a past run: enters it as a new run, or merges it with the run that is known already.
 * same_run.h says which runs are the same.
 *
 * First locate the run (past_run.h), and load the history for run_import_history_query. Then call
 * run_import_prepare, look at the verdict, and either apply the merge or, in a dry run, pretend to.
 * The run counts as usage at once, but moves no fairshare value: see value_rebuild.h. */
#pragma once

#include "lib/engine/commands/past_run.h"

typedef enum {
    IMPORTED_NEW,
    IMPORTED_CORRECTION,
    IMPORTED_KNOWN,
    IMPORTED_DIFFERENT, /* the run is known, but the record would give another bill */
    IMPORTED_CONFLICT,  /* the record overlaps known runs that cannot be the same run */
    IMPORTED_REFUNDED,  /* the record would change a run and make its refund wrong */
} ImportEffect;

typedef struct {
    ImportEffect effect;
    int64_t usage; /* what the record adds; negative if it takes usage away */
} ImportVerdict;

/* What importing one record would do. */
typedef struct RunMerge RunMerge;

/* Changes nothing. With `replaces`, a known run is billed afresh as the record says. The result
 * borrows the other arguments, which must stay as they are until it is applied or pretended. */
RunMerge *run_import_prepare(JobHistory *history, const PastRun *run, RunLocation *location,
                             bool replaces);

ImportVerdict run_import_verdict(const RunMerge *merge);

/* Adds what the location lacks, if the run needs it. After this function or run_import_pretend, the
 * merge can only be freed. */
void run_import_apply(Engine *engine, RunMerge *merge);

/* Changes only the history and not the engine, so that later runs are judged as if this one had
 * been applied. Only the name of `user` is read. */
void run_import_pretend(RunMerge *merge, ShareNode *user);

void run_import_free(RunMerge *merge);

/* Which history to load for a run whose cluster exists. */
JobHistoryQuery run_import_history_query(const PastRun *run, const RunLocation *location);

/* Whether the run is new to its history, but may be stored under an array task's other id. If so,
 * add the job that run_import_duplicate_query finds to the history. */
bool run_import_needs_duplicate(JobHistory *history, const PastRun *run, RunLocation *location);
DuplicateQuery run_import_duplicate_query(const PastRun *run, const RunLocation *location);

/* Whether any array task is running whose raw id is not known. If none is, no run of an import
 * needs run_import_is_running_task, which walks the running jobs. */
bool run_import_has_running_tasks(const Engine *engine);
/* Whether the run may be one of those tasks. Its membership and partition must exist. */
bool run_import_is_running_task(const PastRun *run, const RunLocation *location);

/* Call before run_import_undo. If more has been refunded than `earlier` would have used, the run
 * stays as it is and no longer counts as imported. This then frees `earlier` and returns true. */
bool run_import_keep_refunded(Engine *engine, JobHistory *history, Run *run, Run *earlier);

/* Takes back the revision `run`, which an import wrote. `earlier` is the revision before, or NULL;
 * this takes it over. */
void run_import_undo(Engine *engine, JobHistory *history, Run *run, Run *earlier);

/* Call with a history that is loaded again after an undo has put earlier revisions back. Their
 * assumed times may reach into a neighbour that was corrected later, and are then cut short. */
void run_import_separate_runs(Engine *engine, JobHistory *history);
