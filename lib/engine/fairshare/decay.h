/* Usage that halves with each usage.half_life, as if every second run had been recorded in that
 * second.
 *
 * Nothing is ever multiplied by a decay factor. Later usage is weighed more instead, counted from
 * the start of an era of 64 half-lives, and the sum moves to a new era by a power of two, which is
 * exact. So no error builds up with time, a reading changes nothing, and taking back an amount
 * leaves what was there before. */
#pragma once

#include "lib/common/calendar.h"

/* Core-seconds, with more bits than a double, so that what is derived rounds as if exact. */
typedef long double Usage;

/* Empty when zeroed. */
typedef struct {
    double sum;
    double residue; /* what `sum` has lost to rounding */
    int64_t era;
} Decayed;

/* One second, and how much its usage weighs. */
typedef struct {
    int64_t era;
    long double weight;
} Instant;

/* A half-life of 0 is no decay. */
Instant decay_instant(int64_t half_life, int64_t time);

/* What `per_second` in each second of the span has decayed to by its last second. */
Usage decay_over_span(int64_t half_life, Span span, Usage per_second);

/* `amount` may be negative. So may the sum be, until decayed_drop_debt puts it back at 0. */
void decayed_add(Decayed *decayed, Instant when, Usage amount);
void decayed_drop_debt(Decayed *decayed);

/* It may be infinite if `now` is far earlier than what was added. */
Usage decayed_read(const Decayed *decayed, Instant now);
