#include "lib/jobs/settlement.h"

#include "lib/engine.h"
#include "lib/ledger/posting.h"
#include "lib/tree/decayed_usage.h"

static int64_t usage_of(const Run *run)
{
    return run != NULL ? run_usage(run, run->end_time) : 0;
}

static void take_out(Engine *engine, const Run *run)
{
    decayed_usage_add_run(run, run->end_time, -usage_of(run));
    posting_take_back(engine, run);
}

static void put_in(Engine *engine, Run *run)
{
    decayed_usage_add_run(run, run->end_time, usage_of(run));
    posting_settle(engine, run);
}

/* Values stop at the maximum, so a return and a charge on one account must be a single step. */
static void charge_difference(Engine *engine, const Run *before, const Run *after,
                              bool moves_values)
{
    int64_t taken = usage_of(before);
    if (before != NULL && (after == NULL || !lineage_equal(&before->lineage, &after->lineage))) {
        lineage_charge(engine, &before->lineage, moves_values ? -taken : 0, -taken);
        taken = 0;
    }
    if (after != NULL) {
        int64_t added = usage_of(after) - taken;
        lineage_charge(engine, &after->lineage, moves_values ? added : 0, added);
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
    lineage_charge(engine, &run->lineage, usage_of(run) - paid, usage_of(run));
    put_in(engine, run);
    record(engine, (Settlement){.run = run, .had_postings = had_postings});
}

void settlement_replace(Engine *engine, const Run *replaced, Run *run)
{
    run->revision = replaced != NULL ? replaced->revision + 1 : 0;
    run->posted.count = 0;
    if (replaced != NULL) {
        take_out(engine, replaced);
    }
    charge_difference(engine, replaced, run, run->import_id == 0);
    put_in(engine, run);
    record(engine, (Settlement){.run = run, .replaced = replaced});
}

void settlement_undo(Engine *engine, const Run *undone, Run *restored)
{
    take_out(engine, undone);
    charge_difference(engine, undone, restored, false);
    if (restored != NULL) {
        put_in(engine, restored);
    }
    Settlement settlement = {.run = restored, .replaced = undone, .is_undo = true};
    ARRAY_PUSH(engine->changes.settlements, settlement);
}
