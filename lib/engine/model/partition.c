#include "lib/engine/model/partition.h"

#include <inttypes.h>

#include "lib/engine/commands/engine.h"
#include "lib/engine/queue/live_jobs.h"

/* More than all running jobs can hold, with room to spare for sums. */
#define BOUNDLESS (INT64_MAX / 2)

bool time_limit_check(int64_t seconds, Error *error)
{
    if (seconds < 0 || seconds > DURATION_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "a time limit of %" PRId64 " s is out of range; give up to 100 years", seconds);
    }
    return true;
}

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

/* Changes `overrides` only on success. */
static bool apply_edit(PartitionSpec *spec, Overrides *overrides, const PartitionEdit *edit,
                       Error *error)
{
    spec->max_time = amount_or(edit->max_time, spec->max_time);
    return resources_edit(&spec->capacity, edit->capacity, error) &&
           edit_availability(spec, edit, error) &&
           billing_edit_weights(&spec->weights, edit->weights, error) &&
           billing_edit_combine(&spec->weights, edit->combine_weights, error) &&
           time_limit_check(spec->max_time, error) &&
           overrides_edit(overrides, SCOPE_PARTITION, edit->settings, edit->setting_count, error);
}

static void note_change(Engine *engine, Partition *partition)
{
    partition->settings = settings_resolve(&engine->overrides, &partition->overrides);
    rates_invalidate(engine);
    changes_note_entity(&engine->changes, &partition->entity);
}

/* Without a name, a new partition joins the only cluster or the default one. */
static const char *cluster_name_for_new(const Engine *engine, const char *name, Error *error)
{
    if (text_is_given(name)) {
        return name_check("cluster", name, error) ? name : NULL;
    }
    if (partition_next(engine, NULL) == NULL) {
        return DEFAULT_NAME;
    }
    const Cluster *cluster = name_resolve(&engine->clusters.names, ENTITY_CLUSTER, NULL, error);
    return cluster != NULL ? cluster->entity.name : NULL;
}

Partition *partition_add(Engine *engine, const char *name, PartitionLocation place,
                         const PartitionEdit *edit, Error *error)
{
    Registry *partitions = &engine->partitions;
    if (!name_check_unused(&partitions->names, ENTITY_PARTITION, name, error)) {
        return NULL;
    }
    const char *cluster_name = cluster_name_for_new(engine, place.cluster, error);
    if (cluster_name == NULL) {
        return NULL;
    }
    Domain *domain = name_resolve(&engine->domains.names, ENTITY_DOMAIN, place.domain, error);
    PartitionSpec spec = {.weights = WEIGHTS_NONE};
    Overrides overrides = {0};
    if (domain == NULL || !apply_edit(&spec, &overrides, edit, error)) {
        return NULL;
    }

    Partition *partition =
        registry_ensure(partitions, &partitions->names, ENTITY_PARTITION, name, sizeof(*partition));
    overrides_clear(&partition->overrides);
    partition->entity.removed = false;
    partition->cluster = cluster_ensure(engine, cluster_name);
    partition->domain = domain;
    partition->spec = spec;
    partition->overrides = overrides;
    note_change(engine, partition);
    return partition;
}

/* As whenever a node is drained or comes back, so that must not walk the whole queue. */
static bool changes_only_room(const PartitionEdit *edit)
{
    bool changes_weights = text_is_given(edit->combine_weights);
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        changes_weights = changes_weights || text_is_given(edit->weights[i]);
    }
    return !changes_weights && !edit->max_time.given && edit->setting_count == 0;
}

bool partition_change(Engine *engine, Partition *partition, const PartitionEdit *edit, Error *error)
{
    PartitionSpec spec = partition->spec;
    if (!apply_edit(&spec, &partition->overrides, edit, error)) {
        return false;
    }
    Resources room_before = partition_available(partition);
    partition->spec = spec;
    note_change(engine, partition);
    if (changes_only_room(edit)) {
        Resources room = partition_available(partition);
        resources_lower_to(&room, &room_before);
        live_jobs_refresh_larger(engine, partition, &room);
    } else {
        live_jobs_refresh_partition(engine, partition);
    }
    return true;
}

bool partition_move(Engine *engine, Partition *partition, PartitionLocation place, Error *error)
{
    Cluster *old_cluster = partition->cluster;
    const char *cluster_name =
        text_is_given(place.cluster) ? place.cluster : old_cluster->entity.name;
    const char *domain_name =
        text_is_given(place.domain) ? place.domain : partition->domain->entity.name;

    /* Pending jobs can follow to another domain, but their ids belong to their cluster. */
    JobCounts in_the_way = partition->jobs;
    if (strcmp(cluster_name, old_cluster->entity.name) == 0) {
        in_the_way.pending = 0;
    }
    Domain *domain = name_require(&engine->domains.names, ENTITY_DOMAIN, domain_name, error);
    if (domain == NULL || !name_check("cluster", cluster_name, error) ||
        !entity_check_no_jobs(&partition->entity, in_the_way, "move", error)) {
        return false;
    }
    partition->cluster = cluster_ensure(engine, cluster_name);
    partition->domain = domain;
    note_change(engine, partition);
    live_jobs_refresh_partition(engine, partition);
    cluster_remove_if_unused(engine, old_cluster);
    return true;
}

bool partition_remove(Engine *engine, Partition *partition, Error *error)
{
    if (!entity_check_no_jobs(&partition->entity, partition->jobs, "remove", error)) {
        return false;
    }
    partition->entity.removed = true;
    note_change(engine, partition);
    cluster_remove_if_unused(engine, partition->cluster);
    return true;
}

Partition *partition_next(const Engine *engine, const Partition *previous)
{
    int64_t id = previous != NULL ? previous->entity.id : 0;
    Partition *partition = NULL;
    do {
        partition = registry_get(&engine->partitions, ++id);
    } while (partition != NULL && partition->entity.removed);
    return partition;
}

Partition *partition_resolve_in(const Engine *engine, const Cluster *cluster, const char *name,
                                Error *error)
{
    Partition *found = NULL;
    size_t count = 0;
    for (Partition *at = partition_next(engine, NULL); at; at = partition_next(engine, at)) {
        if (at->cluster == cluster) {
            found = at;
            count++;
        }
    }
    if (text_is_given(name) || count != 1) {
        found = name_resolve(&engine->partitions.names, ENTITY_PARTITION, name, error);
    }
    if (found != NULL && found->cluster != cluster) {
        error_set(error, ERROR_INVALID_ARGUMENT,
                  "partition '%s' is of cluster '%s'; name one of cluster '%s'", found->entity.name,
                  found->cluster->entity.name, cluster->entity.name);
        return NULL;
    }
    return found;
}

Resources partition_configured(const Partition *partition)
{
    Resources room = partition->spec.capacity;
    if (room.of[RESOURCE_MEMORY] == 0) {
        room.of[RESOURCE_MEMORY] = BOUNDLESS;
    }
    if (room.of[RESOURCE_NODES] == 0) {
        room.of[RESOURCE_NODES] = BOUNDLESS;
    }
    return room;
}

Resources partition_available(const Partition *partition)
{
    Resources room = partition_configured(partition);
    resources_add(&room, &partition->spec.unavailable, -1);
    return room;
}

Resources partition_counted(const Partition *partition, Resources room)
{
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        room.of[i] = partition->spec.capacity.of[i] > 0 ? amount_max(room.of[i], 0) : 0;
    }
    return room;
}

bool partition_is_overfull(const Partition *partition, Error *warning)
{
    const Resources *in_use = &partition->releases.in_use;
    Resources room = partition_available(partition);
    Resource lacking = resources_lacking(in_use, &room);
    if (lacking == RESOURCE_COUNT) {
        return false;
    }
    error_set(warning, ERROR_NONE,
              "partition '%s' has %s in use but only %s available; nothing that needs more is "
              "offered until jobs end",
              partition->entity.name, resource_describe(lacking, in_use->of[lacking]).text,
              resource_describe(lacking, room.of[lacking]).text);
    return true;
}

void partition_release(void *entity)
{
    Partition *partition = entity;
    overrides_clear(&partition->overrides);
    bookings_free(&partition->bookings);
    queue_free(&partition->queue);
    releases_free(&partition->releases);
}

bool partition_has_part(const Partition *partition, const char *part)
{
    const char *whole = partition->entity.name;
    size_t length = strlen(part);
    for (const char *at = strstr(whole, part); at && length > 0; at = strstr(at + 1, part)) {
        if ((at == whole || at[-1] == '+') && (at[length] == '+' || at[length] == '\0')) {
            return true;
        }
    }
    return false;
}
