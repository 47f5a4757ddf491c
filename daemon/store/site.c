#include "daemon/store/site.h"

#include <stdio.h>

#include "daemon/store/ledger.h"
#include "daemon/store/limits.h"
#include "daemon/store/nodes.h"
#include "daemon/store/usage.h"
#include "lib/common/zone_file.h"
#include "lib/engine/commands/restore.h"
#include "lib/engine/commands/settings.h"

/* --- The columns that need conversions of their own --- */

static void read_combine(Query *query, Weights *weights)
{
    Error error;
    if (!billing_edit_combine(weights, query_text(query), &error)) {
        database_fail_damaged(query->database, error.message);
    }
}

COLUMN_TYPE(combine_column, Weights, billing_combine_name(field), read_combine(query, field));
COLUMN_TYPE(node_kind_column, EntityKind, entity_kind_name(*field),
            *field = strcmp(query_text(query), "project") == 0 ? ENTITY_PROJECT
                                                               : ENTITY_MEMBERSHIP);

/* A node may refer to one with a higher id, so load_tree reads these columns after all nodes. */
WRITTEN_COLUMN_TYPE(link_column, ShareNode *, (const Entity *)*field);

static void bind_named_weights(Query *query, const void *weights)
{
    TextBuffer text = {0};
    text_append(&text, "%s", "");
    billing_format_named_weights(weights, &text);
    query_bind_copied_text(query, text.items);
    ARRAY_FREE(text);
}

/* What is read from it must be freed, so load_partitions reads it. */
static const ColumnType named_weights_column = {bind_named_weights, NULL};

static void bind_placement(Query *query, const void *field)
{
    const Placement *placement = *(Placement *const *)field;
    TextBuffer text = {0};
    if (placement != NULL) {
        placement_format(placement, &text);
    }
    query_bind_buffer(query, &text);
}

/* Its nodes are found in the booking's cluster, so it is read after the rest. */
static const ColumnType booked_placement_column = {bind_placement, NULL};

static bool is_merged(const void *node)
{
    return ((const ShareNode *)node)->merged_into != NULL;
}

/* --- The tables --- */

/* Every entity's struct begins with an Entity. */
static const Column entity_columns[] = {
    {"id", FIELD(Entity, id), .is_fixed = true},
    {"name", FIELD(Entity, name), .is_fixed = true},
    {"removed", FIELD(Entity, removed)},
    {0},
};

static const Column cluster_columns[] = {
    {"heard_time", FIELD(Cluster, heard_time)},
    {"sync_id", FIELD(Cluster, sync_id)},
    {"sync_open", FIELD(Cluster, sync_open)},
    {"sync_heard_time", FIELD(Cluster, sync_heard_time)},
    {"catch_up_time", FIELD(Cluster, catch_up_time)},
    {"resources", FIELD_AS(Cluster, pooled, &pooled_column)},
    {0},
};

static const Column partition_columns[] = {
    {"cluster", FIELD(Partition, cluster)},
    {"domain", FIELD(Partition, domain)},
    {"max_time", FIELD(Partition, spec.max_time)},
    RESOURCE_COLUMNS("", Partition, spec.capacity.of),
    RESOURCE_COLUMNS("unavailable_", Partition, spec.unavailable.of),
    {"core_weight", FIELD(Partition, spec.weights.of[RESOURCE_CORES])},
    {"gpu_weight", FIELD(Partition, spec.weights.of[RESOURCE_GPUS])},
    {"memory_gib_weight", FIELD(Partition, spec.weights.of[RESOURCE_MEMORY])},
    {"node_weight", FIELD(Partition, spec.weights.of[RESOURCE_NODES])},
    {"combine_weights", FIELD_AS(Partition, spec.weights, &combine_column)},
    {"named_weights", FIELD_AS(Partition, spec.weights, &named_weights_column)},
    {"has_nodes", FIELD(Partition, spec.has_nodes)},
    {"tier", FIELD(Partition, spec.tier)},
    {"resources", FIELD_AS(Partition, pooled, &pooled_column)},
    {0},
};

static const Column class_columns[] = {
    {"tier", FIELD(JobClass, spec.tier)},
    {"charge_factor", FIELD(JobClass, spec.charge_factor)},
    {"charge_factor_is_set", FIELD(JobClass, spec.charge_factor_is_set)},
    {"usage_factor", FIELD(JobClass, spec.usage_factor)},
    {"max_time", FIELD(JobClass, spec.max_time)},
    {"max_value", FIELD(JobClass, spec.max_value)},
    {0},
};

static const Column share_node_columns[] = {
    {"kind", FIELD_AS(ShareNode, entity.kind, &node_kind_column), .is_fixed = true},
    {"parent", FIELD_AS(ShareNode, parent, &link_column)},
    {"merged_into", FIELD_AS(ShareNode, merged_into, &link_column)},
    {"merge_time", FIELD(ShareNode, merge_time), .only_if = is_merged},
    {0},
};

static const Column booking_columns[] = {
    {"id", FIELD(Booking, id)},
    {"partition", FIELD(Booking, partition)},
    {"project", FIELD_AS(Booking, project, &optional_share_node_column)},
    {"start_time", FIELD(Booking, span.from)},
    {"end_time", FIELD(Booking, span.until)},
    {"whole", FIELD(Booking, is_whole)},
    RESOURCE_COLUMNS("", Booking, size.of),
    {"placement", FIELD_AS(Booking, placement, &booked_placement_column)},
    {"whole_nodes", FIELD(Booking, takes_whole_nodes)},
    {"author", FIELD(Booking, author)},
    {"reason", FIELD(Booking, reason)},
    {0},
};

static const Table clusters_table = {"clusters", {entity_columns, cluster_columns}};
static const Table domains_table = {"domains", {entity_columns}};
static const Table partitions_table = {"partitions", {entity_columns, partition_columns}};
static const Table classes_table = {"classes", {entity_columns, class_columns}};
static const Table nodes_table = {"nodes", {entity_columns, share_node_columns}};
static const Table bookings_table = {"bookings", {booking_columns}};

/* --- Time zones. Their offsets are stored, so that every host has the same calendar --- */

/* Finds a zone that a setting names, and that has no offsets. */
static bool find_missing_zone(Database *database, Sentence *name)
{
    Query query = query_begin(
        database, "SELECT value FROM settings WHERE lower(key) = 'allocation.time_zone' "
                  "AND value <> 'UTC' AND value NOT IN (SELECT zone FROM zone_offsets)");
    if (!query_next_row(&query)) {
        return false;
    }
    *name = sentence_format("%s", query_text(&query));
    query_end(&query);
    return true;
}

static void load_offsets(Database *database, Zone *zone)
{
    Query query = query_begin(
        database,
        "SELECT from_time, utc_offset FROM zone_offsets WHERE zone = ? ORDER BY from_time",
        zone->name);
    while (query_next_row(&query)) {
        int64_t time = query_integer(&query);
        if (!zone_add_change(zone, time, query_integer(&query))) {
            database_fail_damaged(database, "a time zone has impossible offsets");
        }
    }
}

static void load_zones(Database *database, Engine *engine)
{
    Query query = query_begin(database, "SELECT DISTINCT zone FROM zone_offsets ORDER BY zone");
    while (query_next_row(&query)) {
        Zone zone = {0};
        snprintf(zone.name, sizeof(zone.name), "%s", query_text(&query));
        load_offsets(database, &zone);
        restore_zone(engine, &zone);
    }
    Sentence missing;
    if (find_missing_zone(database, &missing)) {
        database_fail_damaged(
            database, sentence_format("the time zone %s has no offsets", missing.text).text);
    }
}

static void save_zone(Database *database, const Zone *zone)
{
    database_run(database, "DELETE FROM zone_offsets WHERE zone = ?", zone->name);
    for (size_t i = 0; i < zone->change_count; i++) {
        database_run(database,
                     "INSERT INTO zone_offsets (zone, from_time, utc_offset) VALUES (?, ?, ?)",
                     zone->name, zone->changes[i].time, zone->changes[i].offset);
    }
}

bool site_fill_zones(Database *database, Error *error)
{
    Sentence name;
    while (find_missing_zone(database, &name)) {
        Zone zone;
        if (!zone_file_read(name.text, &zone, error)) {
            return FAIL(error, error->code,
                        "the zone file of '%s', which the site or a present or removed domain "
                        "uses, cannot be read; install tzdata, or correct TZDIR",
                        name.text);
        }
        save_zone(database, &zone);
    }
    return true;
}

/* --- Writing --- */

static void save_overrides(Database *database, const char *scope, int64_t owner,
                           const Overrides *overrides)
{
    database_run(database, "DELETE FROM settings WHERE scope = ? AND owner = ?", scope, owner);
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (overrides->values[i] != NULL) {
            database_run(database,
                         "INSERT INTO settings (scope, owner, key, value) VALUES (?, ?, ?, ?)",
                         scope, owner, setting_definitions[i].key, overrides->values[i]);
        }
    }
}

static void save_access(Database *database, const JobClass *job_class)
{
    const Access *access = &job_class->access;
    database_run(database, "DELETE FROM class_access WHERE class = ?", job_class->entity.id);
    for (size_t i = 0; i < access->projects.count; i++) {
        database_run(database, "INSERT INTO class_access (class, project) VALUES (?, ?)",
                     job_class->entity.id, access->projects.items[i]->entity.id);
    }
    for (size_t i = 0; i < access->users.count; i++) {
        database_run(database, "INSERT INTO class_access (class, user) VALUES (?, ?)",
                     job_class->entity.id, access->users.items[i]);
    }
}

/* The capacity of a partition of nodes is stored as 0, since it changes with theirs. */
static void save_partition(Database *database, const Partition *partition)
{
    Partition stored = *partition;
    if (partition_has_nodes(partition)) {
        stored.spec.capacity = (Resources){0};
        stored.spec.unavailable = (Resources){0};
    }
    record_write(database, &partitions_table, UPSERT_ROW("id"), &stored);
    save_overrides(database, "partition", partition->entity.id, &partition->overrides);
}

/* An entity is updated in place. A REPLACE would make SQLite check every row that refers to it. */
static void save_entity(Database *database, const Entity *entity)
{
    static const Table *const tables[] = {
        [ENTITY_CLUSTER] = &clusters_table, [ENTITY_DOMAIN] = &domains_table,
        [ENTITY_CLASS] = &classes_table,    [ENTITY_PROJECT] = &nodes_table,
        [ENTITY_MEMBERSHIP] = &nodes_table,
    };
    if (entity->kind == ENTITY_PARTITION) {
        save_partition(database, (const Partition *)entity);
        return;
    }
    record_write(database, tables[entity->kind], UPSERT_ROW("id"), entity);
    if (entity->kind == ENTITY_DOMAIN) {
        const Domain *domain = (const Domain *)entity;
        save_overrides(database, "domain", entity->id, &domain->overrides);
        ledger_save_domain(database, domain);
        usage_save_zone(database, domain);
    } else if (entity->kind == ENTITY_CLASS) {
        save_access(database, (const JobClass *)entity);
    }
}

static void save_bookings(Database *database, const Changes *changes, int64_t now)
{
    for (size_t i = 0; i < changes->added_bookings.count; i++) {
        record_write(database, &bookings_table,
                     "INSERT INTO bookings ({columns}, entry_time) VALUES ({parameters}, ?)",
                     &changes->added_bookings.items[i], now);
    }
    for (size_t i = 0; i < changes->removed_bookings.count; i++) {
        database_run(database, "UPDATE bookings SET removal_time = ? WHERE id = ?", now,
                     changes->removed_bookings.items[i]);
    }
}

void site_save(Database *database, const Engine *engine, const Changes *changes)
{
    const Site *site = engine_site(engine);
    for (size_t i = 0; i < changes->entities.count; i++) {
        if (changes->entities.items[i]->kind != ENTITY_NODE) {
            save_entity(database, changes->entities.items[i]);
        }
    }
    nodes_save(database, site, changes);
    for (size_t i = 0; changes->zones && i < site->zones.count; i++) {
        save_zone(database, &site->zones.items[i]);
    }
    if (changes->site_settings) {
        save_overrides(database, "site", 0, &site->overrides);
        for (size_t i = 0; i < site->domains.all.count; i++) {
            usage_save_zone(database, (const Domain *)site->domains.all.items[i]);
        }
    }
    limits_save(database, changes);
    save_bookings(database, changes, engine_now(engine));
}

/* --- Loading --- */

static Query select_by_id(Database *database, const Table *table)
{
    return table_query(database, table, "SELECT {loaded} FROM {table} ORDER BY id");
}

/* Ids run from 1 without gaps, and the engine refuses a record whose id is not the next one. */
static void check_id(Database *database, bool is_next)
{
    if (!is_next) {
        database_fail_damaged(database, "a row has been deleted");
    }
}

static void load_clusters_and_domains(Database *database, Engine *engine)
{
    Query query = table_query(database, &clusters_table,
                              "SELECT {loaded}, resources FROM {table} ORDER BY id");
    for (Cluster cluster; query_next_record(&query, &cluster, sizeof(cluster), engine);) {
        ResourceList resources = query_named_resources(&query);
        check_id(database, restore_cluster(engine, &cluster, &resources));
        resource_list_free(&resources);
    }
    query = select_by_id(database, &domains_table);
    for (Domain domain; query_next_record(&query, &domain, sizeof(domain), engine);) {
        check_id(database, restore_domain(engine, &domain));
    }
}

static void load_partitions(Database *database, Engine *engine)
{
    Query query = table_query(database, &partitions_table,
                              "SELECT {loaded}, resources, named_weights FROM {table} ORDER BY id");
    for (Partition partition; query_next_record(&query, &partition, sizeof(partition), engine);) {
        ResourceList resources = query_named_resources(&query);
        Error error;
        if (!billing_parse_named_weights(&partition.spec.weights, query_text(&query), &error)) {
            database_fail_damaged(database, error.message);
        }
        check_id(database, restore_partition(engine, &partition, &resources));
        billing_free_weights(&partition.spec.weights);
        resource_list_free(&resources);
    }
}

static void load_settings(Database *database, Engine *engine)
{
    Query query = query_begin(database, "SELECT key, value, scope, owner FROM settings");
    while (query_next_row(&query)) {
        SettingEdit setting;
        setting.key = query_text(&query);
        setting.value = query_text(&query);
        const char *scope = query_text(&query);
        Entity *owner = NULL;
        if (strcmp(scope, "domain") == 0) {
            owner = query_entity(&query, &engine_site(engine)->domains);
        } else if (strcmp(scope, "partition") == 0) {
            owner = query_entity(&query, &engine_site(engine)->partitions);
        }
        Error error;
        if (!restore_setting(engine, owner, setting, &error)) {
            database_fail_damaged(database, error.message);
        }
    }
}

static void load_share_nodes(Database *database, Engine *engine)
{
    Query query =
        table_query(database, &nodes_table, "SELECT {loaded}, parent FROM nodes ORDER BY id");
    for (ShareNode node; query_next_record(&query, &node, sizeof(node), engine);) {
        if (node.entity.kind == ENTITY_MEMBERSHIP) {
            node.parent = query_entity(&query, &engine_site(engine)->share_nodes);
        }
        if (!database->failed) {
            check_id(database, restore_share_node(engine, &node));
        }
    }
}

static void load_tree(Database *database, Engine *engine)
{
    load_share_nodes(database, engine);
    Query query = query_begin(
        database, "SELECT id, parent FROM nodes WHERE kind = 'project' AND parent IS NOT NULL");
    while (query_next_row(&query)) {
        ShareNode *project = query_entity(&query, &engine_site(engine)->share_nodes);
        ShareNode *parent = query_entity(&query, &engine_site(engine)->share_nodes);
        if (!database->failed && !restore_project_parent(project, parent)) {
            database_fail_damaged(database, "a project is beneath itself");
        }
    }
    query = query_begin(database, "SELECT id, merged_into, merge_time FROM nodes "
                                  "WHERE merged_into IS NOT NULL AND removed");
    while (query_next_row(&query)) {
        ShareNode *project = query_entity(&query, &engine_site(engine)->share_nodes);
        ShareNode *target = query_entity(&query, &engine_site(engine)->share_nodes);
        if (!database->failed && !restore_project_merge(project, target, query_integer(&query))) {
            database_fail_damaged(database, "a project is merged into itself");
        }
    }
}

static void load_classes(Database *database, Engine *engine)
{
    Query query = select_by_id(database, &classes_table);
    for (JobClass job_class; query_next_record(&query, &job_class, sizeof(job_class), engine);) {
        check_id(database, restore_class(engine, &job_class));
    }
    query = query_begin(database, "SELECT class, user, project FROM class_access ORDER BY rowid");
    while (query_next_row(&query)) {
        JobClass *job_class = query_entity(&query, &engine_site(engine)->classes);
        const char *user = query_text(&query);
        ShareNode *project =
            user[0] == '\0' ? query_entity(&query, &engine_site(engine)->share_nodes) : NULL;
        if (!database->failed) {
            restore_class_access(job_class, project, user);
        }
    }
}

void site_load(Database *database, Engine *engine)
{
    load_zones(database, engine);
    load_clusters_and_domains(database, engine);
    load_partitions(database, engine);
    nodes_load(database, engine);
    load_settings(database, engine);
    load_tree(database, engine);
    load_classes(database, engine);
}

void limits_and_bookings_load(Database *database, Engine *engine)
{
    limits_load(database, engine);
    Query query = table_query(database, &bookings_table,
                              "SELECT {loaded}, placement FROM bookings WHERE removal_time IS NULL "
                              "AND end_time > ? ORDER BY id",
                              engine_now(engine));
    for (Booking booking; query_next_record(&query, &booking, sizeof(booking), engine);) {
        const char *placement = query_text(&query);
        Error error;
        if (text_is_given(placement)) {
            booking.placement =
                placement_parse(&booking.partition->cluster->nodes, placement, &error);
        }
        if (booking.placement == NULL && (text_is_given(placement) || booking.takes_whole_nodes)) {
            database_fail_damaged(database, "the nodes of a booking cannot be read");
        }
        restore_booking(&booking);
        placement_free(booking.placement);
    }
}
