#include <stdio.h>

#include "daemon/methods/handlers.h"
#include "daemon/store/access.h"
#include "lib/engine/commands/share_tree.h"

static Fairshare__V1__Grant *grant_to_message(Arena *arena, const char *name, const Grant *grant)
{
    Fairshare__V1__Grant *message = ARENA_MESSAGE(arena, grant);
    message->name = arena_copy_text(arena, name);
    message->role = (Fairshare__V1__Role)grant->role;
    if (grant->role == ROLE_RESOURCE_MANAGER) {
        message->cluster = arena_copy_text(arena, grant->scope);
    } else {
        message->project = arena_copy_text(arena, grant->scope);
    }
    return message;
}

/* Memory has them in the order of granting until a restart, and replies must not differ by that. */
static int compare_grants(const void *left, const void *right)
{
    const Fairshare__V1__Grant *a = *(Fairshare__V1__Grant *const *)left;
    const Fairshare__V1__Grant *b = *(Fairshare__V1__Grant *const *)right;
    int order = amount_compare(a->role, b->role);
    order = order != 0 ? order : strcmp(a->cluster, b->cluster);
    return order != 0 ? order : strcmp(a->project, b->project);
}

Fairshare__V1__Grant **grants_to_messages(const Call *call, const Caller *caller, size_t *count)
{
    static const Grant ownership = {.role = ROLE_ADMINISTRATOR};
    Grants grants = roles_of(store_roles(call->store), caller->name);
    Fairshare__V1__Grant **messages = arena_new(call->arena, grants.count + 1, sizeof(*messages));
    *count = 0;
    if (caller->is_owner && !grants_include(grants, &ownership)) {
        messages[(*count)++] = grant_to_message(call->arena, caller->name, &ownership);
    }
    for (size_t i = 0; i < grants.count; i++) {
        messages[(*count)++] = grant_to_message(call->arena, caller->name, &grants.items[i]);
    }
    qsort(messages, *count, sizeof(*messages), compare_grants);
    return messages;
}

bool handle_get_caller(Call *call)
{
    Fairshare__V1__GetCallerResponse *response = call->response;
    const Caller *caller = call->rights.caller;
    response->name = arena_copy_text(call->arena, caller->name);
    response->proof = (Fairshare__V1__Proof)caller->auth;
    response->grants = grants_to_messages(call, caller, &response->n_grants);
    return true;
}

static bool check_scope(const char *what, bool is_needed, const char *name, Role role, Error *error)
{
    if (is_needed != text_is_given(name)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "the role %s %s %s", role_name(role),
                    is_needed ? "is for one" : "takes no", what);
    }
    return !is_needed || name_check(what, name, error);
}

static bool read_grant(const Call *call, const Fairshare__V1__Grant *message, Grant *grant)
{
    Error *error = call->error;
    int role = message != NULL ? (int)message->role : ROLE_NONE;
    if (role <= ROLE_NONE || role >= ROLE_COUNT) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "give a role that this daemon knows");
    }
    grant->role = (Role)role;
    snprintf(grant->scope, sizeof(grant->scope), "%s",
             grant->role == ROLE_COORDINATOR ? project_spelling(call->site, message->project)
                                             : message->cluster);
    return name_check("caller", message->name, error) &&
           check_scope("cluster", role == ROLE_RESOURCE_MANAGER, message->cluster, grant->role,
                       error) &&
           check_scope("project", role == ROLE_COORDINATOR, message->project, grant->role, error);
}

bool handle_grant_role(Call *call)
{
    const Fairshare__V1__GrantRoleRequest *request = call->request;
    Store *store = call->store;
    Grant grant;
    if (!read_grant(call, request->grant, &grant) ||
        (grant.role == ROLE_COORDINATOR &&
         project_require(call->site, grant.scope, call->error) == NULL)) {
        return false;
    }
    if (!grants_include(roles_of(store_roles(store), request->grant->name), &grant)) {
        store_add_grant(store, request->grant->name, &grant);
    }
    return true;
}

static bool has_name(const Caller *caller, const void *name)
{
    return !caller->is_owner && strcmp(caller->name, name) == 0;
}

/* Hanging up ends their watches. The client library comes back, and is told what it may not do. */
bool handle_revoke_role(Call *call, Authenticator *authenticator)
{
    const Fairshare__V1__RevokeRoleRequest *request = call->request;
    Grant grant;
    if (!read_grant(call, request->grant, &grant)) {
        return false;
    }
    if (!store_remove_grant(call->store, request->grant->name, &grant)) {
        return FAIL(call->error, ERROR_NOT_FOUND,
                    "%s was not granted that role; see the list of roles", request->grant->name);
    }
    sign_out_matching(authenticator, has_name, request->grant->name);
    return true;
}

typedef struct {
    Arena *arena;
    ARRAY(Fairshare__V1__Grant *) messages;
} GrantList;

static void list_grant(void *context, const char *name, const Grant *grant)
{
    GrantList *list = context;
    ARRAY_PUSH(list->messages, grant_to_message(list->arena, name, grant));
}

bool handle_list_roles(Call *call)
{
    Fairshare__V1__ListRolesResponse *response = call->response;
    GrantList list = {.arena = call->arena};
    grants_visit(call->database, list_grant, &list);
    response->n_grants = list.messages.count;
    response->grants = arena_take_pointers(call->arena, list.messages.items, list.messages.count);
    return true;
}
