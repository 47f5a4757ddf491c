/* A fairshare value, as a formula of time: right at every second without being updated.
 *
 * At time t its exact value is
 *
 *     min(maximum, maximum - deficit + (carried + rate.numerator * (t - since)) / rate.denominator)
 *
 * Holding the deficit and not the value lets the maximum change without reordering anybody. No
 * function may be called with a time before `since`. */
#pragma once

#include "lib/common/amount.h"

typedef struct {
    int64_t deficit; /* 0 or more */
    int64_t carried; /* less than rate.denominator */
    int64_t since;
    Fraction rate;
} Value;

/* What the whole part of the value lacks of the maximum. */
int64_t value_deficit(const Value *value, int64_t now);

/* Lowers the value by `amount`. A negative amount raises it, up to the maximum. */
void value_charge(Value *value, int64_t now, int64_t amount);

/* The new rate counts from `now`, and the carried fraction is dropped. */
void value_set_rate(Value *value, int64_t now, Fraction rate);

/* Seconds until the value is back at the maximum, or TIME_NEVER. */
int64_t value_seconds_to_full(const Value *value, int64_t now);
