#include "lib/engine/analysis/trial.h"

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/lifecycle.h"

enum {
    PLANS_MAX = 2000,
    SLOW_PLANS_MIN = 8,
    SLOW_JOBS_MAX = 3000000,     /* looked at by all of a trial's plans together */
    ALTERNATIVES_MAX = 3,        /* the most partitions, and the most classes, to suggest */
    TIME_LIMIT = RESOURCE_COUNT, /* a job's dimensions are its resources and its time limit */
    DIMENSION_COUNT,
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

bool trial_starts(Trial *trial, const Remedy *remedy)
{
    Site *site = &trial->engine->site;
    Job *job = trial->job;
    Job before = *job;
    JobEvent change = {EVENT_CHANGE, job->cluster, job->id, .is_from_user = true,
                       .edit = remedy->edit};
    EventResult result;
    Error unused;
    if (trial->plans_left <= 0 || !event_apply(trial->engine, &change, NULL, &result, &unused)) {
        return false;
    }
    lifecycle_set_held(site, job, job->held && !remedy->releases, site->now);
    bool starts = is_started_by_plan(trial);
    trial->charge = starts ? job_charge(job) : trial->charge;

    before.value = job->value;
    before.duration = job->duration;
    lifecycle_change(site, job, &before, site->now);
    lifecycle_set_held(site, job, before.held, site->now);
    return starts;
}

/* Under llv a job may start at one size and not at a smaller one. Bisection may then miss the
 * largest size that starts, but the job does start with the result. */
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

typedef struct {
    Trial trial;
    Remedy unblocking; /* clears a hold and a not-before time; part of all advice */
    AdviceList found;
} AdviceSearch;

static OptionalAmount *field_of(Remedy *remedy, int dimension)
{
    return dimension == TIME_LIMIT ? &remedy->edit.time_limit : &remedy->edit.size[dimension];
}

static int64_t requested(const Job *job, int dimension)
{
    return dimension == TIME_LIMIT ? job->shape.time_limit : job->shape.size.of[dimension];
}

/* `remedy` must be the latest one that started the job. */
static void add_advice(AdviceSearch *search, Remedy remedy)
{
    OptionalAmount limit = remedy.edit.time_limit;
    bool shrinks = limit.given && limit.value != job_longest_limit(search->trial.job);
    ARRAY_PUSH(search->found, ((Advice){remedy, search->trial.charge, shrinks}));
}

static bool advise_if_job_starts(AdviceSearch *search, Remedy remedy)
{
    bool starts = trial_starts(&search->trial, &remedy);
    if (starts) {
        add_advice(search, remedy);
    }
    return starts;
}

/* Grows one dimension of the remedy towards what the job asked for. If the job starts with the full
 * amount, the dimension is removed from the remedy. */
static void grow_dimension(AdviceSearch *search, Remedy *remedy, int dimension)
{
    OptionalAmount *field = field_of(remedy, dimension);
    int64_t asked = requested(search->trial.job, dimension);
    if (field->given) {
        trial_move_towards(&search->trial, remedy, field, asked);
    }
    if (!field->given || field->value == asked) {
        *field = (OptionalAmount){0};
    }
}

static void reduce_one_dimension(AdviceSearch *search, int dimension)
{
    Remedy remedy = search->unblocking;
    *field_of(&remedy, dimension) = amount_given(1);
    if (requested(search->trial.job, dimension) > 1 && trial_starts(&search->trial, &remedy)) {
        grow_dimension(search, &remedy, dimension);
        add_advice(search, remedy);
    }
}

/* Begins with the smallest job, and grows one dimension after the other, beginning with `first`. A
 * job that asks for GPUs cannot run without any, so no amount goes below 1. */
static void reduce_dimensions(AdviceSearch *search, int first)
{
    Remedy remedy = search->unblocking;
    for (int i = 0; i < DIMENSION_COUNT; i++) {
        *field_of(&remedy, i) =
            (OptionalAmount){.given = requested(search->trial.job, i) > 1, .value = 1};
    }
    if (!trial_starts(&search->trial, &remedy)) {
        return;
    }
    for (int i = 0; i < DIMENSION_COUNT; i++) {
        grow_dimension(search, &remedy, (first + i) % DIMENSION_COUNT);
    }
    bool is_new = search->found.count == 0;
    for (int i = 0; i < DIMENSION_COUNT && !is_new; i++) {
        is_new = field_of(&remedy, i)->value != field_of(&search->found.items[0].remedy, i)->value;
    }
    if (is_new) {
        add_advice(search, remedy);
    }
}

static void try_smaller_jobs(AdviceSearch *search)
{
    for (int i = 0; i < DIMENSION_COUNT; i++) {
        reduce_one_dimension(search, (TIME_LIMIT + i) % DIMENSION_COUNT);
    }
    if (search->found.count == 0) {
        reduce_dimensions(search, RESOURCE_CORES);
        reduce_dimensions(search, TIME_LIMIT);
    }
}

static void try_higher_priority(AdviceSearch *search)
{
    Remedy remedy = search->unblocking;
    remedy.edit.priority = amount_given(PRIORITY_MAX);
    if (trial_starts(&search->trial, &remedy)) {
        trial_move_towards(&search->trial, &remedy, &remedy.edit.priority,
                           search->trial.job->priority);
        add_advice(search, remedy);
    }
}

static void try_other_partitions(AdviceSearch *search)
{
    const Site *site = &search->trial.engine->site;
    const Job *job = search->trial.job;
    int kept = 0;
    REGISTRY_FOREACH(Partition, at, &site->partitions) {
        Remedy remedy = search->unblocking;
        remedy.edit.partition = at->entity.name;
        if (kept < ALTERNATIVES_MAX && at != job->partition && at->cluster == job->cluster) {
            kept += advise_if_job_starts(search, remedy);
        }
    }
}

static void try_other_classes(AdviceSearch *search)
{
    const Registry *classes = &search->trial.engine->site.classes;
    int kept = 0;
    for (size_t i = 0; i < classes->all.count && kept < ALTERNATIVES_MAX; i++) {
        const Entity *job_class = classes->all.items[i];
        Remedy remedy = search->unblocking;
        remedy.edit.job_class = job_class->name;
        if (!job_class->removed && job_class != &search->trial.job->job_class->entity) {
            kept += advise_if_job_starts(search, remedy);
        }
    }
}

AdviceList trial_find_advice(Engine *engine, Planner *planner, Job *job)
{
    AdviceSearch search = {trial_begin(engine, planner, job), .unblocking.releases = job->held};
    search.unblocking.edit.not_before.given = job->not_before > engine->site.now;
    if (!advise_if_job_starts(&search, search.unblocking)) {
        try_smaller_jobs(&search);
        try_higher_priority(&search);
        try_other_partitions(&search);
        try_other_classes(&search);
    }
    return search.found;
}
