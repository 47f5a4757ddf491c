#include "lib/engine/fairshare/job_loss.h"

void job_loss_of(const Job *job, const ValueCurve *default_curve, int64_t now, JobLoss *job_loss)
{
    job_loss->curve = job->value != NULL ? job->value : default_curve;
    job_loss->scale = value_curve_scale(job_loss->curve, job->job_class->spec.max_value);
    job_loss->age = now - job->submit_time;
    remaining_of(job, &job_loss->remaining);
}

/* From the overlap, and not as a difference of two values, so that jobs on the same slope lose
 * exactly the same whatever their ages. */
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

long double job_loss_at(const JobLoss *job_loss, double delay)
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
        if (remaining->spread.distribution != NULL) {
            progress += job_loss_spread_progress(job_loss, fall, delay) -
                        job_loss_spread_progress(job_loss, fall, 0);
        }
        loss += fall->drop * progress;
    }
    return loss * job_loss->scale / remaining->total_weight;
}

double job_loss_spread_progress(const JobLoss *job_loss, const Fall *fall, double delay)
{
    const Spread *spread = &job_loss->remaining.spread;
    double from = (double)(fall->from - job_loss->age) - delay;
    double length = (double)(fall->until - fall->from);
    if (length == 0 || from + length <= 0) {
        return spread_above(spread, from);
    }
    return spread_integral(spread, from, from + length) / length;
}

double job_loss_spread_pace(const JobLoss *job_loss, const Fall *fall, double delay)
{
    const Spread *spread = &job_loss->remaining.spread;
    double from = (double)(fall->from - job_loss->age) - delay;
    double length = (double)(fall->until - fall->from);
    if (length == 0) {
        return spread_density(spread, from);
    }
    return (spread_above(spread, from) - spread_above(spread, from + length)) / length;
}
