#include "daemon/auth/guards.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "daemon/api/jobs.h"
#include "daemon/api/messages.h"
#include "daemon/rpc/lookups.h"
#include "proto/codec/message.h"

enum {
    OWN_TOKENS_MAX = 100,
    OWN_CHANGES_MAX = 100,
    QUOTA_MIB = 8,
    QUOTA_ROW_OVERHEAD = 200,
};

#define OWN_TOKEN_LIFETIME_MAX (366 * SECONDS_PER_DAY)

/* Says that the caller may not do this, and who may. Returns false. */
__attribute__((format(printf, 2, 3))) static bool refuse(const Call *call, const char *format, ...)
{
    char who[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(who, sizeof(who), format, arguments);
    va_end(arguments);
    return FAIL(call->error, ERROR_PERMISSION_DENIED, "%s may not do that; it is for %s",
                call->author, who);
}

/* A web user must not export: a new link would let a session last for ever, and a backup makes the
 * daemon write a file. */
bool guard_check_web_user(const Call *call, const Method *method)
{
    bool only_looks = method_only_reads(method) && method->kind != METHOD_EXPORTS;
    return only_looks || !caller_is_web_user(call->rights.caller) ||
           FAIL(call->error, ERROR_PERMISSION_DENIED,
                "%s cannot be called from the status page, which only looks; use fsctl",
                method->name);
}

bool guard_check_name(const Call *call)
{
    const Caller *caller = call->rights.caller;
    if (caller->auth == AUTH_NONE) {
        return FAIL(call->error, ERROR_UNAUTHENTICATED,
                    "the daemon does not know who is calling; present a token, a client "
                    "certificate or a MUNGE credential");
    }
    if (caller->token_id != 0 &&
        caller->expiry_time <= clock_latest_time(call->clock, engine_now(call->engine))) {
        return FAIL(call->error, ERROR_UNAUTHENTICATED, "the token has expired; get a new one");
    }
    return true;
}

bool for_anybody(UNUSED const Call *call)
{
    return true;
}

bool for_users(UNUSED const Call *call)
{
    return true; /* guard_check_name has done all that is needed */
}

bool for_readers(const Call *call)
{
    return rights_include(&call->rights, ROLE_READER) || refuse(call, "a reader");
}

bool for_administrators(const Call *call)
{
    return refuse(call, "an administrator");
}

/* For a guard of several methods, whose requests all have a string field of that name. */
static const char *request_text(const Call *call, const char *name)
{
    const ProtobufCMessage *request = call->request;
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(request->descriptor, name);
    return *(const char *const *)field_value(request, field, 0);
}

/* Whether the caller is a resource manager that may add `known`, which is NULL for a new name.
 * A name that an administrator has removed stays removed. */
static bool may_auto_create(const Call *call, const Entity *known)
{
    return call->site->settings.auto_create &&
           rights_include(&call->rights, ROLE_RESOURCE_MANAGER) &&
           (known == NULL || !known->removed);
}

bool guard_run_jeopardy(const Call *call)
{
    const Fairshare__V1__RunJeopardyRequest *request = call->request;
    if (!rights_include(&call->rights, ROLE_CLOSER)) {
        return refuse(call, "a closer");
    }
    return !request->force || refuse(call, "an administrator to force a closing");
}

/* A caller who is known by a token or a certificate cannot add a token. Otherwise access would
 * outlast the token's expiry, or the certificate's authority. */
bool guard_add_token(const Call *call)
{
    const Fairshare__V1__AddTokenRequest *request = call->request;
    if (text_is_given(request->name) && strcmp(request->name, call->author) != 0) {
        return refuse(call, "an administrator to add a token for another name");
    }
    AuthMethod method = call->rights.caller->auth;
    if (method != AUTH_SOCKET && method != AUTH_MUNGE) {
        return refuse(call, "a user on the Unix socket, or one who is known by MUNGE");
    }
    if (request->lifetime > OWN_TOKEN_LIFETIME_MAX) {
        return refuse(call, "an administrator to add a token for over a year");
    }
    return tokens_count_recent(call->database, call->author,
                               clock_time(call->clock, engine_now(call->engine))) <
               OWN_TOKENS_MAX ||
           FAIL(call->error, ERROR_RESOURCE_EXHAUSTED,
                "a name may have %d tokens that are in force or less than a day old; revoke "
                "some, or wait",
                OWN_TOKENS_MAX);
}

bool guard_revoke_token(const Call *call)
{
    const Fairshare__V1__RevokeTokenRequest *request = call->request;
    const Fairshare__V1__Token *token = token_find_by_id(call->database, request->id, call->arena);
    return (token != NULL && strcmp(token->name, call->author) == 0) ||
           refuse(call, "the holder of token %" PRId64, request->id);
}

/* --- Resource managers in their own clusters, and users on their own jobs --- */

/* A NULL cluster is one that was not found, for which the error has been set already. */
static bool check_manages(const Call *call, const Cluster *cluster)
{
    if (!rights_include(&call->rights, ROLE_RESOURCE_MANAGER)) {
        return refuse(call, "a resource manager");
    }
    return cluster != NULL &&
           (rights_manage(&call->rights, cluster->entity.name) ||
            refuse(call, "the resource manager of cluster '%s'", cluster->entity.name));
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

/* Another user's job and an unknown job get the same refusal, so that it reveals nothing. */
static bool check_own_change(const Call *call, const Cluster *cluster,
                             const Fairshare__V1__JobEvent *event)
{
    if (!changes_only_rank(event)) {
        return refuse(call, "the cluster's resource manager. Users may change the priority "
                            "and value of their own jobs");
    }
    if (cluster == NULL) {
        return false;
    }
    const Job *job = job_find(cluster, event->id);
    bool is_own = job != NULL && strcmp(job->membership->entity.name, call->author) == 0 &&
                  (event->submit_time == 0 || event->submit_time == job->submit_time);
    return is_own || refuse(call, "the owner of job '%s', until it ends", event->id);
}

bool guard_report_events(const Call *call)
{
    const Fairshare__V1__ReportEventsRequest *request = call->request;
    bool is_manager = rights_include(&call->rights, ROLE_RESOURCE_MANAGER);
    if (request->n_events == 0) {
        return check_manages(call, call_cluster(call, request->cluster));
    }
    if (!is_manager && request->n_events > OWN_CHANGES_MAX) {
        return refuse(call, "a resource manager to send over %d events at once", OWN_CHANGES_MAX);
    }
    for (size_t i = 0; i < request->n_events; i++) {
        const Fairshare__V1__JobEvent *event = request->events[i];
        const Cluster *cluster = call_event_cluster(call, request->cluster, event);
        /* An event without a cluster is left for the handler to refuse. */
        bool is_managed =
            cluster != NULL ? rights_manage(&call->rights, cluster->entity.name) : is_manager;
        if (!is_managed && !check_own_change(call, cluster, event)) {
            return false;
        }
    }
    return true;
}

bool guard_own_cluster(const Call *call)
{
    return check_manages(call, call_cluster(call, request_text(call, "cluster")));
}

/* Whether the import would add a project, a member or a partition. */
static bool adds_names(const Call *call, const char *cluster)
{
    const Fairshare__V1__ImportHistoryRequest *request = call->request;
    for (size_t i = 0; i < request->n_runs && i < IMPORTED_RUNS_MAX; i++) {
        PastRun run = past_run_of(call->arena, request, cluster, request->runs[i]);
        RunLocation location;
        Error unused; /* such a run has the whole request refused */
        if (past_run_locate(call->engine, &run, &location, &unused) &&
            (location.partition == NULL || location.membership == NULL)) {
            return true;
        }
    }
    return false;
}

/* A resource manager may import runs, because its bridge does so for a run that it learns of after
 * a later run of the same job. */
bool guard_import_history(const Call *call)
{
    static const char *const fields[] = {"runs", "cluster", "dry_run", "check_only", NULL};
    const Fairshare__V1__ImportHistoryRequest *request = call->request;
    if (!text_is_given(request->cluster) || !message_sets_only(&request->base, fields)) {
        return for_administrators(call);
    }
    return check_manages(call, call_cluster(call, request->cluster)) &&
           (!adds_names(call, request->cluster) ||
            refuse(call, "an administrator to import a run of a new member or partition"));
}

bool guard_plan(const Call *call)
{
    if (rights_include(&call->rights, ROLE_READER)) {
        return true;
    }
    if (!rights_include(&call->rights, ROLE_RESOURCE_MANAGER)) {
        return refuse(call, "a resource manager or a reader. The queue is open to all");
    }
    const char *name = request_text(call, "partition");
    const Partition *partition = call_plan_scope(call, name, false).partition;
    return check_manages_partition(call, partition != NULL ? partition->entity.name : name);
}

/* A resource manager reports the hardware. Only an administrator sets prices and policies. */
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

bool guard_add_partition(const Call *call)
{
    const Fairshare__V1__AddPartitionRequest *request = call->request;
    const Entity *known = name_find(&call->site->partitions.names, request->name);
    bool is_plain = changes_only_capacity(request->edit) && !text_is_given(request->domain);
    return (may_auto_create(call, known) && is_plain &&
            rights_manage(&call->rights, request->cluster)) ||
           refuse(call, "an administrator or, with tree.auto_create, the resource manager of "
                        "the cluster that it names");
}

/* The engine refuses a partition of another cluster than the one that is checked here. */
bool guard_add_nodes(const Call *call)
{
    const Fairshare__V1__AddNodesRequest *request = call->request;
    return check_manages(call, call_nodes_cluster(call, request->cluster, request->edit));
}

bool guard_change_nodes(const Call *call)
{
    const Fairshare__V1__ChangeNodesRequest *request = call->request;
    return check_manages(call, call_nodes_cluster(call, request->cluster, request->edit));
}

bool guard_set_nodes(const Call *call)
{
    const Fairshare__V1__SetNodesRequest *request = call->request;
    const Fairshare__V1__NodeEdit *first = request->n_nodes > 0 ? request->nodes[0] : NULL;
    return check_manages(call, call_nodes_cluster(call, request->cluster, first));
}

bool guard_change_cluster(const Call *call)
{
    return check_manages(call, call_cluster(call, request_text(call, "name")));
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
    const Site *site = call->site;
    REGISTRY_FOREACH(const Partition, at, &site->partitions) {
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
    const Entity *known = name_find(&call->site->classes.names, request->name);
    bool is_plain = request->edit == NULL || states_own_factor(call, request->name, request->edit);
    return (may_auto_create(call, known) && is_plain) ||
           refuse(call, "an administrator or, with tree.auto_create, a resource manager");
}

bool guard_change_class(const Call *call)
{
    const Fairshare__V1__ChangeClassRequest *request = call->request;
    return states_own_factor(call, request->name, request->edit) || for_administrators(call);
}

/* --- Coordinators, on the share tree and on their projects' ledgers --- */

static const ShareNode *find_project(const Call *call, const char *name)
{
    return name_find(&call->site->share_nodes.names, name);
}

/* `project` must be the one that the handler will find by `name`, or NULL. */
static bool check_coordinates_node(const Call *call, const ShareNode *project, const char *name)
{
    return rights_coordinate(&call->rights, project) ||
           refuse(call, "a coordinator of project '%s'", name);
}

static bool check_coordinates(const Call *call, const char *project)
{
    return check_coordinates_node(call, find_project(call, project), project);
}

static bool changes_only_shares(const Fairshare__V1__AccountEdit *edit)
{
    static const char *const fields[] = {"domain", "shares", "clear_shares", NULL};
    return edit == NULL || message_sets_only(&edit->base, fields);
}

static bool check_only_shares(const Call *call, const Fairshare__V1__AccountEdit *edit)
{
    return changes_only_shares(edit) || refuse(call, "an administrator to set a rate");
}

/* Coordinators add no projects: a new one beside projects with awards would be under no award. */
bool guard_add_project(const Call *call)
{
    const Fairshare__V1__AddProjectRequest *request = call->request;
    const Entity *known = (const Entity *)find_project(call, request->name);
    bool is_plain = request->allocation == 0 && changes_only_shares(request->account);
    return (may_auto_create(call, known) && is_plain) ||
           refuse(call, "an administrator or, with tree.auto_create, a resource manager");
}

bool guard_change_project(const Call *call)
{
    const Fairshare__V1__ChangeProjectRequest *request = call->request;
    const ShareNode *project = find_project(call, request->name);
    if (project == NULL || !rights_coordinate(&call->rights, project->parent)) {
        return refuse(call, "a coordinator of a project above '%s'", request->name);
    }
    return check_only_shares(call, request->account);
}

/* A resource manager may not add itself, because it could then see the project. */
static bool may_auto_create_member(const Call *call, const Fairshare__V1__AddUserRequest *request)
{
    const ShareNode *project = find_project(call, request->project);
    const Entity *known = project != NULL ? name_find(&project->members, request->name) : NULL;
    return may_auto_create(call, known) &&
           (known != NULL || strcmp(request->name, call->author) != 0);
}

bool guard_add_user(const Call *call)
{
    const Fairshare__V1__AddUserRequest *request = call->request;
    return (may_auto_create_member(call, request) || check_coordinates(call, request->project)) &&
           check_only_shares(call, request->account);
}

bool guard_change_user(const Call *call)
{
    const Fairshare__V1__ChangeUserRequest *request = call->request;
    return check_coordinates(call, request->project) && check_only_shares(call, request->account);
}

/* The user's jobs move too, and must not escape a limit or a suspension. */
static bool check_keeps_limits(const Call *call, const Fairshare__V1__MoveUserRequest *request)
{
    const ShareNode *from = find_project(call, request->project);
    const ShareNode *to = find_project(call, request->to_project);
    for (size_t i = 0; i < call->site->limits.count; i++) {
        const Limits *limits = call->site->limits.items[i];
        const LimitScope *scope = &limits->scope;
        if (!limits_are_empty(limits) && scope->project != NULL &&
            limit_scope_covers(scope, from, request->name) &&
            !share_node_is_within(to, scope->project)) {
            return refuse(call, "an administrator to move a user out of the limits on '%s'",
                          scope->project->entity.name);
        }
    }
    return true;
}

bool guard_move_user(const Call *call)
{
    const Fairshare__V1__MoveUserRequest *request = call->request;
    return check_coordinates(call, request->project) &&
           check_coordinates(call, request->to_project) && check_keeps_limits(call, request);
}

bool guard_remove_user(const Call *call)
{
    const Fairshare__V1__RemoveUserRequest *request = call->request;
    return check_coordinates(call, request->project);
}

bool guard_read_ledger(const Call *call)
{
    const char *project = request_text(call, "project");
    if (rights_include(&call->rights, ROLE_READER)) {
        return true;
    }
    if (!text_is_given(project)) {
        return refuse(call, "a reader, or a coordinator who names the project");
    }
    return check_coordinates_node(call, name_find_ever(&call->site->share_nodes.names, project),
                                  project);
}

/* --- The guests' quotas --- */

typedef struct {
    Entity entity;
    size_t bytes;
} Spending;

bool quota_check(Quotas *quotas, const char *name, int64_t time, Error *error)
{
    if (time / SECONDS_PER_HOUR != quotas->hour) {
        registry_free(&quotas->guests, NULL);
        quotas->hour = time / SECONDS_PER_HOUR;
    }
    const Spending *spending = name_find(&quotas->guests.names, name);
    return spending == NULL || spending->bytes < (size_t)QUOTA_MIB << 20 ||
           FAIL(error, ERROR_RESOURCE_EXHAUSTED,
                "%s has made this hour's %d MiB of changes; try again from %s", name, QUOTA_MIB,
                units_format_time((quotas->hour + 1) * SECONDS_PER_HOUR).text);
}

void quota_spend(Quotas *quotas, const char *name, size_t bytes)
{
    Spending *spending = registry_ensure(&quotas->guests, &quotas->guests.names, ENTITY_MEMBERSHIP,
                                         name, sizeof(*spending));
    spending->bytes += QUOTA_ROW_OVERHEAD + bytes;
}
