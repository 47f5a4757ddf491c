#include "daemon/store/usage_rows.h"

#include <inttypes.h>
#include <stdio.h>

#include "daemon/store/lineage_ids.h"

enum {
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
    LineageIds ids;
    bool is_well_formed = lineage_ids_parse(query_text(query), &ids);
    Lineage lineage = {.accounts = memory_new(ids.count, sizeof(Account *))};
    while (domain != NULL && lineage.count < ids.count) {
        const Node *node = registry_get(&engine->nodes, ids.items[lineage.count]);
        if (node == NULL) {
            break;
        }
        lineage.accounts[lineage.count++] = node_account(node, domain);
    }
    if (!is_well_formed || lineage.count < ids.count) {
        database_fail_damaged(query->database, "a run has an unreadable lineage");
    }
    return lineage;
}

/* The cast makes a sum that overflows saturate. */
#define ADD_TO(column) column " = CAST(" column " + excluded." column " AS INTEGER)"
#define ADD_USAGE_TO(table, period)                                                                \
    "INSERT INTO " table " (" period                                                               \
    ", partition, domain, membership, lineage, usage) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO "   \
    "UPDATE SET " ADD_TO("usage")

static void add_to_day(Database *database, const Payer *payer, int64_t partition, Day day,
                       int64_t usage)
{
    const char *const statements[] = {ADD_USAGE_TO("daily_usage", "day"),
                                      ADD_USAGE_TO("monthly_usage", "month")};
    const ShortText periods[] = {day_format(day), month_format(month_of_day(day))};
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        Query query = query_begin(database, statements[i]);
        query_bind_text(&query, periods[i].text);
        query_bind(&query, partition);
        bind_payer(&query, payer);
        query_bind(&query, usage);
        query_run(&query);
    }
}

static const Calendar *calendar_of(const Lineage *lineage)
{
    return &lineage->accounts[0]->domain->calendar;
}

/* Adds `sign` times what the run used before `end_time`. */
static void add_run_to_days(Database *database, const Payer *payer, const Settlement *settlement,
                            int64_t end_time, int64_t sign)
{
    const Run *run = settlement->run;
    DayWalk walk = {.calendar = calendar_of(&run->lineage), .run = run, .window = {0, end_time}};
    for (DayUsage piece; day_walk_next(&walk, &piece);) {
        add_to_day(database, payer, settlement->partition->entity.id, piece.day,
                   sign * piece.usage);
    }
}

static void forget_run_postings(Database *database, const Run *run)
{
    Query query = query_begin(database, "DELETE FROM run_postings WHERE job = ?");
    query_bind(&query, run->job->serial);
    query_run(&query);
}

void settlement_save(Database *database, const Settlement *settlement)
{
    const Run *run = settlement->run;
    Payer payer;
    payer_fill(&payer, &run->lineage);
    Query query = query_begin(
        database, "INSERT INTO settlements (job, run, revision, outcome, start_time, end_time, "
                  "run_time, width, width_millionths, usage, domain, membership, lineage, "
                  "partition, class, cores, gpus, memory_mib, nodes, time_limit) VALUES (?, ?, ?, "
                  "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    query_bind(&query, run->job->serial);
    query_bind(&query, run->number);
    query_bind(&query, settlement->corrects);
    query_bind_text(&query, outcome_name(run->outcome));
    query_bind(&query, run->start_time);
    query_bind(&query, run->end_time);
    query_bind(&query, run_seconds(run, run->end_time));
    query_bind_width(&query, run->width);
    query_bind(&query, run_usage(run, run->end_time));
    bind_payer(&query, &payer);
    query_bind(&query, settlement->partition->entity.id);
    query_bind(&query, settlement->job_class->entity.id);
    query_bind_resources(&query, &settlement->shape.size);
    query_bind(&query, settlement->shape.time_limit);
    query_run(&query);

    if (settlement->corrects) {
        add_run_to_days(database, &payer, settlement, settlement->corrected_end_time, -1);
    }
    add_run_to_days(database, &payer, settlement, run->end_time, 1);
    if (run->posted.count > 0) {
        forget_run_postings(database, run);
    }
}

void manual_charge_save(Database *database, const ManualCharge *charge, int64_t now,
                        const char *author)
{
    Payer payer;
    payer_fill(&payer, &charge->lineage);
    Query query = query_begin(
        database,
        "INSERT INTO manual_charges (id, time, entry_time, author, reason, amount, domain, "
        "membership, lineage, reverses) VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0))");
    query_bind(&query, charge->time);
    query_bind(&query, now);
    query_bind_text(&query, author);
    query_bind_text(&query, charge->reason);
    query_bind(&query, charge->amount);
    bind_payer(&query, &payer);
    query_bind(&query, charge->reverses);
    query_run(&query);
    Day day = calendar_day(calendar_of(&charge->lineage), charge->time);
    add_to_day(database, &payer, 0, day, charge->amount);
}

int64_t manual_charge_last_id(Database *database)
{
    return database_integer(database, "SELECT max(id) FROM manual_charges");
}

bool manual_charge_find_standing(Database *database, const Engine *engine, int64_t id,
                                 ManualCharge *charge)
{
    Query query =
        query_begin(database, "SELECT amount, time, domain, lineage FROM manual_charges "
                              "WHERE id = ?1 AND reverses IS NULL "
                              "AND NOT EXISTS (SELECT 1 FROM manual_charges WHERE reverses = ?1)");
    query_bind(&query, id);
    *charge = (ManualCharge){0};
    while (query_next_row(&query)) {
        charge->amount = query_integer(&query);
        charge->time = query_integer(&query);
        charge->lineage = query_lineage(&query, engine);
    }
    if (database->failed) {
        lineage_free(&charge->lineage);
    }
    return charge->lineage.count > 0;
}

void refund_save(Database *database, const Refund *refund, int64_t now, const char *author)
{
    Query query = query_begin(database, "INSERT INTO refunds (job, run, entry_time, author, "
                                        "reason, amount, until_time) VALUES (?, ?, ?, ?, ?, ?, ?)");
    query_bind(&query, refund->job_serial);
    query_bind(&query, refund->run->number);
    query_bind(&query, now);
    query_bind_text(&query, author);
    query_bind_text(&query, refund->reason);
    query_bind(&query, refund->amount);
    query_bind(&query, refund->until);
    query_run(&query);
    Payer payer;
    payer_fill(&payer, &refund->run->lineage);
    for (size_t i = 0; i < refund->days.count; i++) {
        const DayUsage *piece = &refund->days.items[i];
        add_to_day(database, &payer, refund->partition->entity.id, piece->day, -piece->usage);
    }
}

void posting_save(Database *database, const Posting *posting)
{
    Payer payer;
    payer_fill(&payer, &posting->lineage);
    Query query = query_begin(
        database,
        "INSERT INTO posted_usage (month, domain, membership, lineage, usage, refunded) VALUES (?, "
        "?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET " ADD_TO("usage") ", " ADD_TO("refunded"));
    query_bind_short_text(&query, month_format(posting->usage.month));
    bind_payer(&query, &payer);
    query_bind(&query, posting->usage.usage);
    query_bind(&query, posting->usage.refunded);
    query_run(&query);
}

/* Two zones are at most 26 hours apart. */
void zone_save(Database *database, const Domain *domain)
{
    Query query = query_begin(
        database, "INSERT INTO zones (domain, zone, last_mixed_day) VALUES (?1, ?2, NULL) ON "
                  "CONFLICT DO UPDATE SET zone = ?2, last_mixed_day = date((SELECT max(day) FROM "
                  "daily_usage WHERE domain = ?1), '+2 days') WHERE zone <> ?2");
    query_bind(&query, domain->entity.id);
    query_bind_text(&query, domain->calendar.zone.name);
    query_run(&query);
}
