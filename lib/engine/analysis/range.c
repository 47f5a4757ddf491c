#include "lib/engine/analysis/range.h"

#include <math.h>

#include "lib/engine/queue/limit_check.h"

/* Rehearsals share the mistakes of what was learned, so real starts spread more than theirs do; and
 * the more so the more jobs there are, whose chances even out while those mistakes add up.
 * docs/forecasts.md says how these were chosen. */
#define WIDENING_MIN 1.1
#define WIDENING_MAX 2.0
#define WIDENING_JOBS 25.0
#define WIDENING_POWER 0.14

static double widening_for(size_t live_jobs)
{
    double widening = pow((double)live_jobs / WIDENING_JOBS, WIDENING_POWER);
    return fmin(fmax(widening, WIDENING_MIN), WIDENING_MAX);
}

/* When the job's own dates let it start. What it waits up to then is certain. */
static int64_t eligible_time(const Job *job, int64_t now)
{
    bool awaits_project = job_blocking_reason(job, now) == REASON_PROJECT_NOT_STARTED;
    return amount_max(awaits_project ? limit_check_next_date(job, now) : now, job->not_before);
}

static bool keeps_out(const Booking *booking, const Job *job, int64_t start)
{
    if (booking->span.until <= start || booking->span.from >= start + job->shape.time_limit ||
        (booking->project != NULL && share_node_is_within(job->membership, booking->project))) {
        return false;
    }
    Resources room = partition_available(job->partition);
    Resources booked = booking_size(booking);
    resources_add(&room, &booked, -1);
    return !resources_fit(&job->shape.size, &room);
}

/* Moves `time` past the bookings that leave the job no room, but not past `known`. */
static int64_t skip_bookings(const Job *job, int64_t time, int64_t known)
{
    const Bookings *bookings = &job->partition->bookings;
    int64_t tried = -1;
    while (tried != time && time < known) {
        tried = time;
        for (size_t i = 0; i < bookings->count; i++) {
            if (keeps_out(&bookings->items[i], job, time)) {
                time = bookings->items[i].span.until;
            }
        }
    }
    return amount_min(time, known);
}

StartForecast range_of_starts(const Checkpoint *origin, const Job *job, int64_t *starts,
                              size_t count)
{
    qsort(starts, count, sizeof(*starts), amount_compare_items);
    size_t left_out = count / 20;
    int64_t low = starts[left_out];
    int64_t high = starts[count - 1 - left_out];
    int64_t from = skip_bookings(job, eligible_time(job, origin->time), low);
    double widening = widening_for(origin->jobs.count);
    int64_t early = from + llround((double)(low - from) / widening);
    return (StartForecast){
        .serial = job->serial,
        .early = skip_bookings(job, early, low),
        .expected = starts[count / 2],
        .late = amount_min(from + llround((double)(high - from) * widening), TIME_MAX),
    };
}
