#include "lib/engine/analysis/explanation.h"

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/plan/planner.h"

typedef ARRAY(Turn) Turns;

/* Free resources drop only where a reservation begins, so each step of a fit has its job. */
static Turn first_delayed(const Profile *profile, const Turns *passed_over, const Job *job)
{
    const Fit *fit = &profile->fit;
    size_t step = 0;
    while (step < fit->count && resources_fit(&job->shape.size, &fit->items[step].bound)) {
        step++;
    }
    for (size_t i = 0; step < fit->count && i < passed_over->count; i++) {
        if (passed_over->items[i].decision.start_time == profile->now + fit->items[step].after) {
            return passed_over->items[i];
        }
    }
    return (Turn){0};
}

static void walk_to_turn(Planner *planner, const Job *job, Explanation *explanation)
{
    Turns passed_over = {0}; /* the first, and all that are reserved */
    Turn turn = {.position = 1};
    for (; plan_peek(planner)->job != job; turn.position++) {
        plan_next(planner, &turn.decision);
        Action action = turn.decision.action;
        explanation->blocked_ahead += action == ACTION_BLOCKED;
        if (action == ACTION_RESERVED || (action == ACTION_WAITING && passed_over.count == 0)) {
            ARRAY_PUSH(passed_over, turn);
        }
    }
    const Profile *profile = &planner->profile;
    explanation->free = partition_counted(job->partition, *profile_free_now(profile));
    Turn delayed = first_delayed(profile, &passed_over, job);
    plan_next(planner, &turn.decision);
    explanation->turn = turn;
    if (turn.decision.reason == REASON_RESERVATION) {
        explanation->obstacle = delayed;
    } else if (turn.decision.reason == REASON_BACKFILL_OFF && passed_over.count > 0) {
        explanation->obstacle = passed_over.items[0];
    }
    ARRAY_FREE(passed_over);
}

Explanation explanation_of(Engine *engine, Planner *planner, Job *job)
{
    Explanation explanation = {.overdue_time = job_overdue_time(job)};
    plan_begin(planner, &engine->site, job->partition, PLAN_QUEUE);
    walk_to_turn(planner, job, &explanation);
    const Decision *decision = &explanation.turn.decision;
    if (decision->action != ACTION_BLOCKED) {
        explanation.leads = leads_find(engine, planner, decision);
    }
    if (!action_starts(decision->action)) {
        Trial trial = trial_begin(engine, planner, job);
        explanation.advice = advice_find(&trial);
    }
    return explanation;
}

void explanation_free(Explanation *explanation)
{
    ARRAY_FREE(explanation->leads);
    ARRAY_FREE(explanation->advice);
}
