#include "lib/engine/commands/engine.h"

#include "lib/engine/commands/classes.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/partitions.h"
#include "lib/engine/commands/settings.h"
#include "lib/engine/fairshare/account.h"
#include "lib/engine/fairshare/rates.h"
#include "lib/engine/ledger/ledger_private.h"
#include "lib/engine/queue/live_jobs.h"

enum {
    UNSWEPT_MIN = 256 /* requests and requirements that may be kept unused, on any site */
};

/* A record shares one block of memory with the state that the layers keep for it, so that a plan
 * finds the two side by side. The record comes first, so freeing it frees the block. */
typedef struct {
    Account account;
    FairshareAccount fairshare;
    Funding funding;
} AccountBlock;

typedef struct {
    ShareNode node;
    AppliedLimitsList applied_limits;
} ShareNodeBlock;

typedef struct {
    Domain domain;
    Ledger ledger;
} DomainBlock;

typedef struct {
    Partition partition;
    Queue queue;
    Timeline releases;
    ResourceRequests requests;
} PartitionBlock;

Engine *engine_create(int64_t now)
{
    Engine *engine = memory_new(1, sizeof(*engine));
    engine->site.now = now;
    engine->site.ledger_due = TIME_NEVER;
    engine->site.rates = &engine->rates;
    engine->site.queues = &engine->queues;
    engine->site.requirements = &engine->requirements;
    engine->site.node_fit = node_fit_create();
    engine_resolve_settings(engine);
    return engine;
}

/* Gives the node an account in each domain where it has none. */
static void open_accounts(const Site *site, ShareNode *node)
{
    while (node->accounts.count < site->domains.all.count) {
        AccountBlock *block = memory_new(1, sizeof(*block));
        block->account = (Account){
            .node = node,
            .domain = (Domain *)site->domains.all.items[node->accounts.count],
            .fairshare = &block->fairshare,
            .funding = &block->funding,
        };
        block->fairshare = (FairshareAccount){
            .value.rate = FRACTION_ZERO, .rate = FRACTION_ZERO, .share = FRACTION_ZERO};
        ARRAY_PUSH(node->accounts, &block->account);
    }
}

ShareNode *share_node_create(Engine *engine, EntityKind kind, const char *name, ShareNode *parent)
{
    Registry *nodes = &engine->site.share_nodes;
    NameTable *names = kind == ENTITY_PROJECT ? &nodes->names : &parent->members;
    ShareNodeBlock *block = registry_create(nodes, names, kind, name, sizeof(*block));
    block->node.parent = parent;
    block->node.applied_limits = &block->applied_limits;
    open_accounts(&engine->site, &block->node);
    return &block->node;
}

Domain *domain_create(Engine *engine, const char *name)
{
    Registry *domains = &engine->site.domains;
    DomainBlock *block =
        registry_create(domains, &domains->names, ENTITY_DOMAIN, name, sizeof(*block));
    block->domain.ledger = &block->ledger;
    for (size_t i = 0; i < engine->site.share_nodes.all.count; i++) {
        open_accounts(&engine->site, (ShareNode *)engine->site.share_nodes.all.items[i]);
    }
    domain_resolve_settings(engine, &block->domain);
    return &block->domain;
}

Partition *partition_create(Engine *engine, const char *name)
{
    Registry *partitions = &engine->site.partitions;
    PartitionBlock *block =
        registry_create(partitions, &partitions->names, ENTITY_PARTITION, name, sizeof(*block));
    block->partition.queue = &block->queue;
    block->partition.releases = &block->releases;
    block->partition.requests = &block->requests;
    block->partition.first_planned = &block->partition;
    return &block->partition;
}

Limits *limits_create(Engine *engine, const Limits *record)
{
    Limits *limits = memory_new(1, sizeof(*limits));
    ARRAY_PUSH(engine->site.limits, limits);
    *limits = *record;
    limits->id = (int64_t)engine->site.limits.count;
    limits->scope.user = memory_copy_text(record->scope.user);
    limits->reason = memory_copy_text(record->reason);
    for (int i = 0; i < NAMED_LIST_COUNT; i++) {
        limits->named[i] = resource_list_copy(&record->named[i]);
    }
    return limits;
}

static void release_cluster(void *entity)
{
    Cluster *cluster = entity;
    job_table_free(&cluster->jobs);
    name_table_clear(&cluster->nodes);
    pooled_free(&cluster->pooled);
}

static void release_partition(void *entity)
{
    Partition *partition = entity;
    overrides_clear(&partition->overrides);
    bookings_free(&partition->bookings);
    queue_free(partition->queue);
    ARRAY_FREE(*partition->releases);
    billing_free_weights(&partition->spec.weights);
    ARRAY_FREE(partition->kinds);
    resource_list_free(&partition->named_in_use);
    resource_requests_free(partition->requests);
    pooled_free(&partition->pooled);
}

static void release_class(void *entity)
{
    access_free(&((JobClass *)entity)->access);
}

static void release_share_node(void *entity)
{
    ShareNode *node = entity;
    name_table_clear(&node->members);
    for (size_t i = 0; i < node->accounts.count; i++) {
        Account *account = node->accounts.items[i];
        ARRAY_FREE(account->funding->entries);
        ARRAY_FREE(account->funding->posted);
        free(account->recent_runs.ring);
        free(account);
    }
    ARRAY_FREE(node->accounts);
    ARRAY_FREE(node->children);
    ARRAY_FREE(*node->applied_limits);
}

static void release_domain(void *entity)
{
    Domain *domain = entity;
    ledger_free(domain->ledger);
    overrides_clear(&domain->overrides);
}

static void limits_free(LimitsList *list)
{
    for (size_t i = 0; i < list->count; i++) {
        limits_free_counters(list->items[i]);
        free((char *)list->items[i]->scope.user);
        free(list->items[i]->reason);
        limits_free_named(list->items[i]);
        free(list->items[i]);
    }
    ARRAY_FREE(*list);
}

void engine_free(Engine *engine)
{
    if (engine == NULL) {
        return;
    }
    changes_free(&engine->site.changes);
    registry_free(&engine->site.clusters, release_cluster);
    registry_free(&engine->site.partitions, release_partition);
    registry_free(&engine->site.nodes, node_release);
    node_kinds_free(&engine->site.node_kinds);
    requirements_sweep(&engine->requirements);
    registry_free(&engine->site.classes, release_class);
    registry_free(&engine->site.share_nodes, release_share_node);
    registry_free(&engine->site.domains, release_domain);
    limits_free(&engine->site.limits);
    entries_free(&engine->site.entries);
    overrides_clear(&engine->site.overrides);
    ARRAY_FREE(engine->site.zones);
    ARRAY_FREE(engine->site.top_projects);
    ARRAY_FREE(engine->queues.timers);
    node_use_free(&engine->queues.node_use);
    planner_free(&engine->planner);
    node_fit_free(engine->site.node_fit);
    free(engine);
}

const Site *engine_site(const Engine *engine)
{
    return &engine->site;
}

int64_t engine_now(const Engine *engine)
{
    return engine->site.now;
}

Planner *engine_planner(Engine *engine)
{
    return &engine->planner;
}

void engine_add_defaults(Engine *engine)
{
    Error unused;
    domain_add(engine, DEFAULT_NAME, NULL, 0, &unused);
    job_class_add(engine, DEFAULT_NAME, &(JobClassEdit){0}, &unused);
}

/* Moves the time on. No ledger entry and no turn of a year may fall due before `time`. */
static void advance_timers(Engine *engine, int64_t time)
{
    if (time <= engine->site.now) {
        return;
    }
    rates_apply(&engine->site);
    const Timer *timer = timers_first(&engine->queues.timers);
    while (timer != NULL && timer->due <= time) {
        engine->site.now = timer->due;
        live_jobs_refresh_job(&engine->site, timer->job);
        timer = timers_first(&engine->queues.timers);
    }
    engine->site.now = time;
}

void engine_advance(Engine *engine, int64_t time)
{
    while (engine->site.ledger_due <= time) {
        advance_timers(engine, engine->site.ledger_due);
        award_rates_apply_due(&engine->site);
    }
    advance_timers(engine, time);
}

void engine_refresh(Engine *engine)
{
    ShareNodeList changed = exhaustion_refresh(&engine->site);
    for (size_t i = 0; i < changed.count; i++) {
        live_jobs_refresh_beneath(&engine->site, changed.items[i]);
    }
    ARRAY_FREE(changed);
    rates_derive(&engine->site);
    node_fit_sync(engine->site.node_fit, &engine->site);
}

void engine_apply_rates(Engine *engine)
{
    rates_apply(&engine->site);
}

static bool check_calendars(const Engine *engine, const Overrides *site, Error *error)
{
    for (size_t i = 0; i < engine->site.domains.all.count; i++) {
        const Domain *domain = (const Domain *)engine->site.domains.all.items[i];
        Settings settings = settings_resolve(site, &domain->overrides);
        if (!ledger_check_settings(domain, &settings, error)) {
            return false;
        }
    }
    return zones_check_known(&engine->site.zones, settings_resolve(site, NULL).time_zone, error);
}

bool engine_change_settings(Engine *engine, const SettingEdit *edits, size_t count, Error *error)
{
    Overrides edited = overrides_copy(&engine->site.overrides);
    if (!overrides_edit(&edited, SCOPE_SITE, edits, count, error) ||
        !check_calendars(engine, &edited, error)) {
        overrides_clear(&edited);
        return false;
    }
    overrides_clear(&engine->site.overrides);
    engine->site.overrides = edited;
    engine->site.changes.site_settings = true;
    engine_resolve_settings(engine);
    live_jobs_refresh_all(&engine->site);
    return true;
}

bool engine_set_zone(Engine *engine, const Zone *zone, Error *error)
{
    if (!zones_set(&engine->site.zones, zone, engine->site.now, error)) {
        return false;
    }
    engine->site.changes.zones = true;
    engine_resolve_settings(engine);
    funding_find_next_due(&engine->site);
    return true;
}

void domain_resolve_settings(Engine *engine, Domain *domain)
{
    int64_t old_half_life = domain->settings.half_life;
    domain->settings = settings_resolve(&engine->site.overrides, &domain->overrides);
    if (domain->settings.half_life != old_half_life) {
        decayed_usage_change_half_life(&engine->site, domain, old_half_life);
    }
    domain->calendar.year_start = domain->settings.year_start;
    domain->calendar.zone = *zones_find(&engine->site.zones, domain->settings.time_zone);
}

void engine_resolve_settings(Engine *engine)
{
    engine->site.settings = settings_resolve(&engine->site.overrides, NULL);
    for (size_t i = 0; i < engine->site.domains.all.count; i++) {
        domain_resolve_settings(engine, (Domain *)engine->site.domains.all.items[i]);
    }
    REGISTRY_FOREACH(Partition, at, &engine->site.partitions) {
        at->settings = settings_resolve(&engine->site.overrides, &at->overrides);
    }
    rates_invalidate(&engine->site);
}

const Changes *engine_finish_changes(Engine *engine)
{
    project_merge_forward_usage(engine);
    return &engine->site.changes;
}

static size_t count_requests_and_requirements(const Site *site)
{
    size_t count = requirements_count(site->requirements);
    for (size_t i = 0; i < site->partitions.all.count; i++) {
        count +=
            resource_requests_count(((const Partition *)site->partitions.all.items[i])->requests);
    }
    return count;
}

/* Returns how many runs there are. */
static size_t mark_recent_runs(const ShareNode *node)
{
    size_t count = 0;
    for (size_t i = 0; i < node->accounts.count; i++) {
        const RecentRuns *runs = &node->accounts.items[i]->recent_runs;
        for (int64_t age = 0; age < recent_runs_kept(runs); age++, count++) {
            requirements_mark(recent_runs_latest(runs, age)->requirements);
        }
    }
    return count;
}

/* Frees the requests and the requirements that no live job or recent run has. That takes a pass
 * over the jobs, so it is next due when so many more have been made that the pass costs little for
 * each. */
static void sweep_requests(Engine *engine)
{
    const Site *site = &engine->site;
    size_t job_count = 0;
    for (size_t i = 0; i < site->partitions.all.count; i++) {
        resource_requests_sweep(((Partition *)site->partitions.all.items[i])->requests);
    }
    REGISTRY_FOREACH(const Cluster, cluster, &site->clusters) {
        for (const Job *job = cluster->jobs.first; job != NULL; job = job->next, job_count++) {
            requirements_mark(job->requirements);
        }
    }
    for (size_t i = 0; i < site->share_nodes.all.count; i++) {
        job_count += mark_recent_runs((const ShareNode *)site->share_nodes.all.items[i]);
    }
    requirements_sweep(site->requirements);
    engine->sweep_count = 2 * count_requests_and_requirements(site) + job_count / 64;
}

void engine_clear_changes(Engine *engine)
{
    changes_clear(&engine->site.changes);
    if (count_requests_and_requirements(&engine->site) > engine->sweep_count + UNSWEPT_MIN) {
        sweep_requests(engine);
    }
}
