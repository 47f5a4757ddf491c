#include "proto/codec/json.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <openssl/evp.h>

#include "lib/common/memory.h"

static json_t *write_message(const ProtobufCMessage *message, bool is_brief);

/* An enum value whose name this version does not know is written as a number. */
static json_t *enum_to_json(const ProtobufCEnumDescriptor *descriptor, int number)
{
    const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value(descriptor, number);
    return value != NULL ? json_string(value->name) : json_integer(number);
}

static json_t *real_to_json(double real)
{
    if (isinf(real)) {
        return json_string(real > 0 ? "Infinity" : "-Infinity");
    }
    return isnan(real) ? json_string("NaN") : json_real(real);
}

json_t *json_of_bytes(const void *bytes, size_t size)
{
    unsigned char *text = memory_allocate(EVP_ENCODE_LENGTH(size));
    int length = EVP_EncodeBlock(text, bytes, (int)size);
    json_t *json = json_stringn_nocheck((const char *)text, (size_t)length);
    free(text);
    return json;
}

static json_t *value_to_json(const ProtobufCFieldDescriptor *field, const void *value,
                             bool is_brief)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT32:
        return json_integer(*(const int32_t *)value);
    case PROTOBUF_C_TYPE_INT64:
        return json_sprintf("%" PRId64, *(const int64_t *)value);
    case PROTOBUF_C_TYPE_DOUBLE:
        return real_to_json(*(const double *)value);
    case PROTOBUF_C_TYPE_BOOL:
        return json_boolean(*(const protobuf_c_boolean *)value);
    case PROTOBUF_C_TYPE_ENUM:
        return enum_to_json(field->descriptor, *(const int *)value);
    case PROTOBUF_C_TYPE_STRING:
        return json_string(*(const char *const *)value);
    case PROTOBUF_C_TYPE_BYTES:
        return json_of_bytes(((const ProtobufCBinaryData *)value)->data,
                             ((const ProtobufCBinaryData *)value)->len);
    case PROTOBUF_C_TYPE_MESSAGE:
        return write_message(*(const ProtobufCMessage *const *)value, is_brief);
    default:
        abort();
    }
}

static json_t *write_message(const ProtobufCMessage *message, bool is_brief)
{
    json_t *object = json_object();
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        if (is_brief && !field_is_set(message, field)) {
            continue;
        }
        size_t count = field_value_count(message, field);
        if (field_is_repeated(field)) {
            json_t *array = json_array();
            for (size_t j = 0; j < count; j++) {
                json_array_append_new(
                    array, value_to_json(field, field_value(message, field, j), is_brief));
            }
            json_object_set_new(object, field->name, array);
        } else if (count > 0) {
            json_object_set_new(object, field->name,
                                value_to_json(field, field_value(message, field, 0), is_brief));
        }
    }
    return object;
}

json_t *message_to_json(const ProtobufCMessage *message)
{
    return write_message(message, false);
}

json_t *message_to_brief_json(const ProtobufCMessage *message)
{
    return write_message(message, true);
}

typedef struct {
    Arena *arena;
    Error *error;
} Reader;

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

/* EVP_DecodeBlock counts the padding as bytes, so it is subtracted. */
bool json_read_bytes(Arena *arena, const json_t *json, ProtobufCBinaryData *bytes)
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

static bool check_type(const Reader *reader, bool fits, const ProtobufCFieldDescriptor *field,
                       const char *what)
{
    return fits ||
           FAIL(reader->error, ERROR_INVALID_ARGUMENT, "'%s' must be %s", field->name, what);
}

static bool read_value(const Reader *reader, const ProtobufCFieldDescriptor *field, json_t *json,
                       void *value)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT32:
        return check_type(reader, read_int32(json, value), field, "a whole number of 32 bits");
    case PROTOBUF_C_TYPE_INT64:
        return check_type(reader, read_integer(json, value), field, "a whole number of 64 bits");
    case PROTOBUF_C_TYPE_DOUBLE:
        return check_type(reader, read_real(json, value), field, "a number");
    case PROTOBUF_C_TYPE_ENUM:
        return check_type(reader, read_enum(field->descriptor, json, value), field,
                          "one of the names of its enum");
    case PROTOBUF_C_TYPE_BOOL:
        *(protobuf_c_boolean *)value = json_is_true(json);
        return check_type(reader, json_is_boolean(json), field, "true or false");
    case PROTOBUF_C_TYPE_STRING:
        if (json_is_string(json)) {
            *(char **)value = arena_copy_text(reader->arena, json_string_value(json));
        }
        return check_type(reader, json_is_string(json), field, "text in double quotes");
    case PROTOBUF_C_TYPE_BYTES:
        return check_type(reader, json_read_bytes(reader->arena, json, value), field,
                          "text in base64");
    case PROTOBUF_C_TYPE_MESSAGE:
        *(void **)value = message_from_json(reader->arena, field->descriptor, json, reader->error);
        return *(void **)value != NULL;
    default:
        abort();
    }
}

static bool read_repeated(const Reader *reader, const ProtobufCFieldDescriptor *field,
                          const json_t *json, char *message)
{
    size_t count = json_array_size(json);
    size_t value_size = field_value_size(field);
    char *values = arena_new(reader->arena, count, value_size);
    *(void **)(message + field->offset) = values;
    *(size_t *)(message + field->quantifier_offset) = count;
    for (size_t i = 0; i < count; i++) {
        if (!read_value(reader, field, json_array_get(json, i), values + i * value_size)) {
            Error cause = *reader->error;
            return FAIL(reader->error, ERROR_INVALID_ARGUMENT, "%s[%zu]: %s", field->name, i,
                        cause.message);
        }
    }
    return check_type(reader, json_is_array(json), field, "a list");
}

static bool read_field(const Reader *reader, const ProtobufCFieldDescriptor *field, json_t *json,
                       ProtobufCMessage *message)
{
    char *bytes = (char *)message;
    if (field_is_repeated(field)) {
        return read_repeated(reader, field, json, bytes);
    }
    if (field_is_in_oneof(field)) {
        uint32_t *chosen = (uint32_t *)(bytes + field->quantifier_offset);
        if (*chosen != 0) {
            return FAIL(reader->error, ERROR_INVALID_ARGUMENT,
                        "'%s' and '%s' exclude each other; give one",
                        protobuf_c_message_descriptor_get_field(message->descriptor, *chosen)->name,
                        field->name);
        }
        *chosen = field->id;
    }
    return read_value(reader, field, json, bytes + field->offset);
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
                        Error *error)
{
    if (!json_is_object(json)) {
        error_set(error, ERROR_INVALID_ARGUMENT, "%s must be an object in braces",
                  descriptor->short_name);
        return NULL;
    }
    Reader reader = {arena, error};
    ProtobufCMessage *message = arena_message(arena, descriptor);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json, key, value) {
        const ProtobufCFieldDescriptor *field = find_field(descriptor, key);
        if (field == NULL) {
            error_set(error, ERROR_INVALID_ARGUMENT, "%s has no field '%s'", descriptor->short_name,
                      key);
            return NULL;
        }
        if (!json_is_null(value) && !read_field(&reader, field, value, message)) {
            return NULL;
        }
    }
    return message;
}
