#include "client/bridges/slurm/libslurm/accounting.h"

#include <errno.h>
#include <inttypes.h>
#include <strings.h>

#include "client/bridges/slurm/libslurm/controller.h"
#include "client/bridges/slurm/libslurm/fields.h"
#include "client/bridges/slurm/libslurm/versions.h"
#include "lib/common/amount.h"
#include "lib/common/units.h"

/* Accounting names each TRES by a number. The number of the CPUs is the same at every site. */
#define TRES_CORES "1"

/* What comes before the new factor in the text of a transaction. */
#define FACTOR_KEY "usage_factor="

/* A connection to slurmdbd, with the tables that turn its numbers into names. */
typedef struct {
    void *connection;
    SlurmList *clusters;
    SlurmList *qos_records;
    SlurmList *tres_records;
} Database;

static void list_free(SlurmList *list)
{
    if (list != NULL) {
        slurm_list_destroy(list);
    }
}

/* Close the database even if this fails. */
static bool database_open(Database *database, const char *cluster, Error *error)
{
    *database = (Database){.clusters = slurm_list_create(NULL)};
    slurm_list_append(database->clusters, (char *)cluster);
    errno = 0;
    database->connection = slurmdb_connection_get(NULL);
    if (database->connection == NULL || errno != 0) {
        return fail_in_libslurm(error, "reach slurmdbd");
    }
    slurmdb_qos_cond_t any_qos = version_any_qos();
    slurmdb_tres_cond_t any_resource = {.count = NO_VAL64, .with_deleted = 1};
    database->qos_records = slurmdb_qos_get(database->connection, &any_qos);
    database->tres_records = slurmdb_tres_get(database->connection, &any_resource);
    return (database->qos_records != NULL && database->tres_records != NULL) ||
           fail_in_libslurm(error, "read from slurmdbd");
}

static void database_close(Database *database)
{
    list_free(database->clusters);
    list_free(database->qos_records);
    list_free(database->tres_records);
    if (database->connection != NULL) {
        slurmdb_connection_close(&database->connection);
    }
}

static int64_t priority_or_zero(uint32_t priority)
{
    return priority < NO_VAL ? priority : 0;
}

static void add_association(Accounting *accounting, const slurmdb_assoc_rec_t *record)
{
    accounting->top_association_priority =
        amount_max(accounting->top_association_priority, priority_or_zero(record->priority));
    if (record->acct == NULL || strcmp(record->acct, "root") == 0) {
        return;
    }
    bool is_top = record->parent_acct == NULL || strcmp(record->parent_acct, "root") == 0;
    Association association = {
        .account = arena_copy_text(&accounting->accounts.arena, record->acct),
        .parent = is_top ? "" : arena_copy_text(&accounting->accounts.arena, record->parent_acct),
        .user =
            record->user != NULL ? arena_copy_text(&accounting->accounts.arena, record->user) : "",
        .shares = record->shares_raw < SLURMDB_FS_USE_PARENT ? (int64_t)record->shares_raw : -1,
        .position = version_tree_position(record, accounting->accounts.associations.count),
    };
    ARRAY_PUSH(accounting->accounts.associations, association);
}

static int compare_positions(const void *left, const void *right)
{
    return amount_compare(((const Association *)left)->position,
                          ((const Association *)right)->position);
}

static void add_factor_change(Accounting *accounting, const slurmdb_txn_rec_t *record)
{
    const char *setting = record->set_info != NULL ? strstr(record->set_info, FACTOR_KEY) : NULL;
    if (setting != NULL && record->where_query != NULL) {
        FactorChange change = {
            .id = record->id,
            .time = record->timestamp,
            .subject = arena_copy_text(&accounting->accounts.arena, record->where_query),
            .usage_factor = field_usage_factor(strtod(setting + strlen(FACTOR_KEY), NULL)),
        };
        ARRAY_PUSH(accounting->factor_changes, change);
    }
}

/* A user who may not read the transactions gets no records, so only present factors are known. */
static void read_factor_changes(const Database *database, Accounting *accounting)
{
    slurmdb_txn_cond_t condition = {.info_list = slurm_list_create(NULL)};
    slurm_list_append(condition.info_list, (char *)FACTOR_KEY);
    SlurmList *records = slurmdb_txn_get(database->connection, &condition);
    list_free(condition.info_list);
    if (records == NULL) {
        return;
    }
    SLURM_LIST_FOREACH(const slurmdb_txn_rec_t, record, records) {
        add_factor_change(accounting, record);
    }
    slurm_list_destroy(records);
}

static bool read_accounts(const Database *database, Accounting *accounting, Error *error)
{
    slurmdb_assoc_cond_t condition = {.cluster_list = database->clusters};
    SlurmList *records = slurmdb_associations_get(database->connection, &condition);
    if (records == NULL) {
        return fail_in_libslurm(error, "read Slurm's accounts");
    }
    accounting_free(accounting);
    SLURM_LIST_FOREACH(const slurmdb_assoc_rec_t, record, records) {
        add_association(accounting, record);
    }
    slurm_list_destroy(records);
    ARRAY_SORT(accounting->accounts.associations, compare_positions);

    SLURM_LIST_FOREACH(const slurmdb_qos_rec_t, qos, database->qos_records) {
        accounting->top_qos_priority =
            amount_max(accounting->top_qos_priority, priority_or_zero(qos->priority));
    }
    read_factor_changes(database, accounting);
    return true;
}

bool accounting_read(Accounting *accounting, const char *cluster, Error *error)
{
    Database database;
    bool is_read =
        database_open(&database, cluster, error) && read_accounts(&database, accounting, error);
    database_close(&database);
    return is_read;
}

void accounting_free(Accounting *accounting)
{
    ARRAY_FREE(accounting->accounts.associations);
    ARRAY_FREE(accounting->factor_changes);
    arena_free(&accounting->accounts.arena);
    *accounting = (Accounting){0};
}

static bool change_applies_to_qos(const FactorChange *change, const char *name)
{
    static const char key[] = "name='";
    size_t length = strlen(name);
    for (const char *at = strstr(change->subject, key); at != NULL; at = strstr(at, key)) {
        at += strlen(key);
        if (strncasecmp(at, name, length) == 0 && at[length] == '\'') {
            return true;
        }
    }
    return strcasecmp(change->subject, name) == 0;
}

bool accounting_usage_factor_at(const Accounting *accounting, const QosList *list, const char *name,
                                int64_t time, Fraction *factor)
{
    const FactorChange *latest_change = NULL;
    bool has_changed_since = false;
    ARRAY_FOREACH(const FactorChange, change, accounting->factor_changes) {
        if (!change_applies_to_qos(change, name)) {
            continue;
        }
        if (change->time > time) {
            has_changed_since = true;
        } else if (latest_change == NULL || change->id > latest_change->id) {
            latest_change = change;
        }
    }
    /* Prefer the controller's factor, which may be newer than the transactions. */
    const Qos *present = qos_list_find(list, name);
    if (present != NULL && !has_changed_since) {
        *factor = present->usage_factor;
        return true;
    }
    /* The QOS "normal" exists from the start, with a factor of 1 and without a transaction. */
    *factor = latest_change != NULL ? latest_change->usage_factor : FRACTION_ONE;
    return latest_change != NULL || strcmp(name, "normal") == 0;
}

static const char *name_of_qos(const Database *database, uint32_t id)
{
    const char *name = NULL;
    SLURM_LIST_FOREACH(const slurmdb_qos_rec_t, qos, database->qos_records) {
        if (qos->id == id) {
            name = qos->name;
            break;
        }
    }
    return name;
}

/* Reads a list like "1=4,1001=2", by turning it into "cpu=4,gres/gpu=2" as the controller has it.
 */
static void read_resources(const Database *database, const char *list, ManagerJob *run)
{
    TextBuffer tres = {0};
    SLURM_LIST_FOREACH(const slurmdb_tres_rec_t, resource, database->tres_records) {
        int64_t amount = field_tres(list, units_format("%u", resource->id).text);
        const char *name = resource->name != NULL ? resource->name : "";
        if (amount > 0) {
            text_append(&tres, "%s%s%s=%" PRId64 ",", resource->type, name[0] != '\0' ? "/" : "",
                        name, amount);
        }
    }
    run->size = (Size){
        .cores = amount_max(field_tres(tres.items, "cpu"), 1),
        .gpus = field_tres_gpus(tres.items),
        .memory_mib = field_tres(tres.items, "mem"),
        .nodes = field_tres(tres.items, "node"),
    };
    run->billing = field_billing(tres.items);
    ARRAY_FREE(tres);
}

static ManagerJob read_run(const Database *database, Arena *arena, const slurmdb_job_rec_t *record)
{
    /* Newer versions mark a job that was cancelled while it waited with NO_VAL. */
    bool has_start_time = record->start != 0 && record->start != NO_VAL;
    bool has_started = has_start_time && field_tres(record->tres_alloc_str, TRES_CORES) > 0;
    /* The record that follows a resize has the time of the resize as its submission time, but it
     * may keep the job's first start time. */
    int64_t start_time = amount_max(record->start, record->submit);
    bool has_next_run = record->state & (JOB_REQUEUE | JOB_RESIZING);
    JobNumbers numbers = {record->jobid, record->array_job_id, record->array_task_id,
                          record->het_job_id, record->het_job_offset};
    ManagerJob run = {
        .id = field_job_id(arena, numbers),
        .number = record->jobid,
        .account = field_account(arena, record->account),
        .user = field_user(arena, record->user, record->uid),
        .partition = field_first(arena, record->partition),
        .qos = field_first(arena, name_of_qos(database, record->qosid)),
        .time_limit = field_time_limit(record->timelimit),
        .phase = has_next_run ? PHASE_REQUEUED : field_phase(record->state),
        .submit_time = record->submit,
        .start_time = has_started ? start_time : 0,
        .end_time = record->end,
        .change_time = record->end,
        .suspended_seconds = amount_min(record->suspended, amount_max(record->end - start_time, 0)),
    };
    read_resources(database, has_started ? record->tres_alloc_str : record->tres_req_str, &run);
    return run;
}

static int compare_ends(const void *left, const void *right)
{
    const ManagerJob *one = *(ManagerJob *const *)left;
    const ManagerJob *other = *(ManagerJob *const *)right;
    int order = amount_compare(one->end_time, other->end_time);
    return order != 0 ? order : amount_compare(one->submit_time, other->submit_time);
}

/* When a query names these states, its times select the runs by when they ended. */
static SlurmList *states_of_ended_runs(Arena *arena)
{
    static const unsigned states[] = {JOB_COMPLETE,  JOB_CANCELLED, JOB_FAILED,    JOB_TIMEOUT,
                                      JOB_NODE_FAIL, JOB_PREEMPTED, JOB_BOOT_FAIL, JOB_DEADLINE,
                                      JOB_OOM,       JOB_REQUEUE,   JOB_RESIZING};
    SlurmList *list = slurm_list_create(NULL);
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        slurm_list_append(list, arena_copy_text(arena, units_format("%u", states[i]).text));
    }
    return list;
}

static SlurmList *make_job_selection(Arena *arena, RunFilter filter)
{
    SlurmList *list = slurm_list_create(NULL);
    for (size_t i = 0; i < filter.number_count; i++) {
        slurm_selected_step_t *job = arena_new(arena, 1, sizeof(*job));
        job->array_task_id = NO_VAL;
        job->het_job_offset = NO_VAL;
        job->step_id.job_id = filter.numbers[i];
        job->step_id.step_id = NO_VAL;
        job->step_id.step_het_comp = NO_VAL;
        slurm_list_append(list, job);
    }
    return list;
}

static bool read_runs(const Database *database, RunFilter filter, JobList *runs, Error *error)
{
    slurmdb_job_cond_t condition = {
        .cluster_list = database->clusters,
        .db_flags = SLURMDB_JOB_FLAG_NOTSET,
        .flags = JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_STEP | JOBCOND_FLAG_NO_TRUNC,
        .state_list = states_of_ended_runs(&runs->arena),
        .step_list = make_job_selection(&runs->arena, filter),
        .usage_start = filter.from,
        .usage_end = filter.until,
    };
    SlurmList *records = slurmdb_jobs_get(database->connection, &condition);
    bool is_read = records != NULL || fail_in_libslurm(error, "read jobs from slurmdbd");
    list_free(condition.state_list);
    list_free(condition.step_list);
    if (!is_read) {
        return false;
    }
    SLURM_LIST_FOREACH(const slurmdb_job_rec_t, record, records) {
        ManagerJob run = read_run(database, &runs->arena, record);
        /* A job that was cancelled before accounting heard of it leaves an almost empty record. */
        bool is_complete = run.partition[0] != '\0' && run.end_time != 0;
        /* A run that was resized within its first second has the same start as the next run, so
         * only the next run is reported. */
        bool is_replaced = (record->state & JOB_RESIZING) != 0 && run.end_time == run.start_time;
        if (is_complete && !is_replaced && !phase_is_live(run.phase)) {
            ManagerJob *kept = arena_new(&runs->arena, 1, sizeof(*kept));
            *kept = run;
            ARRAY_PUSH(runs->jobs, kept);
        }
    }
    slurm_list_destroy(records);
    ARRAY_SORT(runs->jobs, compare_ends);
    return true;
}

bool accounting_read_runs(const char *cluster, RunFilter filter, JobList *runs, Error *error)
{
    Database database;
    bool is_read =
        database_open(&database, cluster, error) && read_runs(&database, filter, runs, error);
    database_close(&database);
    return is_read;
}
