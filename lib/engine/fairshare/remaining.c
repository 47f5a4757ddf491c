#include "lib/engine/fairshare/remaining.h"

#include <math.h>

#include "lib/engine/fairshare/continuous.h"
#include "lib/engine/fairshare/policy.h"

static void make_spread(Remaining *remaining, const Job *job, int64_t most)
{
    double past_work_done = continuous_survival(job->duration, (double)job->work_done);
    double at_limit = continuous_survival(job->duration, (double)job->shape.time_limit);
    remaining->spread = (Spread){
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

/* Returns the number of bins. */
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
        make_spread(remaining, job, most);
        return;
    }
    remaining->spread.distribution = NULL;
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
    if (remaining->spread.distribution != NULL) {
        sum += spread_integral(&remaining->spread, 0, remaining->spread.most);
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
    /* A mean that is whole must not be pushed over by the last bits of its arithmetic. */
    static const double slack = 1e-6;
    return (int64_t)ceil((double)remaining_mean(&remaining) - slack);
}

double spread_above(const Spread *spread, double time)
{
    if (time <= 0 || time >= spread->most) {
        return time <= 0 ? spread->weight : 0;
    }
    return continuous_survival(spread->distribution, spread->work_done + time) - spread->at_limit;
}

double spread_integral(const Spread *spread, double from, double until)
{
    double sum = spread->weight * (fmin(until, 0) - fmin(from, 0));
    double low = fmax(from, 0);
    double high = fmin(until, spread->most);
    if (low < high) {
        double up_to_high = continuous_mean_up_to(spread->distribution, spread->work_done + high);
        double up_to_low = continuous_mean_up_to(spread->distribution, spread->work_done + low);
        sum += fmax(up_to_high - up_to_low - spread->at_limit * (high - low), 0);
    }
    return sum;
}

double spread_density(const Spread *spread, double time)
{
    if (time <= 0 || time >= spread->most) {
        return 0;
    }
    return continuous_density(spread->distribution, spread->work_done + time);
}
