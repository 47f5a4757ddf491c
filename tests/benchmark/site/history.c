#include "tests/benchmark/site/history.h"

#include "tests/benchmark/baselines/database.h"

/* Round k lies 37k days on, modulo the year, so that even a few rounds reach every month. Its jobs'
 * ids count on from the round before. The sums that the daemon keeps grow to match. */
static const char growth_sql[] =
    "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000; BEGIN;"
    "CREATE TEMP TABLE rounds AS WITH RECURSIVE numbers (k) AS ("
    "    SELECT first FROM wanted UNION ALL SELECT k + 1 FROM numbers, wanted WHERE k + 1 < total)"
    "  SELECT k, k * 37 % days * 86400 AS shift, last_serial + (k - first) * users AS base"
    "  FROM numbers, wanted, engine;"
    "CREATE TEMP TABLE first_jobs AS SELECT ended_jobs.* FROM ended_jobs"
    "  WHERE serial <= (SELECT users FROM wanted);"
    "CREATE TEMP TABLE first_runs AS SELECT settlements.* FROM settlements"
    "  WHERE job <= (SELECT users FROM wanted);"
    "INSERT INTO ended_jobs (serial, cluster, id, submit_time, state, membership, partition,"
    "  class, cores, gpus, memory_mib, nodes, time_limit, has_own_limit, priority, held,"
    "  not_before, value, duration, work_done, expedited, run, waited, end_time)"
    "  SELECT base + serial, cluster, k * (SELECT users FROM wanted) + id,"
    "  submit_time + shift, state, membership, partition, class, cores, gpus, memory_mib, nodes,"
    "  time_limit, has_own_limit, priority, held, not_before, value, duration, work_done,"
    "  expedited, run, waited, end_time + shift FROM rounds CROSS JOIN first_jobs;"
    "INSERT INTO settlements (job, run, revision, outcome, start_time, end_time, run_time, width,"
    "  usage, domain, membership, lineage, partition, class, cores, gpus, memory_mib, nodes,"
    "  time_limit)"
    "  SELECT base + job, run, revision, outcome, start_time + shift,"
    "  end_time + shift, run_time, width, usage, domain, membership, lineage, partition, class,"
    "  cores, gpus, memory_mib, nodes, time_limit FROM rounds CROSS JOIN first_runs;"
    "CREATE TEMP TABLE days AS SELECT date(start + shift, 'unixepoch') AS day, count(*) AS copies"
    "  FROM rounds, wanted GROUP BY 1;"
    "CREATE TEMP TABLE months AS SELECT substr(day, 1, 7) AS month, sum(copies) AS copies"
    "  FROM days GROUP BY 1;"
    "INSERT INTO daily_usage (day, partition, domain, membership, lineage, usage)"
    "  SELECT day, partition, domain, membership, lineage, copies * usage"
    "  FROM days CROSS JOIN first_runs WHERE true"
    "  ON CONFLICT DO UPDATE SET usage = usage + excluded.usage;"
    "INSERT INTO monthly_usage (month, partition, domain, membership, lineage, usage)"
    "  SELECT month, partition, domain, membership, lineage, copies * usage"
    "  FROM months CROSS JOIN first_runs WHERE true"
    "  ON CONFLICT DO UPDATE SET usage = usage + excluded.usage;"
    "INSERT INTO posted_usage (month, domain, membership, lineage, usage, refunded)"
    "  SELECT month, domain, membership, lineage, copies * usage, 0"
    "  FROM months CROSS JOIN first_runs WHERE true"
    "  ON CONFLICT DO UPDATE SET usage = usage + excluded.usage;"
    "UPDATE accounts SET usage = usage + added * (SELECT count(*) FROM rounds)"
    "  FROM (SELECT value AS charged, sum(usage) AS added FROM first_runs, json_each(lineage)"
    "        GROUP BY 1) WHERE node = charged;"
    "UPDATE engine SET last_serial = (SELECT max(base) + users FROM rounds, wanted);"
    "COMMIT; PRAGMA journal_mode = WAL;"
    /* Or the kernel would write it all out during the next measurement. */
    "PRAGMA synchronous = FULL; UPDATE engine SET time = time + 1; UPDATE engine SET time = time - "
    "1;"
    "PRAGMA wal_checkpoint(TRUNCATE)";

static void add_past_job(BenchmarkSite *site, size_t user)
{
    TraceJob job = {
        .user = workload_job(site->workload, user)->user,
        .cores = PAST_JOB_CORES,
        .time_limit = PAST_JOB_SECONDS,
    };
    ShortText id = units_format("%zu", user);
    site_add_submit(site, id.text, &job)->time = YEAR_START;
    site_add_event(site, id.text, FAIRSHARE__V1__JOB_EVENT__KIND_START)->time = YEAR_START;
    site_add_event(site, id.text, FAIRSHARE__V1__JOB_EVENT__KIND_FINISH);
}

bool history_begin(BenchmarkSite *site)
{
    bool is_going = site_set_clock(site, YEAR_START + PAST_JOB_SECONDS);
    for (size_t user = 0; is_going && user < site->workload->user_count; user++) {
        add_past_job(site, user);
        is_going = site->events.count < BATCH_EVENTS || site_send_events(site);
    }
    site->past_rounds = 1;
    return is_going && site_send_events(site) &&
           site_set_clock(site, YEAR_START + PAST_DAYS * SECONDS_PER_DAY);
}

bool history_grow(BenchmarkSite *site, size_t job_count)
{
    size_t user_count = site->workload->user_count;
    size_t rounds = job_count / user_count;
    if (rounds <= site->past_rounds) {
        return true;
    }
    server_kill(&site->server);
    char *wanted = sqlite3_mprintf(
        "CREATE TEMP TABLE wanted AS "
        "SELECT %lld AS first, %lld AS total, %lld AS users, %lld AS start, %d AS days",
        (long long)site->past_rounds, (long long)rounds, (long long)user_count,
        (long long)YEAR_START, PAST_DAYS);
    sqlite3 *database = NULL;
    bool is_grown = database_open(server_database(&site->server).text, &database, site->error) &&
                    database_run(database, wanted, site->error) &&
                    database_run(database, growth_sql, site->error);
    sqlite3_close(database);
    sqlite3_free(wanted);
    site->past_rounds = rounds;
    return is_grown && server_start(&site->server, site->now);
}
