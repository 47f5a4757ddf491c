#include "lib/engine/fairshare/decay.h"

#include <math.h>

enum {
    HALF_LIVES_PER_ERA = 64,
    ERAS_APART_MAX = 1000, /* beyond the range of any floating-point type */
};

Instant decay_instant(int64_t half_life, int64_t time)
{
    if (half_life == 0) {
        return (Instant){0, 1};
    }
    int64_t era_length = half_life * HALF_LIVES_PER_ERA;
    return (Instant){time / era_length, exp2l((long double)(time % era_length) / half_life)};
}

Usage decay_over_span(int64_t half_life, Span span, Usage per_second)
{
    int64_t seconds = span.until - span.from;
    if (half_life == 0) {
        return per_second * seconds;
    }
    /* The sum of a geometric series. */
    double rate = M_LN2 / (double)half_life;
    return per_second * (expm1(-rate * (double)seconds) / expm1(-rate));
}

static long double move_to_era(long double amount, int64_t from, int64_t to)
{
    if (from == to || amount == 0) {
        return amount;
    }
    int64_t eras = amount_max(amount_min(from - to, ERAS_APART_MAX), -ERAS_APART_MAX);
    return ldexpl(amount, (int)eras * HALF_LIVES_PER_ERA);
}

/* Knuth's two-sum: the rounding error of an addition can itself be had exactly. */
static double add_exactly(double *sum, double term)
{
    double before = *sum;
    *sum = before + term;
    double term_part = *sum - before;
    return (before - (*sum - term_part)) + (term - term_part);
}

void decayed_add(Decayed *decayed, Instant when, Usage amount)
{
    if (when.era > decayed->era) {
        decayed->sum = (double)move_to_era(decayed->sum, decayed->era, when.era);
        decayed->residue = (double)move_to_era(decayed->residue, decayed->era, when.era);
        decayed->era = when.era;
    }
    long double term = move_to_era(amount * when.weight, when.era, decayed->era);
    double rounded = (double)term;
    double residue = add_exactly(&decayed->sum, rounded) + (double)(term - rounded);
    decayed->residue = add_exactly(&decayed->sum, decayed->residue + residue);
}

void decayed_drop_debt(Decayed *decayed)
{
    if (decayed->sum < 0) {
        *decayed = (Decayed){0};
    }
}

Usage decayed_read(const Decayed *decayed, Instant now)
{
    return move_to_era((Usage)decayed->sum + decayed->residue, decayed->era, now.era) / now.weight;
}
