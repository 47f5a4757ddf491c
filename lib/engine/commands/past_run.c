#include "lib/engine/commands/past_run.h"

#include <stdio.h>

#include "lib/common/host_list.h"
#include "lib/engine/commands/billing_terms.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/partitions.h"
#include "lib/engine/commands/share_tree.h"

/* No cluster lets a job run so long. */
#define RUN_LENGTH_MAX (5 * SECONDS_PER_YEAR)

bool past_run_is_absurd(const PastRun *run)
{
    return run->end_time - run->start_time > RUN_LENGTH_MAX;
}

bool past_run_lacks_an_id(const PastRun *run)
{
    return run->has_only_raw_id || (!text_is_given(run->raw_id) && id_has_parts(run->id));
}

static bool check_times(const Site *site, const PastRun *run, Error *error)
{
    int64_t latest = site->now + CLOCK_LEAD_MAX;
    const int64_t times[] = {run->submit_time, run->not_before, run->start_time, run->end_time};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        if (times[i] < 0 || times[i] > latest) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "job '%s' is dated before 1970, or over a day ahead of the daemon's time, "
                        "%s; check both clocks",
                        run->id, units_format_time(site->now).text);
        }
    }
    if (run->run_time <= 0 || run->run_time > run->end_time - run->start_time) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the run time of job '%s' must be above 0, and fit between its start and end",
                    run->id);
    }
    return time_limit_check(run->time_limit, error);
}

static bool check_size(Resources size, Error *error)
{
    return resources_edit(&size, (OptionalAmount[RESOURCE_COUNT]){0}, error);
}

/* A resource that nothing here has is kept: it may have existed when the job ran. */
static bool read_size(const Site *site, const PastRun *run, RunLocation *location, Error *error)
{
    OptionalAmount size[RESOURCE_COUNT];
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        size[i] = amount_given(run->size.of[i]);
    }
    ResourceList list = {0};
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < run->named_count; i++) {
        is_valid =
            resource_list_add_checked(&list, run->named[i].name, run->named[i].amount, true, error);
    }
    is_valid = is_valid && resource_list_fold(&list, size, error) &&
               resources_edit(&location->size, size, error);
    location->resources = is_valid ? requirements_share_resources(site->requirements, &list) : NULL;
    resource_list_free(&list);
    return is_valid;
}

static bool check_run(const Site *site, const PastRun *run, Error *error)
{
    if (run->outcome < OUTCOME_FINISHED || run->outcome > OUTCOME_LOST) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the outcome must be finished, cancelled, requeued or lost");
    }
    if (llabs(amount_or(run->utc_offset, 0)) > SECONDS_PER_DAY) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "the offset from UTC must be at most a day");
    }
    if (text_is_given(run->raw_id) && !name_check("raw id", run->raw_id, error)) {
        return false;
    }
    return name_check("job id", run->id, error) && name_check("project", run->project, error) &&
           name_check("user", run->user, error) &&
           name_check("partition", past_run_partition_name(run), error) &&
           check_times(site, run, error);
}

const char *past_run_partition_name(const PastRun *run)
{
    return text_is_given(run->partition) ? run->partition : DEFAULT_NAME;
}

const char *past_run_choose_cluster(const Engine *engine, const char *source, Error *error)
{
    if (!text_is_given(source) || name_find_present(&engine->site.clusters.names, source) != NULL ||
        partition_next(&engine->site, NULL) == NULL) {
        return source;
    }
    /* Two clusters may use the same job ids, so their jobs must not be mixed by mistake. */
    REGISTRY_FOREACH(Partition, at, &engine->site.partitions) {
        if (strcmp(at->cluster->entity.name, DEFAULT_NAME) != 0) {
            error_set(error, ERROR_FAILED_PRECONDITION,
                      "the jobs are of the cluster '%s', which is unknown here; give --cluster %s "
                      "to add it, or another such as --cluster %s",
                      source, source, at->cluster->entity.name);
            return NULL;
        }
    }
    return "";
}

static bool find_cluster(const Site *site, const char *name, Cluster **cluster, Error *error)
{
    if (text_is_given(name)) {
        *cluster = name_find(&site->clusters.names, name);
        return name_check("cluster", name, error);
    }
    if (partition_next(site, NULL) == NULL) {
        *cluster = name_find(&site->clusters.names, DEFAULT_NAME);
        return true;
    }
    *cluster = name_resolve(&site->clusters.names, ENTITY_CLUSTER, NULL, error);
    return *cluster != NULL;
}

/* The cluster's partition with that name, or else one whose name has it between plus signs. */
static Partition *find_present(const Site *site, const Cluster *cluster, const char *name)
{
    Partition *named = name_find_present(&site->partitions.names, name);
    if (named != NULL && named->cluster == cluster) {
        return named;
    }
    REGISTRY_FOREACH(Partition, at, &site->partitions) {
        if (at->cluster == cluster && partition_has_part(at, name)) {
            return at;
        }
    }
    return NULL;
}

static bool find_partition(const Site *site, const PastRun *run, RunLocation *location,
                           Error *error)
{
    const Cluster *cluster = location->cluster;
    if (!text_is_given(run->partition) && cluster != NULL && !cluster->entity.removed) {
        location->partition = partition_resolve_in(site, cluster, NULL, error);
        return location->partition != NULL;
    }
    const char *name = past_run_partition_name(run);
    location->partition = find_present(site, cluster, name);
    if (location->partition == NULL) {
        location->partition = name_find(&site->partitions.names, name);
    }
    if (location->partition == NULL) {
        return name_resolve(&site->domains.names, ENTITY_DOMAIN, NULL, error) != NULL ||
               FAIL_IN(error, "add the partition '%s' first", name);
    }
    return location->partition->cluster == cluster ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "partition '%s' is of the cluster '%s'; name that cluster, or another partition",
                name, location->partition->cluster->entity.name);
}

static JobClass *find_class(const Site *site, const PastRun *run)
{
    const NameTable *names = &site->classes.names;
    JobClass *job_class = NULL;
    if (text_is_given(run->qos)) {
        char name[NAME_LENGTH_MAX + 2];
        snprintf(name, sizeof(name), "%s/%s", run->partition, run->qos);
        job_class = name_find(names, name);
    }
    return job_class != NULL ? job_class : name_find(names, DEFAULT_NAME);
}

/* A resource with a weight of which the run says nothing, or NULL. */
static const char *unknown_weighted(const PastRun *run, const Weights *weights)
{
    for (Resource i = RESOURCE_GPUS; i < RESOURCE_COUNT; i++) {
        if (weights->of[i].numerator != 0 && run->size.of[i] == 0) {
            return resource_name(i);
        }
    }
    return weights->named.count > 0 && run->named_count == 0 ? weights->named.items[0].name : NULL;
}

static bool check_billable(const PastRun *run, const Partition *partition, Error *error)
{
    const char *unknown = run->has_only_cores && partition != NULL
                              ? unknown_weighted(run, &partition->spec.weights)
                              : NULL;
    return unknown == NULL ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "partition '%s' bills for %s, but only the cores of job '%s' are known; "
                "use sacct -P, with the column AllocTRES",
                partition->entity.name, unknown, run->id);
}

static Resources capacity_for_new(const PastRun *run, const RunLocation *location)
{
    return run->has_new_capacity ? run->new_capacity : location->size;
}

bool past_run_locate(const Engine *engine, const PastRun *run, RunLocation *location, Error *error)
{
    *location = (RunLocation){0};
    if (!check_run(&engine->site, run, error) || !read_size(&engine->site, run, location, error) ||
        !check_size(capacity_for_new(run, location), error) ||
        !billing_parse_stated_run(run->billing_rate, run->usage_factor, &location->stated, error) ||
        !find_cluster(&engine->site, run->cluster, &location->cluster, error) ||
        !find_partition(&engine->site, run, location, error)) {
        return false;
    }
    location->job_class = find_class(&engine->site, run);
    location->project = project_to_charge(engine, run->project);
    if (location->project != NULL) {
        location->membership = name_find(&location->project->members, run->user);
    }
    return check_billable(run, location->partition, error);
}

Placement *past_run_place(const PastRun *run, const RunLocation *location)
{
    if (!text_is_given(run->nodes) || location->partition == NULL ||
        !partition_has_nodes(location->partition)) {
        return NULL;
    }
    HostNames hosts = {0};
    NodeList nodes = {0};
    Error unused;
    const NameTable *names = &location->partition->cluster->nodes;
    bool are_known = node_names_parse(names, run->nodes, true, &hosts, &unused);
    for (size_t i = 0; are_known && i < hosts.count; i++) {
        Node *node = name_find(names, hosts.items[i]);
        ARRAY_PUSH(nodes, node);
        are_known = node != NULL;
    }
    Placement *placement = NULL;
    if (are_known && nodes.count > 0) {
        node_list_sort(&nodes);
        Placeable placeable = billing_terms_placeable(&(BillingTerms){
            location->partition, .size = location->size, .resources = location->resources});
        placement = placing_on_nodes(NULL, &placeable, &nodes);
    }
    ARRAY_FREE(nodes);
    host_names_free(&hosts);
    return placement;
}

void past_run_complete_location(Engine *engine, const PastRun *run, RunLocation *location)
{
    if (location->partition == NULL) {
        Error unused;
        PartitionEdit edit = {0};
        for (Resource i = RESOURCE_CORES; i < RESOURCE_COUNT; i++) {
            edit.capacity[i] = amount_given(capacity_for_new(run, location).of[i]);
        }
        location->partition =
            partition_add(engine, past_run_partition_name(run),
                          (PartitionLocation){.cluster = run->cluster}, &edit, &unused);
        location->cluster = location->partition->cluster;
    }
    if (location->project == NULL) {
        location->project = tree_ensure(engine, ENTITY_PROJECT, run->project, NULL);
    }
    if (location->membership == NULL && location->project->entity.removed) {
        location->membership = membership_ensure_for_usage(engine, location->project, run->user);
    } else if (location->membership == NULL) {
        location->membership = tree_ensure(engine, ENTITY_MEMBERSHIP, run->user, location->project);
    }
}
