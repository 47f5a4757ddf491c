#include "lib/engine/plan/node_fit.h"

#include "lib/engine/plan/node_bookings.h"
#include "lib/engine/plan/node_candidates.h"
#include "lib/engine/plan/node_sweep.h"
#include "lib/engine/plan/node_timeline.h"

enum {
    /* The shapes that may start are all tried again once this part of them has been refused. */
    REFUSED_PART = 16,
    PREFETCH_DISTANCE = 8, /* requests */
};

/* What one plan has found out about a request, apart from the longest limit that may start. */
typedef struct {
    size_t use_count; /* while the plan has this many uses, */
    int64_t fits_for; /* the request fits now for this long */
    const char *lacking;
    bool is_block_known;
    const Booking *blocking_booking;
} RequestMemo;

/* A ShapeFilter, with how many shapes keep each of its bits set. */
typedef struct {
    ShapeFilter filter;
    ARRAY(int64_t) longest; /* by request number */
    bool has_mask;
    uint32_t shape_counts[SHAPE_BITS];
} Shapes;

/* What one plan has found out about the requests of a partition, in one view. */
typedef struct {
    const Partition *partition;
    View view;
    ARRAY(RequestMemo) requests; /* by number */
    Shapes starting;
    Shapes unblocked;
    ResourceRequestList startable; /* those whose jobs could start when `starting` was last tried */
    size_t refusals;               /* since then */
    BookedNodes booked;
} Memo;

struct NodeFit {
    PlanNodes plan;
    NodeSweep sweep;
    NodeRooms rooms;
    ARRAY(Memo *) memos;
    size_t memos_in_use;
};

NodeFit *node_fit_create(void)
{
    return memory_new(1, sizeof(NodeFit));
}

void node_fit_free(NodeFit *fit)
{
    for (size_t i = 0; i < fit->memos.count; i++) {
        Memo *memo = fit->memos.items[i];
        ARRAY_FREE(memo->requests);
        ARRAY_FREE(memo->starting.longest);
        ARRAY_FREE(memo->unblocked.longest);
        ARRAY_FREE(memo->startable);
        ARRAY_FREE(memo->booked.counts);
        free(memo);
    }
    ARRAY_FREE(fit->memos);
    ARRAY_FREE(fit->rooms);
    node_sweep_free(&fit->sweep);
    plan_nodes_free(&fit->plan);
    free(fit);
}

void node_fit_sync(NodeFit *fit, const Site *site)
{
    plan_nodes_sync(&fit->plan, site);
}

void node_fit_begin(NodeFit *fit, const Site *site, const Cluster *cluster)
{
    plan_nodes_begin(&fit->plan, site, cluster);
    fit->memos_in_use = 0;
}

NodeList node_fit_candidates(NodeFit *fit, const Site *site, const ResourceRequest *request,
                             bool counts_runs)
{
    node_fit_sync(fit, site);
    NodeList nodes = node_candidates_when_idle(&fit->plan, request);
    if (counts_runs) {
        node_fit_begin(fit, site, request->partition->cluster);
        node_candidates_add_free(&fit->plan, request, &nodes);
        node_list_sort(&nodes);
    }
    return nodes;
}

/* Memos */

static Memo *add_memo(NodeFit *fit, const Partition *partition, View view)
{
    if (fit->memos_in_use == fit->memos.count) {
        ARRAY_PUSH(fit->memos, memory_new(1, sizeof(Memo)));
    }
    Memo *memo = fit->memos.items[fit->memos_in_use++];
    memo->partition = partition;
    memo->view = view;
    memo->requests.count = 0;
    memo->starting.longest.count = 0;
    memo->starting.has_mask = false;
    memo->unblocked.longest.count = 0;
    memo->unblocked.has_mask = false;
    memo->booked.counts.count = 0;
    return memo;
}

/* The memo has a place for each request, even for one that was made during the plan. */
static Memo *memo_of(NodeFit *fit, const Partition *partition, View view)
{
    Memo *memo = NULL;
    for (size_t i = 0; memo == NULL && i < fit->memos_in_use; i++) {
        Memo *at = fit->memos.items[i];
        memo = at->partition == partition && at->view == view ? at : NULL;
    }
    memo = memo != NULL ? memo : add_memo(fit, partition, view);
    while (memo->requests.count < partition->requests->all.count) {
        ARRAY_PUSH(memo->requests, (RequestMemo){0});
        ARRAY_PUSH(memo->starting.longest, DURATION_MAX);
        ARRAY_PUSH(memo->unblocked.longest, DURATION_MAX);
        memo->starting.filter.longest = memo->starting.longest.items;
        memo->unblocked.filter.longest = memo->unblocked.longest.items;
    }
    return memo;
}

static Memo *memo_for(NodeFit *fit, const Demand *demand)
{
    return memo_of(fit, demand->request->partition,
                   plan_nodes_view(&fit->plan, demand->membership));
}

/* Counts the request's shapes whose limits are over `least` and at most `most`. */
static void count_shapes(Shapes *shapes, const ResourceRequest *request, int64_t least,
                         int64_t most, uint32_t change)
{
    ARRAY_FOREACH(const LimitCount, at, request->limits) {
        if (at->ready > 0 && at->time_limit > least && at->time_limit <= most) {
            shapes->shape_counts[at->bit] += change;
            shape_mask_set(&shapes->filter.mask, at->bit, shapes->shape_counts[at->bit] > 0);
        }
    }
}

/* Bit 0 is for the jobs that have no request. */
static void begin_mask(Shapes *shapes)
{
    memset(shapes->shape_counts, 0, sizeof(shapes->shape_counts));
    shapes->filter.mask = (ShapeMask){0};
    shape_mask_set(&shapes->filter.mask, 0, true);
    shapes->has_mask = true;
}

static void lower_longest(Shapes *shapes, const ResourceRequest *request, int64_t longest)
{
    int64_t *known = &shapes->longest.items[request->number];
    if (shapes->has_mask) {
        count_shapes(shapes, request, longest, *known, (uint32_t)-1);
    }
    *known = longest;
}

/* Pooled resources */

/* What a request takes of the pool's or the cluster's resources. */
typedef struct {
    const Node *node;
    JobUnits units;
} PooledPart;

/* Returns how many parts there are. */
static size_t pooled_parts(const ResourceRequest *request, PooledPart parts[2])
{
    const Partition *partition = request->partition;
    size_t count = 0;
    if (partition->pooled.kind != NULL) {
        parts[count++] = (PooledPart){&partition->pooled, request->units};
    }
    if (request->eligibility->of_cluster.count > 0) {
        parts[count++] =
            (PooledPart){&partition->cluster->pooled, resource_request_cluster_units(request)};
    }
    return count;
}

/* The earliest time from `start` on at which the part fits. It stops looking after `latest`. */
static int64_t pooled_earliest(NodeFit *fit, const PooledPart *part, const NodeQuery *query,
                               int64_t start, int64_t latest)
{
    const NodeTimeline *timeline = node_timeline_of(&fit->plan, part->node, query->view);
    int64_t next = start;
    while (start <= latest &&
           node_timeline_room(timeline, &part->units, (Span){start, start + query->time_limit},
                              &next) == 0) {
        start = next;
    }
    return start;
}

/* Fitting */

static NodeQuery query_of(const ResourceRequest *request, int64_t time_limit, View view)
{
    return (NodeQuery){request->eligibility, &request->units, time_limit, view};
}

static bool search(NodeFit *fit, const ResourceRequest *request, int64_t time_limit, View view)
{
    NodeQuery query = query_of(request, time_limit, view);
    PooledPart parts[2];
    int64_t now = fit->plan.now;
    for (size_t i = pooled_parts(request, parts); i > 0; i--) {
        if (pooled_earliest(fit, &parts[i - 1], &query, now, now) != now) {
            return false;
        }
    }
    return !partition_has_nodes(request->partition) || node_search_fits(&fit->plan, &query);
}

static bool fits_now(NodeFit *fit, Memo *memo, const ResourceRequest *request, int64_t time_limit)
{
    RequestMemo *known = &memo->requests.items[request->number];
    if (time_limit > memo->starting.longest.items[request->number]) {
        return false;
    }
    if (known->use_count == fit->plan.uses.count && time_limit <= known->fits_for) {
        return true;
    }
    /* Until a reservation or a booking begins, the time limit makes no difference. */
    int64_t undisturbed = amount_min(fit->plan.reserved_from - fit->plan.now, DURATION_MAX);
    if (request->fit != FITS_AVAILABLE || !search(fit, request, time_limit, memo->view)) {
        lower_longest(&memo->starting, request, time_limit > undisturbed ? time_limit - 1 : 0);
        memo->refusals++;
        return false;
    }
    known->use_count = fit->plan.uses.count;
    known->fits_for = amount_max(time_limit, undisturbed);
    return true;
}

bool node_fit_now(NodeFit *fit, const Demand *demand)
{
    return fits_now(fit, memo_for(fit, demand), demand->request, demand->time_limit);
}

int64_t node_fit_earliest(NodeFit *fit, const Demand *demand, int64_t not_before)
{
    const ResourceRequest *request = demand->request;
    NodeQuery query =
        query_of(request, demand->time_limit, plan_nodes_view(&fit->plan, demand->membership));
    PooledPart parts[2];
    size_t part_count = pooled_parts(request, parts);
    bool needs_sweep = partition_has_nodes(request->partition);
    for (int64_t start = not_before;;) {
        int64_t before = start;
        for (size_t i = 0; i < part_count; i++) {
            start = pooled_earliest(fit, &parts[i], &query, start, TIME_NEVER - 1);
        }
        if (start != before) {
            needs_sweep = partition_has_nodes(request->partition);
        } else if (needs_sweep) {
            start = node_sweep_earliest(&fit->sweep, &fit->plan, &query, request->up_room, start,
                                        &fit->rooms);
            needs_sweep = false;
        } else {
            return start;
        }
    }
}

Placement *node_fit_place(NodeFit *fit, const Demand *demand, int64_t start)
{
    const ResourceRequest *request = demand->request;
    NodeQuery query =
        query_of(request, demand->time_limit, plan_nodes_view(&fit->plan, demand->membership));
    Placement *placement = memory_new(1, sizeof(*placement));
    if (partition_has_nodes(request->partition)) {
        if (start == fit->plan.now) {
            node_search_find(&fit->plan, &query, &fit->rooms);
        }
        node_rooms_place(&fit->plan, &query, &fit->rooms, start, placement);
    }
    PooledPart parts[2];
    for (size_t i = pooled_parts(request, parts); i > 0; i--) {
        const PooledPart *part = &parts[i - 1];
        NodeFree free;
        node_timeline_least(node_timeline_of(&fit->plan, part->node, query.view),
                            (Span){start, start + query.time_limit}, &free);
        ResourceSet taken = job_units_take(&part->units, 1, part->node->kind, &free);
        resource_list_add_all(&placement->pooled, &taken.named, 1);
        resource_list_free(&taken.named);
    }
    return placement;
}

void node_fit_take(NodeFit *fit, const Job *job, int64_t start, Placement *placement)
{
    plan_nodes_take(&fit->plan, job, start, placement);
}

void node_fit_free_on(NodeFit *fit, const Node *node, const ShareNode *membership,
                      int64_t time_limit, NodeFree *free)
{
    PlanNodes *plan = &fit->plan;
    node_timeline_least(node_timeline_of(plan, node, plan_nodes_view(plan, membership)),
                        (Span){plan->now, plan->now + time_limit}, free);
}

void node_fit_free_now(NodeFit *fit, const Node *node, NodeFree *free)
{
    PlanNodes *plan = &fit->plan;
    node_timeline_least(node_timeline_of(plan, node, plan_nodes_view_without_bookings(plan)),
                        (Span){plan->now, plan->now + 1}, free);
}

/* Bookings */

bool node_fit_has_project_bookings(const NodeFit *fit)
{
    return fit->plan.view_projects.count > 1;
}

bool node_fit_has_booking_for(const NodeFit *fit, const Partition *partition,
                              const ShareNode *membership)
{
    for (size_t i = 0; membership != NULL && i < fit->plan.booking_count; i++) {
        const PlannedUse *use = &fit->plan.uses.items[i];
        if (use->span.from == fit->plan.now && use->owner != NULL &&
            use->booking->partition == partition && share_node_is_within(membership, use->owner)) {
            return true;
        }
    }
    return false;
}

bool node_fit_is_alike_beneath(const NodeFit *fit, const ShareNode *ancestor)
{
    for (size_t view = 1; view < fit->plan.view_projects.count; view++) {
        const ShareNode *booked = fit->plan.view_projects.items[view];
        if (booked != ancestor && share_node_is_within(booked, ancestor)) {
            return false;
        }
    }
    return true;
}

bool node_fit_competes(const Job *job, const Placement *placement, const ResourceRequest *request)
{
    return planned_use_competes(&(PlannedUse){job, .placement = (Placement *)placement}, request);
}

static bool fits_beside_bookings(PlanNodes *plan, Memo *memo, const ResourceRequest *request)
{
    PooledPart parts[2];
    for (size_t i = pooled_parts(request, parts); i > 0; i--) {
        if (node_bookings_room_on(plan, &parts[i - 1].units, parts[i - 1].node, memo->view) == 0) {
            return false;
        }
    }
    if (!partition_has_nodes(request->partition)) {
        return true;
    }
    return node_bookings_room(plan, &memo->booked, request, memo->view) >= request->units.count;
}

static const Booking *blocking_booking(NodeFit *fit, Memo *memo, const ResourceRequest *request)
{
    RequestMemo *known = &memo->requests.items[request->number];
    if (!known->is_block_known && request->fit == FITS_AVAILABLE &&
        !fits_beside_bookings(&fit->plan, memo, request)) {
        known->blocking_booking = node_bookings_first(&fit->plan, request, 1, memo->view);
    }
    known->is_block_known = true;
    return known->blocking_booking;
}

const Booking *node_fit_blocking_booking(NodeFit *fit, const Demand *demand)
{
    if (fit->plan.booking_count == 0 || fit->plan.reserved_from > fit->plan.now) {
        return NULL;
    }
    return blocking_booking(fit, memo_for(fit, demand), demand->request);
}

/* The shapes that may be offered */

/* Finds the longest of the request's time limits with which it starts now, by bisection. Returns
 * whether there is one. The shortest is tried first, since on a full machine most requests fail. */
static bool try_limits(NodeFit *fit, Memo *memo, const ResourceRequest *request)
{
    const LimitCount *limits = request->limits.items;
    size_t first = 0;
    while (first < request->limits.count && limits[first].ready == 0) {
        first++;
    }
    size_t fitting = first;
    for (size_t failing = request->limits.count; fitting < failing;) {
        size_t tried = fitting == first ? first : (fitting + failing) / 2;
        if (fits_now(fit, memo, request, limits[tried].time_limit)) {
            fitting = tried + 1;
        } else {
            failing = tried;
        }
    }
    return fitting > first;
}

/* Where nearly every job has a request of its own, a plan would else wait for memory at each. */
static void prefetch_requests(const ResourceRequests *requests, size_t number)
{
    size_t far = number + 2 * (size_t)PREFETCH_DISTANCE;
    if (far < requests->all.count && requests->all.items[far] != NULL) {
        __builtin_prefetch(&requests->all.items[far]->units);
        __builtin_prefetch(&requests->all.items[far]->units.least);
        __builtin_prefetch(&requests->all.items[far]->fit);
        __builtin_prefetch(&requests->all.items[far]->eligibility);
        const ResourceRequest *near = requests->all.items[number + PREFETCH_DISTANCE];
        __builtin_prefetch(near != NULL ? near->limits.items : NULL);
    }
}

static void list_startable(NodeFit *fit, Memo *memo)
{
    const ResourceRequests *requests = memo->partition->requests;
    memo->startable.count = 0;
    for (size_t number = 1; number < requests->all.count; number++) {
        const ResourceRequest *request = requests->all.items[number];
        prefetch_requests(requests, number);
        if (request != NULL && try_limits(fit, memo, request)) {
            ARRAY_PUSH(memo->startable, request);
        }
    }
    begin_mask(&memo->starting);
    for (size_t i = 0; i < memo->startable.count; i++) {
        const ResourceRequest *request = memo->startable.items[i];
        count_shapes(&memo->starting, request, 0, memo->starting.longest.items[request->number], 1);
    }
    memo->refusals = 0;
}

static void try_startable_again(NodeFit *fit, Memo *memo)
{
    size_t kept = 0;
    for (size_t i = 0; i < memo->startable.count; i++) {
        if (try_limits(fit, memo, memo->startable.items[i])) {
            memo->startable.items[kept++] = memo->startable.items[i];
        }
    }
    memo->startable.count = kept;
    memo->refusals = 0;
}

static void list_unblocked(NodeFit *fit, Memo *memo)
{
    const ResourceRequests *requests = memo->partition->requests;
    begin_mask(&memo->unblocked);
    for (size_t number = 1; number < requests->all.count; number++) {
        const ResourceRequest *request = requests->all.items[number];
        if (request != NULL && blocking_booking(fit, memo, request) == NULL) {
            count_shapes(&memo->unblocked, request, 0, DURATION_MAX, 1);
        } else {
            memo->unblocked.longest.items[number] = 0;
        }
    }
}

const ShapeFilter *node_fit_shapes(NodeFit *fit, const Partition *partition,
                                   const ShareNode *membership, bool only_fitting)
{
    Memo *memo = memo_of(fit, partition, plan_nodes_view(&fit->plan, membership));
    if (!only_fitting) {
        if (!memo->unblocked.has_mask) {
            list_unblocked(fit, memo);
        }
        return &memo->unblocked.filter;
    }
    if (!memo->starting.has_mask) {
        list_startable(fit, memo);
    } else if (memo->refusals * REFUSED_PART > memo->startable.count) {
        try_startable_again(fit, memo);
    }
    return &memo->starting.filter;
}

/* Why a job waits */

/* The first resource that is too much for the nodes now, as one after the other is added to the
 * cores. */
static const char *lacking_on_nodes(PlanNodes *plan, const ResourceRequest *request, View view)
{
    const JobUnits *whole = &request->units;
    ResourceList named = {.items = whole->named->items};
    JobUnits part = {whole->count, whole->most_on_node, .named = &named};
    NodeQuery query = {request->eligibility, &part, .time_limit = 1, .view = view};
    for (Resource i = RESOURCE_CORES; i < RESOURCE_NODES; i++) {
        part.total.of[i] = whole->total.of[i];
        part.least.of[i] = whole->least.of[i];
        if (part.total.of[i] > 0 && !node_search_fits(plan, &query)) {
            ARRAY_FOREACH(const NamedAmount, wanted, *whole->named) {
                if (i == RESOURCE_GPUS && resource_name_is_gpu(wanted->name)) {
                    return wanted->name;
                }
            }
            return resource_name(i);
        }
    }
    while (named.count < whole->named->count) {
        named.count++;
        if (!node_search_fits(plan, &query)) {
            return named.items[named.count - 1].name;
        }
    }
    return resource_name(RESOURCE_NODES);
}

static const char *find_lacking(NodeFit *fit, const ResourceRequest *request, View view)
{
    PlanNodes *plan = &fit->plan;
    PooledPart parts[2];
    for (size_t i = pooled_parts(request, parts); i > 0; i--) {
        const PooledPart *part = &parts[i - 1];
        NodeFree free;
        node_timeline_least(node_timeline_of(plan, part->node, view),
                            (Span){plan->now, plan->now + 1}, &free);
        ARRAY_FOREACH(NamedAmount, wanted, *part->units.named) {
            ResourceList alone = {.items = wanted, .count = 1};
            JobUnits units = job_units_of_pooled(&alone, resource_list_total(&alone, GPU_NAME));
            if (job_units_room(&units, part->node->kind, &free) == 0) {
                return wanted->name;
            }
        }
    }
    return partition_has_nodes(request->partition) ? lacking_on_nodes(plan, request, view)
                                                   : resource_name(RESOURCE_GPUS);
}

Misfit node_fit_explain(NodeFit *fit, const Demand *demand)
{
    const ResourceRequest *request = demand->request;
    View unbooked = plan_nodes_view_without_bookings(&fit->plan);
    Memo *memo = memo_of(fit, request->partition, unbooked);
    if (!fits_now(fit, memo, request, 1)) {
        RequestMemo *known = &memo->requests.items[request->number];
        known->lacking = known->lacking ? known->lacking : find_lacking(fit, request, unbooked);
        return (Misfit){REASON_RESOURCES, .lacking = known->lacking};
    }
    if (!fits_now(fit, memo, request, demand->time_limit)) {
        return (Misfit){.reason = REASON_RESERVATION};
    }
    View view = plan_nodes_view(&fit->plan, demand->membership);
    return (Misfit){REASON_BOOKING,
                    .booking = node_bookings_first(&fit->plan, request, demand->time_limit, view)};
}

const Job *node_fit_delayed_job(NodeFit *fit, const Demand *demand, int64_t *reserved_time)
{
    const PlanNodes *plan = &fit->plan;
    const Job *delayed = NULL;
    *reserved_time = plan->now + demand->time_limit;
    for (size_t i = plan->booking_count; i < plan->uses.count; i++) {
        const PlannedUse *use = &plan->uses.items[i];
        Demand into_it = {demand->request, use->span.from - plan->now + 1, demand->membership};
        if (use->span.from > plan->now && use->span.from < *reserved_time &&
            planned_use_competes(use, demand->request) && !node_fit_now(fit, &into_it)) {
            delayed = use->job;
            *reserved_time = use->span.from;
        }
    }
    return delayed;
}
