/* Least Lost Value: the first job is the one with the lowest net lost value, net(i).
 *
 * With p the time that a job is expected to run, and loss(k, x) what job k loses by waiting x:
 *
 *     lost(i)   = the sum of loss(k, p of i) over the other jobs k
 *     gained(i) = loss(i, q), where q is the mean or the maximum of the others' p (llv.horizon)
 *     net(i)    = lost(i) - gained(i)
 *
 * lost(i) is the loss of all jobs minus that of i, so there is no loop over pairs of jobs. The file
 * computes one job's loss (JobLoss), then the sum over all jobs (QueueLoss), then the appraisals.
 *
 * A "fall" is one drop of a job's value curve. A job's "progress" through a fall is the part of
 * that drop which it is expected to have lost after some delay. */
#include <math.h>

#include "lib/engine/fairshare/duration.h"
#include "lib/engine/fairshare/policy.h"

/* As a fraction of the largest net value. The documented bound is twice this. */
#define ERROR_ALLOWED 0.0005
/* Below this fraction of a job's own loss, what the others lose is a rounding error. */
#define SUM_NOISE 0x1p-54L
/* A mean this near to a whole number of seconds differs from it only by rounding. */
#define MEAN_NOISE_SECONDS 1e-9L
#define MEAN_NOISE_RELATIVE 1e-13L
/* Below this fraction of a drop, differences are rounding errors in the distributions' formulas. */
#define PROGRESS_NOISE 1e-13

enum {
    EXACT_WORK_MAX = 20000 /* continuous falls x delays, below which nothing is approximated */
};

typedef struct {
    const ValueCurve *curve;
    double scale; /* applies the max_value of the job's class */
    int64_t age;
    Remaining remaining;
} JobLoss;

/* The progress of a job that would end at `age` if it started now. Using the overlap of delay and
 * fall, not a difference of values, makes jobs on one slope lose exactly the same. */
static long double progress_between(const Fall *fall, int64_t age, double delay)
{
    double from = (double)(fall->from - age);
    double until = (double)(fall->until - age);
    if (delay <= from || until < 0) {
        return 0;
    }
    if (from == until) {
        return 1;
    }
    long double overlap = (long double)(delay < until ? delay : until) - (from > 0 ? from : 0);
    return overlap / (until - from);
}

/* The progress that is due to the continuous part of the remaining time. */
static double continuous_progress(const JobLoss *job_loss, const Fall *fall, double delay)
{
    const ContinuousPart *part = &job_loss->remaining.continuous;
    double from = (double)(fall->from - job_loss->age) - delay;
    double length = (double)(fall->until - fall->from);
    if (length == 0 || from + length <= 0) {
        return continuous_part_above(part, from);
    }
    return continuous_part_integral(part, from, from + length) / length;
}

/* The derivative of continuous_progress. It rises and then falls, since the density does. */
static double continuous_slope(const JobLoss *job_loss, const Fall *fall, double delay)
{
    const ContinuousPart *part = &job_loss->remaining.continuous;
    double from = (double)(fall->from - job_loss->age) - delay;
    double length = (double)(fall->until - fall->from);
    if (length == 0) {
        bool is_within = from > 0 && from < part->most;
        return is_within ? continuous_density(part->distribution, part->work_done + from) : 0;
    }
    return (continuous_part_above(part, from) - continuous_part_above(part, from + length)) /
           length;
}

/* The job's expected value if it starts now, less that if it starts after `delay`. It is exact. */
static long double job_loss_at(const JobLoss *job_loss, double delay)
{
    const Remaining *remaining = &job_loss->remaining;
    long double loss = 0;
    for (size_t i = 0; i < job_loss->curve->fall_count; i++) {
        const Fall *fall = &job_loss->curve->falls[i];
        long double progress = 0;
        for (size_t j = 0; j < remaining->bin_count; j++) {
            const Bin *bin = &remaining->bins[j];
            progress += bin->weight * progress_between(fall, job_loss->age + bin->seconds, delay);
        }
        if (remaining->continuous.distribution != NULL) {
            progress +=
                continuous_progress(job_loss, fall, delay) - continuous_progress(job_loss, fall, 0);
        }
        loss += fall->drop * progress;
    }
    return loss * job_loss->scale / remaining->total_weight;
}

/* One linear piece of the loss: `offset` + `slope` x delay. */
typedef struct {
    long double offset;
    long double slope;
} LossLine;

/* The error allowed for one fall of one job: `part` x its loss at the longest delay + `amount`. */
typedef struct {
    double part;
    double amount;
} Tolerance;

/* What all jobs together lose, at each of many delays.
 *
 * That sum is piecewise linear in the delay. Each piece is stored at the first delay that it
 * applies to, and a prefix sum then adds the pieces up. So the cost is that of sorting the delays,
 * and not jobs times delays. The smooth loss of a continuous duration is replaced by chords between
 * the delays, which are halved until a bound on their error is within the tolerance. */
typedef struct {
    double *delays; /* sorted and distinct; the first is 0 */
    size_t count;
    LossLine *lines;
    size_t *cells; /* the first delay in each of `count` equal intervals, for quick searches */
    double cells_per_second;
} QueueLoss;

static int compare_delays(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static size_t cell_of(const QueueLoss *loss, double delay)
{
    return (size_t)(delay * loss->cells_per_second);
}

static double longest_delay(const QueueLoss *loss)
{
    return loss->delays[loss->count - 1];
}

/* The delays are 0 or more, in any order. */
static QueueLoss queue_loss_create(const double *delays, size_t count)
{
    QueueLoss loss = {.delays = memory_new(count + 1, sizeof(double)), .count = 1};
    memcpy(loss.delays + 1, delays, count * sizeof(double));
    qsort(loss.delays + 1, count, sizeof(double), compare_delays);
    for (size_t i = 1; i <= count; i++) {
        if (loss.delays[i] > longest_delay(&loss)) {
            loss.delays[loss.count++] = loss.delays[i];
        }
    }
    loss.lines = memory_new(loss.count + 1, sizeof(LossLine));
    loss.cells = memory_new(loss.count + 1, sizeof(size_t));
    loss.cells_per_second = (double)(loss.count - 1) / (longest_delay(&loss) + 1);
    for (size_t cell = 0, first = 0; cell <= loss.count; cell++) {
        while (first < loss.count && cell_of(&loss, loss.delays[first]) < cell) {
            first++;
        }
        loss.cells[cell] = first;
    }
    return loss;
}

/* The position of the first delay above `time`, which is 0 or more. */
static size_t first_delay_above(const QueueLoss *loss, double time)
{
    if (time >= longest_delay(loss)) {
        return loss->count;
    }
    size_t low = loss->cells[cell_of(loss, time)];
    size_t high = loss->cells[cell_of(loss, time) + 1];
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (loss->delays[middle] <= time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* From `time` on the loss grows by `slope` more each second. */
static void add_slope_from(LossLine *line, double time, long double slope)
{
    line->slope += slope;
    line->offset -= slope * time;
}

/* `age` is the age at which the job would end if it started now. */
static void add_fall(QueueLoss *loss, const Fall *fall, int64_t age, long double drop)
{
    double from = (double)(fall->from - age);
    double until = (double)(fall->until - age);
    if (until < 0 || from >= longest_delay(loss)) {
        return;
    }
    if (from == until) {
        loss->lines[first_delay_above(loss, from)].offset += drop;
    } else if (until > 0) {
        long double slope = drop / (until - from);
        from = from > 0 ? from : 0;
        add_slope_from(&loss->lines[first_delay_above(loss, from)], from, slope);
        add_slope_from(&loss->lines[first_delay_above(loss, until)], until, -slope);
    }
}

/* One fall of a job whose remaining time has a continuous part. */
typedef struct {
    QueueLoss *loss;
    const JobLoss *job_loss;
    const Fall *fall;
    double allowed_error; /* as a part of the drop */
} SmoothFall;

typedef struct {
    size_t position;
    double progress;
    double slope;
} Knot;

static Knot knot_at(const SmoothFall *smooth, size_t position)
{
    double delay = smooth->loss->delays[position];
    return (Knot){position, continuous_progress(smooth->job_loss, smooth->fall, delay),
                  continuous_slope(smooth->job_loss, smooth->fall, delay)};
}

static void add_chords(const SmoothFall *smooth, Knot low, Knot high)
{
    QueueLoss *loss = smooth->loss;
    double from = loss->delays[low.position];
    double until = loss->delays[high.position];
    double rise = high.progress - low.progress;
    /* The slope has one peak, so between two knots it is at least the lower of their slopes. Only
     * the rise beyond what that slope gives can deviate from the chord. */
    double error_bound = rise - fmin(low.slope, high.slope) * (until - from);
    if (high.position - low.position > 1 && error_bound > smooth->allowed_error) {
        Knot middle = knot_at(smooth, (low.position + high.position) / 2);
        add_chords(smooth, low, middle);
        add_chords(smooth, middle, high);
        return;
    }
    long double gain = (long double)rise * smooth->fall->drop * smooth->job_loss->scale;
    if (high.position - low.position == 1) {
        loss->lines[high.position].offset += gain;
    } else {
        add_slope_from(&loss->lines[low.position + 1], from, gain / (until - from));
        add_slope_from(&loss->lines[high.position + 1], until, -gain / (until - from));
    }
}

static void add_smooth_fall(QueueLoss *loss, const JobLoss *job_loss, const Fall *fall,
                            Tolerance tolerance)
{
    SmoothFall smooth = {loss, job_loss, fall, PROGRESS_NOISE};
    Knot first = knot_at(&smooth, 0);
    Knot last = knot_at(&smooth, loss->count - 1);
    if (last.progress > first.progress) {
        smooth.allowed_error += tolerance.part * (last.progress - first.progress) +
                                tolerance.amount / (fall->drop * job_loss->scale);
        add_chords(&smooth, first, last);
    }
}

static void queue_loss_add(QueueLoss *loss, const JobLoss *job_loss, Tolerance tolerance)
{
    const Remaining *remaining = &job_loss->remaining;
    long double scale = job_loss->scale / remaining->total_weight;
    for (size_t i = 0; i < job_loss->curve->fall_count; i++) {
        const Fall *fall = &job_loss->curve->falls[i];
        for (size_t j = 0; j < remaining->bin_count; j++) {
            const Bin *bin = &remaining->bins[j];
            add_fall(loss, fall, job_loss->age + bin->seconds, scale * fall->drop * bin->weight);
        }
        if (remaining->continuous.distribution != NULL) {
            add_smooth_fall(loss, job_loss, fall, tolerance);
        }
    }
}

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
} JobSet;

static void job_loss_of(const JobSet *set, size_t position, JobLoss *job_loss)
{
    const Job *job = set->jobs[position];
    job_loss->curve = job->value != NULL ? job->value : set->default_curve;
    job_loss->scale = value_curve_scale(job_loss->curve, job->job_class->spec.max_value);
    job_loss->age = set->now - job->submit_time;
    remaining_of(job, &job_loss->remaining);
}

/* Removes rounding noise from a mean that is nearly whole. Ages are whole, so the last bit of a
 * delay could otherwise decide whether another job misses a deadline. */
static double snap_to_whole_second(long double mean)
{
    long double whole = rintl(mean);
    long double noise = MEAN_NOISE_SECONDS + MEAN_NOISE_RELATIVE * mean;
    return (double)(fabsl(mean - whole) < noise ? whole : mean);
}

static void find_run_times(JobSet *set)
{
    JobLoss job_loss;
    for (size_t i = 0; i < set->count; i++) {
        job_loss_of(set, i, &job_loss);
        double run_time = snap_to_whole_second(remaining_mean(&job_loss.remaining));
        set->run_times[i] = run_time;
        set->total_run_time += run_time;
        if (i > 0) {
            double longest_time = set->run_times[set->longest];
            set->second_longest_time = fmax(set->second_longest_time, fmin(run_time, longest_time));
            set->longest = run_time > longest_time ? i : set->longest;
        }
        if (job_loss.remaining.continuous.distribution != NULL) {
            set->smooth_fall_count += job_loss.curve->fall_count;
        }
    }
}

static double horizon_of(const JobSet *set, size_t position)
{
    if (set->horizon_is_max) {
        return position == set->longest ? set->second_longest_time : set->run_times[set->longest];
    }
    return snap_to_whole_second((set->total_run_time - set->run_times[position]) /
                                (set->count - 1));
}

/* lost(i) by its definition, which looks at every job. */
static long double loss_of_others(const JobSet *set, size_t position)
{
    JobLoss job_loss;
    long double loss = 0;
    for (size_t i = 0; i < set->count; i++) {
        job_loss_of(set, i, &job_loss);
        loss += i != position ? job_loss_at(&job_loss, set->run_times[position]) : 0;
    }
    return loss;
}

/* The error allowed depends on the largest net value, which is not known yet. Any job's net value
 * is a lower bound, so the two likeliest to be large are tried: the longest job and the job that
 * gains most. Half the error is shared among the falls by size, and half evenly. */
static Tolerance choose_tolerance(const JobSet *set, const Appraisal *appraisals,
                                  long double loss_of_longest)
{
    size_t most_gaining = 0;
    for (size_t i = 1; i < set->count; i++) {
        most_gaining = appraisals[i].gained > appraisals[most_gaining].gained ? i : most_gaining;
    }
    long double others_loss = loss_of_others(set, set->longest);
    long double largest_net =
        fmaxl(fabsl(others_loss - appraisals[set->longest].gained),
              fabsl(loss_of_others(set, most_gaining) - appraisals[most_gaining].gained));
    long double whole_loss = others_loss + loss_of_longest;
    long double half = ERROR_ALLOWED * largest_net / 2;
    return (Tolerance){
        .part = whole_loss > 0 ? (double)(half / whole_loss) : 0,
        .amount = (double)(half / set->smooth_fall_count),
    };
}

static void appraise_set(const JobSet *set, Appraisal *appraisals)
{
    /* What each job would lose by waiting for its own run time. */
    long double *own_losses = memory_new(set->count, sizeof(*own_losses));
    JobLoss job_loss;
    for (size_t i = 0; i < set->count; i++) {
        job_loss_of(set, i, &job_loss);
        own_losses[i] = job_loss_at(&job_loss, set->run_times[i]);
        appraisals[i].gained = (double)job_loss_at(&job_loss, horizon_of(set, i));
    }

    QueueLoss loss = queue_loss_create(set->run_times, set->count);
    Tolerance tolerance = {0};
    if (set->smooth_fall_count * loss.count > EXACT_WORK_MAX) {
        tolerance = choose_tolerance(set, appraisals, own_losses[set->longest]);
    }
    for (size_t i = 0; i < set->count; i++) {
        job_loss_of(set, i, &job_loss);
        queue_loss_add(&loss, &job_loss, tolerance);
    }
    for (size_t i = 1; i < loss.count; i++) {
        loss.lines[i].offset += loss.lines[i - 1].offset;
        loss.lines[i].slope += loss.lines[i - 1].slope;
    }

    for (size_t i = 0; i < set->count; i++) {
        const LossLine *line = &loss.lines[first_delay_above(&loss, set->run_times[i]) - 1];
        long double lost = line->offset + line->slope * set->run_times[i] - own_losses[i];
        appraisals[i].lost = lost > own_losses[i] * SUM_NOISE ? (double)lost : 0;
    }
    free(loss.delays);
    free(loss.lines);
    free(loss.cells);
    free(own_losses);
}

static void appraise(const Job *const *jobs, size_t count, int64_t now, Appraisal *appraisals)
{
    if (count < 2) {
        memset(appraisals, 0, count * sizeof(*appraisals));
        return;
    }
    const Settings *settings = &jobs[0]->partition->settings;
    JobSet set = {jobs, count, now, .horizon_is_max = settings->horizon_is_max};
    Error unused; /* the setting has been checked */
    value_curve_parse(settings->default_value, &set.default_curve, &unused);
    set.run_times = memory_new(count, sizeof(*set.run_times));
    find_run_times(&set);
    appraise_set(&set, appraisals);
    free(set.run_times);
    free(set.default_curve);
}

/* A job past the end of its curve can lose no more, so it needs a maximum wait to start at all. */
const Policy llv_policy = {
    .name = "llv",
    .default_max_wait = 7 * SECONDS_PER_DAY,
    .appraise = appraise,
};
