/* The commands of jeopardy: closing months, and waiving a penalty. ledger/closing.h has the rule.
 *
 * Months close once, in order, and only after they have ended. The result does not depend on how
 * late that is done. */
#pragma once

#include "lib/engine/commands/engine.h"

typedef struct {
    OptionalAmount last_month; /* no later month is closed */
    bool is_dry_run;
    bool is_forced;
    const char *author;
    const Domain *domain; /* NULL for all domains */
} JeopardyRun;

/* What a run has done in one domain. */
typedef struct {
    const Domain *domain;
    bool was_closed;   /* the run's last_month had been closed by an earlier run */
    Closings closings; /* in order of month */
    bool is_held_up;   /* a cluster has not reported, so some due months stay open */
    Error refusal;     /* if is_held_up: says which cluster */
} DomainClosings;

typedef ARRAY(DomainClosings) JeopardyResult;

/* Closes the months that are due, and enters each closing in the change set. A dry run only works
 * them out. Unless the run is forced, a month stays open while a cluster with running jobs has not
 * reported since the month ended. Free the result even if this fails. */
bool jeopardy_run(Engine *engine, const JeopardyRun *run, JeopardyResult *result, Error *error);
void jeopardy_result_free(JeopardyResult *result);

/* Whether a month has been left open for over three days. If so, `warning` says which. */
bool jeopardy_is_overdue(const Engine *engine, const Domain *domain, Error *warning);

/* Spares the project the penalty of one month that is still open; with `revokes`, takes that back.
 * If `*month` is not given, it becomes the project's first open month. A failure changes
 * nothing. */
bool jeopardy_waive(Engine *engine, Account *account, OptionalAmount *month, bool revokes,
                    Signature signature, Error *error);
