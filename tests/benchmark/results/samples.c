#include "tests/benchmark/results/samples.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "lib/common/units.h"

/* In /proc/PID/stat, counted from 1. */
enum {
    FIELD_NAME = 2,
    FIELD_CHILDREN_USER_TICKS = 16,
    FIELD_CHILDREN_SYSTEM_TICKS = 17,
    FIELD_RESIDENT_PAGES = 24,
};

static double seconds_on(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double seconds_now(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

void sleep_until(double time)
{
    struct timespec until = {.tv_sec = (time_t)time};
    until.tv_nsec = (long)((time - (double)until.tv_sec) * 1e9);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

/* 0 if the process has gone. */
static double process_field(pid_t process, int field)
{
    char line[1024] = "";
    FILE *file = fopen(units_format("/proc/%d/stat", process).text, "re");
    if (file == NULL) {
        return 0;
    }
    const char *at = fgets(line, sizeof(line), file) != NULL ? strrchr(line, ')') : NULL;
    fclose(file);
    for (int i = FIELD_NAME; at != NULL && i < field; i++) {
        at = strchr(at + 1, ' ');
    }
    return at != NULL ? strtod(at, NULL) : 0;
}

double process_cpu_seconds(pid_t process)
{
    clockid_t clock = 0;
    if (process == 0 || clock_getcpuclockid(process, &clock) != 0) {
        return 0;
    }
    double ticks = process_field(process, FIELD_CHILDREN_USER_TICKS) +
                   process_field(process, FIELD_CHILDREN_SYSTEM_TICKS);
    return seconds_on(clock) + ticks / (double)sysconf(_SC_CLK_TCK);
}

double process_resident_bytes(pid_t process)
{
    return process_field(process, FIELD_RESIDENT_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

Stopwatch stopwatch_start(pid_t server)
{
    Stopwatch watch = {.server = server, .cpu_before = process_cpu_seconds(server)};
    watch.began = seconds_now();
    return watch;
}

double stopwatch_stop(const Stopwatch *watch, Samples *samples)
{
    double seconds = seconds_now() - watch->began;
    ARRAY_PUSH(samples->seconds, seconds);
    samples->cpu_seconds += process_cpu_seconds(watch->server) - watch->cpu_before;
    return seconds;
}

static int compare_seconds(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double samples_percentile(Samples *samples, size_t percent)
{
    ARRAY_SORT(samples->seconds, compare_seconds);
    return samples->seconds.items[samples->seconds.count * percent / 100];
}

double samples_mean_cpu(const Samples *samples)
{
    return samples->cpu_seconds / (double)samples->seconds.count;
}

void samples_free(Samples *samples)
{
    ARRAY_FREE(samples->seconds);
    samples->cpu_seconds = 0;
}
