#include "lib/engine/plan/plan_nodes.h"

#include "lib/engine/plan/node_timeline.h"
#include "lib/engine/queue/queue.h"

/* The index */

static NodeEntry entry_of(const NodeStatus *status, int64_t id)
{
    const int64_t *free = status->free.of;
    return (NodeEntry){{free[RESOURCE_GPUS], free[RESOURCE_CORES]}, id, status->free};
}

static void remove_from_index(PlanNodes *plan, int64_t id)
{
    NodeStatus *status = &plan->nodes.items[id];
    if (status->is_indexed) {
        KindStatus *kind = &plan->kinds.items[status->kind];
        NodeEntry entry = entry_of(status, id);
        node_entries_remove(&kind->index, &entry);
        kind->has_loose_bounds = true;
    }
}

static void add_to_index(PlanNodes *plan, int64_t id)
{
    NodeStatus *status = &plan->nodes.items[id];
    status->is_indexed = status->is_up && status->free.of[RESOURCE_CORES] > 0;
    if (status->is_indexed) {
        NodeEntry entry = entry_of(status, id);
        node_entries_insert(&plan->kinds.items[status->kind].index, &entry);
    }
}

static NodeEntry member_entry(int64_t id, bool is_up)
{
    return (NodeEntry){.keys = {!is_up}, .node = id};
}

static void add_member(PlanNodes *plan, const Node *node)
{
    NodeStatus *status = &plan->nodes.items[node->entity.id];
    status->kind = (uint32_t)node->kind->number;
    status->is_up = node->state == NODE_UP;
    NodeEntry entry = member_entry(node->entity.id, status->is_up);
    node_entries_insert(&plan->kinds.items[status->kind].members, &entry);
}

static void reread_node(PlanNodes *plan, const Node *node)
{
    int64_t id = node->entity.id;
    NodeStatus *status = &plan->nodes.items[id];
    remove_from_index(plan, id);
    if (status->kind != node->kind->number || status->is_up != (node->state == NODE_UP)) {
        NodeEntry entry = member_entry(id, status->is_up);
        node_entries_remove(&plan->kinds.items[status->kind].members, &entry);
        add_member(plan, node);
    }
    status->free = node->kind->idle;
    resources_add(&status->free, &node->in_use, -1);
    add_to_index(plan, id);
    plan->kinds.items[status->kind].has_loose_bounds = true;
}

static void clear_holds(NodeStatus *status)
{
    status->first_hold = 0;
    status->reserved_from = TIME_NEVER;
    status->is_reserved_whole = false;
}

static void undo_plan(PlanNodes *plan)
{
    for (size_t i = 1; i < plan->holds.count; i++) {
        clear_holds(&plan->nodes.items[plan->holds.items[i].node]);
    }
    for (size_t i = 0; i < plan->irregular.count; i++) {
        plan->nodes.items[plan->irregular.items[i]].is_irregular = false;
        reread_node(plan, plan_nodes_node(plan, plan->irregular.items[i]));
    }
    ARRAY_FOREACH(PooledStatus, pooled, plan->pooled) {
        clear_holds(&pooled->status);
    }
    for (size_t i = plan->booking_count; i < plan->uses.count; i++) {
        placement_free(plan->uses.items[i].placement);
    }
    plan->holds.count = 0;
    plan->irregular.count = 0;
    plan->uses.count = 0;
    plan->booking_count = 0;
}

void plan_nodes_sync(PlanNodes *plan, const Site *site)
{
    plan->site = site;
    while (plan->kinds.count < site->node_kinds.all.count) {
        ARRAY_PUSH(plan->kinds, (KindStatus){0});
    }
    for (size_t id = plan->nodes.count; id <= site->nodes.all.count; id++) {
        ARRAY_PUSH(plan->nodes, (NodeStatus){.reserved_from = TIME_NEVER});
        ARRAY_PUSH(plan->reservations, (NodeReservations){0});
        if (id > 0) {
            add_member(plan, plan_nodes_node(plan, (int64_t)id));
        }
    }
    undo_plan(plan);
    NodeList *changed = &site->queues->node_use.changed;
    for (size_t i = 0; i < changed->count; i++) {
        changed->items[i]->is_changed = false;
        reread_node(plan, changed->items[i]);
    }
    changed->count = 0;
}

NodeStatus *plan_nodes_status(PlanNodes *plan, const Node *node)
{
    if (node->entity.id != 0) {
        return &plan->nodes.items[node->entity.id];
    }
    ARRAY_FOREACH(PooledStatus, pooled, plan->pooled) {
        if (pooled->node == node) {
            return &pooled->status;
        }
    }
    ARRAY_PUSH(plan->pooled, ((PooledStatus){node, {.reserved_from = TIME_NEVER}}));
    return &plan->pooled.items[plan->pooled.count - 1].status;
}

/* Holds */

/* Adds a hold of the latest use to the list that begins at `*first`. */
static const Hold *add_hold(PlanNodes *plan, uint32_t *first, int64_t node, size_t set)
{
    Hold hold = {*first, (uint32_t)plan->uses.count - 1, (uint32_t)set, (uint32_t)node};
    *first = (uint32_t)plan->holds.count;
    ARRAY_PUSH(plan->holds, hold);
    return &plan->holds.items[*first];
}

ResourceSet plan_nodes_held(const PlanNodes *plan, const Hold *hold, const NodeKind *kind)
{
    const PlannedUse *use = &plan->uses.items[hold->use];
    if (hold->set == HOLD_WHOLE) {
        return kind->spec.capacity;
    }
    if (hold->set != HOLD_POOLED) {
        return use->placement->sets.items[hold->set];
    }
    /* Only a pool's node has GPUs. */
    const Resources *size = use->job != NULL ? &use->job->shape.size : &use->booking->size;
    int64_t gpus = kind->idle.of[RESOURCE_GPUS] > 0 ? size->of[RESOURCE_GPUS] : 0;
    return (ResourceSet){{.of[RESOURCE_GPUS] = gpus}, use->placement->pooled};
}

static void hold_pooled(PlanNodes *plan, const Node *pooled, size_t set)
{
    if (pooled->kind != NULL) {
        NodeStatus *status = plan_nodes_status(plan, pooled);
        node_timeline_update(plan, status, pooled->kind,
                             add_hold(plan, &status->first_hold, 0, set));
    }
}

static void mark_irregular(PlanNodes *plan, int64_t id)
{
    if (!plan->nodes.items[id].is_irregular) {
        plan->nodes.items[id].is_irregular = true;
        ARRAY_PUSH(plan->irregular, (uint32_t)id);
    }
}

static void note_reservation(PlanNodes *plan, int64_t id, const PlannedUse *use, int64_t cores_left)
{
    NodeStatus *status = &plan->nodes.items[id];
    NodeReservations *known = &plan->reservations.items[id];
    Span span = {use->span.from, use->job != NULL ? use->span.until : TIME_NEVER};
    if (status->reserved_from == TIME_NEVER) {
        *known = (NodeReservations){span.until, 0, cores_left};
    } else {
        int64_t gap = amount_max(span.from - known->until, status->reserved_from - span.until);
        *known = (NodeReservations){amount_max(known->until, span.until),
                                    amount_max(known->longest_gap, gap),
                                    amount_max(known->cores_left, cores_left)};
    }
    if (span.from < status->reserved_from) {
        status->reserved_from = span.from;
        status->is_reserved_whole = use->job != NULL && cores_left <= 0;
    }
}

static void hold_node(PlanNodes *plan, const PlannedUse *use, const PlacedNode *placed)
{
    int64_t id = placed->node->entity.id;
    NodeStatus *status = &plan->nodes.items[id];
    const NodeKind *kind = plan->site->node_kinds.all.items[status->kind];
    bool is_whole = use->booking != NULL && use->booking->takes_whole_nodes;
    const Hold *hold = add_hold(plan, &status->first_hold, id, is_whole ? HOLD_WHOLE : placed->set);
    node_timeline_update(plan, status, kind, hold);

    const Resources *size = is_whole ? &kind->idle : &placement_set(use->placement, placed)->size;
    if (use->job != NULL && use->span.from == plan->now) {
        remove_from_index(plan, id);
        resources_add(&status->free, size, -1);
        add_to_index(plan, id);
        mark_irregular(plan, id);
    } else {
        note_reservation(plan, id, use, kind->idle.of[RESOURCE_CORES] - size->of[RESOURCE_CORES]);
    }
}

static void add_use(PlanNodes *plan, PlannedUse use, const Partition *partition)
{
    ARRAY_PUSH(plan->uses, use);
    if (use.booking != NULL || use.span.from > plan->now) {
        plan->reserved_from = amount_min(plan->reserved_from, use.span.from);
    }
    if (use.placement == NULL) {
        hold_pooled(plan, &partition->pooled, HOLD_WHOLE);
        for (size_t i = 0; i < partition->kinds.count; i++) {
            KindStatus *kind = &plan->kinds.items[partition->kinds.items[i]->number];
            add_hold(plan, &kind->first_hold, 0, HOLD_WHOLE);
            kind->booked_from = amount_min(kind->booked_from, use.span.from);
        }
        return;
    }
    hold_pooled(plan, &partition->pooled, HOLD_POOLED);
    if (use.placement->pooled.count > 0) {
        hold_pooled(plan, &partition->cluster->pooled, HOLD_POOLED);
    }
    plan->uses.items[plan->uses.count - 1].first_node_hold = plan->holds.count;
    ARRAY_RESERVE(plan->holds, plan->holds.count + use.placement->nodes.count);
    ARRAY_FOREACH(const PlacedNode, placed, use.placement->nodes) {
        hold_node(plan, &use, placed);
    }
}

void plan_nodes_take(PlanNodes *plan, const Job *job, int64_t start, Placement *placement)
{
    Span span = {start, start + job->shape.time_limit};
    add_use(plan, (PlannedUse){job, NULL, job->membership, span, .placement = placement},
            job->partition);
}

/* Bookings and views */

/* The view of exactly that project, or 0. */
static View own_view(const PlanNodes *plan, const ShareNode *project)
{
    View view = plan->view_projects.count - 1;
    while (view > 0 && plan->view_projects.items[view] != project) {
        view--;
    }
    return view;
}

View plan_nodes_view(const PlanNodes *plan, const ShareNode *membership)
{
    View view = 0;
    for (const ShareNode *at = membership; view == 0 && at != NULL && plan->view_projects.count > 1;
         at = at->parent) {
        view = own_view(plan, at);
    }
    return view;
}

bool plan_nodes_is_withheld(const PlanNodes *plan, const PlannedUse *use, View view)
{
    if (use->booking == NULL || view == plan->view_projects.count) {
        return false;
    }
    return view == 0 || use->owner == NULL ||
           !share_node_is_within(plan->view_projects.items[view], use->owner);
}

/* A booking of only a pool's common resources is left to plan/profile.h. */
static void add_bookings(PlanNodes *plan, const Partition *partition)
{
    ARRAY_FOREACH(const Booking, booking, partition->bookings) {
        bool counts = booking->is_whole
                          ? partition_has_nodes(partition) || partition->pooled.kind != NULL
                          : booking->placement != NULL;
        if (!counts || booking->span.until <= plan->now) {
            continue;
        }
        Span span = {amount_max(booking->span.from, plan->now), booking->span.until};
        Placement *placement = booking->is_whole ? NULL : booking->placement;
        add_use(plan, (PlannedUse){NULL, booking, booking->project, span, .placement = placement},
                partition);
        plan->booking_count++;
        if (booking->project != NULL && own_view(plan, booking->project) == 0) {
            ARRAY_PUSH(plan->view_projects, booking->project);
        }
    }
}

/* The beginning of a plan */

static void mark_suspended(PlanNodes *plan, const Partition *partition)
{
    const Run *run = partition_has_nodes(partition) ? partition->runs : NULL;
    for (; run != NULL && run->job->state == JOB_SUSPENDED; run = run->next) {
        for (size_t i = 0; run->placement != NULL && i < run->placement->nodes.count; i++) {
            mark_irregular(plan, run->placement->nodes.items[i].node->entity.id);
        }
    }
}

static void mark_overruns(PlanNodes *plan)
{
    const NodeEntries *releases = node_use_releases(&plan->site->queues->node_use, plan->cluster);
    ARRAY_FOREACH(const EntryBlock, block, *releases) {
        for (size_t i = 0; i < block->count; i++) {
            if (block->entries[i].keys[0] > plan->now) {
                return;
            }
            mark_irregular(plan, block->entries[i].node);
        }
    }
}

static void begin_kinds(PlanNodes *plan)
{
    kind_filter_begin(&plan->kind_filter, plan->kinds.count);
    ARRAY_FOREACH(KindStatus, kind, plan->kinds) {
        kind->booked_from = TIME_NEVER;
        kind->first_hold = 0;
        if (kind->has_loose_bounds) {
            kind->bounds = node_entries_bounds(&kind->index);
            kind->has_loose_bounds = false;
        }
        if (kind->index.count > 0) {
            kind_filter_add(&plan->kind_filter, (size_t)(kind - plan->kinds.items),
                            &kind->bounds.most);
        }
    }
    kind_filter_finish(&plan->kind_filter);
}

void plan_nodes_begin(PlanNodes *plan, const Site *site, const Cluster *cluster)
{
    plan_nodes_sync(plan, site);
    plan->cluster = cluster;
    plan->now = site->now;
    plan->reserved_from = TIME_NEVER;
    plan->first_stamp += plan->view_projects.count + 1;
    plan->view_projects.count = 0;
    ARRAY_PUSH(plan->view_projects, NULL);
    ARRAY_PUSH(plan->holds, (Hold){0});
    begin_kinds(plan);
    REGISTRY_FOREACH(const Partition, at, &site->partitions) {
        if (at->cluster == cluster) {
            add_bookings(plan, at);
            mark_suspended(plan, at);
        }
    }
    mark_overruns(plan);
}

void plan_nodes_free(PlanNodes *plan)
{
    for (size_t i = plan->booking_count; i < plan->uses.count; i++) {
        placement_free(plan->uses.items[i].placement);
    }
    ARRAY_FOREACH(NodeStatus, status, plan->nodes) {
        node_timeline_free(status->timeline);
    }
    ARRAY_FOREACH(PooledStatus, pooled, plan->pooled) {
        node_timeline_free(pooled->status.timeline);
    }
    ARRAY_FOREACH(KindStatus, kind, plan->kinds) {
        node_entries_free(&kind->index);
        node_entries_free(&kind->members);
    }
    ARRAY_FREE(plan->nodes);
    ARRAY_FREE(plan->reservations);
    ARRAY_FREE(plan->kinds);
    ARRAY_FREE(plan->kind_filter.words);
    ARRAY_FREE(plan->pooled);
    ARRAY_FREE(plan->uses);
    ARRAY_FREE(plan->holds);
    ARRAY_FREE(plan->irregular);
    ARRAY_FREE(plan->view_projects);
}
