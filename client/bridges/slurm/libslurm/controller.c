#include "client/bridges/slurm/libslurm/controller.h"

#include <errno.h>
#include <unistd.h>

#include "client/bridges/slurm/libslurm/fields.h"
#include "client/bridges/slurm/libslurm/versions.h"
#include "lib/common/amount.h"

bool controller_open(Error *error)
{
    /* If the file in SLURM_CONF is missing, libslurm waits a minute and then ends the process. */
    const char *path = getenv("SLURM_CONF");
    if (path != NULL && access(path, R_OK) != 0) {
        return FAIL(error, ERROR_NOT_FOUND, "cannot read %s, which SLURM_CONF names: %s", path,
                    strerror(errno));
    }
    /* Otherwise libslurm cuts the list of an array's tasks at 64 characters. */
    setenv("SLURM_BITSTR_LEN", "0", 1);
    slurm_init(NULL);
    return true;
}

void controller_close(void)
{
    slurm_fini();
}

bool fail_in_libslurm(Error *error, const char *what)
{
    return FAIL(error, ERROR_UNAVAILABLE, "cannot %s: %s", what, slurm_strerror(errno));
}

/* The TRES show only the GPUs that AccountingStorageTRES lists, so other fields may be needed. */
static int64_t gpus_of(const slurm_job_info_t *record, const char *tres)
{
    int64_t gpus = field_tres(tres, "gres/gpu");
    int64_t tasks = record->num_tasks != NO_VAL ? record->num_tasks : 1;
    if (gpus == 0) {
        gpus = amount_max(field_gpus(record->gres_total), field_tres_gpus(tres));
    }
    if (gpus == 0) {
        gpus = amount_max(field_gpus(record->tres_per_job),
                          field_gpus(record->tres_per_node) * record->num_nodes);
        gpus = amount_max(gpus, field_gpus(record->tres_per_task) * tasks);
    }
    return gpus;
}

static Size size_of(const slurm_job_info_t *record, const char *tres)
{
    int64_t cores = field_tres(tres, "cpu");
    return (Size){
        .cores = cores > 0 ? cores : amount_max(record->num_cpus, 1),
        .gpus = gpus_of(record, tres),
        .memory_mib = field_tres(tres, "mem"),
        .nodes = field_tres(tres, "node"),
    };
}

static void read_run(const slurm_job_info_t *record, ManagerJob *job)
{
    /* Accounting begins a new record at a resize, with the new size. */
    job->is_resized = record->resize_time > record->start_time;
    job->first_start_time = record->start_time;
    job->start_time = amount_max(record->start_time, record->resize_time);
    job->change_time = amount_max(job->start_time, record->suspend_time);
    if (record->suspend_time >= record->start_time) {
        job->suspended_seconds = record->suspend_time - record->start_time - record->pre_sus_time;
    }
}

static void read_pending_fields(const slurm_job_info_t *record, SlurmJob *job)
{
    uint32_t reason = record->state_reason;
    job->is_dependent = (record->bitflags & JOB_DEPENDENT) != 0 || reason == WAIT_DEPENDENCY ||
                        reason == WAIT_DEP_INVALID;
    job->common.not_before =
        record->eligible_time > record->submit_time ? record->eligible_time : 0;
}

static SlurmJob read_job(Arena *arena, const slurm_job_info_t *record)
{
    Phase phase = field_phase(record->job_state);
    /* A job that is cancelled while it waits gets a start time too, but no nodes. */
    bool has_nodes = record->nodes != NULL && record->nodes[0] != '\0';
    bool has_run = has_nodes || record->end_time > record->start_time;
    bool has_started = phase != PHASE_PENDING && record->start_time != 0 && has_run;
    const char *tres = has_started ? record->tres_alloc_str : record->tres_req_str;
    ManagerJob common = {
        .number = record->job_id,
        .account = field_account(arena, record->account),
        .user = field_user(arena, record->user_name, record->user_id),
        .partition = field_first(arena, record->partition),
        .qos = field_first(arena, record->qos),
        .size = size_of(record, tres),
        .billing = field_billing(tres),
        .time_limit = field_time_limit(record->time_limit),
        .phase = phase,
        .submit_time = record->submit_time,
        .end_time = phase_is_live(phase) ? 0 : record->end_time,
        .partitions = arena_copy_text(arena, record->partition != NULL ? record->partition : ""),
        .restarts = record->restart_cnt,
        .shares_record = record->array_task_str != NULL,
        .is_backfilled = (record->bitflags & BACKFILL_SCHED) != 0,
    };
    SlurmJob job = {
        .common = common,
        .array = record->array_job_id,
        .throttle = record->array_max_tasks,
        /* A hold on a running job takes effect when it is requeued. */
        .is_held = record->priority == 0,
        .is_held_by_admin = record->priority == 0 && record->state_reason != WAIT_HELD_USER,
        .priority = record->priority,
        .site_factor = (int64_t)record->site_factor - NICE_OFFSET,
    };
    if (has_started) {
        read_run(record, &job.common);
    } else {
        read_pending_fields(record, &job);
    }
    return job;
}

static void add_job(JobList *list, const SlurmJob *job, JobNumbers numbers)
{
    SlurmJob *copy = arena_new(&list->arena, 1, sizeof(*copy));
    *copy = *job;
    copy->common.id = field_job_id(&list->arena, numbers);
    ARRAY_PUSH(list->jobs, &copy->common);
}

/* Adds a job for each pending task that shares the record. `ranges` is like "1,4-9,20-40:5%2",
 * where the number after "%" is the throttle. */
static void add_tasks(JobList *list, const SlurmJob *job, JobNumbers numbers, const char *ranges)
{
    char *rest = NULL;
    do {
        unsigned long first = strtoul(ranges, &rest, 10);
        unsigned long last = *rest == '-' ? strtoul(rest + 1, &rest, 10) : first;
        unsigned long step = *rest == ':' ? strtoul(rest + 1, &rest, 10) : 1;
        for (unsigned long task = first; rest != ranges && step > 0 && task <= last; task += step) {
            numbers.task = (uint32_t)task;
            add_job(list, job, numbers);
        }
        ranges = rest + 1;
    } while (*rest == ',');
}

static void add_record(JobList *list, const slurm_job_info_t *record)
{
    SlurmJob job = read_job(&list->arena, record);
    JobNumbers numbers = {record->job_id, record->array_job_id, record->array_task_id,
                          record->het_job_id, record->het_job_offset};
    if (record->array_task_str != NULL) {
        add_tasks(list, &job, numbers, record->array_task_str);
    } else if (record->array_job_id == 0 || record->array_task_id != NO_VAL) {
        add_job(list, &job, numbers);
    }
}

/* Fills in the fields that depend on a job's position in the sorted list. Running tasks do not
 * count toward a throttle, so that the next tasks are steered before they can start. */
static void index_and_throttle_jobs(JobList *list)
{
    uint32_t array = 0;
    uint32_t waiting = 0;
    for (size_t i = 0; i < list->jobs.count; i++) {
        SlurmJob *job = (SlurmJob *)list->jobs.items[i];
        job->index = i;
        if (job->array != array) {
            array = job->array;
            waiting = 0;
        }
        if (job->common.phase != PHASE_PENDING) {
            continue;
        }
        /* The bridge's own hold results from the daemon's answer, so it is not reported back. */
        bool is_held_back = job->is_dependent || (job->is_held && !job_has_our_hold(job));
        job->is_throttled = job->throttle > 0 && waiting >= job->throttle;
        job->common.is_blocked = is_held_back || job->is_throttled;
        waiting += job->throttle > 0 && !is_held_back;
    }
}

bool snapshot_refresh(Snapshot *snapshot, Error *error)
{
    job_info_msg_t *reply = NULL;
    if (slurm_load_jobs(snapshot->last_update, &reply, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS) {
        return errno == SLURM_NO_CHANGE_IN_DATA || fail_in_libslurm(error, "read Slurm's jobs");
    }
    job_list_free(&snapshot->list);
    for (uint32_t i = 0; i < reply->record_count; i++) {
        if ((reply->job_array[i].job_state & JOB_REVOKED) == 0) {
            add_record(&snapshot->list, &reply->job_array[i]);
        }
    }
    job_list_sort(&snapshot->list);
    index_and_throttle_jobs(&snapshot->list);
    snapshot->last_update = reply->last_update;
    slurm_free_job_info_msg(reply);
    return true;
}

bool controller_is_accounting_current(void)
{
    stats_info_request_msg_t request = {.command_id = STAT_COMMAND_GET};
    stats_info_response_msg_t *reply = NULL;
    if (slurm_get_statistics(&reply, &request) != SLURM_SUCCESS) {
        return false;
    }
    bool is_empty = reply->dbd_agent_queue_size == 0;
    slurm_free_stats_response_msg(reply);
    return is_empty;
}

/* Turns Slurm's error number into an Error. Returns true if the job has only started or ended. */
static bool check_refusal(const SlurmJob *job, int cause, Error *error)
{
    if (cause == ESLURM_INVALID_JOB_ID || cause == ESLURM_ALREADY_DONE ||
        cause == ESLURM_JOB_FINISHED || cause == ESLURM_JOB_NOT_PENDING) {
        return true;
    }
    ErrorCode code = ERROR_FAILED_PRECONDITION;
    if (cause == ESLURM_ACCESS_DENIED || cause == ESLURM_USER_ID_MISSING) {
        code = ERROR_PERMISSION_DENIED;
    } else if (cause < ESLURM_INVALID_PARTITION_NAME || cause >= ESLURMD_KILL_TASK_FAILED) {
        /* Numbers outside the range of the controller's refusals mean that it did not answer. */
        code = ERROR_UNAVAILABLE;
    }
    return FAIL(error, code, "cannot update job %s in Slurm: %s", job->common.id,
                slurm_strerror(cause));
}

/* Returns 0 or Slurm's error number. Both of libslurm's functions are needed: only
 * slurm_update_job2 reads the reply for a task of an array, but it leaks any other reply. */
static int send_update(job_desc_msg_t *change)
{
    if (change->job_id_str == NULL) {
        return slurm_update_job(change) == SLURM_SUCCESS ? 0 : errno;
    }
    job_array_resp_msg_t *tasks = NULL;
    int cause = slurm_update_job2(change, &tasks) == SLURM_SUCCESS ? 0 : errno;
    if (tasks != NULL) {
        cause = tasks->job_array_count > 0 ? (int)tasks->error_code[0] : cause;
        slurm_free_job_array_resp(tasks);
    }
    return cause;
}

bool controller_update(const JobUpdate *update, Error *error)
{
    const SlurmJob *job = update->job;
    job_desc_msg_t change;
    slurm_init_job_desc_msg(&change);
    version_set_job_id(&change, job->common.number);
    change.job_id_str = job->array != 0 && !update->is_for_record ? (char *)job->common.id : NULL;
    change.site_factor = (uint32_t)(NICE_OFFSET + update->site_factor);
    if (update->hold != HOLD_KEEP) {
        change.priority = update->hold == HOLD_PLACE ? 0 : INFINITE;
    }
    int cause = send_update(&change);
    return cause == 0 || check_refusal(job, cause, error);
}
