#include "daemon/plans/offers.h"

#include "daemon/api/messages.h"
#include "daemon/daemon.h"
#include "daemon/os/checksum.h"
#include "lib/engine/fairshare/policy.h"
#include "lib/engine/plan/plan.h"

typedef struct {
    Daemon *daemon;
    const Partition *partition;
} Input;

typedef struct {
    OffersReceiver *receive;
    void *context;
    Histogram *durations;
    int64_t began_us;
} Recipient;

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
        /* That a user is suspended is private too, so it reads like any limit. */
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

/* The start time of a job that is to start now moves with the clock, and is no news. */
static uint64_t sign(uint64_t signature, const Decision *decision)
{
    const int64_t facts[] = {decision->job->serial, decision->job->run_number, decision->action,
                             decision->action == ACTION_RESERVED ? decision->start_time : 0};
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        signature = checksum_add_integer(signature, facts[i]);
    }
    return signature;
}

/* The signature, then the packed response. */
static void produce(const void *context, struct evbuffer *output)
{
    const Input *input = context;
    Planner *planner = &input->daemon->planner;
    Arena arena = {0};
    ARRAY(Fairshare__V1__QueuedJob *) jobs = {0};
    uint64_t signature = CHECKSUM_EMPTY;
    Decision decision;
    plan_begin(planner, engine_site(input->daemon->engine), input->partition, PLAN_OFFERS);
    while (plan_next(planner, &decision)) {
        ARRAY_PUSH(jobs, decision_to_message(&arena, &decision, &(Visibility){0}));
        signature = sign(signature, &decision);
    }

    Fairshare__V1__GetPlanResponse *response = ARENA_MESSAGE(&arena, get_plan_response);
    response->plan = ARENA_MESSAGE(&arena, plan);
    response->plan->partition = input->partition->entity.name;
    response->plan->time = engine_now(input->daemon->engine);
    response->plan->sequence = input->daemon->sequence;
    response->plan->jobs = jobs.items;
    response->plan->n_jobs = jobs.count;
    Error warning;
    if (partition_is_overfull(input->partition, &warning)) {
        response->plan->warning = warning.message;
    }
    ProtobufCBinaryData packed = arena_pack(&arena, &response->base);
    evbuffer_add(output, &signature, sizeof(signature));
    evbuffer_add(output, packed.data, packed.len);
    ARRAY_FREE(jobs);
    arena_free(&arena);
}

static void deliver(void *context, struct evbuffer *output, const Error *failure)
{
    Recipient *recipient = context;
    histogram_add_since(recipient->durations, recipient->began_us);
    Offers offers = {0};
    evbuffer_remove(output, &offers.signature, sizeof(offers.signature));
    offers.response.len = evbuffer_get_length(output);
    offers.response.data = evbuffer_pullup(output, -1);
    recipient->receive(recipient->context, failure == NULL ? &offers : NULL, failure);
    free(recipient);
}

bool offers_are_slow(const Partition *partition)
{
    return plan_is_slow(partition, PLAN_OFFERS, 0);
}

void offers_request(Daemon *daemon, const Partition *partition, bool is_for_guest,
                    OffersReceiver *receive, void *context)
{
    Recipient *recipient = memory_new(1, sizeof(*recipient));
    *recipient = (Recipient){receive, context, &daemon->counters.plans, clock_monotonic_us()};
    Input input = {daemon, partition};
    task_run(&daemon->tasks, &(Task){produce, &input, offers_are_slow(partition), is_for_guest,
                                     deliver, .context = recipient, .is_plan = true});
}
