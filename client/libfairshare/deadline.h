/* The clock of a handle's deadlines. */
#pragma once

#include <stdint.h>
#include <time.h>

#define DEADLINE_NEVER INT64_MAX

static inline int64_t deadline_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline int64_t deadline_earlier(int64_t one, int64_t other)
{
    return one < other ? one : other;
}
