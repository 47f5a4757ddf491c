#include "client/replay/recorded_site.h"

#include "lib/engine.h"
#include "lib/tree/tree.h"

Resources recorded_resources(const Fairshare__V1__Resources *message)
{
    return (Resources){{message->cores, message->gpus, message->memory_mib, message->nodes}};
}

static bool add_partition(Engine *engine, const Fairshare__V1__Partition *partition, Error *error)
{
    const Fairshare__V1__Weights *weights = partition->weights;
    PartitionEdit edit = {
        .weights = {weights->core, weights->gpu, weights->memory_gib, weights->node}};
    Resources capacity = recorded_resources(partition->capacity);
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        edit.capacity[i] = amount_given(capacity.of[i]);
    }
    return partition_add(engine, partition->name, (PartitionPlace){0}, &edit, error) != NULL;
}

static bool add_class(Engine *engine, const Fairshare__V1__JobClass *described, Error *error)
{
    JobClassEdit edit = {
        .tier = amount_given(described->tier),
        .charge_factor = described->charge_factor,
        .max_value = amount_given(described->max_value),
    };
    JobClass *job_class = name_find(&engine->classes.names, described->name);
    return job_class != NULL ? job_class_change(engine, job_class, &edit, error)
                             : job_class_add(engine, described->name, &edit, error) != NULL;
}

static bool add_classes(Engine *engine, const RecordedSite *site, Error *error)
{
    for (size_t i = 0; i < site->classes->n_classes; i++) {
        if (!add_class(engine, site->classes->classes[i], error)) {
            return false;
        }
    }
    for (size_t i = 0; i < site->removed_classes.count; i++) {
        if (!job_class_add(engine, site->removed_classes.items[i], &(JobClassEdit){0}, error)) {
            return false;
        }
    }
    return true;
}

static bool add_node(Engine *engine, const Fairshare__V1__ShareNode *node, Error *error)
{
    AccountEdit edit = {0};
    if (node->optional_shares_case == FAIRSHARE__V1__SHARE_NODE__OPTIONAL_SHARES_SHARES) {
        edit.shares = amount_given(node->shares);
    }
    Node *parent = name_find(&engine->nodes.names, node->parent);
    if (text_is_given(node->user)) {
        return tree_add(engine, ENTITY_MEMBERSHIP, node->user, parent, &edit, error) != NULL;
    }
    edit.rate = node->recovery_rate;
    return tree_add(engine, ENTITY_PROJECT, node->project, parent, &edit, error) != NULL;
}

/* The allocations on or beneath each node, by its id. The caller frees the result. */
static OptionalAmount *sum_allocations(const Engine *engine, const RecordedSite *site)
{
    OptionalAmount *sums = memory_new(engine->nodes.all.count + 1, sizeof(*sums));
    for (size_t i = 0; i < site->balances->n_balances; i++) {
        const Fairshare__V1__Balance *balance = site->balances->balances[i];
        const Node *node = name_find(&engine->nodes.names, balance->project);
        for (; node != NULL && !balance->expired; node = node->parent) {
            OptionalAmount *sum = &sums[node->entity.id];
            *sum = amount_given(amount_add(sum->value, amount_max(balance->allocation, 0)));
        }
    }
    return sums;
}

static bool turn_awards_into_shares(Engine *engine, const RecordedSite *site, Error *error)
{
    const Domain *domain = name_find(&engine->domains.names, DEFAULT_NAME);
    OptionalAmount *allocations = sum_allocations(engine, site);
    bool is_done = true;
    for (size_t i = 0; is_done && i < engine->nodes.all.count; i++) {
        Node *node = (Node *)engine->nodes.all.items[i];
        OptionalAmount allocation = allocations[node->entity.id];
        if (allocation.given && !node_account(node, domain)->spec.shares.given) {
            int64_t hours = amount_divide_up((Wide)allocation.value, SECONDS_PER_HOUR);
            AccountEdit edit = {.shares = amount_given(amount_min(hours, SHARES_MAX))};
            is_done = tree_change(engine, node, &edit, error);
        }
    }
    free(allocations);
    return is_done;
}

bool recorded_site_fill(const RecordedSite *site, Engine *engine, Error *error)
{
    if (!add_partition(engine, site->partition, error) || !add_classes(engine, site, error)) {
        return false;
    }
    for (size_t i = 0; i < site->shares->n_nodes; i++) {
        if (!add_node(engine, site->shares->nodes[i], error)) {
            return false;
        }
    }
    return turn_awards_into_shares(engine, site, error);
}
