/* Roles and proofs, with the words that people and the database use for them. The numbers are those
 * of access.proto. */
#pragma once

typedef enum {
    ROLE_NONE,
    ROLE_ADMINISTRATOR,
    ROLE_RESOURCE_MANAGER,
    ROLE_CLOSER,
    ROLE_COORDINATOR,
    ROLE_READER,
    ROLE_COUNT,
} Role;

typedef enum {
    AUTH_NONE,
    AUTH_SOCKET,
    AUTH_MUNGE,
    AUTH_CERTIFICATE,
    AUTH_TOKEN,
    AUTH_SESSION,
    AUTH_PROXY,
    AUTH_COUNT,
} AuthMethod;

const char *role_name(Role role);
const char *auth_method_name(AuthMethod proof);

/* The one with the number 0 for an unknown word. */
Role role_named(const char *name);
AuthMethod auth_method_named(const char *name);
