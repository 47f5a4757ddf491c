#include "daemon/store/runs.h"
#include "daemon/store/jobs.h"
#include "daemon/store/usage.h"

void run_save_suspensions(Database *database, Run *run)
{
    for (; run->saved_suspensions < run->suspensions.count; run->saved_suspensions++) {
        Span span = run->suspensions.items[run->saved_suspensions];
        Query query =
            query_begin(database, "INSERT OR REPLACE INTO suspensions "
                                  "(job, run, revision, number, suspend_time, resume_time) "
                                  "VALUES (?, ?, ?, ?, ?, ?)");
        query_bind(&query, run->job->serial);
        query_bind(&query, run->number);
        query_bind(&query, run->revision);
        query_bind(&query, (int64_t)run->saved_suspensions + 1);
        query_bind(&query, span.from);
        query_bind_optional(&query, (OptionalAmount){span.until != TIME_NEVER, span.until});
        query_run(&query);
    }
}

static void load_suspensions(Database *database, int64_t serial, Run *run)
{
    Query query =
        query_begin(database, "SELECT suspend_time, resume_time FROM suspensions "
                              "WHERE job = ? AND run = ? AND revision = ? ORDER BY number");
    query_bind(&query, serial);
    query_bind(&query, run->number);
    query_bind(&query, run->revision);
    while (query_next_row(&query)) {
        Span span;
        span.from = query_integer(&query);
        span.until = amount_or(query_optional(&query), TIME_NEVER);
        ARRAY_PUSH(run->suspensions, span);
    }
    run->saved_suspensions = run->suspensions.count;
}

void run_save_postings(Database *database, const Run *run)
{
    for (size_t i = 0; i < run->posted.count; i++) {
        Query query = query_begin(
            database, "INSERT OR REPLACE INTO run_postings (job, month, usage) VALUES (?, ?, ?)");
        query_bind(&query, run->job->serial);
        query_bind_short_text(&query, month_format(run->posted.items[i].month));
        query_bind(&query, run->posted.items[i].usage);
        query_run(&query);
    }
}

/* Begins with the parameters job, run, revision and RUN_DESCRIPTION_COLUMNS. */
static Query begin_run(Database *database, const Run *run, const char *sql)
{
    bool is_summed = run->summed.from < run->summed.until;
    Query query = query_begin(database, sql);
    query_bind(&query, run->job->serial);
    query_bind(&query, run->number);
    query_bind(&query, run->revision);
    query_bind(&query, run->job_class->entity.id);
    query_bind_resources(&query, &run->shape.size);
    query_bind(&query, run->shape.time_limit);
    query_bind(&query, run->assumed);
    query_bind_optional(&query, run->stated.rate);
    query_bind_optional(&query, run->stated.factor);
    query_bind_optional(&query, (OptionalAmount){run->import_id != 0, run->import_id});
    query_bind_optional(&query, run->submit_time);
    query_bind_optional(&query, run->utc_offset);
    query_bind_optional(&query, (OptionalAmount){is_summed, run->summed.from});
    query_bind_optional(&query, (OptionalAmount){is_summed, run->summed.until});
    return query;
}

#define DESCRIPTION_PARAMETERS "?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17"

static void insert_run(Database *database, Run *run, const PayerColumns *payer)
{
    Query query = begin_run(
        database, run,
        "INSERT INTO settlements (job, run, revision, " RUN_DESCRIPTION_COLUMNS ", "
        "outcome, start_time, end_time, run_time, width, width_millionths, usage, "
        "domain, membership, lineage, partition) "
        "VALUES (?1, ?2, ?3, " DESCRIPTION_PARAMETERS ", ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    query_bind_text(&query, outcome_name(run->outcome));
    query_bind(&query, run->start_time);
    query_bind(&query, run->end_time);
    query_bind(&query, run_seconds(run, run->end_time));
    query_bind_width(&query, run->width);
    query_bind(&query, run_total_usage(run));
    query_bind_payer(&query, payer);
    query_bind(&query, run->partition->entity.id);
    query_run(&query);
    run_save_suspensions(database, run);
}

void settlement_save(Database *database, const Settlement *settlement)
{
    PayerColumns payer;
    if (settlement->replaced != NULL) {
        payer_fill(&payer, &settlement->replaced->lineage);
        run_add_to_days(database, &payer, settlement->replaced, -1);
    }
    Run *run = settlement->run;
    if (run == NULL) {
        return;
    }
    payer_fill(&payer, &run->lineage);
    run_add_to_days(database, &payer, run, 1);
    if (!settlement->is_undo) {
        insert_run(database, run, &payer);
    }
    if (settlement->had_postings) {
        Query query = query_begin(database, "DELETE FROM run_postings WHERE job = ?");
        query_bind(&query, run->job->serial);
        query_run(&query);
    }
}

void run_save_description(Database *database, const Run *run)
{
    Query query =
        begin_run(database, run,
                  "UPDATE settlements SET (" RUN_DESCRIPTION_COLUMNS ") = "
                  "(" DESCRIPTION_PARAMETERS ") WHERE job = ?1 AND run = ?2 AND revision = ?3");
    query_run(&query);
}

void run_move_save(Database *database, const RunMove *move)
{
    static const char *const statements[] = {
        "UPDATE settlements SET job = ?3, run = ?4 WHERE job = ?1 AND run = ?2",
        "UPDATE suspensions SET job = ?3, run = ?4 WHERE job = ?1 AND run = ?2",
        "UPDATE refunds SET job = ?3, run = ?4 WHERE job = ?1 AND run = ?2",
    };
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        Query query = query_begin(database, statements[i]);
        query_bind(&query, move->from_serial);
        query_bind(&query, move->from_number);
        query_bind(&query, move->to_serial);
        query_bind(&query, move->to_number);
        query_run(&query);
    }
}

Outcome query_outcome(Query *query)
{
    const char *name = query_text(query);
    for (Outcome outcome = OUTCOME_FINISHED; outcome <= OUTCOME_MERGED; outcome++) {
        if (strcmp(name, outcome_name(outcome)) == 0) {
            return outcome;
        }
    }
    database_fail_damaged(query->database, "a run has an unknown outcome");
    return OUTCOME_LOST;
}

Run *query_run_timing(Query *query, int64_t serial, int64_t number, int64_t revision)
{
    Run *run = memory_new(1, sizeof(*run));
    run->number = number;
    run->revision = revision;
    run->start_time = query_integer(query);
    run->width = query_width(query);
    load_suspensions(query->database, serial, run);
    return run;
}

Run *query_open_run(Query *query, int64_t serial, int64_t number)
{
    Run *run = query_run_timing(query, serial, number, 0);
    Query postings =
        query_begin(query->database, "SELECT month, usage FROM run_postings WHERE job = ?");
    query_bind(&postings, serial);
    while (query_next_row(&postings)) {
        MonthUsage *posted = month_usages_at(&run->posted, query_month(&postings));
        posted->usage = query_integer(&postings);
    }
    return run;
}

Run *query_settled_run(Query *query, const Engine *engine, int64_t serial)
{
    int64_t number = query_integer(query);
    Run *run = query_run_timing(query, serial, number, query_integer(query));
    run->outcome = query_outcome(query);
    run->end_time = query_integer(query);
    run->lineage = query_lineage(query, engine);
    run->partition = query_entity(query, &engine->partitions);
    run->job_class = query_entity(query, &engine->classes);
    run->shape.size = query_resources(query);
    run->shape.time_limit = query_integer(query);
    run->assumed = (unsigned)query_integer(query);
    run->stated.rate = query_optional(query);
    run->stated.factor = query_optional(query);
    run->import_id = query_integer(query);
    run->submit_time = query_optional(query);
    run->utc_offset = query_optional(query);
    run->summed.from = query_integer(query);
    run->summed.until = query_integer(query);
    run->refund = query_integer(query);
    run->is_refunded = run->refund != 0;
    if (run->is_refunded) {
        Query refund = query_begin(query->database,
                                   "SELECT until_time FROM refunds WHERE job = ? AND run = ?");
        query_bind(&refund, serial);
        query_bind(&refund, number);
        run->refund_until = query_only_integer(&refund);
    }
    return run;
}

/* The join makes SQLite test the times in the index, before it reads a row. */
#define SELECT_RUNS(condition)                                                                     \
    "SELECT job, coalesce((SELECT id FROM ended_jobs WHERE serial = job), "                        \
    "  (SELECT id FROM live_jobs WHERE serial = job)), " SETTLED_RUN_COLUMNS " "                   \
    "FROM (SELECT job, run, revision, start_time, end_time FROM settlements) "                     \
    "CROSS JOIN runs USING (job, run, revision, start_time, end_time) "                            \
    "WHERE " condition " AND ?2 IN (0, run) AND ?6 IN (0, partition) "                             \
    "AND (?5 = 0 OR ?5 = coalesce((SELECT cluster FROM ended_jobs WHERE serial = job), "           \
    "  (SELECT cluster FROM live_jobs WHERE serial = job))) "                                      \
    "ORDER BY end_time DESC, job DESC, run DESC LIMIT ?7"

SettledRuns settled_runs_find(Database *database, const Engine *engine, const RunFilter *filter,
                              size_t limit)
{
    Query query = query_begin(database, filter->serial != 0
                                            ? SELECT_RUNS("job = ?1")
                                            : SELECT_RUNS("end_time > ?3 AND start_time < ?4"));
    query_bind(&query, filter->serial);
    query_bind(&query, filter->run_number);
    query_bind(&query, filter->window.from);
    query_bind(&query, filter->window.until);
    query_bind(&query, filter->cluster);
    query_bind(&query, filter->partition);
    query_bind(&query, (int64_t)limit);
    SettledRuns runs = {0};
    while (query_next_row(&query)) {
        SettledRun found = {.job_serial = query_integer(&query)};
        found.job_id = memory_copy_text(query_text(&query));
        found.run = query_settled_run(&query, engine, found.job_serial);
        ARRAY_PUSH(runs, found);
    }
    if (database->failed) {
        settled_runs_free(&runs);
    }
    return runs;
}

void settled_runs_free(SettledRuns *runs)
{
    for (size_t i = 0; i < runs->count; i++) {
        run_free(runs->items[i].run);
        free(runs->items[i].job_id);
    }
    ARRAY_FREE(*runs);
}
