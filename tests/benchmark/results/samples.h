/* Timing: how long something took, and how much processor time a server spent meanwhile. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/common/memory.h"

/* Empty when zeroed. */
typedef struct {
    ARRAY(double) seconds;
    double cpu_seconds; /* of the server, in all */
} Samples;

typedef struct {
    pid_t server; /* or 0 for none */
    double began;
    double cpu_before;
} Stopwatch;

Stopwatch stopwatch_start(pid_t server);

/* Adds a sample, and returns it. */
double stopwatch_stop(const Stopwatch *watch, Samples *samples);

/* Sorts them. There must be at least one. */
double samples_percentile(Samples *samples, size_t percent);

/* Of one sample. */
double samples_mean_cpu(const Samples *samples);

void samples_free(Samples *samples);

double seconds_now(void);
void sleep_until(double time);

/* With that of the children that it has waited for. */
double process_cpu_seconds(pid_t process);
double process_resident_bytes(pid_t process);
