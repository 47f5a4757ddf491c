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

/* Changes `overrides` only on success. */
static bool apply_partition_edit(PartitionSpec *spec, Overrides *overrides,
                                 const PartitionEdit *edit, Error *error)
{
    spec->max_time = amount_or(edit->max_time, spec->max_time);
    return resources_edit(&spec->capacity, edit->capacity, error) &&
           edit_availability(spec, edit, error) &&
           billing_edit_weights(&spec->weights, edit->weights, error) &&
           billing_edit_combine(&spec->weights, edit->combine_weights, error) &&
           time_limit_check(spec->max_time, error) &&
           overrides_edit(overrides, SCOPE_PARTITION, edit->settings, edit->setting_count, error);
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
    Domain *domain =
        name_resolve(&engine->site.domains.names, ENTITY_DOMAIN, location.domain, error);
    PartitionSpec spec = {.weights = WEIGHTS_NONE};
    Overrides overrides = {0};
    if (domain == NULL || !apply_partition_edit(&spec, &overrides, edit, error)) {
        return NULL;
    }

    Partition *partition = name_find(&partitions->names, name);
    if (partition == NULL) {
        partition = partition_create(engine, name);
    }
    overrides_clear(&partition->overrides);
    partition->entity.removed = false;
    partition->cluster = cluster_ensure(&engine->site, cluster_name);
    partition->domain = domain;
    partition->spec = spec;
    partition->overrides = overrides;
    note_partition_change(&engine->site, partition);
    return partition;
}

/* Such an edit comes whenever a node is drained or comes back, so it must not walk the whole
 * queue. */
static bool changes_only_capacity(const PartitionEdit *edit)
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
    if (!apply_partition_edit(&spec, &partition->overrides, edit, error)) {
        return false;
    }
    Resources before = partition_available(partition);
    partition->spec = spec;
    note_partition_change(&engine->site, partition);
    if (changes_only_capacity(edit)) {
        Resources bound = partition_available(partition);
        resources_lower_to(&bound, &before);
        live_jobs_refresh_larger(&engine->site, partition, &bound);
    } else {
        live_jobs_refresh_partition(&engine->site, partition);
    }
    return true;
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
    if (strcmp(cluster_name, old_cluster->entity.name) == 0) {
        in_the_way.pending = 0;
    }
    Domain *domain = name_require(&engine->site.domains.names, ENTITY_DOMAIN, domain_name, error);
    if (domain == NULL || !name_check("cluster", cluster_name, error) ||
        !entity_check_no_jobs(&partition->entity, in_the_way, "move", error)) {
        return false;
    }
    partition->cluster = cluster_ensure(&engine->site, cluster_name);
    partition->domain = domain;
    note_partition_change(&engine->site, partition);
    live_jobs_refresh_partition(&engine->site, partition);
    cluster_remove_if_unused(&engine->site, old_cluster);
    return true;
}

bool partition_remove(Engine *engine, Partition *partition, Error *error)
{
    if (!entity_check_no_jobs(&partition->entity, partition->jobs, "remove", error)) {
        return false;
    }
    partition->entity.removed = true;
    note_partition_change(&engine->site, partition);
    cluster_remove_if_unused(&engine->site, partition->cluster);
    return true;
}

/* Bookings */

static bool check_span(Span span, int64_t now, Error *error)
{
    if (span.from < 0 || span.until > TIME_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "a time is out of range; give epoch seconds");
    }
    return span.until > amount_max(span.from, now) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "the booking must end after %s",
                units_format_time(amount_max(span.from, now)).text);
}

static bool check_size(const Booking *booking, Error *error)
{
    Resources size = booking_size(booking);
    const Resources *capacity = &booking->partition->spec.capacity;
    for (Resource i = RESOURCE_CORES; i < RESOURCE_COUNT; i++) {
        if (size.of[i] < 0 || size.of[i] > capacity->of[i]) {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "%s cannot be booked: the partition has %s",
                        resource_describe(i, size.of[i]).text,
                        resource_describe(i, capacity->of[i]).text);
        }
    }
    return memcmp(&size, &(Resources){0}, sizeof(size)) != 0 ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "the booking has no resources; give some, or none for the whole partition");
}

/* Checks that the bookings for projects, including this one, are within the capacity at `time`. */
static bool check_sum_at(const Booking *booking, int64_t time, Error *error)
{
    const Bookings *others = &booking->partition->bookings;
    Resources sum = booking_size(booking);
    ARRAY_FOREACH(const Booking, other, *others) {
        if (other->project == NULL || time < other->span.from || time >= other->span.until) {
            continue;
        }
        Resources size = booking_size(other);
        resources_add(&sum, &size, 1);
        Resource lacking = resources_lacking(&sum, &booking->partition->spec.capacity);
        if (lacking != RESOURCE_COUNT) {
            return FAIL(error, ERROR_FAILED_PRECONDITION,
                        "with booking %" PRId64 ", %s would be set aside at %s, which is more than "
                        "the partition has; book less, or at another time",
                        other->id, resource_describe(lacking, sum.of[lacking]).text,
                        units_format_time(time).text);
        }
    }
    return true;
}

/* Refuses a copy of a downtime. If the operator later removed one of the two, the other would
 * stay. */
static bool check_differs(const Booking *booking, const Booking *other, Error *error)
{
    bool is_same = booking->project == NULL && other->project == NULL && booking->is_whole &&
                   other->is_whole && booking->span.from == other->span.from &&
                   booking->span.until == other->span.until;
    return !is_same || FAIL(error, ERROR_ALREADY_EXISTS,
                            "that downtime is booked already, as booking %" PRId64, other->id);
}

/* Downtime may overlap anything. */
static bool check_others(const Booking *booking, int64_t now, Error *error)
{
    const Bookings *others = &booking->partition->bookings;
    int64_t first = amount_max(booking->span.from, now);
    size_t live_count = 0;
    for (size_t i = 0; i < others->count; i++) {
        if (!check_differs(booking, &others->items[i], error)) {
            return false;
        }
        int64_t time = amount_max(others->items[i].span.from, first);
        if (booking->project != NULL &&
            time < amount_min(booking->span.until, others->items[i].span.until) &&
            !check_sum_at(booking, time, error)) {
            return false;
        }
        live_count += others->items[i].span.until > now;
    }
    return live_count < BOOKINGS_MAX ||
           FAIL(error, ERROR_RESOURCE_EXHAUSTED,
                "a partition has at most %d bookings to come; remove some", BOOKINGS_MAX);
}

int64_t booking_add(Engine *engine, Booking booking, Error *error)
{
    if (!check_span(booking.span, engine->site.now, error) || !check_size(&booking, error) ||
        !check_others(&booking, engine->site.now, error)) {
        return 0;
    }
    Bookings *bookings = &booking.partition->bookings;
    for (size_t i = bookings->count; i > 0; i--) {
        if (bookings->items[i - 1].span.until <= engine->site.now) {
            bookings_remove(bookings, i - 1);
        }
    }
    booking.id = ++engine->site.last_booking_id;
    bookings_add(bookings, booking);
    ARRAY_PUSH(engine->site.changes.added_bookings, booking);
    return booking.id;
}

bool booking_remove(Engine *engine, int64_t id, Error *error)
{
    REGISTRY_FOREACH(Partition, at, &engine->site.partitions) {
        for (size_t i = 0; i < at->bookings.count; i++) {
            if (at->bookings.items[i].id == id &&
                at->bookings.items[i].span.until > engine->site.now) {
                bookings_remove(&at->bookings, i);
                ARRAY_PUSH(engine->site.changes.removed_bookings, id);
                return true;
            }
        }
    }
    return FAIL(error, ERROR_NOT_FOUND,
                "there is no booking %" PRId64 ", or it has ended; see the list of bookings", id);
}

bool booking_is_at_risk(const Booking *booking, int64_t now)
{
    Resources needed = booking_size(booking);
    for (const Run *run = booking->partition->runs; run != NULL; run = run->next) {
        bool is_booked_for =
            booking->project && share_node_is_within(run->job->membership, booking->project);
        if (!is_booked_for && job_assumed_end(run->job, now) > booking->span.from) {
            resources_add(&needed, &run->job->shape.size, 1);
        }
    }
    Resources capacity = partition_configured(booking->partition);
    return !resources_fit(&needed, &capacity);
}
