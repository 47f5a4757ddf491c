#include "daemon/backup/rewind.h"

#include <jansson.h>

#include "daemon/verify/recount.h"

/* The caller frees it. */
static char *lineage_text(const Payer *payer)
{
    json_t *nodes = json_array();
    for (size_t i = 0; i < payer->node_count; i++) {
        json_array_append_new(nodes, json_integer(payer->nodes[i]));
    }
    char *text = json_dumps(nodes, JSON_COMPACT);
    json_decref(nodes);
    return text;
}

/* The last parameter is `other`: a partition, or an amount refunded. */
static void add_to_row(Database *database, const char *sql, ShortText period, const Payer *payer,
                       int64_t usage, int64_t other)
{
    char *lineage = lineage_text(payer);
    Query query = query_begin(database, sql);
    query_bind_text(&query, period.text);
    query_bind(&query, payer->domain);
    query_bind(&query, payer->membership);
    query_bind_text(&query, lineage);
    query_bind(&query, usage);
    query_bind(&query, other);
    query_run(&query);
    free(lineage);
}

#define ADD_USAGE(table, period, other)                                                            \
    "INSERT INTO " table " (" period ", domain, membership, lineage, usage, " other ") "           \
    "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET usage = usage + excluded.usage"

static void correct(Database *database, const SumKey *key, int64_t missing)
{
    if (key->kind == SUM_DAY) {
        add_to_row(database, ADD_USAGE("daily_usage", "day", "partition"), day_format(key->period),
                   key->payer, missing, key->partition);
        add_to_row(database, ADD_USAGE("monthly_usage", "month", "partition"),
                   month_format(month_of_day(key->period)), key->payer, missing, key->partition);
    } else if (key->kind == SUM_POSTED || key->kind == SUM_REFUNDED) {
        bool is_refund = key->kind == SUM_REFUNDED;
        add_to_row(database,
                   ADD_USAGE("posted_usage", "month",
                             "refunded") ", refunded = refunded + excluded.refunded",
                   month_format(key->period), key->payer, is_refund ? 0 : missing,
                   is_refund ? missing : 0);
    } else if (key->kind == SUM_ACCOUNT) {
        Query query = query_begin(
            database, "UPDATE accounts SET usage = usage + ? WHERE node = ? AND domain = ?");
        query_bind(&query, missing);
        query_bind(&query, key->node);
        query_bind(&query, key->domain);
        query_run(&query);
    }
}

void rewind_sums(Database *database, const Engine *engine)
{
    Arena arena = {0};
    Verification verification = {
        .database = database,
        .figures = figures_copy(engine, 0, &arena),
        .arena = &arena,
        .response = ARENA_MESSAGE(&arena, verify_database_response),
    };
    check_usage(&verification);
    for (const Sum *sum = verification.sums.all; sum != NULL; sum = sum->hh.next) {
        if (sum->expected.net != sum->stored.net && total_is_exact(sum->expected)) {
            correct(database, &sum->key,
                    amount_add(sum->expected.net, amount_multiply(sum->stored.net, -1)));
        }
    }
    database_execute(database, "DELETE FROM daily_usage WHERE usage = 0;"
                               "DELETE FROM monthly_usage WHERE usage = 0;"
                               "DELETE FROM posted_usage WHERE usage = 0 AND refunded = 0");
    sums_free(&verification.sums);
    arena_free(&arena);
}
