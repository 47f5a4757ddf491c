#include "daemon/store/site.h"
#include "daemon/store/ledger.h"
#include "daemon/store/usage.h"

static void save_overrides(Database *database, const char *scope, int64_t owner,
                           const Overrides *overrides)
{
    Query query = query_begin(database, "DELETE FROM settings WHERE scope = ? AND owner = ?");
    query_bind_text(&query, scope);
    query_bind(&query, owner);
    query_run(&query);
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (overrides->values[i] != NULL) {
            query = query_begin(
                database, "INSERT INTO settings (scope, owner, key, value) VALUES (?, ?, ?, ?)");
            query_bind_text(&query, scope);
            query_bind(&query, owner);
            query_bind_text(&query, setting_definitions[i].key);
            query_bind_text(&query, overrides->values[i]);
            query_run(&query);
        }
    }
}

static void settings_save_site(Database *database, const Engine *engine)
{
    save_overrides(database, "site", 0, &engine->overrides);
    for (size_t i = 0; i < engine->domains.all.count; i++) {
        zone_save(database, (const Domain *)engine->domains.all.items[i]);
    }
}

/* Entities are upserted: replacing a row would check every row that refers to it. */
static Query begin_entity(Database *database, const Entity *entity, const char *sql)
{
    Query query = query_begin(database, sql);
    query_bind(&query, entity->id);
    query_bind_text(&query, entity->name);
    query_bind(&query, entity->removed);
    return query;
}

static void save_cluster(Database *database, const Cluster *cluster)
{
    Query query =
        begin_entity(database, &cluster->entity,
                     "INSERT INTO clusters (id, name, removed, heard_time, sync_id, sync_open, "
                     "sync_heard_time, catch_up_time) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON "
                     "CONFLICT (id) DO UPDATE SET (removed, heard_time, sync_id, sync_open, "
                     "sync_heard_time, catch_up_time) = (?3, ?4, ?5, ?6, ?7, ?8)");
    query_bind(&query, cluster->heard_time);
    query_bind(&query, cluster->sync_id);
    query_bind(&query, cluster->sync_open);
    query_bind(&query, cluster->sync_heard_time);
    query_bind(&query, cluster->catch_up_time);
    query_run(&query);
}

static void save_domain(Database *database, const Domain *domain)
{
    Query query = begin_entity(database, &domain->entity,
                               "INSERT INTO domains (id, name, removed) VALUES (?1, ?2, ?3) ON "
                               "CONFLICT (id) DO UPDATE SET removed = ?3");
    query_run(&query);
    save_overrides(database, "domain", domain->entity.id, &domain->overrides);
    books_save(database, domain);
    zone_save(database, domain);
}

static void save_partition(Database *database, const Partition *partition)
{
    Query query = begin_entity(
        database, &partition->entity,
        "INSERT INTO partitions (id, name, removed, cluster, domain, max_time, "
        "cores, gpus, memory_mib, nodes, "
        "unavailable_cores, unavailable_gpus, unavailable_memory_mib, unavailable_nodes, "
        "core_weight, gpu_weight, memory_gib_weight, node_weight, combine_weights) "
        "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, "
        "?19) ON CONFLICT (id) DO UPDATE SET "
        "(removed, cluster, domain, max_time) = (?3, ?4, ?5, ?6), "
        "(cores, gpus, memory_mib, nodes) = (?7, ?8, ?9, ?10), "
        "(unavailable_cores, unavailable_gpus, unavailable_memory_mib, unavailable_nodes) = "
        "(?11, ?12, ?13, ?14), "
        "(core_weight, gpu_weight, memory_gib_weight, node_weight, combine_weights) = "
        "(?15, ?16, ?17, ?18, ?19)");
    query_bind(&query, partition->cluster->entity.id);
    query_bind(&query, partition->domain->entity.id);
    query_bind(&query, partition->spec.max_time);
    query_bind_resources(&query, &partition->spec.capacity);
    query_bind_resources(&query, &partition->spec.unavailable);
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        query_bind_fraction(&query, &partition->spec.weights.of[i]);
    }
    query_bind_text(&query, billing_combine_name(&partition->spec.weights));
    query_run(&query);
    save_overrides(database, "partition", partition->entity.id, &partition->overrides);
}

static void save_access(Database *database, const JobClass *job_class)
{
    const Access *access = &job_class->access;
    Query query = query_begin(database, "DELETE FROM class_access WHERE class = ?");
    query_bind(&query, job_class->entity.id);
    query_run(&query);
    for (size_t i = 0; i < access->projects.count; i++) {
        query = query_begin(database, "INSERT INTO class_access (class, project) VALUES (?, ?)");
        query_bind(&query, job_class->entity.id);
        query_bind(&query, access->projects.items[i]->entity.id);
        query_run(&query);
    }
    for (size_t i = 0; i < access->users.count; i++) {
        query = query_begin(database, "INSERT INTO class_access (class, user) VALUES (?, ?)");
        query_bind(&query, job_class->entity.id);
        query_bind_text(&query, access->users.items[i]);
        query_run(&query);
    }
}

static void save_class(Database *database, const JobClass *job_class)
{
    Query query = begin_entity(
        database, &job_class->entity,
        "INSERT INTO classes (id, name, removed, tier, charge_factor, max_time, max_value, "
        "charge_factor_is_set, usage_factor) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) "
        "ON CONFLICT (id) DO UPDATE SET (removed, tier, charge_factor, max_time, max_value, "
        "charge_factor_is_set, usage_factor) = (?3, ?4, ?5, ?6, ?7, ?8, ?9)");
    query_bind(&query, job_class->spec.tier);
    query_bind_fraction(&query, &job_class->spec.charge_factor);
    query_bind(&query, job_class->spec.max_time);
    query_bind(&query, job_class->spec.max_value);
    query_bind(&query, job_class->spec.charge_factor_is_set);
    query_bind_optional(&query, job_class->spec.usage_factor);
    query_run(&query);
    save_access(database, job_class);
}

static void save_node(Database *database, const ShareNode *node)
{
    Query query = begin_entity(
        database, &node->entity,
        "INSERT INTO nodes (id, name, removed, kind, parent, merged_into, merge_time) "
        "VALUES (?1, ?2, ?3, ?4, nullif(?5, 0), ?6, ?7) ON CONFLICT (id) DO UPDATE SET "
        "removed = ?3, parent = nullif(?5, 0), merged_into = ?6, merge_time = ?7");
    query_bind_text(&query, entity_kind_name(node->entity.kind));
    query_bind(&query, node->parent != NULL ? node->parent->entity.id : 0);
    const ShareNode *target = node->merged_into;
    query_bind_optional(&query,
                        target != NULL ? amount_given(target->entity.id) : (OptionalAmount){0});
    query_bind_optional(&query, (OptionalAmount){target != NULL, node->merge_time});
    query_run(&query);
}

static void entity_save(Database *database, const Entity *entity)
{
    switch (entity->kind) {
    case ENTITY_CLUSTER:
        save_cluster(database, (const Cluster *)entity);
        break;
    case ENTITY_DOMAIN:
        save_domain(database, (const Domain *)entity);
        break;
    case ENTITY_PARTITION:
        save_partition(database, (const Partition *)entity);
        break;
    case ENTITY_CLASS:
        save_class(database, (const JobClass *)entity);
        break;
    case ENTITY_PROJECT:
    case ENTITY_MEMBERSHIP:
        save_node(database, (const ShareNode *)entity);
        break;
    }
}

/* NULL is SQL's NULL. */
static void bind_entity(Query *query, const void *entity)
{
    query_bind_optional(query, entity != NULL ? amount_given(((const Entity *)entity)->id)
                                              : (OptionalAmount){0});
}

static void *query_optional_entity(Query *query, const Registry *registry)
{
    Query peek = *query;
    if (query_optional(&peek).given) {
        return query_entity(query, registry);
    }
    *query = peek;
    return NULL;
}

static void save_limits(Database *database, const Limits *limits)
{
    Query query = query_begin(
        database, "INSERT OR REPLACE INTO limits (id, project, user, class, each_user, "
                  "running_jobs, submitted_jobs, cores, gpus, job_cores, job_gpus, job_memory_mib, "
                  "job_nodes, job_time, start_time, end_time, suspended, reason) VALUES (?, ?, ?, "
                  "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    query_bind(&query, limits->id);
    bind_entity(&query, limits->scope.project);
    query_bind_text(&query, limits->scope.user);
    bind_entity(&query, limits->scope.job_class);
    query_bind(&query, limits->scope.each_user);
    for (int kind = 0; kind < LIMIT_KIND_COUNT; kind++) {
        query_bind_optional(&query, limits->most[kind]);
    }
    query_bind_optional(&query, (OptionalAmount){limits->dates.from != 0, limits->dates.from});
    query_bind_optional(&query,
                        (OptionalAmount){limits->dates.until != TIME_NEVER, limits->dates.until});
    query_bind(&query, limits->suspended);
    query_bind_text(&query, limits->reason);
    query_run(&query);
}

static void load_limits(Database *database, Engine *engine)
{
    Query query = query_begin(
        database, "SELECT id, project, user, class, each_user, running_jobs, submitted_jobs, "
                  "cores, gpus, job_cores, job_gpus, job_memory_mib, job_nodes, job_time, "
                  "start_time, end_time, suspended, reason FROM limits ORDER BY id");
    while (query_next_row(&query)) {
        int64_t id = query_integer(&query);
        LimitScope scope;
        scope.project = query_optional_entity(&query, &engine->share_nodes);
        scope.user = query_text(&query);
        scope.job_class = query_optional_entity(&query, &engine->classes);
        scope.each_user = query_integer(&query);
        Limits *limits = limits_create(engine, scope);
        for (int kind = 0; kind < LIMIT_KIND_COUNT; kind++) {
            limits->most[kind] = query_optional(&query);
        }
        limits->dates.from = amount_or(query_optional(&query), 0);
        limits->dates.until = amount_or(query_optional(&query), TIME_NEVER);
        limits->suspended = query_integer(&query);
        free(limits->reason);
        limits->reason = memory_copy_text(query_text(&query));
        if (limits->id != id) {
            database_fail_damaged(database, "a row has been deleted");
        }
    }
    for (size_t i = 0; i < engine->top_projects.count; i++) {
        limits_cover_tree(engine, engine->top_projects.items[i]);
    }
}

static void save_booking(Database *database, const Booking *booking, int64_t now)
{
    Query query =
        query_begin(database, "INSERT INTO bookings (id, partition, project, start_time, end_time, "
                              "whole, cores, gpus, memory_mib, nodes, author, reason, entry_time, "
                              "removal_time) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)");
    query_bind(&query, booking->id);
    bind_entity(&query, booking->partition);
    bind_entity(&query, booking->project);
    query_bind(&query, booking->span.from);
    query_bind(&query, booking->span.until);
    query_bind(&query, booking->is_whole);
    query_bind_resources(&query, &booking->size);
    query_bind_text(&query, booking->author);
    query_bind_text(&query, booking->reason);
    query_bind(&query, now);
    query_run(&query);
}

static void load_bookings(Database *database, Engine *engine)
{
    engine->last_booking_id = database_integer(database, "SELECT max(id) FROM bookings");
    Query query = query_begin(
        database, "SELECT id, partition, project, start_time, end_time, whole, cores, gpus, "
                  "memory_mib, nodes, author, reason, entry_time, removal_time FROM bookings WHERE "
                  "removal_time IS NULL AND end_time > ? ORDER BY id");
    query_bind(&query, engine->now);
    while (query_next_row(&query)) {
        Booking booking;
        booking.id = query_integer(&query);
        booking.partition = query_entity(&query, &engine->partitions);
        booking.project = query_optional_entity(&query, &engine->share_nodes);
        booking.span.from = query_integer(&query);
        booking.span.until = query_integer(&query);
        booking.is_whole = query_integer(&query);
        booking.size = query_resources(&query);
        booking.author = (char *)query_text(&query);
        booking.reason = (char *)query_text(&query);
        if (booking.partition != NULL) {
            booking_restore(booking);
        }
    }
}

void limits_and_bookings_save(Database *database, const Engine *engine)
{
    const Changes *changes = &engine->changes;
    for (size_t i = 0; i < changes->limits.count; i++) {
        save_limits(database, changes->limits.items[i]);
    }
    for (size_t i = 0; i < changes->added_bookings.count; i++) {
        save_booking(database, &changes->added_bookings.items[i], engine->now);
    }
    for (size_t i = 0; i < changes->removed_bookings.count; i++) {
        Query query = query_begin(database, "UPDATE bookings SET removal_time = ? WHERE id = ?");
        query_bind(&query, engine->now);
        query_bind(&query, changes->removed_bookings.items[i]);
        query_run(&query);
    }
}

void limits_and_bookings_load(Database *database, Engine *engine)
{
    load_limits(database, engine);
    load_bookings(database, engine);
}

/* Reads id, name and removed. Ids run from 1 without gaps, so creating in order restores them. */
typedef struct {
    int64_t id;
    const char *name;
    bool removed;
} EntityRow;

static EntityRow read_entity_row(Query *query)
{
    EntityRow row;
    row.id = query_integer(query);
    row.name = query_text(query);
    row.removed = query_integer(query);
    return row;
}

static void finish_entity(Query *query, Entity *entity, const EntityRow *row)
{
    entity->removed = row->removed;
    if (entity->id != row->id) {
        database_fail_damaged(query->database, "a row has been deleted");
    }
}

static void *create_entity(Query *query, Registry *registry, EntityKind kind, size_t size)
{
    EntityRow row = read_entity_row(query);
    Entity *entity = registry_create(registry, &registry->names, kind, row.name, size);
    finish_entity(query, entity, &row);
    return entity;
}

static void load_clusters(Database *database, Engine *engine)
{
    Query query = query_begin(database, "SELECT id, name, removed, heard_time, sync_id, sync_open, "
                                        "sync_heard_time, catch_up_time FROM clusters ORDER BY id");
    while (query_next_row(&query)) {
        Cluster *cluster =
            create_entity(&query, &engine->clusters, ENTITY_CLUSTER, sizeof(Cluster));
        cluster->heard_time = query_integer(&query);
        cluster->sync_id = query_integer(&query);
        cluster->sync_open = query_integer(&query);
        cluster->sync_heard_time = query_integer(&query);
        cluster->catch_up_time = query_integer(&query);
    }
}

static void load_domains(Database *database, Engine *engine)
{
    Query query = query_begin(database, "SELECT id, name, removed FROM domains ORDER BY id");
    while (query_next_row(&query)) {
        EntityRow row = read_entity_row(&query);
        finish_entity(&query, &domain_create(engine, row.name)->entity, &row);
    }
}

static void load_partitions(Database *database, Engine *engine)
{
    Query query = query_begin(
        database,
        "SELECT id, name, removed, cluster, domain, max_time, cores, gpus, memory_mib, nodes, "
        "unavailable_cores, unavailable_gpus, unavailable_memory_mib, unavailable_nodes, "
        "core_weight, gpu_weight, memory_gib_weight, node_weight, combine_weights FROM partitions "
        "ORDER BY id");
    while (query_next_row(&query)) {
        Partition *partition =
            create_entity(&query, &engine->partitions, ENTITY_PARTITION, sizeof(Partition));
        partition->cluster = query_entity(&query, &engine->clusters);
        partition->domain = query_entity(&query, &engine->domains);
        partition->spec.max_time = query_integer(&query);
        partition->spec.capacity = query_resources(&query);
        partition->spec.unavailable = query_resources(&query);
        for (int i = 0; i < RESOURCE_COUNT; i++) {
            query_fraction(&query, &partition->spec.weights.of[i]);
        }
        Error error;
        if (!billing_edit_combine(&partition->spec.weights, query_text(&query), &error)) {
            database_fail_damaged(database, error.message);
        }
    }
}

static void load_settings(Database *database, Engine *engine)
{
    Query query = query_begin(database, "SELECT scope, owner, key, value FROM settings");
    while (query_next_row(&query)) {
        const char *scope = query_text(&query);
        Overrides *overrides = &engine->overrides;
        if (strcmp(scope, "domain") == 0) {
            Domain *domain = query_entity(&query, &engine->domains);
            overrides = domain != NULL ? &domain->overrides : overrides;
        } else if (strcmp(scope, "partition") == 0) {
            Partition *partition = query_entity(&query, &engine->partitions);
            overrides = partition != NULL ? &partition->overrides : overrides;
        } else {
            query_integer(&query);
        }
        SettingEdit edit;
        edit.key = query_text(&query);
        edit.value = query_text(&query);
        Error error;
        if (!overrides_edit(overrides, SCOPE_SITE, &edit, 1, &error)) {
            database_fail_damaged(database, error.message);
        }
    }
    engine_resolve_settings(engine);
}

static void create_nodes(Database *database, Engine *engine)
{
    Query query = query_begin(database, "SELECT id, name, removed, kind = 'project', parent "
                                        "FROM nodes ORDER BY id");
    while (query_next_row(&query)) {
        EntityRow row = read_entity_row(&query);
        EntityKind kind = query_integer(&query) ? ENTITY_PROJECT : ENTITY_MEMBERSHIP;
        ShareNode *project =
            kind == ENTITY_MEMBERSHIP ? query_entity(&query, &engine->share_nodes) : NULL;
        if (!database->failed) {
            finish_entity(&query, &share_node_create(engine, kind, row.name, project)->entity,
                          &row);
        }
    }
}

/* A project may have been moved beneath a younger one, so parents are set once all exist. */
static void load_tree(Database *database, Engine *engine)
{
    create_nodes(database, engine);
    Query query = query_begin(database, "SELECT id, parent FROM nodes "
                                        "WHERE kind = 'project' AND parent IS NOT NULL");
    while (query_next_row(&query)) {
        ShareNode *project = query_entity(&query, &engine->share_nodes);
        ShareNode *parent = query_entity(&query, &engine->share_nodes);
        if (share_node_is_within(parent, project)) {
            database_fail_damaged(database, "a project is beneath itself");
        } else if (project != NULL) {
            project->parent = parent;
        }
    }
    for (size_t i = 0; i < engine->share_nodes.all.count; i++) {
        ShareNode *node = (ShareNode *)engine->share_nodes.all.items[i];
        if (!node->entity.removed) {
            share_node_link(engine, node);
        }
    }
}

static void load_merges(Database *database, Engine *engine)
{
    Query query = query_begin(database, "SELECT id, merged_into, merge_time FROM nodes "
                                        "WHERE merged_into IS NOT NULL AND removed");
    while (query_next_row(&query)) {
        ShareNode *project = query_entity(&query, &engine->share_nodes);
        ShareNode *target = query_entity(&query, &engine->share_nodes);
        if (database->failed) {
            continue;
        }
        if (project_after_merges(target) == project) {
            database_fail_damaged(database, "a project is merged into itself");
        } else {
            project->merged_into = target;
            project->merge_time = query_integer(&query);
        }
    }
}

static void load_classes(Database *database, Engine *engine)
{
    Query query = query_begin(
        database, "SELECT id, name, removed, tier, charge_factor, max_time, "
                  "max_value, charge_factor_is_set, usage_factor FROM classes ORDER BY id");
    while (query_next_row(&query)) {
        JobClass *job_class =
            create_entity(&query, &engine->classes, ENTITY_CLASS, sizeof(JobClass));
        job_class->spec.tier = query_integer(&query);
        query_fraction(&query, &job_class->spec.charge_factor);
        job_class->spec.max_time = query_integer(&query);
        job_class->spec.max_value = query_integer(&query);
        job_class->spec.charge_factor_is_set = query_integer(&query);
        job_class->spec.usage_factor = query_optional(&query);
    }
    query = query_begin(database, "SELECT class, user, project FROM class_access ORDER BY rowid");
    while (query_next_row(&query)) {
        JobClass *job_class = query_entity(&query, &engine->classes);
        const char *user = query_text(&query);
        if (job_class != NULL && user[0] != '\0') {
            ARRAY_PUSH(job_class->access.users, memory_copy_text(user));
        } else if (job_class != NULL) {
            ARRAY_PUSH(job_class->access.projects, query_entity(&query, &engine->share_nodes));
        }
    }
}

void site_load(Database *database, Engine *engine)
{
    load_clusters(database, engine);
    load_domains(database, engine);
    load_partitions(database, engine);
    load_settings(database, engine);
    load_tree(database, engine);
    load_merges(database, engine);
    load_classes(database, engine);
}

void site_save(Database *database, const Engine *engine, const Changes *changes)
{
    for (size_t i = 0; i < changes->entities.count; i++) {
        entity_save(database, changes->entities.items[i]);
    }
    if (changes->site_settings) {
        settings_save_site(database, engine);
    }
}
