/* The standard proto3 JSON mapping, for the field types that the API's methods use: int32, int64,
 * bool, enums, text and messages. */
#pragma once

#include <jansson.h>

#include "proto/codec/arena.h"
#include "proto/codec/fields.h"

/* With the proto's own field names, and with default values. The caller owns the result. */
json_t *message_to_json(const ProtobufCMessage *message);

/* The same without the fields that are not set. */
json_t *message_to_brief_json(const ProtobufCMessage *message);

/* Takes field names as in the proto or in lowerCamelCase, and refuses unknown ones. The result
 * lives in the arena; it is NULL when there is a problem. */
void *message_from_json(Arena *arena, const ProtobufCMessageDescriptor *descriptor, json_t *json,
                        Problem *problem);
