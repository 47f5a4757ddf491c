/* Which key puts the jobs ahead of a job there, and by how much. */
#pragma once

#include "lib/engine/analysis/contender.h"
#include "lib/engine/plan/plan.h"

/* The numbers are those of fairshare.v1.OrderKey. */
typedef enum {
    KEY_NONE,
    KEY_EXPEDITED,
    KEY_LENGTH,
    KEY_ALLOCATION,
    KEY_TIER,
    KEY_MAX_WAIT,
    KEY_VALUE,
    KEY_SHARE,
    KEY_NET_LOST_VALUE,
    KEY_PRIORITY,
    KEY_SUBMISSION,
    KEY_NO_SHARES,
    KEY_COUNT,
} OrderKey;

typedef struct {
    OrderKey key;
    int64_t job_count;

    /* The rest is for KEY_VALUE and KEY_SHARE, as things stood at the turn of the first such job.
     */
    Contender rival;
    Contender own;
    bool counts_starts; /* the plan has charged one of the two */
    int64_t margin;     /* the least charge that takes the lead from the rival, or 0 for none */
    int64_t turn_time;  /* when recovery alone does, or TIME_NEVER if not by the horizon */
    int64_t horizon;    /* the sooner rates_horizon of the two, as rates_outlook cuts it */
} Lead;

typedef ARRAY(Lead) Leads;

/* For the decision of a PLAN_QUEUE on the engine as it is. Blocked jobs are left out. There is one
 * lead for each key or rival: in order of key, then those with more jobs first. The caller frees
 * the array. */
Leads leads_find(const Engine *engine, Planner *planner, const Decision *decision);
