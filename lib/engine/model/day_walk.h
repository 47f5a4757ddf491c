/* Splits the usage of a run among the days on which it ran. */
#pragma once

#include "lib/engine/model/run.h"

typedef struct {
    Day day;
    int64_t usage;
} DayUsage;

/* Begin with the first three fields. */
typedef struct {
    const Calendar *calendar;
    const Run *run;
    Span window;
    size_t span_index;
    int64_t seconds_before; /* run in the earlier spans */
} DayWalk;

/* The next piece, in order of time. A day comes once for each stretch between suspensions. */
bool day_walk_next(DayWalk *walk, DayUsage *piece);
