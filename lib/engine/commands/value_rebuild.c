#include "lib/engine/commands/value_rebuild.h"

#include "lib/common/heap.h"
#include "lib/engine/commands/engine.h"
#include "lib/engine/fairshare/decayed_usage.h"
#include "lib/engine/ledger/funding.h"

typedef struct {
    Lineage lineage;
    int64_t time;
    int64_t amount;
    int64_t end_time; /* of the run that it starts; else its own time */
} Charge;

typedef struct {
    int64_t charged; /* from the time reached up to now */
    Wide deficit;    /* the largest so far, times the rate's denominator */
} Tally;

struct ValueRebuild {
    Engine *engine;
    const Domain *domain;
    Tally *tallies;        /* by node id */
    ARRAY(Charge) waiting; /* a heap, with the latest on top */
};

static bool is_later(const Charge *a, const Charge *b)
{
    return a->time > b->time;
}

static void push(ValueRebuild *rebuild, Charge charge)
{
    HEAP_PUSH(rebuild->waiting, charge, is_later);
}

/* A reset leaves the jobs that are running charged, as if they had started then. */
static void count_charge(const ValueRebuild *rebuild, const Charge *charge)
{
    for (size_t i = 0; i < charge->lineage.count; i++) {
        const Account *account = charge->lineage.accounts[i];
        if (charge->end_time <= account->reset_time) {
            continue;
        }
        Tally *tally = &rebuild->tallies[account->node->entity.id];
        tally->charged = amount_add(tally->charged, charge->amount);
        int64_t age = rebuild->engine->now - amount_max(charge->time, account->reset_time);
        Fraction rate = account->value.rate;
        Wide recovered = (Wide)rate.numerator * (Wide)amount_max(age, 0);
        Wide charged = (Wide)rate.denominator * (Wide)amount_max(tally->charged, 0);
        if (charged > recovered + tally->deficit) {
            tally->deficit = charged - recovered;
        }
    }
}

static void go_back_to(ValueRebuild *rebuild, int64_t time)
{
    while (rebuild->waiting.count > 0 && rebuild->waiting.items[0].time >= time) {
        Charge latest = rebuild->waiting.items[0];
        HEAP_POP(rebuild->waiting, is_later);
        count_charge(rebuild, &latest);
        lineage_free(&latest.lineage);
    }
}

ValueRebuild *value_rebuild_begin(Engine *engine, const Domain *domain)
{
    rates_apply(engine);
    ValueRebuild *rebuild = memory_new(1, sizeof(*rebuild));
    rebuild->engine = engine;
    rebuild->domain = domain;
    rebuild->tallies = memory_new(engine->share_nodes.all.count + 1, sizeof(Tally));
    for (const Partition *at = partition_next(engine, NULL); at; at = partition_next(engine, at)) {
        for (const Run *run = at->releases.runs; run && at->domain == domain; run = run->next) {
            int64_t charge = job_running_charge(run->job);
            Lineage lineage = lineage_of(run->job->membership, domain);
            push(rebuild, (Charge){lineage, run->start_time, charge, TIME_NEVER});
        }
    }
    return rebuild;
}

void value_rebuild_add_charge(ValueRebuild *rebuild, Lineage lineage, int64_t time, int64_t amount)
{
    push(rebuild, (Charge){lineage, time, amount, time});
}

void value_rebuild_add_run(ValueRebuild *rebuild, Lineage lineage, Span span, int64_t charge,
                           int64_t usage)
{
    go_back_to(rebuild, span.until);
    count_charge(rebuild, &(Charge){lineage, span.until, usage - charge, span.until});
    push(rebuild, (Charge){lineage, span.from, charge, span.until});
}

void value_rebuild_apply(ValueRebuild *rebuild)
{
    Engine *engine = rebuild->engine;
    go_back_to(rebuild, INT64_MIN);
    for (size_t i = 0; i < engine->share_nodes.all.count; i++) {
        const ShareNode *node = (const ShareNode *)engine->share_nodes.all.items[i];
        Account *account = share_node_account(node, rebuild->domain);
        Wide exact = rebuild->tallies[node->entity.id].deficit;
        if (exact > 0 || value_deficit(&account->value, engine->now) > 0) {
            Wide denominator = (Wide)account->value.rate.denominator;
            account->value.deficit = amount_divide_up(exact, denominator);
            account->value.carried = (int64_t)((denominator - exact % denominator) % denominator);
            account->value.since = engine->now;
            changes_note_account(&engine->changes, account);
        }
    }
    funding_update_all(engine, rebuild->domain);
}

void value_rebuild_free(ValueRebuild *rebuild)
{
    for (size_t i = 0; i < rebuild->waiting.count; i++) {
        lineage_free(&rebuild->waiting.items[i].lineage);
    }
    ARRAY_FREE(rebuild->waiting);
    free(rebuild->tallies);
    free(rebuild);
}

void decayed_rebuild_begin(Engine *engine, const Domain *domain)
{
    for (size_t i = 0; i < engine->share_nodes.all.count; i++) {
        const ShareNode *node = (const ShareNode *)engine->share_nodes.all.items[i];
        Account *account = share_node_account(node, domain);
        account->decayed = (Decayed){0};
        changes_note_account(&engine->changes, account);
    }
    funding_update_all(engine, domain);
}

void decayed_rebuild_add_run(const Run *run, int64_t refund, int64_t refund_until)
{
    decayed_usage_add_run(run, run->end_time, run_total_usage(run));
    decayed_usage_add_run(run, refund_until, -refund);
}

void decayed_rebuild_add_charge(const Lineage *lineage, int64_t time, int64_t amount)
{
    decayed_usage_add_charge(lineage, time, amount);
}
