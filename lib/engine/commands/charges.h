/* The commands by which an operator corrects usage. A manual charge adds usage that no run stands
 * behind. A refund gives back usage of a settled run. */
#pragma once

#include "lib/engine/commands/engine.h"

/* Leave the charge's lineage empty. A failure changes nothing. */
bool manual_charge_add(Engine *engine, const ShareNode *membership, const Domain *domain,
                       ManualCharge charge, Error *error);

/* Takes back the stored charge with that number, and takes over its lineage. */
void manual_charge_reverse(Engine *engine, int64_t id, ManualCharge charge);

/* Moves usage from the lineage of `charge` to `membership`, as a pair of opposite charges. It takes
 * over that lineage. No value changes, because the usage lowered the values when it ran. */
void manual_charge_move(Engine *engine, ManualCharge charge, const ShareNode *membership);

/* Gives back refund.amount of the run's usage within `window`, latest time first. The amount must
 * be above 0 and at most refund_limit. Takes over the run, and fills in the days. */
void refund_give(Engine *engine, Refund refund, Span window);

/* Either one job's runs, or the runs that overlap a window. A field of 0 matches every run. */
typedef struct {
    int64_t serial;
    int64_t run_number;
    Span window;
    int64_t cluster;
    int64_t partition;
} RunFilter;

typedef struct {
    Run *run; /* owned */
    int64_t job_serial;
    char *job_id;   /* owned */
    int64_t refund; /* its part of a refund, set by refund_split */
} SettledRun;

typedef ARRAY(SettledRun) SettledRuns;

typedef struct {
    RunFilter filter;
    const char *job_id; /* for errors, if the filter names a job */
    int64_t amount;     /* for that job, or 0 for all that it used */
    bool whole_runs;    /* also refund what the runs used outside the window */
    const char *reason;
} RefundOrder;

typedef struct {
    int64_t amount;
    int64_t open_runs; /* they match the filter, but are not settled yet */
    int64_t already_refunded_runs;
} RefundTotals;

/* Splits the refund among the settled runs that match the filter, in their order, and adds to
 * `totals`. It changes nothing in the engine. Fails if a job has too little to give back. */
bool refund_split(const Engine *engine, const RefundOrder *order, SettledRuns *runs,
                  RefundTotals *totals, Error *error);

/* Gives each run its part. It takes over the runs that have one, and sets their pointers to NULL.
 */
void refund_give_all(Engine *engine, const RefundOrder *order, SettledRuns *runs);
