#include "client/replay/scheduler.h"

#include "lib/engine.h"
#include "lib/jeopardy/jeopardy.h"
#include "lib/ledger/exhaustion.h"
#include "lib/plan/plan.h"
#include "lib/tree/tree.h"

typedef struct {
    Scheduler scheduler;
    ReplaySite site;
    Engine *engine;
    Partition *partition;
    Planner planner;
    Error failure;
} InProcess;

static void advance(Scheduler *scheduler, int64_t trace_time)
{
    InProcess *self = (InProcess *)scheduler;
    engine_advance(self->engine, trace_time + replay_epoch(self->site));
}

static void report(Scheduler *scheduler, EventKind kind, size_t position)
{
    InProcess *self = (InProcess *)scheduler;
    const TraceJob *job = &self->site.trace->jobs.items[position];
    ShortText id = units_format("%zu", position);
    JobEvent event = {.kind = kind, .cluster = self->partition->cluster, .id = id.text};
    if (kind == EVENT_SUBMIT) {
        event.project = job->user->project->entity.name;
        event.user = job->user->entity.name;
        event.edit.size[RESOURCE_CORES] = amount_given(job->cores);
        event.edit.time_limit = amount_given(job->time_limit);
    }
    EventResult result;
    if (self->failure.code == ERROR_NONE) {
        event_apply(self->engine, &event, NULL, &result, &self->failure);
    }
    changes_clear(&self->engine->changes);
}

static bool plan(Scheduler *scheduler, JobPositions *starts, Error *error)
{
    InProcess *self = (InProcess *)scheduler;
    if (self->failure.code != ERROR_NONE) {
        *error = self->failure;
        return false;
    }
    Decision decision;
    exhaustion_review(self->engine);
    plan_begin(&self->planner, self->partition, self->engine->now, PLAN_OFFERS);
    while (plan_next(&self->planner, &decision)) {
        if (decision.action != ACTION_RESERVED) {
            ARRAY_PUSH(*starts, strtoull(decision.job->id, NULL, 10));
        }
    }
    return true;
}

static void record_closing(Months *months, const Closing *closing)
{
    months_add_closing(months, closing->pool, closing->carried);
    for (size_t i = 0; i < closing->projects.count; i++) {
        const ClosingProject *project = &closing->projects.items[i];
        ClosedProject closed = {
            .project = project->account->node->entity.name,
            .outcome = project->outcome,
            .grants = project->grants,
            .usage = project->usage,
            .before = project->before,
            .after = project->after,
        };
        months_add_project(months, closed);
    }
}

static bool close_month(Scheduler *scheduler, Months *months, Error *error)
{
    (void)error;
    InProcess *self = (InProcess *)scheduler;
    JeopardyRun run = {.author = REPLAY_AUTHOR};
    Closings closings = {0};
    jeopardy_close(self->engine, self->partition->domain, &run, &closings);
    for (size_t i = 0; i < closings.count; i++) {
        record_closing(months, &closings.items[i]);
    }
    closings_free(&closings);
    changes_clear(&self->engine->changes);
    return true;
}

static bool enter_awards(Scheduler *scheduler, Error *error)
{
    InProcess *self = (InProcess *)scheduler;
    ImportResult result = {0};
    bool is_applied = site_file_import(self->site.file, self->engine, &result);
    if (!is_applied) {
        *error = result.problems.items[0].error;
    }
    import_result_free(&result);
    changes_clear(&self->engine->changes);
    return is_applied;
}

static void free_scheduler(Scheduler *scheduler)
{
    InProcess *self = (InProcess *)scheduler;
    planner_free(&self->planner);
    engine_free(self->engine);
    free(self);
}

static bool add_project(Engine *engine, const Trace *trace, const TraceProject *project,
                        Error *error)
{
    ShortText rate = trace_recovery_rate(trace, project);
    AccountEdit edit = {.shares = amount_given(trace_shares(trace, project)), .rate = rate.text};
    Node *node = tree_add(engine, ENTITY_PROJECT, project->entity.name, NULL, &edit, error);
    for (const Entity *user = project->users.head; node && user; user = user->hh.next) {
        if (!tree_add(engine, ENTITY_MEMBERSHIP, user->name, node, &(AccountEdit){0}, error)) {
            return false;
        }
    }
    return node != NULL;
}

static bool set_up(InProcess *self, ReplaySite site, Error *error)
{
    SettingEdit edits[SETTING_COUNT];
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *value = site.settings->values[i];
        edits[i] = (SettingEdit){setting_definitions[i].key, value != NULL ? value : ""};
    }
    engine_add_defaults(self->engine);
    PartitionEdit edit = {.capacity[RESOURCE_CORES] = amount_given(site.trace->cores)};
    self->partition =
        partition_add(self->engine, REPLAY_PARTITION, (PartitionPlace){0}, &edit, error);
    bool is_ready = self->partition != NULL &&
                    engine_change_settings(self->engine, edits, SETTING_COUNT, error);
    for (size_t i = 0; is_ready && i < site.trace->projects.all.count; i++) {
        const TraceProject *project = (const TraceProject *)site.trace->projects.all.items[i];
        is_ready = site_file_names(site.file, project) ||
                   add_project(self->engine, site.trace, project, error);
    }
    return is_ready && (site.file == NULL || enter_awards(&self->scheduler, error));
}

Scheduler *scheduler_in_process(ReplaySite site, Error *error)
{
    InProcess *self = memory_new(1, sizeof(*self));
    self->scheduler = (Scheduler){advance, report, plan, free_scheduler, close_month, enter_awards};
    self->site = site;
    self->engine = engine_create(replay_start_time(site));
    if (!set_up(self, site, error)) {
        free_scheduler(&self->scheduler);
        return NULL;
    }
    return &self->scheduler;
}
