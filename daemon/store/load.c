#include "daemon/store/load.h"

#include <pthread.h>

#include "daemon/store/grant_rows.h"
#include "daemon/store/job_rows.h"
#include "daemon/store/ledger_rows.h"
#include "daemon/store/limit_rows.h"
#include "daemon/store/request_keys.h"
#include "lib/engine/commands/lifecycle.h"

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

static void load_accounts(Database *database, Engine *engine)
{
    Query query = query_begin(
        database,
        "SELECT node, domain, shares, set_rate, usage, deficit, carried, since, rate, award_rate, "
        "decayed_sum, decayed_residue, decayed_era, reset_time FROM accounts");
    while (query_next_row(&query)) {
        const ShareNode *node = query_entity(&query, &engine->share_nodes);
        const Domain *domain = query_entity(&query, &engine->domains);
        if (node == NULL || domain == NULL) {
            continue;
        }
        Account *account = share_node_account(node, domain);
        account->spec.shares = query_optional(&query);
        account->spec.has_rate = query_fraction(&query, &account->spec.rate);
        account->usage = query_integer(&query);
        account->value.deficit = query_integer(&query);
        account->value.carried = query_integer(&query);
        account->value.since = query_integer(&query);
        query_fraction(&query, &account->value.rate);
        account->funding.has_rate = query_fraction(&query, &account->funding.rate);
        account->rate = account->value.rate;
        account->decayed.sum = query_real(&query);
        account->decayed.residue = query_real(&query);
        account->decayed.era = query_integer(&query);
        account->reset_time = query_integer(&query);
    }
}

static void load_recent_runs(Database *database, Engine *engine)
{
    Query query = query_begin(database, "SELECT membership, domain, number, time_limit, cores, "
                                        "gpus, memory_mib, nodes, duration, submit_time, "
                                        "partition, class FROM recent_runs ORDER BY 1, 2, 3");
    while (query_next_row(&query)) {
        const ShareNode *node = query_entity(&query, &engine->share_nodes);
        const Domain *domain = query_entity(&query, &engine->domains);
        int64_t number = query_integer(&query);
        RecentRun run;
        run.shape.time_limit = query_integer(&query);
        run.shape.size = query_resources(&query);
        run.duration = query_integer(&query);
        run.submit_time = query_integer(&query);
        run.partition = query_entity(&query, &engine->partitions);
        run.job_class = query_entity(&query, &engine->classes);
        if (node != NULL && domain != NULL) {
            RecentRuns *runs = &share_node_account(node, domain)->recent_runs;
            runs->count = number;
            recent_runs_add(runs, run);
        }
    }
}

static void *load_keys(void *store)
{
    request_keys_load(store);
    return NULL;
}

/* Admitting needs no database, so a thread has that meanwhile. */
static void load_jobs_and_keys(Store *store, Engine *engine)
{
    JobList jobs = live_jobs_read(&store->database, engine);
    pthread_t thread;
    bool has_thread = pthread_create(&thread, NULL, load_keys, store) == 0;
    lifecycle_admit_all(engine, &jobs);
    if (has_thread) {
        pthread_join(thread, NULL);
    } else {
        load_keys(store);
    }
}

Engine *store_load(Store *store, int64_t *sequence, Error *error)
{
    Database *database = &store->database;
    if (database_integer(database, "SELECT count(*) FROM engine") != 1) {
        database_fail_damaged(database, "a row has been deleted");
    }
    *sequence = database_integer(database, "SELECT sequence FROM engine");
    Engine *engine = engine_create(database_integer(database, "SELECT time FROM engine"));
    engine->last_serial = database_integer(database, "SELECT last_serial FROM engine");
    store->doubt.step = database_integer(database, "SELECT clock_step FROM engine");
    store->doubt.since = database_integer(database, "SELECT clock_step_since FROM engine");
    load_clusters(database, engine);
    load_domains(database, engine);
    load_partitions(database, engine);
    load_settings(database, engine);
    load_tree(database, engine);
    load_merges(database, engine);
    load_classes(database, engine);
    load_accounts(database, engine);
    load_recent_runs(database, engine);
    ledger_load(database, engine);
    limits_and_bookings_load(database, engine);
    load_jobs_and_keys(store, engine);
    id_gap_clear(&store->new_ids);
    grants_load(store);
    store->mark = journal_mark_load(database);
    if (!database_check(database, error)) {
        error_add_context(error, "cannot load %s", store->path);
        engine_free(engine);
        return NULL;
    }
    return engine;
}
