#include "daemon/plans/plans.h"

#include "daemon/api/jobs.h"
#include "daemon/os/checksum.h"
#include "daemon/reads/scan.h"
#include "lib/engine/plan/plan.h"

enum {
    ROUND_INTERVAL_MS = 100,
    WATCHES_PER_CONNECTION_MAX = 16, /* of one partition */
};

typedef struct {
    ProtobufCBinaryData response; /* GetPlan's and WatchPlan's responses have the same form */
    uint64_t checksum;            /* of its jobs, actions, reserved times and placements */
} PackedPlan;

typedef struct {
    ReplyAddress address;
    int64_t first_sequence; /* the watcher gets no plan from before this write */
    bool has_plan;
    uint64_t checksum; /* of the plan that was sent last */
    uint64_t mark;     /* the end of that plan in the connection's output */
} Watcher;

/* The state of the engine from which a plan is made. */
typedef struct {
    int64_t sequence;
    int64_t time;
} Moment;

/* The watchers of one partition. It lasts as long as the daemon. */
typedef struct {
    Plans *plans;
    int64_t partition_id;
    bool together;
    ARRAY(Watcher) watchers;
    PackedPlan latest; /* owned */
    Moment moment;     /* of the latest plan, or of the one being made */
    bool is_planning;
} Feed;

struct Plans {
    Committer *committer;
    Connections *connections;
    Tasks *tasks;
    Histogram *durations;
    ARRAY(Feed *) feeds;
    struct event *round; /* looks at every feed */
    int64_t last_round_ms;
};

/* --- One plan --- */

typedef struct {
    Plans *plans;
    PlanScope scope;        /* valid only until the task has been started */
    DeferredReply deferred; /* for GetPlan */
    Feed *feed;             /* for watches */
    int64_t began_us;
} PlanRequest;

static uint64_t checksum_add_named(uint64_t checksum, const ResourceList *named)
{
    ARRAY_FOREACH(const NamedAmount, item, *named) {
        checksum = checksum_add(checksum, item->name, strlen(item->name));
        checksum = checksum_add_integer(checksum, item->amount);
    }
    return checksum;
}

static uint64_t checksum_add_placement(uint64_t checksum, const Placement *placement)
{
    ARRAY_FOREACH(const ResourceSet, set, placement->sets) {
        checksum = checksum_add(checksum, &set->size, sizeof(set->size));
        checksum = checksum_add_named(checksum, &set->named);
    }
    ARRAY_FOREACH(const PlacedNode, placed, placement->nodes) {
        checksum = checksum_add_integer(checksum,
                                        placed->node->entity.id + NODES_MAX * (int64_t)placed->set);
    }
    return checksum_add_named(checksum, &placement->pooled);
}

/* The start time of a job that is to start now moves with the clock, so it is left out. */
static uint64_t checksum_add_decision(uint64_t checksum, const Decision *decision)
{
    const int64_t facts[] = {decision->job->serial, decision->job->run_number, decision->action,
                             decision->action == ACTION_RESERVED ? decision->start_time : 0};
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        checksum = checksum_add_integer(checksum, facts[i]);
    }
    return decision->placement != NULL ? checksum_add_placement(checksum, decision->placement)
                                       : checksum;
}

static bool any_is_overfull(const PlanScope *scope, Error *warning)
{
    const Partition *at = scope->partition->first_planned;
    while (at != NULL &&
           !((scope->together || at == scope->partition) && partition_is_overfull(at, warning))) {
        at = at->next_planned;
    }
    return at != NULL;
}

/* The output is the checksum, and then the packed response. */
static void produce_plan(const void *context, struct evbuffer *output)
{
    const PlanRequest *request = context;
    Engine *engine = commit_engine(request->plans->committer);
    Planner *planner = engine_planner(engine);
    Arena arena = {0};
    ARRAY(Fairshare__V1__QueuedJob *) jobs = {0};
    uint64_t checksum = CHECKSUM_EMPTY;
    size_t reserved_nodes = 0;
    Decision decision;
    if (request->scope.together) {
        plan_begin_together(planner, engine_site(engine), request->scope.partition);
    } else {
        plan_begin(planner, engine_site(engine), request->scope.partition, PLAN_OFFERS);
    }
    while (plan_next(planner, &decision)) {
        decision_limit_placement(&decision, &reserved_nodes);
        ARRAY_PUSH(jobs, decision_to_message_for_packing(&arena, &decision, &(Visibility){0}));
        checksum = checksum_add_decision(checksum, &decision);
    }

    Fairshare__V1__GetPlanResponse *response = ARENA_MESSAGE(&arena, get_plan_response);
    response->plan = ARENA_MESSAGE(&arena, plan);
    response->plan->partition = request->scope.partition->entity.name;
    response->plan->together = request->scope.together;
    response->plan->time = engine_now(engine);
    response->plan->sequence = commit_sequence(request->plans->committer);
    response->plan->jobs = jobs.items;
    response->plan->n_jobs = jobs.count;
    Error warning;
    if (any_is_overfull(&request->scope, &warning)) {
        response->plan->warning = warning.message;
    }
    Error both;
    if (reserved_nodes > RESERVED_NODES_MAX) {
        const char *first = response->plan->warning;
        error_set(&both, ERROR_NONE, "%s%s" RESERVED_NODES_WARNING, first,
                  text_is_given(first) ? "; also, " : "");
        response->plan->warning = both.message;
    }
    ProtobufCBinaryData packed = arena_pack(&arena, &response->base);
    evbuffer_add(output, &checksum, sizeof(checksum));
    evbuffer_add(output, packed.data, packed.len);
    ARRAY_FREE(jobs);
    arena_free(&arena);
}

/* Frees the request. The plan borrows from `output`. */
static PackedPlan finish_request(PlanRequest *request, struct evbuffer *output)
{
    histogram_add_since(request->plans->durations, request->began_us);
    free(request);
    PackedPlan plan = {0};
    evbuffer_remove(output, &plan.checksum, sizeof(plan.checksum));
    plan.response.len = evbuffer_get_length(output);
    plan.response.data = evbuffer_pullup(output, -1);
    return plan;
}

bool plans_are_slow(const Partition *partition)
{
    return plan_is_slow(partition, PLAN_OFFERS, 0);
}

/* Plans the partition as it stands. `deliver` is given a PlanRequest: at once, or later if planning
 * is slow. */
static void request_plan(PlanRequest wanted, bool is_for_guest, TaskDelivery *deliver)
{
    PlanRequest *request = memory_new(1, sizeof(*request));
    *request = wanted;
    request->began_us = clock_monotonic_us();
    task_run(wanted.plans->tasks,
             &(Task){produce_plan, request, plans_are_slow(wanted.scope.partition), is_for_guest,
                     deliver, .context = request, .is_plan = true});
}

static void send_plan(void *request, struct evbuffer *output, const Error *failure)
{
    DeferredReply deferred = ((PlanRequest *)request)->deferred;
    PackedPlan plan = finish_request(request, output);
    deferred_reply_send(&deferred, &(Reply){failure, .body = plan.response});
}

void plans_answer(Plans *plans, Call *call, PlanScope scope)
{
    if (!plans_are_slow(scope.partition) || scan_find_room(plans->tasks, call)) {
        request_plan((PlanRequest){plans, scope, .deferred = call_defer(call)}, call->is_guest,
                     send_plan);
    }
}

/* --- Watches --- */

void plans_schedule_round(void *context)
{
    Plans *plans = context;
    if (plans->feeds.count > 0 && !evtimer_pending(plans->round, NULL)) {
        /* libevent counts from the time that it read before this turn, which may be long ago. */
        event_base_update_cache_time(event_get_base(plans->round));
        int64_t wait = plans->last_round_ms + ROUND_INTERVAL_MS - clock_monotonic_ms();
        timer_start(plans->round, amount_max(wait, 0));
    }
}

static Moment present_moment(const Plans *plans)
{
    return (Moment){commit_sequence(plans->committer), engine_now(commit_engine(plans->committer))};
}

static bool is_current(const Feed *feed)
{
    Moment present = present_moment(feed->plans);
    return feed->moment.sequence == present.sequence && feed->moment.time == present.time;
}

static bool is_ready(const Feed *feed, const Watcher *watcher)
{
    return !watcher->has_plan || connection_has_read(feed->plans->connections,
                                                     watcher->address.connection_id, watcher->mark);
}

static void push_latest(Feed *feed)
{
    const Connections *connections = feed->plans->connections;
    ARRAY_FOREACH(Watcher, watcher, feed->watchers) {
        if (watcher->has_plan && watcher->checksum == feed->latest.checksum) {
            continue;
        }
        if (watcher->first_sequence > feed->moment.sequence || !is_ready(feed, watcher)) {
            plans_schedule_round(feed->plans);
            continue;
        }
        reply_send(connections, watcher->address,
                   &(Reply){.body = feed->latest.response, .more = true});
        watcher->has_plan = true;
        watcher->checksum = feed->latest.checksum;
        watcher->mark = connection_mark(connections, watcher->address.connection_id);
    }
}

static void receive_plan(void *request, struct evbuffer *output, const Error *failure)
{
    Feed *feed = ((PlanRequest *)request)->feed;
    PackedPlan plan = finish_request(request, output);
    feed->is_planning = false;
    if (failure != NULL) {
        feed->moment = (Moment){0}; /* the next tick tries again */
        return;
    }
    free(feed->latest.response.data);
    feed->latest = plan;
    feed->latest.response.data =
        memcpy(memory_new(plan.response.len, 1), plan.response.data, plan.response.len);
    push_latest(feed);
    if (!is_current(feed)) {
        plans_schedule_round(feed->plans);
    }
}

static void end_watches(Feed *feed, const Partition *partition)
{
    Error error;
    error_set(&error, ERROR_NOT_FOUND, "partition '%s' was removed; watch another",
              partition->entity.name);
    for (size_t i = 0; i < feed->watchers.count; i++) {
        reply_send(feed->plans->connections, feed->watchers.items[i].address,
                   &(Reply){.error = &error});
    }
    feed->watchers.count = 0;
}

/* Drops the watchers that have hung up. Returns whether any other could take a plan now. */
static bool drop_closed_watchers(Feed *feed)
{
    bool any_is_ready = false;
    size_t kept = 0;
    ARRAY_FOREACH(const Watcher, watcher, feed->watchers) {
        if (connection_output(feed->plans->connections, watcher->address.connection_id) != NULL) {
            any_is_ready = any_is_ready || is_ready(feed, watcher);
            feed->watchers.items[kept++] = *watcher;
        }
    }
    feed->watchers.count = kept;
    return any_is_ready;
}

static void refresh_feed(Feed *feed)
{
    Plans *plans = feed->plans;
    const Partition *partition =
        registry_get(&engine_site(commit_engine(plans->committer))->partitions, feed->partition_id);
    bool any_is_ready = drop_closed_watchers(feed);
    if (feed->watchers.count == 0 || feed->is_planning) {
        return;
    }
    if (partition->entity.removed) {
        end_watches(feed, partition);
    } else if (is_current(feed)) {
        push_latest(feed);
    } else if (any_is_ready) {
        feed->moment = present_moment(plans);
        feed->is_planning = true;
        request_plan((PlanRequest){plans, {partition, feed->together}, .feed = feed}, false,
                     receive_plan);
    } else {
        plans_schedule_round(plans);
    }
}

static void refresh_feeds(void *context)
{
    Plans *plans = context;
    plans->last_round_ms = clock_monotonic_ms();
    commit_catch_up(plans->committer);
    for (size_t i = 0; i < plans->feeds.count; i++) {
        refresh_feed(plans->feeds.items[i]);
    }
}

static void on_round(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    Plans *plans = context;
    commit_then(plans->committer, refresh_feeds, plans);
}

static Feed *ensure_feed(Plans *plans, PlanScope scope)
{
    int64_t partition_id = scope.partition->entity.id;
    for (size_t i = 0; i < plans->feeds.count; i++) {
        if (plans->feeds.items[i]->partition_id == partition_id &&
            plans->feeds.items[i]->together == scope.together) {
            return plans->feeds.items[i];
        }
    }
    Feed *feed = memory_new(1, sizeof(*feed));
    *feed = (Feed){.plans = plans, .partition_id = partition_id, .together = scope.together};
    ARRAY_PUSH(plans->feeds, feed);
    return feed;
}

bool plans_watch(Plans *plans, Call *call, const Fairshare__V1__WatchPlanRequest *request)
{
    if (!commit_check_leads(plans->committer, call->error)) {
        return false;
    }
    PlanScope scope = call_plan_scope(call, request->partition, request->together);
    const Partition *partition = scope.partition;
    if (partition == NULL) {
        return false;
    }
    Feed *feed = ensure_feed(plans, scope);
    int count = 0;
    for (size_t i = 0; i < feed->watchers.count; i++) {
        count += feed->watchers.items[i].address.connection_id == call->address.connection_id;
    }
    if (count >= (call->is_guest ? 1 : WATCHES_PER_CONNECTION_MAX)) {
        return FAIL(call->error, ERROR_RESOURCE_EXHAUSTED,
                    "this connection already watches partition '%s'; once is enough",
                    partition->entity.name);
    }
    Watcher watcher = {.address = call->address, .first_sequence = call->sequence};
    ARRAY_PUSH(feed->watchers, watcher);
    call->answer = ANSWER_LATER;
    plans->last_round_ms = clock_monotonic_ms();
    refresh_feed(feed);
    return true;
}

Plans *plans_create(Committer *committer, Connections *connections, Tasks *tasks,
                    Histogram *durations)
{
    Plans *plans = memory_new(1, sizeof(*plans));
    *plans = (Plans){committer, connections, tasks, .durations = durations};
    plans->round = evtimer_new(connections_loop(connections), on_round, plans);
    commit_add_hook(committer, HOOK_STORED, plans_schedule_round, plans);
    return plans;
}

void plans_free(Plans *plans)
{
    if (plans == NULL) {
        return;
    }
    for (size_t i = 0; i < plans->feeds.count; i++) {
        Feed *feed = plans->feeds.items[i];
        free(feed->latest.response.data);
        ARRAY_FREE(feed->watchers);
        free(feed);
    }
    ARRAY_FREE(plans->feeds);
    event_free(plans->round);
    free(plans);
}
