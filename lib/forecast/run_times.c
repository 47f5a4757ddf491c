#include "lib/forecast/run_times.h"

#include <math.h>

#include "lib/forecast/chance.h"
#include "lib/llv/continuous.h"

/* The durations that a job may have, given that it is longer than `done`. */
typedef struct {
    int64_t done;
    double total_weight;
    size_t count;
    Bin bins[HISTOGRAM_BINS_MAX];
} Choices;

RunTimes run_times_create(const Engine *engine)
{
    RunTimes times = {0};
    ARRAY_PUSH(times.of_peers, (RecentRuns){0});
    for (size_t i = 0; i < engine->nodes.all.count; i++) {
        const Node *node = (const Node *)engine->nodes.all.items[i];
        ARRAY_PUSH(times.of_peers, (RecentRuns){0});
        for (size_t j = 0; j < node->accounts.count; j++) {
            const RecentRuns *runs = &node->accounts.items[j]->recent_runs;
            if (runs->count > 0) {
                recent_runs_add(&times.of_site, *recent_runs_latest(runs, 0));
            }
        }
    }
    return times;
}

void run_times_begin(RunTimes *times, int rehearsal)
{
    times->rehearsal = rehearsal;
    for (size_t i = 0; i < times->of_peers.count; i++) {
        times->of_peers.items[i].count = 0;
    }
}

static void add_choice(Choices *choices, Bin bin)
{
    if (bin.seconds > choices->done) {
        choices->bins[choices->count++] = bin;
        choices->total_weight += bin.weight;
    }
}

static void add_runs(Choices *choices, const RecentRuns *runs, const Shape *shape, double weight,
                     double fading)
{
    for (int64_t i = 0; i < recent_runs_kept(runs); i++) {
        const RecentRun *run = recent_runs_latest(runs, i);
        double likeness = run->cores == shape->size.of[RESOURCE_CORES] ? 1 : 0.25;
        int64_t seconds = run->duration;
        if (run->time_limit != shape->time_limit) {
            likeness *= 0.1;
            seconds = llround((double)seconds *
                              pow((double)shape->time_limit / (double)run->time_limit, 1));
        }
        add_choice(choices, (Bin){seconds, weight * likeness});
        weight *= fading;
    }
}

/* 0 if `place` is beyond all of their weight. */
static int64_t choice_at(const Choices *choices, double place)
{
    for (size_t i = 0; i < choices->count; i++) {
        place -= choices->bins[i].weight;
        if (place < 0) {
            return choices->bins[i].seconds;
        }
    }
    return 0;
}

/* For a job that is like nothing known: each doubling of its time so far is as likely as the next
 * to be its last, and it may well reach its limit. */
static int64_t draw_unknown(int64_t done, int64_t most, Chance *chance)
{
    double least = (double)amount_max(done, 60);
    return llround(least * pow((double)most / least, chance_next(chance) * 1.25));
}

static int64_t draw_continuous(const Distribution *duration, int64_t done, int64_t most,
                               Chance *chance)
{
    double survival = continuous_survival(duration, (double)done) * (1 - chance_next(chance));
    while (done + 1 < most) {
        int64_t middle = done + (most - done) / 2;
        *(continuous_survival(duration, (double)middle) >= survival ? &done : &most) = middle;
    }
    return most;
}

static int64_t draw_stated(const Distribution *duration, int64_t done, int64_t most, Chance *chance)
{
    if (duration->kind != DISTRIBUTION_HISTOGRAM) {
        return draw_continuous(duration, done, most, chance);
    }
    Choices choices = {.done = done};
    for (size_t i = 0; i < duration->bin_count; i++) {
        add_choice(&choices, duration->bins[i]);
    }
    int64_t seconds = choice_at(&choices, chance_next(chance) * choices.total_weight);
    return seconds > 0 ? seconds : most;
}

static int64_t draw_learned(const RunTimes *times, const Job *job, int64_t done, int64_t most,
                            Chance *chance)
{
    const RecentRuns *own = &node_account(job->membership, job->partition->domain)->recent_runs;
    Choices choices;
    choices.done = done;
    choices.count = 0;
    choices.total_weight = 0;
    add_runs(&choices, own->count > 0 ? own : &times->of_site, &job->shape,
             own->count > 0 ? 1 : 0.1, 0.85);
    add_runs(&choices, &times->of_peers.items[job->membership->entity.id], &job->shape, 1, 0.85);
    double place = chance_next(chance) * (choices.total_weight + 0.05);
    int64_t seconds = choice_at(&choices, place);
    return seconds > 0 ? seconds : draw_unknown(done, most, chance);
}

int64_t run_times_draw(RunTimes *times, const Job *job, int64_t now, bool is_precedent)
{
    int64_t to_limit = job_assumed_end(job, now) - now;
    int64_t has_run = run_seconds(job->run, now);
    int64_t done = job->work_done + has_run;
    int64_t most = done + to_limit;
    Chance chance = chance_of(times->rehearsal, job->serial);
    int64_t duration = most;
    if (has_run >= job->shape.time_limit) {
        return to_limit;
    }
    if (job->duration != NULL) {
        duration = draw_stated(job->duration, done, most, &chance);
    } else if (times->of_site.count > 0) {
        duration = draw_learned(times, job, done, most, &chance);
    }
    duration = amount_min(amount_max(duration, done + 1), most);
    if (is_precedent) {
        RecentRun run = {.time_limit = job->shape.time_limit,
                         .cores = job->shape.size.of[RESOURCE_CORES],
                         .duration = duration};
        recent_runs_add(&times->of_peers.items[job->membership->entity.id], run);
    }
    return duration - done;
}

void run_times_free(RunTimes *times)
{
    for (size_t i = 0; i < times->of_peers.count; i++) {
        free(times->of_peers.items[i].ring);
    }
    ARRAY_FREE(times->of_peers);
    free(times->of_site.ring);
}
