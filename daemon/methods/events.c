#include "lib/engine/commands/events.h"
#include "daemon/api/messages.h"
#include "daemon/commit/command.h"
#include "daemon/daemon.h"
#include "daemon/methods/handlers.h"
#include "daemon/store/archive.h"
#include "daemon/store/job_lookup.h"
#include "lib/engine/commands/transitions.h"
#include "proto/codec/message.h"

enum {
    BATCH_EVENTS_MAX = 10000,
    LOST_IDS_MAX = 1000,
};

static bool read_submit(const Fairshare__V1__SubmitEvent *submit, JobEvent *event, Error *error)
{
    Resources size = resources_of(submit->size);
    event->project = submit->project;
    event->user = submit->user;
    event->held = submit->held;
    event->edit = (JobEdit){
        .partition = submit->partition,
        .job_class = submit->job_class,
        .size = {amount_given(size.of[RESOURCE_CORES]), amount_given(size.of[RESOURCE_GPUS]),
                 amount_given(size.of[RESOURCE_MEMORY]), amount_given(size.of[RESOURCE_NODES])},
        .time_limit = amount_given(submit->time_limit),
        .priority = OPTIONAL_FIELD(submit, priority),
        .not_before = amount_given(submit->not_before),
        .work_done = amount_given(submit->work_done),
    };
    if (!event->submit_time.given) {
        event->submit_time = event->time;
    }
    return job_edit_parse_billing_rate(&event->edit, submit->billing_rate, error) &&
           job_edit_parse(&event->edit, submit->value, submit->duration, error);
}

static bool read_start(const Fairshare__V1__StartEvent *start, JobEvent *event, Error *error)
{
    event->is_backfilled = start->backfilled;
    return billing_parse_stated_run(start->billing_rate, start->usage_factor, &event->billing,
                                    error);
}

static bool read_change(const Fairshare__V1__ChangeEvent *change, JobEvent *event, Error *error)
{
    event->edit = (JobEdit){
        .partition = change->partition,
        .job_class = change->job_class,
        .time_limit = OPTIONAL_FIELD(change, time_limit),
        .priority = OPTIONAL_FIELD(change, priority),
        .not_before = OPTIONAL_FIELD(change, not_before),
        .work_done = OPTIONAL_FIELD(change, work_done),
    };
    resources_edit_of(change->size, event->edit.size);
    return job_edit_parse_billing_rate(&event->edit, change->billing_rate, error) &&
           job_edit_parse(&event->edit, change->value, change->duration, error);
}

static bool read_event(const Fairshare__V1__JobEvent *message, JobEvent *event, Error *error)
{
    _Static_assert(FAIRSHARE__V1__JOB_EVENT__KIND_CHANGE - FAIRSHARE__V1__JOB_EVENT__KIND_SUBMIT ==
                       EVENT_CHANGE,
                   "the kinds of event are numbered alike");
    Error problem;
    if (!text_check_message(&message->base, true, &problem)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "%s", problem.message);
    }
    if (message->kind_case == FAIRSHARE__V1__JOB_EVENT__KIND__NOT_SET) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the event has no kind that this daemon knows; set one, such as submit");
    }
    *event = (JobEvent){
        .kind = (EventKind)(message->kind_case - FAIRSHARE__V1__JOB_EVENT__KIND_SUBMIT),
        .id = message->id,
        .raw_id = message->raw_id,
        .submit_time = amount_unless_zero(message->submit_time),
        .run_number = amount_unless_zero(message->run),
        .time = amount_unless_zero(message->time),
        .is_already_accepted = message->already_accepted,
    };
    if (event->kind == EVENT_START) {
        return read_start(message->start, event, error);
    }
    if (event->kind == EVENT_SUBMIT) {
        return read_submit(message->submit, event, error);
    }
    return event->kind != EVENT_CHANGE || read_change(message->change, event, error);
}

bool call_read_event(const Call *call, const char *cluster, const Fairshare__V1__JobEvent *message,
                     JobEvent *event)
{
    if (!read_event(message, event, call->error)) {
        return false;
    }
    event->cluster = call_event_cluster(call, cluster, message);
    event->is_from_user =
        event->cluster != NULL && !rights_manage(&call->rights, event->cluster->entity.name);
    return event->cluster != NULL;
}

/* Taken for a new job, an archived one would be billed twice. */
static bool check_not_archived(const Call *call, const JobEvent *event)
{
    Database *database = store_database(call->daemon->store);
    int64_t cluster = event->cluster->entity.id;
    return !event->submit_time.given ||
           !archive_covers(database, call->engine, cluster, event->submit_time.value) ||
           FAIL(call->error, ERROR_FAILED_PRECONDITION,
                "job '%s' is not in the database, and jobs submitted before %s may have been "
                "archived; if it was never billed, report it with a later submission time",
                event->id, units_format_time(archived_until(database, cluster)).text);
}

static JobHistory load_history(const Call *call, const JobEvent *event)
{
    Store *store = call->daemon->store;
    int64_t time = event_time(engine_site(call->engine), event);
    JobHistoryQuery key = {
        .cluster = event->cluster,
        .id = event->id,
        .raw_id = event->raw_id,
        .submit_time = amount_or(event->submit_time, time),
        .time = time,
        .run_number = amount_or(event->run_number, 0),
        .is_submission = event->kind == EVENT_SUBMIT,
    };
    return store_load_job_history(store, call->engine, &key);
}

static bool names_known_job(const JobHistory *history, const JobEvent *event)
{
    for (size_t i = 0; i < history->jobs.count; i++) {
        const Job *job = history->jobs.items[i];
        if (job->submit_time == event->submit_time.value && strcmp(job->id, event->id) == 0) {
            return true;
        }
    }
    return false;
}

/* An array task that the events know by one id may have been imported by the other. */
static void absorb_twins(const Call *call, JobHistory *history, const Job *job)
{
    for (size_t i = 0; i < history->runs.count; i++) {
        Run *run = history->runs.items[i];
        if (run->job == job && run_assumes(run, ASSUMED_RAW_ID) && run_has_stated_end(run) &&
            !run_assumes(run, ASSUMED_NUMBER) && !run->is_refunded) {
            JobHistory twin = {0};
            DuplicateQuery key = {job->cluster,
                                  job->membership,
                                  job->id,
                                  .cores = run->shape.size.of[RESOURCE_CORES],
                                  .submit_time = {run->number == 1, job->submit_time},
                                  .span = {run->start_time, run->end_time},
                                  .reported = run};
            job_history_add_duplicate(&twin, store_database(call->daemon->store), call->engine,
                                      &key);
            bool is_found = twin.jobs.count > 0;
            if (is_found && !job_history_has_job(history, twin.jobs.items[0]->serial)) {
                event_absorb_duplicate(history, run, &twin);
            }
            job_history_free(&twin);
            if (is_found) {
                return; /* the two ids are linked, so later reports find the twin's other runs */
            }
        }
    }
}

static bool apply_event(const Call *call, const JobEvent *event, EventResult *result)
{
    if (!event_needs_history(event)) {
        return event_apply(call->engine, event, NULL, result, call->error);
    }
    JobHistory history = load_history(call, event);
    bool is_applied = (names_known_job(&history, event) || check_not_archived(call, event)) &&
                      event_apply(call->engine, event, &history, result, call->error);
    if (is_applied && result->changed) {
        absorb_twins(call, &history, result->job);
    }
    job_history_free(&history);
    return is_applied;
}

static Fairshare__V1__EventResult *report_event(const Call *call, const char *cluster,
                                                const Fairshare__V1__JobEvent *message)
{
    Fairshare__V1__EventResult *reply = ARENA_MESSAGE(call->arena, event_result);
    JobEvent event = {0};
    EventResult result;
    bool is_applied =
        call_read_event(call, cluster, message, &event) && apply_event(call, &event, &result);
    free(event.edit.value);
    free(event.edit.duration);
    Counters *counters = &call->daemon->counters;
    if (!is_applied) {
        counters->events_refused++;
        reply->error = error_to_message(call->arena, call->error);
        return reply;
    }
    counters->events_applied += result.changed;
    counters->events_unchanged += !result.changed;
    reply->changed = result.changed;
    reply->submit_time = result.job->submit_time;
    reply->run = result.job->run_number;
    reply->state = (Fairshare__V1__JobState)result.job->state;
    if (result.warning != NULL) {
        reply->warning = arena_copy_text(call->arena, result.warning);
    }
    return reply;
}

bool handle_report_events(Call *call)
{
    const Fairshare__V1__ReportEventsRequest *request = call->request;
    Fairshare__V1__ReportEventsResponse *response = call->response;
    if (request->n_events > BATCH_EVENTS_MAX) {
        return FAIL(call->error, ERROR_RESOURCE_EXHAUSTED,
                    "%zu events are over the limit of %d in one request; split them",
                    request->n_events, BATCH_EVENTS_MAX);
    }
    if (request->n_events == 0 || text_is_given(request->cluster)) {
        Cluster *cluster = call_cluster(call, request->cluster);
        if (cluster == NULL) {
            return false;
        }
        if (request->n_events == 0) {
            cluster_hear(call->engine, cluster);
        }
    }
    response->sequence = call->daemon->sequence;
    response->results = arena_new(call->arena, request->n_events, sizeof(*response->results));
    for (size_t i = 0; i < request->n_events; i++) {
        response->results[response->n_results++] =
            report_event(call, request->cluster, request->events[i]);
        command_save_changes(call);
    }
    return true;
}

bool handle_begin_sync(Call *call)
{
    const Fairshare__V1__BeginSyncRequest *request = call->request;
    Fairshare__V1__BeginSyncResponse *response = call->response;
    Cluster *cluster = call_cluster(call, request->cluster);
    if (cluster == NULL) {
        return false;
    }
    response->sync_id = sync_begin(call->engine, cluster);
    response->heard_time = cluster->catch_up_time;
    return true;
}

bool handle_end_sync(Call *call)
{
    const Fairshare__V1__EndSyncRequest *request = call->request;
    Fairshare__V1__EndSyncResponse *response = call->response;
    Cluster *cluster = call_cluster(call, request->cluster);
    JobList lost = {0};
    if (cluster == NULL || !sync_end(call->engine, cluster, request->sync_id, &lost, call->error)) {
        return false;
    }
    response->lost_jobs = (int64_t)lost.count;
    response->lost_ids = arena_new(call->arena, LOST_IDS_MAX, sizeof(*response->lost_ids));
    for (size_t i = 0; i < lost.count && i < LOST_IDS_MAX; i++) {
        response->lost_ids[response->n_lost_ids++] =
            arena_copy_text(call->arena, lost.items[i]->id);
    }
    ARRAY_FREE(lost);
    return true;
}
