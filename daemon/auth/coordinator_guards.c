/* Who may change the share tree, and read a project's ledger. */
#include "daemon/auth/guards.h"
#include "proto/codec/message.h"

static const ShareNode *find_project(const Call *call, const char *name)
{
    return name_find(&call->site->share_nodes.names, name);
}

/* `project` must be the one that the handler will find by `name`, or NULL. */
static bool check_coordinates_node(const Call *call, const ShareNode *project, const char *name)
{
    return rights_coordinate(&call->rights, project) ||
           guard_refuse(call, "a coordinator of project '%s'", name);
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
    return changes_only_shares(edit) || guard_refuse(call, "an administrator to set a rate");
}

/* A new project beside those with awards would be under none of them, so coordinators add none. */
bool guard_add_project(const Call *call)
{
    const Fairshare__V1__AddProjectRequest *request = call->request;
    const ShareNode *known = find_project(call, request->name);
    bool is_plain = request->allocation == 0 && changes_only_shares(request->account) &&
                    (known == NULL || !known->entity.removed);
    return (guard_may_auto_create(call) && is_plain) ||
           guard_refuse(call, "an administrator or, with tree.auto_create, a resource manager");
}

bool guard_change_project(const Call *call)
{
    const Fairshare__V1__ChangeProjectRequest *request = call->request;
    const ShareNode *project = find_project(call, request->name);
    if (project == NULL || !rights_coordinate(&call->rights, project->parent)) {
        return guard_refuse(call, "a coordinator of a project above '%s'", request->name);
    }
    return check_only_shares(call, request->account);
}

/* Not itself, which would show it the project, nor one whom an administrator has removed. */
static bool may_auto_create_member(const Call *call, const Fairshare__V1__AddUserRequest *request)
{
    const ShareNode *project = find_project(call, request->project);
    const Entity *known = project != NULL ? name_find(&project->members, request->name) : NULL;
    return guard_may_auto_create(call) && (known == NULL || !known->removed) &&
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

/* The user's jobs move too, and must not get out from under a limit or a suspension. */
static bool check_keeps_limits(const Call *call, const Fairshare__V1__MoveUserRequest *request)
{
    const ShareNode *from = find_project(call, request->project);
    const ShareNode *to = find_project(call, request->to_project);
    for (size_t i = 0; i < call->site->limits.count; i++) {
        const Limits *limits = call->site->limits.items[i];
        const LimitScope *scope = &limits->scope;
        if (!limits_are_empty(limits) && scope->project != NULL &&
            (scope->user[0] == '\0' || strcmp(scope->user, request->name) == 0) &&
            share_node_is_within(from, scope->project) &&
            !share_node_is_within(to, scope->project)) {
            return guard_refuse(call, "an administrator to move a user out of the limits on '%s'",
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

static bool check_may_read_ledger(const Call *call, const char *project)
{
    if (rights_include(&call->rights, ROLE_READER)) {
        return true;
    }
    if (!text_is_given(project)) {
        return guard_refuse(call, "a reader, or a coordinator who names the project");
    }
    return check_coordinates_node(call, name_find_ever(&call->site->share_nodes.names, project),
                                  project);
}

bool guard_get_statement(const Call *call)
{
    const Fairshare__V1__GetStatementRequest *request = call->request;
    return check_may_read_ledger(call, request->project);
}

bool guard_list_entries(const Call *call)
{
    const Fairshare__V1__ListEntriesRequest *request = call->request;
    return check_may_read_ledger(call, request->project);
}
