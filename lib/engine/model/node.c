#include "lib/engine/model/node.h"

#include <inttypes.h>

#include "lib/engine/model/partition.h"

enum {
    SURPLUS_NAMES_MAX = 1000, /* in a host list, beyond twice the cluster's nodes */
    CHARACTERS_PER_NAME = 50, /* searching so many costs about as much as spelling out a name */
};

const char *node_state_name(NodeState state)
{
    static const char *const names[] = {
        [NODE_UP] = "up", [NODE_DRAINING] = "draining", [NODE_DOWN] = "down"};
    return names[state];
}

/* Lists of nodes */

static int compare_ids(const void *a, const void *b)
{
    return amount_compare((*(Node *const *)a)->entity.id, (*(Node *const *)b)->entity.id);
}

void node_list_sort(NodeList *nodes)
{
    ARRAY_SORT(*nodes, compare_ids);
    size_t kept = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        if (kept == 0 || nodes->items[kept - 1] != nodes->items[i]) {
            nodes->items[kept++] = nodes->items[i];
        }
    }
    nodes->count = kept;
}

static int compare_to_id(const void *id, const void *node)
{
    return amount_compare(*(const int64_t *)id, (*(Node *const *)node)->entity.id);
}

bool node_list_has(const NodeList *nodes, int64_t id)
{
    return nodes->count > 0 &&
           bsearch(&id, nodes->items, nodes->count, sizeof(Node *), compare_to_id) != NULL;
}

void node_list_format(const NodeList *nodes, TextBuffer *text)
{
    const char **names = memory_new(nodes->count, sizeof(*names));
    for (size_t i = 0; i < nodes->count; i++) {
        names[i] = nodes->items[i]->entity.name;
    }
    host_list_format(names, nodes->count, text);
    free(names);
}

bool node_names_parse(const NameTable *names, const char *host_list, bool must_exist,
                      HostNames *hosts, Error *error)
{
    if (!host_list_check(host_list, error)) {
        return false;
    }
    int64_t known = HASH_COUNT(names->head);
    int64_t count = host_list_count(host_list);
    bool is_excessive = count > 2 * known + SURPLUS_NAMES_MAX;
    if (is_excessive && must_exist) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the host list '%.80s' has far more names than there are nodes; name only "
                    "nodes that exist, and each once",
                    host_list);
    }
    if (!is_excessive || known * (int64_t)strlen(host_list) > count * CHARACTERS_PER_NAME) {
        return host_list_parse(host_list, hosts, error);
    }
    for (const Entity *first = names->head; first != NULL; first = first->hh.next) {
        const Entity *spelling = first;
        do {
            if (host_list_has(host_list, spelling->name)) {
                ARRAY_PUSH(*hosts, memory_copy_text(spelling->name));
            }
            spelling = spelling->next_spelling;
        } while (spelling != first);
    }
    return true;
}

bool node_list_parse(const NameTable *names, const char *host_list, bool must_exist,
                     NodeList *nodes, Error *error)
{
    HostNames hosts = {0};
    bool is_valid = node_names_parse(names, host_list, must_exist, &hosts, error);
    for (size_t i = 0; is_valid && i < hosts.count; i++) {
        Node *node = must_exist ? name_require(names, ENTITY_NODE, hosts.items[i], error)
                                : name_find_present(names, hosts.items[i]);
        is_valid = node != NULL || !must_exist;
        if (node != NULL) {
            ARRAY_PUSH(*nodes, node);
        }
    }
    host_names_free(&hosts);
    node_list_sort(nodes);
    return is_valid;
}

/* Kinds */

NodeSpec node_spec_copy(const NodeSpec *spec)
{
    NodeSpec copy = {
        .capacity = {spec->capacity.size, resource_list_copy(&spec->capacity.named)},
        .features = memory_copy_text(spec->features),
        .weight = spec->weight,
    };
    for (size_t i = 0; i < spec->partitions.count; i++) {
        ARRAY_PUSH(copy.partitions, spec->partitions.items[i]);
    }
    return copy;
}

void node_spec_free(NodeSpec *spec)
{
    resource_list_free(&spec->capacity.named);
    free(spec->features);
    ARRAY_FREE(spec->partitions);
}

static NodeKind *kind_create(const NodeSpec *spec)
{
    NodeKind *kind = memory_new(1, sizeof(*kind));
    kind->spec = node_spec_copy(spec);
    kind->idle = spec->capacity.size;
    if (kind->idle.of[RESOURCE_MEMORY] == 0) {
        kind->idle.of[RESOURCE_MEMORY] = RESOURCE_BOUNDLESS;
    }
    const ResourceList *named = &kind->spec.capacity.named;
    int64_t gpus = kind->idle.of[RESOURCE_GPUS];
    ARRAY_FOREACH(const NamedAmount, item, *named) {
        if (resource_name_is_gpu(item->name) && item->amount == gpus) {
            kind->gpu_type = item->name;
        } else {
            resource_list_add(&kind->slots, item->name, item->amount);
        }
    }
    int64_t typed = resource_list_total(named, GPU_NAME);
    resource_list_add(&kind->slots, GPU_NAME, typed > 0 ? gpus - typed : 0);
    return kind;
}

static void kind_free(NodeKind *kind)
{
    if (kind != NULL) {
        node_spec_free(&kind->spec);
        resource_list_free(&kind->slots);
        free(kind->key);
        free(kind);
    }
}

NodeKind *node_kind_ensure(NodeKinds *kinds, const NodeSpec *spec)
{
    const int64_t *size = spec->capacity.size.of;
    TextBuffer key = {0};
    resource_list_format(&spec->capacity.named, &key);
    text_append(&key, " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %s", size[RESOURCE_CORES],
                size[RESOURCE_GPUS], size[RESOURCE_MEMORY], spec->weight, spec->features);
    for (size_t i = 0; i < spec->partitions.count; i++) {
        text_append(&key, " %" PRId64, spec->partitions.items[i]->entity.id);
    }
    NodeKind *kind = NULL;
    HASH_FIND_STR(kinds->by_key, key.items, kind);
    if (kind != NULL) {
        ARRAY_FREE(key);
        return kind;
    }
    kind = kind_create(spec);
    kind->key = key.items;
    kind->number = kinds->all.count;
    ARRAY_PUSH(kinds->all, kind);
    HASH_ADD_KEYPTR(hh, kinds->by_key, kind->key, key.count, kind);
    return kind;
}

void node_kinds_free(NodeKinds *kinds)
{
    HASH_CLEAR(hh, kinds->by_key);
    for (size_t i = 0; i < kinds->all.count; i++) {
        kind_free(kinds->all.items[i]);
    }
    ARRAY_FREE(kinds->all);
}

int node_kind_compare(const NodeKind *a, const NodeKind *b)
{
    int order = amount_compare(a->spec.weight, b->spec.weight);
    if (order == 0) {
        order = amount_compare(a->idle.of[RESOURCE_GPUS], b->idle.of[RESOURCE_GPUS]);
    }
    if (order == 0) {
        order = amount_compare(a->idle.of[RESOURCE_CORES], b->idle.of[RESOURCE_CORES]);
    }
    return order;
}

bool node_kind_is_in(const NodeKind *kind, const Partition *partition)
{
    for (size_t i = 0; i < kind->spec.partitions.count; i++) {
        if (kind->spec.partitions.items[i] == partition) {
            return true;
        }
    }
    return false;
}

/* One node */

void node_count_in_kind(Node *node, int64_t change)
{
    if (node->kind != NULL && !node->entity.removed) {
        node->kind->node_count += change;
        node->kind->up_count += node->state == NODE_UP ? change : 0;
        node->kind->down_count += node->state == NODE_DOWN ? change : 0;
        node->kind->busy_count += node->runs.count > 0 ? change : 0;
        node->counts_as_overfull = change > 0 ? node_is_overfull(node) : node->counts_as_overfull;
        node->kind->overfull_count += node->counts_as_overfull ? change : 0;
    }
}

/* A removed node keeps its last kind, by which its past runs can be billed again. */
void node_set_kind(Node *node, NodeKind *kind, NodeState state)
{
    node_count_in_kind(node, -1);
    node->entity.removed = kind == NULL;
    node->kind = kind != NULL ? kind : node->kind;
    node->state = kind != NULL ? state : NODE_DOWN;
    node_count_in_kind(node, 1);
}

ResourceSet node_in_use(const Node *node)
{
    ResourceSet in_use = {node->in_use, {0}};
    in_use.size.of[RESOURCE_NODES] = node->runs.count > 0;
    ARRAY_FOREACH(const NodeRun, run, node->runs) {
        resource_list_add_all(&in_use.named, run->named, 1);
    }
    return in_use;
}

bool node_is_overfull(const Node *node)
{
    Resources in_use = node->in_use;
    in_use.of[RESOURCE_NODES] = 0;
    bool is_overfull = !resources_fit(&in_use, &node->kind->idle);
    ARRAY_FOREACH(const NamedAmount, slot, node->kind->slots) {
        int64_t left = slot->amount;
        ARRAY_FOREACH(const NodeRun, run, node->runs) {
            left -= resource_list_get(run->named, slot->name);
        }
        is_overfull = is_overfull || left < 0;
    }
    return is_overfull;
}

void node_release(void *node)
{
    Node *released = node;
    free(released->reason);
    ARRAY_FREE(released->runs);
}

/* Resources that belong to no computer */

void pooled_set_capacity(Node *pooled, const ResourceList *named, int64_t gpus)
{
    NodeSpec spec = {.capacity.named = *named, .features = (char *)""};
    spec.capacity.size.of[RESOURCE_GPUS] = gpus;
    NodeKind *kind = named->count > 0 ? kind_create(&spec) : NULL;
    kind_free(pooled->kind);
    pooled->kind = kind;
    pooled->state = NODE_UP;
}

const ResourceList *pooled_capacity(const Node *pooled)
{
    static const ResourceList none = {0};
    return pooled->kind != NULL ? &pooled->kind->spec.capacity.named : &none;
}

void pooled_free(Node *pooled)
{
    kind_free(pooled->kind);
    node_release(pooled);
}
