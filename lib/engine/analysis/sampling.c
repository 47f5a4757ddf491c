#include "lib/engine/analysis/sampling.h"

#include <math.h>

#include "lib/engine/fairshare/duration.h"

/* A job's duration is copied from a recent run, chosen with these weights. The latest finished run
 * weighs 1, if it has the job's cores and limit. docs/forecasts.md explains the values. */
#define WEIGHT_DECAY_PER_RUN 0.75
#define WEIGHT_OF_OTHER_CORES 0.15
#define WEIGHT_OF_OTHER_LIMIT 0.1
#define WEIGHT_OF_RUNNING 0.5
#define WEIGHT_OF_FALLBACK 0.15

/* The fraction of a membership's jobs that share one random number. With independent numbers, the
 * errors of a thousand jobs would average out, and the errors of real jobs do not. */
#define CORRELATED_FRACTION 0.7

#define EARLY_END_PROBABILITY (2.0 / 3)
#define FALLBACK_TIME_MIN SECONDS_PER_MINUTE
#define FALLBACK_TIME_MAX WEEK
#define WEEK (DAYS_PER_WEEK * SECONDS_PER_DAY)

enum {
    DAYS_PER_WEEK = 7,
    ARRIVALS_MAX = 20000,
};

struct Sampler {
    bool has_history;
    int simulation;
    size_t node_count;
    /* By node id: the real running jobs, with the durations drawn for them. Short runs finish
     * first, so finished runs alone would make a batch of jobs look shorter than it is. */
    RecentRuns *running;
    Arrivals last_week;
    Arrivals next_week;
};

typedef enum {
    RANDOM_OF_JOB,        /* by serial */
    RANDOM_OF_MEMBERSHIP, /* by id */
    RANDOM_OF_ARRIVALS,   /* by the membership's id */
} RandomStream;

typedef uint64_t Random;

/* A separate random sequence for each job or membership in each simulation. */
static Random random_of(RandomStream kind, int64_t subject, int simulation)
{
    return (uint64_t)subject << 10U | (uint64_t)kind << 8U | (uint64_t)simulation;
}

/* At least 0, and below 1. The generator is SplitMix64. */
static double random_next(Random *random)
{
    *random += UINT64_C(0x9E3779B97F4A7C15);
    uint64_t bits = (*random ^ (*random >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    return (double)((bits ^ (bits >> 31)) >> 11) * 0x1p-53;
}

static int compare_latest_first(const void *a, const void *b)
{
    const Arrival *left = a;
    const Arrival *right = b;
    return left->time != right->time
               ? amount_compare(right->time, left->time)
               : amount_compare((int64_t)right->number, (int64_t)left->number);
}

static void add_if_repeatable(Arrivals *arrivals, Arrival arrival, int64_t now)
{
    bool is_removed = arrival.membership->entity.removed || arrival.partition->entity.removed ||
                      arrival.job_class->entity.removed;
    if (arrival.time > now - WEEK && !is_removed) {
        arrival.number = arrivals->count;
        ARRAY_PUSH(*arrivals, arrival);
    }
}

/* Takes each membership's latest jobs that neither a hold nor their manager keeps waiting, up to
 * RECENT_RUNS_MAX. */
static void add_live_jobs(Arrivals *arrivals, const Site *site, const JobList *jobs)
{
    int64_t *taken = memory_new(site->share_nodes.all.count + 1, sizeof(*taken));
    for (size_t i = jobs->count; i > 0; i--) {
        const Job *job = jobs->items[i - 1];
        if (!job->held && job->manager_wait == NULL &&
            taken[job->membership->entity.id]++ < RECENT_RUNS_MAX) {
            Arrival arrival = {job->submit_time, .membership = job->membership,
                               job->partition,   job->job_class,
                               job->shape,       job->requirements};
            add_if_repeatable(arrivals, arrival, site->now);
        }
    }
    free(taken);
}

static void add_recent_runs(Arrivals *arrivals, const Account *account, int64_t now)
{
    for (int64_t i = 0; i < recent_runs_kept(&account->recent_runs); i++) {
        const RecentRun *run = recent_runs_latest(&account->recent_runs, i);
        Arrival arrival = {run->submit_time, .membership = account->node,
                           run->partition,   run->job_class,
                           run->shape,       run->requirements};
        add_if_repeatable(arrivals, arrival, now);
    }
}

Sampler *sampler_create(const Site *site, const JobList *live_jobs)
{
    Sampler *sampler = memory_new(1, sizeof(*sampler));
    sampler->node_count = site->share_nodes.all.count;
    sampler->running = memory_new(sampler->node_count + 1, sizeof(*sampler->running));
    Arrivals *arrivals = &sampler->last_week;
    add_live_jobs(arrivals, site, live_jobs);
    for (size_t i = 0; i < sampler->node_count; i++) {
        const ShareNode *node = (const ShareNode *)site->share_nodes.all.items[i];
        for (size_t j = 0; j < node->accounts.count; j++) {
            sampler->has_history |= node->accounts.items[j]->recent_runs.count > 0;
            add_recent_runs(arrivals, node->accounts.items[j], site->now);
        }
    }
    ARRAY_SORT(*arrivals, compare_latest_first);
    arrivals->count =
        (size_t)amount_min((int64_t)arrivals->count, sampler->has_history ? ARRIVALS_MAX : 0);
    return sampler;
}

void sampler_free(Sampler *sampler)
{
    for (size_t id = 0; id <= sampler->node_count; id++) {
        free(sampler->running[id].ring);
    }
    free(sampler->running);
    ARRAY_FREE(sampler->last_week);
    ARRAY_FREE(sampler->next_week);
    free(sampler);
}

/* A random 0 to 6 days, plus or minus up to one hour. */
static int64_t draw_arrival_shift(const ShareNode *membership, int simulation)
{
    Random random = random_of(RANDOM_OF_ARRIVALS, membership->entity.id, simulation);
    int64_t days = (int64_t)(random_next(&random) * DAYS_PER_WEEK);
    int64_t seconds = (int64_t)(random_next(&random) * 2 * SECONDS_PER_HOUR) - SECONDS_PER_HOUR;
    return days * SECONDS_PER_DAY + seconds;
}

Arrivals sampler_begin(Sampler *sampler, int simulation, int64_t now)
{
    sampler->simulation = simulation;
    for (size_t id = 0; id <= sampler->node_count; id++) {
        sampler->running[id].count = 0;
    }
    sampler->next_week.count = 0;
    for (size_t i = 0; i < sampler->last_week.count; i++) {
        Arrival arrival = sampler->last_week.items[i];
        int64_t shifted = arrival.time + draw_arrival_shift(arrival.membership, simulation);
        arrival.time = now + 1 + (shifted - now + 2 * WEEK) % WEEK;
        ARRAY_PUSH(sampler->next_week, arrival);
    }
    ARRAY_SORT(sampler->next_week, compare_latest_first);
    return sampler->next_week;
}

/* A drawn duration is longer than `done`, the seconds already run, and at most `most`. */
typedef struct {
    int64_t done;
    int64_t most;
} Bounds;

typedef struct {
    Bin *bins;
    size_t count;
    double total_weight;
} Choices;

static void add_choice(Choices *choices, Bin bin, Bounds bounds)
{
    if (bin.seconds > bounds.done) {
        choices->bins[choices->count++] = bin;
        choices->total_weight += bin.weight;
    }
}

/* The bin at `point` along the cumulative weights, or NULL if `point` is beyond them all. */
static const Bin *choice_at(const Choices *choices, double point)
{
    for (size_t i = 0; i < choices->count; i++) {
        point -= choices->bins[i].weight;
        if (point < 0) {
            return &choices->bins[i];
        }
    }
    return NULL;
}

/* A run with another time limit is scaled: the job uses the same fraction of its own limit. */
static void add_run_choices(Choices *choices, const RecentRuns *runs, const Shape *shape,
                            Bounds bounds, double weight)
{
    for (int64_t i = 0; i < recent_runs_kept(runs); i++) {
        const RecentRun *run = recent_runs_latest(runs, i);
        Bin bin = {run->duration, weight};
        if (run->shape.size.of[RESOURCE_CORES] != shape->size.of[RESOURCE_CORES]) {
            bin.weight *= WEIGHT_OF_OTHER_CORES;
        }
        if (run->shape.time_limit != shape->time_limit) {
            bin.weight *= WEIGHT_OF_OTHER_LIMIT;
            bin.seconds = recent_run_scaled(run, shape->time_limit);
        }
        add_choice(choices, bin, bounds);
        weight *= WEIGHT_DECAY_PER_RUN;
    }
}

/* If no recent run is chosen, the job runs to its limit or ends early, with a log-uniform duration.
 * A very long limit (a job without a limit gets a year) is a poor guide, so it is capped. */
static int64_t draw_fallback(Bounds bounds, Random *random)
{
    double least = (double)amount_max(bounds.done, FALLBACK_TIME_MIN);
    double most = (double)amount_min(bounds.most, amount_max(FALLBACK_TIME_MAX, 4 * bounds.done));
    double point = fmin(random_next(random) / EARLY_END_PROBABILITY, 1);
    return llround(least * pow(most / least, point));
}

static int64_t draw_recent(const Sampler *sampler, const Job *job, Bounds bounds, Random random)
{
    int64_t membership = job->membership->entity.id;
    const Account *account = share_node_account(job->membership, job->partition->domain);
    Bin bins[2 * RECENT_RUNS_MAX];
    Choices choices = {.bins = bins};
    add_run_choices(&choices, &account->recent_runs, &job->shape, bounds, 1);
    add_run_choices(&choices, &sampler->running[membership], &job->shape, bounds,
                    WEIGHT_OF_RUNNING);
    /* Simulation 0 alone forecasts distant starts. It uses independent draws, to avoid extremes. */
    if (sampler->simulation > 0 && random_next(&random) < CORRELATED_FRACTION) {
        random = random_of(RANDOM_OF_MEMBERSHIP, membership, sampler->simulation);
    }
    double point = random_next(&random) * (choices.total_weight + WEIGHT_OF_FALLBACK);
    const Bin *chosen = choice_at(&choices, point);
    return chosen != NULL ? chosen->seconds : draw_fallback(bounds, &random);
}

/* Inverts the survival function by bisection. */
static int64_t draw_continuous(const Distribution *duration, Bounds bounds, Random random)
{
    double survival =
        continuous_survival(duration, (double)bounds.done) * (1 - random_next(&random));
    while (bounds.done + 1 < bounds.most) {
        int64_t middle = bounds.done + (bounds.most - bounds.done) / 2;
        if (continuous_survival(duration, (double)middle) >= survival) {
            bounds.done = middle;
        } else {
            bounds.most = middle;
        }
    }
    return bounds.most;
}

/* A job that has already run longer than its distribution allows runs to its limit. */
static int64_t draw_from_distribution(const Distribution *duration, Bounds bounds, Random random)
{
    if (duration->kind != DISTRIBUTION_HISTOGRAM) {
        return draw_continuous(duration, bounds, random);
    }
    Bin bins[HISTOGRAM_BINS_MAX];
    Choices choices = {.bins = bins};
    for (size_t i = 0; i < duration->bin_count; i++) {
        add_choice(&choices, duration->bins[i], bounds);
    }
    const Bin *chosen = choice_at(&choices, random_next(&random) * choices.total_weight);
    return chosen != NULL ? chosen->seconds : bounds.most;
}

int64_t sampler_run_time(Sampler *sampler, const Job *job, int64_t now, bool was_already_running)
{
    int64_t done = job->work_done + run_seconds(job->run, now);
    Bounds bounds = {done, done + job_assumed_end(job, now) - now};
    Random random = random_of(RANDOM_OF_JOB, job->serial, sampler->simulation);
    int64_t duration = bounds.most;
    if (job->duration != NULL) {
        duration = draw_from_distribution(job->duration, bounds, random);
    } else if (sampler->has_history) {
        duration = draw_recent(sampler, job, bounds, random);
    }
    duration = amount_max(amount_min(duration, bounds.most), done + 1);
    if (was_already_running) {
        RecentRun run = {.shape = job->shape, .duration = duration};
        recent_runs_add(&sampler->running[job->membership->entity.id], run);
    }
    return duration - done;
}
