/* Least Lost Value: the job goes first whose going costs the others least, for what it gains.
 *
 * With p the time that a job is expected to run, and loss(k, x) what job k loses by waiting x:
 *
 *     lost(i)   = the sum of loss(k, p of i) over the other jobs k
 *     gained(i) = loss(i, q), where q is the mean or the maximum of the others' p (llv.horizon)
 *     net(i)    = lost(i) - gained(i)
 *
 * lost(i) is what all jobs lose less what i does, so no pair of jobs is ever looked at. */
#include <math.h>

#include "lib/engine/fairshare/policy.h"
#include "lib/engine/fairshare/queue_loss.h"

/* Of the largest net value. The promise is twice this. */
#define ERROR_ALLOWED 0.0005
/* What is left below this part of a sum, once the job's own loss is taken off, is rounding. */
#define SUM_NOISE 0x1p-54L
/* A mean this near to a whole number of seconds differs from it only by rounding. */
#define MEAN_NOISE_SECONDS 1e-9L
#define MEAN_NOISE_PART 1e-13L

enum {
    EXACT_WORK_MAX = 20000 /* continuous falls x delays, below which nothing is approximated */
};

typedef struct {
    const Job *const *jobs;
    size_t count;
    int64_t now;
    ValueCurve *default_curve;
    bool horizon_is_max;

    double *run_times; /* each job's p */
    long double total_run_time;
    size_t longest;
    double second_longest_time;
    size_t smooth_fall_count;
} Set;

static void load(const Set *set, size_t position, JobLoss *job_loss)
{
    job_loss_of(set->jobs[position], set->default_curve, set->now, job_loss);
}

/* Ages are whole, so the last bit of a delay could decide whether another job misses a deadline. */
static double as_delay(long double mean)
{
    long double whole = rintl(mean);
    long double noise = MEAN_NOISE_SECONDS + MEAN_NOISE_PART * mean;
    return (double)(fabsl(mean - whole) < noise ? whole : mean);
}

static void find_run_times(Set *set)
{
    JobLoss job_loss;
    for (size_t i = 0; i < set->count; i++) {
        load(set, i, &job_loss);
        double run_time = as_delay(remaining_mean(&job_loss.remaining));
        set->run_times[i] = run_time;
        set->total_run_time += run_time;
        if (i > 0) {
            double longest_time = set->run_times[set->longest];
            set->second_longest_time = fmax(set->second_longest_time, fmin(run_time, longest_time));
            set->longest = run_time > longest_time ? i : set->longest;
        }
        if (job_loss.remaining.spread.distribution != NULL) {
            set->smooth_fall_count += job_loss.curve->fall_count;
        }
    }
}

static double horizon_of(const Set *set, size_t position)
{
    if (set->horizon_is_max) {
        return position == set->longest ? set->second_longest_time : set->run_times[set->longest];
    }
    return as_delay((set->total_run_time - set->run_times[position]) / (set->count - 1));
}

/* The direct way, which takes a pass over the set. */
static long double loss_of_others(const Set *set, size_t position)
{
    JobLoss job_loss;
    long double loss = 0;
    for (size_t i = 0; i < set->count; i++) {
        load(set, i, &job_loss);
        loss += i != position ? job_loss_at(&job_loss, set->run_times[position]) : 0;
    }
    return loss;
}

/* The largest net value is at least that of any one job, and is likely that of the longest job or
 * of the one that gains most. Half the error goes to the falls by their sizes, and half evenly. */
static Tolerance choose_tolerance(const Set *set, const Appraisal *appraisals,
                                  long double loss_of_longest)
{
    size_t keenest = 0;
    for (size_t i = 1; i < set->count; i++) {
        keenest = appraisals[i].gained > appraisals[keenest].gained ? i : keenest;
    }
    long double others_loss = loss_of_others(set, set->longest);
    long double largest_net =
        fmaxl(fabsl(others_loss - appraisals[set->longest].gained),
              fabsl(loss_of_others(set, keenest) - appraisals[keenest].gained));
    long double whole_loss = others_loss + loss_of_longest;
    long double half = ERROR_ALLOWED * largest_net / 2;
    return (Tolerance){
        .part = whole_loss > 0 ? (double)(half / whole_loss) : 0,
        .amount = (double)(half / set->smooth_fall_count),
    };
}

/* Finds each job's gain, and what it would lose by waiting for its own run time. */
static void appraise_alone(const Set *set, Appraisal *appraisals, long double *own_losses)
{
    JobLoss job_loss;
    for (size_t i = 0; i < set->count; i++) {
        load(set, i, &job_loss);
        own_losses[i] = job_loss_at(&job_loss, set->run_times[i]);
        appraisals[i].gained = (double)job_loss_at(&job_loss, horizon_of(set, i));
    }
}

static void appraise_set(const Set *set, Appraisal *appraisals)
{
    long double *own_losses = memory_new(set->count, sizeof(*own_losses));
    appraise_alone(set, appraisals, own_losses);

    QueueLoss loss = queue_loss_create(set->run_times, set->count);
    Tolerance tolerance = {0};
    if (set->smooth_fall_count * loss.count > EXACT_WORK_MAX) {
        tolerance = choose_tolerance(set, appraisals, own_losses[set->longest]);
    }
    JobLoss job_loss;
    for (size_t i = 0; i < set->count; i++) {
        load(set, i, &job_loss);
        queue_loss_add(&loss, &job_loss, tolerance);
    }
    queue_loss_finish(&loss);

    for (size_t i = 0; i < set->count; i++) {
        long double lost = queue_loss_at(&loss, set->run_times[i]) - own_losses[i];
        appraisals[i].lost = lost > own_losses[i] * SUM_NOISE ? (double)lost : 0;
    }
    queue_loss_free(&loss);
    free(own_losses);
}

static void appraise(const Job *const *jobs, size_t count, int64_t now, Appraisal *appraisals)
{
    if (count < 2) {
        memset(appraisals, 0, count * sizeof(*appraisals));
        return;
    }
    const Settings *settings = &jobs[0]->partition->settings;
    Set set = {jobs, count, now, .horizon_is_max = settings->horizon_is_max};
    Error unused; /* the setting has been checked */
    value_curve_parse(settings->default_value, &set.default_curve, &unused);
    set.run_times = memory_new(count, sizeof(*set.run_times));
    find_run_times(&set);
    appraise_set(&set, appraisals);
    free(set.run_times);
    free(set.default_curve);
}

/* A job past the end of its curve has nothing left to lose, and would wait for ever. */
const Policy llv_policy = {
    .name = "llv",
    .default_max_wait = 7 * SECONDS_PER_DAY,
    .appraise = appraise,
};
