#include "proto/codec/fields.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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

void problem_set(Problem *problem, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem->text, sizeof(problem->text), format, arguments);
    va_end(arguments);
}
