#include "lib/engine/queue/node_use.h"

void node_use_note_change(NodeUse *use, Node *node)
{
    if (!node->is_changed) {
        node->is_changed = true;
        ARRAY_PUSH(use->changed, node);
    }
}

/* The number of the node's runs that end before this one, or with it and have a lower serial. */
static size_t count_before(const Node *node, const NodeRun *run)
{
    size_t low = 0;
    size_t high = node->runs.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const NodeRun *other = &node->runs.items[middle];
        if (other->end_time != run->end_time ? other->end_time < run->end_time
                                             : other->job->serial < run->job->serial) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void count_on_node(Node *node, const NodeRun *run, int64_t times)
{
    size_t position = count_before(node, run);
    if (times > 0) {
        ARRAY_INSERT(node->runs, position, *run);
    } else {
        ARRAY_REMOVE(node->runs, position);
    }
    resources_add(&node->in_use, &run->size, times);
}

static void count_release(NodeUse *use, const Node *node, const NodeRun *run, int64_t times)
{
    size_t cluster = (size_t)run->job->cluster->entity.id;
    while (use->releases.count <= cluster) {
        ARRAY_PUSH(use->releases, (NodeEntries){0});
    }
    NodeEntry entry = {{run->end_time, run->job->serial}, node->entity.id, run->size};
    if (times > 0) {
        node_entries_insert(&use->releases.items[cluster], &entry);
    } else {
        node_entries_remove(&use->releases.items[cluster], &entry);
    }
}

void node_use_count(NodeUse *use, const Job *job, int64_t times)
{
    const Placement *placement = job->run->placement;
    bool is_running = job->state == JOB_RUNNING;
    NodeRun run = {is_running ? run_time_of_limit(job->run, job->shape.time_limit) : TIME_NEVER,
                   job, .named = &placement->pooled};
    if (placement->pooled.count > 0) {
        count_on_node(&job->cluster->pooled, &run, times);
        resource_list_add_all(&job->partition->named_in_use, &placement->pooled, times);
    }
    if (!partition_has_nodes(job->partition)) {
        run.size.of[RESOURCE_GPUS] = job->shape.size.of[RESOURCE_GPUS];
        count_on_node(&job->partition->pooled, &run, times);
    }
    ARRAY_FOREACH(const PlacedNode, placed, placement->nodes) {
        const ResourceSet *set = placement_set(placement, placed);
        run.size = set->size;
        run.size.of[RESOURCE_CORES] *= is_running;
        run.named = &set->named;
        node_count_in_kind(placed->node, -1);
        count_on_node(placed->node, &run, times);
        node_count_in_kind(placed->node, 1);
        resource_list_add_all(&job->partition->named_in_use, &set->named, times);
        node_use_note_change(use, placed->node);
        if (is_running) {
            count_release(use, placed->node, &run, times);
        }
    }
}

const NodeEntries *node_use_releases(const NodeUse *use, const Cluster *cluster)
{
    static const NodeEntries none = {0};
    size_t id = (size_t)cluster->entity.id;
    return id < use->releases.count ? &use->releases.items[id] : &none;
}

void node_use_free(NodeUse *use)
{
    ARRAY_FOREACH(NodeEntries, releases, use->releases) {
        node_entries_free(releases);
    }
    ARRAY_FREE(use->releases);
    ARRAY_FREE(use->changed);
}
