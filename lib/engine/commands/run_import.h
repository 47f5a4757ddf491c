/* Enters a run that has ended, or merges it with the run that is known already (jobs/same_run.h).
 *
 * First locate the run (past_run.h) and load the history of its id. Then prepare the merge, look at
 * its verdict, and either apply it or, in a dry run, pretend to. Runs count as usage of every kind
 * at once, but move no value: see value_rebuild.h. */
#pragma once

#include "lib/engine/commands/job_history.h"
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
RunMerge *run_import_prepare(JobHistory *history, const PastRun *run, RunLocation *place,
                             bool replaces);

ImportVerdict run_import_verdict(const RunMerge *merge);

/* Open the history first. Adds what the place lacks, if the run needs it. After this or the next,
 * the merge can only be freed. */
void run_import_apply(RunMerge *merge);

/* Changes only the history, which is never opened, so that later runs are judged as if this one had
 * been applied. Only the name of `user` is read. */
void run_import_pretend(RunMerge *merge, ShareNode *user);

void run_import_free(RunMerge *merge);

/* Takes back the revision `run`, which an import wrote. `earlier` is the revision before, which is
 * taken over, or NULL. */
void run_import_undo(JobHistory *history, Run *run, Run *earlier);
