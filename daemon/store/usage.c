#include "daemon/store/usage.h"

#include "daemon/store/resource_sums.h"

bool lineage_ids_parse(const char *text, LineageIds *ids)
{
    ids->count = 0;
    while ((*text == '[' || *text == ',') && ids->count < LINEAGE_COUNT_MAX) {
        char *end = NULL;
        ids->items[ids->count++] = strtoll(text + 1, &end, 10);
        text = end;
    }
    return ids->count > 0 && *text == ']';
}

static PayerColumns payer_of(const Lineage *lineage)
{
    PayerColumns payer;
    payer.domain = lineage->accounts[0]->domain->entity.id;
    payer.membership = lineage->accounts[0]->node->entity.id;
    char *end = payer.lineage;
    for (size_t i = 0; i < lineage->count; i++) {
        *end++ = i == 0 ? '[' : ',';
        /* SQLite's own printf is several times as fast as the C library's. */
        sqlite3_snprintf(ID_DIGITS_MAX + 1, end, "%lld",
                         (long long)lineage->accounts[i]->node->entity.id);
        end += strlen(end);
    }
    memcpy(end, "]", sizeof("]"));
    return payer;
}

Lineage query_lineage(Query *query, const Engine *engine)
{
    const Domain *domain = query_entity(query, &engine_site(engine)->domains);
    LineageIds ids;
    bool is_well_formed = lineage_ids_parse(query_text(query), &ids);
    Lineage lineage = {.accounts = memory_new(ids.count, sizeof(Account *))};
    while (domain != NULL && lineage.count < ids.count) {
        const ShareNode *node =
            registry_get(&engine_site(engine)->share_nodes, ids.items[lineage.count]);
        if (node == NULL) {
            break;
        }
        lineage.accounts[lineage.count++] = share_node_account(node, domain);
    }
    if (!is_well_formed || lineage.count < ids.count) {
        database_fail_damaged(query->database, "a run has an unreadable lineage");
    }
    return lineage;
}

void query_bind_lineage(Query *query, const void *lineage)
{
    PayerColumns payer = payer_of(lineage);
    query_bind_copied_text(query, payer.lineage);
}

/* A sum that overflows becomes a real number, which the cast turns into the largest integer. */
#define ADD_TO(column) column " = CAST(" column " + excluded." column " AS INTEGER)"
#define ADD_USAGE_TO(table, period)                                                                \
    "INSERT INTO " table " (" period ", partition, domain, membership, lineage, usage, "           \
    "resource_seconds) VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "                    \
    "resource_seconds = add_resources(resource_seconds, excluded.resource_seconds), " ADD_TO(      \
        "usage")

void usage_add_held_to_day(Database *database, const PayerColumns *payer, int64_t partition,
                           DayUsage piece, const ResourceList *held, int64_t seconds)
{
    const char *const statements[] = {ADD_USAGE_TO("daily_usage", "day"),
                                      ADD_USAGE_TO("monthly_usage", "month")};
    const ShortText periods[] = {day_format(piece.day), month_format(month_of_day(piece.day))};
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        Query query = query_begin(database, statements[i], periods[i].text, partition,
                                  payer->domain, payer->membership, payer->lineage, piece.usage);
        query_bind_resource_sums(&query, held, seconds);
        query_run(&query);
    }
}

void usage_add_to_day(Database *database, const PayerColumns *payer, int64_t partition, Day day,
                      int64_t usage)
{
    usage_add_held_to_day(database, payer, partition, (DayUsage){day, usage}, &(ResourceList){0},
                          0);
}

static const Calendar *calendar_of(const Lineage *lineage)
{
    return &lineage->accounts[0]->domain->calendar;
}

void usage_add_run(Database *database, const Run *run, int64_t sign)
{
    PayerColumns payer = payer_of(&run->lineage);
    DayWalk walk = {
        .calendar = calendar_of(&run->lineage), .run = run, .window = {0, run->end_time}};
    ResourceList held = run_held(run);
    for (DayUsage piece; day_walk_next(&walk, &piece);) {
        piece.usage *= sign;
        usage_add_held_to_day(database, &payer, run->partition->entity.id, piece, &held,
                              sign * walk.piece_seconds);
    }
    resource_list_free(&held);
}

static void manual_charge_save(Database *database, const ManualCharge *charge, int64_t now,
                               const char *author)
{
    PayerColumns payer = payer_of(&charge->lineage);
    database_run(database,
                 "INSERT INTO manual_charges (time, entry_time, author, reason, "
                 "amount, domain, membership, lineage, reverses, is_move) "
                 "VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?)",
                 charge->time, now, author, charge->reason, charge->amount, payer.domain,
                 payer.membership, payer.lineage, charge->reverses, charge->is_move);
    Day day = calendar_day(calendar_of(&charge->lineage), charge->time);
    usage_add_to_day(database, &payer, 0, day, charge->amount);
}

int64_t manual_charge_next_id(Database *database)
{
    return database_integer(database, "SELECT max(id) FROM manual_charges") + 1;
}

bool manual_charge_find_reversible(Database *database, const Engine *engine, int64_t id,
                                   ManualCharge *charge)
{
    Query query = query_begin(database,
                              "SELECT amount, time, domain, lineage FROM manual_charges "
                              "WHERE id = ?1 AND reverses IS NULL AND NOT is_move "
                              "AND NOT EXISTS (SELECT 1 FROM manual_charges WHERE reverses = ?1)",
                              id);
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

static void refund_save(Database *database, const Refund *refund, int64_t now, const char *author)
{
    if (refund->change == REFUND_DELETED) {
        database_run(database, "DELETE FROM refunds WHERE job = ? AND run = ?", refund->job_serial,
                     refund->run->number);
    } else if (refund->change == REFUND_GIVEN) {
        database_run(
            database,
            "INSERT INTO refunds (job, run, entry_time, author, reason, amount, until_time) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)",
            refund->job_serial, refund->run->number, now, author, refund->reason, refund->amount,
            refund->until);
    }
    PayerColumns payer = payer_of(&refund->run->lineage);
    ARRAY_FOREACH(const DayUsage, piece, refund->days) {
        usage_add_to_day(database, &payer, refund->run->partition->entity.id, piece->day,
                         -piece->usage);
    }
}

void usage_add_posted(Database *database, const PayerColumns *payer, Month month, int64_t usage,
                      int64_t refunded)
{
    database_run(database,
                 "INSERT INTO posted_usage (month, domain, membership, lineage, usage, refunded) "
                 "VALUES (?, ?, ?, ?, ?, ?) "
                 "ON CONFLICT DO UPDATE SET " ADD_TO("usage") ", " ADD_TO("refunded"),
                 month_format(month), payer->domain, payer->membership, payer->lineage, usage,
                 refunded);
}

/* Two time zones are at most 26 hours apart, so after a change of zone, usage that is counted
 * already may belong up to two days later. */
void usage_save_zone(Database *database, const Domain *domain)
{
    database_run(database,
                 "INSERT INTO zones (domain, zone, last_mixed_day) VALUES (?1, ?2, NULL) "
                 "ON CONFLICT DO UPDATE SET zone = ?2, last_mixed_day = date((SELECT max(day) "
                 "FROM daily_usage WHERE domain = ?1), '+2 days') WHERE zone <> ?2",
                 domain->entity.id, domain->calendar.zone.name);
}

/* clang-format off */
#define SELECT_MONTH \
    "SELECT sum(usage), domain, lineage FROM monthly_usage " \
    "WHERE month = ?1 AND domain = ?2 AND " LINEAGE_HAS("?3") " " \
    "GROUP BY lineage HAVING sum(usage) <> 0 ORDER BY lineage"
/* clang-format on */

static void read_month(Database *database, const Engine *engine, const Account *account,
                       Month month, const char *reason, ManualCharges *charges)
{
    Query query = query_begin(database, SELECT_MONTH, month_format(month),
                              account->domain->entity.id, account->node->entity.id);
    int64_t last_second = calendar_month_span(&account->domain->calendar, month).until - 1;
    while (query_next_row(&query)) {
        ManualCharge charge = {.time = amount_min(last_second, engine_now(engine)),
                               .reason = reason};
        charge.amount = query_integer(&query);
        charge.lineage = query_lineage(&query, engine);
        if (database->failed) {
            lineage_free(&charge.lineage);
        } else {
            ARRAY_PUSH(*charges, charge);
        }
    }
}

ManualCharges year_usage_read(Database *database, const Engine *engine, const ShareNode *project,
                              const char *reason)
{
    ManualCharges charges = {0};
    for (size_t i = 0; i < project->accounts.count; i++) {
        const Account *account = project->accounts.items[i];
        const Calendar *calendar = &account->domain->calendar;
        Month first = calendar_nth_month(calendar, calendar_year(calendar, engine_now(engine)), 1);
        for (Month month = first; month <= calendar_month(calendar, engine_now(engine)); month++) {
            read_month(database, engine, account, month, reason, &charges);
        }
    }
    return charges;
}

void usage_save(Database *database, const Changes *changes, int64_t now, const char *author)
{
    for (size_t i = 0; i < changes->manual_charges.count; i++) {
        manual_charge_save(database, &changes->manual_charges.items[i], now, author);
    }
    for (size_t i = 0; i < changes->refunds.count; i++) {
        refund_save(database, &changes->refunds.items[i], now, author);
    }
    ARRAY_FOREACH(const Posting, posting, changes->postings) {
        PayerColumns payer = payer_of(&posting->lineage);
        usage_add_posted(database, &payer, posting->usage.month, posting->usage.usage,
                         posting->usage.refunded);
    }
}
