/* The planner: decides what to do with each pending job of one partition, at one instant.
 *
 * It takes the best job not yet taken, again and again. A job starts if it fits now for its whole
 * time limit without delaying a reservation, and the plan then charges it. The first few jobs that
 * do not fit are reserved at the earliest time at which they do. A job that starts after another
 * has been passed over is a backfill, which backfill.enabled may forbid. A plan changes nothing in
 * the engine.
 *
 * Partitions that share nodes or pooled resources are planned together, each with its own count of
 * reservations. The next job is the best of the highest tier: the partition's, then the class's.
 * Partitions with one domain and one policy are compared by that policy, and others by submission.
 * A job that is blocked, or can only wait, does not hold back the jobs behind it in that
 * comparison.
 *
 * Call engine_refresh, then plan_begin, then plan_next until it returns false or you have
 * enough. */
#pragma once

#include "lib/engine/fairshare/policy.h"
#include "lib/engine/queue/limit_check.h"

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
    PLAN_PROJECTED, /* every pending job, with no actions; all but the blocked are charged */
} PlanKind;

typedef struct {
    const Job *job;
    Action action;
    int64_t start_time; /* of a start, backfill or reservation */
    Reason reason;      /* why the job does not start now */
    /* Of a start, backfill or reservation, unless it takes only a pool's common resources. It lasts
     * until the next plan or command. */
    const Placement *placement;
    const char *lacking;    /* with REASON_RESOURCES: the name of a resource, as in messages */
    LimitCheck limit_check; /* with the reasons that limits give */
    const Booking *booking; /* with REASON_BOOKING */
    bool is_appraised;
    Appraisal appraisal;
} Decision;

static inline bool action_starts(Action action)
{
    return action == ACTION_START || action == ACTION_BACKFILL;
}

/* The memory that plans work in. engine_planner gives one. An engine has one plan at a time. */
typedef struct Planner Planner;

/* The engine must not change until the last call of plan_next. */
void plan_begin(Planner *planner, const Site *site, const Partition *partition, PlanKind kind);

/* As plan_begin with PLAN_OFFERS, but plan_next gives the offers of every partition that is planned
 * together with this one. */
void plan_begin_together(Planner *planner, const Site *site, const Partition *partition);

/* The next decision, in the order of the queue. False when there are no more. */
bool plan_next(Planner *planner, Decision *decision);

/* False if no job fits in the free resources. Then a caller that wants only starts needs no
 * plan. */
bool plan_may_start_any(const Partition *partition);

/* Whether a plan may take more than a few milliseconds, judged without making it. `listed` is the
 * most decisions that will be asked for, or 0 for PLAN_OFFERS. */
bool plan_is_slow(const Partition *partition, PlanKind kind, int64_t listed);

/* Why the job does not start now, in words; empty for REASON_NONE. It leaves out why a scope was
 * suspended, since not every caller may read that. */
Sentence reason_describe(const Decision *decision);
