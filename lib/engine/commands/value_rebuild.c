#include "lib/engine/commands/value_rebuild.h"

#include "lib/common/heap.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/fairshare/account.h"
#include "lib/engine/fairshare/rates.h"

typedef struct {
    Lineage lineage;
    int64_t time;
    int64_t amount;
    int64_t end_time; /* the end of the run that this charge starts; or else `time` */
} Charge;

typedef struct {
    int64_t charged; /* from the time that the walk has reached up to now */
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
        if (charge->end_time <= account->fairshare->reset_time) {
            continue;
        }
        Tally *tally = &rebuild->tallies[account->node->entity.id];
        tally->charged = amount_add(tally->charged, charge->amount);
        int64_t age =
            rebuild->engine->site.now - amount_max(charge->time, account->fairshare->reset_time);
        Fraction rate = account->fairshare->value.rate;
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
    rates_apply(&engine->site);
    ValueRebuild *rebuild = memory_new(1, sizeof(*rebuild));
    rebuild->engine = engine;
    rebuild->domain = domain;
    rebuild->tallies = memory_new(engine->site.share_nodes.all.count + 1, sizeof(Tally));
    OPEN_RUN_FOREACH(run, &engine->site, domain) {
        Lineage lineage = lineage_of(run->job->membership, domain);
        push(rebuild, (Charge){lineage, run->start_time, job_running_charge(run->job), TIME_NEVER});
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
    for (size_t i = 0; i < engine->site.share_nodes.all.count; i++) {
        const ShareNode *node = (const ShareNode *)engine->site.share_nodes.all.items[i];
        Account *account = share_node_account(node, rebuild->domain);
        Wide exact = rebuild->tallies[node->entity.id].deficit;
        Value *value = &account->fairshare->value;
        if (exact > 0 || value_deficit(value, engine->site.now) > 0) {
            Wide denominator = (Wide)value->rate.denominator;
            value->deficit = amount_divide_up(exact, denominator);
            value->carried = (int64_t)((denominator - exact % denominator) % denominator);
            value->since = engine->site.now;
            changes_note_account(&engine->site.changes, account);
        }
    }
    award_rates_update_all(&engine->site, rebuild->domain);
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
    for (size_t i = 0; i < engine->site.share_nodes.all.count; i++) {
        const ShareNode *node = (const ShareNode *)engine->site.share_nodes.all.items[i];
        Account *account = share_node_account(node, domain);
        account->fairshare->decayed = (Decayed){0};
        changes_note_account(&engine->site.changes, account);
    }
    award_rates_update_all(&engine->site, domain);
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
