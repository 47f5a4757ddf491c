#include "proto/codec/fields.h"

#include <stdarg.h>
#include <stdio.h>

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

size_t field_value_size(const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT64:
        return sizeof(int64_t);
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(double);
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
