/* The methods on a cluster's nodes, and on its resources that belong to no node. */
#include "lib/engine/commands/nodes.h"
#include "daemon/methods/handlers.h"

enum {
    SINGLE_NODES_MAX = 10000 /* in a list that gives each node a group of its own */
};

/* --- Changing nodes --- */

/* The caller frees the edit's two lists even on failure. */
static bool read_node_edit(const Call *call, const Fairshare__V1__NodeEdit *message, NodeEdit *edit)
{
    if (message == NULL || !text_is_given(message->names)) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "no nodes are named; give a host list, such as c[001-512]");
    }
    *edit = (NodeEdit){
        .names = message->names,
        .features = texts_join(call->arena, message->features, message->n_features),
        .weight = OPTIONAL_FIELD(message, weight),
        .partitions = (const char *const *)message->partitions,
        .partition_count = message->n_partitions,
        .state = (NodeState)message->state,
        .reason = message->reason,
    };
    return capacity_edit_of(message->capacity, edit->capacity, &edit->resources,
                            &edit->dropped_resources, call->error);
}

static bool apply_edits(const Call *call, NodeCommand command,
                        Fairshare__V1__NodeEdit *const *messages, NodesChanged *changed)
{
    NodeEdit *edits = arena_new(call->arena, command.edit_count, sizeof(*edits));
    bool is_valid = command.cluster != NULL;
    for (size_t i = 0; is_valid && i < command.edit_count; i++) {
        is_valid = read_node_edit(call, messages[i], &edits[i]);
    }
    command.edits = edits;
    is_valid = is_valid && nodes_apply(call->engine, &command, changed, call->error);
    for (size_t i = 0; i < command.edit_count; i++) {
        resource_list_free(&edits[i].resources);
        resource_list_free(&edits[i].dropped_resources);
    }
    return is_valid;
}

static char *warning_of(Arena *arena, const NodesChanged *changed)
{
    Sentence warning = {""};
    if (changed->overfull != NULL) {
        warning =
            sentence_format("the jobs on node '%s' hold more than it has; they are not stopped",
                            changed->overfull->entity.name);
    } else if (changed->down_in_use != NULL) {
        warning = sentence_format("jobs still run on node '%s'; they are billed until their ends "
                                  "are reported",
                                  changed->down_in_use->entity.name);
    }
    return arena_copy_text(arena, warning.text);
}

HANDLER(AddNodes)
{
    NodeCommand command = {call_nodes_cluster(call, request->cluster, request->edit), NODES_ADD,
                           .edit_count = 1};
    NodesChanged changed = {0};
    bool is_done = apply_edits(call, command, &request->edit, &changed);
    response->added = changed.added;
    return is_done;
}

HANDLER(ChangeNodes)
{
    NodeCommand command = {call_nodes_cluster(call, request->cluster, request->edit), NODES_CHANGE,
                           .edit_count = 1};
    NodesChanged changed = {0};
    bool is_done = apply_edits(call, command, &request->edit, &changed);
    response->changed = changed.changed;
    response->warning = warning_of(call->arena, &changed);
    return is_done;
}

HANDLER(RemoveNodes)
{
    Fairshare__V1__NodeEdit *edit = ARENA_MESSAGE(call->arena, node_edit);
    edit->names = request->names;
    NodeCommand command = {call_cluster(call, request->cluster), NODES_REMOVE, .edit_count = 1};
    NodesChanged changed = {0};
    bool is_done = apply_edits(call, command, &edit, &changed);
    response->removed = changed.removed;
    return is_done;
}

HANDLER(SetNodes)
{
    const Fairshare__V1__NodeEdit *first = request->n_nodes > 0 ? request->nodes[0] : NULL;
    NodeCommand command = {call_nodes_cluster(call, request->cluster, first), NODES_SET,
                           .edit_count = request->n_nodes,
                           .removes_others = request->remove_others};
    NodesChanged changed = {0};
    bool is_done = apply_edits(call, command, request->nodes, &changed);
    response->added = changed.added;
    response->changed = changed.changed;
    response->unchanged = changed.unchanged;
    response->removed = changed.removed;
    response->warning = warning_of(call->arena, &changed);
    return is_done;
}

/* --- Listing nodes --- */

typedef enum {
    USE_IDLE,
    USE_MIXED,
    USE_ALLOCATED,
    USE_BOOKED,
    USE_DOWNTIME,
} NodeLoad;

/* Nodes that are listed together. */
typedef struct {
    Sentence key; /* their kind, state, load and reason */
    NodeList nodes;
    NodeLoad load;
    UT_hash_handle hh;
} LikeNodes;

static NodeLoad load_of(const Node *node)
{
    if (node->runs.count == 0) {
        return USE_IDLE;
    }
    bool has_free_core = node->in_use.of[RESOURCE_CORES] < node->kind->idle.of[RESOURCE_CORES];
    return has_free_core ? USE_MIXED : USE_ALLOCATED;
}

static int compare_to_listed(const void *node, const void *listed)
{
    return amount_compare(((const Node *)node)->entity.id, (*(Node *const *)listed)->entity.id);
}

static void mark_if_idle(const NodeList *nodes, const Node *node, NodeLoad load, NodeLoad *loads)
{
    Node **listed = bsearch(node, nodes->items, nodes->count, sizeof(*listed), compare_to_listed);
    if (listed != NULL && node->runs.count == 0 && loads[listed - nodes->items] < load) {
        loads[listed - nodes->items] = load;
    }
}

/* Marks the idle nodes that the partition's bookings hold whole at this time. */
static void mark_booked(const Partition *partition, int64_t now, const NodeList *nodes,
                        NodeLoad *loads)
{
    NodeLoad of_all = USE_IDLE;
    ARRAY_FOREACH(const Booking, booking, partition->bookings) {
        NodeLoad load = booking->project != NULL ? USE_BOOKED : USE_DOWNTIME;
        bool holds_now = booking->span.from <= now && now < booking->span.until;
        if (holds_now && booking->is_whole && load > of_all) {
            of_all = load;
        } else if (holds_now && booking->takes_whole_nodes) {
            ARRAY_FOREACH(const PlacedNode, placed, booking->placement->nodes) {
                mark_if_idle(nodes, placed->node, load, loads);
            }
        }
    }
    for (size_t i = 0; of_all != USE_IDLE && i < nodes->count; i++) {
        if (node_kind_is_in(nodes->items[i]->kind, partition)) {
            mark_if_idle(nodes, nodes->items[i], of_all, loads);
        }
    }
}

/* The load of each of the nodes, which are sorted by id. */
static const NodeLoad *loads_of(const Call *call, const NodeList *nodes)
{
    NodeLoad *loads = arena_new(call->arena, nodes->count, sizeof(*loads));
    for (size_t i = 0; i < nodes->count; i++) {
        loads[i] = load_of(nodes->items[i]);
    }
    REGISTRY_FOREACH(const Partition, at, &call->site->partitions) {
        if (partition_has_nodes(at) && nodes->count > 0) {
            mark_booked(at, engine_now(call->engine), nodes, loads);
        }
    }
    return loads;
}

static void add_features(Arena *arena, Fairshare__V1__NodeGroup *group, const char *features)
{
    char *rest = text_is_given(features) ? arena_copy_text(arena, features) : NULL;
    while (rest != NULL) {
        MESSAGE_APPEND(arena, group, features, strsep(&rest, ","));
    }
}

static Fairshare__V1__Resources *in_use_to_message(Arena *arena, const NodeList *nodes)
{
    ResourceSet sum = {0};
    for (size_t i = 0; i < nodes->count; i++) {
        ResourceSet in_use = node_in_use(nodes->items[i]);
        resources_add(&sum.size, &in_use.size, 1);
        resource_list_add_all(&sum.named, &in_use.named, 1);
        resource_list_free(&in_use.named);
    }
    Fairshare__V1__Resources *message = resource_set_to_message(arena, &sum.size, &sum.named);
    resource_list_free(&sum.named);
    return message;
}

static Fairshare__V1__NodeGroup *group_to_message(Arena *arena, const NodeList *nodes,
                                                  NodeLoad load)
{
    static char *const loads[] = {
        [USE_IDLE] = "idle",     [USE_MIXED] = "mixed",       [USE_ALLOCATED] = "allocated",
        [USE_BOOKED] = "booked", [USE_DOWNTIME] = "downtime",
    };
    const Node *first = nodes->items[0];
    const NodeSpec *spec = &first->kind->spec;
    Fairshare__V1__NodeGroup *group = ARENA_MESSAGE(arena, node_group);
    TextBuffer names = {0};
    node_list_format(nodes, &names);
    group->names = arena_copy_text(arena, names.items);
    ARRAY_FREE(names);
    group->count = (int64_t)nodes->count;
    group->cluster = first->cluster->entity.name;
    for (size_t i = 0; i < spec->partitions.count; i++) {
        MESSAGE_APPEND(arena, group, partitions, spec->partitions.items[i]->entity.name);
    }
    group->capacity = resource_set_to_message(arena, &spec->capacity.size, &spec->capacity.named);
    add_features(arena, group, spec->features);
    group->weight = spec->weight;
    group->state = (Fairshare__V1__NodeState)first->state;
    group->reason = first->reason != NULL ? first->reason : "";
    group->use = loads[load];
    group->in_use = in_use_to_message(arena, nodes);
    return group;
}

static void add_to_like_nodes(LikeNodes **groups, Node *node, NodeLoad load)
{
    Sentence key = sentence_format("%zu %d %d %s", node->kind->number, node->state, load,
                                   node->reason != NULL ? node->reason : "");
    LikeNodes *group = NULL;
    HASH_FIND_STR(*groups, key.text, group);
    if (group == NULL) {
        group = memory_new(1, sizeof(*group));
        group->key = key;
        group->load = load;
        HASH_ADD_STR(*groups, key.text, group);
    }
    ARRAY_PUSH(group->nodes, node);
}

static void list_in_groups(const Call *call, const NodeList *nodes,
                           Fairshare__V1__ListNodesResponse *response)
{
    Arena *arena = call->arena;
    const NodeLoad *loads = loads_of(call, nodes);
    LikeNodes *groups = NULL;
    for (size_t i = 0; i < nodes->count; i++) {
        add_to_like_nodes(&groups, nodes->items[i], loads[i]);
    }
    LikeNodes *group = groups;
    HASH_CLEAR(hh, groups);
    while (group != NULL) {
        LikeNodes *next = group->hh.next;
        MESSAGE_APPEND(arena, response, groups,
                       group_to_message(arena, &group->nodes, group->load));
        ARRAY_FREE(group->nodes);
        free(group);
        group = next;
    }
}

static bool list_each(const Call *call, const NodeList *nodes,
                      Fairshare__V1__ListNodesResponse *response)
{
    if (nodes->count > SINGLE_NODES_MAX) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "%zu nodes are too many to list one by one; name at most %d, or list them in "
                    "groups",
                    nodes->count, SINGLE_NODES_MAX);
    }
    const NodeLoad *loads = loads_of(call, nodes);
    for (size_t i = 0; i < nodes->count; i++) {
        NodeList one = {&nodes->items[i], .count = 1};
        MESSAGE_APPEND(call->arena, response, groups,
                       group_to_message(call->arena, &one, loads[i]));
    }
    return true;
}

/* The caller frees `nodes` even on failure. */
static bool select_nodes(const Call *call, const Fairshare__V1__ListNodesRequest *request,
                         NodeList *nodes)
{
    Partition *partition = NULL;
    if (!call_optional_partition(call, request->partition, &partition)) {
        return false;
    }
    bool has_names = text_is_given(request->names);
    const Cluster *cluster = partition != NULL ? partition->cluster : NULL;
    if (text_is_given(request->cluster) || (has_names && cluster == NULL)) {
        cluster = call_cluster(call, request->cluster);
        if (cluster == NULL) {
            return false;
        }
    }
    NodeList named = {0};
    bool is_valid =
        !has_names || node_list_parse(&cluster->nodes, request->names, true, &named, call->error);
    REGISTRY_FOREACH(Node, node, &call->site->nodes) {
        if ((cluster == NULL || node->cluster == cluster) &&
            (partition == NULL || node_kind_is_in(node->kind, partition)) &&
            (!has_names || node_list_has(&named, node->entity.id))) {
            ARRAY_PUSH(*nodes, node);
        }
    }
    ARRAY_FREE(named);
    return is_valid;
}

HANDLER(ListNodes)
{
    NodeList nodes = {0};
    bool is_valid = select_nodes(call, request, &nodes);
    if (is_valid && request->each) {
        is_valid = list_each(call, &nodes, response);
    } else if (is_valid) {
        list_in_groups(call, &nodes, response);
    }
    ARRAY_FREE(nodes);
    return is_valid;
}

/* --- Clusters --- */

static Fairshare__V1__ClusterResources *cluster_to_message(const Call *call, const Cluster *cluster)
{
    Arena *arena = call->arena;
    Fairshare__V1__ClusterResources *message = ARENA_MESSAGE(arena, cluster_resources);
    message->name = cluster->entity.name;
    REGISTRY_FOREACH(const Partition, at, &call->site->partitions) {
        if (at->cluster == cluster) {
            MESSAGE_APPEND(arena, message, partitions, at->entity.name);
        }
    }
    NodeCounts nodes = cluster_count_nodes(call->site, cluster);
    message->nodes = nodes.up + nodes.draining + nodes.down;
    message->resources =
        resource_list_to_messages(arena, pooled_capacity(&cluster->pooled), &message->n_resources);
    ResourceList in_use = cluster_resources_in_use(call->site, cluster);
    message->in_use = resource_list_to_messages(arena, &in_use, &message->n_in_use);
    resource_list_free(&in_use);
    return message;
}

HANDLER(ListClusters)
{
    REGISTRY_FOREACH(const Cluster, cluster, &call->site->clusters) {
        MESSAGE_APPEND(call->arena, response, clusters, cluster_to_message(call, cluster));
    }
    return true;
}

static bool names_resource(const Fairshare__V1__ChangeClusterRequest *request, const char *name)
{
    for (size_t i = 0; i < request->n_resources; i++) {
        if (strcmp(request->resources[i]->name, name) == 0) {
            return true;
        }
    }
    return false;
}

HANDLER(ChangeCluster)
{
    Cluster *cluster = call_cluster(call, request->name);
    if (cluster == NULL) {
        return false;
    }
    ResourceList resources = {0};
    ARRAY_FOREACH(const NamedAmount, item, *pooled_capacity(&cluster->pooled)) {
        if (!names_resource(request, item->name)) {
            resource_list_add(&resources, item->name, item->amount);
        }
    }
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < request->n_resources; i++) {
        const Fairshare__V1__NamedAmount *item = request->resources[i];
        is_valid =
            resource_list_add_checked(&resources, item->name, item->amount, false, call->error);
    }
    is_valid = is_valid && cluster_set_resources(call->engine, cluster, &resources, call->error);
    resource_list_free(&resources);
    return is_valid;
}
