/* The table of tokens. They are looked up when a caller signs in, and not kept in memory. */
#pragma once

#include <fairshare/v1/access.pb-c.h>

#include "daemon/store/database.h"
#include "proto/codec/arena.h"

/* Sets the token's id. */
void token_save(Database *database, Fairshare__V1__Token *token, const char *hash);

void token_save_revocation(Database *database, int64_t id, int64_t time);

/* In the arena, or NULL. */
Fairshare__V1__Token *token_find_by_id(Database *database, int64_t id, Arena *arena);
Fairshare__V1__Token *token_find_by_hash(Database *database, const char *hash, Arena *arena);

typedef struct {
    char name[NAME_LENGTH_MAX + 1]; /* or empty for all */
    OptionalAmount in_force_at;
} TokenFilter;

Fairshare__V1__Token **tokens_read(Database *database, const TokenFilter *filter, Arena *arena,
                                   size_t *count);

/* Those of the name that are in force, or were added within the last day. */
int64_t tokens_count_recent(Database *database, const char *name, int64_t now);
