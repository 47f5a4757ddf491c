/* What a resource manager may do in its own cluster, and a user to their own jobs. */
#include <stdio.h>

#include "daemon/api/jobs.h"
#include "daemon/api/messages.h"
#include "daemon/auth/guards.h"
#include "daemon/rpc/lookups.h"
#include "proto/codec/message.h"

enum {
    OWN_CHANGES_MAX = 100
};

/* NULL stands for a cluster that could not be found; the error says so already. */
static bool check_manages(const Call *call, const Cluster *cluster)
{
    if (!rights_include(&call->rights, ROLE_RESOURCE_MANAGER)) {
        return guard_refuse(call, "a resource manager");
    }
    return cluster != NULL &&
           (rights_manage(&call->rights, cluster->entity.name) ||
            guard_refuse(call, "the resource manager of cluster '%s'", cluster->entity.name));
}

static bool check_manages_partition(const Call *call, const char *name)
{
    const Partition *partition = call_partition(call, name);
    return check_manages(call, partition != NULL ? partition->cluster : NULL);
}

static bool changes_only_rank(const Fairshare__V1__JobEvent *event)
{
    static const char *const of_event[] = {"id", "submit_time", "change", NULL};
    static const char *const of_change[] = {"priority", "value", NULL};
    return event->kind_case == FAIRSHARE__V1__JOB_EVENT__KIND_CHANGE &&
           message_sets_only(&event->base, of_event) &&
           message_sets_only(&event->change->base, of_change);
}

/* The same words for another's job and for none, so that they give nothing away. */
static bool check_own_change(const Call *call, const Cluster *cluster,
                             const Fairshare__V1__JobEvent *event)
{
    if (!changes_only_rank(event)) {
        return guard_refuse(call, "the cluster's resource manager. Users may change the priority "
                                  "and value of their own jobs");
    }
    if (cluster == NULL) {
        return false;
    }
    const Job *job = job_find(cluster, event->id);
    bool is_own = job != NULL && strcmp(job->membership->entity.name, call->author) == 0 &&
                  (event->submit_time == 0 || event->submit_time == job->submit_time);
    return is_own || guard_refuse(call, "the owner of job '%s', until it ends", event->id);
}

bool guard_report_events(const Call *call)
{
    const Fairshare__V1__ReportEventsRequest *request = call->request;
    bool is_manager = rights_include(&call->rights, ROLE_RESOURCE_MANAGER);
    if (request->n_events == 0) {
        return check_manages(call, call_cluster(call, request->cluster));
    }
    if (!is_manager && request->n_events > OWN_CHANGES_MAX) {
        return guard_refuse(call, "a resource manager to send over %d events at once",
                            OWN_CHANGES_MAX);
    }
    for (size_t i = 0; i < request->n_events; i++) {
        const Fairshare__V1__JobEvent *event = request->events[i];
        const Cluster *cluster = call_event_cluster(call, request->cluster, event);
        /* The handler refuses by itself an event that has no cluster. */
        bool is_managed =
            cluster != NULL ? rights_manage(&call->rights, cluster->entity.name) : is_manager;
        if (!is_managed && !check_own_change(call, cluster, event)) {
            return false;
        }
    }
    return true;
}

bool guard_begin_sync(const Call *call)
{
    const Fairshare__V1__BeginSyncRequest *request = call->request;
    return check_manages(call, call_cluster(call, request->cluster));
}

bool guard_end_sync(const Call *call)
{
    const Fairshare__V1__EndSyncRequest *request = call->request;
    return check_manages(call, call_cluster(call, request->cluster));
}

/* Whether the import would add a project, a member or a partition. */
static bool adds_names(const Call *call, const char *cluster)
{
    const Fairshare__V1__ImportHistoryRequest *request = call->request;
    for (size_t i = 0; i < request->n_runs && i < IMPORTED_RUNS_MAX; i++) {
        PastRun run = past_run_of(request, cluster, request->runs[i]);
        RunLocation place;
        Error unused; /* such a run has the whole request refused */
        if (past_run_locate(call->engine, &run, &place, &unused) &&
            (place.partition == NULL || place.membership == NULL)) {
            return true;
        }
    }
    return false;
}

/* A bridge imports a run that turns up after a later one of its job. */
bool guard_import_history(const Call *call)
{
    static const char *const fields[] = {"runs", "cluster", "dry_run", "check_only", NULL};
    const Fairshare__V1__ImportHistoryRequest *request = call->request;
    if (!text_is_given(request->cluster) || !message_sets_only(&request->base, fields)) {
        return for_administrators(call);
    }
    return check_manages(call, call_cluster(call, request->cluster)) &&
           (!adds_names(call, request->cluster) ||
            guard_refuse(call, "an administrator to import a run of a new member or partition"));
}

static bool check_may_plan(const Call *call, const char *partition)
{
    if (rights_include(&call->rights, ROLE_READER)) {
        return true;
    }
    return rights_include(&call->rights, ROLE_RESOURCE_MANAGER)
               ? check_manages_partition(call, partition)
               : guard_refuse(call, "a resource manager or a reader. The queue is open to all");
}

bool guard_get_plan(const Call *call)
{
    const Fairshare__V1__GetPlanRequest *request = call->request;
    return check_may_plan(call, request->partition);
}

bool guard_watch_plan(const Call *call)
{
    const Fairshare__V1__WatchPlanRequest *request = call->request;
    return check_may_plan(call, request->partition);
}

/* What the machine has is the manager's to say. What it costs, and the order, are the site's. */
static bool changes_only_capacity(const Fairshare__V1__PartitionEdit *edit)
{
    static const char *const fields[] = {"capacity", "available", "max_time", NULL};
    return edit == NULL || message_sets_only(&edit->base, fields);
}

bool guard_change_partition(const Call *call)
{
    const Fairshare__V1__ChangePartitionRequest *request = call->request;
    return changes_only_capacity(request->edit) ? check_manages_partition(call, request->name)
                                                : for_administrators(call);
}

/* A name that was removed stays so: an administrator meant it. */
bool guard_add_partition(const Call *call)
{
    const Fairshare__V1__AddPartitionRequest *request = call->request;
    const Partition *known = name_find(&call->site->partitions.names, request->name);
    bool is_plain = changes_only_capacity(request->edit) && !text_is_given(request->domain) &&
                    (known == NULL || !known->entity.removed);
    return (guard_may_auto_create(call) && is_plain &&
            rights_manage(&call->rights, request->cluster)) ||
           guard_refuse(call, "an administrator or, with tree.auto_create, the resource manager of "
                              "the cluster that it names");
}

/* A resource manager states the factors of its own classes, which are named PARTITION/QOS. */
static bool states_own_factor(const Call *call, const char *name,
                              const Fairshare__V1__JobClassEdit *edit)
{
    static const char *const fields[] = {"usage_factor", NULL};
    if (edit == NULL || !message_sets_only(&edit->base, fields)) {
        return false;
    }
    char part[NAME_LENGTH_MAX + 1];
    snprintf(part, sizeof(part), "%.*s", (int)strcspn(name, "/"), name);
    const Engine *engine = call->engine;
    for (const Partition *at = partition_next(engine_site(engine), NULL); at;
         at = partition_next(engine_site(engine), at)) {
        if (partition_has_part(at, part) &&
            rights_manage(&call->rights, at->cluster->entity.name)) {
            return true;
        }
    }
    return false;
}

bool guard_add_class(const Call *call)
{
    const Fairshare__V1__AddClassRequest *request = call->request;
    const JobClass *known = name_find(&call->site->classes.names, request->name);
    bool is_plain = request->edit == NULL || states_own_factor(call, request->name, request->edit);
    return (guard_may_auto_create(call) && is_plain && (known == NULL || !known->entity.removed)) ||
           guard_refuse(call, "an administrator or, with tree.auto_create, a resource manager");
}

bool guard_change_class(const Call *call)
{
    const Fairshare__V1__ChangeClassRequest *request = call->request;
    return states_own_factor(call, request->name, request->edit) || for_administrators(call);
}
