#include "lib/engine/commands/restore.h"

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/settings.h"
#include "lib/engine/ledger/ledger_private.h"
#include "lib/engine/queue/live_jobs.h"

AccountRecord account_record(const Account *account)
{
    AccountRecord record = {
        .node = account->node,
        .domain = account->domain,
        .spec = account->spec,
        .usage = account->usage,
        .value = account->fairshare->value,
        .has_award_rate = account->funding->has_rate,
        .award_rate = account->funding->rate,
        .decayed = account->fairshare->decayed,
        .reset_time = account->fairshare->reset_time,
    };
    /* The rate of a value at the maximum changes without a write, so its `since` depends on when
     * the engine was restored. That is left out, because all members of a group must write the same
     * rows. */
    if (record.value.deficit == 0) {
        record.value.since = 0;
    }
    return record;
}

Engine *restore_begin(int64_t now, int64_t last_serial, int64_t last_booking_id)
{
    Engine *engine = engine_create(now);
    engine->site.last_serial = last_serial;
    engine->site.last_booking_id = last_booking_id;
    return engine;
}

/* Ids run from 1 without gaps, so creating the entities in order gives each its stored id. */
static bool restore_entity(Entity *entity, const Entity *record)
{
    entity->removed = record->removed;
    return entity->id == record->id;
}

void restore_zone(Engine *engine, const Zone *record)
{
    ARRAY_PUSH(engine->site.zones, *record);
}

bool restore_cluster(Engine *engine, const Cluster *record, const ResourceList *pooled)
{
    Registry *clusters = &engine->site.clusters;
    Cluster *cluster = registry_create(clusters, &clusters->names, ENTITY_CLUSTER,
                                       record->entity.name, sizeof(*cluster));
    cluster->requirements = engine->site.requirements;
    cluster->heard_time = record->heard_time;
    cluster->sync_id = record->sync_id;
    cluster->sync_open = record->sync_open;
    cluster->sync_heard_time = record->sync_heard_time;
    cluster->catch_up_time = record->catch_up_time;
    pooled_set_capacity(&cluster->pooled, pooled, 0);
    return restore_entity(&cluster->entity, &record->entity);
}

bool restore_domain(Engine *engine, const Domain *record)
{
    return restore_entity(&domain_create(engine, record->entity.name)->entity, &record->entity);
}

bool restore_partition(Engine *engine, const Partition *record, const ResourceList *pooled)
{
    Partition *partition = partition_create(engine, record->entity.name);
    partition->cluster = record->cluster;
    partition->domain = record->domain;
    partition->spec = record->spec;
    partition->spec.weights = billing_copy_weights(&record->spec.weights);
    partition->settings = engine->site.settings;
    pooled_set_capacity(&partition->pooled, pooled, record->spec.capacity.of[RESOURCE_GPUS]);
    return restore_entity(&partition->entity, &record->entity);
}

bool restore_node_kind(Engine *engine, int64_t id, const NodeSpec *record)
{
    return record->partitions.count > 0 &&
           (int64_t)node_kind_ensure(&engine->site.node_kinds, record)->number + 1 == id;
}

bool restore_node(Engine *engine, const Node *record)
{
    Node *node = registry_create(&engine->site.nodes, &record->cluster->nodes, ENTITY_NODE,
                                 record->entity.name, sizeof(*node));
    node->cluster = record->cluster;
    node->reason = text_is_given(record->reason) ? memory_copy_text(record->reason) : NULL;
    node_set_kind(node, record->kind, record->state);
    if (record->entity.removed) {
        node_set_kind(node, NULL, NODE_DOWN);
    }
    node_use_note_change(&engine->queues.node_use, node);
    return node->entity.id == record->entity.id;
}

void restore_nodes_finish(Engine *engine)
{
    site_follow_nodes(&engine->site);
}

bool restore_setting(Engine *engine, Entity *owner, SettingEdit setting, Error *error)
{
    if (owner != NULL && owner->kind == ENTITY_PARTITION) {
        Partition *partition = (Partition *)owner;
        bool is_valid = overrides_edit(&partition->overrides, SCOPE_SITE, &setting, 1, error);
        partition->settings = settings_resolve(&engine->site.overrides, &partition->overrides);
        return is_valid;
    }
    Overrides *overrides = owner != NULL ? &((Domain *)owner)->overrides : &engine->site.overrides;
    bool is_valid = overrides_edit(overrides, SCOPE_SITE, &setting, 1, error);
    engine_resolve_settings(engine);
    return is_valid;
}

bool restore_share_node(Engine *engine, const ShareNode *record)
{
    ShareNode *parent = share_node_is_project(record) ? NULL : record->parent;
    ShareNode *node = share_node_create(engine, record->entity.kind, record->entity.name, parent);
    return restore_entity(&node->entity, &record->entity);
}

bool restore_project_parent(ShareNode *project, ShareNode *parent)
{
    if (share_node_is_within(parent, project)) {
        return false;
    }
    project->parent = parent;
    return true;
}

bool restore_project_merge(ShareNode *project, ShareNode *target, int64_t time)
{
    if (project_after_merges(target) == project) {
        return false;
    }
    project->merged_into = target;
    project->merge_time = time;
    return true;
}

bool restore_class(Engine *engine, const JobClass *record)
{
    Registry *classes = &engine->site.classes;
    JobClass *job_class = registry_create(classes, &classes->names, ENTITY_CLASS,
                                          record->entity.name, sizeof(*job_class));
    job_class->spec = record->spec;
    return restore_entity(&job_class->entity, &record->entity);
}

void restore_class_access(JobClass *job_class, ShareNode *project, const char *user)
{
    if (text_is_given(user)) {
        ARRAY_PUSH(job_class->access.users, memory_copy_text(user));
    } else {
        ARRAY_PUSH(job_class->access.projects, project);
    }
}

void restore_account(const AccountRecord *record)
{
    Account *account = share_node_account(record->node, record->domain);
    account->spec = record->spec;
    account->usage = record->usage;
    account->fairshare->value = record->value;
    account->fairshare->rate = record->value.rate;
    account->fairshare->decayed = record->decayed;
    account->fairshare->reset_time = record->reset_time;
    account->funding->has_rate = record->has_award_rate;
    account->funding->rate = record->award_rate;
}

void restore_recent_run(Account *account, int64_t number, const RecentRun *record)
{
    account->recent_runs.count = number;
    recent_runs_add(&account->recent_runs, *record);
}

void restore_ledger_year(Domain *domain, const LedgerYear *record)
{
    ledger_add_year(domain->ledger, *record);
}

bool restore_ledger_entry(Engine *engine, const LedgerEntry *record)
{
    if (record->account == NULL || record->id != (int64_t)engine->site.entries.count + 1 ||
        record->reverses < 0 || record->reverses >= record->id ||
        ledger_find_year(record->account->domain->ledger, record->year) == NULL) {
        return false;
    }
    ledger_restore(&engine->site, *record);
    return true;
}

void restore_waiver(const Waiver *record)
{
    Waiver waiver = *record;
    waiver.author = memory_copy_text(record->author);
    waiver.reason = memory_copy_text(record->reason);
    ARRAY_PUSH(waiver.account->domain->ledger->waivers, waiver);
}

void restore_posting(const Lineage *lineage, MonthUsage posted)
{
    for (size_t i = 1; i < lineage->count; i++) {
        MonthUsage *sum = month_usages_at(&lineage->accounts[i]->funding->posted, posted.month);
        sum->usage = amount_add(sum->usage, posted.usage);
        sum->refunded = amount_add(sum->refunded, posted.refunded);
    }
}

bool restore_limits(Engine *engine, const Limits *record)
{
    return limits_create(engine, record)->id == record->id;
}

void restore_booking(const Booking *record)
{
    bookings_add(&record->partition->bookings, *record);
}

void restore_finish(Engine *engine, JobList *jobs)
{
    REGISTRY_FOREACH(ShareNode, node, &engine->site.share_nodes) {
        share_node_link(engine, node);
    }
    funding_restore(&engine->site);
    for (size_t i = 0; i < jobs->count; i++) {
        job_table_add(&jobs->items[i]->cluster->jobs, jobs->items[i]);
    }
    live_jobs_insert_all(&engine->site, jobs);
}
