#include "daemon/store/runs.h"

#include "daemon/store/resource_columns.h"
#include "daemon/store/usage.h"

/* --- The columns that need conversions of their own --- */

DEFINE_ENUM_READER(query_outcome, Outcome, outcome_name, OUTCOME_FINISHED, OUTCOME_MERGED,
                   "a run has an unknown outcome");

COLUMN_TYPE(outcome_column, Outcome, outcome_name(*field), *field = query_outcome(query));
COLUMN_TYPE(is_counted_column, Run, !field->is_uncounted,
            field->is_uncounted = !query_integer(query));
WRITTEN_COLUMN_TYPE(run_time_column, Run, run_seconds(field, field->end_time));
WRITTEN_COLUMN_TYPE(usage_column, Run, run_total_usage(field));
WRITTEN_COLUMN_TYPE(membership_column, Lineage, field->accounts[0]->node->entity.id);
COLUMN_TYPE(lineage_domain_column, Lineage, field->accounts[0]->domain->entity.id, READ_WITH_NEXT);

/* A lineage is bound as text, which query_bind cannot make of it. */
DEFINE_READ(lineage, Lineage, *field = query_lineage(query, engine))
static const ColumnType lineage_column = {query_bind_lineage, read_lineage};

static bool has_placement(const void *run)
{
    return ((const Run *)run)->placement != NULL;
}

static void bind_node_list(Query *query, const void *run)
{
    TextBuffer text = {0};
    placement_format_nodes(((const Run *)run)->placement, &text);
    query_bind_buffer(query, &text);
}

/* In a pool, the placement has only the named resources. */
static void bind_held_resources(Query *query, const void *record)
{
    const Run *run = record;
    ResourceSet held = placement_total(run->placement);
    if (run->placement->nodes.count == 0) {
        held.size = run_is_open(run) ? run->job->shape.size : run->shape.size;
    }
    TextBuffer text = {0};
    resource_set_format_stored(&held, &text);
    resource_list_free(&held.named);
    query_bind_buffer(query, &text);
}

/* A placement that takes nothing is empty text, and not NULL. */
static void bind_placement(Query *query, const void *run)
{
    TextBuffer text = {0};
    placement_format(((const Run *)run)->placement, &text);
    query_bind_copied_text(query, text.items);
    ARRAY_FREE(text);
}

Placement *query_placement(Query *query, const Cluster *cluster)
{
    bool is_null = sqlite3_column_type(query->statement, query->column) == SQLITE_NULL;
    const char *text = query_text(query);
    if (is_null || cluster == NULL) {
        return NULL;
    }
    Error error;
    Placement *placement = placement_parse(&cluster->nodes, text, &error);
    if (placement == NULL) {
        error_add_context(&error, "a run's placement");
        database_fail_damaged(query->database, error.message);
    }
    return placement;
}

/* A placement is read by query_placement, which needs the job's cluster. */
static const ColumnType node_list_column = {bind_node_list, NULL};
static const ColumnType held_resources_column = {bind_held_resources, NULL};
static const ColumnType placement_column = {bind_placement, NULL};

static bool has_summed_suspensions(const void *record)
{
    const Run *run = record;
    return run->summed.from < run->summed.until;
}

/* --- The tables --- */

/* These columns never change. A correction of one of them is a new revision. */
static const Column bill_columns[] = {
    {"run", FIELD(Run, number)},
    {"revision", FIELD(Run, revision)},
    {"outcome", FIELD_AS(Run, outcome, &outcome_column)},
    {"start_time", FIELD(Run, start_time)},
    {"end_time", FIELD(Run, end_time)},
    {"run_time", COMPUTED(&run_time_column)},
    {"width", FIELD_AS(Run, width, &whole_width_column)},
    {"width_millionths", FIELD_AS(Run, width, &width_millionths_column)},
    {"usage", COMPUTED(&usage_column)},
    {"partition", FIELD(Run, partition)},
    {"membership", FIELD_AS(Run, lineage, &membership_column)},
    {"domain", FIELD_AS(Run, lineage, &lineage_domain_column)},
    {"lineage", FIELD_AS(Run, lineage, &lineage_column)},
    {0},
};

const Column placement_columns[] = {
    {"node_list", COMPUTED(&node_list_column), .only_if = has_placement, .is_sparse = true},
    {"held_resources", COMPUTED(&held_resources_column), .only_if = has_placement,
     .is_sparse = true},
    {"placement", COMPUTED(&placement_column), .only_if = has_placement, .is_sparse = true},
    {0},
};

/* These columns are updated in place when more becomes known about the run. */
static const Column description_columns[] = {
    {"class", FIELD(Run, job_class)},
    RESOURCE_COLUMNS("", Run, shape.size.of),
    {"resources", FIELD_AS(Run, resources, &owned_resources_column), .is_sparse = true},
    {"exclusive", FIELD(Run, exclusive), .is_sparse = true},
    {"is_counted", COMPUTED(&is_counted_column), .is_sparse = true},
    {"time_limit", FIELD(Run, shape.time_limit)},
    {"assumed", FIELD(Run, assumed)},
    {"billing_rate", FIELD(Run, stated.rate)},
    {"usage_factor", FIELD(Run, stated.factor)},
    {"import", FIELD_AS(Run, import_id, &null_if_zero_column)},
    {"submit_time", FIELD(Run, submit_time)},
    {"utc_offset", FIELD(Run, utc_offset)},
    {"summed_from", FIELD(Run, summed.from), .only_if = has_summed_suspensions},
    {"summed_until", FIELD(Run, summed.until), .only_if = has_summed_suspensions},
    {0},
};

typedef struct {
    int64_t run;
    int64_t revision;
    Span span;
} Suspension;

static const Column suspension_columns[] = {
    {"run", FIELD(Suspension, run)},
    {"revision", FIELD(Suspension, revision)},
    {"suspend_time", FIELD(Suspension, span.from)},
    {"resume_time", FIELD_AS(Suspension, span.until, &null_if_never_column)},
    {0},
};

const Table settlements_table = {"settlements",
                                 {bill_columns, description_columns, placement_columns}};
static const Table descriptions_table = {"settlements", {description_columns}};
const Table suspensions_table = {"suspensions", {suspension_columns}};

/* --- Writing --- */

static void save_new_suspensions(Database *database, Run *run)
{
    for (; run->saved_suspensions < run->suspensions.count; run->saved_suspensions++) {
        Span span = run->suspensions.items[run->saved_suspensions];
        Suspension row = {run->number, run->revision, span};
        record_write(database, &suspensions_table,
                     "INSERT OR REPLACE INTO suspensions ({columns}, job, number) "
                     "VALUES ({parameters}, ?, ?)",
                     &row, run->job->serial, (int64_t)run->saved_suspensions + 1);
    }
}

void open_run_save(Database *database, Run *run)
{
    save_new_suspensions(database, run);
    for (size_t i = 0; i < run->posted.count; i++) {
        database_run(
            database, "INSERT OR REPLACE INTO run_postings (job, month, usage) VALUES (?, ?, ?)",
            run->job->serial, month_format(run->posted.items[i].month), run->posted.items[i].usage);
    }
}

static void settlement_save(Database *database, const Settlement *settlement)
{
    if (settlement->replaced != NULL) {
        usage_add_run(database, settlement->replaced, -1);
    }
    Run *run = settlement->run;
    if (run == NULL) {
        return;
    }
    usage_add_run(database, run, 1);
    if (!settlement->is_undo) {
        record_write(database, &settlements_table, "INSERT " INTO_JOB_TABLE, run, run->job->serial);
        save_new_suspensions(database, run);
    }
    if (settlement->had_postings) {
        database_run(database, "DELETE FROM run_postings WHERE job = ?", run->job->serial);
    }
}

void settled_runs_save(Database *database, const Changes *changes)
{
    ARRAY_FOREACH(const Settlement, settlement, changes->settlements) {
        settlement_save(database, settlement);
    }
    ARRAY_FOREACH(const Settlement, recount, changes->recounts) {
        usage_add_run(database, recount->replaced, -1);
        usage_add_run(database, recount->run, 1);
    }
    for (size_t i = 0; i < changes->redescribed_runs.count; i++) {
        const Run *run = changes->redescribed_runs.items[i];
        record_write(database, &descriptions_table,
                     "UPDATE settlements SET ({columns}) = ({parameters}) "
                     "WHERE job = ? AND run = ? AND revision = ?",
                     run, run->job->serial, run->number, run->revision);
    }
}

void run_moves_save(Database *database, const Changes *changes)
{
    static const char *const statements[] = {
        "UPDATE settlements SET job = ?3, run = ?4 WHERE job = ?1 AND run = ?2",
        "UPDATE suspensions SET job = ?3, run = ?4 WHERE job = ?1 AND run = ?2",
        "UPDATE refunds SET job = ?3, run = ?4 WHERE job = ?1 AND run = ?2",
    };
    ARRAY_FOREACH(const RunMove, move, changes->run_moves) {
        for (size_t i = 0; i < COUNT_OF(statements); i++) {
            database_run(database, statements[i], move->from_serial, move->from_number,
                         move->to_serial, move->to_number);
        }
    }
}

/* --- Reading --- */

static void load_suspensions(Database *database, int64_t serial, Run *run)
{
    Query query =
        table_query(database, &suspensions_table,
                    "SELECT {loaded} FROM suspensions WHERE job = ? AND run = ? AND revision = ? "
                    "ORDER BY number",
                    serial, run->number, run->revision);
    for (Suspension row; query_next_record(&query, &row, sizeof(row), NULL);) {
        ARRAY_PUSH(run->suspensions, row.span);
    }
    run->saved_suspensions = run->suspensions.count;
}

static void load_postings(Database *database, int64_t serial, Run *run)
{
    Query query =
        query_begin(database, "SELECT month, usage FROM run_postings WHERE job = ?", serial);
    while (query_next_row(&query)) {
        MonthUsage *posted = month_usages_at(&run->posted, query_month(&query));
        posted->usage = query_integer(&query);
    }
}

void open_run_load(Database *database, int64_t serial, Run *run)
{
    load_suspensions(database, serial, run);
    load_postings(database, serial, run);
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
    load_postings(query->database, serial, run);
    return run;
}

Run *query_settled_run(Query *query, const Engine *engine, int64_t serial)
{
    Run *run = memory_new(1, sizeof(*run));
    query_record(query, run, engine);
    load_suspensions(query->database, serial, run);
    run->refund = query_integer(query);
    run->is_refunded = run->refund != 0;
    int64_t cluster = query_integer(query);
    run->placement = query_placement(query, registry_get(&engine_site(engine)->clusters, cluster));
    if (run->is_refunded) {
        run->refund_until = database_integer(
            query->database, "SELECT until_time FROM refunds WHERE job = ? AND run = ?", serial,
            run->number);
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
    Query query =
        table_query(database, &settlements_table,
                    filter->serial != 0 ? SELECT_RUNS("job = ?1")
                                        : SELECT_RUNS("end_time > ?3 AND start_time < ?4"),
                    filter->serial, filter->run_number, filter->window.from, filter->window.until,
                    filter->cluster, filter->partition, (int64_t)limit);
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
