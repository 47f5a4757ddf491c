#include "lib/engine/fairshare/duration.h"

#include <math.h>

#include "lib/engine/fairshare/policy.h"

/* For a standard normal Z, the next three give the density, P(Z > z) and E[max(Z - z, 0)]. */
static double normal_density(double z)
{
    return exp(-z * z / 2) * (M_2_SQRTPI * M_SQRT1_2 / 2);
}

static double normal_above(double z)
{
    return erfc(z * M_SQRT1_2) / 2;
}

static double normal_excess(double z)
{
    return normal_density(z) - z * normal_above(z);
}

/* In the next three functions, the parameters a and b are:
 *
 *     uniform        the least and the most
 *     normal         the mean and the deviation; the distribution is truncated at 0
 *     lognormal      the median and sigma
 *     exponential    the mean */
double continuous_density(const Distribution *distribution, double time)
{
    double a = distribution->parameters[0];
    double b = distribution->parameters[1];
    switch (distribution->kind) {
    case DISTRIBUTION_UNIFORM:
        return time > a && time < b ? 1 / (b - a) : 0;
    case DISTRIBUTION_NORMAL:
        return normal_density((time - a) / b) / (b * normal_above(-a / b));
    case DISTRIBUTION_LOGNORMAL:
        return time > 0 ? normal_density(log(time / a) / b) / (b * time) : 0;
    default:
        return exp(-time / a) / a;
    }
}

double continuous_survival(const Distribution *distribution, double time)
{
    double a = distribution->parameters[0];
    double b = distribution->parameters[1];
    switch (distribution->kind) {
    case DISTRIBUTION_UNIFORM:
        return fmax(0, fmin(1, (b - time) / (b - a)));
    case DISTRIBUTION_NORMAL:
        return normal_above((time - a) / b) / normal_above(-a / b);
    case DISTRIBUTION_LOGNORMAL:
        return time > 0 ? normal_above(log(time / a) / b) : 1;
    default:
        return exp(-time / a);
    }
}

double continuous_mean_up_to(const Distribution *distribution, double time)
{
    double a = distribution->parameters[0];
    double b = distribution->parameters[1];
    switch (distribution->kind) {
    case DISTRIBUTION_UNIFORM: {
        double within = fmax(0, fmin(time, b) - a);
        return fmin(time, a) + within - within * within / (2 * (b - a));
    }
    case DISTRIBUTION_NORMAL:
        return b * (normal_excess(-a / b) - normal_excess((time - a) / b)) / normal_above(-a / b);
    case DISTRIBUTION_LOGNORMAL: {
        if (time <= 0) {
            return 0;
        }
        double z = log(time / a) / b;
        return a * exp(b * b / 2) * normal_above(b - z) + time * normal_above(z);
    }
    default:
        return -a * expm1(-time / a);
    }
}

static void set_continuous(Remaining *remaining, const Job *job, int64_t most)
{
    double past_work_done = continuous_survival(job->duration, (double)job->work_done);
    double at_limit = continuous_survival(job->duration, (double)job->shape.time_limit);
    remaining->continuous = (ContinuousPart){
        .distribution = job->duration,
        .work_done = (double)job->work_done,
        .most = (double)most,
        .at_limit = at_limit,
        .weight = past_work_done - at_limit,
    };
    remaining->total_weight = 1;
    remaining->bin_count = 2;
    remaining->bins[0] = (Bin){0, 1 - past_work_done};
    remaining->bins[1] = (Bin){most, at_limit};
}

static size_t list_durations(const Job *job, Bin bins[HISTOGRAM_BINS_MAX])
{
    size_t count = 0;
    if (job->duration != NULL) {
        count = job->duration->bin_count;
        memcpy(bins, job->duration->bins, count * sizeof(Bin));
    } else if (job->partition->settings.learns_durations) {
        const Account *account = share_node_account(job->membership, job->partition->domain);
        count = recent_runs_guess(&account->recent_runs, &job->shape, bins);
    }
    if (count == 0) {
        bins[count++] = (Bin){job->shape.time_limit, 1};
    }
    return count;
}

void remaining_of(const Job *job, Remaining *remaining)
{
    int64_t most = amount_max(job->shape.time_limit - job->work_done, 0);
    if (job->duration != NULL && job->duration->kind != DISTRIBUTION_HISTOGRAM && most > 0) {
        set_continuous(remaining, job, most);
        return;
    }
    remaining->continuous.distribution = NULL;
    remaining->total_weight = 0;
    remaining->bin_count = list_durations(job, remaining->bins);
    for (size_t i = 0; i < remaining->bin_count; i++) {
        Bin *bin = &remaining->bins[i];
        bin->seconds = amount_min(amount_max(bin->seconds - job->work_done, 0), most);
        remaining->total_weight += bin->weight;
    }
}

long double remaining_mean(const Remaining *remaining)
{
    long double sum = 0;
    for (size_t i = 0; i < remaining->bin_count; i++) {
        sum += (long double)remaining->bins[i].weight * remaining->bins[i].seconds;
    }
    if (remaining->continuous.distribution != NULL) {
        sum += continuous_part_integral(&remaining->continuous, 0, remaining->continuous.most);
    }
    return sum / remaining->total_weight;
}

int64_t job_expected_seconds(const Job *job)
{
    if (job->duration == NULL && !job->partition->settings.learns_durations) {
        return amount_max(job->shape.time_limit - job->work_done, 0);
    }
    Remaining remaining;
    remaining_of(job, &remaining);
    /* A rounding error must not push a whole mean up to the next second. */
    static const double rounding_margin = 1e-6;
    return (int64_t)ceil((double)remaining_mean(&remaining) - rounding_margin);
}

double continuous_part_above(const ContinuousPart *part, double time)
{
    if (time <= 0 || time >= part->most) {
        return time <= 0 ? part->weight : 0;
    }
    return continuous_survival(part->distribution, part->work_done + time) - part->at_limit;
}

double continuous_part_integral(const ContinuousPart *part, double from, double until)
{
    double sum = part->weight * (fmin(until, 0) - fmin(from, 0));
    double low = fmax(from, 0);
    double high = fmin(until, part->most);
    if (low < high) {
        double up_to_high = continuous_mean_up_to(part->distribution, part->work_done + high);
        double up_to_low = continuous_mean_up_to(part->distribution, part->work_done + low);
        sum += fmax(up_to_high - up_to_low - part->at_limit * (high - low), 0);
    }
    return sum;
}
