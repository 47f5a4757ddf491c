#include "lib/engine/analysis/simulation.h"

#include <inttypes.h>

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/lifecycle.h"
#include "lib/engine/queue/timeline.h"

/* Estimated processor costs. One unit of work is about what a plan spends on one subqueue. */
enum {
    WORK_OF_ARRIVAL = 30,
    WORK_OF_RUN = 40,
    WORK_OF_CONTINUOUS_DRAW = 30,
    WORK_OF_LISTED_JOB = 9,
    WORK_OF_DECAYED_SUBQUEUE = 2,
    WORK_OF_PLACED_NODE = 3, /* in each plan that offers it */
    WORK_OF_HELD_NODE = 12,  /* to start and end a job on it */
    WORK_OF_REQUEST = 2,
    KINDS_PER_WORK = 8, /* for each request */
    SWEPT_NODES_PER_WORK = 8,
    TIMELINE_STEPS_PER_WORK = 4,
    CACHED_PARTS = 2500,
    SLOWDOWN_MAX = 6,
};

/* In a long queue the times of events are rounded, so that many events share one plan. No event
 * moves by more than 4% of its distance from the origin, times the coarseness. */
enum {
    EXACT_QUEUE_MAX = 1000, /* the most pending jobs with which nothing is rounded */
    SHORT_QUEUE_MAX = 100,  /* the same with random arrivals, which are inexact anyway */
    WORK_PER_COARSENESS = 10000,
    COARSENESS_MAX = 6,
};

#define ROUNDING_STEP_MAX (4 * SECONDS_PER_HOUR) /* for arrivals, and for changes of order */
#define ENDED_RUNS_DECAY (63.0 / 64)

/* Sums over the runs that have ended in a partition, in which older runs count less. */
typedef struct {
    double cores;
    double core_seconds;
} EndedRuns;

typedef struct {
    Job *job;
    Placement *placement; /* owned, or NULL */
} Offer;

typedef struct {
    const SimulationSpec *spec;
    Engine *engine;
    Site *site;
    int64_t origin; /* the time at which the simulation began */
    int64_t *starts;
    size_t awaited;        /* the number of is_awaited jobs that have not started yet */
    Arrivals arrivals;     /* those still to come; borrowed from the sampler */
    int64_t coarseness;    /* 0 if times are not rounded */
    EndedRuns *ended_runs; /* by partition id */
    int64_t work;
    Planner planner;
    ARRAY(Offer) offers;
    Timers ends; /* of the started jobs, which have no timer in the engine */
} Simulation;

/* Each part of a queue costs more once the parts no longer fit in the processor's cache. */
static int64_t cache_slowdown_of(const Queue *queue)
{
    return amount_min(1 + (int64_t)queue->part_count / CACHED_PARTS, SLOWDOWN_MAX);
}

/* The work to try each of the partition's requests, and to sweep its nodes for each reservation. */
static int64_t work_on_nodes(const Partition *partition, int64_t reserved)
{
    int64_t per_request = WORK_OF_REQUEST + (int64_t)partition->kinds.count / KINDS_PER_WORK;
    int64_t swept = partition->spec.capacity.of[RESOURCE_NODES] + partition->jobs.running;
    return (int64_t)resource_requests_count(partition->requests) * per_request +
           (partition_has_nodes(partition) ? reserved * swept / SWEPT_NODES_PER_WORK : 0);
}

/* An estimate for one plan of each partition, without making the plans. */
static int64_t work_of_typical_plans(const Site *site)
{
    int64_t work = 0;
    REGISTRY_FOREACH(Partition, at, &site->partitions) {
        int64_t listed = settings_appraise_jobs(&at->settings) ? at->jobs.pending : 0;
        size_t opened = listed > 0 ? at->queue->part_count : 2 * at->queue->root.child_count;
        work += 2 * (int64_t)opened * cache_slowdown_of(at->queue) + WORK_OF_LISTED_JOB * listed;
        work += work_on_nodes(at, amount_min(at->settings.reservations, at->jobs.pending));
    }
    return work;
}

/* The work to start the job, draw its run time and end it. */
static int64_t work_of_run(const Job *job)
{
    int64_t moved_ends = (int64_t)job->partition->releases->count / 64;
    int64_t months = job->shape.time_limit / (30 * SECONDS_PER_DAY);
    int64_t nodes = job->run->placement != NULL ? (int64_t)job->run->placement->nodes.count : 0;
    return WORK_OF_RUN + moved_ends + months + WORK_OF_HELD_NODE * nodes +
           (job->duration != NULL ? WORK_OF_CONTINUOUS_DRAW : 0);
}

static int64_t work_of_order(const Order *order, const Site *site, int64_t start_count)
{
    bool reads_usage = order->policy->factor != NULL;
    int64_t parts = (int64_t)order->entries.count;
    int64_t work = parts * (reads_usage ? WORK_OF_DECAYED_SUBQUEUE : 1);
    int64_t slowdown = 1;
    for (size_t i = 0; i < order->walks.count; i++) {
        work += (int64_t)order->walks.items[i]->steps;
        slowdown = amount_max(slowdown, cache_slowdown_of(order->walks.items[i]->partition->queue));
    }
    work = work * slowdown + WORK_OF_LISTED_JOB * (int64_t)order->listed.count;
    /* Decayed usage is added up over all siblings, whether or not they have jobs. */
    for (size_t i = 0; reads_usage && i < order->shares.count; i++) {
        work += (int64_t)share_node_children(site, order->shares.items[i].node)->count;
    }
    return work + (policy_reranks_siblings(order->policy) ? start_count * parts / 4 : 0);
}

static int64_t work_of_partition(const PartitionPlan *part, int64_t start_count)
{
    const Partition *partition = part->walk.partition;
    const Settings *settings = &partition->settings;
    const Queue *queue = partition->queue;
    int64_t reserved = settings->reservations - part->reservations_left;
    int64_t work = work_on_nodes(partition, reserved);
    if (settings_appraise_jobs(settings)) {
        work +=
            (int64_t)(queue->loss_terms + queue->default_curve_bins * settings->default_fall_count);
    }
    ARRAY_FOREACH(const Booking, booking, partition->bookings) {
        work += booking->placement != NULL ? (int64_t)booking->placement->nodes.count : 0;
    }
    /* Each reservation and booking makes a sweep over the others and the running jobs' ends. */
    int64_t sweeps = reserved + (int64_t)partition->bookings.count;
    int64_t steps = sweeps + start_count + (int64_t)partition->releases->count;
    return work + sweeps * (steps + start_count) / TIMELINE_STEPS_PER_WORK;
}

static int64_t work_of_plan(const Planner *planner, const Site *site, int64_t start_count)
{
    int64_t work = 0;
    for (size_t i = 0; i < planner->order_count; i++) {
        work += work_of_order(&planner->orders.items[i], site, start_count);
    }
    for (size_t i = 0; i < planner->part_count; i++) {
        work += work_of_partition(&planner->parts.items[i], start_count);
    }
    return work;
}

/* Also sets `*holders` to the number of accounts with ledger entries. */
static int64_t count_exhausted(const Site *site, int64_t *holders)
{
    int64_t exhausted = 0;
    *holders = 0;
    for (size_t i = 0; i < site->domains.all.count; i++) {
        const Ledger *ledger = ((const Domain *)site->domains.all.items[i])->ledger;
        *holders += (int64_t)ledger->holders.count;
        for (size_t j = 0; j < ledger->holders.count; j++) {
            exhausted += ledger->holders.items[j]->funding->is_exhausted;
        }
    }
    return exhausted;
}

/* Calls engine_refresh, and returns its work. A refresh may add up the running jobs, and it queues
 * every pending job again when a project's allocation runs out. */
static int64_t refresh_and_count_work(Engine *engine)
{
    Site *site = &engine->site;
    int64_t holders = 0;
    int64_t exhausted = count_exhausted(site, &holders);
    engine_refresh(engine);
    if (holders == 0) {
        return 0;
    }
    bool has_exhaustion_changed = count_exhausted(site, &holders) != exhausted;
    int64_t work = holders / 2;
    REGISTRY_FOREACH(Partition, at, &site->partitions) {
        work += at->jobs.running / 2 + (has_exhaustion_changed ? 3 * at->jobs.pending : 0);
    }
    return work;
}

/* The step to round `time` to. Steps are powers of two, so each divides the larger ones. */
static int64_t rounding_step(const Simulation *simulation, int64_t time, int64_t most)
{
    most = amount_min(most, (time - simulation->origin) * simulation->coarseness / 25);
    int64_t step = 1;
    while (2 * step <= most) {
        step *= 2;
    }
    return step;
}

static int64_t round_to(int64_t time, int64_t step)
{
    return (time + step / 2) / step * step;
}

/* In a partition of long jobs, a short job's end is rounded as coarsely as theirs, to save a plan.
 * Among short jobs the rounding is fine, or all would be delayed. The result is after now. */
static int64_t round_end(const Simulation *simulation, const Job *job, int64_t end)
{
    int64_t now = simulation->site->now;
    const EndedRuns *ended = &simulation->ended_runs[job->partition->entity.id];
    int64_t mean_run_time = ended->cores > 0 ? (int64_t)(ended->core_seconds / ended->cores) : 0;
    int64_t most = amount_max((end - now) / 2, mean_run_time * simulation->coarseness / 8);
    int64_t step = rounding_step(simulation, end, most);
    int64_t rounded = round_to(end, step);
    return rounded > now ? rounded : rounded + step;
}

/* The simulation waits for a pending job if only time and other jobs keep it from starting. */
static bool is_awaited(const Simulation *simulation, const Job *saved)
{
    int64_t only = simulation->spec->only;
    if (saved->state != JOB_PENDING || (only != 0 && only != saved->serial)) {
        return false;
    }
    Reason reason = job_blocking_reason(saved, simulation->origin);
    return reason == REASON_NONE || reason == REASON_NOT_BEFORE || reason == REASON_EXHAUSTED ||
           reason == REASON_PROJECT_NOT_STARTED;
}

static void schedule_end(Simulation *simulation, Job *job, bool was_already_running)
{
    Sampler *sampler = simulation->spec->sampler;
    int64_t now = simulation->site->now;
    int64_t end = sampler != NULL ? now + sampler_run_time(sampler, job, now, was_already_running)
                                  : job_assumed_end(job, now);
    timers_set(&simulation->ends, job, round_end(simulation, job, end));
}

static int compare_to_serial(const void *serial, const void *job)
{
    return amount_compare(*(const int64_t *)serial, (*(Job *const *)job)->serial);
}

static void start_job(Simulation *simulation, Job *job, const Placement *placement)
{
    const JobList *known = simulation->spec->jobs;
    Job **saved =
        bsearch(&job->serial, known->items, known->count, sizeof(Job *), compare_to_serial);
    if (saved != NULL && is_awaited(simulation, *saved)) {
        simulation->starts[saved - known->items] = simulation->site->now;
        simulation->awaited--;
    }
    lifecycle_start(simulation->site, job, simulation->site->now, placement);
    schedule_end(simulation, job, false);
    simulation->work += work_of_run(job);
}

static void end_job(Simulation *simulation, Job *job, int64_t now)
{
    EndedRuns *ended = &simulation->ended_runs[job->partition->entity.id];
    double cores = (double)job->shape.size.of[RESOURCE_CORES];
    ended->cores = ENDED_RUNS_DECAY * ended->cores + cores;
    ended->core_seconds =
        ENDED_RUNS_DECAY * ended->core_seconds + cores * (double)run_seconds(job->run, now);
    timers_set(&simulation->ends, job, TIME_NEVER);
    /* A cancelled job is charged like a finished one, but is not added to the recent runs. */
    lifecycle_end(simulation->site, job, OUTCOME_CANCELLED, now);
}

/* The new job's id may also be that of a real job. */
static void admit_arrival(Site *site, const Arrival *arrival)
{
    int64_t serial = ++site->last_serial;
    Job *job = job_create(units_format("%" PRId64, serial).text);
    job->serial = serial;
    job->state = JOB_PENDING;
    job->run_number = 1;
    job->submit_time = site->now;
    job->waiting_since = site->now;
    job->membership = arrival->membership;
    job->partition = arrival->partition;
    job->cluster = arrival->partition->cluster;
    job->job_class = arrival->job_class;
    job->shape = arrival->shape;
    job->requirements = arrival->requirements;
    job->has_own_limit = true;
    job->priority = PRIORITY_DEFAULT;
    lifecycle_admit(site, job);
}

/* Plans the partitions that are planned together with `first`. */
static void collect_offers(Simulation *simulation, const Partition *first)
{
    bool may_start_any = false;
    for (const Partition *at = first; at != NULL; at = at->next_planned) {
        /* The work to find out whether a plan is needed, and when the bookings next change. */
        size_t looked_at = at->queue->root.child_count + at->bookings.count;
        simulation->work += 1 + (int64_t)looked_at * cache_slowdown_of(at->queue) / 2;
        may_start_any = may_start_any || plan_may_start_any(at);
    }
    if (!may_start_any) {
        return;
    }
    Planner *planner = &simulation->planner;
    Decision decision;
    int64_t start_count = 0;
    plan_begin_together(planner, simulation->site, first);
    while (plan_next(planner, &decision)) {
        const Placement *placement = decision.placement;
        simulation->work += placement ? WORK_OF_PLACED_NODE * (int64_t)placement->nodes.count : 0;
        if (action_starts(decision.action)) {
            ARRAY_PUSH(simulation->offers,
                       ((Offer){(Job *)decision.job, placement_copy(placement)}));
            start_count++;
        }
    }
    simulation->work += work_of_plan(planner, simulation->site, start_count);
}

static void start_offers(Simulation *simulation)
{
    ARRAY_FOREACH(const Offer, offer, simulation->offers) {
        start_job(simulation, offer->job, offer->placement);
        placement_free(offer->placement);
    }
    simulation->offers.count = 0;
}

/* A start in one partition is charged, which can change the order in the next. So at the origin all
 * plans are made before any job starts: they are then the plans that callers are shown. */
static void plan_and_start_jobs(Simulation *simulation)
{
    const Site *site = simulation->site;
    REGISTRY_FOREACH(Partition, at, &site->partitions) {
        if (at->first_planned == at) {
            collect_offers(simulation, at);
        }
        if (site->now > simulation->origin) {
            start_offers(simulation);
        }
    }
    start_offers(simulation);
}

static int64_t first_due(const Timers *timers)
{
    const Timer *first = timers_first(timers);
    return first != NULL ? first->due : TIME_NEVER;
}

static int64_t next_arrival_time(const Simulation *simulation)
{
    if (simulation->arrivals.count == 0) {
        return TIME_NEVER;
    }
    int64_t time = simulation->arrivals.items[simulation->arrivals.count - 1].time;
    return round_to(time, rounding_step(simulation, time, ROUNDING_STEP_MAX));
}

static void simulate_second(Simulation *simulation, int64_t now)
{
    engine_advance(simulation->engine, now);
    while (first_due(&simulation->ends) <= now) {
        end_job(simulation, timers_first(&simulation->ends)->job, now);
    }
    while (next_arrival_time(simulation) <= now) {
        admit_arrival(simulation->site, &simulation->arrivals.items[--simulation->arrivals.count]);
        simulation->work += WORK_OF_ARRIVAL;
    }
    simulation->work += refresh_and_count_work(simulation->engine);
    plan_and_start_jobs(simulation);
    changes_clear(&simulation->site->changes);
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

static bool has_future_ledger_entry(const Site *site)
{
    for (size_t i = site->entries.count; i > 0; i--) {
        if (site->entries.items[i - 1]->effective_time > site->now) {
            return true;
        }
    }
    return false;
}

/* The timer of a job that is not blocked is for order.max_wait or the end of its project. Both only
 * change the job's position in the queue, so such a timer may be rounded up. */
static int64_t next_timer_time(const Simulation *simulation)
{
    const Timer *timer = timers_first(&simulation->engine->queues.timers);
    if (timer == NULL) {
        return TIME_NEVER;
    }
    int64_t step =
        timer->job->position.blocked ? 1 : rounding_step(simulation, timer->due, ROUNDING_STEP_MAX);
    return (timer->due + step - 1) / step * step;
}

static int64_t next_event_time(const Simulation *simulation)
{
    const Site *site = simulation->site;
    int64_t next = amount_min(first_due(&simulation->ends), next_timer_time(simulation));
    next = amount_min(next, next_arrival_time(simulation));
    REGISTRY_FOREACH(Partition, at, &site->partitions) {
        next = amount_min(next, next_booking_change(at, site->now));
    }
    /* Site.ledger_due includes every new year, without end. So it alone keeps the simulation going
     * only if a future entry could restore an allocation. */
    bool has_more_events = next != TIME_NEVER || has_future_ledger_entry(site);
    return has_more_events ? amount_min(next, site->ledger_due) : TIME_NEVER;
}

static void prepare_simulation(Simulation *simulation)
{
    const SimulationSpec *spec = simulation->spec;
    if (spec->sampler != NULL) {
        simulation->arrivals = sampler_begin(spec->sampler, spec->number, simulation->origin);
    }
    size_t pending = 0;
    for (size_t i = 0; i < spec->jobs->count; i++) {
        simulation->starts[i] = TIME_NEVER;
        simulation->awaited += is_awaited(simulation, spec->jobs->items[i]);
        pending += spec->jobs->items[i]->state == JOB_PENDING;
    }
    if (pending > (simulation->arrivals.count > 0 ? SHORT_QUEUE_MAX : EXACT_QUEUE_MAX)) {
        int64_t coarseness = 1 + work_of_typical_plans(simulation->site) / WORK_PER_COARSENESS;
        simulation->coarseness = amount_min(coarseness, COARSENESS_MAX);
    }
    for (size_t i = 0; i < spec->jobs->count; i++) {
        const Job *saved = spec->jobs->items[i];
        if (job_is_started(saved)) {
            schedule_end(simulation, job_find(saved->cluster, saved->id), true);
        }
    }
}

static int64_t simulate_to_horizon(Simulation *simulation)
{
    int64_t now = simulation->site->now;
    int64_t last = amount_min(now + OUTLOOK_MAX, TIME_MAX);
    while (simulation->awaited > 0 && now != TIME_NEVER) {
        if (now > last || simulation->work > simulation->spec->work_max) {
            return amount_min(now - 1, last);
        }
        simulate_second(simulation, now);
        now = next_event_time(simulation);
    }
    return TIME_NEVER;
}

SimulationResult simulation_run(Engine *engine, const SimulationSpec *spec)
{
    Simulation simulation = {spec, engine, &engine->site, .origin = engine->site.now};
    simulation.starts = memory_new(spec->jobs->count + 1, sizeof(int64_t));
    simulation.ended_runs = memory_new(engine->site.partitions.all.count + 1, sizeof(EndedRuns));
    prepare_simulation(&simulation);
    int64_t horizon = simulate_to_horizon(&simulation);
    Timers *ends = &simulation.ends;
    while (ends->count > 0) {
        timers_set(ends, ends->items[ends->count - 1].job, TIME_NEVER);
    }
    ARRAY_FREE(*ends);
    ARRAY_FREE(simulation.offers);
    planner_free(&simulation.planner);
    free(simulation.ended_runs);
    return (SimulationResult){simulation.starts, horizon};
}
