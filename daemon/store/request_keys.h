/* The replies to keyed writes, stored in the same transaction as the writes themselves.
 *
 * A key belongs to a name, but root on the Unix socket shares none with a root from elsewhere.
 * A key is kept for an hour, and for as long as it is among the latest 10,000 writes. */
#pragma once

#include "daemon/store/store.h"
#include "proto/codec/arena.h"

/* The command that had a key. */
typedef struct {
    int64_t sequence;
    const Caller *caller;
} Origin;

typedef struct {
    int64_t request_checksum;
    ErrorCode error_code;
    ProtobufCBinaryData reply; /* the response message, or the error's text */
} KeyedReply;

/* Call whenever the engine is loaded. A failure stays with the database. */
void request_keys_load(Store *store);

/* Whether the caller has used the key. If so, the reply is copied into the arena with a NUL after
 * it. */
bool request_key_find(Store *store, const Caller *caller, const char *key, Arena *arena,
                      KeyedReply *found);

void request_key_save(Store *store, Origin origin, int64_t time, const char *key,
                      const KeyedReply *reply);

/* Call for every write. Now and then it forgets old keys. */
void request_keys_prune(Store *store, int64_t sequence, int64_t time);
