#include "daemon/store/past_values.h"

#include "lib/engine/model/share_node.h"

static Query begin_for_account(Database *database, const Account *account, const char *sql)
{
    Query query = query_begin(database, sql);
    query_bind(&query, account->node->entity.id);
    query_bind(&query, account->domain->entity.id);
    return query;
}

void past_value_save(Database *database, const Account *account)
{
    int64_t hour = account->value.since - account->value.since % SECONDS_PER_HOUR;
    Query keep = begin_for_account(
        database, account,
        "INSERT OR REPLACE INTO past_values (node, domain, until, deficit, carried, since, rate) "
        "SELECT node, domain, ?3, deficit, carried, since, rate FROM accounts WHERE node = ?1 AND "
        "domain = ?2 AND since < ?3 AND deficit > 0");
    query_bind(&keep, hour);
    query_run(&keep);
    if (sqlite3_changes(database->handle) > 0) {
        Query prune = begin_for_account(
            database, account,
            "DELETE FROM past_values WHERE node = ? AND domain = ? AND until < ?");
        query_bind(&prune, hour - (PAST_VALUES_DAYS + 1) * SECONDS_PER_DAY);
        query_run(&prune);
    }
}

void past_values_read(Database *database, int64_t node, int64_t domain, SampleTimes times,
                      int64_t *deficits)
{
    Query query =
        query_begin(database, "SELECT until, deficit, carried, since, rate FROM past_values "
                              "WHERE node = ?1 AND domain = ?2 AND until >= ?3 UNION ALL "
                              "SELECT ?4, deficit, carried, since, rate FROM accounts "
                              "WHERE node = ?1 AND domain = ?2 ORDER BY 1");
    query_bind(&query, node);
    query_bind(&query, domain);
    query_bind(&query, times.from);
    query_bind(&query, TIME_NEVER);

    /* A time that no row covers is one at the maximum. */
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
