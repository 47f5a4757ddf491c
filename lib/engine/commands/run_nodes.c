#include "lib/engine/commands/run_nodes.h"

#include "lib/common/host_list.h"
#include "lib/engine/plan/placing.h"
#include "lib/engine/queue/queue.h"

#define UNKNOWN_NODES_WARNING "some of the nodes are unknown, and were left out; add them"

/* Reading the event's nodes */

bool event_find_node(const JobEvent *event, const char *name, Node **node, Error *error)
{
    const NameTable *names = &event->cluster->nodes;
    *node = event->time.given ? name_find_ever(names, name) : name_find_present(names, name);
    return *node != NULL || event->is_already_accepted ||
           name_require(names, ENTITY_NODE, name, error) != NULL;
}

static bool read_host_list(Transition *step)
{
    HostNames names = {0};
    const JobEvent *event = step->event;
    bool is_valid = node_names_parse(&event->cluster->nodes, event->nodes,
                                     !event->is_already_accepted, &names, step->error);
    if (is_valid && (int64_t)names.count < host_list_count(event->nodes)) {
        step->warning = UNKNOWN_NODES_WARNING;
    }
    for (size_t i = 0; is_valid && i < names.count; i++) {
        Node *node = NULL;
        is_valid = event_find_node(event, names.items[i], &node, step->error);
        if (node != NULL) {
            ARRAY_PUSH(step->nodes, node);
        } else {
            step->warning = UNKNOWN_NODES_WARNING;
        }
    }
    host_names_free(&names);
    node_list_sort(&step->nodes);
    return is_valid;
}

static bool read_placement(Transition *step)
{
    const Placement *placement = step->event->placement;
    ARRAY_FOREACH(const PlacedNode, placed, placement->nodes) {
        if (placed != placement->nodes.items && placed[-1].node == placed->node) {
            return FAIL(step->error, ERROR_INVALID_ARGUMENT,
                        "the placement has node '%s' twice; give each node once",
                        placed->node->entity.name);
        }
        ARRAY_PUSH(step->nodes, placed->node);
    }
    Resources total = placement_size(placement);
    return placement->nodes.count == 0 ||
           resources_edit(&total, (OptionalAmount[RESOURCE_COUNT]){0}, step->error) ||
           FAIL_IN(step->error, "the placement's total");
}

bool run_nodes_read(Transition *step)
{
    const JobEvent *event = step->event;
    if (text_is_given(event->nodes) && event->placement != NULL) {
        return FAIL(step->error, ERROR_INVALID_ARGUMENT,
                    "the event has both nodes and a placement; give one");
    }
    if (event->placement != NULL) {
        step->warning = event->has_unknown_nodes ? UNKNOWN_NODES_WARNING : NULL;
        return read_placement(step);
    }
    return !text_is_given(event->nodes) || read_host_list(step);
}

/* Placing */

/* On the event's nodes. If it names none, on any. */
static Placement *place_as_named(const Transition *step, const Placeable *job)
{
    const Placement *stated = step->event->placement;
    if (stated == NULL || step->nodes.count == 0 || !partition_has_nodes(job->partition)) {
        return placing_on_nodes(step->site, job, &step->nodes);
    }
    Placement *placement = placement_copy(stated);
    placing_complete(job, placement);
    return placement;
}

static bool has_nodes(const Placement *placement, const NodeList *nodes)
{
    bool are_same = placement != NULL && placement->nodes.count == nodes->count;
    for (size_t i = 0; are_same && i < nodes->count; i++) {
        are_same = placement->nodes.items[i].node == nodes->items[i];
    }
    return are_same;
}

/* A host list does not say how much of the job is on each node. If it has the nodes that the plan
 * offers, the plan's amounts count, since they leave room for bookings and for the plan's other
 * jobs. Otherwise, or if the job can be divided in only one way, this returns NULL. */
static Placement *divide_as_offered(const Transition *step)
{
    const JobEvent *event = step->event;
    const Job *job = step->job;
    if (step->nodes.count < 2 || event->placement != NULL || event->is_already_accepted ||
        !partition_has_nodes(job->partition) || job->shape.size.of[RESOURCE_NODES] > 0) {
        return NULL;
    }
    engine_refresh(step->engine);
    Placement *offered = placing_as_offered(engine_planner(step->engine), step->site, job);
    if (!has_nodes(offered, &step->nodes)) {
        placement_free(offered);
        return NULL;
    }
    return offered;
}

Placement *run_nodes_for_start(const Transition *step)
{
    const Job *job = step->job;
    Placement *offered = divide_as_offered(step);
    if (offered != NULL) {
        return offered;
    }
    /* In a pool the plan still chooses the types. */
    if (step->nodes.count > 0 || job_request(job) == NULL) {
        Placeable placeable = placeable_of_job(job);
        return place_as_named(step, &placeable);
    }
    engine_refresh(step->engine);
    return placing_by_plan(engine_planner(step->engine), step->site, job);
}

Placement *run_nodes_for_past_run(const Transition *step, const Run *run)
{
    Requirements wanted = *requirements_or_none(run->job->requirements);
    wanted.resources = run->resources;
    wanted.exclusive = run->exclusive;
    Placeable placeable = {run->partition, run->shape.size,
                           requirements_share(step->site->requirements, &wanted), true};
    return place_as_named(step, &placeable);
}

/* What a started job holds now must not count as taken while it is placed again. */
Placement *run_nodes_for_change(const Transition *step)
{
    const Job *job = step->job;
    const Placement *held = job->run->placement;
    Placeable placeable = placeable_of_job(job);
    if (held == NULL) {
        return place_as_named(step, &placeable);
    }
    node_use_count(&step->site->queues->node_use, job, -1);
    Placement *placement =
        step->nodes.count > 0 ? place_as_named(step, &placeable) : placing_again(&placeable, held);
    node_use_count(&step->site->queues->node_use, job, 1);
    return placement;
}

/* The three have the same nodes. Types that were not stated may differ, since they were chosen by
 * what was free at the time. */
static bool has_amounts(const Placement *held, const Placement *stated, const Placement *completed)
{
    bool are_same = true;
    for (size_t i = 0; are_same && i < held->nodes.count; i++) {
        const ResourceSet *own = placement_set(held, &held->nodes.items[i]);
        const ResourceList *named = &placement_set(stated, &stated->nodes.items[i])->named;
        const Resources *size = &placement_set(completed, &completed->nodes.items[i])->size;
        are_same = memcmp(&own->size, size, sizeof(*size)) == 0 &&
                   (named->count == 0 || resource_list_equal(&own->named, named));
    }
    return are_same;
}

Placement *run_nodes_if_moved(const Transition *step, const Run *run)
{
    const Partition *partition = run_is_open(run) ? run->job->partition : run->partition;
    const Placement *stated = step->event->placement;
    bool stays = has_nodes(run->placement, &step->nodes);
    if (step->nodes.count == 0 || !partition_has_nodes(partition) || (stays && stated == NULL)) {
        return NULL;
    }
    Placement *moved =
        run_is_open(run) ? run_nodes_for_change(step) : run_nodes_for_past_run(step, run);
    if (stays && has_amounts(run->placement, stated, moved)) {
        placement_free(moved);
        return NULL;
    }
    return moved;
}

/* Warnings */

static const char *warning_about_node(const Job *job, const Node *node)
{
    if (!node_kind_is_in(node->kind, job->partition)) {
        return "the job is recorded on a node outside its partition; check the node's partitions";
    }
    if (node->state == NODE_DOWN) {
        return "the job is recorded on a node that is down or removed; check the node's state";
    }
    if (node_is_overfull(node)) {
        return "the job is recorded on a node that now holds more than it has; nothing more is "
               "offered there until jobs end";
    }
    return NULL;
}

void run_nodes_warn(Transition *step)
{
    const Job *job = step->job;
    if (!partition_has_nodes(job->partition)) {
        if (step->nodes.count > 0) {
            step->warning = "the job's partition is a pool, so its nodes are not recorded";
        }
        return;
    }
    const Placement *placement = job->run->placement;
    for (size_t i = 0; placement != NULL && step->warning == NULL && i < placement->nodes.count;
         i++) {
        step->warning = warning_about_node(job, placement->nodes.items[i].node);
    }
}
