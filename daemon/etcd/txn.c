#include "daemon/etcd/txn.h"

#include "lib/common/text.h"
#include "proto/codec/json.h"

/* To etcd, a single NUL means an open end of a range. */
static json_t *encode_key(const Txn *txn, const char *name)
{
    Sentence key = sentence_format("%s%s", txn->prefix, name);
    return json_of_bytes(key.text, key.text[0] != '\0' ? strlen(key.text) : 1);
}

Txn txn_begin(const char *prefix)
{
    return (Txn){prefix, json_array(), json_array(), json_array()};
}

static void add_condition(Txn *txn, const char *key, const char *target, const char *field,
                          int64_t revision)
{
    json_array_append_new(txn->conditions,
                          json_pack("{sossssso}", "key", encode_key(txn, key), "result", "EQUAL",
                                    "target", target, field, etcd_number(revision)));
}

void txn_if_created(Txn *txn, const char *key, int64_t revision)
{
    add_condition(txn, key, "CREATE", "create_revision", revision);
}

void txn_if_written(Txn *txn, const char *key, int64_t revision)
{
    add_condition(txn, key, "MOD", "mod_revision", revision);
}

/* Returns the step's request, which the list owns. */
static json_t *add_step(const Txn *txn, json_t *steps, const char *kind, const char *key,
                        const char *end)
{
    json_t *request = json_pack("{so}", "key", encode_key(txn, key));
    if (end != NULL) {
        json_object_set_new(request, "range_end", encode_key(txn, end));
    }
    json_array_append_new(steps, json_pack("{so}", kind, request));
    return request;
}

void txn_put(Txn *txn, const char *key, ProtobufCBinaryData value, int64_t lease)
{
    json_t *request = add_step(txn, txn->steps, "request_put", key, NULL);
    json_object_set_new(request, "value", json_of_bytes(value.data, value.len));
    json_object_set_new(request, "lease", etcd_number(lease));
}

void txn_put_message(Txn *txn, const char *key, const ProtobufCMessage *value, int64_t lease)
{
    Arena arena = {0};
    txn_put(txn, key, arena_pack(&arena, value), lease);
    arena_free(&arena);
}

void txn_delete(Txn *txn, const char *key, const char *end)
{
    add_step(txn, txn->steps, "request_delete_range", key, end);
}

void txn_get(Txn *txn, const char *key, const char *end)
{
    add_step(txn, txn->steps, "request_range", key, end);
}

void txn_get_any(Txn *txn, const char *key, const char *end)
{
    json_t *request = add_step(txn, txn->steps, "request_range", key, end);
    json_object_set_new(request, "keys_only", json_true());
    json_object_set_new(request, "limit", etcd_number(1));
}

void txn_else_get(Txn *txn, const char *key)
{
    add_step(txn, txn->otherwise, "request_range", key, NULL);
}

static KeyValues read_range(Arena *arena, const json_t *step)
{
    const json_t *pairs = json_object_get(json_object_get(step, "response_range"), "kvs");
    KeyValues found = {.count = json_array_size(pairs)};
    found.items = arena_new(arena, found.count, sizeof(*found.items));
    for (size_t i = 0; i < found.count; i++) {
        const json_t *pair = json_array_get(pairs, i);
        ProtobufCBinaryData key;
        json_read_bytes(arena, json_object_get(pair, "key"), &key);
        found.items[i] = (KeyValue){
            .key = (const char *)key.data,
            .created = etcd_number_at(pair, "create_revision"),
            .written = etcd_number_at(pair, "mod_revision"),
            .lease = etcd_number_at(pair, "lease"),
        };
        json_read_bytes(arena, json_object_get(pair, "value"), &found.items[i].value);
    }
    return found;
}

const TxnResult *txn_run(Txn *txn, Etcd *etcd, int64_t retry_ms, Error *error)
{
    size_t count = json_array_size(txn->steps) + json_array_size(txn->otherwise);
    json_t *request = json_pack("{sososo}", "compare", txn->conditions, "success", txn->steps,
                                "failure", txn->otherwise);
    const json_t *response = etcd_call(etcd, "/v3/kv/txn", request, retry_ms, error);
    if (response == NULL) {
        return NULL;
    }
    Arena *arena = etcd_arena(etcd);
    TxnResult *result = arena_new(arena, 1, sizeof(*result));
    *result = (TxnResult){
        .succeeded = json_is_true(json_object_get(response, "succeeded")),
        .revision = etcd_number_at(json_object_get(response, "header"), "revision"),
        .found = arena_new(arena, count, sizeof(*result->found)),
    };
    for (size_t i = 0; i < count; i++) {
        const json_t *step = json_array_get(json_object_get(response, "responses"), i);
        result->found[i] = read_range(arena, step);
    }
    if (result->revision == 0) {
        error_set(error, ERROR_UNAVAILABLE, "what answers is not etcd; check etcd.endpoints");
        return NULL;
    }
    return result;
}

KeyValue txn_found(const TxnResult *result, size_t step)
{
    const KeyValues *found = &result->found[step];
    return found->count > 0 ? found->items[0] : (KeyValue){0};
}
