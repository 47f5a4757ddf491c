#include "daemon/api/jobs.h"

#include "daemon/api/messages.h"
#include "lib/engine/fairshare/policy.h"
#include "proto/codec/message.h"

/* --- From the API --- */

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

bool job_event_of(const Fairshare__V1__JobEvent *message, JobEvent *event, Error *error)
{
    if (!text_check_message(&message->base, true, error)) {
        return false;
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

PastRun past_run_of(const Fairshare__V1__ImportHistoryRequest *request, const char *cluster,
                    const Fairshare__V1__PastRun *message)
{
    PastRun run = {
        .cluster = cluster,
        .id = text_is_given(message->id) ? message->id : message->raw_id,
        .raw_id = message->raw_id,
        .has_only_raw_id = !text_is_given(message->id),
        .utc_offset = OPTIONAL_FIELD(message, utc_offset),
        .billing_rate = message->billing_rate,
        .usage_factor = message->usage_factor,
        .project = message->project,
        .user = message->user,
        .partition = message->partition,
        .qos = message->qos,
        .submit_time = message->submit_time,
        .not_before = message->not_before,
        .start_time = message->start_time,
        .end_time = message->end_time,
        .run_time = message->run_time,
        .time_limit = message->time_limit,
        .size = resources_of(message->size),
        .has_only_cores = message->only_cores,
        .outcome = (Outcome)message->outcome,
        .new_capacity = resources_of(message->size),
    };
    for (size_t i = 0; i < request->n_partitions; i++) {
        if (strcmp(request->partitions[i]->name, run.partition) == 0) {
            run.new_capacity = resources_of(request->partitions[i]->capacity);
        }
    }
    return run;
}

/* --- To the API --- */

bool decision_has_hidden_cause(const Decision *decision, const Visibility *visibility)
{
    const Limits *limits = decision->limit_check.limits;
    return limits != NULL && decision->reason == decision->limit_check.reason &&
           !visibility_has_limits_on(visibility, decision->job, limits);
}

static Sentence describe_reason(const Decision *decision, const Visibility *visibility)
{
    const Limits *limits = decision->limit_check.limits;
    if (decision->reason == REASON_SUSPENDED && text_is_given(limits->reason) &&
        visibility_has_suspension_reason(visibility, limits)) {
        return sentence_format("%s: %s", reason_describe(decision).text, limits->reason);
    }
    return reason_describe(decision);
}

Fairshare__V1__QueuedJob *decision_to_message(Arena *arena, const Decision *decision,
                                              const Visibility *visibility)
{
    const Job *job = decision->job;
    Fairshare__V1__QueuedJob *message = ARENA_MESSAGE(arena, queued_job);
    message->id = (char *)job->id;
    message->submit_time = job->submit_time;
    message->run = job->run_number;
    message->action = (Fairshare__V1__Action)decision->action;
    message->start_time = decision->start_time;
    message->reason = (Fairshare__V1__Reason)decision->reason;
    if (decision_has_hidden_cause(decision, visibility)) {
        /* A suspension is private too, so it reads like any other limit. */
        message->reason = FAIRSHARE__V1__REASON__REASON_LIMIT;
        message->reason_text = "over a limit of its user";
    } else if (decision->reason != REASON_NONE) {
        message->reason_text = arena_copy_text(arena, describe_reason(decision, visibility).text);
    }
    message->project = job->membership->parent->entity.name;
    message->user = job->membership->entity.name;
    message->partition = job->partition->entity.name;
    message->job_class = job->job_class->entity.name;
    message->size = resources_to_message(arena, &job->shape.size);
    message->time_limit = job->shape.time_limit;
    message->priority = job->priority;
    message->exhausted = job->position.exhausted;
    message->expedited = job->expedited;
    message->overdue = job_is_overdue(job);
    message->expected_duration = job_expected_seconds(job);
    message->appraised = decision->is_appraised;
    message->lost_value = decision->appraisal.lost;
    message->gained_value = decision->appraisal.gained;
    message->net_lost_value = appraisal_net(decision->appraisal);
    return message;
}

Fairshare__V1__StartedJob *started_job_to_message(Arena *arena, const Job *job, int64_t now)
{
    Fairshare__V1__StartedJob *message = ARENA_MESSAGE(arena, started_job);
    message->id = (char *)job->id;
    message->state = (Fairshare__V1__JobState)job->state;
    message->project = job->membership->parent->entity.name;
    message->partition = job->partition->entity.name;
    message->size = resources_to_message(arena, &job->shape.size);
    message->start_time = job->run->start_time;
    message->end_time = job_assumed_end(job, now);
    message->past_limit = run_seconds(job->run, now) >= job->shape.time_limit;
    return message;
}
