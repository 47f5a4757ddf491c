#include "daemon/store/request_keys.h"

#include "daemon/os/checksum.h"

enum {
    WRITES_KEPT = 10000,
    PRUNE_INTERVAL = 256, /* writes */
};

static uint64_t hash_of(const char *caller, const char *key)
{
    return checksum_add(checksum_add(CHECKSUM_EMPTY, caller, strlen(caller) + 1), key, strlen(key));
}

void request_keys_load(RequestKeys *keys)
{
    key_index_clear(&keys->index);
    Query query = query_begin(
        keys->database,
        "SELECT sequence, caller, key FROM request_keys WHERE sequence > 0 ORDER BY sequence");
    while (query_next_row(&query)) {
        int64_t sequence = query_integer(&query);
        const char *caller = query_text(&query);
        key_index_add(&keys->index, hash_of(caller, query_text(&query)), sequence);
    }
}

static bool read_reply(Database *database, KeyedReply *found, Arena *arena)
{
    Query query =
        query_begin(database,
                    "SELECT request_checksum, error_code, reply FROM request_keys "
                    "WHERE sequence = ? AND caller = ? AND is_owner = ? AND key = ?",
                    found->sequence, found->caller->name, found->caller->is_owner, found->key);
    bool exists = false;
    while (query_next_row(&query)) {
        exists = true;
        found->request_checksum = query_integer(&query);
        found->error_code = (ErrorCode)query_integer(&query);
        const void *reply = query_bytes(&query, &found->reply.len);
        found->reply.data = arena_new(arena, found->reply.len + 1, 1);
        memcpy(found->reply.data, reply, found->reply.len);
    }
    return exists;
}

bool request_key_find(RequestKeys *keys, KeyedReply *found, Arena *arena)
{
    uint64_t hash = hash_of(found->caller->name, found->key);
    size_t probe = 0;
    do {
        found->sequence = key_index_next(&keys->index, hash, &probe);
    } while (found->sequence != 0 && !read_reply(keys->database, found, arena));
    return found->sequence != 0;
}

void request_key_save(RequestKeys *keys, const KeyedReply *reply, int64_t time)
{
    Query query = query_begin(
        keys->database,
        "INSERT INTO request_keys (sequence, time, caller, is_owner, key, request_checksum, "
        "error_code, reply) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        reply->sequence, time, reply->caller->name, reply->caller->is_owner, reply->key,
        reply->request_checksum, reply->error_code);
    query_bind_bytes(&query, reply->reply.data, reply->reply.len);
    query_run(&query);
    key_index_add(&keys->index, hash_of(reply->caller->name, reply->key), reply->sequence);
}

/* Each pruning covers twice as many writes as have come since the last one, so a backlog drains. */
void request_keys_prune(RequestKeys *keys, int64_t sequence, int64_t time)
{
    if (sequence % PRUNE_INTERVAL != 0) {
        return;
    }
    Database *database = keys->database;
    int64_t first = database_integer(database, "SELECT min(sequence) FROM request_keys");
    database_run(database, "DELETE FROM request_keys WHERE time < ? AND sequence <= ?",
                 time - SECONDS_PER_HOUR,
                 amount_min(sequence - WRITES_KEPT, first + INT64_C(2) * PRUNE_INTERVAL));
    keys->index.first_kept = first;
}
