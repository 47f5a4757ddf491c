#include "lib/engine/fairshare/value.h"

static Value value_at(const Value *value, int64_t now)
{
    Value result = {.since = now, .rate = value->rate};
    Wide denominator = (Wide)value->rate.denominator;
    Wide earned = (Wide)value->carried + (Wide)value->rate.numerator * (Wide)(now - value->since);
    if (earned < (Wide)value->deficit * denominator) {
        Wide whole = earned / denominator;
        result.deficit = value->deficit - (int64_t)whole;
        result.carried = (int64_t)(earned - whole * denominator);
    }
    return result;
}

int64_t value_deficit(const Value *value, int64_t now)
{
    return value_at(value, now).deficit;
}

void value_charge(Value *value, int64_t now, int64_t amount)
{
    *value = value_at(value, now);
    value->deficit = amount_add(value->deficit, amount);
    if (value->deficit <= 0) {
        value->deficit = 0;
        value->carried = 0;
    }
}

void value_set_rate(Value *value, int64_t now, Fraction rate)
{
    *value = (Value){.deficit = value_deficit(value, now), .since = now, .rate = rate};
}

int64_t value_seconds_to_full(const Value *value, int64_t now)
{
    Value present = value_at(value, now);
    if (present.deficit == 0) {
        return 0;
    }
    if (present.rate.numerator == 0) {
        return TIME_NEVER;
    }
    Wide missing = (Wide)present.deficit * (Wide)present.rate.denominator - (Wide)present.carried;
    return amount_divide_up(missing, (Wide)present.rate.numerator);
}
