/* The months of a replay that has awards: when each month ends, and what its closing did.
 *
 * The trace's first submission is placed at the first second of an allocation year. After
 * months_begin, the replay runs until months_next_end. The scheduler then closes the month, and
 * appends the closing to `closed`. */
#pragma once

#include <fairshare/v1/jeopardy.pb-c.h>

#include "lib/common/calendar.h"
#include "lib/engine/model/allocation.h"
#include "lib/engine/model/settings.h"
#include "proto/codec/arena.h"

/* A replay keeps its closings in the form of the API, whichever scheduler made them. Every month
 * has the same projects, in order of name. */
typedef Fairshare__V1__Closing ClosedMonth;
typedef Fairshare__V1__ClosingProject ClosedProject;

/* Empty when zeroed. */
typedef struct {
    Calendar calendar;
    int64_t start_time; /* of the first year, on the scheduler's clock */
    Month first_month;
    ARRAY(ClosedMonth *) closed; /* from first_month on, without gaps */
    Arena arena;                 /* holds the closings */
} Months;

void months_begin(Months *months, const Overrides *settings);

/* The seconds from `start_time` to the end of the open month. */
int64_t months_next_end(const Months *months);

void months_free(Months *months);
