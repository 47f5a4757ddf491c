#include "lib/engine/fairshare/account.h"

#include <float.h>

Value account_value(const Account *account, int64_t now)
{
    Value value = account->fairshare->value;
    if (!fraction_equal(value.rate, account->fairshare->rate)) {
        value_set_rate(&value, now, account->fairshare->rate);
    }
    return value;
}

void lineage_charge(Site *site, const Lineage *lineage, int64_t charge, int64_t usage)
{
    for (size_t i = 0; i < lineage->count; i++) {
        Account *account = lineage->accounts[i];
        value_charge(&account->fairshare->value, site->now, charge);
        account->usage = amount_add(account->usage, usage);
        changes_note_account(&site->changes, account);
    }
}

static Usage settled_usage(const Account *account, Instant now)
{
    Usage usage = decayed_read(&account->fairshare->decayed, now);
    /* Policies rank by doubles, so less than the least of those would count for F but not for rank.
     */
    if (usage < DBL_MIN) {
        return 0;
    }
    /* It would be more while the end of a run is dated ahead of now. */
    Usage most = amount_max(account->usage, 0);
    return usage < most ? usage : most;
}

Usage decayed_usage_of(const Account *account, Instant now)
{
    return settled_usage(account, now) + (Usage)account->fairshare->running_charge;
}

/* `end` is that of the run or the charge that the span is part of. */
static void add_span(const Lineage *lineage, Span span, Usage per_second, int64_t end)
{
    if (span.from == span.until || per_second == 0) {
        return;
    }
    int64_t half_life = lineage->accounts[0]->domain->settings.half_life;
    Instant last_second = decay_instant(half_life, span.until - 1);
    Usage amount = decay_over_span(half_life, span, per_second);
    for (size_t i = 0; i < lineage->count; i++) {
        if (end > lineage->accounts[i]->fairshare->reset_time) {
            decayed_add(&lineage->accounts[i]->fairshare->decayed, last_second, amount);
        }
    }
}

/* More can be taken back than is there, if the half-life has changed since it was added. */
static void drop_debts(const Lineage *lineage)
{
    for (size_t i = 0; i < lineage->count; i++) {
        decayed_drop_debt(&lineage->accounts[i]->fairshare->decayed);
    }
}

/* `sign` is 1 or -1. */
static void add_to_run(const Run *run, Span span, Wide millionths_per_second, int sign)
{
    add_span(&run->lineage, span, sign * (Usage)millionths_per_second / MILLIONTHS, run->end_time);
}

/* Takes `millionths` out of an active span, from `until` backward. What stays may weigh far less
 * than the rounding of what goes, so the whole is taken out just as it went in, and the rest put
 * back. */
static void take_from_span(const Run *run, Span whole, int64_t until, Wide millionths)
{
    Wide width = run->width.millionths;
    int64_t from = until - (int64_t)(millionths / width);
    Wide odd = millionths % width;
    add_to_run(run, whole, width, -1);
    add_to_run(run, (Span){until, whole.until}, width, 1);
    if (odd > 0) {
        from--;
        add_to_run(run, (Span){from, from + 1}, width - odd, 1);
    }
    add_to_run(run, (Span){whole.from, from}, width, 1);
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
            add_to_run(run, (Span){active.until - (int64_t)(part / width), active.until}, width, 1);
        } else if (part > 0) {
            take_from_span(run, run_active_span(run, i - 1, run->end_time), active.until, part);
        }
        left -= part;
    }
    /* A refunded run is taken out only to be corrected. The debt is its refund, which must last
     * until the run is added again. */
    if (amount > 0 || !run->is_refunded) {
        drop_debts(&run->lineage);
    }
}

void decayed_usage_add_charge(const Lineage *lineage, int64_t time, int64_t amount)
{
    add_span(lineage, (Span){time, time + 1}, (Usage)amount, time + 1);
    drop_debts(lineage);
}

void decayed_usage_set_running(const Job *job, bool is_running)
{
    const Run *run = job->run;
    Wide charge = (uint64_t)job_running_charge(job);
    for (size_t i = 0; i < run->lineage.count; i++) {
        run->lineage.accounts[i]->fairshare->running_charge += is_running ? charge : -charge;
    }
}

void decayed_usage_reset(Account *account, int64_t now)
{
    account->fairshare->decayed = (Decayed){0};
    account->fairshare->reset_time = now;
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
