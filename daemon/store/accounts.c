#include "daemon/store/accounts.h"

#include "daemon/store/requirements.h"
#include "lib/engine/commands/restore.h"
#include "lib/engine/fairshare/account.h"

/* --- The tables --- */

COLUMN_TYPE(set_rate_column, AccountSpec, field->has_rate ? &field->rate : NULL,
            field->has_rate = query_fraction(query, &field->rate));
COLUMN_TYPE(award_rate_column, AccountRecord, field->has_award_rate ? &field->award_rate : NULL,
            field->has_award_rate = query_fraction(query, &field->award_rate));

static const Column account_columns[] = {
    {"node", FIELD(AccountRecord, node)},
    {"domain", FIELD(AccountRecord, domain)},
    {"shares", FIELD(AccountRecord, spec.shares)},
    {"set_rate", FIELD_AS(AccountRecord, spec, &set_rate_column)},
    {"usage", FIELD(AccountRecord, usage)},
    {"deficit", FIELD(AccountRecord, value.deficit)},
    {"carried", FIELD(AccountRecord, value.carried)},
    {"since", FIELD(AccountRecord, value.since)},
    {"rate", FIELD(AccountRecord, value.rate)},
    {"award_rate", COMPUTED(&award_rate_column)},
    {"decayed_sum", FIELD(AccountRecord, decayed.sum)},
    {"decayed_residue", FIELD(AccountRecord, decayed.residue)},
    {"decayed_era", FIELD(AccountRecord, decayed.era)},
    {"reset_time", FIELD(AccountRecord, reset_time)},
    {0},
};

typedef struct {
    Account *account;
    int64_t number;
    RecentRun run;
} RecentRunRow;

static const Column recent_run_columns[] = {
    ACCOUNT_COLUMNS("membership", RecentRunRow, account),
    {"number", FIELD(RecentRunRow, number)},
    {"time_limit", FIELD(RecentRunRow, run.shape.time_limit)},
    RESOURCE_COLUMNS("", RecentRunRow, run.shape.size.of),
    {"duration", FIELD(RecentRunRow, run.duration)},
    {"submit_time", FIELD(RecentRunRow, run.submit_time)},
    {"partition", FIELD(RecentRunRow, run.partition)},
    {"class", FIELD(RecentRunRow, run.job_class)},
    REQUIREMENT_COLUMNS(RecentRunRow, run.requirements),
    {0},
};

static const Table accounts_table = {"accounts", {account_columns}};
static const Table recent_runs_table = {"recent_runs", {recent_run_columns}};

/* --- Writing --- */

static int64_t hour_of(int64_t time)
{
    return time - time % SECONDS_PER_HOUR;
}

/* If the stored value dates from before that hour, this copies it to past_values before the
 * account's row is replaced. */
static void keep_past_value(Database *database, const Account *account, int64_t hour)
{
    int64_t node = account->node->entity.id;
    int64_t domain = account->domain->entity.id;
    database_run(
        database,
        "INSERT OR REPLACE INTO past_values (node, domain, until, deficit, carried, since, rate) "
        "SELECT node, domain, ?3, deficit, carried, since, rate FROM accounts "
        "WHERE node = ?1 AND domain = ?2 AND since < ?3 AND deficit > 0",
        node, domain, hour);
    if (sqlite3_changes(database->handle) > 0) {
        database_run(database,
                     "DELETE FROM past_values WHERE node = ? AND domain = ? AND until < ?", node,
                     domain, hour - (PAST_VALUES_DAYS + 1) * SECONDS_PER_DAY);
    }
}

/* A new rate takes effect only as time passes, and the value may have changed again by the time it
 * is saved. The hours between must not be left with the old rate. */
static void save_rate_change(Database *database, const RateChange *change)
{
    const Account *account = change->account;
    if (change->time < hour_of(account->fairshare->value.since)) {
        keep_past_value(database, account, hour_of(change->time));
        AccountRecord record = account_record(account);
        record.value = (Value){change->deficit, .since = change->time, .rate = change->rate};
        record_write(database, &accounts_table, REPLACE_ROW, &record);
    }
}

static void save_recent_run(Database *database, Account *account, int64_t number)
{
    int64_t slot = number % RECENT_RUNS_MAX;
    RecentRunRow row = {account, number, account->recent_runs.ring[slot]};
    record_write(database, &recent_runs_table,
                 "INSERT OR REPLACE INTO recent_runs ({columns}, slot) VALUES ({parameters}, ?)",
                 &row, slot);
}

void accounts_save(Database *database, const Changes *changes)
{
    ARRAY_FOREACH(const RateChange, change, changes->rate_changes) {
        save_rate_change(database, change);
    }
    for (size_t i = 0; i < changes->accounts.count; i++) {
        const Account *account = changes->accounts.items[i];
        keep_past_value(database, account, hour_of(account->fairshare->value.since));
        AccountRecord record = account_record(account);
        record_write(database, &accounts_table, REPLACE_ROW, &record);
    }
    ARRAY_FOREACH(const Settlement, settlement, changes->settlements) {
        if (settlement->recent_number.given) {
            save_recent_run(database, settlement->run->lineage.accounts[0],
                            settlement->recent_number.value);
        }
    }
}

/* --- Reading --- */

void accounts_load(Database *database, Engine *engine)
{
    Query query = table_query(database, &accounts_table, "SELECT {loaded} FROM accounts");
    for (AccountRecord account; query_next_record(&query, &account, sizeof(account), engine);) {
        restore_account(&account);
    }
    query = table_query(database, &recent_runs_table,
                        "SELECT {loaded} FROM recent_runs ORDER BY membership, domain, number");
    for (RecentRunRow row; query_next_record(&query, &row, sizeof(row), engine);) {
        restore_recent_run(row.account, row.number, &row.run);
    }
}

void past_values_read(Database *database, int64_t node, int64_t domain, SampleTimes times,
                      int64_t *deficits)
{
    Query query = query_begin(database,
                              "SELECT until, deficit, carried, since, rate FROM past_values "
                              "WHERE node = ?1 AND domain = ?2 AND until >= ?3 UNION ALL "
                              "SELECT ?4, deficit, carried, since, rate FROM accounts "
                              "WHERE node = ?1 AND domain = ?2 ORDER BY 1",
                              node, domain, times.from, TIME_NEVER);

    /* At a time that no row covers, the value was at the maximum. */
    memset(deficits, 0, times.count * sizeof(*deficits));
    size_t next = 0;
    int64_t time = times.from;
    while (query_next_row(&query)) {
        int64_t until = query_integer(&query);
        Value value = {.deficit = query_integer(&query), .rate = {0, 1}};
        value.carried = query_integer(&query);
        value.since = query_integer(&query);
        query_fraction(&query, &value.rate);
        for (; next < times.count && time <= until; next++, time += times.step) {
            deficits[next] = value.since < time ? value_deficit(&value, time) : 0;
        }
    }
}
