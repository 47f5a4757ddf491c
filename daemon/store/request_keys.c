#include "daemon/store/request_keys.h"

enum {
    WRITES_KEPT = 10000,
    PRUNE_INTERVAL = 256, /* writes */
};

bool request_key_find(Database *database, int64_t caller_uid, const char *key, Arena *arena,
                      KeyedReply *found)
{
    Query query = query_begin(database, "SELECT request_checksum, error_code, reply "
                                        "FROM request_keys WHERE key = ? AND caller_uid = ?");
    query_bind_text(&query, key);
    query_bind(&query, caller_uid);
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

void request_key_save(Database *database, Origin origin, int64_t time, const char *key,
                      const KeyedReply *reply)
{
    Query query = query_begin(database, "INSERT INTO request_keys VALUES (?, ?, ?, ?, ?, ?, ?)");
    query_bind(&query, origin.sequence);
    query_bind(&query, time);
    query_bind(&query, origin.caller_uid);
    query_bind_text(&query, key);
    query_bind(&query, reply->request_checksum);
    query_bind(&query, reply->error_code);
    query_bind_bytes(&query, reply->reply.data, reply->reply.len);
    query_run(&query);
}

/* Looks at twice as many keys as have come since the last time, so a backlog drains. */
void request_keys_prune(Database *database, int64_t sequence, int64_t time)
{
    if (sequence % PRUNE_INTERVAL != 0) {
        return;
    }
    Query query = query_begin(database, "DELETE FROM request_keys WHERE time < ? AND sequence <= "
                                        "min(?, (SELECT min(sequence) FROM request_keys) + ?)");
    query_bind(&query, time - SECONDS_PER_HOUR);
    query_bind(&query, sequence - WRITES_KEPT);
    query_bind(&query, INT64_C(2) * PRUNE_INTERVAL);
    query_run(&query);
}
