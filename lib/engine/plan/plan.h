/* The planner: what to do with each pending job of one partition, at one instant.
 *
 * It takes the best job not yet taken, again and again. One that fits now for its whole limit
 * without delaying a reservation starts, and is charged within the plan. The first few that do not
 * are reserved at the earliest time they fit. A plan changes nothing in the engine. */
#pragma once

#include "lib/engine/fairshare/policy.h"
#include "lib/engine/queue/limit_check.h"

/* The numbers are those of fairshare.v1.Action. */
typedef enum {
    ACTION_NONE,
    ACTION_START,
    ACTION_BACKFILL,
    ACTION_RESERVED,
    ACTION_WAITING,
    ACTION_BLOCKED,
} Action;

typedef enum {
    PLAN_OFFERS,    /* only the starts, backfills and reservations */
    PLAN_QUEUE,     /* every pending job */
    PLAN_PROJECTED, /* every pending job, with no actions: all but the blocked are charged */
} PlanKind;

typedef struct {
    const Job *job;
    Action action;
    int64_t start_time;     /* of a start, backfill or reservation */
    Reason reason;          /* why it does not start now */
    Resource lacking;       /* with REASON_RESOURCES */
    LimitCheck limit_check; /* with the reasons that limits give */
    const Booking *booking; /* with REASON_BOOKING */
    bool is_appraised;
    Appraisal appraisal;
} Decision;

static inline bool action_starts(Action action)
{
    return action == ACTION_START || action == ACTION_BACKFILL;
}

/* The memory that plans work in. engine_planner gives one. It makes one plan at a time. */
typedef struct Planner Planner;

/* Call engine_refresh first. The engine must not change until the last call of plan_next. */
void plan_begin(Planner *planner, const Site *site, const Partition *partition, PlanKind kind);

/* The next decision, in the order of the queue. False when there are no more. */
bool plan_next(Planner *planner, Decision *decision);

/* Whether any job fits in what is free. If not, a caller that wants only starts needs no plan. */
bool plan_may_start_any(const Partition *partition);

/* `listed` is the most decisions that will be asked for; 0 for PLAN_OFFERS. */
bool plan_is_slow(const Partition *partition, PlanKind kind, int64_t listed);

/* Empty for REASON_NONE. It leaves out why a scope was suspended, which not all may read. */
Sentence reason_describe(const Decision *decision);
