#include "daemon/store/token_rows.h"

#define SELECT_TOKENS                                                                              \
    "SELECT id, name, author, reason, entry_time, expiry_time, revocation_time FROM tokens "

#define IN_FORCE "(revocation_time IS NULL AND expiry_time > ?2)"

void token_save(Database *database, Fairshare__V1__Token *token, const char *hash)
{
    Query query = query_begin(
        database, "INSERT INTO tokens (id, hash, name, author, reason, entry_time, expiry_time, "
                  "revocation_time) VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)");
    query_bind_text(&query, hash);
    query_bind_text(&query, token->name);
    query_bind_text(&query, token->author);
    query_bind_text(&query, token->reason);
    query_bind(&query, token->entry_time);
    query_bind(&query, token->expiry_time);
    query_run(&query);
    token->id = sqlite3_last_insert_rowid(database->handle);
}

void token_save_revocation(Database *database, int64_t id, int64_t time)
{
    Query query = query_begin(database, "UPDATE tokens SET revocation_time = ? WHERE id = ?");
    query_bind(&query, time);
    query_bind(&query, id);
    query_run(&query);
}

static Fairshare__V1__Token *read_token(Query *query, Arena *arena)
{
    Fairshare__V1__Token *token = ARENA_MESSAGE(arena, token);
    token->id = query_integer(query);
    token->name = arena_copy_text(arena, query_text(query));
    token->author = arena_copy_text(arena, query_text(query));
    token->reason = arena_copy_text(arena, query_text(query));
    token->entry_time = query_integer(query);
    token->expiry_time = query_integer(query);
    token->revocation_time = query_integer(query);
    return token;
}

static Fairshare__V1__Token *read_only_token(Query *query, Arena *arena)
{
    Fairshare__V1__Token *token = NULL;
    while (query_next_row(query)) {
        token = read_token(query, arena);
    }
    return token;
}

Fairshare__V1__Token *token_find_by_id(Database *database, int64_t id, Arena *arena)
{
    Query query = query_begin(database, SELECT_TOKENS "WHERE id = ?");
    query_bind(&query, id);
    return read_only_token(&query, arena);
}

Fairshare__V1__Token *token_find_by_hash(Database *database, const char *hash, Arena *arena)
{
    Query query = query_begin(database, SELECT_TOKENS "WHERE hash = ?");
    query_bind_text(&query, hash);
    return read_only_token(&query, arena);
}

Fairshare__V1__Token **tokens_read(Database *database, const TokenFilter *filter, Arena *arena,
                                   size_t *count)
{
    Query query =
        query_begin(database, SELECT_TOKENS "WHERE ?1 IN ('', name) "
                                            "AND (?2 IS NULL OR " IN_FORCE ") ORDER BY id");
    query_bind_text(&query, filter->name);
    query_bind_optional(&query, filter->in_force_at);
    ARRAY(Fairshare__V1__Token *) tokens = {0};
    while (query_next_row(&query)) {
        ARRAY_PUSH(tokens, read_token(&query, arena));
    }
    *count = tokens.count;
    return arena_take_pointers(arena, tokens.items, tokens.count);
}

int64_t tokens_count_recent(Database *database, const char *name, int64_t now)
{
    Query query = query_begin(database, "SELECT count(*) FROM tokens "
                                        "WHERE name = ?1 AND (" IN_FORCE " OR entry_time > ?3)");
    query_bind_text(&query, name);
    query_bind(&query, now);
    query_bind(&query, now - SECONDS_PER_DAY);
    return query_only_integer(&query);
}
