#include "proto/codec/roles.h"

#include <fairshare/v1/access.pb-c.h>
#include <strings.h>

#define SAME_AS_API(ours, theirs) _Static_assert((int)(ours) == (int)FAIRSHARE__V1__##theirs, #ours)

SAME_AS_API(ROLE_ADMINISTRATOR, ROLE__ROLE_ADMINISTRATOR);
SAME_AS_API(ROLE_RESOURCE_MANAGER, ROLE__ROLE_RESOURCE_MANAGER);
SAME_AS_API(ROLE_CLOSER, ROLE__ROLE_CLOSER);
SAME_AS_API(ROLE_COORDINATOR, ROLE__ROLE_COORDINATOR);
SAME_AS_API(ROLE_READER, ROLE__ROLE_READER);
SAME_AS_API(AUTH_SOCKET, PROOF__PROOF_SOCKET);
SAME_AS_API(AUTH_MUNGE, PROOF__PROOF_MUNGE);
SAME_AS_API(AUTH_CERTIFICATE, PROOF__PROOF_CERTIFICATE);
SAME_AS_API(AUTH_TOKEN, PROOF__PROOF_TOKEN);
SAME_AS_API(AUTH_SESSION, PROOF__PROOF_SESSION);
SAME_AS_API(AUTH_PROXY, PROOF__PROOF_PROXY);

static const char *const role_names[ROLE_COUNT] = {"",       "administrator", "resource-manager",
                                                   "closer", "coordinator",   "reader"};

static const char *const auth_method_names[AUTH_COUNT] = {
    "", "socket", "munge", "certificate", "token", "session", "proxy"};

static int position_of(const char *name, const char *const *names, int count)
{
    int position = count - 1;
    while (position > 0 && strcasecmp(name, names[position]) != 0) {
        position--;
    }
    return position;
}

const char *role_name(Role role)
{
    return role_names[role];
}

const char *auth_method_name(AuthMethod method)
{
    return auth_method_names[method];
}

Role role_named(const char *name)
{
    return (Role)position_of(name, role_names, ROLE_COUNT);
}

AuthMethod auth_method_named(const char *name)
{
    return (AuthMethod)position_of(name, auth_method_names, AUTH_COUNT);
}
