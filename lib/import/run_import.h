/* Enters a run that has ended, or merges it with the run that is known already (jobs/same_run.h).
 *
 * First locate the run (past_run.h) and load the history of its id. Then judge it, and either apply
 * it or, in a dry run, pretend to. Runs count as usage of every kind at once, but move no value:
 * see value_rebuild.h. */
#pragma once

#include "lib/import/past_run.h"
#include "lib/jobs/job_history.h"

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

/* Changes nothing. With `replaces`, a known run is billed afresh as the record says. */
ImportVerdict run_import_judge(const JobHistory *history, const PastRun *run, const RunPlace *place,
                               bool replaces);

/* `history` is open. Adds what `place` lacks, if the run needs it. */
void run_import_apply(JobHistory *history, const PastRun *run, RunPlace *place, bool replaces);

/* Changes only `history`, which is never opened, so that later runs are judged as if this one had
 * been applied. Only the name of `user` is read. */
void run_import_pretend(JobHistory *history, const PastRun *run, const RunPlace *place,
                        bool replaces, Node *user);

/* Takes back the revision `run`, which an import wrote. `earlier` is the revision before, which is
 * taken over, or NULL. */
void run_import_undo(JobHistory *history, Run *run, Run *earlier);
