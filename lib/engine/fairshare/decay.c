/* Decayed usage, which the policies `relative` and `absolute` rank by. It halves with each
 * usage.half_life, as if every second of a run had been recorded in that second.
 *
 * Nothing is ever multiplied by a decay factor. Instead, later usage gets a larger weight, which
 * doubles with each half-life since the start of its era. An era lasts 64 half-lives. Moving a sum
 * to another era multiplies it by a power of two, which is exact. So no error builds up with time,
 * reading changes nothing, and subtracting an amount restores the earlier sum. */
#include <float.h>
#include <math.h>

#include "lib/engine/fairshare/account.h"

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

static long double move_to_era(long double amount, int64_t from, int64_t to)
{
    if (from == to || amount == 0) {
        return amount;
    }
    int64_t eras = amount_max(amount_min(from - to, ERAS_APART_MAX), -ERAS_APART_MAX);
    return ldexpl(amount, (int)eras * HALF_LIVES_PER_ERA);
}

/* Knuth's two-sum: adds `term`, and returns the exact rounding error of that addition. */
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

Usage decayed_read(const Decayed *decayed, Instant now)
{
    return move_to_era((Usage)decayed->sum + decayed->residue, decayed->era, now.era) / now.weight;
}

static Usage settled_usage(const Account *account, Instant now)
{
    Usage usage = decayed_read(&account->fairshare->decayed, now);
    /* Rank keys are doubles, so a smaller usage would change the factor but not the rank. */
    if (usage < DBL_MIN) {
        return 0;
    }
    /* If a run's reported end is in the future, the sum can exceed the undecayed usage. */
    Usage most = amount_max(account->usage, 0);
    return usage < most ? usage : most;
}

Usage decayed_usage_of(const Account *account, Instant now)
{
    return settled_usage(account, now) + (Usage)account->fairshare->running_charge;
}

/* `end` is when the whole run or charge ended. An account that was reset since then is skipped. */
static void add_span(const Lineage *lineage, Span span, Usage per_second, int64_t end)
{
    if (span.from == span.until || per_second == 0) {
        return;
    }
    int64_t half_life = lineage->accounts[0]->domain->settings.half_life;
    Instant last_second = decay_instant(half_life, span.until - 1);
    int64_t seconds = span.until - span.from;
    Usage amount = per_second * seconds;
    if (half_life != 0) {
        /* What the span has decayed to by its last second is the sum of a geometric series. */
        double rate = M_LN2 / (double)half_life;
        amount = per_second * (expm1(-rate * (double)seconds) / expm1(-rate));
    }
    for (size_t i = 0; i < lineage->count; i++) {
        if (end > lineage->accounts[i]->fairshare->reset_time) {
            decayed_add(&lineage->accounts[i]->fairshare->decayed, last_second, amount);
        }
    }
}

/* A sum can become negative if the half-life changed between adding and subtracting an amount. */
static void clamp_to_zero(const Lineage *lineage)
{
    for (size_t i = 0; i < lineage->count; i++) {
        Decayed *decayed = &lineage->accounts[i]->fairshare->decayed;
        if (decayed->sum < 0) {
            *decayed = (Decayed){0};
        }
    }
}

static void add_run_span(const Run *run, Span span, Wide millionths_per_second, int sign)
{
    add_span(&run->lineage, span, sign * (Usage)millionths_per_second / MILLIONTHS, run->end_time);
}

/* Subtracts `millionths` from an active span, from `until` backward. The older usage that remains
 * may be smaller than the rounding error of that subtraction. So the whole span is subtracted
 * exactly as it was added, and the remaining parts are added again. */
static void subtract_from_span(const Run *run, Span whole, int64_t until, Wide millionths)
{
    Wide width = run->width.millionths;
    int64_t from = until - (int64_t)(millionths / width);
    Wide partial_second = millionths % width;
    add_run_span(run, whole, width, -1);
    add_run_span(run, (Span){until, whole.until}, width, 1);
    if (partial_second > 0) {
        from--;
        add_run_span(run, (Span){from, from + 1}, width - partial_second, 1);
    }
    add_run_span(run, (Span){whole.from, from}, width, 1);
}

void decayed_usage_add_run(const Run *run, int64_t until, int64_t amount)
{
    Wide width = run->width.millionths;
    Wide left = (Wide)(amount < 0 ? -amount : amount) * MILLIONTHS;
    for (size_t i = run->suspensions.count + 1; i > 0 && left > 0; i--) {
        Span active = run_active_span(run, i - 1, until);
        Wide used = width * (uint64_t)(active.until - active.from);
        Wide part = left < used ? left : used;
        if (amount > 0) {
            add_run_span(run, (Span){active.until - (int64_t)(part / width), active.until}, width,
                         1);
        } else if (part > 0) {
            subtract_from_span(run, run_active_span(run, i - 1, run->end_time), active.until, part);
        }
        left -= part;
    }
    /* A refunded run is subtracted only when it is being corrected. The negative sum is then its
     * refund, and must be kept until the corrected run is added. */
    if (amount > 0 || !run->is_refunded) {
        clamp_to_zero(&run->lineage);
    }
}

void decayed_usage_add_charge(const Lineage *lineage, int64_t time, int64_t amount)
{
    add_span(lineage, (Span){time, time + 1}, (Usage)amount, time + 1);
    clamp_to_zero(lineage);
}

void decayed_usage_set_running(const Job *job, bool is_running)
{
    const Run *run = job->run;
    Wide charge = (uint64_t)job_running_charge(job);
    for (size_t i = 0; i < run->lineage.count; i++) {
        run->lineage.accounts[i]->fairshare->running_charge += is_running ? charge : -charge;
    }
}

void decayed_usage_change_half_life(Site *site, const Domain *domain, int64_t old)
{
    Instant before = decay_instant(old, site->now);
    Instant after = decay_instant(domain->settings.half_life, site->now);
    for (size_t i = 0; i < site->share_nodes.all.count; i++) {
        Account *account =
            share_node_account((const ShareNode *)site->share_nodes.all.items[i], domain);
        if (account->fairshare->decayed.sum != 0 || account->fairshare->decayed.era != 0) {
            Usage usage = settled_usage(account, before);
            account->fairshare->decayed = (Decayed){0};
            decayed_add(&account->fairshare->decayed, after, usage);
            changes_note_account(&site->changes, account);
        }
    }
}
