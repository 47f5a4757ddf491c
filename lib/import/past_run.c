#include "lib/import/past_run.h"

#include <stdio.h>

#include "lib/engine.h"
#include "lib/jobs/lifecycle.h"
#include "lib/tree/tree.h"

static bool check_times(const Engine *engine, const PastRun *run, Error *error)
{
    int64_t latest = engine->now + CLOCK_LEAD_MAX;
    const int64_t times[] = {run->submit_time, run->not_before, run->start_time, run->end_time};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        if (times[i] < 0 || times[i] > latest) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "job '%s' is dated before 1970, or over a day ahead of the daemon's time, "
                        "%s; check both clocks",
                        run->id, units_format_time(engine->now).text);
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

static bool check_run(const Engine *engine, const PastRun *run, Error *error)
{
    if (run->outcome < OUTCOME_FINISHED || run->outcome > OUTCOME_REQUEUED) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the outcome must be finished, cancelled or requeued");
    }
    return name_check("job id", run->id, error) && name_check("project", run->project, error) &&
           name_check("user", run->user, error) &&
           name_check("partition", past_run_partition_name(run), error) &&
           check_times(engine, run, error) && check_size(run->size, error) &&
           check_size(run->new_capacity, error);
}

const char *past_run_partition_name(const PastRun *run)
{
    return text_is_given(run->partition) ? run->partition : DEFAULT_NAME;
}

const char *past_run_choose_cluster(const Engine *engine, const char *source, Error *error)
{
    if (!text_is_given(source) || name_find_present(&engine->clusters.names, source) != NULL ||
        partition_next(engine, NULL) == NULL) {
        return source;
    }
    /* Two clusters' jobs share ids, and must not be mixed by oversight. */
    for (Partition *at = partition_next(engine, NULL); at; at = partition_next(engine, at)) {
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

static bool find_cluster(const Engine *engine, const char *name, Cluster **cluster, Error *error)
{
    if (text_is_given(name)) {
        *cluster = name_find(&engine->clusters.names, name);
        return name_check("cluster", name, error);
    }
    if (partition_next(engine, NULL) == NULL) {
        *cluster = name_find(&engine->clusters.names, DEFAULT_NAME);
        return true;
    }
    *cluster = name_resolve(&engine->clusters.names, ENTITY_CLUSTER, NULL, error);
    return *cluster != NULL;
}

static Partition *find_present(const Engine *engine, const Cluster *cluster, const char *name)
{
    Partition *named = name_find_present(&engine->partitions.names, name);
    if (named != NULL && named->cluster == cluster) {
        return named;
    }
    for (Partition *at = partition_next(engine, NULL); at; at = partition_next(engine, at)) {
        if (at->cluster == cluster && partition_has_part(at, name)) {
            return at;
        }
    }
    return NULL;
}

static bool find_partition(const Engine *engine, const PastRun *run, RunPlace *place, Error *error)
{
    const Cluster *cluster = place->cluster;
    if (!text_is_given(run->partition) && cluster != NULL && !cluster->entity.removed) {
        place->partition = partition_resolve_in(engine, cluster, NULL, error);
        return place->partition != NULL;
    }
    const char *name = past_run_partition_name(run);
    place->partition = find_present(engine, cluster, name);
    if (place->partition == NULL) {
        place->partition = name_find(&engine->partitions.names, name);
    }
    if (place->partition == NULL) {
        return name_resolve(&engine->domains.names, ENTITY_DOMAIN, NULL, error) != NULL ||
               FAIL_IN(error, "add the partition '%s' first", name);
    }
    return place->partition->cluster == cluster ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "partition '%s' is of the cluster '%s'; name that cluster, or another partition",
                name, place->partition->cluster->entity.name);
}

static JobClass *find_class(const Engine *engine, const PastRun *run)
{
    const NameTable *names = &engine->classes.names;
    JobClass *job_class = NULL;
    if (text_is_given(run->qos)) {
        char name[NAME_LENGTH_MAX + 2];
        snprintf(name, sizeof(name), "%s/%s", run->partition, run->qos);
        job_class = name_find(names, name);
    }
    return job_class != NULL ? job_class : name_find(names, DEFAULT_NAME);
}

static bool check_billable(const PastRun *run, const Partition *partition, Error *error)
{
    for (Resource i = RESOURCE_GPUS; run->has_only_cores && partition && i < RESOURCE_COUNT; i++) {
        if (partition->spec.weights.of[i].numerator != 0 && run->size.of[i] == 0) {
            return FAIL(error, ERROR_FAILED_PRECONDITION,
                        "partition '%s' bills for %s, but only the cores of job '%s' are known; "
                        "use sacct -P, with the column AllocTRES",
                        partition->entity.name, resource_name(i), run->id);
        }
    }
    return true;
}

bool past_run_locate(const Engine *engine, const PastRun *run, RunPlace *place, Error *error)
{
    *place = (RunPlace){0};
    if (!check_run(engine, run, error) ||
        !find_cluster(engine, run->cluster, &place->cluster, error) ||
        !find_partition(engine, run, place, error)) {
        return false;
    }
    place->job_class = find_class(engine, run);
    place->project = name_find(&engine->nodes.names, run->project);
    if (place->project != NULL) {
        place->membership = name_find(&place->project->members, run->user);
    }
    return check_billable(run, place->partition, error);
}

static Width width_of(const PastRun *run, const RunPlace *place)
{
    StatedBilling stated = {0};
    Error unused;
    billing_parse_stated(run->billing_rate, &stated.rate, &unused);
    billing_parse_stated(run->usage_factor, &stated.factor, &unused);
    return billing_width(place->partition != NULL ? &place->partition->spec.weights : &WEIGHTS_NONE,
                         stated.rate, job_class_factor(&place->job_class->spec, stated.factor),
                         &run->size);
}

int64_t past_run_usage(const PastRun *run, const RunPlace *place)
{
    return width_usage(width_of(run, place), run->run_time);
}

static Node *add_membership(Engine *engine, Node *project, const char *user)
{
    if (!project->entity.removed) {
        Error unused;
        return tree_add(engine, ENTITY_MEMBERSHIP, user, project, &(AccountEdit){0}, &unused);
    }
    Node *membership = node_create(engine, ENTITY_MEMBERSHIP, user, project);
    membership->entity.removed = true;
    changes_note_entity(&engine->changes, &membership->entity);
    return membership;
}

static void complete_place(Engine *engine, const PastRun *run, RunPlace *place)
{
    Error unused;
    if (place->partition == NULL) {
        PartitionEdit edit = {0};
        for (Resource i = RESOURCE_CORES; i < RESOURCE_COUNT; i++) {
            edit.capacity[i] = amount_given(run->new_capacity.of[i]);
        }
        place->partition = partition_add(engine, past_run_partition_name(run),
                                         (PartitionPlace){.cluster = run->cluster}, &edit, &unused);
        place->cluster = place->partition->cluster;
    }
    if (place->project == NULL) {
        place->project =
            tree_add(engine, ENTITY_PROJECT, run->project, NULL, &(AccountEdit){0}, &unused);
    }
    if (place->membership == NULL) {
        place->membership = add_membership(engine, place->project, run->user);
    }
}

static Job *job_for(Engine *engine, const PastRun *run, const RunPlace *place, Job *ended)
{
    Job *job = ended;
    if (job == NULL) {
        job = job_create(run->id);
        job->serial = ++engine->last_serial;
        job->cluster = place->cluster;
        job->submit_time = run->submit_time;
        job->run_number = 1;
        job->priority = PRIORITY_DEFAULT;
        job->not_before = run->not_before;
    } else if (job->run != NULL) {
        run_free(job->run);
        job->run_number++;
    }
    job->membership = place->membership;
    job->partition = place->partition;
    job->job_class = place->job_class;
    job->shape = (Shape){.size = run->size, .time_limit = run->time_limit};
    job->has_own_limit = run->time_limit > 0;
    job->shape.time_limit = job_effective_limit(job);
    job->waited += amount_max(run->start_time - amount_max(run->submit_time, run->not_before), 0);
    return job;
}

void past_run_enter(Engine *engine, const PastRun *run, RunPlace *place, Job *ended)
{
    complete_place(engine, run, place);
    bool has_later_run = ended != NULL && ended->run != NULL && ended->end_time > run->end_time;
    JobState last_state = has_later_run ? ended->state : JOB_LOST;
    int64_t last_end_time = has_later_run ? ended->end_time : 0;
    Job *job = job_for(engine, run, place, ended);
    job->run = memory_new(1, sizeof(Run));
    *job->run = (Run){
        .job = job,
        .number = job->run_number,
        .start_time = run->start_time,
        .end_time = run->end_time,
        .width = width_of(run, place),
        .lineage = lineage_of(place->membership, place->partition->domain),
    };
    if (run->start_time + run->run_time < run->end_time) {
        run_suspend(job->run, run->start_time + run->run_time);
        run_resume(job->run, run->end_time);
    }
    /* To the end that the run has already, so the values are neither charged nor repaid. */
    lifecycle_correct(engine, job, run->outcome, run->end_time);
    if (has_later_run) {
        job->run_number -= run->outcome == OUTCOME_REQUEUED;
        job->state = last_state;
        job->end_time = last_end_time;
    }
}
