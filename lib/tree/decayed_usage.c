#include "lib/tree/decayed_usage.h"

#include "lib/engine.h"

static Usage settled_usage(const Account *account, Instant now)
{
    Usage usage = decayed_read(&account->decayed, now);
    /* It would be more while the end of a run is dated ahead of now. */
    Usage most = amount_max(account->usage, 0);
    return usage < most ? usage : most;
}

Usage decayed_usage_of(const Account *account, Instant now)
{
    return settled_usage(account, now) + (Usage)account->running_charge;
}

/* `end` is that of the run or the charge that the span is part of. */
static void add_span(const Lineage *lineage, Span span, int64_t per_second, int64_t end)
{
    if (span.from == span.until || per_second == 0) {
        return;
    }
    int64_t half_life = lineage->accounts[0]->domain->settings.half_life;
    Instant last_second = decay_instant(half_life, span.until - 1);
    Usage amount = decay_over_span(half_life, span, per_second);
    for (size_t i = 0; i < lineage->count; i++) {
        if (end > lineage->accounts[i]->reset_time) {
            decayed_add(&lineage->accounts[i]->decayed, last_second, amount);
        }
    }
}

void decayed_usage_add_run(const Run *run, int64_t until, int64_t amount)
{
    int64_t sign = amount < 0 ? -1 : 1;
    int64_t left = amount * sign;
    for (size_t i = run->suspensions.count + 1; i > 0 && left > 0; i--) {
        Span active = run_active_span(run, i - 1, until);
        int64_t seconds = amount_min(active.until - active.from, left / run->width);
        int64_t from = active.until - seconds;
        add_span(&run->lineage, (Span){from, active.until}, sign * run->width, run->end_time);
        left -= seconds * run->width;
        if (from > active.from) {
            add_span(&run->lineage, (Span){from - 1, from}, sign * left, run->end_time);
            left = 0;
        }
    }
}

void decayed_usage_add_charge(const Lineage *lineage, int64_t time, int64_t amount)
{
    add_span(lineage, (Span){time, time + 1}, amount, time + 1);
}

void decayed_usage_set_running(const Job *job, bool is_running)
{
    const Run *run = job->run;
    Wide charge = (uint64_t)amount_multiply(run->width, job->shape.time_limit);
    for (size_t i = 0; i < run->lineage.count; i++) {
        run->lineage.accounts[i]->running_charge += is_running ? charge : -charge;
    }
}

void decayed_usage_reset(Account *account, int64_t now)
{
    account->decayed = (Decayed){0};
    account->reset_time = now;
}

void decayed_usage_change_half_life(Engine *engine, const Domain *domain, int64_t old)
{
    Instant before = decay_instant(old, engine->now);
    Instant after = decay_instant(domain->settings.half_life, engine->now);
    for (size_t i = 0; i < engine->nodes.all.count; i++) {
        Account *account = node_account((const Node *)engine->nodes.all.items[i], domain);
        if (account->decayed.sum != 0 || account->decayed.era != 0) {
            Usage usage = settled_usage(account, before);
            account->decayed = (Decayed){0};
            decayed_add(&account->decayed, after, usage);
            changes_note_account(&engine->changes, account);
        }
    }
}
