#include "client/replay/recorded_site.h"

#include "lib/engine.h"
#include "lib/tree/tree.h"

/* What siblings' shares add up to. Of the numbers up to SHARES_MAX it has the most divisors, so
 * that the usual fractions stay exact. */
#define ALL_SHARES INT64_C(963761198400)

Resources recorded_resources(const Fairshare__V1__Resources *message)
{
    return (Resources){{message->cores, message->gpus, message->memory_mib, message->nodes}};
}

static bool add_partition(Engine *engine, const Fairshare__V1__Partition *partition, Error *error)
{
    const Fairshare__V1__Weights *weights = partition->weights;
    PartitionEdit edit = {
        .weights = {weights->core, weights->gpu, weights->memory_gib, weights->node},
        .combine_weights = weights->combine};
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

/* Projects whose names differ only in letter case are replayed as one. */
static bool add_node(Engine *engine, const Fairshare__V1__ShareNode *node, Error *error)
{
    Fraction share;
    if (!units_parse_fraction(node->share_fraction, &share, error)) {
        return false;
    }
    int64_t shares = amount_divide_up((Wide)share.numerator * ALL_SHARES, (Wide)share.denominator);
    AccountEdit edit = {.shares = amount_given(shares)};
    Node *parent = name_find(&engine->nodes.names, node->parent);
    if (text_is_given(node->user)) {
        return name_find(&parent->members, node->user) != NULL ||
               tree_add(engine, ENTITY_MEMBERSHIP, node->user, parent, &edit, error) != NULL;
    }
    /* A rate of its own would take it out of the last place. */
    edit.rate = node->goes_last ? NULL : node->recovery_rate;
    return project_find(engine, node->project) != NULL ||
           tree_add(engine, ENTITY_PROJECT, node->project, parent, &edit, error) != NULL;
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
    return true;
}
