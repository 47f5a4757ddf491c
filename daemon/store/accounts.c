#include "daemon/store/accounts.h"

#include "lib/engine/model/share_node.h"

static Query begin_for_account(Database *database, const Account *account, const char *sql)
{
    Query query = query_begin(database, sql);
    query_bind(&query, account->node->entity.id);
    query_bind(&query, account->domain->entity.id);
    return query;
}

static void past_value_save(Database *database, const Account *account)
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

static void account_save(Database *database, const Account *account)
{
    Query query = query_begin(
        database, "INSERT OR REPLACE INTO accounts (node, domain, shares, set_rate, usage, "
                  "deficit, carried, since, rate, award_rate, decayed_sum, decayed_residue, "
                  "decayed_era, reset_time) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    query_bind(&query, account->node->entity.id);
    query_bind(&query, account->domain->entity.id);
    query_bind_optional(&query, account->spec.shares);
    query_bind_fraction(&query, account->spec.has_rate ? &account->spec.rate : NULL);
    query_bind(&query, account->usage);
    query_bind(&query, account->value.deficit);
    query_bind(&query, account->value.carried);
    /* A full value's rate changes without a write, so its time depends on when it was loaded. */
    query_bind(&query, account->value.deficit > 0 ? account->value.since : 0);
    query_bind_fraction(&query, &account->value.rate);
    query_bind_fraction(&query, account->funding.has_rate ? &account->funding.rate : NULL);
    query_bind_real(&query, account->decayed.sum);
    query_bind_real(&query, account->decayed.residue);
    query_bind(&query, account->decayed.era);
    query_bind(&query, account->reset_time);
    query_run(&query);
}

static void recent_run_save(Database *database, const Account *account, int64_t number)
{
    const RecentRun *run = &account->recent_runs.ring[number % RECENT_RUNS_MAX];
    Query query = query_begin(
        database, "INSERT OR REPLACE INTO recent_runs (membership, domain, slot, number, "
                  "time_limit, cores, gpus, memory_mib, nodes, duration, submit_time, partition, "
                  "class) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    query_bind(&query, account->node->entity.id);
    query_bind(&query, account->domain->entity.id);
    query_bind(&query, number % RECENT_RUNS_MAX);
    query_bind(&query, number);
    query_bind(&query, run->shape.time_limit);
    query_bind_resources(&query, &run->shape.size);
    query_bind(&query, run->duration);
    query_bind(&query, run->submit_time);
    query_bind(&query, run->partition->entity.id);
    query_bind(&query, run->job_class->entity.id);
    query_run(&query);
}

static void load_accounts(Database *database, Engine *engine)
{
    Query query = query_begin(
        database,
        "SELECT node, domain, shares, set_rate, usage, deficit, carried, since, rate, award_rate, "
        "decayed_sum, decayed_residue, decayed_era, reset_time FROM accounts");
    while (query_next_row(&query)) {
        const ShareNode *node = query_entity(&query, &engine->share_nodes);
        const Domain *domain = query_entity(&query, &engine->domains);
        if (node == NULL || domain == NULL) {
            continue;
        }
        Account *account = share_node_account(node, domain);
        account->spec.shares = query_optional(&query);
        account->spec.has_rate = query_fraction(&query, &account->spec.rate);
        account->usage = query_integer(&query);
        account->value.deficit = query_integer(&query);
        account->value.carried = query_integer(&query);
        account->value.since = query_integer(&query);
        query_fraction(&query, &account->value.rate);
        account->funding.has_rate = query_fraction(&query, &account->funding.rate);
        account->rate = account->value.rate;
        account->decayed.sum = query_real(&query);
        account->decayed.residue = query_real(&query);
        account->decayed.era = query_integer(&query);
        account->reset_time = query_integer(&query);
    }
}

static void load_recent_runs(Database *database, Engine *engine)
{
    Query query = query_begin(database, "SELECT membership, domain, number, time_limit, cores, "
                                        "gpus, memory_mib, nodes, duration, submit_time, "
                                        "partition, class FROM recent_runs ORDER BY 1, 2, 3");
    while (query_next_row(&query)) {
        const ShareNode *node = query_entity(&query, &engine->share_nodes);
        const Domain *domain = query_entity(&query, &engine->domains);
        int64_t number = query_integer(&query);
        RecentRun run;
        run.shape.time_limit = query_integer(&query);
        run.shape.size = query_resources(&query);
        run.duration = query_integer(&query);
        run.submit_time = query_integer(&query);
        run.partition = query_entity(&query, &engine->partitions);
        run.job_class = query_entity(&query, &engine->classes);
        if (node != NULL && domain != NULL) {
            RecentRuns *runs = &share_node_account(node, domain)->recent_runs;
            runs->count = number;
            recent_runs_add(runs, run);
        }
    }
}

void accounts_load(Database *database, Engine *engine)
{
    load_accounts(database, engine);
    load_recent_runs(database, engine);
}

void accounts_save(Database *database, const Changes *changes)
{
    for (size_t i = 0; i < changes->accounts.count; i++) {
        past_value_save(database, changes->accounts.items[i]);
        account_save(database, changes->accounts.items[i]);
    }
    for (size_t i = 0; i < changes->settlements.count; i++) {
        const Settlement *settlement = &changes->settlements.items[i];
        if (settlement->recent_number.given) {
            recent_run_save(database, settlement->run->lineage.accounts[0],
                            settlement->recent_number.value);
        }
    }
}
