/* JSON to message and back. JSON is tried as every request and response. Any other input is a byte
 * that picks one of those, and then the message in binary. */
#include <fairshare/v1/service.pb-c.h>
#include <math.h>
#include <string.h>

#include "proto/codec/json.h"
#include "proto/codec/message.h"
#include "tests/fuzz/support/invention.h"
#include "tests/fuzz/support/require.h"
#include "tests/fuzz/support/target.h"

#define SERVICE (&fairshare__v1__service__descriptor)

static const ProtobufCMessageDescriptor *nth_type(size_t number)
{
    const ProtobufCMethodDescriptor *method = &SERVICE->methods[number / 2 % SERVICE->n_methods];
    return number % 2 == 0 ? method->input : method->output;
}

static void require_same(const ProtobufCMessage *a, const ProtobufCMessage *b);

static void require_same_value(const ProtobufCFieldDescriptor *field, const void *a, const void *b)
{
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        require_same(*(const ProtobufCMessage *const *)a, *(const ProtobufCMessage *const *)b);
    } else if (field->type == PROTOBUF_C_TYPE_STRING) {
        REQUIRE_OF(field->name, strcmp(*(const char *const *)a, *(const char *const *)b) == 0);
    } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
        const ProtobufCBinaryData *left = a;
        const ProtobufCBinaryData *right = b;
        REQUIRE_OF(field->name,
                   left->len == right->len &&
                       (left->len == 0 || memcmp(left->data, right->data, left->len) == 0));
    } else if (field->type == PROTOBUF_C_TYPE_DOUBLE && isnan(*(const double *)a)) {
        REQUIRE_OF(field->name, isnan(*(const double *)b));
    } else {
        REQUIRE_OF(field->name, memcmp(a, b, field_value_size(field)) == 0);
    }
}

/* Field by field, since the packed forms differ by the unknown fields, which JSON leaves out. */
static void require_same(const ProtobufCMessage *a, const ProtobufCMessage *b)
{
    for (unsigned i = 0; i < a->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &a->descriptor->fields[i];
        size_t count = field_value_count(a, field);
        REQUIRE_OF(field->name, count == field_value_count(b, field));
        for (size_t j = 0; j < count; j++) {
            require_same_value(field, field_value(a, field, j), field_value(b, field, j));
        }
    }
}

static void require_round_trip(Arena *arena, const ProtobufCMessage *message)
{
    json_t *written = message_to_json(message);
    char *text = json_dumps(written, 0);
    REQUIRE(text != NULL);
    json_t *read = json_loads(text, 0, NULL);
    Error problem;
    const ProtobufCMessage *again = message_from_json(arena, message->descriptor, read, &problem);
    REQUIRE_OF(problem.message, again != NULL);
    require_same(message, again);
    json_decref(read);
    free(text);
    json_decref(written);
}

static void test_json(Arena *arena, json_t *json)
{
    for (size_t i = 0; i < 2 * (size_t)SERVICE->n_methods; i++) {
        Error problem = {0};
        const ProtobufCMessage *message = message_from_json(arena, nth_type(i), json, &problem);
        if (message != NULL) {
            require_round_trip(arena, message);
        } else {
            REQUIRE(problem.message[0] != '\0');
        }
    }
}

static void test_binary(Arena *arena, const Input *input)
{
    ProtobufCBinaryData packed = {input->size - 1, (uint8_t *)input->bytes + 1};
    const ProtobufCMessage *message = arena_unpack(arena, nth_type(input->bytes[0]), packed);
    Error problem;
    if (message != NULL && text_check_message(message, true, &problem)) {
        require_round_trip(arena, message);
    }
}

static void test(const Input *input)
{
    Arena arena = {0};
    json_t *json = json_loads(input->text, 0, NULL);
    if (json != NULL) {
        test_json(&arena, json);
    } else if (input->size > 0) {
        test_binary(&arena, input);
    }
    json_decref(json);
    arena_free(&arena);
}

static size_t mutate(uint8_t *bytes, size_t size, size_t size_max, Random *random)
{
    Arena arena = {0};
    uint8_t type = (uint8_t)random_between(random, 0, UINT8_MAX);
    const ProtobufCMessage *message = invent_message(&arena, nth_type(type), random);
    if (random_one_in(random, 2)) {
        json_t *json = message_to_json(message);
        size = (size_t)amount_min((int64_t)json_dumpb(json, (char *)bytes, size_max, JSON_COMPACT),
                                  (int64_t)size_max);
        json_decref(json);
    } else if (protobuf_c_message_get_packed_size(message) < size_max) {
        bytes[0] = type;
        size = 1 + protobuf_c_message_pack(message, bytes + 1);
    }
    arena_free(&arena);
    return size;
}

const Target json_target = {.name = "json", .test = test, .mutate = mutate, .short_runs = 300};
