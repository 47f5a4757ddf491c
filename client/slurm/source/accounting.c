#include "client/slurm/source/accounting.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "client/slurm/source/controller.h"
#include "client/slurm/source/fields.h"
#include "client/slurm/source/versions.h"
#include "lib/common/amount.h"
#include "lib/common/units.h"

/* Accounting names resources by number. This one is the same at every site. */
#define TRES_CORES "1"

/* As it stands in the text of a transaction. */
#define FACTOR_KEY "usage_factor="

typedef struct {
    void *connection;
    SlurmList *clusters;
    SlurmList *qualities;
    SlurmList *resources;
} Database;

static void list_free(SlurmList *list)
{
    if (list != NULL) {
        slurm_list_destroy(list);
    }
}

/* Close it even if this fails. */
static bool database_open(Database *database, const char *cluster, Error *error)
{
    *database = (Database){.clusters = slurm_list_create(NULL)};
    slurm_list_append(database->clusters, (char *)cluster);
    errno = 0;
    database->connection = slurmdb_connection_get(NULL);
    if (database->connection == NULL || errno != 0) {
        return controller_fail(error, "reach slurmdbd");
    }
    slurmdb_qos_cond_t any_quality = version_any_qos();
    slurmdb_tres_cond_t any_resource = {.count = NO_VAL64, .with_deleted = 1};
    database->qualities = slurmdb_qos_get(database->connection, &any_quality);
    database->resources = slurmdb_tres_get(database->connection, &any_resource);
    return (database->qualities != NULL && database->resources != NULL) ||
           controller_fail(error, "read from slurmdbd");
}

static void database_close(Database *database)
{
    list_free(database->clusters);
    list_free(database->qualities);
    list_free(database->resources);
    if (database->connection != NULL) {
        slurmdb_connection_close(&database->connection);
    }
}

static int64_t priority_or_zero(uint32_t priority)
{
    return priority < NO_VAL ? priority : 0;
}

static void add_association(Accounts *accounts, const slurmdb_assoc_rec_t *record)
{
    accounts->top_association_priority =
        amount_max(accounts->top_association_priority, priority_or_zero(record->priority));
    if (record->acct == NULL || strcmp(record->acct, "root") == 0) {
        return;
    }
    bool is_top = record->parent_acct == NULL || strcmp(record->parent_acct, "root") == 0;
    Association association = {
        .account = arena_copy_text(&accounts->arena, record->acct),
        .parent = is_top ? "" : arena_copy_text(&accounts->arena, record->parent_acct),
        .user = record->user != NULL ? arena_copy_text(&accounts->arena, record->user) : "",
        .shares = record->shares_raw < SLURMDB_FS_USE_PARENT ? (int64_t)record->shares_raw : -1,
        .position = version_tree_position(record, accounts->associations.count),
    };
    ARRAY_PUSH(accounts->associations, association);
}

static int compare_positions(const void *left, const void *right)
{
    return amount_compare(((const Association *)left)->position,
                          ((const Association *)right)->position);
}

static void add_factor_change(Accounts *accounts, const slurmdb_txn_rec_t *record)
{
    const char *setting = record->set_info != NULL ? strstr(record->set_info, FACTOR_KEY) : NULL;
    if (setting != NULL && record->where_query != NULL) {
        FactorChange change = {
            .id = record->id,
            .time = record->timestamp,
            .subject = arena_copy_text(&accounts->arena, record->where_query),
            .usage_factor = qos_fraction(strtod(setting + strlen(FACTOR_KEY), NULL)),
        };
        ARRAY_PUSH(accounts->factor_changes, change);
    }
}

/* A user who may not read the transactions gets none, and so has only the present factors. */
static void read_factor_changes(const Database *database, Accounts *accounts)
{
    slurmdb_txn_cond_t condition = {.info_list = slurm_list_create(NULL)};
    slurm_list_append(condition.info_list, (char *)FACTOR_KEY);
    SlurmList *records = slurmdb_txn_get(database->connection, &condition);
    list_free(condition.info_list);
    if (records == NULL) {
        return;
    }
    SlurmIterator *each = slurm_list_iterator_create(records);
    for (const slurmdb_txn_rec_t *record; (record = slurm_list_next(each)) != NULL;) {
        add_factor_change(accounts, record);
    }
    slurm_list_destroy(records);
}

static bool read_accounts(const Database *database, Accounts *accounts, Error *error)
{
    slurmdb_assoc_cond_t condition = {.cluster_list = database->clusters};
    SlurmList *records = slurmdb_associations_get(database->connection, &condition);
    if (records == NULL) {
        return controller_fail(error, "read Slurm's accounts");
    }
    accounts_free(accounts);
    SlurmIterator *each = slurm_list_iterator_create(records);
    for (const slurmdb_assoc_rec_t *record; (record = slurm_list_next(each)) != NULL;) {
        add_association(accounts, record);
    }
    slurm_list_destroy(records);
    ARRAY_SORT(accounts->associations, compare_positions);

    each = slurm_list_iterator_create(database->qualities);
    for (const slurmdb_qos_rec_t *quality; (quality = slurm_list_next(each)) != NULL;) {
        accounts->top_qos_priority =
            amount_max(accounts->top_qos_priority, priority_or_zero(quality->priority));
    }
    slurm_list_iterator_destroy(each);
    read_factor_changes(database, accounts);
    return true;
}

bool accounting_read_accounts(const char *cluster, Accounts *accounts, Error *error)
{
    Database database;
    bool is_read =
        database_open(&database, cluster, error) && read_accounts(&database, accounts, error);
    database_close(&database);
    return is_read;
}

void accounts_free(Accounts *accounts)
{
    ARRAY_FREE(accounts->associations);
    ARRAY_FREE(accounts->factor_changes);
    arena_free(&accounts->arena);
    *accounts = (Accounts){0};
}

static const char *name_of_quality(const Database *database, uint32_t id)
{
    SlurmIterator *each = slurm_list_iterator_create(database->qualities);
    const slurmdb_qos_rec_t *quality = slurm_list_next(each);
    while (quality != NULL && quality->id != id) {
        quality = slurm_list_next(each);
    }
    slurm_list_iterator_destroy(each);
    return quality != NULL ? quality->name : NULL;
}

/* Turns a list like "1=4,1001=2" into "cpu=4,gres/gpu=2", as the controller has it. The caller
 * frees the text. */
static char *name_resources(const Database *database, const char *list)
{
    char *named = NULL;
    size_t size = 0;
    FILE *stream = memory_require(open_memstream(&named, &size));
    SlurmIterator *each = slurm_list_iterator_create(database->resources);
    for (const slurmdb_tres_rec_t *resource; (resource = slurm_list_next(each)) != NULL;) {
        int64_t amount = field_tres(list, units_format("%u", resource->id).text);
        const char *name = resource->name != NULL ? resource->name : "";
        if (amount > 0) {
            fprintf(stream, "%s%s%s=%" PRId64 ",", resource->type, name[0] != '\0' ? "/" : "", name,
                    amount);
        }
    }
    slurm_list_iterator_destroy(each);
    fclose(stream);
    return memory_require(named);
}

static void read_resources(const Database *database, const char *list, SlurmJob *run)
{
    char *tres = name_resources(database, list);
    run->size = (Size){
        .cores = amount_max(field_tres(tres, "cpu"), 1),
        .gpus = field_tres_gpus(tres),
        .memory_mib = field_tres(tres, "mem"),
        .nodes = field_tres(tres, "node"),
    };
    run->billing = field_billing(tres);
    free(tres);
}

static SlurmJob read_run(const Database *database, Arena *arena, const slurmdb_job_rec_t *record)
{
    /* Newer versions mark a job that was cancelled while it waited with NO_VAL. */
    bool has_start_time = record->start != 0 && record->start != NO_VAL;
    bool has_started = has_start_time && field_tres(record->tres_alloc_str, TRES_CORES) > 0;
    /* The record that follows a resize is submitted then, but may keep the job's first start. */
    int64_t start_time = amount_max(record->start, record->submit);
    bool goes_on = record->state & (JOB_REQUEUE | JOB_RESIZING);
    SlurmJob run = {
        .account = field_account(arena, record->account),
        .user = field_user(arena, record->user, record->uid),
        .partition = field_first(arena, record->partition),
        .qos = field_first(arena, name_of_quality(database, record->qosid)),
        .time_limit = field_time_limit(record->timelimit),
        .phase = goes_on ? PHASE_REQUEUED : field_phase(record->state),
        .submit_time = record->submit,
        .start_time = has_started ? start_time : 0,
        .end_time = record->end,
        .change_time = record->end,
        .paused = amount_min(record->suspended, amount_max(record->end - start_time, 0)),
    };
    read_resources(database, has_started ? record->tres_alloc_str : record->tres_req_str, &run);
    JobNumbers numbers = {record->jobid, record->array_job_id, record->array_task_id,
                          record->het_job_id, record->het_job_offset};
    field_identify(arena, &run, numbers);
    return run;
}

static int compare_ends(const void *left, const void *right)
{
    const SlurmJob *one = left;
    const SlurmJob *other = right;
    int order = amount_compare(one->end_time, other->end_time);
    return order != 0 ? order : amount_compare(one->submit_time, other->submit_time);
}

/* With these states, the times of a query select by when a run ended. */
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

static SlurmList *selection_of(Arena *arena, RunFilter filter)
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

static bool read_runs(const Database *database, RunFilter filter, SlurmJobs *runs, Error *error)
{
    slurmdb_job_cond_t condition = {
        .cluster_list = database->clusters,
        .db_flags = SLURMDB_JOB_FLAG_NOTSET,
        .flags = JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_STEP | JOBCOND_FLAG_NO_TRUNC,
        .state_list = states_of_ended_runs(&runs->arena),
        .step_list = selection_of(&runs->arena, filter),
        .usage_start = filter.from,
        .usage_end = filter.until,
    };
    SlurmList *records = slurmdb_jobs_get(database->connection, &condition);
    bool is_read = records != NULL || controller_fail(error, "read jobs from slurmdbd");
    list_free(condition.state_list);
    list_free(condition.step_list);
    if (!is_read) {
        return false;
    }
    SlurmIterator *each = slurm_list_iterator_create(records);
    for (const slurmdb_job_rec_t *record; (record = slurm_list_next(each)) != NULL;) {
        SlurmJob run = read_run(database, &runs->arena, record);
        /* A job that was cancelled before accounting heard of it leaves a record of little else. */
        bool is_complete = run.partition[0] != '\0' && run.end_time != 0;
        /* A size that lasted under a second has the same start as the next, which stands for both.
         */
        bool is_replaced = (record->state & JOB_RESIZING) != 0 && run.end_time == run.start_time;
        if (is_complete && !is_replaced && !phase_is_live(run.phase)) {
            ARRAY_PUSH(runs->jobs, run);
        }
    }
    slurm_list_destroy(records);
    ARRAY_SORT(runs->jobs, compare_ends);
    return true;
}

bool accounting_read_runs(const char *cluster, RunFilter filter, SlurmJobs *runs, Error *error)
{
    Database database;
    bool is_read =
        database_open(&database, cluster, error) && read_runs(&database, filter, runs, error);
    database_close(&database);
    return is_read;
}
