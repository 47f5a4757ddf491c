#include "lib/llv/prospect.h"

void prospect_of(const Job *job, const ValueCurve *default_curve, int64_t now, Prospect *prospect)
{
    prospect->curve = job->value != NULL ? job->value : default_curve;
    prospect->scale = value_curve_scale(prospect->curve, job->job_class->spec.max_value);
    prospect->age = now - job->submit_time;
    remaining_of(job, &prospect->remaining);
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

long double prospect_loss(const Prospect *prospect, double delay)
{
    const Remaining *remaining = &prospect->remaining;
    long double loss = 0;
    for (size_t i = 0; i < prospect->curve->fall_count; i++) {
        const Fall *fall = &prospect->curve->falls[i];
        long double progress = 0;
        for (size_t j = 0; j < remaining->bin_count; j++) {
            const Bin *bin = &remaining->bins[j];
            progress += bin->weight * progress_between(fall, prospect->age + bin->seconds, delay);
        }
        if (remaining->spread.distribution != NULL) {
            progress += prospect_spread_progress(prospect, fall, delay) -
                        prospect_spread_progress(prospect, fall, 0);
        }
        loss += fall->drop * progress;
    }
    return loss * prospect->scale / remaining->total_weight;
}

double prospect_spread_progress(const Prospect *prospect, const Fall *fall, double delay)
{
    const Spread *spread = &prospect->remaining.spread;
    double from = (double)(fall->from - prospect->age) - delay;
    double length = (double)(fall->until - fall->from);
    if (length == 0 || from + length <= 0) {
        return spread_above(spread, from);
    }
    return spread_integral(spread, from, from + length) / length;
}

double prospect_spread_pace(const Prospect *prospect, const Fall *fall, double delay)
{
    const Spread *spread = &prospect->remaining.spread;
    double from = (double)(fall->from - prospect->age) - delay;
    double length = (double)(fall->until - fall->from);
    if (length == 0) {
        return spread_density(spread, from);
    }
    return (spread_above(spread, from) - spread_above(spread, from + length)) / length;
}
