#include "daemon/store/site_rows.h"

#include "daemon/store/ledger_rows.h"
#include "daemon/store/usage_rows.h"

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

void settings_save_site(Database *database, const Engine *engine)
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

void entity_save(Database *database, const Entity *entity)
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

void account_save(Database *database, const Account *account)
{
    Query query = query_begin(
        database, "INSERT OR REPLACE INTO accounts (node, domain, shares, set_rate, usage, "
                  "deficit, carried, since, rate, award_rate, decayed_sum, decayed_residue, "
                  "decayed_era, reset_time) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    query_bind(&query, account->node->entity.id);
    query_bind(&query, account->domain->entity.id);
    query_bind_optional(&query, account->spec.shares);
    query_bind_fraction(&query, account->spec.has_rate ? &account->spec.rate : NULL);
    query_bind(&query, account->usage);
    query_bind(&query, account->value.deficit);
    query_bind(&query, account->value.carried);
    /* A full value's rate changes without a write, so its time depends on when it was loaded. */
    query_bind(&query, account->value.deficit > 0 ? account->value.since : 0);
    query_bind_fraction(&query, &account->value.rate);
    query_bind_fraction(&query, account->funding.has_rate ? &account->funding.rate : NULL);
    query_bind_real(&query, account->decayed.sum);
    query_bind_real(&query, account->decayed.residue);
    query_bind(&query, account->decayed.era);
    query_bind(&query, account->reset_time);
    query_run(&query);
}

void recent_run_save(Database *database, const Account *account, int64_t number)
{
    const RecentRun *run = &account->recent_runs.ring[number % RECENT_RUNS_MAX];
    Query query = query_begin(
        database, "INSERT OR REPLACE INTO recent_runs (membership, domain, slot, number, "
                  "time_limit, cores, gpus, memory_mib, nodes, duration, submit_time, partition, "
                  "class) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    query_bind(&query, account->node->entity.id);
    query_bind(&query, account->domain->entity.id);
    query_bind(&query, number % RECENT_RUNS_MAX);
    query_bind(&query, number);
    query_bind(&query, run->shape.time_limit);
    query_bind_resources(&query, &run->shape.size);
    query_bind(&query, run->duration);
    query_bind(&query, run->submit_time);
    query_bind(&query, run->partition->entity.id);
    query_bind(&query, run->job_class->entity.id);
    query_run(&query);
}
