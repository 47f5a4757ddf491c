#include "lib/ledger/refund.h"

#include "lib/engine.h"
#include "lib/ledger/posting.h"
#include "lib/tree/decayed_usage.h"

static Span cut_to_run(Span window, const Run *run)
{
    return (Span){window.from, amount_min(window.until, run->end_time)};
}

int64_t refund_limit(const Run *run, Span window)
{
    return run_usage_within(run, cut_to_run(window, run));
}

void refund_give(Engine *engine, Refund refund, Span window)
{
    const Run *run = refund.run;
    const Calendar *calendar = &run->lineage.accounts[0]->domain->calendar;
    int64_t to_keep = refund_limit(run, window) - refund.amount;
    int64_t to_give = refund.amount;
    DayWalk walk = {.calendar = calendar, .run = run, .window = cut_to_run(window, run)};
    DayUsage piece;
    while (to_give > 0 && day_walk_next(&walk, &piece)) {
        int64_t kept = amount_min(piece.usage, to_keep);
        to_keep -= kept;
        piece.usage = amount_min(piece.usage - kept, to_give);
        to_give -= piece.usage;
        if (piece.usage > 0) {
            ARRAY_PUSH(refund.days, piece);
            posting_add(engine, &run->lineage,
                        (MonthUsage){month_of_day(piece.day), 0, piece.usage});
        }
    }
    lineage_charge(engine, &run->lineage, -refund.amount, -refund.amount);
    decayed_usage_add_run(run, cut_to_run(window, run).until, -refund.amount);
    refund.until = cut_to_run(window, run).until;
    ARRAY_PUSH(engine->changes.refunds, refund);
}
