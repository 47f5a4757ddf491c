#include "daemon/store/usage_rows.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LINEAGE_COUNT_MAX = PROJECT_DEPTH_MAX + 1,
    ID_DIGITS_MAX = 19,
};

/* Whom usage was charged to, as the tables have it. */
typedef struct {
    int64_t domain;
    int64_t membership;
    char lineage[LINEAGE_COUNT_MAX * (ID_DIGITS_MAX + 1) + 2];
} Payer;

static void payer_fill(Payer *payer, const Lineage *lineage)
{
    payer->domain = lineage->accounts[0]->domain->entity.id;
    payer->membership = lineage->accounts[0]->node->entity.id;
    size_t used = 0;
    for (size_t i = 0; i < lineage->count; i++) {
        used += (size_t)snprintf(payer->lineage + used, sizeof(payer->lineage) - used,
                                 "%c%" PRId64 "%s", i == 0 ? '[' : ',',
                                 lineage->accounts[i]->node->entity.id,
                                 i + 1 == lineage->count ? "]" : "");
    }
}

static void bind_payer(Query *query, const Payer *payer)
{
    query_bind(query, payer->domain);
    query_bind(query, payer->membership);
    query_bind_text(query, payer->lineage);
}

Lineage query_lineage(Query *query, const Engine *engine)
{
    const Domain *domain = query_entity(query, &engine->domains);
    const char *at = query_text(query);
    Lineage lineage = {.accounts = memory_new(LINEAGE_COUNT_MAX, sizeof(Account *))};
    while (domain != NULL && (*at == '[' || *at == ',') && lineage.count < LINEAGE_COUNT_MAX) {
        char *end = NULL;
        const Node *node = registry_get(&engine->nodes, strtoll(at + 1, &end, 10));
        if (node == NULL) {
            break;
        }
        lineage.accounts[lineage.count++] = node_account(node, domain);
        at = end;
    }
    if (lineage.count == 0 || *at != ']') {
        database_fail_damaged(query->database, "a run has an unreadable lineage");
    }
    return lineage;
}

/* The cast makes a sum that overflows saturate. */
static void add_to_day(Database *database, const Payer *payer, int64_t partition, int64_t time,
                       int64_t usage)
{
    Query query = query_begin(database, "INSERT INTO daily_usage VALUES (?, ?, ?, ?, ?, ?) "
                                        "ON CONFLICT DO UPDATE "
                                        "SET usage = CAST(usage + excluded.usage AS INTEGER)");
    query_bind(&query, time - time % SECONDS_PER_DAY);
    query_bind(&query, partition);
    bind_payer(&query, payer);
    query_bind(&query, usage);
    query_run(&query);
}

/* Adds `width` for each second that the run was active before `end_time`. */
static void add_run_to_days(Database *database, const Payer *payer, const Settlement *settlement,
                            int64_t end_time, int64_t width)
{
    for (size_t i = 0; i <= settlement->run->suspensions.count; i++) {
        Span span = run_active_span(settlement->run, i, end_time);
        while (span.from < span.until) {
            int64_t left_of_day = SECONDS_PER_DAY - span.from % SECONDS_PER_DAY;
            int64_t seconds = amount_min(span.until - span.from, left_of_day);
            add_to_day(database, payer, settlement->partition->entity.id, span.from,
                       amount_multiply(width, seconds));
            span.from += seconds;
        }
    }
}

void settlement_save(Database *database, const Settlement *settlement)
{
    const Run *run = settlement->run;
    Payer payer;
    payer_fill(&payer, &run->lineage);
    Query query = query_begin(database, "INSERT INTO settlements VALUES (?, ?, ?, ?, ?, ?, ?, ?, "
                                        "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    query_bind(&query, run->job->serial);
    query_bind(&query, run->number);
    query_bind(&query, settlement->corrects);
    query_bind_text(&query, outcome_name(run->outcome));
    query_bind(&query, run->start_time);
    query_bind(&query, run->end_time);
    query_bind(&query, run_seconds(run, run->end_time));
    query_bind(&query, run->width);
    query_bind(&query, run_usage(run, run->end_time));
    bind_payer(&query, &payer);
    query_bind(&query, settlement->partition->entity.id);
    query_bind(&query, settlement->job_class->entity.id);
    query_bind_resources(&query, &settlement->shape.size);
    query_bind(&query, settlement->shape.time_limit);
    query_run(&query);

    if (settlement->corrects) {
        add_run_to_days(database, &payer, settlement, settlement->corrected_end_time, -run->width);
    }
    add_run_to_days(database, &payer, settlement, run->end_time, run->width);
}

void manual_charge_save(Database *database, const ManualCharge *charge, int64_t time, Origin origin)
{
    Payer payer;
    payer_fill(&payer, &charge->lineage);
    Query query = query_begin(database, "INSERT INTO manual_charges VALUES (?, ?, ?, ?, ?, ?, ?)");
    query_bind(&query, origin.sequence);
    query_bind(&query, time);
    query_bind(&query, origin.caller_uid);
    query_bind(&query, charge->amount);
    bind_payer(&query, &payer);
    query_run(&query);
    add_to_day(database, &payer, 0, time, charge->amount);
}
