#include "daemon/identity/roles.h"

typedef struct {
    Entity entity; /* of the kind ENTITY_MEMBERSHIP, so that letter case matters as for users */
    Grants grants;
} Holder;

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
    Holder *holder =
        registry_ensure(roles, &roles->names, ENTITY_MEMBERSHIP, name, sizeof(*holder));
    ARRAY_PUSH(holder->grants, *grant);
}

void roles_remove(Roles *roles, const char *name, const Grant *grant)
{
    Holder *holder = name_find(&roles->names, name);
    if (holder != NULL && grants_include(holder->grants, grant)) {
        size_t position = position_of(holder->grants, grant);
        ARRAY_REMOVE(holder->grants, position);
    }
}

static void free_grants(void *holder)
{
    ARRAY_FREE(((Holder *)holder)->grants);
}

void roles_clear(Roles *roles)
{
    registry_free(roles, free_grants);
}

Grants roles_of(const Roles *roles, const char *name)
{
    const Holder *holder = name_find(&roles->names, name);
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
