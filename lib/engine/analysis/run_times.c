#include "lib/engine/analysis/run_times.h"

#include <math.h>

#include "lib/engine/analysis/random.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/fairshare/continuous.h"

/* The weights of precedents, against 1 for the latest run if it has the job's cores and limit.
 * docs/forecasts.md says how they were chosen. */
#define WEIGHT_PER_AGE 0.75
#define WEIGHT_OF_OTHER_CORES 0.15
#define WEIGHT_OF_OTHER_LIMIT 0.1
#define WEIGHT_OF_PEER 0.5
#define WEIGHT_OF_UNKNOWN 0.15

/* The part of a membership's jobs that draw alike. Drawn apart, a thousand would average out. */
#define PART_IN_STEP 0.7

#define PART_OF_UNKNOWN_CUT_SHORT (2.0 / 3)
#define UNKNOWN_SECONDS_MIN SECONDS_PER_MINUTE
#define UNKNOWN_SECONDS_MAX (7 * SECONDS_PER_DAY)

/* A duration is above `done`, and cut to `most`. */
typedef struct {
    int64_t done;
    int64_t most;
} Bounds;

typedef struct {
    Bin *bins;
    size_t count;
    double total_weight;
} Choices;

RunTimes run_times_create(const Engine *engine)
{
    RunTimes times = {0};
    ARRAY_PUSH(times.peers, (RecentRuns){0});
    for (size_t i = 0; i < engine->site.share_nodes.all.count; i++) {
        const ShareNode *node = (const ShareNode *)engine->site.share_nodes.all.items[i];
        ARRAY_PUSH(times.peers, (RecentRuns){0});
        for (size_t j = 0; j < node->accounts.count; j++) {
            times.has_history |= node->accounts.items[j]->recent_runs.count > 0;
        }
    }
    return times;
}

void run_times_begin(RunTimes *times, int simulation)
{
    times->simulation = simulation;
    for (size_t i = 0; i < times->peers.count; i++) {
        times->peers.items[i].count = 0;
    }
}

static void add_choice(Choices *choices, Bin bin, Bounds bounds)
{
    if (bin.seconds > bounds.done) {
        choices->bins[choices->count++] = bin;
        choices->total_weight += bin.weight;
    }
}

/* NULL if `place` is beyond all of their weight. */
static const Bin *choice_at(const Choices *choices, double place)
{
    for (size_t i = 0; i < choices->count; i++) {
        place -= choices->bins[i].weight;
        if (place < 0) {
            return &choices->bins[i];
        }
    }
    return NULL;
}

/* A run with another limit tells what part of its limit the job will use. */
static Bin precedent_of(const RecentRun *run, const Shape *shape, double weight)
{
    Bin bin = {run->duration, weight};
    if (run->shape.size.of[RESOURCE_CORES] != shape->size.of[RESOURCE_CORES]) {
        bin.weight *= WEIGHT_OF_OTHER_CORES;
    }
    if (run->shape.time_limit != shape->time_limit) {
        bin.weight *= WEIGHT_OF_OTHER_LIMIT;
        bin.seconds = recent_run_scaled(run, shape->time_limit);
    }
    return bin;
}

static void add_runs(Choices *choices, const RecentRuns *runs, const Shape *shape, Bounds bounds,
                     double weight)
{
    for (int64_t i = 0; i < recent_runs_kept(runs); i++) {
        add_choice(choices, precedent_of(recent_runs_latest(runs, i), shape, weight), bounds);
        weight *= WEIGHT_PER_AGE;
    }
}

/* A job that is like nothing known runs to its limit, or else is as likely to end in one doubling
 * of its time as in another. A limit far off, or the year that stands for none, says little. */
static int64_t draw_unknown(Bounds bounds, Random *random)
{
    double least = (double)amount_max(bounds.done, UNKNOWN_SECONDS_MIN);
    double most = (double)amount_min(bounds.most, amount_max(UNKNOWN_SECONDS_MAX, 4 * bounds.done));
    double place = fmin(random_next(random) / PART_OF_UNKNOWN_CUT_SHORT, 1);
    return llround(least * pow(most / least, place));
}

static int64_t draw_learned(const RunTimes *times, const Job *job, Bounds bounds, Random random)
{
    int64_t membership = job->membership->entity.id;
    const Account *account = share_node_account(job->membership, job->partition->domain);
    Bin bins[2 * RECENT_RUNS_MAX];
    Choices choices = {.bins = bins};
    add_runs(&choices, &account->recent_runs, &job->shape, bounds, 1);
    add_runs(&choices, &times->peers.items[membership], &job->shape, bounds, WEIGHT_OF_PEER);
    /* The first rehearsal is all that the far end of a long queue has, so it is kept typical. */
    if (times->simulation > 0 && random_next(&random) < PART_IN_STEP) {
        random = random_of(RANDOM_OF_PEERS, membership, times->simulation);
    }
    double place = random_next(&random) * (choices.total_weight + WEIGHT_OF_UNKNOWN);
    const Bin *chosen = choice_at(&choices, place);
    return chosen != NULL ? chosen->seconds : draw_unknown(bounds, &random);
}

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

/* A job that has outlived its own duration runs to its limit. */
static int64_t draw_stated(const Distribution *duration, Bounds bounds, Random random)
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

static int64_t work_done_by(const Job *job, int64_t now)
{
    return job->work_done + run_seconds(job->run, now);
}

int64_t run_times_draw(const RunTimes *times, const Job *job, int64_t now)
{
    int64_t done = work_done_by(job, now);
    Bounds bounds = {done, done + job_assumed_end(job, now) - now};
    Random random = random_of(RANDOM_OF_JOB, job->serial, times->simulation);
    int64_t duration = bounds.most;
    if (job->duration != NULL) {
        duration = draw_stated(job->duration, bounds, random);
    } else if (times->has_history) {
        duration = draw_learned(times, job, bounds, random);
    }
    return amount_max(amount_min(duration, bounds.most) - done, 1);
}

void run_times_add_peer(RunTimes *times, const Job *job, int64_t now, int64_t drawn)
{
    RecentRun run = {.shape = job->shape, .duration = work_done_by(job, now) + drawn};
    recent_runs_add(&times->peers.items[job->membership->entity.id], run);
}

void run_times_free(RunTimes *times)
{
    for (size_t i = 0; i < times->peers.count; i++) {
        free(times->peers.items[i].ring);
    }
    ARRAY_FREE(times->peers);
}
