#include "client/simulator/site.h"

#include "lib/common/zone_file.h"
#include "lib/engine/commands/classes.h"
#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/partitions.h"
#include "lib/engine/commands/settings.h"
#include "lib/engine/commands/share_tree.h"

/* The total of the shares of siblings. Among the numbers up to SHARES_MAX this one has the most
 * divisors, so the usual fractions stay exact. */
#define ALL_SHARES INT64_C(963761198400)

Resources recorded_resources(const Fairshare__V1__Resources *message)
{
    return (Resources){{message->cores, message->gpus, message->memory_mib, message->nodes}};
}

static bool add_partition(Engine *engine, const RecordedSite *site, Error *error)
{
    const Fairshare__V1__Partition *partition = site->partition;
    const Fairshare__V1__Weights *weights = partition->weights;
    PartitionEdit edit = {0};
    if (!site->keeps_bills) {
        edit = (PartitionEdit){
            .weights = {weights->core, weights->gpu, weights->memory_gib, weights->node},
            .combine_weights = weights->combine};
    }
    Resources capacity = recorded_resources(partition->capacity);
    for (int i = 0; !partition->has_nodes && i < RESOURCE_COUNT; i++) {
        edit.capacity[i] = amount_given(capacity.of[i]);
    }
    return partition_add(engine, partition->name, (PartitionLocation){0}, &edit, error) != NULL;
}

static bool add_class(Engine *engine, const Fairshare__V1__JobClass *described, Error *error)
{
    JobClassEdit edit = {
        .tier = amount_given(described->tier),
        .charge_factor = described->charge_factor,
        .max_value = amount_given(described->max_value),
    };
    JobClass *job_class = name_find(&engine_site(engine)->classes.names, described->name);
    return job_class != NULL ? job_class_change(engine, job_class, &edit, error)
                             : job_class_add(engine, described->name, &edit, error) != NULL;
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
    ShareNode *parent = name_find(&engine_site(engine)->share_nodes.names, node->parent);
    if (text_is_given(node->user)) {
        return name_find(&parent->members, node->user) != NULL ||
               tree_add(engine, ENTITY_MEMBERSHIP, node->user, parent, &edit, error) != NULL;
    }
    /* With a recovery rate of its own, a project that ranks last would no longer rank last. */
    edit.rate = node->goes_last ? NULL : node->recovery_rate;
    return project_find(engine_site(engine), node->project) != NULL ||
           tree_add(engine, ENTITY_PROJECT, node->project, parent, &edit, error) != NULL;
}

bool recorded_site_fill(const RecordedSite *site, Engine *engine, Error *error)
{
    bool is_filled = add_partition(engine, site, error);
    for (size_t i = 0; is_filled && i < site->classes->n_classes; i++) {
        is_filled = add_class(engine, site->classes->classes[i], error);
    }
    for (size_t i = 0; is_filled && i < site->removed_classes.count; i++) {
        is_filled = job_class_add(engine, site->removed_classes.items[i], &(JobClassEdit){0},
                                  error) != NULL;
    }
    for (size_t i = 0; is_filled && i < site->shares->n_nodes; i++) {
        is_filled = add_node(engine, site->shares->nodes[i], error);
    }
    return is_filled;
}

static bool apply_settings(Engine *engine, const Overrides *settings, Error *error)
{
    SettingEdit edits[SETTING_COUNT];
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *value = settings->values[i];
        edits[i] = (SettingEdit){setting_definitions[i].key, value != NULL ? value : ""};
    }
    Zone zone;
    return zone_file_read(settings_resolve(settings, NULL).time_zone, &zone, error) &&
           engine_set_zone(engine, &zone, error) &&
           engine_change_settings(engine, edits, SETTING_COUNT, error);
}

/* Adds a project of the trace if the engine lacks it. In a history, only a project that the site
 * has since removed can be missing. Such a project gets no shares or rate of its own. */
static ShareNode *ensure_project(Engine *engine, ReplaySite site, const TraceProject *project,
                                 Error *error)
{
    ShareNode *node = name_find(&engine_site(engine)->share_nodes.names, project->entity.name);
    if (node != NULL) {
        return node;
    }
    ShortText rate = trace_recovery_rate(site.trace, project);
    AccountEdit edit = {0};
    if (site.recorded == NULL) {
        edit.shares = amount_given(site_file_default_shares(site.trace, project));
        edit.rate = rate.text;
    }
    return tree_add(engine, ENTITY_PROJECT, project->entity.name, NULL, &edit, error);
}

static bool add_members(Engine *engine, ShareNode *node, const TraceProject *project, Error *error)
{
    for (const Entity *user = project->users.head; user != NULL; user = user->hh.next) {
        if (name_find(&node->members, user->name) == NULL &&
            !tree_add(engine, ENTITY_MEMBERSHIP, user->name, node, &(AccountEdit){0}, error)) {
            return false;
        }
    }
    return true;
}

static bool add_projects(Engine *engine, ReplaySite site, Error *error)
{
    REGISTRY_FOREACH(const TraceProject, project, &site.trace->projects) {
        if (site_file_has_project(site.file, project)) {
            continue;
        }
        ShareNode *node = ensure_project(engine, site, project, error);
        if (node == NULL || !add_members(engine, node, project, error)) {
            return false;
        }
    }
    return site.file == NULL || site_engine_enter_awards(engine, site.file, error);
}

Resources replay_pool(const Trace *trace)
{
    Resources pool = trace->machine != NULL ? trace->machine->pool : (Resources){{0}};
    pool.of[RESOURCE_CORES] = machine_has_nodes(trace->machine) ? 0 : trace->cores;
    return pool;
}

static bool add_whole_partition(Engine *engine, const Trace *trace, Error *error)
{
    Resources pool = replay_pool(trace);
    PartitionEdit edit = {0};
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        edit.capacity[i] = (OptionalAmount){pool.of[i] > 0, pool.of[i]};
    }
    return partition_add(engine, REPLAY_PARTITION, (PartitionLocation){0}, &edit, error) != NULL;
}

Engine *site_engine_create(ReplaySite site, Error *error)
{
    Engine *engine = engine_create(replay_start_time(site));
    engine_add_defaults(engine);
    const ReplayMachine *machine = site.trace->machine;
    bool has_partition = site.recorded != NULL ? recorded_site_fill(site.recorded, engine, error)
                                               : add_whole_partition(engine, site.trace, error);
    if (!has_partition || (machine != NULL && !machine_add_parts(machine, engine, error)) ||
        !apply_settings(engine, site.settings, error) || !add_projects(engine, site, error)) {
        engine_free(engine);
        return NULL;
    }
    engine_refresh(engine);
    return engine;
}

bool site_engine_enter_awards(Engine *engine, const SiteFile *file, Error *error)
{
    AwardImportResult result = {0};
    bool is_applied = site_file_import(file, engine, &result);
    if (!is_applied) {
        *error = result.problems.items[0].error;
    }
    award_import_result_free(&result);
    engine_clear_changes(engine);
    return is_applied;
}
