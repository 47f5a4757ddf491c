/* How a replay shows the months that it closed. */
#pragma once

#include <jansson.h>

#include "client/output/table.h"
#include "client/simulator/months.h"

#define CLOSINGS_LEGEND                                                                            \
    "Amounts are core-hours. MONTHS has a letter for each closing: P penalized,\n"                 \
    "R rewarded, S too small for either, E the rest expired, . no change."
#define NO_CLOSINGS_NOTE "No month was closed: the last job ended within the first."

/* The closed months of one allocation year. */
typedef struct {
    const ClosedMonth *months;
    size_t count;
    int64_t number;
} ClosedYear;

/* `first` is the position of a closed month that begins a year. */
ClosedYear closed_year_from(const Months *months, size_t first);

Table closed_year_months_table(ClosedYear year);
Table closed_year_projects_table(ClosedYear year);

json_t *replay_closings_to_json(const Months *months);

/* For each allocation year, a table of its months and one of its projects. */
void replay_closings_print(const Months *months);
