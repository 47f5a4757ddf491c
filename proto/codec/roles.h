/* The roles that a caller can have and the ways in which it can authenticate, with the words that
 * people and the database use for them. daemon/api/enums.c checks the numbers. */
#pragma once

/* fairshare.v1.Role under shorter names. */
typedef enum {
    ROLE_NONE,
    ROLE_ADMINISTRATOR,
    ROLE_RESOURCE_MANAGER,
    ROLE_CLOSER,
    ROLE_COORDINATOR,
    ROLE_READER,
    ROLE_COUNT,
} Role;

/* fairshare.v1.Proof under shorter names. */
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
const char *auth_method_name(AuthMethod method);

/* An unknown word gives ROLE_NONE or AUTH_NONE. */
Role role_named(const char *name);
AuthMethod auth_method_named(const char *name);
