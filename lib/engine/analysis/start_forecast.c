#include "lib/engine/analysis/start_forecast.h"

#include <math.h>

#include "lib/engine/analysis/simulation.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/lifecycle.h"
#include "lib/engine/queue/live_jobs.h"

/* The first simulation decides how far the forecast looks. The others give near starts a range. */
enum {
    SIMULATIONS_MAX = 21,
    WORK_OF_FIRST = 18000000,
    WORK_OF_OTHER = 500000,
    RESTORED_MAX = 500000, /* jobs, their nodes and accounts, over all simulations */
};

/* All simulations share the errors of what was learned, so real starts spread more than simulated
 * ones. The gap grows with the number of jobs, because their random draws average out while those
 * errors add up. So ranges are widened; docs/forecasts.md says how the constants were chosen. */
#define WIDENING_MIN 1.1
#define WIDENING_MAX 2.0
#define WIDENING_JOBS 25.0
#define WIDENING_POWER 0.14

typedef struct {
    Account *account;
    Account state;
    FairshareAccount fairshare;
    Funding funding; /* owns `posted`, and shares `entries` with the account */
} SavedAccount;

/* Whatever a job's start or end changes must be saved here. */
struct Checkpoint {
    int64_t time;
    int64_t last_serial;
    int64_t ledger_due;
    RatesState rates;
    JobList jobs; /* copies of the live ones, in order of serial */
    ARRAY(SavedAccount) accounts;
};

static MonthUsages copy_usages(const MonthUsages *usages)
{
    MonthUsages copy = {0};
    for (size_t i = 0; i < usages->count; i++) {
        ARRAY_PUSH(copy, usages->items[i]);
    }
    return copy;
}

static Job *copy_job(const Job *job)
{
    Job *copy = job_create(job->id);
    memcpy(copy, job, offsetof(Job, id));
    copy->value = value_curve_copy(job->value);
    copy->duration = distribution_copy(job->duration);
    copy->manager_wait = manager_wait_copy(job->manager_wait);
    if (job->run != NULL) {
        copy->run = run_copy(job->run);
        copy->run->job = copy;
    }
    copy->timer_slot = 0;
    return copy;
}

static void save_accounts(Checkpoint *checkpoint, const ShareNode *node)
{
    for (size_t i = 0; i < node->accounts.count; i++) {
        Account *account = node->accounts.items[i];
        SavedAccount saved = {account, *account, *account->fairshare, *account->funding};
        saved.funding.posted = copy_usages(&saved.account->funding->posted);
        /* Admitting the running jobs again rebuilds these two sums. */
        saved.funding.accrual = (Accrual){0};
        saved.fairshare.running_charge = 0;
        ARRAY_PUSH(checkpoint->accounts, saved);
    }
}

Checkpoint *checkpoint_take(Engine *engine)
{
    Site *site = &engine->site;
    engine_refresh(engine);
    changes_clear(&site->changes);
    Checkpoint *checkpoint = memory_new(1, sizeof(*checkpoint));
    *checkpoint =
        (Checkpoint){site->now, site->last_serial, site->ledger_due, .rates = engine->rates};
    for (size_t i = 0; i < site->clusters.all.count; i++) {
        const Cluster *cluster = (const Cluster *)site->clusters.all.items[i];
        for (const Job *job = cluster->jobs.first; job != NULL; job = job->next) {
            ARRAY_PUSH(checkpoint->jobs, copy_job(job));
        }
    }
    job_list_sort(&checkpoint->jobs);
    for (size_t i = 0; i < site->share_nodes.all.count; i++) {
        save_accounts(checkpoint, (const ShareNode *)site->share_nodes.all.items[i]);
    }
    return checkpoint;
}

/* Keeps the jobs that have been pending all along, which in a long queue are most of them. */
static void remove_changed_jobs(const Checkpoint *checkpoint, Engine *engine, Cluster *cluster)
{
    for (Job *job = cluster->jobs.first, *next = NULL; job != NULL; job = next) {
        next = job->next;
        if (job->state != JOB_PENDING || job->serial > checkpoint->last_serial) {
            lifecycle_end(&engine->site, job, OUTCOME_CANCELLED, engine->site.now);
        }
    }
}

static void restore_account(const SavedAccount *saved)
{
    ARRAY_FREE(saved->account->funding->posted);
    *saved->account = saved->state;
    *saved->account->fairshare = saved->fairshare;
    *saved->account->funding = saved->funding;
    saved->account->funding->posted = copy_usages(&saved->funding.posted);
}

void checkpoint_restore(const Checkpoint *checkpoint, Engine *engine)
{
    for (size_t i = 0; i < engine->site.clusters.all.count; i++) {
        remove_changed_jobs(checkpoint, engine, (Cluster *)engine->site.clusters.all.items[i]);
    }
    changes_clear(&engine->site.changes);
    for (size_t i = 0; i < checkpoint->accounts.count; i++) {
        restore_account(&checkpoint->accounts.items[i]);
    }
    engine->site.now = checkpoint->time;
    engine->site.last_serial = checkpoint->last_serial;
    engine->site.ledger_due = checkpoint->ledger_due;
    engine->rates = checkpoint->rates;
    live_jobs_refresh_all(&engine->site);
    for (size_t i = 0; i < checkpoint->jobs.count; i++) {
        const Job *saved = checkpoint->jobs.items[i];
        if (job_find(saved->cluster, saved->id) == NULL) {
            lifecycle_admit(&engine->site, copy_job(saved));
        }
    }
}

void checkpoint_free(Checkpoint *checkpoint)
{
    for (size_t i = 0; i < checkpoint->jobs.count; i++) {
        job_free(checkpoint->jobs.items[i]);
    }
    for (size_t i = 0; i < checkpoint->accounts.count; i++) {
        ARRAY_FREE(checkpoint->accounts.items[i].funding.posted);
    }
    ARRAY_FREE(checkpoint->jobs);
    ARRAY_FREE(checkpoint->accounts);
    free(checkpoint);
}

/* When the job's not-before time and its project's start let it run. The wait until then is
 * certain, so it is not widened. */
static int64_t eligible_time(const Job *job, int64_t now)
{
    bool awaits_project = job_blocking_reason(job, now) == REASON_PROJECT_NOT_STARTED;
    return amount_max(awaits_project ? limit_check_next_date(job, now) : now, job->not_before);
}

/* On nodes, a search for room beside each booking would cost too much. So a booking counts as in
 * the way if it ends at `known`, when a simulation has started the job. */
static bool booking_excludes(const Booking *booking, const Job *job, int64_t start, int64_t known)
{
    if (booking->span.until <= start || booking->span.from >= start + job->shape.time_limit ||
        (booking->project != NULL && share_node_is_within(job->membership, booking->project))) {
        return false;
    }
    if (partition_has_nodes(job->partition)) {
        return booking->span.until == known ||
               (booking->is_whole && booking->partition == job->partition);
    }
    if (booking->partition != job->partition) {
        return false;
    }
    Resources unbooked = partition_available(job->partition);
    Resources booked = booking_size(booking);
    resources_add(&unbooked, &booked, -1);
    return !resources_fit(&job->shape.size, &unbooked);
}

/* Moves `time` past the bookings that leave too few resources for the job, but not past `known`,
 * at which a simulation has started it. */
static int64_t skip_bookings(const Job *job, int64_t time, int64_t known)
{
    int64_t tried = -1;
    while (tried != time && time < known) {
        tried = time;
        for (const Partition *at = job->partition->first_planned; at != NULL;
             at = at->next_planned) {
            ARRAY_FOREACH(const Booking, booking, at->bookings) {
                time = booking_excludes(booking, job, time, known) ? booking->span.until : time;
            }
        }
    }
    return amount_min(time, known);
}

/* Sorts `starts`, of which there is an odd number. */
static StartForecast forecast_from_starts(const Checkpoint *origin, const Job *job, int64_t *starts,
                                          size_t count)
{
    qsort(starts, count, sizeof(*starts), amount_compare_items);
    size_t left_out = count / 20;
    int64_t low = starts[left_out];
    int64_t high = starts[count - 1 - left_out];
    int64_t from = skip_bookings(job, eligible_time(job, origin->time), low);
    double widening = pow((double)origin->jobs.count / WIDENING_JOBS, WIDENING_POWER);
    widening = fmin(fmax(widening, WIDENING_MIN), WIDENING_MAX);
    int64_t early = from + llround((double)(low - from) / widening);
    return (StartForecast){
        .serial = job->serial,
        .early = skip_bookings(job, early, low),
        .expected = starts[count / 2],
        .late = amount_min(from + llround((double)(high - from) * widening), TIME_MAX),
    };
}

/* The job's start in the first simulation. The job may have missed that one by chance, as when its
 * project ran out. Then the result is the latest start in the others, if most of them have one, or
 * else TIME_NEVER. */
static int64_t fallback_start(const SimulationResult *results, size_t count, size_t position)
{
    if (results[0].starts[position] != TIME_NEVER) {
        return results[0].starts[position];
    }
    size_t started = 0;
    int64_t latest = 0;
    for (size_t i = 1; i < count; i++) {
        if (results[i].starts[position] != TIME_NEVER) {
            started++;
            latest = amount_max(latest, results[i].starts[position]);
        }
    }
    return started > count / 2 ? latest : TIME_NEVER;
}

static StartForecasts combine(const Checkpoint *origin, const SimulationResult *results,
                              size_t count)
{
    StartForecasts forecasts = {origin->time, .horizon = results[0].horizon};
    for (size_t position = 0; position < origin->jobs.count; position++) {
        int64_t fallback = fallback_start(results, count, position);
        if (fallback == TIME_NEVER) {
            continue;
        }
        int64_t starts[SIMULATIONS_MAX];
        for (size_t i = 0; i < count; i++) {
            /* One that did not start the job counts with the fallback, or its horizon if later. */
            int64_t looked = results[i].horizon != TIME_NEVER ? results[i].horizon : 0;
            int64_t start = results[i].starts[position];
            starts[i] = start != TIME_NEVER ? start : amount_max(fallback, looked);
        }
        const Job *job = origin->jobs.items[position];
        ARRAY_PUSH(forecasts.jobs, forecast_from_starts(origin, job, starts, count));
    }
    return forecasts;
}

static size_t count_restored(const Checkpoint *origin)
{
    size_t count = origin->jobs.count + origin->accounts.count;
    for (size_t i = 0; i < origin->jobs.count; i++) {
        const Run *run = origin->jobs.items[i]->run;
        count += run != NULL && run->placement != NULL ? run->placement->nodes.count : 0;
    }
    return count;
}

/* Without `is_sampled` there is one simulation, in which jobs run to their limits. */
static StartForecasts forecast(Engine *engine, const Job *only, bool is_sampled)
{
    Checkpoint *origin = checkpoint_take(engine);
    SimulationSpec spec = {&origin->jobs, .only = only != NULL ? only->serial : 0};
    size_t count = 1;
    if (is_sampled) {
        spec.sampler = sampler_create(&engine->site, &origin->jobs);
        /* The count is odd, so that one start is the median. */
        size_t affordable = RESTORED_MAX / (count_restored(origin) + 1);
        count = affordable < SIMULATIONS_MAX ? affordable | 1U : SIMULATIONS_MAX;
    }
    SimulationResult results[SIMULATIONS_MAX] = {0};
    for (size_t i = 0; i < count; i++) {
        if (i > 0) {
            checkpoint_restore(origin, engine);
        }
        spec.number = (int)i;
        spec.work_max = i == 0 ? WORK_OF_FIRST : WORK_OF_OTHER;
        results[i] = simulation_run(engine, &spec);
    }
    StartForecasts forecasts = combine(origin, results, count);
    for (size_t i = 0; i < count; i++) {
        free(results[i].starts);
    }
    if (is_sampled) {
        sampler_free(spec.sampler);
    }
    checkpoint_free(origin);
    return forecasts;
}

StartForecasts start_forecasts_make(Engine *engine, const Job *only)
{
    return forecast(engine, only, true);
}

StartForecasts start_forecasts_by_limits(Engine *engine, const Job *only)
{
    return forecast(engine, only, false);
}

static int compare_serials(const void *a, const void *b)
{
    return amount_compare(((const StartForecast *)a)->serial, ((const StartForecast *)b)->serial);
}

const StartForecast *start_forecasts_find(const StartForecasts *forecasts, int64_t serial)
{
    if (forecasts->jobs.count == 0) {
        return NULL;
    }
    return bsearch(&(StartForecast){.serial = serial}, forecasts->jobs.items, forecasts->jobs.count,
                   sizeof(StartForecast), compare_serials);
}

bool decision_needs_intervention(const Decision *decision)
{
    const LimitCheck *excess = &decision->limit_check;
    switch (decision->reason) {
    case REASON_TIME_LIMIT:
    case REASON_TOO_LARGE:
    case REASON_UNAVAILABLE:
    case REASON_SUSPENDED:
    case REASON_PROJECT_ENDED:
        return true;
    case REASON_LIMIT:
        return excess->asked > excess->most && !excess->is_placed;
    default:
        return false;
    }
}
