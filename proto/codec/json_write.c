#include "proto/codec/json.h"

#include <inttypes.h>
#include <math.h>
#include <openssl/evp.h>

static json_t *write_message(const ProtobufCMessage *message, bool is_brief);

/* A number that this version has no name for stays a number. */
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

static json_t *bytes_to_json(const ProtobufCBinaryData *bytes)
{
    unsigned char *text = malloc(EVP_ENCODE_LENGTH(bytes->len));
    if (text == NULL) {
        return NULL;
    }
    EVP_EncodeBlock(text, bytes->data, (int)bytes->len);
    json_t *json = json_string_nocheck((const char *)text);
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
        return bytes_to_json(value);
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
