/* Idempotency keys: the replies to recent writes, so that a retry gets the first reply again.
 *
 * Call request_key_find before a write that has a key. If the key is new, do the write, and call
 * request_key_save in the same transaction. Call request_keys_prune for every write.
 *
 * A key belongs to the caller's name, but root on the Unix socket and a remote caller named root
 * have separate keys. A key is kept for an hour, and for as long as it is among the latest 10,000
 * writes. */
#pragma once

#include "daemon/identity/peer.h"
#include "daemon/store/database.h"
#include "daemon/store/key_index.h"
#include "proto/codec/arena.h"

/* Set only `database` at first, and free `index` with key_index_clear. */
typedef struct {
    Database *database;
    KeyIndex index;
} RequestKeys;

/* Set the first two fields to look for a key, and all of them to save it. */
typedef struct {
    const Caller *caller;
    const char *key;
    int64_t sequence; /* of the write that had the key */
    int64_t request_checksum;
    ErrorCode error_code;
    ProtobufCBinaryData reply; /* the response message, or the error's text */
} KeyedReply;

/* Builds the index in memory from the table. */
void request_keys_load(RequestKeys *keys);

/* Whether the caller has used the key. If so, the reply is copied into the arena with a NUL after
 * it. */
bool request_key_find(RequestKeys *keys, KeyedReply *found, Arena *arena);

void request_key_save(RequestKeys *keys, const KeyedReply *reply, int64_t time);

/* Deletes old keys, once in every few hundred writes. */
void request_keys_prune(RequestKeys *keys, int64_t sequence, int64_t time);
