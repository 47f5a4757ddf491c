#include "lib/engine/analysis/trial.h"

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/lifecycle.h"

enum {
    PLANS_MAX = 2000,
    SLOW_PLANS_MIN = 8,
    SLOW_JOBS_MAX = 3000000, /* looked at by all of a trial's plans together */
};

Trial trial_begin(Engine *engine, Planner *planner, Job *job)
{
    Trial trial = {engine, planner, job, .plans_left = PLANS_MAX};
    trial.is_slow = plan_is_slow(job->partition, PLAN_OFFERS, 0);
    if (trial.is_slow) {
        int64_t affordable = SLOW_JOBS_MAX / job->partition->jobs.pending;
        trial.plans_left = amount_min(amount_max(affordable, SLOW_PLANS_MIN), PLANS_MAX / 10);
    }
    return trial;
}

static bool is_started_by_plan(Trial *trial)
{
    const Job *job = trial->job;
    if (job->position.blocked || !plan_may_start_any(job->partition)) {
        return false;
    }
    trial->plans_left--;
    trial->jobs_seen += trial->is_slow ? job->partition->jobs.pending : 0;
    Decision decision;
    plan_begin(trial->planner, &trial->engine->site, job->partition, PLAN_OFFERS);
    while (plan_next(trial->planner, &decision)) {
        if (decision.job == job) {
            return action_starts(decision.action);
        }
    }
    return false;
}

static void take_back(Engine *engine, Job *job, Job *before)
{
    before->value = job->value;
    before->duration = job->duration;
    lifecycle_change(&engine->site, job, before, engine->site.now);
    lifecycle_set_held(&engine->site, job, before->held, engine->site.now);
}

bool trial_starts(Trial *trial, const Remedy *remedy)
{
    Engine *engine = trial->engine;
    Job *job = trial->job;
    Job before = *job;
    JobEvent change = {EVENT_CHANGE, job->cluster, job->id, .is_from_user = true,
                       .edit = remedy->edit};
    EventResult result;
    Error unused;
    if (trial->plans_left <= 0 || !event_apply(engine, &change, NULL, &result, &unused)) {
        return false;
    }
    lifecycle_set_held(&engine->site, job, job->held && !remedy->releases, engine->site.now);
    bool starts = is_started_by_plan(trial);
    trial->charge = starts ? job_charge(job) : trial->charge;
    take_back(engine, job, &before);
    return starts;
}

/* Under llv a job may start at a size and not at a smaller one. The result is then one of several
 * edges, but has been tried like any other. */
void trial_stretch(Trial *trial, Remedy *remedy, OptionalAmount *field, int64_t goal)
{
    int64_t good = field->value;
    field->value = goal;
    if (good == goal || trial_starts(trial, remedy)) {
        return;
    }
    for (int64_t bad = goal; llabs(bad - good) > 1;) {
        field->value = good + (bad - good) / 2;
        if (trial_starts(trial, remedy)) {
            good = field->value;
        } else {
            bad = field->value;
        }
    }
    field->value = good;
}

Job *trial_submit(Engine *engine, JobEvent submission, Error *error)
{
    ShortText id;
    size_t number = 0;
    do {
        id = units_format("trial-%zu", number++);
    } while (job_find(submission.cluster, id.text) != NULL);
    submission.kind = EVENT_SUBMIT;
    submission.id = id.text;
    submission.is_from_user = true;
    EventResult result;
    if (!event_apply(engine, &submission, NULL, &result, error)) {
        return NULL;
    }
    engine_refresh(engine);
    return job_find(submission.cluster, id.text);
}
