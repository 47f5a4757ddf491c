#include "lib/engine/analysis/simulation.h"

#include "lib/engine/analysis/rounding.h"
#include "lib/engine/analysis/work.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/lifecycle.h"
#include "lib/engine/plan/planner.h"

/* The most pending jobs with which times are not rounded. */
enum {
    EXACT_QUEUE_MAX = 1000,
    SHORT_QUEUE_MAX = 100, /* where jobs arrive, so that nothing is exact anyway */
};

typedef struct {
    const Simulation *simulation;
    Engine *engine;
    int64_t *starts;
    size_t awaited; /* jobs that may start and have not */
    size_t arrivals_left;
    Rounding rounding;
    int64_t work;
    Planner planner;
    JobList offers;
    Timers ends; /* of the started jobs, which have no timer in the engine */
} Stage;

/* Whether nothing but time and other jobs stand in its way. */
static bool may_start(const Job *job, int64_t now)
{
    Reason reason = job_blocking_reason(job, now);
    return reason == REASON_NONE || reason == REASON_NOT_BEFORE || reason == REASON_EXHAUSTED ||
           reason == REASON_PROJECT_NOT_STARTED;
}

static bool is_awaited(const Simulation *simulation, const Job *saved)
{
    return saved->state == JOB_PENDING &&
           (simulation->only == 0 || simulation->only == saved->serial) &&
           may_start(saved, simulation->origin->time);
}

/* `is_real` for a job that was running at the origin. */
static void set_end(Stage *stage, Job *job, bool is_real)
{
    RunTimes *run_times = stage->simulation->run_times;
    int64_t now = stage->engine->site.now;
    int64_t end = job_assumed_end(job, now);
    if (run_times != NULL) {
        end = now + run_times_draw(run_times, job, now);
    }
    if (run_times != NULL && is_real) {
        run_times_add_peer(run_times, job, now, end - now);
    }
    timers_set(&stage->ends, job, rounding_of_end(&stage->rounding, job, now, end));
}

static int compare_to_serial(const void *serial, const void *job)
{
    return amount_compare(*(const int64_t *)serial, (*(Job *const *)job)->serial);
}

static void start_job(Stage *stage, Job *job)
{
    const JobList *known = &stage->simulation->origin->jobs;
    Job **saved =
        bsearch(&job->serial, known->items, known->count, sizeof(Job *), compare_to_serial);
    if (saved != NULL && is_awaited(stage->simulation, *saved)) {
        stage->starts[saved - known->items] = stage->engine->site.now;
        stage->awaited--;
    }
    lifecycle_start(&stage->engine->site, job, stage->engine->site.now);
    set_end(stage, job, false);
    stage->work += work_of_run(job);
}

static void collect_offers(Stage *stage, const Partition *partition)
{
    stage->work += work_of_glance(partition);
    if (!plan_may_start_any(partition)) {
        return;
    }
    Decision decision;
    size_t before = stage->offers.count;
    plan_begin(&stage->planner, &stage->engine->site, partition, PLAN_OFFERS);
    while (plan_next(&stage->planner, &decision)) {
        if (action_starts(decision.action)) {
            ARRAY_PUSH(stage->offers, (Job *)decision.job);
        }
    }
    stage->work +=
        work_of_plan(&stage->planner, stage->engine, (int64_t)(stage->offers.count - before));
}

static void start_offers(Stage *stage)
{
    for (size_t i = 0; i < stage->offers.count; i++) {
        start_job(stage, stage->offers.items[i]);
    }
    stage->offers.count = 0;
}

/* A start in one partition is charged, which can change the order in the next. So at the origin all
 * plans are made before any job starts: they are then the plans that callers are shown. */
static void follow_plans(Stage *stage)
{
    const Engine *engine = stage->engine;
    for (const Partition *at = partition_next(&engine->site, NULL); at;
         at = partition_next(&engine->site, at)) {
        collect_offers(stage, at);
        if (engine->site.now > stage->simulation->origin->time) {
            start_offers(stage);
        }
    }
    start_offers(stage);
}

static int64_t first_due(const Timers *timers)
{
    const Timer *first = timers_first(timers);
    return first != NULL ? first->due : TIME_NEVER;
}

static int64_t next_arrival_time(const Stage *stage)
{
    if (stage->arrivals_left == 0) {
        return TIME_NEVER;
    }
    const Arrival *next = &stage->simulation->arrivals.items[stage->arrivals_left - 1];
    return rounding_of_arrival(&stage->rounding, next->time);
}

static void play_second(Stage *stage, int64_t now)
{
    Engine *engine = stage->engine;
    engine_advance(engine, now);
    while (first_due(&stage->ends) <= now) {
        Job *job = timers_first(&stage->ends)->job;
        timers_set(&stage->ends, job, TIME_NEVER);
        rounding_note_end(&stage->rounding, job, now);
        /* It is charged as a finished job is, but the engine learns nothing from what was drawn. */
        lifecycle_end(&engine->site, job, OUTCOME_CANCELLED, now);
    }
    for (; next_arrival_time(stage) <= now; stage->arrivals_left--) {
        arrival_admit(engine, &stage->simulation->arrivals.items[stage->arrivals_left - 1]);
        stage->work += WORK_OF_ARRIVAL;
    }
    stage->work += work_to_refresh(engine);
    follow_plans(stage);
    changes_clear(&engine->site.changes);
}

static int64_t next_booking_change(const Partition *partition, int64_t now)
{
    int64_t next = TIME_NEVER;
    for (size_t i = 0; i < partition->bookings.count; i++) {
        Span span = partition->bookings.items[i].span;
        if (span.until > now) {
            next = amount_min(next, span.from > now ? span.from : span.until);
        }
    }
    return next;
}

/* Years turn for ever, but only an entry can bring an allocation back. */
static bool has_entry_ahead(const Engine *engine)
{
    for (size_t i = engine->site.entries.count; i > 0; i--) {
        if (engine->site.entries.items[i - 1]->effective_time > engine->site.now) {
            return true;
        }
    }
    return false;
}

/* The timer of a job that is not blocked is for order.max_wait, or for the end of its project. */
static int64_t next_timer_time(const Stage *stage)
{
    const Timer *timer = timers_first(&stage->engine->queues.timers);
    if (timer == NULL) {
        return TIME_NEVER;
    }
    return timer->job->position.blocked ? timer->due
                                        : rounding_of_reordering(&stage->rounding, timer->due);
}

static int64_t next_event_time(const Stage *stage)
{
    const Engine *engine = stage->engine;
    int64_t next = amount_min(first_due(&stage->ends), next_timer_time(stage));
    next = amount_min(next, next_arrival_time(stage));
    for (const Partition *at = partition_next(&engine->site, NULL); at;
         at = partition_next(&engine->site, at)) {
        next = amount_min(next, next_booking_change(at, engine->site.now));
    }
    return next != TIME_NEVER || has_entry_ahead(engine) ? amount_min(next, engine->site.ledger_due)
                                                         : TIME_NEVER;
}

static void set_stage(Stage *stage)
{
    const JobList *known = &stage->simulation->origin->jobs;
    size_t pending = 0;
    for (size_t i = 0; i < known->count; i++) {
        stage->starts[i] = TIME_NEVER;
        stage->awaited += is_awaited(stage->simulation, known->items[i]);
        pending += known->items[i]->state == JOB_PENDING;
    }
    if (pending > (stage->arrivals_left > 0 ? SHORT_QUEUE_MAX : EXACT_QUEUE_MAX)) {
        stage->rounding = rounding_create(stage->engine);
    }
    for (size_t i = 0; i < known->count; i++) {
        const Job *saved = known->items[i];
        if (job_is_started(saved)) {
            set_end(stage, job_find(saved->cluster, saved->id), true);
        }
    }
}

static int64_t play(Stage *stage)
{
    int64_t now = stage->engine->site.now;
    int64_t last = amount_min(now + OUTLOOK_MAX, TIME_MAX);
    while (stage->awaited > 0 && now != TIME_NEVER) {
        if (now > last || stage->work > stage->simulation->work_max) {
            return amount_min(now - 1, last);
        }
        play_second(stage, now);
        now = next_event_time(stage);
    }
    return TIME_NEVER;
}

int64_t simulation_run(const Simulation *simulation, Engine *engine, int64_t *starts)
{
    Stage stage = {.simulation = simulation, .engine = engine};
    stage.starts = starts;
    stage.arrivals_left = simulation->arrivals.count;
    set_stage(&stage);
    int64_t horizon = play(&stage);
    while (stage.ends.count > 0) {
        timers_set(&stage.ends, stage.ends.items[stage.ends.count - 1].job, TIME_NEVER);
    }
    planner_free(&stage.planner);
    free(stage.rounding.turnovers);
    ARRAY_FREE(stage.offers);
    ARRAY_FREE(stage.ends);
    return horizon;
}
