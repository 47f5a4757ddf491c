/* A partition's plan, as GetPlan and WatchPlan send it to a resource manager.
 *
 * A plan is made on the loop, or in a child if planning is slow. A watch gets its partition's plan
 * at once, and again whenever the plan changes. All watches of a partition share one plan, which is
 * made at most every 100 ms. A client that has not read its last plan is sent nothing, and gets the
 * latest plan once it has. */
#pragma once

#include <fairshare/v1/plan.pb-c.h>

#include "daemon/commit/commit.h"
#include "daemon/os/tasks.h"
#include "daemon/rpc/lookups.h"

typedef struct Plans Plans;

/* Hooks into the commit path. The arguments are borrowed. `durations` times each plan. */
Plans *plans_create(Committer *committer, Connections *connections, Tasks *tasks,
                    Histogram *durations);

/* Call after tasks_free. `plans` may be NULL. */
void plans_free(Plans *plans);

/* Answers the call with one plan, or postpones it. */
void plans_answer(Plans *plans, Call *call, PlanScope scope);

/* Answers the call with a stream of plans, which only a leader does. Returns as a handler does. */
bool plans_watch(Plans *plans, Call *call, const Fairshare__V1__WatchPlanRequest *request);

/* Has the watched plans made again soon; `context` is the Plans. Each commit does that. Call it
 * each second too, because a plan also changes with time alone. */
void plans_schedule_round(void *context);

/* Whether planning the partition takes a child process. */
bool plans_are_slow(const Partition *partition);
