#include "lib/engine/model/node_billing.h"

#include "lib/engine/model/site.h"

/* A run's part of its nodes */

BillingRate node_part_rate(const NodeKind *kind, const Resources *taken)
{
    const int64_t *capacity = kind->spec.capacity.size.of;
    Resource largest = RESOURCE_CORES;
    for (Resource i = RESOURCE_GPUS; i < RESOURCE_NODES; i++) {
        if (capacity[i] > 0 && (Wide)taken->of[i] * (Wide)capacity[largest] >
                                   (Wide)taken->of[largest] * (Wide)capacity[i]) {
            largest = i;
        }
    }
    if (largest == RESOURCE_CORES) {
        return (BillingRate){(Wide)taken->of[RESOURCE_CORES], 1};
    }
    return (BillingRate){(Wide)taken->of[largest] * (Wide)capacity[RESOURCE_CORES],
                         (Wide)capacity[largest]};
}

static BillingRate add_parts(BillingRate sum, BillingRate part, int64_t node_count)
{
    part.dividend *= (uint64_t)node_count;
    if (sum.dividend == 0 || sum.divisor == part.divisor) {
        return (BillingRate){sum.dividend + part.dividend, part.divisor};
    }
    Fraction total = fraction_add(fraction_make(sum.dividend, sum.divisor),
                                  fraction_make(part.dividend, part.divisor));
    return (BillingRate){(Wide)total.numerator, (Wide)total.denominator};
}

/* Neighbours are mostly alike, so they are taken together. */
static BillingRate parts_of_placement(const Placement *placement)
{
    BillingRate sum = {0, 1};
    const PlacedNode *end = placement->nodes.items + placement->nodes.count;
    for (const PlacedNode *first = placement->nodes.items, *at = first; first < end; first = at) {
        while (at < end && at->set == first->set && at->node->kind == first->node->kind) {
            at++;
        }
        const Resources *taken = &placement_set(placement, first)->size;
        sum = add_parts(sum, node_part_rate(first->node->kind, taken), at - first);
    }
    return sum;
}

/* By weights */

/* Moves up to `amount` of what matches `wanted`. Returns what is missing. */
static int64_t move_matching(ResourceList *from, const char *wanted, int64_t amount,
                             ResourceList *to)
{
    ARRAY_FOREACH(NamedAmount, item, *from) {
        if (resource_name_matches(wanted, item->name)) {
            int64_t moved = amount_min(amount, item->amount);
            resource_list_add(to, item->name, moved);
            item->amount -= moved;
            amount -= moved;
        }
    }
    return amount;
}

/* The totals that the run asked, under the types that it holds. It may hold more, since each node's
 * part is rounded up. This uses `held` up. */
static ResourceList types_got(const Billable *run, ResourceList *held)
{
    ResourceList got = {0};
    ResourceList missing = {0};
    ARRAY_FOREACH(const NamedAmount, asked, *run->resources) {
        resource_list_add(&missing, asked->name,
                          move_matching(held, asked->name, asked->amount, &got));
    }
    int64_t untyped = run->size.of[RESOURCE_GPUS] - resource_list_total(run->resources, GPU_NAME);
    move_matching(held, GPU_NAME, amount_max(untyped, 0), &got);
    /* The resource manager may have given it another type than it asked for. */
    ARRAY_FOREACH(const NamedAmount, asked, missing) {
        Sentence resource = sentence_format("%.*s", (int)strcspn(asked->name, ":"), asked->name);
        resource_list_add(&got, asked->name,
                          move_matching(held, resource.text, asked->amount, &got));
    }
    resource_list_free(&missing);
    return got;
}

/* This frees `held`. */
static BillingRate weigh_held(const Billable *run, ResourceSet held)
{
    const Weights *weights = &run->partition->spec.weights;
    int64_t node_count = held.size.of[RESOURCE_NODES];
    bool is_whole = run->exclusive && node_count > 0;
    Resources size = run->size;
    if (is_whole) {
        resources_raise_to(&size, &held.size);
    }
    size.of[RESOURCE_NODES] = node_count > 0 ? node_count : size.of[RESOURCE_NODES];
    ResourceList got = {0};
    if (!is_whole && weights->named.count > 0) {
        got = types_got(run, &held.named);
    }
    BillingRate rate = billing_weigh(weights, &size, is_whole ? &held.named : &got);
    resource_list_free(&got);
    resource_list_free(&held.named);
    return rate;
}

/* A run whose nodes are not known */

/* What the run asks of the resources that the partition's nodes have. */
static ResourceList asked_of_nodes(const Billable *run)
{
    const Partition *partition = run->partition;
    ResourceList local = {0};
    ARRAY_FOREACH(const NamedAmount, asked, *run->resources) {
        bool is_there = false;
        for (size_t i = 0; !is_there && i < partition->kinds.count; i++) {
            const ResourceList *named = &partition->kinds.items[i]->spec.capacity.named;
            is_there = resource_list_total(named, asked->name) > 0;
        }
        resource_list_add(&local, asked->name, is_there ? asked->amount : 0);
    }
    return local;
}

/* The commonest kind that has enough nodes for the units; or else the first that holds any; or
 * NULL. The first in the order of placement is often a rare kind with few GPUs, and the dearest. */
static const NodeKind *commonest_kind(const Partition *partition, const JobUnits *units)
{
    const NodeKind *commonest = NULL;
    const NodeKind *first = NULL;
    for (size_t i = 0; i < partition->kinds.count; i++) {
        const NodeKind *kind = partition->kinds.items[i];
        if (commonest != NULL && kind->node_count <= commonest->node_count) {
            continue;
        }
        int64_t room =
            job_units_match_kind(units, kind) ? job_units_room_when_idle(units, kind) : 0;
        commonest = room * kind->node_count >= units->count ? kind : commonest;
        first = first == NULL && room > 0 ? kind : first;
    }
    return commonest != NULL ? commonest : first;
}

/* Fills idle nodes of the kind with the units. Adds what they take to `held`, and returns their
 * part of those nodes. */
static BillingRate fill_kind(const NodeKind *kind, const JobUnits *units, ResourceSet *held)
{
    NodeFree idle;
    node_free_init(&idle, kind);
    int64_t room = job_units_room(units, kind, &idle);
    const struct {
        int64_t units;
        int64_t nodes;
    } groups[] = {{room, units->count / room}, {units->count % room, 1}};
    BillingRate parts = {0, 1};
    for (size_t i = 0; i < COUNT_OF(groups) && groups[i].units > 0; i++) {
        int64_t nodes = amount_min(groups[i].nodes, NODES_MAX);
        ResourceSet taken = job_units_take(units, groups[i].units, kind, &idle);
        parts = add_parts(parts, node_part_rate(kind, &taken.size), nodes);
        resources_add(&held->size, &taken.size, nodes);
        resource_list_add_all(&held->named, &taken.named, nodes);
        resource_list_free(&taken.named);
    }
    return parts;
}

static BillingRate rate_on_commonest_kind(const Billable *run)
{
    ResourceList local = asked_of_nodes(run);
    JobUnits units = job_units_of_job(&run->size, &local, run->exclusive);
    const NodeKind *kind = commonest_kind(run->partition, &units);
    ResourceSet held = {.named = resource_list_copy(run->resources)};
    resource_list_add_all(&held.named, &local, -1);
    BillingRate parts = {(Wide)run->size.of[RESOURCE_CORES], 1};
    if (kind != NULL) {
        /* GPUs of a type that no node has would be counted twice. */
        ResourceList unknown_gpus = {0};
        move_matching(&held.named, GPU_NAME, INT64_MAX, &unknown_gpus);
        resource_list_free(&unknown_gpus);
        parts = fill_kind(kind, &units, &held);
    }
    resource_list_free(&local);
    if (billing_has_weights(&run->partition->spec.weights)) {
        return weigh_held(run, held);
    }
    resource_list_free(&held.named);
    return parts;
}

BillingRate billable_rate(const Billable *run)
{
    const Placement *placement = run->placement != NULL ? run->placement : &(Placement){0};
    const Weights *weights = &run->partition->spec.weights;
    if (placement->nodes.count == 0 && partition_has_nodes(run->partition)) {
        return rate_on_commonest_kind(run);
    }
    if (weights->named.count > 0) {
        return weigh_held(run, placement_total(placement));
    }
    if (billing_has_weights(weights)) {
        return weigh_held(run, (ResourceSet){.size = placement_size(placement)});
    }
    return placement->nodes.count > 0 ? parts_of_placement(placement)
                                      : (BillingRate){(Wide)run->size.of[RESOURCE_CORES], 1};
}

Width billable_width(const Billable *run, OptionalAmount stated_rate, Fraction factor)
{
    const Weights *weights = &run->partition->spec.weights;
    if (stated_rate.given && !billing_has_weights(weights)) {
        return billing_width(weights, stated_rate, factor, &run->size);
    }
    return billing_rate_width(billable_rate(run), factor);
}

/* Domains */

/* In millionths. */
static Wide capacity_width(const Partition *partition, const Resources *size,
                           const ResourceList *named)
{
    const Weights *weights = &partition->spec.weights;
    if (!billing_has_weights(weights)) {
        return width_of_whole(size->of[RESOURCE_CORES]).millionths;
    }
    return billing_rate_width(billing_weigh(weights, size, named), FRACTION_ONE).millionths;
}

static Wide kind_width(const NodeKind *kind, const Domain *domain)
{
    ResourceSet all = {0};
    resources_add(&all.size, &kind->spec.capacity.size, kind->node_count);
    resource_list_add_all(&all.named, &kind->spec.capacity.named, kind->node_count);
    Wide most = 0;
    for (size_t i = 0; kind->node_count > 0 && i < kind->spec.partitions.count; i++) {
        const Partition *partition = kind->spec.partitions.items[i];
        Wide width =
            partition->domain == domain ? capacity_width(partition, &all.size, &all.named) : 0;
        most = width > most ? width : most;
    }
    resource_list_free(&all.named);
    return most;
}

Fraction domain_width(const Site *site, const Domain *domain)
{
    Wide millionths = 0;
    REGISTRY_FOREACH(const Partition, at, &site->partitions) {
        if (at->domain == domain && !partition_has_nodes(at)) {
            millionths += capacity_width(at, &at->spec.capacity, pooled_capacity(&at->pooled));
        }
    }
    for (size_t i = 0; i < site->node_kinds.all.count; i++) {
        millionths += kind_width(site->node_kinds.all.items[i], domain);
    }
    return fraction_make(millionths, MILLIONTHS);
}
