#include "lib/engine/model/billing_bound.h"

#include "lib/engine/model/node_billing.h"

/* Parts of nodes are rounded up to this fraction of a core, which is far below a millionth. */
#define PART_SCALE ((Wide)MILLIONTHS * MILLIONTHS)
#define WIDE_MOST (~(Wide)0 / 4)

enum {
    /* The search for the dearest way to spread a job takes at most this many steps. A larger job
     * counts as if each unit were rounded up by itself. */
    SPREAD_STEPS_MAX = 1 << 14
};

/* The eligible nodes of one kind. */
typedef struct {
    const NodeKind *kind;
    int64_t count;
    int64_t room; /* of each, when it is idle */
    Wide price;   /* of one unit, or for an exclusive job of one node */
} Offer;

typedef ARRAY(Offer) Offers;

static Wide wide_min(Wide a, Wide b)
{
    return a < b ? a : b;
}

static Wide wide_max(Wide a, Wide b)
{
    return a > b ? a : b;
}

/* Saturates low enough that a few results can be added. */
static Wide wide_times(Wide a, int64_t b)
{
    Wide product = 0;
    return __builtin_mul_overflow(a, (Wide)b, &product) ? WIDE_MOST : wide_min(product, WIDE_MOST);
}

static void count_nodes(const Offers *offers, const NodeList *nodes, int64_t change)
{
    size_t at = 0;
    for (size_t i = 0; i < nodes->count && offers->count > 0; i++) {
        while (offers->items[at].kind != nodes->items[i]->kind) {
            at = (at + 1) % offers->count;
        }
        offers->items[at].count += change;
    }
}

/* Those that hold at least one unit. */
static Offers list_offers(const ResourceRequest *request)
{
    const Eligibility *eligibility = request->eligibility;
    Offers offers = {0};
    for (size_t i = 0; i < eligibility->kinds.count; i++) {
        const NodeKind *kind = eligibility->kinds.items[i];
        ARRAY_PUSH(offers, ((Offer){kind, eligibility->has_node_list ? 0 : kind->node_count,
                                    .room = job_units_room_when_idle(&request->units, kind)}));
    }
    count_nodes(&offers, &eligibility->nodes, 1);
    count_nodes(&offers, &eligibility->excluded_nodes, -1);
    size_t kept = 0;
    for (size_t i = 0; i < offers.count; i++) {
        if (offers.items[i].count > 0 && offers.items[i].room > 0) {
            offers.items[kept++] = offers.items[i];
        }
    }
    offers.count = kept;
    return offers;
}

/* The most nodes that a job can touch. */
static int64_t most_nodes(const Offers *offers, const JobUnits *units)
{
    int64_t count = 0;
    ARRAY_FOREACH(const Offer, offer, *offers) {
        count += offer->count;
    }
    return amount_min(count, units->count);
}

static Resources size_of_units(const JobUnits *units, int64_t count)
{
    Resources size = {0};
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        size.of[i] = amount_divide_up((Wide)units->total.of[i] * (Wide)count, (Wide)units->count);
    }
    return size;
}

/* Exclusive jobs */

/* A plan fills each node but the last to its room. So the job has at most so many nodes, and all
 * but the last hold fewer units than it has. Either gives a bound. */
static Wide most_for_whole_nodes(const Offers *offers, const JobUnits *units)
{
    int64_t least_room = INT64_MAX;
    Wide dearest_node = 0;
    Wide dearest_unit = 0;
    Wide all = 0;
    ARRAY_FOREACH(const Offer, offer, *offers) {
        Wide room = (Wide)offer->room;
        least_room = amount_min(least_room, offer->room);
        dearest_node = wide_max(dearest_node, offer->price);
        dearest_unit = wide_max(dearest_unit, (offer->price + room - 1) / room);
        all = wide_min(all + wide_times(offer->price, offer->count), WIDE_MOST);
    }
    int64_t nodes = amount_divide_up((Wide)units->count, (Wide)least_room);
    Wide by_units = wide_times(dearest_unit, units->count - 1) + dearest_node;
    return wide_min(all, wide_min(wide_times(dearest_node, nodes), by_units));
}

static BillingRate whole_nodes_by_cores(const Offers *offers, const JobUnits *units)
{
    ARRAY_FOREACH(Offer, offer, *offers) {
        offer->price = (Wide)offer->kind->spec.capacity.size.of[RESOURCE_CORES] * PART_SCALE;
    }
    return (BillingRate){most_for_whole_nodes(offers, units), PART_SCALE};
}

static BillingRate whole_nodes_by_weights(const Offers *offers, const JobUnits *units,
                                          const Weights *weights)
{
    BillingRate rate = {0, 1};
    ARRAY_FOREACH(Offer, offer, *offers) {
        const ResourceSet *capacity = &offer->kind->spec.capacity;
        Resources size = size_of_units(units, offer->room); /* for memory that is not counted */
        resources_raise_to(&size, &capacity->size);
        rate = billing_weigh(weights, &size, &capacity->named);
        offer->price = rate.dividend;
    }
    return (BillingRate){most_for_whole_nodes(offers, units), rate.divisor};
}

/* Parts of nodes */

static Wide price_of_units(const NodeKind *kind, const JobUnits *units, int64_t count)
{
    Resources taken = size_of_units(units, count);
    BillingRate part = node_part_rate(kind, &taken);
    return (part.dividend * PART_SCALE + part.divisor - 1) / part.divisor;
}

static int compare_dearest_first(const void *left, const void *right)
{
    Wide a = ((const Offer *)left)->price;
    Wide b = ((const Offer *)right)->price;
    return (a < b) - (a > b);
}

static bool are_alike(const Offers *offers)
{
    const Offer *first = offers->items;
    bool alike = true;
    ARRAY_FOREACH(const Offer, offer, *offers) {
        alike = alike && offer->room == first->room &&
                memcmp(&offer->kind->idle, &first->kind->idle, sizeof(Resources)) == 0;
    }
    return alike;
}

/* The dearest way to put the units on so many nodes like the offer's. */
static Wide dearest_spread(const Offer *offer, const JobUnits *units, int64_t node_count)
{
    Wide *prices = memory_new((size_t)offer->room + 1, sizeof(*prices));
    for (int64_t count = 1; count <= offer->room; count++) {
        prices[count] = price_of_units(offer->kind, units, count);
    }
    /* best[n] is the most that n units cost on the nodes so far, which hold `held` at most. */
    Wide *best = memory_new((size_t)units->count + 1, sizeof(*best));
    for (int64_t held = 0; held < node_count * offer->room; held += offer->room) {
        for (int64_t total = amount_min(held + offer->room, units->count); total > 0; total--) {
            int64_t most = amount_min(offer->room, total);
            for (int64_t here = amount_max(total - held, 1); here <= most; here++) {
                best[total] = wide_max(best[total], best[total - here] + prices[here]);
            }
        }
    }
    Wide result = best[units->count];
    free(best);
    free(prices);
    return result;
}

/* Each node's part is rounded up, so units cost most when each is alone on a node. */
static BillingRate parts_of_nodes(Offers *offers, const JobUnits *units)
{
    int64_t nodes = most_nodes(offers, units);
    if (nodes < units->count && offers->count > 0 && are_alike(offers)) {
        const Offer *offer = offers->items;
        if (nodes == 1) {
            return node_part_rate(offer->kind, &units->total);
        }
        if (amount_multiply(nodes * units->count, offer->room) <= SPREAD_STEPS_MAX) {
            return (BillingRate){dearest_spread(offer, units, nodes), PART_SCALE};
        }
    }
    ARRAY_FOREACH(Offer, offer, *offers) {
        offer->price = price_of_units(offer->kind, units, 1);
    }
    ARRAY_SORT(*offers, compare_dearest_first);
    Wide sum = 0;
    int64_t left = units->count;
    ARRAY_FOREACH(const Offer, offer, *offers) {
        int64_t count = amount_min(left, offer->room * offer->count);
        sum += offer->price * (uint64_t)count;
        left -= count;
    }
    return (BillingRate){sum, PART_SCALE};
}

/* Weights on types */

static BillingRate weigh_one(const Weights *weights, const char *name, int64_t amount)
{
    NamedAmount item = {(char *)name, amount};
    return billing_weigh(weights, &(Resources){0}, &(ResourceList){&item, 1, 1});
}

/* Takes `amount` of the types that match `wanted`, the dearest first. */
static BillingRate weigh_dearest(const Weights *weights, const ResourceList *offered,
                                 const char *wanted, int64_t amount)
{
    BillingRate rate = weigh_one(weights, wanted, 0);
    Offers types = {0};
    ARRAY_FOREACH(const NamedAmount, item, *offered) {
        if (resource_name_matches(wanted, item->name)) {
            Wide price = weigh_one(weights, item->name, 1).dividend;
            ARRAY_PUSH(types, ((Offer){.count = item->amount, .price = price}));
        }
    }
    ARRAY_SORT(types, compare_dearest_first);
    ARRAY_FOREACH(const Offer, type, types) {
        rate.dividend += type->price * (uint64_t)amount_min(amount, type->count);
        amount -= amount_min(amount, type->count);
    }
    ARRAY_FREE(types);
    return rate;
}

/* The most that the named weights give for `asked`, in which "gpu" is the GPUs without a type. */
static BillingRate weigh_types(const Weights *weights, const ResourceList *asked,
                               const ResourceList *offered)
{
    BillingRate rate = weigh_one(weights, GPU_NAME, 0);
    if (!weights->largest_counts) {
        ARRAY_FOREACH(const NamedAmount, item, *asked) {
            rate.dividend += weigh_dearest(weights, offered, item->name, item->amount).dividend;
        }
        return rate;
    }
    ARRAY_FOREACH(const NamedWeight, term, weights->named) {
        int64_t amount = 0;
        ARRAY_FOREACH(const NamedAmount, item, *asked) {
            amount += resource_names_overlap(item->name, term->name) ? item->amount : 0;
        }
        amount = amount_min(amount, resource_list_total(offered, term->name));
        rate = billing_combine(weights, rate, weigh_one(weights, term->name, amount));
    }
    return rate;
}

static BillingRate shared_nodes_by_weights(const Offers *offers, const ResourceRequest *request)
{
    const Partition *partition = request->partition;
    const Weights *weights = &partition->spec.weights;
    Resources size = request->key.size;
    if (partition_has_nodes(partition)) {
        size.of[RESOURCE_NODES] = most_nodes(offers, &request->units);
    }
    ResourceList offered = resource_list_copy(pooled_capacity(&partition->pooled));
    ARRAY_FOREACH(const Offer, offer, *offers) {
        resource_list_add_all(&offered, &offer->kind->spec.capacity.named,
                              amount_min(offer->count, request->units.count));
    }
    ResourceList asked = resource_list_copy(&request->eligibility->local);
    resource_list_add(&asked, GPU_NAME,
                      size.of[RESOURCE_GPUS] - resource_list_total(&asked, GPU_NAME));
    BillingRate rate = billing_combine(weights, billing_weigh(weights, &size, &(ResourceList){0}),
                                       weigh_types(weights, &asked, &offered));
    resource_list_free(&asked);
    resource_list_free(&offered);
    return rate;
}

/* The whole */

static BillingRate most_rate(const ResourceRequest *request)
{
    const Partition *partition = request->partition;
    const Weights *weights = &partition->spec.weights;
    const JobUnits *units = &request->units;
    bool has_weights = billing_has_weights(weights);
    if (request->fit == FITS_NEVER || (!has_weights && !partition_has_nodes(partition))) {
        const Requirements *wanted = requirements_or_none(request->key.requirements);
        return billable_rate(
            &(Billable){partition, request->key.size, &wanted->resources, wanted->exclusive, NULL});
    }
    Offers offers = list_offers(request);
    bool is_whole = job_units_are_exclusive(units);
    BillingRate rate;
    if (has_weights) {
        rate = is_whole ? whole_nodes_by_weights(&offers, units, weights)
                        : shared_nodes_by_weights(&offers, request);
        rate = billing_combine(weights, rate,
                               weigh_types(weights, &request->eligibility->of_cluster,
                                           pooled_capacity(&partition->cluster->pooled)));
    } else {
        rate = is_whole ? whole_nodes_by_cores(&offers, units) : parts_of_nodes(&offers, units);
    }
    ARRAY_FREE(offers);
    /* Most rates are whole, and those are multiplied without a division. */
    return rate.dividend % rate.divisor == 0 ? (BillingRate){rate.dividend / rate.divisor, 1}
                                             : rate;
}

BillingRate resource_request_most_rate(const ResourceRequest *request)
{
    if (request->most_rate.divisor == 0) {
        ((ResourceRequest *)request)->most_rate = most_rate(request);
    }
    return request->most_rate;
}

void resource_requests_forget_rates(ResourceRequests *requests)
{
    for (ResourceRequest *request = requests->by_key; request != NULL; request = request->hh.next) {
        request->most_rate = (BillingRate){0};
    }
}

bool resource_request_renew_rate(ResourceRequest *request)
{
    BillingRate old = request->most_rate;
    if (old.divisor == 0) {
        return false;
    }
    request->most_rate = most_rate(request);
    return old.dividend != request->most_rate.dividend || old.divisor != request->most_rate.divisor;
}
