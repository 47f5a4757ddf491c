#include "lib/engine/commands/settlement.h"

#include "lib/engine/fairshare/account.h"
#include "lib/engine/ledger/ledger_private.h"

static Span cut_to_run(Span window, const Run *run)
{
    return (Span){window.from, amount_min(window.until, run->end_time)};
}

void settlement_post_refund(Site *site, Refund *refund, Span window, int64_t sign)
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
            posting_add(site, &run->lineage,
                        (MonthUsage){month_of_day(piece.day), 0, sign * given});
        }
    }
}

/* For a refunded run that is corrected. With a `sign` of -1 this takes the refund out of the days
 * of one revision, and with 1 it puts the refund into those of the other. No value moves. */
static void count_refund(Site *site, const Run *run, int64_t sign, RefundChange change)
{
    Refund refund = {run_copy(run), run->job->serial, run->refund, .change = change};
    Span window = cut_to_run((Span){0, run->refund_until}, run);
    settlement_post_refund(site, &refund, window, sign);
    lineage_charge(site, &run->lineage, 0, -sign * refund.amount);
    decayed_usage_add_run(run, window.until, -sign * refund.amount);
    ARRAY_PUSH(site->changes.refunds, refund);
}

static void count_usage(Site *site, Run *run)
{
    decayed_usage_add_run(run, run->end_time, run_total_usage(run));
    posting_settle(site, run);
}

/* Values stop at the maximum, so a return and a charge on one account must be a single step. */
static void charge_difference(Site *site, const Run *before, const Run *after, bool moves_values)
{
    int64_t taken = before != NULL ? run_total_usage(before) : 0;
    if (before != NULL && (after == NULL || !lineage_equal(&before->lineage, &after->lineage))) {
        lineage_charge(site, &before->lineage, moves_values ? -taken : 0, -taken);
        taken = 0;
    }
    if (after != NULL) {
        int64_t added = run_total_usage(after) - taken;
        lineage_charge(site, &after->lineage, moves_values ? added : 0, added);
    }
}

/* Counts `after` in the place of `before`. Either may be NULL. A refund stays on its days if the
 * run only grows at its end. */
static void exchange(Site *site, const Run *before, Run *after, bool moves_values)
{
    bool moves_refund =
        before != NULL && before->refund > 0 && (after == NULL || !run_only_grows(before, after));
    if (moves_refund) {
        count_refund(site, before, -1, after == NULL ? REFUND_DELETED : REFUND_MOVED);
    }
    if (before != NULL) {
        decayed_usage_add_run(before, before->end_time, -run_total_usage(before));
        posting_take_back(site, before);
    }
    charge_difference(site, before, after, moves_values);
    if (after != NULL) {
        count_usage(site, after);
        if (moves_refund) {
            count_refund(site, after, 1, REFUND_MOVED);
        }
    }
}

/* Returns the run's number among the recent ones. */
static int64_t learn_from(const Run *run)
{
    RecentRun recent = {
        .shape = run->shape,
        .duration = run->job->work_done + run_seconds(run, run->end_time),
        .submit_time = run->job->submit_time,
        .partition = run->partition,
        .job_class = run->job_class,
        .requirements = run->job->requirements,
    };
    return recent_runs_add(&run->lineage.accounts[0]->recent_runs, recent);
}

static void note_settlement(Site *site, Settlement settlement)
{
    const Run *replaced = settlement.replaced;
    bool was_finished = replaced != NULL && replaced->outcome == OUTCOME_FINISHED;
    if (settlement.run->outcome == OUTCOME_FINISHED && !was_finished) {
        settlement.recent_number = amount_given(learn_from(settlement.run));
    }
    ARRAY_PUSH(site->changes.runs, settlement.run);
    ARRAY_PUSH(site->changes.settlements, settlement);
}

void settlement_close(Site *site, Run *run, int64_t paid)
{
    bool had_postings = run->posted.count > 0;
    int64_t usage = run_total_usage(run);
    lineage_charge(site, &run->lineage, usage - paid, usage);
    count_usage(site, run);
    note_settlement(site, (Settlement){.run = run, .had_postings = had_postings});
}

void settlement_replace(Site *site, const Run *replaced, Run *run)
{
    run->revision = replaced != NULL ? replaced->revision + 1 : 0;
    run->posted.count = 0;
    exchange(site, replaced, run, run->import_id == 0);
    note_settlement(site, (Settlement){.run = run, .replaced = replaced});
}

void settlement_undo(Site *site, const Run *undone, Run *restored)
{
    exchange(site, undone, restored, false);
    Settlement settlement = {.run = restored, .replaced = undone, .is_undo = true};
    ARRAY_PUSH(site->changes.settlements, settlement);
}
