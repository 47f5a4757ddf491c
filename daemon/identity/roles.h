/* Roles, and the rights that they give a caller. The store keeps a Roles in step with the table
 * role_grants. Each call takes its Rights from there, and guards and handlers then ask those. */
#pragma once

#include "daemon/identity/peer.h"
#include "lib/engine/model/share_node.h"

typedef struct {
    Role role;
    char scope[NAME_LENGTH_MAX + 1]; /* a resource manager's cluster, or a coordinator's project */
} Grant;

typedef ARRAY(Grant) Grants;

/* The grants of each name. Empty when zeroed. */
typedef Registry Roles;

void roles_add(Roles *roles, const char *name, const Grant *grant);
void roles_remove(Roles *roles, const char *name, const Grant *grant);
void roles_clear(Roles *roles);

/* Borrowed until the roles change. */
Grants roles_of(const Roles *roles, const char *name);

bool grants_include(Grants grants, const Grant *grant);

/* What one caller may do, for the length of a call. */
typedef struct {
    const Caller *caller;
    Grants grants;
} Rights;

Rights rights_of(const Roles *roles, const Caller *caller);

/* Whether the caller has the role in any scope. For all these, an administrator has every role. */
bool rights_include(const Rights *rights, Role role);

/* Whether the caller is a resource manager of the cluster. */
bool rights_manage(const Rights *rights, const char *cluster);

/* Whether the caller coordinates the project or one above it. `project` may be NULL. */
bool rights_coordinate(const Rights *rights, const ShareNode *project);

/* Administrators and resource managers are served before the others, who are guests. On the
 * status page everybody is a guest. */
bool rights_give_precedence(const Rights *rights);
