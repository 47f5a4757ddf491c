/* The tables of access control: who has which role, the tokens, and the audit log.
 *
 * The engine holds none of these. Their rows are written directly, in the transaction of the
 * command that changes them. */
#pragma once

#include <fairshare/v1/access.pb-c.h>

#include "daemon/identity/peer.h"
#include "daemon/identity/roles.h"
#include "daemon/store/database.h"
#include "proto/codec/arena.h"

/* --- Roles. Change them through store.h, which also updates its copy in memory. --- */

/* Replaces the contents of `roles` with the stored grants. */
void grants_load(Database *database, Roles *roles);

/* Visits every grant, in the order of the names. */
void grants_visit(Database *database,
                  void (*visit)(void *context, const char *name, const Grant *grant),
                  void *context);

void grant_insert(Database *database, const char *name, const Grant *grant);
void grant_delete(Database *database, const char *name, const Grant *grant);

/* Deletes the coordinators of the projects that are stored as removed. */
void grants_delete_orphans(Database *database);

/* --- Tokens. They are looked up when a caller signs in, and are not kept in memory. --- */

/* Sets the token's id. */
void token_save(Database *database, Fairshare__V1__Token *token, const char *hash);

void token_save_revocation(Database *database, int64_t id, int64_t time);

/* The result is in the arena, or NULL if there is no such token. */
Fairshare__V1__Token *token_find_by_id(Database *database, int64_t id, Arena *arena);
Fairshare__V1__Token *token_find_by_hash(Database *database, const char *hash, Arena *arena);

typedef struct {
    char name[NAME_LENGTH_MAX + 1]; /* or empty for all */
    OptionalAmount in_force_at;
} TokenFilter;

Fairshare__V1__Token **tokens_read(Database *database, const TokenFilter *filter, Arena *arena,
                                   size_t *count);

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

/* Reads one page, the latest change first. Its token is the next page's `before_sequence`. */
Fairshare__V1__ListAuditResponse *audit_read(Database *database, const AuditFilter *filter,
                                             Arena *arena);
