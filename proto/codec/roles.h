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
    PROOF_NONE,
    PROOF_SOCKET,
    PROOF_MUNGE,
    PROOF_CERTIFICATE,
    PROOF_TOKEN,
    PROOF_SESSION,
    PROOF_PROXY,
    PROOF_COUNT,
} Proof;

const char *role_name(Role role);
const char *proof_name(Proof proof);

/* The one with the number 0 for an unknown word. */
Role role_named(const char *name);
Proof proof_named(const char *name);
