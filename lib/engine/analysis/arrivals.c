#include "lib/engine/analysis/arrivals.h"

#include <inttypes.h>

#include "lib/engine/analysis/random.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/lifecycle.h"

#define WEEK (DAYS_PER_WEEK * SECONDS_PER_DAY)

enum {
    DAYS_PER_WEEK = 7,
    ARRIVALS_MAX = 20000,
};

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
    bool is_gone = arrival.membership->entity.removed || arrival.partition->entity.removed ||
                   arrival.job_class->entity.removed;
    if (arrival.time > now - WEEK && !is_gone) {
        arrival.number = arrivals->count;
        ARRAY_PUSH(*arrivals, arrival);
    }
}

static void add_live_jobs(Arrivals *arrivals, const Engine *engine, const JobList *jobs)
{
    int64_t *taken = memory_new(engine->site.share_nodes.all.count + 1, sizeof(*taken));
    for (size_t i = jobs->count; i > 0; i--) {
        const Job *job = jobs->items[i - 1];
        if (!job->held && taken[job->membership->entity.id]++ < RECENT_RUNS_MAX) {
            Arrival arrival = {job->submit_time, .membership = job->membership, job->partition,
                               job->job_class, job->shape};
            add_if_repeatable(arrivals, arrival, engine->site.now);
        }
    }
    free(taken);
}

static void add_recent_runs(Arrivals *arrivals, const Account *account, int64_t now)
{
    for (int64_t i = 0; i < recent_runs_kept(&account->recent_runs); i++) {
        const RecentRun *run = recent_runs_latest(&account->recent_runs, i);
        Arrival arrival = {run->submit_time, .membership = account->node, run->partition,
                           run->job_class, run->shape};
        add_if_repeatable(arrivals, arrival, now);
    }
}

Arrivals arrivals_of_last_week(const Engine *engine, const Checkpoint *origin)
{
    Arrivals arrivals = {0};
    add_live_jobs(&arrivals, engine, &origin->jobs);
    for (size_t i = 0; i < origin->accounts.count; i++) {
        add_recent_runs(&arrivals, origin->accounts.items[i].account, engine->site.now);
    }
    ARRAY_SORT(arrivals, compare_latest_first);
    arrivals.count = (size_t)amount_min((int64_t)arrivals.count, ARRIVALS_MAX);
    return arrivals;
}

/* Whole days, give or take an hour. */
static int64_t draw_shift(const ShareNode *membership, int simulation)
{
    Random random = random_of(RANDOM_OF_ARRIVALS, membership->entity.id, simulation);
    int64_t days = (int64_t)(random_next(&random) * DAYS_PER_WEEK);
    int64_t seconds = (int64_t)(random_next(&random) * 2 * SECONDS_PER_HOUR) - SECONDS_PER_HOUR;
    return days * SECONDS_PER_DAY + seconds;
}

void arrivals_draw(const Arrivals *last_week, int64_t now, int simulation, Arrivals *next_week)
{
    next_week->count = 0;
    for (size_t i = 0; i < last_week->count; i++) {
        Arrival arrival = last_week->items[i];
        int64_t shifted = arrival.time + draw_shift(arrival.membership, simulation);
        arrival.time = now + 1 + (shifted - now + 2 * WEEK) % WEEK;
        ARRAY_PUSH(*next_week, arrival);
    }
    ARRAY_SORT(*next_week, compare_latest_first);
}

void arrival_admit(Engine *engine, const Arrival *arrival)
{
    int64_t serial = ++engine->site.last_serial;
    Job *job = job_create(units_format("%" PRId64, serial).text);
    job->serial = serial;
    job->state = JOB_PENDING;
    job->run_number = 1;
    job->submit_time = engine->site.now;
    job->waiting_since = engine->site.now;
    job->membership = arrival->membership;
    job->partition = arrival->partition;
    job->cluster = arrival->partition->cluster;
    job->job_class = arrival->job_class;
    job->shape = arrival->shape;
    job->has_own_limit = true;
    job->priority = PRIORITY_DEFAULT;
    lifecycle_admit(&engine->site, job);
}
