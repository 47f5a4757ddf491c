/* An etcd transaction: if all its conditions hold, its steps run atomically, at one revision.
 *
 * Call txn_begin, add conditions (txn_if_...) and steps, and call txn_run, which frees the
 * transaction. txn_found then gives the result of a step, by its position. */
#pragma once

#include "daemon/etcd/etcd.h"

typedef struct {
    const char *prefix;
    json_t *conditions;
    json_t *steps;
    json_t *otherwise;
} Txn;

/* `prefix` is borrowed, and is put before every key that the transaction is given. */
Txn txn_begin(const char *prefix);

/* Requires that the key was created, or last written, at `revision`. 0 requires that it is absent.
 */
void txn_if_created(Txn *txn, const char *key, int64_t revision);
void txn_if_written(Txn *txn, const char *key, int64_t revision);

/* With a `lease` other than 0, the key is deleted when that lease ends. */
void txn_put(Txn *txn, const char *key, ProtobufCBinaryData value, int64_t lease);
void txn_put_message(Txn *txn, const char *key, const ProtobufCMessage *value, int64_t lease);

/* The keys from `key` up to but not including `end`, or only `key` if `end` is NULL. Without a
 * prefix, an empty `key` or `end` leaves that side open. */
void txn_delete(Txn *txn, const char *key, const char *end);
void txn_get(Txn *txn, const char *key, const char *end);

/* Gets at most one key of the range, without its value. */
void txn_get_any(Txn *txn, const char *key, const char *end);

/* Gets the key if a condition fails. */
void txn_else_get(Txn *txn, const char *key);

typedef struct {
    const char *key; /* with its prefix */
    ProtobufCBinaryData value;
    int64_t created; /* the revision of the key's creation */
    int64_t written;
    int64_t lease;
} KeyValue;

typedef struct {
    KeyValue *items; /* in the order of their keys */
    size_t count;
} KeyValues;

typedef struct {
    bool succeeded;
    int64_t revision;
    KeyValues *found; /* for each step that has run */
} TxnResult;

/* Retries and fails as etcd_call does. The result lasts until the client's next call. */
const TxnResult *txn_run(Txn *txn, Etcd *etcd, int64_t retry_ms, Error *error);

/* The first key that the step found. If there is none, every field is 0. */
KeyValue txn_found(const TxnResult *result, size_t step);
