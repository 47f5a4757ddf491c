#include "lib/engine/commands/events.h"
#include "daemon/api/jobs.h"
#include "daemon/api/messages.h"
#include "daemon/methods/handlers.h"
#include "daemon/store/job_lookup.h"

enum {
    BATCH_EVENTS_MAX = 10000,
    LOST_IDS_MAX = 1000,
};

bool call_read_event(const Call *call, const char *cluster, const Fairshare__V1__JobEvent *message,
                     JobEvent *event)
{
    if (!job_event_of(message, event, call->error)) {
        return false;
    }
    event->cluster = call_event_cluster(call, cluster, message);
    event->is_from_user =
        event->cluster != NULL && !rights_manage(&call->rights, event->cluster->entity.name);
    return event->cluster != NULL;
}

/* An array task that the events know by one id may have been imported under its other id. */
static void merge_duplicates(const Call *call, JobHistory *history, const EventResult *result)
{
    DuplicateQueries queries = event_duplicate_queries(history, result);
    bool is_found = false;
    for (size_t i = 0; i < queries.count && !is_found; i++) {
        JobHistory found = {0};
        job_history_add_duplicate(&found, call->database, call->engine, &queries.items[i]);
        is_found = found.jobs.count > 0;
        if (is_found) {
            event_merge_duplicate(history, &queries.items[i], &found);
        }
        job_history_free(&found);
    }
    ARRAY_FREE(queries);
}

static bool apply_event(const Call *call, const JobEvent *event, EventResult *result)
{
    if (!event_needs_history(event)) {
        return event_apply(call->engine, event, NULL, result, call->error);
    }
    JobHistoryQuery query = event_history_query(call->engine, event);
    JobHistory history = store_load_job_history(call->store, call->engine, &query);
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
    free(event.edit.value);
    free(event.edit.duration);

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

/* Each event is a step of its own, because the next event may look its job up in the database. */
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

bool handle_report_events(Call *call, Counters *counters)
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
    response->sequence = call->sequence;
    response->results = arena_new(call->arena, request->n_events, sizeof(*response->results));
    if (request->n_events > 0) {
        call_continue(call, report_next_event, counters);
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
