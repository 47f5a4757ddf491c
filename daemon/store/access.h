/* The tables of access control: who has which role, the tokens, and the audit log.
 * The engine holds none of these, so handlers list their changes in a StoreChanges (store.h). */
#pragma once

#include <fairshare/v1/access.pb-c.h>

#include "daemon/identity/peer.h"
#include "daemon/identity/roles.h"
#include "daemon/store/database.h"
#include "lib/engine/model/changes.h"
#include "proto/codec/arena.h"

/* --- Roles --- */

/* Replaces the contents of `roles` with the stored grants, in the order of the names. */
void grants_load(Database *database, Roles *roles);

typedef struct {
    const char *name;
    const Grant *grant;
    bool is_revoked;
} GrantChange;

/* Makes the change both in the table and in `roles`. */
void grant_save(Database *database, Roles *roles, const GrantChange *change);

/* Revokes the role of each coordinator of a removed project. A new project may reuse its name, and
 * must not inherit them. */
void grants_drop_removed(Database *database, Roles *roles, const Changes *changes);

/* --- Tokens. They are looked up when a caller signs in, and are not kept in memory. --- */

/* Adds a token that has no id yet, and sets the id. Of any other, it stores the revocation. */
void token_save(Database *database, Fairshare__V1__Token *token, const char *hash);

/* The result is in the arena, or NULL if there is no such token. */
Fairshare__V1__Token *token_find_by_id(Database *database, int64_t id, Arena *arena);
Fairshare__V1__Token *token_find_by_hash(Database *database, const char *hash, Arena *arena);

typedef struct {
    char name[NAME_LENGTH_MAX + 1]; /* or empty for all */
    OptionalAmount in_force_at;
} TokenFilter;

/* Makes a ListTokensResponse from a TokenFilter. */
const ProtobufCMessage *tokens_read(Database *database, const void *input, Arena *arena);

/* Counts the name's tokens that are in force, or were added within the last day. */
int64_t tokens_count_recent(Database *database, const char *name, int64_t now);

/* --- The audit log, which has one row for each administrative change. --- */

typedef struct {
    int64_t sequence;
    int64_t time;
    const Peer *peer;
    const char *method;
    const ProtobufCMessage *request;
} AuditedChange;

void audit_save(Database *database, const AuditedChange *change);

typedef struct {
    const Fairshare__V1__ListAuditRequest *request;
    int64_t before_sequence; /* or 0 */
    size_t page_size;
} AuditFilter;

/* Makes a ListAuditResponse from an AuditFilter, with the latest change first. Its token is the
 * next page's `before_sequence`. */
const ProtobufCMessage *audit_read(Database *database, const void *input, Arena *arena);
