#include "daemon/os/clock.h"

#include "lib/common/amount.h"

ClockReading clock_read(const Clock *clock)
{
    if (clock->is_manual) {
        return (ClockReading){.time = clock->manual_time};
    }
    int64_t system_time = clock_read_ms(CLOCK_REALTIME) / 1000;
    int64_t expected = (clock->boot_time_ms + clock_uptime_ms()) / 1000;
    int64_t step = system_time - expected;
    if (!clock->has_reference || (step >= -CLOCK_BEHIND_MAX && step <= CLOCK_AHEAD_MAX)) {
        return (ClockReading){.time = system_time};
    }
    return (ClockReading){expected, .step = step};
}

void clock_count_from(Clock *clock, int64_t time)
{
    clock->has_reference = true;
    clock->boot_time_ms = time * 1000 - clock_uptime_ms();
}

int64_t clock_time(const Clock *clock, int64_t engine_time)
{
    return amount_max(engine_time, clock_now(clock));
}

int64_t clock_latest_time(const Clock *clock, int64_t engine_time)
{
    ClockReading reading = clock_read(clock);
    return amount_max(engine_time, reading.time + amount_max(reading.step, 0));
}
