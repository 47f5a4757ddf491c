/* Why a pending job waits and what would help, from the planner's own decisions. */
#pragma once

#include "lib/engine/analysis/advice.h"
#include "lib/engine/analysis/leads.h"

/* A decision, with the job's place in the queue from 1. */
typedef struct {
    Decision decision;
    int64_t position;
} Turn;

typedef struct {
    Turn turn;
    int64_t blocked_ahead;
    Resources free; /* at its turn, of what is counted */
    Turn obstacle;  /* with REASON_RESERVATION and REASON_BACKFILL_OFF; else its job is NULL */
    int64_t overdue_time; /* when it will have waited for order.max_wait, or TIME_NEVER */
    Leads leads;          /* none for a blocked job */
    AdviceList advice;    /* none for a job that starts now */
} Explanation;

/* Call engine_refresh first. The engine must be fit for trials (trial.h); the result points into
 * it.
 */
Explanation explanation_of(Engine *engine, Planner *planner, Job *job);

void explanation_free(Explanation *explanation);
