/* An etcd transaction: if all its conditions hold, its steps are taken at one revision. */
#pragma once

#include "daemon/etcd/etcd.h"
#include "proto/codec/arena.h"

/* Make one with txn_begin; txn_run frees it. */
typedef struct {
    json_t *conditions;
    json_t *steps;
    json_t *otherwise;
} Txn;

Txn txn_begin(void);

/* That the key was created at, or last written at, that revision. 0 means that it is absent. */
void txn_if_created(Txn *txn, const char *key, int64_t revision);
void txn_if_written(Txn *txn, const char *key, int64_t revision);

/* With a `lease` other than 0, the key goes when that does. */
void txn_put(Txn *txn, const char *key, ProtobufCBinaryData value, int64_t lease);
void txn_put_message(Txn *txn, const char *key, const ProtobufCMessage *value, int64_t lease);

/* The keys from `key` up to but not including `end`, or the one key if that is NULL. An empty
 * `key` or `end` leaves that side open. */
void txn_delete(Txn *txn, const char *key, const char *end);
void txn_get(Txn *txn, const char *key, const char *end);

/* Only whether there is such a key. */
void txn_get_any(Txn *txn, const char *key, const char *end);

/* A step for when a condition fails. */
void txn_else_get(Txn *txn, const char *key);

typedef struct {
    const char *key;
    ProtobufCBinaryData value;
    int64_t created; /* revisions */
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
    KeyValues *found; /* for each step that was taken */
} TxnResult;

/* As etcd_call. The result lives in the arena. */
bool txn_run(Txn *txn, Etcd *etcd, int64_t patience_ms, Arena *arena, TxnResult *result,
             Error *error);

/* The same, for a result that is of no interest. */
bool txn_tell(Txn *txn, Etcd *etcd, int64_t patience_ms, Error *error);

/* The first key that the step found. If there is none, all is 0. */
KeyValue txn_found(const TxnResult *result, size_t step);
