/* The methods on jobs: reporting their events, syncing a cluster, expediting a job, and reading the
 * history. The engine keeps only live jobs, so a handler first loads any history that an event
 * needs, and then gives both to the engine. */
#include <stdio.h>

#include "daemon/api/jobs.h"
#include "daemon/methods/handlers.h"
#include "daemon/store/archive.h"
#include "daemon/store/history.h"
#include "daemon/store/job_lookup.h"
#include "daemon/store/jobs.h"

enum {
    BATCH_EVENTS_MAX = 10000,
    LOST_IDS_MAX = 1000,
};

/* --- Events and syncs --- */

bool call_read_event(const Call *call, const char *cluster, const Fairshare__V1__JobEvent *message,
                     JobEvent *event)
{
    if (!job_event_of(call->arena, message, event, call->error)) {
        return false;
    }
    event->cluster = call_event_cluster(call, cluster, message);
    event->is_from_user =
        event->cluster != NULL && !rights_manage(&call->rights, event->cluster->entity.name);
    return event->cluster != NULL && job_event_read_placement(message, event, call->error);
}

/* An array task has two ids. Events may use one, while an import has stored it under the other. The
 * copy is found by the run's times, so it cannot be loaded before the event has set them. */
static void merge_duplicates(const Call *call, JobHistory *history, const EventResult *result)
{
    JobHistory found = {0};
    for (size_t i = 0; i < history->runs.count && found.jobs.count == 0; i++) {
        DuplicateQuery query;
        if (event_duplicate_query(result, history->runs.items[i], &query)) {
            job_history_add_duplicate(&found, call->database, call->engine, &query);
            event_merge_duplicate(history, query.reported, &found);
        }
    }
    job_history_free(&found);
}

static bool apply_event(const Call *call, const JobEvent *event, EventResult *result)
{
    if (!event_needs_history(event)) {
        return event_apply(call->engine, event, NULL, result, call->error);
    }
    JobHistoryQuery query = event_history_query(call->engine, event);
    JobHistory history = job_history_load(call->database, call->engine, &query, call->unused_ids);
    bool is_applied = event_apply(call->engine, event, &history, result, call->error);
    if (is_applied && result->changed) {
        merge_duplicates(call, &history, result);
    }
    job_history_free(&history);
    return is_applied;
}

static Fairshare__V1__EventResult *report_event(const Call *call, Counters *counters,
                                                const char *cluster,
                                                const Fairshare__V1__JobEvent *message)
{
    Fairshare__V1__EventResult *reply = ARENA_MESSAGE(call->arena, event_result);
    JobEvent event = {0};
    EventResult result;
    bool is_applied =
        call_read_event(call, cluster, message, &event) && apply_event(call, &event, &result);
    job_event_free(&event);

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

/* Each event is one write step, because the next event may look up the same job in the database. */
static void report_next_event(Call *call, void *counters)
{
    const Fairshare__V1__ReportEventsRequest *request = call->request;
    Fairshare__V1__ReportEventsResponse *response = call->response;
    size_t i = response->n_results++;
    response->results[i] = report_event(call, counters, request->cluster, request->events[i]);
    if (response->n_results < request->n_events) {
        call_continue(call, report_next_event, counters);
    }
}

HANDLER_OF(ReportEvents, Counters *counters)
{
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
            cluster_note_report(call->engine, cluster);
        }
    }
    response->sequence = call->sequence;
    response->results = arena_new(call->arena, request->n_events, sizeof(*response->results));
    if (request->n_events > 0) {
        call_continue(call, report_next_event, counters);
    }
    return true;
}

HANDLER(BeginSync)
{
    Cluster *cluster = call_cluster(call, request->cluster);
    if (cluster == NULL) {
        return false;
    }
    response->sync_id = sync_begin(call->engine, cluster);
    response->heard_time = cluster->catch_up_time;
    return true;
}

HANDLER(EndSync)
{
    Cluster *cluster = call_cluster(call, request->cluster);
    JobList lost = {0};
    if (cluster == NULL || !sync_end(call->engine, cluster, request->sync_id, &lost, call->error)) {
        return false;
    }
    response->lost_jobs = (int64_t)lost.count;
    for (size_t i = 0; i < lost.count && i < LOST_IDS_MAX; i++) {
        MESSAGE_APPEND_TEXT(call->arena, response, lost_ids, lost.items[i]->id);
    }
    ARRAY_FREE(lost);
    return true;
}

HANDLER(ExpediteJob)
{
    const Cluster *cluster = call_cluster(call, request->cluster);
    Job *job = cluster != NULL
                   ? job_require_expeditable(cluster, request->id, request->undo, call->error)
                   : NULL;
    if (job == NULL) {
        return false;
    }
    if (!request->undo && !text_is_given(request->reason)) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT, "give a reason, for the record");
    }
    if (job->expedited || !request->undo) {
        job_set_expedited(call->engine, job, !request->undo);
        call->changes.expedite = (Expedite){
            job->serial, job->expedited, engine_now(call->engine), {call->author, request->reason}};
    }
    return true;
}

/* --- The history of jobs --- */

/* A hidden job gets the same error as an unknown one. */
static void refuse_unknown_job(const Call *call, const char *id, int64_t submit_time)
{
    bool has_archive = archived_until(call->database, 0) > 0;
    error_set(call->error, ERROR_NOT_FOUND, "the cluster has no job '%s'%s; check the id%s", id,
              submit_time != 0 ? " with that submission time" : "",
              has_archive ? ", or look among the archived jobs" : "");
}

int64_t call_job_serial(const Call *call, const char *cluster_name, const char *id,
                        int64_t submit_time)
{
    const Cluster *cluster = text_is_given(cluster_name)
                                 ? name_require_ever(&call->site->clusters.names, ENTITY_CLUSTER,
                                                     cluster_name, call->error)
                                 : call_cluster(call, NULL);
    if (cluster == NULL) {
        return 0;
    }
    int64_t serial = job_find_serial(call->database, cluster, id, amount_unless_zero(submit_time));
    if (serial == 0) {
        refuse_unknown_job(call, id, submit_time);
    }
    return serial;
}

static Fairshare__V1__ListHistoryResponse *
read_history_page(Database *database, const HistoryFilter *filter, Arena *arena)
{
    Fairshare__V1__ListHistoryResponse *page = ARENA_MESSAGE(arena, list_history_response);
    history_read(database, filter, arena, page);
    for (size_t i = 0; i < page->n_jobs; i++) {
        Fairshare__V1__Job *job = page->jobs[i];
        if (job->expedite != NULL &&
            !visibility_has_member_reason(&filter->visibility, job->project, job->user)) {
            job->expedite->reason = "";
        }
    }
    return page;
}

Fairshare__V1__Job *call_read_job(const Call *call, const char *cluster, const char *id,
                                  int64_t submit_time)
{
    HistoryFilter filter = {
        .serial = call_job_serial(call, cluster, id, submit_time),
        .visibility = visibility_of_activity(call),
        .page_size = 1,
        .now = engine_now(call->engine),
    };
    if (filter.serial == 0) {
        return NULL;
    }
    const Fairshare__V1__ListHistoryResponse *page =
        read_history_page(call->database, &filter, call->arena);
    if (page->n_jobs == 0) {
        refuse_unknown_job(call, id, submit_time);
        return NULL;
    }
    return page->jobs[0];
}

HANDLER(GetJob)
{
    response->job = call_read_job(call, request->cluster, request->id, request->submit_time);
    return response->job != NULL;
}

static bool filter_by_name(const Call *call, const char *what, const char *name,
                           char filter[NAME_LENGTH_MAX + 1])
{
    snprintf(filter, NAME_LENGTH_MAX + 1, "%s", name);
    return !text_is_given(name) || name_check(what, name, call->error);
}

static bool filter_by_state(const Call *call, Fairshare__V1__JobState state, HistoryFilter *filter)
{
    if (state < FAIRSHARE__V1__JOB_STATE__JOB_STATE_UNSPECIFIED ||
        state > FAIRSHARE__V1__JOB_STATE__JOB_STATE_REQUEUED) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "%d is no state that this daemon knows; give a JobState", (int)state);
    }
    filter->state = state != 0 ? job_state_name((JobState)state) : NULL;
    return true;
}

static const ProtobufCMessage *report_history(Database *database, const void *filter, Arena *arena)
{
    return &read_history_page(database, filter, arena)->base;
}

HANDLER_OF(ListHistory, Readers *readers)
{
    HistoryFilter filter = {
        .since = request->since,
        .until = request->until,
        .visibility = visibility_of_activity(call),
        .now = engine_now(call->engine),
    };
    return call_filter(call, &call->site->clusters, ENTITY_CLUSTER, request->cluster,
                       &filter.cluster) &&
           call_filter(call, &call->site->share_nodes, ENTITY_PROJECT, request->project,
                       &filter.project) &&
           call_filter(call, &call->site->partitions, ENTITY_PARTITION, request->partition,
                       &filter.partition) &&
           call_filter(call, &call->site->classes, ENTITY_CLASS, request->job_class,
                       &filter.job_class) &&
           filter_by_name(call, "job id", request->id, filter.id) &&
           filter_by_name(call, "user", request->user, filter.user) &&
           call_optional_user(call, request->user) &&
           filter_by_state(call, request->state, &filter) &&
           page_start_of(request->page_token, &filter.before_serial, call->error) &&
           page_size_of(request->page_size, &filter.page_size, call->error) &&
           ANSWER_WITH_REPORT(readers, call, report_history, filter);
}
