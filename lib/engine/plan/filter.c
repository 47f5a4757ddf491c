#include "lib/engine/plan/filter.h"

const Fit *filter_fit(Filter *filter, const ShareNode *membership, const JobClass *job_class)
{
    if (filter == NULL) {
        return NULL;
    }
    const Fit *fit = filter->profile != NULL ? profile_fit(filter->profile, membership) : NULL;
    /* A fit allows for the bookings already. */
    bool needs_bookings = fit == NULL && filter->partition->bookings.count > 0;
    if (!needs_bookings &&
        (filter->planned->count == 0 || membership->applied_limits->count == 0)) {
        return fit;
    }
    FitStep headroom = {
        .room = needs_bookings ? booking_resources_left(filter->partition, membership, filter->now)
                               : partition_available(filter->partition)};
    limit_check_lower_to_totals(membership, job_class, filter->planned, &headroom.room);
    filter->scratch.count = 0;
    for (size_t i = 0; i < (fit != NULL ? fit->count : 1); i++) {
        FitStep step = fit != NULL ? fit->items[i] : headroom;
        resources_lower_to(&step.room, &headroom.room);
        ARRAY_PUSH(filter->scratch, step);
    }
    return &filter->scratch;
}
