#include "daemon/store/imports.h"

#include "daemon/store/runs.h"
#include "daemon/store/usage.h"
#include "lib/engine/commands/value_rebuild.h"

enum {
    LISTED_IMPORTS_MAX = 1000
};

ImportState import_find(Database *database, int64_t id)
{
    ImportState state = IMPORT_UNKNOWN;
    Query query =
        query_begin(database, "SELECT undo_time, has_archived_jobs FROM imports WHERE id = ?", id);
    while (query_next_row(&query)) {
        if (query_optional(&query).given) {
            state = IMPORT_UNDONE;
        } else {
            state = query_integer(&query) ? IMPORT_ARCHIVED : IMPORT_ACTIVE;
        }
    }
    return state;
}

int64_t import_next_id(Database *database)
{
    return database_integer(database, "SELECT max(id) FROM imports") + 1;
}

static void save_batch(Database *database, const Fairshare__V1__Import *batch)
{
    database_run(
        database,
        "INSERT INTO imports (id, time, author, source, runs, corrected_runs, "
        "usage, has_archived_jobs) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, 0) "
        "ON CONFLICT DO UPDATE SET runs = runs + ?5, corrected_runs = corrected_runs + ?6, "
        "usage = CAST(usage + ?7 AS INTEGER)",
        batch->id, batch->time, batch->author, batch->source, batch->runs, batch->corrected_runs,
        batch->usage);
}

static void save_undo(Database *database, const UndoneJobs *jobs, int64_t now)
{
    database_run(database, "UPDATE imports SET undo_time = ? WHERE id = ? AND undo_time IS NULL",
                 now, jobs->import_id);
    for (size_t i = 0; i < jobs->count; i++) {
        database_run(database,
                     "DELETE FROM suspensions WHERE job = ?2 AND (run, revision) IN "
                     "(SELECT run, revision FROM settlements WHERE job = ?2 AND import = ?1)",
                     jobs->import_id, jobs->serials[i]);
        database_run(database, "DELETE FROM settlements WHERE job = ?2 AND import = ?1",
                     jobs->import_id, jobs->serials[i]);
    }
}

static void mark_values_stale(Database *database, const Changes *changes)
{
    const Domain *marked = NULL;
    ARRAY_FOREACH(const Settlement, settlement, changes->settlements) {
        const Run *runs[] = {settlement->replaced, settlement->run};
        for (size_t i = 0; i < COUNT_OF(runs); i++) {
            if (runs[i] != NULL && runs[i]->lineage.accounts[0]->domain != marked) {
                marked = runs[i]->lineage.accounts[0]->domain;
                database_run(database, "INSERT OR IGNORE INTO owed_values (domain) VALUES (?)",
                             marked->entity.id);
            }
        }
    }
}

void imports_save(Database *database, const ImportChanges *imports, const Changes *changes,
                  int64_t now)
{
    if (imports->batch != NULL) {
        save_batch(database, imports->batch);
    }
    if (imports->undone != NULL) {
        save_undo(database, imports->undone, now);
    }
    if (imports->leaves_values_stale) {
        mark_values_stale(database, changes);
    }
    if (imports->has_rebuilt_values) {
        database_run(database, "DELETE FROM owed_values");
    }
}

void imports_read(Database *database, Arena *arena, Fairshare__V1__ListImportsResponse *response)
{
    Query query =
        query_begin(database,
                    "SELECT *, undo_time IS NOT NULL AND NOT EXISTS (SELECT 1 FROM settlements "
                    "WHERE import = id) AS is_undone FROM imports ORDER BY id DESC LIMIT ?",
                    LISTED_IMPORTS_MAX);
    response->imports =
        query_messages(&query, &fairshare__v1__import__descriptor, arena, &response->n_imports);
}

void import_read_jobs(Database *database, UndoneJobs *jobs)
{
    Query query = query_begin(
        database, "SELECT DISTINCT job FROM settlements WHERE import = ? ORDER BY job LIMIT ?",
        jobs->import_id, UNDONE_JOBS_MAX);
    while (query_next_row(&query)) {
        jobs->serials[jobs->count++] = query_integer(&query);
    }
}

Run *import_read_earlier_revision(Database *database, const Engine *engine, const Run *run)
{
    if (run->revision == 0) {
        return NULL;
    }
    Query query =
        table_query(database, &settlements_table,
                    "SELECT " SETTLED_RUN_COLUMNS " FROM settlements AS runs "
                    "WHERE job = ? AND run = ? AND import IS NOT ? ORDER BY revision DESC LIMIT 1",
                    run->job->serial, run->number, run->import_id);
    Run *earlier = NULL;
    while (query_next_row(&query)) {
        earlier = query_settled_run(&query, engine, run->job->serial);
    }
    if (database->failed) {
        run_free(earlier);
        return NULL;
    }
    return earlier;
}

bool import_wrote_revision(Database *database, int64_t id, const Run *run)
{
    return database_integer(database,
                            "SELECT 1 FROM settlements WHERE job = ? AND run = ? AND import = ?",
                            run->job->serial, run->number, id);
}

/* A charge counts from when it was entered, but usage that a merge moved counts from its use. */
static void read_charges(Database *database, const Engine *engine, const Domain *domain,
                         ValueRebuild *rebuild)
{
    Query query = query_begin(database,
                              "SELECT iif(is_move, time, entry_time), amount, domain, lineage "
                              "FROM manual_charges WHERE domain = ?1 UNION ALL "
                              "SELECT entry_time, -amount, domain, lineage "
                              "FROM refunds CROSS JOIN runs USING (job, run) WHERE domain = ?1",
                              domain->entity.id);
    while (query_next_row(&query)) {
        int64_t time = query_integer(&query);
        int64_t amount = query_integer(&query);
        value_rebuild_add_charge(rebuild, query_lineage(&query, engine), time, amount);
    }
}

/* A day's archived usage counts as one run in the last second of that day. */
static void read_runs(Database *database, const Engine *engine, const Domain *domain,
                      ValueRebuild *rebuild)
{
    Query query = query_begin(
        database,
        "SELECT start_time, end_time, width, width_millionths, time_limit, "
        "usage, domain, lineage, job, run FROM runs WHERE domain = ?1 "
        "UNION ALL SELECT time, time, usage, 0, 1, usage, domain, lineage, 0, 0 "
        "FROM archived_usage WHERE domain = ?1 ORDER BY end_time DESC, job DESC, run DESC",
        domain->entity.id);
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

void values_rebuild(Database *database, Engine *engine, const Domain *domain)
{
    ValueRebuild *rebuild = value_rebuild_begin(engine, domain);
    read_charges(database, engine, domain, rebuild);
    read_runs(database, engine, domain, rebuild);
    value_rebuild_apply(rebuild);
    value_rebuild_free(rebuild);
}

bool values_rebuild_stale(Database *database, Engine *engine)
{
    bool was_stale = false;
    Query query = query_begin(database, "SELECT domain FROM owed_values");
    while (query_next_row(&query)) {
        const Domain *domain = query_entity(&query, &engine_site(engine)->domains);
        if (domain != NULL) {
            values_rebuild(database, engine, domain);
            was_stale = true;
        }
    }
    return was_stale;
}
