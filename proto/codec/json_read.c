#include "proto/codec/json.h"

#include <ctype.h>
#include <errno.h>
#include <openssl/evp.h>
#include <string.h>

typedef struct {
    Arena *arena;
    Problem *problem;
} Reading;

/* Doubles hold whole numbers exactly up to here. */
#define EXACT_REAL_MAX 9007199254740992.0

static bool read_integer(const json_t *json, int64_t *integer)
{
    if (json_is_real(json)) {
        double real = json_real_value(json);
        *integer = real >= -EXACT_REAL_MAX && real <= EXACT_REAL_MAX ? (int64_t)real : 0;
        return (double)*integer == real;
    }
    if (json_is_string(json)) {
        const char *text = json_string_value(json);
        char *end = NULL;
        errno = 0;
        *integer = strtoll(text, &end, 10);
        return errno == 0 && end != text && *end == '\0';
    }
    *integer = json_integer_value(json);
    return json_is_integer(json);
}

static bool read_int32(const json_t *json, int32_t *value)
{
    int64_t integer = 0;
    if (!read_integer(json, &integer) || integer < INT32_MIN || integer > INT32_MAX) {
        return false;
    }
    *value = (int32_t)integer;
    return true;
}

/* Text is the only way to write "NaN" and "Infinity". */
static bool read_real(const json_t *json, double *real)
{
    if (json_is_string(json)) {
        const char *text = json_string_value(json);
        char *end = NULL;
        *real = strtod(text, &end);
        return end != text && *end == '\0';
    }
    *real = json_number_value(json);
    return json_is_number(json);
}

static bool read_enum(const ProtobufCEnumDescriptor *descriptor, const json_t *json, int32_t *value)
{
    if (!json_is_string(json)) {
        return read_int32(json, value);
    }
    const ProtobufCEnumValue *named =
        protobuf_c_enum_descriptor_get_value_by_name(descriptor, json_string_value(json));
    *value = named != NULL ? named->value : 0;
    return named != NULL;
}

/* Standard base64, whose padding EVP_DecodeBlock counts as bytes. */
static bool read_bytes(Arena *arena, const json_t *json, ProtobufCBinaryData *bytes)
{
    const char *text = json_is_string(json) ? json_string_value(json) : "?";
    size_t length = strlen(text);
    size_t padding = length - strcspn(text, "=");
    bytes->data = arena_new(arena, length + 1, 1);
    int size = EVP_DecodeBlock(bytes->data, (const unsigned char *)text, (int)length);
    bool is_valid = padding <= 2 && size >= (int)padding;
    bytes->len = is_valid ? (size_t)size - padding : 0;
    return is_valid;
}

static bool expect(const Reading *reading, bool met, const ProtobufCFieldDescriptor *field,
                   const char *what)
{
    return met || PROBLEM(reading->problem, "'%s' must be %s", field->name, what);
}

static bool read_value(const Reading *reading, const ProtobufCFieldDescriptor *field, json_t *json,
                       void *value)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT32:
        return expect(reading, read_int32(json, value), field, "a whole number of 32 bits");
    case PROTOBUF_C_TYPE_INT64:
        return expect(reading, read_integer(json, value), field, "a whole number of 64 bits");
    case PROTOBUF_C_TYPE_DOUBLE:
        return expect(reading, read_real(json, value), field, "a number");
    case PROTOBUF_C_TYPE_ENUM:
        return expect(reading, read_enum(field->descriptor, json, value), field,
                      "one of the names of its enum");
    case PROTOBUF_C_TYPE_BOOL:
        *(protobuf_c_boolean *)value = json_is_true(json);
        return expect(reading, json_is_boolean(json), field, "true or false");
    case PROTOBUF_C_TYPE_STRING:
        if (json_is_string(json)) {
            *(char **)value = arena_copy_text(reading->arena, json_string_value(json));
        }
        return expect(reading, json_is_string(json), field, "text in double quotes");
    case PROTOBUF_C_TYPE_BYTES:
        return expect(reading, read_bytes(reading->arena, json, value), field, "text in base64");
    case PROTOBUF_C_TYPE_MESSAGE:
        *(void **)value =
            message_from_json(reading->arena, field->descriptor, json, reading->problem);
        return *(void **)value != NULL;
    default:
        abort();
    }
}

static bool read_repeated(const Reading *reading, const ProtobufCFieldDescriptor *field,
                          const json_t *json, char *message)
{
    size_t count = json_array_size(json);
    size_t value_size = field_value_size(field);
    char *values = arena_new(reading->arena, count, value_size);
    *(void **)(message + field->offset) = values;
    *(size_t *)(message + field->quantifier_offset) = count;
    for (size_t i = 0; i < count; i++) {
        if (!read_value(reading, field, json_array_get(json, i), values + i * value_size)) {
            Problem cause = *reading->problem;
            return PROBLEM(reading->problem, "%s[%zu]: %s", field->name, i, cause.text);
        }
    }
    return expect(reading, json_is_array(json), field, "a list");
}

static bool read_field(const Reading *reading, const ProtobufCFieldDescriptor *field, json_t *json,
                       ProtobufCMessage *message)
{
    char *bytes = (char *)message;
    if (field_is_repeated(field)) {
        return read_repeated(reading, field, json, bytes);
    }
    if (field_is_in_oneof(field)) {
        uint32_t *chosen = (uint32_t *)(bytes + field->quantifier_offset);
        if (*chosen != 0) {
            return PROBLEM(
                reading->problem, "'%s' and '%s' exclude each other; give one",
                protobuf_c_message_descriptor_get_field(message->descriptor, *chosen)->name,
                field->name);
        }
        *chosen = field->id;
    }
    return read_value(reading, field, json, bytes + field->offset);
}

static bool is_camel_case_of(const char *key, const char *name)
{
    for (; *name != '\0'; name++, key++) {
        int expected = *name == '_' ? toupper((unsigned char)*++name) : *name;
        if (*key != expected) {
            return false;
        }
    }
    return *key == '\0';
}

static const ProtobufCFieldDescriptor *find_field(const ProtobufCMessageDescriptor *descriptor,
                                                  const char *key)
{
    for (unsigned i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
        if (strcmp(key, field->name) == 0 || is_camel_case_of(key, field->name)) {
            return field;
        }
    }
    return NULL;
}

void *message_from_json(Arena *arena, const ProtobufCMessageDescriptor *descriptor, json_t *json,
                        Problem *problem)
{
    if (!json_is_object(json)) {
        problem_set(problem, "%s must be an object in braces", descriptor->short_name);
        return NULL;
    }
    Reading reading = {arena, problem};
    ProtobufCMessage *message = arena_message(arena, descriptor);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json, key, value) {
        const ProtobufCFieldDescriptor *field = find_field(descriptor, key);
        if (field == NULL) {
            problem_set(problem, "%s has no field '%s'", descriptor->short_name, key);
            return NULL;
        }
        if (!json_is_null(value) && !read_field(&reading, field, value, message)) {
            return NULL;
        }
    }
    return message;
}
