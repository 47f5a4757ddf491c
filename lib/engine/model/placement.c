#include "lib/engine/model/placement.h"

#include "lib/common/host_list.h"

enum {
    /* A set is compared with only this many before it, so that a placement with many different sets
     * is still made in linear time. */
    SETS_COMPARED_MAX = 64
};

static bool sets_equal(const ResourceSet *a, const ResourceSet *b)
{
    return memcmp(&a->size, &b->size, sizeof(a->size)) == 0 &&
           resource_list_equal(&a->named, &b->named);
}

size_t placement_add_set(Placement *placement, ResourceSet set)
{
    size_t count = placement->sets.count;
    for (size_t back = 1; back <= count && back <= SETS_COMPARED_MAX; back++) {
        if (sets_equal(&placement->sets.items[count - back], &set)) {
            resource_list_free(&set.named);
            return count - back;
        }
    }
    ARRAY_PUSH(placement->sets, set);
    return count;
}

static int compare_ids(const void *a, const void *b)
{
    return amount_compare(((const PlacedNode *)a)->node->entity.id,
                          ((const PlacedNode *)b)->node->entity.id);
}

void placement_sort(Placement *placement)
{
    ARRAY_SORT(placement->nodes, compare_ids);
}

Resources placement_size(const Placement *placement)
{
    Resources size = {0};
    ARRAY_FOREACH(const PlacedNode, placed, placement->nodes) {
        resources_add(&size, &placement_set(placement, placed)->size, 1);
    }
    return size;
}

ResourceSet placement_total(const Placement *placement)
{
    ResourceSet total = {placement_size(placement), resource_list_copy(&placement->pooled)};
    int64_t *node_counts = memory_new(placement->sets.count, sizeof(*node_counts));
    ARRAY_FOREACH(const PlacedNode, placed, placement->nodes) {
        node_counts[placed->set]++;
    }
    for (size_t i = 0; i < placement->sets.count; i++) {
        resource_list_add_all(&total.named, &placement->sets.items[i].named, node_counts[i]);
    }
    free(node_counts);
    return total;
}

void placement_format_nodes(const Placement *placement, TextBuffer *text)
{
    NodeList nodes = {0};
    ARRAY_FOREACH(const PlacedNode, placed, placement->nodes) {
        ARRAY_PUSH(nodes, placed->node);
    }
    node_list_format(&nodes, text);
    ARRAY_FREE(nodes);
}

static void format_set(ResourceSet set, TextBuffer *text)
{
    set.size.of[RESOURCE_NODES] = 0; /* it is always 1 */
    text_append(text, " ");
    resource_set_format_stored(&set, text);
}

void placement_format(const Placement *placement, TextBuffer *text)
{
    NodeList *by_set = memory_new(placement->sets.count, sizeof(*by_set));
    ARRAY_FOREACH(const PlacedNode, placed, placement->nodes) {
        ARRAY_PUSH(by_set[placed->set], placed->node);
    }
    /* The order of the sets depends on how the placement was made, and that of the nodes does not.
     */
    const char *separator = "";
    ARRAY_FOREACH(const PlacedNode, placed, placement->nodes) {
        if (by_set[placed->set].count > 0) {
            text_append(text, "%s", separator);
            node_list_format(&by_set[placed->set], text);
            format_set(*placement_set(placement, placed), text);
            ARRAY_FREE(by_set[placed->set]);
            separator = ";";
        }
    }
    free(by_set);
    text_append(text, "%s", placement->pooled.count > 0 ? separator : "");
    resource_list_format(&placement->pooled, text);
}

/* Cuts `part` at its space. */
static bool parse_part(const NameTable *node_names, char *part, Placement *placement, Error *error)
{
    const char *first = strsep(&part, " ");
    if (part == NULL) {
        ResourceSet pooled = {.named = placement->pooled};
        bool is_valid = resource_set_parse_stored(first, &pooled, error);
        placement->pooled = pooled.named;
        return is_valid;
    }
    ResourceSet set = {.size.of[RESOURCE_NODES] = 1};
    HostNames hosts = {0};
    bool is_valid =
        resource_set_parse_stored(part, &set, error) && host_list_parse(first, &hosts, error);
    size_t position = placement_add_set(placement, set);
    for (size_t i = 0; is_valid && i < hosts.count; i++) {
        Node *node = name_require_ever(node_names, ENTITY_NODE, hosts.items[i], error);
        ARRAY_PUSH(placement->nodes, ((PlacedNode){node, position}));
        is_valid = node != NULL;
    }
    host_names_free(&hosts);
    return is_valid;
}

Placement *placement_parse(const NameTable *node_names, const char *text, Error *error)
{
    Placement *placement = memory_new(1, sizeof(*placement));
    char *copy = memory_copy_text(text);
    bool is_valid = true;
    for (char *rest = copy; is_valid && rest != NULL;) {
        is_valid = parse_part(node_names, strsep(&rest, ";"), placement, error);
    }
    free(copy);
    if (!is_valid) {
        placement_free(placement);
        return NULL;
    }
    placement_sort(placement);
    return placement;
}

bool placement_equal(const Placement *a, const Placement *b)
{
    if (a == NULL || b == NULL) {
        return a == b;
    }
    bool equal = a->nodes.count == b->nodes.count && resource_list_equal(&a->pooled, &b->pooled);
    for (size_t i = 0; equal && i < a->nodes.count; i++) {
        const PlacedNode *left = &a->nodes.items[i];
        const PlacedNode *right = &b->nodes.items[i];
        equal = left->node == right->node &&
                sets_equal(placement_set(a, left), placement_set(b, right));
    }
    return equal;
}

Placement *placement_copy(const Placement *placement)
{
    if (placement == NULL) {
        return NULL;
    }
    Placement *copy = memory_new(1, sizeof(*copy));
    ARRAY_RESERVE(copy->nodes, placement->nodes.count);
    ARRAY_FOREACH(const PlacedNode, placed, placement->nodes) {
        ARRAY_PUSH(copy->nodes, *placed);
    }
    ARRAY_FOREACH(const ResourceSet, set, placement->sets) {
        ARRAY_PUSH(copy->sets, ((ResourceSet){set->size, resource_list_copy(&set->named)}));
    }
    copy->pooled = resource_list_copy(&placement->pooled);
    return copy;
}

void placement_free(Placement *placement)
{
    if (placement == NULL) {
        return;
    }
    ARRAY_FOREACH(ResourceSet, set, placement->sets) {
        resource_list_free(&set->named);
    }
    ARRAY_FREE(placement->sets);
    ARRAY_FREE(placement->nodes);
    resource_list_free(&placement->pooled);
    free(placement);
}
