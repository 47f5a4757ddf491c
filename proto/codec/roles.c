#include "proto/codec/roles.h"

#include <strings.h>

static const char *const role_names[ROLE_COUNT] = {"",       "administrator", "resource-manager",
                                                   "closer", "coordinator",   "reader"};

static const char *const proof_names[PROOF_COUNT] = {"",      "socket",  "munge", "certificate",
                                                     "token", "session", "proxy"};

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

const char *proof_name(Proof proof)
{
    return proof_names[proof];
}

Role role_named(const char *name)
{
    return (Role)position_of(name, role_names, ROLE_COUNT);
}

Proof proof_named(const char *name)
{
    return (Proof)position_of(name, proof_names, PROOF_COUNT);
}
