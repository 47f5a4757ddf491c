#include "daemon/store/limits.h"

#include "daemon/store/record.h"
#include "lib/engine/commands/restore.h"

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
    for (Limits limits; query_next_record(&query, &limits, sizeof(limits), engine);) {
        if (!restore_limits(engine, &limits)) {
            database_fail_damaged(database, "a row has been deleted");
        }
    }
}
