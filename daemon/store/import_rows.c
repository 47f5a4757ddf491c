#include "daemon/store/import_rows.h"

#include "daemon/store/usage_rows.h"
#include "lib/import/value_rebuild.h"

static bool has_settled_run(Database *database, int64_t serial, int64_t start_time)
{
    Query query =
        query_begin(database, "SELECT 1 FROM settlements WHERE job = ? AND start_time = ?");
    query_bind(&query, serial);
    query_bind(&query, start_time);
    bool is_found = false;
    while (query_next_row(&query)) {
        is_found = true;
    }
    return is_found;
}

RunMatch past_run_match(Database *database, const Cluster *cluster, const PastRun *run)
{
    RunMatch match = {0};
    const Job *live = job_find(cluster, run->id);
    if (live != NULL) {
        match.is_live = live->submit_time == run->submit_time;
        match.is_known = (live->run != NULL && live->run->start_time == run->start_time) ||
                         has_settled_run(database, live->serial, run->start_time);
    }
    Query query = query_begin(
        database,
        "SELECT serial, submit_time, state IN ('lost', 'requeued') AND (SELECT outcome FROM runs "
        "WHERE job = serial ORDER BY runs.run DESC LIMIT 1) = 'requeued' "
        "FROM ended_jobs WHERE id = ? AND cluster = ? ORDER BY submit_time");
    query_bind_text(&query, run->id);
    query_bind(&query, cluster->entity.id);
    while (query_next_row(&query)) {
        match.is_known |= has_settled_run(database, query_integer(&query), run->start_time);
        int64_t submit_time = query_integer(&query);
        bool awaits_run = query_integer(&query);
        if (submit_time <= run->submit_time) {
            bool is_its_job = awaits_run || submit_time == run->submit_time;
            match.submit_time = (OptionalAmount){.given = is_its_job, .value = submit_time};
        }
    }
    return match;
}

void values_mark_owed(Database *database, const Domain *domain)
{
    Query query = query_begin(database, "INSERT OR IGNORE INTO owed_values (domain) VALUES (?)");
    query_bind(&query, domain->entity.id);
    query_run(&query);
}

static void read_charges(Database *database, const Engine *engine, const Domain *domain,
                         ValueRebuild *rebuild)
{
    Query query =
        query_begin(database, "SELECT entry_time, amount, domain, lineage FROM manual_charges "
                              "WHERE domain = ?1 UNION ALL "
                              "SELECT entry_time, -amount, domain, lineage FROM refunds "
                              "CROSS JOIN runs USING (job, run) WHERE domain = ?1");
    query_bind(&query, domain->entity.id);
    while (query_next_row(&query)) {
        int64_t time = query_integer(&query);
        int64_t amount = query_integer(&query);
        value_rebuild_add_charge(rebuild, query_lineage(&query, engine), time, amount);
    }
}

/* What is archived of a day counts as one run in its last second. */
static void read_runs(Database *database, const Engine *engine, const Domain *domain,
                      ValueRebuild *rebuild)
{
    Query query = query_begin(
        database,
        "SELECT start_time, end_time, width, width_millionths, time_limit, usage, domain, "
        "lineage, job, run FROM runs WHERE domain = ?1 UNION ALL "
        "SELECT time, time, usage, 0, 1, usage, domain, lineage, 0, 0 "
        "FROM archived_usage WHERE domain = ?1 "
        "ORDER BY end_time DESC, job DESC, run DESC");
    query_bind(&query, domain->entity.id);
    while (query_next_row(&query)) {
        Span span;
        span.from = query_integer(&query);
        span.until = query_integer(&query);
        Width width = query_width(&query);
        int64_t charge = width_usage(width, query_integer(&query));
        int64_t usage = query_integer(&query);
        value_rebuild_add_run(rebuild, query_lineage(&query, engine), span, charge, usage);
    }
}

bool values_rebuild_owed(Database *database, Engine *engine)
{
    bool was_owed = false;
    Query query = query_begin(database, "SELECT domain FROM owed_values");
    while (query_next_row(&query)) {
        const Domain *domain = query_entity(&query, &engine->domains);
        if (domain != NULL) {
            ValueRebuild *rebuild = value_rebuild_begin(engine, domain);
            read_charges(database, engine, domain, rebuild);
            read_runs(database, engine, domain, rebuild);
            value_rebuild_apply(rebuild);
            value_rebuild_free(rebuild);
            was_owed = true;
        }
    }
    if (was_owed) {
        database_execute(database, "DELETE FROM owed_values");
    }
    return was_owed;
}
