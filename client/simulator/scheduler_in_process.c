/* The scheduler that calls the engine in this process. It also makes the start forecasts that
 * forecast_check.h measures. */
#include "client/simulator/scheduler.h"

#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/jeopardy.h"
#include "lib/engine/plan/plan.h"

typedef struct {
    Scheduler scheduler;
    ReplaySite site;
    int64_t epoch;
    Engine *engine;
    Partition *partition;
    ARRAY(size_t) to_forecast; /* submitted since the last plan */
    Error failure;             /* of the first event that was refused */
} InProcess;

static void advance_clock(Scheduler *scheduler, int64_t trace_time)
{
    InProcess *self = (InProcess *)scheduler;
    engine_advance(self->engine, trace_time + self->epoch);
}

static void report_event(Scheduler *scheduler, EventKind kind, size_t position)
{
    InProcess *self = (InProcess *)scheduler;
    const Trace *trace = self->site.trace;
    ShortText id = trace_scheduler_id(trace, position);
    JobEvent event;
    trace_job_event(&trace->jobs.items[position], kind, id.text, self->epoch, &event);
    event.cluster = self->partition->cluster;
    Placement *placement = placement_copy_to(engine_site(self->engine), event.placement);
    event.placement = placement;
    EventResult result;
    if (self->failure.code == ERROR_NONE) {
        event_apply(self->engine, &event, NULL, &result, &self->failure);
    }
    placement_free(placement);
    engine_clear_changes(self->engine);
    if (kind == EVENT_SUBMIT && forecast_check_is_sampled(self->site.forecasts, position)) {
        ARRAY_PUSH(self->to_forecast, position);
    }
}

static bool may_start_any(const Partition *whole)
{
    const Partition *partition = whole->first_planned;
    while (partition != NULL && !plan_may_start_any(partition)) {
        partition = partition->next_planned;
    }
    return partition != NULL;
}

/* One partition has all the nodes, so all are planned together. */
static void list_starts(InProcess *self, PlannedStarts *starts)
{
    const ReplayMachine *machine = self->site.trace->machine;
    const Site *model = machine != NULL ? engine_site(machine->model) : NULL;
    Decision decision;
    engine_refresh(self->engine);
    if (!may_start_any(self->partition)) {
        return;
    }
    plan_begin_together(engine_planner(self->engine), engine_site(self->engine), self->partition);
    while (plan_next(engine_planner(self->engine), &decision)) {
        if (decision.action != ACTION_RESERVED) {
            PlannedStart start = {strtoull(decision.job->id, NULL, 10),
                                  placement_copy_to(model, decision.placement)};
            ARRAY_PUSH(*starts, start);
        }
    }
}

static bool is_listed(const PlannedStarts *starts, size_t position)
{
    for (size_t i = 0; i < starts->count; i++) {
        if (starts->items[i].position == position) {
            return true;
        }
    }
    return false;
}

static bool forecast_new_jobs(InProcess *self, const PlannedStarts *starts, Error *error)
{
    bool is_ok = true;
    for (size_t i = 0; is_ok && i < self->to_forecast.count; i++) {
        size_t position = self->to_forecast.items[i];
        ShortText id = trace_scheduler_id(self->site.trace, position);
        const Job *job = job_find(self->partition->cluster, id.text);
        is_ok = is_listed(starts, position) ||
                forecast_check_add(self->site.forecasts, self->engine, job, position, error);
    }
    self->to_forecast.count = 0;
    return is_ok;
}

static bool plan_starts(Scheduler *scheduler, PlannedStarts *starts, Error *error)
{
    InProcess *self = (InProcess *)scheduler;
    if (!error_check(&self->failure, error)) {
        return false;
    }
    list_starts(self, starts);
    return forecast_new_jobs(self, starts, error);
}

/* Fills in only the fields that a replay shows. */
static ClosedMonth *closing_to_message(Arena *arena, const Closing *closing)
{
    ClosedMonth *month = ARENA_MESSAGE(arena, closing);
    month->pool = closing->pool;
    month->carried = closing->carried;
    month->projects = arena_new(arena, closing->projects.count, sizeof(*month->projects));
    ARRAY_FOREACH(const ClosingProject, project, closing->projects) {
        ClosedProject *closed = ARENA_MESSAGE(arena, closing_project);
        closed->project = arena_copy_text(arena, project->account->node->entity.name);
        closed->outcome = (Fairshare__V1__ClosingOutcome)project->outcome;
        closed->grants = project->grants;
        closed->usage = project->usage;
        closed->before = project->before;
        closed->after = project->after;
        month->projects[month->n_projects++] = closed;
    }
    return month;
}

static bool close_month(Scheduler *scheduler, Months *months, Error *error)
{
    InProcess *self = (InProcess *)scheduler;
    /* A replay knows all of its jobs, so it need not wait for the cluster to report. */
    JeopardyRun run = {
        .is_forced = true, .author = REPLAY_AUTHOR, .domain = self->partition->domain};
    JeopardyResult result;
    bool is_done = jeopardy_run(self->engine, &run, &result, error);
    jeopardy_result_free(&result);
    const Closings *closings = &engine_finish_changes(self->engine)->closings;
    for (size_t i = 0; i < closings->count; i++) {
        ARRAY_PUSH(months->closed, closing_to_message(&months->arena, &closings->items[i]));
    }
    engine_clear_changes(self->engine);
    return is_done;
}

static bool enter_awards(Scheduler *scheduler, Error *error)
{
    InProcess *self = (InProcess *)scheduler;
    return site_engine_enter_awards(self->engine, self->site.file, error);
}

static void free_scheduler(Scheduler *scheduler)
{
    InProcess *self = (InProcess *)scheduler;
    ARRAY_FREE(self->to_forecast);
    engine_free(self->engine);
    free(self);
}

Scheduler *scheduler_in_process(ReplaySite site, Error *error)
{
    Engine *engine = site_engine_create(site, error);
    if (engine == NULL) {
        return NULL;
    }
    InProcess *self = memory_new(1, sizeof(*self));
    self->scheduler = (Scheduler){advance_clock,  report_event, plan_starts,
                                  free_scheduler, close_month,  enter_awards};
    self->site = site;
    self->epoch = replay_epoch(site);
    self->engine = engine;
    self->partition = partition_next(engine_site(engine), NULL);
    return &self->scheduler;
}
