#include "daemon/backup/rewind.h"

#include <stdio.h>

#include "daemon/store/imports.h"
#include "daemon/store/runs.h"
#include "daemon/store/usage.h"
#include "daemon/verify/verification.h"
#include "lib/engine/commands/value_rebuild.h"

/* --- Step 1: move the times in the history --- */

/* In every statement of this step, ?1 is the present, ?2 how far the time goes back, and ?3 the
 * last time before the clock went wrong. */
#define BACK(column) "iif(" column " > ?1, max(min(" column " - ?2, ?1), ?3), " column ")"
#define MOVE_ALL(table, column)                                                                    \
    "UPDATE " table " SET " column " = " BACK(column) " WHERE " column " > ?1"
#define NEW_START BACK("start_time")
#define NEW_END BACK("end_time")
#define NEW_ENTRY_TIME BACK("entry_time")

#define CLOSING_YEAR "(" MONTH_NUMBER " - month_of_year + 1) / 12"
#define CLOSINGS_OF_YEAR                                                                           \
    "FROM closings WHERE domain = ledger_years.domain AND " CLOSING_YEAR " = ledger_years.year"
#define IS_UNDONE "(domain, month) IN (SELECT domain, month FROM closings WHERE closing_time > ?1)"

typedef struct {
    Database *database;
    int64_t time;
    Rewound *rewound;

    /* Only for move_to_present_year: the domain, and the present by its calendar. */
    int64_t domain;     /* ?4 */
    int64_t year;       /* ?5 */
    int64_t month;      /* ?6, its number in the year */
    int64_t year_start; /* ?7 */
    int64_t reset_time; /* ?8 */
} Rewind;

/* Binds as many parameters as the statement has. Returns its result, or 0 if it has none. */
static int64_t run_statement(const Rewind *rewind, const char *sql)
{
    int64_t step = rewind->rewound->from - rewind->time;
    const int64_t values[] = {
        rewind->time, step,          rewind->rewound->since, rewind->domain,
        rewind->year, rewind->month, rewind->year_start,     rewind->reset_time};
    Query query = query_begin(rewind->database, sql);
    int wanted = sqlite3_bind_parameter_count(query.statement);
    for (size_t i = 0; i < COUNT_OF(values) && query.bound < wanted; i++) {
        query_bind(&query, values[i]);
    }
    return query_only_integer(&query);
}

static void run_statements(const Rewind *rewind, const char *const *statements, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        run_statement(rewind, statements[i]);
    }
}

/* The ledger is append-only, so what the closings entered is reversed. */
static void undo_closings(const Rewind *rewind)
{
    rewind->rewound->closings =
        run_statement(rewind, "SELECT count(*) FROM closings WHERE closing_time > ?1");
    run_statement(
        rewind,
        "INSERT INTO ledger (project, domain, year, kind, amount, effective_time, "
        "entry_time, author, reason, reverses) SELECT project, domain, year, 'reversal', "
        "-amount, effective_time, ?1, 'fairshared', 'The clock was wrong at the closing.', id "
        "FROM ledger AS this WHERE kind IN ('reward', 'penalty', 'expiry') "
        "AND entry_time > ?1 AND NOT EXISTS (SELECT 1 FROM ledger WHERE reverses = this.id) "
        "ORDER BY id");
    static const char *const statements[] = {
        "DELETE FROM closing_projects WHERE " IS_UNDONE,
        "DELETE FROM closing_settings WHERE " IS_UNDONE,
        "DELETE FROM closings WHERE closing_time > ?1",
        "UPDATE ledger_years SET "
        "last_closed = (SELECT coalesce(max(month_of_year), 0) " CLOSINGS_OF_YEAR "), "
        "carried = coalesce((SELECT carried " CLOSINGS_OF_YEAR " ORDER BY month DESC), 0), "
        "released = (SELECT coalesce(sum(released), 0) " CLOSINGS_OF_YEAR ")",
        "DELETE FROM run_postings WHERE month > (SELECT coalesce(max(month), '') FROM closings "
        "WHERE domain = (SELECT domain FROM live_jobs JOIN partitions ON partitions.id = partition "
        "WHERE serial = job))",
    };
    run_statements(rewind, statements, COUNT_OF(statements));
}

/* Entries that were given no date, and so took effect in the future. */
#define IS_UNDATED                                                                                 \
    "domain = ?4 AND entry_time > ?1 AND effective_time = entry_time AND reverses IS NULL "
#define IS_SECOND_AWARD                                                                            \
    "kind = 'award' AND year <> ?5 AND EXISTS (SELECT 1 FROM ledger AS first "                     \
    "WHERE (project, domain, year, kind) = (ledger.project, ?4, ?5, 'award') "                     \
    "AND NOT EXISTS (SELECT 1 FROM ledger WHERE reverses = first.id))"

static void move_to_present_year(Rewind *rewind, const Domain *domain)
{
    static const char *const statements[] = {
        "INSERT OR IGNORE INTO ledger_years (domain, year, first_month, last_closed, carried, "
        "released) SELECT ?4, ?5, ?6, 0, 0, 0 FROM ledger WHERE " IS_UNDATED,
        "UPDATE ledger SET year = ?5, effective_time = max(?7, " NEW_ENTRY_TIME ") "
        "WHERE " IS_UNDATED "AND NOT (" IS_SECOND_AWARD ")",
        "DELETE FROM ledger_years WHERE domain = ?4 AND year > ?5 AND year NOT IN "
        "(SELECT year FROM ledger WHERE domain = ?4 AND reverses IS NULL)",
        "UPDATE ledger_years SET first_month = min(first_month, iif(year = ?5, ?6, 1)) "
        "WHERE domain = ?4 AND year >= ?5",
        "UPDATE accounts SET reset_time = ?8 WHERE domain = ?4 AND reset_time > ?1",
    };
    const Calendar *calendar = &domain->calendar;
    rewind->domain = domain->entity.id;
    rewind->year = calendar_year(calendar, rewind->time);
    rewind->month = calendar_month_number(calendar, calendar_month(calendar, rewind->time));
    rewind->year_start = calendar_year_span(calendar, rewind->year).from;
    rewind->reset_time = domain->settings.resets_at_year_start ? rewind->year_start : 0;
    rewind->rewound->awards += run_statement(rewind, "SELECT count(*) FROM ledger WHERE " IS_UNDATED
                                                     "AND " IS_SECOND_AWARD);
    run_statements(rewind, statements, COUNT_OF(statements));
}

static void settle_again(const Rewind *rewind, Query *row)
{
    Database *database = rewind->database;
    int64_t serial = query_integer(row);
    int64_t number = query_integer(row);
    Run *run = query_run_timing(row, serial, number, query_integer(row));
    run->end_time = query_integer(row);
    int64_t old_usage = query_integer(row);
    if (query_integer(row)) {
        /* The refund falls by as much as the bill, so that the run pays no more than before. */
        database_run(database,
                     "UPDATE refunds SET amount = amount - max(?3, 0), "
                     "until_time = min(until_time, ?4) WHERE job = ?1 AND run = ?2",
                     serial, run->number, old_usage - run_total_usage(run), run->end_time);
        rewind->rewound->runs++;
    }
    database_run(database,
                 "UPDATE settlements SET run_time = ?, usage = ? "
                 "WHERE job = ? AND run = ? AND revision = ?",
                 run_seconds(run, run->end_time), run_total_usage(run), serial, run->number,
                 run->revision);
    run_free(run);
}

/* A run that began before the clock went wrong is not billed past its time limit. The new times are
 * marked as assumed, so that a report or an import corrects them: 2 is ASSUMED_END, and 2051 adds
 * ASSUMED_START and ASSUMED_DATE. A run time of -1 marks the rows that settle_again must update. */
static void move_runs(const Rewind *rewind)
{
    static const char *const statements[] = {
        MOVE_ALL("suspensions", "suspend_time"),
        MOVE_ALL("suspensions", "resume_time"),
        "UPDATE live_jobs SET assumed = assumed | 2051 WHERE start_time > ?1",
        "UPDATE settlements SET run_time = -1, assumed = assumed | iif(start_time > ?1, 2051, 2), "
        "end_time = iif(start_time > ?1, " NEW_END ", max(start_time, min(" NEW_END
        ", end_time - run_time + time_limit))) WHERE end_time > ?1",
        "UPDATE ended_jobs SET end_is_assumed = 1, end_time = coalesce((SELECT max(end_time) "
        "FROM runs WHERE job = serial AND run = ended_jobs.run), " NEW_END ") WHERE end_time > ?1",
        MOVE_ALL("settlements", "start_time"),
        MOVE_ALL("settlements", "submit_time"),
        MOVE_ALL("settlements", "summed_from"),
        MOVE_ALL("settlements", "summed_until"),
    };
    run_statements(rewind, statements, COUNT_OF(statements));
    Query row = query_begin(
        rewind->database, "SELECT job, run, revision, start_time, width, width_millionths, "
                          "end_time, usage, revision = (SELECT "
                          "max(revision) FROM settlements WHERE job = this.job AND run = this.run) "
                          "FROM settlements AS this WHERE run_time = -1");
    while (query_next_row(&row)) {
        settle_again(rewind, &row);
    }
    run_statement(rewind, "DELETE FROM refunds WHERE amount <= 0");
}

/* Each cluster is asked to report again all that has happened since the clock went wrong. */
static void move_other_times(const Rewind *rewind)
{
    static const char *const statements[] = {
        "UPDATE engine SET time = ?1, clock_step = 0, clock_step_since = 0",
        "UPDATE clusters SET heard_time = min(heard_time, ?3), sync_open = 0, "
        "sync_heard_time = min(sync_heard_time, ?3), catch_up_time = min(catch_up_time, ?3) "
        "WHERE heard_time > ?1",
        MOVE_ALL("live_jobs", "submit_time"),
        MOVE_ALL("live_jobs", "waiting_since"),
        MOVE_ALL("live_jobs", "report_time"),
        MOVE_ALL("live_jobs", "start_time"),
        "UPDATE live_jobs SET waited = ?1 - submit_time WHERE waited > ?1 - submit_time",
        MOVE_ALL("OR IGNORE ended_jobs", "submit_time"),
        "UPDATE ended_jobs SET waited = 0 WHERE waited > ?1 - submit_time",
        MOVE_ALL("OR REPLACE job_changes", "time"),
        "UPDATE recent_runs SET duration = min(duration, time_limit) "
        "WHERE submit_time + duration > ?1",
        MOVE_ALL("recent_runs", "submit_time"),
        "UPDATE accounts SET since = ?1, deficit = 0, carried = 0 WHERE since > ?1",
        "DELETE FROM past_values WHERE until > ?1",
        "UPDATE tokens SET expiry_time = expiry_time - entry_time + " NEW_ENTRY_TIME,
        "UPDATE bookings SET end_time = end_time - start_time + " NEW_START
        ", start_time = " NEW_START " WHERE entry_time > ?1 AND start_time = entry_time",
        MOVE_ALL("tokens", "entry_time"),
        MOVE_ALL("imports", "time"),
        MOVE_ALL("imports", "undo_time"),
        MOVE_ALL("tokens", "revocation_time"),
        MOVE_ALL("bookings", "entry_time"),
        MOVE_ALL("bookings", "removal_time"),
        MOVE_ALL("ledger", "entry_time"),
        MOVE_ALL("manual_charges", "time"),
        MOVE_ALL("manual_charges", "entry_time"),
        MOVE_ALL("refunds", "entry_time"),
        MOVE_ALL("waivers", "entry_time"),
        MOVE_ALL("expedites", "time"),
        MOVE_ALL("archives", "until_time"),
        MOVE_ALL("audit", "time"),
        MOVE_ALL("request_keys", "time"),
    };
    run_statements(rewind, statements, COUNT_OF(statements));
}

/* `engine` was loaded before any change, and gives the calendars. */
static void rewind_rows(Database *database, const Engine *engine, int64_t time, Rewound *rewound)
{
    *rewound = (Rewound){.from = engine_now(engine)};
    Rewind rewind = {database, time, .rewound = rewound};
    rewound->since = run_statement(
        &rewind, "SELECT max(time) FROM (SELECT time FROM audit UNION ALL "
                 "SELECT time FROM request_keys UNION ALL SELECT report_time FROM live_jobs "
                 "UNION ALL SELECT since FROM accounts) WHERE time <= ?1");
    database_execute(database, "PRAGMA defer_foreign_keys = ON");
    undo_closings(&rewind);
    for (size_t i = 0; i < engine_site(engine)->domains.all.count; i++) {
        move_to_present_year(&rewind, (const Domain *)engine_site(engine)->domains.all.items[i]);
    }
    run_statement(&rewind,
                  "UPDATE ledger SET (year, effective_time) = (SELECT year, effective_time "
                  "FROM ledger AS other WHERE id = ledger.reverses) "
                  "WHERE reverses IS NOT NULL AND entry_time > ?1");
    move_runs(&rewind);
    move_other_times(&rewind);
}

/* --- Step 2: make the sums of usage agree with the history --- */

static PayerColumns columns_of(const Payer *payer)
{
    PayerColumns columns = {payer->domain, payer->membership, ""};
    snprintf(columns.lineage, sizeof(columns.lineage), "%s", payer->lineage);
    return columns;
}

static void correct_sum(Database *database, const SumKey *key, int64_t missing)
{
    PayerColumns payer = key->payer != NULL ? columns_of(key->payer) : (PayerColumns){0};
    if (key->kind == SUM_DAY) {
        usage_add_to_day(database, &payer, key->partition, key->period, missing);
    } else if (key->kind == SUM_POSTED) {
        usage_add_posted(database, &payer, key->period, missing, 0);
    } else if (key->kind == SUM_REFUNDED) {
        usage_add_posted(database, &payer, key->period, 0, missing);
    } else if (key->kind == SUM_ACCOUNT) {
        database_run(database,
                     "UPDATE accounts SET usage = usage + ? WHERE node = ? AND domain = ?", missing,
                     key->node, key->domain);
    }
}

static void rewind_sums(Database *database, const Engine *engine)
{
    Arena arena = {0};
    Verification *verification = verification_begin(engine, 0, &arena);
    verification->database = database;
    check_usage(verification);
    for (const Sum *sum = verification->sums; sum != NULL; sum = sum->hh.next) {
        if (sum->expected.net != sum->stored.net && total_is_exact(sum->expected)) {
            correct_sum(database, &sum->key,
                        amount_add(sum->expected.net, amount_multiply(sum->stored.net, -1)));
        }
        if (sum->key.kind == SUM_DAY && sum_lacks_resources(sum)) {
            PayerColumns payer = columns_of(sum->key.payer);
            usage_add_held_to_day(database, &payer, sum->key.partition,
                                  (DayUsage){sum->key.period, 0}, &sum->missing, 1);
        }
    }
    database_execute(database,
                     "DELETE FROM daily_usage WHERE usage = 0 AND resource_seconds = '{}';"
                     "DELETE FROM monthly_usage WHERE usage = 0 AND resource_seconds = '{}';"
                     "DELETE FROM posted_usage WHERE usage = 0 AND refunded = 0");
    verification_end(verification);
    arena_free(&arena);
}

/* --- Step 3: rebuild the values --- */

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

/* Values recover at the rates of awards, and those rates depend on how far the values are below
 * the maximum. So the values are calculated twice. */
static void rebuild_values(Database *database, Engine *engine)
{
    for (size_t i = 0; i < engine_site(engine)->domains.all.count; i++) {
        const Domain *domain = (const Domain *)engine_site(engine)->domains.all.items[i];
        decayed_rebuild_begin(engine, domain);
        for (int round = 0; round < 2; round++) {
            values_rebuild(database, engine, domain);
        }
    }
    add_decayed_usage(database, engine);
    engine_apply_rates(engine);
}

/* --- The whole rewind --- */

static bool check_is_ahead(Store *store, const Engine *engine, int64_t time, Error *error)
{
    if (store_cache(store)->mark.group_id != 0) {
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

/* Frees `engine`, and loads a new one from the changed rows. */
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
    store_save(store, engine, "", &(StoreChanges){.imports.has_rebuilt_values = true});
    bool is_stored = store_commit(store, engine, sequence, error) == COMMIT_STORED;
    engine_free(engine);
    return is_stored;
}
