#include "lib/engine/plan/placing.h"

#include "lib/engine/plan/node_search.h"
#include "lib/engine/plan/planner.h"

enum {
    /* A start looks for its job among this many offers. Otherwise, starts that fill an empty
     * machine in another order than the plan's would each cost a plan for the whole machine. */
    OFFERS_SEARCHED_MAX = 200
};

/* What counts as taken, when nodes are chosen without a plan. */
typedef struct {
    const Site *site;
    bool counts_runs;
    const Booking *booking; /* the runs that end before it do not count; or NULL */
    bool counts_bookings;   /* those that overlap `booking` */
} Occupancy;

static int compare_to_node(const void *node, const void *placed)
{
    return amount_compare(((const Node *)node)->entity.id,
                          ((const PlacedNode *)placed)->node->entity.id);
}

static void take_booking(const Booking *booking, const Node *node, NodeFree *free)
{
    const Partition *partition = booking->partition;
    const Placement *placement = booking->placement;
    const ResourceSet *whole = &node->kind->spec.capacity;
    if (booking->is_whole &&
        (node == &partition->pooled || node_kind_is_in(node->kind, partition))) {
        node_free_take(free, node->kind, &whole->size, &whole->named);
    } else if (placement != NULL &&
               (node == &partition->pooled || node == &partition->cluster->pooled)) {
        Resources gpus = {.of[RESOURCE_GPUS] = booking->size.of[RESOURCE_GPUS]};
        node_free_take(free, node->kind, &gpus, &placement->pooled);
    } else if (placement != NULL && placement->nodes.count > 0) {
        const PlacedNode *placed = bsearch(node, placement->nodes.items, placement->nodes.count,
                                           sizeof(*placed), compare_to_node);
        if (placed != NULL) {
            const ResourceSet *set =
                booking->takes_whole_nodes ? whole : placement_set(placement, placed);
            node_free_take(free, node->kind, &set->size, &set->named);
        }
    }
}

static void read_free(const Occupancy *occupancy, const Node *node, NodeFree *free)
{
    node_free_init(free, node->kind);
    Span span = occupancy->booking != NULL ? occupancy->booking->span : (Span){0, TIME_NEVER};
    ARRAY_FOREACH(const NodeRun, run, node->runs) {
        if (occupancy->counts_runs && run->end_time > span.from) {
            node_free_take(free, node->kind, &run->size, run->named);
        }
    }
    if (!occupancy->counts_bookings) {
        return;
    }
    REGISTRY_FOREACH(const Partition, at, &occupancy->site->partitions) {
        ARRAY_FOREACH(const Booking, other, at->bookings) {
            if (other->project != NULL && other->span.from < span.until &&
                other->span.until > amount_max(span.from, occupancy->site->now)) {
                take_booking(other, node, free);
            }
        }
    }
}

/* Pooled resources */

/* Returns whether they fit. What the node does not have is taken by its first type. */
static bool take_pooled(const Occupancy *occupancy, const Node *pooled, const JobUnits *units,
                        Placement *placement)
{
    static const NodeKind nothing = {0};
    const NodeKind *kind = pooled->kind != NULL ? pooled->kind : &nothing;
    NodeFree free = {0};
    if (pooled->kind != NULL) {
        read_free(occupancy, pooled, &free);
    }
    ResourceSet taken = job_units_take(units, 1, kind, &free);
    resource_list_add_all(&placement->pooled, &taken.named, 1);
    resource_list_free(&taken.named);
    return job_units_match_kind(units, kind) && job_units_room(units, kind, &free) > 0;
}

static bool add_pooled(const Occupancy *occupancy, const ResourceRequest *request,
                       Placement *placement)
{
    const Partition *partition = request->partition;
    JobUnits of_cluster = resource_request_cluster_units(request);
    bool fits = take_pooled(occupancy, &partition->cluster->pooled, &of_cluster, placement);
    if (partition_has_nodes(partition)) {
        return fits;
    }
    return take_pooled(occupancy, &partition->pooled, &request->units, placement) && fits;
}

/* Nodes */

typedef struct {
    NodeRoom order; /* with the room that is free */
    Node *node;
    int64_t units; /* given to it so far */
} Choice;

typedef ARRAY(Choice) Choices;

static int compare_choices(const void *a, const void *b)
{
    return node_room_is_before(&((const Choice *)a)->order, &((const Choice *)b)->order) ? -1 : 1;
}

/* The nodes in the placement order. */
static Choices list_choices(const Occupancy *occupancy, const JobUnits *units,
                            const NodeList *nodes)
{
    Choices choices = {0};
    for (size_t i = 0; i < nodes->count; i++) {
        Node *node = nodes->items[i];
        NodeFree free;
        read_free(occupancy, node, &free);
        int64_t room =
            job_units_match_kind(units, node->kind) ? job_units_room(units, node->kind, &free) : 0;
        NodeRoom order = {room, node->kind, free.size.of[RESOURCE_GPUS],
                          free.size.of[RESOURCE_CORES], node->entity.id};
        ARRAY_PUSH(choices, ((Choice){order, .node = node}));
    }
    ARRAY_SORT(choices, compare_choices);
    return choices;
}

/* Fills the nodes in turn, up to their rooms now or when idle. Returns the units that are left. */
static int64_t fill(const Choices *choices, const JobUnits *units, int64_t left, bool as_if_idle)
{
    ARRAY_FOREACH(Choice, at, *choices) {
        int64_t room =
            as_if_idle ? job_units_room_when_idle(units, at->node->kind) : at->order.room;
        int64_t more = amount_min(amount_max(room - at->units, 0), left);
        at->units += more;
        left -= more;
    }
    return left;
}

static void overfill_evenly(const Choices *choices, int64_t left)
{
    for (size_t i = 0; i < choices->count; i++) {
        int64_t more = amount_divide_up((Wide)left, choices->count - i);
        choices->items[i].units += more;
        left -= more;
    }
}

static void add_choices(const Occupancy *occupancy, const JobUnits *units, const Choices *choices,
                        Placement *placement)
{
    ARRAY_FOREACH(const Choice, at, *choices) {
        if (at->units > 0) {
            NodeFree free;
            read_free(occupancy, at->node, &free);
            ResourceSet taken = job_units_take(units, at->units, at->node->kind, &free);
            ARRAY_PUSH(placement->nodes,
                       ((PlacedNode){at->node, placement_add_set(placement, taken)}));
        }
    }
    placement_sort(placement);
}

static JobUnits units_over(const Placeable *job, const ResourceRequest *request, size_t node_count)
{
    const JobUnits *own = &request->units;
    int64_t count = (int64_t)node_count;
    if (count == 0 || (own->count >= count && own->most_on_node > 1)) {
        return *own;
    }
    Resources size = job->size;
    size.of[RESOURCE_NODES] = count;
    return job_units_of_job(&size, own->named, job_units_are_exclusive(own));
}

static void add_nodes(const Occupancy *occupancy, const Placeable *job,
                      const ResourceRequest *request, const NodeList *named, Placement *placement)
{
    NodeList usable = {0};
    if (named->count == 0) {
        const Site *site = occupancy->site;
        usable = node_fit_candidates(site->node_fit, site, request, occupancy->counts_runs);
    }
    JobUnits units = units_over(job, request, named->count);
    Choices choices = list_choices(occupancy, &units, named->count > 0 ? named : &usable);
    for (size_t i = 0; i < named->count; i++) {
        choices.items[i].units = 1;
    }
    int64_t left = fill(&choices, &units, units.count - (int64_t)named->count, false);
    overfill_evenly(&choices, fill(&choices, &units, left, true));
    add_choices(occupancy, &units, &choices, placement);
    ARRAY_FREE(choices);
    ARRAY_FREE(usable);
}

Placement *placing_on_nodes(const Site *site, const Placeable *job, const NodeList *nodes)
{
    const ResourceRequest *request =
        resource_request_of(job->partition, &job->size, job->requirements);
    if (request == NULL) {
        return NULL;
    }
    Occupancy occupancy = {site, .counts_runs = !job->is_past};
    Placement *placement = memory_new(1, sizeof(*placement));
    add_pooled(&occupancy, request, placement);
    if (partition_has_nodes(job->partition)) {
        add_nodes(&occupancy, job, request, nodes, placement);
    }
    return placement;
}

Placement *placing_again(const Placeable *job, const Placement *placement)
{
    NodeList nodes = {0};
    ARRAY_FOREACH(const PlacedNode, placed, placement->nodes) {
        ARRAY_PUSH(nodes, placed->node);
    }
    /* The site is needed only to choose nodes. */
    Placement *again = nodes.count == 0 && partition_has_nodes(job->partition)
                           ? placement_copy(placement)
                           : placing_on_nodes(NULL, job, &nodes);
    ARRAY_FREE(nodes);
    return again;
}

/* What the job takes on a node for which only the common resources are stated. */
static ResourceSet complete_set(const Occupancy *occupancy, const JobUnits *units, const Node *node,
                                const Resources *size)
{
    NodeFree free;
    read_free(occupancy, node, &free);
    Resource by = units->total.of[RESOURCE_GPUS] > 0 ? RESOURCE_GPUS : RESOURCE_CORES;
    int64_t count = amount_divide_up((Wide)size->of[by] * (Wide)units->count,
                                     (Wide)amount_max(units->total.of[by], 1));
    ResourceSet taken =
        job_units_take(units, amount_min(count, units->most_on_node), node->kind, &free);
    int64_t gpus = amount_max(size->of[RESOURCE_GPUS], resource_list_total(&taken.named, GPU_NAME));
    for (Resource i = RESOURCE_CORES; i < RESOURCE_NODES; i++) {
        int64_t least = job_units_are_exclusive(units) ? taken.size.of[i] : 0;
        taken.size.of[i] = amount_max(i == RESOURCE_GPUS ? gpus : size->of[i], least);
    }
    if (node->kind->gpu_type != NULL) {
        resource_list_add(&taken.named, node->kind->gpu_type,
                          taken.size.of[RESOURCE_GPUS] -
                              resource_list_total(&taken.named, GPU_NAME));
    }
    return taken;
}

void placing_complete(const Placeable *job, Placement *placement)
{
    const ResourceRequest *request =
        resource_request_of(job->partition, &job->size, job->requirements);
    if (request == NULL) {
        return;
    }
    Occupancy occupancy = {.counts_runs = !job->is_past};
    if (placement->pooled.count == 0) {
        add_pooled(&occupancy, request, placement);
    }
    JobUnits units = units_over(job, request, placement->nodes.count);
    ARRAY_FOREACH(PlacedNode, placed, placement->nodes) {
        ResourceSet stated = *placement_set(placement, placed);
        if (stated.named.count == 0) {
            ResourceSet set = complete_set(&occupancy, &units, placed->node, &stated.size);
            placed->set = placement_add_set(placement, set);
        }
    }
}

Placement *placing_as_offered(Planner *planner, const Site *site, const Job *job)
{
    if (job->position.blocked || plan_is_slow(job->partition, PLAN_OFFERS, 0)) {
        return NULL;
    }
    Decision decision = {0};
    plan_begin_together(planner, site, job->partition);
    int offers = 0;
    while (offers < OFFERS_SEARCHED_MAX && plan_next(planner, &decision) && decision.job != job) {
        offers++;
    }
    bool is_offered = decision.job == job && action_starts(decision.action);
    return is_offered ? placement_copy(decision.placement) : NULL;
}

Placement *placing_by_plan(Planner *planner, const Site *site, const Job *job)
{
    Placeable placeable = placeable_of_job(job);
    if (job_request(job) == NULL) {
        return NULL;
    }
    Placement *offered = placing_as_offered(planner, site, job);
    if (offered != NULL) {
        return offered;
    }
    node_fit_begin(site->node_fit, site, job->cluster);
    Demand demand = demand_of_job(job);
    return node_fit_now(site->node_fit, &demand)
               ? node_fit_place(site->node_fit, &demand, site->now)
               : placing_on_nodes(site, &placeable, &(NodeList){0});
}

/* Bookings */

/* The eligible nodes that are up; or failing that, the eligible ones; or the partition's. */
static NodeList usable_nodes(const Site *site, const ResourceRequest *request)
{
    NodeList nodes = {0};
    for (int attempt = 0; nodes.count == 0 && attempt < 3; attempt++) {
        REGISTRY_FOREACH(Node, node, &site->nodes) {
            if (node_kind_is_in(node->kind, request->partition) &&
                (attempt > 0 || node->state == NODE_UP) &&
                (attempt > 1 || resource_request_allows_node(request, node))) {
                ARRAY_PUSH(nodes, node);
            }
        }
    }
    return nodes;
}

/* Returns NULL if the amounts do not fit. */
static Placement *try_booking(const Occupancy *occupancy, const ResourceRequest *request)
{
    Placement *placement = memory_new(1, sizeof(*placement));
    bool fits = add_pooled(occupancy, request, placement);
    const JobUnits *units = &request->units;
    bool takes_nodes = job_units_are_exclusive(units) || units->named->count > 0 ||
                       memcmp(&units->total, &(Resources){0}, sizeof(Resources)) != 0;
    if (partition_has_nodes(request->partition) && takes_nodes) {
        NodeList nodes = usable_nodes(occupancy->site, request);
        Choices choices = list_choices(occupancy, units, &nodes);
        fits = fill(&choices, units, units->count, false) == 0 && fits;
        add_choices(occupancy, units, &choices, placement);
        ARRAY_FREE(choices);
        ARRAY_FREE(nodes);
    }
    if (!fits) {
        placement_free(placement);
    }
    return fits ? placement : NULL;
}

bool placing_for_booking(const Site *site, Booking *booking, const Requirements *requirements,
                         Error *error)
{
    Requirements wanted = *requirements_or_none(requirements);
    const int64_t *size = booking->size.of;
    wanted.exclusive = partition_has_nodes(booking->partition) && size[RESOURCE_NODES] > 0 &&
                       size[RESOURCE_CORES] == 0;
    booking->takes_whole_nodes = wanted.exclusive;
    const ResourceRequest *request = resource_request_of(
        booking->partition, &booking->size, requirements_share(site->requirements, &wanted));
    const Occupancy attempts[] = {
        {site, .counts_runs = true, .booking = booking, .counts_bookings = true},
        {site, .booking = booking, .counts_bookings = true},
        {site, .booking = booking, .counts_bookings = booking->project != NULL},
    };
    booking->placement = NULL;
    for (size_t i = 0; request != NULL && booking->placement == NULL && i < COUNT_OF(attempts);
         i++) {
        booking->placement = try_booking(&attempts[i], request);
    }
    return request == NULL || booking->placement != NULL ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "partition '%s' has no room for that%s; book less, or at another time",
                booking->partition->entity.name,
                request->fit == FITS_AVAILABLE ? " beside the other bookings" : "");
}
