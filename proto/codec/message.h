/* Inspects any protobuf message through its descriptor, and checks its text.
 *
 * The API's text is UTF-8 without control characters, of at most 1,024 bytes unless it is a host
 * list. protobuf-c checks none of this, and would read "root\0x" as "root". So every received
 * message is checked here. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "lib/common/error.h"

static inline bool field_is_repeated(const ProtobufCFieldDescriptor *field)
{
    return field->label == PROTOBUF_C_LABEL_REPEATED;
}

static inline bool field_is_in_oneof(const ProtobufCFieldDescriptor *field)
{
    return (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) != 0;
}

/* The bytes that one value of the field takes in the message's struct. */
size_t field_value_size(const ProtobufCFieldDescriptor *field);

/* How many values the field has: 0 for an absent message, or for an unset member of a oneof. */
size_t field_value_count(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field);

/* The address of one of the field's values. For text or a message, the value is a pointer. */
const void *field_value(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field,
                        size_t index);

/* Whether the field would be packed: it is present, or differs from its default. */
bool field_is_set(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field);

/* Whether every field that is set is among `names`, which ends with NULL. An access check that
 * lists the allowed fields in this way also refuses fields that the API gains later. */
bool message_sets_only(const ProtobufCMessage *message, const char *const *names);

/* NULL if the API allows the text. Otherwise the rest of a sentence, such as "is not UTF-8". */
const char *text_fault(const char *text, size_t length);

/* The same for a host list, which may have any length. */
const char *host_list_text_fault(const char *text, size_t length);

/* Checks the text fields of a message from arena_unpack, and with `deep` its submessages too. */
bool text_check_message(const ProtobufCMessage *message, bool deep, Error *error);
