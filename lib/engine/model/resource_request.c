#include "lib/engine/model/resource_request.h"

#include "lib/engine/model/billing_bound.h"
#include "lib/engine/model/partition.h"

/* Eligibility */

static void eligibility_clear(Eligibility *eligibility)
{
    ARRAY_FREE(eligibility->kinds);
    ARRAY_FREE(eligibility->kind_bits);
    ARRAY_FREE(eligibility->nodes);
    ARRAY_FREE(eligibility->excluded_nodes);
    resource_list_free(&eligibility->local);
    resource_list_free(&eligibility->of_cluster);
}

static bool has_kind(const Eligibility *eligibility, const NodeKind *kind)
{
    size_t word = kind->number / 64;
    return word < eligibility->kind_bits.count &&
           (eligibility->kind_bits.items[word] >> kind->number % 64 & 1) != 0;
}

static void add_kind(Eligibility *eligibility, const NodeKind *kind)
{
    ARRAY_PUSH(eligibility->kinds, kind);
    while (eligibility->kind_bits.count <= kind->number / 64) {
        ARRAY_PUSH(eligibility->kind_bits, 0);
    }
    eligibility->kind_bits.items[kind->number / 64] |= UINT64_C(1) << kind->number % 64;
}

/* The nodes of a host list that are of an eligible kind, and not among `others`. */
static NodeList eligible_among(const Eligibility *eligibility, const Partition *partition,
                               const char *host_list, const NodeList *others)
{
    NodeList nodes = {0};
    Error unused; /* an empty list, which gives no nodes, is the only one that can be refused */
    node_list_parse(&partition->cluster->nodes, host_list, false, &nodes, &unused);
    size_t kept = 0;
    for (size_t i = 0; i < nodes.count; i++) {
        Node *node = nodes.items[i];
        if (has_kind(eligibility, node->kind) && !node_list_has(others, node->entity.id)) {
            nodes.items[kept++] = node;
        }
    }
    nodes.count = kept;
    return nodes;
}

static void eligibility_fill(Eligibility *eligibility, const Partition *partition)
{
    const Requirements *wanted = requirements_or_none(eligibility->requirements);
    const ResourceList *of_cluster = pooled_capacity(&partition->cluster->pooled);
    ARRAY_FOREACH(const NamedAmount, item, wanted->resources) {
        bool is_local = !resource_list_has_related(of_cluster, item->name);
        resource_list_add(is_local ? &eligibility->local : &eligibility->of_cluster, item->name,
                          item->amount);
    }
    JobUnits named = job_units_of_pooled(&eligibility->local, 0);
    for (size_t i = 0; i < partition->kinds.count; i++) {
        const NodeKind *kind = partition->kinds.items[i];
        if (job_units_match_kind(&named, kind) &&
            features_match(wanted->features, kind->spec.features)) {
            add_kind(eligibility, kind);
        }
    }
    eligibility->has_node_list = partition_has_nodes(partition) && wanted->nodes[0] != '\0';
    if (wanted->excluded_nodes[0] != '\0') {
        eligibility->excluded_nodes =
            eligible_among(eligibility, partition, wanted->excluded_nodes, &(NodeList){0});
    }
    if (eligibility->has_node_list) {
        eligibility->nodes =
            eligible_among(eligibility, partition, wanted->nodes, &eligibility->excluded_nodes);
        ARRAY_FREE(eligibility->excluded_nodes);
    }
}

static Eligibility *eligibility_ensure(const Partition *partition, const Requirements *requirements)
{
    Eligibility *eligibility = NULL;
    HASH_FIND_PTR(partition->requests->eligibilities, &requirements, eligibility);
    if (eligibility == NULL) {
        eligibility = memory_new(1, sizeof(*eligibility));
        eligibility->requirements = requirements;
        eligibility_fill(eligibility, partition);
        HASH_ADD_PTR(partition->requests->eligibilities, requirements, eligibility);
    }
    return eligibility;
}

bool resource_request_allows_node(const ResourceRequest *request, const Node *node)
{
    const Eligibility *eligibility = request->eligibility;
    if (eligibility->has_node_list) {
        return node_list_has(&eligibility->nodes, node->entity.id);
    }
    return !node->entity.removed && has_kind(eligibility, node->kind) &&
           !node_list_has(&eligibility->excluded_nodes, node->entity.id);
}

/* Whether a request can ever fit */

typedef struct {
    int64_t configured;
    int64_t up;
} IdleRoom;

static void add_nodes(IdleRoom *sum, const JobUnits *units, const NodeList *nodes, int64_t sign)
{
    for (size_t i = 0; i < nodes->count; i++) {
        int64_t room = sign * job_units_room_when_idle(units, nodes->items[i]->kind);
        sum->configured += room;
        sum->up += nodes->items[i]->state == NODE_UP ? room : 0;
    }
}

/* At most NODES_MAX nodes hold at most RESOURCE_MAX units each, so the sums do not overflow. */
static IdleRoom idle_room(const ResourceRequest *request)
{
    const Eligibility *eligibility = request->eligibility;
    IdleRoom sum = {0};
    for (size_t i = 0; !eligibility->has_node_list && i < eligibility->kinds.count; i++) {
        const NodeKind *kind = eligibility->kinds.items[i];
        int64_t room = job_units_room_when_idle(&request->units, kind);
        sum.configured += room * kind->node_count;
        sum.up += room * kind->up_count;
    }
    add_nodes(&sum, &request->units, &eligibility->nodes, 1);
    add_nodes(&sum, &request->units, &eligibility->excluded_nodes, -1);
    return sum;
}

static bool fits_pooled(const JobUnits *units, const Node *pooled)
{
    if (pooled->kind == NULL) {
        return units->named->count == 0;
    }
    return job_units_match_kind(units, pooled->kind) &&
           job_units_room_when_idle(units, pooled->kind) > 0;
}

static bool has_typed_gpus(const Partition *pool)
{
    return resource_list_has_related(pooled_capacity(&pool->pooled), GPU_NAME);
}

static void request_fill(ResourceRequest *request)
{
    const Partition *partition = request->partition;
    const ResourceList *local = &request->eligibility->local;
    const Resources *size = &request->key.size;
    IdleRoom room = {0};
    if (partition_has_nodes(partition)) {
        bool exclusive = requirements_or_none(request->key.requirements)->exclusive;
        request->units = job_units_of_job(size, local, exclusive);
        room = idle_room(request);
    } else {
        request->units =
            job_units_of_pooled(local, has_typed_gpus(partition) ? size->of[RESOURCE_GPUS] : 0);
        room.configured = fits_pooled(&request->units, &partition->pooled);
        room.up = room.configured;
    }
    JobUnits of_cluster = resource_request_cluster_units(request);
    free(request->shortage_text);
    request->shortage_text = NULL;
    request->up_room = room.up;
    request->fit = room.up >= request->units.count ? FITS_AVAILABLE : FITS_CONFIGURED;
    if (room.configured < request->units.count ||
        !fits_pooled(&of_cluster, &partition->cluster->pooled)) {
        request->fit = FITS_NEVER;
    }
}

/* The table */

static bool needs_request(const Partition *partition, const ResourceRequestKey *key)
{
    return partition_has_nodes(partition) ||
           (key->requirements != NULL && key->requirements->resources.count > 0) ||
           (key->size.of[RESOURCE_GPUS] > 0 && has_typed_gpus(partition));
}

static uint32_t take_number(ResourceRequests *requests)
{
    if (requests->free_numbers.count > 0) {
        return requests->free_numbers.items[--requests->free_numbers.count];
    }
    do {
        ARRAY_PUSH(requests->all, NULL);
    } while (requests->all.count < 2);
    return (uint32_t)requests->all.count - 1;
}

ResourceRequest *resource_request_of(const Partition *partition, const Resources *size,
                                     const Requirements *requirements)
{
    ResourceRequestKey key = {*size, requirements};
    if (!needs_request(partition, &key)) {
        return NULL;
    }
    ResourceRequests *requests = partition->requests;
    ResourceRequest *request = NULL;
    HASH_FIND(hh, requests->by_key, &key, sizeof(key), request);
    if (request == NULL) {
        request = memory_new(1, sizeof(*request));
        request->key = key;
        request->partition = partition;
        request->eligibility = eligibility_ensure(partition, requirements);
        request->number = take_number(requests);
        request_fill(request);
        requests->all.items[request->number] = request;
        HASH_ADD(hh, requests->by_key, key, sizeof(key), request);
    }
    return request;
}

size_t resource_request_count_shorter(const ResourceRequest *request, int64_t time_limit)
{
    size_t low = 0;
    size_t high = request->limits.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (request->limits.items[middle].time_limit < time_limit) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void resource_requests_refresh(const Partition *partition, bool kinds_changed,
                               ResourceRequestList *changed)
{
    ResourceRequests *requests = partition->requests;
    for (Eligibility *at = requests->eligibilities; kinds_changed && at != NULL; at = at->hh.next) {
        eligibility_clear(at);
        eligibility_fill(at, partition);
    }
    for (ResourceRequest *request = requests->by_key; request != NULL; request = request->hh.next) {
        bool fitted = request->fit == FITS_AVAILABLE;
        request_fill(request);
        bool moves = kinds_changed && resource_request_renew_rate(request) &&
                     partition->settings.backfill_order == BACKFILL_SMALLEST;
        if (moves || fitted != (request->fit == FITS_AVAILABLE)) {
            ARRAY_PUSH(*changed, request);
        }
    }
}

size_t resource_requests_count(const ResourceRequests *requests)
{
    return HASH_COUNT(requests->by_key);
}

static void sweep_eligibilities(ResourceRequests *requests)
{
    Eligibility *eligibility = requests->eligibilities;
    HASH_CLEAR(hh, requests->eligibilities);
    while (eligibility != NULL) {
        Eligibility *next = eligibility->hh.next;
        if (eligibility->is_marked) {
            eligibility->is_marked = false;
            HASH_ADD_PTR(requests->eligibilities, requirements, eligibility);
        } else {
            eligibility_clear(eligibility);
            free(eligibility);
        }
        eligibility = next;
    }
}

static void sweep(ResourceRequests *requests, bool frees_all)
{
    HASH_CLEAR(hh, requests->by_key);
    for (size_t number = 1; number < requests->all.count; number++) {
        ResourceRequest *request = requests->all.items[number];
        if (request != NULL && request->limits.count > 0 && !frees_all) {
            ((Eligibility *)request->eligibility)->is_marked = true;
            HASH_ADD(hh, requests->by_key, key, sizeof(request->key), request);
        } else if (request != NULL) {
            ARRAY_PUSH(requests->free_numbers, request->number);
            requests->all.items[number] = NULL;
            ARRAY_FREE(request->limits);
            free(request->shortage_text);
            free(request);
        }
    }
    sweep_eligibilities(requests);
}

void resource_requests_sweep(ResourceRequests *requests)
{
    sweep(requests, false);
}

void resource_requests_free(ResourceRequests *requests)
{
    sweep(requests, true);
    ARRAY_FREE(requests->all);
    ARRAY_FREE(requests->free_numbers);
}
