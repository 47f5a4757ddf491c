/* How many cores were in use, and how many jobs were waiting, in the course of a schedule. */
#pragma once

#include "client/replay/trace.h"
#include "lib/common/calendar.h"

enum {
    LOAD_STEPS_MAX = 240
};

typedef struct {
    double cores_in_use;
    double jobs_waiting;
} LoadLevel;

/* Steps begin at multiples of their length. Of two loads, the shorter length divides the longer. */
typedef struct {
    Span span;
    int64_t step_length;
    LoadLevel sums[LOAD_STEPS_MAX]; /* over the seconds of each step, within the span */
} Load;

/* The span is not empty. Jobs outside a history's window count too. */
Load load_of(const Trace *trace, Span span);

/* The mean over the part of `steps` that is within the span; false if none is. `steps` begins and
 * ends at multiples of the step's length. */
bool load_mean(const Load *load, Span steps, LoadLevel *mean);
