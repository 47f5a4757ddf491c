/* A command on nodes has two steps. The first works out what each node is to become, and may fail.
 * The second applies that. Nodes of one kind under one edit share the work of both. */
#include "lib/engine/commands/nodes.h"

#include <inttypes.h>

#include "lib/common/host_list.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/queue/live_jobs.h"

static const char unlisted_reason[] = "the resource manager no longer lists it";

/* What an edit makes of the nodes of one kind, or of new nodes. */
typedef struct {
    const NodeEdit *edit;
    NodeSpec spec;  /* owned */
    NodeKind *kind; /* NULL until it is needed */
} Description;

typedef struct {
    const char *name;
    Node *node; /* NULL if the name is new; it may be a removed node */
    const NodeEdit *edit;
    size_t description;
    bool is_repeat; /* its edit has named it before */
} Target;

typedef struct {
    Site *site;
    const NodeCommand *command;
    HostNames names;
    ARRAY(Target) targets; /* in the order of `names` */
    ARRAY(Description) descriptions;
    NodesChanged counts;
    bool kinds_changed;
} NodeWork;

/* Capacities */

bool capacity_edit_named(ResourceSet *capacity, const OptionalAmount size[RESOURCE_COUNT],
                         const ResourceList *given, const ResourceList *dropped, Error *error)
{
    OptionalAmount gpus = size[RESOURCE_GPUS];
    ResourceList named = resource_list_copy(given);
    ARRAY_FOREACH(const NamedAmount, item, capacity->named) {
        bool is_gpu = resource_name_is_gpu(item->name);
        bool is_replaced = resource_list_has_related(given, item->name) ||
                           resource_list_has_related(dropped, item->name) ||
                           (is_gpu && gpus.given && gpus.value == 0);
        if (!is_replaced) {
            resource_list_add(&named, item->name, item->amount);
        } else if (is_gpu && !gpus.given) {
            capacity->size.of[RESOURCE_GPUS] -= item->amount;
        }
    }
    resource_list_free(&capacity->named);
    capacity->named = named;

    int64_t typed = resource_list_total(&named, GPU_NAME);
    if (typed > capacity->size.of[RESOURCE_GPUS]) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the types add up to %" PRId64 " GPUs, but there would be %" PRId64
                    " in all; give the new amount by type, as in gpu:TYPE=N",
                    typed, capacity->size.of[RESOURCE_GPUS]);
    }
    return named.count <= RESOURCE_LIST_MAX ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "there may be at most %d resources; remove some",
                RESOURCE_LIST_MAX);
}

/* The first resource of `list` that `other` has too, of any type; or NULL. */
static const char *find_related(const ResourceList *list, const ResourceList *other)
{
    ARRAY_FOREACH(const NamedAmount, item, *list) {
        if (resource_list_has_related(other, item->name)) {
            return item->name;
        }
    }
    return NULL;
}

bool cluster_check_local(const Cluster *cluster, const ResourceList *local, Error *error)
{
    const char *name =
        cluster != NULL ? find_related(pooled_capacity(&cluster->pooled), local) : NULL;
    return name == NULL ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "'%s' belongs to all of cluster '%s', so no node or pool may have that resource; "
                "remove it from the cluster, or use another name",
                name, cluster->entity.name);
}

/* Describing nodes */

static bool edit_capacity(ResourceSet *capacity, const NodeEdit *edit, Error *error)
{
    if (amount_or(edit->capacity[RESOURCE_NODES], 1) != 1) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "a node is one node; leave out the number of nodes, and name each");
    }
    capacity->size.of[RESOURCE_NODES] = 1;
    return resources_edit(&capacity->size, edit->capacity, error) &&
           capacity_edit_named(capacity, edit->capacity, &edit->resources, &edit->dropped_resources,
                               error);
}

static bool edit_features(NodeSpec *spec, const char *features, Error *error)
{
    if (!text_is_given(features)) {
        return true;
    }
    bool clears = strcmp(features, "none") == 0;
    if (!clears && !features_check(features, false, error)) {
        return false;
    }
    free(spec->features);
    spec->features = clears ? memory_copy_text("") : features_normalize(features);
    return true;
}

static bool add_partition(const NodeWork *work, PartitionList *partitions, const char *name,
                          Error *error)
{
    Partition *partition = partition_resolve_in(work->site, work->command->cluster, name, error);
    if (partition == NULL) {
        return false;
    }
    if (!partition_has_nodes(partition)) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "partition '%s' is a pool of cores, which has no nodes; make it a set of nodes "
                    "first, by changing its cores to 0",
                    partition->entity.name);
    }
    size_t position = 0;
    while (position < partitions->count &&
           partitions->items[position]->entity.id < partition->entity.id) {
        position++;
    }
    if (position == partitions->count || partitions->items[position] != partition) {
        ARRAY_INSERT(*partitions, position, partition);
    }
    return true;
}

static bool edit_partitions(const NodeWork *work, PartitionList *partitions, const NodeEdit *edit,
                            Error *error)
{
    if (edit->partition_count == 0) {
        return partitions->count > 0 || add_partition(work, partitions, NULL, error);
    }
    partitions->count = 0;
    for (size_t i = 0; i < edit->partition_count; i++) {
        if (!add_partition(work, partitions, edit->partitions[i], error)) {
            return false;
        }
    }
    return true;
}

/* Adds a description for nodes of that kind, or for new nodes if it is NULL. */
static bool describe(NodeWork *work, const NodeEdit *edit, const NodeKind *kind, Error *error)
{
    NodeSpec before = {.features = (char *)""};
    if (kind != NULL && work->command->action == NODES_CHANGE) {
        before = kind->spec;
    } else if (!edit->capacity[RESOURCE_CORES].given) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "a node needs cores; say how many it has");
    } else if (kind != NULL) {
        before.partitions = kind->spec.partitions;
    }
    ARRAY_PUSH(work->descriptions, ((Description){edit, node_spec_copy(&before), NULL}));
    NodeSpec *spec = &work->descriptions.items[work->descriptions.count - 1].spec;
    spec->weight = amount_or(edit->weight, spec->weight);
    return edit_capacity(&spec->capacity, edit, error) &&
           cluster_check_local(work->command->cluster, &spec->capacity.named, error) &&
           edit_features(spec, edit->features, error) &&
           edit_partitions(work, &spec->partitions, edit, error);
}

static bool is_present(const Node *node)
{
    return node != NULL && !node->entity.removed;
}

static bool describe_targets(NodeWork *work, Error *error)
{
    /* For each kind, and last for new nodes: its latest description, counted from 1. */
    size_t kind_count = work->site->node_kinds.all.count;
    size_t *latest = memory_new(kind_count + 1, sizeof(*latest));
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < work->targets.count; i++) {
        Target *target = &work->targets.items[i];
        const NodeKind *kind = is_present(target->node) ? target->node->kind : NULL;
        size_t *known = &latest[kind != NULL ? kind->number : kind_count];
        if (*known == 0 || work->descriptions.items[*known - 1].edit != target->edit) {
            is_valid = describe(work, target->edit, kind, error) ||
                       FAIL_IN(error, "node '%s'", target->name);
            *known = work->descriptions.count;
        }
        target->description = *known - 1;
    }
    free(latest);
    return is_valid;
}

/* Finding the nodes */

static bool check_state(const NodeEdit *edit, Error *error)
{
    if ((unsigned)edit->state > NODE_DOWN) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "%d is not a state of a node; choose up, draining or down", (int)edit->state);
    }
    return !text_is_given(edit->reason) || strlen(edit->reason) <= NODE_REASON_LENGTH_MAX ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "the reason is too long; give at most %d bytes",
                NODE_REASON_LENGTH_MAX);
}

static bool check_idle(const Node *node, Error *error)
{
    return node->runs.count == 0 ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "cannot remove node '%s': jobs run on it; drain it, and wait for them to end",
                node->entity.name);
}

static bool check_target(const NodeCommand *command, const Target *target, Error *error)
{
    const NameTable *names = &command->cluster->nodes;
    if (!is_present(target->node)) {
        return command->action == NODES_ADD || command->action == NODES_SET
                   ? name_check("node", target->name, error)
                   : name_require(names, ENTITY_NODE, target->name, error) != NULL;
    }
    if (command->action == NODES_ADD) {
        return name_check_unused(names, ENTITY_NODE, target->name, error);
    }
    return command->action != NODES_REMOVE || check_idle(target->node, error);
}

static bool add_targets(NodeWork *work, const NodeEdit *edit, Error *error)
{
    if (!check_state(edit, error) || !host_list_parse(edit->names, &work->names, error)) {
        return false;
    }
    if (work->names.count > NODES_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "name at most %d nodes at once", NODES_MAX);
    }
    for (size_t i = work->targets.count; i < work->names.count; i++) {
        const char *name = work->names.items[i];
        Target target = {name, name_find(&work->command->cluster->nodes, name), .edit = edit};
        if (!check_target(work->command, &target, error)) {
            return false;
        }
        ARRAY_PUSH(work->targets, target);
    }
    return true;
}

static int compare_targets(const void *left, const void *right)
{
    const Target *a = *(Target *const *)left;
    const Target *b = *(Target *const *)right;
    int order = strcmp(a->name, b->name);
    return order != 0 ? order : (a > b) - (a < b);
}

static bool mark_repeats(NodeWork *work, Error *error)
{
    ARRAY(Target *) sorted = {0};
    ARRAY_FOREACH(Target, target, work->targets) {
        ARRAY_PUSH(sorted, target);
    }
    ARRAY_SORT(sorted, compare_targets);
    bool is_valid = true;
    for (size_t i = 1; is_valid && i < sorted.count; i++) {
        Target *target = sorted.items[i];
        target->is_repeat = strcmp(target->name, sorted.items[i - 1]->name) == 0;
        is_valid = !target->is_repeat || target->edit == sorted.items[i - 1]->edit ||
                   FAIL(error, ERROR_INVALID_ARGUMENT,
                        "node '%s' is described twice; describe it once", target->name);
    }
    ARRAY_FREE(sorted);
    return is_valid;
}

static bool check_count(const NodeWork *work, Error *error)
{
    size_t count = work->site->nodes.all.count;
    ARRAY_FOREACH(const Target, target, work->targets) {
        count += target->node == NULL && !target->is_repeat;
    }
    return count <= NODES_MAX ||
           FAIL(error, ERROR_RESOURCE_EXHAUSTED,
                "that would make %zu nodes, and a site has at most %d, removed ones included; add "
                "fewer, or use the names of removed nodes again",
                count, NODES_MAX);
}

static bool prepare(NodeWork *work, Error *error)
{
    const NodeCommand *command = work->command;
    for (size_t i = 0; i < command->edit_count; i++) {
        if (!add_targets(work, &command->edits[i], error)) {
            return false;
        }
    }
    return mark_repeats(work, error) && check_count(work, error) &&
           (command->action == NODES_REMOVE || describe_targets(work, error));
}

/* Changing the nodes */

static const char *or_empty(const char *text)
{
    return text != NULL ? text : "";
}

/* A NULL kind removes the node. `reason` may be the node's own. */
static void update_node(Site *site, Node *node, NodeKind *kind, NodeState state, const char *reason)
{
    char *copy = text_is_given(reason) ? memory_copy_text(reason) : NULL;
    free(node->reason);
    node->reason = copy;
    node_set_kind(node, kind, state);
    node_use_note_change(&site->queues->node_use, node);
    changes_note_entity(&site->changes, &node->entity);
}

static void change_node(NodeWork *work, Node *node, NodeKind *kind, NodeState state,
                        const char *reason)
{
    reason = state == NODE_UP ? "" : or_empty(reason);
    if (kind == node->kind && state == node->state && strcmp(reason, or_empty(node->reason)) == 0) {
        work->counts.unchanged++;
        return;
    }
    work->counts.changed++;
    work->kinds_changed = work->kinds_changed || kind != node->kind;
    update_node(work->site, node, kind, state, reason);
    if (work->counts.overfull == NULL && node_is_overfull(node)) {
        work->counts.overfull = node;
    }
    if (work->counts.down_in_use == NULL && state == NODE_DOWN && node->runs.count > 0) {
        work->counts.down_in_use = node;
    }
}

static void edit_node(NodeWork *work, Node *node, NodeKind *kind, const NodeEdit *edit)
{
    bool is_afresh = work->command->action == NODES_SET;
    NodeState state = edit->state != 0 ? edit->state : node->state;
    if (is_afresh && edit->state == 0 && strcmp(or_empty(node->reason), unlisted_reason) == 0) {
        state = NODE_UP;
    }
    bool replaces_reason = text_is_given(edit->reason) || (is_afresh && edit->state != 0);
    change_node(work, node, kind, state, replaces_reason ? edit->reason : node->reason);
}

static void add_node(NodeWork *work, Target *target, NodeKind *kind)
{
    Cluster *cluster = work->command->cluster;
    if (target->node == NULL) {
        target->node = registry_create(&work->site->nodes, &cluster->nodes, ENTITY_NODE,
                                       target->name, sizeof(Node));
        target->node->cluster = cluster;
    }
    NodeState state = target->edit->state != 0 ? target->edit->state : NODE_UP;
    update_node(work->site, target->node, kind, state,
                state != NODE_UP ? target->edit->reason : NULL);
    work->counts.added++;
    work->kinds_changed = true;
}

static void remove_node(NodeWork *work, Node *node)
{
    update_node(work->site, node, NULL, NODE_DOWN, NULL);
    work->counts.removed++;
    work->kinds_changed = true;
}

static void apply_to_target(NodeWork *work, Target *target)
{
    if (work->command->action == NODES_REMOVE) {
        remove_node(work, target->node);
        return;
    }
    Description *description = &work->descriptions.items[target->description];
    if (description->kind == NULL) {
        description->kind = node_kind_ensure(&work->site->node_kinds, &description->spec);
    }
    if (is_present(target->node)) {
        edit_node(work, target->node, description->kind, target->edit);
    } else {
        add_node(work, target, description->kind);
    }
}

static void remove_others(NodeWork *work)
{
    bool *is_named = memory_new(work->site->nodes.all.count + 1, sizeof(*is_named));
    ARRAY_FOREACH(const Target, target, work->targets) {
        if (!target->is_repeat) {
            is_named[target->node->entity.id] = true;
        }
    }
    REGISTRY_FOREACH(Node, node, &work->site->nodes) {
        if (node->cluster != work->command->cluster || is_named[node->entity.id]) {
            continue;
        }
        if (node->runs.count == 0) {
            remove_node(work, node);
        } else {
            change_node(work, node, node->kind, NODE_DOWN, unlisted_reason);
        }
    }
    free(is_named);
}

static void apply(NodeWork *work)
{
    ARRAY_FOREACH(Target, target, work->targets) {
        if (!target->is_repeat) {
            apply_to_target(work, target);
        }
    }
    if (work->command->action == NODES_SET && work->command->removes_others) {
        remove_others(work);
    }
    if (work->kinds_changed || work->counts.changed > 0) {
        live_jobs_follow_nodes(work->site, work->command->cluster, work->kinds_changed);
    }
    if (work->kinds_changed) {
        rates_invalidate(work->site);
    }
}

bool nodes_apply(Engine *engine, const NodeCommand *command, NodesChanged *changed, Error *error)
{
    NodeWork work = {&engine->site, .command = command};
    bool is_valid = prepare(&work, error);
    if (is_valid) {
        apply(&work);
    }
    *changed = work.counts;
    ARRAY_FOREACH(Description, description, work.descriptions) {
        node_spec_free(&description->spec);
    }
    ARRAY_FREE(work.descriptions);
    ARRAY_FREE(work.targets);
    host_names_free(&work.names);
    return is_valid;
}

/* When a partition is removed */

static bool is_only_in(const Node *node, const Partition *partition)
{
    const PartitionList *partitions = &node->kind->spec.partitions;
    return partitions->count == 1 && partitions->items[0] == partition;
}

static NodeKind *kind_without(Site *site, const NodeKind *kind, const Partition *partition)
{
    NodeSpec spec = kind->spec;
    spec.partitions = (PartitionList){0};
    for (size_t i = 0; i < kind->spec.partitions.count; i++) {
        if (kind->spec.partitions.items[i] != partition) {
            ARRAY_PUSH(spec.partitions, kind->spec.partitions.items[i]);
        }
    }
    NodeKind *without = node_kind_ensure(&site->node_kinds, &spec);
    ARRAY_FREE(spec.partitions);
    return without;
}

bool nodes_leave_partition(Site *site, const Partition *partition, Error *error)
{
    REGISTRY_FOREACH(const Node, node, &site->nodes) {
        if (is_only_in(node, partition) && !check_idle(node, error)) {
            return FAIL_IN(error, "partition '%s'", partition->entity.name);
        }
    }
    NodeKind **successors = memory_new(site->node_kinds.all.count, sizeof(*successors));
    REGISTRY_FOREACH(Node, node, &site->nodes) {
        if (is_only_in(node, partition)) {
            update_node(site, node, NULL, NODE_DOWN, NULL);
        } else if (node_kind_is_in(node->kind, partition)) {
            NodeKind **successor = &successors[node->kind->number];
            if (*successor == NULL) {
                *successor = kind_without(site, node->kind, partition);
            }
            update_node(site, node, *successor, node->state, node->reason);
        }
    }
    free(successors);
    return true;
}

/* A cluster's resources */

static bool check_not_local(const Partition *partition, const ResourceList *resources, Error *error)
{
    const char *name = find_related(resources, pooled_capacity(&partition->pooled));
    for (size_t i = 0; name == NULL && i < partition->kinds.count; i++) {
        name = find_related(resources, &partition->kinds.items[i]->spec.capacity.named);
    }
    return name == NULL ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "'%s' cannot belong to the whole cluster: partition '%s' has that resource; remove "
                "it there, or use another name",
                name, partition->entity.name);
}

bool cluster_set_resources(Engine *engine, Cluster *cluster, const ResourceList *resources,
                           Error *error)
{
    if (resources->count > RESOURCE_LIST_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "there may be at most %d resources; remove some",
                    RESOURCE_LIST_MAX);
    }
    ARRAY_FOREACH(const NamedAmount, item, *resources) {
        if (resource_name_is_gpu(item->name) ||
            resource_name_common(item->name) != RESOURCE_COUNT) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "'%s' cannot belong to the whole cluster; give it to nodes or to a pool",
                        item->name);
        }
    }
    REGISTRY_FOREACH(const Partition, at, &engine->site.partitions) {
        if (at->cluster == cluster && !check_not_local(at, resources, error)) {
            return false;
        }
    }
    pooled_set_capacity(&cluster->pooled, resources, 0);
    changes_note_entity(&engine->site.changes, &cluster->entity);
    live_jobs_follow_nodes(&engine->site, cluster, true);
    return true;
}
