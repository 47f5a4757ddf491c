/* Forecasts when pending jobs will start, by running the engine forward (docs/forecasts.md).
 *
 * A forecast simulates several futures, with run times and arrivals drawn from the recent past. A
 * job is expected at the median of its starts in them. Call start_forecasts_make, then
 * start_forecasts_find for each job.
 *
 * A forecast leaves the engine in a simulated future. So give it a copy, such as that of a forked
 * child, or take a checkpoint before and restore it afterwards. */
#pragma once

#include "lib/engine/commands/engine.h"
#include "lib/engine/plan/plan.h"

/* early <= expected <= late, and none is before the forecast's time. */
typedef struct {
    int64_t serial; /* the job's */
    int64_t early;
    int64_t expected;
    int64_t late;
} StartForecast;

typedef struct {
    int64_t time;
    int64_t horizon;           /* how far it looked, or TIME_NEVER if no more jobs could start */
    ARRAY(StartForecast) jobs; /* those that it saw start, in order of serial */
} StartForecasts;

/* The work is bounded by a count and not by a clock, so the result depends on the engine alone.
 * With `only`, the forecast may stop once it has that job's start. The caller frees `jobs`. */
StartForecasts start_forecasts_make(Engine *engine, const Job *only);

/* The usual estimate, to compare with: every job runs to its limit, and none arrives. */
StartForecasts start_forecasts_by_limits(Engine *engine, const Job *only);

/* NULL if the job did not start. */
const StartForecast *start_forecasts_find(const StartForecasts *forecasts, int64_t serial);

/* Whether the job is blocked until somebody changes it or the site. Waiting does not help such a
 * job, so it has no start to forecast. */
bool decision_needs_intervention(const Decision *decision);

/* A copy of all that a simulation changes: the time, the live jobs and the accounts. */
typedef struct Checkpoint Checkpoint;

/* Also refreshes the engine and clears its change set. */
Checkpoint *checkpoint_take(Engine *engine);

/* Undoes the passing of time, and the arrivals, starts and cancellations of jobs. Nothing else may
 * have happened since the checkpoint. Pointers to jobs become invalid. */
void checkpoint_restore(const Checkpoint *checkpoint, Engine *engine);

void checkpoint_free(Checkpoint *checkpoint);
