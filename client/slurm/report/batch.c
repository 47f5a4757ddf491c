#include "client/slurm/report/batch.h"

#include "client/slurm/log.h"

enum {
    BATCH_EVENTS = 1000,
    RETRY_SECONDS = 60,
};

void *batch_add(Batch *batch, KnownJob *job, const OpenRun *run, EventKind kind, int64_t time)
{
    Fairshare__V1__JobEvent *event = ARENA_MESSAGE(&batch->arena, job_event);
    event->already_accepted = true;
    event->id = job->id;
    event->raw_id = arena_copy_text(&batch->arena, job->raw_id.text);
    event->submit_time = run->submit_time;
    event->run = run->number;
    event->time = time;
    event->kind_case = (Fairshare__V1__JobEvent__KindCase)kind;
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(event->base.descriptor, kind);
    /* The kinds are one union of pointers. */
    void *details = arena_message(&batch->arena, field->descriptor);
    event->submit = details;
    ARRAY_PUSH(batch->events, event);
    ARRAY_PUSH(batch->jobs, job);
    job->is_named = true;
    return details;
}

bool batch_is_full(const Batch *batch)
{
    return batch->events.count >= BATCH_EVENTS;
}

static void note_refusals(Batch *batch, const Fairshare__V1__ReportEventsResponse *response,
                          int64_t now)
{
    for (size_t i = 0; i < response->n_results && i < batch->jobs.count; i++) {
        KnownJob *job = batch->jobs.items[i];
        if (response->results[i]->error != NULL && job->is_loaded) {
            if (!batch->is_retry) {
                log_line("job %s was refused: %s", job->id, response->results[i]->error->message);
            }
            error_set(&batch->refusal, ERROR_NONE, "%s", response->results[i]->error->message);
            job->is_loaded = false;
            job->retry_time = now + RETRY_SECONDS;
            batch->had_refusal = true;
        }
    }
}

bool batch_send(Batch *batch, Link *link, int64_t now, Error *error)
{
    Fairshare__V1__ReportEventsRequest request = FAIRSHARE__V1__REPORT_EVENTS_REQUEST__INIT;
    request.cluster = link->cluster;
    request.events = batch->events.items;
    request.n_events = batch->events.count;
    Fairshare__V1__ReportEventsResponse *response = link_ask(link, &request.base, error);
    bool is_sent = response != NULL;
    if (is_sent) {
        batch->sequence = response->sequence;
        note_refusals(batch, response, now);
        fairshare_free(&response->base);
    }
    batch->events.count = 0;
    batch->jobs.count = 0;
    arena_reset(&batch->arena);
    return is_sent;
}

void batch_free(Batch *batch)
{
    ARRAY_FREE(batch->events);
    ARRAY_FREE(batch->jobs);
    arena_free(&batch->arena);
    *batch = (Batch){0};
}
