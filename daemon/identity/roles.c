#include "daemon/identity/roles.h"

typedef struct Holder {
    char *name;
    Grants grants;
    UT_hash_handle hh;
} Holder;

static Holder *find_holder(const Roles *roles, const char *name)
{
    Holder *holder = NULL;
    HASH_FIND_STR(roles->by_name, name, holder);
    return holder;
}

/* Returns the number of grants if `grant` is not among them. */
static size_t position_of(Grants grants, const Grant *grant)
{
    size_t i = 0;
    while (i < grants.count && (grants.items[i].role != grant->role ||
                                strcmp(grants.items[i].scope, grant->scope) != 0)) {
        i++;
    }
    return i;
}

bool grants_include(Grants grants, const Grant *grant)
{
    return position_of(grants, grant) < grants.count;
}

void roles_add(Roles *roles, const char *name, const Grant *grant)
{
    Holder *holder = find_holder(roles, name);
    if (holder == NULL) {
        holder = memory_new(1, sizeof(*holder));
        holder->name = memory_copy_text(name);
        HASH_ADD_KEYPTR(hh, roles->by_name, holder->name, strlen(name), holder);
    }
    ARRAY_PUSH(holder->grants, *grant);
}

void roles_remove(Roles *roles, const char *name, const Grant *grant)
{
    Holder *holder = find_holder(roles, name);
    if (holder != NULL && grants_include(holder->grants, grant)) {
        size_t position = position_of(holder->grants, grant);
        ARRAY_REMOVE(holder->grants, position);
    }
}

void roles_clear(Roles *roles)
{
    Holder *holder = roles->by_name;
    HASH_CLEAR(hh, roles->by_name);
    while (holder != NULL) {
        Holder *next = holder->hh.next;
        ARRAY_FREE(holder->grants);
        free(holder->name);
        free(holder);
        holder = next;
    }
}

Grants roles_of(const Roles *roles, const char *name)
{
    const Holder *holder = find_holder(roles, name);
    return holder != NULL ? holder->grants : (Grants){0};
}

Rights rights_of(const Roles *roles, const Caller *caller)
{
    return (Rights){caller, roles_of(roles, caller->name)};
}

/* A `scope` of NULL stands for any. */
static bool has_role(const Rights *rights, Role role, const char *scope)
{
    bool has_it = rights->caller->is_owner;
    for (size_t i = 0; !has_it && i < rights->grants.count; i++) {
        const Grant *grant = &rights->grants.items[i];
        has_it = grant->role == ROLE_ADMINISTRATOR ||
                 (grant->role == role && (scope == NULL || strcmp(grant->scope, scope) == 0));
    }
    return has_it;
}

bool rights_include(const Rights *rights, Role role)
{
    return has_role(rights, role, NULL);
}

bool rights_manage(const Rights *rights, const char *cluster)
{
    return has_role(rights, ROLE_RESOURCE_MANAGER, cluster);
}

bool rights_coordinate(const Rights *rights, const ShareNode *project)
{
    while (project != NULL && !has_role(rights, ROLE_COORDINATOR, project->entity.name)) {
        project = project->parent;
    }
    return project != NULL || rights_include(rights, ROLE_ADMINISTRATOR);
}

bool rights_give_precedence(const Rights *rights)
{
    return !caller_is_web_user(rights->caller) && rights_include(rights, ROLE_RESOURCE_MANAGER);
}
