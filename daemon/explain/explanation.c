#include "daemon/explain/explanation.h"

#include "daemon/api/fields.h"
#include "daemon/api/jobs.h"
#include "daemon/api/messages.h"
#include "daemon/rpc/lookups.h"

enum {
    NAMED_RIVALS_MAX = 3,
};

typedef struct {
    Arena *arena;
    Visibility visibility;
    const Domain *domain;
    const Policy *policy;
} View;

static Fairshare__V1__Standing *standing_to_message(const View *view, const ComparedNode *compared)
{
    const ShareNode *node = compared->node;
    const ShareState *share = &compared->share;
    Fairshare__V1__Standing *message = ARENA_MESSAGE(view->arena, standing);
    message->project = (share_node_is_project(node) ? node : node->parent)->entity.name;
    if (!share_node_is_project(node)) {
        message->user = node->entity.name;
    }
    if (view->policy->factor == NULL) {
        message->value = view->domain->settings.recovery_maximum - share->deficit;
    } else {
        message->target_share = (double)share->target;
        message->actual_share = share_state_actual_share(share, compared->siblings_usage);
        message->factor = view->policy->factor(message->target_share, message->actual_share);
    }
    return message;
}

/* A padding node is never shown, because its figures are placeholders (see ComparedNode). */
static bool may_show_node(const View *view, const ComparedNode *compared)
{
    return compared->node != NULL && !compared->is_padding &&
           visibility_has_node(&view->visibility, compared->node->entity.id);
}

static Fairshare__V1__Lead *
append_lead_message(const View *view, Fairshare__V1__Explanation *message, const Lead *lead)
{
    Fairshare__V1__Lead *added = MESSAGE_ADD(view->arena, message, leads, lead);
    added->key = (Fairshare__V1__OrderKey)lead->key;
    added->jobs = lead->job_count;
    return added;
}

static void set_rival_fields(const View *view, const Lead *lead, Fairshare__V1__Lead *message)
{
    message->rival = standing_to_message(view, &lead->rival);
    message->own = standing_to_message(view, &lead->own);
    message->counts_starts = lead->counts_starts;
    message->margin = lead->margin;
    message->turn_time = zero_if_never(lead->turn_time);
    message->horizon = zero_if_never(lead->horizon);
}

/* Reports the first few rivals that the caller may see one by one. The jobs of all other leads are
 * only counted, in one message for each sort key. */
static void add_leads(const View *view, const Leads *leads, Fairshare__V1__Explanation *message)
{
    int named = 0;
    Lead unnamed = {0};
    for (size_t i = 0; i < leads->count; i++) {
        const Lead *lead = &leads->items[i];
        if (named < NAMED_RIVALS_MAX && may_show_node(view, &lead->rival) &&
            may_show_node(view, &lead->own)) {
            set_rival_fields(view, lead, append_lead_message(view, message, lead));
            named++;
        } else {
            unnamed.key = lead->key;
            unnamed.job_count += lead->job_count;
        }
        bool ends_key = i + 1 == leads->count || leads->items[i + 1].key != lead->key;
        if (ends_key && unnamed.job_count > 0) {
            append_lead_message(view, message, &unnamed);
            unnamed.job_count = 0;
        }
    }
}

static void add_partition_leads(Arena *arena, const PartitionLeads *leads,
                                Fairshare__V1__Explanation *message)
{
    ARRAY_FOREACH(const PartitionLead, lead, *leads) {
        Fairshare__V1__PartitionLead *added =
            MESSAGE_ADD(arena, message, partition_leads, partition_lead);
        added->partition = lead->partition->entity.name;
        added->key = (Fairshare__V1__OrderKey)lead->key;
        added->jobs = lead->job_count;
    }
}

/* NULL if the edit leaves the constraints as they are. */
static Fairshare__V1__Constraints *changed_constraints(Arena *arena, const JobEdit *edit)
{
    if (edit->features == NULL && edit->nodes == NULL && edit->excluded_nodes == NULL &&
        !edit->exclusive.given) {
        return NULL;
    }
    Fairshare__V1__Constraints *message = ARENA_MESSAGE(arena, constraints);
    char *rest = edit->features != NULL ? arena_copy_text(arena, edit->features) : NULL;
    while (rest != NULL) {
        char *feature = strsep(&rest, ",");
        MESSAGE_APPEND(arena, message, features, feature);
    }
    message->nodes = edit->nodes != NULL ? (char *)edit->nodes : "";
    message->excluded_nodes = edit->excluded_nodes != NULL ? (char *)edit->excluded_nodes : "";
    SET_OPTIONAL(message, exclusive, edit->exclusive);
    return message;
}

static Fairshare__V1__Advice *advice_to_message(Arena *arena, const Advice *advice, const Job *job)
{
    NamedAmount gpus;
    JobEdit whole = remedy_edit(&advice->remedy, &gpus);
    const JobEdit *edit = &whole;
    Fairshare__V1__ChangeEvent *change = ARENA_MESSAGE(arena, change_event);
    change->partition = arena_copy_text(arena, edit->partition != NULL ? edit->partition : "");
    change->job_class = arena_copy_text(arena, edit->job_class != NULL ? edit->job_class : "");
    SET_OPTIONAL(change, time_limit, edit->time_limit);
    SET_OPTIONAL(change, priority, edit->priority);
    SET_OPTIONAL(change, not_before, edit->not_before);
    change->size = ARENA_MESSAGE(arena, resources_edit);
    SET_OPTIONAL(change->size, cores, edit->size[RESOURCE_CORES]);
    SET_OPTIONAL(change->size, gpus, edit->size[RESOURCE_GPUS]);
    SET_OPTIONAL(change->size, memory_mib, edit->size[RESOURCE_MEMORY]);
    SET_OPTIONAL(change->size, nodes, edit->size[RESOURCE_NODES]);
    change->size->named =
        resource_list_to_messages(arena, &edit->resources, &change->size->n_named);
    change->constraints = changed_constraints(arena, edit);

    Fairshare__V1__Advice *message = ARENA_MESSAGE(arena, advice);
    message->change = change;
    message->release = advice->remedy.releases;
    message->charge = advice->charge;
    message->shrinks = advice->shrinks;
    message->exact = partition_has_nodes(job->partition);
    return message;
}

static Fairshare__V1__QueuedJob *planned_job_to_message(const View *view, const PlannedJob *planned)
{
    Fairshare__V1__QueuedJob *message =
        decision_to_message(view->arena, &planned->decision, &view->visibility);
    message->id = arena_copy_text(view->arena, message->id);
    message->position = planned->position;
    return message;
}

static Fairshare__V1__Excess *excess_to_message(Arena *arena, const LimitCheck *excess)
{
    Fairshare__V1__Excess *message = ARENA_MESSAGE(arena, excess);
    message->limit = (char *)limit_kind_name(excess->kind);
    message->scope = arena_copy_text(arena, limit_scope_describe(&excess->limits->scope).text);
    message->most = excess->most;
    message->used = excess->used;
    message->asked = excess->asked;
    message->resource = arena_copy_text(arena, excess->resource != NULL ? excess->resource : "");
    message->by_placement = excess->is_placed;
    return message;
}

static Fairshare__V1__Shortage *shortage_to_message(Arena *arena, const Shortage *shortage)
{
    Fairshare__V1__Shortage *message = ARENA_MESSAGE(arena, shortage);
    message->text = arena_copy_text(arena, shortage_describe(shortage).text);
    message->resource = arena_copy_text(arena, shortage->resource ? shortage->resource : "");
    message->needed = shortage->needed;
    message->free = shortage->total;
    message->capacity = shortage->capacity;
    message->most_on_node = shortage->most;
    message->node = shortage->fullest != NULL ? shortage->fullest->entity.name : "";
    message->units = shortage->pooled == NULL ? shortage->request->units.count : 0;
    message->room = shortage->room;
    message->idle_nodes = shortage->idle_count;
    return message;
}

static void add_shortage(Arena *arena, const Explanation *explanation,
                         Fairshare__V1__Explanation *message)
{
    if (explanation->shortage.request != NULL) {
        message->shortage = shortage_to_message(arena, &explanation->shortage);
    }
    TextBuffer nodes = {0};
    node_list_format(&explanation->unavailable_nodes, &nodes);
    message->unavailable_nodes = arena_copy_text(arena, nodes.items);
    ARRAY_FREE(nodes);
}

static void add_waiting_cause(const View *view, const Decision *decision,
                              Fairshare__V1__Explanation *message)
{
    Arena *arena = view->arena;
    if (decision->reason == REASON_RESOURCES) {
        message->lacking = arena_copy_text(arena, decision->lacking);
    } else if (decision->reason == REASON_LIMIT) {
        message->excess = excess_to_message(arena, &decision->limit_check);
    } else if (decision->reason == REASON_BOOKING) {
        message->booking = booking_to_message(arena, decision->booking, &view->visibility);
        message->booking->author = arena_copy_text(arena, message->booking->author);
        message->booking->reason = arena_copy_text(arena, message->booking->reason);
    }
}

Fairshare__V1__Explanation *explanation_to_message(const Call *call, const Explanation *explanation)
{
    Arena *arena = call->arena;
    const Partition *partition = explanation->planned.decision.job->partition;
    View view = {arena, visibility_of_activity(call), partition->domain,
                 partition->settings.policy};
    Fairshare__V1__Explanation *message = ARENA_MESSAGE(arena, explanation);
    message->time = engine_now(call->engine);
    message->state = FAIRSHARE__V1__JOB_STATE__JOB_STATE_PENDING;
    message->job = planned_job_to_message(&view, &explanation->planned);
    message->pending_jobs = partition->jobs.pending;
    message->policy = (char *)view.policy->name;
    add_leads(&view, &explanation->leads, message);
    add_partition_leads(arena, &explanation->partition_leads, message);
    message->blocked_ahead = explanation->blocked_ahead;
    message->free = resources_to_message(arena, &explanation->free);

    const Decision *obstacle = &explanation->obstacle.decision;
    if (obstacle->job != NULL && visibility_has_job(&view.visibility, obstacle->job)) {
        message->obstacle = planned_job_to_message(&view, &explanation->obstacle);
    }
    message->obstacle_time = obstacle->start_time;
    message->overdue_time = zero_if_never(explanation->overdue_time);
    if (decision_has_hidden_cause(&explanation->planned.decision, &view.visibility)) {
        return message;
    }
    add_waiting_cause(&view, &explanation->planned.decision, message);
    add_shortage(arena, explanation, message);
    ARRAY_FOREACH(const Advice, advice, explanation->advice) {
        MESSAGE_APPEND(arena, message, advice,
                       advice_to_message(arena, advice, explanation->planned.decision.job));
    }
    return message;
}

Fairshare__V1__Rank **ranks_to_messages(const Call *call, const Account *membership,
                                        const Policy *policy, int64_t charge, size_t *count)
{
    View view = {call->arena, visibility_of_activity(call), membership->domain, policy};
    size_t depth = share_node_depth(membership->node);
    Fairshare__V1__Rank **messages = arena_new(call->arena, depth, sizeof(*messages));
    size_t first = depth;
    for (const ShareNode *node = membership->node; node != NULL; node = node->parent) {
        if (visibility_has_node(&view.visibility, node->entity.id)) {
            Rank rank = rank_after_charge(call->engine, view.domain, policy, node, charge);
            Fairshare__V1__Rank *message = ARENA_MESSAGE(call->arena, rank);
            message->standing = standing_to_message(&view, &rank.compared);
            message->rank = (int32_t)rank.position;
            message->siblings = (int32_t)rank.sibling_count;
            messages[--first] = message;
        }
    }
    *count = depth - first;
    return messages + first;
}
