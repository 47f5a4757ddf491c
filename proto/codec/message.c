#include "proto/codec/message.h"

#include <jansson.h>
#include <string.h>

#include "proto/codec/arena.h"

enum {
    TEXT_LENGTH_MAX = 1024
};

static const void *member_at(const ProtobufCMessage *message, size_t offset)
{
    return (const char *)message + offset;
}

size_t field_value_count(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    const void *quantifier = member_at(message, field->quantifier_offset);
    if (field_is_repeated(field)) {
        return *(const size_t *)quantifier;
    }
    if (field_is_in_oneof(field) && *(const uint32_t *)quantifier != field->id) {
        return 0;
    }
    return field->type != PROTOBUF_C_TYPE_MESSAGE ||
           *(const void *const *)member_at(message, field->offset) != NULL;
}

const void *field_value(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field,
                        size_t index)
{
    const void *member = member_at(message, field->offset);
    if (!field_is_repeated(field)) {
        return member;
    }
    return *(const char *const *)member + index * field_value_size(field);
}

bool field_is_set(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    if (field_is_repeated(field) || field_is_in_oneof(field) ||
        field->type == PROTOBUF_C_TYPE_MESSAGE) {
        return field_value_count(message, field) > 0;
    }
    const void *value = field_value(message, field, 0);
    if (field->type == PROTOBUF_C_TYPE_STRING) {
        return **(const char *const *)value != '\0';
    }
    if (field->type == PROTOBUF_C_TYPE_BYTES) {
        return ((const ProtobufCBinaryData *)value)->len > 0;
    }
    return memcmp(value, &(int64_t){0}, field_value_size(field)) != 0;
}

bool message_sets_only(const ProtobufCMessage *message, const char *const *names)
{
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        const char *const *name = names;
        while (*name != NULL && strcmp(*name, field->name) != 0) {
            name++;
        }
        if (*name == NULL && field_is_set(message, field)) {
            return false;
        }
    }
    return true;
}

size_t field_value_size(const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT64:
        return sizeof(int64_t);
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(double);
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    default:
        return sizeof(int32_t);
    }
}

/* Includes U+0080 to U+009F, which terminals also treat as control characters. */
static bool is_control_character(const unsigned char *at, size_t left)
{
    return at[0] < ' ' || at[0] == 0x7F || (left > 1 && at[0] == 0xC2 && (at[1] & 0xE0) == 0x80);
}

static bool is_utf8(const char *text, size_t length)
{
    json_t *checked = json_stringn(text, length);
    bool valid = checked != NULL;
    json_decref(checked);
    return valid;
}

const char *text_fault(const char *text, size_t length)
{
    if (length > TEXT_LENGTH_MAX) {
        return "is longer than the limit of 1024 bytes; shorten it";
    }
    return host_list_text_fault(text, length);
}

const char *host_list_text_fault(const char *text, size_t length)
{
    const unsigned char *bytes = (const unsigned char *)text;
    bool is_ascii = true;
    for (size_t i = 0; i < length; i++) {
        if (is_control_character(bytes + i, length - i)) {
            return "has a control character, such as a tab or a line end; remove it";
        }
        is_ascii = is_ascii && bytes[i] < 0x80;
    }
    return is_ascii || is_utf8(text, length) ? NULL : "is not UTF-8; convert it";
}

/* For a field of text. */
static bool is_host_list(const ProtobufCFieldDescriptor *field)
{
    return !field_is_repeated(field) &&
           (strcmp(field->name, "nodes") == 0 || strcmp(field->name, "excluded_nodes") == 0 ||
            strcmp(field->name, "names") == 0);
}

static bool check_text_value(const ProtobufCFieldDescriptor *field, const void *value, bool deep,
                             Error *error)
{
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        return !deep || text_check_message(*(const ProtobufCMessage *const *)value, deep, error);
    }
    const char *text = *(const char *const *)value;
    if (text == field->default_value) {
        return true;
    }
    size_t length = arena_size_of(text) - 1;
    const char *fault = length > TEXT_LENGTH_MAX && is_host_list(field)
                            ? host_list_text_fault(text, length)
                            : text_fault(text, length);
    return fault == NULL ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "the field '%s' %s", field->name, fault);
}

bool text_check_message(const ProtobufCMessage *message, bool deep, Error *error)
{
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    for (unsigned i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
        if (field->type != PROTOBUF_C_TYPE_STRING && field->type != PROTOBUF_C_TYPE_MESSAGE) {
            continue;
        }
        for (size_t j = 0; j < field_value_count(message, field); j++) {
            if (!check_text_value(field, field_value(message, field, j), deep, error)) {
                return false;
            }
        }
    }
    return true;
}
