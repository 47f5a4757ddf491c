#include "lib/engine/commands/settlement.h"

#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/refund.h"
#include "lib/engine/fairshare/decayed_usage.h"
#include "lib/engine/ledger/posting.h"

static void take_out(Engine *engine, const Run *run)
{
    decayed_usage_add_run(run, run->end_time, -run_total_usage(run));
    posting_take_back(engine, run);
}

static void put_in(Engine *engine, Run *run)
{
    decayed_usage_add_run(run, run->end_time, run_total_usage(run));
    posting_settle(engine, run);
}

/* Values stop at the maximum, so a return and a charge on one account must be a single step. */
static void charge_difference(Engine *engine, const Run *before, const Run *after,
                              bool moves_values)
{
    int64_t taken = before != NULL ? run_total_usage(before) : 0;
    if (before != NULL && (after == NULL || !lineage_equal(&before->lineage, &after->lineage))) {
        lineage_charge(engine, &before->lineage, moves_values ? -taken : 0, -taken);
        taken = 0;
    }
    if (after != NULL) {
        int64_t added = run_total_usage(after) - taken;
        lineage_charge(engine, &after->lineage, moves_values ? added : 0, added);
    }
}

/* Either may be NULL. A refund stays on its days if the run only grows at its end. */
static void exchange(Engine *engine, const Run *before, Run *after, bool moves_values)
{
    bool moves_refund =
        before != NULL && before->refund > 0 && (after == NULL || !run_only_grows(before, after));
    if (moves_refund) {
        refund_take_out(engine, before, after == NULL);
    }
    if (before != NULL) {
        take_out(engine, before);
    }
    charge_difference(engine, before, after, moves_values);
    if (after != NULL) {
        put_in(engine, after);
        if (moves_refund) {
            refund_put_back(engine, after);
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
    };
    return recent_runs_add(&run->lineage.accounts[0]->recent_runs, recent);
}

static void record(Engine *engine, Settlement settlement)
{
    const Run *replaced = settlement.replaced;
    bool was_finished = replaced != NULL && replaced->outcome == OUTCOME_FINISHED;
    if (settlement.run->outcome == OUTCOME_FINISHED && !was_finished) {
        settlement.recent_number = amount_given(learn_from(settlement.run));
    }
    ARRAY_PUSH(engine->changes.runs, settlement.run);
    ARRAY_PUSH(engine->changes.settlements, settlement);
}

void settlement_close(Engine *engine, Run *run, int64_t paid)
{
    bool had_postings = run->posted.count > 0;
    int64_t usage = run_total_usage(run);
    lineage_charge(engine, &run->lineage, usage - paid, usage);
    put_in(engine, run);
    record(engine, (Settlement){.run = run, .had_postings = had_postings});
}

void settlement_replace(Engine *engine, const Run *replaced, Run *run)
{
    run->revision = replaced != NULL ? replaced->revision + 1 : 0;
    run->posted.count = 0;
    exchange(engine, replaced, run, run->import_id == 0);
    record(engine, (Settlement){.run = run, .replaced = replaced});
}

void settlement_undo(Engine *engine, const Run *undone, Run *restored)
{
    exchange(engine, undone, restored, false);
    Settlement settlement = {.run = restored, .replaced = undone, .is_undo = true};
    ARRAY_PUSH(engine->changes.settlements, settlement);
}
