#include "daemon/api/jobs.h"

#include "daemon/api/fields.h"
#include "daemon/api/messages.h"
#include "daemon/api/placed_nodes.h"
#include "lib/engine/fairshare/policy.h"
#include "proto/codec/message.h"

/* --- From the API --- */

static bool read_constraints(Arena *arena, const Fairshare__V1__Constraints *constraints,
                             JobEdit *edit, Error *error)
{
    if (constraints == NULL) {
        return true;
    }
    edit->nodes = constraints->nodes;
    edit->excluded_nodes = constraints->excluded_nodes;
    edit->exclusive = OPTIONAL_FIELD(constraints, exclusive);
    TextBuffer features = {0};
    bool are_valid = true;
    for (size_t i = 0; are_valid && i < constraints->n_features; i++) {
        text_append(&features, "%s%s", i > 0 ? "," : "", constraints->features[i]);
        are_valid = text_is_given(constraints->features[i]) ||
                    FAIL(error, ERROR_INVALID_ARGUMENT, "a feature is empty; leave it out");
    }
    edit->features = features.count > 0 ? arena_copy_text(arena, features.items) : NULL;
    ARRAY_FREE(features);
    return are_valid;
}

static bool read_manager_wait(const Fairshare__V1__ManagerWait *wait, JobEdit *edit, Error *error)
{
    return wait == NULL ||
           job_edit_set_manager_wait(edit, wait->reason, wait->expected_start_time, error);
}

static bool read_submit(Arena *arena, const Fairshare__V1__SubmitEvent *submit, JobEvent *event,
                        Error *error)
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
    NamedAmountsTarget target = {true, &event->edit.resources, NULL, event->edit.size};
    return (submit->size == NULL ||
            named_amounts_of(submit->size->named, submit->size->n_named, target, error)) &&
           read_constraints(arena, submit->constraints, &event->edit, error) &&
           read_manager_wait(submit->manager_wait, &event->edit, error) &&
           job_edit_parse_billing_rate(&event->edit, submit->billing_rate, error) &&
           job_edit_parse(&event->edit, submit->value, submit->duration, error);
}

static bool read_start(const Fairshare__V1__StartEvent *start, JobEvent *event, Error *error)
{
    event->is_backfilled = start->backfilled;
    event->nodes = start->nodes;
    return billing_parse_stated_run(start->billing_rate, start->usage_factor, &event->billing,
                                    error);
}

static bool read_change(Arena *arena, const Fairshare__V1__ChangeEvent *change, JobEvent *event,
                        Error *error)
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
    event->nodes = change->nodes;
    JobEdit *edit = &event->edit;
    NamedAmountsTarget target = {true, &edit->resources, &edit->dropped_resources, edit->size};
    return (change->size == NULL ||
            named_amounts_of(change->size->named, change->size->n_named, target, error)) &&
           read_constraints(arena, change->constraints, edit, error) &&
           read_manager_wait(change->manager_wait, edit, error) &&
           job_edit_parse_billing_rate(edit, change->billing_rate, error) &&
           job_edit_parse(edit, change->value, change->duration, error);
}

bool job_event_of(Arena *arena, const Fairshare__V1__JobEvent *message, JobEvent *event,
                  Error *error)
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
        return read_submit(arena, message->submit, event, error);
    }
    return event->kind != EVENT_CHANGE || read_change(arena, message->change, event, error);
}

/* The caller frees `named` even on failure. */
static bool read_taken(const Fairshare__V1__Resources *message, ResourceSet *taken, Error *error)
{
    if (message == NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "say what the job takes there, or give only a host list in `nodes`");
    }
    OptionalAmount size[RESOURCE_COUNT] = {amount_given(message->cores),
                                           amount_given(message->gpus),
                                           amount_given(message->memory_mib)};
    NamedAmountsTarget target = {false, &taken->named, NULL, size};
    bool is_valid = named_amounts_of(message->named, message->n_named, target, error) &&
                    resources_edit(&taken->size, size, error);
    taken->size.of[RESOURCE_NODES] = 1;
    return is_valid;
}

static bool read_placed_node(const Fairshare__V1__PlacedNode *message, JobEvent *event,
                             Placement *placement, Error *error)
{
    Node *node = NULL;
    if (!event_find_node(event, message->node, &node, error)) {
        return false;
    }
    if (node == NULL) {
        event->has_unknown_nodes = true;
        return true;
    }
    ResourceSet taken = {0};
    bool is_valid = read_taken(message->size, &taken, error);
    ARRAY_PUSH(placement->nodes, ((PlacedNode){node, placement_add_set(placement, taken)}));
    return is_valid || FAIL_IN(error, "node '%s' of the placement", message->node);
}

bool job_event_read_placement(const Fairshare__V1__JobEvent *message, JobEvent *event, Error *error)
{
    if (event->kind != EVENT_START || message->start->n_placement == 0) {
        return true;
    }
    Placement *placement = memory_new(1, sizeof(*placement));
    event->placement = placement;
    for (size_t i = 0; i < message->start->n_placement; i++) {
        if (!read_placed_node(message->start->placement[i], event, placement, error)) {
            return false;
        }
    }
    placement_sort(placement);
    return true;
}

void job_event_free(JobEvent *event)
{
    job_edit_free(&event->edit);
    placement_free((Placement *)event->placement);
}

PastRun past_run_of(Arena *arena, const Fairshare__V1__ImportHistoryRequest *request,
                    const char *cluster, const Fairshare__V1__PastRun *message)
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
        .nodes = message->nodes,
        .named_count = message->size != NULL ? message->size->n_named : 0,
    };
    run.named = run.named_count > 0 ? arena_new(arena, run.named_count, sizeof(*run.named)) : NULL;
    for (size_t i = 0; i < run.named_count; i++) {
        run.named[i] =
            (NamedAmount){message->size->named[i]->name, message->size->named[i]->amount};
    }
    for (size_t i = 0; i < request->n_partitions; i++) {
        if (strcmp(request->partitions[i]->name, run.partition) == 0) {
            run.has_new_capacity = true;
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

Fairshare__V1__Constraints *constraints_to_message(Arena *arena, const Requirements *requirements)
{
    if (requirements == NULL ||
        !(requirements->exclusive || text_is_given(requirements->features) ||
          text_is_given(requirements->nodes) || text_is_given(requirements->excluded_nodes))) {
        return NULL;
    }
    Fairshare__V1__Constraints *message = ARENA_MESSAGE(arena, constraints);
    char *features = arena_copy_text(arena, requirements->features);
    while (text_is_given(features)) {
        MESSAGE_APPEND(arena, message, features, strsep(&features, ","));
    }
    message->nodes = arena_copy_text(arena, requirements->nodes);
    message->excluded_nodes = arena_copy_text(arena, requirements->excluded_nodes);
    if (requirements->exclusive) {
        message->optional_exclusive_case = FAIRSHARE__V1__CONSTRAINTS__OPTIONAL_EXCLUSIVE_EXCLUSIVE;
        message->exclusive = true;
    }
    return message;
}

Fairshare__V1__ManagerWait *manager_wait_to_message(Arena *arena, const ManagerWait *wait)
{
    if (wait == NULL) {
        return NULL;
    }
    Fairshare__V1__ManagerWait *message = ARENA_MESSAGE(arena, manager_wait);
    message->reason = arena_copy_text(arena, wait->reason);
    message->expected_start_time = wait->expected_start;
    return message;
}

static Fairshare__V1__Resources *job_size_to_message(Arena *arena, const Job *job)
{
    return resource_set_to_message(arena, &job->shape.size,
                                   &requirements_or_none(job->requirements)->resources);
}

void decision_limit_placement(Decision *decision, size_t *count)
{
    if (decision->action == ACTION_RESERVED && decision->placement != NULL) {
        *count += decision->placement->nodes.count;
        decision->placement = *count <= RESERVED_NODES_MAX ? decision->placement : NULL;
    }
}

/* Everything but the nodes of its placement. */
static Fairshare__V1__QueuedJob *describe_decision(Arena *arena, const Decision *decision,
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
    message->size = job_size_to_message(arena, job);
    message->constraints = constraints_to_message(arena, job->requirements);
    message->manager_wait = manager_wait_to_message(arena, job->manager_wait);
    if (decision->placement != NULL) {
        message->pooled =
            resource_list_to_messages(arena, &decision->placement->pooled, &message->n_pooled);
    }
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

Fairshare__V1__QueuedJob *decision_to_message(Arena *arena, const Decision *decision,
                                              const Visibility *visibility)
{
    Fairshare__V1__QueuedJob *message = describe_decision(arena, decision, visibility);
    if (decision->placement != NULL) {
        placed_nodes_add(arena, decision->placement, message);
    }
    return message;
}

Fairshare__V1__QueuedJob *decision_to_message_for_packing(Arena *arena, const Decision *decision,
                                                          const Visibility *visibility)
{
    Fairshare__V1__QueuedJob *message = describe_decision(arena, decision, visibility);
    if (decision->placement != NULL) {
        placed_nodes_add_packed(arena, decision->placement, message);
    }
    return message;
}

Fairshare__V1__StartedJob *started_job_to_message(Arena *arena, const Job *job, int64_t now)
{
    Fairshare__V1__StartedJob *message = ARENA_MESSAGE(arena, started_job);
    message->id = (char *)job->id;
    message->state = (Fairshare__V1__JobState)job->state;
    message->project = job->membership->parent->entity.name;
    message->partition = job->partition->entity.name;
    message->size = job_size_to_message(arena, job);
    if (job->run->placement != NULL && job->run->placement->nodes.count > 0) {
        ResourceSet held = placement_total(job->run->placement);
        TextBuffer nodes = {0};
        placement_format_nodes(job->run->placement, &nodes);
        message->size = resource_set_to_message(arena, &held.size, &held.named);
        message->nodes = arena_copy_text(arena, nodes.items);
        resource_list_free(&held.named);
        ARRAY_FREE(nodes);
    }
    message->start_time = job->run->start_time;
    message->end_time = job_assumed_end(job, now);
    message->past_limit = run_seconds(job->run, now) >= job->shape.time_limit;
    return message;
}
