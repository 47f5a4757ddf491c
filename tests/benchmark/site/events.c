/* What the resource manager reports, and its own record of that. */
#include "tests/benchmark/site/site.h"

enum {
    EVENTS_IN_FLIGHT = 2048,
    REQUESTS_IN_FLIGHT_MIN = 4,
};

static void note_step(BenchmarkSite *site, StepKind kind, int64_t value)
{
    ARRAY_PUSH(site->steps, ((Step){kind, value}));
}

Fairshare__V1__JobEvent *site_add_event(BenchmarkSite *site, const char *id,
                                        Fairshare__V1__JobEvent__KindCase kind)
{
    Arena *arena = &site->arena;
    Fairshare__V1__JobEvent *event = ARENA_MESSAGE(arena, job_event);
    event->id = arena_copy_text(arena, id);
    event->kind_case = kind;
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(event->base.descriptor, kind);
    /* The kinds share one pointer. */
    event->submit = arena_message(arena, field->descriptor);
    ARRAY_PUSH(site->events, event);
    return event;
}

Fairshare__V1__JobEvent *site_add_submit(BenchmarkSite *site, const char *id, const TraceJob *job)
{
    Fairshare__V1__JobEvent *event =
        site_add_event(site, id, FAIRSHARE__V1__JOB_EVENT__KIND_SUBMIT);
    event->submit->project = job->user->project->entity.name;
    event->submit->user = job->user->entity.name;
    event->submit->size = ARENA_MESSAGE(&site->arena, resources);
    event->submit->size->cores = job->cores;
    event->submit->time_limit = job->time_limit;
    return event;
}

void site_submit_next(BenchmarkSite *site)
{
    size_t position = site->submitted_count++;
    Fairshare__V1__JobEvent *event =
        site_add_submit(site, workload_job_id(site->workload, position).text,
                        workload_job(site->workload, position));
    size_t running_count = site->workload->running_count;
    if (position == 0 && site->variation.reshape_first != NULL) {
        site->variation.reshape_first(event);
    } else if (position >= running_count && site->variation.reshape != NULL) {
        site->variation.reshape(site, position - running_count, event);
    }
    site->pending_count++;
    note_step(site, STEP_SUBMIT, (int64_t)position);
}

void site_cancel(BenchmarkSite *site, size_t position)
{
    site_add_event(site, workload_job_id(site->workload, position).text,
                   FAIRSHARE__V1__JOB_EVENT__KIND_CANCEL);
    site->pending_count--;
}

void site_finish_next(BenchmarkSite *site)
{
    RunningJob job = site->running.items[--site->running.count];
    site_add_event(site, workload_job_id(site->workload, job.position).text,
                   FAIRSHARE__V1__JOB_EVENT__KIND_FINISH);
    site->free_cores += job.cores;
    note_step(site, STEP_FINISH, (int64_t)job.position);
}

static void start(BenchmarkSite *site, const Fairshare__V1__QueuedJob *offer)
{
    RunningJob job = {.position = workload_position(site->workload, offer->id),
                      .cores = offer->size->cores};
    job.end_time = site->now + workload_job(site->workload, job.position)->run_time;
    size_t at = site->running.count;
    while (at > 0 && site->running.items[at - 1].end_time <= job.end_time) {
        at--;
    }
    ARRAY_INSERT(site->running, at, job);
    site_add_event(site, offer->id, FAIRSHARE__V1__JOB_EVENT__KIND_START);
    site->free_cores -= job.cores;
    site->pending_count--;
    note_step(site, STEP_START, (int64_t)job.position);
}

void site_follow(BenchmarkSite *site, const Fairshare__V1__Plan *plan)
{
    note_step(site, STEP_PLAN, 0);
    for (size_t i = 0; i < plan->n_jobs; i++) {
        if (plan->jobs[i]->action != FAIRSHARE__V1__ACTION__ACTION_RESERVED) {
            start(site, plan->jobs[i]);
        }
    }
}

bool site_send_events(BenchmarkSite *site)
{
    if (site->events.count == 0) {
        return true;
    }
    Fairshare__V1__ReportEventsRequest request = FAIRSHARE__V1__REPORT_EVENTS_REQUEST__INIT;
    request.events = site->events.items;
    request.n_events = site->events.count;
    int64_t window =
        amount_max(REQUESTS_IN_FLIGHT_MIN, EVENTS_IN_FLIGHT / (int64_t)request.n_events);
    bool is_sent = call_ahead(site->caller, &request, (size_t)window);
    site->events.count = 0;
    arena_reset(&site->arena);
    return is_sent;
}

bool site_set_clock(BenchmarkSite *site, int64_t time)
{
    site->now = time;
    note_step(site, STEP_ADVANCE, time);
    return TELL(site->caller, set_clock, "{'time': %zu}", (size_t)time);
}

Fairshare__V1__GetPlanResponse *site_get_plan(BenchmarkSite *site)
{
    Fairshare__V1__GetPlanRequest request = FAIRSHARE__V1__GET_PLAN_REQUEST__INIT;
    return call(site->caller, &request);
}

bool site_plan_and_follow(BenchmarkSite *site)
{
    Fairshare__V1__GetPlanResponse *response = site_get_plan(site);
    if (response == NULL) {
        return false;
    }
    site_follow(site, response->plan);
    response_free(response);
    return site_send_events(site) && await_replies(site->caller);
}
