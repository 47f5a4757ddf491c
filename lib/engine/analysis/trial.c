#include "lib/engine/analysis/trial.h"

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/lifecycle.h"

enum {
    PLANS_MAX = 2000,
    SLOW_PLANS_MIN = 8,
    SLOW_JOBS_MAX = 3000000, /* looked at by all of a trial's plans together */
    NODE_PLANS_MIN = 40,
    NODES_PER_JOB_SEEN = 16, /* a plan spends as much on so many nodes as a slow one on a job */
};

JobEdit remedy_edit(const Remedy *remedy, NamedAmount *gpus)
{
    JobEdit edit = remedy->edit;
    *gpus = (NamedAmount){(char *)remedy->gpu_type, edit.size[RESOURCE_GPUS].value};
    if (gpus->name != NULL && edit.size[RESOURCE_GPUS].given && gpus->amount > 0) {
        edit.resources = (ResourceList){.items = gpus, .count = 1};
    }
    return edit;
}

Trial trial_begin(Engine *engine, Planner *planner, Job *job)
{
    Trial trial = {engine, planner, job, .plans_left = PLANS_MAX};
    bool is_slow = plan_is_slow(job->partition, PLAN_OFFERS, 0);
    for (const Partition *at = job->partition->first_planned; at != NULL; at = at->next_planned) {
        int64_t swept = at->spec.capacity.of[RESOURCE_NODES] + at->jobs.running;
        trial.jobs_per_plan += is_slow ? at->jobs.pending : 0;
        trial.jobs_per_plan += partition_has_nodes(at) ? swept / NODES_PER_JOB_SEEN : 0;
    }
    int64_t affordable = SLOW_JOBS_MAX / amount_max(trial.jobs_per_plan, 1);
    trial.plans_left = amount_min(amount_max(affordable, is_slow ? SLOW_PLANS_MIN : NODE_PLANS_MIN),
                                  is_slow ? PLANS_MAX / 10 : PLANS_MAX);
    return trial;
}

static bool is_started_by_plan(Trial *trial)
{
    const Job *job = trial->job;
    if (job->position.blocked || !plan_may_start_any(job->partition)) {
        return false;
    }
    trial->plans_left--;
    trial->jobs_seen += trial->jobs_per_plan;
    Decision decision = {0};
    plan_begin(trial->planner, &trial->engine->site, job->partition, PLAN_OFFERS);
    while (plan_next(trial->planner, &decision) && decision.job != job) {
    }
    bool starts = decision.job == job && action_starts(decision.action);
    trial->charge = starts ? job_charge_on(job, decision.placement) : trial->charge;
    return starts;
}

bool trial_starts(Trial *trial, const Remedy *remedy)
{
    Site *site = &trial->engine->site;
    Job *job = trial->job;
    Job before = *job;
    NamedAmount gpus;
    JobEvent change = {EVENT_CHANGE, job->cluster, job->id, .is_from_user = true,
                       .edit = remedy_edit(remedy, &gpus)};
    EventResult result;
    Error unused;
    if (trial->plans_left <= 0 || !event_apply(trial->engine, &change, NULL, &result, &unused)) {
        return false;
    }
    lifecycle_set_held(site, job, job->held && !remedy->releases, site->now);
    bool starts = is_started_by_plan(trial);

    before.value = job->value;
    before.duration = job->duration;
    before.manager_wait = job->manager_wait;
    lifecycle_change(site, job, &before, site->now);
    lifecycle_set_held(site, job, before.held, site->now);
    return starts;
}

/* On nodes or under llv, a job may start at one size and not at a smaller one. Bisection may then
 * miss the largest size that starts, but the job does start with the result. */
void trial_move_towards(Trial *trial, Remedy *remedy, OptionalAmount *field, int64_t goal)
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

const char *partition_next_gpu_type(const Partition *partition, const char *previous)
{
    const char *next = NULL;
    for (size_t i = 0; i <= partition->kinds.count; i++) {
        const ResourceList *named = i < partition->kinds.count
                                        ? &partition->kinds.items[i]->spec.capacity.named
                                        : pooled_capacity(&partition->pooled);
        ARRAY_FOREACH(const NamedAmount, item, *named) {
            if (resource_name_is_gpu(item->name) && strcmp(item->name, previous) > 0 &&
                (next == NULL || strcmp(item->name, next) < 0)) {
                next = item->name;
            }
        }
    }
    return next;
}
