#include "lib/engine/commands/refund.h"

#include "lib/engine/commands/engine.h"
#include "lib/engine/fairshare/decayed_usage.h"
#include "lib/engine/ledger/posting.h"

static Span cut_to_run(Span window, const Run *run)
{
    return (Span){window.from, amount_min(window.until, run->end_time)};
}

int64_t refund_limit(const Run *run, Span window)
{
    return run_usage_within(run, cut_to_run(window, run));
}

/* Fills in the days, and posts them. `sign` is 1 to give the refund, or -1 to take it back. */
static void post_by_day(Engine *engine, Refund *refund, Span window, int64_t sign)
{
    const Run *run = refund->run;
    const Calendar *calendar = &run->lineage.accounts[0]->domain->calendar;
    int64_t to_keep = refund_limit(run, window) - refund->amount;
    int64_t to_give = refund->amount;
    DayWalk walk = {.calendar = calendar, .run = run, .window = cut_to_run(window, run)};
    DayUsage piece;
    while (to_give > 0 && day_walk_next(&walk, &piece)) {
        int64_t kept = amount_min(piece.usage, to_keep);
        to_keep -= kept;
        int64_t given = amount_min(piece.usage - kept, to_give);
        to_give -= given;
        if (given > 0) {
            ARRAY_PUSH(refund->days, ((DayUsage){piece.day, sign * given}));
            posting_add(engine, &run->lineage,
                        (MonthUsage){month_of_day(piece.day), 0, sign * given});
        }
    }
}

void refund_give(Engine *engine, Refund refund, Span window)
{
    const Run *run = refund.run;
    post_by_day(engine, &refund, window, 1);
    refund.until = cut_to_run(window, run).until;
    lineage_charge(engine, &run->lineage, -refund.amount, -refund.amount);
    decayed_usage_add_run(run, refund.until, -refund.amount);
    ARRAY_PUSH(engine->changes.refunds, refund);
}

bool refund_fits(const Run *run, const Run *corrected)
{
    return run->refund <= refund_limit(corrected, (Span){0, run->refund_until});
}

static void count_again(Engine *engine, const Run *run, int64_t sign, RefundChange change)
{
    Refund refund = {run_copy(run), run->job->serial, run->refund, .change = change};
    Span window = cut_to_run((Span){0, run->refund_until}, run);
    post_by_day(engine, &refund, window, sign);
    lineage_charge(engine, &run->lineage, 0, -sign * refund.amount);
    decayed_usage_add_run(run, window.until, -sign * refund.amount);
    ARRAY_PUSH(engine->changes.refunds, refund);
}

void refund_take_out(Engine *engine, const Run *run, bool is_for_good)
{
    count_again(engine, run, -1, is_for_good ? REFUND_DELETED : REFUND_MOVED);
}

void refund_put_back(Engine *engine, const Run *run)
{
    count_again(engine, run, 1, REFUND_MOVED);
}
