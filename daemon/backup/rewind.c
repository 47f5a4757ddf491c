#include "daemon/backup/rewind.h"

#include "daemon/store/imports.h"
#include "daemon/store/runs.h"
#include "daemon/store/store.h"
#include "daemon/store/usage.h"
#include "lib/engine/commands/value_rebuild.h"

static void add_decayed_usage(Database *database, const Engine *engine)
{
    Query runs =
        table_query(database, &settlements_table,
                    "SELECT job, coalesce(amount, 0), coalesce(until_time, 0), " SETTLED_RUN_COLUMNS
                    " FROM runs LEFT JOIN refunds USING (job, run)");
    while (query_next_row(&runs)) {
        int64_t serial = query_integer(&runs);
        int64_t refunded = query_integer(&runs);
        int64_t refunded_until = query_integer(&runs);
        Run *run = query_settled_run(&runs, engine, serial);
        if (!database->failed) {
            decayed_rebuild_add_run(run, refunded, refunded_until);
        }
        run_free(run);
    }
    Query others =
        query_begin(database, "SELECT time, usage, domain, lineage FROM archived_usage UNION ALL "
                              "SELECT time, amount, domain, lineage FROM manual_charges");
    while (query_next_row(&others)) {
        int64_t time = query_integer(&others);
        int64_t amount = query_integer(&others);
        Lineage lineage = query_lineage(&others, engine);
        if (!database->failed) {
            decayed_rebuild_add_charge(&lineage, time, amount);
        }
        lineage_free(&lineage);
    }
}

/* Values recover at the rates of awards, and those rates depend on what the values lack. So the
 * values are worked out twice. */
static void rebuild_values(Database *database, Engine *engine)
{
    for (size_t i = 0; i < engine_site(engine)->domains.all.count; i++) {
        const Domain *domain = (const Domain *)engine_site(engine)->domains.all.items[i];
        decayed_rebuild_begin(engine, domain);
        for (int round = 0; round < 2; round++) {
            values_mark_stale(database, domain);
            values_rebuild_stale(database, engine);
        }
    }
    add_decayed_usage(database, engine);
    engine_apply_rates(engine);
}

static bool check_is_ahead(Store *store, const Engine *engine, int64_t time, Error *error)
{
    if (store_journal_mark(store)->group_id != 0) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "it belongs to a group; stop all members, and run fairshared --leave-group");
    }
    return engine_now(engine) > time ||
           FAIL(error, ERROR_FAILED_PRECONDITION, "its time, %s, is not ahead of the clock",
                units_format_time(engine_now(engine)).text);
}

bool rewind_check_gap(Database *database, int64_t time, Error *error)
{
    int64_t longest_gap = database_integer(
        database, "SELECT max(gap) FROM (SELECT time - lag(time) OVER (ORDER BY time) AS gap "
                  "FROM (SELECT time FROM audit UNION SELECT time FROM request_keys "
                  "UNION SELECT time FROM engine))");
    int64_t step = database_integer(database, "SELECT time FROM engine") - time;
    bool has_gap = longest_gap >= step - CLOCK_AHEAD_MAX;
    return database_check(database, error) &&
           (has_gap ||
            FAIL(error, ERROR_FAILED_PRECONDITION,
                 "the clock says %s, and no step in the database's history explains that; set the "
                 "clock right, or if it is right, give that time with --manual-clock",
                 units_format_time(time).text));
}

/* Returns the engine as the rows have it now. Frees the one given. */
static Engine *load_again(Store *store, Engine *engine, Error *error)
{
    engine_free(engine);
    int64_t sequence = 0;
    return database_check(store_database(store), error) ? store_load(store, &sequence, error)
                                                        : NULL;
}

bool rewind_store(Store *store, int64_t time, Rewound *rewound, Error *error)
{
    Database *database = store_database(store);
    int64_t sequence = 0;
    Engine *engine = store_load(store, &sequence, error);
    if (engine == NULL || !check_is_ahead(store, engine, time, error)) {
        engine_free(engine);
        return false;
    }
    store_begin(store);
    rewind_rows(database, engine, time, rewound);
    engine = load_again(store, engine, error);
    if (engine == NULL) {
        return false;
    }
    rewind_sums(database, engine);
    engine = load_again(store, engine, error);
    if (engine == NULL) {
        return false;
    }
    rebuild_values(database, engine);
    store_save(store, engine, "");
    bool is_stored = store_commit(store, engine, sequence, error) == COMMIT_STORED;
    engine_free(engine);
    return is_stored;
}
