#include "client/simulator/trace.h"

#include <inttypes.h>

#include "client/import/columns.h"
#include "client/import/job_sheet.h"
#include "client/import/sacct.h"
#include "client/import/swf.h"
#include "client/import/text_file.h"
#include "lib/engine/model/resources.h"

/* Submission times may be epoch seconds, and the replay must still end before the year 9999. */
#define SUBMIT_TIME_MAX (TIME_MAX / 2)

TraceUser *trace_ensure_user(Trace *trace, const char *project_name, const char *name)
{
    TraceProject *project = registry_ensure(&trace->projects, &trace->projects.names,
                                            ENTITY_PROJECT, project_name, sizeof(*project));
    TraceUser *user =
        registry_ensure(&trace->users, &project->users, ENTITY_MEMBERSHIP, name, sizeof(*user));
    user->project = project;
    return user;
}

bool trace_job_check(const TraceJob *job, Error *error)
{
    if (job->submit_time < 0 || job->submit_time > SUBMIT_TIME_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the submit time, %" PRId64 ", is out of range; give seconds from 0",
                    job->submit_time);
    }
    if (job->time_limit > DURATION_MAX ||
        amount_multiply(job->cores, job->time_limit) == INT64_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the job asks for over 100 years, or over 2^63 core-seconds; check its times");
    }
    return true;
}

void trace_add_job(Trace *trace, TraceJob job)
{
    int64_t usage = width_usage(trace_job_width(&job), job.run_time);
    job.user->project->usage = amount_add(job.user->project->usage, usage);
    trace->usage = amount_add(trace->usage, usage);
    if (trace->jobs.count == 0 || job.submit_time < trace->first_submit_time) {
        trace->first_submit_time = job.submit_time;
    }
    trace->last_submit_time = amount_max(trace->last_submit_time, job.submit_time);
    ARRAY_PUSH(trace->jobs, job);
}

void trace_set_start(Trace *trace, size_t position, int64_t time)
{
    TraceJob *job = &trace->jobs.items[position];
    job->start_time = time;
    if (trace_job_ending(job) == EVENT_REQUEUE) {
        trace->jobs.items[position + 1].submit_time = trace_job_end_time(job);
    }
}

void trace_set_placement(Trace *trace, size_t position, Placement *placement)
{
    TraceJob *job = &trace->jobs.items[position];
    job->placement = placement;
    if (placement != NULL) {
        demand_bill_on(&job->details->demand, placement);
    }
}

static void describe_demand(JobEdit *edit, const Demand *demand)
{
    edit->partition = demand->partition->entity.name;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        edit->size[i] = amount_given(demand->size.of[i]);
    }
    const Requirements *wanted = demand->requirements;
    if (wanted != NULL) {
        edit->resources = wanted->resources;
        edit->features = wanted->features;
        edit->nodes = wanted->nodes;
        edit->excluded_nodes = wanted->excluded_nodes;
        edit->exclusive = (OptionalAmount){wanted->exclusive, wanted->exclusive};
    }
}

/* Sets all that a scheduler learns of a run before it ends, which never includes the run time. */
static void describe_request(JobEdit *edit, const TraceJob *job, int64_t epoch)
{
    if (job->record != NULL) {
        *edit = job->record->request;
        edit->not_before.value += edit->not_before.given ? epoch : 0;
    } else {
        edit->size[RESOURCE_CORES] = amount_given(job->cores);
        edit->billing_rate = job->billing_rate;
        edit->priority = job->details != NULL ? job->details->priority : (OptionalAmount){0};
    }
    if (trace_job_demand(job) != NULL) {
        describe_demand(edit, trace_job_demand(job));
    }
    edit->sets_billing_rate = true;
    edit->time_limit = amount_given(job->time_limit);
    edit->sets_value = job->value != NULL;
    edit->value = job->value;
    edit->sets_duration = job->duration != NULL;
    edit->duration = job->duration;
}

void trace_job_event(const TraceJob *job, EventKind kind, const char *id, int64_t epoch,
                     JobEvent *event)
{
    *event = (JobEvent){.kind = kind, .id = id};
    if (kind == EVENT_SUBMIT || kind == EVENT_CHANGE) {
        event->project = job->user->project->entity.name;
        event->user = job->user->entity.name;
        describe_request(&event->edit, job, epoch);
        /* The machine has admitted it, though its lists may name nodes that are not there. */
        event->is_already_accepted = trace_job_demand(job) != NULL;
    } else if (kind == EVENT_START && job->placement != NULL && job->placement->nodes.count > 0) {
        event->placement = job->placement;
    } else if (kind == EVENT_START && trace_job_period(job) == RUN_BEFORE_WINDOW &&
               trace_job_demand(job) != NULL) {
        event->nodes = job->record->nodes;
        event->is_already_accepted = true;
    }
}

ShortText trace_recovery_rate(const Trace *trace, const TraceProject *project)
{
    int64_t span = amount_max(trace->last_submit_time - trace->first_submit_time, 1);
    return units_format("%" PRId64 "/%" PRId64, project->usage, span);
}

static void release_project(void *entity)
{
    TraceProject *project = entity;
    name_table_clear(&project->users);
}

void trace_free(Trace *trace)
{
    registry_free(&trace->projects, release_project);
    registry_free(&trace->users, NULL);
    for (size_t i = 0; i < trace->jobs.count; i++) {
        free(trace->jobs.items[i].value);
        free(trace->jobs.items[i].duration);
        placement_free(trace->jobs.items[i].placement);
    }
    ARRAY_FREE(trace->jobs);
    ARRAY_FREE(trace->skipped_ids);
    remarks_free(&trace->remarks);
    arena_free(&trace->records);
}

/* ---- Reading a file ---- */

typedef struct {
    int64_t time;
    int64_t cores; /* taken at that time; negative if freed */
} LoadChange;

/* Takes the runs of sacct's output or of a table of jobs. */
typedef struct {
    Trace *trace;
    bool is_table;
    ARRAY(LoadChange) changes;
    Resizes resizes;
} RunReader;

/* Sets `demand`, or else counts the job as one that the machine could never run. */
static bool admit_job(Trace *trace, const RunLine *line, Demand *demand)
{
    const Fairshare__V1__PastRun *run = line->run;
    ResourceSet held = resources_message_read(run->size);
    Requirements as_held = {.resources = held.named};
    Error reason;
    bool fits =
        machine_admit(trace->machine, run->partition, held.size,
                      line->requirements != NULL ? line->requirements : &as_held, demand, &reason);
    resource_list_free(&held.named);
    if (!fits) {
        bad_rows_add(&trace->unfit_rows, run->line, reason.message);
    }
    return fits;
}

/* Gives the job its details, if it needs any. Returns false if it has to be skipped. */
static bool describe_job(Trace *trace, const RunLine *line, TraceJob *job)
{
    JobDetails details = {.priority = line->priority};
    if (trace->machine != NULL && !admit_job(trace, line, &details.demand)) {
        return false;
    }
    if (trace->cores > 0 && job->cores > trace->cores) {
        return false;
    }
    const char *id = line->run->id;
    if (line->requirements != NULL && strcmp(id, units_format_name("", job->id).text) != 0) {
        details.name = arena_copy_text(&trace->records, id);
    }
    if (trace->machine != NULL || details.priority.given || details.name != NULL) {
        job->details =
            memcpy(arena_new(&trace->records, 1, sizeof(details)), &details, sizeof(details));
    }
    return true;
}

static void note_bad_row(RunReader *reader, const RunLine *line)
{
    Trace *trace = reader->trace;
    bad_rows_add(&trace->bad_rows, line->run->line, line->skip_reason);
    if (reader->is_table && trace->bad_rows.count <= COLUMN_PROBLEMS_SHOWN) {
        remarks_add_problem(&trace->remarks, (int)line->run->line, line->skip_reason);
    }
}

static bool add_run(void *context, const RunLine *line, Error *error)
{
    RunReader *reader = context;
    Trace *trace = reader->trace;
    Fairshare__V1__PastRun *run = line->run;
    if (line->is_bad) {
        note_bad_row(reader, line);
    }
    if (line->skip_reason != NULL) {
        if (!line->is_step) {
            ARRAY_PUSH(trace->skipped_ids, line->number);
        }
        return true;
    }
    resizes_note(&reader->resizes, line);
    resizes_apply(&reader->resizes, run);
    TraceJob job = {
        .id = line->number,
        .submit_time = amount_max(run->submit_time, run->not_before),
        .time_limit = run->time_limit > 0 ? run->time_limit : run->run_time,
        .cores = run->size->cores,
    };
    job.run_time = amount_min(run->run_time, job.time_limit);
    if (!describe_job(trace, line, &job)) {
        ARRAY_PUSH(trace->skipped_ids, line->number);
        return true;
    }
    if (!billing_parse_stated(run->billing_rate, &job.billing_rate, error) ||
        !trace_job_check(&job, error)) {
        return false;
    }
    job.user = trace_ensure_user(trace, run->project, run->user);
    trace_add_job(trace, job);
    ARRAY_PUSH(reader->changes, ((LoadChange){run->start_time, job.cores}));
    ARRAY_PUSH(reader->changes, ((LoadChange){run->start_time + run->run_time, -job.cores}));
    return true;
}

static int compare_changes(const void *left, const void *right)
{
    const LoadChange *a = left;
    const LoadChange *b = right;
    return a->time != b->time ? amount_compare(a->time, b->time)
                              : amount_compare(a->cores, b->cores);
}

static int64_t peak_cores(RunReader *reader)
{
    ARRAY_SORT(reader->changes, compare_changes);
    int64_t peak = 0;
    int64_t in_use = 0;
    for (size_t i = 0; i < reader->changes.count; i++) {
        in_use = amount_add(in_use, reader->changes.items[i].cores);
        peak = amount_max(peak, in_use);
    }
    return amount_min(peak, RESOURCE_MAX);
}

static bool check_runs(const Trace *trace, bool is_table, Error *error)
{
    if (is_table && trace->bad_rows.count > 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "nothing was replayed; correct the bad rows (%" PRId64 " in all)",
                    trace->bad_rows.count);
    }
    if (trace->jobs.count == 0 && trace->bad_rows.count > 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "no run can be read: %s",
                    trace->bad_rows.first.message);
    }
    return trace->jobs.count > 0 || FAIL(error, ERROR_INVALID_ARGUMENT,
                                         "it has no job that ran, has ended and fits the capacity");
}

/* Each run becomes a job, submitted when it became eligible. If no number of cores was given, the
 * trace gets the most that were in use at once. */
static bool read_runs(Trace *trace, Lines *lines, bool is_table, Error *error)
{
    RunReader reader = {.trace = trace, .is_table = is_table};
    RunSink sink = {add_run, &reader};
    bool is_read =
        is_table ? job_sheet_read(lines, (JobSheetOptions){.remarks = &trace->remarks}, sink, error)
                 : sacct_read(lines, (SacctOptions){0}, sink, error);
    if (trace->cores == 0) {
        trace->cores = peak_cores(&reader);
        trace->has_peak_cores = is_table;
    }
    ARRAY_FREE(reader.changes);
    resizes_free(&reader.resizes);
    return is_read && check_runs(trace, is_table, error);
}

static bool describe_swf_job(Trace *trace, int64_t line, TraceJob *job)
{
    Fairshare__V1__Resources size = FAIRSHARE__V1__RESOURCES__INIT;
    size.cores = job->cores;
    Fairshare__V1__PastRun run = FAIRSHARE__V1__PAST_RUN__INIT;
    run.line = line;
    run.size = &size;
    return describe_job(trace, &(RunLine){.run = &run}, job);
}

static bool read_swf_job(Trace *trace, char *line, int64_t number, Error *error)
{
    int64_t fields[SWF_FIELD_COUNT];
    if (!swf_read_fields(line, fields, error)) {
        return false;
    }
    if (trace->cores < 1 || trace->cores > RESOURCE_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "no '; MaxProcs: N' line with N from 1 to 10^12 comes before the first job; "
                    "give --cores");
    }
    TraceJob job = {
        .id = fields[SWF_ID],
        .submit_time = fields[SWF_SUBMIT_TIME],
        .time_limit = fields[fields[SWF_TIME_LIMIT] > 0 ? SWF_TIME_LIMIT : SWF_RUN_TIME],
        .cores = fields[SWF_CORES],
    };
    job.run_time = amount_min(fields[SWF_RUN_TIME], job.time_limit);
    if (job.run_time <= 0 || job.cores <= 0 || job.cores > trace->cores ||
        (trace->machine != NULL && !describe_swf_job(trace, number, &job))) {
        ARRAY_PUSH(trace->skipped_ids, job.id);
        return true;
    }
    if (!trace_job_check(&job, error)) {
        return false;
    }
    job.user = trace_ensure_user(trace, swf_project_name(fields).text, swf_user_name(fields).text);
    trace_add_job(trace, job);
    return true;
}

static bool read_swf(Trace *trace, Lines *lines, Error *error)
{
    for (char *line = lines_next(lines); line != NULL; line = lines_next(lines)) {
        bool is_read = swf_is_comment(line) ? swf_read_label(line, "MaxProcs", &trace->cores, error)
                                            : read_swf_job(trace, line, lines_number(lines), error);
        if (!is_read) {
            return lines_fail_with_number(lines, error);
        }
    }
    return lines_check(lines, error);
}

static bool check_has_jobs(const Trace *trace, Error *error)
{
    if (trace->jobs.count > 0) {
        return true;
    }
    if (trace->skipped_ids.count == 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it has no jobs, only comments or nothing");
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "all its jobs were skipped, for having no run time (field 4), or cores (field 5) "
                "outside 1 to %" PRId64,
                trace->cores);
}

static bool is_more_than_cores(const ReplayMachine *machine)
{
    const int64_t *size = machine->capacity.size.of;
    return machine->capacity.named.count > 0 ||
           size[RESOURCE_GPUS] + size[RESOURCE_MEMORY] + size[RESOURCE_NODES] > 0;
}

bool trace_read(Trace *trace, const char *path, const ReplayMachine *machine, Error *error)
{
    *trace = (Trace){0};
    if (machine != NULL) {
        trace->cores = machine->capacity.size.of[RESOURCE_CORES];
        trace->machine = is_more_than_cores(machine) ? machine : NULL;
    }
    Lines *lines = lines_open(path, error);
    if (lines == NULL) {
        return false;
    }
    bool is_table = lines_look_like_job_sheet(lines);
    bool is_valid = is_table || lines_look_like_sacct(lines)
                        ? read_runs(trace, lines, is_table, error)
                        : read_swf(trace, lines, error) && check_has_jobs(trace, error);
    lines_close(lines);
    return is_valid || FAIL_IN(error, "%s", path);
}
