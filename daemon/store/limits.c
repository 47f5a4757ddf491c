#include "daemon/store/limits.h"

#include "daemon/store/record.h"
#include "lib/common/units.h"
#include "lib/engine/commands/restore.h"

static void bind_named(Query *query, const void *list)
{
    TextBuffer text = {0};
    resource_list_format(list, &text);
    query_bind_copied_text(query, text.items);
    ARRAY_FREE(text);
}

static void read_named(Query *query, void *list, UNUSED const Engine *engine)
{
    const char *text = query_text(query);
    char *copy = text_is_given(text) ? memory_copy_text(text) : NULL;
    for (char *rest = copy; rest != NULL;) {
        char *amount = strsep(&rest, ",");
        const char *name = strsep(&amount, "=");
        OptionalAmount most = amount_given(0);
        Error error;
        if (amount == NULL || !units_parse_count(amount, &most.value, &error)) {
            database_fail_damaged(query->database, "a limit on a resource is unreadable");
        }
        named_limits_set(list, name, most);
    }
    free(copy);
}

static const ColumnType named_column = {bind_named, read_named};

static const Column limits_columns[] = {
    {"id", FIELD(Limits, id)},
    {"project", FIELD_AS(Limits, scope.project, &optional_share_node_column)},
    {"user", FIELD(Limits, scope.user)},
    {"class", FIELD_AS(Limits, scope.job_class, &optional_class_column)},
    {"each_user", FIELD(Limits, scope.each_user)},
    {"running_jobs", FIELD(Limits, most[LIMIT_RUNNING_JOBS])},
    {"submitted_jobs", FIELD(Limits, most[LIMIT_SUBMITTED_JOBS])},
    {"cores", FIELD(Limits, most[LIMIT_CORES])},
    {"gpus", FIELD(Limits, most[LIMIT_GPUS])},
    {"job_cores", FIELD(Limits, most[LIMIT_JOB_CORES])},
    {"job_gpus", FIELD(Limits, most[LIMIT_JOB_GPUS])},
    {"job_memory_mib", FIELD(Limits, most[LIMIT_JOB_MEMORY])},
    {"job_nodes", FIELD(Limits, most[LIMIT_JOB_NODES])},
    {"job_time", FIELD(Limits, most[LIMIT_JOB_TIME])},
    {"resources", FIELD_AS(Limits, named[NAMED_ON_TOTAL], &named_column)},
    {"job_resources", FIELD_AS(Limits, named[NAMED_ON_JOB], &named_column)},
    {"start_time", FIELD_AS(Limits, dates.from, &null_if_zero_column)},
    {"end_time", FIELD_AS(Limits, dates.until, &null_if_never_column)},
    {"suspended", FIELD(Limits, suspended)},
    {"reason", FIELD(Limits, reason)},
    {0},
};

static const Table limits_table = {"limits", {limits_columns}};

void limits_save(Database *database, const Changes *changes)
{
    for (size_t i = 0; i < changes->limits.count; i++) {
        record_write(database, &limits_table, REPLACE_ROW, changes->limits.items[i]);
    }
}

void limits_load(Database *database, Engine *engine)
{
    Query query = table_query(database, &limits_table, "SELECT {loaded} FROM limits ORDER BY id");
    Limits limits = {0};
    while (query_next_record(&query, &limits, sizeof(limits), engine)) {
        if (!restore_limits(engine, &limits)) {
            database_fail_damaged(database, "a row has been deleted");
        }
        limits_free_named(&limits);
    }
    limits_free_named(&limits); /* of a damaged row */
}
