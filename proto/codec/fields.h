/* Reaches the fields of any message through its descriptor. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

/* What is wrong with a message or its JSON. It may quote the input. */
typedef struct {
    char text[256];
} Problem;

/* The values that a field has: 0 for an absent message or an unchosen member of a oneof. */
size_t field_value_count(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field);

/* Points to one of those values, which for text or a message is itself a pointer. */
const void *field_value(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field,
                        size_t index);

/* Whether the field would be packed: it is present, or has other than its default. */
bool field_is_set(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field);

/* Whether no field is set but those of `names`, which ends with NULL. So a guard that lists what it
 * allows also refuses the fields that are added later. */
bool message_sets_only(const ProtobufCMessage *message, const char *const *names);

size_t field_value_size(const ProtobufCFieldDescriptor *field);

static inline bool field_is_repeated(const ProtobufCFieldDescriptor *field)
{
    return field->label == PROTOBUF_C_LABEL_REPEATED;
}

static inline bool field_is_in_oneof(const ProtobufCFieldDescriptor *field)
{
    return (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) != 0;
}

void problem_set(Problem *problem, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For `return PROBLEM(...)` in functions that return success. */
#define PROBLEM(problem, ...) (problem_set(problem, __VA_ARGS__), false)
