#include "proto/codec/roles.h"

#include <strings.h>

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
