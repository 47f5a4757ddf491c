#include "client/slurm/pace.h"

#include <time.h>

#include "client/slurm/service.h"
#include "client/slurm/stop.h"
#include "lib/common/amount.h"

enum {
    PULSE_MILLISECONDS = 1000,
};

int64_t pace_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void pace_begin(Pace *pace)
{
    pace->work_began = pace_milliseconds();
}

bool pace_rest(Pace *pace, int64_t period)
{
    int64_t now = pace_milliseconds();
    int64_t worked = now - pace->work_began;
    int64_t end = now + amount_max(worked, period - worked);
    for (; now < end && !stop_is_wanted(); now = pace_milliseconds()) {
        service_pulse();
        stop_wait(amount_min(end - now, PULSE_MILLISECONDS));
    }
    pace_begin(pace);
    return !stop_is_wanted();
}
