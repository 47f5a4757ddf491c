#include "lib/engine/commands/partitions.h"

#include <inttypes.h>

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/settings.h"
#include "lib/engine/ledger/ledger_private.h"
#include "lib/engine/queue/live_jobs.h"

/* Finds the cluster, and brings it back or creates it if need be. The name must be valid. */
static Cluster *cluster_ensure(Site *site, const char *name)
{
    Registry *clusters = &site->clusters;
    Cluster *cluster =
        registry_ensure(clusters, &clusters->names, ENTITY_CLUSTER, name, sizeof(*cluster));
    cluster->entity.removed = false;
    cluster->requirements = site->requirements;
    changes_note_entity(&site->changes, &cluster->entity);
    return cluster;
}

static void cluster_remove_if_unused(Site *site, Cluster *cluster)
{
    REGISTRY_FOREACH(const Partition, at, &site->partitions) {
        if (at->cluster == cluster) {
            return;
        }
    }
    cluster->entity.removed = true;
    pooled_set_capacity(&cluster->pooled, &(ResourceList){0}, 0);
    changes_note_entity(&site->changes, &cluster->entity);
}

/* Domains */

/* Edits `overrides`, and clears them on failure. `domain` is NULL if it is yet to be created. */
static bool check_domain_edit(const Site *site, const Domain *domain, Overrides *overrides,
                              const SettingEdit *edits, size_t count, Error *error)
{
    bool is_valid = overrides_edit(overrides, SCOPE_DOMAIN, edits, count, error);
    if (is_valid) {
        Settings settings = settings_resolve(&site->overrides, overrides);
        is_valid = (domain == NULL || ledger_check_settings(domain, &settings, error)) &&
                   zones_check_known(&site->zones, settings.time_zone, error);
    }
    if (!is_valid) {
        overrides_clear(overrides);
    }
    return is_valid;
}

/* Takes over `overrides`. */
static void replace_overrides(Engine *engine, Domain *domain, Overrides overrides)
{
    overrides_clear(&domain->overrides);
    domain->overrides = overrides;
    domain_resolve_settings(engine, domain);
    rates_invalidate(&engine->site);
    changes_note_entity(&engine->site.changes, &domain->entity);
}

Domain *domain_add(Engine *engine, const char *name, const SettingEdit *settings,
                   size_t setting_count, Error *error)
{
    Domain *domain = name_find(&engine->site.domains.names, name);
    Overrides overrides = {0};
    if (!name_check_unused(&engine->site.domains.names, ENTITY_DOMAIN, name, error) ||
        !check_domain_edit(&engine->site, domain, &overrides, settings, setting_count, error)) {
        return NULL;
    }
    if (domain == NULL) {
        domain = domain_create(engine, name);
    }
    domain->entity.removed = false;
    replace_overrides(engine, domain, overrides);
    return domain;
}

bool domain_change(Engine *engine, Domain *domain, const SettingEdit *settings,
                   size_t setting_count, Error *error)
{
    Overrides overrides = overrides_copy(&domain->overrides);
    if (!check_domain_edit(&engine->site, domain, &overrides, settings, setting_count, error)) {
        return false;
    }
    replace_overrides(engine, domain, overrides);
    live_jobs_refresh_all(&engine->site);
    return true;
}

bool domain_remove(Engine *engine, Domain *domain, Error *error)
{
    REGISTRY_FOREACH(const Partition, at, &engine->site.partitions) {
        if (at->domain == domain) {
            return FAIL(error, ERROR_FAILED_PRECONDITION,
                        "cannot remove domain '%s': partition '%s' is in it; move or remove that "
                        "first",
                        domain->entity.name, at->entity.name);
        }
    }
    if (!registry_check_not_last(&engine->site.domains, &domain->entity, error)) {
        return false;
    }
    domain->entity.removed = true;
    rates_invalidate(&engine->site);
    changes_note_entity(&engine->site.changes, &domain->entity);
    return true;
}

/* Partitions */

static bool edit_availability(PartitionSpec *spec, const PartitionEdit *edit, Error *error)
{
    for (Resource i = RESOURCE_CORES; i < RESOURCE_COUNT; i++) {
        int64_t capacity = spec->capacity.of[i];
        int64_t available =
            amount_or(edit->available[i], amount_max(capacity - spec->unavailable.of[i], 0));
        if (available < 0 || available > capacity) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "%s cannot be available: the capacity is %s; raise that first",
                        resource_describe(i, available).text, resource_describe(i, capacity).text);
        }
        spec->unavailable.of[i] = capacity - available;
    }
    return true;
}

static bool edits_pool(const PartitionEdit *edit)
{
    bool edits = edit->resources.count > 0;
    for (Resource i = RESOURCE_CORES; i < RESOURCE_COUNT; i++) {
        edits = edits || amount_or(edit->capacity[i], 0) != 0 || edit->available[i].given;
    }
    return edits;
}

/* `pooled` is a pool's named resources, which the caller frees even on failure. */
static bool edit_capacity(PartitionSpec *spec, ResourceList *pooled, const PartitionEdit *edit,
                          Error *error)
{
    if (spec->has_nodes) {
        resource_list_free(pooled);
        return !edits_pool(edit) ||
               FAIL(error, ERROR_INVALID_ARGUMENT,
                    "a partition without cores of its own is a set of nodes, and has their "
                    "capacity; add or change the nodes, or give cores for a pool");
    }
    ResourceSet capacity = {spec->capacity, *pooled};
    bool is_valid = resources_edit(&capacity.size, edit->capacity, error) &&
                    capacity_edit_named(&capacity, edit->capacity, &edit->resources,
                                        &edit->dropped_resources, error);
    spec->capacity = capacity.size;
    *pooled = capacity.named;
    return is_valid && edit_availability(spec, edit, error);
}

static bool edit_tier(PartitionSpec *spec, OptionalAmount tier, Error *error)
{
    int64_t value = amount_or(tier, spec->tier);
    spec->tier = (int32_t)value;
    return spec->tier == value ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "the tier is out of range; give one of 32 bits");
}

static bool edit_weights(Weights *weights, const PartitionEdit *edit, Error *error)
{
    bool is_valid = billing_edit_weights(weights, edit->weights, error) &&
                    billing_edit_combine(weights, edit->combine_weights, error);
    for (size_t i = 0; is_valid && i < edit->named_weight_count; i++) {
        const SettingEdit *named = &edit->named_weights[i];
        is_valid = billing_edit_named_weight(weights, named->key, named->value, error);
    }
    return is_valid;
}

/* Changes `overrides` only on success. */
static bool edit_terms(PartitionSpec *spec, Overrides *overrides, const PartitionEdit *edit,
                       Error *error)
{
    spec->max_time = amount_or(edit->max_time, spec->max_time);
    return edit_tier(spec, edit->tier, error) && edit_weights(&spec->weights, edit, error) &&
           time_limit_check(spec->max_time, error) &&
           overrides_edit(overrides, SCOPE_PARTITION, edit->settings, edit->setting_count, error);
}

/* Takes over `pooled`, and returns whether Partition.pooled has changed. */
static bool replace_pooled(Partition *partition, ResourceList pooled)
{
    const NodeKind *kind = partition->pooled.kind;
    int64_t gpus = partition->spec.capacity.of[RESOURCE_GPUS];
    bool changes = !resource_list_equal(&pooled, pooled_capacity(&partition->pooled)) ||
                   (kind != NULL && kind->idle.of[RESOURCE_GPUS] != gpus);
    if (changes) {
        pooled_set_capacity(&partition->pooled, &pooled, gpus);
    }
    resource_list_free(&pooled);
    return changes;
}

/* Refuses to `verb` a partition while a booking to come depends on its cluster's nodes or
 * resources; or, with `for_amounts`, on its being a pool. */
static bool check_no_bookings(const Site *site, const Partition *partition, bool for_amounts,
                              const char *verb, Error *error)
{
    ARRAY_FOREACH(const Booking, booking, partition->bookings) {
        if (booking->span.until > site->now &&
            (for_amounts ? !booking->is_whole : booking->placement != NULL)) {
            return FAIL(error, ERROR_FAILED_PRECONDITION,
                        "cannot %s partition '%s': it has booking %" PRId64 "; remove that first",
                        verb, partition->entity.name, booking->id);
        }
    }
    return true;
}

/* A removed partition keeps its bookings, but for those that would not suit it as a partition of
 * another sort, or of another cluster. */
static void drop_bookings(Site *site, Partition *partition, bool for_amounts)
{
    for (size_t i = partition->bookings.count; i > 0; i--) {
        const Booking *booking = &partition->bookings.items[i - 1];
        if (booking->span.until > site->now &&
            (for_amounts ? !booking->is_whole : booking->placement != NULL)) {
            ARRAY_PUSH(site->changes.removed_bookings, booking->id);
            bookings_remove(&partition->bookings, i - 1);
        }
    }
}

static void note_partition_change(Site *site, Partition *partition)
{
    partition->settings = settings_resolve(&site->overrides, &partition->overrides);
    rates_invalidate(site);
    changes_note_entity(&site->changes, &partition->entity);
}

/* Without a name, a new partition joins the only cluster or the default one. */
static const char *cluster_name_for_new(const Site *site, const char *name, Error *error)
{
    if (text_is_given(name)) {
        return name_check("cluster", name, error) ? name : NULL;
    }
    if (partition_next(site, NULL) == NULL) {
        return DEFAULT_NAME;
    }
    const Cluster *cluster = name_resolve(&site->clusters.names, ENTITY_CLUSTER, NULL, error);
    return cluster != NULL ? cluster->entity.name : NULL;
}

Partition *partition_add(Engine *engine, const char *name, PartitionLocation location,
                         const PartitionEdit *edit, Error *error)
{
    Registry *partitions = &engine->site.partitions;
    if (!name_check_unused(&partitions->names, ENTITY_PARTITION, name, error)) {
        return NULL;
    }
    const char *cluster_name = cluster_name_for_new(&engine->site, location.cluster, error);
    if (cluster_name == NULL) {
        return NULL;
    }
    if (amount_or(edit->capacity[RESOURCE_CORES], 1) == 0) {
        error_set(error, ERROR_INVALID_ARGUMENT,
                  "a pool needs at least 1 core; for a set of nodes, leave the cores out");
        return NULL;
    }
    Domain *domain =
        name_resolve(&engine->site.domains.names, ENTITY_DOMAIN, location.domain, error);
    PartitionSpec spec = {.has_nodes = !edit->capacity[RESOURCE_CORES].given,
                          .weights = WEIGHTS_NONE};
    Overrides overrides = {0};
    ResourceList pooled = {0};
    if (domain == NULL || !edit_capacity(&spec, &pooled, edit, error) ||
        !cluster_check_local(name_find(&engine->site.clusters.names, cluster_name), &pooled,
                             error) ||
        !edit_terms(&spec, &overrides, edit, error)) {
        resource_list_free(&pooled);
        billing_free_weights(&spec.weights);
        return NULL;
    }

    Partition *partition = name_find(&partitions->names, name);
    if (partition == NULL) {
        partition = partition_create(engine, name);
    }
    overrides_clear(&partition->overrides);
    billing_free_weights(&partition->spec.weights);
    partition->entity.removed = false;
    partition->cluster = cluster_ensure(&engine->site, cluster_name);
    partition->domain = domain;
    partition->spec = spec;
    partition->overrides = overrides;
    replace_pooled(partition, pooled);
    drop_bookings(&engine->site, partition, spec.has_nodes);
    note_partition_change(&engine->site, partition);
    live_jobs_follow_nodes(&engine->site, partition->cluster, true);
    return partition;
}

/* Such an edit comes whenever a node is drained or comes back, so it must not walk the whole
 * queue. */
static bool changes_only_capacity(const PartitionEdit *edit)
{
    bool changes_weights = text_is_given(edit->combine_weights) || edit->named_weight_count > 0;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        changes_weights = changes_weights || text_is_given(edit->weights[i]);
    }
    return !changes_weights && !edit->max_time.given && edit->setting_count == 0;
}

/* Makes a pool a set of nodes, or the reverse, if the edit's cores say so. */
static bool edit_sort(const Site *site, const Partition *partition, PartitionSpec *spec,
                      OptionalAmount cores, Error *error)
{
    if (!cores.given || (cores.value == 0) == spec->has_nodes) {
        return true;
    }
    if (partition->kinds.count > 0) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "partition '%s' is a set of nodes, and has their cores; change the nodes, or "
                    "remove them to make it a pool",
                    partition->entity.name);
    }
    spec->has_nodes = cores.value == 0;
    spec->capacity = (Resources){0};
    spec->unavailable = (Resources){0};
    JobCounts running = {.running = partition->jobs.running};
    return entity_check_no_jobs(&partition->entity, running, "convert", error) &&
           check_no_bookings(site, partition, true, "convert", error);
}

static bool has_gpu_types(const Partition *partition)
{
    return resource_list_has_related(pooled_capacity(&partition->pooled), GPU_NAME);
}

bool partition_change(Engine *engine, Partition *partition, const PartitionEdit *edit, Error *error)
{
    PartitionSpec spec = partition->spec;
    spec.weights = billing_copy_weights(&spec.weights);
    ResourceList pooled = resource_list_copy(pooled_capacity(&partition->pooled));
    if (!edit_sort(&engine->site, partition, &spec, edit->capacity[RESOURCE_CORES], error) ||
        !edit_capacity(&spec, &pooled, edit, error) ||
        !cluster_check_local(partition->cluster, &pooled, error) ||
        !edit_terms(&spec, &partition->overrides, edit, error)) {
        resource_list_free(&pooled);
        billing_free_weights(&spec.weights);
        return false;
    }
    Resources before = partition_available(partition);
    bool had_gpu_types = has_gpu_types(partition);
    bool is_converted = spec.has_nodes != partition_has_nodes(partition);
    billing_free_weights(&partition->spec.weights);
    partition->spec = spec;
    note_partition_change(&engine->site, partition);
    if (replace_pooled(partition, pooled) || is_converted) {
        live_jobs_follow_nodes(&engine->site, partition->cluster, true);
    }
    if (changes_only_capacity(edit) && !is_converted && had_gpu_types == has_gpu_types(partition)) {
        Resources bound = partition_available(partition);
        resources_lower_to(&bound, &before);
        live_jobs_refresh_larger(&engine->site, partition, &bound);
    } else {
        live_jobs_refresh_partition(&engine->site, partition);
    }
    return true;
}

static bool check_can_join(const Site *site, const Partition *partition, const char *cluster_name,
                           Error *error)
{
    if (partition->kinds.count > 0) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "cannot move partition '%s': its nodes belong to cluster '%s'; remove them "
                    "first, and add them again afterwards",
                    partition->entity.name, partition->cluster->entity.name);
    }
    return name_check("cluster", cluster_name, error) &&
           check_no_bookings(site, partition, false, "move", error) &&
           cluster_check_local(name_find(&site->clusters.names, cluster_name),
                               pooled_capacity(&partition->pooled), error);
}

bool partition_move(Engine *engine, Partition *partition, PartitionLocation location, Error *error)
{
    Cluster *old_cluster = partition->cluster;
    const char *cluster_name =
        text_is_given(location.cluster) ? location.cluster : old_cluster->entity.name;
    const char *domain_name =
        text_is_given(location.domain) ? location.domain : partition->domain->entity.name;

    /* Pending jobs can move to another domain, but not to another cluster, since their ids belong
     * to it. */
    JobCounts in_the_way = partition->jobs;
    bool keeps_cluster = strcmp(cluster_name, old_cluster->entity.name) == 0;
    if (keeps_cluster) {
        in_the_way.pending = 0;
    }
    Domain *domain = name_require(&engine->site.domains.names, ENTITY_DOMAIN, domain_name, error);
    if (domain == NULL ||
        !(keeps_cluster || check_can_join(&engine->site, partition, cluster_name, error)) ||
        !entity_check_no_jobs(&partition->entity, in_the_way, "move", error)) {
        return false;
    }
    partition->cluster = cluster_ensure(&engine->site, cluster_name);
    partition->domain = domain;
    note_partition_change(&engine->site, partition);
    live_jobs_follow_nodes(&engine->site, partition->cluster, true);
    live_jobs_refresh_partition(&engine->site, partition);
    cluster_remove_if_unused(&engine->site, old_cluster);
    return true;
}

bool partition_remove(Engine *engine, Partition *partition, Error *error)
{
    if (!entity_check_no_jobs(&partition->entity, partition->jobs, "remove", error) ||
        !nodes_leave_partition(&engine->site, partition, error)) {
        return false;
    }
    partition->entity.removed = true;
    drop_bookings(&engine->site, partition, false);
    note_partition_change(&engine->site, partition);
    live_jobs_follow_nodes(&engine->site, partition->cluster, true);
    cluster_remove_if_unused(&engine->site, partition->cluster);
    return true;
}
