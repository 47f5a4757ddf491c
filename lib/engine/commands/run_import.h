/* Enters a run that has ended, or merges it with the run that is known already (jobs/same_run.h).
 *
 * First locate the run (past_run.h) and load the history of its id. Then prepare the merge, look at
 * its verdict, and either apply it or, in a dry run, pretend to. Runs count as usage of every kind
 * at once, but move no value: see value_rebuild.h. */
#pragma once

#include "lib/engine/commands/past_run.h"

typedef enum {
    IMPORTED_NEW,
    IMPORTED_CORRECTION,
    IMPORTED_KNOWN,
    IMPORTED_DIFFERENT, /* it is known, but the record would give another bill */
    IMPORTED_CONFLICT,  /* it overlaps known runs that cannot be this one */
    IMPORTED_REFUNDED,  /* it would change a run whose refund would then be wrong */
} ImportEffect;

typedef struct {
    ImportEffect effect;
    int64_t usage; /* that it adds, or if negative takes away */
} ImportVerdict;

/* What importing one record comes to. */
typedef struct RunMerge RunMerge;

/* Changes nothing. With `replaces`, a known run is billed afresh as the record says. The result
 * borrows the other arguments, which must stay as they are until it is applied or pretended. */
RunMerge *run_import_prepare(JobHistory *history, const PastRun *run, RunLocation *location,
                             bool replaces);

ImportVerdict run_import_verdict(const RunMerge *merge);

/* Open the history first. Adds what the place lacks, if the run needs it. After this or the next,
 * the merge can only be freed. */
void run_import_apply(Engine *engine, RunMerge *merge);

/* Changes only the history, which is never opened, so that later runs are judged as if this one had
 * been applied. Only the name of `user` is read. */
void run_import_pretend(RunMerge *merge, ShareNode *user);

void run_import_free(RunMerge *merge);

/* Takes back the revision `run`, which an import wrote. `earlier` is the revision before, which is
 * taken over, or NULL. */
void run_import_undo(JobHistory *history, Run *run, Run *earlier);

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
bool run_import_keep_refunded(JobHistory *history, Run *run, Run *earlier);

/* Call with a history that is loaded again after an undo has put earlier revisions back. Their
 * assumed times may reach into a neighbour that was corrected later, and are then cut short. */
void run_import_separate_runs(Engine *engine, JobHistory *history);
