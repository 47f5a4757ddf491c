#include "tests/unit/properties/direct_llv.h"

#include <math.h>

enum {
    PANELS_FOR_VALUES = 24,
    PANELS_FOR_MEANS = 400,
};

static double curve_at(const DirectCurve *curve, double age)
{
    if (age <= curve->ages[0]) {
        return curve->values[0];
    }
    for (int i = 1; i < curve->count; i++) {
        if (age <= curve->ages[i]) {
            double part = (age - curve->ages[i - 1]) / (curve->ages[i] - curve->ages[i - 1]);
            return curve->values[i - 1] + part * (curve->values[i] - curve->values[i - 1]);
        }
    }
    return curve->values[curve->count - 1];
}

static double value_at(const DirectJob *job, double age)
{
    double value = 0;
    for (int i = 0; i < job->curve_count; i++) {
        value += job->curves[i].weight * curve_at(&job->curves[i], age);
    }
    return value;
}

double direct_stake(const DirectJob *job)
{
    double whole = value_at(job, 0) - value_at(job, INFINITY);
    return job->cap > 0 ? fmin(whole, job->cap) : whole;
}

/* What is averaged over the durations: the loss from a delay or, without one, the time left. */
typedef struct {
    const DirectJob *job;
    bool is_loss;
    double delay;
} Question;

static double answer(const Question *question, double duration)
{
    const DirectJob *job = question->job;
    double left = fmax(fmin(duration, job->limit) - job->work_done, 0);
    if (!question->is_loss) {
        return left;
    }
    return value_at(job, job->age + left) - value_at(job, job->age + left + question->delay);
}

/* A continuous duration is a rising function of a standard variable: a bell, an exponential of mean
 * 1, or a uniform one from 0 to 1. */
static double duration_at(const DirectJob *job, double standard)
{
    const double *given = job->parameters;
    switch (job->law) {
    case LAW_UNIFORM:
        return given[0] + standard * (given[1] - given[0]);
    case LAW_NORMAL:
        return given[0] + standard * given[1];
    case LAW_LOGNORMAL:
        return given[0] * exp(standard * given[1]);
    default:
        return given[0] * standard;
    }
}

static double standard_at(const DirectJob *job, double duration)
{
    if (job->law == LAW_LOGNORMAL) {
        return duration > 0 ? log(duration / job->parameters[0]) / job->parameters[1] : -INFINITY;
    }
    return (duration - duration_at(job, 0)) / (duration_at(job, 1) - duration_at(job, 0));
}

/* Not scaled to a total of 1. */
static double density_at(const DirectJob *job, double standard)
{
    if (job->law == LAW_UNIFORM) {
        return 1;
    }
    return exp(job->law == LAW_EXPONENTIAL ? -standard : -standard * standard / 2);
}

/* Lists the standard variable wherever the answer may bend or jump. Returns how many. */
static int list_kinks(const Question *question, double *kinks)
{
    const DirectJob *job = question->job;
    int count = 0;
    kinks[count++] = standard_at(job, job->work_done);
    kinks[count++] = standard_at(job, job->limit);
    for (int i = 0; i < job->curve_count; i++) {
        for (int j = 0; j < job->curves[i].count; j++) {
            double duration = job->curves[i].ages[j] - job->age + job->work_done;
            kinks[count++] = standard_at(job, duration);
            kinks[count++] = standard_at(job, duration - question->delay);
        }
    }
    return count;
}

/* By five-point Gauss-Legendre, on panels that end at each kink. */
static double integrate(const Question *question, int panels)
{
    static const double nodes[] = {-0.9061798459386640, -0.5384693101056831, 0, 0.5384693101056831,
                                   0.9061798459386640};
    static const double weights[] = {0.2369268850561891, 0.4786286704993665, 0.5688888888888889,
                                     0.4786286704993665, 0.2369268850561891};
    const DirectJob *job = question->job;
    double kinks[2 + 2 * DIRECT_CURVES_MAX * DIRECT_POINTS_MAX];
    int kink_count = list_kinks(question, kinks);
    double from = job->law == LAW_UNIFORM ? 0 : fmax(standard_at(job, 0), -9);
    double end = job->law == LAW_EXPONENTIAL ? 40 : 9;
    end = job->law == LAW_UNIFORM ? 1 : end;
    double width = (end - from) / panels;
    long double sum = 0;
    long double mass = 0;
    while (from < end) {
        double until = fmin(from + width, end);
        for (int i = 0; i < kink_count; i++) {
            until = kinks[i] > from && kinks[i] < until ? kinks[i] : until;
        }
        for (int i = 0; i < 5; i++) {
            double standard = (from + until + nodes[i] * (until - from)) / 2;
            double weight = weights[i] * (until - from) * density_at(job, standard);
            sum += weight * answer(question, duration_at(job, standard));
            mass += weight;
        }
        from = until;
    }
    return (double)(sum / mass);
}

static double expect(Question question)
{
    const DirectJob *job = question.job;
    if (job->law >= LAW_UNIFORM) {
        return integrate(&question, question.is_loss ? PANELS_FOR_VALUES : PANELS_FOR_MEANS);
    }
    if (job->law != LAW_HISTOGRAM) {
        return answer(&question, job->law == LAW_FIXED ? job->parameters[0] : job->limit);
    }
    double sum = 0;
    double mass = 0;
    for (int i = 0; i < DIRECT_BINS_MAX; i++) {
        sum += job->weights[i] * answer(&question, job->parameters[i]);
        mass += job->weights[i];
    }
    return sum / mass;
}

/* A delay that is whole but for rounding must meet a step exactly. */
static double loss_from(const DirectJob *job, double delay)
{
    double whole = value_at(job, 0) - value_at(job, INFINITY);
    delay = fabs(delay - round(delay)) < 1e-9 + 1e-13 * delay ? round(delay) : delay;
    return whole > 0 ? expect((Question){job, true, delay}) * direct_stake(job) / whole : 0;
}

static void appraise_one(DirectJob *job, const DirectJob *jobs, size_t count, bool horizon_is_max)
{
    long double total = 0;
    double longest = 0;
    int others = 0;
    job->lost = 0;
    for (const DirectJob *other = jobs; other < jobs + count; other++) {
        if (other != job && !other->held) {
            job->lost += loss_from(other, job->run_time);
            total += other->run_time;
            longest = fmax(longest, other->run_time);
            others++;
        }
    }
    job->gained =
        others > 0 ? loss_from(job, horizon_is_max ? longest : (double)(total / others)) : 0;
}

void direct_appraise(DirectJob *jobs, size_t count, bool horizon_is_max)
{
    for (size_t i = 0; i < count; i++) {
        jobs[i].run_time = expect((Question){.job = &jobs[i]});
    }
    for (size_t i = 0; i < count; i++) {
        appraise_one(&jobs[i], jobs, count, horizon_is_max);
    }
}
